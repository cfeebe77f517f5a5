/* Pools replications into a figure with a 95% interval. A missing number is NaN throughout. */
#ifndef LAB_FIGURES_ESTIMATE_H
#define LAB_FIGURES_ESTIMATE_H

#include <stdbool.h>

#include "lab/spec/metrics.h"
#include "sim/arena.h"
#include "sim/histogram.h"

struct interval {
    double value, low, high;
    bool at_least; /* samples were cut short, so all three are lower bounds */
};

/* What keeps an interval from deciding a check. All 0 if nothing does. */
struct caveats {
    /* Had the cut samples gone on for ever: how much higher `high` would be, and the highest figure
     * of a replication that they would change. Either may be infinite. */
    double rise, worst_ceiling;
    /* The rest is set only for a metric that a check names. */
    double unserved; /* the share of its requests or jobs, or of those who came for a worker */
    bool unseen;     /* no request that could reach the thing arrived in the selection */
    const char *unsettled; /* which backlog behind it had not settled, and what to do; or null */
    double shortfall;      /* if that one lacked only a little of its level, the share; else 0 */
};

/* Its numbers have 12 significant digits, which results.json stores exactly. */
struct estimate {
    const char *metric; /* "checkout.p95@payment" */
    double value;       /* missing without any sample */
    double low, high;   /* missing unless two replications had samples */
    double min, max;    /* the extreme replications */
    int replications;
    int sampled; /* replications that had a sample */
    /* A percentile's samples, if they are too few to bound it: `high` is then only the slowest of
     * them, and the truth may well lie beyond. Else 0. */
    int scant_samples;
    bool at_least;
    struct caveats caveats;
    /* How far each replication pulls the value: its own figure less `value` for a count, and the
     * linear term of the estimator for a ratio or a percentile. Null if none does. */
    const float *deviations;
    const double *values; /* each replication's own figure; only for a metric that a check names */
};

static inline struct interval estimate_interval(const struct estimate *estimate) {
    return (struct interval){estimate->value, estimate->low, estimate->high, estimate->at_least};
}

/* What one replication contributes to one metric. */
struct observation {
    double total;
    double out_of; /* 0 if it had no sample */
    struct frozen_histogram samples;
    const struct frozen_histogram *pooled; /* as in struct tally */
    double cut;                            /* how many of the things measured were cut short */
    struct frozen_histogram cut_samples;   /* a percentile's; they are among `samples` too */
};

/* Scratch space for one thread. A zeroed struct is ready. */
struct estimator {
    int degrees; /* of the last Student quantile, which is slow to find */
    double student;
    struct histogram pooled;
};

void estimator_release(struct estimator *estimator);

/* The half-width of a 95% interval from so many replications, in standard errors. */
double estimator_student(struct estimator *estimator, int replications);

/* The samples stay in the tally, which is that of the address. */
struct observation observation_of(const struct scenario *scenario, const struct tally *tally,
                                  struct metric_address address);

struct series {
    const struct metric *metric;
    int count;
    const struct observation *observations;
    struct frozen_histogram pooled; /* for a percentile: series_pool, which percentiles can share */
    bool has_mishaps;               /* see scenario_has_mishaps */
};

struct frozen_histogram series_pool(const struct series *series, struct estimator *estimator,
                                    struct arena *arena);

/* Leaves `metric` and `values` null. */
struct estimate series_estimate(const struct series *series, struct estimator *estimator,
                                struct arena *arena);

/* Each replication's own figure. */
const double *series_values(const struct series *series, struct arena *arena);

/* A replication's figure as the estimator sees it; missing if it had no sample. */
double estimate_linearised(const struct estimate *estimate, int replication);

/* `a` less `factor` times `b`, pairing their replications by number. */
struct interval estimate_difference(const struct estimate *a, const struct estimate *b,
                                    double factor);

/* To the digits of an estimate. */
double estimate_round(double number);

/* `a` less `b`, rounded; 0 if only their own rounding tells them apart. */
double estimate_gap(double a, double b);

/* How many samples must all lie below a time to show that this percentile does too. */
double samples_to_bound(double rank);

#endif
