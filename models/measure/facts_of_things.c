#include "models/measure/facts.h"

#include "models/measure/notify.h"

bool recorder_tells_of_workers(const struct recorder *recorder, const struct stats *stats) {
    /* A provider's unlimited workers are nothing to tell of. */
    return RARELY(recorder->observer) && stats->thing &&
           (stats->thing->kind == THING_POOL || stats->thing->capacity.workers != UNLIMITED);
}

/* Never for the pool of a file without pools, which has no meter and makes nobody wait. */
static inline struct meter *waits_of(const struct origin *origin, const struct stats *stats) {
    return origin->slice->meters[stats->index];
}

void record_occupancy(const struct recorder *recorder, struct stats *stats, int busy, int backlog) {
    if (busy) {
        gauge_move(&stats->busy, busy, recorder_now(recorder));
    }
    stats->backlog += backlog;
    if (backlog > 0 && stats->backlog > stats->peak_backlog) {
        stats->peak_backlog = stats->backlog;
    }
}

void tell_occupancy(const struct recorder *recorder, const struct stats *stats) {
    if (recorder_tells_of_workers(recorder, stats) && !recorder->is_closing) {
        NOTIFY(recorder, NULL, NOTICE_POOL_CHANGED, .thing = stats->index,
               .busy = stats->busy.level, .backlog = stats->backlog);
    }
}

void record_abandoned_work(const struct recorder *recorder, struct stats *stats, int change) {
    gauge_move(&stats->abandoned, change, recorder_now(recorder));
}

void record_queueing(struct stats *stats, int change) {
    stats->queueing += change;
}

void record_worker_taken(const struct origin *origin, const struct stats *stats, sim_time wait) {
    if (USUALLY(stats->thing)) {
        meter_add_sample(waits_of(origin, stats), wait, false);
    }
}

void record_worker_lent(const struct stats *stats, bool counted) {
    if (USUALLY(stats->thing)) {
        meter_add_sample(stats->present[counted], 0, false);
    }
}

void record_worker_booked(const struct recorder *recorder, struct stats *stats, sim_time length) {
    record_worker_lent(stats, recorder->meters.counting);
    stats->busy.area += (uint64_t)length;
}

void tell_worker_taken(const struct recorder *recorder, const struct origin *origin,
                       const struct stats *stats, int server, sim_time wait) {
    if (recorder_tells_of_workers(recorder, stats)) {
        NOTIFY(recorder, origin, NOTICE_WORKER_TAKEN, .thing = stats->index, .number = server,
               .length = wait);
    }
}

void record_wait_dropped(const struct origin *origin, const struct stats *stats, sim_time wait) {
    meter_add_sample(waits_of(origin, stats), wait, false);
}

void record_wait_cut(const struct origin *origin, const struct stats *stats, sim_time wait) {
    waits_of(origin, stats)->totals[TOTAL_CUT_WAITS]++;
    meter_add_sample(waits_of(origin, stats), wait, true);
}

void record_turned_away(struct origin *origin, struct stats *stats) {
    waits_of(origin, stats)->totals[TOTAL_TURNED_AWAY]++;
    stats->turned_away++;
}

void record_faulty_server(const struct recorder *recorder, const struct origin *origin,
                          const struct stats *stats, bool asks_for_worker) {
    double *totals = recorder->meters.present[origin->counted]->meters[stats->index]->totals;
    totals[TOTAL_STRUCK]++;
    totals[TOTAL_PLACED] += stats->thing->kind == THING_POOL && !asks_for_worker;
}

void record_no_server(const struct recorder *recorder, const struct origin *origin,
                      const struct stats *stats) {
    recorder->meters.present[origin->counted]->meters[stats->index]->totals[TOTAL_PLACED] -=
        stats->thing->kind == THING_PROVIDER;
}

void record_balancers(const struct recorder *recorder, struct stats *stats, int change) {
    recorder_book_outage(recorder, stats);
    stats->outage.balancers += change;
}

void record_ejection(const struct recorder *recorder, const struct stats *stats) {
    meters_by_clock(&recorder->meters, stats->index)->totals[TOTAL_EJECTIONS]++;
}

