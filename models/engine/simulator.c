#include "models/engine/simulator.h"

#include <stdlib.h>
#include <string.h>

#include "models/client/upstream.h"
#include "models/core/blame.h"
#include "models/engine/audit.h"
#include "models/engine/calendar.h"
#include "models/engine/inspector.h"
#include "models/engine/program.h"
#include "models/engine/scaling.h"
#include "models/engine/watchdog.h"
#include "models/jobs/job_pool.h"
#include "models/server/allowance.h"
#include "models/server/faults.h"
#include "models/server/flow.h"
#include "models/server/provider.h"
#include "models/shared/cache.h"
#include "models/shared/lock.h"
#include "models/traffic/arrivals.h"
#include "sim/memory.h"

enum { EVENTS_PER_ROUND = 4096, MOST_TABLES_KEPT = 256 };

struct simulator {
    struct run run;
    struct watchdog watchdog;
    enum run_verdict verdict;
    struct event pause;
};

struct simulator *simulator_create(void) {
    return memory_alloc(1, sizeof(struct simulator));
}

void simulator_destroy(struct simulator *simulator) {
    if (simulator) {
        struct workspace *workspace = &simulator->run.workspace;
        for (int i = 0; i < SCOPE_SIZES; i++) {
            slab_release(&workspace->scopes[i]);
        }
        distribution_cache_release(&workspace->distributions);
        free(simulator);
    }
}

/* ---- Opening ---- */

static void clear_workspace(struct workspace *workspace) {
    for (size_t i = 0; i < SCOPE_SIZES; i++) {
        slab_reset(&workspace->scopes[i], (i + 1) * SCOPE_SIZE_STEP);
    }
    if (workspace->distributions.count > MOST_TABLES_KEPT) {
        distribution_cache_release(&workspace->distributions);
    }
}

static int compare_names(const void *a, const void *b) {
    return strcmp((*(struct component *const *)a)->thing->name,
                  (*(struct component *const *)b)->thing->name);
}

/* After the things' own comes the pool of a file without pools. */
static void list_components(struct run *run) {
    static const struct thing boundless = {
        THING_POOL, "", .capacity = {.servers = 1, .workers = UNLIMITED, .backlog = UNLIMITED}};
    int count = run->scenario->thing_count;
    run->components = ARENA_NEW(&run->arena, struct component, count + 1);
    run->by_name = ARENA_NEW(&run->arena, struct component *, count + 1);
    for (int i = 0; i <= count; i++) {
        const struct thing *thing = i < count ? &run->scenario->things[i] : &boundless;
        run->components[i] = (struct component){thing, random_key_named(run->key, thing->name),
                                                .stats = &run->recorder.stats[i]};
        run->by_name[i] = &run->components[i];
    }
    qsort(run->by_name, count, sizeof(struct component *), compare_names);
}

static void open_component(struct run *run, struct component *component) {
    const struct thing *thing = component->thing;
    switch (thing->kind) {
    case THING_POOL:
    case THING_PROVIDER:
        cluster_open(run, component);
        faults_open(run, component);
        if (thing->kind == THING_PROVIDER) {
            provider_open(run, component);
        } else {
            flows_open(component);
        }
        break;
    case THING_FLOW:
        component->runs_on =
            &run->components[thing->flow.pool == NO_THING ? run->scenario->thing_count
                                                          : thing->flow.pool];
        component->program = program_compile(run, component);
        break;
    case THING_JOB:
        component->program = program_compile(run, component);
        break;
    case THING_LOCK:
        lock_open(run, component);
        break;
    case THING_LIMIT:
        allowances_open(run, component);
        break;
    case THING_CACHE:
        cache_open(run, component);
        faults_open(run, component);
        break;
    }
    component->shared = upstream_open(run);
    if (component->cluster) {
        balancer_init(run, &component->shared->balancer, component);
    }
}

