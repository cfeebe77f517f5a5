
#include <math.h>

#include "plots/report/measures.h"

enum { VARIANTS_IN_A_TABLE = 3 };

static struct table_cell difference_cell(const struct cell *cell, const char *metric,
                                         struct arena *arena) {
    enum metric_unit unit = notation_unit(metric);
    struct interval change = cell_difference(cell, metric);
    struct table_cell text = {.text = notation_brief(unit, cell_figure(cell, metric), arena)};
    if (isnan(change.value) || cell_estimate(cell, metric)->at_least) {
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
        text.tone = TONE_BAD;
    } else if (row && row->better == BETTER_HIGHER) {
        /* Less latency or waste is not called better: it may come of refusing the work. */
        judgement = "better";
        text.tone = TONE_GOOD;
    }
    double margin = fmax(change.high - change.value, change.value - change.low);
    text.detail = arena_printf(arena, "%s: %s ±%s", judgement, text.detail,
                               notation_gap(unit, margin, arena));
    return text;
}

static void add_table(const struct report_draft *draft, const struct scene *scene,
                      const GPtrArray *metrics, int first) {
    struct arena *arena = draft->arena;
    const char *title = under_condition("Differences from base", scene->condition, arena);
    if (scene->member_count > VARIANTS_IN_A_TABLE + 1) {
        title = arena_printf(arena, "%s, part %d", title, first / VARIANTS_IN_A_TABLE + 1);
    }
    if (draft->results->replications > 1) {
        title = arena_printf(arena, "%s, paired run by run, with 95%% intervals", title);
    }
    struct table *table = document_add_table(draft->document, title, "Measure", 28,
                                             scene->members[0].label, 16, NULL);
    table->folded = first > 1 || scene != draft->focus.scenes;
    int end = MIN(first + VARIANTS_IN_A_TABLE, scene->member_count);
    for (int j = first; j < end; j++) {
        table_column(table, (struct table_column){scene->members[j].label, .width = 28});
    }
    for (unsigned i = 0; i < metrics->len; i++) {
        const char *metric = metrics->pdata[i];
        const struct scenario *scenario = measures_scenario(scene, metric);
        table_add(table,
                  (struct table_cell){capitalised(metric_title(metric, scenario, arena), arena),
                                      .detail = metric_when(metric, scenario, arena)});
        table_add(table, difference_cell(scene->members[0].cell, metric, arena));
        for (int j = first; j < end; j++) {
            table_add(table, difference_cell(scene->members[j].cell, metric, arena));
        }
    }
}

static void add_row(GPtrArray *metrics, const char *metric) {
    if (metric && !g_ptr_array_find_with_equal_func(metrics, metric, g_str_equal, NULL)) {
        g_ptr_array_add(metrics, (char *)metric);
    }
}

void differences_add(const struct report_draft *draft, const struct scene *scene,
                     const struct measures *measures) {
    g_autoptr(GPtrArray) metrics = g_ptr_array_new();
    for (int i = 0; i < measures->count; i++) {
        g_ptr_array_add(metrics, (char *)measures->metrics[i]);
    }
    /* A table has room for the checks' metrics that a chart has not. */
    for (int i = 0; i < draft->results->check_count; i++) {
        const struct check_result *check = &draft->results->checks[i];
        if (scene_has_check(scene, draft->results, check)) {
            add_row(metrics, notation_success_beside(check->metric, draft->arena));
            add_row(metrics, check->metric);
        }
    }
    for (int first = 1; !scene->of_conditions && first < scene->member_count;
         first += VARIANTS_IN_A_TABLE) {
        add_table(draft, scene, metrics, first);
    }
}
