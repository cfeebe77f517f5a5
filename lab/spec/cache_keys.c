/* Caches and their faults. */
#include "lab/spec/links.h"
#include "lab/spec/scenario_keys.h"
#include "lab/spec/time_types.h"
#include "sim/zipf.h"

#define CACHE(field) offsetof(struct thing, cache.field)

static const struct key fault_rows[] = {
    {"flush", &type_bool, 0, NULL, "Whether the cache is emptied when the fault begins",
     .flags = KEY_UNSTORED},
    {"down", &type_bool, 0, NULL,
     "Whether everything misses during the fault, and nothing is stored or served stale",
     .flags = KEY_UNSTORED},
    {0},
};

static void check_fault(struct mapping *mapping, void *target) {
    struct fault *fault = target;
    fault->servers = UNLIMITED;
    fault->down = node_is(mapping_value(mapping, "down"), "true");
    bool flushes = node_is(mapping_value(mapping, "flush"), "true");
    fault->effects = (flushes ? FAULT_FLUSH : 0) | (fault->down ? FAULT_DOWN : 0);
    if (!fault->effects) {
        place_note_idle(mapping_place(mapping, NULL),
                        "the fault changes nothing; add flush: true or down: true");
    }
}

const struct key_table cache_fault_keys = {
    "cache_fault", "a cache's fault",    "A cache's fault sets `flush`, `down` or both.",
    fault_rows,    {&fault_timing_keys}, .check = check_fault};

static const struct key cache_rows[] = {
    {"keys", &type_count, CACHE(keys), "1",
     "How many different keys are asked for. A user request picks one, and keeps it", .lowest = 1},
    {"skew", &type_number, CACHE(skew), "0",
     "Key k is picked in proportion to 1 / k^skew. With 0 all keys are equally popular",
     .highest = ZIPF_MAX_SKEW},
    {"ttl", &type_random_time, CACHE(ttl), NULL,
     "How long a value is fresh, from when it is stored", .flags = KEY_REQUIRED},
    {"stale", &type_time, CACHE(stale), "0s",
     .help = "If miss fails, a value that expired less than this long ago serves instead, and the "
             "request is degraded"},
    {"coalesce", &type_bool, CACHE(coalesces), "false",
     .help = "Whether a request that misses while another is filling its key waits for that one's "
             "outcome"},
    {"scope", &type_choice, CACHE(scope), "shared",
     "Whether all servers share one cache, or each has its own",
     .choices = (const char *const[]){"shared", "server", NULL}},
    {"faults", &type_faults, 0, NULL, "Times when it is emptied or is down",
     .table = &cache_fault_keys},
    {0},
};

const struct key_table cache_keys = {
    "cache", "a cache", "A cache holds a value for each key, for a time. It starts empty.",
    .keys = cache_rows};

/* A look through the steps of one flow or job, for a miss of a cache that reads it again. */
struct miss_walk {
    const struct scenario *scenario;
    struct links links;
    int cache, owner;
    struct arena *arena;
};

static bool share_values(const struct miss_walk *walk, int other) {
    const struct thing *things = walk->scenario->things, *owner = &things[walk->owner];
    return things[walk->cache].cache.scope == SCOPE_SHARED ||
           (owner->kind == THING_FLOW && owner->flow.pool == things[other].flow.pool);
}

/* The flow by which a call comes to read the owner's values of the cache, or NO_THING. */
static int reader_behind(const struct miss_walk *walk, int callee) {
    const bool *awaited =
        links_follow(walk->scenario, walk->links, callee, LINK_WAITS, LINKS_FORWARD, walk->arena);
    for (int i = 0; i < walk->links.count; i++) {
        const struct thing_link *link = &walk->links.items[i];
        if (link->to == walk->cache && awaited[link->from] && share_values(walk, link->from)) {
            return link->from;
        }
    }
    return NO_THING;
}

/* The flow or job that reads the cache inside a miss of it, or NO_THING. */
static int second_reader(const struct miss_walk *walk, struct step_list list, bool in_miss) {
    int reader = NO_THING;
    for (int i = 0; reader == NO_THING && i < list.count; i++) {
        const struct step *step = &list.steps[i];
        bool reads = step->thing == walk->cache;
        if (step->chance == 0 || step->times.most == 0) {
            continue;
        }
        if (in_miss && reads) {
            return walk->owner;
        }
        reader = in_miss && step->kind == STEP_CALL
                     ? reader_behind(walk, step->thing)
                     : second_reader(walk, step->inner, in_miss || reads);
        reader = reader == NO_THING ? second_reader(walk, step->fallback, in_miss) : reader;
    }
    return reader;
}

/* A request keeps its key, so the second read would wait for the first, which waits for it. */
void check_coalescing(const struct place *place, const struct scenario *scenario, int index) {
    const struct thing *things = scenario->things;
    if (things[index].kind != THING_CACHE || !things[index].cache.coalesces) {
        return;
    }
    LOCAL_ARENA(scratch);
    struct miss_walk walk = {scenario, links_of(scenario, &scratch), index, 0, &scratch};
    for (; walk.owner < scenario->thing_count; walk.owner++) {
        int reader = second_reader(&walk, things[walk.owner].steps, false);
        if (reader != NO_THING) {
            struct place key = place_of_key(place, "coalesce");
            place_fail(&key,
                       "a miss of %s in %s would wait for itself, since it leads to a second read "
                       "of %s in %s; give that step a cache of its own, or turn coalesce off",
                       things[index].name, things[walk.owner].name, things[index].name,
                       things[reader].name);
            return;
        }
    }
}