void simulator_open(struct simulator *simulator, const struct scenario *scenario, int replication,
                    const struct observer *observer) {
    struct run *run = &simulator->run;
    *simulator = (struct simulator){
        .run = {.workspace = run->workspace,
                .scenario = scenario,
                .key = random_bits(random_bits(scenario->seed, 0), (uint64_t)replication)}};
    clear_workspace(&run->workspace);
    event_queue_reset(&run->queue);
    recorder_open(&run->recorder, scenario, &run->queue.now, observer, &run->arena);
    origins_open(&run->recorder);
    list_components(run);
    for (int i = 0; i <= scenario->thing_count; i++) {
        open_component(run, &run->components[i]);
    }
    job_pools_open(run);
    calendar_start(run);
    inspector_start(run);
    for (int i = 0; i < scenario->thing_count; i++) {
        if (run->by_name[i]->thing->capacity.autoscale) {
            scaling_start(run, run->by_name[i]);
        }
        if (run->by_name[i]->thing->kind == THING_FLOW) {
            arrivals_start(run, run->by_name[i]);
        }
    }
}

/* ---- Advancing ---- */

/* Returns how many it fired: a whole round, unless the run is over. */
EVENT_HOT static int fire_round(struct run *run) {
    int fired = 0;
    for (; fired < EVENTS_PER_ROUND && !run->recorder.is_over; fired++) {
        struct event *event = event_queue_next(&run->queue);
        /* Most events are one of these two, which are so compiled into the loop. */
        if (event->fire == arrival_due) {
            arrival_due(run, event);
        } else if (event->fire == direct_flow_end) {
            direct_flow_end(run, event);
        } else {
            event->fire(run, event);
        }
    }
    return fired;
}

/* Borrows the one flag that the loop tests. */
static void pause_run(struct run *run, struct event *event) {
    event->fire = NULL;
    run->recorder.is_over = true;
}

bool simulator_advance(struct simulator *simulator, sim_time until) {
    struct run *run = &simulator->run;
    simulator->pause.fire = pause_run;
    if (until != TIME_NEVER) {
        event_queue_set_ranked(&run->queue, &simulator->pause, time_max(until, run_now(run)),
                               RANK_FIRST);
    }
    while (!run->recorder.is_over && simulator->verdict == RUN_COMPLETE) {
        simulator->verdict = watchdog_judge(&simulator->watchdog, run, fire_round(run));
        event_queue_tune(&run->queue);
    }
    event_queue_cancel(&run->queue, &simulator->pause);
    bool paused = !simulator->pause.fire;
    run->recorder.is_over &= !paused;
    return paused && simulator->verdict == RUN_COMPLETE;
}

/* ---- Closing ---- */

/* Whatever is still going counts as unfinished, with the time that it has waited. */
static void cancel_everything(struct run *run) {
    inspector_finish(run);
    run->recorder.is_closing = true;
    struct scope_cursor cursor = {0};
    for (struct scope *scope; (scope = scopes_next(run, &cursor));) {
        if (!scope->parent) {
            scope_blame_all(scope, run_now(run));
            scope_cancel(run, scope, CANCEL_RUN_END);
        }
    }
    record_run_ended(&run->recorder);
    record_recoveries(&run->recorder);
    audit_holdings(run);
}

struct run_end simulator_close(struct simulator *simulator, struct measurements *measurements) {
    struct run *run = &simulator->run;
    struct run_end end = {simulator->verdict, run_now(run), NO_THING};
    if (end.verdict != RUN_COMPLETE) {
        end.culprit = watchdog_culprit(run, end.verdict);
    } else if (!run->recorder.is_over) {
        end.verdict = RUN_CLOSED_EARLY;
    }
    if (end.culprit == NO_THING) {
        cancel_everything(run);
    }
    struct measurements result = recorder_close(&run->recorder);
    if (end.verdict == RUN_COMPLETE) {
        audit_endings(run->scenario, &result);
        *measurements = result;
    } else {
        arena_release(&result.arena);
    }
    event_queue_release(&run->queue);
    arena_release(&run->arena);
    return end;
}

struct run_end simulator_run(struct simulator *simulator, const struct scenario *scenario,
                             int replication, const struct observer *observer,
                             struct measurements *measurements) {
    simulator_open(simulator, scenario, replication, observer);
    simulator_advance(simulator, TIME_NEVER);
    return simulator_close(simulator, measurements);
}
