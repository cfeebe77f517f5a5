#include "lab/figures/figures.h"

#include <glib.h>
#include <string.h>

#include "lab/spec/arrays.h"
#include "lab/spec/links.h"

/* A prime that spreads the hashes of names that differ in one digit. */
#define SCATTER 2654435761u

static size_t slot_count(const struct figures *figures) {
    return 2 * (size_t)figures->count + 1;
}

/* The one that has the metric, or else the empty one in which it belongs. */
static size_t slot_of(const struct figures *figures, const char *metric) {
    size_t slot = g_str_hash(metric) * SCATTER % slot_count(figures);
    while (figures->by_name[slot] &&
           strcmp(figures->estimates[figures->by_name[slot] - 1].metric, metric) != 0) {
        slot = (slot + 1) % slot_count(figures);
    }
    return slot;
}

void figures_index(struct figures *figures, struct arena *arena) {
    int *slots = ARENA_NEW(arena, int, slot_count(figures));
    figures->by_name = slots;
    for (int number = figures->count; number > 0; number--) {
        slots[slot_of(figures, figures->estimates[number - 1].metric)] = number;
    }
}

const struct estimate *figures_find(const struct figures *figures, const char *metric) {
    if (!figures->by_name) {
        return FIND_NAMED(figures->estimates, figures->count, metric, metric);
    }
    int number = figures->by_name[slot_of(figures, metric)];
    return number ? &figures->estimates[number - 1] : NULL;
}

const struct estimate *figures_answer(const struct figures *figures, const char *metric) {
    const struct estimate *found = figures_find(figures, metric);
    if (found || !g_str_has_suffix(metric, "@healthy")) {
        return found;
    }
    const struct metric *row = metric_of_path(metric);
    g_autofree char *bare = g_strndup(metric, strcspn(metric, "@"));
    return row && !row->bare_only ? figures_find(figures, bare) : NULL;
}

void figures_note_faults(struct figures *figures, const struct scenario *scenario,
                         const int *touched, struct arena *arena) {
    figures->calm_fault = NULL;
    figures->calm_fault_touched = 2;
    for (int i = 0; i < scenario->thing_count; i++) {
        const struct thing *thing = &scenario->things[i];
        for (int number = 0; number < thing->fault_count; number++, touched++) {
            if (*touched < figures->calm_fault_touched) {
                figures->calm_fault = fault_path(thing, number, arena);
                figures->calm_fault_touched = *touched;
            }
        }
    }
}

void figures_count_faults(int *touched, const struct measurements *measurements) {
    for (int i = 0; i < measurements->fault_count; i++) {
        touched[i] += measurements->fault_touched[i];
    }
}
