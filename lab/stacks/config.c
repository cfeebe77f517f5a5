#include "lab/stacks/config.h"

#include <string.h>

#include "lab/spec/arrays.h"
#include "lab/spec/suggest.h"
#include "lab/spec/yaml_tree.h"

/* .NET comes last, as its sections may have any name. */
static const struct stack *const stacks[] = {&stack_resilience4j, &stack_istio,   &stack_envoy,
                                             &stack_grpc,         &stack_laravel, &stack_dotnet};

const char config_holds_nothing[] =
    "holds no policy of resilience4j, .NET's standard handlers, gRPC, Envoy, Istio or Laravel; if "
    "a profile has them, name it";

const struct stack *stack_named(const char *name, const char **hint, struct arena *arena) {
    struct suggestion suggestion = {.word = name};
    for (size_t i = 0; i < G_N_ELEMENTS(stacks); i++) {
        if (names_match_loosely(name, stacks[i]->name) ||
            names_match_loosely(name, stacks[i]->title)) {
            return stacks[i];
        }
        suggestion_offer(&suggestion, stacks[i]->name);
    }
    *hint = suggestion_hint(&suggestion, "", arena);
    return NULL;
}

static struct config config_as(const struct stack *stack, const struct config_file *const *files,
                               int count, const struct policy_request *request,
                               struct arena *arena) {
    struct stack_reading reading = {stack, request, .arena = arena};
    if (stack->gather) {
        stack->gather(&reading, files, count);
    } else {
        reading.root = item_of_documents(files, count, arena);
    }
    stack->list(&reading);
    reading_sort_index(&reading);
    return (struct config){
        stack,         reading.root, reading.finding_count, reading.findings, reading.name_count,
        reading.names, reading.index};
}

struct config config_of_files(const struct config_file *const *files, int count,
                              const struct stack *stack, const struct policy_request *request,
                              struct arena *arena) {
    if (stack) {
        return config_as(stack, files, count, request, arena);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(stacks); i++) {
        /* Another library's YAML may well have a retry with a delay. */
        if (stacks[i] == &stack_dotnet && files[0]->syntax != CONFIG_JSON) {
            continue;
        }
        LOCAL_ARENA(scratch);
        bool holds_names = config_as(stacks[i], files, count, request, &scratch).name_count;
        if (holds_names) {
            return config_as(stacks[i], files, count, request, arena);
        }
    }
    return (struct config){0};
}

struct config config_open(const struct place *place, const struct policy_request *request,
                          struct arena *arena) {
    const char *hint = NULL;
    const struct stack *stack = request->stack ? stack_named(request->stack, &hint, arena) : NULL;
    if (hint) {
        struct place at = place_of_key(place, "stack");
        place_fail(&at, "unknown stack '%s'; %s", request->stack, hint);
        return (struct config){0};
    }
    int count = (int)g_strv_length((char **)request->files);
    const struct config_file **files = ARENA_NEW(arena, const struct config_file *, count);
    struct place at = place_of_key(place, "file");
    for (int i = 0; i < count; i++) {
        files[i] =
            config_file_read(request->folder, request->files[i], arena, place->reader->diagnostics);
        if (!files[i]) {
            place_fail(&at, "%s, relative to this file, could not be read", request->files[i]);
            return (struct config){0};
        }
    }
    struct config config = config_of_files(files, count, stack, request, arena);
    if (!config.stack) {
        place_fail(&at, "%s %s", request->files[0], config_holds_nothing);
    }
    return config;
}

static int rank_of(const struct setting *setting) {
    static const char order[] =
        " timeout total_timeout retry hedge breaker rate_limit bulkhead balance "
        "balanced_by panic eject health_check ";
    g_autofree char *word =
        g_strdup_printf(" %.*s ", (int)strcspn(setting->key, "."), setting->key);
    const char *found = strstr(order, word);
    bool leads =
        g_str_has_suffix(setting->key, ".attempts") || g_str_has_suffix(setting->key, ".library");
    return found ? 2 * (int)(found - order) + !leads : -1;
}

static int by_rank(const void *a, const void *b, void *unused) {
    (void)unused;
    return rank_of(a) - rank_of(b);
}

bool config_read(const struct config *config, const struct policy_request *request,
                 struct stack_reading *reading, struct arena *arena) {
    *reading =
        (struct stack_reading){config->stack, request, config->root, arena, .index = config->index};
    for (int i = 0; i < config->finding_count; i++) {
        APPEND(arena, reading->findings, reading->finding_count, config->findings[i]);
    }
    bool found = config->stack->read(reading);
    g_qsort_with_data(reading->settings, reading->setting_count, sizeof *reading->settings, by_rank,
                      NULL);
    return found;
}

