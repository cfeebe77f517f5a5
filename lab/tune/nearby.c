#include "lab/tune/nearby.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lab/spec/arrays.h"
#include "lab/spec/facts.h"
#include "lab/spec/node_text.h"
#include "lab/spec/path.h"
#include "lab/study/cell.h"
#include "lab/tune/objective.h"
#include "sim/memory.h"

/* Conditions whose traffic is changed, and things whose faults are. */
enum { MOST_CONDITIONS = 3, MOST_THINGS = 8 };

#define LEAD_THAT_MATTERS 0.05

static const double traffics[] = {0.3, 2};

static const struct nearby_world forms[] = {
    {"30% hang", .effect = "hang", .size = 0.3},
    {"all hang", .effect = "hang", .size = 1},
    {"30% errors", .effect = "errors", .size = 0.3},
    {"all errors", .effect = "errors", .size = 1},
    {"3 × as slow", .effect = "latency", .size = 3},
    {"10 × as slow", .effect = "latency", .size = 10},
};

/* A fault keeps its kinds of error, which other keys may name; the first takes the whole share. */
static void append_errors(GString *fault, const struct node *errors, const char *share,
                          struct arena *arena) {
    if (!errors || errors->kind != NODE_MAP) {
        g_string_append_printf(fault, "%s%s", share ? ", errors: " : "", share ? share : "");
        return;
    }
    for (int i = 0; i < errors->count; i++) {
        struct entry entry = errors->entries[i];
        entry.value = node_scalar(arena, i == 0 && share ? share : "0");
        errors = node_with(arena, errors, i, entry);
    }
    g_string_append_printf(fault, ", errors: %s", node_to_line(errors, arena));
}

static void set_faults(struct override_list *set, const struct nearby_world *world,
                       const struct setup *setup, struct arena *arena) {
    static const char *const timing[] = {"name", "at", "between", "lasts", "servers", NULL};
    const struct node *thing = path_get(setup->in_force, world->thing, NULL);
    const struct node *faults = node_get(thing, "faults");
    struct fact latency = {.value = node_get(thing, "latency")};
    bool slows = strcmp(world->effect, "latency") == 0;
    const char *size =
        slows && latency.value
            ? fact_scaled(&latency, world->size, arena)
            : format_quantity((struct quantity){QUANTITY_NUMBER, world->size}, 3, arena);
    for (int i = 0; size && faults && i < faults->count; i++) {
        const struct node *written = faults->entries[i].value;
        bool errs = strcmp(world->effect, "errors") == 0;
        g_autoptr(GString) fault = g_string_new(NULL);
        if (!errs) {
            g_string_printf(fault, ", %s: %s", slows && !latency.value ? "slow" : world->effect,
                            size);
        }
        append_errors(fault, node_get(written, "errors"), errs ? size : NULL, arena);
        for (const char *const *key = timing; *key; key++) {
            const struct node *value = node_get(written, *key);
            if (value) {
                g_string_append_printf(fault, ", %s: %s", *key, node_to_line(value, arena));
            }
        }
        overrides_add(set, arena_printf(arena, "%s.faults.%d", world->thing, i),
                      arena_printf(arena, "{%s}", fault->str + 1), arena);
    }
}

/* Null if the point makes no sense there, or the world changes nothing. */
static const struct scenario *scenario_in(const struct experiment *experiment,
                                          const struct nearby_world *world,
                                          const struct point *point, struct arena *arena) {
    LOCAL_ARENA(scratch);
    struct override_list set = {0};
    struct setup setup = point_setup(experiment, point, world->condition, &scratch);
    if (world->thing) {
        set_faults(&set, world, &setup, &scratch);
    } else {
        facts_scale_load(&setup, world->size, &set, &scratch);
    }
    return set.count
               ? experiment_setup(experiment, point, world->condition, set, arena, NULL).scenario
               : NULL;
}

