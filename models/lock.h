/* Locks, first come first served. Each `op` is an OP_LOCK. */
#ifndef MODELS_LOCK_H
#define MODELS_LOCK_H

#include "models/task.h"

struct lock_key {
    struct list waiters;
    bool held;
};

void lock_open(struct run *run, struct actor *lock);

/* Takes the task's key and returns null, or returns the line in which to wait for it. A waiter is
 * resumed at the first step inside. */
struct list *lock_try(const struct task *task, const struct op *op);
void lock_release(struct run *run, const struct task *task, const struct op *op);
void lock_release_all(struct run *run, const struct task *task);

#endif
