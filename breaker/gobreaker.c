/* gobreaker v2: a call is counted on admission, and its result goes to that same bucket. */
#include "machine.h"
#include "rules.h"

#define DEFAULT_TIMEOUT (60 * HALFOPEN_SECOND)

struct gobreaker {
    struct halfopen_breaker breaker;
    int64_t streak;       /* of failures */
    struct window window; /* `extra` is a bucket's own streak; its total means nothing */
};

/* One, unless the window rolls. */
static int64_t bucket_count(const struct halfopen_gobreaker_config *config) {
    bool rolls = config->interval > 0 && config->bucket_period > 0;
    return rolls ? (config->interval - 1) / config->bucket_period + 1 : 1;
}

static struct halfopen_problem gobreaker_check(const struct halfopen_config *config) {
    const struct halfopen_gobreaker_config *go = &config->gobreaker;
    const struct rule rules[] = {
        {go->max_requests >= 0, "MaxRequests", "must not be negative"},
        rule_time("Interval", go->interval),
        rule_time("BucketPeriod", go->bucket_period),
        {bucket_count(go) <= HALFOPEN_LARGEST, "BucketPeriod",
         "must divide Interval into at most 100000 buckets"},
        rule_time("Timeout", go->timeout),
        rule_trip(go->trip, go->failures, go->failure_rate),
        {go->min_calls >= 0, "min_calls", "must not be negative"},
    };
    return RULES_FIRST_BROKEN(rules);
}

static halfopen_time gobreaker_window_time(const struct halfopen_config *config) {
    const struct halfopen_gobreaker_config *go = &config->gobreaker;
    return go->interval && go->bucket_period ? bucket_count(go) * go->bucket_period : go->interval;
}

static size_t gobreaker_size(const struct halfopen_config *config) {
    return sizeof(struct gobreaker) + window_bytes(bucket_count(&config->gobreaker));
}

static struct gobreaker *self_of(struct halfopen_breaker *breaker) {
    return (struct gobreaker *)breaker;
}

static void restart_counts(struct gobreaker *self, halfopen_time start) {
    self->streak = 0;
    window_clear(&self->window);
    window_start_bucket(&self->window, start);
}

static void gobreaker_init(struct halfopen_breaker *breaker) {
    window_init(&self_of(breaker)->window, (int)bucket_count(&breaker->config.gobreaker));
    restart_counts(self_of(breaker), breaker->now);
}

static void roll(struct gobreaker *self, halfopen_time period) {
    struct window *window = &self->window;
    halfopen_time now = self->breaker.now;
    halfopen_time start = now - (now - self->breaker.entered_at) % period;
    halfopen_time limit = start - window->capacity * period;
    if (window_newest(window)->start <= limit) {
        restart_counts(self, start);
        return;
    }
    while (window_oldest(window)->start <= limit) {
        struct counts oldest = window_oldest(window)->counts;
        window_drop_oldest(window);
        /* The library takes this equality to mean that the streak reaches back into the bucket. */
        if (self->streak == oldest.extra + window->total.failures) {
            self->streak -= oldest.extra;
        }
    }
    window_start_bucket(window, start);
}

/* The library has no timers: a closed circuit's counts age when a call or a result comes. */
static void age_counts(struct halfopen_breaker *breaker) {
    const struct halfopen_gobreaker_config *config = &breaker->config.gobreaker;
    struct gobreaker *self = self_of(breaker);
    if (self->window.capacity > 1) {
        if (!window_filling(&self->window, breaker->now, config->bucket_period)) {
            roll(self, config->bucket_period);
        }
    } else if (config->interval && breaker->now - window_newest(&self->window)->start >
                                       gobreaker_window_time(&breaker->config)) {
        restart_counts(self, breaker->now);
        breaker->generation++;
    }
}

static void count_request(struct halfopen_breaker *breaker, struct halfopen_permit *permit) {
    if (breaker->state == HALFOPEN_CLOSED) {
        struct window *window = &self_of(breaker)->window;
        age_counts(breaker);
        window_add(window, (struct counts){.calls = 1});
        permit->slot = window->newest;
    }
}

