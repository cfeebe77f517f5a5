/* The steps of flows and jobs. A step's kind is that of its one action key, the first of a table.
 */
#include <glib.h>
#include <string.h>

#include "lab/spec/caps.h"
#include "lab/spec/scenario_keys.h"
#include "lab/spec/suggest.h"
#include "lab/spec/time_types.h"

#define STEP(field) offsetof(struct step, field)

/* The chance of an entry of one_of that has none written, until all are read. */
#define SHARES_THE_REST (-1.0)

struct step_name {
    const char *name;
    int line;
    struct step_name *next;
};

/* For a step that leads on to other steps, or takes its target's options. The field is the step. */
static const struct node *read_target(const struct place *place, const struct key *key,
                                      void *field) {
    struct step *step = field;
    if (!type_thing.read(place, key, &step->thing)) {
        return NULL;
    }
    struct draft_link *link = draft_link(place, step->thing);
    const struct node *written = place->parent->node;
    link->step = step->kind == STEP_ENQUEUE ? NULL : step;
    link->own_options =
        (node_get(written, "timeout") ? OWN_TIMEOUT : 0) |
        (node_get(written, "total_timeout") ? OWN_TOTAL_TIMEOUT : 0) |
        (node_get(written, "retry") || node_get(written, "hedge") ? OWN_RETRY : 0) |
        (node_is_nothing(node_get(written, "idempotency_key")) ? 0 : OWN_IDEMPOTENCY_KEY) |
        (node_is_nothing(node_get(written, "store_down")) ? 0 : OWN_STORE_DOWN);
    return place->node;
}

static const struct key_type type_target = {"name", "{'type': ['string', 'number']}", read_target};

static const struct node *read_entry_name(const struct place *place, const struct key *key,
                                          void *field) {
    const char *name = place_text(place, "a name");
    if (!name || !name_check(place, name)) {
        return NULL;
    }
    if (!name[strspn(name, "0123456789")]) {
        return place_fail(place, "in a path, %s would mean a position; put a letter in the name",
                          name);
    }
    return type_text.read(place, key, field);
}

const struct key_type type_entry_name = {"name", "{'type': 'string'}", read_entry_name};

static const struct key common_rows[] = {
    {"name", &type_entry_name, STEP(name), NULL,
     .help =
         "The step's name in a path. A named step keeps its random draws when other steps move"},
    {"chance", &type_share, STEP(chance), "100%",
     .help = "The share of requests that take this step"},
    {"times", &type_counts, STEP(times), "1",
     "How often it is repeated, each time with its own chance and else. In parallel, it makes that "
     "many branches",
     .highest = MAX_TIMES},
    {0},
};

static void check_name(const struct place *place, const struct step *step) {
    struct draft *draft = place->reader->draft;
    for (const struct step_name *other = draft->step_names; other; other = other->next) {
        if (!strcmp(other->name, step->name)) {
            place_fail(place, "the step on %s is named %s too; give each its own name",
                       place_other_line(place, other->line), step->name);
            return;
        }
    }
    struct step_name *name = ARENA_NEW(place->reader->arena, struct step_name, 1);
    *name = (struct step_name){step->name, place->origin.line, draft->step_names};
    draft->step_names = name;
}

static void check_step(struct mapping *mapping, void *target) {
    struct step *step = target;
    const struct place *list = mapping_place(mapping, NULL)->parent;
    /* Such an entry has no chance of its own to show or to vary. */
    if (list && list->key && !strcmp(list->key, "one_of") && !mapping_has(mapping, "chance")) {
        mapping_drop(mapping, "chance", NULL);
        step->chance = SHARES_THE_REST;
    }
    if (step->name) {
        check_name(mapping_place(mapping, "name"), step);
    }
}

const struct key_table step_common_keys = {"any_step", "a step", "Any step takes these keys.",
                                           common_rows, .check = check_step};

static const struct key fallback_rows[] = {
    {"else", &type_steps, STEP(fallback), NULL,
     .help = "Steps to run in its place if it fails. The request then goes on, as degraded"},
    {"when", &type_failures, STEP(when), "[timeout, error, refused]",
     "Which failures, or kinds of error, else catches. any_timeout looks at all of a call's "
     "attempts, and the others "
     "at its last",
     .choices = (const char *const[]){"timeout", "error", "refused", "any_timeout", NULL}},
    {0},
};

static void check_fallback(struct mapping *mapping, void *target) {
    struct step *step = target;
    step->has_fallback = mapping_has(mapping, "else");
    if (!step->has_fallback) {
        bool turned_off = node_get(mapping_place(mapping, NULL)->node, "else");
        mapping_drop(mapping, "when",
                     turned_off ? NULL : "without else, whose failures it chooses");
    }
}

