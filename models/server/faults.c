#include "models/server/faults.h"

#include "models/server/cluster.h"
#include "models/server/crash.h"

/* A recurring fault has been coming and going for ever, and the run joins it at a random instant.
 */
static void join_cycle(struct fault_clock *clock) {
    uint64_t key = random_key_named(clock->key, "start");
    double faulty = distribution_mean(&clock->lasts);
    double cycle = faulty + distribution_mean(&clock->before);
    if (random_unit(random_bits(key, 0)) * cycle < faulty) {
        clock->next_edge = 0;
        clock->left_at_start = distribution_draw_residual(&clock->lasts, random_bits(key, 1));
    } else {
        clock->next_edge = distribution_draw_residual(&clock->before, random_bits(key, 1));
    }
}

static void behave(struct run *run, struct server_profile *profile,
                   const struct behaviour *behaviour, unsigned effects) {
    if (effects & FAULT_LATENCY) {
        profile->latency = run_distribution(run, &behaviour->latency);
    }
    if (effects & FAULT_HANG) {
        profile->hang = behaviour->hang;
    }
    if (effects & FAULT_ERRORS) {
        profile->errors = behaviour->errors;
        profile->error_mix = behaviour->error_mix;
    }
    if (effects & FAULT_ERROR_LATENCY) {
        profile->has_error_latency = behaviour->has_error_latency;
        profile->error_latency = run_distribution(run, &behaviour->error_latency);
    }
    if (effects & FAULT_RETRY_AFTER) {
        profile->retry_after = behaviour->retry_after;
    }
    if (effects & FAULT_REPEAT_FAILURES) {
        profile->repeat_failures = behaviour->repeat_failures;
    }
}

static void apply(struct run *run, const struct component *owner, struct server *server) {
    const struct thing *thing = owner->thing;
    server->workers = thing->capacity.workers;
    server->host.slowed = server->host.is_down = server->is_faulty = false;
    server->profile = (struct server_profile){0};
    if (thing->kind == THING_PROVIDER) {
        behave(run, &server->profile, &thing->provider.behaviour, ~0U);
    }
    for (int i = 0; i < thing->fault_count; i++) {
        const struct fault *fault = &thing->faults[i];
        if (!owner->faults->clocks[i].in_force || server->host.server >= fault->servers) {
            continue;
        }
        behave(run, &server->profile, &fault->behaviour, fault->effects);
        server->is_faulty = true;
        if (fault->effects & FAULT_DOWN) {
            server->host.is_down = fault->down;
        }
        if (fault->effects & FAULT_WORKERS) {
            server->workers = fault->workers;
        }
        if (fault->effects & FAULT_SLOW) {
            server->host.slowed = true;
            server->host.slow = fault->slow;
        }
    }
    server->workers = server->host.is_down ? 0 : server->workers;
    server_admit_waiting(run, server);
}

static void apply_to_all(struct run *run, const struct component *owner) {
    bool any_went_down = false;
    for (int i = 0; owner->cluster && i < owner->cluster->server_count; i++) {
        struct server *server = &owner->cluster->servers[i];
        bool was_down = server->host.is_down;
        apply(run, owner, server);
        any_went_down |= server->host.is_down && !was_down;
    }
    if (any_went_down) {
        crash_drop_work(run);
    }
}

void faults_open(struct run *run, struct component *owner) {
    const struct thing *thing = owner->thing;
    if (thing->fault_count > 0) {
        owner->faults = ARENA_NEW(&run->arena, struct faults, 1);
        owner->faults->clocks = ARENA_NEW(&run->arena, struct fault_clock, thing->fault_count);
    }
    for (int i = 0; i < thing->fault_count; i++) {
        const struct fault *fault = &thing->faults[i];
        struct fault_clock *clock = &owner->faults->clocks[i];
        /* A named fault's key leaves out its thing, so that namesakes happen together. */
        clock->key = fault->name ? random_key_named(~run->key, fault->name)
                                 : random_bits(random_key_named(owner->key, "faults"), (uint64_t)i);
        clock->before = run_distribution(run, &fault->before);
        clock->lasts = run_distribution(run, &fault->lasts);
        clock->next_edge = distribution_draw(&clock->before, clock->key, clock->draws++);
        if (fault->repeats) {
            join_cycle(clock);
        }
    }
    apply_to_all(run, owner);
}

static void pass_edge(struct run *run, const struct component *owner, int index) {
    struct fault_clock *clock = &owner->faults->clocks[index];
    sim_time length = TIME_NEVER;
    clock->in_force = !clock->in_force;
    if (clock->in_force) {
        length = time_max(distribution_draw(&clock->lasts, clock->key, clock->draws++), 1);
        length = run_now(run) == 0 && clock->left_at_start ? clock->left_at_start : length;
        owner->faults->flushes += (owner->thing->faults[index].effects & FAULT_FLUSH) != 0;
    } else if (owner->thing->faults[index].repeats) {
        length = distribution_draw(&clock->before, clock->key, clock->draws++);
    }
    clock->next_edge = time_after(run_now(run), length);
    record_fault_edge(&run->recorder, owner->stats, index, clock->in_force ? length : 0);
}

bool faults_turn(struct run *run, struct component *owner) {
    struct faults *faults = owner->faults;
    if (faults->next_edge > run_now(run)) {
        return false;
    }
    faults->any_in_force = false;
    faults->effects = 0;
    faults->next_edge = TIME_NEVER;
    for (int i = 0; i < owner->thing->fault_count; i++) {
        const struct fault_clock *clock = &faults->clocks[i];
        while (clock->next_edge == run_now(run)) {
            pass_edge(run, owner, i);
        }
        faults->any_in_force |= clock->in_force;
        faults->effects |= clock->in_force ? owner->thing->faults[i].effects : 0;
        faults->next_edge = time_min(faults->next_edge, clock->next_edge);
    }
    apply_to_all(run, owner);
    return true;
}