const char *setting_source(const struct stack_reading *reading, const struct setting *setting) {
    const struct item *item = setting->from ? setting->from->item : NULL;
    return item ? arena_printf(reading->arena, "%s:%d", item->file->name, item->line)
                : arena_printf(reading->arena, "%s's %s", reading->stack->title,
                               setting->from ? "default" : "rule");
}

/* By the setting's own key, by one above it, or by any stretch of its path. */
static bool is_ignored(const struct stack_reading *reading, const struct item *item) {
    g_autofree char *path = g_strdelimit(g_strdup(item_path(item, '.', reading->arena)), ":", '.');
    for (const char *const *entry = reading->request->ignore; entry && *entry; entry++) {
        g_autofree char *wanted = g_strdelimit(g_strdup(*entry), ":", '.');
        for (const char *from = path; from;
             from = strchr(from, '.') ? strchr(from, '.') + 1 : NULL) {
            for (const char *to = from; *to; to += *to == '.') {
                to += strcspn(to, ".");
                g_autofree char *stretch = g_strndup(from, (size_t)(to - from));
                if (names_match_loosely(stretch, wanted)) {
                    return true;
                }
            }
        }
    }
    return false;
}

static bool complain(const struct place *place, const struct stack_reading *reading) {
    struct arena *arena = reading->arena;
    struct reader *reader = place->reader;
    int errors = reader->errors;
    for (int i = 0; i < reading->finding_count; i++) {
        const struct stack_finding *finding = &reading->findings[i];
        const struct item *item = finding->item;
        bool unsupported = finding->severity == FINDING_UNSUPPORTED;
        if (finding->severity < FINDING_UNSUPPORTED || (unsupported && is_ignored(reading, item))) {
            continue;
        }
        struct reader there = {arena, reader->diagnostics, .file = item->file->path};
        struct place at = {&there, .key = item_path(item, reading->stack->separator, arena),
                           .origin.line = MAX(item->line, 1)};
        const char *hint =
            arena_printf(arena, "; to go without it, add ignore: [%s] to the policy of %s",
                         item_label(item), place->parent ? place->parent->key : "it");
        place_fail(&at, "%s%s", finding->message, unsupported ? hint : "");
        reader->errors++;
    }
    return reader->errors > errors;
}

static const struct node *pair_of(const struct node *first, const char *second,
                                  struct arena *arena) {
    return node_put(arena, node_put(arena, &empty_list, NULL, first), NULL,
                    node_scalar(arena, yaml_tree_tame(arena_string(arena, second))));
}

const char *finding_text(const struct stack_reading *reading, int index) {
    const struct stack_finding *findings = reading->findings;
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < reading->finding_count; i++) {
        const struct item *item = findings[i].item;
        if (strcmp(findings[i].message, findings[index].message) != 0) {
            continue;
        }
        if (i < index) {
            return NULL;
        }
        const char *place = arena_printf(reading->arena, "%s (%s:%d)", item_label(item),
                                         item->file->name, item->line);
        if (!strstr(text->str, place)) {
            g_string_append_printf(text, "%s%s", text->len ? ", " : "", place);
        }
    }
    return arena_printf(reading->arena, "%s: %s", text->str, findings[index].message);
}

static const struct node *notes_of(const struct stack_reading *reading, struct arena *arena) {
    const struct node *notes = &empty_list;
    for (int i = 0; i < reading->finding_count; i++) {
        const struct stack_finding *finding = &reading->findings[i];
        const char *text = finding->severity <= FINDING_TRAP ? finding_text(reading, i) : NULL;
        if (text) {
            const struct node *key = node_scalar(arena, finding->key ? finding->key : "policy");
            notes = node_put(arena, notes, NULL, pair_of(key, text, arena));
        }
    }
    return notes;
}

const struct node *config_record(const struct place *place, const struct stack_reading *reading,
                                 struct arena *arena) {
    if (complain(place, reading)) {
        return NULL;
    }
    const struct node *settings = &empty_map;
    for (int i = 0; i < reading->setting_count; i++) {
        const struct setting *setting = &reading->settings[i];
        const char *source = arena_printf(arena, "from %s", setting_source(reading, setting));
        settings = node_put(arena, settings, setting->key, pair_of(setting->node, source, arena));
    }
    const char *const facts[][2] = {{"stack", reading->stack->name},
                                    {"step", format_time(reading->stack->time_step, arena)},
                                    {"jobs", reading->stack == &stack_laravel ? "true" : NULL},
                                    {"outside", reading->outside}};
    const struct node *record = &empty_map;
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++) {
        if (facts[i][1]) {
            record = node_put(arena, record, facts[i][0], node_scalar(arena, facts[i][1]));
        }
    }
    record = node_put(arena, record, "settings", settings);
    return node_put(arena, record, "notes", notes_of(reading, arena));
}
