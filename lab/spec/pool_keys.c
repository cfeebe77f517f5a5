/* Pools and providers: the things that have workers and faults. */
#include <glib.h>
#include <inttypes.h>
#include <string.h>

#include "lab/spec/arrays.h"
#include "lab/spec/caps.h"
#include "lab/spec/policy.h"
#include "lab/spec/scenario_keys.h"
#include "lab/spec/time_types.h"

#define THING(field) offsetof(struct thing, field)

static const struct key waiting_rows[] = {
    {"backlog", &type_count, THING(capacity.backlog), "unlimited",
     "How many requests or calls may wait for a worker, on each server. Any more are turned away",
     .flags = KEY_OR_NONE},
    {"backlog_wait", &type_time, THING(capacity.backlog_wait), "none",
     "How long one may wait for a worker before it is answered overloaded", .flags = KEY_OR_NONE},
    {"order", &type_choice, THING(capacity.order), "fifo",
     "Whether the one that has waited longest goes next, or the newest",
     .choices = (const char *const[]){"fifo", "lifo", NULL}},
    {"drop_abandoned", &type_bool, THING(capacity.drop_abandoned), "false",
     .help = "Whether one that waits for a worker is skipped once its caller has left"},
    {"stop_abandoned", &type_bool, THING(capacity.stop_abandoned), "false",
     .help =
         "Whether running work also stops at once when its caller leaves, and frees its worker"},
    {0},
};

static void check_waiting(struct mapping *mapping, void *target) {
    (void)mapping;
    struct capacity *capacity = &((struct thing *)target)->capacity;
    capacity->has_backlog_wait = capacity->backlog_wait != TIME_NEVER;
}

const struct key_table waiting_keys = {
    "backlog", "a backlog", "You write these keys on a provider, or on a pool without `queues`.",
    .keys = waiting_rows, .check = check_waiting};

static const struct node *read_queues(const struct place *place, const struct key *key,
                                      void *field) {
    struct pool *pool = field;
    struct place list = place_as_list(place);
    if (list.node->count == 0) {
        return place_fail(place, "lists no queue; write it like [default]");
    }
    if (!place_at_most(&list, MAX_QUEUES, "queues")) {
        return NULL;
    }
    void *items = NULL;
    const struct node *in_force =
        keys_read_list(&list, key, type_text.read, sizeof(const char *), &items);
    if (!in_force) {
        return NULL;
    }
    pool->queue_count = list.node->count;
    pool->queues = items;
    for (int i = 0; i < pool->queue_count; i++) {
        if (index_of_text(pool->queues, i, pool->queues[i]) >= 0) {
            return place_fail(place, "lists %s twice; keep one of them", pool->queues[i]);
        }
    }
    return in_force;
}

static const struct key_type type_queues = {
    "list of names", "{'type': ['array', 'string'], 'items': {'type': ['string', 'number']}}",
    read_queues};

static const struct key pool_rows[] = {
    {"servers", &type_count, THING(capacity.servers), "1",
     "How many servers there are. Each has its own workers, backlog, bulkheads and retry budgets",
     .lowest = 1, .highest = MAX_SERVERS},
    {"workers", &type_count, THING(capacity.workers), NULL,
     "How many requests or jobs one server runs at once", .flags = KEY_REQUIRED | KEY_OR_NONE,
     .lowest = 1, .highest = MAX_WORKERS},
    {"faults", &type_faults, 0, NULL, "Times when its servers are slow, fail or have fewer workers",
     .table = &pool_fault_keys},
    {"queues", &type_queues, THING(pool), NULL,
     .help = "The job queues that it works on, the most urgent first. A pool with queues runs only "
             "jobs"},
    {"policy", &type_policy, 0, NULL,
     "Laravel's settings, for the keys not written here or on its jobs", .flags = KEY_UNSTORED,
     .table = &policy_file_keys},
    /* The rest are for job workers alone. */
    {"sleep", &type_time, THING(pool.sleep), "3s",
     "How long a job worker sleeps when it finds no job; from 1s on, in whole seconds. With 0 it "
     "wakes as soon as a job is due",
     .flags = KEY_WHOLE_FROM_ONE},
    {"pickup", &type_time, THING(pool.pickup), "1ms",
     .help = "The time that a job worker spends on taking each job, before the job's steps"},
    {"retry_after", &type_time, THING(pool.retry_after), "90s",
     "How long after the start of the second in which a job was taken it is handed out again, even "
     "if it is still running",
     .flags = KEY_POSITIVE},
    {"store", &type_store, THING(pool.store), "none",
     "The provider that holds its queues. Each dispatch, each look and each job's end call it once",
     .flags = KEY_OR_NONE},
    {"restart", &type_time, THING(pool.restart), "0s",
     .help = "How long a job worker is away after its job was killed or its store failed it"},
    {"start_retries", &type_count, THING(pool.start_retries), "unlimited",
     "How many times in a row a job worker may exit within 1s of its start, before it is given up "
     "on. Supervisor's default is 3",
     .flags = KEY_OR_NONE},
    {0},
};

static void check_size(struct mapping *mapping, const struct thing *pool, int most) {
    int workers = pool->capacity.workers == UNLIMITED ? 0 : pool->capacity.workers;
    for (int i = 0; i < pool->fault_count; i++) {
        workers = MAX(workers, pool->faults[i].workers);
    }
    int64_t total = (int64_t)workers * capacity_most_servers(&pool->capacity);
    if (total > most) {
        mapping_fail(mapping, "workers", "%" PRId64 " on all servers are too many; the limit is %d",
                     total, most);
    }
}

