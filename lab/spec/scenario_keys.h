/* The key tables of the system that an experiment describes, and what they share while reading. */
#ifndef LAB_SPEC_SCENARIO_KEYS_H
#define LAB_SPEC_SCENARIO_KEYS_H

#include "lab/spec/error_keys.h"
#include "lab/spec/experiment.h"
#include "lab/spec/keys.h"

/* Which call options a step sets for itself, as bits. */
enum own_option {
    OWN_TIMEOUT = 1,
    OWN_RETRY = 2, /* or hedge */
    OWN_IDEMPOTENCY_KEY = 4,
    OWN_STORE_DOWN = 8,
    OWN_TOTAL_TIMEOUT = 16,
};

/* A step or a store by which one thing uses another. */
struct draft_link {
    int to;
    const char *key; /* call, require_closed, enqueue or store */
    struct written_at origin;
    struct step *step;       /* that takes the call options of `to` once those are read; or null */
    unsigned own_options;    /* enum own_option bits */
    struct draft_link *next; /* from the same thing */
};

/* A scenario being read. Every thing has its name and kind before any is read. */
struct draft {
    bool needs_pools;
    int thing_count;
    struct thing *things;
    const struct entry **written; /* for each thing */
    struct draft_link **links;    /* for each thing */
    int current;                  /* the thing being read */
    int step_count;
    int branch_depth;             /* how many parallel steps are being read */
    struct step_name *step_names; /* of the current thing */
};

/* The top of the file, and its three parts. */
extern const struct key_table experiment_keys, run_keys, section_keys, question_keys;

extern const struct key_table pool_keys, provider_keys, flow_keys, job_keys, lock_keys, limit_keys;
extern const struct key_table cache_keys, cache_fault_keys, sizing_keys, autoscale_keys;
extern const struct key_table waiting_keys, fault_timing_keys, pool_fault_keys, provider_fault_keys;
extern const struct key_table policy_keys, retry_keys, hedge_keys, budget_keys, places_keys,
    bulkhead_keys, rate_limit_keys;
extern const struct key_table fault_effect_keys, balancing_keys, eject_keys, second_run_keys,
    health_check_keys;
extern const struct key_table placement_keys, own_breaker_keys;
extern const struct key_table step_common_keys, step_fallback_keys;
extern const struct key_table step_keys[STEP_KINDS]; /* by enum step_kind */

extern const struct key_type type_entry_name;  /* const char *: of a step or a fault */
extern const struct key_type type_steps;       /* struct step_list */
extern const struct key_type type_faults;      /* the whole struct thing, by `table` */
extern const struct key_type type_store;       /* int: a provider, or NO_THING */
extern const struct key_type type_idempotency; /* enum idempotency */
extern const struct key_type type_section;     /* none: the things go to the draft */
extern const struct key_type type_thing;       /* int: one of the key's `things` */
extern const struct key_type type_breaker;     /* const struct breaker * */

extern const char *const store_down_choices[];

/* The check of a table that has both keys. */
void check_retry_or_hedge(struct mapping *mapping, void *target);

/* For the thing at `place`, once all have been read well. */
void check_balancing(const struct place *place, const struct scenario *scenario, int index);
void check_coalescing(const struct place *place, const struct scenario *scenario, int index);

/* Reads the tree of a whole experiment, less its questions. After errors, the scenario is good
 * only for the names and kinds of its things, and `in_force` is null. */
struct setup scenario_read(const struct place *top);

/* "pool", "provider". */
const char *thing_kind_name(enum thing_kind kind);

/* Notes that the current thing uses `to`, by the key at `place`. */
struct draft_link *draft_link(const struct place *place, int to);

/* Completes the steps' call options, and complains of cycles. */
void draft_close_links(struct reader *reader);

/* Complains unless the name can stand in a path and in a metric. */
bool name_check(const struct place *place, const char *name);

#endif
