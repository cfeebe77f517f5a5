/* Ganesha keeps no state that decides anything: its counters either block calls or do not. Here a
 * circuit is closed while they do not, half-open from a trial to the next result that makes
 * callers wait again, and otherwise open. */
#include "machine.h"
#include "rules.h"

/* Redis holds a timestamp for every event. So does the window, up to this many; from then on an
 * event joins a bucket that is younger than this fraction of the window, and ages with it. */
enum { EXACT_STAMPS = 1024 };

enum ganesha_event { EVENT_SUCCESS, EVENT_FAILURE, EVENT_REJECTION, EVENTS };

struct ganesha {
    struct halfopen_breaker breaker;
    int64_t count;                  /* for the Count strategy */
    halfopen_time next_new[EVENTS]; /* on Redis, an earlier event repeats the last timestamp */
    struct window window;           /* for Rate; `extra` counts rejections */
};

static bool by_rate(const struct halfopen_ganesha_config *config) {
    return config->strategy == HALFOPEN_GANESHA_RATE;
}

static bool on_redis(const struct halfopen_ganesha_config *config) {
    return config->adapter == HALFOPEN_GANESHA_REDIS;
}

static struct halfopen_problem ganesha_check(const struct halfopen_config *whole) {
    const struct halfopen_ganesha_config *config = &whole->ganesha;
    bool rate = by_rate(config);
    double percent = config->failure_rate_threshold;
    const struct rule rules[] = {
        rule_choice("strategy", config->strategy, HALFOPEN_GANESHA_COUNT),
        rule_choice("adapter", config->adapter, HALFOPEN_GANESHA_REDIS),
        {rate || !on_redis(config), "adapter",
         "cannot be Redis with the Count strategy; use Apcu or Memcached, or the Rate strategy"},
        rule_whole_seconds("intervalToHalfOpen", config->interval_to_half_open),
        rule_if(!rate, rule_count("failureCountThreshold", config->failure_count_threshold)),
        {!rate || (percent >= 1 && percent <= 100 && percent == (int)percent),
         "failureRateThreshold", "must be a whole percentage from 1 to 100, such as 50"},
        rule_if(rate, rule_count("minimumRequests", config->minimum_requests)),
        rule_if(rate, rule_whole_seconds("timeWindow", config->time_window)),
    };
    return RULES_FIRST_BROKEN(rules);
}

/* Without Redis there are two wall-clock windows, the current one and the one before. */
static halfopen_time ganesha_window_time(const struct halfopen_config *whole) {
    const struct halfopen_ganesha_config *config = &whole->ganesha;
    return by_rate(config) ? (on_redis(config) ? 1 : 2) * config->time_window : 0;
}

static int bucket_count(const struct halfopen_ganesha_config *config) {
    return on_redis(config) ? 2 * EXACT_STAMPS + 1 : 2;
}

static size_t ganesha_size(const struct halfopen_config *config) {
    return sizeof(struct ganesha) + window_bytes(bucket_count(&config->ganesha));
}

static struct ganesha *self_of(struct halfopen_breaker *breaker) {
    return (struct ganesha *)breaker;
}

static void ganesha_init(struct halfopen_breaker *breaker) {
    window_init(&self_of(breaker)->window, bucket_count(&breaker->config.ganesha));
    breaker->cooldown = breaker->config.ganesha.interval_to_half_open;
}

static void count_event(struct ganesha *self, enum ganesha_event event) {
    const struct halfopen_ganesha_config *config = &self->breaker.config.ganesha;
    struct window *window = &self->window;
    halfopen_time now = self->breaker.now;
    if (!by_rate(config)) {
        self->count += (event == EVENT_FAILURE) - (event == EVENT_SUCCESS && self->count > 0);
        return;
    }
    window_drop_until(window, now - ganesha_window_time(&self->breaker.config));
    if (on_redis(config)) {
        if (now < self->next_new[event]) {
            return;
        }
        self->next_new[event] = now + 1;
        halfopen_time grain =
            window->count < EXACT_STAMPS ? 1 : config->time_window / EXACT_STAMPS + 1;
        if (!window_filling(window, now, grain)) {
            window_start_bucket(window, now);
        }
    } else {
        window_roll(window, now, 0, config->time_window);
    }
    window_add(window, (struct counts){event != EVENT_REJECTION, event == EVENT_FAILURE,
                                       event == EVENT_REJECTION});
}

/* The order of operations is the library's, and decides ties. */
static bool reaches(const struct halfopen_ganesha_config *config, int64_t failures, int64_t calls) {
    return failures > 0 && (double)failures / (double)calls * 100 >= config->failure_rate_threshold;
}

static bool counts_block(const struct halfopen_ganesha_config *config, struct counts counts) {
    return reaches(config, counts.failures, config->minimum_requests) &&
           counts.calls + counts.extra >= config->minimum_requests &&
           reaches(config, counts.failures, counts.calls);
}

