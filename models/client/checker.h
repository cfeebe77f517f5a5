/* Active health checks: one balancer asking one server, again and again. */
#ifndef MODELS_CLIENT_CHECKER_H
#define MODELS_CLIENT_CHECKER_H

#include "models/client/health.h"
#include "models/server/cluster.h"

/* The owner sets `server`, `key` and `changed`. */
struct checker {
    struct event next_check;
    struct health health;
    struct server *server;
    uint64_t key;
    uint64_t draws;
    struct pending_check *check; /* under way, or null */
    void (*changed)(struct run *run, struct checker *checker);
};

/* The first check comes at a random phase. */
void checker_start(struct run *run, struct checker *checker);

/* Leaves it healthy, without calling `changed`. */
void checker_stop(struct run *run, struct checker *checker);

#endif
