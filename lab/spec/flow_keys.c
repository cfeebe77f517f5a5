/* Flows and jobs, which run steps, and the locks and limits that steps take. */
#include <glib.h>
#include <stdlib.h>
#include <string.h>

#include "lab/spec/caps.h"
#include "lab/spec/scenario_keys.h"
#include "lab/spec/suggest.h"
#include "lab/spec/time_types.h"

#define THING(field) offsetof(struct thing, field)

static const struct node *read_rate_change(const struct place *place, const struct key *key,
                                           void *field) {
    struct rate_change *change = field;
    const char *problem = parse_time(place->key, 0, &change->from, place->reader->arena);
    return problem ? place_fail(place, "a schedule's keys are times, but %s", problem)
                   : type_rate.read(place, key, &change->rate);
}

static int by_time(const void *a, const void *b) {
    sim_time first = ((const struct rate_change *)a)->from;
    sim_time second = ((const struct rate_change *)b)->from;
    return (first > second) - (first < second);
}

static const struct node *read_schedule(const struct place *place, const struct key *key,
                                        void *field) {
    struct flow *flow = field;
    if (place->node->kind != NODE_MAP) {
        struct rate_change *only = ARENA_NEW(place->reader->arena, struct rate_change, 1);
        flow->rate_count = 1;
        flow->rates = only;
        return type_rate.read(place, key, &only->rate);
    }
    if (place->node->count == 0) {
        return place_fail(place, "is an empty schedule; write it like {0s: 5/s, 10m: 40/s}");
    }
    void *changes = NULL;
    const struct node *in_force =
        keys_read_list(place, key, read_rate_change, sizeof(struct rate_change), &changes);
    flow->rate_count = place->node->count;
    flow->rates = changes;
    qsort(changes, flow->rate_count, sizeof(struct rate_change), by_time);
    for (int i = 1; in_force && i < flow->rate_count; i++) {
        if (flow->rates[i].from == flow->rates[i - 1].from) {
            return place_fail(place, "has two rates from %s; keep one of them",
                              format_time(flow->rates[i].from, place->reader->arena));
        }
    }
    return in_force;
}

static const struct key_type type_schedule = {
    "rate, or a schedule",
    "{'anyOf': [{'$ref': '#/$defs/rate'}, {'type': 'object', 'minProperties': 1,"
    " 'additionalProperties': {'$ref': '#/$defs/rate'}}]}",
    read_schedule};

/* By what is written, so that a pool with an error in it still counts as what it is. */
static bool serves_requests(const struct draft *draft, int thing) {
    return draft->things[thing].kind == THING_POOL &&
           node_is_nothing(node_get(draft->written[thing]->value, "queues"));
}

static const struct node *read_pool_name(const struct place *place, const struct key *key,
                                         void *field) {
    if (!type_thing.read(place, key, field)) {
        return NULL;
    }
    if (!serves_requests(place->reader->draft, *(int *)field)) {
        return place_fail(place, "%s has queues, so it runs only jobs; name a pool without them",
                          place->node->text);
    }
    return place->node;
}

static const struct key_type type_pool_name = {"name", "{'type': ['string', 'number']}",
                                               read_pool_name};

static const struct key flow_rows[] = {
    {"pool", &type_pool_name, THING(flow.pool), NULL, .things = 1U << THING_POOL,
     .help = "The pool that it runs on. The default is the only pool without queues"},
    {"rate", &type_schedule, THING(flow), NULL,
     .help = "How often requests arrive. A schedule gives the rate from each "
             "time on, as in {0s: 5/s, 10m: 40/s}"},
    {"arrivals", &type_choice, THING(flow.arrivals), "poisson",
     "Whether requests arrive at random, or evenly from the start of each rate",
     .choices = (const char *const[]){"poisson", "even", NULL}},
    {"users", &type_count, THING(flow.users), NULL,
     "How many users send requests, each one at a time. Use it instead of rate",
     .highest = MAX_USERS},
    {"think", &type_random_time, THING(flow.think), NULL,
     "How long each of those users waits before a request", .flags = KEY_POSITIVE},
    {"target", &type_time, THING(flow.target), "none",
     "The latency that you promise to users. A slower success is not on_time",
     .flags = KEY_OR_NONE},
    {"steps", &type_steps, THING(steps), NULL, "What a request does, in order",
     .flags = KEY_REQUIRED},
    {"timeout", &type_time, THING(policy.options.timeout), "none",
     "How long a caller waits for each attempt. The worker carries on after the caller has left",
     .flags = KEY_POSITIVE | KEY_OR_NONE},
    {"pass_deadline", &type_bool, THING(flow.passes_deadline), "false",
     .help = "Whether its calls all fail at once, as timeouts, when its own caller has left"},
    {0},
};

/* Such a flow takes no time, so beside job workers it needs no pool of its own. */
static bool only_enqueues(const struct thing *thing) {
    for (int i = 0; i < thing->steps.count; i++) {
        if (thing->steps.steps[i].kind != STEP_ENQUEUE) {
            return false;
        }
    }
    return thing->steps.count > 0;
}

