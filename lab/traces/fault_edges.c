#include "lab/traces/fault_edges.h"

#include <math.h>

#include "lab/traces/incidents.h"
#include "lab/traces/law.h"

/* A user is hit if not served, or slower than all but this share of those in health. */
#define HIT_IN_HEALTH 0.02

/* Where more are hit, a backlog outlasts the fault and hides its end. */
#define SATURATED 0.8

enum {
    REACH = 60, /* the sample's calls, to either side of an edge, among which it is looked for */
    FEWEST_USERS = 50,
    MOST_FAULTS = 20,
};

/* How the users of one route fared. */
struct witness {
    int route;
    sim_time slow;
    double share; /* that was hit during the fault */
};

/* One that was not served counts as the slowest. */
static sim_time length_of(const struct seen_user *user) {
    return user->served ? user->length : TIME_NEVER;
}

/* At most `most` of the fault's users count as hit, unless more were not served. */
static struct witness witness_of(const struct system *system, int route,
                                 const struct fitted_fault *fault, double most) {
    struct lengths healthy = {0};
    struct lengths faulty = {0};
    for (int i = 0; i < system->user_count; i++) {
        const struct seen_user *user = &system->users[i];
        if (user->route == route && !incidents_cover(system, user->start, 1)) {
            lengths_add(&healthy, user->length);
        } else if (user->route == route && user->start >= fault->at &&
                   user->start - fault->at < fault->lasts) {
            lengths_add(&faulty, length_of(user));
        }
    }
    sim_time slow = time_max(lengths_quantile(&healthy, 1 - HIT_IN_HEALTH),
                             time_min(lengths_quantile(&faulty, 1 - most), TIME_LONGEST));
    int hits = 0;
    for (int i = 0; i < faulty.count && faulty.count >= FEWEST_USERS; i++) {
        hits += faulty.items[i].time > slow;
    }
    struct witness witness = {route, slow, (double)hits / (faulty.count + 1)};
    lengths_release(&healthy);
    lengths_release(&faulty);
    return witness;
}

/* The likeliest place for a step in the share that is hit, looking outwards from within the fault:
 * back for a direction of -1. The log's users are in order. */
static sim_time edge_near(const struct system *system, struct witness witness, sim_time near,
                          sim_time reach, int direction) {
    double hit = (float)log(witness.share / HIT_IN_HEALTH);
    double spared = (float)log((1 - witness.share) / (1 - HIT_IN_HEALTH));
    double evidence = 0;
    double most = 0;
    sim_time edge = near;
    for (int i = 0; i < system->user_count && hit > 1; i++) {
        const struct seen_user *user =
            &system->users[direction > 0 ? i : system->user_count - 1 - i];
        if (user->route == witness.route && user->start >= near - reach &&
            user->start <= near + reach) {
            evidence += length_of(user) > witness.slow ? hit : spared;
            edge = evidence > most ? user->start : edge;
            most = fmax(most, evidence);
        }
    }
    sim_time grain = TIME_SECOND / 10;
    return (edge + (direction > 0 ? grain - 1 : 0)) / grain * grain;
}

/* It stays between `earliest` and `latest`. */
static void sharpen(const struct system *system, struct fitted_fault *fault, sim_time earliest,
                    sim_time latest) {
    struct witness best = {0};
    for (int route = 0; route < system->target_count; route++) {
        if (system->targets[route].logged) {
            struct witness witness = witness_of(system, route, fault, 1);
            best = witness.share > best.share ? witness : best;
        }
    }
    if (best.share < 5 * HIT_IN_HEALTH) {
        return;
    }
    sim_time reach = time_min(fault->lasts / 3, fault->lasts / MAX(fault->calls, 1) * REACH);
    sim_time end = time_min(fault->at + fault->lasts, system->duration);
    if ((end < latest || latest == system->duration) && best.share < SATURATED) {
        /* No more than the fault may have struck, as the others merely waited behind those. */
        struct behaviour harsh = fault_shifted(*fault, 1).behaviour;
        double struck = fault->effects & FAULT_LATENCY ? 1 : harsh.hang + harsh.errors;
        struct witness worst = witness_of(system, best.route, fault, fmin(1, struck));
        end = time_min(latest, edge_near(system, worst, end, reach, 1));
    }
    if (fault->at > earliest) {
        fault->at = time_max(earliest, edge_near(system, best, fault->at, reach, -1));
    }
    fault->lasts = time_max(TIME_MILLISECOND, end - fault->at);
}

void fault_edges_sharpen(struct system *system) {
    for (int i = 0; i < system->target_count && system->users_logged && system->sampled < 1; i++) {
        struct fitted_faults faults = system->targets[i].faults;
        for (int j = 0; j < MIN(faults.count, MOST_FAULTS); j++) {
            sharpen(system, &faults.items[j],
                    j ? faults.items[j - 1].at + faults.items[j - 1].lasts : 0,
                    j + 1 < faults.count ? faults.items[j + 1].at : system->duration);
        }
    }
}
