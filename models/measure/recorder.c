#include "models/measure/recorder.h"

#include <math.h>

void recorder_open(struct recorder *recorder, const struct scenario *scenario,
                   const sim_time *clock, const struct observer *observer, struct arena *arena) {
    *recorder = (struct recorder){.clock = clock,
                                  .observer = observer,
                                  .pending = 1,
                                  .is_calm = true,
                                  .disturbances = disturbances_of(scenario, arena)};
    struct meters *meters = &recorder->meters;
    meters_open(meters, scenario, arena);
    recorder->stats = ARENA_NEW(arena, struct stats, scenario->thing_count + 1);
    for (int i = 0; i <= scenario->thing_count; i++) {
        struct stats *stats = &recorder->stats[i];
        stats->index = NO_THING;
        if (i < scenario->thing_count) {
            stats->thing = &scenario->things[i];
            stats->index = i;
            bool is_hosted =
                stats->thing->kind == THING_FLOW && stats->thing->flow.pool != NO_THING;
            stats->host = is_hosted ? &recorder->stats[stats->thing->flow.pool] : stats;
            stats->servers.level = stats->started.level = stats->thing->capacity.servers;
            stats->crowded = cause_of(CAUSE_WORKER, i, NO_THING, 0);
            stats->present[false] = stats->present[true] = meters->present[false]->meters[i];
            circuit_stats_open(&stats->circuits, i);
        }
    }
}

void recorder_book_calls(struct recorder *recorder) {
    for (int i = 0; i < recorder->meters.scenario->thing_count; i++) {
        load_book_calls(&recorder->stats[i].load, recorder->stats[i].present[true]);
    }
}

void recorder_enter(struct recorder *recorder, const bool *selected) {
    struct meters *meters = &recorder->meters;
    recorder_book_calls(recorder);
    meters_enter(meters, selected, recorder_now(recorder));
    for (int i = 0; i < meters->scenario->thing_count; i++) {
        recorder->stats[i].present[true] = meters->present[true]->meters[i];
    }
}

/* Returns the area since it was last booked. */
static double book_gauge(struct gauge *gauge, sim_time now) {
    uint64_t unended = (uint64_t)gauge->level * (uint64_t)now;
    uint64_t area = gauge->area + unended;
    gauge->area = 0 - unended;
    gauge->booked += area;
    return (double)area;
}

void recorder_book_limits(struct recorder *recorder, struct stats *stats) {
    double *totals = meters_by_clock(&recorder->meters, stats->index)->totals;
    sim_time now = recorder_now(recorder);
    totals[TOTAL_LIMIT_TIME] += (double)stats->limits * (double)(now - stats->limits_booked_at);
    totals[TOTAL_LIMITED_TIME] += book_gauge(&stats->limited, now);
    stats->limits_booked_at = now;
}

static void book_workers(struct recorder *recorder, struct stats *stats) {
    struct meters *meters = &recorder->meters;
    const struct capacity *capacity = &stats->thing->capacity;
    double *totals = meters_by_clock(meters, stats->index)->totals;
    double started = book_gauge(&stats->started, recorder_now(recorder));
    if (capacity->workers != UNLIMITED) {
        totals[TOTAL_WORKER_TIME] += capacity->workers * started;
    }
    if (capacity_has_cores(capacity)) {
        totals[TOTAL_CORE_TIME] += capacity->cores * started;
    }
    totals[TOTAL_CPU_TIME] += book_gauge(&stats->computing, recorder_now(recorder));
    totals[TOTAL_SERVER_TIME] += book_gauge(&stats->servers, recorder_now(recorder));
    meters_raise_peak(meters, stats->index, TOTAL_PEAK_SERVERS, stats->servers.level);
    totals[TOTAL_BUSY_TIME] += book_gauge(&stats->busy, recorder_now(recorder));
    meters_raise_peak(meters, stats->index, TOTAL_PEAK_BACKLOG, stats->peak_backlog);
    stats->peak_backlog = stats->backlog;
}

void recorder_book_outage(const struct recorder *recorder, struct stats *stats) {
    struct outage *outage = &stats->outage;
    if (outage->out > 0) {
        /* Whole numbers, so that the sum does not depend on where other things' faults cut it. */
        double mean = (double)outage->out / outage->balancers;
        meters_by_clock(&recorder->meters, stats->index)->totals[TOTAL_OUT_TIME] +=
            floor((double)recorder_now(recorder) * mean) - floor((double)outage->booked_at * mean);
    }
    outage->booked_at = recorder_now(recorder);
}

void recorder_book(struct recorder *recorder, sim_time length) {
    struct meters *meters = &recorder->meters;
    if (meters->counting) {
        meters->present[true]->counted_time += length;
    }
    for (int i = 0; i < meters->scenario->thing_count; i++) {
        struct stats *stats = &recorder->stats[i];
        load_book_seconds(&stats->load, meters, i);
        recorder_book_outage(recorder, stats);
        meters_by_clock(meters, i)->totals[TOTAL_ABANDONED_TIME] +=
            book_gauge(&stats->abandoned, recorder_now(recorder));
        if (stats->thing->kind == THING_POOL || stats->thing->kind == THING_PROVIDER) {
            book_workers(recorder, stats);
        }
        recorder_book_limits(recorder, stats);
        circuit_stats_book(&stats->circuits, meters, recorder_now(recorder));
    }
}

void recorder_stop_counting(struct recorder *recorder) {
    for (int i = 0; i < recorder->meters.scenario->thing_count; i++) {
        recorder->pending +=
            circuit_stats_stop_counting(&recorder->stats[i].circuits, &recorder->meters);
    }
    recorder_discharge(recorder, true);
}

sim_time recorder_next_reading(const struct recorder *recorder) {
    sim_time half_part = recorder->meters.scenario->duration / BACKLOG_READINGS / 2;
    int taken = recorder->backlog_readings;
    return taken < BACKLOG_READINGS ? half_part * (2 * taken + 1) : TIME_NEVER;
}

void recorder_read_backlogs(struct recorder *recorder) {
    for (int i = 0; i < recorder->meters.scenario->thing_count; i++) {
        const struct stats *stats = &recorder->stats[i];
        struct backlog_history *history = &recorder->meters.result.backlogs[i];
        history->waiting[recorder->backlog_readings] = stats->backlog + stats->queueing;
        history->calm_readings += !stats->has_had_fault;
    }
    recorder->backlog_readings++;
}

struct measurements recorder_close(struct recorder *recorder) {
    recorder_book_calls(recorder);
    for (int i = 0; i < recorder->meters.scenario->thing_count; i++) {
        circuit_stats_write_off(&recorder->stats[i].circuits, &recorder->meters,
                                recorder_now(recorder));
    }
    slab_release(&recorder->user_requests);
    slab_release(&recorder->entries);
    recorder->meters.result.notes =
        notebook_close(&recorder->notebook, &recorder->meters.result.arena);
    return meters_close(&recorder->meters);
}
