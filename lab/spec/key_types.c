/* The types of single values. */
#include <glib.h>
#include <math.h>
#include <string.h>

#include "lab/spec/caps.h"
#include "lab/spec/keys.h"
#include "lab/spec/spelling.h"
#include "lab/spec/suggest.h"
#include "models/scenario.h"

static const struct node *in_force(const struct place *place, const char *text,
                                   enum quantity_kind kind, double number) {
    return node_quantity(place->reader->arena, text, (struct quantity){kind, number});
}

static bool is_foreign(const struct place *place) {
    return place->table && place->table->foreign;
}

/* False after complaining, of `problem` or of a zero that the key refuses. */
static bool accept(const struct place *place, const struct key *key, const char *problem,
                   bool is_zero) {
    if (problem && node_is(place->node, "none")) {
        place_fail(place, "cannot be turned off with none; give it a value");
    } else if (problem) {
        place_fail(place, "%s", problem);
    } else if (is_zero && key->flags & KEY_POSITIVE) {
        place_fail(place, "must be positive, not %s%s", place->node->text,
                   key->flags & KEY_OR_NONE ? "; write none for no limit" : "");
    } else {
        return true;
    }
    return false;
}

static bool read_in_range(const struct place *place, const struct key *key, const char *wanted,
                          double *number) {
    const char *text = place_text(place, wanted);
    if (!text) {
        return false;
    }
    const char *problem = parse_number(text, number, place->reader->arena);
    if (!accept(place, key, problem, *number == 0)) {
        return false;
    }
    double highest = key->highest != 0 ? key->highest : MAX_COUNT;
    if (*number < key->lowest) {
        place_fail(place, "%s is too small; it must be at least %.15g", text, key->lowest);
    } else if (*number > highest) {
        place_fail(place, "%s is too large; the limit is %.15g%s", text, highest,
                   key->flags & KEY_OR_NONE ? ", or write unlimited" : "");
    }
    return *number >= key->lowest && *number <= highest;
}

static const struct node *read_count(const struct place *place, const struct key *key,
                                     void *field) {
    double number = 0;
    if (key_is_off(key, place->node)) {
        *(int *)field = UNLIMITED;
        return place->node;
    }
    if (!read_in_range(place, key, "a whole number", &number)) {
        return NULL;
    }
    if (number != floor(number)) {
        return place_fail(place, "%s is not a whole number; did you mean %.0f?", place->node->text,
                          ceil(number));
    }
    *(int *)field = (int)number;
    return in_force(place, place->node->text, QUANTITY_COUNT, number);
}

static const struct node *read_counts(const struct place *place, const struct key *key,
                                      void *field) {
    struct count_range *range = field;
    struct arena *arena = place->reader->arena;
    const char *text = place_text(place, "a whole number, or a range such as 3..8");
    const char *dots = text ? strstr(text, "..") : NULL;
    if (!dots) {
        const struct node *read = text ? read_count(place, key, &range->least) : NULL;
        range->most = range->least;
        return read;
    }
    struct place from = *place;
    struct place to = *place;
    from.node =
        node_scalar(arena, g_strstrip(arena_printf(arena, "%.*s", (int)(dots - text), text)));
    to.node = node_scalar(arena, g_strstrip(arena_string(arena, dots + 2)));
    if (!read_count(&from, key, &range->least) || !read_count(&to, key, &range->most)) {
        return NULL;
    }
    return range->least <= range->most
               ? place->node
               : place_fail(place, "%s runs backwards; did you mean %d..%d?", text, range->most,
                            range->least);
}

static const struct node *read_number(const struct place *place, const struct key *key,
                                      void *field) {
    double *number = field;
    if (key_is_off(key, place->node)) {
        *number = INFINITY;
        return place->node;
    }
    return read_in_range(place, key, "a number", number)
               ? in_force(place, place->node->text, QUANTITY_NUMBER, *number)
               : NULL;
}

static const struct node *read_share(const struct place *place, const struct key *key,
                                     void *field) {
    double *share = field;
    struct arena *arena = place->reader->arena;
    const char *text = place_text(place, "a share, such as 30%");
    if (!text) {
        return NULL;
    }
    const char *problem = parse_share(text, share, arena);
    if (!accept(place, key, problem, *share == 0)) {
        return NULL;
    }
    return in_force(place, is_foreign(place) ? spelling_of_number(*share, arena) : text,
                    QUANTITY_SHARE, *share);
}

static const struct node *read_percent(const struct place *place, const struct key *key,
                                       void *field) {
    double *percent = field;
    const char *text = place_text(place, "a percentage, such as 50");
    if (!text) {
        return NULL;
    }
    const char *rest = quantity_split(text, percent);
    double highest = key->highest != 0 ? key->highest : 100;
    if (!rest || (*rest && strcmp(rest, "%") != 0) || *percent < key->lowest ||
        *percent > highest) {
        return place_fail(place, "'%s' is not a percentage from %g to %g; write 50 for half", text,
                          key->lowest, highest);
    }
    if (!accept(place, key, NULL, *percent == 0)) {
        return NULL;
    }
    double written = *percent;
    *percent = key->flags & KEY_WHOLE ? floor(written) : written;
    struct arena *arena = place->reader->arena;
    return in_force(place,
                    arena_printf(arena, "%s%s", spelling_of_number(*percent, arena),
                                 is_foreign(place) ? "" : "%"),
                    QUANTITY_SHARE, written / 100);
}

static const struct node *read_rate(const struct place *place, const struct key *key, void *field) {
    double *rate = field;
    if (key_is_off(key, place->node)) {
        *rate = INFINITY;
        return place->node;
    }
    const char *text = place_text(place, "a rate, such as 5/s");
    if (!text) {
        return NULL;
    }
    const char *problem = parse_rate(text, rate, place->reader->arena);
    return accept(place, key, problem, *rate == 0) ? in_force(place, text, QUANTITY_RATE, *rate)
                                                   : NULL;
}

