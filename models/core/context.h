/* What all the scopes of one request, user or run of a job have in common. */
#ifndef MODELS_CORE_CONTEXT_H
#define MODELS_CORE_CONTEXT_H

#include "models/core/run.h"
#include "sim/random.h"

/* Where code runs and calls from: a server, one of its workers, or all the users of a flow. */
struct host {
    struct upstream **upstreams; /* by callee, made at first use */
    struct host *next_worker;    /* from a server through those of its workers */
    int pool;                    /* NO_THING for users */
    int server;
    int worker;  /* -1 for a whole server */
    int workers; /* how many the server has without faults */
    bool is_down;
    bool slowed;
    double slow;
};

struct context {
    struct origin origin;
    uint64_t user_key;   /* of the draws that stay the same for all of a user request */
    sim_time deadline;   /* a job's timeout, which waits for the attempts in flight */
    struct host *host;   /* null until a request has reached a server */
    struct host *worker; /* only where workers are told apart */
    int in_flight;
    bool overdue;         /* the deadline has been noticed */
    bool is_late;         /* its caller has left, and it passes that on: no call is made any more */
    uint32_t idempotency; /* the key that everything that it causes carries, as in struct message */
};

/* Sets all but the origin. */
static inline void context_init(struct context *context, uint64_t user_key, uint32_t idempotency) {
    context->user_key = user_key;
    context->host = context->worker = NULL;
    context->deadline = TIME_NEVER;
    context->in_flight = 0;
    context->overdue = context->is_late = false;
    context->idempotency = idempotency;
}

static inline int count_range_draw(struct count_range range, uint64_t bits) {
    return range.least + (int)random_below(bits, (uint32_t)(range.most - range.least) + 1);
}

/* Which of a lock's or a limit's keys the user request uses. */
static inline uint32_t context_pick_key(const struct context *context,
                                        const struct component *component, int keys) {
    return random_below(random_bits(context->user_key, component->key), (uint32_t)keys);
}

#endif
