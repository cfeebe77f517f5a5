#include "models/traffic.h"

#include "models/request.h"
#include "models/station.h"
#include "models/steps.h"
#include "models/visit.h"
#include "sim/random.h"

enum draw { DRAW_THINK, DRAW_NEXT_REQUEST };

/* Arrivals are drawn in batches: in one tight loop the draws overlap, and no event waits for one.
 */
enum { BATCH = 32 };

struct arrival {
    uint64_t key;
    sim_time gap; /* until the next, at the present rate */
};

struct source {
    struct event arrival;
    struct actor *flow;
    int64_t requests;
    const struct op *user_program; /* null while arrivals need no task for their user */
    struct server users;           /* they count as one calling server */

    /* A gap is drawn as at 1/s, and stretched over the schedule. */
    const struct quantile_table *gaps;
    int next_change;
    sim_time rate_ends;
    double rate;
    double stretch;              /* 1 / rate */
    struct arrival batch[BATCH]; /* by the request's number, modulo its size */
    struct distribution think;
};

static void become_user(struct task *task, struct source *source) {
    task->op = source->user_program;
    task->server = &source->users;
    task->user_attempt = NO_USER_WAITING;
}

static void change_rate(const struct run *run, struct source *source) {
    const struct flow *flow = &source->flow->thing->flow;
    source->rate = flow->rates[source->next_change++].rate * run->scenario->traffic;
    source->stretch = source->rate > 0 ? 1 / source->rate : 0;
    source->rate_ends =
        source->next_change < flow->rate_count ? flow->rates[source->next_change].from : TIME_NEVER;
}

static double unit_gap(const struct source *source, uint64_t key) {
    return (double)quantile_table_look_up(source->gaps, key);
}

/* The batch in which the latest request lies. */
EVENT_HOT static void draw_batch(struct source *source) {
    uint64_t first = (uint64_t)source->requests / BATCH * BATCH;
    for (int i = 0; i < BATCH; i++) {
        uint64_t key = random_bits(source->flow->key, first + i);
        source->batch[i] =
            (struct arrival){key, time_round(unit_gap(source, key) * source->stretch)};
    }
}

__attribute__((noinline)) static void set_arrival_past_change(struct run *run,
                                                              struct source *source, uint64_t key) {
    double gap = unit_gap(source, key);
    sim_time from = run_now(run);
    while (source->rate_ends != TIME_NEVER) {
        double used = (double)(source->rate_ends - from) * source->rate;
        gap = gap > used ? gap - used : 0;
        from = source->rate_ends;
        change_rate(run, source);
        sim_time at = from + time_round(gap * source->stretch);
        if (source->rate > 0 && at < source->rate_ends) {
            event_queue_set(&run->queue, &source->arrival, at);
            draw_batch(source);
            return;
        }
    }
}

EVENT_HOT static void arrive(struct run *run, struct event *event) {
    struct source *source = CONTAINER_OF(event, struct source, arrival);
    uint64_t place = (uint64_t)++source->requests % BATCH;
    if (place == 0) {
        draw_batch(source);
    }
    uint64_t key = source->batch[place].key;
    sim_time next = run_now(run) + source->batch[place].gap;
    if (next < source->rate_ends) {
        event_queue_set_recurring(&run->queue, &source->arrival, next);
    } else {
        set_arrival_past_change(run, source, key);
    }
    enum role role = source->user_program ? ROLE_USER : ROLE_UNGUARDED_REQUEST;
    struct task *task = task_create(run, role, source->flow, key, run->counting);
    task->number = source->requests;
    if (role == ROLE_USER) {
        become_user(task, source);
        steps_run(run, task);
    } else {
        request_start_unguarded(run, task);
    }
}

static void thought(struct run *run, struct event *event) {
    struct task *thinker = task_of(event);
    struct actor *flow = thinker->actor;
    uint64_t key = thinker->key;
    task_destroy(run, thinker);
    struct task *user = task_create(run, ROLE_USER, flow, key, run->counting);
    user->number = ++flow->source->requests;
    become_user(user, flow->source);
    steps_run(run, user);
}

/* Thinking is a task of its own, which is not counted and so keeps no run going. */
static void think(struct run *run, struct actor *flow, uint64_t key) {
    struct task *thinker = task_create(run, ROLE_USER, flow, key, false);
    task_wait(run, thinker, time_max(distribution_draw(&flow->source->think, key, DRAW_THINK), 1),
              thought);
}

__attribute__((noinline)) void traffic_user_done(struct run *run, struct task *user) {
    struct actor *flow = user->actor;
    uint64_t key = user->key;
    task_destroy(run, user);
    if (flow->thing->flow.users > 0) {
        think(run, flow, random_bits(key, DRAW_NEXT_REQUEST));
    }
}

static bool has_call_policy(const struct thing *flow) {
    const struct call_policy *policy = &flow->policy;
    return policy->options.timeout != TIME_NEVER || policy->options.retry ||
           policy->options.idempotency_key || policy->breaker || policy->bulkhead.max != UNLIMITED;
}

void traffic_start(struct run *run, struct actor *flow) {
    const struct flow *settings = &flow->thing->flow;
    if (settings->users == 0 && settings->rate_count == 0) {
        return;
    }
    struct source *source = ARENA_NEW(&run->arena, struct source, 1);
    flow->source = source;
    source->flow = flow;
    source->users.caller = (struct caller){.pool = NO_THING, .worker = -1};
    if (settings->users > 0 || has_call_policy(flow->thing)) {
        source->user_program = program_for_users(run, flow);
    }
    if (settings->users > 0) {
        source->think = run_distribution(run, &settings->think);
        for (int user = 0; user < settings->users; user++) {
            think(run, flow, random_bits(flow->key, (uint64_t)user));
        }
        return;
    }
    static const struct random_time one_second = {.kind = RANDOM_EXPONENTIAL, .time = TIME_SECOND};
    source->gaps = run_distribution(run, &one_second).table;
    source->arrival.fire = arrive;
    source->rate_ends = settings->rates[0].from;
    set_arrival_past_change(run, source, random_bits(flow->key, 0));
}