/* True if the counters block calls, and then why. */
static bool blocks(struct ganesha *self, struct halfopen_reason *reason) {
    const struct halfopen_ganesha_config *config = &self->breaker.config.ganesha;
    struct window *window = &self->window;
    if (!by_rate(config)) {
        *reason = (struct halfopen_reason){HALFOPEN_CAUSE_FAILURES, self->count, 0, 0};
        return self->count >= config->failure_count_threshold;
    }
    struct counts counts = window->total;
    if (!on_redis(config) && window->count == 2) {
        counts = window_newest(window)->counts;
        counts = counts_block(config, counts) ? counts : window_oldest(window)->counts;
    }
    *reason = machine_failure_rate(counts, config->time_window);
    return counts_block(config, counts);
}

/* Ageing can unblock. On Redis it can block too, when successes leave before the failures. */
static void watch_ageing(struct ganesha *self) {
    struct halfopen_breaker *breaker = &self->breaker;
    const struct halfopen_ganesha_config *config = &breaker->config.ganesha;
    struct window *window = &self->window;
    bool matters =
        breaker->state != HALFOPEN_CLOSED ||
        (on_redis(config) && reaches(config, window->total.failures, config->minimum_requests));
    breaker->next_change = matters && window->count > 0 ? window_oldest(window)->start +
                                                              ganesha_window_time(&breaker->config)
                                                        : HALFOPEN_NEVER;
}

/* Opens or closes the circuit to match the counters; `relief` is the reason if it closes. */
static void follow_counters(struct ganesha *self, struct halfopen_reason relief,
                            struct halfopen_changes *changes) {
    struct halfopen_reason reason;
    bool blocked = blocks(self, &reason);
    if (blocked && self->breaker.state == HALFOPEN_CLOSED) {
        halfopen_machine_move(&self->breaker, HALFOPEN_OPEN, reason, changes);
    } else if (!blocked && self->breaker.state != HALFOPEN_CLOSED) {
        halfopen_machine_move(&self->breaker, HALFOPEN_CLOSED, relief, changes);
    }
    watch_ageing(self);
}

static void ganesha_wake(struct halfopen_breaker *breaker, halfopen_time until,
                         struct halfopen_changes *changes) {
    (void)until;
    struct halfopen_reason aged = {HALFOPEN_CAUSE_AGED, 0, 0, breaker->config.ganesha.time_window};
    window_drop_until(&self_of(breaker)->window,
                      breaker->now - ganesha_window_time(&breaker->config));
    follow_counters(self_of(breaker), aged, changes);
}

/* The library compares whole seconds, strictly. */
static void restart_wait(struct halfopen_breaker *breaker) {
    breaker->cooled_at = machine_whole_second(breaker->now) + breaker->cooldown + HALFOPEN_SECOND;
}

static bool ganesha_ask(struct halfopen_breaker *breaker, struct halfopen_permit *permit,
                        struct halfopen_changes *changes) {
    const struct halfopen_ganesha_config *config = &breaker->config.ganesha;
    struct ganesha *self = self_of(breaker);
    if (breaker->state == HALFOPEN_CLOSED) {
        return true;
    }
    permit->probe = breaker->now >= breaker->cooled_at;
    if (permit->probe) {
        if (breaker->state == HALFOPEN_OPEN) {
            machine_half_open(breaker, changes);
        }
        if (!on_redis(config)) {
            restart_wait(breaker);
        }
        self->count = config->failure_count_threshold;
    } else {
        count_event(self, EVENT_REJECTION);
    }
    watch_ageing(self);
    return permit->probe;
}

static void ganesha_report(struct halfopen_breaker *breaker, const struct call_result *result,
                           struct halfopen_changes *changes) {
    struct ganesha *self = self_of(breaker);
    if (result->outcome == HALFOPEN_IGNORED) {
        return;
    }
    bool failed = result->outcome == HALFOPEN_FAILURE;
    count_event(self, failed ? EVENT_FAILURE : EVENT_SUCCESS);
    if (failed) {
        restart_wait(breaker);
    }
    struct halfopen_reason verdict = machine_verdict(breaker, result, failed);
    struct halfopen_reason blocking;
    if (breaker->state == HALFOPEN_HALF_OPEN && breaker->now < breaker->cooled_at &&
        blocks(self, &blocking)) {
        halfopen_machine_move(breaker, HALFOPEN_OPEN, failed ? verdict : blocking, changes);
    }
    follow_counters(self, verdict, changes);
}

const struct machine halfopen_machine_ganesha = {
    .name = "ganesha",
    .defaults.ganesha = {.strategy = HALFOPEN_GANESHA_RATE, .adapter = HALFOPEN_GANESHA_APCU},
    .check = ganesha_check,
    .window_time = ganesha_window_time,
    .size = ganesha_size,
    .init = ganesha_init,
    .ask = ganesha_ask,
    .report = ganesha_report,
    .wake = ganesha_wake,
};
