#include "lab/figures/estimate.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

#include "lab/figures/decimal.h"

#define NORMAL_975 1.959963984540054

/* The most that rounding moves a figure, and a reach made from deviations, as shares of them. */
#define FIGURE_NOISE 2e-11
#define REACH_NOISE 1e-6

/* A mean count, per replication. */
#define RARE_COUNT 0.5

/* With fewer samples beyond a percentile, replications can agree by luck. */
enum { THIN_TAIL = 10 };

void estimator_release(struct estimator *estimator) {
    histogram_release(&estimator->pooled);
}

double estimator_student(struct estimator *estimator, int replications) {
    if (estimator->degrees != replications - 1) {
        estimator->degrees = replications - 1;
        /* GSL's last digits differ between machines. */
        estimator->student = (float)gsl_cdf_tdist_Pinv(0.975, estimator->degrees);
    }
    return estimator->student;
}

double estimate_round(double number) {
    return decimal_round(number);
}

double estimate_gap(double a, double b) {
    return fabs(a - b) <= FIGURE_NOISE * fabs(a) ? 0 : estimate_round(a - b);
}

double samples_to_bound(double rank) {
    return ceil(NORMAL_975 * NORMAL_975 * rank / (1 - rank));
}

/* The upper end of the score interval for the mean of a Poisson count. */
static double count_limit(double seen) {
    double square = NORMAL_975 * NORMAL_975;
    return seen + square / 2 + NORMAL_975 * sqrt(seen + square / 4);
}

static struct observation observe(const struct metric *metric, const struct tally *tally) {
    const struct frozen_histogram *samples = &tally->samples[metric->samples];
    double total = tally->totals[metric->total];
    switch (metric->form) {
    case FORM_TOTAL:
        return (struct observation){.total = total, .out_of = 1};
    case FORM_RATIO:
        return (struct observation){.total = total, .out_of = tally->totals[metric->out_of]};
    case FORM_PEAK:
        return (struct observation){.total = total, .out_of = tally->totals[metric->out_of] > 0};
    case FORM_MAXIMUM:
        if (samples->bucket_count == 0) {
            return (struct observation){0};
        }
        return (struct observation){.total = time_seconds(frozen_percentile(samples, 1)),
                                    .out_of = 1};
    default:
        return (struct observation){.out_of = (double)frozen_count(samples),
                                    .samples = *samples,
                                    .pooled = tally->pooled[metric->samples]};
    }
}

struct observation observation_of(const struct scenario *scenario, const struct tally *tally,
                                  struct metric_address address) {
    const struct metric *metric = address.metric;
    if (metric->needs_target && !thing_has_target(&scenario->things[address.thing])) {
        return (struct observation){0};
    }
    struct metric of_kind = *metric;
    of_kind.total += address.kind;
    struct observation observation = observe(&of_kind, tally);
    if (metric->cut && tally->totals[metric->cut] > 0) {
        observation.cut = tally->totals[metric->cut];
        observation.cut_samples = tally->samples[SAMPLES_CUT];
    }
    return observation;
}

struct frozen_histogram series_pool(const struct series *series, struct estimator *estimator,
                                    struct arena *arena) {
    if (series->count > 0 && series->observations[0].pooled) {
        return *series->observations[0].pooled;
    }
    for (int i = 0; i < series->count; i++) {
        histogram_merge(&estimator->pooled, &series->observations[i].samples);
    }
    return histogram_freeze(&estimator->pooled, arena);
}

static double own_value(const struct series *series, int replication) {
    const struct observation *observation = &series->observations[replication];
    if (observation->out_of <= 0) {
        return NAN;
    }
    if (series->metric->form == FORM_PERCENTILE) {
        return time_seconds(frozen_percentile(&observation->samples, series->metric->rank));
    }
    return observation->total / observation->out_of;
}

const double *series_values(const struct series *series, struct arena *arena) {
    double *values = ARENA_NEW(arena, double, series->count);
    for (int i = 0; i < series->count; i++) {
        values[i] = estimate_round(own_value(series, i));
    }
    return values;
}

