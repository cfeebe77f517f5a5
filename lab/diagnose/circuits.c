#include "lab/diagnose/rehearsal.h"

/* No window holds more calls. */
enum { MOST_CALLS = HALFOPEN_LARGEST, MOST_PROBES = 1000 };

struct circuit_settings circuit_settings_of(struct review *review, int thing) {
    const struct breaker *own = review->things[thing].policy.breaker;
    if (!own || (own->config.library == HALFOPEN_OPOSSUM && !own->config.opossum.enabled)) {
        return (struct circuit_settings){0};
    }
    const char *breaker = review_path(review, thing, "breaker");
    const char *minimum = review_first_key(review, breaker,
                                           "min_calls minimumNumberOfCalls MinimumThroughput "
                                           "minimumRequests volumeThreshold minimumRps");
    const char *trip = review_first_key(
        review, breaker,
        "failure_rate failureRateThreshold FailureRatio errorThresholdPercentage threshold "
        "failures consecutive error_threshold failureCountThreshold maxAttempts");
    return (struct circuit_settings){
        minimum ? minimum : trip, minimum ? trip : NULL,
        review_first_key(review, breaker,
                         "window slidingWindowSize SamplingDuration Interval timeWindow size "
                         "error_threshold_timeout decaySeconds rollingCountTimeout duration"),
        review_first_key(review, breaker,
                         "cooldown waitDurationInOpenState BreakDuration Timeout resetTimeout "
                         "exponential_backoff_initial_timeout error_timeout intervalToHalfOpen "
                         "decaySeconds halfOpenAfter")};
}

struct bench {
    struct halfopen_breaker *breaker;
    sim_time now;
    struct halfopen_permit permit; /* the latest */
    struct halfopen_changes changes;
};

static bool ask(struct bench *bench, sim_time timeout) {
    return halfopen_ask(bench->breaker, bench->now, timeout, &bench->permit, &bench->changes);
}

/* Sends quick calls. True if that opened the circuit. */
static bool feed(struct bench *bench, enum halfopen_outcome outcome, double calls, double rate) {
    for (int sent = 0; sent < calls && bench->now < TIME_LONGEST; sent++) {
        bench->now += time_of_seconds(1 / rate);
        if (ask(bench, TIME_NEVER)) {
            halfopen_report(bench->breaker, bench->now, &bench->permit, outcome, 0,
                            &bench->changes);
        }
        if (halfopen_peek(bench->breaker, bench->now).cooling) {
            return true;
        }
    }
    return false;
}

/* Sends each probe as soon as it may go, and ends with the circuit open. */
static void fail_probes(struct bench *bench, struct drill drill, struct drilled *seen) {
    sim_time opened = bench->now, length = time_of_seconds(drill.failure_length), probed = 0;
    double probes = 0, rounds = 0;
    while (probes + rounds < MOST_PROBES && bench->now < 2 * TIME_LONGEST) {
        struct halfopen_status status = halfopen_peek(bench->breaker, bench->now);
        if (status.cooling && time_seconds(bench->now - opened) < drill.outage) {
            bench->now = status.cooled_at;
            rounds++;
        } else if (!status.cooling && ask(bench, length) && bench->permit.probe) {
            sim_time took = time_min(length, bench->permit.timeout);
            halfopen_report(bench->breaker, bench->now += took, &bench->permit, HALFOPEN_FAILURE,
                            took, &bench->changes);
            probed += took;
            probes++;
        } else {
            break;
        }
    }
    seen->probe = time_seconds(probed) / probes;
    seen->all_probes = seen->probe * probes / rounds;
    seen->cooldown = time_seconds(bench->now - opened - probed) / rounds;
}

struct drilled circuit_drill(struct review *review, int thing, struct drill drill) {
    const struct halfopen_config *config = &review->things[thing].policy.breaker->config;
    void *memory = ARENA_NEW(&review->arena, uint64_t, halfopen_size(config) / 8);
    struct bench bench = {.breaker = halfopen_init(memory, config, 0)};
    /* Fewer calls of both kinds leave a rate as it is. */
    double successes = drill.health * drill.healthy_rate,
           thinning = fmax(successes / MOST_CALLS, 1);
    feed(&bench, HALFOPEN_SUCCESS, successes / thinning, drill.healthy_rate / thinning);
    sim_time from = bench.now;
    bool opened = feed(&bench, HALFOPEN_FAILURE, 2 * MOST_CALLS, drill.failing_rate / thinning);
    struct drilled seen = {time_seconds(bench.now - from), NAN, NAN, NAN, opened};
    if (opened) {
        fail_probes(&bench, drill, &seen);
    }
    /* Takes all probes and reports none. A breaker that gives up on them needs two more looks. */
    for (int look = 0; seen.waits_for_probe && look < 3; look++) {
        bench.now += TIME_LONGEST;
        int taken = 0;
        while (taken < MOST_PROBES && ask(&bench, TIME_NEVER)) {
            taken++;
        }
        seen.waits_for_probe = look == 0 ? taken < MOST_PROBES : taken == 0;
    }
    return seen;
}
