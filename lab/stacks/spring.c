#include "lab/stacks/spring.h"

#include <string.h>

#include "lab/spec/caps.h"
#include "lab/spec/spelling.h"
#include "lab/spec/suggest.h"
#include "lab/stacks/siblings.h"

enum { MAX_PLACEHOLDERS = 20, MAX_PROFILES = 50 };

static const char *closing_brace(const char *at) {
    for (int depth = 0; *at; at++) {
        depth += (*at == '{') - (*at == '}');
        if (*at == '}' && depth == 0) {
            return at;
        }
    }
    return NULL;
}

static const char *variable(const struct stack_reading *reading, const char *name) {
    const char *given = node_get_text(reading->request->env, name);
    const struct item *property = item_find(reading->root, name);
    return given ? given : property ? property->text : NULL;
}

const char *spring_resolve(struct stack_reading *reading, const struct item *item) {
    struct arena *arena = reading->arena;
    const char *text = item->text;
    for (int round = 0; round < MAX_PLACEHOLDERS; round++) {
        const char *open = strstr(text, "${");
        const char *close = open ? closing_brace(open) : NULL;
        if (!close) {
            return text;
        }
        const char *colon = open + strcspn(open, ":}");
        const char *name = arena_printf(arena, "%.*s", (int)(colon - open - 2), open + 2);
        const char *found = variable(reading, name);
        if (!found && *colon != ':') {
            reading_find(reading, FINDING_ERROR, item, NULL,
                         "${%s} has no default, and no file sets it; give it under policy, as "
                         "env: {%s: ...}",
                         name, name);
            return NULL;
        }
        found = found ? found : arena_printf(arena, "%.*s", (int)(close - colon - 1), colon + 1);
        text =
            g_strstrip(arena_printf(arena, "%.*s%s%s", (int)(open - text), text, found, close + 1));
    }
    reading_find(reading, FINDING_ERROR, item, NULL, "its placeholders lead round in a circle");
    return NULL;
}

const char *spring_parse_time(const char *text, sim_time *time) {
    LOCAL_ARENA(scratch);
    bool simple =
        g_regex_match_simple("^\\+?[0-9]+(ns|us|ms|s|m|h|d)?$", text, G_REGEX_CASELESS, 0);
    bool days = g_regex_match_simple("^P[0-9]+D$", text, G_REGEX_CASELESS, 0);
    bool read = simple || days ? !parse_time(text + days, TIME_MILLISECOND, time, &scratch)
                               : g_ascii_toupper(*text) == 'P' && parse_clock_time(text, time);
    return read ? NULL : "a whole number with one unit, such as 1500ms, or PT1.5S";
}

const char *spring_spell_time(sim_time time, struct arena *arena) {
    return spelling_of_time(time, TIME_WHOLE_UNITS, TIME_MILLISECOND, arena);
}

struct profiles {
    GPtrArray *active;
    GPtrArray *mentioned; /* by some document, group or file */
};

static bool has_name(GPtrArray *names, const char *name) {
    return g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL);
}

static void add_name(GPtrArray *names, const char *name) {
    if (names->len < MAX_PROFILES && !has_name(names, name)) {
        g_ptr_array_add(names, (void *)name);
    }
}

/* Reads "prod & (eu | !us)" up to its closing bracket. Spring never lets & and | mix in one. */
static bool matches(struct profiles *profiles, const char **at, int depth, struct arena *arena) {
    bool result = false;
    bool negated = false;
    char operator= '|';
    while (**at && **at != ')') {
        size_t length = strcspn(*at, "!&|() ");
        char sign = **at;
        const char *name = arena_printf(arena, "%.*s", (int)length, *at);
        *at += length ? length : 1;
        if (length || (sign == '(' && depth < MAX_NESTING)) {
            bool term =
                length ? has_name(profiles->active, name) : matches(profiles, at, depth + 1, arena);
            result = operator== '&' ? result && term != negated : result || term != negated;
            negated = false;
        }
        if (length) {
            add_name(profiles->mentioned, name);
        }
        negated ^= sign == '!';
        operator=(char)(sign == '&' || sign == '|' ? sign : operator);
    }
    *at += **at == ')';
    return result;
}

