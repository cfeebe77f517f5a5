#include "sim/histogram.h"

#include <assert.h>
#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

#include "sim/memory.h"

/* A sample as a double already has its parts in order: the octave, the bucket, and 32 bits of
 * position within that. */
enum {
    FRACTION_BITS = 52,
    EXPONENT_BIAS = 1023,
    BUCKET_BITS = 8,
    BUCKET_SHIFT = FRACTION_BITS - BUCKET_BITS,
    POSITION_SHIFT = BUCKET_SHIFT - 32,
    ROW = 8,
};

_Static_assert(HISTOGRAM_BUCKETS == 1 << BUCKET_BITS, "a bucket is so many bits");
_Static_assert(FLT_RADIX == 2 && DBL_MANT_DIG == FRACTION_BITS + 1, "doubles are IEEE 754");

struct bucket {
    uint64_t count;
    uint32_t highest;
    uint32_t lowest_inverted; /* so that a zeroed bucket is empty */
};

struct histogram_octave {
    struct bucket buckets[HISTOGRAM_BUCKETS];
    bool row_used[HISTOGRAM_BUCKETS / ROW]; /* spares short runs a look at every bucket */
};

union sample {
    double time;
    uint64_t bits;
};

static inline uint64_t bits_of(sim_time time) {
    return (union sample){.time = (double)time}.bits;
}

static sim_time sample_at(int octave, int bucket, uint32_t position) {
    uint64_t bits = (uint64_t)(octave + EXPONENT_BIAS) << FRACTION_BITS |
                    (uint64_t)bucket << BUCKET_SHIFT | (uint64_t)position << POSITION_SHIFT;
    return (sim_time)(union sample){.bits = bits}.time;
}

__attribute__((noinline)) static struct histogram_octave *
add_octave(struct histogram_octave **place) {
    return *place = memory_alloc(1, sizeof **place);
}

static inline void add_range(struct histogram *histogram, sim_time lowest, sim_time highest,
                             uint64_t count) {
    if (lowest == 0) {
        histogram->zeros += count;
        return;
    }
    uint64_t bits = bits_of(lowest);
    struct histogram_octave **place = &histogram->octaves[(bits >> FRACTION_BITS) - EXPONENT_BIAS];
    struct histogram_octave *octave = *place ? *place : add_octave(place);
    size_t index = (bits >> BUCKET_SHIFT) % HISTOGRAM_BUCKETS;
    struct bucket *bucket = &octave->buckets[index];
    uint32_t high = (uint32_t)(bits_of(highest) >> POSITION_SHIFT);
    uint32_t low_inverted = ~(uint32_t)(bits >> POSITION_SHIFT);
    bucket->count += count;
    bucket->highest = high > bucket->highest ? high : bucket->highest;
    bucket->lowest_inverted =
        low_inverted > bucket->lowest_inverted ? low_inverted : bucket->lowest_inverted;
    octave->row_used[index / ROW] = true;
}

void histogram_add(struct histogram *histogram, sim_time sample) {
    add_range(histogram, sample, sample, 1);
}

void histogram_merge(struct histogram *histogram, const struct frozen_histogram *samples) {
    uint64_t rank = 0;
    for (size_t i = 0; i < samples->bucket_count; i++) {
        const struct frozen_bucket *bucket = &samples->buckets[i];
        add_range(histogram, bucket->lowest, bucket->highest, bucket->rank - rank);
        rank = bucket->rank;
    }
}

static size_t count_used(const struct histogram_octave *octave) {
    size_t count = 0;
    for (int row = 0; octave && row < HISTOGRAM_BUCKETS / ROW; row++) {
        for (int index = row * ROW; octave->row_used[row] && index < (row + 1) * ROW; index++) {
            count += octave->buckets[index].count > 0;
        }
    }
    return count;
}

/* Appends the octave's buckets at `next`, and returns where that ends. */
static struct frozen_bucket *empty_octave(struct histogram_octave *octave, int power,
                                          struct frozen_bucket *next, uint64_t *rank) {
    for (int row = 0; octave && row < HISTOGRAM_BUCKETS / ROW; row++) {
        for (int index = row * ROW; octave->row_used[row] && index < (row + 1) * ROW; index++) {
            struct bucket *bucket = &octave->buckets[index];
            if (bucket->count > 0) {
                *rank += bucket->count;
                *next++ = (struct frozen_bucket){sample_at(power, index, ~bucket->lowest_inverted),
                                                 sample_at(power, index, bucket->highest), *rank};
                *bucket = (struct bucket){0};
            }
        }
        octave->row_used[row] = false;
    }
    return next;
}

struct frozen_histogram histogram_freeze(struct histogram *histogram, struct arena *arena) {
    size_t count = histogram->zeros > 0;
    for (int power = 0; power < HISTOGRAM_OCTAVES; power++) {
        count += count_used(histogram->octaves[power]);
    }
    if (count == 0) {
        return (struct frozen_histogram){0};
    }
    struct frozen_bucket *first = ARENA_NEW(arena, struct frozen_bucket, count);
    struct frozen_bucket *next = first;
    uint64_t rank = histogram->zeros;
    if (rank > 0) {
        *next++ = (struct frozen_bucket){0, 0, rank};
        histogram->zeros = 0;
    }
    for (int power = 0; power < HISTOGRAM_OCTAVES; power++) {
        next = empty_octave(histogram->octaves[power], power, next, &rank);
    }
    return (struct frozen_histogram){count, first};
}

void histogram_release(struct histogram *histogram) {
    for (int octave = 0; octave < HISTOGRAM_OCTAVES; octave++) {
        free(histogram->octaves[octave]);
    }
    *histogram = (struct histogram){0};
}

uint64_t frozen_count(const struct frozen_histogram *samples) {
    return samples->bucket_count ? samples->buckets[samples->bucket_count - 1].rank : 0;
}

static uint64_t rank_before(const struct frozen_histogram *samples, size_t index) {
    return index ? samples->buckets[index - 1].rank : 0;
}

sim_time frozen_percentile(const struct frozen_histogram *samples, double share) {
    double count = (double)frozen_count(samples);
    assert(count > 0);
    /* The slack keeps a product such as 0.95 * 20 from rounding up past a whole rank. */
    uint64_t rank = (uint64_t)fmin(fmax(ceil(share * count * (1 - 1e-14)), 1), count);
    size_t low = 0;
    for (size_t high = samples->bucket_count - 1; low < high;) {
        size_t middle = (low + high) / 2;
        if (samples->buckets[middle].rank < rank) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    const struct frozen_bucket *bucket = &samples->buckets[low];
    uint64_t first = rank_before(samples, low) + 1;
    if (rank == bucket->rank) {
        return bucket->highest;
    }
    double along = (double)(rank - first) / (double)(bucket->rank - first);
    return bucket->lowest + (sim_time)(along * (double)(bucket->highest - bucket->lowest));
}

double frozen_count_up_to(const struct frozen_histogram *samples, sim_time time) {
    size_t low = 0;
    for (size_t high = samples->bucket_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (samples->buckets[middle].highest <= time) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    double before = (double)rank_before(samples, low);
    if (low == samples->bucket_count || time < samples->buckets[low].lowest) {
        return before;
    }
    const struct frozen_bucket *bucket = &samples->buckets[low];
    double along = (double)(time - bucket->lowest) / (double)(bucket->highest - bucket->lowest);
    return before + 1 + along * ((double)bucket->rank - before - 1);
}