const struct key_table step_fallback_keys = {"fallback", "a step",
                                             "A step that can fail takes these keys.",
                                             fallback_rows, .check = check_fallback};

static const struct key work_rows[] = {
    {"work", &type_random_time, STEP(work), NULL, "How long the work takes", .flags = KEY_REQUIRED},
    {0},
};
static const struct key call_rows[] = {
    {"call", &type_target, 0, NULL, "The provider or flow to call", KEY_REQUIRED,
     .things = 1U << THING_PROVIDER | 1U << THING_FLOW},
    {"timeout", &type_time, STEP(options.timeout), NULL,
     "Overrides the setting on the provider or flow, for this step",
     .flags = KEY_POSITIVE | KEY_OR_NONE},
    {"retry", &type_optional, STEP(options.retry), NULL,
     "Overrides retry and hedge on the provider or flow, for this step", .flags = KEY_OR_NONE,
     .table = &retry_keys},
    {"hedge", &type_optional, STEP(options.retry), NULL,
     "Overrides retry and hedge on the provider or flow, for this step", .flags = KEY_OR_NONE,
     .table = &hedge_keys},
    {"total_timeout", &type_time, STEP(options.total_timeout), NULL,
     "Overrides the setting on the provider or flow, for this step",
     .flags = KEY_POSITIVE | KEY_OR_NONE},
    {"idempotency_key", &type_idempotency, STEP(options.idempotency_key), NULL,
     .help = "Overrides the setting on the provider or flow, for this step"},
    {"store_down", &type_choice, STEP(options.store_down), NULL,
     "Overrides the setting on the provider or flow, for this step", .choices = store_down_choices},
    {0},
};
static const struct key require_closed_rows[] = {
    {"require_closed", &type_target, 0, NULL, "The provider or flow whose breaker it looks at",
     KEY_REQUIRED, .things = 1U << THING_PROVIDER | 1U << THING_FLOW},
    {"store_down", &type_choice, STEP(options.store_down), NULL,
     "Overrides the setting on the provider or flow, for this step", .choices = store_down_choices},
    {0},
};
static const struct key enqueue_rows[] = {
    {"enqueue", &type_target, 0, NULL, "The job to dispatch", KEY_REQUIRED,
     .things = 1U << THING_JOB},
    {0},
};
static const struct key limit_rows[] = {
    {"limit", &type_thing, STEP(thing), NULL, "The limit from which to take the token",
     KEY_REQUIRED, .things = 1U << THING_LIMIT},
    {"take", &type_counts, STEP(take), "1", "How many tokens it takes", .lowest = 1},
    {"wait", &type_time, STEP(wait), "0s",
     "How long it waits for room before it fails. Nobody overtakes one that waits",
     .flags = KEY_OR_NONE},
    {0},
};
static const struct key lock_rows[] = {
    {"lock", &type_thing, STEP(thing), NULL, "The lock to take", KEY_REQUIRED,
     .things = 1U << THING_LOCK},
    {"steps", &type_steps, STEP(inner), NULL, "The steps to run while the lock is held",
     .flags = KEY_REQUIRED},
    {0},
};
static const struct key cache_rows[] = {
    {"cache", &type_thing, STEP(thing), NULL, "The cache to read", KEY_REQUIRED,
     .things = 1U << THING_CACHE},
    {"miss", &type_steps, STEP(inner), NULL, "The steps that fetch the value if it is not fresh",
     .flags = KEY_REQUIRED},
    {0},
};
static const struct key cpu_rows[] = {
    {"cpu", &type_random_time, STEP(work), NULL, "How long it takes with a core to itself",
     .flags = KEY_REQUIRED},
    {0},
};
static const struct key end_rows[] = {
    {"end", &type_choice, STEP(end), NULL, "The outcome with which it stops", .flags = KEY_REQUIRED,
     .choices = (const char *const[]){"degraded", "failed", NULL}},
    {"kind", &type_error_kind, STEP(error_kind), NULL,
     .help = "With failed, the kind of error that its caller gets"},
    {0},
};
static const struct key group_rows[] = {
    {"steps", &type_steps, STEP(inner), NULL, "The steps to run, in order", .flags = KEY_REQUIRED},
    {0},
};
static const struct key one_of_rows[] = {
    {"one_of", &type_steps, STEP(inner), NULL,
     "The entries to choose from, by their chances. Those without one share the rest",
     .flags = KEY_REQUIRED},
    {0},
};

static const struct node *read_branches(const struct place *place, const struct key *key,
                                        void *field) {
    place->reader->draft->branch_depth++;
    const struct node *in_force = type_steps.read(place, key, field);
    place->reader->draft->branch_depth--;
    return in_force;
}

