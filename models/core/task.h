/* A task is a scope that runs steps. They are compiled to operations that point at their
 * successors, and a step with steps inside it starts a child task, so no task needs a stack.
 *
 * Whatever returns a task says who goes on now, for task_run. That keeps the C stack flat however
 * many steps end at once. */
#ifndef MODELS_CORE_TASK_H
#define MODELS_CORE_TASK_H

#include "models/core/scope.h"

struct task {
    struct scope scope;
    const struct op *op; /* the one that it is at */
    uint64_t key;        /* of its draws */
    sim_time drawn;      /* the length of an OP_DRAWN_WORK */
    bool degraded;
};

struct task_kind {
    struct scope_kind scope;
    /* Its steps are over. Returns the task that goes on, or null. */
    struct task *(*end)(struct run *run, struct task *task, const struct result *result);
};

/* Begins the task's operation. Returns the task that goes on, or null if all now wait. */
typedef struct task *op_performer(struct run *run, struct task *task);

/* Begins a step as a child of any scope, with a task's key. It must not finish at once. */
typedef void op_starter(struct run *run, struct scope *parent, const struct op *op, uint64_t key,
                        scope_handler *done);

/* Those that nearly every step is are performed in line. */
enum op_kind { OP_OTHER, OP_WORK, OP_DRAWN_WORK, OP_END };

struct op {
    enum op_kind kind;
    bool has_target;       /* its flow has one */
    bool is_ungated;       /* its target has no rate limit, bulkhead or breaker for it to pass */
    op_performer *perform; /* OP_OTHER */
    event_handler *resume; /* after work: task_resume, or what that is known to come to */
    op_starter *start;     /* for a step that needs no task of its own; or null */
    const struct op *next;
    const struct op *otherwise; /* the fallback, or where a chance skips to */
    unsigned when;              /* the failures that lead to `otherwise` */
    /* The steps inside it, which have an end of their own; or its first entry. An entry only has
     * `next`, `inner`, `key` and `step`. */
    const struct op *inner;
    uint64_t key; /* joins a task's key for this step's draws */
    struct component *target;
    cause_id cause;                /* of the time that it takes */
    const struct breaker *breaker; /* the target's, unless that is around the whole job; or null */
    int branches;                  /* of a parallel step, if each entry is one; or 0 */
    const struct step
        *step; /* null for the end of a list, a middleware, and the call of a flow's users */
    union {
        struct distribution work;
        struct call_options options;
        const struct result *result; /* OP_END */
    };
};

event_handler task_resume;

static inline void task_init(struct task *task, const struct op *first, uint64_t key) {
    task->op = first;
    task->key = key;
    task->degraded = false;
}

static inline sim_time op_draw_work(const struct op *op, uint64_t key) {
    return distribution_draw(&op->work, key, op->key);
}

/* How long work or cpu of this length takes at the task's server. */
static inline sim_time task_slowed(const struct task *task, sim_time length) {
    const struct host *host = task->scope.context->host;
    return RARELY(host->slowed) ? time_round((double)length * host->slow) : length;
}

/* Runs steps until all wait. `task` may be null. */
void task_run(struct run *run, struct task *task);

/* The same, and quicker for one that is at its first step. It must not be null. */
void task_start(struct run *run, struct task *task);

/* Ends it as its kind does. */
struct task *task_end(struct run *run, struct task *task, const struct result *result);

/* Moves past the present step: to the next, to a fallback, or to the task's end. */
struct task *task_end_step(struct run *run, struct task *task, const struct result *result);

/* The same, and runs on: for a step that started a scope. */
scope_handler task_step_done;

/* A task for steps inside the parent's present step. It draws as its parent does. */
struct task *task_open_child(struct run *run, const struct task_kind *kind, struct task *parent,
                             const struct op *first);

/* Closes a child task, and ends its parent's step with its result. */
struct task *task_return(struct run *run, struct task *child, const struct result *result);

#endif
