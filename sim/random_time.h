/* The description of a random length of time. distribution.h draws from it. */
#ifndef SIM_RANDOM_TIME_H
#define SIM_RANDOM_TIME_H

#include "sim/time.h"

enum { RANDOM_TIME_MAX_PERCENTILES = 16 };

/* The gamma distribution is only tested between these shapes. */
#define RANDOM_TIME_MIN_GAMMA_SHAPE 0.01
#define RANDOM_TIME_MAX_GAMMA_SHAPE 10000.0

enum random_time_kind {
    RANDOM_CONSTANT,    /* time */
    RANDOM_UNIFORM,     /* from time to upper */
    RANDOM_EXPONENTIAL, /* time is the mean */
    RANDOM_LOGNORMAL,   /* time is the median, shape is sigma >= 0 */
    RANDOM_GAMMA,       /* time is the mean */
    RANDOM_PARETO,      /* time is the minimum, shape > 0 */
    RANDOM_PERCENTILES,
};

struct percentile {
    double share;  /* in (0, 1), rising */
    sim_time time; /* positive, never falling */
};

/* A zeroed struct is the constant 0. */
struct random_time {
    enum random_time_kind kind;
    int percentile_count; /* 2 or more for RANDOM_PERCENTILES */
    sim_time time;
    sim_time upper;
    double shape;
    struct percentile percentiles[RANDOM_TIME_MAX_PERCENTILES];
};

/* Nanoseconds below which `share` of the draws fall; share is in (0, 1). These two use libm, whose
 * last digits differ between machines: round what they give before it reaches a result. */
double random_time_quantile(const struct random_time *time, double share);

/* Nanoseconds: the mean of the draws, each cut at `cap` (TIME_NEVER for no cut). */
double random_time_mean(const struct random_time *time, sim_time cap);

/* The share of the draws that are `time` or longer. */
double random_time_share_from(const struct random_time *random, sim_time time);

#endif
