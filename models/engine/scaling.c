#include "models/engine/scaling.h"

#include "models/client/circuit.h"
#include "models/client/upstream.h"
#include "models/jobs/job_pool.h"
#include "models/server/autoscaler.h"

/* The newest goes first, and all take as long to start. So the cluster's first `started` servers
 * are in service, and the next ones are starting, up to the autoscaler's number. */
struct scaling {
    struct event look;
    struct component *owner;
    struct autoscaler autoscaler;
    uint64_t used; /* core or worker time, up to the last look */
    int started, most_started;
    struct startup *startups; /* by server */
};

struct startup {
    struct event ends;
    struct scaling *scaling;
};

static void forget_callees(struct run *run, struct host *caller) {
    for (int i = 0; caller->upstreams && i < run->scenario->thing_count; i++) {
        struct upstream *upstream = caller->upstreams[i];
        if (upstream) {
            slots_retire(run, &upstream->slots);
            circuit_retire(run, upstream->circuit);
        }
    }
    upstreams_forget(run, caller);
}

/* Its circuits, limits, budgets and caches go, and so do those of its workers. */
static void wipe(struct run *run, struct server *server) {
    for (struct host *host = &server->host; host; host = host->next_worker) {
        forget_callees(run, host);
    }
}

static void record(struct run *run, const struct scaling *scaling) {
    int servers = scaling->autoscaler.servers;
    record_scaling(&run->recorder, scaling->owner->stats, servers, servers - scaling->started);
}

static void end_startup(struct run *run, struct event *event) {
    struct scaling *scaling = CONTAINER_OF(event, struct startup, ends)->scaling;
    struct component *owner = scaling->owner;
    do {
        struct server *server = &owner->cluster->servers[scaling->started];
        event_queue_cancel(&run->queue, &scaling->startups[scaling->started++].ends);
        wipe(run, server);
        server_set_in_service(run, server, true);
    } while (scaling->started < scaling->autoscaler.servers &&
             scaling->startups[scaling->started].ends.at == run_now(run));
    scaling->most_started =
        scaling->started > scaling->most_started ? scaling->started : scaling->most_started;
    record(run, scaling);
    if (owner->thing->kind == THING_POOL && owner->job_pool) {
        job_pool_restart_workers(run, owner->job_pool);
    }
}

static void resize(struct run *run, struct scaling *scaling, int from, int to) {
    sim_time ready = run_now(run) + scaling->autoscaler.settings->startup;
    for (int i = from; i < to; i++) {
        scaling->startups[i] = (struct startup){{.fire = end_startup}, scaling};
        event_queue_set_ranked(&run->queue, &scaling->startups[i].ends, ready, RANK_EARLY);
    }
    for (int i = to; i < from; i++) {
        event_queue_cancel(&run->queue, &scaling->startups[i].ends);
    }
    while (scaling->started > to) {
        server_set_in_service(run, &scaling->owner->cluster->servers[--scaling->started], false);
    }
    record(run, scaling);
}

static void look(struct run *run, struct event *event) {
    struct scaling *scaling = CONTAINER_OF(event, struct scaling, look);
    const struct component *owner = scaling->owner;
    const struct stats *stats = owner->stats;
    sim_time every = scaling->autoscaler.settings->every;
    bool by_cores = capacity_has_cores(&owner->thing->capacity);
    uint64_t used = gauge_area(by_cores ? &stats->computing : &stats->busy, run_now(run));
    int from = scaling->autoscaler.servers;
    int to = autoscaler_look(&scaling->autoscaler, run_now(run),
                             (double)(used - scaling->used) / (double)every);
    scaling->used = used;
    if (to != from) {
        resize(run, scaling, from, to);
    }
    /* One that has been removed keeps its policies until it has finished what it holds. */
    for (int i = scaling->most_started - 1; i >= scaling->started; i--) {
        struct server *server = &owner->cluster->servers[i];
        if (server->running + server->waiting == 0) {
            wipe(run, server);
            scaling->most_started -= i + 1 == scaling->most_started;
        }
    }
    event_queue_set_ranked(&run->queue, event, run_now(run) + every, RANK_EARLY);
}

void scaling_start(struct run *run, struct component *owner) {
    const struct capacity *capacity = &owner->thing->capacity;
    struct scaling *scaling = ARENA_NEW(&run->arena, struct scaling, 1);
    *scaling = (struct scaling){
        .look.fire = look,
        .owner = owner,
        .autoscaler = autoscaler_start(capacity, &run->arena),
        .started = capacity->servers,
        .most_started = capacity->servers,
        .startups = ARENA_NEW(&run->arena, struct startup, capacity->autoscale->max)};
    event_queue_set_ranked(&run->queue, &scaling->look, capacity->autoscale->every, RANK_EARLY);
}