static const struct node *read_need(const struct place *place, const struct key *key, void *field) {
    *(int *)field = UNLIMITED;
    return node_is(place->node, "all") ? place->node : type_count.read(place, key, field);
}

static const struct key_type type_branches = {"list of steps", "{'$ref': '#/$defs/steps'}",
                                              read_branches};
static const struct key_type type_need = {
    "count, or all", "{'anyOf': [{'$ref': '#/$defs/count'}, {'const': 'all'}]}", read_need};

static const struct key parallel_rows[] = {
    {"parallel", &type_branches, STEP(inner), NULL,
     "The branches to start, all at once and in order", .flags = KEY_REQUIRED},
    {"need", &type_need, STEP(parallel.need), "all",
     .help = "How many branches must succeed, or all if there are fewer"},
    {"rest", &type_choice, STEP(parallel.rest), NULL,
     "What becomes of the other branches once the outcome is certain. The default is wait if all "
     "are needed, and otherwise leave",
     .choices = (const char *const[]){"wait", "leave", "cancel", NULL}},
    {"max", &type_count, STEP(parallel.max), "unlimited",
     "The most branches that run at once. The others start in order", .flags = KEY_OR_NONE,
     .lowest = 1},
    {0},
};

static void check_end(struct mapping *mapping, void *target) {
    if (mapping_place(mapping, NULL)->reader->draft->branch_depth > 0) {
        mapping_fail(mapping, "end",
                     "cannot stand inside a branch of parallel; move it to the else of that step");
    }
    if (((const struct step *)target)->end != END_FAILED) {
        mapping_refuse(mapping, "kind", "unless the step ends as failed");
    }
}

static void check_one_of(struct mapping *mapping, void *target) {
    struct step_list list = ((const struct step *)target)->inner;
    double rest = 1;
    int sharers = 0;
    for (int i = 0; i < list.count; i++) {
        sharers += list.steps[i].chance == SHARES_THE_REST;
        rest -= MAX(list.steps[i].chance, 0);
    }
    if (rest < -TOKEN_SLACK) {
        mapping_fail(mapping, "one_of",
                     "its chances add up to %g%%; lower them to 100%% or less in all",
                     100 * (1 - rest));
    }
    for (int i = 0; i < list.count; i++) {
        if (list.steps[i].chance == SHARES_THE_REST) {
            ((struct step *)list.steps)[i].chance = MAX(rest, 0) / sharers;
        }
    }
}

static void check_parallel(struct mapping *mapping, void *target) {
    struct step *step = target;
    int64_t branches = 0;
    for (int i = 0; i < step->inner.count; i++) {
        branches += step->inner.steps[i].times.most;
    }
    if (branches > MAX_BRANCHES) {
        mapping_fail(mapping, "parallel",
                     "has up to %lld branches; the limit is %d, so lower times, or put times on "
                     "the whole step",
                     (long long)branches, MAX_BRANCHES);
    }
    step->parallel.rest = mapping_has(mapping, "rest") ? step->parallel.rest : REST_BY_NEED;
}

#define CANNOT_FAIL .shared = {&step_common_keys}
#define CAN_FAIL .shared = {&step_common_keys, &step_fallback_keys}

const struct key_table step_keys[STEP_KINDS] = {
    [STEP_WORK] = {"work_step", "a work step", "This step keeps the worker busy for a time.",
                   work_rows, CANNOT_FAIL},
    [STEP_CALL] =
        {"call_step", "a call step",
         "This step calls a provider or a flow. It fails if its last attempt fails or is refused.",
         call_rows, CAN_FAIL, .check = check_retry_or_hedge},
    [STEP_REQUIRE_CLOSED] =
        {"require_closed_step", "a require_closed step",
         "This step fails while a circuit is open and cooling down. It does not use up a probe.",
         require_closed_rows, CAN_FAIL},
    [STEP_ENQUEUE] = {"enqueue_step", "an enqueue step",
                      "This step dispatches a job. It can fail only if the queue has a store.",
                      enqueue_rows, CAN_FAIL},
    [STEP_LIMIT] = {"limit_step", "a limit step",
                    "This step takes from a limit, and fails if there is no room.", limit_rows,
                    CAN_FAIL},
    [STEP_LOCK] = {"lock_step", "a lock step",
                   "This step runs other steps under a lock. It fails if it waits too long for the "
                   "lock, or if one of those steps fails.",
                   lock_rows, CAN_FAIL},
    [STEP_END] = {"end_step", "an end step", "This step stops the request or the job.", end_rows,
                  CANNOT_FAIL, .check = check_end},
    [STEP_GROUP] = {"group_step", "a group of steps",
                    "This step lets chance, times and else cover several steps. It fails if one of "
                    "them fails.",
                    group_rows, CAN_FAIL},
    [STEP_ONE_OF] = {"one_of_step", "a one_of step",
                     "This step takes one of its entries, or none if their chances leave room. It "
                     "fails if that entry fails.",
                     one_of_rows, CAN_FAIL, .check = check_one_of},
    [STEP_PARALLEL] =
        {"parallel_step", "a parallel step",
         "This step runs branches side by side, on the request's one worker. It fails "
         "if fewer than need succeed.",
         parallel_rows, CAN_FAIL, .check = check_parallel},
    [STEP_CACHE] = {"cache_step", "a cache step",
                    "This step costs nothing if its key holds a fresh value. Otherwise it runs "
                    "miss, stores the value if that succeeds, and fails if that fails.",
                    cache_rows, CAN_FAIL},
    [STEP_CPU] = {"cpu_step", "a cpu step",
                  "This step is work that needs a core. When more requests compute than the server "
                  "has cores, all get slower.",
                  cpu_rows, CANNOT_FAIL},
};

