#include "lab/study/cell.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

#include "lab/diagnose/diagnose.h"
#include "lab/study/caveats.h"
#include "models/measure/notebook.h"
#include "sim/memory.h"

/* GCC's OpenMP runs a loop on one thread if it would make over 64 tasks for each. */
enum { MOST_TASKS = 48 };

/* Of each flow and job. */
enum { CAUSES_KEPT = 8, CAUSES_KEPT_IN_A_SWEEP = 3 };

/* One thing under one suffix: what one thread estimates at a time. */
struct group {
    int thing, suffix;
    int count;
    struct estimate *estimates;
    struct latency_grid grid; /* if it has samples */
    struct arena arena;
};

struct pooling {
    const struct scenario *scenario;
    size_t budget;
    int added;
    struct digest *digest;      /* or null, and then: */
    struct measurements *whole; /* by replication */
    int group_count;
    struct group *groups; /* those that the measurements keep */
    struct suffix_list suffixes;
    bool with_grids;
    bool has_mishaps;
    struct estimator estimator; /* to copy: it knows the usual Student quantile, and owns nothing */
    int checked_count;
    struct metric_address *checked;
    struct caveat_log *caveats; /* if any is */
    int *faults_touched;
    struct notebook notebook;
    struct arena arena;
};

static bool is_checked(const struct pooling *pooling, struct metric_address address) {
    for (int i = 0; i < pooling->checked_count; i++) {
        const struct metric_address *checked = &pooling->checked[i];
        if (checked->thing == address.thing && checked->metric == address.metric &&
            checked->suffix == address.suffix && checked->kind == address.kind) {
            return true;
        }
    }
    return false;
}

static void locate_checks(struct pooling *pooling, const struct experiment *experiment,
                          struct arena *arena) {
    pooling->checked = ARENA_NEW(arena, struct metric_address, experiment->check_count);
    for (int i = 0; i < experiment->check_count; i++) {
        pooling->checked_count +=
            metric_locate(pooling->scenario, pooling->suffixes, experiment->checks[i].metric,
                          &pooling->checked[pooling->checked_count]);
    }
    if (pooling->checked_count > 0) {
        pooling->caveats = caveat_log_open(pooling->scenario, arena);
    }
    for (int i = 0; i < pooling->checked_count; i++) {
        caveat_log_watch(pooling->caveats, pooling->checked[i]);
    }
}

static int metrics_in(const struct pooling *pooling, const struct group *group,
                      const struct metric *metric) {
    bool is_ruled_out = group->suffix > 0 && metric->bare_only;
    return is_ruled_out ? 0 : metric_count(metric, &pooling->scenario->things[group->thing]);
}

/* "checkout.p95@payment", or without a metric "checkout@payment". */
static const char *name_in(const struct pooling *pooling, struct group *group, const char *metric) {
    g_autofree char *name = g_strconcat(
        pooling->scenario->things[group->thing].name, metric ? "." : "", metric ? metric : "",
        group->suffix ? "@" : "", pooling->suffixes.suffixes[group->suffix].name, NULL);
    return arena_string(&group->arena, name);
}

static void lay_grid(const struct pooling *pooling, struct group *group,
                     const struct frozen_histogram *pooled) {
    enum thing_kind kind = pooling->scenario->things[group->thing].kind;
    if (!pooling->with_grids || (kind != THING_FLOW && kind != THING_JOB) ||
        pooled->bucket_count == 0) {
        return;
    }
    group->grid.name = name_in(pooling, group, NULL);
    group->grid.samples = (double)frozen_count(pooled);
    for (int i = 0; i < LATENCY_GRID_SIZE; i++) {
        group->grid.seconds[i] =
            estimate_round(time_seconds(frozen_percentile(pooled, latency_grid_shares[i])));
    }
}

static const struct tally **tallies_of(const struct pooling *pooling, const struct group *group,
                                       struct arena *arena) {
    const struct tally **tallies = ARENA_NEW(arena, const struct tally *, pooling->added);
    const struct tally *digested =
        pooling->digest ? digest_tallies(pooling->digest, (int)(group - pooling->groups), arena)
                        : NULL;
    for (int i = 0; i < pooling->added; i++) {
        tallies[i] = digested ? &digested[i]
                              : measurements_tally(&pooling->whole[i], group->thing, group->suffix);
    }
    return tallies;
}