void record_standing(const struct recorder *recorder, struct stats *stats,
                     struct balancer_id balancer, int server, enum server_standing standing) {
    recorder_book_outage(recorder, stats);
    stats->outage.out += standing == STANDING_IN ? -1 : 1;
    NOTIFY(recorder, NULL, NOTICE_STANDING, .thing = stats->index, .number = server,
           .standing = standing, .balancer = balancer, .balancers = stats->outage.balancers);
}

void record_fault_edge(struct recorder *recorder, struct stats *stats, int fault, sim_time length) {
    stats->latest_fault = length > 0 ? (uint32_t)fault + 1 : stats->latest_fault;
    NOTIFY(recorder, NULL, length > 0 ? NOTICE_FAULT_BEGAN : NOTICE_FAULT_ENDED,
           .thing = stats->index, .number = fault, .length = length);
}

static void stop_following_if_settled(struct recorder *recorder, struct stats *stats) {
    if (circuit_stats_has_just_settled(&stats->circuits, &recorder->meters)) {
        recorder_discharge(recorder, true);
    }
}

void record_faults_in_force(struct recorder *recorder, struct stats *stats, bool own, bool any) {
    stats->has_had_fault |= own;
    stats->fault_ended = own ? TIME_NEVER : time_min(stats->fault_ended, recorder_now(recorder));
    record_any_fault(recorder, any);
    if (stats->thing->policy.breaker) {
        circuit_stats_faults(&stats->circuits, &recorder->meters, recorder_now(recorder),
                             stats->thing->kind == THING_PROVIDER ? own : any);
        stop_following_if_settled(recorder, stats);
    }
}

void record_lock_expired(const struct recorder *recorder, const struct origin *holder,
                         const struct stats *lock) {
    NOTIFY(recorder, holder, NOTICE_LOCK_EXPIRED, .thing = lock->index);
}

void record_lock_overlap(const struct recorder *recorder, const struct origin *origin,
                         const struct stats *lock) {
    recorder->meters.present[origin->counted]->meters[lock->index]->totals[TOTAL_OVERLAPS]++;
    NOTIFY(recorder, origin, NOTICE_LOCK_OVERLAP, .thing = lock->index);
}

void record_circuit_made(struct stats *target, struct circuit_record *circuit) {
    circuit->id.serial = ++target->circuits.made;
}

void record_circuit_asked(const struct recorder *recorder, struct stats *target,
                          struct circuit_record *circuit, bool gave_probe) {
    if (!circuit->asked) {
        circuit->asked = true;
        target->circuits.asked += !circuit->id.stand_in;
    }
    if (gave_probe) {
        meters_by_clock(&recorder->meters, target->index)->totals[TOTAL_PROBES]++;
    }
}

void record_transition(struct recorder *recorder, const struct origin *origin, struct stats *target,
                       struct circuit_record *circuit, const struct halfopen_transition *transition,
                       sim_time lag) {
    bool is_closed = transition->to == HALFOPEN_CLOSED;
    if (!circuit->is_open && !is_closed) {
        circuit_stats_opened(&target->circuits, &recorder->meters, recorder_now(recorder), circuit,
                             lag);
    } else if (circuit->is_open && is_closed && !circuit->id.stand_in) {
        circuit_stats_closed(&target->circuits, &recorder->meters, recorder_now(recorder), circuit);
        stop_following_if_settled(recorder, target);
    }
    circuit->is_open = !is_closed;
    NOTIFY(recorder, origin, NOTICE_TRANSITION, .thing = target->index, .circuit = circuit->id,
           .transition = *transition);
}

void record_circuit_removed(struct recorder *recorder, struct stats *target,
                            struct circuit_record *circuit, enum halfopen_state state) {
    if (!circuit->is_open) {
        return;
    }
    if (!circuit->id.stand_in) {
        circuit_stats_closed(&target->circuits, &recorder->meters, recorder_now(recorder), circuit);
        stop_following_if_settled(recorder, target);
    }
    circuit->is_open = false;
    NOTIFY(recorder, NULL, NOTICE_CIRCUIT_REMOVED, .thing = target->index, .circuit = circuit->id,
           .transition = {.at = recorder_now(recorder), .from = state, .to = HALFOPEN_CLOSED});
}

void record_run_ended(const struct recorder *recorder) {
    NOTIFY(recorder, NULL, NOTICE_RUN_ENDED, .thing = NO_THING);
}
