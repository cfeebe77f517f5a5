/* resilience4j: rates of failed and of slow calls, judged after every result, late or not. */
#include "machine.h"
#include "rules.h"

struct resilience4j {
    struct halfopen_breaker breaker;
    halfopen_time wait;   /* of the latest opening, before any randomizing */
    struct window window; /* `extra` counts slow calls */
};

static struct rule rule_percent(const char *key, double value) {
    return (struct rule){value >= 1 && value <= 100, key,
                         "must be a percentage from 1 to 100, such as 50"};
}

static struct rule rule_wait(const char *key, halfopen_time value) {
    return (struct rule){value >= HALFOPEN_MILLISECOND && value <= HALFOPEN_LONGEST, key,
                         "must be a time from 1ms to 11 years"};
}

static struct halfopen_problem resilience4j_check(const struct halfopen_config *whole) {
    const struct halfopen_resilience4j_config *config = &whole->resilience4j;
    halfopen_time cap = config->exponential_max_wait_duration_in_open_state;
    const struct rule rules[] = {
        rule_choice("slidingWindowType", config->sliding_window_type, HALFOPEN_TIME_BASED),
        rule_size("slidingWindowSize", config->sliding_window_size),
        rule_count("minimumNumberOfCalls", config->minimum_number_of_calls),
        rule_percent("failureRateThreshold", config->failure_rate_threshold),
        rule_percent("slowCallRateThreshold", config->slow_call_rate_threshold),
        rule_positive_time("slowCallDurationThreshold", config->slow_call_duration_threshold),
        rule_wait("waitDurationInOpenState", config->wait_duration_in_open_state),
        rule_count("permittedNumberOfCallsInHalfOpenState",
                   config->permitted_number_of_calls_in_half_open_state),
        rule_time("maxWaitDurationInHalfOpenState", config->max_wait_duration_in_half_open_state),
        rule_choice("transitionToStateAfterWaitDuration",
                    config->transition_to_state_after_wait_duration, HALFOPEN_OPEN),
        rule_multiplier("exponentialBackoffMultiplier", config->exponential_backoff_multiplier),
        rule_if(cap != HALFOPEN_NEVER, rule_wait("exponentialMaxWaitDurationInOpenState", cap)),
        rule_share("randomizedWaitFactor", config->randomized_wait_factor),
        {!(config->enable_randomized_wait && config->enable_exponential_backoff),
         "enableRandomizedWait", "cannot be combined with enableExponentialBackoff"},
    };
    return RULES_FIRST_BROKEN(rules);
}

static halfopen_time resilience4j_window_time(const struct halfopen_config *whole) {
    const struct halfopen_resilience4j_config *config = &whole->resilience4j;
    bool timed = config->sliding_window_type == HALFOPEN_TIME_BASED;
    return timed ? config->sliding_window_size * HALFOPEN_SECOND : 0;
}

static size_t resilience4j_size(const struct halfopen_config *config) {
    return sizeof(struct resilience4j) + window_bytes(config->resilience4j.sliding_window_size);
}

static struct resilience4j *self_of(struct halfopen_breaker *breaker) {
    return (struct resilience4j *)breaker;
}

static void resilience4j_init(struct halfopen_breaker *breaker) {
    window_init(&self_of(breaker)->window, breaker->config.resilience4j.sliding_window_size);
}

/* The library keeps its waits in whole milliseconds. */
static halfopen_time whole_milliseconds(halfopen_time time) {
    return time - time % HALFOPEN_MILLISECOND;
}

static halfopen_time next_wait(struct halfopen_breaker *breaker) {
    const struct halfopen_resilience4j_config *config = &breaker->config.resilience4j;
    halfopen_time wait = config->wait_duration_in_open_state;
    if (config->enable_exponential_backoff) {
        if (breaker->state != HALFOPEN_CLOSED) {
            wait = machine_scale(self_of(breaker)->wait, config->exponential_backoff_multiplier);
        }
        wait = machine_shorter(wait, config->exponential_max_wait_duration_in_open_state);
    }
    return whole_milliseconds(wait);
}

/* A factor within 1 ± spread. Hashing the time leaves the breaker a pure function of its calls. */
static double random_factor(halfopen_time now, double spread) {
    uint64_t bits = (uint64_t)now;
    for (int round = 0; round < 3; round++) {
        bits = (bits ^ (bits >> 32) ^ 1) * UINT64_C(0x9e3779b97f4a7c15);
    }
    return 1 + spread * ((double)(bits >> 11) * 0x1p-52 - 1);
}

static void trip(struct halfopen_breaker *breaker, struct halfopen_reason reason,
                 struct halfopen_changes *changes) {
    const struct halfopen_resilience4j_config *config = &breaker->config.resilience4j;
    halfopen_time wait = self_of(breaker)->wait = next_wait(breaker);
    if (config->enable_randomized_wait) {
        /* A round without a call keeps its draw, so that skip_idle_rounds can leap over them. */
        bool idle = reason.cause == HALFOPEN_CAUSE_NO_VERDICT && breaker->probes == 0;
        double factor = random_factor(breaker->now, config->randomized_wait_factor);
        wait = idle ? breaker->cooldown : whole_milliseconds(machine_scale(wait, factor));
    }
    machine_open(breaker, wait, reason, changes);
    window_clear(&self_of(breaker)->window);
    if (config->automatic_transition_from_open_to_half_open_enabled) {
        breaker->next_change = breaker->cooled_at;
    } else {
        breaker->cooled_at++; /* a call must come strictly after the wait */
    }
}

static halfopen_time half_open_limit(const struct halfopen_breaker *breaker) {
    return whole_milliseconds(breaker->config.resilience4j.max_wait_duration_in_half_open_state);
}