static void add_world(struct nearby *nearby, struct nearby_world world, struct arena *arena) {
    const struct experiment *experiment = nearby->experiment;
    LOCAL_ARENA(scratch);
    struct point base = experiment_point(experiment, BASE_POINT, &scratch);
    if (world.condition != DEFAULT_CONDITION) {
        world.name = arena_printf(arena, "%s, under %s", world.name,
                                  experiment->conditions[world.condition].name);
    }
    if (scenario_in(experiment, &world, &base, &scratch)) {
        APPEND(arena, nearby->worlds, nearby->count, world);
    }
}

static bool is_searched(const struct space *space, const char *thing) {
    for (int i = 0; i < space->count; i++) {
        const char *path = space->axes[i].path;
        const struct dimension *dimension = &space->dimensions[i];
        if (dimension->policy
                ? strcmp(space->experiment->base.scenario->things[dimension->family].name, thing) ==
                      0
                : g_str_has_prefix(path, thing) && path[strlen(thing)] == '.') {
            return true;
        }
    }
    return false;
}

/* Each thing's under the first condition that gives it any. */
static void add_faults(struct nearby *nearby, const struct space *space, bool of_all,
                       struct arena *arena) {
    const struct experiment *experiment = space->experiment;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (int condition = 0; condition < experiment->condition_count; condition++) {
        LOCAL_ARENA(scratch);
        const struct scenario *scenario =
            experiment_scenario(experiment, BASE_POINT, condition, &scratch);
        for (int i = 0; i < scenario->thing_count && g_hash_table_size(seen) < MOST_THINGS; i++) {
            const struct thing *thing = &scenario->things[i];
            if (!thing->fault_count || !(of_all || is_searched(space, thing->name)) ||
                g_hash_table_contains(seen, thing->name)) {
                continue;
            }
            char *name = arena_string(arena, thing->name);
            g_hash_table_add(seen, name);
            for (size_t form = 0; form < G_N_ELEMENTS(forms); form++) {
                struct nearby_world world = {arena_printf(arena, "%s: %s", name, forms[form].name),
                                             condition, name, forms[form].effect, forms[form].size};
                add_world(nearby, world, arena);
            }
        }
    }
}

struct nearby nearby_plan(const struct space *space, struct arena *arena) {
    const struct experiment *experiment = space->experiment;
    bool fits = objective_unit(experiment) == UNIT_SHARE && objective_sign(experiment) > 0;
    struct nearby nearby = {experiment, .metric = fits ? experiment->objective.metric : NULL};
    for (int condition = 0; condition < MIN(experiment->condition_count, MOST_CONDITIONS);
         condition++) {
        for (size_t i = 0; i < G_N_ELEMENTS(traffics); i++) {
            struct nearby_world world = {arena_printf(arena, "%g × the traffic", traffics[i]),
                                         condition, .size = traffics[i]};
            add_world(&nearby, world, arena);
        }
    }
    int before = nearby.count;
    add_faults(&nearby, space, false, arena);
    if (nearby.count == before) {
        add_faults(&nearby, space, true, arena);
    }
    int flows = 0;
    for (int i = 0; i < experiment->base.scenario->thing_count; i++) {
        flows += default_objective_share(&experiment->base.scenario->things[i]) != NULL;
    }
    nearby.everyone = nearby.metric && flows > 1;
    return nearby;
}

