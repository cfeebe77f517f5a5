/* Where samples are recorded. A slice is all the time with the same faults and phases in force; a
 * sample goes once into its slice's meter, and a suffix is the sum of the slices that it selects.
 */
#ifndef MODELS_MEASURE_METERS_H
#define MODELS_MEASURE_METERS_H

#include "models/measurements.h"
#include "models/suffix.h"
#include "sim/hints.h"

/* Unlike a tally, it has times in nanoseconds, keeps ok samples out of SAMPLES_ALL, and lacks the
 * totals that follow from others. A flow's TOTAL_ON_TIME and TOTAL_COMPLETED count only the misses,
 * downwards, so that a request that goes well touches neither. TOTAL_COST counts the calls
 * that are paid for. TOTAL_PLACED is how far it lies from a provider's calls, or from those who
 * came for one of a pool's workers. */
struct meter {
    double totals[TOTAL_COUNT];
    struct histogram samples[SAMPLES_COUNT];
    bool *selected; /* by each suffix that its thing keeps */
    int slices;     /* that share it, as they differ only in other suffixes */
    struct meter *older;
};

/* One thing's. */
struct meter_list {
    int suffix_count;
    int *suffixes; /* that it keeps */
    struct meter *newest, *spare;
};

struct slice {
    bool *selected; /* by each suffix */
    sim_time counted_time;
    sim_time left_at; /* TIME_NEVER while it may be needed */
    struct slice *older;
    struct meter *meters[]; /* one for each thing */
};

struct meters {
    /* Indexed by whether the work is counted. No suffix selects the first, so that the code that
     * records need not ask. */
    struct slice *present[2];
    bool counting;      /* from warmup to duration */
    struct slice *bare; /* for figures that take no suffix */

    const struct scenario *scenario;
    struct suffix_list suffixes;
    struct meter_list *things;
    struct slice *newest;
    int slice_count;
    struct slice *spare;
    int tidy_at_count;
    struct measurements result;
    struct arena folded; /* the result's histograms, as far as they are known */
    struct arena *arena;
};

void meters_open(struct meters *meters, const struct scenario *scenario, struct arena *arena);

/* Makes present the slice that these suffixes select. */
void meters_enter(struct meters *meters, const bool *selected, sim_time now);

/* With many independent faults, new slices keep coming. Tidying keeps memory flat: it sums up
 * and reuses those that were left before `oldest`, when the oldest counted work arrived. */
bool meters_need_tidying(const struct meters *meters);
void meters_tidy(struct meters *meters, sim_time oldest);

/* A peak is no sum of slices, so it goes straight to the suffixes that select the present. */
void meters_raise_peak(struct meters *meters, int thing, enum total total, double level);

/* Divides a thing's total, as far as it has been recorded, under every suffix. */
void meters_divide(struct meters *meters, int thing, enum total total, double divisor);

/* Sums everything up into measurements that the caller owns, and frees the rest. */
struct measurements meters_close(struct meters *meters);

/* For figures that see whatever happens from warmup to duration, counted work or not. */
static inline struct meter *meters_by_clock(const struct meters *meters, int thing) {
    return meters->present[meters->counting]->meters[thing];
}

/* A sample that `is_cut` would have been longer, had the run gone on. */
static inline void meter_add_sample(struct meter *meter, sim_time sample, bool is_cut) {
    if (USUALLY(sample != 0)) {
        meter->totals[TOTAL_SAMPLE_TIME] += (double)sample;
    }
    histogram_add(&meter->samples[SAMPLES_ALL], sample);
    if (is_cut) {
        histogram_add(&meter->samples[SAMPLES_CUT], sample);
    }
}

#endif
