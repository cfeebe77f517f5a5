#include "lab/spec/fan_out.h"

#include <math.h>

#include "lab/spec/links.h"
#include "lab/spec/time_types.h"

/* Retrying until it works is a sound policy where each attempt takes time, for the clock ends it.
 * Such a loop counts as this many attempts, so that only loops within loops pass the limit. */
enum { PACED_ATTEMPTS = 100 };
#define PACED_SECONDS 0.001

/* Keeps sums and products finite, so that a chance of 0 still cancels them. */
#define COUNTLESS 1e100

/* Of a step or a list of them, on average and without queueing. */
struct cost {
    double steps;
    double seconds;
    double failure; /* the chance of it */
};

struct walk {
    const struct scenario *scenario;
    struct cost *costs; /* of each flow's and job's steps */
    bool *known;
};

static struct cost cost_of_list(struct walk *walk, struct step_list list);

static struct cost cost_of_thing(struct walk *walk, int thing) {
    if (!walk->known[thing]) {
        walk->costs[thing] = cost_of_list(walk, walk->scenario->things[thing].steps);
        walk->known[thing] = true;
    }
    return walk->costs[thing];
}

/* At most `most` attempts, `pause` apart and none later than `deadline`, until one succeeds. */
static struct cost repeated(struct cost once, double most, sim_time pause, sim_time deadline) {
    double period = once.seconds + time_seconds(pause);
    if (period > 0) {
        most = fmin(most, 1 + floor(time_seconds(deadline) / period));
    }
    double failure = pow(once.failure, most);
    double attempts = once.failure < 1 ? (1 - failure) / (1 - once.failure) : most;
    if (period >= PACED_SECONDS) {
        attempts = fmin(attempts, PACED_ATTEMPTS);
    }
    return (struct cost){attempts * (1 + once.steps), attempts * period - time_seconds(pause),
                         failure};
}

static struct cost cost_at_provider(const struct thing *provider, sim_time timeout) {
    const struct behaviour *usual = &provider->provider.behaviour;
    double hang = usual->hang;
    double errors = usual->errors;
    double late = random_time_share_from(&usual->latency, timeout);
    for (int i = 0; i < provider->fault_count; i++) {
        const struct fault *fault = &provider->faults[i];
        hang = fmax(hang, fault->effects & FAULT_HANG ? fault->behaviour.hang : 0);
        errors = fmax(errors, fault->effects & FAULT_ERRORS ? fault->behaviour.errors : 0);
        if (fault->effects & FAULT_LATENCY) {
            late = fmax(late, random_time_share_from(&fault->behaviour.latency, timeout));
        }
    }
    double answered = timeout == TIME_NEVER ? 1 : (1 - hang) * (1 - late);
    return (struct cost){0, time_seconds(random_time_scale(&usual->latency)),
                         1 - answered * (1 - errors)};
}

static struct cost cut_at(struct cost cost, sim_time timeout) {
    bool cut = timeout != TIME_NEVER && cost.seconds >= time_seconds(timeout);
    return cut ? (struct cost){cost.steps, time_seconds(timeout), 1} : cost;
}

static sim_time last_pause(struct time_list backoff) {
    return backoff.times[backoff.count - 1];
}

static struct cost cost_of_call(struct walk *walk, const struct step *step) {
    const struct thing *target = &walk->scenario->things[step->thing];
    sim_time timeout = step->options.timeout;
    struct cost once = target->kind == THING_PROVIDER
                           ? cost_at_provider(target, timeout)
                           : cut_at(cost_of_thing(walk, step->thing), timeout);
    const struct retry *retry = step->options.retry;
    if (!retry || retry->budget) { /* requests share a budget, so it adds little to each */
        return repeated(once, 1, 0, TIME_NEVER);
    }
    if (retry->hedges) {
        return (struct cost){retry->attempts * (1 + once.steps), once.seconds, once.failure};
    }
    return repeated(once, retry->attempts, last_pause(retry->backoff),
                    time_min(retry->deadline, step->options.total_timeout));
}

static struct cost cost_of_dispatch(struct walk *walk, int thing) {
    const struct job *job = &walk->scenario->things[thing].job;
    struct cost once = cut_at(cost_of_thing(walk, thing), job->timeout);
    /* A worker takes time to pick a job up, which paces even one that does nothing. */
    once.seconds = fmax(once.seconds, PACED_SECONDS);
    struct cost all = repeated(once, fmin(job_tries(job), job->max_exceptions),
                               last_pause(job->backoff), job->retry_until);
    return (struct cost){.steps = all.steps};
}

/* Whatever load can make refuse is taken to refuse. */
static struct cost cost_of_step(struct walk *walk, const struct step *step) {
    const struct thing *things = walk->scenario->things;
    switch (step->kind) {
    case STEP_WORK:
    case STEP_CPU:
        return (struct cost){1, time_seconds(random_time_scale(&step->work)), 0};
    case STEP_CALL:
        return cost_of_call(walk, step);
    case STEP_ENQUEUE:
        return cost_of_dispatch(walk, step->thing);
    case STEP_LOCK: {
        struct cost inner = cost_of_list(walk, step->inner);
        return (struct cost){1 + inner.steps, inner.seconds,
                             things[step->thing].lock.wait == TIME_NEVER ? inner.failure : 1};
    }
    case STEP_CACHE:
    case STEP_GROUP:
    case STEP_ONE_OF:
    case STEP_PARALLEL: {
        struct cost inner = cost_of_list(walk, step->inner);
        return (struct cost){1 + inner.steps, step->kind == STEP_PARALLEL ? 0 : inner.seconds,
                             inner.failure};
    }
    case STEP_END:
        return (struct cost){1, 0, step->end == END_FAILED};
    case STEP_LIMIT:
    case STEP_REQUIRE_CLOSED:
        break;
    }
    return (struct cost){1, 0, 1};
}

/* Every step and every fallback counts, as though those before it had let it run. */
static struct cost cost_of_list(struct walk *walk, struct step_list list) {
    struct cost total = {0};
    for (int i = 0; i < list.count; i++) {
        const struct step *step = &list.steps[i];
        struct cost cost = cost_of_step(walk, step);
        if (step->has_fallback) {
            struct cost fallback = cost_of_list(walk, step->fallback);
            cost.steps += fallback.steps;
            cost.seconds += cost.failure * fallback.seconds;
            cost.failure *= fallback.failure;
        }
        double times = (step->times.least + step->times.most) / 2.0;
        total.steps = fmin(total.steps + times * step->chance * cost.steps, COUNTLESS);
        total.seconds = fmin(total.seconds + times * step->chance * cost.seconds, COUNTLESS);
        total.failure = 1 - (1 - total.failure) * pow(1 - step->chance * cost.failure, times);
    }
    return total;
}

int fan_out_widest(const struct scenario *scenario, double *steps) {
    LOCAL_ARENA(scratch);
    struct walk walk = {scenario, ARENA_NEW(&scratch, struct cost, scenario->thing_count),
                        ARENA_NEW(&scratch, bool, scenario->thing_count)};
    int widest = NO_THING;
    *steps = 0;
    for (int i = 0; i < scenario->thing_count; i++) {
        const struct thing *thing = &scenario->things[i];
        if (!thing_has_users(thing)) {
            continue;
        }
        /* Its users call it, under its own timeout and retries. */
        struct step call = {.kind = STEP_CALL, .thing = i, .options = thing->policy.options};
        double own = cost_of_call(&walk, &call).steps;
        if (own > *steps) {
            widest = i;
            *steps = own;
        }
    }
    return widest;
}
