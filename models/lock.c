#include "models/lock.h"

#include <assert.h>

#include "models/steps.h"
#include "models/visit.h"

void lock_open(struct run *run, struct actor *lock) {
    lock->lock_keys = ARENA_NEW(&run->arena, struct lock_key, lock->thing->lock.keys);
}

static struct lock_key *key_of(const struct task *task, const struct actor *lock) {
    return &lock->lock_keys[visit_pick(task, lock, lock->thing->lock.keys)];
}

struct list *lock_try(const struct task *task, const struct op *op) {
    struct lock_key *key = key_of(task, op->target);
    if (key->held) {
        return &key->waiters;
    }
    key->held = true;
    return NULL;
}

void lock_release(struct run *run, const struct task *task, const struct op *op) {
    struct lock_key *key = key_of(task, op->target);
    assert(key->held);
    struct task *heir = task_call_first(run, &key->waiters, steps_resume);
    if (heir) {
        heir->op = heir->op->next;
    } else {
        key->held = false;
    }
}

void lock_release_all(struct run *run, const struct task *task) {
    for (const struct op *op = task->op->held; op; op = op->held) {
        lock_release(run, task, op);
    }
}