static void estimate_group(const struct pooling *pooling, struct group *group) {
    int replications = pooling->scenario->replications;
    LOCAL_ARENA(scratch);
    struct estimator estimator = pooling->estimator;
    struct observation *observations = ARENA_NEW(&scratch, struct observation, replications);
    const struct tally **tallies = tallies_of(pooling, group, &scratch);
    struct frozen_histogram pooled[SAMPLES_COUNT] = {0};
    for (int row = 0, next = 0; row < metric_table_count; row++) {
        const struct metric *metric = &metric_table[row];
        for (int kind = 0; kind < metrics_in(pooling, group, metric); kind++) {
            struct metric_address address = {group->thing, metric, group->suffix, kind};
            for (int i = 0; i < replications; i++) {
                observations[i] = observation_of(pooling->scenario, tallies[i], address);
            }
            struct series series = {metric, replications, observations, pooled[metric->samples],
                                    pooling->has_mishaps};
            if (metric->form == FORM_PERCENTILE && series.pooled.bucket_count == 0) {
                series.pooled = pooled[metric->samples] =
                    series_pool(&series, &estimator, &scratch);
            }
            struct estimate *estimate = &group->estimates[next++];
            *estimate = series_estimate(&series, &estimator, &group->arena);
            estimate->metric = name_in(
                pooling, group,
                metric_label(metric, &pooling->scenario->things[group->thing], kind, &scratch));
            if (is_checked(pooling, address)) {
                estimate->values = series_values(&series, &group->arena);
                caveat_log_read(pooling->caveats, address, &estimate->caveats, &group->arena);
            }
        }
    }
    lay_grid(pooling, group, &pooled[SAMPLES_ALL]);
    estimator_release(&estimator);
}

/* Gives each group its stretch of the cell's estimates. */
static void plan_groups(const struct pooling *pooling, struct cell *cell) {
    struct group *groups = pooling->groups;
    int group_count = pooling->group_count;
    for (int i = 0; i < group_count; i++) {
        for (int row = 0; row < metric_table_count; row++) {
            groups[i].count += metrics_in(pooling, &groups[i], &metric_table[row]);
        }
        cell->figures.count += groups[i].count;
    }
    cell->figures.estimates = ARENA_NEW(&cell->arena, struct estimate, cell->figures.count);
    for (int i = 0, next = 0; i < group_count; next += groups[i++].count) {
        groups[i].estimates = &cell->figures.estimates[next];
    }
}

/* Moves what the group allocated into the cell's arena, which only one thread may use. */
static void gather_group(struct group *group, struct arena *arena) {
    for (int i = 0; i < group->count; i++) {
        struct estimate *estimate = &group->estimates[i];
        estimate->metric = arena_string(arena, estimate->metric);
        if (estimate->deviations) {
            estimate->deviations =
                arena_copy(arena, estimate->deviations, estimate->replications, sizeof(float));
        }
        if (estimate->caveats.unsettled) {
            estimate->caveats.unsettled = arena_string(arena, estimate->caveats.unsettled);
        }
        if (estimate->values) {
            estimate->values =
                arena_copy(arena, estimate->values, estimate->replications, sizeof(double));
        }
    }
    group->grid.name = group->grid.name ? arena_string(arena, group->grid.name) : NULL;
    arena_release(&group->arena);
}

static void gather_grids(const struct pooling *pooling, struct cell *cell) {
    for (int i = 0; i < pooling->group_count; i++) {
        cell->grid_count += pooling->groups[i].grid.name != NULL;
    }
    struct latency_grid *grid = ARENA_NEW(&cell->arena, struct latency_grid, cell->grid_count);
    cell->grids = grid;
    for (int i = 0; i < pooling->group_count; i++) {
        if (pooling->groups[i].grid.name) {
            *grid++ = pooling->groups[i].grid;
        }
    }
}

struct pooling *pooling_open(const struct experiment *experiment, enum point_kind kind,
                             const struct scenario *scenario, size_t budget) {
    struct pooling *pooling = memory_alloc(1, sizeof *pooling);
    *pooling = (struct pooling){scenario, budget, .with_grids = kind != POINT_SWEEP,
                                .has_mishaps = scenario_has_mishaps(scenario)};
    pooling->suffixes = suffixes_of(scenario, &pooling->arena);
    pooling->whole = ARENA_NEW(&pooling->arena, struct measurements, scenario->replications);
    locate_checks(pooling, experiment, &pooling->arena);
    return pooling;
}

