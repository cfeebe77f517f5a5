/* Settings that cannot act, because another comes first or there is nothing to act on. One that is
 * merely not needed draws no warning. */
#include "lab/diagnose/checks.h"

static bool counts_tries(const struct thing *job) {
    return job->kind == THING_JOB && !isinf(job_tries(&job->job));
}

static bool counts_calls(const struct thing *thing) {
    return thing->policy.breaker && halfopen_window_time(&thing->policy.breaker->config) == 0;
}

/* Of two bounds on one quantity, only the lower acts. */
static const struct rivalry {
    const char *code, *key, *rival;
    const char *effect;                      /* of the rival */
    bool (*applies)(const struct thing *to); /* or null, if it always does */
} rivalries[] = {
    {"never-acts", "timeout", "total_timeout", "ends the call first", NULL},
    {"never-acts", "hedge.after", "total_timeout", "ends a slow call before it is hedged", NULL},
    {"never-acts", "hedge.after", "timeout", "ends a slow attempt before it is hedged", NULL},
    {"never-acts", "breaker.slow", "timeout", "ends a call before it counts as slow", NULL},
    {"never-acts", "max_exceptions", "tries", "has failed the job by then", counts_tries},
    {"never-acts", "backoff", "retry_until", "has run out before the job is tried again", NULL},
    {"never-acts", "release", "retry_until", "has run out before the job is tried again", NULL},
    {"cannot-trip", "breaker.failures", "breaker.window", "holds no more calls", NULL},
    {"capped-setting", "breaker.min_calls", "breaker.window", "caps it", NULL},
    {"capped-setting", "breaker.minimumNumberOfCalls", "breaker.slidingWindowSize", "caps it",
     counts_calls},
    {"capped-setting", "breaker.permittedNumberOfCallsInHalfOpenState",
     "breaker.minimumNumberOfCalls", "ends half-open after that many results", NULL},
    {"capped-setting", "breaker.cooldown", "breaker.max_cooldown", "caps the first one too", NULL},
    {"capped-setting", "breaker.BreakDuration", "breaker.max_cooldown", "caps the first one too",
     NULL},
    {"capped-setting", "breaker.halfOpenAfter", "breaker.max_cooldown", "caps the first one too",
     NULL},
    {"capped-setting", "breaker.waitDurationInOpenState",
     "breaker.exponentialMaxWaitDurationInOpenState", "caps the first one too", NULL},
};

/* `site` is a call to the thing, or null. */
static void check_bounds(struct review *review, int thing, const struct site *site) {
    for (const struct rivalry *pair = rivalries; pair < rivalries + G_N_ELEMENTS(rivalries);
         pair++) {
        const char *path =
            site ? site_setting(review, site, pair->key) : review_path(review, thing, pair->key);
        struct quantity value = review_value(review, path);
        if (isnan(value.number)) {
            continue;
        }
        /* A step's own rival holds back only its own calls, so the thing's setting may still act.
         */
        const char *rival = site && g_str_has_prefix(path, site->path)
                                ? site_setting(review, site, pair->rival)
                                : review_path(review, thing, pair->rival);
        struct quantity bound = review_value(review, rival);
        if (value.kind == bound.kind && value.number > bound.number &&
            review_written(review, path) &&
            (!pair->applies || pair->applies(&review->things[thing])) &&
            !review_has_warned(review, "ignored-by-middleware", path)) {
            review_warn(review, pair->code, path,
                        "the %s is never reached, since the %s %s; lower it, or raise %s",
                        say_setting(review, path), say_setting(review, rival), pair->effect,
                        say_key(rival));
        }
    }
}

/* A pasted configuration may ask for more than a breaker. */
static void check_reuse(struct review *review, const char *path) {
    const struct node *written = review_written(review, path);
    if (!node_is_nothing(written) && !node_is(written, "false")) {
        review_warn(review, "not-simulated", path,
                    "opossum's reuse of results is not simulated, so every call reaches the "
                    "provider; give the step a `chance`, the share of calls that really go");
    }
}

static void check_phase(struct review *review, const struct phase *phase) {
    const struct scenario *scenario = review->scenario;
    if (phase->to <= scenario->warmup || phase->from >= scenario->duration) {
        review_warn(review, "empty-phase", SAY(review, "phases.%s", phase->name),
                    "%s to %s lies outside the counted time, %s to %s, so its counts are all 0 "
                    "whatever happens; move it, or change warmup or duration",
                    say_time(review, phase->from), say_time(review, phase->to),
                    say_time(review, scenario->warmup), say_time(review, scenario->duration));
    }
}

