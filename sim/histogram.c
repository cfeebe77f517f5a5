#include "sim/histogram.h"

#include <assert.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "sim/hints.h"
#include "sim/memory.h"

/* A sample as a double already has its parts in order: the octave, the bucket, and 32 bits of
 * position within that. */
enum {
    FRACTION_BITS = 52,
    EXPONENT_BIAS = 1023,
    BUCKET_BITS = 8,
    BUCKET_SHIFT = FRACTION_BITS - BUCKET_BITS,
    POSITION_SHIFT = BUCKET_SHIFT - 32,
    WAITING_SAMPLES = 128,
};

_Static_assert(HISTOGRAM_BUCKETS == 1 << BUCKET_BITS, "a bucket is so many bits");
_Static_assert(FLT_RADIX == 2 && DBL_MANT_DIG == FRACTION_BITS + 1, "doubles are IEEE 754");

struct histogram_bucket {
    uint64_t count;
    uint32_t highest;
    uint32_t lowest_inverted; /* so that a zeroed bucket is empty */
};

struct histogram_octave {
    struct histogram_bucket buckets[HISTOGRAM_BUCKETS];
    bool used[HISTOGRAM_BUCKETS]; /* spares a look at all the buckets */
};

/* Apart from the histogram, since a large system has many that stay empty. */
struct histogram_store {
    uint64_t allocated;                                  /* a bit for each octave */
    struct histogram_octave *octaves[HISTOGRAM_OCTAVES]; /* allocated at first use */
    double waiting[WAITING_SAMPLES];
};

union sample {
    double time;
    uint64_t bits;
};

static inline uint64_t bits_of(double time) {
    return (union sample){.time = time}.bits;
}

static sim_time sample_at(int octave, int bucket, uint32_t position) {
    uint64_t bits = (uint64_t)(octave + EXPONENT_BIAS) << FRACTION_BITS |
                    (uint64_t)bucket << BUCKET_SHIFT | (uint64_t)position << POSITION_SHIFT;
    return (sim_time)(union sample){.bits = bits}.time;
}

__attribute__((noinline)) static struct histogram_octave *add_octave(struct histogram_store *store,
                                                                     uint64_t power) {
    store->allocated |= UINT64_C(1) << power;
    return store->octaves[power] = memory_alloc(1, sizeof(struct histogram_octave));
}

/* For a positive sample, which the caller must put there. */
static inline struct histogram_bucket *claim_bucket(struct histogram_store *store, uint64_t bits) {
    uint64_t power = (bits >> FRACTION_BITS) - EXPONENT_BIAS;
    struct histogram_octave *octave = store->octaves[power];
    octave = RARELY(!octave) ? add_octave(store, power) : octave;
    size_t index = (bits >> BUCKET_SHIFT) % HISTOGRAM_BUCKETS;
    octave->used[index] = true;
    return &octave->buckets[index];
}

static inline uint32_t position_of(uint64_t bits) {
    return (uint32_t)(bits >> POSITION_SHIFT);
}

static inline void fill(struct histogram_bucket *bucket, uint32_t lowest, uint32_t highest,
                        uint64_t count) {
    bucket->count += count;
    bucket->highest = highest > bucket->highest ? highest : bucket->highest;
    bucket->lowest_inverted = ~lowest > bucket->lowest_inverted ? ~lowest : bucket->lowest_inverted;
}

/* Afterwards it has a store, and no sample waits. */
__attribute__((noinline)) static void make_room(struct histogram *histogram) {
    if (!histogram->store) {
        histogram->store = memory_alloc(1, sizeof *histogram->store);
        histogram->next = histogram->store->waiting;
        histogram->end = histogram->next + WAITING_SAMPLES;
    }
    struct histogram_store *store = histogram->store;
    for (const double *sample = store->waiting; sample < histogram->next; sample++) {
        uint64_t bits = bits_of(*sample);
        fill(claim_bucket(store, bits), position_of(bits), position_of(bits), 1);
    }
    histogram->next = store->waiting;
}

void histogram_add(struct histogram *histogram, sim_time sample) {
    if (RARELY(sample == 0)) {
        histogram->zeros++;
        return;
    }
    if (RARELY(histogram->next == histogram->end)) {
        make_room(histogram);
    }
    *histogram->next++ = (double)sample;
}

void histogram_merge(struct histogram *histogram, const struct frozen_histogram *samples) {
    if (samples->bucket_count > 0) {
        make_room(histogram);
    }
    uint64_t rank = 0;
    for (size_t i = 0; i < samples->bucket_count; i++) {
        const struct frozen_bucket *bucket = &samples->buckets[i];
        if (bucket->lowest == 0) {
            histogram->zeros += bucket->rank;
        } else {
            uint64_t lowest = bits_of((double)bucket->lowest);
            fill(claim_bucket(histogram->store, lowest), position_of(lowest),
                 position_of(bits_of((double)bucket->highest)), bucket->rank - rank);
        }
        rank = bucket->rank;
    }
}

