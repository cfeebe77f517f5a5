/* Keyed randomness. There is no stream to advance: a draw is a hash of what it is for, so it does
 * not depend on which other draws were made, or in what order. */
#ifndef SIM_RANDOM_H
#define SIM_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

/* 64 random bits for the `index`th use of `key`; they serve as a key in turn. This is SplitMix64.
 */
static inline uint64_t random_bits(uint64_t key, uint64_t index) {
    uint64_t z = key + (index + 1) * UINT64_C(0x9e3779b97f4a7c15);
    z = (z ^ (z >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ (z >> 27)) * UINT64_C(0x94d049bb133111eb);
    return z ^ (z >> 31);
}

static inline uint64_t random_key_named(uint64_t key, const char *name) {
    for (; *name; name++) {
        key = random_bits(key, (unsigned char)*name);
    }
    return random_bits(key, 0);
}

/* In [0, 1). */
static inline double random_unit(uint64_t bits) {
    return (double)(int64_t)(bits >> 11) * 0x1p-53;
}

static inline bool random_chance(uint64_t bits, double share) {
    return random_unit(bits) < share;
}

/* In [0, count). */
static inline uint32_t random_below(uint64_t bits, uint32_t count) {
    return (uint32_t)(((bits >> 32) * count) >> 32);
}

#endif
