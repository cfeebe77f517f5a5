#include "plots/report/evidence.h"

enum mechanism_id {
    USES_WORKERS,
    USES_TIMEOUT,
    USES_RETRY,
    USES_COUNTING_BREAKER,
    USES_STORE,
    USES_JOBS,
    USES_POLLED_LOCK,
    USES_WINDOW_LIMIT,
    USES_MONEY,
    USES_IDEMPOTENCY,
    USES_SHARE_JITTER,
    USES_THROTTLE,
    USES_RETRY_AFTER,
    USES_HEDGE,
    USES_PARALLEL,
    USES_DEADLINE,
    USES_ABANDON,
    USES_BALANCER,
    USES_EJECTION,
    USES_HEALTH_CHECK,
    USES_LIBRARY,
    USES_RATE_BREAKER,
    USES_RUN_BREAKER,
    USES_OWN_CIRCUITS,
    USES_JITTER,
    USES_BUDGET,
    USES_BULKHEAD,
    USES_ADAPTIVE,
    USES_BUCKET,
    USES_CACHE,
    USES_CORES,
    USES_AUTOSCALE,
    USES_RANDOM_BALANCER,
    USES_BACKLOG_WAIT,
    USES_RUN_EJECTION,
    USES_DEEP_CHECK,
    USES_PANIC,
    USES_FALLBACK,
    USES_PRIORITIES,
    USES_HUNG_COMMITS,
    USES_MIDDLEWARE,
    USES_FAIR_LOCK,
    USES_OTHER_BACKOFF,
    USES_RETRY_PLACES,
    USES_RATE_LIMIT,
    USES_FEWER_WORKERS,
    USES_LIFO,
    USES_LEAST_BUSY,
    MECHANISM_COUNT,
};

const struct mechanism mechanisms[MECHANISM_COUNT + 1] = {
    [USES_WORKERS] = {"workers and their queues", "laravel/web-1"},
    [USES_TIMEOUT] = {"timeouts", "laravel/web-1"},
    [USES_RETRY] = {"retries", "laravel/web-1"},
    [USES_COUNTING_BREAKER] = {"a breaker that counts failures in a window", "laravel/web-3"},
    [USES_STORE] = {"state kept in a store", "laravel/store-1"},
    [USES_JOBS] = {"jobs", "laravel/job-1"},
    [USES_POLLED_LOCK] = {"locks that are polled", "laravel/lock-1"},
    [USES_WINDOW_LIMIT] = {"limits with a fixed window", "laravel/limit-1"},
    [USES_MONEY] = {"duplicate and orphaned charges", "laravel/charge-1"},
    [USES_IDEMPOTENCY] = {"idempotency keys", "laravel/charge-4"},
    [USES_SHARE_JITTER] = {"jitter by a share", "grpc/retry-throttled"},
    [USES_THROTTLE] = {"a retry budget that failures spend", "grpc/retry-throttled"},
    [USES_RETRY_AFTER] = {"Retry-After", "grpc/retry-pushback"},
    [USES_HEDGE] = {"hedging", "grpc/hedge-moderate-two-abort"},
    [USES_PARALLEL] = {"parallel steps", "grpc/fanout-all"},
    [USES_DEADLINE] = {"passed deadlines", "grpc/deadline-propagated-abort"},
    [USES_ABANDON] = {"giving up work whose caller has left", "grpc/deadline-propagated-abort"},
    [USES_BALANCER] = {"balancing in turn or by calls in flight",
                       "balancers/haproxy-fail-leastconn"},
    [USES_EJECTION] = {"ejection by failure rate or as nginx does",
                       "balancers/grpc-fail-percentage"},
    [USES_HEALTH_CHECK] = {"health checks", "balancers/haproxy-fail-leastconn-checks"},
    [USES_LIBRARY] = {"a library's breaker", "libraries/resilience4j-1"},
    [USES_RATE_BREAKER] = {"a breaker on the failure rate", "theory/failure_rate_window"},
    [USES_RUN_BREAKER] = {"a breaker on consecutive failures", "theory/consecutive_failure_trip"},
    [USES_OWN_CIRCUITS] = {"a circuit for each server or worker", "theory/failure_rate_window"},
    [USES_JITTER] = {"full or equal jitter", "theory/full_jitter"},
    [USES_BUDGET] = {"a retry budget that retries spend", "published/sre_retry_budget"},
    [USES_BULKHEAD] = {"bulkheads", "theory/erlang_b"},
    [USES_ADAPTIVE] = {"adaptive bulkheads", "theory/adaptive_bulkhead"},
    [USES_BUCKET] = {"limits with a token bucket", "theory/quota"},
    [USES_CACHE] = {"caches", "theory/ttl_cache"},
    [USES_CORES] = {"shared cores", "theory/processor_sharing"},
    [USES_AUTOSCALE] = {"autoscaling", "theory/autoscaler"},
    [USES_RANDOM_BALANCER] = {"balancing at random, by two choices or by each caller",
                              "theory/supermarket"},
    [USES_BACKLOG_WAIT] = {"a bounded wait in a backlog", "theory/backlog_wait"},
    [USES_RUN_EJECTION] = {"ejection by consecutive failures", "theory/consecutive_ejection"},
    [USES_DEEP_CHECK] = {"health checks that call a flow", "theory/health_and_panic"},
    [USES_PANIC] = {"a balancer's panic mode", "theory/health_and_panic"},
    [USES_FALLBACK] = {"fallback steps", NULL},
    [USES_PRIORITIES] = {"queue priorities", NULL},
    [USES_HUNG_COMMITS] = {"how often a hung call charges", NULL},
    [USES_MIDDLEWARE] = {"ThrottlesExceptions around a job", NULL},
    [USES_FAIR_LOCK] = {"locks that are handed on in order", NULL},
    [USES_OTHER_BACKOFF] = {"linear backoff, or decorrelated or Polly's jitter", NULL},
    [USES_RETRY_PLACES] = {"a limit on retries in flight", NULL},
    [USES_RATE_LIMIT] = {"a caller's own rate limit", NULL},
    [USES_FEWER_WORKERS] = {"a fault that takes a pool's workers", NULL},
    [USES_LIFO] = {"last in, first out", NULL},
    [USES_LEAST_BUSY] = {"balancing to the least busy server", NULL},
};

