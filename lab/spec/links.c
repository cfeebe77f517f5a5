#include "lab/spec/links.h"

#include <glib.h>

#include "lab/spec/arrays.h"

static void add(GArray *links, int from, int to, enum link_kind kind, sim_time timeout) {
    g_array_append_vals(links, &(struct thing_link){from, to, kind, timeout != TIME_NEVER}, 1);
}

static void add_step(GArray *links, const struct scenario *scenario, int owner,
                     const struct step *step) {
    bool calls = step->kind == STEP_CALL;
    enum link_kind kind = step->kind == STEP_ENQUEUE ? LINK_ENQUEUES : LINK_CONSULTS;
    bool waits = calls || step->kind == STEP_LOCK || step->kind == STEP_CACHE || step->wait > 0;
    add(links, owner, step->thing, waits ? LINK_WAITS : kind,
        calls ? time_min(step->options.timeout, step->options.total_timeout) : TIME_NEVER);
    const struct breaker *breaker = scenario->things[step->thing].policy.breaker;
    if (step->kind == STEP_REQUIRE_CLOSED && breaker && breaker->store != NO_THING) {
        add(links, owner, breaker->store, LINK_WAITS, TIME_NEVER);
    }
}

static void add_steps(GArray *links, const struct scenario *scenario, int owner,
                      struct step_list list) {
    for (int i = 0; i < list.count; i++) {
        const struct step *step = &list.steps[i];
        if (step->chance == 0 || step->times.most == 0) {
            continue;
        }
        if (step->thing != NO_THING) {
            add_step(links, scenario, owner, step);
        }
        add_steps(links, scenario, owner, step->inner);
        add_steps(links, scenario, owner, step->fallback);
    }
}

const char *fault_path(const struct thing *thing, int fault, struct arena *arena) {
    const char *name = thing->faults[fault].name;
    return name ? arena_printf(arena, "%s.faults.%s", thing->name, name)
                : arena_printf(arena, "%s.faults.%d", thing->name, fault);
}

bool pool_runs(const struct scenario *scenario, int pool, int flow_or_job) {
    const struct thing *thing = &scenario->things[flow_or_job];
    return thing->kind == THING_FLOW ? thing->flow.pool == pool
                                     : pool_takes_job(&scenario->things[pool], thing);
}

struct links links_of(const struct scenario *scenario, struct arena *arena) {
    g_autoptr(GArray) links = g_array_sized_new(false, false, sizeof(struct thing_link), 1);
    for (int i = 0; i < scenario->thing_count; i++) {
        const struct thing *thing = &scenario->things[i];
        add_steps(links, scenario, i, thing->steps);
        if (thing_store(thing) != NO_THING) {
            add(links, i, thing_store(thing), LINK_WAITS, TIME_NEVER);
        }
        const struct health_check *check = thing->capacity.health_check;
        if (check && check->calls_flow) {
            add(links, i, check->flow, LINK_CONSULTS, TIME_NEVER);
        }
        for (int user = 0; thing->kind == THING_POOL && user < scenario->thing_count; user++) {
            if (!pool_runs(scenario, i, user)) {
                continue;
            }
            add(links, user, i, LINK_RUNS_ON, TIME_NEVER);
            if (thing->capacity.workers != UNLIMITED || capacity_has_cores(&thing->capacity) ||
                thing->capacity.ejection) {
                add(links, i, user, LINK_CROWDS, TIME_NEVER);
            }
        }
    }
    return (struct links){(int)links->len,
                          arena_copy(arena, links->data, links->len, sizeof(struct thing_link))};
}

const bool *links_follow(const struct scenario *scenario, struct links links, int thing,
                         unsigned kinds, enum link_direction direction, struct arena *arena) {
    bool *reached = ARENA_NEW(arena, bool, scenario->thing_count);
    reached[thing] = true;
    for (bool grew = true; grew;) {
        grew = false;
        for (int i = 0; i < links.count; i++) {
            const struct thing_link *link = &links.items[i];
            if ((link->kind & kinds) && reached[link->from] != reached[link->to] &&
                (direction & (reached[link->from] ? LINKS_FORWARD : LINKS_BACKWARD))) {
                reached[link->from] = reached[link->to] = grew = true;
            }
        }
    }
    return reached;
}

const struct thing *thing_named(const struct scenario *scenario, const char *name) {
    return FIND_NAMED(scenario->things, scenario->thing_count, name, name);
}
