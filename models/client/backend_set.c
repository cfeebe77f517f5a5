#include "models/client/backend_set.h"

/* Under `least_in_flight` a score is the count, and below that when it last changed. */
enum { CHANGE_BITS = 40 };

static int number_of(const struct backend *backend) {
    return backend->server->host.server;
}

void backend_stand(struct backend *backend, bool is_candidate) {
    struct backend_set *backend_set = backend->backend_set;
    if (candidates_have(&backend_set->candidates, number_of(backend))) {
        backend->score -= backend_set->rounds - backend->joined;
    }
    backend->joined = backend_set->rounds;
    candidates_set(&backend_set->candidates, number_of(backend), is_candidate,
                   backend->score + backend_set->rounds);
}

static void settle_candidates(struct backend_set *backend_set, struct backend *changed) {
    double needed = backend_set->cluster->capacity.panic * backend_set->in_service;
    bool panics = backend_set->in_service - backend_set->out < needed - TOKEN_SLACK;
    if (panics != backend_set->panics) {
        backend_set->panics = panics;
        for (int i = 0; i < backend_set->cluster->server_count; i++) {
            backend_stand(&backend_set->backends[i],
                          backend_is_eligible(&backend_set->backends[i]));
        }
    }
    backend_stand(changed, backend_is_eligible(changed));
}

static void review(struct run *run, struct backend *backend) {
    struct backend_set *backend_set = backend->backend_set;
    bool is_out = backend->is_ejected || backend->checker.health.is_out;
    if (is_out == backend->is_out) {
        return;
    }
    backend->is_out = is_out;
    backend_set->out += is_out ? 1 : -1;
    settle_candidates(backend_set, backend);
    enum server_standing standing = backend->is_ejected ? STANDING_EJECTED
                                    : is_out            ? STANDING_UNHEALTHY
                                                        : STANDING_IN;
    record_standing(&run->recorder, backend_set->cluster->stats, backend_set->id,
                    number_of(backend), standing);
}

static void health_changed(struct run *run, struct checker *checker) {
    review(run, CONTAINER_OF(checker, struct backend, checker));
}

/* ---- Ejection ---- */

/* Null if it ejects nobody. */
static const struct ejection *ejection_of(const struct backend_set *backend_set) {
    const struct ejection *settings = backend_set->cluster->capacity.ejection;
    bool is_alone = settings && settings->as_nginx && backend_set->in_service == 1;
    return is_alone || backend_set->is_closed ? NULL : settings;
}

static void follow_peer(struct run *run, struct backend *backend) {
    const struct ejection *settings = ejection_of(backend->backend_set);
    backend->is_ejected = settings && peer_is_out(&backend->peer, settings, run_now(run));
    event_queue_cancel(&run->queue, &backend->rest_ends);
    if (backend->is_ejected) {
        event_queue_set_ranked(&run->queue, &backend->rest_ends, backend->peer.rest_ends,
                               RANK_EARLY);
    }
    review(run, backend);
}

static void end_rest(struct run *run, struct event *event) {
    follow_peer(run, CONTAINER_OF(event, struct backend, rest_ends));
}

static void follow_ejector(struct run *run, struct backend *backend) {
    bool is_out = backend->backend_set->ejector.suspects[number_of(backend)].is_out;
    if (is_out && !backend->is_ejected) {
        record_ejection(&run->recorder, backend->backend_set->cluster->stats);
    }
    backend->is_ejected = is_out;
    review(run, backend);
}

static void plan_sweep(struct run *run, struct backend_set *backend_set) {
    sim_time every = backend_set->ejector.settings->every;
    event_queue_set_ranked(&run->queue, &backend_set->sweep, (run_now(run) / every + 1) * every,
                           RANK_EARLY);
}

static void sweep(struct run *run, struct event *event) {
    struct backend_set *backend_set = CONTAINER_OF(event, struct backend_set, sweep);
    int out_before = backend_set->ejector.out;
    ejector_sweep(&backend_set->ejector, run_now(run));
    for (int i = 0; out_before + backend_set->ejector.out > 0 && i < backend_set->ejector.count;
         i++) {
        follow_ejector(run, &backend_set->backends[i]);
    }
    plan_sweep(run, backend_set);
}

/* ---- Attempts ---- */

