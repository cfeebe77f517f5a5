/* One system, as plain immutable data. Whoever builds it has checked it: references are in range
 * and of the right kind, defaults are filled in, and calls, jobs and stores form no cycle. Shares
 * are from 0 to 1, rates per second, and `none` for a time is TIME_NEVER. */
#ifndef MODELS_SCENARIO_H
#define MODELS_SCENARIO_H

#include "models/call_policy.h"

/* A count that is drawn evenly from `least` to `most`. */
struct count_range {
    int least, most;
};

/* Draws are keyed by these numbers, so a new kind goes last. */
enum step_kind {
    STEP_WORK,
    STEP_CALL,
    STEP_REQUIRE_CLOSED,
    STEP_ENQUEUE,
    STEP_LIMIT,
    STEP_LOCK,
    STEP_END,
    STEP_GROUP,
    STEP_ONE_OF,
    STEP_PARALLEL,
    STEP_CACHE,
    STEP_CPU,
};

enum { STEP_KINDS = STEP_CPU + 1 };

/* What becomes of the other branches once a parallel step's outcome is certain. */
enum rest { REST_WAIT, REST_LEAVE, REST_CANCEL, REST_BY_NEED };

struct parallel {
    int need; /* or UNLIMITED, for all */
    enum rest rest;
    int max;
};

enum step_end { END_DEGRADED, END_FAILED };

struct step_list {
    int count;
    const struct step *steps;
};

struct step {
    enum step_kind kind;
    const char *name; /* or null */
    double chance;    /* in STEP_ONE_OF, of being the one */
    struct count_range times;
    int thing;                   /* what it calls, looks at, enqueues or takes; else NO_THING */
    struct random_time work;     /* STEP_WORK and STEP_CPU */
    struct call_options options; /* STEP_CALL and STEP_REQUIRE_CLOSED: the target's, overridden */
    enum step_end end;           /* STEP_END */
    unsigned error_kind;         /* STEP_END: a bit of enum failure, or 0 */
    struct count_range take;     /* STEP_LIMIT */
    sim_time wait;               /* STEP_LIMIT */
    struct parallel parallel;    /* STEP_PARALLEL */
    struct step_list inner;      /* the steps inside it, or its entries */
    bool has_fallback;           /* an `else` may be empty */
    struct step_list fallback;
    unsigned when; /* enum failure bits that the fallback catches */
};

/* Which settings a fault overrides, as bits. */
enum fault_effect {
    FAULT_LATENCY = 1,
    FAULT_HANG = 2,
    FAULT_ERRORS = 4,
    FAULT_REPEAT_FAILURES = 8,
    FAULT_WORKERS = 16,
    FAULT_SLOW = 32,
    FAULT_ERROR_LATENCY = 64,
    FAULT_RETRY_AFTER = 128,
    FAULT_DOWN = 256,
    FAULT_FLUSH = 512,
};

struct error_share {
    unsigned kind; /* a bit of enum failure */
    double share;
};

/* The parts of `errors`; none if they are all plain. */
struct error_mix {
    int count;
    const struct error_share *shares;
};

struct retry_after {
    bool is_sent;
    sim_time length; /* TIME_NEVER for `never` */
};

/* How a provider treats a call. A pool has only what its faults set. */
struct behaviour {
    struct random_time latency;
    double hang;
    double errors;
    double repeat_failures;
    struct error_mix error_mix;
    bool has_error_latency; /* else an error takes `latency` */
    struct random_time error_latency;
    struct retry_after retry_after;
};

struct fault {
    const char *name;          /* or null */
    bool repeats;              /* `between` rather than `at` */
    struct random_time before; /* `at` or `between` */
    struct random_time lasts;
    unsigned effects; /* enum fault_effect bits */
    struct behaviour behaviour;
    int workers;
    double slow;
    bool down;
    int servers; /* the first so many, or UNLIMITED */
};

enum order { ORDER_FIFO, ORDER_LIFO };
enum balance {
    BALANCE_ROUND_ROBIN,
    BALANCE_RANDOM,
    BALANCE_LEAST_BUSY,
    /* The rest keep something for each server. */
    BALANCE_LEAST_IN_FLIGHT,
    BALANCE_TWO_CHOICES,
    BALANCE_SMOOTH,
};
enum balanced_by { BALANCED_BY_PROXY, BALANCED_BY_CALLER };

/* So many servers, or such a share of them. The other is 0. */
struct server_share {
    int count;
    double share;
};

enum ejection_library { EJECTION_NGINX };

/* Failures in a row, of some kinds. */
struct failure_run {
    int consecutive; /* or 0 */
    unsigned counts;
};

struct ejection {
    struct failure_run also;
    int consecutive; /* or 0 */
    bool has_failure_rate, has_deviations;
    double failure_rate, deviations;
    int min_calls, min_servers;
    sim_time every, base_time, max_for;
    struct server_share max_out;
    unsigned counts; /* enum failure bits */

    bool as_nginx; /* in place of all the above */
    enum ejection_library library;
    int max_fails;
    sim_time fail_timeout;
};

struct health_check {
    sim_time every, timeout;
    int fall, rise;
    bool calls_flow;
    int flow;
};

