/* The top of the file: the run, and the sections that hold the things. */
#include "lab/spec/scenario_keys.h"

#include <glib.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "lab/spec/arrays.h"
#include "lab/spec/caps.h"
#include "lab/spec/fan_out.h"
#include "lab/spec/policy.h"
#include "lab/spec/time_types.h"

#define SCENARIO(field) offsetof(struct scenario, field)

static const struct node *read_seed(const struct place *place, const struct key *key, void *field) {
    (void)key;
    const char *text = place_text(place, "a whole number");
    guint64 seed = 0;
    if (!text) {
        return NULL;
    }
    /* Results hold the seed as a JSON integer, which is signed. */
    if (!g_ascii_string_to_unsigned(text, 10, 0, INT64_MAX, &seed, NULL)) {
        return place_fail(place, "'%s' is not a seed; write a whole number from 0 to %" PRId64,
                          text, INT64_MAX);
    }
    *(uint64_t *)field = seed;
    return place->node;
}

static const struct key_type type_seed = {"whole number", "{'$ref': '#/$defs/count'}", read_seed};

/* Things and phases share one set of names, since either may follow the @ of a metric. */
static bool name_is_free(const struct place *place, int things_before) {
    const char *name = place->key;
    const struct draft *draft = place->reader->draft;
    if (!name_check(place, name)) {
        return false;
    }
    if (!strcmp(name, "healthy") || !strcmp(name, "any_fault")) {
        place_fail(place, "the name is taken by the suffix @%s; choose another", name);
        return false;
    }
    for (int i = 0; i < things_before; i++) {
        if (!strcmp(draft->things[i].name, name)) {
            place_fail(place, "the name is taken by the %s on %s; names must be unique",
                       thing_kind_name(draft->things[i].kind),
                       place_other_line(place, draft->written[i]->origin.line));
            return false;
        }
    }
    return true;
}

static const struct node *read_phase(const struct place *place, const struct key *key,
                                     void *field) {
    (void)key;
    struct phase *phase = field;
    phase->name = arena_string(place->reader->arena, place->key);
    if (!name_is_free(place, place->reader->draft->thing_count) ||
        !time_range_read(place, &phase->from, &phase->to)) {
        return NULL;
    }
    return phase->from < phase->to
               ? place->node
               : place_fail(place, "holds no time; a phase must end after it begins");
}

static const struct node *read_phases(const struct place *place, const struct key *key,
                                      void *field) {
    struct scenario *scenario = field;
    if (node_is_nothing(place->node)) {
        return &empty_map;
    }
    if (!place_expect(place, NODE_MAP, "a mapping, such as {afterwards: 10m..15m}") ||
        !place_at_most(place, MAX_PHASES, "phases")) {
        return NULL;
    }
    void *phases = NULL;
    const struct node *in_force =
        keys_read_list(place, key, read_phase, sizeof(struct phase), &phases);
    scenario->phase_count = place->node->count;
    scenario->phases = phases;
    return in_force;
}

static const struct key_type type_phases = {
    "names to ranges",
    "{'type': ['object', 'null'], 'additionalProperties': {'$ref': '#/$defs/range'}}", read_phases};

static const struct key run_rows[] = {
    {"name", &type_text, SCENARIO(name), NULL,
     .help = "The title of the report. The default is the file's name without its extension"},
    {"duration", &type_time, SCENARIO(duration), NULL,
     "When counting ends. The requests that arrive from warmup until then are counted",
     .flags = KEY_REQUIRED | KEY_POSITIVE},
    {"warmup", &type_time, SCENARIO(warmup), "0s", .help = "When counting begins"},
    {"drain", &type_time, SCENARIO(drain), "10m",
     .help = "How long the counted work may go on after duration. What is left then is unfinished"},
    {"replications", &type_count, SCENARIO(replications), "20",
     "How many times each point is simulated, each time with other random draws", .lowest = 1,
     .highest = MAX_REPLICATIONS},
    {"seed", &type_seed, SCENARIO(seed), "1",
     .help = "The number from which every random draw follows"},
    {"traffic", &type_number, SCENARIO(traffic), "1",
     .help = "The factor by which every flow's rate is multiplied"},
    {"phases", &type_phases, 0, NULL,
     .help =
         "Named stretches of time to which a metric can be limited, as in {afterwards: 10m..15m}"},
    {0},
};

