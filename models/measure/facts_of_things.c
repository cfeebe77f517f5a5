#include "models/measure/facts.h"

#include "models/measure/notify.h"

bool recorder_tells_of_workers(const struct recorder *recorder, const struct watch *watch) {
    /* A provider's unlimited workers are nothing to tell of. */
    return RARELY(recorder->observer) && watch->thing &&
           (watch->thing->kind == THING_POOL || watch->thing->capacity.workers != UNLIMITED);
}

/* Never for the pool of a file without pools, which has no meter and makes nobody wait. */
static inline struct meter *waits_of(const struct origin *origin, const struct watch *watch) {
    return origin->slice->meters[watch->index];
}

void record_occupancy(const struct recorder *recorder, struct watch *watch, int busy, int backlog) {
    if (busy) {
        gauge_move(&watch->busy, busy, recorder_now(recorder));
    }
    watch->backlog += backlog;
    if (backlog > 0 && watch->backlog > watch->peak_backlog) {
        watch->peak_backlog = watch->backlog;
    }
}

void tell_occupancy(const struct recorder *recorder, const struct watch *watch) {
    if (recorder_tells_of_workers(recorder, watch) && !recorder->is_closing) {
        NOTIFY(recorder, NULL, NOTICE_POOL_CHANGED, .thing = watch->index,
               .busy = watch->busy.level, .backlog = watch->backlog);
    }
}

void record_abandoned_work(const struct recorder *recorder, struct watch *watch, int change) {
    gauge_move(&watch->abandoned, change, recorder_now(recorder));
}

void record_queueing(struct watch *watch, int change) {
    watch->queueing += change;
}

void record_worker_taken(const struct origin *origin, const struct watch *watch, sim_time wait) {
    if (USUALLY(watch->thing)) {
        meter_add_sample(waits_of(origin, watch), wait, false);
    }
}

void record_worker_lent(const struct watch *watch, bool counted) {
    if (USUALLY(watch->thing)) {
        meter_add_sample(watch->present[counted], 0, false);
    }
}

void record_worker_booked(const struct recorder *recorder, struct watch *watch, sim_time length) {
    record_worker_lent(watch, recorder->meters.counting);
    watch->busy.area += (uint64_t)length;
}

void tell_worker_taken(const struct recorder *recorder, const struct origin *origin,
                       const struct watch *watch, int server, sim_time wait) {
    if (recorder_tells_of_workers(recorder, watch)) {
        NOTIFY(recorder, origin, NOTICE_WORKER_TAKEN, .thing = watch->index, .number = server,
               .length = wait);
    }
}

void record_wait_dropped(const struct origin *origin, const struct watch *watch, sim_time wait) {
    meter_add_sample(waits_of(origin, watch), wait, false);
}

void record_wait_cut(const struct origin *origin, const struct watch *watch, sim_time wait) {
    waits_of(origin, watch)->totals[TOTAL_CUT_WAITS]++;
    meter_add_sample(waits_of(origin, watch), wait, true);
}

void record_turned_away(struct origin *origin, struct watch *watch) {
    waits_of(origin, watch)->totals[TOTAL_TURNED_AWAY]++;
    watch->turned_away++;
}

void record_struck(const struct recorder *recorder, const struct origin *origin,
                   const struct watch *watch, bool asks_for_worker) {
    double *totals = recorder->meters.present[origin->counted]->meters[watch->index]->totals;
    totals[TOTAL_STRUCK]++;
    totals[TOTAL_PLACED] += watch->thing->kind == THING_POOL && !asks_for_worker;
}

void record_no_server(const struct recorder *recorder, const struct origin *origin,
                      const struct watch *watch) {
    recorder->meters.present[origin->counted]->meters[watch->index]->totals[TOTAL_PLACED] -=
        watch->thing->kind == THING_PROVIDER;
}

void record_balancers(const struct recorder *recorder, struct watch *watch, int change) {
    recorder_book_outage(recorder, watch);
    watch->outage.balancers += change;
}

void record_ejection(const struct recorder *recorder, const struct watch *watch) {
    meters_by_clock(&recorder->meters, watch->index)->totals[TOTAL_EJECTIONS]++;
}

