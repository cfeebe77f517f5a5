#include "lab/spec/breaker_keys.h"

#include <assert.h>
#include <glib.h>
#include <string.h>

#include "lab/spec/file_bytes.h"
#include "lab/spec/scenario_keys.h"
#include "lab/spec/suggest.h"
#include "lab/spec/yaml_tree.h"

#define BREAKER(field) offsetof(struct breaker, field)
#define OWN(field) offsetof(struct halfopen_config, own.field)

static_assert(BREAKER(config) == 0, "a configuration's tables must also fit a struct breaker");

static const char *const scope_choices[] = {"shared", "server", "worker", NULL};

static const struct node *read_store(const struct place *place, const struct key *key,
                                     void *field) {
    if (key_is_off(key, place->node)) {
        *(int *)field = NO_THING;
        return place->node;
    }
    if (!place->reader->draft) {
        return place_text(place, "a name") ? place->node : NULL;
    }
    if (!type_thing.read(place, &(struct key){.things = 1U << THING_PROVIDER}, field)) {
        return NULL;
    }
    draft_link(place, *(int *)field);
    return place->node;
}

const struct key_type type_store = {"name", "{'type': 'string'}", read_store};

static const struct key placement_rows[] = {
    {"library", &type_text, 0, NULL, "The library whose rules and keys the breaker follows",
     .flags = KEY_UNSTORED},
    {"scope", &type_choice, BREAKER(scope), NULL,
     "Whether all callers share one circuit, or each server or each worker has its own. The "
     "default is shared, or wherever the library keeps its state",
     .choices = scope_choices},
    {"store", &type_store, BREAKER(store), "none",
     "The provider that holds a shared circuit. Asking and reporting each call it once",
     .flags = KEY_OR_NONE},
    {"wraps", &type_choice, BREAKER(wraps), "attempt",
     "Whether it guards each attempt, the call with all its retries, or only the retries. "
     "Laravel's guards the whole of a job, and otherwise by default the call",
     .choices = (const char *const[]){"attempt", "call", "retries", NULL}},
    {"counts", &type_failures, BREAKER(counts), NULL,
     "Which failures it counts. Any other answer is a success. With refused, it is asked before "
     "the bulkhead and counts the bulkhead's refusals. The default is timeout and error, and for "
     "Semian, resilience4j and Laravel also refused",
     .choices = (const char *const[]){"timeout", "error", "refused", NULL}},
    {"ignores", &type_failures, BREAKER(ignores), NULL,
     "Which answers count as neither a success nor a failure, whatever counts says. A probe that "
     "ends so gives its place back",
     .choices = (const char *const[]){"timeout", "error", "refused", NULL}},
    {0},
};

static void check_placement(struct mapping *mapping, void *target) {
    struct breaker *breaker = target;
    mapping_settle(mapping, "scope", "%s", scope_choices[breaker->scope]);
    if (breaker_is_middleware(breaker) && !mapping_has(mapping, "wraps")) {
        breaker->wraps = WRAPS_CALL;
        mapping_settle(mapping, "wraps", "call");
    }
    if (!mapping_has(mapping, "counts")) {
        /* These wrap their bulkhead, so its refusal is one more exception to them. */
        bool outermost = breaker->config.library == HALFOPEN_SEMIAN ||
                         breaker_is_middleware(breaker) ||
                         breaker->config.library == HALFOPEN_RESILIENCE4J;
        breaker->counts = FAILURE_TIMEOUT | FAILURE_ERROR | (outermost ? FAILURE_REFUSED : 0);
        mapping_settle(mapping, "counts",
                       outermost ? "[timeout, error, refused]" : "[timeout, error]");
    }
    if (breaker->store != NO_THING && breaker->scope != SCOPE_SHARED) {
        mapping_fail(mapping, "store",
                     "holds one circuit for all, but the scope is %s; write scope: shared, or "
                     "store: none",
                     scope_choices[breaker->scope]);
    }
}

const struct key_table placement_keys = {
    "every_breaker", "a breaker", "Every breaker takes these keys, whichever library it follows.",
    placement_rows, .check = check_placement};

