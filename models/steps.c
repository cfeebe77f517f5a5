#include "models/steps.h"

#include "models/call.h"
#include "models/job.h"
#include "models/limit.h"
#include "models/lock.h"
#include "models/notify.h"
#include "models/request.h"
#include "models/station.h"
#include "models/traffic.h"
#include "sim/random.h"

static const struct setback refused = {.failure = FAILURE_REFUSED};
static const struct setback gave_up = {.failure = FAILURE_ERROR};

/* Returns the request that inherits the worker, if there is one. */
static inline struct task *finish(struct run *run, struct task *task, enum outcome outcome,
                                  const struct setback *setback) {
    if (task->role <= ROLE_REQUEST) {
        return request_finish(run, task, outcome);
    }
    if (task->role == ROLE_JOB) {
        job_finish(run, task, outcome <= OUTCOME_DEGRADED ? NULL : setback);
    } else {
        traffic_user_done(run, task);
    }
    return NULL;
}

/* Moves the task to the nearest fallback that catches the failure, freeing the locks on the way.
 * Without one, ends the task and returns false. */
static bool fall_back(struct run *run, struct task *task, const struct setback *setback) {
    const struct op *op = task->op;
    while (!(op->when & setback->failure)) {
        op = op->held;
        if (!op) {
            enum outcome outcome =
                setback->failure & FAILURE_REFUSED ? OUTCOME_REJECTED : OUTCOME_FAILED;
            task_ready(run, finish(run, task, outcome, setback));
            return false;
        }
        lock_release(run, task, op);
    }
    NOTIFY(run, task, NOTICE_FALLBACK, .thing = task->actor->index, .failure = setback->failure);
    task->degraded = true;
    task->op = op->otherwise;
    return true;
}

__attribute__((noinline)) void steps_fail(struct run *run, struct task *task,
                                          const struct setback *setback) {
    if (fall_back(run, task, setback)) {
        steps_run(run, task);
    }
}

static bool refuse(struct run *run, struct task *task, enum refusal refusal) {
    NOTIFY(run, task, NOTICE_STEP_REFUSED, .thing = task->op->target->index, .refusal = refusal);
    return fall_back(run, task, &refused);
}

static void lock_wait_ended(struct run *run, struct event *event) {
    struct task *task = task_of(event);
    task_leave_line(task);
    if (refuse(run, task, REFUSED_BY_LOCK)) {
        steps_run(run, task);
    }
}

static bool take_lock(struct run *run, struct task *task, const struct op *op) {
    struct list *waiters = lock_try(task, op);
    sim_time patience = op->target->thing->lock.wait;
    if (!waiters) {
        task->op = op->next;
        return true;
    }
    if (patience == 0) {
        return refuse(run, task, REFUSED_BY_LOCK);
    }
    task_wait_in_line(run, task, waiters, patience, lock_wait_ended);
    return false;
}

static inline void work(struct run *run, struct task *task, const struct op *op) {
    sim_time length = distribution_draw(&op->work, task->key, op->key);
    if (task->server->slowed) {
        length = time_round((double)length * task->server->slow);
    }
    task->op = op->next;
    task_wait(run, task, length, steps_resume);
}

static inline struct task *end(struct run *run, struct task *task, const struct op *op) {
    if (op->held) {
        lock_release_all(run, task);
    }
    bool fell_back = op->outcome == OUTCOME_OK && task->degraded;
    return finish(run, task, fell_back ? OUTCOME_DEGRADED : op->outcome, &gave_up);
}

/* True if the task can go straight on. */
__attribute__((noinline)) static bool perform(struct run *run, struct task *task,
                                              const struct op *op) {
    switch (op->kind) {
    case OP_CALL:
        call_begin(run, task);
        return false;
    case OP_REQUIRE_CLOSED:
        if (op->target->circuits && !call_look_at_circuit(run, task)) {
            return false;
        }
        break;
    case OP_ENQUEUE:
        job_dispatch(run, task, op);
        break;
    case OP_LIMIT:
        if (!limit_take(run, task, op->target)) {
            return refuse(run, task, REFUSED_BY_LIMIT);
        }
        break;
    case OP_LOCK:
        return take_lock(run, task, op);
    case OP_UNLOCK:
        lock_release(run, task, op->held);
        break;
    case OP_CHANCE:
        if (!random_chance(random_bits(task->key, op->key), op->chance)) {
            task->op = op->otherwise;
            return true;
        }
        break;
    case OP_WORK:
    case OP_END:
        return true;
    }
    task->op = op->next;
    return true;
}

void steps_run(struct run *run, struct task *task) {
    /* Nearly every step is one of the first two, which are kept clear of the others' code. */
    do {
        if (task->op->kind == OP_WORK) {
            work(run, task, task->op);
            return;
        }
        if (task->op->kind == OP_END) {
            task = end(run, task, task->op);
        } else if (!perform(run, task, task->op)) {
            return;
        }
    } while (task);
}

EVENT_HOT void steps_resume(struct run *run, struct event *event) {
    steps_run(run, task_of(event));
}
