#include "models/shared/cache.h"

#include "models/client/upstream.h"
#include "models/server/faults.h"
#include "models/shared/cache_table.h"

struct cache_miss {
    struct task task;
    struct component *cache;
    struct cache_table *table;
    int key;
    struct cache_entry *entry; /* with `coalesce`, while it is the filler or waits for that */
    struct list waiting;       /* for this one */
    struct result outcome;     /* of the one that it waited for */
};

void cache_open(struct run *run, struct component *cache) {
    const struct cache *settings = &cache->thing->cache;
    cache->cache = ARENA_NEW(&run->arena, struct cache_state, 1);
    cache->cache->ttl = run_distribution(run, &settings->ttl);
}

/* Made at first use, since a run of one part of a large system leaves most caches alone. */
static const struct zipf *keys_of(struct run *run, struct component *cache) {
    if (RARELY(!cache->cache->keys.bands)) {
        const struct cache *settings = &cache->thing->cache;
        cache->cache->keys = zipf_create(settings->keys, settings->skew, &run->arena);
    }
    return &cache->cache->keys;
}

static bool is_down(const struct component *cache) {
    return cache->faults && (cache->faults->effects & FAULT_DOWN);
}

/* For values that expired less than `age` ago. */
static struct cache_horizon horizon_of(const struct run *run, const struct component *cache,
                                       sim_time age) {
    return (struct cache_horizon){run_now(run) - age, cache->faults ? cache->faults->flushes : 0};
}

static struct cache_entry *enter(struct run *run, const struct cache_miss *miss) {
    struct cache_horizon horizon = horizon_of(run, miss->cache, miss->cache->thing->cache.stale);
    return cache_table_enter(miss->table, miss->key, horizon, &run->arena);
}

static void record(struct run *run, const struct cache_miss *miss, enum cache_use use) {
    record_cache_use(&run->recorder, scope_origin(run, &miss->task.scope), miss->cache->stats, use,
                     miss->key);
}

/* Ends the step as the steps of `miss` did, unless a stale value serves. */
static struct task *conclude(struct run *run, struct cache_miss *miss,
                             const struct result *result) {
    sim_time stale = miss->cache->thing->cache.stale;
    if (result->failure && !result->ends && stale > 0 && !is_down(miss->cache) &&
        cache_entry_serves(cache_table_find(miss->table, miss->key),
                           horizon_of(run, miss->cache, stale))) {
        record(run, miss, CACHE_SERVES_STALE);
        result = &result_degraded;
        trail_fall_back(&miss->task.scope.context->origin.trail);
    }
    return task_return(run, &miss->task, result);
}

static void take_outcome(struct run *run, struct event *event) {
    struct cache_miss *miss = SCOPE_AS(struct cache_miss, event);
    struct result outcome = miss->outcome;
    task_run(run, conclude(run, miss, &outcome));
}

static void take_over(struct run *run, struct event *event) {
    record(run, SCOPE_AS(struct cache_miss, event), CACHE_FILLS);
    task_resume(run, event);
}

/* Null if nobody waits for the filler. */
static struct cache_miss *wake_first(struct run *run, struct cache_miss *filler,
                                     event_handler *then) {
    if (!filler->waiting.first) {
        return NULL;
    }
    struct scope *scope = CONTAINER_OF(list_take_first(&filler->waiting), struct scope, place);
    record_queueing(filler->cache->stats, -1);
    event_queue_cancel(&run->queue, &scope->event);
    if (!run_is_closing(run)) {
        scope_soon(run, scope, then);
    }
    return SCOPE_AS(struct cache_miss, scope);
}

static void share_outcome(struct run *run, struct cache_miss *filler, const struct result *result) {
    for (struct cache_miss *next; (next = wake_first(run, filler, take_outcome));) {
        next->entry = NULL;
        next->outcome = *result;
        const struct trail *theirs = &filler->task.scope.context->origin.trail;
        struct trail *own = &next->task.scope.context->origin.trail;
        own->failure = result->failure ? theirs->failure : own->failure;
        own->fallback =
            own->fallback || result->outcome != OUTCOME_DEGRADED ? own->fallback : theirs->fallback;
    }
}

