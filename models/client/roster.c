#include "models/client/roster.h"

/* Under `least_in_flight` a score is the count, and below that when it last changed. */
enum { CHANGE_BITS = 40 };

static int number_of(const struct seat *seat) {
    return seat->server->host.server;
}

void seat_stand(struct seat *seat, bool is_candidate) {
    struct roster *roster = seat->roster;
    if (candidates_have(&roster->candidates, number_of(seat))) {
        seat->score -= roster->rounds - seat->joined;
    }
    seat->joined = roster->rounds;
    candidates_set(&roster->candidates, number_of(seat), is_candidate,
                   seat->score + roster->rounds);
}

static void settle_candidates(struct roster *roster, struct seat *changed) {
    double needed = roster->cluster->capacity.panic * roster->in_service;
    bool panics = roster->in_service - roster->out < needed - TOKEN_SLACK;
    if (panics != roster->panics) {
        roster->panics = panics;
        for (int i = 0; i < roster->cluster->server_count; i++) {
            seat_stand(&roster->seats[i], seat_is_eligible(&roster->seats[i]));
        }
    }
    seat_stand(changed, seat_is_eligible(changed));
}

static void review(struct run *run, struct seat *seat) {
    struct roster *roster = seat->roster;
    bool is_out = seat->is_ejected || seat->checker.health.is_out;
    if (is_out == seat->is_out) {
        return;
    }
    seat->is_out = is_out;
    roster->out += is_out ? 1 : -1;
    settle_candidates(roster, seat);
    enum server_standing standing = seat->is_ejected ? STANDING_EJECTED
                                    : is_out         ? STANDING_UNHEALTHY
                                                     : STANDING_IN;
    record_standing(&run->recorder, roster->cluster->watch, roster->id, number_of(seat), standing);
}

static void health_changed(struct run *run, struct checker *checker) {
    review(run, CONTAINER_OF(checker, struct seat, checker));
}

/* ---- Ejection ---- */

/* Null if it ejects nobody. */
static const struct ejection *ejection_of(const struct roster *roster) {
    const struct ejection *settings = roster->cluster->capacity.ejection;
    bool is_alone = settings && settings->as_nginx && roster->in_service == 1;
    return is_alone || roster->is_closed ? NULL : settings;
}

static void follow_peer(struct run *run, struct seat *seat) {
    const struct ejection *settings = ejection_of(seat->roster);
    seat->is_ejected = settings && peer_is_out(&seat->peer, settings, run_now(run));
    event_queue_cancel(&run->queue, &seat->rest_ends);
    if (seat->is_ejected) {
        event_queue_set_ranked(&run->queue, &seat->rest_ends, seat->peer.rest_ends, RANK_EARLY);
    }
    review(run, seat);
}

static void end_rest(struct run *run, struct event *event) {
    follow_peer(run, CONTAINER_OF(event, struct seat, rest_ends));
}

static void follow_ejector(struct run *run, struct seat *seat) {
    bool is_out = seat->roster->ejector.suspects[number_of(seat)].is_out;
    if (is_out && !seat->is_ejected) {
        record_ejection(&run->recorder, seat->roster->cluster->watch);
    }
    seat->is_ejected = is_out;
    review(run, seat);
}

static void plan_sweep(struct run *run, struct roster *roster) {
    sim_time every = roster->ejector.settings->every;
    event_queue_set_ranked(&run->queue, &roster->sweep, (run_now(run) / every + 1) * every,
                           RANK_EARLY);
}

static void sweep(struct run *run, struct event *event) {
    struct roster *roster = CONTAINER_OF(event, struct roster, sweep);
    int out_before = roster->ejector.out;
    ejector_sweep(&roster->ejector, run_now(run));
    for (int i = 0; out_before + roster->ejector.out > 0 && i < roster->ejector.count; i++) {
        follow_ejector(run, &roster->seats[i]);
    }
    plan_sweep(run, roster);
}

/* ---- Attempts ---- */

