#include "lab/spec/metrics.h"

#include <string.h>

#define COUNT_OF(counted, direction)                                                               \
    .unit = UNIT_COUNT, .better = BETTER_##direction, .form = FORM_TOTAL, .total = TOTAL_##counted
#define SECONDS_OF(summed)                                                                         \
    .unit = UNIT_SECONDS, .better = BETTER_LOWER, .form = FORM_TOTAL, .total = TOTAL_##summed
#define RATIO_OF(part, whole, in, direction)                                                       \
    .unit = UNIT_##in, .better = BETTER_##direction, .form = FORM_RATIO, .total = TOTAL_##part,    \
    .out_of = TOTAL_##whole
#define SHARE_OF(part) RATIO_OF(part, REQUESTS, SHARE, HIGHER)
#define MEAN_OF(time, count) RATIO_OF(time, count, SECONDS, LOWER)
#define PEAK_OF(peak, in)                                                                          \
    .unit = UNIT_##in, .better = BETTER_LOWER, .form = FORM_PEAK, .total = TOTAL_##peak,           \
    .out_of = TOTAL_SELECTED_TIME
#define PERCENTILE_OF(which, share)                                                                \
    .unit = UNIT_SECONDS, .better = BETTER_LOWER, .form = FORM_PERCENTILE,                         \
    .samples = SAMPLES_##which, .rank = (share)
#define MAXIMUM_OF(which)                                                                          \
    .unit = UNIT_SECONDS, .better = BETTER_LOWER, .form = FORM_MAXIMUM, .samples = SAMPLES_##which
#define CUT_BY(count) .cut = TOTAL_##count

