/* The arguments and methods of the ThrottlesExceptions middleware. */
#include "lab/spec/library_keys.h"

#define FIELD(name) CONFIG(laravel.name)

static const char *const middlewares[] = {"ThrottlesExceptions", "ThrottlesExceptionsWithRedis",
                                          NULL};

static const struct key keys[] = {
    {"middleware", &type_choice, FIELD(middleware), "ThrottlesExceptions", "Which class is used.",
     .choices = middlewares},
    {"maxAttempts", &type_count, FIELD(max_attempts), "10",
     "Blocks at this many exceptions without a success.", .lowest = 1},
    {"decaySeconds", &type_time, FIELD(decay_seconds), NULL,
     "The window that the first exception starts. Calls pass again when it ends. The default is "
     "600.",
     .flags = KEY_POSITIVE},
    {"decayMinutes", &type_time, FIELD(decay_seconds), NULL,
     "The same window in minutes, as it was written before Laravel 11.", .flags = KEY_POSITIVE,
     .bare_time = TIME_MINUTE},
    {"backoff", &type_time, FIELD(backoff), "0",
     .help = "For how many minutes a job is released after an exception.",
     .bare_time = TIME_MINUTE},
    {"byJob", &type_fixed_switch, 0, "false",
     "Only false is modelled. On a job the counter is that of its class, and on a provider all "
     "jobs that call it share one, as with `by`.",
     .flags = KEY_UNSTORED},
    NO_EFFECT("by"),
    NO_EFFECT("connection"),
    NO_EFFECT("deleteWhen"),
    NO_EFFECT("failWhen"),
    NO_EFFECT("report"),
    NO_EFFECT("when"),
    NO_EFFECT("withPrefix"),
    {0},
};

static void check(struct mapping *mapping, void *target) {
    if (mapping_has(mapping, "decaySeconds")) {
        mapping_refuse(mapping, "decayMinutes", "beside decaySeconds");
    } else if (!mapping_has(mapping, "decayMinutes")) {
        sim_time decay = ((struct halfopen_config *)target)->laravel.decay_seconds;
        mapping_settle(mapping, "decaySeconds", "%d", (int)(decay / TIME_SECOND));
    }
    library_keys_check(mapping, target);
}

const struct key_table keys_laravel = {
    .name = "laravel",
    .what = "a Laravel breaker",
    .help = "Follows Laravel 13's exception throttling. A bare time is in seconds, but in minutes "
            "for backoff and decayMinutes.",
    .keys = keys,
    .foreign = true,
    .bare_time = TIME_SECOND,
    .time_step = TIME_SECOND,
    .time_form = TIME_BARE,
    .check = check,
};
