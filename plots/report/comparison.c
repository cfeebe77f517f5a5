#include <math.h>
#include <string.h>

#include "lab/spec/arrays.h"
#include "plots/bars.h"
#include "plots/report/measures.h"

enum { MEASURES_ACROSS_CONDITIONS = 4 };

/* A breaker that never opens has the fault's whole length as its time to detect, so that time needs
 * the share detected beside it. Null for any other metric. */
static const char *detected_beside(const char *metric, struct arena *arena) {
    const struct metric *row = metric_of_path(metric);
    return row && strcmp(row->name, "detect_time") == 0
               ? metric_path(metric_thing(metric, arena), "detected", metric_suffix(metric), arena)
               : NULL;
}

/* What follows a member's figure: " with “today” (success 97.2%)". */
static const char *whose(const struct scene *scene, const struct member *member, const char *metric,
                         struct arena *arena) {
    const char *text =
        scene->member_count > 1 ? phrase_add("", " ", scene_with(scene, member, arena), arena) : "";
    const char *detected = detected_beside(metric, arena);
    double missed = detected ? 1 - cell_estimate(member->cell, detected)->value : 0;
    if (missed > 0) {
        return arena_printf(arena, "%s (which misses %s of faults)", text,
                            metric_value(detected, missed, arena));
    }
    const char *success = notation_success_beside(metric, arena);
    if (!success) {
        return text;
    }
    double value = cell_estimate(member->cell, success)->value;
    return arena_printf(arena, "%s (success %s)", text, metric_value(success, value, arena));
}

/* The figure of base, or of tuning's winner, against the others or the farthest of them. */
static const char *finding_on(const struct report_draft *draft, const struct scene *scene,
                              const char *metric) {
    struct arena *arena = draft->arena;
    struct extremes found = scene_extremes(scene, metric);
    if (!found.highest || (scene->member_count > 1 && !found.differ)) {
        return NULL;
    }
    const struct member *lead = &scene->members[draft->focus.winner];
    lead = isnan(cell_estimate(lead->cell, metric)->value) ? found.lowest : lead;
    struct interval figure = cell_figure(lead->cell, metric);
    const char *text = phrase_add(metric_statement(metric, figure, lead->setup.scenario, arena), "",
                                  whose(scene, lead, metric, arena), arena);
    if (!found.differ) {
        return text;
    }
    bool nearer_high = found.high.value - figure.value < figure.value - found.low.value;
    const struct member *farthest = nearer_high ? found.lowest : found.highest;
    bool all_fit = scene->member_count <= 3 && !notation_success_beside(metric, arena);
    const char *others = NULL;
    for (int i = 0; i < scene->member_count; i++) {
        const struct member *other = &scene->members[i];
        figure = cell_figure(other->cell, metric);
        if (other != lead && !isnan(figure.value) && (all_fit || other == farthest)) {
            const char *value = metric_figure(metric, figure, arena);
            others =
                phrase_add(others, " and ",
                           phrase_add(value, "", whose(scene, other, metric, arena), arena), arena);
        }
    }
    return phrase_add(text, ", against ", others, arena);
}

const char *comparison_finding(const struct report_draft *draft, const struct scene *scene) {
    g_autoptr(GPtrArray) metrics = measures_candidates(draft, scene);
    const char *finding = NULL;
    for (unsigned i = 0; !finding && i < metrics->len; i++) {
        finding = finding_on(draft, scene, metrics->pdata[i]);
    }
    return finding;
}

static const char *sign_of(const struct results *results, const struct check_result *check) {
    static const char *const signs[] = {[COMPARE_LESS] = "<",
                                        [COMPARE_AT_MOST] = "≤",
                                        [COMPARE_MORE] = ">",
                                        [COMPARE_AT_LEAST] = "≥"};
    const struct check *asked = FIND_NAMED(results->experiment->checks,
                                           results->experiment->check_count, text, check->text);
    return asked ? signs[asked->comparison] : "beyond";
}

/* Gives each row the bound of its first check on the pooled figure, and puts base's in words. */
static void add_bounds(const struct report_draft *draft, const struct scene *scene,
                       const char *metric, struct bar_panel *panel) {
    const struct results *results = draft->results;
    struct arena *arena = draft->arena;
    double *bounds = ARENA_NEW(arena, double, scene->member_count);
    for (int i = 0; i < scene->member_count; i++) {
        const struct member *member = &scene->members[i];
        bounds[i] = NAN;
        for (int j = 0; isnan(bounds[i]) && j < results->check_count; j++) {
            const struct check_result *check = &results->checks[j];
            if (check->worst || isnan(check->bound) || strcmp(check->metric, metric) != 0 ||
                strcmp(check->point, results->points[member->point].point.name) != 0 ||
                strcmp(check->condition, results->conditions[member->condition]) != 0) {
                continue;
            }
            bounds[i] = check->bound;
            panel->bounds = bounds;
            if (member->point == BASE_POINT && !panel->rule) {
                panel->rule =
                    arena_printf(arena, "base must be %s\u00a0%s", sign_of(results, check),
                                 metric_value(metric, check->bound, arena));
            }
        }
    }
}

