#include "lab/study/caveats.h"

#include <glib.h>
#include <math.h>

#include "lab/spec/links.h"
#include "lab/spec/quantity.h"
#include "lab/study/settling.h"

/* One thing under one suffix, in all replications. */
struct turnout {
    double asked, unserved;
    bool active;
};

struct caveat_log {
    const struct scenario *scenario;
    struct links links;
    int suffix_count;
    struct turnout **turnouts; /* by suffix, then by thing; null for a suffix that is not watched */
    /* Things that are linked in any way form a group, which is numbered by its first. */
    int *groups;
    int *steady_readings; /* by group: those before any change of rate */
    int *calm_readings;   /* scratch, by group */
    struct backlog_sums *backlogs;
    struct arena *arena;
};

/* A rate that falls below its first one began with a burst, so none of its readings is steady. */
static int steady_readings_of(const struct flow *flow, sim_time duration) {
    double first = flow->rate_count > 0 && flow->rates[0].from == 0 ? flow->rates[0].rate : 0;
    sim_time until = duration;
    for (int i = 0; i < flow->rate_count && flow->rates[i].from < duration; i++) {
        if (flow->rates[i].rate != first) {
            until = flow->rates[i].rate < first ? 0 : time_min(until, flow->rates[i].from);
        }
    }
    return (int)(BACKLOG_READINGS * (double)until / (double)duration + 0.5);
}

static void find_groups(struct caveat_log *log) {
    const struct scenario *scenario = log->scenario;
    LOCAL_ARENA(scratch);
    bool *grouped = ARENA_NEW(&scratch, bool, scenario->thing_count);
    for (int first = 0; first < scenario->thing_count; first++) {
        if (grouped[first]) {
            continue;
        }
        const bool *linked =
            links_follow(scenario, log->links, first, ~0U, LINKS_BOTH_WAYS, &scratch);
        int steady = BACKLOG_READINGS;
        for (int i = first; i < scenario->thing_count; i++) {
            grouped[i] |= linked[i];
            log->groups[i] = linked[i] ? first : log->groups[i];
            if (linked[i] && scenario->things[i].kind == THING_FLOW) {
                steady =
                    MIN(steady, steady_readings_of(&scenario->things[i].flow, scenario->duration));
            }
        }
        log->steady_readings[first] = steady;
    }
}

struct caveat_log *caveat_log_open(const struct scenario *scenario, struct arena *arena) {
    int things = scenario->thing_count;
    struct caveat_log *log = ARENA_NEW(arena, struct caveat_log, 1);
    *log = (struct caveat_log){
        .scenario = scenario,
        .links = links_of(scenario, arena),
        .suffix_count = suffixes_of(scenario, arena).count,
        .groups = ARENA_NEW(arena, int, things),
        .steady_readings = ARENA_NEW(arena, int, things),
        .calm_readings = ARENA_NEW(arena, int, things),
        .backlogs = ARENA_NEW(arena, struct backlog_sums, things),
        .arena = arena,
    };
    log->turnouts = ARENA_NEW(arena, struct turnout *, log->suffix_count);
    find_groups(log);
    return log;
}

void caveat_log_watch(struct caveat_log *log, struct metric_address address) {
    if (!log->turnouts[address.suffix]) {
        log->turnouts[address.suffix] =
            ARENA_NEW(log->arena, struct turnout, log->scenario->thing_count);
    }
}

static void add_turnout(struct turnout *turnout, enum thing_kind kind, const double *totals) {
    turnout->active |= totals[TOTAL_REQUESTS] > 0 || totals[TOTAL_CALLS_BEGUN] > 0 ||
                       totals[TOTAL_LOAD] > 0 || totals[TOTAL_BUSY_TIME] > 0 ||
                       totals[TOTAL_LOOKUPS] > 0;
    if (kind == THING_FLOW || kind == THING_JOB) {
        turnout->asked += totals[TOTAL_REQUESTS];
        turnout->unserved += totals[TOTAL_REQUESTS] - totals[TOTAL_OK] - totals[TOTAL_DEGRADED];
    } else if (!isnan(totals[TOTAL_TURNED_AWAY])) {
        turnout->asked += totals[TOTAL_SAMPLES] + totals[TOTAL_TURNED_AWAY];
        turnout->unserved += totals[TOTAL_TURNED_AWAY];
    }
}

void caveat_log_add(struct caveat_log *log, const struct measurements *measurements) {
    int things = log->scenario->thing_count;
    for (int suffix = 0; suffix < log->suffix_count; suffix++) {
        for (int i = 0; log->turnouts[suffix] && i < things; i++) {
            const struct tally *tally = measurements_tally(measurements, i, suffix);
            if (tally) {
                add_turnout(&log->turnouts[suffix][i], log->scenario->things[i].kind,
                            tally->totals);
            }
        }
    }
    if (!measurements->backlogs) {
        return;
    }
    for (int i = 0; i < things; i++) {
        int *calm = &log->calm_readings[log->groups[i]];
        *calm = MIN(log->groups[i] == i ? log->steady_readings[i] : *calm,
                    measurements->backlogs[i].calm_readings);
    }
    for (int i = 0; i < things; i++) {
        backlog_sums_add(&log->backlogs[i], &measurements->backlogs[i],
                         log->calm_readings[log->groups[i]], log->arena);
    }
}