/* The quantity is as written, so that a swept value keeps its position on the axis. */
static const struct node *read_library_time(const struct place *place, const struct key *key,
                                            const char *text, sim_time *time) {
    struct arena *arena = place->reader->arena;
    const struct key_table *table = place->table;
    sim_time bare = key->bare_time ? key->bare_time : table->bare_time;
    const char *problem = parse_clock_time(text, time) ? NULL : parse_time(text, bare, time, arena);
    if (!accept(place, key, problem, *time == 0)) {
        return NULL;
    }
    sim_time written = *time;
    *time -= table->time_step ? written % table->time_step : 0;
    if (*time == 0 && key->flags & KEY_POSITIVE) {
        return place_fail(place, "must be at least %s", format_time(table->time_step, arena));
    }
    return in_force(place, spelling_of_time(*time, table->time_form, bare, arena), QUANTITY_TIME,
                    time_seconds(written));
}

static const struct node *read_time(const struct place *place, const struct key *key, void *field) {
    sim_time *time = field;
    struct arena *arena = place->reader->arena;
    if (key_is_off(key, place->node)) {
        *time = TIME_NEVER;
        return key->flags & KEY_OR_FALSE ? node_scalar(arena, "false") : place->node;
    }
    const char *text = place_text(place, "a time, such as 1.5s");
    if (!text) {
        return NULL;
    }
    if (is_foreign(place)) {
        return read_library_time(place, key, text, time);
    }
    const char *problem = parse_time(text, 0, time, arena);
    if (!accept(place, key, problem, *time == 0)) {
        return NULL;
    }
    sim_time written = *time;
    if (key->flags & (written < TIME_SECOND ? KEY_WHOLE : KEY_WHOLE | KEY_WHOLE_FROM_ONE) &&
        written % TIME_SECOND) {
        *time = time_whole_second(written);
        bool lifts_limit = *time == 0 && key->flags & KEY_OR_NONE;
        const char *whole = format_time(*time, arena);
        place_note(place, "whole-seconds",
                   arena_printf(arena,
                                "Laravel cuts this to whole seconds, so %s is simulated as %s%s; "
                                "write whole seconds",
                                text, whole, lifts_limit ? ", which means no limit" : ""));
        text = whole;
    }
    return in_force(place, text, QUANTITY_TIME, time_seconds(*time));
}

static const struct node *read_bool(const struct place *place, const struct key *key, void *field) {
    (void)key;
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (node_is(place->node, words[i])) {
            *(bool *)field = i % 2;
            return node_scalar(place->reader->arena, words[i % 2]);
        }
    }
    if (place_text(place, "true or false")) {
        place_fail(place, "'%s' does not fit here; write true or false", place->node->text);
    }
    return NULL;
}

const struct node *key_read_choice(const struct place *place, const struct key *key, void *field) {
    struct arena *arena = place->reader->arena;
    const char *text = place->node->text ? place->node->text : "";
    for (int i = 0; key->choices[i]; i++) {
        if (names_match_loosely(text, key->choices[i])) {
            *(int *)field = i;
            return node_scalar(arena, key->choices[i]);
        }
    }
    struct suggestion suggestion = {.word = text};
    for (int i = 0; key->choices[i]; i++) {
        suggestion_offer(&suggestion, key->choices[i]);
    }
    const char *hint = suggestion_hint(&suggestion, "", arena);
    return *text ? place_fail(place, "'%s' is not one of the choices; %s", text, hint)
                 : place_fail(place, "takes one word; %s", hint);
}

static const struct node *read_text(const struct place *place, const struct key *key, void *field) {
    (void)key;
    const char *text = place_text(place, "some text");
    if (!text) {
        return NULL;
    }
    *(const char **)field = arena_string(place->reader->arena, text);
    return place->node;
}

static const struct node *read_nested(const struct place *place, const struct key *key,
                                      void *field) {
    return keys_read(place, key->table, field);
}

static const struct node *read_optional(const struct place *place, const struct key *key,
                                        void *field) {
    if (node_is(place->node, "none")) {
        return place->node;
    }
    *(void **)field = arena_alloc(place->reader->arena, 1, key->table->size);
    return keys_read(place, key->table, *(void **)field);
}

const struct node *key_read_nothing(const struct place *place, const struct key *key, void *field) {
    (void)key;
    (void)field;
    return place->node;
}

const struct key_type type_count = {"count", "{'$ref': '#/$defs/count'}", read_count};
const struct key_type type_counts = {"count, or a range", "{'$ref': '#/$defs/counts'}",
                                     read_counts};
const struct key_type type_number = {"number", "{'$ref': '#/$defs/number'}", read_number};
const struct key_type type_share = {"share", "{'$ref': '#/$defs/share'}", read_share};
const struct key_type type_percent = {"percentage", "{'$ref': '#/$defs/percentage'}", read_percent};
const struct key_type type_rate = {"rate", "{'$ref': '#/$defs/rate'}", read_rate};
const struct key_type type_time = {"time", "{'$ref': '#/$defs/time'}", read_time};
const struct key_type type_bool = {"true or false", "{'$ref': '#/$defs/boolean'}", read_bool};
const struct key_type type_choice = {"choice", NULL, key_read_choice};
const struct key_type type_text = {"text", "{'type': ['string', 'number']}", read_text};
const struct key_type type_nested = {"mapping", NULL, read_nested};
const struct key_type type_optional = {"mapping", NULL, read_optional};
const struct key_type type_ignored = {"anything", "{}", key_read_nothing};
