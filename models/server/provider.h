/* Requests at providers: each crosses the network, is served by one worker, and comes back.
 *
 * Most calls need no request. A provider `answers_in_advance` if nothing can change an answer, and
 * `is_steady` if that is moreover always a good one after the same time, and has no effect. One
 * that `serves_at_once` starts a call of random length in the very handler that sends it, if a
 * worker is free. If it also `lends_workers`, the caller holds that worker, and knows the answer
 * too. */
#ifndef MODELS_SERVER_PROVIDER_H
#define MODELS_SERVER_PROVIDER_H

#include "models/server/cluster.h"

struct serving {
    sim_time from;
    struct event_turn end; /* which has an order only if there is a lender */
    struct server *lender; /* of the worker, or null */
};

struct answer {
    sim_time after; /* TIME_NEVER if the call hangs, or a request will answer it */
    unsigned failure;
    sim_time retry_after;
    struct serving serving; /* of one that is known in advance; otherwise 0 */
};

/* After cluster_open. */
void provider_open(struct run *run, struct component *provider);

/* Where nothing that happens later can change the answer, returns it in advance. Otherwise opens a
 * request, as a child of `caller`. */
struct answer provider_receive(struct run *run, struct server *server, struct scope *caller,
                               scope_handler *answer, const struct message *message);

/* At the end of one that has a lender. */
void provider_end_serving(struct run *run, const struct serving *serving);

/* The caller leaves before the end. */
void provider_abandon(struct run *run, struct component *provider, const struct serving *serving);

#endif
