/* The slots of one bulkhead, at one calling server. */
#ifndef MODELS_CLIENT_BULKHEAD_H
#define MODELS_CLIENT_BULKHEAD_H

#include "models/client/adaptive_limit.h"
#include "models/core/scope.h"

struct slots {
    int taken;
    struct wait_queue waiting; /* a freed slot passes to the first */

    /* Of one that adapts, from its first call on. */
    struct adaptive_limit adaptive;
    struct stats *target; /* which hears of its limit; null once its server has been removed */
};

static inline bool bulkhead_applies(const struct bulkhead *bulkhead) {
    return bulkhead->max != UNLIMITED || bulkhead->quota > 0;
}

/* 0 unless it adapts. */
static inline int slots_limit(const struct slots *slots) {
    return (int)slots->adaptive.limit;
}

/* For one that adapts: at each call, at the end of each attempt, and when its server goes. */
void slots_start(struct run *run, struct slots *slots, struct stats *target);
void slots_sample(struct run *run, struct slots *slots, const struct origin *origin,
                  const struct bulkhead *bulkhead, struct limit_sample sample);
void slots_retire(struct run *run, struct slots *slots);

/* False if none is free. `workers` are those of the calling server. */
bool slots_take(struct slots *slots, const struct bulkhead *bulkhead, int workers);

#endif
