#include "lab/spec/library_keys.h"

#include <ctype.h>
#include <string.h>

/* Each scope is where the library keeps its state. */
const struct library_keys library_keys[] = {
    {"resilience4j", HALFOPEN_RESILIENCE4J, SCOPE_SERVER, &keys_resilience4j},
    {"polly", HALFOPEN_POLLY, SCOPE_SERVER, &keys_polly},
    {"gobreaker", HALFOPEN_GOBREAKER, SCOPE_SERVER, &keys_gobreaker},
    {"semian", HALFOPEN_SEMIAN, SCOPE_WORKER, &keys_semian},
    {"ganesha", HALFOPEN_GANESHA, SCOPE_SHARED, &keys_ganesha},
    {"laravel", HALFOPEN_LARAVEL, SCOPE_SHARED, &keys_laravel},
    {"opossum", HALFOPEN_OPOSSUM, SCOPE_SERVER, &keys_opossum},
    {"cockatiel", HALFOPEN_COCKATIEL, SCOPE_SERVER, &keys_cockatiel},
    {0},
};

static const struct node *read_code(const struct place *place, const struct key *key, void *field) {
    (void)field;
    /* The help is a sentence; a hint has no capital and no full stop. */
    return place_fail(place, "cannot be simulated; %c%.*s", tolower(key->help[0]),
                      (int)strlen(key->help) - 2, key->help + 1);
}

static const struct node *read_fixed_switch(const struct place *place, const struct key *key,
                                            void *field) {
    bool on = false;
    const struct node *value = type_bool.read(place, key, &on);
    if (value && on != (strcmp(key->fallback, "true") == 0)) {
        return read_code(place, key, field);
    }
    return value;
}

const struct key_type type_code = {"code", "{'not': {}}", read_code};
const struct key_type type_fixed_switch = {"true or false", "{'type': 'boolean'}",
                                           read_fixed_switch};

void library_keys_check(struct mapping *mapping, void *config) {
    struct halfopen_problem problem = halfopen_check(config);
    if (problem.key) {
        mapping_fail(mapping, problem.key, "%s", problem.message);
    }
}

bool library_keys_choose_trip(struct mapping *mapping, enum halfopen_trip *trip) {
    static const char *const keys[] = {[HALFOPEN_TRIP_FAILURES] = "failures",
                                       [HALFOPEN_TRIP_CONSECUTIVE] = "consecutive",
                                       [HALFOPEN_TRIP_RATE] = "failure_rate"};
    bool chosen = false;
    for (enum halfopen_trip kind = 0; kind <= HALFOPEN_TRIP_RATE; kind++) {
        if (mapping_has(mapping, keys[kind]) && chosen) {
            mapping_fail(mapping, keys[kind],
                         "cannot stand beside %s; a breaker trips by exactly one of failures, "
                         "consecutive and failure_rate",
                         keys[*trip]);
        } else if (mapping_has(mapping, keys[kind])) {
            chosen = true;
            *trip = kind;
        }
    }
    if (*trip != HALFOPEN_TRIP_RATE) {
        mapping_drop(mapping, "min_calls", "without failure_rate");
    }
    return chosen;
}

bool library_keys_require(struct mapping *mapping, const char *key, bool taken, const char *kind) {
    struct arena *arena = mapping_place(mapping, NULL)->reader->arena;
    if (!taken) {
        mapping_refuse(mapping, key, arena_printf(arena, "with %s", kind));
    } else if (!mapping_has(mapping, key)) {
        mapping_fail(mapping, NULL, "%s needs `%s`; the library has no default for it", kind, key);
        return false;
    }
    return true;
}
