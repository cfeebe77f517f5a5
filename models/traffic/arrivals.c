#include "models/traffic/arrivals.h"

#include "models/client/upstream.h"
#include "models/server/flow.h"
#include "models/traffic/users.h"

/* Arrivals are drawn in batches: in one tight loop the draws overlap, and no event waits for one.
 */
enum { BATCH = 64 };

struct source {
    struct event arrival;
    struct component *flow;
    struct balancer *balancer; /* the pool's, unless the requests need a caller */
    struct direct_flow direct;
    struct users users;

    /* A gap is drawn as at 1/s, and stretched over the schedule. */
    const struct quantile_table *gaps;
    int next_change;
    int64_t sent_at_rate; /* of even arrivals, since the rate last changed */
    sim_time rate_ends;
    double rate;
    double stretch; /* 1 / rate */
    /* By the request's number, modulo their size. A gap lasts until the next, at the present rate.
     */
    struct arrival batch[BATCH];
    sim_time gap[BATCH];
};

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
    uint64_t first = (uint64_t)source->users.requests / BATCH * BATCH;
    uint64_t flow_key = source->flow->key;
    for (int i = 0; i < BATCH; i++) {
        source->batch[i].key = random_bits(flow_key, first + i);
        source->gap[i] = time_round(unit_gap(source, source->batch[i].key) * source->stretch);
    }
    const struct op op = source->direct.first;
    for (int i = 0; op.kind == OP_DRAWN_WORK && i < BATCH; i++) {
        source->batch[i].work = op_draw_work(&op, source->batch[i].key);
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

/* Returns its place in the batch. */
static inline uint64_t next_request(struct source *source) {
    uint64_t place = (uint64_t)++source->users.requests % BATCH;
    if (RARELY(place == 0)) {
        draw_batch(source);
    }
    return place;
}

static inline void send(struct run *run, struct source *source, const struct arrival *arrival) {
    if (USUALLY(source->balancer)) {
        direct_flow_serve(run, &source->direct, balancer_choose(source->balancer, arrival->key),
                          arrival, source->users.requests);
    } else {
        users_send_one(run, &source->users, arrival->key);
    }
}

void arrival_due(struct run *run, struct event *event) {
    struct source *source = CONTAINER_OF(event, struct source, arrival);
    uint64_t place = next_request(source);
    sim_time next = run_now(run) + source->gap[place];
    if (RARELY(next >= source->rate_ends)) {
        set_arrival_past_change(run, source, source->batch[place].key);
    } else {
        event_queue_set_recurring(&run->queue, &source->arrival, next);
    }
    send(run, source, &source->batch[place]);
}

/* Each is placed from the start of its rate, so that roundings do not add up. */
static void set_even_arrival(struct run *run, struct source *source) {
    const struct flow *flow = &source->flow->thing->flow;
    for (;;) {
        if (source->rate > 0) {
            sim_time at =
                flow->rates[source->next_change - 1].from +
                time_round((double)source->sent_at_rate * (double)TIME_SECOND / source->rate);
            if (at < source->rate_ends) {
                event_queue_set(&run->queue, &source->arrival, at);
                return;
            }
        }
        if (source->rate_ends == TIME_NEVER) {
            return;
        }
        change_rate(run, source);
        source->sent_at_rate = 0;
    }
}

static void arrive_evenly(struct run *run, struct event *event) {
    struct source *source = CONTAINER_OF(event, struct source, arrival);
    source->sent_at_rate++;
    set_even_arrival(run, source);
    send(run, source, &source->batch[next_request(source)]);
}

static bool has_call_policy(const struct thing *flow) {
    const struct call_policy *policy = &flow->policy;
    return policy->options.timeout != TIME_NEVER || policy->options.total_timeout != TIME_NEVER ||
           policy->options.retry || policy->options.idempotency_key || policy->breaker ||
           bulkhead_applies(&policy->bulkhead) || policy->rate_limit.per;
}

void arrivals_start(struct run *run, struct component *flow) {
    const struct flow *settings = &flow->thing->flow;
    if (settings->users == 0 && settings->rate_count == 0) {
        return;
    }
    struct source *source = ARENA_NEW(&run->arena, struct source, 1);
    users_init(&source->users, flow);
    if (settings->users > 0) {
        users_start(run, &source->users);
        return;
    }
    static const struct random_time one_second = {.kind = RANDOM_EXPONENTIAL, .time = TIME_SECOND};
    source->flow = flow;
    struct balancer *balancer = &flow->runs_on->shared->balancer;
    if (!has_call_policy(flow->thing) && balancer_needs_no_caller(balancer)) {
        source->balancer = balancer;
        direct_flow_init(run, &source->direct, flow);
    }
    source->gaps = run_distribution(run, &one_second).table;
    source->rate_ends = settings->rates[0].from;
    if (settings->arrivals == ARRIVALS_EVEN) {
        source->arrival.fire = arrive_evenly;
        draw_batch(source);
        set_even_arrival(run, source);
    } else {
        source->arrival.fire = arrival_due;
        set_arrival_past_change(run, source, random_bits(flow->key, 0));
    }
}
