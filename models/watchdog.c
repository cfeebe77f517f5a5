#include "models/watchdog.h"

#include "models/job.h"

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
    const struct workspace *workspace = &run->workspace;
    int64_t live = (int64_t)(workspace->tasks.live + workspace->calls.live + workspace->jobs.live);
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
    for (size_t place = 0; place < run->workspace.tasks.used; place++) {
        const struct task *task = slab_at(&run->workspace.tasks, place);
        if (task->actor) {
            blame[task->actor->index]++;
        }
    }
    for (size_t place = 0; place < run->workspace.jobs.used; place++) {
        const struct queued_job *job = slab_at(&run->workspace.jobs, place);
        if (job->actor) {
            blame[job->actor->index]++;
        }
    }
}

static void count_notice(void *blame, const struct notice *notice) {
    if (notice->kind != NOTICE_POOL_CHANGED && notice->kind != NOTICE_WORKER_TAKEN) {
        ((int64_t *)blame)[notice->thing]++;
    }
}

/* Lets the run spin a little longer, to see who is at it. */
static void watch(struct run *run, const struct observer *observer) {
    run->observer = observer;
    for (int i = 0; i < EVENTS_TO_WATCH && !run->over; i++) {
        struct event *event = event_queue_next(&run->queue);
        event->fire(run, event);
    }
    run->observer = NULL;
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
