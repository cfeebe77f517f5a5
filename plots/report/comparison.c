#include <math.h>
#include <string.h>

#include "plots/bars.h"
#include "plots/report/sections.h"

enum { MOST_MEASURES = 16, MEASURES_ACROSS_CONDITIONS = 4, VARIANTS_IN_A_TABLE = 3 };

/* Latencies come first, each at an odd place after its success, so that the two share a row. */
struct measures {
    int count;
    const char *metrics[MOST_MEASURES];
};

static bool lists(const struct measures *measures, const char *metric) {
    for (int i = 0; i < measures->count; i++) {
        if (strcmp(measures->metrics[i], metric) == 0) {
            return true;
        }
    }
    return false;
}

static void add_measure(struct measures *measures, const char *metric, bool as_pair,
                        struct arena *arena) {
    const char *success = notation_success_beside(metric, arena);
    if ((success != NULL) == as_pair && measures->count + 1 + as_pair <= MOST_MEASURES &&
        !lists(measures, metric)) {
        if (success) {
            measures->metrics[measures->count++] = success;
        }
        measures->metrics[measures->count++] = metric;
    }
}

/* What the objective and the checks name, in the file's order, then the usual measures. */
static GPtrArray *candidates(const struct draft *draft, const struct scene *scene) {
    const struct results *results = draft->results;
    GPtrArray *metrics = g_ptr_array_new();
    for (int i = 0; i < results->check_count; i++) {
        if (scene_has_check(scene, results, &results->checks[i])) {
            g_ptr_array_add(metrics, (char *)results->checks[i].metric);
        }
    }
    if (results->objective_metric) {
        g_ptr_array_add(metrics, (char *)results->objective_metric);
    }
    const char *subject = scene->subjects.names[0], *callee = scene->callees.names[0];
    const char *usual[][3] = {{subject, "success", scene->suffix},
                              {subject, "p95", scene->suffix},
                              {callee, "wasted", ""},
                              {callee, "load", scene->suffix},
                              {callee, "duplicates", ""}};
    for (size_t i = 0; i < G_N_ELEMENTS(usual); i++) {
        const char *metric =
            usual[i][0] ? metric_path(usual[i][0], usual[i][1], usual[i][2], draft->arena) : NULL;
        if (metric && (i < 2 || scene_extremes(scene, metric).high.value > 0)) {
            g_ptr_array_add(metrics, (char *)metric);
        }
    }
    return metrics;
}

static bool is_asked_for(const struct results *results, const char *metric) {
    bool asked = g_strcmp0(results->objective_metric, metric) == 0;
    for (int i = 0; i < results->check_count; i++) {
        asked = asked || strcmp(results->checks[i].metric, metric) == 0;
    }
    return asked;
}

static struct measures choose_measures(const struct draft *draft, const struct scene *scene) {
    struct measures measures = {0};
    if (scene->subjects.count) {
        add_measure(&measures,
                    metric_path(scene->subjects.names[0], "p95", scene->suffix, draft->arena), true,
                    draft->arena);
    }
    GPtrArray *metrics = candidates(draft, scene);
    for (int as_pair = 1; as_pair >= 0; as_pair--) {
        for (unsigned i = 0; i < metrics->len; i++) {
            add_measure(&measures, metrics->pdata[i], as_pair, draft->arena);
        }
    }
    g_ptr_array_free(metrics, TRUE);
    /* A measure that nobody asked for and that tells nobody apart is not worth a row of its own. */
    while (scene->entrant_count > 1 && measures.count > 4 && (measures.count - 1) % 4 < 2) {
        const char *last = measures.metrics[measures.count - 1];
        if (notation_success_beside(last, draft->arena) || is_asked_for(draft->results, last) ||
            scene_extremes(scene, last).differ) {
            break;
        }
        measures.count--;
    }
    return measures;
}

/* A breaker that never opens has the fault's whole length as its time to detect, so that time needs
 * the share detected beside it. Null for any other metric. */
