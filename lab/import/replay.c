#include "lab/import/replay.h"

#include <math.h>
#include <stdlib.h>

#include "sim/event_heap.h"
#include "sim/memory.h"

/* An admitted call whose result is yet to come. */
struct flight {
    struct event result; /* first, so that the heap's pointer is the flight's */
    struct halfopen_permit permit;
    enum halfopen_outcome outcome;
};

struct replayer {
    struct halfopen_breaker *breaker;
    unsigned counts;
    struct replay *replay;
    struct event_heap flights;
    sim_time now;
};

static bool overflowed(const struct replay *replay) {
    return replay->transitions->len > REPLAY_MAX_TRANSITIONS;
}

static void record(struct replay *replay, const struct halfopen_changes *changes) {
    g_array_append_vals(replay->transitions, changes->transitions, (guint)changes->count);
}

/* Stops at each of the breaker's timers, as one step can report only a few transitions. */
static void advance(struct replayer *replayer, sim_time until) {
    do {
        sim_time next = halfopen_peek(replayer->breaker, replayer->now).next_change;
        replayer->now = CLAMP(next, replayer->now, until);
        struct halfopen_changes changes;
        halfopen_advance(replayer->breaker, replayer->now, &changes);
        record(replayer->replay, &changes);
    } while (replayer->now < until && !overflowed(replayer->replay));
}

static struct flight *take_next_flight(struct event_heap *flights) {
    struct flight *flight = (struct flight *)flights->entries[0].event;
    event_heap_remove(flights, &flight->result);
    return flight;
}

static void report_results(struct replayer *replayer, sim_time until) {
    while (replayer->flights.count > 0 && replayer->flights.entries[0].at <= until) {
        struct flight *flight = take_next_flight(&replayer->flights);
        sim_time now = flight->result.at;
        advance(replayer, now);
        struct halfopen_changes changes;
        halfopen_report(replayer->breaker, now, &flight->permit, flight->outcome,
                        now - flight->permit.asked_at, &changes);
        record(replayer->replay, &changes);
        free(flight);
    }
    advance(replayer, until);
}

static enum fate ask(struct replayer *replayer, const struct logged_call *call, int place) {
    bool failed = call->outcome != CALL_OK;
    struct halfopen_permit permit;
    struct halfopen_changes changes;
    bool allowed = halfopen_ask(replayer->breaker, call->start, HALFOPEN_NEVER, &permit, &changes);
    record(replayer->replay, &changes);
    if (!allowed) {
        return failed ? FATE_FAILURE_SPARED : FATE_SUCCESS_REFUSED;
    }
    if (permit.probe) {
        g_array_append_val(replayer->replay->probes, call->start);
    }
    bool cut_short = permit.timeout != HALFOPEN_NEVER && call->duration >= permit.timeout;
    if (cut_short || call->outcome != CALL_LOST) {
        struct flight *flight = memory_alloc(1, sizeof *flight);
        flight->result.at = call->start + time_min(call->duration, permit.timeout);
        /* The breaker's timeout is one of its timers, which go before the results of an instant. */
        flight->result.order = (uint64_t)place + (cut_short ? 0 : LOG_MAX_LINES);
        flight->permit = permit;
        unsigned failure = cut_short || call->outcome == CALL_TIMEOUT ? FAILURE_TIMEOUT
                           : failed                                   ? FAILURE_ERROR
                                                                      : 0;
        flight->outcome = failure & replayer->counts ? HALFOPEN_FAILURE : HALFOPEN_SUCCESS;
        event_heap_add(&replayer->flights, &flight->result);
    }
    if (failed) {
        return FATE_FAILURE_ALLOWED;
    }
    return cut_short ? FATE_SUCCESS_CUT_SHORT : FATE_SUCCESS_ALLOWED;
}

static void count_openings(struct replay *replay, sim_time end) {
    for (unsigned i = replay->transitions->len; i-- > 0;) {
        const struct halfopen_transition *transition = replay_transition(replay, i);
        replay->opens += transition->from == HALFOPEN_CLOSED;
        replay->open_time += transition->to == HALFOPEN_CLOSED ? 0 : end - transition->at;
        end = transition->at;
    }
}

sim_time replay_end(const struct call_log *log) {
    sim_time end = 0;
    for (int i = 0; i < log->count; i++) {
        const struct logged_call *call = &log->calls[i];
        end = time_max(end, call->start + (call->outcome == CALL_LOST ? 0 : call->duration));
    }
    return end;
}

bool replay_run(const struct call_log *log, const struct halfopen_config *config, unsigned counts,
                struct replay *replay) {
    *replay = (struct replay){
        .fates = memory_alloc((size_t)log->count, sizeof *replay->fates),
        .transitions = g_array_new(false, false, sizeof(struct halfopen_transition)),
        .probes = g_array_new(false, false, sizeof(sim_time)),
    };
    g_autofree void *memory = memory_alloc(1, halfopen_size(config));
    struct replayer replayer = {
        .breaker = halfopen_init(memory, config, 0), .counts = counts, .replay = replay};
    for (int i = 0; i < log->count && !overflowed(replay); i++) {
        const struct logged_call *call = &log->calls[i];
        /* This takes in the result of a call without duration that asked at this same instant. */
        report_results(&replayer, call->start);
        enum fate fate = ask(&replayer, call, i);
        replay->fates[i] = (uint8_t)fate;
        replay->totals[fate]++;
        if (fate == FATE_FAILURE_SPARED && call->outcome != CALL_LOST) {
            replay->seconds_spared += time_seconds(call->duration);
        }
    }
    sim_time end = replay_end(log);
    report_results(&replayer, end);
    count_openings(replay, end);
    while (replayer.flights.count > 0) {
        free(take_next_flight(&replayer.flights));
    }
    free(replayer.flights.entries);
    return !overflowed(replay);
}

void replay_release(struct replay *replay) {
    free(replay->fates);
    g_array_free(replay->transitions, true);
    g_array_free(replay->probes, true);
}

bool replays_cut_short(const struct replay *replays, int count) {
    for (int i = 0; i < count; i++) {
        if (replays[i].totals[FATE_SUCCESS_CUT_SHORT] > 0) {
            return true;
        }
    }
    return false;
}

double replay_share_spared(const struct replay *replay) {
    int failures = replay->totals[FATE_FAILURE_SPARED] + replay->totals[FATE_FAILURE_ALLOWED];
    return failures ? (double)replay->totals[FATE_FAILURE_SPARED] / failures : NAN;
}

double replay_share_refused(const struct replay *replay) {
    int successes = replay->totals[FATE_SUCCESS_REFUSED] + replay->totals[FATE_SUCCESS_CUT_SHORT] +
                    replay->totals[FATE_SUCCESS_ALLOWED];
    return successes ? (double)replay->totals[FATE_SUCCESS_REFUSED] / successes : NAN;
}