static const char *action_of(int kind) {
    return step_keys[kind].keys[0].name;
}

static const struct node *fail_without_action(const struct place *place) {
    struct arena *arena = place->reader->arena;
    struct suggestion suggestion = {.word = ""};
    for (int i = 0; i <= place->node->count; i++) {
        bool is_key = i < place->node->count;
        suggestion = (struct suggestion){.word = is_key ? place->node->entries[i].key : ""};
        for (int kind = 0; kind < STEP_KINDS; kind++) {
            suggestion_offer(&suggestion, action_of(kind));
        }
        if (suggestion.nearest) {
            struct place typo = place_of_entry(place, i);
            return place_fail(&typo, "unknown key for a step; %s",
                              strchr(typo.key, ':') ? "put a space after the colon"
                                                    : suggestion_hint(&suggestion, "", arena));
        }
    }
    const char *first = place->node->count ? place->node->entries[0].key : NULL;
    return place_fail(place, "%s; %s",
                      first ? arena_printf(arena, "a step with the key %s does nothing", first)
                            : "the step does nothing",
                      suggestion_hint(&suggestion, "", arena));
}

static const struct node *read_step(const struct place *place, const struct key *key, void *field) {
    (void)key;
    if (!place_expect(place, NODE_MAP, "a step, such as 'work: 50ms' or 'call: payment'")) {
        return NULL;
    }
    int found = -1;
    for (int kind = 0; kind < STEP_KINDS; kind++) {
        bool steps_are_inner = kind == STEP_GROUP && found == STEP_LOCK;
        int index = steps_are_inner ? -1 : node_find(place->node, action_of(kind));
        if (index >= 0 && found >= 0) {
            struct place second = place_of_entry(place, index);
            return place_fail(&second,
                              "a step does one thing, and this one has %s too; make each an entry "
                              "of the list",
                              action_of(found));
        }
        found = index >= 0 ? kind : found;
    }
    if (found < 0) {
        return fail_without_action(place);
    }
    struct step *step = field;
    step->kind = (enum step_kind)found;
    step->thing = NO_THING;
    return keys_read(place, &step_keys[found], step);
}

static void note_unreachable(const struct place *place, struct step_list list) {
    for (int i = 1; i < list.count; i++) {
        const struct step *before = &list.steps[i - 1];
        if (before->kind == STEP_END && before->chance == 1 && before->times.least > 0) {
            struct place unreached = place_of_entry(place, i);
            place_note_idle(&unreached,
                            "the `end` before it stops every request, so it never runs; "
                            "give that a chance, or move it under else");
        }
    }
}

static const struct node *read_steps(const struct place *place, const struct key *key,
                                     void *field) {
    if (!place_expect(place, NODE_LIST, "a list of steps, such as [work: 50ms, call: payment]")) {
        return NULL;
    }
    struct draft *draft = place->reader->draft;
    bool was_within = draft->step_count <= MAX_STEPS;
    draft->step_count += place->node->count;
    if (draft->step_count > MAX_STEPS) {
        return was_within ? place_fail(place, "there are too many steps; the limit is %d in all",
                                       MAX_STEPS)
                          : NULL;
    }
    void *steps = NULL;
    const struct node *in_force =
        keys_read_list(place, key, read_step, sizeof(struct step), &steps);
    *(struct step_list *)field = (struct step_list){place->node->count, steps};
    if (in_force && strcmp(key->name, "parallel") != 0 && strcmp(key->name, "one_of") != 0) {
        note_unreachable(place, *(struct step_list *)field);
    }
    return in_force;
}

const struct key_type type_steps = {"list of steps", "{'$ref': '#/$defs/steps'}", read_steps};