static const char *detected_beside(const char *metric, struct arena *arena) {
    const struct metric *row = metric_of_path(metric);
    return row && strcmp(row->name, "detect_time") == 0
               ? metric_path(metric_thing(metric, arena), "detected", metric_suffix(metric), arena)
               : NULL;
}

/* What follows an entrant's figure: " with “today” (success 97.2%)". */
static const char *whose(const struct scene *scene, const struct entrant *entrant,
                         const char *metric, struct arena *arena) {
    const char *text = scene->entrant_count > 1
                           ? phrase_add("", " ", scene_with(scene, entrant, arena), arena)
                           : "";
    const char *detected = detected_beside(metric, arena);
    double missed = detected ? 1 - cell_estimate(entrant->cell, detected)->value : 0;
    if (missed > 0) {
        return arena_printf(arena, "%s (which misses %s of faults)", text,
                            metric_value(detected, missed, arena));
    }
    const char *success = notation_success_beside(metric, arena);
    if (!success) {
        return text;
    }
    double value = cell_estimate(entrant->cell, success)->value;
    return arena_printf(arena, "%s (success %s)", text, metric_value(success, value, arena));
}

/* The figure of base, or of tuning's winner, against the others or the farthest of them. */
static const char *finding_on(const struct draft *draft, const struct scene *scene,
                              const char *metric) {
    struct arena *arena = draft->arena;
    struct extremes found = scene_extremes(scene, metric);
    if (!found.highest || (scene->entrant_count > 1 && !found.differ)) {
        return NULL;
    }
    const struct entrant *lead = &scene->entrants[draft->focus.winner];
    lead = isnan(cell_estimate(lead->cell, metric)->value) ? found.lowest : lead;
    double value = cell_estimate(lead->cell, metric)->value;
    const char *text = phrase_add(metric_statement(metric, value, lead->setup.scenario, arena), "",
                                  whose(scene, lead, metric, arena), arena);
    if (!found.differ) {
        return text;
    }
    bool nearer_high = found.high.value - value < value - found.low.value;
    const struct entrant *farthest = nearer_high ? found.lowest : found.highest;
    bool all_fit = scene->entrant_count <= 3 && !notation_success_beside(metric, arena);
    const char *others = NULL;
    for (int i = 0; i < scene->entrant_count; i++) {
        const struct entrant *other = &scene->entrants[i];
        value = cell_estimate(other->cell, metric)->value;
        if (other != lead && !isnan(value) && (all_fit || other == farthest)) {
            const char *figure = metric_value(metric, value, arena);
            others = phrase_add(others, " and ",
                                phrase_add(figure, "", whose(scene, other, metric, arena), arena),
                                arena);
        }
    }
    return phrase_add(text, ", against ", others, arena);
}

const char *comparison_finding(const struct draft *draft, const struct scene *scene) {
    GPtrArray *metrics = candidates(draft, scene);
    const char *finding = NULL;
    for (unsigned i = 0; !finding && i < metrics->len; i++) {
        finding = finding_on(draft, scene, metrics->pdata[i]);
    }
    g_ptr_array_free(metrics, TRUE);
    return finding;
}

static const char *sign_of(const struct results *results, const struct check_result *check) {
    static const char *const signs[] = {[COMPARE_LESS] = "<",
                                        [COMPARE_AT_MOST] = "≤",
                                        [COMPARE_MORE] = ">",
                                        [COMPARE_AT_LEAST] = "≥"};
    for (int i = 0; i < results->experiment->check_count; i++) {
        if (strcmp(results->experiment->checks[i].text, check->text) == 0) {
            return signs[results->experiment->checks[i].comparison];
        }
    }
    return "beyond";
}

