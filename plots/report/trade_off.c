#include <math.h>

#include "plots/report/sections.h"
#include "plots/scatter.h"

static bool varies(const struct results *results, int condition, const char *metric) {
    double low = INFINITY, high = -INFINITY;
    for (int i = 0; i < results->point_count; i++) {
        double value = cell_estimate(&results->points[i].cells[condition], metric)->value;
        low = fmin(low, value);
        high = fmax(high, value);
    }
    return high - low > 0.05 * high;
}

static const char *choose_cost(const struct report_draft *draft, const struct scene *scene,
                               int condition) {
    const char *wasted = metric_path(scene->callees.count ? scene->callees.names[0] : "", "wasted",
                                     "", draft->arena);
    return varies(draft->results, condition, wasted)
               ? wasted
               : metric_path(scene->subjects.names[0], "p95", sweep_suffix(draft, condition),
                             draft->arena);
}

static const char *title_of(const struct report_draft *draft, const struct scatter_chart *chart,
                            const char *cost, const char *benefit) {
    struct arena *arena = draft->arena;
    const struct scenario *scenario = draft->results->experiment->base.scenario;
    const char *gain = metric_thing(benefit, arena), *price = metric_title(cost, scenario, arena);
    const struct dot **frontier = NULL;
    int count = scatter_frontier(chart, arena, &frontier);
    const struct dot *first = frontier[0], *last = frontier[count - 1];
    /* The price is that of the cheapest point that is about as good as the best. */
    for (int i = count - 2; i >= 0; i--) {
        if (!figures_differ(frontier[i]->benefit, frontier[count - 1]->benefit,
                            chart->benefit_unit)) {
            last = frontier[i];
        }
    }
    double dearest = 0;
    for (int i = 0; i < chart->dot_count; i++) {
        dearest = fmax(dearest, chart->dots[i].cost.value);
    }
    if (last->cost.value - first->cost.value < 0.2 * dearest ||
        !figures_differ(first->benefit, last->benefit, chart->benefit_unit) ||
        !figures_differ(first->cost, last->cost, chart->cost_unit)) {
        return arena_printf(arena, "Does success for %s come at a price in %s?", gain, price);
    }
    return arena_printf(arena, "More success for %s is paid for in %s", gain, price);
}

static struct legend legend_of(const struct scatter_chart *chart, struct arena *arena) {
    bool passing = false, failing = false, best = false;
    for (int i = 0; i < chart->dot_count; i++) {
        const struct dot *dot = &chart->dots[i];
        passing = passing || (!dot->named && !dot->failing);
        failing = failing || dot->failing;
        best = best || dot->best;
    }
    struct legend legend = {0};
    legend_add_line(&legend, arena, "frontier", (struct look){.colour = COLOUR_GOOD});
    if (passing) {
        legend_add_symbol(&legend, arena, "sweep point", SYMBOL_CIRCLE, COLOUR_DATA);
    }
    if (failing) {
        legend_add_symbol(&legend, arena, "would not pass the checks on base", SYMBOL_CROSS,
                          COLOUR_UNFINISHED);
    }
    if (best) {
        legend_add_symbol(&legend, arena, "best point", SYMBOL_STAR, COLOUR_INK);
    }
    return legend;
}

static struct scatter_chart chart_of(const struct report_draft *draft, int condition,
                                     const char *cost, const char *benefit) {
    const struct results *results = draft->results;
    const struct scenario *scenario =
        focus_scene(&draft->focus, condition)->members->setup.scenario;
    struct arena *arena = draft->arena;
    struct dot *dots = ARENA_NEW(arena, struct dot, results->point_count);
    struct scatter_chart chart = {
        .cost_title =
            arena_printf(arena, "%s →", capitalised(metric_words(cost, scenario, arena), arena)),
        .benefit_title =
            arena_printf(arena, "↑ %s", capitalised(metric_words(benefit, scenario, arena), arena)),
        .cost_unit = notation_unit(cost),
        .benefit_unit = notation_unit(benefit),
        .dots = dots};
    /* Points in different worlds are not ways to set the system. */
    int count = experiment_world_axis(results->experiment) == NO_AXIS ? results->point_count
                                                                      : draft->focus.named_count;
    for (int i = 0; i < count; i++) {
        const struct point_result *point = &results->points[i];
        bool named = i < draft->focus.named_count;
        struct dot dot = {named ? point->point.name : sweep_point_label(draft, i),
                          cell_figure(&point->cells[condition], cost),
                          cell_figure(&point->cells[condition], benefit),
                          palette_look(i),
                          named,
                          point->verdict != VERDICT_PASSED,
                          draft->focus.best == i};
        if (!isnan(dot.cost.value + dot.benefit.value)) {
            dots[chart.dot_count++] = dot;
        }
    }
    chart.legend = legend_of(&chart, arena);
    return chart;
}

void section_trade_off(const struct report_draft *draft) {
    const struct results *results = draft->results;
    bool begun = false;
    for (int i = 0; i < MIN(results->condition_count, MOST_SCENES); i++) {
        const struct scene *scene = focus_scene(&draft->focus, i);
        if (!scene->subjects.count) {
            continue;
        }
        const char *benefit = metric_path(scene->subjects.names[0], scene->benefit,
                                          sweep_suffix(draft, i), draft->arena);
        const char *cost = choose_cost(draft, scene, i);
        struct scatter_chart chart = chart_of(draft, i, cost, benefit);
        if (chart.dot_count < 2) {
            continue;
        }
        if (!begun) {
            document_say(draft->document, BLOCK_SECTION, "Trade-off");
            begun = true;
        }
        struct figure figure = {
            "trade-off",
            title_of(draft, &chart, cost, benefit),
            "Each mark is one way to set the system. Up and to the left is better.",
            phrase_add("The frontier joins the points that no other beats on both measures.", " ",
                       results->replications > 1 ? "Lines through a named point are 95% intervals."
                                                 : "",
                       draft->arena),
            scatter_draw,
            &chart};
        draft_add_figure(draft, results->condition_count > 1 ? results->conditions[i] : NULL,
                         figure, sizeof chart);
    }
}
