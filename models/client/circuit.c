#include "models/client/circuit.h"

#include "models/client/upstream.h"

struct halfopen_status circuit_status(const struct run *run, const struct circuit *circuit) {
    return halfopen_peek(circuit->core, run_now(run));
}

static void wake_waiting(struct run *run, struct circuit *circuit) {
    while (scope_wake_first(run, &circuit->waiting, circuit->resume)) {
    }
}

/* `took` is how long ago the call that is being reported was admitted, or 0. */
__attribute__((noinline)) static void follow_closely(struct run *run, struct circuit *circuit,
                                                     struct circuit_user user, sim_time took,
                                                     const struct halfopen_changes *changes) {
    /* A failure arrives up to a timeout after its cause; without a timeout, as long as it took. */
    sim_time timeout =
        (user.op ? user.op->options : circuit->target->thing->policy.options).timeout;
    for (int i = 0; i < changes->count; i++) {
        circuit->state = changes->transitions[i].to;
        if (!circuit->is_retired) {
            record_transition(&run->recorder, user.origin, circuit->target->stats, &circuit->record,
                              &changes->transitions[i], timeout == TIME_NEVER ? took : timeout);
        }
        wake_waiting(run, circuit);
    }
    sim_time next = time_max(circuit_status(run, circuit).next_change, run_now(run));
    if (event_is_pending(&circuit->timer) && circuit->timer.at == next) {
        return;
    }
    event_queue_cancel(&run->queue, &circuit->timer);
    if (next != HALFOPEN_NEVER) {
        event_queue_set_ranked(&run->queue, &circuit->timer, next, RANK_EARLY);
    }
}

static inline void follow(struct run *run, struct circuit *circuit, struct circuit_user user,
                          sim_time took, const struct halfopen_changes *changes) {
    if (changes->count > 0 || circuit->changes_by_itself) {
        follow_closely(run, circuit, user, took, changes);
    }
}

static void advance(struct run *run, struct circuit *circuit, struct circuit_user user) {
    struct halfopen_changes changes;
    halfopen_advance(circuit->core, run_now(run), &changes);
    follow(run, circuit, user, 0, &changes);
}

static void timer_fired(struct run *run, struct event *event) {
    advance(run, CONTAINER_OF(event, struct circuit, timer), (struct circuit_user){0});
}

__attribute__((noinline)) static struct circuit *create(struct run *run, struct component *target,
                                                        const struct host *owner) {
    const struct breaker *breaker = target->thing->policy.breaker;
    struct circuit *circuit = ARENA_NEW(&run->arena, struct circuit, 1);
    void *memory = arena_alloc(&run->arena, 1, halfopen_size(&breaker->config));
    circuit->timer.fire = timer_fired;
    circuit->core = halfopen_init(memory, &breaker->config, 0);
    circuit->target = target;
    circuit->changes_by_itself = breaker->config.library != HALFOPEN_OWN;
    circuit->record.id = owner ? (struct circuit_id){0, owner->pool, owner->server, owner->worker,
                                                     breaker->scope == SCOPE_SHARED}
                               : (struct circuit_id){0, NO_THING, -1, -1, false};
    record_circuit_made(target->stats, &circuit->record);
    return circuit;
}

/* A null `owner` stands for all callers together. */
static inline struct circuit *owned_by(struct run *run, struct host *owner,
                                       struct component *target) {
    struct upstream *upstream = owner ? upstream_of(run, owner, target) : target->shared;
    if (!upstream->circuit) {
        upstream->circuit = create(run, target, owner);
    }
    return upstream->circuit;
}

void circuit_retire(struct run *run, struct circuit *circuit) {
    if (circuit) {
        circuit->is_retired = true;
        record_circuit_removed(&run->recorder, circuit->target->stats, &circuit->record,
                               circuit->state);
    }
}

struct circuit *circuit_stand_in(struct run *run, const struct context *context,
                                 const struct op *op) {
    return owned_by(run, context->host, op->target);
}

struct circuit *circuit_of(struct run *run, const struct context *context, const struct op *op) {
    enum breaker_scope scope = op->target->thing->policy.breaker->scope;
    if (scope == SCOPE_SHARED) {
        return owned_by(run, NULL, op->target);
    }
    bool by_worker = scope == SCOPE_WORKER && context->worker;
    return owned_by(run, by_worker ? context->worker : context->host, op->target);
}

bool circuit_ask(struct run *run, struct circuit *circuit, struct circuit_user user,
                 struct halfopen_permit *permit) {
    struct halfopen_changes changes;
    bool admitted =
        halfopen_ask(circuit->core, run_now(run), user.op->options.timeout, permit, &changes);
    bool gave_probe = admitted && permit->probe;
    circuit->probes_out += gave_probe;
    record_circuit_asked(&run->recorder, circuit->target->stats, &circuit->record, gave_probe);
    follow(run, circuit, user, 0, &changes);
    return admitted;
}

void circuit_bypass(struct run *run, struct circuit *circuit, struct circuit_user user,
                    struct halfopen_permit *permit) {
    struct halfopen_changes changes;
    halfopen_bypass(circuit->core, run_now(run), user.op->options.timeout, permit, &changes);
    record_circuit_asked(&run->recorder, circuit->target->stats, &circuit->record, false);
    follow(run, circuit, user, 0, &changes);
}

void circuit_report(struct run *run, struct circuit *circuit, struct circuit_user user,
                    const struct halfopen_permit *permit, enum halfopen_outcome outcome,
                    sim_time ended) {
    struct halfopen_changes changes;
    halfopen_report(circuit->core, run_now(run), permit, outcome, ended - permit->asked_at,
                    &changes);
    follow(run, circuit, user, run_now(run) - permit->asked_at, &changes);
}

void circuit_leave(struct run *run, struct circuit *circuit, const struct halfopen_permit *permit) {
    if (permit->probe && --circuit->probes_out == 0) {
        wake_waiting(run, circuit);
    }
}

bool circuit_look(struct run *run, struct circuit *circuit, struct circuit_user user) {
    advance(run, circuit, user);
    return !circuit_status(run, circuit).cooling;
}

bool circuit_holds_callers(const struct circuit *circuit) {
    return circuit->state == HALFOPEN_HALF_OPEN && circuit->probes_out > 0 &&
           circuit->target->thing->policy.breaker->config.library == HALFOPEN_COCKATIEL;
}