/* Gives each row the bound of its first check on the pooled figure, and puts base's in words. */
static void add_bounds(const struct draft *draft, const struct scene *scene, const char *metric,
                       struct bar_panel *panel) {
    const struct results *results = draft->results;
    struct arena *arena = draft->arena;
    double *bounds = ARENA_NEW(arena, double, scene->entrant_count);
    for (int i = 0; i < scene->entrant_count; i++) {
        const struct entrant *entrant = &scene->entrants[i];
        bounds[i] = NAN;
        for (int j = 0; isnan(bounds[i]) && j < results->check_count; j++) {
            const struct check_result *check = &results->checks[j];
            if (check->worst || isnan(check->bound) || strcmp(check->metric, metric) != 0 ||
                strcmp(check->point, results->points[entrant->point].point.name) != 0 ||
                strcmp(check->condition, results->conditions[entrant->condition]) != 0) {
                continue;
            }
            bounds[i] = check->bound;
            panel->bounds = bounds;
            if (entrant->point == BASE_POINT && !panel->rule) {
                panel->rule =
                    arena_printf(arena, "base must be %s\u00a0%s", sign_of(results, check),
                                 metric_value(metric, check->bound, arena));
            }
        }
    }
}

static const struct scenario *scenario_for(const struct scene *scene, const char *metric) {
    const struct entrant *entrant = scene_extremes(scene, metric).highest;
    return (entrant ? entrant : scene->entrants)->setup.scenario;
}

static struct bar_panel panel_of(const struct draft *draft, const struct scene *scene,
                                 const char *metric) {
    struct arena *arena = draft->arena;
    struct interval *values = ARENA_NEW(arena, struct interval, scene->entrant_count);
    for (int i = 0; i < scene->entrant_count; i++) {
        values[i] = estimate_interval(cell_estimate(scene->entrants[i].cell, metric));
    }
    struct bar_panel panel = {
        capitalised(metric_title(metric, scenario_for(scene, metric), arena), arena),
        metric_when(metric, scenario_for(scene, metric), arena), notation_unit(metric),
        .values = values};
    add_bounds(draft, scene, metric, &panel);
    return panel;
}

static const char *note_for(const struct draft *draft, const struct bars_chart *chart,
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

static void add_bars(const struct draft *draft, const struct scene *scene,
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
    struct bars_chart chart = {scene->entrant_count, scene_rows(scene, arena), measures->count,
                               panels, 0};
    struct figure figure = {
        "comparison",
        finding                    ? capitalised(finding, arena)
        : scene->entrant_count > 1 ? arena_printf(arena, "How do the %s compare?", who)
                                   : "What was measured?",
        arena_printf(arena, "The main measures%s, over %s.",
                     draft->results->check_count ? " and those that the checks name" : "",
                     notation_counted(draft->results->replications, "replication", arena)),
        phrase_add(note_for(draft, &chart, measures), " ", coverage, arena),
        bars_draw,
        &chart};
    draft_add_figure(draft, scene->condition, figure, sizeof chart);
}

void comparison_add_conditions(const struct draft *draft) {
    const struct results *results = draft->results;
    const struct scene *scenes = draft->focus.scenes;
    struct arena *arena = draft->arena;
    int count = draft->focus.scene_count;
    if (count < 2 || !scenes->subjects.count) {
        return;
    }
    struct measures measures = {0};
    add_measure(&measures,
                metric_path(scenes->subjects.names[0], scenes->benefit, scenes->suffix, arena),
                false, arena);
    for (int i = 0; i < results->check_count && measures.count < MEASURES_ACROSS_CONDITIONS; i++) {
        add_measure(&measures, results->checks[i].metric, false, arena);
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
            panel->subtitle = metric_words(measures.metrics[i],
                                           scenario_for(&scenes[j], measures.metrics[i]), arena);
            panel->reach = reach;
        }
    }
    struct bars_chart chart = {scenes->entrant_count, scene_rows(scenes, arena),
                               measures.count * count, panels, count};
    struct figure figure = {"conditions",
                            "Does each variant hold up under every condition?",
                            "The same measures, with the conditions side by side.",
                            note_for(draft, &chart, &measures),
                            bars_draw,
                            &chart};
    draft_add_figure(draft, NULL, figure, sizeof chart);
}