const struct metric metric_table[] = {
    {"requests", "Requests that arrived", SUBJECT_FLOW, COUNT_OF(REQUESTS, NEITHER)},
    {"ok", "Requests that ended well without a fallback", SUBJECT_FLOW, COUNT_OF(OK, HIGHER)},
    {"degraded", "Requests served by a fallback", SUBJECT_FLOW, COUNT_OF(DEGRADED, NEITHER)},
    {"failed", "Requests ended by a failed call or by `end: failed`", SUBJECT_FLOW,
     COUNT_OF(FAILED, LOWER), CUT_BY(UNFINISHED)},
    {"rejected", "Requests refused by a circuit, bulkhead, limit, lock or backlog", SUBJECT_FLOW,
     COUNT_OF(REJECTED, LOWER)},
    {"timed_out", "Requests whose caller left", SUBJECT_FLOW, COUNT_OF(TIMED_OUT, LOWER)},
    {"unfinished", "Requests still under way when the drain ended", SUBJECT_FLOW,
     COUNT_OF(UNFINISHED, LOWER)},
    {"success", "Share of requests that were ok", SUBJECT_FLOW, SHARE_OF(OK)},
    {"served", "Share of requests that were ok or degraded", SUBJECT_FLOW, SHARE_OF(SERVED)},
    {"on_time", "Share of requests that were ok within `target`", SUBJECT_FLOW, SHARE_OF(ON_TIME),
     .needs_target = true},
    {"served_on_time", "Share of requests that were served within `target`", SUBJECT_FLOW,
     SHARE_OF(SERVED_ON_TIME), .needs_target = true},
    {"completed",
     "Share of requests that were served and had every job done within the job's `target`",
     SUBJECT_FLOW, SHARE_OF(COMPLETED)},
    {"goodput", "Requests a second that were ok, and within `target` if there is one", SUBJECT_FLOW,
     RATIO_OF(ON_TIME, SELECTED_TIME, PER_SECOND, HIGHER)},
    {"recovery_time",
     "Mean time from the end of a fault or a spike until its share on time is back at its earlier "
     "level",
     SUBJECT_FLOW, MEAN_OF(RECOVERY_TIME, DISTURBANCES), .bare_only = true,
     CUT_BY(CUT_DISTURBANCES)},
    {"mean", "Mean latency of all requests, however they ended", SUBJECT_FLOW,
     MEAN_OF(SAMPLE_TIME, SAMPLES), CUT_BY(UNFINISHED)},
    {"p50", "Median latency of all requests", SUBJECT_FLOW, PERCENTILE_OF(ALL, 0.5),
     CUT_BY(UNFINISHED)},
    {"p90", "90th percentile of the latency of all requests", SUBJECT_FLOW, PERCENTILE_OF(ALL, 0.9),
     CUT_BY(UNFINISHED)},
    {"p95", "95th percentile of the latency of all requests", SUBJECT_FLOW,
     PERCENTILE_OF(ALL, 0.95), CUT_BY(UNFINISHED)},
    {"p99", "99th percentile of the latency of all requests", SUBJECT_FLOW,
     PERCENTILE_OF(ALL, 0.99), CUT_BY(UNFINISHED)},
    {"max", "Latency of the slowest request", SUBJECT_FLOW, MAXIMUM_OF(ALL), CUT_BY(UNFINISHED)},
    {"ok_mean", "Mean latency of the ok requests", SUBJECT_FLOW, MEAN_OF(OK_TIME, OK)},
    {"ok_p50", "Median latency of the ok requests", SUBJECT_FLOW, PERCENTILE_OF(OK, 0.5)},
    {"ok_p90", "90th percentile of the latency of the ok requests", SUBJECT_FLOW,
     PERCENTILE_OF(OK, 0.9)},
    {"ok_p95", "95th percentile of the latency of the ok requests", SUBJECT_FLOW,
     PERCENTILE_OF(OK, 0.95)},
    {"ok_p99", "99th percentile of the latency of the ok requests", SUBJECT_FLOW,
     PERCENTILE_OF(OK, 0.99)},
    {"ok_max", "Latency of the slowest ok request", SUBJECT_FLOW, MAXIMUM_OF(OK)},

    {"calls", "Attempts sent", SUBJECT_CALLED, COUNT_OF(CALLS, NEITHER)},
    {"load", "Attempts sent per second", SUBJECT_CALLED,
     RATIO_OF(LOAD, SELECTED_TIME, PER_SECOND, LOWER)},
    {"peak_load", "Attempts sent in the busiest whole second", SUBJECT_CALLED,
     PEAK_OF(PEAK_LOAD, PER_SECOND)},
    {"amplification", "Attempts sent for each call begun", SUBJECT_CALLED,
     RATIO_OF(CALLS, CALLS_BEGUN, FACTOR, LOWER)},
    {"timeouts", "Attempts that timed out", SUBJECT_CALLED, COUNT_OF(TIMEOUTS, LOWER)},
    {"errors", "Attempts answered with an error", SUBJECT_CALLED, COUNT_OF(ERRORS, LOWER)},
    {"errors.KIND", "Attempts answered with an error of that kind, such as `errors.throttled`",
     SUBJECT_CALLED, COUNT_OF(ERRORS_BY_KIND, LOWER), .by_kind = true},
    {"cancelled", "Attempts that lost to a hedge, or were cancelled with their branch",
     SUBJECT_CALLED, COUNT_OF(CANCELLED, LOWER)},
    {"hedges", "Attempts sent after a hedged call's first", SUBJECT_CALLED,
     COUNT_OF(HEDGES, NEITHER)},
    {"refused", "Attempts that a circuit, bulkhead or rate limit kept from being sent",
     SUBJECT_CALLED, COUNT_OF(REFUSED, NEITHER)},
    {"wasted",
     "Attempts that timed out, got an error, were cancelled, or were answered after the user had "
     "left",
     SUBJECT_CALLED, COUNT_OF(WASTED, LOWER)},
    {"wasted_time", "Time that callers spent on wasted attempts", SUBJECT_CALLED,
     SECONDS_OF(WASTED_TIME), CUT_BY(ENDLESS_ATTEMPTS)},
    {"abandoned_time", "Worker time that it spent on requests whose caller had left",
     SUBJECT_CALLED, SECONDS_OF(ABANDONED_TIME)},

    {"cost", "The price of the attempts that it served without error", SUBJECT_PROVIDER,
     COUNT_OF(COST, LOWER)},

    {"duplicates", "Charges beyond the first for one user request", SUBJECT_MONEY,
     COUNT_OF(DUPLICATES, LOWER)},
    {"orphans",
     "User requests that were charged, although they were not served or no call was seen to "
     "succeed",
     SUBJECT_MONEY, COUNT_OF(ORPHANS, LOWER)},

    {"opens", "Times that a closed circuit opened", SUBJECT_BREAKER, COUNT_OF(OPENS, NEITHER)},
    {"false_opens",
     "Openings when no fault was in force, and none had ended within one timeout plus one window",
     SUBJECT_BREAKER, COUNT_OF(FALSE_OPENS, LOWER)},
    {"probes", "Trial calls let through while half-open", SUBJECT_BREAKER,
     COUNT_OF(PROBES, NEITHER)},
    {"open_time", "Time not closed, averaged over the circuits", SUBJECT_BREAKER,
     .unit = UNIT_SECONDS, .form = FORM_TOTAL, .total = TOTAL_OPEN_TIME},
    {"longest_open", "Longest stretch that a circuit was not closed", SUBJECT_BREAKER,
     PEAK_OF(LONGEST_OPEN_TIME, SECONDS), .bare_only = true, CUT_BY(CUT_OPENINGS)},
    {"detected", "Share of faults during which a circuit was open", SUBJECT_BREAKER,
     RATIO_OF(DETECTED, FAULTS, SHARE, HIGHER), .bare_only = true},
    {"detect_time", "Mean time from a fault's start to an open circuit; a missed one counts whole",
     SUBJECT_BREAKER, MEAN_OF(DETECT_TIME, TIMED_FAULTS), .bare_only = true, CUT_BY(UNDETECTED)},
    {"recover_time", "Mean time from a detected fault's end until the circuits have closed",
     SUBJECT_BREAKER, MEAN_OF(RECOVER_TIME, RECOVERIES), .bare_only = true, CUT_BY(CUT_RECOVERIES)},

    {"dispatched", "Jobs dispatched", SUBJECT_JOB, COUNT_OF(REQUESTS, NEITHER)},
    {"done", "Jobs done", SUBJECT_JOB, COUNT_OF(OK, HIGHER)},
    {"failed", "Jobs that failed for good", SUBJECT_JOB, COUNT_OF(FAILED, LOWER),
     CUT_BY(UNFINISHED)},
    {"failed_unrun", "Jobs that failed when they were picked up, without running that attempt",
     SUBJECT_JOB, COUNT_OF(FAILED_UNRUN, LOWER), CUT_BY(UNFINISHED)},
    {"unfinished", "Jobs still waiting or running when the drain ended", SUBJECT_JOB,
     COUNT_OF(UNFINISHED, LOWER)},
    {"attempts", "Times that a worker picked up a job", SUBJECT_JOB, COUNT_OF(ATTEMPTS, NEITHER)},
    {"reruns", "Times that a job was handed out again while still running", SUBJECT_JOB,
     COUNT_OF(RERUNS, LOWER)},
    {"releases", "Attempts that put the job back without an exception", SUBJECT_JOB,
     COUNT_OF(RELEASES, NEITHER)},
    {"exceptions", "Attempts that threw or were killed", SUBJECT_JOB, COUNT_OF(EXCEPTIONS, LOWER)},
    {"success", "Share of jobs that were done", SUBJECT_JOB, SHARE_OF(OK)},
    {"on_time", "Share of jobs that were done within `target`", SUBJECT_JOB, SHARE_OF(ON_TIME),
     .needs_target = true},
    {"mean", "Mean time from dispatch until done, without the jobs that failed", SUBJECT_JOB,
     MEAN_OF(SAMPLE_TIME, SAMPLES), CUT_BY(UNFINISHED)},
    {"p50", "Median time from dispatch until done", SUBJECT_JOB, PERCENTILE_OF(ALL, 0.5),
     CUT_BY(UNFINISHED)},
    {"p95", "95th percentile of the time from dispatch until done", SUBJECT_JOB,
     PERCENTILE_OF(ALL, 0.95), CUT_BY(UNFINISHED)},
    {"p99", "99th percentile of the time from dispatch until done", SUBJECT_JOB,
     PERCENTILE_OF(ALL, 0.99), CUT_BY(UNFINISHED)},

    {"busy", "Share of worker time in use; null with unlimited workers", SUBJECT_POOL,
     RATIO_OF(BUSY_TIME, WORKER_TIME, SHARE, LOWER)},
    {"wait_mean", "Mean wait for a worker", SUBJECT_POOL, MEAN_OF(SAMPLE_TIME, SAMPLES),
     CUT_BY(CUT_WAITS)},
    {"wait_p95", "95th percentile of the wait for a worker", SUBJECT_POOL, PERCENTILE_OF(ALL, 0.95),
     CUT_BY(CUT_WAITS)},
    {"peak_backlog", "Most requests or ready jobs waiting at once, over all servers", SUBJECT_POOL,
     PEAK_OF(PEAK_BACKLOG, COUNT)},

    {"cpu", "Share of core time in use; null with unlimited cores", SUBJECT_SERVERS,
     RATIO_OF(CPU_TIME, CORE_TIME, SHARE, LOWER)},
    {"servers", "Mean number of servers, with those that are starting", SUBJECT_SERVERS,
     RATIO_OF(SERVER_TIME, SELECTED_TIME, COUNT, LOWER)},
    {"peak_servers", "Most servers at once, with those that are starting", SUBJECT_SERVERS,
     PEAK_OF(PEAK_SERVERS, COUNT)},

    {"limit", "The bulkhead's limit, averaged over time and the calling servers", SUBJECT_ADAPTIVE,
     RATIO_OF(LIMIT_TIME, LIMITED_TIME, COUNT, NEITHER)},

    {"hits", "Share of cache steps that found a fresh value", SUBJECT_CACHE,
     RATIO_OF(HITS, LOOKUPS, SHARE, HIGHER)},
    {"fills", "Times that the steps of `miss` were run", SUBJECT_CACHE, COUNT_OF(FILLS, LOWER)},
    {"stale_served", "Times that an expired value served because `miss` had failed", SUBJECT_CACHE,
     COUNT_OF(STALE_SERVED, NEITHER)},

    {"exits", "Times that a worker exited, as its job was killed or its store failed",
     SUBJECT_JOB_POOL, COUNT_OF(EXITS, LOWER)},
    {"given_up",
     "Workers that were not started again, after more false starts than `start_retries`",
     SUBJECT_JOB_POOL, COUNT_OF(GIVEN_UP, LOWER)},

    {"overlaps", "Times that a step took the lock while an earlier holder of the key still ran",
     SUBJECT_LOCK, COUNT_OF(OVERLAPS, LOWER)},

    {"struck", "Of the attempts that got a server, the share whose server was under a fault",
     SUBJECT_BALANCED, RATIO_OF(STRUCK, PLACED, SHARE, LOWER)},
    {"ejections", "Times that a balancer ejected a server", SUBJECT_BALANCED,
     COUNT_OF(EJECTIONS, NEITHER)},
    {"out", "Mean number of servers that were ejected or unhealthy, averaged over the balancers",
     SUBJECT_BALANCED, RATIO_OF(OUT_TIME, SELECTED_TIME, COUNT, NEITHER)},
};

