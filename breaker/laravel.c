/* Laravel's ThrottlesExceptions middleware: a counter in a fixed window, and no half-open state. */
#include "machine.h"
#include "rules.h"

/* `cooled_at` is the end of the window, also while closed. */
struct laravel {
    struct halfopen_breaker breaker;
    int64_t exceptions;
};

static struct halfopen_problem laravel_check(const struct halfopen_config *config) {
    const struct halfopen_laravel_config *laravel = &config->laravel;
    const struct rule rules[] = {
        rule_choice("middleware", laravel->middleware, HALFOPEN_THROTTLES_EXCEPTIONS_WITH_REDIS),
        rule_count("maxAttempts", laravel->max_attempts),
        rule_whole_seconds("decaySeconds", laravel->decay_seconds),
        rule_time("backoff", laravel->backoff),
    };
    return RULES_FIRST_BROKEN(rules);
}

static halfopen_time laravel_window_time(const struct halfopen_config *config) {
    return config->laravel.decay_seconds;
}

static size_t laravel_size(const struct halfopen_config *config) {
    (void)config;
    return sizeof(struct laravel);
}

static bool with_redis(const struct halfopen_breaker *breaker) {
    return breaker->config.laravel.middleware == HALFOPEN_THROTTLES_EXCEPTIONS_WITH_REDIS;
}

static bool laravel_ask(struct halfopen_breaker *breaker, struct halfopen_permit *permit,
                        struct halfopen_changes *changes) {
    (void)permit;
    (void)changes;
    return breaker->state == HALFOPEN_CLOSED;
}

static void count_exception(struct laravel *self, struct halfopen_changes *changes) {
    struct halfopen_breaker *breaker = &self->breaker;
    halfopen_time decay = breaker->config.laravel.decay_seconds;
    if (self->exceptions == 0 || breaker->now >= breaker->cooled_at) {
        self->exceptions = 0;
        /* The Redis variant's window starts on a whole second and includes its last instant. */
        breaker->cooled_at =
            decay + (with_redis(breaker) ? machine_whole_second(breaker->now) + 1 : breaker->now);
    }
    if (++self->exceptions == breaker->config.laravel.max_attempts) {
        struct halfopen_reason reason = {HALFOPEN_CAUSE_FAILURES, self->exceptions, 0, decay};
        halfopen_machine_move(breaker, HALFOPEN_OPEN, reason, changes);
        breaker->next_change = breaker->cooled_at;
    }
}

static void laravel_report(struct halfopen_breaker *breaker, const struct call_result *result,
                           struct halfopen_changes *changes) {
    struct laravel *self = (struct laravel *)breaker;
    if (result->outcome == HALFOPEN_FAILURE) {
        count_exception(self, changes);
    } else if (result->outcome == HALFOPEN_SUCCESS) {
        self->exceptions = 0;
        if (breaker->state == HALFOPEN_OPEN) {
            struct halfopen_reason reason = {.cause = HALFOPEN_CAUSE_LATE_SUCCESS};
            halfopen_machine_move(breaker, HALFOPEN_CLOSED, reason, changes);
        }
    }
}

static void laravel_wake(struct halfopen_breaker *breaker, halfopen_time until,
                         struct halfopen_changes *changes) {
    (void)until;
    struct halfopen_reason aged = {HALFOPEN_CAUSE_AGED, 0, 0,
                                   breaker->config.laravel.decay_seconds};
    halfopen_machine_move(breaker, HALFOPEN_CLOSED, aged, changes);
}

/* The middleware and the queue both reckon in whole seconds. */
static halfopen_time laravel_retry_at(const struct halfopen_breaker *breaker) {
    return machine_whole_second(breaker->cooled_at) +
           (with_redis(breaker) ? 0 : 3 * HALFOPEN_SECOND);
}

const struct machine halfopen_machine_laravel = {
    .name = "laravel",
    .defaults.laravel = {.max_attempts = 10, .decay_seconds = 600 * HALFOPEN_SECOND},
    .check = laravel_check,
    .window_time = laravel_window_time,
    .size = laravel_size,
    .ask = laravel_ask,
    .report = laravel_report,
    .wake = laravel_wake,
    .retry_at = laravel_retry_at,
};
