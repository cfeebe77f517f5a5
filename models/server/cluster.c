#include "models/server/cluster.h"

#include "models/server/cores.h"

struct worker {
    struct host host;
    struct link link; /* while idle */
};

static bool any_breaker_per_worker(const struct scenario *scenario) {
    for (int i = 0; i < scenario->thing_count; i++) {
        const struct breaker *breaker = scenario->things[i].policy.breaker;
        if (breaker && breaker->scope == SCOPE_WORKER) {
            return true;
        }
    }
    return false;
}

/* A lone worker is awaited so often that its bookings would not pay. */
bool cluster_takes_bookings(const struct cluster *cluster) {
    return !cluster->is_followed && !cluster->capacity.autoscale && cluster->capacity.workers > 1;
}

static event_handler end_booking;

void cluster_open(struct run *run, struct component *owner) {
    const struct thing *thing = owner->thing;
    bool runs_flows = thing->kind == THING_POOL && thing->pool.queue_count == 0;
    struct cluster *cluster = ARENA_NEW(&run->arena, struct cluster, 1);
    owner->cluster = cluster;
    owner->runs_on = owner;
    cluster->stats = owner->stats;
    cluster->capacity = thing->capacity;
    cluster->capacity.drop_abandoned |= thing->capacity.stop_abandoned;
    cluster->server_count = capacity_most_servers(&thing->capacity);
    cluster->tells_workers_apart = runs_flows && any_breaker_per_worker(run->scenario);
    if (thing->capacity.balance == BALANCE_LEAST_BUSY) {
        cluster->ranking = ranking_create(cluster->server_count, &run->arena);
    }
    cluster->is_followed = cluster->tells_workers_apart || cluster->ranking.nodes ||
                           recorder_tells_of_workers(&run->recorder, owner->stats);
    cluster->servers = ARENA_NEW(&run->arena, struct server, cluster->server_count);
    for (int i = 0; i < cluster->server_count; i++) {
        cluster->servers[i] = (struct server){
            .host = {.pool = owner->stats->index,
                     .server = i,
                     .worker = -1,
                     .workers = cluster->capacity.workers},
            .cluster = cluster,
            .next = &cluster->servers[(i + 1) % cluster->server_count],
            .workers = cluster->capacity.workers,
            .cores = cores_create(&cluster->capacity, owner->stats, &run->arena),
            .bookings.first_end.fire = end_booking,
            .in_service = i < thing->capacity.servers,
        };
        ring_init(&cluster->servers[i].backlog);
    }
    for (int i = 0; i < thing->fault_count; i++) {
        cluster->can_go_down |= thing->faults[i].down;
    }
}

unsigned profile_draw_error(const struct server_profile *profile, uint64_t bits) {
    double along = random_unit(bits);
    if (along >= profile->errors) {
        return 0;
    }
    unsigned kind = 0;
    for (int i = 0; i < profile->error_mix.count && along >= 0; i++) {
        kind = profile->error_mix.shares[i].kind;
        along -= profile->error_mix.shares[i].share;
    }
    return FAILURE_ERROR | kind;
}

unsigned server_draw_failure(const struct server *server, uint64_t key) {
    /* Apart from the draws of the request's steps, and of the balancer. */
    uint64_t luck = random_key_named(key, "fault");
    if (server->host.is_down) {
        return FAILURE_ERROR | FAILURE_DOWN;
    }
    if (random_chance(random_bits(luck, 0), server->profile.hang)) {
        return FAILURE_TIMEOUT;
    }
    return profile_draw_error(&server->profile, random_bits(luck, 1));
}

void server_set_in_service(struct run *run, struct server *server, bool in_service) {
    server->in_service = in_service;
    server->cluster->service_changed(run, server);
}

__attribute__((noinline)) static void follow_load(struct run *run, const struct server *server) {
    struct cluster *cluster = server->cluster;
    if (cluster->ranking.nodes) {
        ranking_set(&cluster->ranking, server->host.server, server->running + server->waiting);
    }
    tell_occupancy(&run->recorder, cluster->stats);
}

static inline void change_load(struct run *run, struct server *server, int running, int waiting) {
    server->running += running;
    server->waiting += waiting;
    record_occupancy(&run->recorder, server->cluster->stats, running, waiting);
    if (RARELY(server->cluster->is_followed)) {
        follow_load(run, server);
    }
}

/* The worker idle longest; one that has never worked has been idle from the start. */
static struct host *next_worker(struct run *run, struct server *server) {
    bool one_is_unused = server->workers != UNLIMITED && server->known_workers < server->workers;
    if (server->idle_workers.first && !one_is_unused) {
        return &CONTAINER_OF(list_take_first(&server->idle_workers), struct worker, link)->host;
    }
    struct worker *worker = ARENA_NEW(&run->arena, struct worker, 1);
    worker->host = (struct host){.pool = server->host.pool,
                                 .server = server->host.server,
                                 .worker = server->known_workers++,
                                 .next_worker = server->host.next_worker};
    server->host.next_worker = &worker->host;
    return &worker->host;
}

