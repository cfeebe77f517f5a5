#include "models/client/permit.h"

#include "models/client/exchange.h"

/* A trip to the store, or a wait for the probes. */
struct permit_call {
    struct exchange exchange;
    struct permit *permit;
    enum halfopen_outcome verdict; /* to report */
    sim_time ended;
};

static const struct scope_kind ask_kind = {sizeof(struct permit_call), .release = exchange_release,
                                           .awaits = exchange_awaits};
static const struct scope_kind wait_kind = {.size = sizeof(struct permit_call)};

static struct permit_call *open_permit_call(struct run *run, const struct scope_kind *kind,
                                            struct scope *holder, struct permit *permit,
                                            scope_handler *then) {
    struct permit_call *permit_call = scope_open(run, kind, holder, then);
    permit_call->permit = permit;
    return permit_call;
}

static void go_to_store(struct run *run, struct permit_call *permit_call, enum call_draw draw,
                        event_handler *back) {
    const struct turn *turn = &permit_call->permit->turn;
    exchange_with_store(run, &permit_call->exchange, &run->components[turn_breaker(turn)->store],
                        turn_draw(turn, draw), back);
}

static inline struct circuit_user user_of(const struct run *run, const struct scope *holder,
                                          const struct permit *permit) {
    return (struct circuit_user){scope_origin(run, holder), permit->turn.op};
}

static inline bool only_looks(const struct turn *turn) {
    return turn->op->step && turn->op->step->kind == STEP_REQUIRE_CLOSED;
}

__attribute__((noinline)) struct result turn_refuse(struct run *run, const struct scope *holder,
                                                    const struct turn *turn, enum refusal by,
                                                    const struct circuit *circuit) {
    struct result result = result_refused;
    struct halfopen_status status =
        circuit ? circuit_status(run, circuit) : (struct halfopen_status){0};
    result.cooled_at = status.cooling ? status.cooled_at : 0;
    record_refusal(&run->recorder, scope_origin(run, holder), turn->op->target->stats,
                   (struct refusal_record){
                       .by = by,
                       .attempt = only_looks(turn) ? 0 : turn->attempt + !turn->attempt,
                       .circuit = circuit ? &circuit->record : NULL,
                       .cooldown_left = status.cooling ? status.cooled_at - run_now(run) : 0});
    return result;
}

static void ask_again(struct run *run, struct event *event) {
    struct permit_call permit_call = *SCOPE_AS(struct permit_call, event);
    scope_close(SCOPE_AS(struct scope, event));
    permit_ask(run, permit_call.exchange.scope.parent, permit_call.permit,
               permit_call.exchange.scope.done);
}

__attribute__((noinline)) static void refuse_or_hold(struct run *run, struct scope *holder,
                                                     struct permit *permit, struct circuit *circuit,
                                                     scope_handler *then) {
    if (circuit_holds_callers(circuit)) {
        struct permit_call *permit_call = open_permit_call(run, &wait_kind, holder, permit, then);
        circuit->resume = ask_again;
        scope_wait_in(run, &permit_call->exchange.scope, &circuit->waiting, circuit->target->stats,
                      TIME_NEVER, NULL);
        return;
    }
    enum refusal by = circuit->state == HALFOPEN_HALF_OPEN ? REFUSED_BY_HALF_OPEN_CIRCUIT
                                                           : REFUSED_BY_OPEN_CIRCUIT;
    struct result refusal = turn_refuse(run, holder, &permit->turn, by, circuit);
    then(run, holder, &refusal);
}

static inline void ask(struct run *run, struct scope *holder, struct permit *permit,
                       struct circuit *circuit, scope_handler *then) {
    bool looks = only_looks(&permit->turn);
    if (looks ? circuit_look(run, circuit, user_of(run, holder, permit))
              : circuit_ask(run, circuit, user_of(run, holder, permit), &permit->core)) {
        permit->circuit = looks ? NULL : circuit;
        then(run, holder, &result_ok);
    } else {
        refuse_or_hold(run, holder, permit, circuit, then);
    }
}

EVENT_HOT static void store_answered_ask(struct run *run, struct event *event) {
    struct permit_call *permit_call = SCOPE_AS(struct permit_call, event);
    bool answered = !exchange_end(run, &permit_call->exchange).failure;
    struct scope *holder = permit_call->exchange.scope.parent;
    scope_handler *then = permit_call->exchange.scope.done;
    struct permit *permit = permit_call->permit;
    const struct op *op = permit->turn.op;
    scope_close(&permit_call->exchange.scope);
    if (scope_is_stopped(run, holder)) {
        return;
    }
    if (answered) {
        ask(run, holder, permit, circuit_of(run, holder->context, op), then);
    } else if (op->options.store_down == STORE_DOWN_LOCAL) {
        ask(run, holder, permit, circuit_stand_in(run, holder->context, op), then);
    } else if (op->options.store_down == STORE_DOWN_ALLOW) {
        then(run, holder, &result_ok);
    } else {
        struct result refusal =
            turn_refuse(run, holder, &permit->turn, REFUSED_BY_STORE_DOWN, NULL);
        then(run, holder, &refusal);
    }
}