static const struct turnout *turnout_of(const struct caveat_log *log, int thing, int suffix) {
    return &log->turnouts[suffix][thing];
}

static bool could_be_reached(const struct caveat_log *log, struct metric_address address,
                             struct arena *scratch) {
    const bool *sources =
        links_follow(log->scenario, log->links, address.thing,
                     LINK_WAITS | LINK_ENQUEUES | LINK_RUNS_ON, LINKS_BACKWARD, scratch);
    bool any = false;
    for (int i = 0; i < log->scenario->thing_count; i++) {
        any |= sources[i] && turnout_of(log, i, address.suffix)->active;
    }
    return any;
}

static bool limits_waiting(const struct thing *thing) {
    switch (thing->kind) {
    case THING_POOL:
        return thing->capacity.backlog != UNLIMITED || thing->capacity.has_backlog_wait;
    case THING_JOB:
        return thing->job.retry_until != TIME_NEVER;
    case THING_CACHE:
        return false;
    case THING_LOCK:
        return thing->lock.wait != TIME_NEVER;
    default:
        return thing->policy.options.timeout != TIME_NEVER ||
               thing->policy.options.total_timeout != TIME_NEVER ||
               (thing->policy.bulkhead.max != UNLIMITED &&
                thing->policy.bulkhead.wait != TIME_NEVER) ||
               (thing->kind == THING_PROVIDER && thing->capacity.backlog != UNLIMITED);
    }
}

/* Whether a longer wait for the thing could change how a request ends, and not only when. */
static bool wait_can_fail(const struct caveat_log *log, int thing, struct arena *scratch) {
    const bool *waiters = links_follow(log->scenario, log->links, thing, LINK_WAITS | LINK_RUNS_ON,
                                       LINKS_BACKWARD, scratch);
    bool any = false;
    for (int i = 0; i < log->scenario->thing_count; i++) {
        any |= waiters[i] && limits_waiting(&log->scenario->things[i]);
    }
    for (int i = 0; i < log->links.count; i++) {
        any |= log->links.items[i].has_timeout && waiters[log->links.items[i].to];
    }
    return any;
}

static bool is_about_waiting(const struct metric *metric) {
    return metric_is_latency(metric) || metric->needs_target || metric->total == TOTAL_COMPLETED ||
           metric->total == TOTAL_PEAK_BACKLOG || metric->total == TOTAL_ON_TIME ||
           metric->total == TOTAL_HEDGES || metric->total == TOTAL_CANCELLED;
}

/* What arrives, and the work that it brings, do not depend on how long anybody waits. */
static bool is_about_traffic(const struct metric *metric) {
    return metric->total == TOTAL_BUSY_TIME || metric->total == TOTAL_CPU_TIME ||
           (metric->form == FORM_TOTAL && metric->total == TOTAL_REQUESTS);
}

static void find_unsettled(const struct caveat_log *log, struct metric_address address,
                           struct caveats *caveats, struct arena *scratch, struct arena *arena) {
    const struct scenario *scenario = log->scenario;
    unsigned kinds =
        LINK_WAITS | LINK_RUNS_ON | (address.metric->total == TOTAL_COMPLETED ? LINK_ENQUEUES : 0);
    const bool *needed =
        links_follow(scenario, log->links, address.thing, kinds, LINKS_FORWARD, scratch);
    /* A backlog that keeps growing ends up holding every worker of those who wait for it. */
    const bool *exposed = links_follow(scenario, log->links, address.thing, kinds | LINK_CROWDS,
                                       LINKS_FORWARD, scratch);
    /* Pools come first among the things, and their backlog is often another's doing. */
    for (int i = scenario->thing_count - 1; !is_about_traffic(address.metric) && i >= 0; i--) {
        struct settling settling =
            exposed[i] ? settling_of(&log->backlogs[i], scenario) : (struct settling){0};
        bool growing = settling.state == BACKLOG_GROWING;
        if (growing || (settling.state == BACKLOG_FILLING && needed[i] &&
                        (is_about_waiting(address.metric) || wait_can_fail(log, i, scratch)))) {
            const char *name = scenario->things[i].name;
            if (caveats->unsettled && (caveats->shortfall == 0 || settling.shortfall > 0)) {
                continue;
            }
            caveats->shortfall = settling.shortfall;
            caveats->unsettled = arena_printf(
                arena,
                "the backlog of %s was still %s, with no fault or change of rate to explain it, so "
                "a longer run would show longer waits; try `warmup: %s` and `duration: %s`, and if "
                "it has not settled then, %s is overloaded",
                name, growing ? "growing" : "filling", format_time(settling.warmup, scratch),
                format_time(settling.duration, scratch), name);
        }
    }
}

void caveat_log_read(const struct caveat_log *log, struct metric_address address,
                     struct caveats *caveats, struct arena *arena) {
    LOCAL_ARENA(scratch);
    const struct turnout *turnout = turnout_of(log, address.thing, address.suffix);
    caveats->unserved = turnout->asked > 0 ? estimate_round(turnout->unserved / turnout->asked) : 0;
    caveats->unseen = !could_be_reached(log, address, &scratch);
    find_unsettled(log, address, caveats, &scratch, arena);
}
