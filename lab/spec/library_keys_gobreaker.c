/* The fields of gobreaker.Settings. */
#include "lab/spec/library_keys.h"

#define FIELD(name) CONFIG(gobreaker.name)

static const struct key keys[] = {
    {"MaxRequests", &type_count, FIELD(max_requests), "1",
     .help = "How many probes it sends when half-open. All must succeed. 0 means 1."},
    {"Interval", &type_time, FIELD(interval), "0",
     .help = "How often a closed circuit clears its counts. With 0 it never does."},
    {"BucketPeriod", &type_time, FIELD(bucket_period), "0",
     .help = "Unless 0, the counts roll over Interval in buckets this long."},
    {"Timeout", &type_time, FIELD(timeout), "60s", .help = "The cool-down. 0 means 60s."},
    {"consecutive", &type_count, FIELD(failures), NULL,
     "Opens at this many failures in a row. If no rule is given, it opens at 6.", .lowest = 1},
    {"failures", &type_count, FIELD(failures), NULL, "Opens at this many failures in all.",
     .lowest = 1},
    {"failure_rate", &type_share, FIELD(failure_rate), NULL,
     .help = "Opens when at least this share of Requests failed."},
    {"min_calls", &type_count, FIELD(min_calls), "20",
     .help = "How many Requests there must be before failure_rate can open the circuit."},
    {"ReadyToTrip", &type_code, 0, NULL,
     "Use consecutive, failures, or failure_rate with min_calls instead.", .flags = KEY_UNSTORED},
    NO_EFFECT("IsExcluded"),
    NO_EFFECT("IsSuccessful"),
    NO_EFFECT("Name"),
    NO_EFFECT("OnStateChange"),
    {0},
};

static void check(struct mapping *mapping, void *target) {
    struct halfopen_gobreaker_config *config = &((struct halfopen_config *)target)->gobreaker;
    if (!library_keys_choose_trip(mapping, &config->trip)) {
        mapping_settle(mapping, "consecutive", "%d", config->failures);
    }
    if (config->max_requests == 0) {
        mapping_settle(mapping, "MaxRequests", "1");
    }
    if (config->timeout == 0) {
        mapping_settle(mapping, "Timeout", "60s");
    }
    library_keys_check(mapping, target);
}

const struct key_table keys_gobreaker = {
    .name = "gobreaker",
    .what = "a gobreaker breaker",
    .help = "Follows gobreaker 2.4. A time needs a unit.",
    .keys = keys,
    .foreign = true,
    .check = check,
};