struct autoscale {
    double target;
    int min, max;
    sim_time every, startup, down_after;
};

/* Of a pool or a provider. */
struct capacity {
    int servers;
    enum balance balance;
    enum balanced_by balanced_by;
    const struct ejection *ejection;         /* or null */
    const struct health_check *health_check; /* or null */
    double panic;                            /* 0 for none */
    int workers;                             /* from here on, of each server */
    int backlog;
    bool has_backlog_wait;
    sim_time backlog_wait;
    enum order order;
    bool drop_abandoned;
    bool stop_abandoned;
    int cores;                         /* or 0 or UNLIMITED, for as many as are wanted */
    const struct autoscale *autoscale; /* or null. With it, `servers` are those at the start. */
};

static inline bool capacity_has_cores(const struct capacity *capacity) {
    return capacity->cores > 0 && capacity->cores != UNLIMITED;
}

static inline int capacity_most_servers(const struct capacity *capacity) {
    return capacity->autoscale ? capacity->autoscale->max : capacity->servers;
}

struct pool {
    int queue_count; /* positive for a pool of job workers, whose workers are never UNLIMITED */
    const char *const *queues;
    sim_time sleep;
    sim_time pickup;
    sim_time retry_after;
    int store; /* a provider, or NO_THING; the same for all pools that list one queue */
    sim_time restart;
    int start_retries; /* or UNLIMITED */
};

struct provider {
    struct behaviour behaviour;
    sim_time latency_per_call;
    struct random_time network;
    bool moves_money;
    double hung_commits;
    double error_commits;
    double cost;
    bool has_limit;
    int limit;
};

struct rate_change {
    sim_time from;
    double rate; /* before scenario.traffic multiplies it */
};

enum arrivals { ARRIVALS_POISSON, ARRIVALS_EVEN };

struct flow {
    int pool;       /* NO_THING in a file without pools: one unlimited server for all flows */
    int rate_count; /* 0 without a rate; a plain rate is one change at 0 */
    const struct rate_change *rates; /* in rising order of time */
    enum arrivals arrivals;
    bool passes_deadline;
    int users;
    struct random_time think;
    sim_time target;
};

enum release { RELEASE_NONE, RELEASE_AFTER_DELAY, RELEASE_AFTER_COOLDOWN };

struct job {
    const char *queue;
    int tries; /* 0 is unlimited */
    struct time_list backoff;
    enum release release;
    sim_time release_delay;
    int max_exceptions; /* or UNLIMITED */
    sim_time retry_until;
    sim_time timeout;
    sim_time target;
};

/* The pick-ups that it may run, or UNLIMITED. */
static inline int job_tries(const struct job *job) {
    return job->tries == 0 || job->retry_until != TIME_NEVER ? UNLIMITED : job->tries;
}

struct lock {
    int keys;
    sim_time wait;
    sim_time poll; /* TIME_NEVER: first come, first served */
    sim_time expires;
    int store; /* a provider, or NO_THING */
};

/* For each key, a token bucket or a fixed window. */
struct limit {
    double rate;  /* INFINITY for `none` */
    double burst; /* at least 1 */
    int max;      /* of a window */
    sim_time per; /* its length; 0 for a bucket */
    int keys;
};

struct cache {
    int keys;
    double skew;
    struct random_time ttl;
    sim_time stale;
    bool coalesces;
    enum breaker_scope scope; /* never SCOPE_WORKER */
};

enum thing_kind {
    THING_POOL,
    THING_PROVIDER,
    THING_FLOW,
    THING_JOB,
    THING_LOCK,
    THING_LIMIT,
    THING_CACHE,
};

enum { THING_KINDS = THING_CACHE + 1 };

struct thing {
    enum thing_kind kind;
    const char *name;
    struct capacity capacity; /* pools and providers */
    int fault_count;          /* those, and caches */
    const struct fault *faults;
    struct call_policy policy; /* providers and flows; a job has only a middleware as its breaker */
    int named_suffix_count;
    const int *named_suffixes; /* the things under whose faults a question asks about it */
    const struct error_kinds *error_kinds; /* the same for all things */
    struct step_list steps;                /* flows and jobs */
    union {
        struct pool pool;
        struct provider provider;
        struct flow flow;
        struct job job;
        struct lock lock;
        struct limit limit;
        struct cache cache;
    };
};

struct phase {
    const char *name;
    sim_time from, to;
};

struct scenario {
    const char *name;
    sim_time duration;
    sim_time warmup;
    sim_time drain;
    int replications;
    uint64_t seed;
    double traffic;
    int phase_count;
    const struct phase *phases;
    int thing_count;
    const struct thing *things; /* by kind, then as in the file; no figure depends on the order */
};

/* The provider that holds its circuit, its lock or its queues; or NO_THING. */
int thing_store(const struct thing *thing);

/* Whether `pool` is a pool that lists the job's queue. */
bool pool_takes_job(const struct thing *pool, const struct thing *job);

/* Whether a call fails or a step happens by chance, which a small sample may never have met. */
bool scenario_has_mishaps(const struct scenario *scenario);

#endif
