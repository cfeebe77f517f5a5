/* What a study found: the same in memory after a run as when read from its folder. A missing
 * number is NaN. */
#ifndef LAB_RESULTS_RESULTS_H
#define LAB_RESULTS_RESULTS_H

#include <stdbool.h>
#include <stdint.h>

#include "lab/figures/check.h"
#include "lab/figures/estimate.h"
#include "lab/figures/figures.h"
#include "lab/results/causes.h"
#include "lab/spec/experiment.h"

enum { LATENCY_GRID_SIZE = 40, RESULTS_BEST_KEPT = 5 };

/* Rising from 0, the fastest, to 1, the slowest, and dense in the tail up to 0.9999. */
extern const double latency_grid_shares[LATENCY_GRID_SIZE];

/* The latencies of a flow's requests or a job's, from all replications together. */
struct latency_grid {
    const char *name; /* "checkout" or "checkout@payment" */
    double samples;   /* at least 1 */
    double seconds[LATENCY_GRID_SIZE];
};

/* One point under one condition. */
struct cell {
    struct figures figures; /* every metric that applies */
    /* For a variant, one for each estimate: it less base's under the same condition. Else null. */
    const struct interval *differences;
    int grid_count; /* 0 for a sweep point */
    const struct latency_grid *grids;
    struct cause_list causes;

    /* These are gathered into the results, and are not read back. */
    double objective;
    enum verdict verdict; /* the worst that the checks on base would get here */
    struct warning_list warnings;

    struct arena arena;
};

struct point_result {
    /* Any named point other than base is a POINT_VARIANT, also one that the file does not have. */
    struct point point;
    struct cell *cells;   /* one for each condition */
    double objective;     /* the mean over the conditions */
    enum verdict verdict; /* the worst that the checks on base would get here; passed without any */
    const char *stopped_by; /* the first check with that verdict, or null if all pass */
};

struct results {
    const char *name;
    uint64_t seed;
    int replications;
    /* 0, except from `check`, whose cells have only the figures behind the checks: the most
     * replications that any of them took. */
    int most_replications;

    int condition_count;
    const char *const *conditions; /* `default` first */
    int point_count;
    struct point_result *points; /* base, the variants, then the sweep in the experiment's order */

    int check_count;
    const struct check_result *checks; /* one for each check and condition */
    int warning_count;
    const struct warning *warnings;

    /* The `tune` metric. Without one this is null, and the objective is the share of all users'
     * requests that were ok, and within `target` where their flow has one. */
    const char *objective_metric;
    bool maximize;
    /* The best sweep points, as indexes into `points`: by verdict, then by objective. */
    int best_count;
    int best[RESULTS_BEST_KEPT];

    /* Null if read without RESULTS_EXPERIMENT. Its overrides include --seed and --replications. */
    const struct experiment *experiment;
    const char *file_name; /* of the experiment, without its folder */
    const char *version;   /* of halfopen */

    const char
        *tuning; /* the text of tune.json, if they are a search's; read with the experiment */

    struct experiment *own_experiment; /* if it was read with the results */
    struct arena arena;
};

/* Accepts null. */
void results_free(struct results *results);

/* Cells are numbered by point, then by condition. */
int results_cell_count(const struct results *results);
struct cell *results_cell(const struct results *results, int number);
struct point_result *results_point_of(const struct results *results, int cell_number);

/* By name, or -1. */
int results_find_point(const struct results *results, const char *name);
int results_find_condition(const struct results *results, const char *name);

/* "failed" if any check did, else "undecided" if any is. */
enum verdict results_verdict(const struct results *results);

/* As check_figure_text, and for a latency with the success that goes with it. */
const char *results_check_figure(const struct results *results, const struct check_result *check,
                                 struct arena *arena);

/* Whether base has a check under the condition, which may be EVERY_CONDITION. */
bool results_check_base(const struct results *results, int condition);

/* "checkout.on_time", or words for the default objective. */
const char *results_objective_name(const struct results *results);
enum metric_unit results_objective_unit(const struct results *results);

/* A point's objective, without an interval. */
struct interval results_objective_of(const struct results *results,
                                     const struct point_result *point);

/* Never null: a metric that the cell lacks has only missing numbers. */
const struct estimate *cell_estimate(const struct cell *cell, const char *metric);
struct interval cell_figure(const struct cell *cell, const char *metric);
double cell_value(const struct cell *cell, const char *thing, const char *name, const char *suffix);

/* The paired difference from base; missing unless the cell is a variant's. */
struct interval cell_difference(const struct cell *cell, const char *metric);

/* By its name, or null. */
const struct latency_grid *cell_grid(const struct cell *cell, const char *name);

#endif
