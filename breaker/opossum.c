/* opossum: failures as a share of all calls fired, refused ones too, in a window never cleared. */
#include <limits.h>

#include "machine.h"
#include "rules.h"

struct opossum {
    struct halfopen_breaker breaker;
    halfopen_time created_at, bucket_length;
    int64_t in_flight;
    uint64_t expired;     /* the generation of the latest probe that the timer has failed */
    struct window window; /* `calls` counts fires */
};

static struct halfopen_problem opossum_check(const struct halfopen_config *config) {
    const struct halfopen_opossum_config *opossum = &config->opossum;
    double percent = opossum->error_threshold_percentage;
    const struct rule rules[] = {
        {percent >= 0 && percent <= 100, "errorThresholdPercentage",
         "must be a percentage from 0 to 100, such as 50"},
        {opossum->volume_threshold >= 0, "volumeThreshold", "must not be negative"},
        rule_size("rollingCountBuckets", opossum->rolling_count_buckets),
        rule_positive_time("rollingCountTimeout", opossum->rolling_count_timeout),
        {opossum->rolling_count_timeout >= opossum->rolling_count_buckets * HALFOPEN_MILLISECOND,
         "rollingCountTimeout", "must be at least 1ms for each of rollingCountBuckets"},
        rule_time("resetTimeout", opossum->reset_timeout),
        rule_time_or_never("timeout", opossum->timeout),
        rule_count("capacity", opossum->capacity),
    };
    return RULES_FIRST_BROKEN(rules);
}

static halfopen_time opossum_window_time(const struct halfopen_config *config) {
    return config->opossum.rolling_count_timeout;
}

static size_t opossum_size(const struct halfopen_config *config) {
    return sizeof(struct opossum) + window_bytes(config->opossum.rolling_count_buckets);
}

static struct opossum *self_of(struct halfopen_breaker *breaker) {
    return (struct opossum *)breaker;
}

static void opossum_init(struct halfopen_breaker *breaker) {
    const struct halfopen_opossum_config *config = &breaker->config.opossum;
    struct opossum *self = self_of(breaker);
    self->created_at = breaker->now;
    self->bucket_length = config->rolling_count_timeout / config->rolling_count_buckets /
                          HALFOPEN_MILLISECOND * HALFOPEN_MILLISECOND;
    window_init(&self->window, config->rolling_count_buckets);
}

static void count(struct opossum *self, struct counts counts) {
    window_roll(&self->window, self->breaker.now, self->created_at, self->bucket_length);
    window_add(&self->window, counts);
}

static halfopen_time own_timeout(const struct halfopen_opossum_config *config) {
    return config->enabled && config->timeout ? config->timeout : HALFOPEN_NEVER;
}

static void trip(struct halfopen_breaker *breaker, struct halfopen_reason reason,
                 struct halfopen_changes *changes) {
    /* Node's timers wait at least a millisecond. */
    halfopen_time wait = breaker->config.opossum.reset_timeout;
    machine_open(breaker, wait < HALFOPEN_MILLISECOND ? HALFOPEN_MILLISECOND : wait, reason,
                 changes);
    breaker->next_change = breaker->cooled_at;
}

/* `verdict` is the reason, should the circuit be half-open. */
static void fail(struct opossum *self, struct halfopen_reason verdict,
                 struct halfopen_changes *changes) {
    struct halfopen_breaker *breaker = &self->breaker;
    const struct halfopen_opossum_config *config = &breaker->config.opossum;
    count(self, (struct counts){.failures = 1});
    struct counts total = self->window.total;
    bool warming =
        config->allow_warm_up && breaker->now - self->created_at < config->rolling_count_timeout;
    /* A slow call's fire may have left the window. With none left, the library gets infinity. */
    bool above =
        total.calls == 0 || machine_failure_share(total) * 100 > config->error_threshold_percentage;
    if (breaker->state == HALFOPEN_HALF_OPEN) {
        trip(breaker, verdict, changes);
    } else if (breaker->state == HALFOPEN_CLOSED && !warming && above &&
               total.calls >= config->volume_threshold) {
        struct halfopen_reason reason = machine_failure_rate(total, config->rolling_count_timeout);
        if (total.calls < total.failures) {
            reason =
                (struct halfopen_reason){HALFOPEN_CAUSE_FAILURES, reason.count, 0, reason.time};
        }
        trip(breaker, reason, changes);
    }
}