__attribute__((noinline)) static void follow_worker(struct run *run, struct server *server,
                                                    struct request *request, sim_time wait) {
    if (server->cluster->tells_workers_apart) {
        request->context.worker = next_worker(run, server);
    }
    tell_worker_taken(&run->recorder, &request->context.origin, server->cluster->stats,
                      server->host.server, wait);
}

static inline void give_worker(struct run *run, struct server *server, struct request *request,
                               sim_time wait) {
    request->state = REQUEST_RUNNING;
    if (RARELY(request->abandoned)) {
        record_abandoned_work(&run->recorder, request->context.origin.at, 1);
    }
    record_worker_taken(&request->context.origin, server->cluster->stats, wait);
    if (RARELY(server->cluster->is_followed)) {
        follow_worker(run, server, request, wait);
    }
}

static void leave_backlog(struct run *run, struct server *server, struct request *request,
                          bool is_cut) {
    ring_remove(&request->task.scope.place);
    request->state = REQUEST_AWAY;
    (is_cut ? record_wait_cut : record_wait_dropped)(
        &request->context.origin, server->cluster->stats, run_now(run) - request->queued_at);
    change_load(run, server, 0, -1);
}

/* Turns away those who have waited too long, and sets the one timer for the next. */
__attribute__((noinline)) static void expire_backlog(struct run *run, struct event *event) {
    struct server *server = CONTAINER_OF(event, struct server, backlog_timer);
    const struct capacity *capacity = &server->cluster->capacity;
    while (!ring_is_empty(&server->backlog) && !event_is_pending(event)) {
        struct link *oldest =
            capacity->order == ORDER_FIFO ? server->backlog.next : server->backlog.previous;
        struct request *request = CONTAINER_OF(oldest, struct request, task.scope.place);
        sim_time due = request->queued_at + capacity->backlog_wait;
        if (due > run_now(run)) {
            event_queue_set(&run->queue, event, due);
        } else {
            leave_backlog(run, server, request, false);
            server->cluster->turn_away(run, request);
        }
    }
}

__attribute__((noinline)) static bool free_booked_workers(struct run *run, struct server *server) {
    server->running -= bookings_drop_ended(&server->bookings, &run->queue);
    bool is_full = server->running >= server->workers;
    if (is_full && server->bookings.count > 0) {
        bookings_await_first(&server->bookings, &run->queue);
    }
    return !is_full;
}

bool server_has_free_worker(struct run *run, struct server *server) {
    return server->running < server->workers ||
           (server->bookings.count > 0 && !event_is_pending(&server->bookings.first_end) &&
            free_booked_workers(run, server));
}

static void end_booking(struct run *run, struct event *event) {
    server_admit_waiting(run, CONTAINER_OF(event, struct server, bookings.first_end));
}

__attribute__((noinline)) static bool make_room(struct run *run, struct server *server,
                                                sim_time end) {
    struct bookings *bookings = &server->bookings;
    if (!bookings->ends) {
        bookings->ends = ARENA_NEW(&run->arena, struct event_turn, MOST_BOOKINGS);
    }
    event_queue_cancel(&run->queue, &bookings->first_end); /* the new one may end sooner */
    if (bookings->count == MOST_BOOKINGS && run_now(run) >= bookings->crowded_until) {
        server->running -= bookings_drop_ended(bookings, &run->queue);
        bookings->crowded_until = end;
    }
    return bookings->count < MOST_BOOKINGS;
}

bool server_book(struct run *run, struct server *server, sim_time length) {
    struct bookings *bookings = &server->bookings;
    sim_time end = run_now(run) + length;
    if (RARELY(run_is_looked_at_by(run, end) || server->is_faulty) ||
        !server_has_free_worker(run, server)) {
        return false;
    }
    if (server->workers != UNLIMITED) {
        if (RARELY(!bookings->ends || bookings->count == MOST_BOOKINGS ||
                   event_is_pending(&bookings->first_end)) &&
            !make_room(run, server, end)) {
            return false;
        }
        bookings->ends[bookings->count++] = event_queue_take_turn(&run->queue, end);
        server->running++;
    }
    record_worker_booked(&run->recorder, server->cluster->stats, length);
    return true;
}

void server_lend(struct run *run, struct server *server, bool counted) {
    record_worker_lent(server->cluster->stats, counted);
    change_load(run, server, 1, 0);
}

