#include "lab/study/digest.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

#include "lab/results/packing.h"
#include "lab/spec/metrics.h"
#include "sim/memory.h"

/* How far a pooled percentile may still move, in its standard errors. */
#define ROOM 7.0

enum { MOST_RANKS = 4, THINNED_KINDS = SAMPLES_OK + 1 };

struct time_span {
    sim_time from, to;
};

/* The same histogram of every replication. */
struct pooled_samples {
    GBytes *packed; /* or null */
    /* For each rank: the sum of the squares of how many more samples each replication had up to
     * that percentile than its share. */
    double squares[MOST_RANKS];
    struct time_span likely[MOST_RANKS];
};

/* The same tally of every replication. */
struct tally_column {
    int place; /* among the tallies */
    struct pooled_samples pooled[THINNED_KINDS];
};

struct digest {
    int rank_count;
    double ranks[MOST_RANKS];
    int column_count;
    struct tally_column *columns;
    int count, packed_count;
    struct measurements *whole; /* by replication; zeroed once it is packed */
    size_t whole_bytes, most_whole_bytes;
    GBytes **rows;    /* by replication */
    uint32_t *starts; /* of each column, in one row after the other */
    struct arena arena;
};

static void list_ranks(struct digest *digest) {
    for (int row = 0; row < metric_table_count; row++) {
        bool is_new = metric_table[row].form == FORM_PERCENTILE;
        for (int i = 0; i < digest->rank_count; i++) {
            is_new &= digest->ranks[i] != metric_table[row].rank;
        }
        if (is_new) {
            assert(digest->rank_count < MOST_RANKS);
            digest->ranks[digest->rank_count++] = metric_table[row].rank;
        }
    }
}

size_t measurements_bytes(const struct measurements *measurements) {
    int places = measurements->thing_count * measurements->suffix_count;
    size_t bytes = places * sizeof(struct tally *);
    for (int i = 0; i < places; i++) {
        const struct tally *tally = measurements->tallies[i];
        for (int kind = 0; tally && kind < SAMPLES_COUNT; kind++) {
            bytes += tally->samples[kind].bucket_count * sizeof(struct frozen_bucket);
        }
        bytes += tally ? sizeof *tally : 0;
    }
    return bytes;
}

struct digest *digest_open(const struct measurements *sample, int count, size_t budget) {
    if (measurements_bytes(sample) * count <= budget) {
        return NULL;
    }
    struct digest *digest = memory_alloc(1, sizeof *digest);
    list_ranks(digest);
    digest->most_whole_bytes = budget / 4;
    int places = sample->thing_count * sample->suffix_count;
    for (int i = 0; i < places; i++) {
        digest->column_count += sample->tallies[i] != NULL;
    }
    digest->columns = ARENA_NEW(&digest->arena, struct tally_column, digest->column_count);
    for (int i = 0, next = 0; i < places; i++) {
        if (sample->tallies[i]) {
            digest->columns[next++].place = i;
        }
    }
    digest->whole = ARENA_NEW(&digest->arena, struct measurements, count);
    digest->rows = ARENA_NEW(&digest->arena, GBytes *, count);
    digest->starts = ARENA_NEW(&digest->arena, uint32_t, (size_t)count * digest->column_count);
    return digest;
}

void digest_free(struct digest *digest) {
    if (!digest) {
        return;
    }
    for (int i = 0; i < digest->count; i++) {
        arena_release(&digest->whole[i].arena);
        g_bytes_unref(digest->rows[i]);
    }
    for (int i = 0; i < digest->column_count * THINNED_KINDS; i++) {
        g_bytes_unref(digest->columns[i / THINNED_KINDS].pooled[i % THINNED_KINDS].packed);
    }
    arena_release(&digest->arena);
    free(digest);
}

static struct unpacker unpacker_of(GBytes *bytes, size_t start) {
    size_t size = 0;
    const uint8_t *data = g_bytes_get_data(bytes, &size);
    return (struct unpacker){data + start, data + size, false};
}

static struct frozen_histogram unpack_pooled(const struct pooled_samples *pooled,
                                             struct arena *arena) {
    if (!pooled->packed) {
        return (struct frozen_histogram){0};
    }
    struct unpacker unpacker = unpacker_of(pooled->packed, 0);
    return unpack_histogram(&unpacker, arena);
}

static const struct frozen_histogram *whole_samples(const struct digest *digest, int replication,
                                                    const struct tally_column *column, int kind) {
    return &digest->whole[replication].tallies[column->place]->samples[kind];
}