static void count_in_flight(struct seat *seat, int change) {
    struct roster *roster = seat->roster;
    seat->in_flight += change;
    if (roster->cluster->capacity.balance == BALANCE_LEAST_IN_FLIGHT) {
        seat->score = ((int64_t)seat->in_flight << CHANGE_BITS) + ++roster->changes;
        seat_stand(seat, seat_is_eligible(seat));
    }
}

void seat_take(struct run *run, struct seat *seat) {
    const struct ejection *settings = ejection_of(seat->roster);
    count_in_flight(seat, 1);
    if (settings && settings->as_nginx) {
        peer_choose(&seat->peer, settings, run_now(run));
        follow_peer(run, seat);
    }
}

void seat_leave(struct seat *seat) {
    count_in_flight(seat, -1);
}

void seat_report(struct run *run, struct seat *seat, unsigned failure, bool is_retried) {
    struct roster *roster = seat->roster;
    const struct ejection *settings = ejection_of(roster);
    if (!settings || !seat->in_service) {
        return;
    }
    if (settings->as_nginx) {
        if (peer_note(&seat->peer, settings, failure, is_retried, run_now(run))) {
            record_ejection(&run->recorder, roster->cluster->watch);
        }
        follow_peer(run, seat);
    } else if (ejector_note(&roster->ejector, number_of(seat), failure, run_now(run))) {
        follow_ejector(run, seat);
    }
}

/* ---- Servers and balancers that come and go ---- */

static void clear_record(struct run *run, struct seat *seat) {
    checker_stop(run, &seat->checker);
    event_queue_cancel(&run->queue, &seat->rest_ends);
    seat->peer = (struct peer){0};
    if (seat->roster->ejector.suspects) {
        ejector_forget(&seat->roster->ejector, number_of(seat));
    }
    seat->is_ejected = false;
    review(run, seat);
}

void roster_follow(struct run *run, struct roster *roster, const struct server *server) {
    struct seat *seat = &roster->seats[server->host.server];
    if (seat->in_service == server->in_service) {
        return;
    }
    clear_record(run, seat);
    seat->in_service = server->in_service;
    roster->in_service += seat->in_service ? 1 : -1;
    roster->ejector.in_service = roster->in_service;
    settle_candidates(roster, seat);
    if (seat->in_service && roster->cluster->capacity.health_check && !roster->is_closed) {
        checker_start(run, &seat->checker);
    }
}

struct roster *roster_open(struct run *run, struct cluster *cluster, struct balancer_id id,
                           uint64_t key) {
    int count = cluster->server_count;
    struct roster *roster = ARENA_NEW(&run->arena, struct roster, 1);
    *roster = (struct roster){cluster, ARENA_NEW(&run->arena, struct seat, count),
                              candidates_create(count, &run->arena), .id = id};
    list_append(&cluster->rosters, &roster->link);
    record_balancers(&run->recorder, cluster->watch, 1);
    const struct ejection *ejection = cluster->capacity.ejection;
    if (ejection && !ejection->as_nginx) {
        roster->ejector = (struct ejector){ejection, ARENA_NEW(&run->arena, struct suspect, count),
                                           .count = count};
        roster->sweep.fire = sweep;
        plan_sweep(run, roster);
    }
    for (int i = 0; i < count; i++) {
        struct server *server = &cluster->servers[i];
        roster->seats[i] = (struct seat){
            roster, server, .rest_ends.fire = end_rest,
            .checker = {.server = server, .key = random_bits(key, i), .changed = health_changed}};
    }
    for (int i = 0; i < count; i++) {
        roster_follow(run, roster, &cluster->servers[i]);
    }
    return roster;
}

void roster_close(struct run *run, struct roster *roster) {
    if (roster->is_closed) {
        return;
    }
    roster->is_closed = true;
    event_queue_cancel(&run->queue, &roster->sweep);
    for (int i = 0; i < roster->cluster->server_count; i++) {
        clear_record(run, &roster->seats[i]);
    }
    record_balancers(&run->recorder, roster->cluster->watch, -1);
}