/* What turns the root of a sum of squared residuals into the half-width of a ratio's interval. */
static double interval_scale(const struct estimate *estimate, double out_of,
                             struct estimator *estimator) {
    double sampled = estimate->sampled;
    return estimator_student(estimator, estimate->sampled) * sqrt(sampled / (sampled - 1)) / out_of;
}

static void estimate_ratio(struct estimate *estimate, const struct series *series,
                           struct observation sum, struct estimator *estimator, float *deviations) {
    bool constant = estimate->min == estimate->max;
    estimate->value = constant ? estimate->min : sum.total / sum.out_of;
    double squares = 0;
    for (int i = 0; deviations && i < series->count; i++) {
        const struct observation *own = &series->observations[i];
        double residual =
            constant || own->out_of <= 0 ? 0 : own->total - estimate->value * own->out_of;
        squares += residual * residual;
        deviations[i] = (float)(residual * estimate->sampled / sum.out_of);
    }
    if (estimate->sampled < 2) {
        return;
    }
    double half_width = sqrt(squares) * interval_scale(estimate, sum.out_of, estimator);
    estimate->low = estimate->value - half_width;
    estimate->high = estimate->value + half_width;

    /* Never having seen a miss does not prove that there is none: Wilson's interval. */
    double unseen = NORMAL_975 * NORMAL_975 / (sum.out_of + NORMAL_975 * NORMAL_975);
    if (metric_is_share_of_count(series->metric) && estimate->value == 1) {
        estimate->low = 1 - unseen;
    } else if (metric_is_share_of_count(series->metric) && estimate->value == 0) {
        estimate->high = unseen;
    }
    /* Likewise for what is counted: where most replications have none, their spread says little. */
    bool is_price = series->metric->total == TOTAL_COST && estimate->value > 0;
    if (series->metric->unit == UNIT_COUNT && !is_price && estimate->value < RARE_COUNT) {
        estimate->high = fmax(estimate->high, count_limit(sum.total) / sum.out_of);
    }
}

/* The slowest samples tie, as at a timeout or where nothing is random, and no mishap could have
 * made a slower one. */
static bool has_shown_its_end(const struct series *series, double samples) {
    const struct frozen_histogram *pooled = &series->pooled;
    return !series->has_mishaps &&
           frozen_percentile(pooled, (samples - 1) / samples) == frozen_percentile(pooled, 1);
}

/* Woodruff's method: an interval for the share of samples up to the percentile, read back through
 * the pooled distribution. Where many samples tie at the percentile, as at a timeout, the share
 * below it decides how far down it may really lie, and the share up to it how far up. */
static void estimate_percentile(struct estimate *estimate, const struct series *series,
                                double samples, struct estimator *estimator, float *deviations) {
    double rank = series->metric->rank;
    sim_time percentile = frozen_percentile(&series->pooled, rank);
    estimate->value = time_seconds(percentile);
    if (estimate->sampled < 2) {
        return;
    }
    double share_below = 0;
    double share_up_to = 0;
    for (int i = 0; i < series->count; i++) {
        share_below += frozen_count_up_to(&series->observations[i].samples, percentile - 1);
        share_up_to += frozen_count_up_to(&series->observations[i].samples, percentile);
    }
    share_below /= samples;
    share_up_to /= samples;

    double squares_below = 0;
    double squares_up_to = 0;
    for (int i = 0; i < series->count; i++) {
        const struct observation *own = &series->observations[i];
        double below =
            share_below * own->out_of - frozen_count_up_to(&own->samples, percentile - 1);
        double up_to = share_up_to * own->out_of - frozen_count_up_to(&own->samples, percentile);
        squares_below += below * below;
        squares_up_to += up_to * up_to;
        deviations[i] = (float)(below + up_to);
    }
    double scale = interval_scale(estimate, samples, estimator);
    double binomial =
        samples * (1 - rank) < THIN_TAIL ? NORMAL_975 * sqrt(rank * (1 - rank) / samples) : 0;
    double down = fmax(sqrt(squares_below) * scale, binomial);
    double up = fmax(sqrt(squares_up_to) * scale, binomial);
    if (samples < samples_to_bound(rank) && !has_shown_its_end(series, samples)) {
        estimate->scant_samples = (int)samples;
    }
    estimate->low = time_seconds(frozen_percentile(&series->pooled, rank - down));
    estimate->high = time_seconds(frozen_percentile(&series->pooled, rank + up));

    double seconds_per_share = down + up > 0 ? (estimate->high - estimate->low) / (down + up) : 0;
    double seconds_per_sample = seconds_per_share * estimate->sampled / samples;
    for (int i = 0; i < series->count; i++) {
        deviations[i] = (float)(deviations[i] / 2 * seconds_per_sample);
    }
}

