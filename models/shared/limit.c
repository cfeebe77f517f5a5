#include "models/shared/limit.h"

#include "models/server/allowance.h"

struct claim {
    const struct component *limit;
    struct allowance *allowance;
    int amount;
};

/* The first in the queue also wakes when there will be room. */
struct limit_waiter {
    struct scope scope;
    struct claim claim;
    sim_time gives_up_at;
};

static sim_time time_to_room(const struct run *run, struct claim claim) {
    return allowance_time_to_room(claim.allowance, &claim.limit->thing->limit, claim.amount,
                                  run_now(run));
}

static struct result refusal(struct run *run, const struct scope *scope, struct claim claim) {
    record_refusal(&run->recorder, scope_origin(run, scope), claim.limit->stats,
                   (struct refusal_record){.by = REFUSED_BY_LIMIT});
    return (struct result){OUTCOME_REJECTED,
                           FAILURE_REFUSED | FAILURE_BY_LIMIT | FAILURE_RETRY_AFTER,
                           .retry_after = time_to_room(run, claim)};
}

static event_handler try_again;

/* After one has left the queue. */
static void wake_first(struct run *run, struct scope *left, enum cancellation why) {
    struct link *first =
        SCOPE_AS(struct limit_waiter, left)->claim.allowance->waiting->scopes.first;
    if (first && why != CANCEL_RUN_END) {
        struct scope *scope = CONTAINER_OF(first, struct scope, place);
        event_queue_cancel(&run->queue, &scope->event);
        scope_soon(run, scope, try_again);
    }
}

static inline bool is_first(const struct limit_waiter *waiter) {
    return !waiter->scope.place.previous;
}

static void wait_on(struct run *run, struct limit_waiter *waiter) {
    sim_time max_wait =
        waiter->gives_up_at == TIME_NEVER ? TIME_NEVER : waiter->gives_up_at - run_now(run);
    sim_time room = is_first(waiter) ? time_to_room(run, waiter->claim) : TIME_NEVER;
    scope_wait(run, &waiter->scope, time_min(max_wait, room), try_again);
}

static void try_again(struct run *run, struct event *event) {
    struct limit_waiter *waiter = SCOPE_AS(struct limit_waiter, event);
    struct claim claim = waiter->claim;
    bool took = is_first(waiter) && allowance_take(claim.allowance, &claim.limit->thing->limit,
                                                   claim.amount, run_now(run));
    if (!took && run_now(run) < waiter->gives_up_at) {
        wait_on(run, waiter);
        return;
    }
    struct result result = took ? result_ok : refusal(run, &waiter->scope, claim);
    scope_leave_queue(&waiter->scope);
    wake_first(run, &waiter->scope, CANCEL_UNWANTED);
    scope_finish(run, &waiter->scope, &result);
}

static void start_waiting(struct run *run, struct task *task, struct claim claim) {
    static const struct scope_kind kind = {sizeof(struct limit_waiter), .release = wake_first};
    struct limit_waiter *waiter = scope_open(run, &kind, &task->scope, task_step_done);
    waiter->claim = claim;
    waiter->gives_up_at = time_after(run_now(run), task->op->step->wait);
    if (!claim.allowance->waiting) {
        claim.allowance->waiting = ARENA_NEW(&run->arena, struct wait_queue, 1);
    }
    scope_join_queue(run, &waiter->scope, claim.allowance->waiting, claim.limit->stats);
    wait_on(run, waiter);
}

struct task *limit_step(struct run *run, struct task *task) {
    const struct op *op = task->op;
    struct claim claim = {op->target, allowance_of(op->target, task->scope.context),
                          count_range_draw(op->step->take, random_bits(task->key, op->key))};
    if (allowance_take_in_turn(claim.allowance, &op->target->thing->limit, claim.amount,
                               run_now(run))) {
        return task_end_step(run, task, &result_ok);
    }
    /* One that can never have room would only hold up the others. */
    if (op->step->wait > 0 && time_to_room(run, claim) != TIME_NEVER) {
        start_waiting(run, task, claim);
        return NULL;
    }
    struct result refused = refusal(run, &task->scope, claim);
    return task_end_step(run, task, &refused);
}