void server_admit(struct run *run, struct server *server, struct request *request) {
    const struct capacity *capacity = &server->cluster->capacity;
    struct link *place = &request->task.scope.place;
    request->context.host = &server->host;
    if (server_has_free_worker(run, server)) {
        give_worker(run, server, request, 0);
        change_load(run, server, 1, 0);
    } else if (USUALLY(server->waiting < capacity->backlog)) {
        ring_insert_before(USUALLY(capacity->order == ORDER_FIFO) ? &server->backlog
                                                                  : server->backlog.next,
                           place);
        request->state = REQUEST_WAITING;
        request->queued_at = run_now(run);
        record_lined_up(&request->context.origin, server->cluster->stats);
        change_load(run, server, 0, 1);
        if (RARELY(capacity->has_backlog_wait) && !event_is_pending(&server->backlog_timer)) {
            server->backlog_timer.fire = expire_backlog;
            event_queue_set(&run->queue, &server->backlog_timer,
                            run_now(run) + capacity->backlog_wait);
        }
    } else {
        record_turned_away(&request->context.origin, server->cluster->stats);
    }
}

__attribute__((noinline)) static void drop(struct run *run, struct server *server,
                                           struct request *request) {
    record_wait_dropped(&request->context.origin, server->cluster->stats,
                        run_now(run) - request->queued_at);
    change_load(run, server, 0, -1);
    request_finish(run, request, &result_refused);
}

/* Gives a worker to the first in the backlog that is not dropped, and leaves the counts to the
 * caller. Null if there is none. */
static inline struct request *take_from_backlog(struct run *run, struct server *server) {
    while (!ring_is_empty(&server->backlog)) {
        struct request *request =
            CONTAINER_OF(server->backlog.next, struct request, task.scope.place);
        ring_remove(&request->task.scope.place);
        if (RARELY(request->abandoned) && server->cluster->capacity.drop_abandoned) {
            drop(run, server, request);
            continue;
        }
        give_worker(run, server, request, run_now(run) - request->queued_at);
        return request;
    }
    return NULL;
}

struct request *server_take_back(struct run *run, struct server *server) {
    bool stays = USUALLY(server->running <= server->workers) && !RARELY(run_is_closing(run));
    struct request *next = stays ? take_from_backlog(run, server) : NULL;
    if (next) {
        change_load(run, server, 0, -1);
    } else {
        change_load(run, server, -1, 0);
    }
    return next;
}

struct request *server_dismiss(struct run *run, struct request *request) {
    struct server *server = server_of(&request->context);
    ASSERT_HOT(request->state == REQUEST_RUNNING);
    request->state = REQUEST_AWAY;
    if (RARELY(request->abandoned)) {
        record_abandoned_work(&run->recorder, request->context.origin.at, -1);
    }
    if (RARELY(request->context.worker)) {
        struct worker *worker = CONTAINER_OF(request->context.worker, struct worker, host);
        list_append(&server->idle_workers, &worker->link);
    }
    return server_take_back(run, server);
}

void server_resume(struct run *run, struct request *request) {
    if (request) {
        event_queue_ready(&run->queue, &request->task.scope.event);
    }
}

void server_admit_waiting(struct run *run, struct server *server) {
    struct request *request = NULL;
    server->running -= bookings_drop_ended(&server->bookings, &run->queue);
    while (server_has_free_worker(run, server) && (request = take_from_backlog(run, server))) {
        change_load(run, server, 1, -1);
        server_resume(run, request);
    }
}

void server_occupy(struct run *run, struct server *server, const struct origin *origin,
                   sim_time wait) {
    record_worker_taken(origin, server->cluster->stats, wait);
    tell_worker_taken(&run->recorder, origin, server->cluster->stats, server->host.server, wait);
    change_load(run, server, 1, 0);
}

void server_vacate(struct run *run, struct server *server) {
    change_load(run, server, -1, 0);
}

bool request_goes_on(struct run *run, struct scope *scope, enum cancellation why) {
    (void)why;
    struct request *request = SCOPE_AS(struct request, scope);
    if (request->state == REQUEST_HUNG ||
        (request->state != REQUEST_AWAY && request->context.host->is_down)) {
        return false;
    }
    if (request->state == REQUEST_RUNNING) {
        if (server_of(&request->context)->cluster->capacity.stop_abandoned) {
            return false;
        }
        record_abandoned_work(&run->recorder, request->context.origin.at, 1);
    }
    request->abandoned = true;
    return true;
}

void request_release(struct run *run, struct scope *scope, enum cancellation why) {
    struct request *request = SCOPE_AS(struct request, scope);
    if (request->state == REQUEST_RUNNING) {
        server_resume(run, server_dismiss(run, request));
    } else if (request->state == REQUEST_WAITING) {
        leave_backlog(run, server_of(&request->context), request, why == CANCEL_RUN_END);
    }
    origin_end(&run->recorder, &request->context.origin);
}
