#include "sim/distribution.h"

#include <math.h>
#include <stdlib.h>

#include "sim/memory.h"
#include "sim/random.h"

enum { OCTAVES = 40, KNOT_BITS = 6, KNOTS_PER_OCTAVE = 1 << KNOT_BITS, FRACTION_BITS = 24 };

struct quantile_table {
    /* The lower and the upper half, each from its tail to the median. Keeping only a float's digits
     * drops those in which one machine's libm differs from another's. */
    float knots[2][OCTAVES * KNOTS_PER_OCTAVE + 1];
    struct random_time source;
    struct quantile_table *older;
};

static bool same_time(const struct random_time *a, const struct random_time *b) {
    bool same = a->kind == b->kind && a->time == b->time && a->shape == b->shape &&
                a->percentile_count == b->percentile_count;
    for (int i = 0; same && i < a->percentile_count; i++) {
        same = a->percentiles[i].share == b->percentiles[i].share &&
               a->percentiles[i].time == b->percentiles[i].time;
    }
    return same;
}

static struct quantile_table *build_table(const struct random_time *time) {
    struct quantile_table *table = memory_alloc(1, sizeof *table);
    table->source = *time;
    for (int i = 0; i <= OCTAVES * KNOTS_PER_OCTAVE; i++) {
        double along = 1 + (double)(i % KNOTS_PER_OCTAVE) / KNOTS_PER_OCTAVE;
        double tail = ldexp(along, i / KNOTS_PER_OCTAVE - OCTAVES - 1);
        table->knots[0][i] = (float)random_time_quantile(time, tail);
        table->knots[1][i] = (float)random_time_quantile(time, 1 - tail);
    }
    return table;
}

struct distribution distribution_of(struct distribution_cache *cache,
                                    const struct random_time *time) {
    if (time->kind == RANDOM_UNIFORM) {
        return (struct distribution){NULL, time->time, time->upper - time->time};
    }
    if (time->kind == RANDOM_CONSTANT || (time->kind == RANDOM_LOGNORMAL && time->shape == 0)) {
        return (struct distribution){NULL, time->time, 0};
    }
    struct quantile_table *table = cache->newest;
    while (table && !same_time(&table->source, time)) {
        table = table->older;
    }
    if (!table) {
        table = build_table(time);
        table->older = cache->newest;
        cache->newest = table;
        cache->count++;
    }
    return (struct distribution){table, 0, 0};
}

void distribution_cache_release(struct distribution_cache *cache) {
    while (cache->newest) {
        struct quantile_table *older = cache->newest->older;
        free(cache->newest);
        cache->newest = older;
    }
    cache->count = 0;
}

double quantile_table_look_up(const struct quantile_table *table, uint64_t bits) {
    uint64_t half = bits >> 63;
    /* The distance from the nearer end, as a binary fraction of one half; never below the table. */
    uint64_t tail = (bits ^ (0 - half)) << 1 | UINT64_C(1) << (64 - OCTAVES);
    int halvings = __builtin_clzll(tail);
    uint64_t within = tail << halvings << 1;
    const float *knot = &table->knots[half][(OCTAVES - 1 - halvings) * KNOTS_PER_OCTAVE +
                                            (within >> (64 - KNOT_BITS))];
    double fraction = (double)(int64_t)(within << KNOT_BITS >> (64 - FRACTION_BITS));
    double from = knot[0];
    return from + (knot[1] - from) * (fraction / (1 << FRACTION_BITS));
}

sim_time distribution_draw(const struct distribution *distribution, uint64_t key, uint64_t index) {
    if (distribution->table) {
        return time_round(quantile_table_look_up(distribution->table, random_bits(key, index)));
    }
    if (distribution->spread == 0) {
        return distribution->least;
    }
    double along = random_unit(random_bits(key, index));
    return distribution->least + time_round(along * (double)distribution->spread);
}
