#include "plots/report/measures.h"

#include <string.h>

#include "lab/spec/arrays.h"

void measures_add(struct measures *measures, const char *metric, int most, struct arena *arena) {
    const char *success = notation_success_beside(metric, arena);
    bool fits = measures->count + (success ? 2 : 1) <= most &&
                index_of_text(measures->metrics, measures->count, metric) < 0;
    if (fits && success) {
        measures->metrics[measures->count++] = success;
    }
    if (fits) {
        measures->metrics[measures->count++] = metric;
    }
}

GPtrArray *measures_candidates(const struct report_draft *draft, const struct scene *scene) {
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
    for (int i = 0; i < scene->subjects.count; i++) {
        const char *name = scene->subjects.names[i];
        if (scene_extremes(scene, metric_path(name, "degraded", "", draft->arena)).high.value > 0) {
            g_ptr_array_add(
                metrics, (char *)metric_path(name, "served", i ? "" : scene->suffix, draft->arena));
        }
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
    return !g_strcmp0(results->objective_metric, metric) ||
           FIND_NAMED(results->checks, results->check_count, metric, metric);
}

struct measures measures_choose(const struct report_draft *draft, const struct scene *scene) {
    struct measures measures = {0};
    if (scene->subjects.count) {
        measures_add(&measures,
                     metric_path(scene->subjects.names[0], "p95", scene->suffix, draft->arena),
                     MOST_MEASURES, draft->arena);
    }
    g_autoptr(GPtrArray) metrics = measures_candidates(draft, scene);
    for (int as_pair = 1; as_pair >= 0; as_pair--) {
        for (unsigned i = 0; i < metrics->len; i++) {
            if ((notation_success_beside(metrics->pdata[i], draft->arena) != NULL) == as_pair) {
                measures_add(&measures, metrics->pdata[i], MOST_MEASURES, draft->arena);
            }
        }
    }
    /* A measure that nobody asked for and that tells nobody apart is not worth a row of its own. */
    while (scene->member_count > 1 && measures.count > 4 && (measures.count - 1) % 4 < 2) {
        const char *last = measures.metrics[measures.count - 1];
        if (notation_success_beside(last, draft->arena) || is_asked_for(draft->results, last) ||
            scene_extremes(scene, last).differ) {
            break;
        }
        measures.count--;
    }
    return measures;
}

const struct scenario *measures_scenario(const struct scene *scene, const char *metric) {
    const struct member *member = scene_extremes(scene, metric).highest;
    return (member ? member : scene->members)->setup.scenario;
}
