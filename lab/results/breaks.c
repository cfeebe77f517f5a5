#include "lab/results/breaks.h"

#include <glib.h>

#include "lab/figures/phrases.h"

static const char *others_of(const struct experiment *experiment, const int *choices, int along,
                             struct arena *arena) {
    const char *text = NULL;
    for (int i = 0; i < experiment->axis_count; i++) {
        const struct axis *axis = &experiment->axes[i];
        if (i != along) {
            text = phrase_add(text, " ",
                              phrase_add(axis->path, "=", axis->values[choices[i]].label, arena),
                              arena);
        }
    }
    return text ? text : "";
}

static void add_line(struct breaks *breaks, const struct results *results, int *choices, int along,
                     const int *order, struct arena *arena) {
    const struct experiment *experiment = results->experiment;
    const struct axis *axis = &experiment->axes[along];
    const struct point_result *before = NULL;
    const char *from = NULL;
    for (int i = 0; i < axis->count; i++) {
        choices[along] = order[i];
        const struct point_result *point =
            &results->points[experiment_sweep_number(experiment, choices)];
        const char *label = axis->values[order[i]].label;
        bool goes_on = before && before->verdict == point->verdict &&
                       !g_strcmp0(before->stopped_by, point->stopped_by);
        before = point;
        if (goes_on && !breaks->unlisted) {
            const char **values = &breaks->stretches[breaks->count - 1].values;
            *values = axis->ordered ? phrase_add(from, " to ", label, arena)
                                    : phrase_add(*values, ", ", label, arena);
        } else if (!goes_on && breaks->count == MOST_STRETCHES) {
            breaks->unlisted++;
        } else if (!goes_on) {
            from = label;
            breaks->stretches[breaks->count++] =
                (struct stretch_of_sweep){others_of(experiment, choices, along, arena), label,
                                          point->verdict, point->stopped_by};
        }
    }
}

struct breaks breaks_find(const struct results *results, struct arena *arena) {
    const struct experiment *experiment = results->experiment;
    int along = experiment_world_axis(experiment);
    if (along == NO_AXIS || results->point_count != experiment->point_count ||
        results->points[1 + experiment->variant_count].point.kind != POINT_SWEEP) {
        return (struct breaks){0};
    }
    struct breaks breaks = {.path = experiment->axes[along].path};
    bool checked = results_check_base(results, EVERY_CONDITION);
    const int *order = axis_order(&experiment->axes[along], arena);
    for (int i = 1 + experiment->variant_count; checked && i < results->point_count; i++) {
        const int *first = results->points[i].point.choices;
        if (first[along] == 0) {
            add_line(&breaks, results,
                     arena_copy(arena, first, experiment->axis_count, sizeof *first), along, order,
                     arena);
        }
    }
    return breaks;
}

const char *breaks_title(const struct breaks *breaks, struct arena *arena) {
    if (breaks->count == 0) {
        return arena_printf(arena, "Add a check on base to see at which %s it breaks",
                            breaks->path);
    }
    return arena_printf(
        arena, "Where the checks on base break as %s changes%s", breaks->path,
        breaks->unlisted
            ? arena_printf(arena, " (the first %d of %d rows; results.json has every verdict)",
                           breaks->count, breaks->count + breaks->unlisted)
            : "");
}