static void check_run(struct mapping *mapping, void *target) {
    struct scenario *scenario = target;
    struct reader *reader = mapping_place(mapping, NULL)->reader;
    if (scenario->warmup >= scenario->duration) {
        mapping_fail(mapping, "warmup",
                     "%s leaves nothing to count; it must be less than duration, %s, which "
                     "includes it",
                     format_time(scenario->warmup, reader->arena),
                     format_time(scenario->duration, reader->arena));
    }
    if (!scenario->name) {
        g_autofree char *name =
            g_filename_display_basename(strcmp(reader->file, "-") ? reader->file : "stdin");
        const char *dot = strrchr(name, '.');
        int length = (int)(dot && dot != name ? (size_t)(dot - name) : strlen(name));
        scenario->name = arena_printf(reader->arena, "%.*s", length, name);
    }
}

const struct key_table run_keys = {"run", "the run",
                                   "You write these keys at the top level of the file.", run_rows,
                                   .check = check_run};

static const struct node *read_thing(struct place place, const struct key_table *table,
                                     struct thing *thing) {
    if (node_is(place.node, "")) {
        place.node = &empty_map;
    } else if (node_is(place.node, "none")) {
        place.node = node_with(place.reader->arena, &empty_map, 0,
                               (struct entry){"rate", place.origin, place.node});
    }
    return keys_read(&place, table, thing);
}

static struct place place_of_thing(struct reader *reader, int index) {
    const struct entry *entry = reader->draft->written[index];
    return (struct place){reader, .key = entry->key, .origin = entry->origin, .node = entry->value};
}

static const struct node *read_section(const struct place *place, const struct key *key,
                                       void *field) {
    (void)field;
    struct reader *reader = place->reader;
    struct draft *draft = reader->draft;
    if (!node_is_nothing(place->node) &&
        !place_expect(place, NODE_MAP, "a mapping from names to settings")) {
        return NULL;
    }
    enum thing_kind kind = (enum thing_kind)(key - section_keys.keys);
    struct entry *entries = ARENA_NEW(reader->arena, struct entry, place->node->count);
    int count = 0;
    bool sound = true;
    for (int i = 0; i < draft->thing_count; i++) {
        if (draft->things[i].kind == kind) {
            struct place thing = place_of_thing(reader, i);
            draft->current = i;
            draft->step_names = NULL;
            const struct node *in_force = read_thing(thing, key->table, &draft->things[i]);
            entries[count++] = (struct entry){thing.key, thing.origin, in_force};
            sound &= in_force != NULL;
        }
    }
    return sound ? node_of(reader->arena, NODE_MAP, entries, count) : NULL;
}

const struct key_type type_section = {"names to mappings", NULL, read_section};

/* In the order of enum thing_kind. */
static const struct key section_rows[] = {
    {"pools", &type_section, 0, NULL, "Your servers", .table = &pool_keys},
    {"providers", &type_section, 0, NULL, "The outside dependencies that they call",
     .table = &provider_keys},
    {"flows", &type_section, 0, NULL, "The kinds of request", .table = &flow_keys},
    {"jobs", &type_section, 0, NULL, "The kinds of queued work", .table = &job_keys},
    {"locks", &type_section, 0, NULL, "The locks that lock steps hold", .table = &lock_keys},
    {"limits", &type_section, 0, NULL, "The rate limits from which limit steps take tokens",
     .table = &limit_keys},
    {"caches", &type_section, 0, NULL, "The caches that cache steps read", .table = &cache_keys},
    {0},
};

const struct key_table section_keys = {
    "system", "the system",
    "These top-level keys hold the parts of the system, each under a name of its own.",
    .keys = section_rows};

const struct key_table experiment_keys = {
    "experiment", "an experiment", "A system, and the questions asked of it.",
    (const struct key[]){{0}}, .shared = {&run_keys, &section_keys, &question_keys}};

static void declare_thing(struct reader *reader, enum thing_kind kind, const struct entry *entry) {
    struct draft *draft = reader->draft;
    int index = draft->thing_count++;
    draft->things[index].kind = kind;
    draft->things[index].name = arena_string(reader->arena, entry->key);
    draft->things[index].error_kinds = reader->error_kinds;
    draft->written[index] = entry;
    struct place place = place_of_thing(reader, index);
    if (key_find(&run_keys, entry->key) || !strcmp(entry->key, "base") ||
        !g_ascii_strcasecmp(entry->key, "none")) {
        place_fail(&place,
                   "the name is taken, as are base, none and the run's keys; choose another");
    } else {
        name_is_free(&place, index);
    }
}