static struct table_cell difference_cell(const struct cell *cell, const char *metric,
                                         struct arena *arena) {
    enum metric_unit unit = notation_unit(metric);
    struct interval change = cell_difference(cell, metric);
    struct table_cell text = {
        .text = notation_brief(unit, estimate_interval(cell_estimate(cell, metric)), arena)};
    if (isnan(change.value)) {
        return text;
    }
    bool same = change.value == 0 && !(change.high > 0);
    text.detail = same ? "the same" : notation_change(unit, change.value, arena);
    if (same || isnan(change.low)) {
        return text;
    }
    double farthest = fmax(fabs(change.low), fabs(change.high));
    if (farthest < (unit == UNIT_SHARE ? 0.0002 : 0.01 * cell_estimate(cell, metric)->value)) {
        text.detail =
            arena_printf(arena, "the same within %s", notation_gap(unit, farthest, arena));
        return text;
    }
    const struct metric *row = metric_of_path(metric);
    bool higher = change.value > 0;
    const char *judgement = higher ? "higher" : "lower";
    if (change.low <= 0 && change.high >= 0) {
        judgement = "unclear";
    } else if (row && row->better == (higher ? BETTER_LOWER : BETTER_HIGHER)) {
        judgement = "worse";
        text.mood = MOOD_BAD;
    } else if (row && row->better == BETTER_HIGHER) {
        /* Less latency or waste is not called better: it may come of refusing the work. */
        judgement = "better";
        text.mood = MOOD_GOOD;
    }
    double margin = fmax(change.high - change.value, change.value - change.low);
    text.detail = arena_printf(arena, "%s: %s ±%s", judgement, text.detail,
                               notation_gap(unit, margin, arena));
    return text;
}

static void add_differences(const struct draft *draft, const struct scene *scene,
                            const struct measures *measures, int first) {
    struct arena *arena = draft->arena;
    int width = 2 + MIN(VARIANTS_IN_A_TABLE, scene->entrant_count - first);
    struct table_column *columns = ARENA_NEW(arena, struct table_column, width);
    struct table_cell *cells = ARENA_NEW(arena, struct table_cell, width * measures->count);
    columns[0] = (struct table_column){"Measure", 28};
    for (int i = 0; i < measures->count; i++) {
        const char *metric = measures->metrics[i];
        struct table_cell *row = &cells[i * width];
        row[0] = (struct table_cell){
            .text = capitalised(metric_title(metric, scenario_for(scene, metric), arena), arena),
            .detail = metric_when(metric, scenario_for(scene, metric), arena)};
        for (int j = 1; j < width; j++) {
            const struct entrant *entrant = &scene->entrants[j == 1 ? 0 : first + j - 2];
            columns[j] = (struct table_column){entrant->label, j == 1 ? 16 : 28};
            row[j] = difference_cell(entrant->cell, metric, arena);
        }
    }
    const char *title = under_condition("Differences from base", scene->condition, arena);
    if (scene->entrant_count > VARIANTS_IN_A_TABLE + 1) {
        title = arena_printf(arena, "%s, part %d", title, first / VARIANTS_IN_A_TABLE + 1);
    }
    if (draft->results->replications > 1) {
        title = arena_printf(arena, "%s, paired run by run, with 95%% intervals", title);
    }
    bool folded = first > 1 || scene != draft->focus.scenes;
    document_add_table(draft->document, title,
                       (struct table){folded, width, columns, measures->count, cells});
}

void comparison_add(const struct draft *draft, const struct scene *scene) {
    struct measures measures = choose_measures(draft, scene);
    if (!measures.count) {
        return;
    }
    add_bars(draft, scene, &measures);
    for (int first = 1; !scene->of_conditions && first < scene->entrant_count;
         first += VARIANTS_IN_A_TABLE) {
        add_differences(draft, scene, &measures, first);
    }
}