/* By a witness's folder, the strongest first. The last is for mechanisms without one. */
static const struct {
    const char *folders[2], *words;
    enum tone tone;
} grounds[] = {
    {{"laravel/"}, "A real Laravel stack", TONE_GOOD},
    {{"grpc/"}, "Real gRPC services", TONE_GOOD},
    {{"balancers/"}, "Real nginx, HAProxy or gRPC balancers", TONE_GOOD},
    {{"libraries/"}, "The real library, on a fake clock", TONE_GOOD},
    {{"theory/", "published/"}, "Only theory or published results", TONE_DOUBTFUL},
    {{NULL}, "Nothing outside halfopen", TONE_BAD},
};

enum { GROUND_COUNT = G_N_ELEMENTS(grounds) };

static void note(GHashTable *used, enum mechanism_id id, bool is_used) {
    if (is_used) {
        g_hash_table_add(used, (void *)&mechanisms[id]);
    }
}

static void note_options(GHashTable *used, const struct call_options *options) {
    note(used, USES_TIMEOUT,
         options->timeout != TIME_NEVER || options->total_timeout != TIME_NEVER);
    note(used, USES_IDEMPOTENCY, options->idempotency_key != KEY_NONE);
    const struct retry *retry = options->retry;
    if (!retry || retry->attempts < 2) {
        return;
    }
    note(used, retry->hedges ? USES_HEDGE : USES_RETRY, true);
    note(used, USES_SHARE_JITTER, retry->jitter == JITTER_SHARE);
    note(used, USES_JITTER, retry->jitter == JITTER_FULL || retry->jitter == JITTER_EQUAL);
    note(used, USES_OTHER_BACKOFF,
         retry->jitter == JITTER_DECORRELATED || retry->jitter == JITTER_POLLY ||
             retry->growth == GROWTH_LINEAR);
    if (retry->budget) {
        note(used,
             retry->budget->has_places                     ? USES_RETRY_PLACES
             : retry->budget->spent_by == SPENT_BY_FAILURE ? USES_THROTTLE
                                                           : USES_BUDGET,
             true);
    }
}