/* A bit for each bucket in use, of the 64 from `64 * word` on. */
static uint64_t used_bits(const struct histogram_octave *octave, int word) {
    /* Multiplying by this gathers eight flags, in the order of memory, into the top byte. */
    static const union {
        uint8_t bytes[8];
        uint64_t factor;
    } gather = {{128, 64, 32, 16, 8, 4, 2, 1}};
    uint64_t bits = 0;
    for (int first = 0; first < 64; first += 8) {
        uint64_t flags = 0;
        memcpy(&flags, &octave->used[64 * word + first], sizeof flags);
        bits |= flags * gather.factor >> 56 << first;
    }
    return bits;
}

static size_t count_used(const struct histogram_octave *octave) {
    size_t count = 0;
    for (int word = 0; word < HISTOGRAM_BUCKETS / 64; word++) {
        count += __builtin_popcountll(used_bits(octave, word));
    }
    return count;
}

/* Appends the octave's buckets at `next`, and returns where that ends. */
static struct frozen_bucket *empty_octave(struct histogram_octave *octave, int power,
                                          struct frozen_bucket *next, uint64_t *rank) {
    for (int word = 0; word < HISTOGRAM_BUCKETS / 64; word++) {
        for (uint64_t left = used_bits(octave, word); left; left &= left - 1) {
            int index = 64 * word + __builtin_ctzll(left);
            struct histogram_bucket *bucket = &octave->buckets[index];
            *rank += bucket->count;
            *next++ = (struct frozen_bucket){sample_at(power, index, ~bucket->lowest_inverted),
                                             sample_at(power, index, bucket->highest), *rank};
            *bucket = (struct histogram_bucket){0};
            octave->used[index] = false;
        }
    }
    return next;
}

static uint64_t octaves_of(const struct histogram *histogram) {
    return histogram->store ? histogram->store->allocated : 0;
}

struct frozen_histogram histogram_freeze(struct histogram *histogram, struct arena *arena) {
    if (histogram->store) {
        make_room(histogram);
    }
    size_t count = histogram->zeros > 0;
    for (uint64_t left = octaves_of(histogram); left; left &= left - 1) {
        count += count_used(histogram->store->octaves[__builtin_ctzll(left)]);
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
    for (uint64_t left = octaves_of(histogram); left; left &= left - 1) {
        int power = __builtin_ctzll(left);
        next = empty_octave(histogram->store->octaves[power], power, next, &rank);
    }
    return (struct frozen_histogram){count, first};
}

void histogram_release(struct histogram *histogram) {
    for (uint64_t left = octaves_of(histogram); left; left &= left - 1) {
        free(histogram->store->octaves[__builtin_ctzll(left)]);
    }
    free(histogram->store);
    *histogram = (struct histogram){0};
}

uint64_t frozen_count(const struct frozen_histogram *samples) {
    return samples->bucket_count ? samples->buckets[samples->bucket_count - 1].rank : 0;
}

static uint64_t rank_before(const struct frozen_histogram *samples, size_t index) {
    return index ? samples->buckets[index - 1].rank : 0;
}

/* Which bucket it is, in rising order; the highest number if there is none. */
static uint64_t number_of(const struct frozen_histogram *samples, size_t index) {
    return index < samples->bucket_count
               ? bits_of((double)samples->buckets[index].lowest) >> BUCKET_SHIFT
               : UINT64_MAX;
}

struct frozen_histogram frozen_sum(const struct frozen_histogram *a,
                                   const struct frozen_histogram *b, struct arena *arena) {
    size_t count = 0;
    struct frozen_bucket *sum =
        ARENA_NEW(arena, struct frozen_bucket, a->bucket_count + b->bucket_count);
    for (size_t i = 0, j = 0; i < a->bucket_count || j < b->bucket_count; count++) {
        uint64_t of_a = number_of(a, i), of_b = number_of(b, j);
        const struct frozen_bucket *one = of_a <= of_b ? &a->buckets[i++] : &b->buckets[j++];
        const struct frozen_bucket *other = of_a == of_b ? &b->buckets[j++] : one;
        sum[count] = (struct frozen_bucket){time_min(one->lowest, other->lowest),
                                            time_max(one->highest, other->highest),
                                            rank_before(a, i) + rank_before(b, j)};
    }
    return (struct frozen_histogram){count, sum};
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

static size_t first_beyond(const struct frozen_histogram *samples, sim_time time) {
    size_t low = 0;
    for (size_t high = samples->bucket_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (samples->buckets[middle].highest <= time) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

double frozen_count_up_to(const struct frozen_histogram *samples, sim_time time) {
    size_t low = first_beyond(samples, time);
    double before = (double)rank_before(samples, low);
    if (low == samples->bucket_count || time < samples->buckets[low].lowest) {
        return before;
    }
    const struct frozen_bucket *bucket = &samples->buckets[low];
    double along = (double)(time - bucket->lowest) / (double)(bucket->highest - bucket->lowest);
    return before + 1 + along * ((double)bucket->rank - before - 1);
}

bool frozen_is_joined_at(const struct frozen_histogram *samples, sim_time time) {
    size_t index = first_beyond(samples, time);
    if (index == samples->bucket_count || time < samples->buckets[index].lowest) {
        return false;
    }
    const struct frozen_bucket *bucket = &samples->buckets[index];
    return bits_of((double)bucket->lowest) >> BUCKET_SHIFT !=
           bits_of((double)bucket->highest) >> BUCKET_SHIFT;
}