void record_standing(const struct recorder *recorder, struct watch *watch,
                     struct balancer_id balancer, int server, enum server_standing standing) {
    recorder_book_outage(recorder, watch);
    watch->outage.out += standing == STANDING_IN ? -1 : 1;
    NOTIFY(recorder, NULL, NOTICE_STANDING, .thing = watch->index, .number = server,
           .standing = standing, .balancer = balancer, .balancers = watch->outage.balancers);
}

void record_fault_edge(struct recorder *recorder, struct watch *watch, int fault, sim_time length) {
    watch->latest_fault = length > 0 ? fault : watch->latest_fault;
    NOTIFY(recorder, NULL, length > 0 ? NOTICE_FAULT_BEGAN : NOTICE_FAULT_ENDED,
           .thing = watch->index, .number = fault, .length = length);
}

static void stop_following_if_settled(struct recorder *recorder, struct watch *watch) {
    if (circuit_watch_has_just_settled(&watch->circuits, &recorder->meters)) {
        recorder_discharge(recorder, true);
    }
}

void record_faults_in_force(struct recorder *recorder, struct watch *watch, bool own, bool any) {
    watch->has_had_fault |= own;
    watch->fault_ended = own ? TIME_NEVER : time_min(watch->fault_ended, recorder_now(recorder));
    record_any_fault(recorder, any);
    if (watch->thing->policy.breaker) {
        circuit_watch_faults(&watch->circuits, &recorder->meters, recorder_now(recorder),
                             watch->thing->kind == THING_PROVIDER ? own : any);
        stop_following_if_settled(recorder, watch);
    }
}

void record_lock_expired(const struct recorder *recorder, const struct origin *holder,
                         const struct watch *lock) {
    NOTIFY(recorder, holder, NOTICE_LOCK_EXPIRED, .thing = lock->index);
}

void record_lock_overlap(const struct recorder *recorder, const struct origin *origin,
                         const struct watch *lock) {
    recorder->meters.present[origin->counted]->meters[lock->index]->totals[TOTAL_OVERLAPS]++;
    NOTIFY(recorder, origin, NOTICE_LOCK_OVERLAP, .thing = lock->index);
}

void record_circuit_made(struct watch *target, struct circuit_record *circuit) {
    circuit->id.serial = ++target->circuits.made;
}

void record_circuit_asked(const struct recorder *recorder, struct watch *target,
                          struct circuit_record *circuit, bool gave_probe) {
    if (!circuit->asked) {
        circuit->asked = true;
        target->circuits.asked += !circuit->id.stand_in;
    }
    if (gave_probe) {
        meters_by_clock(&recorder->meters, target->index)->totals[TOTAL_PROBES]++;
    }
}

void record_transition(struct recorder *recorder, const struct origin *origin, struct watch *target,
                       struct circuit_record *circuit, const struct halfopen_transition *transition,
                       sim_time lag) {
    bool is_closed = transition->to == HALFOPEN_CLOSED;
    if (!circuit->is_open && !is_closed) {
        circuit_watch_opened(&target->circuits, &recorder->meters, recorder_now(recorder), circuit,
                             lag);
    } else if (circuit->is_open && is_closed && !circuit->id.stand_in) {
        circuit_watch_closed(&target->circuits, &recorder->meters, recorder_now(recorder), circuit);
        stop_following_if_settled(recorder, target);
    }
    circuit->is_open = !is_closed;
    NOTIFY(recorder, origin, NOTICE_TRANSITION, .thing = target->index, .circuit = circuit->id,
           .transition = *transition);
}

void record_circuit_removed(struct recorder *recorder, struct watch *target,
                            struct circuit_record *circuit, enum halfopen_state state) {
    if (!circuit->is_open) {
        return;
    }
    if (!circuit->id.stand_in) {
        circuit_watch_closed(&target->circuits, &recorder->meters, recorder_now(recorder), circuit);
        stop_following_if_settled(recorder, target);
    }
    circuit->is_open = false;
    NOTIFY(recorder, NULL, NOTICE_CIRCUIT_REMOVED, .thing = target->index, .circuit = circuit->id,
           .transition = {.at = recorder_now(recorder), .from = state, .to = HALFOPEN_CLOSED});
}

void record_run_ended(const struct recorder *recorder) {
    NOTIFY(recorder, NULL, NOTICE_RUN_ENDED, .thing = NO_THING);
}