void pooling_free(struct pooling *pooling) {
    if (pooling) {
        digest_free(pooling->digest);
        arena_release(&pooling->notebook.arena);
        arena_release(&pooling->arena);
        free(pooling);
    }
}

static void prepare(struct pooling *pooling, const struct measurements *first) {
    int places = first->thing_count * first->suffix_count;
    for (int i = 0; i < places; i++) {
        pooling->group_count += first->tallies[i] != NULL;
    }
    pooling->groups = ARENA_NEW(&pooling->arena, struct group, pooling->group_count);
    for (int i = 0, next = 0; i < places; i++) {
        if (first->tallies[i]) {
            pooling->groups[next++] =
                (struct group){i / first->suffix_count, i % first->suffix_count, .count = 0};
        }
    }
    pooling->faults_touched = ARENA_NEW(&pooling->arena, int, first->fault_count);
    pooling->digest = digest_open(first, pooling->scenario->replications, pooling->budget);
}

void pooling_add(struct pooling *pooling, struct measurements *measurements) {
    if (pooling->added == 0) {
        prepare(pooling, measurements);
    }
    if (pooling->caveats) {
        caveat_log_add(pooling->caveats, measurements);
    }
    figures_count_faults(pooling->faults_touched, measurements);
    notebook_add_run(&pooling->notebook, measurements->notes, pooling->added);
    if (pooling->digest) {
        digest_add(pooling->digest, measurements);
    }
    pooling->whole[pooling->added++] = *measurements;
}

void pooling_measure(struct pooling *pooling, struct recall recall, struct cell *cell) {
    if (pooling->digest) {
        digest_complete(pooling->digest, recall);
    }
    estimator_student(&pooling->estimator, pooling->added);
    plan_groups(pooling, cell);
#pragma omp taskloop num_tasks(MOST_TASKS)
    for (size_t i = 0; i < (size_t)pooling->group_count; i++) {
        estimate_group(pooling, &pooling->groups[i]);
#pragma omp critical(cell_arenas)
        gather_group(&pooling->groups[i], &cell->arena);
    }
    figures_index(&cell->figures, &cell->arena);
    gather_grids(pooling, cell);
    cell->figures.notes = notebook_close(&pooling->notebook, &cell->arena);
    figures_note_faults(&cell->figures, pooling->scenario, pooling->faults_touched, &cell->arena);
}

void cell_measure(struct cell *cell, const struct experiment *experiment, enum point_kind kind,
                  const struct scenario *scenario, const struct measurements *measurements) {
    struct pooling *pooling = pooling_open(experiment, kind, scenario, SIZE_MAX);
    for (int i = 0; i < scenario->replications; i++) {
        struct measurements lent = measurements[i];
        pooling_add(pooling, &lent);
    }
    pooling_measure(pooling, (struct recall){0}, cell);
    pooling_free(pooling);
}

const char *default_objective_share(const struct thing *thing) {
    if (thing->kind != THING_FLOW || (thing->flow.rate_count == 0 && thing->flow.users == 0)) {
        return NULL;
    }
    return thing_has_target(thing) ? "on_time" : "success";
}

static double share_ok_and_on_time(const struct cell *cell, const struct scenario *scenario) {
    LOCAL_ARENA(scratch);
    double requests = 0;
    double good = 0;
    for (int i = 0; i < scenario->thing_count; i++) {
        const struct thing *thing = &scenario->things[i];
        const char *share = default_objective_share(thing);
        if (!share) {
            continue;
        }
        double count =
            cell_estimate(cell, arena_printf(&scratch, "%s.requests", thing->name))->value;
        if (count > 0) {
            requests += count;
            good += count *
                    cell_estimate(cell, arena_printf(&scratch, "%s.%s", thing->name, share))->value;
        }
    }
    return requests > 0 ? good / requests : NAN;
}

void cell_assess(struct cell *cell, const struct experiment *experiment, enum point_kind kind,
                 const struct setup *setup) {
    const char *metric = experiment->objective.metric;
    cell->objective =
        metric ? cell_estimate(cell, metric)->value : share_ok_and_on_time(cell, setup->scenario);
    cell->warnings = warnings_find(setup, &cell->figures, &cell->arena);
    cell->causes =
        causes_explain(setup, &cell->figures,
                       kind == POINT_SWEEP ? CAUSES_KEPT_IN_A_SWEEP : CAUSES_KEPT, &cell->arena);
}
