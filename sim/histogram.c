#include "sim/histogram.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

#include "sim/memory.h"

enum {
    BUCKET_SHIFT = 63 - HISTOGRAM_BUCKET_BITS,
    POSITION_SHIFT = BUCKET_SHIFT - 32,
    USED_WORDS = HISTOGRAM_BUCKETS / 64,
};

static inline int octave_of(sim_time sample) {
    return 63 ^ __builtin_clzll((uint64_t)sample);
}

/* The sample with its highest bit at the top. */
static inline uint64_t normalised(sim_time sample) {
    return (uint64_t)sample << __builtin_clzll((uint64_t)sample);
}

static sim_time sample_at(int octave, int bucket, uint32_t position) {
    uint64_t bits = ((uint64_t)(HISTOGRAM_BUCKETS + bucket) << BUCKET_SHIFT) |
                    ((uint64_t)position << POSITION_SHIFT);
    return (sim_time)(bits >> (63 - octave));
}

__attribute__((noinline)) static struct histogram_octave *add_octave(struct histogram *histogram,
                                                                     int octave) {
    return histogram->octaves[octave] = memory_alloc(1, sizeof(struct histogram_octave));
}

static inline void add_range(struct histogram *histogram, sim_time lowest, sim_time highest,
                             uint64_t count) {
    if (lowest == 0) {
        histogram->zeros += count;
        return;
    }
    struct histogram_octave *octave = histogram->octaves[octave_of(lowest)];
    octave = octave ? octave : add_octave(histogram, octave_of(lowest));
    unsigned index = (normalised(lowest) >> BUCKET_SHIFT) % HISTOGRAM_BUCKETS;
    struct histogram_bucket *bucket = &octave->buckets[index];
    octave->used[index / 64] |= UINT64_C(1) << (index % 64);
    uint32_t high = (uint32_t)(normalised(highest) >> POSITION_SHIFT);
    uint32_t low_inverted = ~(uint32_t)(normalised(lowest) >> POSITION_SHIFT);
    bucket->count += count;
    bucket->highest = high > bucket->highest ? high : bucket->highest;
    bucket->lowest_inverted =
        low_inverted > bucket->lowest_inverted ? low_inverted : bucket->lowest_inverted;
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

static size_t used_buckets(const struct histogram *histogram) {
    size_t count = histogram->zeros > 0;
    for (int octave = 0; octave < HISTOGRAM_OCTAVES; octave++) {
        for (int word = 0; histogram->octaves[octave] && word < USED_WORDS; word++) {
            count += __builtin_popcountll(histogram->octaves[octave]->used[word]);
        }
    }
    return count;
}

struct frozen_histogram histogram_freeze(struct histogram *histogram, struct arena *arena) {
    size_t count = used_buckets(histogram);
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
    for (int octave = 0; octave < HISTOGRAM_OCTAVES; octave++) {
        struct histogram_octave *page = histogram->octaves[octave];
        for (int word = 0; page && word < USED_WORDS; word++) {
            for (; page->used[word]; page->used[word] &= page->used[word] - 1) {
                int index = 64 * word + __builtin_ctzll(page->used[word]);
                struct histogram_bucket *bucket = &page->buckets[index];
                rank += bucket->count;
                *next++ = (struct frozen_bucket){sample_at(octave, index, ~bucket->lowest_inverted),
                                                 sample_at(octave, index, bucket->highest), rank};
                *bucket = (struct histogram_bucket){0};
            }
        }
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