/* The standard error is that of the percentile's interval, or of independent samples if that is
 * more. */
static void guess_percentiles(const struct digest *digest, struct tally_column *column, int kind,
                              const struct frozen_histogram *all) {
    struct pooled_samples *pooled = &column->pooled[kind];
    double count = (double)frozen_count(all);
    for (int i = 0; i < digest->rank_count; i++) {
        double rank = digest->ranks[i];
        sim_time percentile = frozen_percentile(all, rank);
        double share = frozen_count_up_to(all, percentile) / count;
        for (int each = digest->packed_count; each < digest->count; each++) {
            const struct frozen_histogram *own = whole_samples(digest, each, column, kind);
            double excess = frozen_count_up_to(own, percentile) - share * (double)frozen_count(own);
            pooled->squares[i] += excess * excess;
        }
        double reach = ROOM * sqrt(fmax(pooled->squares[i], rank * (1 - rank) * count)) / count;
        pooled->likely[i] = (struct time_span){
            rank > reach ? frozen_percentile(all, rank - reach) : 0,
            rank + reach < 1 ? frozen_percentile(all, rank + reach) : TIME_NEVER};
    }
}

static void pool_whole(const struct digest *digest, struct tally_column *column, int kind,
                       struct histogram *sum, GString *bytes) {
    struct pooled_samples *pooled = &column->pooled[kind];
    LOCAL_ARENA(scratch);
    struct frozen_histogram all = unpack_pooled(pooled, &scratch);
    histogram_merge(sum, &all);
    for (int each = digest->packed_count; each < digest->count; each++) {
        histogram_merge(sum, whole_samples(digest, each, column, kind));
    }
    all = histogram_freeze(sum, &scratch);
    if (all.bucket_count > 0) {
        guess_percentiles(digest, column, kind, &all);
        pack_histogram(g_string_truncate(bytes, 0), &all);
        g_bytes_unref(pooled->packed);
        pooled->packed = g_bytes_new(bytes->str, bytes->len);
    }
}

static bool touches(const struct frozen_bucket *bucket, const struct time_span *spans, int count) {
    bool any = false;
    for (int i = 0; i < count; i++) {
        any |= bucket->highest >= spans[i].from - 1 && bucket->lowest <= spans[i].to;
    }
    return any;
}

/* Each row of buckets that lies clear of its own percentiles and the likely ones becomes one. */
static struct frozen_histogram thinned(const struct digest *digest, struct frozen_histogram samples,
                                       const struct time_span *likely, struct arena *arena) {
    struct time_span spans[2 * MOST_RANKS] = {0};
    for (int i = 0; samples.bucket_count > 0 && i < digest->rank_count; i++) {
        sim_time own = frozen_percentile(&samples, digest->ranks[i]);
        spans[2 * i] = likely[i];
        spans[2 * i + 1] = (struct time_span){own, own};
    }
    struct frozen_bucket *buckets = ARENA_NEW(arena, struct frozen_bucket, samples.bucket_count);
    size_t count = 0;
    for (size_t i = 0; i < samples.bucket_count; i++) {
        struct frozen_bucket joined = samples.buckets[i];
        joined.lowest = count > 0 ? buckets[count - 1].lowest : 0;
        if (count > 0 && !touches(&joined, spans, 2 * digest->rank_count)) {
            buckets[count - 1] = joined;
        } else {
            buckets[count++] = samples.buckets[i];
        }
    }
    return (struct frozen_histogram){count, buckets};
}

/* Where something was cut short, the samples beyond a percentile may be read anywhere. */
static bool has_cuts(const struct tally *tally, enum samples kind) {
    bool any = false;
    for (int row = 0; row < metric_table_count; row++) {
        const struct metric *metric = &metric_table[row];
        any |= metric->form == FORM_PERCENTILE && metric->samples == kind && metric->cut &&
               tally->totals[metric->cut] > 0;
    }
    return any;
}

static void pack_tally(GString *bytes, const struct digest *digest,
                       const struct tally_column *column, const struct tally *tally) {
    for (int total = 0; total < TOTAL_COUNT; total++) {
        if (tally->totals[total] != 0) {
            pack_number(bytes, total);
            pack_real(bytes, tally->totals[total]);
        }
    }
    pack_number(bytes, TOTAL_COUNT);
    LOCAL_ARENA(scratch);
    for (int kind = 0; kind < SAMPLES_COUNT; kind++) {
        struct frozen_histogram samples = tally->samples[kind];
        if (kind < THINNED_KINDS && !has_cuts(tally, kind)) {
            samples = thinned(digest, samples, column->pooled[kind].likely, &scratch);
        }
        pack_histogram(bytes, &samples);
    }
}