struct outlook *outlook_create(const struct nearby *nearby, const struct point *point, int first) {
    struct outlook *outlook = memory_alloc(1, sizeof *outlook);
    struct arena *arena = &outlook->arena;
    outlook->nearby = nearby;
    outlook->scores = ARENA_NEW(arena, struct estimate, nearby->count);
    outlook->everyone = ARENA_NEW(arena, struct estimate, nearby->count);
    outlook->scenarios = ARENA_NEW(arena, const struct scenario *, nearby->count);
    outlook->trials = ARENA_NEW(arena, struct trial *, nearby->count);
    for (int i = 0; i < nearby->count; i++) {
        const struct scenario *scenario =
            scenario_in(nearby->experiment, &nearby->worlds[i], point, arena);
        outlook->scores[i] = outlook->everyone[i] =
            (struct estimate){.value = NAN, .low = NAN, .high = NAN};
        outlook->scenarios[i] = scenario;
        if (scenario) {
            g_autoptr(GPtrArray) metrics = g_ptr_array_new();
            objective_track(nearby->metric, scenario, metrics, arena);
            objective_track(NULL, scenario, metrics, arena);
            outlook->trials[i] = trial_create(scenario, (const char *const *)metrics->pdata,
                                              (int)metrics->len, first);
        }
    }
    return outlook;
}

void outlook_free(struct outlook *outlook) {
    for (int i = 0; i < outlook->nearby->count; i++) {
        trial_free(outlook->trials[i]);
    }
    arena_release(&outlook->arena);
    free(outlook);
}

/* Returns the world in which a run did not complete, or -1. */
static int extend_trials(const struct outlook *outlook, int replications, struct runner *runner) {
    g_autoptr(GPtrArray) trials = g_ptr_array_new();
    g_autofree int *worlds = memory_alloc(outlook->nearby->count + 1, sizeof *worlds);
    for (int i = 0; i < outlook->nearby->count; i++) {
        if (outlook->trials[i]) {
            worlds[trials->len] = i;
            g_ptr_array_add(trials, outlook->trials[i]);
        }
    }
    struct run_failure failure;
    return trials_extend(runner, (struct trial *const *)trials->pdata, (int)trials->len,
                         replications, &failure)
               ? -1
               : worlds[failure.batch];
}

int64_t outlook_extend(struct outlook *outlook, int replications, struct runner *runner) {
    const struct nearby *nearby = outlook->nearby;
    if (replications <= outlook->done) {
        return 0;
    }
    /* A collapse beyond what a run can hold is a finding here, and no error in the file. */
    for (int collapsed; (collapsed = extend_trials(outlook, replications, runner)) >= 0;) {
        g_clear_pointer(&outlook->trials[collapsed], trial_free);
        outlook->scores[collapsed] = outlook->everyone[collapsed] =
            (struct estimate){.value = 0, .low = NAN, .high = NAN};
    }
    for (int i = 0; i < nearby->count; i++) {
        if (outlook->trials[i]) {
            outlook->scores[i] = objective_of(nearby->metric, outlook->scenarios[i],
                                              trial_figures(outlook->trials[i]), &outlook->arena);
            outlook->everyone[i] = objective_of(NULL, outlook->scenarios[i],
                                                trial_figures(outlook->trials[i]), &outlook->arena);
        }
    }
    int64_t simulations = (int64_t)(replications - outlook->done) * nearby->count;
    outlook->done = replications;
    return simulations;
}

static double score_after(const struct estimate *score, int replications) {
    double value = score->value;
    for (int i = 0; i < replications; i++) {
        value += objective_pull(score, i) / replications;
    }
    return value;
}

struct lead outlook_lead(const struct outlook *one, const struct outlook *other) {
    int replications = MIN(one->done, other->done);
    struct lead lead = {0};
    int count = one->nearby->count * (1 + one->nearby->everyone);
    for (int i = 0; i < count; i++) {
        int world = i % one->nearby->count;
        double gap =
            score_after(&(i == world ? one->scores : one->everyone)[world], replications) -
            score_after(&(i == world ? other->scores : other->everyone)[world], replications);
        if (!isnan(gap)) {
            lead.mean += gap / count;
            lead.most = fmax(lead.most, gap);
        }
    }
    return lead;
}

bool lead_matters(struct lead lead) {
    return lead.most > LEAD_THAT_MATTERS && lead.mean > WIDEST_SHARE_TOLERANCE;
}
