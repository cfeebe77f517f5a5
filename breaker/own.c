/* halfopen's own breaker: a failure counter, a cool-down and probe locks that expire. */
#include "machine.h"
#include "rules.h"

enum { RATE_BUCKETS = 10 };

/* A probe's hold on one of the `probes` places. All zeros is free. */
struct hold {
    halfopen_time since, until;
};

/* The holds follow the window's buckets. */
struct own {
    struct halfopen_breaker breaker;
    struct window window;
};

static struct halfopen_problem own_check(const struct halfopen_config *config) {
    const struct halfopen_own_config *own = &config->own;
    bool timed_probes =
        own->probe_timeout != HALFOPEN_TWICE_THE_TIMEOUT && own->probe_timeout != HALFOPEN_NEVER;
    const struct rule rules[] = {
        rule_trip(own->trip, own->failures, own->failure_rate),
        own->window_calls ? rule_size("window", own->window_calls)
                          : rule_positive_time("window", own->window),
        {own->min_calls >= 0, "min_calls", "must not be negative"},
        rule_time_or_never("slow", own->slow),
        rule_time("cooldown", own->cooldown),
        rule_multiplier("cooldown_multiplier", own->cooldown_multiplier),
        rule_time_or_never("max_cooldown", own->max_cooldown),
        rule_size("probes", own->probes),
        rule_if(timed_probes, rule_positive_time("probe_timeout", own->probe_timeout)),
    };
    return RULES_FIRST_BROKEN(rules);
}

static halfopen_time own_window_time(const struct halfopen_config *config) {
    const struct halfopen_own_config *own = &config->own;
    return own->trip == HALFOPEN_TRIP_CONSECUTIVE || own->window_calls ? 0 : own->window;
}

static int bucket_count(const struct halfopen_own_config *config) {
    if (config->trip == HALFOPEN_TRIP_CONSECUTIVE) {
        return 1;
    }
    if (config->window_calls) {
        return config->window_calls;
    }
    return config->trip == HALFOPEN_TRIP_RATE ? RATE_BUCKETS : 1;
}

static size_t own_size(const struct halfopen_config *config) {
    return sizeof(struct own) + window_bytes(bucket_count(&config->own)) +
           config->own.probes * sizeof(struct hold);
}

static struct window *window_of(struct halfopen_breaker *breaker) {
    return &((struct own *)breaker)->window;
}

static struct hold *holds_of(struct halfopen_breaker *breaker) {
    struct window *window = window_of(breaker);
    return (struct hold *)(window_buckets(window) + window->capacity);
}

static void own_init(struct halfopen_breaker *breaker) {
    window_init(window_of(breaker), bucket_count(&breaker->config.own));
}

static halfopen_time hold_end(const struct halfopen_breaker *breaker, halfopen_time timeout) {
    halfopen_time lasts = breaker->config.own.probe_timeout;
    if (lasts == HALFOPEN_TWICE_THE_TIMEOUT) {
        lasts = timeout > 0 && timeout <= HALFOPEN_LONGEST ? 2 * timeout : 60 * HALFOPEN_SECOND;
    }
    return lasts == HALFOPEN_NEVER ? HALFOPEN_NEVER : breaker->now + lasts;
}

/* A place is taken by each probe that has succeeded, and by each whose hold still lasts. */
static bool take_place(struct halfopen_breaker *breaker, struct halfopen_permit *permit) {
    struct hold *holds = holds_of(breaker);
    int places = breaker->config.own.probes;
    int64_t taken = breaker->trials.calls;
    for (int i = 0; i < places; i++) {
        if (breaker->now < holds[i].until) {
            taken++;
        } else {
            permit->slot = i;
        }
    }
    permit->probe = taken < places;
    if (permit->probe) {
        holds[permit->slot] = (struct hold){breaker->now, hold_end(breaker, permit->timeout)};
    }
    return permit->probe;
}

static bool own_ask(struct halfopen_breaker *breaker, struct halfopen_permit *permit,
                    struct halfopen_changes *changes) {
    if (breaker->state == HALFOPEN_CLOSED) {
        return true;
    }
    if (breaker->state == HALFOPEN_OPEN) {
        if (breaker->now < breaker->cooled_at) {
            return false;
        }
        machine_half_open(breaker, changes);
        for (int i = 0; i < breaker->config.own.probes; i++) {
            holds_of(breaker)[i] = (struct hold){0};
        }
    }
    return take_place(breaker, permit);
}

