#include "models/engine/calendar.h"

#include "models/core/scope.h"
#include "models/jobs/job_pool.h"
#include "models/server/faults.h"

struct calendar {
    struct event turn;
    struct event reading; /* of the backlogs */
    sim_time turned_at;
    bool *selected; /* by each suffix */
};

static void note_faults_in_force(struct run *run) {
    bool *touched = run->recorder.meters.result.fault_touched;
    for (int i = 0; i < run->scenario->thing_count; i++) {
        const struct component *owner = &run->components[i];
        for (int fault = 0; fault < owner->thing->fault_count; fault++) {
            *touched++ |= owner->faults->clocks[fault].in_force;
        }
    }
}

static bool is_faulty(const struct component *component) {
    return component->faults && component->faults->any_in_force;
}

/* Returns whether any fault is in force. */
static bool turn_faults(struct run *run) {
    bool any_fault = false;
    for (int i = 0; i < run->scenario->thing_count; i++) {
        struct component *owner = run->by_name[i];
        bool changed = owner->faults && faults_turn(run, owner);
        if (changed && owner->thing->kind == THING_POOL && owner->job_pool) {
            job_pool_restart_workers(run, owner->job_pool);
        }
        any_fault |= is_faulty(owner);
    }
    for (int i = 0; i < run->scenario->thing_count; i++) {
        const struct component *each = &run->components[i];
        record_faults_in_force(&run->recorder, each->stats, is_faulty(each), any_fault);
    }
    return any_fault;
}

static bool selects(const struct run *run, struct suffix suffix, bool any_fault) {
    switch (suffix.kind) {
    case SUFFIX_BARE:
        break;
    case SUFFIX_ANY_FAULT:
        return any_fault;
    case SUFFIX_HEALTHY:
        return !any_fault;
    case SUFFIX_THING:
        return is_faulty(&run->components[suffix.index]);
    case SUFFIX_PHASE:
        return run_now(run) >= run->scenario->phases[suffix.index].from &&
               run_now(run) < run->scenario->phases[suffix.index].to;
    }
    return true;
}

static sim_time sooner(sim_time next, sim_time edge, sim_time now) {
    return edge > now ? time_min(next, edge) : next;
}

static sim_time next_turn(const struct run *run) {
    const struct scenario *scenario = run->scenario;
    sim_time now = run_now(run);
    sim_time next = sooner(now + TIME_HOUR, scenario->warmup, now);
    next = sooner(next, scenario->duration, now);
    next = sooner(next, time_after(scenario->duration, scenario->drain), now);
    for (int i = 0; i < scenario->phase_count; i++) {
        next = sooner(sooner(next, scenario->phases[i].from, now), scenario->phases[i].to, now);
    }
    for (int i = 0; i < scenario->thing_count; i++) {
        if (run->components[i].faults) {
            next = sooner(next, run->components[i].faults->next_edge, now);
        }
    }
    return next;
}

/* When the oldest counted work that is still going arrived. */
static sim_time oldest_work(const struct run *run) {
    sim_time oldest = user_requests_oldest(&run->recorder);
    struct scope_cursor cursor = {0};
    for (const struct scope *scope; (scope = scopes_next(run, &cursor));) {
        if (scope->context && scope->context->origin.counted) {
            oldest = time_min(oldest, scope->context->origin.began);
        }
    }
    return oldest;
}

static void turn(struct run *run, struct event *event) {
    struct calendar *calendar = CONTAINER_OF(event, struct calendar, turn);
    const struct scenario *scenario = run->scenario;
    struct recorder *recorder = &run->recorder;
    struct meters *meters = &recorder->meters;
    sim_time now = run_now(run);
    if (meters->counting) {
        note_faults_in_force(run);
    }
    recorder_book(recorder, now - calendar->turned_at);
    calendar->turned_at = now;
    meters->counting = now >= scenario->warmup && now < scenario->duration;
    if (now == scenario->duration) {
        recorder_stop_counting(recorder);
    }
    recorder->is_over |= now == time_after(scenario->duration, scenario->drain);
    if (recorder->is_over) {
        return;
    }
    bool any_fault = turn_faults(run);
    for (int i = 0; i < meters->suffixes.count; i++) {
        calendar->selected[i] = selects(run, meters->suffixes.suffixes[i], any_fault);
    }
    recorder_enter(&run->recorder, calendar->selected);
    if (meters_need_tidying(meters)) {
        meters_tidy(meters, oldest_work(run));
    }
    run->next_turn = next_turn(run);
    event_queue_set_ranked(&run->queue, event, run->next_turn, RANK_FIRST);
}

static void read_backlogs(struct run *run, struct event *event) {
    recorder_read_backlogs(&run->recorder);
    sim_time next = recorder_next_reading(&run->recorder);
    if (next != TIME_NEVER) {
        event_queue_set(&run->queue, event, next);
    }
}

void calendar_start(struct run *run) {
    struct calendar *calendar = ARENA_NEW(&run->arena, struct calendar, 1);
    calendar->selected = ARENA_NEW(&run->arena, bool, run->recorder.meters.suffixes.count);
    calendar->turn.fire = turn;
    calendar->reading.fire = read_backlogs;
    event_queue_set_ranked(&run->queue, &calendar->turn, 0, RANK_FIRST);
    event_queue_set(&run->queue, &calendar->reading, recorder_next_reading(&run->recorder));
}