static int places(const struct halfopen_breaker *breaker) {
    return breaker->config.gobreaker.max_requests ? breaker->config.gobreaker.max_requests : 1;
}

static bool gobreaker_ask(struct halfopen_breaker *breaker, struct halfopen_permit *permit,
                          struct halfopen_changes *changes) {
    count_request(breaker, permit);
    return machine_admit(breaker, places(breaker), permit, changes);
}

static void trip(struct halfopen_breaker *breaker, struct halfopen_reason reason,
                 struct halfopen_changes *changes) {
    halfopen_time timeout = breaker->config.gobreaker.timeout;
    machine_open(breaker, timeout ? timeout : DEFAULT_TIMEOUT, reason, changes);
    breaker->cooled_at++; /* a call must come strictly after the wait */
}

static void judge_failure(struct gobreaker *self, struct halfopen_changes *changes) {
    const struct halfopen_gobreaker_config *config = &self->breaker.config.gobreaker;
    struct counts total = self->window.total;
    halfopen_time time = gobreaker_window_time(&self->breaker.config);
    if (config->trip == HALFOPEN_TRIP_CONSECUTIVE && self->streak >= config->failures) {
        struct halfopen_reason reason = {HALFOPEN_CAUSE_CONSECUTIVE, self->streak, 0, 0};
        trip(&self->breaker, reason, changes);
    } else if (config->trip == HALFOPEN_TRIP_FAILURES && total.failures >= config->failures) {
        struct halfopen_reason reason = {HALFOPEN_CAUSE_FAILURES, total.failures, 0, time};
        trip(&self->breaker, reason, changes);
    } else if (config->trip == HALFOPEN_TRIP_RATE && total.calls >= config->min_calls &&
               machine_failure_share(total) >= config->failure_rate) {
        trip(&self->breaker, machine_failure_rate(total, time), changes);
    }
}

static void count_result(struct gobreaker *self, const struct call_result *result,
                         struct halfopen_changes *changes) {
    struct window *window = &self->window;
    if (result->permit->asked_at < window_oldest(window)->start ||
        result->permit->slot >= (uint32_t)window->capacity) {
        /* The bucket has expired, but the library still asks ReadyToTrip. */
        if (result->outcome == HALFOPEN_FAILURE && window->total.calls > 0) {
            judge_failure(self, changes);
        }
        return;
    }
    struct counts *bucket = &window_buckets(window)[result->permit->slot].counts;
    if (result->outcome == HALFOPEN_SUCCESS) {
        self->streak = bucket->extra = 0;
    } else if (result->outcome == HALFOPEN_FAILURE) {
        self->streak++;
        bucket->extra++;
        bucket->failures++;
        window->total.failures++;
        judge_failure(self, changes);
    }
}

static void gobreaker_report(struct halfopen_breaker *breaker, const struct call_result *result,
                             struct halfopen_changes *changes) {
    if (breaker->state == HALFOPEN_CLOSED) {
        age_counts(breaker);
    }
    if (machine_late(breaker, result) || breaker->state == HALFOPEN_OPEN) {
        return;
    }
    if (breaker->state == HALFOPEN_CLOSED) {
        count_result(self_of(breaker), result, changes);
    } else if (result->outcome == HALFOPEN_IGNORED) {
        breaker->probes--;
    } else if (result->outcome == HALFOPEN_FAILURE) {
        trip(breaker, machine_verdict(breaker, result, true), changes);
    } else if (++breaker->trials.calls >= places(breaker)) {
        halfopen_machine_move(breaker, HALFOPEN_CLOSED, machine_probes_passed(breaker), changes);
        restart_counts(self_of(breaker), breaker->now);
    }
}

const struct machine halfopen_machine_gobreaker = {
    .name = "gobreaker",
    .defaults.gobreaker =
        {
            .max_requests = 1,
            .timeout = DEFAULT_TIMEOUT,
            .trip = HALFOPEN_TRIP_CONSECUTIVE,
            .failures = 6,
            .min_calls = 20,
        },
    .check = gobreaker_check,
    .window_time = gobreaker_window_time,
    .size = gobreaker_size,
    .init = gobreaker_init,
    .ask = gobreaker_ask,
    .bypass = count_request,
    .report = gobreaker_report,
};
