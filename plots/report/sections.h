/* The parts of the report, in their order. Each adds nothing if it has nothing to show. */
#ifndef PLOTS_REPORT_SECTIONS_H
#define PLOTS_REPORT_SECTIONS_H

#include <jansson.h>
#include <math.h>

#include "lab/figures/phrases.h"
#include "lab/results/focus.h"
#include "plots/bars.h"
#include "plots/document.h"

struct report_draft {
    struct document *document;
    struct arena *arena; /* the document's */
    const struct results *results;
    struct focus focus;
};

void section_verdict(const struct report_draft *draft, const json_t *incidents);
void section_checks(const struct report_draft *draft);
void section_comparison(const struct report_draft *draft);
void section_search(const struct report_draft *draft);
void section_system(const struct report_draft *draft);
void section_incident(const struct report_draft *draft, const json_t *incidents);
void section_outcomes(const struct report_draft *draft);
void section_causes(const struct report_draft *draft);
void section_latency(const struct report_draft *draft);
void section_sweep(const struct report_draft *draft);
void section_trade_off(const struct report_draft *draft);
void section_assumptions(const struct report_draft *draft);

/* Within the verdict: a short table of the checks that did not pass or only just did, the worst
 * first, or a sentence that there are none. After tuning they are the winner's. Returns the scene
 * of the worst that did not pass, and otherwise the first. */
int close_calls_add(const struct report_draft *draft);

/* Within the verdict: the main tracks of that scene's incident. */
void incident_add_brief(const struct report_draft *draft, const json_t *incidents, int scene);

/* A scene's members side by side, and the sentence that heads them. */
void comparison_add(const struct report_draft *draft, const struct scene *scene);
const char *comparison_finding(const struct report_draft *draft, const struct scene *scene);

/* The scenes side by side, if there are several. */
void comparison_add_conditions(const struct report_draft *draft);

/* A sentence on the sweep's best point, or null without a sweep. */
const char *sweep_finding(const struct report_draft *draft);

/* Within the verdict: whether tuning chose its winner over base for how it does in nearby worlds.
 */
bool search_prefers_winner(const struct report_draft *draft);

/* The `halfopen run` that gives these figures, and those of the whole sweep. */
const char *run_command(const struct report_draft *draft);

/* What points are ranked by. */
const char *objective_words(const struct report_draft *draft);

/* A sentence that holds that point's objective against base's. */
const char *objective_finding(const struct report_draft *draft, int point);

/* The settings of the sweep point at that index of the results: "failures 60, retry once". */
const char *sweep_point_label(const struct report_draft *draft, int index);

/* Whether `high` is above `low` beyond their intervals, and by enough to be worth a title. */
bool figures_differ(struct interval low, struct interval high, enum metric_unit unit);

/* The lowest and the highest of some figures, and in a scene whose they are. */
struct extremes {
    struct interval low, high;
    const struct member *lowest, *highest; /* both null if none has a value */
    bool differ;
};

#define NO_EXTREMES                                                                                \
    ((struct extremes){.low = {NAN, NAN, NAN, false}, .high = {NAN, NAN, NAN, false}})

void extremes_add(struct extremes *found, struct interval figure, enum metric_unit unit,
                  const struct member *member);

struct extremes scene_extremes(const struct scene *scene, const char *metric);

const struct bar_row *scene_rows(const struct scene *scene, struct arena *arena);

/* "with today", or where conditions are compared "under outage". */
const char *scene_with(const struct scene *scene, const struct member *member, struct arena *arena);

/* The scene's suffix; or none, if hardly a request succeeds in that time at any setting, as
 * in a total outage. */
const char *sweep_suffix(const struct report_draft *draft, int condition);

/* Adds a figure about a condition, which may be null: its name and its words will say which. The
 * chart is copied. */
void draft_add_figure(const struct report_draft *draft, const char *condition, struct figure figure,
                      size_t chart_size);

#endif
