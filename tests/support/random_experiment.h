/* Small, valid experiments that mix every feature, made from a seed. */
#ifndef TESTS_SUPPORT_RANDOM_EXPERIMENT_H
#define TESTS_SUPPORT_RANDOM_EXPERIMENT_H

#include <stdbool.h>
#include <stdint.h>

#include "sim/arena.h"

/* Changing one of these leaves the rest of the experiment as it was. */
struct experiment_traits {
    bool winds_down;     /* traffic stops at `duration`, and nothing waits for ever */
    bool all_keyed;      /* every call carries an idempotency key */
    bool reversed;       /* the things of each kind are written in the opposite order */
    bool idle_breakers;  /* whatever has no breaker gets one that cannot trip */
    bool unrelated_flow; /* one more flow, on a pool of its own */
};

const char *random_experiment(uint64_t seed, struct experiment_traits traits, struct arena *arena);

#endif