static void note_steps(GHashTable *used, struct step_list list) {
    for (const struct step *step = list.steps; step && step < list.steps + list.count; step++) {
        if (step->kind == STEP_CALL) {
            note_options(used, &step->options);
        }
        note(used, USES_PARALLEL, step->kind == STEP_PARALLEL);
        note(used, USES_FALLBACK, step->has_fallback);
        note_steps(used, step->inner);
        note_steps(used, step->fallback);
    }
}

static void note_policy(GHashTable *used, const struct thing *thing) {
    static const enum mechanism_id trips[] = {[HALFOPEN_TRIP_FAILURES] = USES_COUNTING_BREAKER,
                                              [HALFOPEN_TRIP_CONSECUTIVE] = USES_RUN_BREAKER,
                                              [HALFOPEN_TRIP_RATE] = USES_RATE_BREAKER};
    const struct call_policy *policy = &thing->policy;
    const struct breaker *breaker = policy->breaker;
    if (breaker) {
        bool is_own = breaker->config.library == HALFOPEN_OWN;
        note(used, is_own ? trips[breaker->config.own.trip] : USES_LIBRARY, true);
        note(used, USES_MIDDLEWARE, breaker_is_middleware(breaker));
        note(used, USES_OWN_CIRCUITS, breaker->scope != SCOPE_SHARED);
    }
    if (thing->kind != THING_JOB) {
        note_options(used, &policy->options);
        note(used, policy->bulkhead.adaptive == ADAPTIVE_NONE ? USES_BULKHEAD : USES_ADAPTIVE,
             policy->bulkhead.max != UNLIMITED || policy->bulkhead.quota > 0 ||
                 policy->bulkhead.adaptive != ADAPTIVE_NONE);
        note(used, USES_RATE_LIMIT, policy->rate_limit.per > 0);
    }
}

static void note_capacity(GHashTable *used, const struct thing *thing) {
    const struct capacity *capacity = &thing->capacity;
    bool takes_jobs = thing->kind == THING_POOL && thing->pool.queue_count > 0;
    note(used, USES_WORKERS, capacity->workers != UNLIMITED);
    note(used, USES_PRIORITIES, takes_jobs && thing->pool.queue_count > 1);
    note(used, USES_LIFO, capacity->order == ORDER_LIFO);
    note(used, USES_BACKLOG_WAIT, capacity->has_backlog_wait);
    note(used, USES_ABANDON, capacity->drop_abandoned || capacity->stop_abandoned);
    note(used, USES_CORES, capacity_has_cores(capacity));
    note(used, USES_AUTOSCALE, capacity->autoscale);
    note(used, USES_PANIC, capacity->panic > 0);
    if (capacity_most_servers(capacity) > 1 && !takes_jobs) {
        bool by_chance =
            capacity->balance == BALANCE_RANDOM || capacity->balance == BALANCE_TWO_CHOICES;
        note(used, USES_RANDOM_BALANCER, by_chance || capacity->balanced_by == BALANCED_BY_CALLER);
        note(used, capacity->balance == BALANCE_LEAST_BUSY ? USES_LEAST_BUSY : USES_BALANCER,
             !by_chance);
    }
    const struct ejection *ejection = capacity->ejection;
    if (ejection) {
        note(used, USES_EJECTION,
             ejection->as_nginx || ejection->has_failure_rate || ejection->has_deviations);
        note(used, USES_RUN_EJECTION,
             !ejection->as_nginx && (ejection->consecutive || ejection->also.consecutive));
    }
    if (capacity->health_check) {
        note(used, capacity->health_check->calls_flow ? USES_DEEP_CHECK : USES_HEALTH_CHECK, true);
    }
    for (int i = 0; i < thing->fault_count; i++) {
        note(used, USES_FEWER_WORKERS,
             thing->kind == THING_POOL && thing->faults[i].effects & FAULT_WORKERS);
        note(used, USES_RETRY_AFTER, thing->faults[i].behaviour.retry_after.is_sent);
    }
}

