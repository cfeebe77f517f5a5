/* cockatiel: one of three counters, fed by calls admitted while closed whenever they end. Where
 * the library makes callers wait for the probes' verdict, they are refused. */
#include <limits.h>

#include "machine.h"
#include "rules.h"

struct cockatiel {
    struct halfopen_breaker breaker;
    halfopen_time bucket_length; /* for SamplingBreaker */
    double fewest_calls;         /* that can trip it */
    struct window window;        /* ConsecutiveBreaker keeps only its streak, in `total.failures` */
};

static struct rule rule_threshold(const struct halfopen_cockatiel_config *config) {
    double value = config->threshold;
    if (config->breaker == HALFOPEN_CONSECUTIVE_BREAKER) {
        return (struct rule){value >= 1 && value <= INT_MAX && value == (int)value, "threshold",
                             "must be a whole number of failures, at least 1"};
    }
    return (struct rule){value > 0 && value < 1, "threshold",
                         "must be a share above 0 and below 1, such as 0.5"};
}

static struct halfopen_problem cockatiel_check(const struct halfopen_config *whole) {
    const struct halfopen_cockatiel_config *config = &whole->cockatiel;
    bool counts = config->breaker == HALFOPEN_COUNT_BREAKER;
    bool samples = config->breaker == HALFOPEN_SAMPLING_BREAKER;
    int minimum = config->minimum_number_of_calls;
    double tolerated = config->half_open_sampling.threshold;
    const struct rule rules[] = {
        rule_choice("breaker", config->breaker, HALFOPEN_SAMPLING_BREAKER),
        rule_threshold(config),
        rule_if(counts, rule_size("size", config->size)),
        {!counts || (minimum >= 0 && minimum <= config->size), "minimumNumberOfCalls",
         "must be from 1 to size"},
        {!samples || (config->duration >= HALFOPEN_MILLISECOND &&
                      config->duration <= HALFOPEN_LARGEST * HALFOPEN_SECOND),
         "duration", "must be from 1ms to 100000s"},
        {config->minimum_rps >= 0, "minimumRps", "must not be negative"},
        rule_time("halfOpenAfter", config->half_open_after),
        {config->half_open_sampling.calls >= 1, "halfOpenSampling", "needs calls of at least 1"},
        {tolerated >= 0 && tolerated < 1, "halfOpenSampling",
         "needs a threshold of at least 0 and below 1"},
        rule_multiplier("cooldown_multiplier", config->cooldown_multiplier),
        rule_time_or_never("max_cooldown", config->max_cooldown),
    };
    return RULES_FIRST_BROKEN(rules);
}

static halfopen_time cockatiel_window_time(const struct halfopen_config *config) {
    return config->cockatiel.breaker == HALFOPEN_SAMPLING_BREAKER ? config->cockatiel.duration : 0;
}

static int bucket_count(const struct halfopen_cockatiel_config *config) {
    if (config->breaker == HALFOPEN_SAMPLING_BREAKER) {
        int seconds = (int)((config->duration + HALFOPEN_SECOND - 1) / HALFOPEN_SECOND);
        return seconds > 5 ? seconds : 5;
    }
    return config->breaker == HALFOPEN_COUNT_BREAKER ? config->size : 1;
}

static size_t cockatiel_size(const struct halfopen_config *config) {
    return sizeof(struct cockatiel) + window_bytes(bucket_count(&config->cockatiel));
}

static struct cockatiel *self_of(struct halfopen_breaker *breaker) {
    return (struct cockatiel *)breaker;
}

static void cockatiel_init(struct halfopen_breaker *breaker) {
    const struct halfopen_cockatiel_config *config = &breaker->config.cockatiel;
    struct cockatiel *self = self_of(breaker);
    int buckets = bucket_count(config);
    window_init(&self->window, buckets);
    if (config->breaker == HALFOPEN_SAMPLING_BREAKER) {
        /* The rounding and the order of operations are the library's, and decide ties. */
        int64_t milliseconds =
            (config->duration / buckets + HALFOPEN_MILLISECOND / 2) / HALFOPEN_MILLISECOND;
        double per_millisecond =
            config->minimum_rps > 0 ? config->minimum_rps / 1000 : 5 / (config->threshold * 1000);
        self->bucket_length = milliseconds * HALFOPEN_MILLISECOND;
        self->fewest_calls = (double)(milliseconds * buckets) * per_millisecond;
    } else {
        self->fewest_calls =
            config->minimum_number_of_calls ? config->minimum_number_of_calls : config->size;
    }
}

