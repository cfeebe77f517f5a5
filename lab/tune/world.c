#include "lab/tune/world.h"

#include <math.h>
#include <stdlib.h>

#include "lab/figures/notation.h"
#include "lab/spec/arrays.h"
#include "lab/spec/facts.h"
#include "lab/study/trial.h"
#include "lab/tune/objective.h"
#include "sim/memory.h"

/* One point under one condition. The first are the world's own point's, in the order of the
 * conditions. */
struct world_stage {
    int64_t point;
    int condition;
    struct setup setup;
    struct trial *trial; /* null if the move leaves it as written */
    int done;
};

static struct world_stage *find_stage(const struct world *world, int64_t point, int condition) {
    for (int i = 0; i < world->stage_count; i++) {
        if (world->stages[i].point == point && world->stages[i].condition == condition) {
            return &world->stages[i];
        }
    }
    return NULL;
}

bool world_has_check(const struct check *check, int64_t point, int condition) {
    return (check->point == BASE_POINT || check->point == point) && check_covers(check, condition);
}

static void list_stages(struct world *world, struct arena *arena) {
    const struct experiment *experiment = world->experiment;
    for (int i = 0; i < experiment->condition_count; i++) {
        APPEND(arena, world->stages, world->stage_count, {world->point, .condition = i});
    }
    for (int i = 0; i < experiment->check_count * experiment->condition_count; i++) {
        const struct check *check = &experiment->checks[i / experiment->condition_count];
        struct world_stage stage = {check->other, .condition = i % experiment->condition_count};
        if (check->other != NO_POINT && world_has_check(check, world->point, stage.condition) &&
            !find_stage(world, stage.point, stage.condition)) {
            APPEND(arena, world->stages, world->stage_count, stage);
        }
    }
}

int world_size(const struct experiment *experiment) {
    LOCAL_ARENA(scratch);
    struct world world = {.experiment = experiment, .point = BASE_POINT};
    list_stages(&world, &scratch);
    return world.stage_count;
}

static struct trial *create_trial(struct world *world, const struct scenario *scenario) {
    const struct experiment *experiment = world->experiment;
    const char *objective = experiment->objective.metric;
    g_autoptr(GPtrArray) metrics = g_ptr_array_new();
    for (int i = 0; i < experiment->check_count; i++) {
        objective_track(experiment->checks[i].metric, scenario, metrics, &world->arena);
    }
    objective_track(objective, scenario, metrics, &world->arena);
    objective_track(notation_success_beside(objective, &world->arena), scenario, metrics,
                    &world->arena);
    objective_track(NULL, scenario, metrics, &world->arena);
    return trial_create(scenario, (const char *const *)metrics->pdata, (int)metrics->len, 0);
}

/* False if the move makes no sense there. */
static bool set_stage(struct world *world, struct world_stage *stage, double factor) {
    struct arena *arena = &world->arena;
    struct point point = experiment_point(world->experiment, stage->point, arena);
    struct override_list moves = {0};
    stage->setup = point_setup(world->experiment, &point, stage->condition, arena);
    bool moving = world->fact && (!world->conditions || world->conditions[stage->condition]);
    g_autoptr(GArray) facts = moving ? facts_named(&stage->setup, world->fact, arena) : NULL;
    for (unsigned i = 0; facts && i < facts->len; i++) {
        const struct fact *fact = &g_array_index(facts, struct fact, i);
        const char *value = fact_scaled(fact, factor, arena);
        if (value) {
            overrides_add(&moves, fact->path, value, arena);
        }
    }
    if (moves.count > 0) {
        stage->setup =
            experiment_setup(world->experiment, &point, stage->condition, moves, arena, NULL);
    }
    if (stage->setup.scenario && (moves.count > 0 || !world->fact)) {
        stage->trial = create_trial(world, stage->setup.scenario);
    }
    return stage->setup.scenario != NULL;
}

static struct world *make_world(struct world plan, double factor) {
    struct world *world = memory_alloc(1, sizeof *world);
    *world = plan;
    list_stages(world, &world->arena);
    bool sound = true;
    bool moved = false;
    for (int i = 0; sound && i < world->stage_count; i++) {
        struct world_stage *stage = &world->stages[i];
        sound = set_stage(world, stage, factor);
        moved |= stage->trial && stage->point == world->point;
    }
    if (!sound || !moved) {
        g_clear_pointer(&world, world_free);
    }
    return world;
}

struct world *world_create(const struct experiment *experiment, int64_t point) {
    return make_world((struct world){.experiment = experiment, .point = point}, 1);
}

struct world *world_move(struct world *written, const char *fact, double factor,
                         const bool *conditions) {
    return make_world((struct world){.experiment = written->experiment,
                                     .point = written->point,
                                     .fact = fact,
                                     .conditions = conditions,
                                     .written = written},
                      factor);
}

