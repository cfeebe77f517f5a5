/* Which things of a scenario lead to which. */
#ifndef LAB_SPEC_LINKS_H
#define LAB_SPEC_LINKS_H

#include "models/scenario.h"
#include "sim/arena.h"

/* Null if there is none of that name. */
const struct thing *thing_named(const struct scenario *scenario, const char *name);

/* "payment.faults.0", or by the fault's name. */
const char *fault_path(const struct thing *thing, int fault, struct arena *arena);

/* Whether requests come to it from outside, by `rate` or by `users`. */
static inline bool thing_has_users(const struct thing *thing) {
    return thing->kind == THING_FLOW && (thing->flow.rate_count > 0 || thing->flow.users > 0);
}

/* Whether it takes the workers of that pool. */
bool pool_runs(const struct scenario *scenario, int pool, int flow_or_job);

/* As bits. */
enum link_kind {
    LINK_WAITS = 1, /* a flow or job waits for what it calls or locks, and anything for its store */
    LINK_ENQUEUES = 2,  /* a flow or job dispatches a job */
    LINK_RUNS_ON = 4,   /* a flow or job takes the workers of a pool */
    LINK_CROWDS = 8,    /* from a pool of limited workers to each who takes them */
    LINK_CONSULTS = 16, /* a flow or job asks a limit, or looks at a circuit */
};

struct thing_link {
    int from, to;
    enum link_kind kind;
    bool has_timeout;
};

struct links {
    int count;
    const struct thing_link *items;
};

/* Leaves out steps whose chance is 0. */
struct links links_of(const struct scenario *scenario, struct arena *arena);

enum link_direction { LINKS_FORWARD = 1, LINKS_BACKWARD = 2, LINKS_BOTH_WAYS = 3 };

/* By thing: whether links of those kinds lead there from `thing`, which is itself included. */
const bool *links_follow(const struct scenario *scenario, struct links links, int thing,
                         unsigned kinds, enum link_direction direction, struct arena *arena);

#endif