/* False if there are too many. `none` removes a thing, except that a limit is merely off. */
static bool declare_things(const struct place *top) {
    struct reader *reader = top->reader;
    struct draft *draft = reader->draft;
    const struct node *sections[THING_KINDS] = {0};
    int count = 0;
    for (int kind = 0; kind < THING_KINDS; kind++) {
        int index = node_find(top->node, section_rows[kind].name);
        if (index < 0 || top->node->entries[index].value->kind != NODE_MAP) {
            continue;
        }
        struct place place = place_of_entry(top, index);
        sections[kind] = place.node;
        count += place.node->count;
        if (count > MAX_THINGS) {
            place_fail(&place, "there are too many things; the limit is %d in all", MAX_THINGS);
            return false;
        }
    }
    draft->things = ARENA_NEW(reader->arena, struct thing, count);
    draft->written = ARENA_NEW(reader->arena, const struct entry *, count);
    draft->links = ARENA_NEW(reader->arena, struct draft_link *, count);
    for (int kind = 0; kind < THING_KINDS; kind++) {
        for (int i = 0; sections[kind] && i < sections[kind]->count; i++) {
            const struct entry *entry = &sections[kind]->entries[i];
            if (kind == THING_LIMIT || !node_is(entry->value, "none")) {
                declare_thing(reader, (enum thing_kind)kind, entry);
            }
        }
    }
    return true;
}

/* Seconds that a request holds its user; INFINITY if that depends on other things. */
static double own_length(struct step_list list) {
    double seconds = 0;
    for (int i = 0; i < list.count; i++) {
        const struct step *step = &list.steps[i];
        if (step->kind == STEP_CALL || step->kind == STEP_CPU || step->inner.count > 0 ||
            step->wait > 0 || step->has_fallback) {
            return INFINITY;
        }
        seconds += step->chance * step->times.least * time_seconds(random_time_scale(&step->work));
    }
    return seconds;
}

static double expected_requests(const struct scenario *scenario, const struct thing *thing) {
    const struct flow *flow = &thing->flow;
    if (flow->users > 0) {
        double cycle = time_seconds(random_time_scale(&flow->think)) + own_length(thing->steps);
        return flow->users * time_seconds(scenario->duration) / cycle;
    }
    double requests = 0;
    for (int i = 0; i < flow->rate_count; i++) {
        sim_time end = i + 1 < flow->rate_count ? flow->rates[i + 1].from : TIME_NEVER;
        sim_time length = time_min(end, scenario->duration) - flow->rates[i].from;
        requests += flow->rates[i].rate * scenario->traffic * time_seconds(time_max(length, 0));
    }
    return requests;
}

/* Refuses what no run could get through. */
static void check_effort(const struct place *place, const struct scenario *scenario,
                         const struct thing *thing) {
    double requests = thing->kind == THING_FLOW ? expected_requests(scenario, thing) : 0;
    if (requests > (double)MAX_REQUESTS) {
        place_fail(place,
                   "%.3g requests in a replication are too many; the limit is %" PRId64
                   ", so lower its rate or users, traffic or duration",
                   requests, MAX_REQUESTS);
    }
    for (int i = 0; i < thing->fault_count; i++) {
        const struct fault *fault = &thing->faults[i];
        sim_time period = random_time_scale(&fault->before) + random_time_scale(&fault->lasts);
        if (fault->repeats && scenario->duration / period > MAX_FAULT_REPEATS) {
            place_fail(place,
                       "fault %d repeats too often; the limit is %d times in a replication, so "
                       "lengthen between or lasts",
                       i, MAX_FAULT_REPEATS);
        }
    }
}

static void check_fan_out(struct reader *reader, const struct scenario *scenario) {
    double steps = 0;
    int widest = fan_out_widest(scenario, &steps);
    if (steps > MAX_FAN_OUT) {
        struct place place = place_of_thing(reader, widest);
        place_fail(&place,
                   "one request can set off %.2g calls and other steps; the limit is %d, so look "
                   "for calls, fallbacks, retries and jobs that multiply one another",
                   steps, MAX_FAN_OUT);
    }
}

