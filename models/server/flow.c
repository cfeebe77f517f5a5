#include "models/server/flow.h"

static inline enum outcome outcome_of(const struct result *result) {
    if (!result->failure) {
        return result->outcome;
    }
    return result->failure & FAILURE_REFUSED ? OUTCOME_REJECTED : OUTCOME_FAILED;
}

/* After a last step the worker goes straight on to the next request. After a failed step it lets
 * the failure travel first. */
static inline struct task *go_on_with(struct run *run, struct request *next,
                                      const struct result *result) {
    if (result->failure && !result->ends) {
        server_resume(run, next);
        return NULL;
    }
    return SCOPE_AS(struct task, next);
}

static inline struct request *free_worker(struct run *run, struct request *request) {
    return request->state == REQUEST_RUNNING ? server_dismiss(run, request) : NULL;
}

/* To a caller, every failure is an error. It keeps its kind, but only the flow's own limits say
 * when to come back. */
static inline unsigned error_for(unsigned failure) {
    if (failure & FAILURE_BY_LIMIT) {
        return FAILURE_ERROR | FAILURE_THROTTLED | FAILURE_RETRY_AFTER;
    }
    return failure ? FAILURE_ERROR | failure_kind(failure) : 0;
}

EVENT_HOT static struct task *end_called(struct run *run, struct task *task,
                                         const struct result *result) {
    struct request *request = SCOPE_AS(struct request, task);
    struct result answer = {outcome_of(result), error_for(result->failure),
                            .retry_after = result->retry_after};
    struct request *next = free_worker(run, request);
    request_finish(run, request, &answer);
    return go_on_with(run, next, result);
}

static inline struct task *end_direct(struct run *run, struct task *task,
                                      const struct result *result) {
    struct request *request = SCOPE_AS(struct request, task);
    record_direct_request_ended(&run->recorder, scope_origin(run, &task->scope), outcome_of(result),
                                error_for(result->failure));
    struct request *next = free_worker(run, request);
    origin_end(&run->recorder, &request->context.origin);
    scope_close(&task->scope);
    return go_on_with(run, next, result);
}

/* What end_direct comes to after a flow's only step. The next request starts first, as the
 * processor can record this one while it looks for the next event. An observer would hear them out
 * of order. */
void direct_flow_end(struct run *run, struct event *event) {
    struct request *request = SCOPE_AS(struct request, event);
    struct request *next = server_dismiss(run, request);
    if (next) {
        task_start(run, &next->task);
    }
    record_lone_request_ended(&run->recorder, &request->context.origin);
    scope_close(&request->task.scope);
}

EVENT_HOT static struct task *end_direct_otherwise(struct run *run, struct task *task,
                                                   const struct result *result) {
    return end_direct(run, task, result);
}

/* Nothing stops one but the end of the run, or its server going down. */
static void release_direct(struct run *run, struct scope *scope, enum cancellation why) {
    if (why != CANCEL_RUN_END) {
        record_server_failure(&scope->context->origin, FAILURE_ERROR | FAILURE_DOWN);
    }
    record_direct_request_ended(&run->recorder, scope_origin(run, scope),
                                why == CANCEL_RUN_END ? OUTCOME_UNFINISHED : OUTCOME_FAILED,
                                FAILURE_ERROR | FAILURE_DOWN);
    request_release(run, scope, why);
}

/* One that is abandoned in the instant of its sending never arrives. */
static bool goes_on(struct run *run, struct scope *scope, enum cancellation why) {
    struct context *context = scope->context;
    if (!context->host || !request_goes_on(run, scope, why)) {
        return false;
    }
    if (context->origin.at->thing->flow.passes_deadline) {
        context->is_late = true;
        scope_fail_calls(run, scope, why);
    }
    return true;
}

static const struct task_kind called = {
    {sizeof(struct request), .release = request_release, .goes_on = goes_on}, end_called};
static const struct task_kind direct = {{sizeof(struct request), .release = release_direct},
                                        end_direct_otherwise};

struct request *flow_request_open(struct run *run, struct scope *caller, scope_handler *answer,
                                  const struct message *message) {
    return request_open(run, &called.scope, caller, answer, message);
}