static void give_up_key(struct run *run, struct cache_miss *filler) {
    struct cache_miss *next = filler->entry->filler = wake_first(run, filler, take_over);
    if (next) {
        next->waiting = filler->waiting;
    } else {
        filler->cache->cache->keys_held--;
    }
}

static void release(struct run *run, struct scope *scope, enum cancellation why) {
    (void)why;
    struct cache_miss *miss = SCOPE_AS(struct cache_miss, scope);
    if (miss->entry && miss->entry->filler == miss) {
        give_up_key(run, miss);
    } else if (miss->entry) {
        list_remove(&miss->entry->filler->waiting, &scope->place);
        record_queueing(miss->cache->stats, -1);
    }
}

static void store(struct run *run, const struct cache_miss *miss) {
    const struct op *op = SCOPE_AS(struct task, miss->task.scope.parent)->op;
    struct cache_entry *entry = enter(run, miss);
    entry->expires =
        run_now(run) + distribution_draw(&miss->cache->cache->ttl, miss->task.key, ~op->key);
    entry->flushes = horizon_of(run, miss->cache, 0).flushes;
}

static struct task *end_fill(struct run *run, struct task *task, const struct result *result) {
    struct cache_miss *miss = SCOPE_AS(struct cache_miss, task);
    if (!result->failure && !result->ends && !is_down(miss->cache)) {
        store(run, miss);
    }
    if (miss->entry) {
        if (!result->ends) {
            share_outcome(run, miss, result);
        }
        give_up_key(run, miss);
    }
    return conclude(run, miss, result);
}

static struct cache_table *table_of(struct run *run, struct component *cache, struct host *host) {
    struct upstream *upstream =
        cache->thing->cache.scope == SCOPE_SHARED ? cache->shared : upstream_of(run, host, cache);
    if (!upstream->cached) {
        upstream->cached = ARENA_NEW(&run->arena, struct cache_table, 1);
    }
    return upstream->cached;
}

/* Returns it, unless it has to wait for another. */
static struct task *fill_or_wait(struct run *run, struct cache_miss *miss) {
    struct cache_entry *entry = miss->entry =
        miss->cache->thing->cache.coalesces ? enter(run, miss) : NULL;
    if (entry && entry->filler) {
        record(run, miss, CACHE_WAITS);
        record_queueing(miss->cache->stats, 1);
        trail_enter(
            &miss->task.scope.context->origin.trail,
            cause_as(SCOPE_AS(struct task, miss->task.scope.parent)->op->cause, CAUSE_QUEUE),
            run_now(run));
        list_append(&entry->filler->waiting, &miss->task.scope.place);
        scope_wait(run, &miss->task.scope, TIME_NEVER, NULL);
        return NULL;
    }
    if (entry) {
        entry->filler = miss;
        miss->cache->cache->keys_held++;
    }
    record(run, miss, CACHE_FILLS);
    return &miss->task;
}

static int holds(const struct scope *scope) {
    const struct cache_miss *miss = SCOPE_AS(const struct cache_miss, scope);
    return miss->waiting.first ? miss->cache->stats->index : NO_THING;
}

EVENT_HOT struct task *cache_step(struct run *run, struct task *task) {
    static const struct task_kind kind = {
        {sizeof(struct cache_miss), .release = release, .holds = holds}, end_fill};
    struct component *cache = task->op->target;
    const struct context *context = task->scope.context;
    struct cache_table *table = table_of(run, cache, context->host);
    int key = zipf_draw(keys_of(run, cache), random_bits(context->user_key, cache->key));
    bool hits = !is_down(cache) &&
                cache_entry_serves(cache_table_find(table, key), horizon_of(run, cache, 0));
    record_cache_use(&run->recorder, scope_origin(run, &task->scope), cache->stats,
                     hits ? CACHE_HITS : CACHE_MISSES, key);
    if (hits) {
        return task_end_step(run, task, &result_ok);
    }
    struct cache_miss *miss =
        SCOPE_AS(struct cache_miss, task_open_child(run, &kind, task, task->op->inner));
    miss->cache = cache;
    miss->table = table;
    miss->key = key;
    miss->waiting = (struct list){0};
    return fill_or_wait(run, miss);
}
