/* A system as its traces show it. Each stage of the fitting fills in its part, with settings
 * rounded as they will be written. Times count from the recording's first request. */
#ifndef LAB_TRACES_SYSTEM_H
#define LAB_TRACES_SYSTEM_H

#include "lab/traces/recording.h"
#include "models/scenario.h"

enum { SYSTEM_MAX_SERVICES = 200, SYSTEM_MAX_BACKOFFS = 4 };

/* How a setting is known. */
enum basis { BASIS_GUESSED, BASIS_ESTIMATED, BASIS_SEEN, BASIS_GIVEN };

/* What the user says of one named thing: its workers, or its timeout. */
struct given {
    const char *name;
    int64_t value;
};

/* A zeroed struct says nothing. */
struct hints {
    int workers_count, timeout_count;
    const struct given *workers, *timeouts;
    double sampled;
    const struct call_log *access_log;
};

/* Places in the recording's requests or attempts, in order of their starts. */
struct places {
    int count;
    int *items;
};

struct fitted_fault {
    sim_time at, lasts;
    int calls;
    unsigned effects; /* enum fault_effect bits */
    struct behaviour behaviour;
    double slow;
    double shift; /* the standard errors by which the self-test shows it to have been worse */
};

struct fitted_faults {
    int count;
    struct fitted_fault *items;
};

struct fitted_retry {
    int attempts;   /* 1 for none */
    bool exhausted; /* whether calls were seen to give up after so many */
    int retries;    /* that were seen */
    int backoff_count;
    sim_time backoff[SYSTEM_MAX_BACKOFFS];
    enum jitter jitter;
    bool not_timeouts, not_errors;
};

struct fitted_policy {
    sim_time timeout;
    enum basis basis; /* of the timeout: estimated if it is a like call's */
    int timeouts;
    sim_time slowest; /* answer */
    struct fitted_retry retry;
};

/* The calls from one route to one target. */
struct edge {
    int from, to;
    struct places attempts;
    struct fitted_policy policy;
    bool own_timeout, own_retry; /* they differ from the target's */
    bool optional;               /* the request goes on if it fails */
    bool detached;               /* the request does not wait for it */
    bool survives_refusal;       /* by the target's breaker */
};

enum fitted_kind {
    FITTED_WORK,
    FITTED_CALL,
    FITTED_FAIL,
    FITTED_GROUP,
    FITTED_PARALLEL,
    FITTED_ONE_OF
};

struct fitted_step {
    enum fitted_kind kind;
    double chance;
    int least, most; /* times */
    struct random_time work;
    int edge;
    int max;         /* branches at once, or 0 */
    bool fails_fast; /* a parallel step leaves its other branches when one fails */
    struct fitted_step *inner, *fallback, *next;
};

/* A route of a service, which becomes a flow, or a provider. */
struct target {
    const char *name;
    const char *label;  /* as the traces call it */
    int service;        /* NOWHERE for a provider */
    struct places seen; /* a route's requests, or the attempts at a provider */
    struct fitted_policy policy;
    sim_time cooldown; /* of a breaker that seems to guard it, or 0 */
    double trips_at;   /* that breaker's failure rate */

    struct behaviour behaviour;
    struct fitted_faults faults;

    struct fitted_step *steps;
    int users;   /* its requests that no traced service made */
    bool logged; /* the access log has them all */
    int rate_count;
    struct rate_change *rates;
};

struct fitted_service {
    const char *name;
    int text; /* its name in the traces */
    struct places requests;
    int servers, workers;
    enum basis basis;   /* of the workers */
    int fewest, most;   /* workers that the traces allow; `most` only if they are estimated */
    bool faint;         /* its queue is so faint that any more workers are plausible too */
    bool raised;        /* from a count under which the model collapsed */
    int waited;         /* requests */
    bool waits_outside; /* before the server's span begins */
    double mean_wait, mean_hold; /* nanoseconds */
    int glimpsed;                /* the workers that the leads alone make likeliest */
    double load;                 /* a server's busy workers, in the busiest stretch of time */
    struct fitted_faults faults;
};

/* A request as its user saw it. */
struct seen_user {
    sim_time start, length;
    int route;
    bool served, unanswered;
};

struct system {
    struct arena *arena; /* owns all that is below */
    struct recording *recording;
    const struct hints *hints;
    sim_time duration;
    bool too_brief; /* to tell the traffic */
    double sampled;
    enum basis sampled_basis;
    bool flatters; /* the self-test found the model better off than the recording */

    /* Callers come before what they call. */
    int service_count, target_count, edge_count;
    struct fitted_service *services;
    struct target *targets;
    struct edge *edges; /* by `from` */

    int user_count;
    struct seen_user *users;
    bool users_logged; /* an access log covers the whole time */
    int unmatched;     /* requests in that log whose route no trace has */
};

static inline struct seen_request *system_request(const struct system *system, int place) {
    return &system->recording->requests[place];
}

static inline struct seen_attempt *system_attempt(const struct system *system, int place) {
    return &system->recording->attempts[place];
}

#endif
