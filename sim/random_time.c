#include "sim/random_time.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_sf_gamma.h>
#include <math.h>
#include <stdbool.h>

/* Newton's method on the logarithms of time and of the nearer tail, where the curve is concave and
 * nearly straight. GSL's own inverse gives up in the far tails and for small shapes. */
static double gamma_quantile(double share, double shape) {
    bool lower = share < 0.5;
    double goal = log(lower ? share : 1 - share);
    /* The CDF lies below x^shape / Gamma(shape + 1), and all but meets it near 0. */
    double bound = (log(share) + gsl_sf_lngamma(shape + 1)) / shape;
    if (bound < -40) {
        return exp(bound);
    }
    double cube_root = 1 - 1 / (9 * shape) + gsl_cdf_ugaussian_Pinv(share) / (3 * sqrt(shape));
    double log_x = cube_root > 0 ? fmax(bound, log(shape) + 3 * log(cube_root)) : bound;
    for (int round = 0; round < 100; round++) {
        double x = exp(log_x);
        double tail = lower ? gsl_cdf_gamma_P(x, shape, 1) : gsl_cdf_gamma_Q(x, shape, 1);
        double slope = exp(shape * log_x - x - gsl_sf_lngamma(shape)) / tail;
        double step = (goal - log(tail)) / (lower ? slope : -slope);
        log_x += fmin(fmax(step, -1), 1);
        if (fabs(step) < 1e-9) {
            break;
        }
    }
    return exp(log_x);
}

/* Straight lines between normal score and log time, continued at both ends. */
static double percentiles_quantile(const struct random_time *time, double share) {
    const struct percentile *from = time->percentiles;
    while (from + 2 < time->percentiles + time->percentile_count && from[1].share < share) {
        from++;
    }
    double first_score = gsl_cdf_ugaussian_Pinv(from[0].share);
    double along = (gsl_cdf_ugaussian_Pinv(share) - first_score) /
                   (gsl_cdf_ugaussian_Pinv(from[1].share) - first_score);
    return (double)from[0].time * pow((double)from[1].time / (double)from[0].time, along);
}

static double uncapped_quantile(const struct random_time *time, double share) {
    double scale = (double)time->time;
    switch (time->kind) {
    case RANDOM_CONSTANT:
        break;
    case RANDOM_UNIFORM:
        return scale + share * (double)(time->upper - time->time);
    case RANDOM_EXPONENTIAL:
        return gsl_cdf_exponential_Pinv(share, scale);
    case RANDOM_LOGNORMAL:
        return scale > 0 ? scale * gsl_cdf_lognormal_Pinv(share, 0, time->shape) : 0;
    case RANDOM_GAMMA:
        return scale / time->shape * gamma_quantile(share, time->shape);
    case RANDOM_PARETO:
        return scale > 0 ? gsl_cdf_pareto_Pinv(share, time->shape, scale) : 0;
    case RANDOM_PERCENTILES:
        return percentiles_quantile(time, share);
    }
    return scale;
}

double random_time_quantile(const struct random_time *time, double share) {
    return fmin(uncapped_quantile(time, share), (double)TIME_LONGEST);
}

double random_time_mean(const struct random_time *time, sim_time cap) {
    if (time->kind == RANDOM_CONSTANT) {
        return (double)time_min(time->time, cap);
    }
    /* A sum over evenly spaced normal scores, which resolves the tails. */
    enum { STEPS_PER_SCORE = 16, FARTHEST_SCORE = 7 };
    double sum = 0;
    double weights = 0;
    for (int i = -FARTHEST_SCORE * STEPS_PER_SCORE; i <= FARTHEST_SCORE * STEPS_PER_SCORE; i++) {
        double score = (double)i / STEPS_PER_SCORE;
        double weight = exp(-score * score / 2);
        sum += weight * fmin(random_time_quantile(time, gsl_cdf_ugaussian_P(score)), (double)cap);
        weights += weight;
    }
    return sum / weights;
}

double random_time_share_from(const struct random_time *random, sim_time time) {
    double below = 0;
    double above = 1;
    for (int halving = 0; halving < 40; halving++) {
        double middle = (below + above) / 2;
        *(random_time_quantile(random, middle) < (double)time ? &below : &above) = middle;
    }
    return above == 1 ? 0 : 1 - below;
}