const int metric_table_count = sizeof metric_table / sizeof metric_table[0];

const char *const metric_unit_names[UNIT_FACTOR + 1] = {"count", "share", "seconds", "per_second",
                                                        "factor"};

const char *const metric_subject_names[SUBJECT_COUNT] = {
    [SUBJECT_FLOW] = "a flow",
    [SUBJECT_CALLED] = "a provider or a flow",
    [SUBJECT_MONEY] = "a provider that moves money",
    [SUBJECT_BREAKER] = "a provider, flow or job with a breaker",
    [SUBJECT_JOB] = "a job",
    [SUBJECT_POOL] = "a pool, or a provider with workers",
    [SUBJECT_PROVIDER] = "a provider",
    [SUBJECT_SERVERS] = "a pool or a provider",
    [SUBJECT_ADAPTIVE] = "a provider or a flow whose bulkhead adapts",
    [SUBJECT_CACHE] = "a cache",
    [SUBJECT_JOB_POOL] = "a pool with queues",
    [SUBJECT_LOCK] = "a lock",
    [SUBJECT_BALANCED] = "a provider, or a pool without queues",
};

bool metric_applies(const struct metric *metric, const struct thing *thing) {
    bool called = thing->kind == THING_PROVIDER || thing->kind == THING_FLOW;
    switch (metric->subject) {
    case SUBJECT_FLOW:
        return thing->kind == THING_FLOW;
    case SUBJECT_CALLED:
        return called;
    case SUBJECT_MONEY:
        return thing->kind == THING_PROVIDER && thing->provider.moves_money;
    case SUBJECT_BREAKER:
        return thing->policy.breaker;
    case SUBJECT_JOB:
        return thing->kind == THING_JOB;
    case SUBJECT_BALANCED:
        return thing->kind == THING_PROVIDER ||
               (thing->kind == THING_POOL && thing->pool.queue_count == 0);
    case SUBJECT_PROVIDER:
        return thing->kind == THING_PROVIDER;
    case SUBJECT_JOB_POOL:
        return thing->kind == THING_POOL && thing->pool.queue_count > 0;
    case SUBJECT_LOCK:
        return thing->kind == THING_LOCK;
    case SUBJECT_SERVERS:
        return thing->kind == THING_POOL || thing->kind == THING_PROVIDER;
    case SUBJECT_ADAPTIVE:
        return called && thing->policy.bulkhead.adaptive;
    case SUBJECT_CACHE:
        return thing->kind == THING_CACHE;
    default:
        return thing->kind == THING_POOL ||
               (thing->kind == THING_PROVIDER && thing->capacity.workers != UNLIMITED);
    }
}