static void count_in_flight(struct backend *backend, int change) {
    struct backend_set *backend_set = backend->backend_set;
    backend->in_flight += change;
    if (backend_set->cluster->capacity.balance == BALANCE_LEAST_IN_FLIGHT) {
        backend->score = ((int64_t)backend->in_flight << CHANGE_BITS) + ++backend_set->changes;
        backend_stand(backend, backend_is_eligible(backend));
    }
}

void backend_take(struct run *run, struct backend *backend) {
    const struct ejection *settings = ejection_of(backend->backend_set);
    count_in_flight(backend, 1);
    if (settings && settings->as_nginx) {
        peer_choose(&backend->peer, settings, run_now(run));
        follow_peer(run, backend);
    }
}

void backend_leave(struct backend *backend) {
    count_in_flight(backend, -1);
}

void backend_report(struct run *run, struct backend *backend, unsigned failure, bool is_retried) {
    struct backend_set *backend_set = backend->backend_set;
    const struct ejection *settings = ejection_of(backend_set);
    if (!settings || !backend->in_service) {
        return;
    }
    if (settings->as_nginx) {
        if (peer_note(&backend->peer, settings, failure, is_retried, run_now(run))) {
            record_ejection(&run->recorder, backend_set->cluster->stats);
        }
        follow_peer(run, backend);
    } else if (ejector_note(&backend_set->ejector, number_of(backend), failure, run_now(run))) {
        follow_ejector(run, backend);
    }
}

/* ---- Servers and balancers that come and go ---- */

static void clear_record(struct run *run, struct backend *backend) {
    checker_stop(run, &backend->checker);
    event_queue_cancel(&run->queue, &backend->rest_ends);
    backend->peer = (struct peer){0};
    if (backend->backend_set->ejector.suspects) {
        ejector_forget(&backend->backend_set->ejector, number_of(backend));
    }
    backend->is_ejected = false;
    review(run, backend);
}

void backend_set_follow(struct run *run, struct backend_set *backend_set,
                        const struct server *server) {
    struct backend *backend = &backend_set->backends[server->host.server];
    if (backend->in_service == server->in_service) {
        return;
    }
    clear_record(run, backend);
    backend->in_service = server->in_service;
    backend_set->in_service += backend->in_service ? 1 : -1;
    backend_set->ejector.in_service = backend_set->in_service;
    settle_candidates(backend_set, backend);
    if (backend->in_service && backend_set->cluster->capacity.health_check &&
        !backend_set->is_closed) {
        checker_start(run, &backend->checker);
    }
}

struct backend_set *backend_set_open(struct run *run, struct cluster *cluster,
                                     struct balancer_id id, uint64_t key) {
    int count = cluster->server_count;
    struct backend_set *backend_set = ARENA_NEW(&run->arena, struct backend_set, 1);
    *backend_set = (struct backend_set){cluster, ARENA_NEW(&run->arena, struct backend, count),
                                        candidates_create(count, &run->arena), .id = id};
    list_append(&cluster->backend_sets, &backend_set->link);
    record_balancers(&run->recorder, cluster->stats, 1);
    const struct ejection *ejection = cluster->capacity.ejection;
    if (ejection && !ejection->as_nginx) {
        backend_set->ejector = (struct ejector){
            ejection, ARENA_NEW(&run->arena, struct suspect, count), .count = count};
        backend_set->sweep.fire = sweep;
        plan_sweep(run, backend_set);
    }
    for (int i = 0; i < count; i++) {
        struct server *server = &cluster->servers[i];
        backend_set->backends[i] = (struct backend){
            backend_set, server, .rest_ends.fire = end_rest,
            .checker = {.server = server, .key = random_bits(key, i), .changed = health_changed}};
    }
    for (int i = 0; i < count; i++) {
        backend_set_follow(run, backend_set, &cluster->servers[i]);
    }
    return backend_set;
}

void backend_set_close(struct run *run, struct backend_set *backend_set) {
    if (backend_set->is_closed) {
        return;
    }
    backend_set->is_closed = true;
    event_queue_cancel(&run->queue, &backend_set->sweep);
    for (int i = 0; i < backend_set->cluster->server_count; i++) {
        clear_record(run, &backend_set->backends[i]);
    }
    record_balancers(&run->recorder, backend_set->cluster->stats, -1);
}