static void check_pool(struct mapping *mapping, void *target) {
    const struct thing *thing = target;
    if (!thing->pool.queue_count) {
        for (const struct key *key = key_find(&pool_keys, "sleep"); key->name; key++) {
            mapping_drop(mapping, key->name, "on a pool without queues");
        }
        check_size(mapping, thing, MAX_POOL_WORKERS);
        return;
    }
    const char *why = "on job workers, which take from their queues";
    for (const struct key *key = waiting_keys.keys; key->name; key++) {
        mapping_drop(mapping, key->name, why);
    }
    mapping_drop(mapping, "balance", why);
    for (const struct key *key = balancing_keys.keys + 1; key->name; key++) {
        mapping_refuse(mapping, key->name, why);
    }
    for (int i = 0; i < thing->fault_count; i++) {
        if (thing->faults[i].effects & (FAULT_HANG | FAULT_ERRORS | FAULT_DOWN)) {
            mapping_fail(mapping, "faults",
                         "job workers cannot err, hang or be down; use workers: 0 to stop them");
            break;
        }
    }
    if (thing->pool.store == NO_THING) {
        mapping_drop(mapping, "start_retries", "without a store, whose failure ends a worker");
    }
    if (thing->capacity.workers == UNLIMITED) {
        mapping_fail(mapping, "workers", "job workers cannot be unlimited; give their number");
    }
    check_size(mapping, thing, MAX_WORKERS);
}

const struct key_table pool_keys = {"pool",
                                    "a pool",
                                    "A pool is a group of servers with workers. A request or a job "
                                    "holds one worker from its first step to its last.",
                                    pool_rows,
                                    {&balancing_keys, &waiting_keys, &sizing_keys},
                                    .check = check_pool};

static const struct key provider_rows[] = {
    {"latency", &type_random_time, THING(provider.behaviour.latency), NULL,
     "How long it takes to answer a call, whether with a success or with an error",
     .flags = KEY_REQUIRED},
    {"latency_per_call", &type_time, THING(provider.latency_per_call), "0s",
     .help =
         "Extra latency for each call that is in service when a call starts, including that call"},
    {"network", &type_random_time, THING(provider.network), "0s",
     .help = "The time that a call takes to reach it. The answer takes such a time again"},
    {"hang", &type_share, THING(provider.behaviour.hang), "0%",
     .help = "The share of calls that are never answered"},
    {"errors", &type_errors, THING(provider.behaviour), "0%",
     .help = "The share of the answered calls that get an error"},
    {"error_latency", &type_random_time, THING(provider.behaviour.error_latency), NULL,
     .help = "How long an error takes to serve. The default is latency"},
    {"retry_after", &type_retry_after, THING(provider.behaviour.retry_after), "none",
     "What each of its errors says about when to come back", .flags = KEY_OR_NONE},
    {"limit", &type_thing, THING(provider.limit), NULL, .things = 1U << THING_LIMIT,
     .help = "A limit that each call takes from on arrival. Without room the answer is throttled"},
    {"cost", &type_number, THING(provider.cost), "0",
     .help =
         "The price of each attempt that it serves without error, even after the caller has left"},
    {"repeat_failures", &type_share, THING(provider.behaviour.repeat_failures), "0%",
     .help = "The share of user requests whose attempts all fail or succeed alike, so that "
             "retrying does not help"},
    {"servers", &type_count, THING(capacity.servers), "1",
     "How many servers there are. Each has its own workers, backlog and latency_per_call",
     .lowest = 1, .highest = MAX_SERVERS},
    {"workers", &type_count, THING(capacity.workers), "unlimited",
     "How many calls one server serves at once. With 0 it serves none", .flags = KEY_OR_NONE,
     .highest = MAX_WORKERS},
    {"moves_money", &type_bool, THING(provider.moves_money), "false",
     .help = "Whether a call that is served without error commits a charge, even if its caller has "
             "left"},
    {"hung_commits", &type_share, THING(provider.hung_commits), "100%",
     .help = "With moves_money, the share of hung calls that commit a charge too"},
    {"faults", &type_faults, 0, NULL, "Times when it is slower, fails more or has fewer workers",
     .table = &provider_fault_keys},
    {"error_commits", &type_share, THING(provider.error_commits), "0%",
     .help = "With moves_money, the share of the errors that it serves that commit all the same"},
    {"timeout", &type_time, THING(policy.options.timeout), "30s",
     "How long a caller waits for each attempt", .flags = KEY_POSITIVE | KEY_OR_NONE},
    {0},
};

static void check_provider(struct mapping *mapping, void *target) {
    struct thing *thing = target;
    check_size(mapping, thing, MAX_POOL_WORKERS);
    thing->provider.has_limit = mapping_has(mapping, "limit");
    thing->provider.behaviour.has_error_latency = mapping_has(mapping, "error_latency");
    mapping_drop_unless(mapping, "error_commits", "moves_money");
    mapping_drop_unless(mapping, "hung_commits", "moves_money");
}

const struct key_table provider_keys = {
    "provider",
    "a provider",
    "A provider is an outside dependency, such as a payment service or a database.",
    provider_rows,
    {&balancing_keys, &waiting_keys, &policy_keys, &sizing_keys},
    .check = check_provider};
