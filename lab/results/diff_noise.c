#include "lab/results/diff_noise.h"

#include <glib.h>
#include <gsl/gsl_cdf.h>
#include <math.h>

#include "lab/figures/notation.h"

/* A percentile is known to within a histogram's bucket. */
#define PERCENTILE_GRAIN 0.004

/* A metric of the same thing under the same suffix; NaN if there is none. */
static double sibling(struct diff_side side, const char *name) {
    const char *metric = side.estimate->metric;
    g_autofree char *thing = g_strndup(metric, strcspn(metric, "."));
    return cell_value(side.cell, thing, name, metric + strcspn(metric, "@"));
}

/* How far one rare event can move a replication's figure. Replications may all agree by luck, so
 * the spread is never taken for less than one such step. NaN where a step may have any size. */
static double grain_of(struct diff_side side, const struct metric *metric) {
    if (metric->total == TOTAL_COST) {
        return side.estimate->value / fmax(sibling(side, "calls"), 1);
    }
    if (metric->unit == UNIT_COUNT || metric->total == TOTAL_PEAK_LOAD) {
        return 1;
    }
    if (metric->form == FORM_PERCENTILE) {
        return PERCENTILE_GRAIN * side.estimate->value;
    }
    if (metric->form != FORM_RATIO || metric->subject == SUBJECT_BREAKER) {
        return NAN;
    }
    if (metric->subject == SUBJECT_POOL) {
        return metric->unit == UNIT_SHARE ? 0 : NAN;
    }
    if (metric->subject == SUBJECT_CALLED) {
        return side.estimate->value / fmax(sibling(side, "calls"), 1);
    }
    double events = fmax(fmax(sibling(side, "requests"), sibling(side, "dispatched")), 1);
    if (metric->unit == UNIT_SHARE) {
        return 1 / events;
    }
    return fmax(sibling(side, "max"), sibling(side, "p99")) / events;
}

/* From the end of its interval that faces the other figure. */
static double error_towards(struct interval interval, double other, int replications,
                            struct estimator *estimator) {
    double reach =
        other > interval.value ? interval.high - interval.value : interval.value - interval.low;
    return reach / estimator_student(estimator, replications);
}

/* A percentile beside a gap, as below a timeout, jumps when a few samples cross it, which its
 * interval rules out only 19 times in 20. The single replications show how far it can jump. */
static double error_alone(const struct estimate *estimate, double other,
                          struct estimator *estimator) {
    double error = error_towards(estimate_interval(estimate), other, estimate->sampled, estimator);
    if (metric_of_path(estimate->metric)->form != FORM_PERCENTILE) {
        return error;
    }
    double range = estimate->max - estimate->min;
    double halfway = (estimate->value + other) / 2;
    bool reaches = estimate->min <= halfway && halfway <= estimate->max;
    return fmax(error, (reaches ? range : range / 2) / sqrt(estimate->sampled));
}

/* That a sample came in so many replications of one side, and in none of the other. */
static double chance_of_lone_samples(const struct estimate *with, const struct estimate *without) {
    double chance = 2;
    for (int i = 0; i < with->sampled; i++) {
        chance *=
            (double)(with->replications - i) / (with->replications + without->replications - i);
    }
    return fmin(chance, 1);
}

/* The variance of a difference, with its degrees of freedom. */
struct scatter_of_gap {
    double variance, degrees;
};

/* Welch's. */
static struct scatter_of_gap spread_apart(const struct estimate *old, const struct estimate *new,
                                          struct estimator *estimator) {
    double a = error_alone(old, new->value, estimator);
    double b = error_alone(new, old->value, estimator);
    double variance = a * a + b * b;
    double shares = a * a * a * a / (old->sampled - 1) + b * b * b * b / (new->sampled - 1);
    return (struct scatter_of_gap){variance, shares > 0 ? variance * variance / shares
                                                        : MIN(old->sampled, new->sampled) - 1};
}

/* The same ends as for a pair, from replications that share nothing. */
static struct interval difference_apart(struct estimate old, struct estimate new) {
    old.deviations = new.deviations = NULL;
    return estimate_difference(&new, &old, 1);
}

struct contrast contrast_of(struct diff_side old, struct diff_side new, bool paired,
                            struct estimator *estimator) {
    const struct estimate *a = old.estimate;
    const struct estimate *b = new.estimate;
    struct contrast contrast = {paired ? estimate_difference(b, a, 1) : difference_apart(*a, *b),
                                1};
    if (isnan(a->value) != isnan(b->value)) {
        contrast.chance =
            isnan(a->value) ? chance_of_lone_samples(b, a) : chance_of_lone_samples(a, b);
        return contrast;
    }
    const struct metric *metric = metric_of_path(a->metric);
    double gap = fabs(contrast.difference.value);
    int count = MIN(a->sampled, b->sampled);
    if (!metric || count < 2 || isnan(contrast.difference.low) || gap == 0) {
        return contrast;
    }
    /* Replications without a partner are as free to differ as those of another seed. */
    bool all_paired = paired && a->replications == b->replications;
    double error = error_towards(contrast.difference, 0, count, estimator);
    struct scatter_of_gap spread = all_paired ? (struct scatter_of_gap){error * error, count - 1}
                                              : spread_apart(a, b, estimator);
    double grain = fmax(grain_of(old, metric), grain_of(new, metric));
    /* A pair meets the same rare events, so a step that every pair takes is no luck. */
    grain = !isnan(grain) ? grain : all_paired ? 0 : gap;
    double variance = spread.variance + grain * grain / (count * (count - 1.0));
    /* GSL's last digits differ between machines. */
    contrast.chance =
        variance > 0 ? (float)(2 * gsl_cdf_tdist_Q(gap / sqrt(variance), spread.degrees)) : 0;
    return contrast;
}
