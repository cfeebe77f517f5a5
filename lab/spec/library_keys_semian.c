/* The options of Semian.register. */
#include "lab/spec/library_keys.h"
#include "models/scenario.h"

#define FIELD(name) CONFIG(semian.name)
#define BULKHEAD(name) offsetof(struct breaker, bulkhead.name)

static const struct key keys[] = {
    {"error_threshold", &type_count, FIELD(error_threshold), NULL, "Opens at this many errors.",
     KEY_REQUIRED, .lowest = 1, .highest = HALFOPEN_LARGEST},
    {"error_threshold_timeout", &type_time, FIELD(error_threshold_timeout), NULL,
     "Errors older than this are forgotten. The default is error_timeout.", .flags = KEY_POSITIVE},
    {"error_threshold_timeout_enabled", &type_bool, FIELD(error_threshold_timeout_enabled), "true",
     .help = "If false, errors are forgotten only when the circuit closes."},
    {"error_timeout", &type_time, FIELD(error_timeout), NULL,
     "The cool-down, from the last recorded error.", .flags = KEY_REQUIRED | KEY_POSITIVE},
    {"success_threshold", &type_count, FIELD(success_threshold), NULL,
     "How many successes close a half-open circuit.", KEY_REQUIRED, .lowest = 1},
    {"lumping_interval", &type_time, FIELD(lumping_interval), "0",
     .help = "An error sooner than this after the last recorded one is not recorded."},
    {"half_open_resource_timeout", &type_time, FIELD(half_open_resource_timeout), "none",
     "A shorter timeout for calls made while half-open.", .flags = KEY_POSITIVE | KEY_OR_NONE},
    {"exponential_backoff_error_timeout", &type_bool, FIELD(exponential_backoff_error_timeout),
     "false", .help = "Whether the cool-down starts small and grows up to error_timeout."},
    {"exponential_backoff_initial_timeout", &type_time, FIELD(exponential_backoff_initial_timeout),
     "1s", "The first cool-down, when it grows.", .flags = KEY_POSITIVE},
    {"exponential_backoff_multiplier", &type_number, FIELD(exponential_backoff_multiplier), "2",
     "The factor by which the cool-down grows.", .lowest = 1},
    {"circuit_breaker", &type_fixed_switch, 0, "true", "For no breaker, write `breaker: none`.",
     .flags = KEY_UNSTORED},
    {"adaptive_circuit_breaker", &type_fixed_switch, 0, "false",
     "Only the classic breaker is modelled.", .flags = KEY_UNSTORED},
    {"dual_circuit_breaker", &type_fixed_switch, 0, "false",
     "Only the classic breaker is modelled.", .flags = KEY_UNSTORED},
    {"bulkhead", &type_bool, 0, NULL, "If false, tickets and quota do nothing.",
     .flags = KEY_UNSTORED},
    {"tickets", &type_count, BULKHEAD(max), NULL,
     "The most calls in flight from one server. A `bulkhead` beside the breaker takes its place.",
     .lowest = 1},
    {"quota", &type_share, BULKHEAD(quota), NULL,
     "The tickets as a share of a server's workers, rounded up. Use it instead of tickets.",
     .flags = KEY_POSITIVE},
    {"timeout", &type_time, BULKHEAD(wait), NULL,
     .help = "How long a call waits for a ticket. The default is 0."},
    NO_EFFECT("dynamic"),
    NO_EFFECT("exceptions"),
    NO_EFFECT("force_config_validation"),
    NO_EFFECT("name"),
    NO_EFFECT("open_circuit_server_errors"),
    NO_EFFECT("permissions"),
    NO_EFFECT("thread_safety_disabled"),
    {0},
};

static void check_bulkhead(struct mapping *mapping, struct bulkhead *bulkhead) {
    if (node_is(mapping_value(mapping, "bulkhead"), "false")) {
        *bulkhead = (struct bulkhead){.max = UNLIMITED};
    } else if (mapping_has(mapping, "tickets") && mapping_has(mapping, "quota")) {
        mapping_fail(mapping, "quota", "cannot stand beside tickets; keep one of them");
    }
}

static void check(struct mapping *mapping, void *target) {
    const struct halfopen_semian_config *config = &((struct halfopen_config *)target)->semian;
    if (config->error_threshold_timeout == 0) {
        mapping_settle(mapping, "error_threshold_timeout", "%s",
                       mapping_value(mapping, "error_timeout")->text);
    }
    const char *grows = "exponential_backoff_error_timeout";
    mapping_drop_unless(mapping, "error_threshold_timeout", "error_threshold_timeout_enabled");
    mapping_drop_unless(mapping, "exponential_backoff_initial_timeout", grows);
    mapping_drop_unless(mapping, "exponential_backoff_multiplier", grows);
    check_bulkhead(mapping, &((struct breaker *)target)->bulkhead);
    library_keys_check(mapping, target);
}

const struct key_table keys_semian = {
    .name = "semian",
    .what = "a Semian breaker",
    .help = "Follows Semian 0.28's classic breaker and its bulkhead. A bare time is in seconds.",
    .keys = keys,
    .foreign = true,
    .bare_time = TIME_SECOND,
    .time_form = TIME_BARE,
    .check = check,
};