static void choose_pool(struct mapping *mapping, struct thing *thing) {
    const struct reader *reader = mapping_place(mapping, NULL)->reader;
    const struct draft *draft = reader->draft;
    struct suggestion pools = {.word = ""};
    thing->flow.pool = NO_THING;
    for (int i = 0; i < draft->thing_count; i++) {
        if (serves_requests(draft, i)) {
            suggestion_offer(&pools, draft->things[i].name);
            thing->flow.pool = i;
        }
    }
    if (pools.count == 1) {
        mapping_settle(mapping, "pool", "%s", pools.names[0]);
    } else if (pools.count > 1) {
        mapping_fail(mapping, "pool", "is needed where several pools serve requests; %s",
                     suggestion_hint(&pools, "", reader->arena));
    } else if (draft->needs_pools && !only_enqueues(thing)) {
        mapping_fail(mapping, "pool",
                     "a file with checks or tune must declare its pools, since unlimited workers "
                     "hide what slow calls cost; add, say, pools: {web: {workers: 8}}");
    }
}

static void check_flow(struct mapping *mapping, void *target) {
    struct flow *flow = &((struct thing *)target)->flow;
    if (!mapping_has(mapping, "pool")) {
        choose_pool(mapping, target);
    }
    if (!mapping_has(mapping, "rate")) {
        mapping_drop(mapping, "arrivals", "without rate");
    }
    if (!mapping_has(mapping, "users")) {
        mapping_drop(mapping, "think", "without users");
        flow->think = (struct random_time){0};
    } else if (mapping_has(mapping, "rate")) {
        mapping_fail(mapping, "users",
                     "cannot stand beside rate; keep one of them, or set the other to none");
    } else if (!mapping_has(mapping, "think")) {
        mapping_fail(mapping, "users", "needs think beside it, the wait before each request");
    }
}

const struct key_table flow_keys = {
    "flow",
    "a flow",
    "A flow is a kind of request. Without `rate` or `users`, only other flows and jobs call it.",
    flow_rows,
    {&policy_keys},
    .check = check_flow};

static const struct node *read_release(const struct place *place, const struct key *key,
                                       void *field) {
    struct job *job = field;
    if (node_is(place->node, "none") || node_is(place->node, "cooldown")) {
        job->release = node_is(place->node, "none") ? RELEASE_NONE : RELEASE_AFTER_COOLDOWN;
        return place->node;
    }
    const char *text = place_text(place, "a time, cooldown or none");
    if (text && g_ascii_isalpha(*text)) {
        return place_fail(place, "'%s' does not fit here; write a time, cooldown or none", text);
    }
    job->release = RELEASE_AFTER_DELAY;
    return text ? type_time.read(place, key, &job->release_delay) : NULL;
}

static const struct key_type type_release = {
    "time, cooldown or none",
    "{'anyOf': [{'$ref': '#/$defs/time'}, {'enum': ['cooldown', 'none']}]}", read_release};

static const struct node *read_queue_name(const struct place *place, const struct key *key,
                                          void *field) {
    const struct draft *draft = place->reader->draft;
    if (!type_text.read(place, key, field)) {
        return NULL;
    }
    struct suggestion suggestion = {.word = place->node->text};
    for (int i = 0; i < draft->thing_count && draft->things[i].kind == THING_POOL; i++) {
        const struct pool *pool = &draft->things[i].pool;
        if (!pool->queue_count && !serves_requests(draft, i)) {
            return place->node; /* that pool's queues have an error of their own */
        }
        for (int j = 0; j < pool->queue_count; j++) {
            if (!strcmp(pool->queues[j], suggestion.word)) {
                return place->node;
            }
            suggestion_offer(&suggestion, pool->queues[j]);
        }
    }
    return place_fail(place, "no pool lists the queue %s; %s", suggestion.word,
                      suggestion_hint(&suggestion, "add a pool with that name among its queues",
                                      place->reader->arena));
}

static const struct key_type type_queue_name = {"name", "{'type': ['string', 'number']}",
                                                read_queue_name};

static const struct key job_rows[] = {
    {"queue", &type_queue_name, THING(job.queue), "default",
     .help = "The queue in which it waits. Some pool must list that queue"},
    {"tries", &type_count, THING(job.tries), "1",
     "How often it may be picked up, also after a release. 0 means no limit", .flags = KEY_OR_NONE},
    {"backoff", &type_time_list, THING(job.backoff), "0s",
     "The delay after an exception, in whole seconds. A list gives one delay for each attempt, "
     "and its last entry repeats",
     .flags = KEY_WHOLE},
    {"release", &type_release, THING(job), "none",
     "When a step is refused, the job is put back for this many whole seconds, or until the "
     "circuit has cooled down, instead of throwing",
     .flags = KEY_WHOLE},
    {"max_exceptions", &type_count, THING(job.max_exceptions), "none",
     "The number of exceptions at which it fails for good", .flags = KEY_OR_NONE, .lowest = 1},
    {"retry_until", &type_time, THING(job.retry_until), "none",
     "How long after its dispatch it may still be tried. If this is set, tries is ignored",
     .flags = KEY_OR_NONE},
    {"timeout", &type_time, THING(job.timeout), "60s",
     "How many whole seconds an attempt may run before it is killed. A call in flight ends first. "
     "0 means no limit",
     .flags = KEY_OR_NONE | KEY_WHOLE},
    {"target", &type_time, THING(job.target), "none",
     "How long after its dispatch the result is still of use. A later one is not on_time",
     .flags = KEY_OR_NONE},
    {"breaker", &type_breaker, THING(policy.breaker), "none",
     "Laravel's ThrottlesExceptions around this job, with a counter of its own. It needs library: "
     "laravel",
     .flags = KEY_OR_NONE, .table = &own_breaker_keys},
    {"steps", &type_steps, THING(steps), NULL, "What an attempt does, in order",
     .flags = KEY_REQUIRED},
    {0},
};