int metric_count(const struct metric *metric, const struct thing *thing) {
    if (!metric_applies(metric, thing)) {
        return 0;
    }
    return metric->by_kind ? thing->error_kinds->count : 1;
}

static const char by_kind_prefix[] = "errors.";

const char *metric_label(const struct metric *metric, const struct thing *thing, int kind,
                         struct arena *arena) {
    return metric->by_kind
               ? arena_printf(arena, "%s%s", by_kind_prefix, thing->error_kinds->names[kind])
               : metric->name;
}

bool metric_is_share_of_count(const struct metric *metric) {
    return metric->unit == UNIT_SHARE && metric->out_of != TOTAL_WORKER_TIME &&
           metric->out_of != TOTAL_CORE_TIME;
}

bool metric_is_latency(const struct metric *metric) {
    return metric->form == FORM_PERCENTILE || metric->form == FORM_MAXIMUM ||
           metric->total == TOTAL_SAMPLE_TIME || metric->total == TOTAL_OK_TIME;
}

bool thing_has_target(const struct thing *thing) {
    return (thing->kind == THING_JOB ? thing->job.target : thing->flow.target) != TIME_NEVER;
}

static bool is_named(const char *name, const char *text, size_t length) {
    return strncmp(name, text, length) == 0 && name[length] == '\0';
}

