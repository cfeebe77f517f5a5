#include "models/suffix.h"

struct suffix_list suffixes_of(const struct scenario *scenario, struct arena *arena) {
    struct suffix *list =
        ARENA_NEW(arena, struct suffix, 3 + scenario->thing_count + scenario->phase_count);
    int count = 0;
    list[count++] = (struct suffix){SUFFIX_BARE, "", 0};
    for (int i = 0; i < scenario->thing_count; i++) {
        if (scenario->things[i].fault_count == 0) {
            continue;
        }
        if (count == 1) {
            list[count++] = (struct suffix){SUFFIX_ANY_FAULT, "any_fault", 0};
            list[count++] = (struct suffix){SUFFIX_HEALTHY, "healthy", 0};
        }
        list[count++] = (struct suffix){SUFFIX_THING, scenario->things[i].name, i};
    }
    for (int i = 0; i < scenario->phase_count; i++) {
        list[count++] = (struct suffix){SUFFIX_PHASE, scenario->phases[i].name, i};
    }
    return (struct suffix_list){count, list};
}
