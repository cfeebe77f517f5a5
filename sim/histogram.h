/* Histograms of times that merge exactly. Each power of two has 256 buckets, and a bucket remembers
 * its lowest and highest sample, so a percentile is within 0.4%, and exact where samples repeat one
 * value, as at a timeout. */
#ifndef SIM_HISTOGRAM_H
#define SIM_HISTOGRAM_H

#include <stddef.h>
#include <stdint.h>

#include "sim/arena.h"
#include "sim/time.h"

enum { HISTOGRAM_OCTAVES = 63, HISTOGRAM_BUCKET_BITS = 8, HISTOGRAM_BUCKETS = 256 };

/* Positions are the 32 bits of a sample that follow those which chose its bucket. */
struct histogram_bucket {
    uint64_t count;
    uint32_t highest;
    uint32_t lowest_inverted; /* so that a zeroed bucket is empty */
};

struct histogram_octave {
    uint64_t used[HISTOGRAM_BUCKETS / 64]; /* a bit for each bucket with samples */
    struct histogram_bucket buckets[HISTOGRAM_BUCKETS];
};

/* A zeroed struct is empty. */
struct histogram {
    uint64_t zeros;
    struct histogram_octave *octaves[HISTOGRAM_OCTAVES]; /* allocated at first use */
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

uint64_t frozen_count(const struct frozen_histogram *samples);

/* The nearest-rank percentile; 0 and less give the minimum, 1 and more the maximum. There must be a
 * sample. Within a bucket, samples are taken as evenly spaced. */
sim_time frozen_percentile(const struct frozen_histogram *samples, double share);

/* How many samples are at most `time`; fractional inside a bucket. */
double frozen_count_up_to(const struct frozen_histogram *samples, sim_time time);

#endif