static void check_queue_store(struct reader *reader, const struct scenario *scenario,
                              const struct thing *job) {
    const struct thing *first = NULL;
    for (int i = 0; job->kind == THING_JOB && i < scenario->thing_count; i++) {
        const struct thing *pool = &scenario->things[i];
        if (!pool_takes_job(pool, job)) {
            continue;
        }
        first = first ? first : pool;
        if (pool->pool.store != first->pool.store) {
            struct place place = place_of_thing(reader, i);
            place_fail(&place, "lists the queue %s, as %s does, so give both the same store",
                       job->job.queue, first->name);
        }
    }
}

static void check_whole(const struct place *top, const struct scenario *scenario) {
    bool has_traffic = false;
    int64_t keys = 0;
    for (int i = 0; i < scenario->thing_count; i++) {
        const struct thing *thing = &scenario->things[i];
        struct place place = place_of_thing(top->reader, i);
        check_effort(&place, scenario, thing);
        check_queue_store(top->reader, scenario, thing);
        check_balancing(&place, scenario, i);
        check_coalescing(&place, scenario, i);
        keys += thing->kind == THING_LOCK ? thing->lock.keys : 0;
        keys += thing->kind == THING_LIMIT ? thing->limit.keys : 0;
        if (keys > MAX_KEYS) {
            place_fail(&place, "there are too many keys; the limit is %d in all", MAX_KEYS);
            return;
        }
        has_traffic |= thing->kind == THING_FLOW &&
                       (thing->flow.rate_count || random_time_scale(&thing->flow.think));
    }
    if (!has_traffic) {
        int flows = node_find(top->node, "flows");
        struct place place = flows < 0 ? *top : place_of_entry(top, flows);
        place_fail(&place, "nothing sends requests; under flows, give one a rate or users");
    }
}

/* Notes each "thing.metric@faulty" in the text. Finding too many only keeps more figures. */
static void note_named_suffixes(struct reader *reader, const struct node *node) {
    const struct draft *draft = reader->draft;
    for (int i = 0; i < node->count; i++) {
        note_named_suffixes(reader, node->entries[i].value);
    }
    const char *at = node->kind == NODE_SCALAR ? strchr(node->text, '@') : NULL;
    for (int i = 0; at && i < draft->thing_count; i++) {
        struct thing *thing = &draft->things[i];
        g_autofree char *head = g_strconcat(thing->name, ".", NULL);
        bool found = strstr(node->text, head);
        for (int faulty = 0; found && faulty < draft->thing_count; faulty++) {
            if (g_str_has_prefix(at + 1, draft->things[faulty].name)) {
                APPEND(reader->arena, thing->named_suffixes, thing->named_suffix_count, faulty);
            }
        }
    }
}

static struct setup read_filled(const struct place *top) {
    struct reader *reader = top->reader;
    struct scenario *scenario = ARENA_NEW(reader->arena, struct scenario, 1);
    const struct node *checks = node_get(top->node, "checks");
    struct draft draft = {.needs_pools = (checks && checks->count > 0) ||
                                         !node_is_nothing(node_get(top->node, "tune"))};
    int errors = reader->errors;
    reader->draft = &draft;
    reader->error_kinds = error_kinds_gather(reader, top->node);
    const struct node *in_force =
        declare_things(top) ? keys_read(top, &experiment_keys, scenario) : NULL;
    scenario->thing_count = draft.thing_count;
    scenario->things = draft.things;
    draft_close_links(reader);
    for (const char *const *key = (const char *const[]){"checks", "plots", "tune", NULL}; *key;
         key++) {
        if (node_get(top->node, *key)) {
            note_named_suffixes(reader, node_get(top->node, *key));
        }
    }
    if (reader->errors == errors) {
        check_whole(top, scenario);
        check_fan_out(reader, scenario);
    }
    reader->draft = NULL;
    return (struct setup){scenario, top->node, reader->errors == errors ? in_force : NULL,
                          .idle = reader->idle};
}

struct setup scenario_read(const struct place *top) {
    struct reader *reader = top->reader;
    struct diagnostics *diagnostics = reader->diagnostics;
    const struct policy_use *uses = NULL;
    int errors = reader->errors;
    struct place filled = *top;
    filled.node = policies_apply(top, &uses);
    /* What a policy failed to give would be missed in many places. */
    reader->diagnostics = reader->errors == errors ? diagnostics : NULL;
    struct setup setup = read_filled(&filled);
    reader->diagnostics = diagnostics;
    setup.in_force = reader->errors == errors ? setup.in_force : NULL;
    setup.own = top->node;
    setup.uses = uses;
    setup.included = reader->included;
    return setup;
}
