#ifndef SIM_TIME_H
#define SIM_TIME_H

#include <stdint.h>

/* Virtual time, or a length of it, in nanoseconds. */
typedef int64_t sim_time;

#define TIME_MICROSECOND INT64_C(1000)
#define TIME_MILLISECOND INT64_C(1000000)
#define TIME_SECOND INT64_C(1000000000)
#define TIME_MINUTE (60 * TIME_SECOND)
#define TIME_HOUR (60 * TIME_MINUTE)

/* No setting or draw is longer (about 11 years), so sums of a few times cannot overflow. */
#define TIME_LONGEST (100000 * TIME_HOUR)

/* What `none` means for a timeout, a deadline or a cap. Add to it only with time_after. */
#define TIME_NEVER INT64_MAX

static inline sim_time time_after(sim_time start, sim_time length) {
    return length == TIME_NEVER ? TIME_NEVER : start + length;
}

static inline sim_time time_min(sim_time a, sim_time b) {
    return a < b ? a : b;
}

static inline sim_time time_max(sim_time a, sim_time b) {
    return a > b ? a : b;
}

/* The start of the second in which `time` lies. */
static inline sim_time time_whole_second(sim_time time) {
    return time - time % TIME_SECOND;
}

static inline double time_seconds(sim_time time) {
    return (double)time / (double)TIME_SECOND;
}

/* Rounds a computed length, which must not be negative, and caps it at TIME_LONGEST. */
static inline sim_time time_round(double nanoseconds) {
    double rounded = nanoseconds + 0.5;
    return (sim_time)(rounded < (double)TIME_LONGEST ? rounded : (double)TIME_LONGEST);
}

static inline sim_time time_of_seconds(double seconds) {
    return time_round(seconds * (double)TIME_SECOND);
}

#endif
