/* Chooses the server that an attempt goes to. */
#ifndef MODELS_CLIENT_BALANCER_H
#define MODELS_CLIENT_BALANCER_H

#include "models/client/backend_set.h"

struct balancer {
    enum balance balance;
    bool is_plain; /* it needs no backend set so far: all servers serve, and it hears no results */
    struct server *next_in_turn;
    struct cluster *cluster;
    uint64_t key;                    /* joins an attempt's key for the draws */
    struct backend_set *backend_set; /* null until it is needed */
    struct tried *spare_tried;
};

/* Where the attempts of one call have gone. */
struct route {
    const struct retry *retry;
    struct tried *tried; /* the latest first; only with `elsewhere` */
};

/* `owner` is a pool or a provider. This is for the balancer that its callers share. */
void balancer_init(struct run *run, struct balancer *balancer, const struct component *owner);

/* For one that callers have to themselves, at its first use. */
void balancer_init_own(struct run *run, struct balancer *balancer, const struct component *owner,
                       const struct context *caller);

/* False if it goes by results, or may have no server to offer. */
bool balancer_needs_no_caller(const struct balancer *balancer);

/* For one that needs no caller. */
struct server *balancer_choose(struct balancer *balancer, uint64_t attempt_key);

/* For any. Null if there is no server; otherwise give it to backend_leave. `route` may be null. */
struct backend *balancer_take_backend(struct run *run, struct balancer *balancer,
                                      uint64_t attempt_key, struct route *route);

/* At the end of a call that has tried a server. */
void route_release(struct route *route);

#endif
