#include "models/core/scope.h"

__attribute__((noinline)) struct scope *scope_make(struct slab *slab) {
    struct scope *scope = slab_take_new(slab);
    *scope = (struct scope){.slab = slab};
    ring_init(&scope->children);
    return scope;
}

static inline void leave_parent(struct scope *scope) {
    if (scope->parent) {
        ring_remove(&scope->sibling);
        scope->parent = NULL;
    }
}

__attribute__((noinline)) void scope_cancel(struct run *run, struct scope *scope,
                                            enum cancellation why) {
    const struct scope_kind *kind = scope->kind;
    assert(kind);
    if (kind->goes_on && why != CANCEL_RUN_END && kind->goes_on(run, scope, why)) {
        leave_parent(scope);
        return;
    }
    scope_leave_queue(scope);
    scope_cancel_children(run, scope, why);
    event_queue_cancel(&run->queue, &scope->event);
    if (kind->release) {
        kind->release(run, scope, why);
    }
    scope_close(scope);
}

void scope_cancel_children(struct run *run, struct scope *scope, enum cancellation why) {
    while (scope_has_children(scope)) {
        scope_cancel(run, scope_oldest_child(scope), why);
    }
}

static inline struct scope *child_of(struct link *link) {
    return CONTAINER_OF(link, struct scope, sibling);
}

void scope_fail_calls(struct run *run, struct scope *scope, enum cancellation why) {
    for (struct link *link = scope->children.next; link != &scope->children; link = link->next) {
        struct scope *child = child_of(link);
        if (child->kind->give_up) {
            child->kind->give_up(run, child, why);
        } else if (child->context == scope->context) {
            scope_fail_calls(run, child, why);
        }
    }
}

__attribute__((noinline)) branch_path scope_path(const struct scope *scope) {
    const struct context *context = scope->context;
    while (scope && scope->context == context && !scope->kind->path) {
        scope = scope->parent;
    }
    return scope && scope->context == context ? scope->kind->path(scope) : context->origin.trunk;
}

/* ---- Work that is left running ---- */

/* The request, user or run of a job that it is part of. */
static struct scope *root_of(struct scope *scope) {
    while (!scope_is_root(scope)) {
        scope = scope->parent;
    }
    return scope;
}

static void adopt(struct scope *parent, struct scope *child) {
    leave_parent(child);
    child->parent = parent;
    ring_insert_before(&parent->children, &child->sibling);
}

/* Keeps the context of a request or job that has ended, for as long as it has children. */
struct detached {
    struct scope scope;
    struct context context;
};

static void release_detached(struct run *run, struct scope *scope, enum cancellation why) {
    (void)why;
    origin_end(&run->recorder, &scope->context->origin);
}

static const struct scope_kind detached_kind = {
    sizeof(struct detached), .release = release_detached, .give_up = scope_cancel};

static void detached_ended(struct run *run, struct scope *root, const struct result *result) {
    (void)result;
    if (root->kind == &detached_kind && !scope_has_children(root)) {
        scope_cancel(run, root, CANCEL_UNWANTED);
    }
}

void scope_leave_running(struct scope *scope) {
    adopt(root_of(scope), scope);
    scope->done = detached_ended;
}

static void move_to_context(struct scope *scope, const struct context *from, struct context *to) {
    if (scope->context != from) {
        return;
    }
    scope->context = to;
    for (struct link *link = scope->children.next; link != &scope->children; link = link->next) {
        move_to_context(child_of(link), from, to);
    }
}

__attribute__((noinline)) void scope_hand_over(struct run *run, struct scope *root) {
    struct detached *detached = scope_open_root(run, &detached_kind);
    struct origin *origin = &root->context->origin;
    detached->context = *root->context;
    detached->scope.context = &detached->context;
    origin_inherit(&run->recorder, &detached->context.origin, origin->at, origin);
    while (scope_has_children(root)) {
        struct scope *child = scope_oldest_child(root);
        adopt(&detached->scope, child);
        move_to_context(child, root->context, &detached->context);
    }
}

/* ---- Waiting ---- */

void scope_soon(struct run *run, struct scope *scope, event_handler *then) {
    scope->event.fire = then;
    event_queue_ready(&run->queue, &scope->event);
}