static const struct node *read_window(const struct place *place, const struct key *key,
                                      void *field) {
    struct halfopen_own_config *config = field;
    double calls = 0;
    const char *unit = place->node->text ? quantity_split(place->node->text, &calls) : NULL;
    if (unit && !*unit && calls > 0) {
        return place_fail(place, "%g needs a unit; did you mean %gs or %g calls?", calls, calls,
                          calls);
    }
    if (!unit || (g_ascii_strcasecmp(unit, "calls") && g_ascii_strcasecmp(unit, "call"))) {
        config->window_calls = 0;
        return type_time.read(place, key, &config->window);
    }
    if (calls < 1 || calls > HALFOPEN_LARGEST || calls != (int)calls) {
        return place_fail(place, "%s is out of range; a window holds from 1 to %d whole calls",
                          place->node->text, HALFOPEN_LARGEST);
    }
    config->window_calls = (int)calls;
    return node_quantity(place->reader->arena, place->node->text,
                         (struct quantity){QUANTITY_COUNT, calls});
}

static const struct key_type type_window = {
    "time, or N calls",
    "{'anyOf': [{'$ref': '#/$defs/time'}, {'type': 'string', 'pattern': '^[0-9_]+ *calls?$'}]}",
    read_window};

/* Steps may have timeouts of their own, so no one time can stand for this default. */
#define TWICE_THE_TIMEOUT "twice the timeout"

static const struct node *read_probe_timeout(const struct place *place, const struct key *key,
                                             void *field) {
    if (node_is(place->node, TWICE_THE_TIMEOUT)) {
        *(halfopen_time *)field = HALFOPEN_TWICE_THE_TIMEOUT;
        return place->node;
    }
    return type_time.read(place, key, field);
}

static const struct key_type type_probe_timeout = {
    "time", "{'anyOf': [{'$ref': '#/$defs/time'}, {'const': '" TWICE_THE_TIMEOUT "'}]}",
    read_probe_timeout};

static const struct key own_rows[] = {
    {"failures", &type_count, OWN(failures), NULL,
     "Opens at this many failures in one window. The first failure starts a window of time",
     .lowest = 1},
    {"consecutive", &type_count, OWN(failures), NULL, "Opens at this many failures in a row",
     .lowest = 1},
    {"failure_rate", &type_share, OWN(failure_rate), NULL,
     "Opens on a failure if at least this share of the window failed", .flags = KEY_POSITIVE},
    {"window", &type_window, offsetof(struct halfopen_config, own), "10s",
     "The time or the number of calls over which failures or failure_rate is counted",
     .flags = KEY_POSITIVE},
    {"min_calls", &type_count, OWN(min_calls), "20",
     .help = "How many results the window must hold before failure_rate can open the circuit"},
    {"slow", &type_time, OWN(slow), "none", "A success slower than this counts as a failure",
     .flags = KEY_OR_NONE},
    {"cooldown", &type_time, OWN(cooldown), "30s", .help = "How long it stays open before a probe"},
    {"cooldown_multiplier", &type_number, OWN(cooldown_multiplier), "1",
     "The factor by which the cooldown grows after each failed probe", .lowest = 1},
    {"max_cooldown", &type_time, OWN(max_cooldown), "none",
     "The longest that the cooldown can become", .flags = KEY_OR_NONE},
    {"probes", &type_count, OWN(probes), "1",
     "How many calls it lets through when half-open. It closes if all succeed, and opens again if "
     "one fails",
     .lowest = 1, .highest = HALFOPEN_LARGEST},
    {"probe_timeout", &type_probe_timeout, OWN(probe_timeout), TWICE_THE_TIMEOUT,
     "How long a probe may stay silent before another takes its place. For a call without a "
     "timeout, the "
     "default is 60s",
     .flags = KEY_POSITIVE | KEY_OR_NONE},
    {0},
};