void permit_ask(struct run *run, struct scope *holder, struct permit *permit, scope_handler *then) {
    if (turn_breaker(&permit->turn)->store == NO_THING) {
        ask(run, holder, permit, circuit_of(run, holder->context, permit->turn.op), then);
    } else {
        go_to_store(run, open_permit_call(run, &ask_kind, holder, permit, then), DRAW_ASK,
                    store_answered_ask);
    }
}

void permit_bypass(struct run *run, struct scope *holder, struct permit *permit) {
    permit->circuit = circuit_of(run, holder->context, permit->turn.op);
    circuit_bypass(run, permit->circuit, user_of(run, holder, permit), &permit->core);
}

static inline void drop(struct run *run, struct permit *permit) {
    if (permit->circuit) {
        circuit_leave(run, permit->circuit, &permit->core);
        permit->circuit = NULL;
    }
}

static inline enum halfopen_outcome verdict_on(unsigned failure, const struct breaker *breaker) {
    if (failures_include(breaker->ignores, failure)) {
        return HALFOPEN_CANCELLED;
    }
    if (failures_include(breaker->counts, failure)) {
        return HALFOPEN_FAILURE;
    }
    return failure & FAILURE_REFUSED ? HALFOPEN_IGNORED : HALFOPEN_SUCCESS;
}

void permit_release(struct run *run, struct scope *holder, struct permit *permit,
                    enum cancellation why, bool was_sent) {
    if (!permit->circuit) {
        return;
    }
    bool timed_out = why == CANCEL_TIMEOUT && was_sent;
    /* A server that is down tells its store nothing. */
    bool is_cut_off = turn_breaker(&permit->turn)->store != NO_THING && holder->context->host &&
                      holder->context->host->is_down;
    if ((why == CANCEL_TIMEOUT || why == CANCEL_UNWANTED) && !is_cut_off) {
        enum halfopen_outcome verdict =
            timed_out ? verdict_on(FAILURE_TIMEOUT, turn_breaker(&permit->turn))
                      : HALFOPEN_CANCELLED;
        circuit_report(run, permit->circuit, user_of(run, holder, permit), &permit->core, verdict,
                       run_now(run));
    }
    drop(run, permit);
}

/* A report that the store did not take is lost. */
EVENT_HOT static void store_answered_report(struct run *run, struct event *event) {
    struct permit_call *permit_call = SCOPE_AS(struct permit_call, event);
    struct permit *permit = permit_call->permit;
    if (!exchange_end(run, &permit_call->exchange).failure) {
        circuit_report(run, permit->circuit, user_of(run, &permit_call->exchange.scope, permit),
                       &permit->core, permit_call->verdict, permit_call->ended);
    }
    drop(run, permit);
    scope_finish(run, &permit_call->exchange.scope, &result_ok);
}

/* A report that is under way arrives although nobody waits for it. */
static void release_report(struct run *run, struct scope *scope, enum cancellation why) {
    const struct permit_call *permit_call = SCOPE_AS(struct permit_call, scope);
    struct permit *permit = permit_call->permit;
    exchange_release(run, scope, why);
    if (why == CANCEL_TIMEOUT || why == CANCEL_UNWANTED) {
        circuit_report(run, permit->circuit, user_of(run, scope, permit), &permit->core,
                       permit_call->verdict, permit_call->ended);
        drop(run, permit);
    }
}

static const struct scope_kind report_kind = {sizeof(struct permit_call), .release = release_report,
                                              .awaits = exchange_awaits};

void permit_report(struct run *run, struct scope *holder, struct permit *permit, unsigned failure,
                   sim_time ended, scope_handler *then) {
    const struct breaker *breaker = turn_breaker(&permit->turn);
    enum halfopen_outcome verdict = verdict_on(failure, breaker);
    if (breaker->store != NO_THING && !permit->circuit->record.id.stand_in) {
        struct permit_call *permit_call = open_permit_call(run, &report_kind, holder, permit, then);
        permit_call->verdict = verdict;
        permit_call->ended = ended;
        go_to_store(run, permit_call, DRAW_REPORT, store_answered_report);
        return;
    }
    circuit_report(run, permit->circuit, user_of(run, holder, permit), &permit->core, verdict,
                   ended);
    drop(run, permit);
    then(run, holder, &result_ok);
}