static void trip(struct halfopen_breaker *breaker, struct halfopen_reason reason,
                 struct halfopen_changes *changes) {
    const struct halfopen_own_config *config = &breaker->config.own;
    halfopen_time cooldown = machine_next_cooldown(
        breaker, config->cooldown, config->cooldown_multiplier, config->max_cooldown);
    machine_open(breaker, cooldown, reason, changes);
    window_clear(window_of(breaker));
}

static void count(struct halfopen_breaker *breaker, bool failed) {
    const struct halfopen_own_config *config = &breaker->config.own;
    struct window *window = window_of(breaker);
    if (config->trip == HALFOPEN_TRIP_CONSECUTIVE) {
        window->total.failures = failed ? window->total.failures + 1 : 0;
    } else if (config->window_calls) {
        window_push(window, breaker->now, counts_of(failed));
    } else if (config->trip == HALFOPEN_TRIP_RATE) {
        window_roll(window, breaker->now, 0, (config->window + RATE_BUCKETS - 1) / RATE_BUCKETS);
        window_add(window, counts_of(failed));
    } else if (failed) {
        if (!window_filling(window, breaker->now, config->window)) {
            window_start_bucket(window, breaker->now);
        }
        window_add(window, counts_of(failed));
    }
}

static void judge_failure(struct halfopen_breaker *breaker, struct halfopen_changes *changes) {
    const struct halfopen_own_config *config = &breaker->config.own;
    struct counts total = window_of(breaker)->total;
    halfopen_time time = own_window_time(&breaker->config);
    if (config->trip == HALFOPEN_TRIP_RATE) {
        bool enough = total.calls >= config->min_calls || total.calls == config->window_calls;
        if (enough && machine_failure_share(total) >= config->failure_rate) {
            trip(breaker, machine_failure_rate(total, time), changes);
        }
    } else if (total.failures >= config->failures) {
        struct halfopen_reason reason = {HALFOPEN_CAUSE_CONSECUTIVE, total.failures, 0, time};
        if (config->trip == HALFOPEN_TRIP_FAILURES) {
            reason.cause = HALFOPEN_CAUSE_FAILURES;
            reason.calls = config->window_calls ? total.calls : 0;
        }
        trip(breaker, reason, changes);
    }
}

static void judge_probe(struct halfopen_breaker *breaker, const struct call_result *result,
                        bool failed, struct halfopen_changes *changes) {
    int places = breaker->config.own.probes;
    struct hold *hold = &holds_of(breaker)[result->permit->slot % places];
    /* If its hold has run out, the place may be another probe's by now. */
    if (hold->since == result->permit->asked_at) {
        *hold = (struct hold){0};
    }
    if (failed) {
        trip(breaker, machine_verdict(breaker, result, true), changes);
    } else if (result->outcome == HALFOPEN_SUCCESS && ++breaker->trials.calls == places) {
        halfopen_machine_move(breaker, HALFOPEN_CLOSED, machine_probes_passed(breaker), changes);
    }
}

static void own_report(struct halfopen_breaker *breaker, const struct call_result *result,
                       struct halfopen_changes *changes) {
    if (machine_late(breaker, result)) {
        return;
    }
    bool failed =
        result->outcome == HALFOPEN_FAILURE ||
        (result->outcome == HALFOPEN_SUCCESS && result->duration > breaker->config.own.slow);
    if (result->permit->probe) {
        judge_probe(breaker, result, failed, changes);
    } else if (breaker->state == HALFOPEN_CLOSED && result->outcome != HALFOPEN_IGNORED) {
        count(breaker, failed);
        if (failed) {
            judge_failure(breaker, changes);
        }
    }
}

const struct machine halfopen_machine_own = {
    .name = "halfopen",
    .defaults.own =
        {
            .window = 10 * HALFOPEN_SECOND,
            .min_calls = 20,
            .slow = HALFOPEN_NEVER,
            .cooldown = 30 * HALFOPEN_SECOND,
            .cooldown_multiplier = 1,
            .max_cooldown = HALFOPEN_NEVER,
            .probes = 1,
            .probe_timeout = HALFOPEN_TWICE_THE_TIMEOUT,
        },
    .check = own_check,
    .window_time = own_window_time,
    .size = own_size,
    .init = own_init,
    .ask = own_ask,
    .report = own_report,
};
