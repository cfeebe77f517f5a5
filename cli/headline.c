#include "cli/headline.h"

#include <string.h>

#include "lab/figures/phrases.h"
#include "lab/results/focus.h"
#include "lab/spec/arrays.h"

static bool has_metric(const struct headline *headline, const char *name) {
    return index_of_text(headline->metrics, headline->count, name) >= 0;
}

static bool took_fallback(const struct results *results, const char *thing) {
    for (int i = 0; i < results_cell_count(results); i++) {
        if (results_point_of(results, i)->point.kind != POINT_SWEEP &&
            cell_value(results_cell(results, i), thing, "degraded", "") > 0) {
            return true;
        }
    }
    return false;
}

/* A latency may follow these. */
static struct headline of_outcomes(const struct results *results, const char *thing,
                                   const char *suffix) {
    bool served = took_fallback(results, thing);
    return (struct headline){thing, suffix, 1 + served, {"success", "served"}, false};
}

/* Patient retries buy success with time, which only `on_time` holds against them. */
static void add_work(GArray *headlines, const struct results *results, const struct thing *thing,
                     const char *suffix) {
    struct headline headline = of_outcomes(results, thing->name, suffix);
    if (thing_has_target(thing)) {
        headline.metrics[headline.count++] = "on_time";
    }
    headline.metrics[headline.count++] = "p95";
    g_array_append_val(headlines, headline);
}

static void add_telling(GArray *headlines, const struct results *results, struct arena *arena) {
    const struct scene *scene = focus_choose(results, arena).scenes;
    for (int i = 0; i < scene->subjects.count; i++) {
        const struct thing *subject = scene_thing(scene, scene->subjects.names[i]);
        add_work(headlines, results, subject, scene->suffix);
        const struct thing *callee =
            i == 0 && scene->callees.count ? scene_thing(scene, scene->callees.names[0]) : NULL;
        if (callee && callee->kind == THING_PROVIDER) {
            const char *second = callee->provider.moves_money ? "duplicates" : "load";
            struct headline headline = {callee->name, "", 2, {"wasted", second}, false};
            g_array_append_val(headlines, headline);
        }
        if (i == 0 && *scene->suffix) {
            add_work(headlines, results, subject, "");
        }
    }
}

/* Marks the headline that has the metric, or has room for it, or else adds one. */
static void require(GArray *headlines, const struct results *results, const char *metric,
                    struct arena *arena) {
    const char *thing = metric_thing(metric, arena);
    const char *suffix = metric_suffix(metric);
    const char *name = metric_of_path(metric)->name;
    bool latency = notation_success_beside(metric, arena) != NULL;
    for (unsigned i = 0;; i++) {
        if (i == headlines->len) {
            struct headline fresh = of_outcomes(results, thing, suffix);
            fresh.count = latency || strcmp(name, "served") == 0 ? fresh.count : 0;
            g_array_append_val(headlines, fresh);
        }
        struct headline *headline = &g_array_index(headlines, struct headline, i);
        if (strcmp(headline->thing, thing) != 0 || strcmp(headline->suffix, suffix) != 0 ||
            (latency && !has_metric(headline, "success"))) {
            continue;
        }
        if (!has_metric(headline, name) && headline->count < MOST_HEADLINE_METRICS) {
            headline->metrics[headline->count++] = name;
        }
        if (has_metric(headline, name)) {
            headline->needed = true;
            return;
        }
    }
}

static int needed_first(const void *a, const void *b) {
    return ((const struct headline *)b)->needed - ((const struct headline *)a)->needed;
}

GArray *headlines_choose(const struct results *results, struct arena *arena) {
    GArray *headlines = g_array_new(false, false, sizeof(struct headline));
    add_telling(headlines, results, arena);
    if (headlines->len > 0) {
        g_array_index(headlines, struct headline, 0).needed = true;
    }
    const struct experiment *experiment = results->experiment;
    for (int i = -1; i < experiment->check_count; i++) {
        const char *metric = i < 0 ? experiment->objective.metric : experiment->checks[i].metric;
        if (metric) {
            require(headlines, results, metric, arena);
        }
    }
    /* A variant may have flows that base lacks. */
    for (int i = 0;
         i < results_cell_count(results) && results_point_of(results, i)->point.kind != POINT_SWEEP;
         i++) {
        const struct figures *figures = &results_cell(results, i)->figures;
        for (int j = 0; j < figures->count; j++) {
            const char *metric = figures->estimates[j].metric;
            if (figures->estimates[j].value > 0 && g_str_has_suffix(metric, ".degraded")) {
                require(headlines, results,
                        arena_printf(arena, "%.*s.served", (int)strcspn(metric, "."), metric),
                        arena);
            }
        }
    }
    g_array_sort(headlines, needed_first);
    return headlines;
}
