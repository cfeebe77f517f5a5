#include "models/core/task.h"

struct task *task_end(struct run *run, struct task *task, const struct result *result) {
    const struct task_kind *kind = (const struct task_kind *)task->scope.kind;
    if (scope_has_children(&task->scope)) {
        scope_hand_over(run, &task->scope);
    }
    return kind->end(run, task, result);
}

static inline void work(struct run *run, struct task *task, const struct op *op, sim_time length) {
    struct trail *trail = &task->scope.context->origin.trail;
    if (op->has_target || task->scope.parent) {
        trail_enter(trail, op->cause, run_now(run));
    } else {
        /* With no target and no caller it cannot be too slow, so only where it is matters. */
        trail->present = trail->root = op->cause;
    }
    task->op = op->next;
    scope_wait(run, &task->scope, task_slowed(task, length), op->resume);
}

void task_run(struct run *run, struct task *task) {
    while (task) {
        const struct op *op = task->op;
        if (op->kind == OP_WORK || op->kind == OP_DRAWN_WORK) {
            work(run, task, op, op->kind == OP_WORK ? op_draw_work(op, task->key) : task->drawn);
            return;
        }
        if (op->kind == OP_END) {
            task = task_end(run, task, task->degraded && !op->step ? &result_degraded : op->result);
        } else {
            task = op->perform(run, task);
        }
    }
}

void task_start(struct run *run, struct task *task) {
    if (USUALLY(task->op->kind == OP_DRAWN_WORK)) {
        work(run, task, task->op, task->drawn);
    } else {
        task_resume(run, &task->scope.event);
    }
}

EVENT_HOT void task_resume(struct run *run, struct event *event) {
    task_run(run, SCOPE_AS(struct task, event));
}

struct task *task_end_step(struct run *run, struct task *task, const struct result *result) {
    if (scope_is_stopped(run, &task->scope)) {
        return NULL;
    }
    if (result->ends || (result->failure && !failures_include(task->op->when, result->failure))) {
        return task_end(run, task, result);
    }
    if (result->failure) {
        record_fallback(&run->recorder, scope_origin(run, &task->scope), result->failure);
    }
    task->degraded |= result->outcome != OUTCOME_OK;
    task->op = result->failure ? task->op->otherwise : task->op->next;
    return task;
}

EVENT_HOT void task_step_done(struct run *run, struct scope *parent, const struct result *result) {
    task_run(run, task_end_step(run, SCOPE_AS(struct task, parent), result));
}

struct task *task_return(struct run *run, struct task *child, const struct result *result) {
    struct task *parent = SCOPE_AS(struct task, child->scope.parent);
    scope_close(&child->scope);
    return task_end_step(run, parent, result);
}

struct task *task_open_child(struct run *run, const struct task_kind *kind, struct task *parent,
                             const struct op *first) {
    struct task *child = scope_open(run, &kind->scope, &parent->scope, NULL);
    task_init(child, first, parent->key);
    return child;
}