__attribute__((noinline)) static void enforce_deadline(struct run *run, struct scope *scope) {
    if (scope->context->in_flight == 0) {
        struct scope *root = root_of(scope);
        event_queue_cancel(&run->queue, &root->event);
        root->kind->give_up(run, root, CANCEL_KILL);
    }
}

bool scope_is_stopped(struct run *run, struct scope *scope) {
    if (RARELY(scope->context->overdue)) {
        enforce_deadline(run, scope);
        return true;
    }
    return false;
}

static void reach_deadline(struct run *run, struct event *event) {
    struct scope *scope = SCOPE_AS(struct scope, event);
    scope->context->overdue = true;
    enforce_deadline(run, scope);
}

/* A deadline has no timer of its own: the wait that would pass it ends there instead. */
__attribute__((noinline)) static void wait_for_deadline(struct run *run, struct scope *scope) {
    if (scope->context->deadline != TIME_NEVER) {
        scope->event.fire = reach_deadline;
        event_queue_set(&run->queue, &scope->event,
                        time_max(scope->context->deadline, run_now(run)));
    }
}

/* False if the wait would pass the deadline, and has been dealt with. */
static inline bool begin_wait(struct run *run, struct scope *scope, sim_time delay,
                              event_handler *then) {
    /* Unsigned, so that TIME_NEVER does not overflow. */
    if (RARELY((uint64_t)run_now(run) + (uint64_t)delay >= (uint64_t)scope->context->deadline)) {
        wait_for_deadline(run, scope);
        return false;
    }
    scope->event.fire = then;
    return true;
}

void scope_wait(struct run *run, struct scope *scope, sim_time delay, event_handler *then) {
    if (begin_wait(run, scope, delay, then)) {
        event_queue_set(&run->queue, &scope->event, run_now(run) + delay);
    }
}

void scope_set_timer(struct run *run, struct scope *scope, sim_time delay, event_handler *then) {
    if (begin_wait(run, scope, delay, then)) {
        event_queue_set_timer(&run->queue, &scope->event, delay);
    }
}

void scope_join_queue(struct run *run, struct scope *scope, struct wait_queue *queue,
                      struct stats *awaited) {
    scope->queue = queue;
    queue->stats = awaited;
    record_queueing(awaited, 1);
    if (scope->context) {
        struct origin *origin = &scope->context->origin;
        trail_enter(&origin->trail, cause_of(CAUSE_QUEUE, awaited->index, origin->at->index, 0),
                    run_now(run));
    }
    list_append(&queue->scopes, &scope->place);
    queue->length++;
}

void scope_wait_in(struct run *run, struct scope *scope, struct wait_queue *queue,
                   struct stats *awaited, sim_time max_wait, event_handler *gave_up) {
    scope_join_queue(run, scope, queue, awaited);
    scope_set_timer(run, scope, max_wait, gave_up);
}

void scope_leave_queue(struct scope *scope) {
    if (scope->queue) {
        record_queueing(scope->queue->stats, -1);
        list_remove(&scope->queue->scopes, &scope->place);
        scope->queue->length--;
        scope->queue = NULL;
    }
}

void scope_wake(struct run *run, struct scope *scope, event_handler *then) {
    scope_leave_queue(scope);
    event_queue_cancel(&run->queue, &scope->event);
    scope_soon(run, scope, then);
}

struct scope *scope_wake_first(struct run *run, struct wait_queue *queue, event_handler *then) {
    if (!queue->scopes.first || run_is_closing(run)) {
        return NULL;
    }
    struct scope *scope = CONTAINER_OF(queue->scopes.first, struct scope, place);
    scope_wake(run, scope, then);
    return scope;
}

struct scope *scopes_next(const struct run *run, struct scope_cursor *cursor) {
    for (; cursor->slab < SCOPE_SIZES; cursor->slab++, cursor->place = 0) {
        const struct slab *slab = &run->workspace.scopes[cursor->slab];
        while (cursor->place < slab->used) {
            struct scope *scope = slab_at(slab, cursor->place++);
            if (scope->kind) {
                return scope;
            }
        }
    }
    return NULL;
}

int64_t scopes_live(const struct run *run) {
    int64_t live = 0;
    for (size_t i = 0; i < SCOPE_SIZES; i++) {
        live += (int64_t)run->workspace.scopes[i].live;
    }
    return live;
}
