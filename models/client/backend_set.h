/* What one balancer knows of each server: which are ejected or unhealthy, and so which are its
 * candidates. */
#ifndef MODELS_CLIENT_BACKEND_SET_H
#define MODELS_CLIENT_BACKEND_SET_H

#include "models/client/candidates.h"
#include "models/client/checker.h"
#include "models/client/ejector.h"

struct backend {
    struct backend_set *backend_set;
    struct server *server;
    int in_flight; /* attempts that the balancer still waits for */
    int64_t score; /* the lowest is chosen; as a candidate, it stands `rounds` higher in the tree */
    int64_t joined; /* `rounds` when it last became a candidate */
    bool in_service;
    bool is_ejected;
    bool is_out; /* ejected or unhealthy */
    struct checker checker;
    struct peer peer;
    struct event rest_ends; /* of the peer */
};

struct backend_set {
    struct cluster *cluster;
    struct backend *backends; /* by server */
    struct candidates candidates;
    int in_service, out;
    bool panics;
    bool is_closed;
    int64_t rounds;  /* each lowers the score of every candidate by one */
    int64_t changes; /* to any backend's `in_flight` */
    struct ejector ejector;
    struct event sweep;
    struct balancer_id id;
    struct link link; /* among the cluster's */
};

/* `key` is for the draws of its health checks. */
struct backend_set *backend_set_open(struct run *run, struct cluster *cluster,
                                     struct balancer_id id, uint64_t key);

/* Stops its checks and sweeps. It still serves the calls that are under way. */
void backend_set_close(struct run *run, struct backend_set *backend_set);

/* Takes up a change in the server's `in_service`. */
void backend_set_follow(struct run *run, struct backend_set *backend_set,
                        const struct server *server);

/* Makes it a candidate or not, with its present score. */
void backend_stand(struct backend *backend, bool is_candidate);

static inline bool backend_is_eligible(const struct backend *backend) {
    return backend->in_service && (!backend->is_out || backend->backend_set->panics);
}

/* An attempt goes to it, and is no longer waited for. */
void backend_take(struct run *run, struct backend *backend);
void backend_leave(struct backend *backend);

/* The result of an attempt. `is_retried` as for peer_note. */
void backend_report(struct run *run, struct backend *backend, unsigned failure, bool is_retried);

#endif
