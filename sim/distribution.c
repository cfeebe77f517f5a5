#include "sim/distribution.h"

#include <math.h>
#include <stdlib.h>

#include "sim/hints.h"
#include "sim/memory.h"
#include "sim/random.h"

enum {
    CELL_BITS = 10,
    CELLS = 1 << CELL_BITS,
    TAIL_BITS = 6, /* each tail is a 64th of the draws */
    TAIL_CELLS = CELLS >> TAIL_BITS,
    TAIL_OCTAVES = 36,
    KNOT_BITS = 5,
    FRACTION_BITS = 24,
    KNOTS_PER_OCTAVE = 1 << KNOT_BITS,
    TAIL_PIECES = TAIL_OCTAVES * KNOTS_PER_OCTAVE,
    BODY_PIECES = CELLS - 2 * TAIL_CELLS,
};

struct quantile_table {
    sim_time body[CELLS + 1];
    sim_time tails[2][TAIL_PIECES + 1]; /* lower and upper, from the far end */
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

/* Keeping only a float's digits drops those in which one machine's libm differs from another's. */
static sim_time knot_at(const struct random_time *time, double share) {
    return time_round((float)random_time_quantile(time, share));
}

static struct quantile_table *build_table(const struct random_time *time) {
    struct quantile_table *table = memory_alloc(1, sizeof *table);
    table->source = *time;
    for (int i = TAIL_CELLS; i <= CELLS - TAIL_CELLS; i++) {
        table->body[i] = knot_at(time, (double)i / CELLS);
    }
    for (int i = 0; i <= TAIL_PIECES; i++) {
        double along = 1 + (double)(i % KNOTS_PER_OCTAVE) / KNOTS_PER_OCTAVE;
        double tail = ldexp(along, i / KNOTS_PER_OCTAVE - TAIL_OCTAVES - TAIL_BITS);
        table->tails[0][i] = knot_at(time, tail);
        table->tails[1][i] = knot_at(time, 1 - tail);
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

/* The top `index_bits` choose the knot, and the next ones say how far to go towards the next. */
static inline sim_time interpolate(const sim_time *knots, uint64_t bits, int index_bits) {
    const sim_time *knot = &knots[bits >> (64 - index_bits)];
    int64_t along = (int64_t)(bits << index_bits >> (64 - FRACTION_BITS));
    int64_t rise = 0;
    if (__builtin_mul_overflow(knot[1] - knot[0], along, &rise)) {
        return knot[0] + ((knot[1] - knot[0]) >> FRACTION_BITS) * along;
    }
    return knot[0] + (rise >> FRACTION_BITS);
}

__attribute__((noinline)) static sim_time look_up_tail(const struct quantile_table *table,
                                                       uint64_t bits) {
    uint64_t side = bits >> 63;
    /* The distance from that end, as a binary fraction of the tail; never beyond the table. */
    uint64_t distance = (bits ^ (0 - side)) << TAIL_BITS | UINT64_C(1) << (64 - TAIL_OCTAVES);
    int halvings = __builtin_clzll(distance);
    return interpolate(&table->tails[side][(TAIL_OCTAVES - 1 - halvings) * KNOTS_PER_OCTAVE],
                       distance << halvings << 1, KNOT_BITS);
}

sim_time quantile_table_look_up(const struct quantile_table *table, uint64_t bits) {
    bool in_body = (bits >> (64 - CELL_BITS)) - TAIL_CELLS < BODY_PIECES;
    return RARELY(!in_body) ? look_up_tail(table, bits) : interpolate(table->body, bits, CELL_BITS);
}

sim_time distribution_draw(const struct distribution *distribution, uint64_t key, uint64_t index) {
    if (distribution->table) {
        return quantile_table_look_up(distribution->table, random_bits(key, index));
    }
    if (distribution->spread == 0) {
        return distribution->least;
    }
    double along = random_unit(random_bits(key, index));
    return distribution->least + time_round(along * (double)distribution->spread);
}

/* Every distribution is a row of pieces, in each of which the draws are spread evenly. */
struct piece {
    double share;
    double from, to;
};

static int piece_count(const struct distribution *distribution) {
    return distribution->table ? BODY_PIECES + 2 * TAIL_PIECES : 1;
}

/* From the shortest times to the longest. */
static struct piece piece_at(const struct distribution *distribution, int index) {
    const struct quantile_table *table = distribution->table;
    if (!table) {
        return (struct piece){1, (double)distribution->least,
                              (double)(distribution->least + distribution->spread)};
    }
    if (index >= TAIL_PIECES && index < TAIL_PIECES + BODY_PIECES) {
        const sim_time *knot = &table->body[TAIL_CELLS + index - TAIL_PIECES];
        return (struct piece){1.0 / CELLS, (double)knot[0], (double)knot[1]};
    }
    int side = index >= TAIL_PIECES;
    int inwards = side ? piece_count(distribution) - 1 - index : index;
    const sim_time *knot = &table->tails[side][inwards];
    int halvings = TAIL_BITS + KNOT_BITS + TAIL_OCTAVES - inwards / KNOTS_PER_OCTAVE;
    return (struct piece){1 / (double)(INT64_C(1) << halvings), (double)knot[side],
                          (double)knot[!side]};
}

static double part_of_mean(struct piece piece) {
    return piece.share * (piece.from + piece.to) / 2;
}

double distribution_mean(const struct distribution *distribution) {
    double mean = 0;
    for (int i = 0; i < piece_count(distribution); i++) {
        mean += part_of_mean(piece_at(distribution, i));
    }
    return mean;
}

sim_time distribution_draw_residual(const struct distribution *distribution, uint64_t key) {
    double left = random_unit(random_bits(key, 0)) * distribution_mean(distribution);
    struct piece piece = piece_at(distribution, 0);
    for (int i = 1; i < piece_count(distribution) && left >= part_of_mean(piece); i++) {
        left -= part_of_mean(piece);
        piece = piece_at(distribution, i);
    }
    /* Within the piece too, the odds rise with the length. sqrt is exact on every machine. */
    double least = piece.from * piece.from;
    double length = sqrt(least + random_unit(random_bits(key, 1)) * (piece.to * piece.to - least));
    return time_max(time_round(length * random_unit(random_bits(key, 2))), 1);
}
