/* Everything under way is a scope: a request, a call, an attempt, a held lock, a job. Scopes form
 * trees. A scope owns its timer, its place in a queue, what it has taken, and its children, and it
 * ends in one of two ways: it finishes and tells its parent, or it is cancelled.
 *
 * Each kind is a struct that begins with its scope. */
#ifndef MODELS_CORE_SCOPE_H
#define MODELS_CORE_SCOPE_H

#include <assert.h>

#include "models/core/context.h"
#include "models/core/result.h"
#include "sim/list.h"

enum cancellation {
    CANCEL_TIMEOUT,  /* somebody has waited long enough */
    CANCEL_UNWANTED, /* another hedge won, or the branch is not needed */
    CANCEL_KILL,     /* the job's process is gone, and tells nobody */
    CANCEL_RUN_END,
};

/* Scopes that wait for something, first come, first served. A zeroed struct is empty. */
struct wait_queue {
    struct list scopes;
    int length;
    struct stats *stats; /* of what they wait for */
};

struct scope;

struct scope_kind {
    size_t size;
    /* When it is cancelled, after its children: gives back what it holds. May be null. */
    void (*release)(struct run *run, struct scope *scope, enum cancellation why);
    /* For work that its parent cannot stop: true if it goes on, cut loose. May be null. */
    bool (*goes_on)(struct run *run, struct scope *scope, enum cancellation why);
    /* Cancels its own children, and then ends as a failure. May be null. */
    void (*give_up)(struct run *run, struct scope *scope, enum cancellation why);
    /* For causes: what it waits for, or 0; and the lock or bulkhead that it holds, or NO_THING.
     * Either may be null. */
    cause_id (*awaits)(const struct scope *scope);
    int (*holds)(const struct scope *scope);
    /* For a branch or an attempt: where it is within its user request. May be null. */
    branch_path (*path)(const struct scope *scope);
};

/* Tells `parent` how a child ended. The child is gone by then. */
typedef void scope_handler(struct run *run, struct scope *parent, const struct result *result);

struct scope {
    struct event event;
    const struct scope_kind *kind; /* null once it is gone */
    struct context *context;       /* null if it works for no request */
    struct scope *parent;          /* or null */
    struct link children;          /* a ring, oldest first */
    struct wait_queue *queue;      /* where it waits, if scope_wait_in put it there */
    struct link place;             /* there, or in a list that its kind manages */
    struct link sibling;
    scope_handler *done;
    struct slab *slab;
};

/* The struct that begins with this scope, or with the scope of this event. */
#define SCOPE_AS(type, scope_or_event) ((type *)(void *)(scope_or_event))

/* Whether it is a request, a user or the run of a job, and not a part of one. */
static inline bool scope_is_root(const struct scope *scope) {
    return !scope->parent || scope->parent->context != scope->context;
}

static inline bool scope_has_children(const struct scope *scope) {
    return !ring_is_empty(&scope->children);
}

/* It must have one. */
static inline struct scope *scope_oldest_child(const struct scope *scope) {
    return CONTAINER_OF(scope->children.next, struct scope, sibling);
}

/* One in the state in which scope_close leaves every scope: no timer, no queue and no child. */
struct scope *scope_make(struct slab *slab);

/* Returns the kind's struct, of which only the scope is set. A child has its parent's context. */
static inline void *scope_open_root(struct run *run, const struct scope_kind *kind) {
    assert(kind->size <= SCOPE_SIZES * SCOPE_SIZE_STEP);
    struct slab *slab = &run->workspace.scopes[(kind->size - 1) / SCOPE_SIZE_STEP];
    struct scope *scope = RARELY(!slab->free) ? scope_make(slab) : slab_take_again(slab);
    scope->kind = kind;
    scope->context = NULL;
    scope->parent = NULL;
    return scope;
}

static inline void *scope_open(struct run *run, const struct scope_kind *kind, struct scope *parent,
                               scope_handler *done) {
    struct context *context = parent->context;
    struct scope *scope = scope_open_root(run, kind);
    scope->context = context;
    scope->parent = parent;
    scope->done = done;
    ring_insert_before(&parent->children, &scope->sibling);
    return scope;
}

/* Frees a scope that holds nothing any more, and tells nobody. */
static inline void scope_close(struct scope *scope) {
    ASSERT_HOT(!scope_has_children(scope) && !event_is_pending(&scope->event));
    if (scope->parent) {
        ring_remove(&scope->sibling);
    }
    scope->kind = NULL;
    slab_give(scope->slab, scope);
}

/* Closes it and tells its parent, if it has one. `result` must not lie inside the scope. */
static inline void scope_finish(struct run *run, struct scope *scope, const struct result *result) {
    struct scope *parent = scope->parent;
    scope_handler *done = scope->done;
    scope_close(scope);
    if (parent && done) {
        done(run, parent, result);
    }
}

/* The one way to stop something early. Its parent is not told. */
void scope_cancel(struct run *run, struct scope *scope, enum cancellation why);
void scope_cancel_children(struct run *run, struct scope *scope, enum cancellation why);

/* Has every call under it give up, and leaves the rest running. */
void scope_fail_calls(struct run *run, struct scope *scope, enum cancellation why);

/* Lets it go on with nobody waiting. It then belongs to its request or job as a whole, which
 * passes it to scope_hand_over at its own end. */
void scope_leave_running(struct scope *scope);
void scope_hand_over(struct run *run, struct scope *root);

/* Where it is within its user request. */
branch_path scope_path(const struct scope *scope);

/* Its origin, for a fact about this very scope. */
static inline struct origin *scope_origin(const struct run *run, const struct scope *scope) {
    if (RARELY(run->recorder.observer)) {
        scope->context->origin.branch = scope_path(scope);
    }
    return &scope->context->origin;
}

/* Fires `then` as part of what is happening now, once the present handler has returned. */
void scope_soon(struct run *run, struct scope *scope, event_handler *then);

/* Whether a handler may end by calling `then` itself, as scope_soon would make that come next. */
static inline bool nothing_comes_first(const struct run *run) {
    return !run->queue.first_ready && !run->recorder.is_over;
}

/* Fires `then` after `delay`, which may be TIME_NEVER, unless the context's deadline comes first.
 */
void scope_wait(struct run *run, struct scope *scope, sim_time delay, event_handler *then);

/* The same, for a delay that is a setting, and a wait that is likely to be cut short. */
void scope_set_timer(struct run *run, struct scope *scope, sim_time delay, event_handler *then);

void scope_join_queue(struct run *run, struct scope *scope, struct wait_queue *queue,
                      struct stats *awaited);

/* Like scope_wait, at the back of a queue. `gave_up` must call scope_leave_queue. */
void scope_wait_in(struct run *run, struct scope *scope, struct wait_queue *queue,
                   struct stats *awaited, sim_time max_wait, event_handler *gave_up);
void scope_leave_queue(struct scope *scope);

/* Takes it out of its queue, and goes on with `then`. */
void scope_wake(struct run *run, struct scope *scope, event_handler *then);

/* Takes the first out of the queue, and fires `then` soon. Null if nobody waits. */
struct scope *scope_wake_first(struct run *run, struct wait_queue *queue, event_handler *then);

/* True if the context is overdue. The scope must then do nothing more, and may be gone. */
bool scope_is_stopped(struct run *run, struct scope *scope);

/* Walks all scopes in no meaningful order. Start with a zeroed cursor; null is the end. */
struct scope_cursor {
    size_t slab, place;
};

struct scope *scopes_next(const struct run *run, struct scope_cursor *cursor);
int64_t scopes_live(const struct run *run);

#endif
