/* Semian's classic breaker: recent errors open it, and it waits from the last one recorded. */
#include "machine.h"
#include "rules.h"

struct semian {
    struct halfopen_breaker breaker;
    struct window errors; /* a bucket for each */
};

static struct halfopen_problem semian_check(const struct halfopen_config *config) {
    const struct halfopen_semian_config *semian = &config->semian;
    const struct rule rules[] = {
        rule_size("error_threshold", semian->error_threshold),
        rule_positive_time("error_timeout", semian->error_timeout),
        rule_count("success_threshold", semian->success_threshold),
        rule_time("error_threshold_timeout", semian->error_threshold_timeout),
        rule_time("lumping_interval", semian->lumping_interval),
        rule_if(
            semian->half_open_resource_timeout != HALFOPEN_NEVER,
            rule_positive_time("half_open_resource_timeout", semian->half_open_resource_timeout)),
        rule_positive_time("exponential_backoff_initial_timeout",
                           semian->exponential_backoff_initial_timeout),
        rule_multiplier("exponential_backoff_multiplier", semian->exponential_backoff_multiplier),
    };
    return RULES_FIRST_BROKEN(rules);
}

static halfopen_time semian_window_time(const struct halfopen_config *config) {
    const struct halfopen_semian_config *semian = &config->semian;
    if (!semian->error_threshold_timeout_enabled) {
        return 0;
    }
    return semian->error_threshold_timeout ? semian->error_threshold_timeout
                                           : semian->error_timeout;
}

static size_t semian_size(const struct halfopen_config *config) {
    return sizeof(struct semian) + window_bytes(config->semian.error_threshold);
}

static struct window *errors_of(struct halfopen_breaker *breaker) {
    return &((struct semian *)breaker)->errors;
}

static void semian_init(struct halfopen_breaker *breaker) {
    window_init(errors_of(breaker), breaker->config.semian.error_threshold);
}

static bool semian_ask(struct halfopen_breaker *breaker, struct halfopen_permit *permit,
                       struct halfopen_changes *changes) {
    bool allowed = machine_admit(breaker, INT64_MAX, permit, changes);
    if (permit->probe) {
        permit->timeout =
            machine_shorter(permit->timeout, breaker->config.semian.half_open_resource_timeout);
    }
    return allowed;
}

static halfopen_time next_wait(const struct halfopen_breaker *breaker) {
    const struct halfopen_semian_config *config = &breaker->config.semian;
    if (!config->exponential_backoff_error_timeout) {
        return config->error_timeout;
    }
    /* A first wait that is already beyond the cap is not cut down. */
    halfopen_time first = config->exponential_backoff_initial_timeout;
    return machine_next_cooldown(breaker, first, config->exponential_backoff_multiplier,
                                 first > config->error_timeout ? first : config->error_timeout);
}

static void record_failure(struct halfopen_breaker *breaker, const struct call_result *result,
                           struct halfopen_changes *changes) {
    struct window *errors = errors_of(breaker);
    halfopen_time age = semian_window_time(&breaker->config);
    if (age) {
        window_drop_until(errors, breaker->now - age - 1);
    }
    if (!window_filling(errors, breaker->now, breaker->config.semian.lumping_interval)) {
        window_start_bucket(errors, breaker->now);
    }
    if (breaker->state == HALFOPEN_HALF_OPEN) {
        machine_open(breaker, next_wait(breaker), machine_verdict(breaker, result, true), changes);
    } else if (breaker->state == HALFOPEN_CLOSED && errors->count == errors->capacity) {
        struct halfopen_reason reason = {HALFOPEN_CAUSE_FAILURES, errors->count, 0, age};
        machine_open(breaker, next_wait(breaker), reason, changes);
    }
    breaker->cooled_at = window_newest(errors)->start + breaker->cooldown + 1;
}

static void semian_report(struct halfopen_breaker *breaker, const struct call_result *result,
                          struct halfopen_changes *changes) {
    if (result->outcome == HALFOPEN_FAILURE) {
        record_failure(breaker, result, changes);
    } else if (result->outcome == HALFOPEN_SUCCESS && breaker->state == HALFOPEN_HALF_OPEN &&
               ++breaker->trials.calls >= breaker->config.semian.success_threshold) {
        halfopen_machine_move(breaker, HALFOPEN_CLOSED, machine_probes_passed(breaker), changes);
        window_clear(errors_of(breaker));
    }
}

const struct machine halfopen_machine_semian = {
    .name = "semian",
    .defaults.semian =
        {
            .error_threshold_timeout_enabled = true,
            .half_open_resource_timeout = HALFOPEN_NEVER,
            .exponential_backoff_initial_timeout = HALFOPEN_SECOND,
            .exponential_backoff_multiplier = 2,
        },
    .check = semian_check,
    .window_time = semian_window_time,
    .size = semian_size,
    .init = semian_init,
    .ask = semian_ask,
    .report = semian_report,
};