static void opossum_bypass(struct halfopen_breaker *breaker, struct halfopen_permit *permit) {
    count(self_of(breaker), (struct counts){.calls = 1});
    self_of(breaker)->in_flight++;
    permit->timeout = machine_shorter(permit->timeout, own_timeout(&breaker->config.opossum));
}

static bool opossum_ask(struct halfopen_breaker *breaker, struct halfopen_permit *permit,
                        struct halfopen_changes *changes) {
    const struct halfopen_opossum_config *config = &breaker->config.opossum;
    struct opossum *self = self_of(breaker);
    count(self, (struct counts){.calls = 1});
    if (!machine_admit(breaker, 1, permit, changes)) {
        return false;
    }
    if (self->in_flight >= config->capacity && config->enabled) {
        permit->probe = false;
        fail(self, (struct halfopen_reason){.cause = HALFOPEN_CAUSE_PROBE_FAILED}, changes);
        return false;
    }
    self->in_flight++;
    permit->timeout = machine_shorter(permit->timeout, own_timeout(config));
    if (permit->probe && own_timeout(config) != HALFOPEN_NEVER) {
        breaker->next_change = breaker->now + own_timeout(config);
    }
    return true;
}

static void opossum_report(struct halfopen_breaker *breaker, const struct call_result *result,
                           struct halfopen_changes *changes) {
    struct opossum *self = self_of(breaker);
    if (result->permit->probe && result->permit->generation == self->expired) {
        return;
    }
    self->in_flight--;
    if (!breaker->config.opossum.enabled) {
        return;
    }
    bool timed_out = result->duration >= own_timeout(&breaker->config.opossum);
    bool failed = timed_out || result->outcome == HALFOPEN_FAILURE;
    if (timed_out && breaker->state == HALFOPEN_HALF_OPEN && breaker->entered_at == breaker->now) {
        /* This call's timer was set before the reset timer, so at a tie it fires first, while the
         * circuit is still open. */
        count(self, (struct counts){.failures = 1});
    } else if (failed) {
        fail(self, machine_verdict(breaker, result, failed), changes);
    } else if (breaker->state == HALFOPEN_HALF_OPEN) {
        halfopen_machine_move(breaker, HALFOPEN_CLOSED, machine_verdict(breaker, result, failed),
                              changes);
    }
}

static void opossum_cancel(struct halfopen_breaker *breaker, const struct halfopen_permit *permit) {
    struct opossum *self = self_of(breaker);
    self->in_flight -= !permit->probe || permit->generation != self->expired;
    if (permit->probe && permit->generation == breaker->generation) {
        breaker->next_change = HALFOPEN_NEVER; /* the probe's timer */
    }
    machine_give_back(breaker, permit);
}

static void opossum_wake(struct halfopen_breaker *breaker, halfopen_time until,
                         struct halfopen_changes *changes) {
    (void)until;
    struct opossum *self = self_of(breaker);
    if (breaker->state == HALFOPEN_OPEN) {
        machine_half_open(breaker, changes);
    } else {
        /* The probe's timeout, which must fail it even if it never reports. */
        self->expired = breaker->generation;
        self->in_flight--;
        fail(self, (struct halfopen_reason){.cause = HALFOPEN_CAUSE_PROBE_FAILED}, changes);
    }
}

const struct machine halfopen_machine_opossum = {
    .name = "opossum",
    .defaults.opossum =
        {
            .error_threshold_percentage = 50,
            .rolling_count_timeout = 10 * HALFOPEN_SECOND,
            .rolling_count_buckets = 10,
            .reset_timeout = 30 * HALFOPEN_SECOND,
            .timeout = 10 * HALFOPEN_SECOND,
            .capacity = INT_MAX,
            .enabled = true,
        },
    .check = opossum_check,
    .window_time = opossum_window_time,
    .size = opossum_size,
    .init = opossum_init,
    .ask = opossum_ask,
    .bypass = opossum_bypass,
    .report = opossum_report,
    .cancel = opossum_cancel,
    .wake = opossum_wake,
};
