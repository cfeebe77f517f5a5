/* The servers of a pool or a provider, with their workers and backlogs. */
#ifndef MODELS_SERVER_CLUSTER_H
#define MODELS_SERVER_CLUSTER_H

#include "models/server/bookings.h"
#include "models/server/ranking.h"
#include "models/server/request.h"

/* How a server treats what it is sent, as faults have it now. */
struct server_profile {
    struct distribution latency;
    double hang;
    double errors;
    double repeat_failures;
    struct error_mix error_mix;
    bool has_error_latency;
    struct distribution error_latency;
    struct retry_after retry_after;
};

struct server {
    struct host host;
    struct cluster *cluster;
    struct server *next; /* in a ring of the cluster's */
    int workers;         /* as faults have it now */
    int running;         /* its bookings among them, ended or not */
    int waiting;
    int serving;                /* calls that slow each other, and whose service has begun */
    bool in_service;            /* balancers send to no other; see server_set_in_service */
    bool is_faulty;             /* by a fault */
    struct link backlog;        /* a ring, the next to be served first */
    struct event backlog_timer; /* for `backlog_wait`; never later than the longest wait runs out */
    struct bookings bookings;
    struct server_profile profile;
    struct list idle_workers;
    int known_workers;
    struct cores *cores; /* null if they are unlimited */
};

struct cluster {
    struct stats *stats;
    struct capacity capacity;
    bool tells_workers_apart; /* only a breaker for each worker needs it */
    struct ranking ranking;   /* by running and waiting; only for `least_busy` */
    bool is_followed;         /* by either of those, or by an observer */
    struct server *servers;
    int server_count;
    struct distribution network;
    bool answers_in_advance; /* for these four, see provider.h */
    bool is_steady;
    bool serves_at_once;
    bool lends_workers;
    bool can_go_down;
    const struct provider *provider; /* its settings, unless it is a pool */
    bool is_distant;                 /* its network takes time */

    /* Answers `overloaded` to a request that holds no worker and no place in the backlog. */
    void (*turn_away)(struct run *run, struct request *request);

    /* The balancers' own, which client/balancer.c sets. */
    struct balancer *shared_balancer;
    struct list backend_sets;
    void (*service_changed)(struct run *run, struct server *server);
};

/* The error that an attempt with this luck meets, as enum failure bits; or 0. */
unsigned profile_draw_error(const struct server_profile *profile, uint64_t bits);

/* What its faults do to a request at a pool, or to a health check: FAILURE_TIMEOUT if it hangs, an
 * error, or 0. */
unsigned server_draw_failure(const struct server *server, uint64_t key);

static inline struct server *server_of(const struct context *context) {
    return CONTAINER_OF(context->host, struct server, host);
}

void cluster_open(struct run *run, struct component *owner);

/* Adds it to every balancer with a clean record, or takes it from them. It keeps what it holds. At
 * least one server must stay in service. */
void server_set_in_service(struct run *run, struct server *server, bool in_service);

/* Gives the request a worker or a place in the backlog, as its state then says, or neither. One
 * that waits is later resumed through its event, whose handler the caller sets. */
void server_admit(struct run *run, struct server *server, struct request *request);

bool server_has_free_worker(struct run *run, struct server *server);

/* For a pool's own. One that scales, or that somebody follows, takes none. */
bool cluster_takes_bookings(const struct cluster *cluster);

/* Books a worker for a user's request of that length, if one is free and nobody will miss it. */
bool server_book(struct run *run, struct server *server, sim_time length);

/* A free worker serves a call that has no request. Taking it back returns as server_dismiss does.
 */
void server_lend(struct run *run, struct server *server, bool counted);
struct request *server_take_back(struct run *run, struct server *server);

/* Frees the request's worker. Returns the request that now has it, for the caller to start. */
struct request *server_dismiss(struct run *run, struct request *request);

/* Resumes, soon, a request that has just been given a worker. It may be null. */
void server_resume(struct run *run, struct request *request);

/* After a fault has changed the number of workers. */
void server_admit_waiting(struct run *run, struct server *server);

/* For job workers, who have no backlog but fetch their work. */
void server_occupy(struct run *run, struct server *server, const struct origin *origin,
                   sim_time wait);
void server_vacate(struct run *run, struct server *server);

/* The two hooks of every kind of request. */
bool request_goes_on(struct run *run, struct scope *scope, enum cancellation why);
void request_release(struct run *run, struct scope *scope, enum cancellation why);

#endif