static void check_own(struct mapping *mapping, void *target) {
    struct halfopen_own_config *config = &((struct halfopen_config *)target)->own;
    if (!library_keys_choose_trip(mapping, &config->trip)) {
        mapping_fail(mapping, NULL,
                     "nothing says what trips it; add one of failures, consecutive and "
                     "failure_rate, or a library");
        return;
    }
    if (config->trip == HALFOPEN_TRIP_CONSECUTIVE) {
        mapping_drop(mapping, "window", "on failures in a row");
    }
    if (config->trip == HALFOPEN_TRIP_RATE && config->window_calls &&
        config->min_calls > config->window_calls) {
        mapping_settle(mapping, "min_calls", "%d", config->window_calls);
    }
    library_keys_check(mapping, target);
}

const struct key_table own_breaker_keys = {"breaker",
                                           "a breaker",
                                           "This is halfopen's own breaker. Give exactly one of "
                                           "the first three keys, to say what opens the circuit.",
                                           own_rows,
                                           {&placement_keys},
                                           .check = check_own};

struct key_table library_keys_whole(const struct library_keys *library) {
    struct key_table table = *library->table;
    table.shared[0] = &placement_keys;
    return table;
}

static const struct library_keys *find_library(const struct place *breaker, int index) {
    struct place place = place_of_entry(breaker, index);
    const char *name = place_text(&place, "the name of a library");
    if (!name) {
        return NULL;
    }
    struct suggestion suggestion = {.word = name};
    for (const struct library_keys *library = library_keys; library->name; library++) {
        if (names_match_loosely(name, library->name)) {
            return library;
        }
        suggestion_offer(&suggestion, library->name);
    }
    place_fail(&place, "unknown library '%s'; %s", name,
               suggestion_hint(&suggestion, "delete it", place.reader->arena));
    return NULL;
}

/* Someone who pastes the settings looks first for whose they are. */
static const struct node *library_first(const struct node *in_force, struct arena *arena) {
    int index = node_find(in_force, "library");
    struct entry *entries = ARENA_NEW(arena, struct entry, in_force->count);
    for (int i = 0; i < in_force->count; i++) {
        entries[i == index ? 0 : i + (i < index)] = in_force->entries[i];
    }
    return node_of(arena, NODE_MAP, entries, in_force->count);
}

static const struct node *read_into(const struct place *place, struct breaker *breaker) {
    *breaker = (struct breaker){.store = NO_THING, .bulkhead.max = UNLIMITED};
    int index = node_find(place->node, "library");
    if (index < 0 || node_is(place->node->entries[index].value, "none")) {
        breaker->config = halfopen_defaults(HALFOPEN_OWN);
        return keys_read(place, &own_breaker_keys, breaker);
    }
    const struct library_keys *library = find_library(place, index);
    if (!library) {
        return NULL;
    }
    breaker->config = halfopen_defaults(library->library);
    breaker->scope = library->scope;
    struct key_table table = library_keys_whole(library);
    const struct node *in_force = keys_read(place, &table, breaker);
    return in_force ? library_first(in_force, place->reader->arena) : NULL;
}

static const struct node *read_breaker(const struct place *place, const struct key *key,
                                       void *field) {
    (void)key;
    if (node_is(place->node, "none")) {
        return place->node;
    }
    struct breaker *breaker = ARENA_NEW(place->reader->arena, struct breaker, 1);
    *(const struct breaker **)field = breaker;
    return read_into(place, breaker);
}

const struct key_type type_breaker = {"mapping", "{'$ref': '#/$defs/any_breaker'}", read_breaker};

const struct node *breaker_load(const char *file, struct breaker *breaker, struct arena *arena,
                                struct diagnostics *diagnostics) {
    struct reader reader = {.arena = arena, .diagnostics = diagnostics, .file = file};
    size_t length = 0;
    const char *text = file_bytes_or_fail(&reader, file, &length);
    struct place top = text ? yaml_tree_of_file(&reader, text, length) : (struct place){0};
    if (!top.node) {
        return NULL;
    }
    /* cockatiel has a key named `breaker` too, but never alone. */
    bool wrapped = top.node->count == 1 && node_get(top.node, "breaker");
    struct place place = wrapped ? place_of_entry(&top, 0) : top;
    const struct node *in_force = read_into(&place, breaker);
    return reader.errors ? NULL : in_force;
}
