/* Caches and their faults. */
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
