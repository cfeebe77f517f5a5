/* The cores of a pool's or a provider's servers, and how their number changes. */
#include "lab/spec/caps.h"
#include "lab/spec/scenario_keys.h"

#define CAPACITY(field) offsetof(struct thing, capacity.field)
#define AUTOSCALE(field) offsetof(struct autoscale, field)

static const struct key autoscale_rows[] = {
    {"target", &type_share, AUTOSCALE(target), "60%",
     "The share of the cores that should be in use, or of the workers if cores are unlimited",
     .flags = KEY_POSITIVE},
    {"min", &type_count, AUTOSCALE(min), NULL, "The fewest servers. The default is servers",
     .lowest = 1, .highest = MAX_SERVERS},
    {"max", &type_count, AUTOSCALE(max), NULL, "The most servers", .flags = KEY_REQUIRED,
     .lowest = 1, .highest = MAX_SERVERS},
    {"every", &type_time, AUTOSCALE(every), "15s",
     "The time between its looks at the load, from 100ms to 1h", .flags = KEY_POSITIVE},
    {"startup", &type_time, AUTOSCALE(startup), "60s",
     .help = "How long a new server takes before it serves"},
    {"down_after", &type_time, AUTOSCALE(down_after), "5m",
     .help = "It goes down only to the most servers that it has wished for within this time"},
    {0},
};

static void check_autoscale(struct mapping *mapping, void *target) {
    const struct autoscale *autoscale = target;
    if (autoscale->every < 100 * TIME_MILLISECOND || autoscale->every > TIME_HOUR) {
        mapping_fail(mapping, "every", "is out of range; write a time from 100ms to 1h");
    }
    if (autoscale->min > autoscale->max) {
        mapping_fail(mapping, "min", "is above max, which is %d; lower it, or raise max",
                     autoscale->max);
    }
}

const struct key_table autoscale_keys = {"autoscale",
                                         "an autoscaler",
                                         "An autoscaler adds and removes servers as Kubernetes "
                                         "does. `servers` is their number at the start.",
                                         autoscale_rows,
                                         .check = check_autoscale,
                                         .size = sizeof(struct autoscale)};

static const struct key sizing_rows[] = {
    {"cores", &type_count, CAPACITY(cores), "unlimited",
     "The cores of one server, which cpu steps share equally. At a provider, all of its latency "
     "needs a core",
     .flags = KEY_OR_NONE, .lowest = 1, .highest = MAX_WORKERS},
    {"autoscale", &type_optional, CAPACITY(autoscale), "none",
     "How the number of servers follows the load", .flags = KEY_OR_NONE, .table = &autoscale_keys},
    {0},
};

static void check_sizing(struct mapping *mapping, void *target) {
    const struct capacity *capacity = &((struct thing *)target)->capacity;
    struct autoscale *autoscale = (struct autoscale *)capacity->autoscale;
    if (!autoscale) {
        return;
    }
    autoscale->min = autoscale->min ? autoscale->min : capacity->servers;
    if (capacity->servers > autoscale->max) {
        mapping_fail(
            mapping, "autoscale",
            "its max, %d, is below the %d servers at the start; raise max, or lower servers",
            autoscale->max, capacity->servers);
    } else if (!capacity_has_cores(capacity) &&
               (capacity->workers == UNLIMITED || capacity->workers == 0)) {
        mapping_fail(mapping, "autoscale",
                     "has nothing to go by; give each server a number of cores or of workers");
    }
}

const struct key_table sizing_keys = {"sizing", "a pool or a provider",
                                      "You write these keys on a provider, or on any pool.",
                                      .keys = sizing_rows, .check = check_sizing};
