#include "models/audit.h"

#include <assert.h>

#include "models/call.h"
#include "models/lock.h"
#include "models/station.h"

struct holdings {
    int64_t workers, locks, slots;
};

static struct holdings held_by_tasks(const struct run *run) {
    struct holdings held = {0};
    for (size_t place = 0; place < run->workspace.tasks.used; place++) {
        const struct task *task = slab_at(&run->workspace.tasks, place);
        if (!task->actor) {
            continue;
        }
        held.workers += task->seated && task->server->station->owner;
        held.slots += task->call && task->call->bulkhead;
        for (const struct op *op = task->op ? task->op->held : NULL; op; op = op->held) {
            held.locks++;
        }
    }
    return held;
}

static struct holdings taken_from_things(const struct run *run) {
    struct holdings taken = {0};
    for (int i = 0; i < run->scenario->thing_count; i++) {
        const struct actor *actor = &run->actors[i];
        const struct station *station = actor->station;
        for (int k = 0; station && station->owner == actor && k < station->server_count; k++) {
            taken.workers += station->servers[k].running;
        }
        for (int k = 0; actor->thing->kind == THING_LOCK && k < actor->thing->lock.keys; k++) {
            taken.locks += actor->lock_keys[k].held;
        }
    }
    for (const struct line *line = run->newest_line; line; line = line->older) {
        taken.slots += line->slots_taken;
    }
    return taken;
}

void audit_holdings(const struct run *run) {
    struct holdings held = held_by_tasks(run);
    struct holdings taken = taken_from_things(run);
    assert(held.workers == taken.workers);
    assert(held.locks == taken.locks);
    assert(held.slots == taken.slots);
}

void audit_endings(const struct scenario *scenario, const struct measurements *measurements) {
    for (int thing = 0; thing < scenario->thing_count; thing++) {
        const double *totals = measurements_tally(measurements, thing, SUFFIX_BARE)->totals;
        double endings = 0;
        for (int outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
            endings += totals[TOTAL_OK + outcome];
        }
        assert(endings == totals[TOTAL_REQUESTS]);
        assert(scenario->things[thing].kind != THING_FLOW || endings == totals[TOTAL_CALLS_BEGUN]);
    }
}