static void check_slowing(struct review *review, int index) {
    const struct thing *pool = &review->things[index];
    bool has_work = false;
    FOR_EACH_SITE(review->sites) {
        has_work |= (site->step->kind == STEP_WORK || site->step->kind == STEP_CPU) &&
                    pool_runs(review->scenario, index, site->owner);
    }
    for (int i = 0; !has_work && i < pool->fault_count; i++) {
        if (pool->faults[i].effects & FAULT_SLOW) {
            review_warn(review, "never-acts", SAY(review, "%s.slow", fault_path(review, index, i)),
                        "slow stretches `work` steps, and nothing that runs on %s has one; add the "
                        "work, or slow down what it calls",
                        pool->name);
        }
    }
}

/* Without parallel calls, a worker makes one call at a time. */
static void check_bulkhead(struct review *review, int index) {
    int slots = review->things[index].policy.bulkhead.max;
    double most = 0;
    FOR_EACH_SITE(review->sites) {
        const struct retry *retry = site->step->options.retry;
        if (slots == UNLIMITED || site->step->kind == STEP_PARALLEL) {
            return;
        }
        if (!site_calls(site, index)) {
            continue;
        }
        double workers = 0;
        for (int pool = 0; site->owner != NO_THING && pool < review->thing_count; pool++) {
            bool runs = pool_runs(review->scenario, pool, site->owner);
            workers = fmax(workers, runs ? review->things[pool].capacity.workers : 0);
        }
        most = workers == 0 || (retry && retry->hedges) ? INFINITY : fmax(most, workers);
    }
    const char *path = review_path(review, index, "bulkhead");
    const char *max = review_first_key(review, path, "max");
    if (most > 0 && slots >= most && review_written(review, max ? max : path)) {
        review_warn(review, "never-acts", path,
                    "each calling server has %s of its own but at most %s, so all its workers can "
                    "be stuck on %s before a call is refused; make it smaller",
                    say_count(review, slots, "slot"), say_count(review, most, "worker"),
                    say_name(review, index));
    }
}

/* The failures, as bits, that a call can meet. A flow can end with any kind of error. */
static unsigned possible_failures(struct review *review, const struct site *site) {
    const struct thing *target = &review->things[site->step->thing];
    const struct capacity *capacity = &target->capacity;
    bool times_out = site_timeout(review, site) != TIME_NEVER;
    unsigned possible = FAILURE_ERROR | FAILURE_REFUSED;
    possible |= times_out ? FAILURE_TIMEOUT | FAILURE_ANY_TIMEOUT : 0;
    /* Until a run has shown errors of other kinds, the file may simply not declare them. */
    if (target->kind != THING_PROVIDER ||
        !(review_figure(review, site->step->thing, "errors") > 0)) {
        return possible | failure_kind(~0U);
    }
    possible |=
        capacity->backlog != UNLIMITED || capacity->has_backlog_wait ? FAILURE_OVERLOADED : 0;
    possible |= target->provider.has_limit ? FAILURE_THROTTLED : 0;
    possible |= target->fault_count > 0 ? FAILURE_DOWN | FAILURE_OVERLOADED : 0;
    for (int i = -1; i < target->fault_count; i++) {
        struct error_mix mix =
            (i < 0 ? &target->provider.behaviour : &target->faults[i].behaviour)->error_mix;
        for (int kind = 0; kind < mix.count; kind++) {
            possible |= mix.shares[kind].kind;
        }
    }
    return possible;
}

static void check_when(struct review *review, const struct site *site, unsigned when,
                       const char *parent) {
    if (when && !(when & possible_failures(review, site))) {
        review_warn(review, "never-acts", SAY(review, "%s.when", parent),
                    "no call to %s can fail in a way that is listed here; %s, or add `error`",
                    say_name(review, site->step->thing),
                    failure_kind(when) ? "list those kinds in its `errors`" : "set a timeout");
    }
}

void check_idle(struct review *review) {
    for (int i = 0; i < review->thing_count; i++) {
        const struct breaker *breaker = review->things[i].policy.breaker;
        check_bounds(review, i, NULL);
        if (breaker && breaker->config.library == HALFOPEN_OPOSSUM) {
            check_reuse(review, review_path(review, i, "breaker.cache"));
            check_reuse(review, review_path(review, i, "breaker.coalesce"));
        }
        if (review->things[i].kind == THING_POOL) {
            check_slowing(review, i);
        } else if (review->things[i].kind <= THING_FLOW) {
            check_bulkhead(review, i);
        }
    }
    FOR_EACH_SITE(review->sites) {
        if (site_retry(site) && site->owner != NO_THING) {
            check_when(review, site, site_retry(site)->when, site_retry_path(review, site));
        }
        if (site->step->kind == STEP_CALL) {
            check_bounds(review, site->step->thing, site);
            check_when(review, site, site->step->has_fallback ? site->step->when : 0, site->path);
        }
    }
    for (const struct idle_setting *idle = review->setup->idle; idle; idle = idle->next) {
        review_warn(review, idle->code, idle->path, "%s", idle->message);
    }
    for (int i = 0; i < review->scenario->phase_count; i++) {
        check_phase(review, &review->scenario->phases[i]);
    }
}