static bool cockatiel_ask(struct halfopen_breaker *breaker, struct halfopen_permit *permit,
                          struct halfopen_changes *changes) {
    int places = breaker->config.cockatiel.half_open_sampling.calls;
    return machine_admit(breaker, places, permit, changes);
}

/* Only a new bucket pushes an old one out. CountBreaker's hold one result each. */
static void count(struct cockatiel *self, bool failed) {
    struct window *window = &self->window;
    if (self->breaker.config.cockatiel.breaker == HALFOPEN_CONSECUTIVE_BREAKER) {
        window->total.failures = failed ? window->total.failures + 1 : 0;
        return;
    }
    if (!window_filling(window, self->breaker.now, self->bucket_length)) {
        window_start_bucket(window, self->breaker.now);
    }
    window_add(window, counts_of(failed));
}

static void trip(struct halfopen_breaker *breaker, struct halfopen_reason reason,
                 struct halfopen_changes *changes) {
    const struct halfopen_cockatiel_config *config = &breaker->config.cockatiel;
    halfopen_time cooldown = machine_next_cooldown(
        breaker, config->half_open_after, config->cooldown_multiplier, config->max_cooldown);
    machine_open(breaker, cooldown, reason, changes);
}

static void judge_failure(struct cockatiel *self, struct halfopen_changes *changes) {
    struct halfopen_breaker *breaker = &self->breaker;
    const struct halfopen_cockatiel_config *config = &breaker->config.cockatiel;
    struct counts total = self->window.total;
    if (config->breaker == HALFOPEN_CONSECUTIVE_BREAKER) {
        if ((double)total.failures >= config->threshold) {
            struct halfopen_reason reason = {HALFOPEN_CAUSE_CONSECUTIVE, total.failures, 0, 0};
            trip(breaker, reason, changes);
        }
    } else if ((double)total.calls >= self->fewest_calls &&
               (double)total.failures > config->threshold * (double)total.calls) {
        /* The reason names no time, since buckets of any age may be in the count. */
        trip(breaker, machine_failure_rate(total, 0), changes);
    }
}

/* Of a round's probes, only the one that decides reaches the counter. */
static void judge_probe(struct cockatiel *self, bool failed, struct halfopen_changes *changes) {
    struct halfopen_breaker *breaker = &self->breaker;
    struct halfopen_cockatiel_sampling sampling = breaker->config.cockatiel.half_open_sampling;
    counts_add(&breaker->trials, counts_of(failed));
    struct counts trials = breaker->trials;
    if ((double)trials.failures > sampling.threshold * sampling.calls) {
        struct halfopen_reason reason = {HALFOPEN_CAUSE_PROBE_FAILED, trials.failures, trials.calls,
                                         0};
        count(self, true);
        trip(breaker, reason, changes);
    } else if (trials.calls >= sampling.calls) {
        window_clear(&self->window);
        count(self, false);
        halfopen_machine_move(breaker, HALFOPEN_CLOSED, machine_probes_passed(breaker), changes);
    }
}

static void cockatiel_report(struct halfopen_breaker *breaker, const struct call_result *result,
                             struct halfopen_changes *changes) {
    bool failed = result->outcome == HALFOPEN_FAILURE;
    if (result->permit->probe) {
        if (!machine_late(breaker, result)) {
            judge_probe(self_of(breaker), failed, changes);
        }
    } else if (result->outcome != HALFOPEN_IGNORED) {
        count(self_of(breaker), failed);
        if (failed && breaker->state != HALFOPEN_OPEN) {
            judge_failure(self_of(breaker), changes);
        }
    }
}

const struct machine halfopen_machine_cockatiel = {
    .name = "cockatiel",
    .defaults.cockatiel =
        {
            .half_open_after = -1, /* must be set, and 0 would pass */
            .half_open_sampling.calls = 1,
            .cooldown_multiplier = 1,
            .max_cooldown = HALFOPEN_NEVER,
        },
    .check = cockatiel_check,
    .window_time = cockatiel_window_time,
    .size = cockatiel_size,
    .init = cockatiel_init,
    .ask = cockatiel_ask,
    .report = cockatiel_report,
    .cancel = machine_give_back,
};