/* Of "errors.throttled@vendor"; -1 if the thing knows none of that name. */
static int find_kind(const struct thing *thing, const char *name) {
    name += strlen(by_kind_prefix);
    for (int i = 0; i < thing->error_kinds->count; i++) {
        if (is_named(thing->error_kinds->names[i], name, strcspn(name, "@"))) {
            return i;
        }
    }
    return -1;
}

static bool is_row_for(const struct metric *metric, const struct thing *thing, const char *name,
                       size_t length) {
    if (!metric->by_kind) {
        return is_named(metric->name, name, length);
    }
    return !strncmp(name, by_kind_prefix, strlen(by_kind_prefix)) &&
           (!thing || find_kind(thing, name) >= 0);
}

const struct metric *metric_find(const struct thing *thing, const char *name) {
    size_t length = strcspn(name, "@");
    for (int i = 0; i < metric_table_count; i++) {
        const struct metric *metric = &metric_table[i];
        if (is_row_for(metric, thing, name, length) && (!thing || metric_applies(metric, thing))) {
            return metric;
        }
    }
    return NULL;
}

const struct metric *metric_of_path(const char *path) {
    const char *dot = strchr(path, '.');
    return dot ? metric_find(NULL, dot + 1) : NULL;
}

static int find_suffix(struct suffix_list suffixes, const char *name) {
    for (int i = 1; i < suffixes.count; i++) {
        if (strcmp(suffixes.suffixes[i].name, name) == 0) {
            return i;
        }
    }
    return strcmp(name, "healthy") == 0 ? 0 : -1;
}

bool metric_locate(const struct scenario *scenario, struct suffix_list suffixes, const char *path,
                   struct metric_address *address) {
    const char *dot = strchr(path, '.');
    for (int i = 0; dot && i < scenario->thing_count; i++) {
        if (is_named(scenario->things[i].name, path, (size_t)(dot - path))) {
            const char *at = strchr(dot, '@');
            *address = (struct metric_address){i, metric_find(&scenario->things[i], dot + 1),
                                               at ? find_suffix(suffixes, at + 1) : 0, 0};
            if (address->metric && address->metric->by_kind) {
                address->kind = find_kind(&scenario->things[i], dot + 1);
            }
            return address->metric && address->suffix >= 0 &&
                   suffix_is_kept(scenario, suffixes, i, address->suffix) &&
                   !(at && address->metric->bare_only);
        }
    }
    return false;
}
