/* What the libraries' key tables share. */
#ifndef LAB_SPEC_LIBRARY_KEYS_H
#define LAB_SPEC_LIBRARY_KEYS_H

#include "lab/spec/keys.h"
#include "models/scenario.h"

struct library_keys {
    const char *name; /* the value of `library` */
    enum halfopen_library library;
    enum breaker_scope scope; /* its default */
    /* With offsets into a struct halfopen_config, which starts as halfopen_defaults(library). It
     * shares no tables: `library`, `scope`, `store` and `wraps` are added to it. */
    const struct key_table *table;
};

/* Ends with a row without a name. */
extern const struct library_keys library_keys[];

#define CONFIG(member) offsetof(struct halfopen_config, member)

/* A real setting of the library's that changes none of the breaker's decisions. */
#define NO_EFFECT(key)                                                                             \
    { .name = (key), .type = &type_ignored, .help = "Accepted, with no effect." }

/* halfopen's keys, where a library takes a function that computes the cool-down. */
#define COOLDOWN_MULTIPLIER(member)                                                                \
    {                                                                                              \
        "cooldown_multiplier", &type_number, CONFIG(member), "1",                                  \
            "The factor by which the cool-down grows after each failed half-open period.",         \
            .lowest = 1                                                                            \
    }
#define MAX_COOLDOWN(member)                                                                       \
    {                                                                                              \
        "max_cooldown", &type_time, CONFIG(member), "none",                                        \
            "The longest that the cool-down can become.", .flags = KEY_OR_NONE                     \
    }

/* For settings that cannot be simulated. Both refuse with the key's help as the hint: the first any
 * value, the second a switch that is not at its default. Neither has a field. */
extern const struct key_type type_code, type_fixed_switch;

extern const struct key_table keys_resilience4j, keys_polly, keys_gobreaker, keys_semian,
    keys_ganesha, keys_laravel, keys_opossum, keys_cockatiel;

/* A table's check, or the end of one: complains of what the breaker core would refuse. */
void library_keys_check(struct mapping *mapping, void *config);

/* For a table with failures, consecutive, failure_rate and min_calls. False, with `trip` left
 * alone, if none of the first three is written. */
bool library_keys_choose_trip(struct mapping *mapping, enum halfopen_trip *trip);

/* For a key that only one of a library's classes takes, and needs. `kind` is the one chosen.
 * False if the key is missing. */
bool library_keys_require(struct mapping *mapping, const char *key, bool taken, const char *kind);

#endif