/* What a percentile would be if all that was cut short had gone on for ever. That includes the
 * stranded jobs, which have no sample. */
static double percentile_ceiling(const struct observation *observed, double rank, double seconds) {
    const struct frozen_histogram *all = &observed->samples, *cut = &observed->cut_samples;
    double stranded = fmax(observed->cut - (double)frozen_count(cut), 0);
    sim_time time = time_of_seconds(seconds);
    if (stranded == 0 && (cut->bucket_count == 0 || cut->buckets[0].lowest > time)) {
        return seconds;
    }
    double needed =
        fmax(frozen_count_up_to(all, time - 1) + 1, rank * ((double)frozen_count(all) + stranded));
    for (size_t i = 0; i < all->bucket_count; i++) {
        const struct frozen_bucket *bucket = &all->buckets[i];
        if (bucket->highest >= time &&
            (double)bucket->rank - frozen_count_up_to(cut, bucket->highest) >= needed) {
            return time_seconds(bucket->highest);
        }
    }
    return INFINITY;
}

/* What the figure of these observations would be if all that was cut short had gone on for ever. */
static double ceiling_of(const struct metric *metric, const struct observation *observed,
                         double figure) {
    if (metric->form == FORM_PERCENTILE) {
        return percentile_ceiling(observed, metric->rank, figure);
    }
    return metric->unit == UNIT_COUNT ? figure + observed->cut / observed->out_of : HUGE_VAL;
}

static void allow_for_cuts(struct estimate *estimate, const struct series *series,
                           struct observation sum, struct estimator *estimator) {
    struct caveats *caveats = &estimate->caveats;
    for (int i = 0; i < series->count; i++) {
        const struct observation *own = &series->observations[i];
        double figure = own_value(series, i);
        if (own->cut > 0 && !isnan(figure)) {
            double ceiling = ceiling_of(series->metric, own, figure);
            caveats->worst_ceiling = fmax(caveats->worst_ceiling, ceiling > figure ? ceiling : 0);
            histogram_merge(&estimator->pooled, &own->cut_samples);
        }
    }
    LOCAL_ARENA(scratch);
    sum.samples = series->pooled;
    sum.cut_samples = histogram_freeze(&estimator->pooled, &scratch);
    double top = isnan(estimate->high) ? estimate->value : estimate->high;
    caveats->rise = ceiling_of(series->metric, &sum, top) - top;
    estimate->at_least = caveats->rise > 0;
}

struct estimate series_estimate(const struct series *series, struct estimator *estimator,
                                struct arena *arena) {
    struct estimate estimate = {NULL, NAN, NAN, NAN, NAN, NAN, .replications = series->count};
    struct observation sum = {0};
    for (int i = 0; i < series->count; i++) {
        double own = own_value(series, i);
        if (!isnan(own)) {
            estimate.sampled++;
            estimate.min = estimate.min < own ? estimate.min : own;
            estimate.max = estimate.max > own ? estimate.max : own;
            sum.total += series->observations[i].total;
            sum.out_of += series->observations[i].out_of;
            sum.cut += series->observations[i].cut;
        }
    }
    if (estimate.sampled == 0) {
        return estimate;
    }
    float *deviations = NULL;
    if (series->metric->form == FORM_PERCENTILE) {
        deviations = ARENA_NEW(arena, float, series->count);
        estimate_percentile(&estimate, series, sum.out_of, estimator, deviations);
    } else {
        if (estimate.min < estimate.max || estimate.sampled < series->count) {
            deviations = ARENA_NEW(arena, float, series->count);
        }
        estimate_ratio(&estimate, series, sum, estimator, deviations);
    }
    for (int i = 0; deviations && i < series->count; i++) {
        deviations[i] = series->observations[i].out_of > 0 ? deviations[i] : NAN;
    }
    estimate.deviations = deviations;
    if (sum.cut > 0) {
        allow_for_cuts(&estimate, series, sum, estimator);
    }
    estimate.value = estimate_round(estimate.value);
    estimate.low = estimate_round(estimate.low);
    estimate.high = estimate_round(estimate.high);
    estimate.min = estimate_round(estimate.min);
    estimate.max = estimate_round(estimate.max);
    return estimate;
}