static bool is_active(struct stack_reading *reading, struct profiles *profiles,
                      const struct config_file *file, int document) {
    struct item *top = ARENA_NEW(reading->arena, struct item, 1);
    g_autoptr(GHashTable) index = item_index_new();
    item_lay_over(top, index, file, document, '.', reading->arena);
    const struct item *condition = item_find(top, "spring.config.activate.on-profile");
    const struct item *older = item_find(top, "spring.profiles");
    condition = !condition && older && (older->text || older->is_list) ? older : condition;
    bool active = !condition;
    for (const char *const *word = item_words(condition, reading->arena); *word; word++) {
        active |= matches(profiles, &(const char *){*word}, 0, reading->arena);
    }
    /* A platform is chosen as a profile is. */
    const char *platform = item_text(top, "spring.config.activate.on-cloud-platform");
    return (!*platform || matches(profiles, &platform, 0, reading->arena)) && active;
}

static void lay_file(struct stack_reading *reading, struct profiles *profiles, GHashTable *index,
                     const struct config_file *file) {
    for (int i = 0; i < file->documents->count; i++) {
        if (is_active(reading, profiles, file, i)) {
            item_lay_over(reading->root, index, file, i, '.', reading->arena);
        }
    }
}

static GHashTable *lay_files(struct stack_reading *reading, struct profiles *profiles,
                             const struct config_file *const *files, int count) {
    GHashTable *index = item_index_new();
    reading->root = ARENA_NEW(reading->arena, struct item, 1);
    *reading->root = (struct item){.file = files[0], .line = 1};
    for (int i = 0; i < count; i++) {
        lay_file(reading, profiles, index, files[i]);
    }
    return index;
}

static void activate(struct stack_reading *reading, struct profiles *profiles,
                     const struct item *list) {
    struct item resolved = list ? *list : (struct item){.absent = true};
    if (resolved.text) {
        /* Without a value for ${SPRING_PROFILES_ACTIVE}, no profile is active. */
        int findings = reading->finding_count;
        resolved.text = spring_resolve(reading, list);
        reading->finding_count = findings;
    }
    for (const char *const *word = item_words(&resolved, reading->arena); *word; word++) {
        const struct item *group =
            item_child(item_find(reading->root, "spring.profiles.group"), *word);
        if (profiles->active->len < MAX_PROFILES && !has_name(profiles->active, *word)) {
            add_name(profiles->active, *word);
            activate(reading, profiles, group);
        }
        if (group) {
            add_name(profiles->mentioned, *word);
        }
    }
}

static void check_chosen(struct stack_reading *reading, struct profiles *profiles,
                         const struct item *chosen) {
    for (const char *const *word = item_words(chosen, reading->arena); *word; word++) {
        struct suggestion suggestion = {.word = *word};
        for (unsigned i = 0; i < profiles->mentioned->len; i++) {
            suggestion_offer(&suggestion, profiles->mentioned->pdata[i]);
        }
        if (!has_name(profiles->mentioned, *word) && strcmp(*word, "default") != 0) {
            reading_find(reading, FINDING_ERROR, reading->root, NULL,
                         "no document here, and no file beside this one, is for the profile %s; %s",
                         *word, suggestion_hint(&suggestion, "check its name", reading->arena));
        }
    }
}

void spring_gather(struct stack_reading *reading, const struct config_file *const *files,
                   int count) {
    g_autoptr(GPtrArray) active = g_ptr_array_new();
    g_autoptr(GPtrArray) mentioned = g_ptr_array_new();
    struct profiles profiles = {active, mentioned};
    g_hash_table_unref(lay_files(reading, &profiles, files, count));
    struct item chosen = {.text = reading->request->profile ? reading->request->profile : ""};
    activate(reading, &profiles, item_find(reading->root, "spring.profiles.include"));
    activate(reading, &profiles,
             *chosen.text ? &chosen : item_find(reading->root, "spring.profiles.active"));
    if (!active->len) {
        const struct item *fallback = item_find(reading->root, "spring.profiles.default");
        activate(reading, &profiles, fallback ? fallback : &(struct item){.text = "default"});
    }

    g_autoptr(GHashTable) index = lay_files(reading, &profiles, files, count);
    static const char *const extensions[] = {"yaml", "yml", "properties"};
    for (unsigned i = 0; i < active->len * G_N_ELEMENTS(extensions); i++) {
        const char *profile = active->pdata[i / G_N_ELEMENTS(extensions)];
        const char *ending = arena_printf(reading->arena, "-%s.%s", profile,
                                          extensions[i % G_N_ELEMENTS(extensions)]);
        const struct config_file *own = sibling_read(reading, files, count, ending);
        if (own) {
            add_name(mentioned, profile);
            lay_file(reading, &profiles, index, own);
        }
    }
    check_chosen(reading, &profiles, &chosen);
    const struct item *import = item_find(reading->root, "spring.config.import");
    if (import) {
        reading_find(
            reading, FINDING_NOTE, import, NULL,
            "imports are not followed; list under file those that hold resilience settings");
    }
}