static void check_job(struct mapping *mapping, void *target) {
    struct job *job = &((struct thing *)target)->job;
    if (job->retry_until != TIME_NEVER && !mapping_has(mapping, "tries")) {
        mapping_drop(mapping, "tries", NULL); /* a written one has a warning of its own */
    }
    job->tries = job->tries == UNLIMITED ? 0 : job->tries;
    job->timeout = job->timeout == 0 ? TIME_NEVER : job->timeout;
    struct call_policy *policy = &((struct thing *)target)->policy;
    if (policy->breaker && !breaker_is_middleware(policy->breaker)) {
        mapping_fail(mapping, "breaker",
                     "a job takes only library: laravel; put any other breaker on the provider");
    } else if (policy->breaker) {
        policy->options.timeout = job->timeout; /* how late the exceptions of a fault can come */
    }
}

const struct key_table job_keys = {"job", "a job",
                                   "A job is queued work that follows Laravel's rules. A step that "
                                   "fails without `else` throws an exception.",
                                   job_rows, .check = check_job};

static const struct key lock_rows[] = {
    {"keys", &type_count, THING(lock.keys), "1",
     "How many separate locks there are. A request picks one at random", .lowest = 1,
     .highest = MAX_KEYS},
    {"wait", &type_time, THING(lock.wait), "none", "How long a step waits for it before failing",
     .flags = KEY_OR_NONE},
    {"poll", &type_time, THING(lock.poll), "none",
     "How long a step sleeps between its tries. With none, it queues and is served in its turn",
     .flags = KEY_POSITIVE | KEY_OR_NONE},
    {"expires", &type_time, THING(lock.expires), "none",
     "How long after it was taken it becomes free, even if its holder still runs. A killed job "
     "leaves it taken until then",
     .flags = KEY_POSITIVE | KEY_OR_NONE},
    {"store", &type_store, THING(lock.store), "none",
     "The provider that holds it. Each try and the freeing call it once, and fail the step if it "
     "fails",
     .flags = KEY_OR_NONE},
    {0},
};

const struct key_table lock_keys = {
    "lock", "a lock", "A lock is shared by all servers, and has one holder for each key.",
    .keys = lock_rows};

static const struct key limit_rows[] = {
    {"rate", &type_rate, THING(limit.rate), NULL, "How fast each bucket fills",
     .flags = KEY_OR_NONE},
    {"burst", &type_number, THING(limit.burst), "1",
     "How many tokens a bucket holds at the start, and at most", .lowest = 1},
    {"max", &type_count, THING(limit.max), NULL,
     "How many tokens each window has. Use it with per, instead of rate and burst",
     .flags = KEY_OR_NONE},
    {"per", &type_time, THING(limit.per), NULL,
     "How long a window lasts. It starts when a token is taken and no window is open",
     .flags = KEY_POSITIVE},
    {"keys", &type_count, THING(limit.keys), "1",
     "How many separate buckets or windows there are. A request picks one at random", .lowest = 1,
     .highest = MAX_KEYS},
    {0},
};

static void check_limit(struct mapping *mapping, void *target) {
    const struct node *written = mapping_place(mapping, NULL)->node;
    bool is_window = mapping_has(mapping, "per");
    (void)target;
    if (is_window && !node_is_nothing(node_get(written, "rate"))) {
        mapping_fail(mapping, "per",
                     "cannot stand beside rate; keep rate and burst for a token "
                     "bucket, or max and per for a fixed window");
    } else if (is_window && !mapping_has(mapping, "max")) {
        mapping_fail(mapping, "per", "needs max beside it, the tokens of each window");
    } else if (is_window) {
        mapping_drop(mapping, "burst", "in a fixed window");
    } else if (!node_is_nothing(node_get(written, "max"))) {
        mapping_fail(mapping, "max", "needs per beside it, the length of a window");
    } else if (!mapping_has(mapping, "rate")) {
        mapping_fail(mapping, NULL, "a limit needs the key rate, or else max and per");
    }
}

const struct key_table limit_keys = {
    "limit", "a limit",
    "A limit is a set of token buckets or fixed windows that all servers share.", limit_rows,
    .check = check_limit};
