#include <math.h>

#include "plots/bars.h"
#include "plots/report/parts.h"
#include "plots/report/sections.h"

static struct stack_group empty_group(const struct draft *draft, const struct scene *scene,
                                      struct parts parts, double **values) {
    struct bar_row *rows = ARENA_NEW(draft->arena, struct bar_row, scene->entrant_count);
    for (int i = 0; i < scene->entrant_count; i++) {
        rows[i] = (struct bar_row){scene->entrants[i].label, scene->entrants[i].look};
    }
    *values = ARENA_NEW(draft->arena, double, scene->entrant_count *parts.count);
    return (struct stack_group){.row_count = scene->entrant_count, .rows = rows, .values = *values};
}

/* Names the parts that occur, and closes up the values of the others. */
static void keep_occurring(struct stack_group *group, struct parts parts, double *values,
                           struct arena *arena) {
    bool occurs[OUTCOME_COUNT] = {true};
    for (int i = 0; i < group->row_count * parts.count; i++) {
        occurs[i % parts.count] = occurs[i % parts.count] || values[i] > 0;
    }
    for (int i = 0, kept = 0; i < group->row_count * parts.count; i++) {
        if (occurs[i % parts.count]) {
            values[kept++] = values[i];
        }
    }
    group->parts = parts_legend(parts, occurs, arena);
}

static double value_of(const struct draft *draft, const struct entrant *entrant, const char *thing,
                       const char *name, const char *suffix) {
    return cell_estimate(entrant->cell, metric_path(thing, name, suffix, draft->arena))->value;
}

static struct stack_group request_group(const struct draft *draft, const struct scene *scene,
                                        const char *name) {
    struct parts parts = parts_of_ending(scene_thing(scene, name));
    bool is_job = scene_thing(scene, name)->kind == THING_JOB;
    double *values = NULL;
    struct stack_group group = empty_group(draft, scene, parts, &values);
    for (int i = 0; i < scene->entrant_count; i++) {
        const struct entrant *entrant = &scene->entrants[i];
        double all =
            value_of(draft, entrant, name, is_job ? "dispatched" : "requests", scene->suffix);
        for (int j = 0; j < parts.count; j++) {
            double count = value_of(draft, entrant, name, parts.parts[j].metric, scene->suffix);
            values[i * parts.count + j] = all > 0 ? count / all : NAN;
        }
    }
    group.title = arena_printf(draft->arena, "%s %s", name, is_job ? "jobs" : "requests");
    group.unit = UNIT_SHARE;
    keep_occurring(&group, parts, values, draft->arena);
    return group;
}

static struct stack_group call_group(const struct draft *draft, const struct scene *scene,
                                     const char *name) {
    double *values = NULL;
    struct stack_group group = empty_group(draft, scene, parts_of_calls, &values);
    for (int i = 0; i < scene->entrant_count; i++) {
        double *row = &values[i * parts_of_calls.count];
        for (int j = 0; j < parts_of_calls.count; j++) {
            row[j] = value_of(draft, &scene->entrants[i], name, parts_of_calls.parts[j].metric,
                              scene->suffix);
        }
        row[0] -= row[1]; /* the useful ones are those sent, less the wasted */
    }
    group.title = arena_printf(draft->arena, "Calls to %s, per run", name);
    group.unit = UNIT_COUNT;
    keep_occurring(&group, parts_of_calls, values, draft->arena);
    return group;
}

static const char *title_of(const struct draft *draft, const struct scene *scene) {
    struct arena *arena = draft->arena;
    const char *callee = scene->callees.names[0];
    const char *metric = callee ? metric_path(callee, "wasted", scene->suffix, arena) : "";
    struct extremes found = scene_extremes(scene, metric);
    if (!found.differ) {
        return "Where did requests and calls go?";
    }
    return arena_printf(arena, "%s calls to %s are wasted %s, and %s %s",
                        metric_value(metric, found.high.value, arena), callee,
                        scene_with(scene, found.highest, arena),
                        metric_value(metric, found.low.value, arena),
                        scene_with(scene, found.lowest, arena));
}

void section_outcomes(const struct draft *draft) {
    struct arena *arena = draft->arena;
    if (!draft->focus.scenes[0].subjects.count) {
        return;
    }
    document_say(draft->document, BLOCK_SECTION, "Requests and calls");
    for (int i = 0; i < draft->focus.scene_count; i++) {
        const struct scene *scene = &draft->focus.scenes[i];
        struct stack_group *groups = ARENA_NEW(arena, struct stack_group, 2 * MOST_NAMES);
        struct stacks_chart chart = {0, groups};
        for (int j = 0; j < scene->subjects.count; j++) {
            groups[chart.group_count++] = request_group(draft, scene, scene->subjects.names[j]);
        }
        for (int j = 0; j < scene->callees.count; j++) {
            groups[chart.group_count++] = call_group(draft, scene, scene->callees.names[j]);
        }
        struct figure figure = {
            "outcomes",
            title_of(draft, scene),
            arena_printf(arena, "How requests ended and what became of calls, %s.",
                         scene_when(scene, arena)),
            "Degraded requests were served by a fallback; rejected ones were turned away by a "
            "circuit, bulkhead, limit, lock or backlog. A wasted call timed out, erred, or was "
            "answered after the user had left; a refused one was never sent.",
            stacks_draw,
            &chart};
        draft_add_figure(draft, scene->condition, figure, sizeof chart);
    }
}
