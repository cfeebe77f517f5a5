#include "lab/spec/catalog.h"

#include "lab/spec/arrays.h"
#include "lab/spec/breaker_keys.h"
#include "lab/spec/policy.h"
#include "lab/spec/questions.h"
#include "lab/spec/scenario_keys.h"
#include "lab/spec/time_types.h"

struct catalog {
    struct arena *arena;
    int count;
    struct catalog_entry *entries;
};

static void add_chapter(struct catalog *catalog, const char *chapter,
                        const struct key_table *const *tables) {
    for (int i = 0; tables[i]; i++) {
        APPEND(catalog->arena, catalog->entries, catalog->count, {i ? NULL : chapter, tables[i]});
    }
}

#define TABLES(...) ((const struct key_table *const[]){__VA_ARGS__, NULL})

const struct catalog_entry *catalog_list(struct arena *arena) {
    struct catalog *list = &(struct catalog){.arena = arena};
    add_chapter(list, "The file", TABLES(&run_keys, &section_keys, &question_keys));
    add_chapter(list, "Things",
                TABLES(&pool_keys, &provider_keys, &waiting_keys, &sizing_keys, &autoscale_keys,
                       &flow_keys, &job_keys, &lock_keys, &limit_keys, &cache_keys));
    add_chapter(list, "Balancing",
                TABLES(&balancing_keys, &eject_keys, &second_run_keys, &health_check_keys));
    add_chapter(list, "Faults",
                TABLES(&fault_timing_keys, &fault_effect_keys, &provider_fault_keys,
                       &pool_fault_keys, &cache_fault_keys));
    add_chapter(list, "Steps", TABLES(&step_common_keys, &step_fallback_keys));
    for (int kind = 0; kind < STEP_KINDS; kind++) {
        add_chapter(list, NULL, TABLES(&step_keys[kind]));
    }
    add_chapter(list, "Calls",
                TABLES(&policy_keys, &retry_keys, &hedge_keys, &budget_keys, &places_keys,
                       &bulkhead_keys, &rate_limit_keys, &policy_file_keys));
    add_chapter(list, "Breakers", TABLES(&placement_keys, &own_breaker_keys));
    for (const struct library_keys *library = library_keys; library->name; library++) {
        struct key_table table = library_keys_whole(library);
        add_chapter(list, NULL, TABLES(arena_copy(arena, &table, 1, sizeof table)));
        for (const struct key *key = table.keys; key->name; key++) {
            add_chapter(list, NULL, TABLES(key->table));
        }
    }
    for (int i = 0; i < DISTRIBUTION_COUNT; i++) {
        add_chapter(list, i == 0 ? "Random times" : NULL, TABLES(&distribution_keys[i]));
    }
    add_chapter(list, "Questions",
                TABLES(&range_keys, &choices_keys, &check_keys, &tune_keys, &plot_keys));
    return APPEND(arena, list->entries, list->count, {NULL, NULL});
}
