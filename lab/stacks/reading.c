#include "lab/stacks/reading.h"

#include <math.h>
#include <string.h>

#include "lab/spec/arrays.h"
#include "lab/spec/caps.h"
#include "lab/spec/spelling.h"
#include "lab/spec/suggest.h"
#include "lab/spec/yaml_tree.h"

enum { MAX_FINDINGS = 200 };

void reading_find(struct stack_reading *reading, enum severity severity, const struct item *item,
                  const char *key, const char *format, ...) {
    if (reading->finding_count == MAX_FINDINGS) {
        APPEND(reading->arena, reading->findings, reading->finding_count,
               {FINDING_ERROR, item, NULL, "there are too many doubtful settings"});
    }
    if (reading->finding_count > MAX_FINDINGS) {
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    APPEND(reading->arena, reading->findings, reading->finding_count,
           {severity, item, key, yaml_tree_tame(arena_string(reading->arena, message))});
}

void reading_index(struct stack_reading *reading, const char *word, struct item *item) {
    APPEND(reading->arena, reading->index.entries, reading->index.count,
           ((struct index_entry){word, item}));
}

static int by_word(const void *a, const void *b, void *unused) {
    (void)unused;
    return strcmp(((const struct index_entry *)a)->word, ((const struct index_entry *)b)->word);
}

void reading_sort_index(struct stack_reading *reading) {
    g_qsort_with_data(reading->index.entries, reading->index.count, sizeof(struct index_entry),
                      by_word, NULL);
}

struct item **reading_look_up(const struct stack_reading *reading, const char *word) {
    const struct index_entry *entries = reading->index.entries;
    int at = 0, count = 0;
    for (int past = reading->index.count; at < past;) {
        int middle = (at + past) / 2;
        bool is_before = strcmp(entries[middle].word, word) < 0;
        at = is_before ? middle + 1 : at;
        past = is_before ? past : middle;
    }
    struct item **found = NULL;
    for (; at < reading->index.count && !strcmp(entries[at].word, word); at++) {
        APPEND(reading->arena, found, count, entries[at].item);
    }
    return APPEND(reading->arena, found, count, NULL);
}

void reading_list(struct stack_reading *reading, const char *name, const char *route) {
    if (!*name || reading->name_count > MAX_POLICY_NAMES) {
        return;
    }
    bool known = FIND_NAMED(reading->names, reading->name_count, name, name);
    if (!known || route) {
        APPEND(reading->arena, reading->names, reading->name_count, {name, known ? route : NULL});
    }
}

const char *protobuf_parse_time(const char *text, sim_time *time) {
    double seconds = 0;
    const char *unit = quantity_split(text, &seconds);
    if (!unit || strcmp(unit, "s") != 0 || seconds < 0) {
        return "seconds with an s, such as 0.25s";
    }
    *time = time_of_seconds(seconds);
    return NULL;
}

const char *protobuf_spell_time(sim_time time, struct arena *arena) {
    return arena_printf(arena, "%ss", spelling_of_time(time, TIME_BARE, TIME_SECOND, arena));
}

const struct item *value_place(const struct value *value) {
    return value->item ? value->item : value->home;
}

static const char *parse_choice(struct value *value, struct arena *arena) {
    struct suggestion suggestion = {.word = ""};
    for (int i = 0; value->field->choices[i]; i++) {
        /* .NET and protobuf also take an enum's number. */
        if (names_match_loosely(value->field->choices[i], value->text) ||
            (value->text[0] == '0' + i && !value->text[1])) {
            value->number = i;
            value->text = value->field->choices[i];
            return NULL;
        }
        suggestion_offer(&suggestion, value->field->choices[i]);
    }
    const char *hint = suggestion_hint(&suggestion, "", arena);
    return g_str_has_prefix(hint, "use ") ? hint + strlen("use ") : suggestion.nearest;
}

static bool is_one_of(const char *text, const char *spaced_words) {
    g_auto(GStrv) words = g_strsplit(spaced_words, " ", 0);
    for (char **word = words; *word; word++) {
        if (names_match_loosely(*word, text)) {
            return true;
        }
    }
    return false;
}

/* Null, or what the text should be. */
static const char *parse_value(struct stack_reading *reading, struct value *value) {
    enum form form = value->field->form;
    if (form == FORM_CHOICE) {
        return parse_choice(value, reading->arena);
    }
    if (form == FORM_BOOL) {
        value->number = is_one_of(value->text, "true yes on 1");
        return value->number > 0 || is_one_of(value->text, "false no off 0") ? NULL
                                                                             : "true or false";
    }
    if (form == FORM_TIME) {
        sim_time time = 0;
        const char *wanted = reading->stack->parse_time(value->text, &time);
        value->number = time_seconds(time);
        return wanted;
    }
    if (parse_number(value->text, &value->number, reading->arena)) {
        return "a number, 0 or more";
    }
    bool whole = form == FORM_COUNT || form == FORM_RETRIES || value->field->flags & FIELD_WHOLE;
    return whole && value->number != floor(value->number) ? "a whole number" : NULL;
}

static const char *check_range(struct stack_reading *reading, const struct value *value) {
    const struct stack_key *field = value->field;
    double highest = field->form == FORM_PERCENT ? 100 : field->highest;
    double bound = value->number < field->lowest ? field->lowest : highest;
    if (field->flags & FIELD_POSITIVE && value->number == 0) {
        return "more than 0";
    }
    if (value->number >= field->lowest && (highest == 0 || value->number <= highest)) {
        return NULL;
    }
    return arena_printf(reading->arena, "at %s %s", value->number < bound ? "least" : "most",
                        field->form == FORM_TIME
                            ? reading->stack->spell_time(llround(bound * 1e9), reading->arena)
                            : spelling_of_number(bound, reading->arena));
}

static const char *text_of(struct stack_reading *reading, const struct item *item, enum form form) {
    if (item->text) {
        return reading->stack->resolve ? reading->stack->resolve(reading, item) : item->text;
    }
    if (form == FORM_TIME && (item_child(item, "seconds") || item_child(item, "nanos"))) {
        double seconds = g_ascii_strtod(item_text(item, "seconds"), NULL) +
                         g_ascii_strtod(item_text(item, "nanos"), NULL) / 1e9;
        return arena_printf(reading->arena, "%ss", spelling_of_number(seconds, reading->arena));
    }
    if (*item_text(item, "value")) {
        return item_text(item, "value"); /* protobuf's wrappers */
    }
    reading_find(reading, FINDING_ERROR, item, NULL, "a %s does not fit here; write one value",
                 item->is_list ? "list" : "mapping");
    return NULL;
}

static void take_value(struct stack_reading *reading, struct value *value) {
    const struct stack_key *field = value->field;
    if (field->form == FORM_WORDS) {
        struct item fallback = {.text = field->fallback ? field->fallback : ""};
        value->words = item_words(value->item ? value->item : &fallback, reading->arena);
        g_autofree char *joined = g_strjoinv(", ", (char **)value->words);
        value->text = value->item || *joined ? arena_string(reading->arena, joined) : NULL;
        return;
    }
    value->text = value->item ? text_of(reading, value->item, field->form) : field->fallback;
    const char *wanted = value->text ? parse_value(reading, value) : NULL;
    if (!wanted && value->item && value->text && field->flags & FIELD_ZERO_IS_UNSET &&
        value->number == 0) {
        value->item = NULL;
        take_value(reading, value);
        return;
    }
    wanted = wanted || !value->text ? wanted : check_range(reading, value);
    if (wanted) {
        reading_find(reading, FINDING_ERROR, value_place(value), NULL,
                     "%s does not take '%.60s' here; write %s", reading->stack->title, value->text,
                     wanted);
        value->text = NULL;
        value->number = 0;
    }
}

static bool leads_into(const char *path, const char *name) {
    for (const char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.')) {
        g_autofree char *above = g_strndup(name, (size_t)(dot - name));
        if (is_one_of(path, above)) {
            return true;
        }
    }
    return false;
}

static void report_left_out(struct stack_reading *reading, const struct item *item,
                            const struct stack_key *field) {
    bool idle = field->fallback && item->text && is_one_of(item->text, field->fallback);
    if (field->form == FORM_NOTED && !idle) {
        reading_find(reading, FINDING_NOTE, item, field->key, "%s", field->why);
    } else if (field->form == FORM_UNSUPPORTED && !idle && (item->text || item_first(item))) {
        reading_find(reading, FINDING_UNSUPPORTED, item, NULL, "halfopen cannot simulate %s",
                     field->why);
    }
}

static void check_key(struct stack_reading *reading, const struct item *item, const char *above,
                      const struct stack_key *fields) {
    const char *path = arena_printf(reading->arena, "%s%s", above, item->key ? item->key : "");
    struct suggestion suggestion = {.word = path};
    bool is_block = false;
    bool open = false;
    for (const struct stack_key *field = fields; field->name; field++) {
        if (is_one_of(path, field->name)) {
            report_left_out(reading, item, field);
            return;
        }
        is_block |= leads_into(path, field->name);
        open |= !strcmp(field->name, "*");
        if (field->form < FORM_OTHER) {
            suggestion_offer(&suggestion, field->name);
        }
    }
    if (is_block && (item->text || item->is_list)) {
        reading_find(reading, FINDING_ERROR, item, NULL, "must be a mapping of settings");
    } else if (is_block) {
        ITEM_EACH(child, item) {
            check_key(reading, child, arena_printf(reading->arena, "%s.", path), fields);
        }
    } else if (!open) {
        enum severity severity = reading->stack->unknown_key;
        const char *nearest = suggestion.nearest ? strrchr(suggestion.nearest, '.') : NULL;
        nearest = nearest ? nearest + 1 : suggestion.nearest;
        reading_find(reading, severity, item, NULL, "%s has no such key, and %s%s%s%s",
                     reading->stack->title, severity == FINDING_TRAP ? "ignores it" : "refuses it",
                     nearest ? " (did you mean " : "", nearest ? nearest : "", nearest ? "?)" : "");
    }
}

static void check_block(struct stack_reading *reading, const struct item *block,
                        const struct stack_key *fields) {
    if (item_is_there(block) && (block->text || block->is_list)) {
        reading_find(reading, FINDING_ERROR, block, NULL, "must be a mapping of settings");
        return;
    }
    ITEM_EACH(child, block) {
        check_key(reading, child, "", fields);
    }
}

struct value *reading_take_layers(struct stack_reading *reading, struct item *const *blocks,
                                  int count, const struct stack_key *fields) {
    static const char *const no_words[] = {NULL};
    int rows = 0;
    while (fields[rows].name && fields[rows].form < FORM_OTHER) {
        rows++;
    }
    struct value *values = ARENA_NEW(reading->arena, struct value, rows);
    for (int i = 0; i < rows; i++) {
        const struct stack_key *field = &fields[i];
        struct value *value = &values[i];
        *value = (struct value){field, .home = item_reach(blocks[0], field->name, reading->arena),
                                .words = no_words};
        for (int j = 0; j < count && !value->item; j++) {
            value->item = item_find(blocks[j], field->name);
        }
        if (!value->item && field->flags & FIELD_REQUIRED && item_is_there(value->home->parent)) {
            reading_find(reading, FINDING_ERROR, value->home->parent, NULL,
                         "%s refuses this without %s; add it", reading->stack->title,
                         value->home->key);
        }
        take_value(reading, value);
        value->on = value->number != 0;
        APPEND(reading->arena, reading->values, reading->value_count, value);
        if (field->key && value->text) {
            reading_give_value(reading, field->key, value);
        }
    }
    for (int i = 0; i < count; i++) {
        check_block(reading, blocks[i], fields);
    }
    return values;
}

struct value *reading_take(struct stack_reading *reading, struct item *block,
                           const struct stack_key *fields) {
    return reading_take_layers(reading, &block, 1, fields);
}

struct value *reading_value(const struct stack_reading *reading, const char *name) {
    for (int i = reading->value_count; i-- > 0;) {
        if (!strcmp(reading->values[i]->field->name, name)) {
            return reading->values[i];
        }
    }
    return NULL;
}

const struct node *reading_given(const struct stack_reading *reading, const char *key) {
    const struct setting *setting = FIND_NAMED(reading->settings, reading->setting_count, key, key);
    return setting ? setting->node : NULL;
}

static bool is_within(const char *key, const char *outer) {
    return g_str_has_prefix(key, outer) && (!key[strlen(outer)] || key[strlen(outer)] == '.');
}

void reading_withdraw(struct stack_reading *reading, const char *key) {
    int kept = 0;
    for (int i = 0; i < reading->setting_count; i++) {
        struct setting setting = reading->settings[kept] = reading->settings[i];
        kept += !is_within(setting.key, key) && !is_within(key, setting.key);
    }
    reading->setting_count = kept;
}

static void give_node(struct stack_reading *reading, struct setting setting) {
    reading_withdraw(reading, setting.key);
    APPEND(reading->arena, reading->settings, reading->setting_count, setting);
}

void reading_give(struct stack_reading *reading, const char *key, const char *text,
                  const struct value *from) {
    give_node(reading, (struct setting){key, node_scalar(reading->arena, text), from});
}

static const struct node *list_of(const char *const *words, struct arena *arena) {
    const struct node *list = &empty_list;
    for (; *words && list->count <= MAX_QUEUES; words++) {
        if (**words) {
            list = node_put(arena, list, NULL, node_scalar(arena, arena_string(arena, *words)));
        }
    }
    return list;
}

void reading_give_list(struct stack_reading *reading, const char *key, const char *spaced_words,
                       const struct value *from) {
    g_auto(GStrv) words = g_strsplit(spaced_words, " ", 0);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) different = g_ptr_array_new();
    for (char **word = words; *word; word++) {
        if (g_hash_table_add(seen, *word)) {
            g_ptr_array_add(different, *word);
        }
    }
    g_ptr_array_add(different, NULL);
    const struct node *list = list_of((const char *const *)different->pdata, reading->arena);
    give_node(reading, (struct setting){key, list, from});
}

void reading_give_value(struct stack_reading *reading, const char *key, const struct value *value) {
    struct arena *arena = reading->arena;
    enum form form = value->field->form;
    if (form == FORM_WORDS) {
        give_node(reading, (struct setting){key, list_of(value->words, arena), value});
        return;
    }
    const char *text = spelling_of_number(value->number + (form == FORM_RETRIES), arena);
    if (!value->text || (value->field->flags & FIELD_ZERO_IS_NONE && value->number == 0)) {
        text = "none";
    } else if (form == FORM_TIME) {
        text = format_time(llround(value->number * (double)TIME_SECOND), arena);
    } else if (form == FORM_PERCENT) {
        text = arena_printf(arena, "%s%%", text);
    } else if (form == FORM_BOOL) {
        text = value->on ? "true" : "false";
    } else if (form == FORM_CHOICE) {
        text = value->text;
    }
    reading_give(reading, key, text, value);
}