static void unpack_tally(struct unpacker *bytes, struct tally *tally, struct arena *arena) {
    for (uint64_t total; (total = unpack_number(bytes, TOTAL_COUNT)) < TOTAL_COUNT;) {
        tally->totals[total] = unpack_real(bytes);
        assert(!bytes->damaged);
    }
    for (int kind = 0; kind < SAMPLES_COUNT; kind++) {
        tally->samples[kind] = unpack_histogram(bytes, arena);
    }
    assert(!bytes->damaged);
}

static void pack_row(struct digest *digest, int replication) {
    struct measurements *whole = &digest->whole[replication];
    g_autoptr(GString) bytes = g_string_new(NULL);
    for (int i = 0; i < digest->column_count; i++) {
        const struct tally_column *column = &digest->columns[i];
        digest->starts[(size_t)replication * digest->column_count + i] = (uint32_t)bytes->len;
        pack_tally(bytes, digest, column, whole->tallies[column->place]);
    }
    g_bytes_unref(digest->rows[replication]);
    digest->rows[replication] = g_bytes_new(bytes->str, bytes->len);
    arena_release(&whole->arena);
    *whole = (struct measurements){0};
}

static void pack_whole(struct digest *digest) {
    struct histogram sum = {0};
    g_autoptr(GString) bytes = g_string_new(NULL);
    for (int i = 0; i < digest->column_count * THINNED_KINDS; i++) {
        pool_whole(digest, &digest->columns[i / THINNED_KINDS], i % THINNED_KINDS, &sum, bytes);
    }
    histogram_release(&sum);
    while (digest->packed_count < digest->count) {
        pack_row(digest, digest->packed_count++);
    }
    digest->whole_bytes = 0;
}

void digest_add(struct digest *digest, struct measurements *measurements) {
    digest->whole_bytes += measurements_bytes(measurements);
    digest->whole[digest->count++] = *measurements;
    *measurements = (struct measurements){0};
    if (digest->whole_bytes > digest->most_whole_bytes) {
        pack_whole(digest);
    }
}

const struct tally *digest_tallies(const struct digest *digest, int number, struct arena *arena) {
    struct frozen_histogram *all = ARENA_NEW(arena, struct frozen_histogram, THINNED_KINDS);
    struct tally *tallies = ARENA_NEW(arena, struct tally, digest->count);
    for (int i = 0; i < digest->count; i++) {
        struct unpacker bytes =
            unpacker_of(digest->rows[i], digest->starts[(size_t)i * digest->column_count + number]);
        unpack_tally(&bytes, &tallies[i], arena);
    }
    for (int kind = 0; kind < THINNED_KINDS; kind++) {
        all[kind] = unpack_pooled(&digest->columns[number].pooled[kind], arena);
        for (int i = 0; i < digest->count; i++) {
            tallies[i].pooled[kind] = &all[kind];
        }
    }
    return tallies;
}

/* Marks the replications that have joined the buckets in which a pooled percentile has ended up. */
static void find_wrong_guesses(const struct digest *digest, int number, bool *is_wrong) {
    LOCAL_ARENA(scratch);
    const struct tally *tallies = digest_tallies(digest, number, &scratch);
    for (int kind = 0; kind < THINNED_KINDS; kind++) {
        const struct frozen_histogram *all = tallies->pooled[kind];
        for (int rank = 0; all->bucket_count > 0 && rank < digest->rank_count; rank++) {
            sim_time percentile = frozen_percentile(all, digest->ranks[rank]);
            for (int i = 0; i < digest->count; i++) {
                is_wrong[i] |= frozen_is_joined_at(&tallies[i].samples[kind], percentile - 1) ||
                               frozen_is_joined_at(&tallies[i].samples[kind], percentile);
            }
        }
    }
}

void digest_complete(struct digest *digest, struct recall recall) {
    if (digest->packed_count < digest->count) {
        pack_whole(digest);
    }
    bool *is_wrong = ARENA_NEW(&digest->arena, bool, digest->count);
    for (int i = 0; i < digest->column_count; i++) {
        find_wrong_guesses(digest, i, is_wrong);
    }
    /* The last guesses were made with every sample, so they hold. */
#pragma omp taskgroup
    for (int i = 0; i < digest->count; i++) {
        if (is_wrong[i]) {
#pragma omp task
            {
                recall.fetch(recall.context, i, &digest->whole[i]);
                pack_row(digest, i);
            }
        }
    }
}
