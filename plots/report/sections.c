#include "plots/report/sections.h"

#include <math.h>
#include <string.h>

#include "lab/tune/gain.h"

bool figures_differ(struct interval low, struct interval high, enum metric_unit unit) {
    double worth = unit == UNIT_SHARE ? 0.005 : 0.1 * high.value;
    return high.value - low.value > worth && !(low.high >= high.low);
}

void extremes_add(struct extremes *found, struct interval figure, enum metric_unit unit,
                  const struct member *member) {
    if (!isnan(figure.value) && !(figure.value >= found->low.value)) {
        found->lowest = member;
        found->low = figure;
    }
    if (!isnan(figure.value) && !(figure.value <= found->high.value)) {
        found->highest = member;
        found->high = figure;
    }
    found->differ = figures_differ(found->low, found->high, unit);
}

struct extremes scene_extremes(const struct scene *scene, const char *metric) {
    struct extremes found = NO_EXTREMES;
    enum metric_unit unit = notation_unit(metric);
    for (int i = 0; i < scene->member_count; i++) {
        extremes_add(&found, cell_figure(scene->members[i].cell, metric), unit, &scene->members[i]);
    }
    return found;
}

const struct bar_row *scene_rows(const struct scene *scene, struct arena *arena) {
    struct bar_row *rows = ARENA_NEW(arena, struct bar_row, scene->member_count);
    for (int i = 0; i < scene->member_count; i++) {
        rows[i] = (struct bar_row){scene->members[i].label, palette_look(i)};
    }
    return rows;
}

const char *scene_with(const struct scene *scene, const struct member *member,
                       struct arena *arena) {
    return arena_printf(arena, "%s “%s”", scene->of_conditions ? "under" : "with", member->label);
}

const char *objective_words(const struct report_draft *draft) {
    const struct results *results = draft->results;
    const char *words = results->objective_metric
                            ? metric_words(results->objective_metric,
                                           results->experiment->base.scenario, draft->arena)
                            : "the share of all requests that succeed in time";
    return phrase_add(words, "",
                      results->condition_count > 1 ? ", averaged over the conditions" : "",
                      draft->arena);
}

static const char *objective_figure(const struct report_draft *draft, int index) {
    const struct results *results = draft->results;
    const struct point_result *point = &results->points[index];
    struct arena *arena = draft->arena;
    const char *figure = notation_figure(results_objective_unit(results),
                                         results_objective_of(results, point), arena);
    const char *success = notation_success_beside(results->objective_metric, arena);
    if (!success) {
        return figure;
    }
    double share = gain_mean(results, point, success, arena).value;
    return arena_printf(arena, "%s (success %s)", figure, metric_value(success, share, arena));
}

const char *objective_finding(const struct report_draft *draft, int point) {
    return arena_printf(draft->arena, "It is judged by %s: %s, against %s for base.",
                        objective_words(draft), objective_figure(draft, point),
                        objective_figure(draft, BASE_POINT));
}

const char *sweep_suffix(const struct report_draft *draft, int condition) {
    const struct scene *scene = focus_scene(&draft->focus, condition);
    const char *metric =
        metric_path(scene->subjects.names[0], scene->benefit, scene->suffix, draft->arena);
    for (int i = draft->focus.has_sweep ? draft->focus.named_count : 0;
         i < draft->results->point_count; i++) {
        if (cell_estimate(&draft->results->points[i].cells[condition], metric)->value > 0.01) {
            return scene->suffix;
        }
    }
    return "";
}

void draft_add_figure(const struct report_draft *draft, const char *condition, struct figure figure,
                      size_t chart_size) {
    if (condition) {
        figure.name = arena_printf(draft->arena, "%s-%s", figure.name, condition);
        if (strcmp(condition, "default") == 0) {
            figure.subtitle = phrase_add("Default condition.", " ", figure.subtitle, draft->arena);
        } else {
            figure.title = arena_printf(draft->arena, "Under “%s”: %s", condition, figure.title);
        }
    }

    figure.chart = arena_copy(draft->arena, figure.chart, 1, chart_size);
    document_add_figure(draft->document, figure);
}
