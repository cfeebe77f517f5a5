/* Locks, which span all servers. A `lock` step is a task of its own, that waits for its key, runs
 * the steps inside, and then frees the key. */
#ifndef MODELS_SHARED_LOCK_H
#define MODELS_SHARED_LOCK_H

#include "models/core/task.h"

struct lock_key {
    bool held;
    bool is_left; /* held by nobody who can free it */
    int running;  /* holders in their steps, also those whose key has expired */
    struct wait_queue waiting;
};

void lock_open(struct run *run, struct component *lock);
op_performer lock_step;

#endif
