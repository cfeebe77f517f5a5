/* CircuitBreakerConfig's settings, and those that Spring Boot's properties add. */
#include "lab/spec/library_keys.h"

#define FIELD(name) CONFIG(resilience4j.name)

static const char *const window_types[] = {"COUNT_BASED", "TIME_BASED", NULL};
static const char *const end_states[] = {"CLOSED", "OPEN", NULL};
static const char *const first_states[] = {"CLOSED", NULL};

static const struct key keys[] = {
    {"slidingWindowType", &type_choice, FIELD(sliding_window_type), "COUNT_BASED",
     "Whether the window holds calls or seconds.", .choices = window_types},
    {"slidingWindowSize", &type_count, FIELD(sliding_window_size), "100",
     "The size of the window, in results or in clock seconds.", .lowest = 1,
     .highest = HALFOPEN_LARGEST},
    {"minimumNumberOfCalls", &type_count, FIELD(minimum_number_of_calls), "100",
     "How many results it needs before it judges the rates. A count window caps this at its size.",
     .lowest = 1},
    {"failureRateThreshold", &type_percent, FIELD(failure_rate_threshold), "50",
     .help = "Opens when at least this percentage failed."},
    {"slowCallRateThreshold", &type_percent, FIELD(slow_call_rate_threshold), "100",
     .help = "Opens when at least this percentage was slow."},
    {"slowCallDurationThreshold", &type_time, FIELD(slow_call_duration_threshold), "60s",
     "A call that takes longer is slow, whatever its outcome.", .flags = KEY_POSITIVE},
    {"waitDurationInOpenState", &type_time, FIELD(wait_duration_in_open_state), "60s",
     "The cool-down.", .flags = KEY_POSITIVE},
    {"automaticTransitionFromOpenToHalfOpenEnabled", &type_bool,
     FIELD(automatic_transition_from_open_to_half_open_enabled), "false",
     .help = "Whether a timer ends the cool-down, instead of the next call."},
    {"permittedNumberOfCallsInHalfOpenState", &type_count,
     FIELD(permitted_number_of_calls_in_half_open_state), "10",
     "How many probes it sends when half-open.", .lowest = 1},
    {"maxWaitDurationInHalfOpenState", &type_time, FIELD(max_wait_duration_in_half_open_state), "0",
     .help = "How long it stays half-open if the probes decide nothing. With 0 it waits for ever."},
    {"transitionToStateAfterWaitDuration", &type_choice,
     FIELD(transition_to_state_after_wait_duration), "OPEN",
     "The state that it goes to after maxWaitDurationInHalfOpenState.", .choices = end_states},
    {"enableExponentialBackoff", &type_bool, FIELD(enable_exponential_backoff), "false",
     .help = "Whether the cool-down grows with each opening in a row."},
    {"exponentialBackoffMultiplier", &type_number, FIELD(exponential_backoff_multiplier), "1.5",
     "The factor by which the cool-down grows.", .lowest = 1},
    {"exponentialMaxWaitDurationInOpenState", &type_time,
     FIELD(exponential_max_wait_duration_in_open_state), "none",
     "The longest that the cool-down can become.", .flags = KEY_POSITIVE | KEY_OR_NONE},
    {"enableRandomizedWait", &type_bool, FIELD(enable_randomized_wait), "false",
     .help = "Whether each cool-down is drawn at random."},
    {"randomizedWaitFactor", &type_share, FIELD(randomized_wait_factor), "0.5",
     .help = "How far a random cool-down may lie below or above waitDurationInOpenState."},
    {"initialState", &type_choice, 0, NULL, "A run always starts closed.", .flags = KEY_UNSTORED,
     .choices = first_states},
    {"baseConfig", &type_code, 0, NULL, "Paste the settings of that configuration here instead.",
     .flags = KEY_UNSTORED},
    {"waitIntervalFunctionInOpenState", &type_code, 0, NULL,
     "Use enableExponentialBackoff or enableRandomizedWait instead.", .flags = KEY_UNSTORED},
    NO_EFFECT("allowHealthIndicatorToFail"),
    NO_EFFECT("eventConsumerBufferSize"),
    NO_EFFECT("ignoreClassBindingExceptions"),
    NO_EFFECT("ignoreException"),
    NO_EFFECT("ignoreExceptionPredicate"),
    NO_EFFECT("ignoreExceptions"),
    NO_EFFECT("ignoreExceptionsPrecedenceEnabled"),
    NO_EFFECT("recordException"),
    NO_EFFECT("recordExceptions"),
    NO_EFFECT("recordFailurePredicate"),
    NO_EFFECT("recordResult"),
    NO_EFFECT("recordResultPredicate"),
    NO_EFFECT("registerHealthIndicator"),
    NO_EFFECT("slidingWindowSynchronizationStrategy"),
    NO_EFFECT("writableStackTraceEnabled"),
    {0},
};

static void switch_off(struct mapping *mapping, const char *key, bool *on) {
    if (*on) {
        *on = false;
        place_note_idle(
            mapping_place(mapping, key),
            "Spring Boot ignores this unless waitDurationInOpenState is written; add that");
        mapping_settle(mapping, key, "false");
    }
}

/* Spring Boot looks at some properties only if another is written, be it at its default. */
static void follow_spring(struct mapping *mapping, struct halfopen_resilience4j_config *config) {
    bool refused = config->enable_exponential_backoff && config->enable_randomized_wait;
    if (!refused && !mapping_has(mapping, "waitDurationInOpenState")) {
        switch_off(mapping, "enableExponentialBackoff", &config->enable_exponential_backoff);
        switch_off(mapping, "enableRandomizedWait", &config->enable_randomized_wait);
    }
    if (config->enable_exponential_backoff &&
        !mapping_has(mapping, "exponentialBackoffMultiplier")) {
        mapping_drop(mapping, "exponentialMaxWaitDurationInOpenState",
                     "in Spring Boot without exponentialBackoffMultiplier");
    }
}

static void check(struct mapping *mapping, void *target) {
    struct halfopen_resilience4j_config *config = &((struct halfopen_config *)target)->resilience4j;
    int size = config->sliding_window_size;
    /* Half-open goes by the uncapped minimum, which shows if there are more probes than that. */
    if (config->sliding_window_type == HALFOPEN_COUNT_BASED &&
        config->minimum_number_of_calls > size &&
        config->permitted_number_of_calls_in_half_open_state <= size) {
        mapping_settle(mapping, "minimumNumberOfCalls", "%d", size);
    }
    follow_spring(mapping, config);
    mapping_drop_unless(mapping, "exponentialBackoffMultiplier", "enableExponentialBackoff");
    mapping_drop_unless(mapping, "exponentialMaxWaitDurationInOpenState",
                        "enableExponentialBackoff");
    mapping_drop_unless(mapping, "randomizedWaitFactor", "enableRandomizedWait");
    library_keys_check(mapping, target);
}

const struct key_table keys_resilience4j = {
    .name = "resilience4j",
    .what = "a resilience4j breaker",
    .help = "Follows resilience4j 2.4. A bare time is in milliseconds.",
    .keys = keys,
    .foreign = true,
    .bare_time = TIME_MILLISECOND,
    .time_step = TIME_MILLISECOND,
    .time_form = TIME_WHOLE_UNITS,
    .check = check,
};
