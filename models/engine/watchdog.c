#include "models/engine/watchdog.h"

#include "models/core/scope.h"

enum {
    /* More events at one instant than any steps without a delay could make. */
    EVENTS_AT_ONE_INSTANT = 2000000,
    EVENTS_AT_ONE_INSTANT_PER_TASK = 100,
    /* A run crawls if a lap covers under a second, and more laps are left than minutes allow. */
    EVENTS_PER_LAP = 10000000,
    MOST_LAPS_LEFT = 1000,
    EVENTS_TO_WATCH = 10000,
};

enum run_verdict watchdog_judge(struct watchdog *watchdog, const struct run *run, int events) {
    sim_time now = run_now(run);
    int64_t live = scopes_live(run);
    if (live > SIMULATOR_MAX_LIVE) {
        return RUN_OUTGREW_LIMIT;
    }
    watchdog->events_at_instant =
        now == watchdog->instant ? watchdog->events_at_instant + events : 0;
    watchdog->instant = now;
    if (watchdog->events_at_instant >
        EVENTS_AT_ONE_INSTANT + EVENTS_AT_ONE_INSTANT_PER_TASK * live) {
        return RUN_STOPPED_ADVANCING;
    }
    watchdog->events_in_lap += events;
    if (watchdog->events_in_lap < EVENTS_PER_LAP) {
        return RUN_COMPLETE;
    }
    const struct scenario *scenario = run->scenario;
    sim_time end = now < scenario->duration ? scenario->duration
                                            : time_after(scenario->duration, scenario->drain);
    sim_time covered = now - watchdog->lap_began;
    watchdog->lap_began = now;
    watchdog->events_in_lap = 0;
    bool crawls = covered < TIME_SECOND && covered < (end - now) / MOST_LAPS_LEFT;
    return crawls ? RUN_STOPPED_ADVANCING : RUN_COMPLETE;
}

static void count_live(const struct run *run, int64_t *blame) {
    struct scope_cursor cursor = {0};
    for (const struct scope *scope; (scope = scopes_next(run, &cursor));) {
        if (scope->context && (!scope->parent || scope->parent->context != scope->context)) {
            blame[scope->context->origin.at->index]++;
        }
    }
    for (int i = 0; i < run->scenario->thing_count; i++) {
        blame[i] += run->components[i].stats->jobs_unended;
    }
}

static void count_notice(void *blame, const struct notice *notice) {
    if (notice->kind != NOTICE_POOL_CHANGED && notice->kind != NOTICE_CORES_CHANGED &&
        notice->kind != NOTICE_WORKER_TAKEN) {
        ((int64_t *)blame)[notice->thing]++;
    }
}

/* Lets the run spin a little longer, to see who is at it. */
static void watch(struct run *run, const struct observer *observer) {
    run->recorder.observer = observer;
    for (int i = 0; i < EVENTS_TO_WATCH && !run->recorder.is_over; i++) {
        struct event *event = event_queue_next(&run->queue);
        event->fire(run, event);
    }
    run->recorder.observer = NULL;
}

int watchdog_culprit(struct run *run, enum run_verdict verdict) {
    int64_t *blame = ARENA_NEW(&run->arena, int64_t, run->scenario->thing_count);
    if (verdict == RUN_OUTGREW_LIMIT) {
        count_live(run, blame);
    } else {
        watch(run, &(struct observer){count_notice, blame});
    }
    int culprit = 0;
    for (int i = 0; i < run->scenario->thing_count; i++) {
        culprit = blame[i] > blame[culprit] ? i : culprit;
    }
    return culprit;
}
