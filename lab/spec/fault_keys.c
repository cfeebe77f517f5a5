/* The faults of providers and pools. */
#include "lab/spec/caps.h"
#include "lab/spec/scenario_keys.h"
#include "lab/spec/time_types.h"

#define FAULT(field) offsetof(struct fault, field)

static const struct key timing_rows[] = {
    {"name", &type_entry_name, FAULT(name), NULL,
     .help = "The fault's name in a path. Faults with the same name and timing happen together"},
    {"at", &type_random_time, FAULT(before), NULL, .help = "When it begins, if it happens once"},
    {"between", &type_random_time, FAULT(before), NULL,
     .help = "The healthy time between repeats. A run joins the cycle at a random instant"},
    {"lasts", &type_random_time, FAULT(lasts), NULL, "How long it goes on",
     .flags = KEY_REQUIRED | KEY_POSITIVE},
    {0},
};

static void check_timing(struct mapping *mapping, void *target) {
    struct fault *fault = target;
    fault->repeats = mapping_has(mapping, "between");
    if (fault->repeats && mapping_has(mapping, "at")) {
        mapping_fail(mapping, "between",
                     "cannot stand beside at; keep at for one fault, or between for repeats");
    } else if (!fault->repeats && !mapping_has(mapping, "at")) {
        mapping_fail(
            mapping, NULL,
            "nothing says when the fault happens; add at for once, or between for repeats");
    }
}

const struct key_table fault_timing_keys = {
    "fault", "a fault", "Every fault has `lasts`, and either `at` or `between`.", timing_rows,
    .check = check_timing};

static unsigned effect(const struct mapping *mapping, const char *key, enum fault_effect bit) {
    return mapping_has(mapping, key) ? bit : 0;
}

static const struct key effect_rows[] = {
    {"servers", &type_count, FAULT(servers), "unlimited",
     "How many servers the fault strikes, counting from the first", .flags = KEY_OR_NONE,
     .lowest = 1, .highest = MAX_SERVERS},
    {"slow", &type_number, FAULT(slow), NULL,
     "How many times as long a pool's work, or a provider's service, takes during the fault",
     .flags = KEY_POSITIVE},
    {"hang", &type_share, FAULT(behaviour.hang), NULL,
     .help = "The share of calls that hang during the fault"},
    {"errors", &type_errors, FAULT(behaviour), NULL,
     .help = "The share of the answered calls that get an error during the fault"},
    {"error_latency", &type_random_time, FAULT(behaviour.error_latency), NULL,
     .help = "How long an error takes to serve during the fault. At a pool the default is 0"},
    {"down", &type_bool, FAULT(down), NULL,
     .help = "Whether its servers answer down at once, to new requests and to all that they held"},
    {0},
};

const struct key_table fault_effect_keys = {
    "fault_effect", "any fault",
    "The faults of providers and pools both take these keys. Where faults overlap, the later entry "
    "wins, key by key.",
    .keys = effect_rows};

static void check_effects(struct mapping *mapping, void *target) {
    struct fault *fault = target;
    fault->effects |= effect(mapping, "hang", FAULT_HANG) |
                      effect(mapping, "errors", FAULT_ERRORS) |
                      effect(mapping, "error_latency", FAULT_ERROR_LATENCY) |
                      effect(mapping, "slow", FAULT_SLOW) | effect(mapping, "down", FAULT_DOWN) |
                      effect(mapping, "workers", FAULT_WORKERS);
    fault->behaviour.has_error_latency = fault->effects & FAULT_ERROR_LATENCY;
    if (!fault->effects) {
        place_note_idle(mapping_place(mapping, NULL),
                        "the fault changes nothing; add hang, errors, slow, down or workers");
    }
}

static const struct key provider_rows[] = {
    {"latency", &type_random_time, FAULT(behaviour.latency), NULL,
     .help = "The latency during the fault"},
    {"retry_after", &type_retry_after, FAULT(behaviour.retry_after), NULL,
     "What its errors say about when to come back during the fault", .flags = KEY_OR_NONE},
    {"repeat_failures", &type_share, FAULT(behaviour.repeat_failures), NULL,
     .help = "The share of user requests that retrying cannot help during the fault"},
    {"workers", &type_count, FAULT(workers), NULL,
     "Each server's workers during the fault. With 0 it serves no call", .flags = KEY_OR_NONE,
     .highest = MAX_WORKERS},
    {0},
};

static void check_provider_fault(struct mapping *mapping, void *target) {
    struct fault *fault = target;
    fault->effects = effect(mapping, "latency", FAULT_LATENCY) |
                     effect(mapping, "repeat_failures", FAULT_REPEAT_FAILURES) |
                     effect(mapping, "retry_after", FAULT_RETRY_AFTER);
    check_effects(mapping, fault);
}

const struct key_table provider_fault_keys = {"provider_fault",
                                              "a provider's fault",
                                              "A provider's fault can also override these keys.",
                                              provider_rows,
                                              {&fault_effect_keys, &fault_timing_keys},
                                              .check = check_provider_fault};

static const struct key pool_rows[] = {
    {"workers", &type_count, FAULT(workers), NULL,
     "Each server's workers during the fault. With 0 it starts nothing", .highest = MAX_WORKERS},
    {0},
};

const struct key_table pool_fault_keys = {"pool_fault",
                                          "a pool's fault",
                                          "A pool's fault can also set `workers`. For job workers "
                                          "it sets only that, `slow` and `servers`.",
                                          pool_rows,
                                          {&fault_effect_keys, &fault_timing_keys},
                                          .check = check_effects};

static const struct node *read_faults(const struct place *place, const struct key *key,
                                      void *field) {
    struct thing *thing = field;
    if (!place_expect(place, NODE_LIST, "a list of faults, such as [{at: 1m, lasts: 30s, ...}]") ||
        !place_at_most(place, MAX_FAULTS, "faults")) {
        return NULL;
    }
    void *faults = NULL;
    const struct node *in_force =
        keys_read_list(place, key, type_nested.read, sizeof(struct fault), &faults);
    thing->fault_count = place->node->count;
    thing->faults = faults;
    return in_force;
}

const struct key_type type_faults = {"list of mappings", NULL, read_faults};
