#include "models/client/balancer.h"

struct tried {
    struct backend *backend;
    struct balancer *balancer;
    struct tried *earlier;
};

bool balancer_needs_no_caller(const struct balancer *balancer) {
    const struct capacity *capacity = &balancer->cluster->capacity;
    return capacity->balance <= BALANCE_LEAST_BUSY && capacity->balanced_by == BALANCED_BY_PROXY &&
           !capacity->ejection && !capacity->health_check;
}

static void open_shared_backend_set(struct run *run, struct balancer *balancer) {
    balancer->is_plain = false;
    if (!balancer->backend_set && balancer->cluster->capacity.balanced_by == BALANCED_BY_PROXY) {
        balancer->backend_set = backend_set_open(
            run, balancer->cluster, (struct balancer_id){NO_THING, -1}, ~balancer->key);
    }
}

static void follow_service(struct run *run, struct server *server) {
    struct cluster *cluster = server->cluster;
    open_shared_backend_set(run, cluster->shared_balancer);
    for (struct link *link = cluster->backend_sets.first; link; link = link->next) {
        backend_set_follow(run, CONTAINER_OF(link, struct backend_set, link), server);
    }
}

static struct balancer balancer_of(const struct component *owner) {
    struct cluster *cluster = owner->cluster;
    return (struct balancer){cluster->capacity.balance, .next_in_turn = cluster->servers,
                             .cluster = cluster, .key = owner->key};
}

void balancer_init(struct run *run, struct balancer *balancer, const struct component *owner) {
    struct cluster *cluster = owner->cluster;
    *balancer = balancer_of(owner);
    cluster->shared_balancer = balancer;
    cluster->service_changed = follow_service;
    balancer->is_plain =
        balancer_needs_no_caller(balancer) && cluster->server_count == cluster->capacity.servers;
    if (!balancer->is_plain) {
        open_shared_backend_set(run, balancer);
    }
}

void balancer_init_own(struct run *run, struct balancer *balancer, const struct component *owner,
                       const struct context *caller) {
    const struct host *host = caller->host;
    struct balancer_id id = {host->pool == NO_THING ? caller->origin.at->index : host->pool,
                             host->pool == NO_THING ? -1 : host->server};
    uint64_t key = random_bits(run->components[id.caller].key, (uint64_t)host->server);
    *balancer = balancer_of(owner);
    balancer->backend_set = backend_set_open(run, owner->cluster, id, random_bits(key, owner->key));
}

/* ---- Choosing among the candidates ---- */

static struct backend *draw_backend(const struct backend_set *backend_set, uint64_t bits) {
    uint32_t count = (uint32_t)candidates_all(&backend_set->candidates)->count;
    return &backend_set->backends[candidates_nth(&backend_set->candidates,
                                                 (int)random_below(bits, count))];
}

static bool is_candidate(const void *candidates, int server) {
    return candidates_have(candidates, server);
}

/* There must be one. */
__attribute__((noinline)) static struct backend *choose_backend(struct balancer *balancer,
                                                                uint64_t attempt_key) {
    struct backend_set *backend_set = balancer->backend_set;
    const struct candidates *candidates = &backend_set->candidates;
    uint64_t bits = random_bits(attempt_key, balancer->key);
    struct backend *backend = &backend_set->backends[candidates_all(candidates)->server];
    switch (balancer->balance) {
    case BALANCE_ROUND_ROBIN:
        backend = &backend_set
                       ->backends[candidates_from(candidates, balancer->next_in_turn->host.server)];
        balancer->next_in_turn = backend->server->next;
        break;
    case BALANCE_RANDOM:
        return draw_backend(backend_set, bits);
    case BALANCE_LEAST_BUSY:
        return &backend_set->backends[ranking_least_of(&backend_set->cluster->ranking, is_candidate,
                                                       candidates)];
    case BALANCE_LEAST_IN_FLIGHT:
        break;
    case BALANCE_TWO_CHOICES: {
        struct backend *first = draw_backend(backend_set, bits);
        struct backend *second = draw_backend(backend_set, random_bits(bits, 0));
        return second->in_flight < first->in_flight ? second : first;
    }
    case BALANCE_SMOOTH: /* a score is a debt of credits */
        backend_set->rounds++;
        backend->score += candidates_all(candidates)->count;
        backend_stand(backend, true);
        break;
    }
    return backend;
}

struct server *balancer_choose(struct balancer *balancer, uint64_t attempt_key) {
    if (RARELY(!balancer->is_plain)) {
        return choose_backend(balancer, attempt_key)->server;
    }
    if (USUALLY(balancer->balance == BALANCE_ROUND_ROBIN)) {
        struct server *chosen = balancer->next_in_turn;
        balancer->next_in_turn = chosen->next;
        return chosen;
    }
    const struct cluster *cluster = balancer->cluster;
    if (balancer->balance == BALANCE_RANDOM) {
        uint64_t bits = random_bits(attempt_key, balancer->key);
        return &cluster->servers[random_below(bits, (uint32_t)cluster->server_count)];
    }
    return &cluster->servers[ranking_least(&cluster->ranking)];
}

/* ---- Going elsewhere ---- */

static struct backend *choose_if_any(struct balancer *balancer, uint64_t attempt_key) {
    bool any = candidates_all(&balancer->backend_set->candidates)->count > 0;
    return any ? choose_backend(balancer, attempt_key) : NULL;
}

static struct backend *choose_again(struct balancer *balancer, uint64_t attempt_key,
                                    const struct route *route) {
    if (route->retry->elsewhere == ELSEWHERE_NEVER) {
        return route->tried->backend->in_service ? route->tried->backend : NULL;
    }
    for (const struct tried *entry = route->tried; entry; entry = entry->earlier) {
        backend_stand(entry->backend, false);
    }
    struct backend *backend = choose_if_any(balancer, attempt_key);
    for (const struct tried *entry = route->tried; entry; entry = entry->earlier) {
        backend_stand(entry->backend, backend_is_eligible(entry->backend));
    }
    bool never_goes_back =
        balancer->balance == BALANCE_SMOOTH && route->retry->elsewhere == ELSEWHERE_THAN_ALL;
    return backend || never_goes_back ? backend : choose_if_any(balancer, attempt_key);
}

void route_release(struct route *route) {
    while (route->tried) {
        struct tried *entry = route->tried;
        route->tried = entry->earlier;
        entry->earlier = entry->balancer->spare_tried;
        entry->balancer->spare_tried = entry;
    }
}

static void add_tried(struct run *run, struct balancer *balancer, struct route *route,
                      struct backend *backend) {
    if (route->retry->elsewhere != ELSEWHERE_THAN_ALL) {
        route_release(route);
    }
    for (const struct tried *entry = route->tried; entry; entry = entry->earlier) {
        if (entry->backend == backend) {
            return;
        }
    }
    struct tried *entry = balancer->spare_tried;
    entry = entry ? entry : ARENA_NEW(&run->arena, struct tried, 1);
    balancer->spare_tried = entry->earlier;
    *entry = (struct tried){backend, balancer, route->tried};
    route->tried = entry;
}

struct backend *balancer_take_backend(struct run *run, struct balancer *balancer,
                                      uint64_t attempt_key, struct route *route) {
    open_shared_backend_set(run, balancer);
    struct backend *backend = route && route->tried ? choose_again(balancer, attempt_key, route)
                                                    : choose_if_any(balancer, attempt_key);
    if (backend) {
        backend_take(run, backend);
    }
    if (backend && route && route->retry->elsewhere != ELSEWHERE_UNASKED) {
        add_tried(run, balancer, route, backend);
    }
    return backend;
}
