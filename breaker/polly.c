/* Polly 8: a failure ratio over buckets that results start, and one probe. */
#include "machine.h"
#include "rules.h"

/* A bucket's length is rounded down to .NET's ticks, so an eleventh can be alive for a moment. */
enum { BUCKETS = 10, MOST_BUCKETS = BUCKETS + 1, TICK = 100 };

struct polly {
    struct halfopen_breaker breaker;
    struct window window;
};

static struct rule rule_duration(const char *key, halfopen_time value) {
    return (struct rule){value >= HALFOPEN_SECOND / 2 && value <= 24 * 3600 * HALFOPEN_SECOND, key,
                         "must be from 500ms to 24h"};
}

static struct halfopen_problem polly_check(const struct halfopen_config *config) {
    const struct halfopen_polly_config *polly = &config->polly;
    const struct rule rules[] = {
        rule_share("FailureRatio", polly->failure_ratio),
        {polly->minimum_throughput >= 2, "MinimumThroughput", "must be at least 2"},
        rule_duration("SamplingDuration", polly->sampling_duration),
        rule_duration("BreakDuration", polly->break_duration),
        rule_multiplier("cooldown_multiplier", polly->cooldown_multiplier),
        rule_time_or_never("max_cooldown", polly->max_cooldown),
    };
    return RULES_FIRST_BROKEN(rules);
}

static halfopen_time polly_window_time(const struct halfopen_config *config) {
    return config->polly.sampling_duration;
}

static size_t polly_size(const struct halfopen_config *config) {
    (void)config;
    return sizeof(struct polly) + window_bytes(MOST_BUCKETS);
}

static struct window *window_of(struct halfopen_breaker *breaker) {
    return &((struct polly *)breaker)->window;
}

static void polly_init(struct halfopen_breaker *breaker) {
    window_init(window_of(breaker), MOST_BUCKETS);
}

static bool polly_ask(struct halfopen_breaker *breaker, struct halfopen_permit *permit,
                      struct halfopen_changes *changes) {
    return machine_admit(breaker, 1, permit, changes);
}

static void trip(struct halfopen_breaker *breaker, struct halfopen_reason reason,
                 struct halfopen_changes *changes) {
    const struct halfopen_polly_config *config = &breaker->config.polly;
    halfopen_time cooldown = machine_next_cooldown(
        breaker, config->break_duration, config->cooldown_multiplier, config->max_cooldown);
    machine_open(breaker, cooldown, reason, changes);
    window_clear(window_of(breaker));
}

static void count(struct halfopen_breaker *breaker, bool failed, struct halfopen_changes *changes) {
    const struct halfopen_polly_config *config = &breaker->config.polly;
    struct window *window = window_of(breaker);
    window_drop_until(window, breaker->now - config->sampling_duration);
    if (!window_filling(window, breaker->now, config->sampling_duration / BUCKETS / TICK * TICK)) {
        window_start_bucket(window, breaker->now);
    }
    window_add(window, counts_of(failed));
    if (failed && window->total.calls >= config->minimum_throughput &&
        machine_failure_share(window->total) >= config->failure_ratio) {
        trip(breaker, machine_failure_rate(window->total, config->sampling_duration), changes);
    }
}

static void polly_report(struct halfopen_breaker *breaker, const struct call_result *result,
                         struct halfopen_changes *changes) {
    bool failed = result->outcome == HALFOPEN_FAILURE;
    if (breaker->state == HALFOPEN_CLOSED) {
        count(breaker, failed, changes);
    } else if (breaker->state == HALFOPEN_HALF_OPEN && failed) {
        trip(breaker, machine_verdict(breaker, result, failed), changes);
    } else if (breaker->state == HALFOPEN_HALF_OPEN) {
        halfopen_machine_move(breaker, HALFOPEN_CLOSED, machine_verdict(breaker, result, failed),
                              changes);
    }
}

const struct machine halfopen_machine_polly = {
    .name = "polly",
    .defaults.polly =
        {
            .failure_ratio = 0.1,
            .minimum_throughput = 100,
            .sampling_duration = 30 * HALFOPEN_SECOND,
            .break_duration = 5 * HALFOPEN_SECOND,
            .cooldown_multiplier = 1,
            .max_cooldown = HALFOPEN_NEVER,
        },
    .check = polly_check,
    .window_time = polly_window_time,
    .size = polly_size,
    .init = polly_init,
    .ask = polly_ask,
    .report = polly_report,
    .cancel = machine_give_back,
};