static struct bar_panel panel_of(const struct report_draft *draft, const struct scene *scene,
                                 const char *metric) {
    struct arena *arena = draft->arena;
    struct interval *values = ARENA_NEW(arena, struct interval, scene->member_count);
    for (int i = 0; i < scene->member_count; i++) {
        values[i] = cell_figure(scene->members[i].cell, metric);
    }
    struct bar_panel panel = {
        capitalised(metric_title(metric, measures_scenario(scene, metric), arena), arena),
        metric_when(metric, measures_scenario(scene, metric), arena), notation_unit(metric),
        .values = values};
    add_bounds(draft, scene, metric, &panel);
    return panel;
}

static const char *note_for(const struct report_draft *draft, const struct bars_chart *chart,
                            const struct measures *measures) {
    const char *note = NULL;
    if (draft->results->replications > 1) {
        note = chart->row_count == 1 ? "Ranges are 95% intervals." : "Whiskers are 95% intervals.";
    }
    for (int i = 0; i < measures->count; i++) {
        if (detected_beside(measures->metrics[i], draft->arena)) {
            note = phrase_add(
                note, " ",
                "If the breaker never opens, its time to detect is the fault's whole length.",
                draft->arena);
            break;
        }
    }
    for (int i = 0; chart->row_count > 1 && i < chart->panel_count; i++) {
        if (chart->panels[i].bounds) {
            return phrase_add(note, " ", "A broken line is the bound of a check on that row.",
                              draft->arena);
        }
    }
    return note;
}

static void add_bars(const struct report_draft *draft, const struct scene *scene,
                     const struct measures *measures) {
    struct arena *arena = draft->arena;
    struct bar_panel *panels = ARENA_NEW(arena, struct bar_panel, measures->count);
    for (int i = 0; i < measures->count; i++) {
        panels[i] = panel_of(draft, scene, measures->metrics[i]);
    }
    bool of_jobs =
        scene->subjects.count && scene_thing(scene, scene->subjects.names[0])->kind == THING_JOB;
    const char *coverage =
        of_jobs ? "A job's latency runs from dispatch to done, and leaves failed jobs out."
                : "A flow's latency covers all requests, also those that failed fast.";
    const char *finding = comparison_finding(draft, scene);
    const char *who = scene->of_conditions ? "conditions" : "variants";
    struct bars_chart chart = {scene->member_count, scene_rows(scene, arena), measures->count,
                               panels, 0};
    struct figure figure = {
        "comparison",
        finding                   ? capitalised(finding, arena)
        : scene->member_count > 1 ? arena_printf(arena, "How do the %s compare?", who)
                                  : "What was measured?",
        arena_printf(arena, "The main measures%s, over %s.",
                     draft->results->check_count ? " and those that the checks name" : "",
                     notation_counted(draft->results->replications, "replication", arena)),
        phrase_add(note_for(draft, &chart, measures), " ", coverage, arena),
        bars_draw,
        &chart};
    draft_add_figure(draft, scene->condition, figure, sizeof chart);
}

void comparison_add_conditions(const struct report_draft *draft) {
    const struct results *results = draft->results;
    const struct scene *scenes = draft->focus.scenes;
    struct arena *arena = draft->arena;
    int count = draft->focus.scene_count;
    if (count < 2 || !scenes->subjects.count) {
        return;
    }
    struct measures measures = {0};
    measures_add(&measures,
                 metric_path(scenes->subjects.names[0], scenes->benefit, scenes->suffix, arena),
                 MOST_MEASURES, arena);
    for (int i = 0; i < results->check_count && measures.count < MEASURES_ACROSS_CONDITIONS; i++) {
        if (!notation_success_beside(results->checks[i].metric, arena)) {
            measures_add(&measures, results->checks[i].metric, MOST_MEASURES, arena);
        }
    }
    struct bar_panel *panels = ARENA_NEW(arena, struct bar_panel, measures.count * count);
    for (int i = 0; i < measures.count; i++) {
        double reach = 0;
        for (int j = 0; j < count; j++) {
            struct interval high = scene_extremes(&scenes[j], measures.metrics[i]).high;
            reach = fmax(reach, fmax(high.value, high.high));
        }
        for (int j = 0; j < count; j++) {
            struct bar_panel *panel = &panels[i * count + j];
            *panel = panel_of(draft, &scenes[j], measures.metrics[i]);
            panel->title = scenes[j].condition;
            panel->subtitle = metric_words(
                measures.metrics[i], measures_scenario(&scenes[j], measures.metrics[i]), arena);
            panel->reach = reach;
        }
    }
    struct bars_chart chart = {scenes->member_count, scene_rows(scenes, arena),
                               measures.count * count, panels, count};
    struct figure figure = {"conditions",
                            "Does each variant hold up under every condition?",
                            "The same measures, with the conditions side by side.",
                            note_for(draft, &chart, &measures),
                            bars_draw,
                            &chart};
    draft_add_figure(draft, NULL, figure, sizeof chart);
}

void comparison_add(const struct report_draft *draft, const struct scene *scene) {
    struct measures measures = measures_choose(draft, scene);
    if (!measures.count) {
        return;
    }
    add_bars(draft, scene, &measures);
    differences_add(draft, scene, &measures);
}
