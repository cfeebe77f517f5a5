#include "lab/results/results.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lab/figures/notation.h"
#include "lab/spec/arrays.h"
#include "lab/spec/load.h"

const double latency_grid_shares[LATENCY_GRID_SIZE] = {
    0,    0.01,  0.025, 0.05,  0.1,   0.15,  0.2,   0.25,  0.3,    0.35,   0.4,    0.45, 0.5,  0.55,
    0.6,  0.65,  0.7,   0.75,  0.8,   0.825, 0.85,  0.875, 0.9,    0.92,   0.94,   0.95, 0.96, 0.97,
    0.98, 0.985, 0.99,  0.993, 0.995, 0.997, 0.998, 0.999, 0.9995, 0.9998, 0.9999, 1,
};

void results_free(struct results *results) {
    if (!results) {
        return;
    }
    for (int i = 0; i < results_cell_count(results); i++) {
        arena_release(&results_cell(results, i)->arena);
    }
    experiment_free(results->own_experiment);
    arena_release(&results->arena);
    free(results);
}

int results_cell_count(const struct results *results) {
    return results->point_count * results->condition_count;
}

struct point_result *results_point_of(const struct results *results, int cell_number) {
    return &results->points[cell_number / results->condition_count];
}

struct cell *results_cell(const struct results *results, int number) {
    return &results_point_of(results, number)->cells[number % results->condition_count];
}

int results_find_point(const struct results *results, const char *name) {
    return INDEX_NAMED(results->points, results->point_count, point.name, name);
}

int results_find_condition(const struct results *results, const char *name) {
    return index_of_text(results->conditions, results->condition_count, name);
}

enum verdict results_verdict(const struct results *results) {
    enum verdict worst = VERDICT_PASSED;
    for (int i = 0; i < results->check_count; i++) {
        worst = results->checks[i].verdict > worst ? results->checks[i].verdict : worst;
    }
    return worst;
}

const char *results_check_figure(const struct results *results, const struct check_result *check,
                                 struct arena *arena) {
    const char *figure = check_figure_text(check, arena);
    const char *success = notation_success_beside(check->metric, arena);
    int point = results_find_point(results, check->point);
    int condition = results_find_condition(results, check->condition);
    if (!success || isnan(check->figure.value) || point < 0 || condition < 0) {
        return figure;
    }
    const struct cell *cell = &results->points[point].cells[condition];
    return notation_with_success(figure, cell_estimate(cell, success)->value, arena);
}

bool results_check_base(const struct results *results, int condition) {
    bool checked = false;
    for (int i = 0; i < results->experiment->check_count; i++) {
        const struct check *check = &results->experiment->checks[i];
        checked |= check->point == BASE_POINT &&
                   (condition == EVERY_CONDITION || check_covers(check, condition));
    }
    return checked;
}

const char *results_objective_name(const struct results *results) {
    return results->objective_metric ? results->objective_metric : "requests ok and on time";
}

enum metric_unit results_objective_unit(const struct results *results) {
    return results->objective_metric ? notation_unit(results->objective_metric) : UNIT_SHARE;
}

struct interval results_objective_of(const struct results *results,
                                     const struct point_result *point) {
    struct interval figure = {point->objective, NAN, NAN, false};
    for (int i = 0; results->objective_metric && i < results->condition_count; i++) {
        figure.at_least |= cell_estimate(&point->cells[i], results->objective_metric)->at_least;
    }
    return figure;
}

const struct estimate *cell_estimate(const struct cell *cell, const char *metric) {
    static const struct estimate missing = {"", NAN, NAN, NAN, NAN, NAN, .sampled = 0};
    const struct estimate *found = figures_answer(&cell->figures, metric);
    return found ? found : &missing;
}

struct interval cell_figure(const struct cell *cell, const char *metric) {
    return estimate_interval(cell_estimate(cell, metric));
}

double cell_value(const struct cell *cell, const char *thing, const char *name,
                  const char *suffix) {
    g_autofree char *metric = g_strconcat(thing, ".", name, suffix, NULL);
    return cell_estimate(cell, metric)->value;
}

struct interval cell_difference(const struct cell *cell, const char *metric) {
    const struct estimate *found = figures_answer(&cell->figures, metric);
    if (!found || !cell->differences) {
        return (struct interval){NAN, NAN, NAN, false};
    }
    return cell->differences[found - cell->figures.estimates];
}

const struct latency_grid *cell_grid(const struct cell *cell, const char *name) {
    return FIND_NAMED(cell->grids, cell->grid_count, name, name);
}
