#include "models/engine/inspector.h"

#include "models/core/blame.h"

/* In bins. A census walks every scope, so most are left out unless each has seen many calls. */
enum { CENSUS_GAP = 16, FEW_SCOPES = 64, CALLS_EACH = 16 };

struct inspector {
    struct event look;
    int bins;             /* that have ended by then */
    int64_t calls_before; /* the latest time for a census */
    int flow_count;
    struct stats **flows; /* none unless something can disturb them */
};

/* The pool or provider of which the scope has a worker, or whatever else it has taken. */
static int held_by(const struct scope *scope) {
    const struct context *context = scope->context;
    if (scope->kind->holds) {
        return scope->kind->holds(scope);
    }
    bool is_root = !scope->parent || scope->parent->context != context;
    bool is_waiting = cause_kind(context->origin.trail.present) == CAUSE_WORKER;
    bool is_work = context->host && context->origin.user_attempt != ORIGIN_IS_WORKER;
    return is_root && is_work && !is_waiting ? context->host->pool : NO_THING;
}

static bool takes_census(const struct run *run, struct inspector *inspector) {
    int64_t calls = 0, waiting = 0;
    for (int i = 0; i < run->scenario->thing_count; i++) {
        const struct stats *stats = run->components[i].stats;
        calls += load_calls_begun(&stats->load);
        waiting += stats->backlog + stats->queueing + stats->jobs_unended;
    }
    int64_t affordable = FEW_SCOPES + (calls - inspector->calls_before) / CALLS_EACH;
    inspector->calls_before = calls;
    return waiting > 0 && (inspector->bins % (2 * TAIL_BINS) == 0 || scopes_live(run) <= affordable);
}

/* Nobody lines up at a pool of job workers, so it counts as awaited when all of them are busy. */
static bool is_contended(const struct stats *stats) {
    const struct thing *thing = stats->thing;
    if (thing->kind == THING_POOL && thing->pool.queue_count > 0) {
        return stats->busy.level >= (int64_t)thing->capacity.workers * thing->capacity.servers;
    }
    return stats->backlog > 0 || stats->queueing > 0;
}

static void count_holders(struct run *run, bool is_last) {
    struct scope_cursor cursor = {0};
    for (const struct scope *scope; (scope = scopes_next(run, &cursor));) {
        int held = scope->context ? held_by(scope) : NO_THING;
        if (held != NO_THING && is_contended(run->components[held].stats)) {
            int holder = scope->context->origin.at->index;
            cause_id awaited = scope_awaits(scope);
            uint8_t how = (is_last ? HOLDS_AT_END : 0) | (scope->kind->holds ? HOLDS_NO_WORKER : 0);
            record_note(
                &run->recorder, &scope->context->origin,
                (struct note_key){awaited ? awaited : cause_of(CAUSE_WORK, holder, holder, 0),
                                  NOTE_HOLDING, how, (uint16_t)held, (uint32_t)holder});
        }
    }
}

/* `sign` is -1 as the tail begins, and 1 as it ends. */
static void read_loads(struct run *run, int sign) {
    for (int i = 0; i < run->scenario->thing_count; i++) {
        struct stats *stats = run->components[i].stats;
        stats->tail_load[0] += sign * (stats->lined_up + stats->turned_away);
        stats->tail_load[1] += sign * (stats->lined_up - stats->backlog);
    }
}

/* The last comes before `duration`, at which the run may end. */
static void plan_look(struct run *run, struct inspector *inspector) {
    inspector->bins += inspector->flow_count > 0 ? 1 : CENSUS_GAP;
    sim_time end = run->recorder.disturbances.bin_width * inspector->bins;
    if (end > run->recorder.disturbances.first_rise) {
        record_calm_ended(&run->recorder);
    }
    int census = (inspector->bins + CENSUS_GAP - 1) / CENSUS_GAP * CENSUS_GAP;
    sim_time last = run->scenario->duration - 1;
    run->next_census = time_min(run->recorder.disturbances.bin_width * census, last);
    event_queue_set_ranked(&run->queue, &inspector->look, time_min(end, last), RANK_FIRST);
}

static void look(struct run *run, struct event *event) {
    struct inspector *inspector = CONTAINER_OF(event, struct inspector, look);
    int bins = inspector->bins;
    for (int i = 0; i < inspector->flow_count; i++) {
        struct stats *flow = inspector->flows[i];
        flow->bins[bins - 1].arrived = (uint32_t)(load_calls_begun(&flow->load) - flow->binned);
        flow->binned = load_calls_begun(&flow->load);
    }
    if (bins % CENSUS_GAP == 0 && run->recorder.meters.counting && takes_census(run, inspector)) {
        count_holders(run, false);
    }
    if (bins == ARRIVAL_BINS - TAIL_BINS || bins == ARRIVAL_BINS) {
        read_loads(run, bins == ARRIVAL_BINS ? 1 : -1);
    }
    if (bins < ARRIVAL_BINS) {
        plan_look(run, inspector);
    }
}

void inspector_start(struct run *run) {
    struct inspector *inspector = ARENA_NEW(&run->arena, struct inspector, 1);
    inspector->flows = ARENA_NEW(&run->arena, struct stats *, run->scenario->thing_count);
    for (int i = 0; run->recorder.disturbances.are_possible && i < run->scenario->thing_count;
         i++) {
        struct stats *stats = run->components[i].stats;
        if (stats->thing->kind == THING_FLOW) {
            stats->bins = ARENA_NEW(&run->arena, struct arrival_bin, ARRIVAL_BINS);
            inspector->flows[inspector->flow_count++] = stats;
        }
    }
    inspector->look.fire = look;
    plan_look(run, inspector);
}

void inspector_finish(struct run *run) {
    if (run->recorder.pending == 0) {
        return;
    }
    count_holders(run, true);
    struct scope_cursor cursor = {0};
    for (struct scope *scope; (scope = scopes_next(run, &cursor));) {
        if (scope->context && (!scope->parent || scope->parent->context != scope->context)) {
            scope_blame(scope, run_now(run));
        }
    }
}
