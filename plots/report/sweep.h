/* What the sweep's figures share. */
#ifndef PLOTS_REPORT_SWEEP_H
#define PLOTS_REPORT_SWEEP_H

#include "plots/legend.h"
#include "plots/report/grid.h"
#include "plots/report/measures.h"

enum { MOST_SWEEP_METRICS = 6 };

/* Some metrics over the sweep, under one condition. A latency follows its success. */
struct sweep_view {
    const struct report_draft *draft;
    const struct grid *grid;
    int condition;
    struct measures shown;
};

struct interval view_figure(const struct sweep_view *view, const struct point_result *point,
                            int metric);
const char *view_title(const struct sweep_view *view, int metric);

/* The condition's name, or null if there is no other. */
const char *view_condition(const struct sweep_view *view);

struct legend view_legend(const struct sweep_view *view, bool base_is_line, unsigned cross_colour);

/* "the best point", or without one "the first point". */
const char *view_anchor(const struct sweep_view *view);

/* The note, and what makes a point the best. */
const char *view_note(const struct sweep_view *view, const char *note);

/* "failures 60 · retry once": the settings at that place, except those that `omitted` flags. */
const char *view_settings(const struct sweep_view *view, const int *place, const bool *omitted);

/* Adds nothing unless two settings vary. */
void sweep_add_maps(const struct sweep_view *view);

#endif
