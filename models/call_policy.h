/* How a call can fail, and what a caller does about it. The part of a scenario that stands on
 * calls, under the same rules as scenario.h. */
#ifndef MODELS_CALL_POLICY_H
#define MODELS_CALL_POLICY_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#include "breaker/halfopen.h"
#include "sim/random_time.h"
#include "sim/time.h"

enum {
    UNLIMITED = INT_MAX, /* for any count */
    NO_THING = -1,       /* for a reference, which is otherwise an index into scenario.things */
};

/* Why a step failed, as bits, so that `when` can list several. */
enum failure {
    FAILURE_TIMEOUT = 1,
    FAILURE_ERROR = 2,
    FAILURE_REFUSED = 4,
    /* The rest stand beside one of those. */
    FAILURE_ANY_TIMEOUT = 8,  /* some attempt of the call timed out */
    FAILURE_BY_LIMIT = 16,    /* a limit step refused */
    FAILURE_RETRY_AFTER = 32, /* it says when to come back */
    /* Only in a set of failures, beside FAILURE_ERROR: its kinds are those that it leaves out. */
    FAILURE_BUT_KINDS = 128,
    /* An error has at most one kind. These are built in, and the scenario's own follow. */
    FAILURE_OVERLOADED = 1 << 8,
    FAILURE_THROTTLED = 1 << 9,
    FAILURE_DOWN = 1 << 10,
};

enum { ERROR_KIND_SHIFT = 8, BUILT_IN_ERROR_KINDS = 3, MOST_ERROR_KINDS = 24 };

static inline unsigned failure_kind(unsigned failure) {
    return failure >> ERROR_KIND_SHIFT << ERROR_KIND_SHIFT;
}

/* Whether a `when`, `counts` or `ignores` takes in this failure. */
static inline bool failures_include(unsigned set, unsigned failure) {
    return (set & failure) && !(set & FAILURE_BUT_KINDS && failure_kind(set & failure));
}

/* The names of the kinds of error, in the order of their bits. */
struct error_kinds {
    int count;
    const char *names[MOST_ERROR_KINDS];
};

struct time_list {
    int count; /* at least 1; the last entry repeats */
    const sim_time *times;
};

/* Entry `number`, from 1. */
static inline sim_time time_list_entry(struct time_list list, int number) {
    return list.times[(number < list.count ? number : list.count) - 1];
}

/* Sums of fractions fall just short: a token counts as whole within this much. */
#define TOKEN_SLACK 1e-9

enum jitter {
    JITTER_NONE,
    JITTER_FULL,
    JITTER_EQUAL,
    JITTER_DECORRELATED,
    JITTER_POLLY,
    JITTER_SHARE
};
enum growth { GROWTH_BY_MULTIPLIER, GROWTH_LINEAR };
enum capped { CAPPED_BEFORE_JITTER, CAPPED_AFTER_JITTER };
enum budget_income { EARNED_BY_SUCCESS, EARNED_BY_CALL };

enum budget_expense { SPENT_BY_RETRY, SPENT_BY_FAILURE };

/* How many of a server's calls may be in a retry at once. */
struct retry_places {
    double share;
    int least;
};

struct retry_budget {
    double tokens;
    double refill;
    enum budget_income earned_by;
    enum budget_expense spent_by;
    double floor;
    bool has_places; /* in place of all the above */
    struct retry_places places;
};

/* Which servers a call's further attempts avoid. */
enum elsewhere { ELSEWHERE_UNASKED, ELSEWHERE_THAN_ALL, ELSEWHERE_THAN_LAST, ELSEWHERE_NEVER };

/* How a call makes further attempts: by retrying, or by hedging. */
struct retry {
    int attempts;
    unsigned when;                     /* enum failure bits */
    const struct retry_budget *budget; /* or null */
    bool hedges;
    sim_time hedge_after;
    enum elsewhere elsewhere;

    /* A hedge has no waits and no deadline. */
    struct time_list backoff;
    double multiplier; /* 1 where backoff was written as a list */
    enum growth growth;
    sim_time max_backoff;
    enum capped capped;
    enum jitter jitter;
    double jitter_share;
    sim_time deadline;
    bool obeys_retry_after;
};

enum breaker_scope { SCOPE_SHARED, SCOPE_SERVER, SCOPE_WORKER };
enum breaker_wraps { WRAPS_ATTEMPT, WRAPS_CALL, WRAPS_RETRIES };
enum store_down { STORE_DOWN_LOCAL, STORE_DOWN_REJECT, STORE_DOWN_ALLOW };

enum adaptive { ADAPTIVE_NONE, ADAPTIVE_AIMD, ADAPTIVE_GRADIENT };
enum bulkhead_wraps { SLOT_FOR_ATTEMPT, SLOT_FOR_CALL };

struct bulkhead {
    int max;       /* or UNLIMITED, for no bulkhead */
    sim_time wait; /* 0 refuses at once */
    double quota; /* if positive, it stands for `max`: this share of the calling server's workers */
    enum adaptive adaptive;
    int start, min; /* of a limit that adapts, up to `max` */
    bool has_queue;
    int queue; /* the most that may wait */
    enum bulkhead_wraps wraps;
};

/* So many attempts in each period, from one calling server. */
struct rate_limit {
    int max;
    sim_time per; /* 0 for no limit */
    sim_time wait;
};

struct breaker {
    struct halfopen_config config;
    enum breaker_scope scope;
    enum breaker_wraps wraps;
    int store;       /* a provider, or NO_THING */
    unsigned counts; /* enum failure bits; with FAILURE_REFUSED it stands before the bulkhead */
    unsigned ignores;
    struct bulkhead bulkhead; /* the library's own, if any; a run goes by the call policy's */
};

static inline bool breaker_is_middleware(const struct breaker *breaker) {
    return breaker && breaker->config.library == HALFOPEN_LARAVEL;
}

/* What one idempotency key covers. */
enum idempotency { KEY_NONE, KEY_PER_REQUEST, KEY_PER_CALL };

/* The part of a call policy that a step may override. */
struct call_options {
    sim_time timeout;
    sim_time total_timeout;
    const struct retry *retry; /* or null. Calls with the same pointer share a budget. */
    enum idempotency idempotency_key;
    enum store_down store_down;
};

struct call_policy {
    struct call_options options;
    const struct breaker *breaker; /* or null */
    struct bulkhead bulkhead;
    struct rate_limit rate_limit;
};

#endif