/* The stage whose trial stands for that point under that condition; null for NO_POINT. */
static struct world_stage *stage_for(const struct world *world, int64_t point, int condition) {
    struct world_stage *stage = find_stage(world, point, condition);
    return stage && !stage->trial ? find_stage(world->written, point, condition) : stage;
}

/* One for each condition. A null metric is the default objective. */
static const struct estimate *parts_of(struct world *world, const char *metric) {
    int count = world->experiment->condition_count;
    struct estimate *parts = ARENA_NEW(&world->arena, struct estimate, count);
    for (int i = 0; i < count; i++) {
        const struct world_stage *stage = stage_for(world, world->point, i);
        parts[i] =
            objective_of(metric, stage->setup.scenario, trial_figures(stage->trial), &world->arena);
    }
    return parts;
}

static struct check_result judge(const struct world *world, const struct check *check,
                                 int condition, struct arena *arena) {
    const struct experiment *experiment = world->experiment;
    const struct world_stage *other = stage_for(world, check->other, condition);
    struct check_result result =
        check_judge(experiment, check, condition,
                    trial_figures(stage_for(world, world->point, condition)->trial),
                    other ? trial_figures(other->trial) : NULL, arena);
    result.point = experiment_point(experiment, world->point, arena).name;
    result.condition = experiment->conditions[condition].name;
    result.other = other ? experiment_point(experiment, other->point, arena).name : NULL;
    return result;
}

static void judge_checks(struct world *world, struct arena *arena) {
    const struct experiment *experiment = world->experiment;
    for (int i = 0; i < experiment->check_count * experiment->condition_count; i++) {
        const struct check *check = &experiment->checks[i / experiment->condition_count];
        int condition = i % experiment->condition_count;
        if (world_has_check(check, world->point, condition)) {
            APPEND(&world->arena, world->checks, world->check_count,
                   judge(world, check, condition, arena));
        }
    }
}

static double count_requests(const struct figures *figures) {
    double requests = 0;
    for (int i = 0; i < figures->count; i++) {
        requests += g_str_has_suffix(figures->estimates[i].metric, ".requests")
                        ? figures->estimates[i].value
                        : 0;
    }
    return requests;
}

static void explain(struct world *world, const struct world_stage *stage,
                    const struct run_failure *failure, struct diagnostics *diagnostics) {
    const struct experiment *experiment = world->experiment;
    const char *where =
        arena_printf(&world->arena, "at point %s under condition %s%s%s",
                     experiment_point(experiment, stage->point, &world->arena).name,
                     experiment->conditions[stage->condition].name,
                     world->fact ? ", on moving " : "", world->fact ? world->fact : "");
    run_failure_explain(failure, experiment->source.file, &stage->setup, where, diagnostics);
}

bool world_run(struct world *world, struct runner *runner, struct arena *arena,
               struct diagnostics *diagnostics) {
    const struct experiment *experiment = world->experiment;
    struct trial **trials = ARENA_NEW(&world->arena, struct trial *, world->stage_count);
    for (int i = 0; i < world->stage_count; i++) {
        struct world_stage *stage =
            stage_for(world, world->stages[i].point, world->stages[i].condition);
        stage->done = MAX(stage->done, experiment->base.scenario->replications);
        trials[i] = stage->trial;
    }
    struct run_failure failure;
    if (!trials_extend(runner, trials, world->stage_count, experiment->base.scenario->replications,
                       &failure)) {
        explain(world, &world->stages[failure.batch], &failure, diagnostics);
        return false;
    }
    const char *success = notation_success_beside(experiment->objective.metric, &world->arena);
    world->objectives = parts_of(world, experiment->objective.metric);
    world->objective = objective_mean(experiment, world->objectives, &world->arena);
    world->success =
        success ? objective_mean(experiment, parts_of(world, success), &world->arena).value : NAN;
    for (int i = 0; i < experiment->condition_count; i++) {
        world->requests = fmax(world->requests, count_requests(trial_figures(trials[i])));
    }
    judge_checks(world, arena);
    return true;
}

bool world_judge(struct world *world, const struct check *check, int condition, int *replications,
                 struct runner *runner, struct check_result *result) {
    struct world_stage *own = stage_for(world, world->point, condition);
    struct world_stage *other = stage_for(world, check->other, condition);
    other = other ? other : own;
    *replications = MAX(*replications, MAX(own->done, other->done));
    struct run_failure failure;
    if (!trials_extend(runner, (struct trial *[]){own->trial, other->trial}, own == other ? 1 : 2,
                       *replications, &failure)) {
        return false;
    }
    own->done = other->done = *replications;
    *result = judge(world, check, condition, &world->arena);
    return true;
}

void world_free(struct world *world) {
    if (!world) {
        return;
    }
    for (int i = 0; i < world->stage_count; i++) {
        trial_free(world->stages[i].trial);
    }
    arena_release(&world->arena);
    free(world);
}
