#include "models/shared/lock.h"

#include "models/client/store_call.h"

struct holder {
    struct task task;
    const struct component *lock;
    struct lock_key *key;
    struct lease *lease; /* while it owns the key, if the lock has leases */
    bool owns;
    bool running;
    uint32_t store_calls;
    sim_time gives_up_at;
    struct result result; /* of its steps, while it frees the key */
};

/* Holds a key that may outlast its holder, or expire under it. */
struct lease {
    struct scope scope;
    const struct component *lock;
    struct lock_key *key;
    struct holder *holder; /* or null */
};

void lock_open(struct run *run, struct component *lock) {
    lock->lock_keys = ARENA_NEW(&run->arena, struct lock_key, lock->thing->lock.keys);
}

static const struct lock *settings_of(const struct holder *holder) {
    return &holder->lock->thing->lock;
}

static void go_to_store(struct run *run, struct holder *holder, scope_handler *back) {
    const struct task *step = SCOPE_AS(struct task, holder->task.scope.parent);
    uint64_t key = random_bits(random_bits(step->key, step->op->key), holder->store_calls++);
    store_call_start(run, &holder->task.scope, settings_of(holder)->store, key, back);
}

/* ---- Owning a key ---- */

static void take(struct run *run, struct holder *holder);

/* Those who poll are not woken. */
static void unlock(struct run *run, const struct component *lock, struct lock_key *key) {
    key->held = key->is_left = false;
    if (key->waiting.scopes.first && lock->thing->lock.poll == TIME_NEVER) {
        struct scope *next = scope_wake_first(run, &key->waiting, task_resume);
        if (next) {
            take(run, SCOPE_AS(struct holder, next));
        }
    }
}

static void part_from_lease(struct holder *holder) {
    holder->lease->holder = NULL;
    holder->lease = NULL;
    holder->owns = false;
    holder->key->is_left = true;
}

static void release_lease(struct run *run, struct scope *scope, enum cancellation why) {
    (void)why;
    struct lease *lease = SCOPE_AS(struct lease, scope);
    if (lease->holder) {
        part_from_lease(lease->holder);
    }
    unlock(run, lease->lock, lease->key);
}

static void expire(struct run *run, struct event *event) {
    struct lease *lease = SCOPE_AS(struct lease, event);
    record_lock_expired(&run->recorder,
                        lease->holder ? scope_origin(run, &lease->holder->task.scope) : NULL,
                        lease->lock->stats);
    scope_cancel(run, &lease->scope, CANCEL_TIMEOUT);
}

__attribute__((noinline)) static void open_lease(struct run *run, struct holder *holder) {
    static const struct scope_kind kind = {sizeof(struct lease), .release = release_lease};
    struct lease *lease = holder->lease = scope_open_root(run, &kind);
    lease->lock = holder->lock;
    lease->key = holder->key;
    lease->holder = holder;
    if (settings_of(holder)->expires != TIME_NEVER) {
        lease->scope.event.fire = expire;
        event_queue_set_ranked(&run->queue, &lease->scope.event,
                               run_now(run) + settings_of(holder)->expires, RANK_EARLY);
    }
}

static void take(struct run *run, struct holder *holder) {
    holder->key->held = holder->owns = holder->running = true;
    if (holder->key->running++ > 0) {
        record_lock_overlap(&run->recorder, scope_origin(run, &holder->task.scope),
                            holder->lock->stats);
    }
    if (settings_of(holder)->expires != TIME_NEVER) {
        open_lease(run, holder);
    }
}

static void stop_running(struct holder *holder) {
    holder->key->running -= holder->running;
    holder->running = false;
}

static void free_key(struct run *run, struct holder *holder) {
    if (holder->lease) {
        scope_cancel(run, &holder->lease->scope, CANCEL_TIMEOUT);
    } else if (holder->owns) {
        holder->owns = false;
        unlock(run, holder->lock, holder->key);
    }
}

static void release(struct run *run, struct scope *scope, enum cancellation why) {
    struct holder *holder = SCOPE_AS(struct holder, scope);
    stop_running(holder);
    if (holder->lease && why == CANCEL_KILL) {
        part_from_lease(holder);
    } else {
        free_key(run, holder);
    }
}

/* ---- Freeing it ---- */

