/* The options of cockatiel's circuitBreaker, with those of its three breakers beside them. */
#include <string.h>

#include "lab/spec/library_keys.h"

#define FIELD(name) CONFIG(cockatiel.name)

static const struct node *read_threshold(const struct place *place, const struct key *key,
                                         void *field) {
    bool percentage = place->node->kind == NODE_SCALAR && strchr(place->node->text, '%');
    return (percentage ? &type_share : &type_number)->read(place, key, field);
}

static const struct key_type type_threshold = {"count or share", "{'type': ['number', 'string']}",
                                               read_threshold};

static const struct key sampling_keys[] = {
    {"calls", &type_count, offsetof(struct halfopen_cockatiel_sampling, calls), "1",
     "How many probes it sends when half-open.", .lowest = 1},
    {"threshold", &type_share, offsetof(struct halfopen_cockatiel_sampling, threshold), "0",
     .help = "The share of the probes that may fail, which must be below 1."},
    {0},
};

static const struct key_table sampling = {
    .name = "halfOpenSampling",
    .what = "halfOpenSampling",
    .help = "These keys say how a cockatiel breaker probes.",
    .keys = sampling_keys,
    .foreign = true,
};

static const char *const breakers[] = {"ConsecutiveBreaker", "CountBreaker", "SamplingBreaker",
                                       NULL};

static const struct key keys[] = {
    {"breaker", &type_choice, FIELD(breaker), NULL, "Which class counts the failures.",
     KEY_REQUIRED, .choices = breakers},
    {"threshold", &type_threshold, FIELD(threshold), NULL,
     "ConsecutiveBreaker opens at this many failures in a row, and the other two above this share "
     "of failures.",
     .flags = KEY_REQUIRED},
    {"size", &type_count, FIELD(size), NULL, "For CountBreaker: how many results it keeps.",
     .lowest = 1, .highest = HALFOPEN_LARGEST},
    {"minimumNumberOfCalls", &type_count, FIELD(minimum_number_of_calls), NULL,
     "For CountBreaker: how many results it needs to open. The default is size.", .lowest = 1},
    {"duration", &type_time, FIELD(duration), NULL, "For SamplingBreaker: the window.",
     .flags = KEY_POSITIVE},
    {"minimumRps", &type_number, FIELD(minimum_rps), NULL,
     .help = "For SamplingBreaker: how many results a second it needs to open. The default is 5 / "
             "threshold."},
    {"halfOpenAfter", &type_time, FIELD(half_open_after), NULL, "The cool-down.",
     .flags = KEY_REQUIRED},
    {"halfOpenSampling", &type_nested, FIELD(half_open_sampling), "{}",
     "Settings for sending several probes instead of one.", .table = &sampling},
    COOLDOWN_MULTIPLIER(cockatiel.cooldown_multiplier),
    MAX_COOLDOWN(cockatiel.max_cooldown),
    NO_EFFECT("initialState"),
    {0},
};

static void check(struct mapping *mapping, void *target) {
    const struct halfopen_cockatiel_config *config = &((struct halfopen_config *)target)->cockatiel;
    bool counts = config->breaker == HALFOPEN_COUNT_BREAKER;
    bool samples = config->breaker == HALFOPEN_SAMPLING_BREAKER;
    const char *kind = breakers[config->breaker];
    bool whole = library_keys_require(mapping, "size", counts, kind);
    whole &= library_keys_require(mapping, "duration", samples, kind);
    if (!counts) {
        mapping_refuse(mapping, "minimumNumberOfCalls", "without CountBreaker");
    } else if (whole && config->minimum_number_of_calls == 0) {
        mapping_settle(mapping, "minimumNumberOfCalls", "%d", config->size);
    }
    if (!samples) {
        mapping_refuse(mapping, "minimumRps", "without SamplingBreaker");
    } else if (config->minimum_rps == 0 && config->threshold > 0) {
        mapping_settle(mapping, "minimumRps", "%.15g", 5 / config->threshold);
    }
    if (whole) {
        library_keys_check(mapping, target);
    }
}

const struct key_table keys_cockatiel = {
    .name = "cockatiel",
    .what = "a cockatiel breaker",
    .help = "Follows cockatiel 4.0. A bare time is in milliseconds.",
    .keys = keys,
    .foreign = true,
    .bare_time = TIME_MILLISECOND,
    .time_step = TIME_MILLISECOND,
    .time_form = TIME_BARE,
    .check = check,
};