void mechanisms_note(const struct scenario *scenario, GHashTable *used) {
    for (int i = 0; i < scenario->thing_count; i++) {
        const struct thing *thing = &scenario->things[i];
        enum thing_kind kind = thing->kind;
        if (kind == THING_POOL || kind == THING_PROVIDER) {
            note_capacity(used, thing);
        }
        if (kind == THING_PROVIDER || kind == THING_FLOW || kind == THING_JOB) {
            note_policy(used, thing);
            note_steps(used, thing->steps);
        }
        if (kind == THING_PROVIDER) {
            note(used, USES_RETRY_AFTER, thing->provider.behaviour.retry_after.is_sent);
            note(used, USES_MONEY, thing->provider.moves_money);
            note(used, USES_HUNG_COMMITS, thing->provider.moves_money);
        } else if (kind == THING_LOCK) {
            note(used, thing->lock.poll == TIME_NEVER ? USES_FAIR_LOCK : USES_POLLED_LOCK, true);
        } else if (kind == THING_LIMIT) {
            note(used, thing->limit.per ? USES_WINDOW_LIMIT : USES_BUCKET, true);
        }
        note(used, USES_STORE, thing_store(thing) != NO_THING);
        note(used, USES_DEADLINE, kind == THING_FLOW && thing->flow.passes_deadline);
        note(used, USES_JOBS, kind == THING_JOB);
        note(used, USES_CACHE, kind == THING_CACHE);
    }
}

static void note_point(const struct experiment *experiment, const struct point *point,
                       int condition, GHashTable *used) {
    LOCAL_ARENA(arena);
    struct setup setup = point_setup(experiment, point, condition, &arena);
    if (setup.scenario) {
        mechanisms_note(setup.scenario, used);
    }
}

/* The named points under each condition, and a point for each value of the sweep. */
static void note_points(const struct report_draft *draft, GHashTable *used) {
    const struct experiment *experiment = draft->results->experiment;
    for (int i = 0; i < draft->focus.named_count; i++) {
        for (int condition = 0; condition < draft->results->condition_count; condition++) {
            note_point(experiment, &draft->results->points[i].point, condition, used);
        }
    }
    for (int axis = 0; draft->focus.has_sweep && axis < experiment->axis_count; axis++) {
        int *choices = ARENA_NEW(draft->arena, int, experiment->axis_count);
        for (; choices[axis] < experiment->axes[axis].count; choices[axis]++) {
            struct point point = experiment_point(
                experiment, experiment_sweep_number(experiment, choices), draft->arena);
            note_point(experiment, &point, 0, used);
        }
    }
}

static int ground_of(const struct mechanism *mechanism) {
    for (int i = 0; mechanism->witness && i < GROUND_COUNT; i++) {
        for (int j = 0; j < 2 && grounds[i].folders[j]; j++) {
            if (g_str_has_prefix(mechanism->witness, grounds[i].folders[j])) {
                return i;
            }
        }
    }
    return GROUND_COUNT - 1;
}

void evidence_add(const struct report_draft *draft) {
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    note_points(draft, used);
    const char *lists[GROUND_COUNT] = {0};
    int real = 0;
    for (const struct mechanism *mechanism = mechanisms; mechanism->name; mechanism++) {
        if (g_hash_table_contains(used, mechanism)) {
            int ground = ground_of(mechanism);
            lists[ground] = phrase_add(lists[ground], "; ", mechanism->name, draft->arena);
            real += grounds[ground].tone == TONE_GOOD;
        }
    }
    if (g_hash_table_size(used) == 0) {
        return;
    }
    struct table *table = document_add_table(
        draft->document,
        arena_printf(draft->arena, "Of %s in use, %d %s been checked against real software",
                     notation_counted(g_hash_table_size(used), "mechanism", draft->arena), real,
                     real == 1 ? "has" : "have"),
        "Checked against", 34, "Mechanisms", 66, NULL);
    for (int i = 0; i < GROUND_COUNT; i++) {
        if (lists[i]) {
            table_cell(table, grounds[i].tone, grounds[i].words);
            table_cell(table, TONE_PLAIN, lists[i]);
        }
    }
    document_say(draft->document, BLOCK_PARAGRAPH,
                 "The evidence is from small systems and a few settings, which need not be like "
                 "yours. The manual's page “Evidence” has the measurements and their errors.");
}
