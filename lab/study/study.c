#include "lab/study/study.h"

#include <glib.h>

#include "lab/study/conclude.h"
#include "lab/study/siblings.h"
#include "sim/memory.h"

enum { REPLICATIONS_BUDGET = 48 << 20 }; /* bytes, for those of one cell */

static struct results *create_results(const struct experiment *experiment, int64_t most_points) {
    struct results *results = memory_alloc(1, sizeof *results);
    const struct scenario *base = experiment->base.scenario;
    *results = (struct results){
        .name = base->name,
        .seed = base->seed,
        .replications = base->replications,
        .condition_count = experiment->condition_count,
        .objective_metric = experiment->objective.metric,
        .maximize = !experiment->objective.metric || experiment->objective.maximize,
        .experiment = experiment,
        .version = HALFOPEN_VERSION,
    };
    g_autofree char *file_name = g_filename_display_basename(experiment->source.file);
    results->file_name = arena_string(&results->arena, file_name);
    const char **conditions = ARENA_NEW(&results->arena, const char *, experiment->condition_count);
    for (int i = 0; i < experiment->condition_count; i++) {
        conditions[i] = experiment->conditions[i].name;
    }
    results->conditions = conditions;
    results->points = ARENA_NEW(&results->arena, struct point_result, most_points);
    return results;
}

static void add_point(struct results *results, struct point point) {
    results->points[results->point_count++] = (struct point_result){
        .point = point, .cells = ARENA_NEW(&results->arena, struct cell, results->condition_count)};
}

static void add_first_points(struct results *results, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        add_point(results, experiment_point(results->experiment, i, &results->arena));
    }
}

struct results *study_plan(const struct experiment *experiment) {
    struct results *results = create_results(experiment, experiment->point_count);
    add_first_points(results, experiment->point_count);
    return results;
}

static void add_if_absent(struct results *results, int64_t number) {
    if (number != NO_POINT) {
        struct point point = experiment_point(results->experiment, number, &results->arena);
        if (results_find_point(results, point.name) < 0) {
            add_point(results, point);
        }
    }
}

static struct results *plan_without_sweep(const struct experiment *experiment,
                                          const struct point *variant) {
    int named = 1 + experiment->variant_count;
    struct results *results = create_results(experiment, named + 1 + 2 * experiment->check_count);
    add_first_points(results, named);
    if (variant) {
        add_point(results, (struct point){POINT_VARIANT, variant->name, variant->set, NULL});
    }
    for (int i = 0; i < experiment->check_count; i++) {
        add_if_absent(results, experiment->checks[i].point);
        add_if_absent(results, experiment->checks[i].other);
    }
    return results;
}

struct results *study_plan_for_checks(const struct experiment *experiment) {
    return plan_without_sweep(experiment, NULL);
}

struct results *study_plan_with(const struct experiment *experiment, struct point variant) {
    return plan_without_sweep(experiment, &variant);
}

struct setup study_setup(const struct results *results, int number, struct arena *arena) {
    return experiment_setup(results->experiment, &results_point_of(results, number)->point,
                            number % results->condition_count, (struct override_list){0}, arena,
                            NULL);
}

struct pooling *study_pooling(const struct results *results, int number,
                              const struct scenario *scenario) {
    return pooling_open(results->experiment, results_point_of(results, number)->point.kind,
                        scenario, REPLICATIONS_BUDGET);
}

static void simulate_again(const void *scenario, int replication,
                           struct measurements *measurements) {
    struct simulator *simulator = simulator_create();
    simulator_run(simulator, scenario, replication, NULL, measurements);
    simulator_destroy(simulator);
}

void study_measure(const struct results *results, int number, const struct scenario *scenario,
                   struct pooling **pooling) {
    pooling_measure(*pooling, (struct recall){simulate_again, scenario},
                    results_cell(results, number));
    g_clear_pointer(pooling, pooling_free);
}

void study_explain(const struct results *results, int number, const struct run_failure *failure,
                   struct diagnostics *diagnostics) {
    LOCAL_ARENA(arena);
    struct setup setup = study_setup(results, number, &arena);
    const char *where = arena_printf(&arena, "at point %s under condition %s",
                                     results_point_of(results, number)->point.name,
                                     results->conditions[number % results->condition_count]);
    run_failure_explain(failure, results->experiment->source.file, &setup, where, diagnostics);
}

struct study {
    struct results *results;
    const struct cell_turn *order; /* by batch */
    struct pooling **poolings;     /* by batch; null unless it is under way */
};

static void begin_cell(void *context, struct batch *batch) {
    const struct study *study = context;
    struct cell_turn turn = study->order[batch->number];
    batch->setup = study_setup(study->results, turn.cell, &batch->arena);
    batch->count = study->results->replications;
    study->poolings[batch->number] =
        study_pooling(study->results, turn.cell, batch->setup.scenario);
    batch->can_share = turn.follows_sibling ? siblings_agree : NULL;
}

static void take_run(void *context, const struct batch *batch, struct measurements *measurements) {
    const struct study *study = context;
    pooling_add(study->poolings[batch->number], measurements);
}

static void finish_cell(void *context, const struct batch *batch) {
    const struct study *study = context;
    const struct results *results = study->results;
    int cell = study->order[batch->number].cell;
    study_measure(results, cell, batch->setup.scenario, &study->poolings[batch->number]);
    cell_assess(results_cell(results, cell), results->experiment,
                results_point_of(results, cell)->point.kind, &batch->setup);
}

bool study_run(struct results *results, struct runner *runner, struct diagnostics *diagnostics) {
    LOCAL_ARENA(arena);
    int cells = results_cell_count(results);
    struct study study = {results, siblings_order(results, &arena),
                          ARENA_NEW(&arena, struct pooling *, cells)};
    struct work work = {
        cells, (int64_t)cells * results->replications, &study, begin_cell, take_run, finish_cell};
    struct run_failure failure;
    if (!runner_run(runner, &work, &failure)) {
        for (int i = 0; i < cells; i++) {
            pooling_free(study.poolings[i]);
        }
        study_explain(results, study.order[failure.batch].cell, &failure, diagnostics);
        return false;
    }
    results_conclude(results);
    return true;
}
