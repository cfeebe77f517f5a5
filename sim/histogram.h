/* Histograms of times that merge exactly. Each power of two has 256 buckets, and a bucket remembers
 * its lowest and highest sample, so a percentile is within 0.4%, and exact where samples repeat one
 * value, as at a timeout. */
#ifndef SIM_HISTOGRAM_H
#define SIM_HISTOGRAM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "sim/arena.h"
#include "sim/time.h"

enum { HISTOGRAM_OCTAVES = 64, HISTOGRAM_BUCKETS = 256 };

/* A zeroed struct is empty. */
struct histogram {
    uint64_t zeros;
    /* Samples wait here, and enter their buckets in one loop, in which the cache misses overlap. */
    double *next, *end;
    struct histogram_store *store; /* null until a positive sample comes */
};

struct frozen_bucket {
    sim_time lowest, highest;
    uint64_t rank; /* samples in this bucket and all before it */
};

/* The buckets with samples, in rising order. A zeroed struct is empty. */
struct frozen_histogram {
    size_t bucket_count;
    const struct frozen_bucket *buckets;
};

/* `sample` must not be negative. */
void histogram_add(struct histogram *histogram, sim_time sample);
void histogram_merge(struct histogram *histogram, const struct frozen_histogram *samples);

/* Moves the samples into `arena`. The histogram is then empty, and keeps its memory for reuse. */
struct frozen_histogram histogram_freeze(struct histogram *histogram, struct arena *arena);
void histogram_release(struct histogram *histogram);

/* The samples of both, in `arena`. For two, this is quicker than merging and freezing. */
struct frozen_histogram frozen_sum(const struct frozen_histogram *a,
                                   const struct frozen_histogram *b, struct arena *arena);

uint64_t frozen_count(const struct frozen_histogram *samples);

/* The nearest-rank percentile; 0 and less give the minimum, 1 and more the maximum. There must be a
 * sample. Within a bucket, samples are taken as evenly spaced. */
sim_time frozen_percentile(const struct frozen_histogram *samples, double share);

/* How many samples are at most `time`; fractional inside a bucket. */
double frozen_count_up_to(const struct frozen_histogram *samples, sim_time time);

/* Whether that count is only a guess, as `time` is inside a bucket that was joined from several. */
bool frozen_is_joined_at(const struct frozen_histogram *samples, sim_time time);

#endif
