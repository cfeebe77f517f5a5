/* Work that is sent to a server: at a flow's pool, or at a provider. */
#ifndef MODELS_SERVER_REQUEST_H
#define MODELS_SERVER_REQUEST_H

#include "models/core/task.h"

enum request_state { REQUEST_AWAY, REQUEST_WAITING, REQUEST_RUNNING, REQUEST_HUNG };

struct request {
    struct task task;
    struct context context;
    sim_time queued_at;     /* while it is waiting */
    sim_time error_latency; /* at a pool, of one that is to fail */
    unsigned failure;       /* the error that it is to get; at a pool, set only if there is one */
    uint8_t state;
    bool abandoned;
};

/* What a caller sends. */
struct message {
    struct component *target;
    uint64_t key; /* of the attempt's draws */
    uint32_t
        idempotency; /* KEY_NONE, KEY_PER_REQUEST, or a higher number that stands for one call */
};

/* For a scope that has just been opened. The caller sets the origin. */
static inline void request_init(struct request *request, const struct op *first, uint64_t key,
                                uint64_t user_key, uint32_t idempotency) {
    task_init(&request->task, first, key);
    context_init(&request->context, user_key, idempotency);
    request->task.scope.context = &request->context;
    request->state = REQUEST_AWAY;
    request->abandoned = false;
}

/* A request that answers to `caller`. Returns the kind's struct. */
static inline void *request_open(struct run *run, const struct scope_kind *kind,
                                 struct scope *caller, scope_handler *answer,
                                 const struct message *message) {
    struct request *request = scope_open(run, kind, caller, answer);
    request_init(request, message->target->program, message->key, caller->context->user_key,
                 message->idempotency);
    origin_inherit(&run->recorder, &request->context.origin, message->target->stats,
                   &caller->context->origin);
    return request;
}

/* Answers its caller, if that still waits. It must hold no worker. */
static inline void request_finish(struct run *run, struct request *request,
                                  const struct result *result) {
    if (request->task.scope.parent) {
        const struct origin *origin = &request->context.origin;
        run->recorder.answer = result->outcome == OUTCOME_OK
                                   ? trail_slowest(&origin->trail, run_now(run))
                                   : origin_verdict(origin, result->outcome, run_now(run));
    }
    origin_end(&run->recorder, &request->context.origin);
    scope_finish(run, &request->task.scope, result);
}

#endif
