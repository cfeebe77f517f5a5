/* The one struct that owns a run, and each thing's part in it. Only the models include this. */
#ifndef MODELS_CORE_RUN_H
#define MODELS_CORE_RUN_H

#include "models/measure/facts.h"
#include "sim/distribution.h"
#include "sim/event_queue.h"
#include "sim/slab.h"

/* A thing of the scenario, as it stands in one run. Each folder above knows its own parts. */
struct component {
    const struct thing *thing;
    uint64_t key;        /* of its draws: from the seed, the replication and its name */
    struct stats *stats; /* where facts about it go */

    const struct op *program;  /* flows and jobs */
    struct component *runs_on; /* a flow's pool; a pool or a provider itself */
    struct cluster *cluster;   /* pools and providers */
    struct faults *faults;     /* or null */
    struct upstream *shared;   /* what all its callers know of it together */
    union {
        struct job_pool *job_pool; /* or null */
        struct job_queue *queue;
        struct lock_key *lock_keys;
        struct allowance *allowances; /* a limit's, by key */
        struct cache_state *cache;
    };
};

/* Scopes lie in slabs by their size, in steps of this many bytes. */
enum { SCOPE_SIZE_STEP = 64, SCOPE_SIZES = 8 };

/* What a simulator keeps between runs. */
struct workspace {
    struct slab scopes[SCOPE_SIZES];
    struct distribution_cache distributions;
};

struct run {
    struct event_queue queue;
    struct workspace workspace;
    struct recorder recorder;

    const struct scenario *scenario;
    uint64_t key; /* from the seed and the replication */
    struct component *components;
    struct component **by_name; /* the order for whatever could break a tie */
    struct list upstreams;
    /* Of the calendar and the inspector, which must find all that is under way among the scopes. */
    sim_time next_turn, next_census;
    struct arena arena; /* whatever lasts the whole run */
};

static inline sim_time run_now(const struct run *run) {
    return run->queue.now;
}

/* Work that ends before that may do without a scope. */
static inline bool run_is_looked_at_by(const struct run *run, sim_time time) {
    return time >= time_min(run->next_turn, run->next_census);
}

/* While it is, nothing that is given back is handed on. */
static inline bool run_is_closing(const struct run *run) {
    return run->recorder.is_closing;
}

static inline struct distribution run_distribution(struct run *run,
                                                   const struct random_time *time) {
    return distribution_of(&run->workspace.distributions, time);
}

#endif