double estimate_linearised(const struct estimate *estimate, int replication) {
    return estimate->value + (estimate->deviations ? estimate->deviations[replication] : 0);
}

static double pull_of(const struct estimate *estimate, int replication) {
    bool pulls = estimate->deviations && replication < estimate->replications &&
                 !isnan(estimate->deviations[replication]);
    return pulls ? estimate->deviations[replication] : 0;
}

static double correlation_of(const struct estimate *a, const struct estimate *b) {
    double products = 0;
    double squares_a = 0;
    double squares_b = 0;
    for (int i = 0; i < a->replications || i < b->replications; i++) {
        products += pull_of(a, i) * pull_of(b, i);
        squares_a += pull_of(a, i) * pull_of(a, i);
        squares_b += pull_of(b, i) * pull_of(b, i);
    }
    return products == 0 ? 0 : fmax(-1, fmin(1, products / sqrt(squares_a * squares_b)));
}

/* How far an interval reaches from its value. */
struct reach {
    double down, up;
};

/* The most by which one estimate's error can exceed the other's, within the ellipse that holds both
 * errors. Each has one slope upwards and one downwards, so the greatest lies where one error is
 * zero, or at the tangent inside one quadrant. */
static double greatest_excess(struct reach a, struct reach b, double correlation) {
    double greatest = fmax(a.up, b.down) * sqrt(1 - correlation * correlation);
    for (int quadrant = 0; quadrant < 4; quadrant++) {
        bool a_rises = quadrant & 1;
        bool b_rises = quadrant & 2;
        double x = a_rises ? a.up : a.down;
        double y = b_rises ? b.up : b.down;
        double error_a = x - correlation * y;
        double error_b = correlation * x - y;
        if ((a_rises ? error_a >= 0 : error_a <= 0) && (b_rises ? error_b >= 0 : error_b <= 0)) {
            greatest = fmax(greatest, sqrt((x - y) * (x - y) + 2 * (1 - correlation) * x * y));
        }
    }
    return greatest;
}

/* 0 if every pair differs alike, although rounding has left a trace. */
static double excess_beyond_noise(struct reach a, struct reach b, double correlation, double size) {
    double excess = greatest_excess(a, b, correlation);
    return excess <= FIGURE_NOISE * size + REACH_NOISE * (a.down + a.up) ? 0 : excess;
}

/* For two symmetric intervals this is the paired Student interval of the linearised values. Built
 * from the ends, it also keeps a percentile's lopsided reach and the width of Wilson's interval. */
struct interval estimate_difference(const struct estimate *a, const struct estimate *b,
                                    double factor) {
    double value = estimate_gap(a->value, estimate_round(factor * b->value));
    if (isnan(a->low) || isnan(b->low)) {
        return (struct interval){value, NAN, NAN, false};
    }
    struct reach of_a = {a->value - a->low, a->high - a->value};
    struct reach of_b = {factor * (b->value - b->low), factor * (b->high - b->value)};
    double correlation = correlation_of(a, b);
    double size = fabs(a->value) + fabs(factor * b->value);
    return (struct interval){
        value, estimate_round(value - excess_beyond_noise(of_b, of_a, correlation, size)),
        estimate_round(value + excess_beyond_noise(of_a, of_b, correlation, size)), false};
}