static struct task *fail(struct run *run, struct task *task, unsigned error) {
    unsigned failure = error & FAILURE_OVERLOADED ? FAILURE_REFUSED | FAILURE_OVERLOADED : error;
    return task_end(run, task, &(struct result){OUTCOME_FAILED, .failure = failure});
}

__attribute__((noinline)) static void turn_away(struct run *run, struct request *request) {
    const struct server *server = server_of(&request->context);
    bool is_full = server->waiting >= server->cluster->capacity.backlog;
    record_refusal(
        &run->recorder, &request->context.origin, server->cluster->stats,
        (struct refusal_record){.by = is_full ? REFUSED_BY_BACKLOG : REFUSED_BY_BACKLOG_WAIT});
    fail(run, &request->task, FAILURE_OVERLOADED);
}

void flows_open(struct component *pool) {
    pool->cluster->turn_away = turn_away;
}

static void end_error(struct run *run, struct event *event) {
    fail(run, SCOPE_AS(struct task, event), SCOPE_AS(struct request, event)->failure);
}

static struct task *serve_error(struct run *run, struct task *task) {
    scope_wait(run, &task->scope, SCOPE_AS(struct request, task)->error_latency, end_error);
    return NULL;
}

/* False if it asks for no worker. */
__attribute__((noinline)) static bool meet_faults(struct run *run, struct request *request,
                                                  struct server *server) {
    static const struct op error_op = {OP_OTHER, .perform = serve_error};
    uint64_t key = request->task.key;
    request->failure = server_draw_failure(server, key);
    request->context.host = &server->host;
    bool hangs = request->failure == FAILURE_TIMEOUT;
    bool asks_for_worker = !hangs && !server->host.is_down;
    record_faulty_server(&run->recorder, &request->context.origin, server->cluster->stats,
                         asks_for_worker);
    if (request->failure) {
        record_server_failure(&request->context.origin, request->failure);
    }
    if (hangs) {
        request->state = REQUEST_HUNG;
    } else if (!asks_for_worker) {
        fail(run, &request->task, request->failure);
    } else if (request->failure) {
        request->task.op = &error_op;
        request->error_latency = distribution_draw(&server->profile.error_latency, key, 0);
    }
    return asks_for_worker;
}

void flow_request_arrive(struct run *run, struct request *request, struct server *server) {
    if (RARELY(server->is_faulty) && !meet_faults(run, request, server)) {
        return;
    }
    server_admit(run, server, request);
    if (request->state == REQUEST_RUNNING) {
        task_start(run, &request->task);
    } else if (request->state == REQUEST_WAITING) {
        request->task.scope.event.fire = task_resume;
    } else {
        turn_away(run, request);
    }
}

void direct_flow_init(const struct run *run, struct direct_flow *self, struct component *flow) {
    *self = (struct direct_flow){flow->stats, -1, *flow->program};
    if (self->first.kind == OP_WORK) {
        bool is_only_step = self->first.next->kind == OP_END && !self->first.next->step;
        self->first.kind = OP_DRAWN_WORK;
        self->first.resume = task_resume;
        if (is_only_step && !run->recorder.observer) {
            self->first.resume = direct_flow_end;
            self->longest_booked =
                cluster_takes_bookings(flow->runs_on->cluster) ? flow->thing->flow.target : -1;
        }
    }
}

void direct_flow_serve(struct run *run, const struct direct_flow *flow, struct server *server,
                       const struct arrival *arrival, int64_t number) {
    if (arrival->work <= flow->longest_booked && server_book(run, server, arrival->work)) {
        record_direct_request_booked(&run->recorder, flow->stats, arrival->work);
        return;
    }
    struct request *request = scope_open_root(run, &direct.scope);
    request_init(request, &flow->first, arrival->key, arrival->key, KEY_NONE);
    request->task.drawn = arrival->work;
    origin_begin(&run->recorder, &request->context.origin, flow->stats, number);
    record_direct_request_began(&run->recorder, &request->context.origin);
    flow_request_arrive(run, request, server);
}