static void store_answered_freeing(struct run *run, struct scope *scope,
                                   const struct result *answer) {
    struct holder *holder = SCOPE_AS(struct holder, scope);
    struct result result = answer->failure ? *answer : holder->result;
    if (!answer->failure) {
        free_key(run, holder);
    } else if (holder->owns) {
        if (!holder->lease) {
            open_lease(run, holder);
        }
        part_from_lease(holder);
    }
    task_run(run, task_return(run, &holder->task, &result));
}

static struct task *end(struct run *run, struct task *task, const struct result *result) {
    struct holder *holder = SCOPE_AS(struct holder, task);
    stop_running(holder);
    if (settings_of(holder)->store != NO_THING) {
        holder->result = *result;
        go_to_store(run, holder, store_answered_freeing);
        return NULL;
    }
    free_key(run, holder);
    return task_return(run, task, result);
}

/* ---- Getting it ---- */

static struct task *refuse(struct run *run, struct holder *holder) {
    record_refusal(&run->recorder, scope_origin(run, &holder->task.scope), holder->lock->stats,
                   (struct refusal_record){.by = REFUSED_BY_LOCK});
    if (holder->key->is_left) {
        record_left_lock(&run->recorder, &holder->task.scope.context->origin, holder->lock->stats,
                         true);
    }
    return task_return(run, &holder->task, &result_refused);
}

static void give_up_waiting(struct run *run, struct event *event) {
    struct holder *holder = SCOPE_AS(struct holder, event);
    scope_leave_queue(&holder->task.scope);
    task_run(run, refuse(run, holder));
}

static event_handler poll_again;

static struct task *take_or_wait(struct run *run, struct holder *holder) {
    if (!holder->key->held) {
        take(run, holder);
        return &holder->task;
    }
    sim_time poll = settings_of(holder)->poll;
    bool polls = poll != TIME_NEVER;
    sim_time left =
        holder->gives_up_at == TIME_NEVER ? TIME_NEVER : holder->gives_up_at - run_now(run);
    if (left <= (polls ? poll : 0)) {
        return refuse(run, holder);
    }
    if (holder->key->is_left) {
        record_left_lock(&run->recorder, &holder->task.scope.context->origin, holder->lock->stats,
                         false);
    }
    scope_wait_in(run, &holder->task.scope, &holder->key->waiting, holder->lock->stats,
                  polls ? poll : left, polls ? poll_again : give_up_waiting);
    return NULL;
}

/* A job whose timeout passed meanwhile has taken a free key all the same. */
static void store_answered_try(struct run *run, struct scope *scope, const struct result *answer) {
    struct holder *holder = SCOPE_AS(struct holder, scope);
    if (answer->failure) {
        task_run(run, task_return(run, &holder->task, answer));
        return;
    }
    if (!holder->key->held) {
        take(run, holder);
    }
    if (!scope_is_stopped(run, scope)) {
        task_run(run, holder->owns ? &holder->task : take_or_wait(run, holder));
    }
}

static struct task *try_key(struct run *run, struct holder *holder) {
    if (settings_of(holder)->store == NO_THING) {
        return take_or_wait(run, holder);
    }
    go_to_store(run, holder, store_answered_try);
    return NULL;
}

static void poll_again(struct run *run, struct event *event) {
    struct holder *holder = SCOPE_AS(struct holder, event);
    scope_leave_queue(&holder->task.scope);
    task_run(run, try_key(run, holder));
}

static int holds(const struct scope *scope) {
    const struct holder *holder = SCOPE_AS(const struct holder, scope);
    return holder->owns ? holder->lock->stats->index : NO_THING;
}

struct task *lock_step(struct run *run, struct task *task) {
    static const struct task_kind kind = {
        {sizeof(struct holder), .release = release, .holds = holds}, end};
    const struct component *lock = task->op->target;
    const struct lock *settings = &lock->thing->lock;
    struct holder *holder =
        SCOPE_AS(struct holder, task_open_child(run, &kind, task, task->op->inner));
    holder->lock = lock;
    holder->key = &lock->lock_keys[context_pick_key(task->scope.context, lock, settings->keys)];
    holder->lease = NULL;
    holder->owns = holder->running = false;
    holder->store_calls = 0;
    holder->gives_up_at = time_after(run_now(run), settings->wait);
    return try_key(run, holder);
}
