/* Narrows an experiment to the points and conditions that `run` was told to take. */
#include <glib.h>
#include <string.h>

#include "lab/spec/arrays.h"
#include "lab/spec/questions.h"

bool override_selects(const struct override *override) {
    return !strcmp(override->path, SELECT_POINT) || !strcmp(override->path, SELECT_CONDITION);
}

struct selection {
    GArray *points; /* of int64_t: their old numbers, in their new order */
    bool some_points, some_conditions;
    bool *conditions; /* by their old numbers */
};

static int64_t new_number(const struct selection *selection, int64_t point) {
    for (unsigned i = 0; i < selection->points->len; i++) {
        if (g_array_index(selection->points, int64_t, i) == point) {
            return i;
        }
    }
    return NO_POINT;
}

static int64_t keep_point(const struct selection *selection, int64_t point) {
    if (point != NO_POINT && new_number(selection, point) == NO_POINT) {
        g_array_append_val(selection->points, point);
    }
    return new_number(selection, point);
}

static void read_choice(struct reader *reader, const struct experiment *experiment,
                        const struct override *choice, struct selection *selection) {
    struct place place = {reader, .key = choice->path, .origin.line = 1};
    if (!strcmp(choice->path, SELECT_POINT)) {
        selection->some_points = true;
        keep_point(selection, point_named(&place, experiment, choice->value));
        return;
    }
    selection->some_conditions = true;
    int condition = condition_named(&place, experiment, choice->value);
    if (condition != NO_CONDITION) {
        selection->conditions[condition] = true;
    }
}

static int new_condition(const struct selection *selection, int condition) {
    if (condition == EVERY_CONDITION || !selection->some_conditions) {
        return condition;
    }
    int number = 0;
    for (int i = 0; i < condition; i++) {
        number += selection->conditions[i];
    }
    return selection->conditions[condition] ? number : NO_CONDITION;
}

/* A point that a kept check compares with is kept too, but its own checks are not. */
static void narrow_checks(struct experiment *experiment, const struct selection *selection) {
    struct arena *arena = &experiment->arena;
    int64_t chosen = selection->points->len;
    struct check *kept = ARENA_NEW(arena, struct check, experiment->check_count);
    int count = 0;
    for (int i = 0; i < experiment->check_count; i++) {
        struct check check = experiment->checks[i];
        int64_t point = selection->some_points ? new_number(selection, check.point) : check.point;
        bool has_point = point != NO_POINT && (!selection->some_points || point < chosen);
        for (int j = 0; j < experiment->condition_count; j++) {
            if ((check.condition == EVERY_CONDITION || check.condition == j) &&
                (!has_point || new_condition(selection, j) == NO_CONDITION)) {
                APPEND(arena, experiment->skipped, experiment->skipped_count,
                       {check.text, experiment_point(experiment, check.point, arena).name,
                        experiment->conditions[j].name, check.line});
            }
        }
        check.point = point;
        check.condition = new_condition(selection, check.condition);
        if (has_point && check.condition != NO_CONDITION) {
            check.other = selection->some_points ? keep_point(selection, check.other) : check.other;
            kept[count++] = check;
        }
    }
    experiment->checks = kept;
    experiment->check_count = count;
}

static void narrow_conditions(struct experiment *experiment, const struct selection *selection) {
    struct arena *arena = &experiment->arena;
    struct condition *conditions = ARENA_NEW(arena, struct condition, experiment->condition_count);
    struct plot_request *plots = ARENA_NEW(arena, struct plot_request, experiment->plot_count);
    int count = 0;
    for (int i = 0; i < experiment->plot_count; i++) {
        plots[count] = experiment->plots[i];
        plots[count].condition = new_condition(selection, plots[count].condition);
        count += plots[count].condition != NO_CONDITION;
    }
    experiment->plots = plots;
    experiment->plot_count = count;
    count = 0;
    for (int i = 0; i < experiment->condition_count; i++) {
        conditions[count] = experiment->conditions[i];
        count += selection->conditions[i];
    }
    experiment->conditions = conditions;
    experiment->condition_count = count;
}

/* Points of the sweep become variants. */
static void narrow_points(struct reader *reader, struct experiment *experiment,
                          const struct selection *selection) {
    int count = (int)selection->points->len - 1;
    struct point *variants = ARENA_NEW(&experiment->arena, struct point, count);
    for (int i = 0; i < count; i++) {
        struct point point = experiment_point(
            experiment, g_array_index(selection->points, int64_t, i + 1), &experiment->arena);
        variants[i] = (struct point){POINT_VARIANT, point.name,
                                     point_overrides(experiment, &point, &experiment->arena), NULL};
    }
    experiment->variants = variants;
    experiment->variant_count = count;
    experiment->point_count = 1 + count;
    experiment->sweep_count = experiment->axis_count = experiment->plot_count = 0;
    points_check(reader, experiment, 1, experiment->point_count);
}

void selection_apply(struct reader *reader, struct experiment *experiment) {
    g_autoptr(GArray) points = g_array_new(false, false, sizeof(int64_t));
    struct selection selection = {
        points, .conditions = ARENA_NEW(reader->arena, bool, experiment->condition_count)};
    keep_point(&selection, BASE_POINT);
    struct override_list given = experiment->source.overrides;
    for (int i = 0; i < given.count; i++) {
        if (override_selects(&given.items[i])) {
            read_choice(reader, experiment, &given.items[i], &selection);
        }
    }
    if (reader->errors || (!selection.some_points && !selection.some_conditions)) {
        return;
    }
    narrow_checks(experiment, &selection);
    if (selection.some_conditions) {
        narrow_conditions(experiment, &selection);
    }
    if (selection.some_points) {
        narrow_points(reader, experiment, &selection);
    }
}