static void half_open(struct halfopen_breaker *breaker, struct halfopen_changes *changes) {
    machine_half_open(breaker, changes);
    if (half_open_limit(breaker)) {
        breaker->next_change = breaker->now + half_open_limit(breaker);
    }
}

/* With both timers on, an idle circuit goes round for ever. Once no more rounds can be reported
 * and all are alike, they need not be gone through one by one. */
static void skip_idle_rounds(struct halfopen_breaker *breaker, halfopen_time until) {
    const struct halfopen_resilience4j_config *config = &breaker->config.resilience4j;
    if (config->enable_randomized_wait || next_wait(breaker) == breaker->cooldown) {
        halfopen_time round = breaker->cooldown + half_open_limit(breaker);
        breaker->now += (until - breaker->now) / round * round;
    }
}

static void resilience4j_wake(struct halfopen_breaker *breaker, halfopen_time until,
                              struct halfopen_changes *changes) {
    if (changes->count == HALFOPEN_MOST_CHANGES) {
        skip_idle_rounds(breaker, until);
    }
    struct halfopen_reason reason = {HALFOPEN_CAUSE_NO_VERDICT, 0, 0, half_open_limit(breaker)};
    if (breaker->state == HALFOPEN_OPEN) {
        half_open(breaker, changes);
    } else if (breaker->config.resilience4j.transition_to_state_after_wait_duration ==
               HALFOPEN_OPEN) {
        trip(breaker, reason, changes);
    } else {
        halfopen_machine_move(breaker, HALFOPEN_CLOSED, reason, changes);
    }
}

static bool resilience4j_ask(struct halfopen_breaker *breaker, struct halfopen_permit *permit,
                             struct halfopen_changes *changes) {
    if (breaker->state == HALFOPEN_OPEN && breaker->now >= breaker->cooled_at) {
        half_open(breaker, changes);
    }
    int places = breaker->config.resilience4j.permitted_number_of_calls_in_half_open_state;
    return machine_admit(breaker, places, permit, changes);
}

/* In single precision, as the library does it. */
static bool reaches(int64_t count, int64_t calls, double threshold) {
    return count > 0 && (float)count * 100.0F / (float)calls >= (float)threshold;
}

/* Judges the window while closed, and the trials while half-open. */
static void judge(struct halfopen_breaker *breaker, struct counts counts,
                  struct halfopen_changes *changes) {
    const struct halfopen_resilience4j_config *config = &breaker->config.resilience4j;
    bool closed = breaker->state == HALFOPEN_CLOSED;
    halfopen_time time = closed ? resilience4j_window_time(&breaker->config) : 0;
    if (reaches(counts.failures, counts.calls, config->failure_rate_threshold)) {
        struct halfopen_reason reason = machine_failure_rate(counts, time);
        reason.cause = closed ? reason.cause : HALFOPEN_CAUSE_PROBE_FAILED;
        trip(breaker, reason, changes);
    } else if (reaches(counts.extra, counts.calls, config->slow_call_rate_threshold)) {
        struct halfopen_reason reason = {HALFOPEN_CAUSE_SLOW_RATE, counts.extra, counts.calls,
                                         time};
        trip(breaker, reason, changes);
    } else if (!closed) {
        halfopen_machine_move(breaker, HALFOPEN_CLOSED, machine_probes_passed(breaker), changes);
    }
}

static void resilience4j_report(struct halfopen_breaker *breaker, const struct call_result *result,
                                struct halfopen_changes *changes) {
    const struct halfopen_resilience4j_config *config = &breaker->config.resilience4j;
    struct window *window = &self_of(breaker)->window;
    struct counts one = counts_of(result->outcome == HALFOPEN_FAILURE);
    one.extra = result->duration > config->slow_call_duration_threshold;
    if (result->outcome == HALFOPEN_IGNORED) {
        breaker->probes -= breaker->state == HALFOPEN_HALF_OPEN;
    } else if (breaker->state == HALFOPEN_HALF_OPEN) {
        counts_add(&breaker->trials, one);
        if (breaker->trials.calls >= config->minimum_number_of_calls ||
            breaker->trials.calls >= config->permitted_number_of_calls_in_half_open_state) {
            judge(breaker, breaker->trials, changes);
        }
    } else if (breaker->state == HALFOPEN_CLOSED) {
        bool timed = config->sliding_window_type == HALFOPEN_TIME_BASED;
        if (timed) {
            window_roll(window, breaker->now, 0, HALFOPEN_SECOND);
        } else {
            window_start_bucket(window, breaker->now);
        }
        window_add(window, one);
        if (window->total.calls >= config->minimum_number_of_calls ||
            (!timed && window->count == window->capacity)) {
            judge(breaker, window->total, changes);
        }
    }
}

const struct machine halfopen_machine_resilience4j = {
    .name = "resilience4j",
    .defaults.resilience4j =
        {
            .sliding_window_size = 100,
            .minimum_number_of_calls = 100,
            .failure_rate_threshold = 50,
            .slow_call_rate_threshold = 100,
            .slow_call_duration_threshold = 60 * HALFOPEN_SECOND,
            .wait_duration_in_open_state = 60 * HALFOPEN_SECOND,
            .permitted_number_of_calls_in_half_open_state = 10,
            .transition_to_state_after_wait_duration = HALFOPEN_OPEN,
            .exponential_backoff_multiplier = 1.5,
            .exponential_max_wait_duration_in_open_state = HALFOPEN_NEVER,
            .randomized_wait_factor = 0.5,
        },
    .check = resilience4j_check,
    .window_time = resilience4j_window_time,
    .size = resilience4j_size,
    .init = resilience4j_init,
    .ask = resilience4j_ask,
    .report = resilience4j_report,
    .wake = resilience4j_wake,
};
