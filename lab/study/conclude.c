#include "lab/study/conclude.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#include "lab/diagnose/diagnose.h"
#include "lab/study/safeguard.h"

static void subtract_base(struct cell *cell, const struct cell *base) {
    struct interval *differences = ARENA_NEW(&cell->arena, struct interval, cell->figures.count);
    for (int i = 0; i < cell->figures.count; i++) {
        const struct estimate *own = &cell->figures.estimates[i];
        differences[i] = estimate_difference(own, cell_estimate(base, own->metric), 1);
    }
    cell->differences = differences;
}

/* By the experiment's number, which is not the index where the sweep was left out. */
static struct point_result *find_point(struct results *results, int64_t number) {
    if (number == NO_POINT) {
        return NULL;
    }
    struct point point = experiment_point(results->experiment, number, &results->arena);
    return &results->points[results_find_point(results, point.name)];
}

static struct check_result judge_at(const struct results *results, const struct check *check,
                                    const struct point_result *point,
                                    const struct point_result *other, int condition,
                                    struct arena *arena) {
    struct check_result result =
        check_judge(results->experiment, check, condition, &point->cells[condition].figures,
                    other ? &other->cells[condition].figures : NULL, arena);
    result.point = point->point.name;
    result.other = other ? other->point.name : NULL;
    return result;
}

static void constrain(struct point_result *point, int condition, const struct check *check,
                      enum verdict verdict) {
    point->cells[condition].verdict = MAX(point->cells[condition].verdict, verdict);
    if (verdict > point->verdict) {
        point->verdict = verdict;
        point->stopped_by = check->text;
    }
}

/* In a sweep over the world, a point can be held only against the other in the same world. Null if
 * the sweep does not have that. */
static const struct point_result *in_world_of(const struct results *results,
                                              const struct point *point,
                                              const struct point_result *other,
                                              struct arena *arena) {
    const struct experiment *experiment = results->experiment;
    if (point->kind != POINT_SWEEP || experiment_world_axis(experiment) == NO_AXIS) {
        return other;
    }
    int *choices = arena_copy(arena, point->choices, experiment->axis_count, sizeof *choices);
    bool found = false;
    for (int i = 0; i < experiment->axis_count; i++) {
        const struct axis *axis = &experiment->axes[i];
        if (!experiment->crossed || strcmp(axis->path, VARIANT_AXIS) != 0) {
            continue;
        }
        for (int j = 0; j < axis->count; j++) {
            if (strcmp(axis->values[j].label, other->point.name) == 0) {
                choices[i] = j;
                found = true;
            }
        }
    }
    return found && results->point_count == experiment->point_count
               ? &results->points[experiment_sweep_number(experiment, choices)]
               : NULL;
}

static void constrain_every_point(struct results *results, const struct check *check,
                                  const struct point_result *other, int condition) {
    for (int i = 0; i < results->point_count; i++) {
        struct point_result *point = &results->points[i];
        LOCAL_ARENA(scratch);
        const struct point_result *peer =
            other ? in_world_of(results, &point->point, other, &scratch) : NULL;
        constrain(point, condition, check,
                  other && !peer
                      ? VERDICT_UNDECIDED
                      : judge_at(results, check, point, peer, condition, &scratch).verdict);
    }
}

static void judge_checks(struct results *results) {
    const struct experiment *experiment = results->experiment;
    struct check_result *judged = ARENA_NEW(&results->arena, struct check_result,
                                            experiment->check_count * results->condition_count);
    results->checks = judged;
    for (int i = 0; i < experiment->check_count; i++) {
        const struct check *check = &experiment->checks[i];
        const struct point_result *point = find_point(results, check->point);
        const struct point_result *other = find_point(results, check->other);
        for (int condition = 0; condition < results->condition_count; condition++) {
            if (!check_covers(check, condition)) {
                continue;
            }
            struct check_result *result = &judged[results->check_count++];
            *result = judge_at(results, check, point, other, condition, &results->arena);
            result->condition = results->conditions[condition];
            if (check->point == BASE_POINT) {
                constrain_every_point(results, check, other, condition);
            }
        }
    }
}

/* They bind the points that could be recommended, which follow the file's variants. */
static void judge_safeguards(struct results *results, bool sweep_is_ranked) {
    struct safeguards safeguards = safeguards_of(results->experiment, &results->arena);
    int first = (1 + results->experiment->variant_count) * results->condition_count;
    for (int cell = first; cell < results_cell_count(results); cell++) {
        LOCAL_ARENA(scratch);
        int condition = cell % results->condition_count;
        bool bound = sweep_is_ranked || results_point_of(results, cell)->point.kind != POINT_SWEEP;
        for (int i = 0; bound && i < safeguards.count; i++) {
            struct check_result result =
                safeguard_judge(&safeguards.checks[i], &results_cell(results, cell)->figures,
                                &results->points[BASE_POINT].cells[condition].figures, &scratch);
            constrain(results_point_of(results, cell), condition, &safeguards.checks[i],
                      result.verdict);
        }
    }
}

static bool is_better(const struct results *results, int a, int b) {
    const struct point_result *one = &results->points[a];
    const struct point_result *other = &results->points[b];
    if (one->verdict != other->verdict) {
        return one->verdict < other->verdict;
    }
    return results->maximize ? one->objective > other->objective
                             : one->objective < other->objective;
}

static void rank_point(struct results *results, int index) {
    int place = results->best_count;
    for (; place > 0 && is_better(results, index, results->best[place - 1]); place--) {
        if (place < RESULTS_BEST_KEPT) {
            results->best[place] = results->best[place - 1];
        }
    }
    if (place < RESULTS_BEST_KEPT) {
        results->best[place] = index;
        results->best_count = MIN(results->best_count + 1, RESULTS_BEST_KEPT);
    }
}

static void gather_warnings(struct results *results) {
    struct warning_log log = {.arena = &results->arena};
    for (int i = 0; i < results->point_count; i++) {
        const struct point_result *point = &results->points[i];
        for (int condition = 0; condition < results->condition_count; condition++) {
            warning_log_add(&log, &point->point, results->conditions[condition],
                            point->cells[condition].warnings);
        }
    }
    struct warning_list gathered = warning_log_close(&log);
    results->warning_count = gathered.count;
    results->warnings = gathered.items;
}

void results_conclude(struct results *results) {
    judge_checks(results);
    bool ranked = experiment_world_axis(results->experiment) == NO_AXIS;
    judge_safeguards(results, ranked);
    gather_warnings(results);
    for (int i = 0; i < results->point_count; i++) {
        struct point_result *point = &results->points[i];
        double sum = 0;
        for (int condition = 0; condition < results->condition_count; condition++) {
            double share = experiment_condition_share(results->experiment, condition);
            sum += share > 0 ? share * point->cells[condition].objective : 0;
            if (point->point.kind == POINT_VARIANT) {
                subtract_base(&point->cells[condition],
                              &results->points[BASE_POINT].cells[condition]);
            }
        }
        point->objective = estimate_round(sum);
        if (ranked && point->point.kind == POINT_SWEEP && !isnan(point->objective)) {
            rank_point(results, i);
        }
    }
}
