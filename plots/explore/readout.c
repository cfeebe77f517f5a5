#include "plots/explore/readout.h"

#include <math.h>
#include <string.h>

#include "lab/figures/phrases.h"
#include "lab/figures/tolerance.h"

enum { MOST_CAUSES = 4, MOST_WARNINGS = 20 };

/* "better" or "worse" only where the whole interval says so, and the change is not trifling. */
static const char *merit_of(const char *metric, double value, struct interval change) {
    enum metric_better better = metric_of_path(metric)->better;
    bool is_clear = (change.low > 0 || change.high < 0) &&
                    fabs(change.value) > tolerance_of(notation_unit(metric), value);
    return !is_clear || better == BETTER_NEITHER             ? "same"
           : (change.value > 0) == (better == BETTER_HIGHER) ? "better"
                                                             : "worse";
}

static json_t *figure_of(struct view *view, const char *metric) {
    struct arena *arena = &view->arena;
    const struct estimate *estimate = cell_estimate(view_present(view)->cell, metric);
    struct interval figure = estimate_interval(estimate);
    enum metric_unit unit = notation_unit(metric);
    if (isnan(figure.value)) {
        return json_null();
    }
    json_t *object = json_pack("{s:s, s:f, s:s}", "metric", metric, "value", figure.value, "text",
                               notation_brief(unit, figure, arena));
    struct interval change =
        estimate_difference(estimate, cell_estimate(&view->pinned_cell, metric), 1);
    if (view->question.has_pin && !isnan(change.value)) {
        bool is_nil = change.value == 0;
        json_object_set_new(
            object, "change",
            json_pack("{s:s, s:s, s:s}", "brief",
                      is_nil ? "no change" : notation_change(unit, change.value, arena), "text",
                      is_nil ? "no change" : notation_difference(unit, change, arena), "merit",
                      merit_of(metric, figure.value, change)));
    }
    return object;
}

static json_t *leads_of(struct view *view) {
    struct arena *arena = &view->arena;
    const struct scene *scene = &view->scene;
    const struct scenario *scenario = view_present(view)->setup.scenario;
    const char *subject = scene->subjects.names[0], *callee = scene->callees.names[0];
    const char *usual[][3] = {{subject, scene->benefit, scene->suffix},
                              {subject, "p95", scene->suffix},
                              {callee, "wasted", ""},
                              {callee, "load", scene->suffix}};
    json_t *leads = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(usual); i++) {
        if (usual[i][0]) {
            const char *metric = metric_path(usual[i][0], usual[i][1], usual[i][2], arena);
            json_array_append_new(leads, json_pack("{s:s, s:s, s:o}", "title",
                                                   metric_title(metric, scenario, arena), "when",
                                                   metric_when(metric, scenario, arena), "figure",
                                                   figure_of(view, metric)));
        }
    }
    return leads;
}

/* Of the things whose first metric has a figure. `columns` alternate metrics and their titles. */
static json_t *table_of(struct view *view, const char *title, const char *const *columns) {
    const struct member *member = view_present(view);
    json_t *titles = json_pack("[s]", title), *rows = json_array();
    for (const char *const *column = columns; *column; column += 2) {
        json_array_append_new(titles, json_string(column[1]));
    }
    for (int i = 0; i < member->setup.scenario->thing_count; i++) {
        const char *name = member->setup.scenario->things[i].name;
        if (isnan(cell_value(member->cell, name, *columns, ""))) {
            continue;
        }
        json_t *figures = json_array();
        for (const char *const *column = columns; *column; column += 2) {
            json_array_append_new(figures,
                                  figure_of(view, metric_path(name, *column, "", &view->arena)));
        }
        json_array_append_new(rows, json_pack("{s:s, s:o}", "name", name, "figures", figures));
    }
    return json_pack("{s:o, s:o}", "titles", titles, "rows", rows);
}

static json_t *checks_of(struct view *view) {
    const struct results *results = view->results;
    const char *shown = results->points[view->present.point].point.name;
    struct arena *arena = &view->arena;
    json_t *checks = json_array();
    for (int i = 0; i < results->check_count; i++) {
        const struct check_result *check = &results->checks[i];
        bool waits = check->reason == VIEW_WAITING;
        const char *where = strcmp(check->point, shown) != 0 ? check->point : NULL;
        if (view->condition != DEFAULT_CONDITION ||
            strcmp(check->condition, results->conditions[DEFAULT_CONDITION]) != 0) {
            where =
                phrase_add(where, ", ", arena_printf(arena, "under %s", check->condition), arena);
        }
        const char *figure = waits ? VIEW_WAITING : results_check_figure(results, check, arena);
        json_array_append_new(checks, json_pack("{s:s, s:s?, s:s, s:s, s:s?}", "text", check->text,
                                                "where", where, "verdict",
                                                waits ? "waiting" : verdict_names[check->verdict],
                                                "figure", figure, "reason",
                                                waits || !view->is_final ? NULL : check->reason));
    }
    return checks;
}

static json_t *misses_of(struct view *view) {
    const struct member *member = view_present(view);
    json_t *misses = json_array();
    for (int i = 0; i < member->setup.scenario->thing_count; i++) {
        const char *name = member->setup.scenario->things[i].name;
        struct cause_list own = causes_of(member->cell->causes, name);
        if (!own.count) {
            continue;
        }
        json_t *causes = json_array();
        for (int j = 0; j < MIN(own.count, MOST_CAUSES); j++) {
            const struct cause *cause = &own.items[j];
            if (j == 0 || cause_is_telling(own, j)) {
                json_array_append_new(
                    causes, json_pack("{s:s, s:s, s:s?, s:s?, s:i}", "what", cause->what, "share",
                                      notation_value(UNIT_SHARE, cause->share, &view->arena),
                                      "setting", cause->setting, "request", cause->request,
                                      "replication", cause->replication));
            }
        }
        json_array_append_new(
            misses, json_pack("{s:s, s:f, s:s, s:o}", "name", name, "value", causes_share(own),
                              "share", notation_value(UNIT_SHARE, causes_share(own), &view->arena),
                              "causes", causes));
    }
    return misses;
}

static json_t *warnings_of(const struct view *view) {
    struct warning_list list = view_present(view)->cell->warnings;
    json_t *warnings = json_array();
    for (int i = 0; i < MIN(list.count, MOST_WARNINGS); i++) {
        json_array_append_new(warnings, json_pack("{s:s?, s:s}", "path", list.items[i].path,
                                                  "message", list.items[i].message));
    }
    return warnings;
}

json_t *readout_of(struct view *view) {
    static const char *const of_flows[] = {"success", "Success", "on_time", "On time",
                                           "p50",     "Median",  "p95",     "p95",
                                           "p99",     "p99",     NULL};
    static const char *const of_callees[] = {
        "amplification", "Attempts a call", "load",      "Load",         "wasted", "Wasted a run",
        "refused",       "Refused a run",   "open_time", "Circuit open", NULL};
    return json_pack("{s:i, s:i, s:b, s:s?, s:o, s:o, s:o, s:o, s:[o, o]}", "runs", view->runs,
                     "wanted", view->wanted, "final", view->is_final, "subject",
                     view->scene.subjects.names[0], "leads", leads_of(view), "checks",
                     checks_of(view), "misses", misses_of(view), "warnings", warnings_of(view),
                     "tables", table_of(view, "Flows and jobs", of_flows),
                     table_of(view, "What is called", of_callees));
}
