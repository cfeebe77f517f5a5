/* Points by a cost and a benefit, with the frontier of those that no other beats on both. */
#ifndef PLOTS_SCATTER_H
#define PLOTS_SCATTER_H

#include "plots/legend.h"
#include "plots/scale.h"

struct dot {
    const char *label;
    struct interval cost, benefit; /* neither value is NaN */
    struct look look;
    bool named; /* always labelled, and drawn in its look with its intervals */
    bool failing, best;
};

struct scatter_chart {
    struct legend legend;
    const char *cost_title, *benefit_title;
    enum metric_unit cost_unit, benefit_unit;
    int dot_count;
    const struct dot *dots;
};

/* The frontier's dots, by rising cost; of equals, the first. Returns how many there are. */
int scatter_frontier(const struct scatter_chart *chart, struct arena *arena,
                     const struct dot ***frontier);

/* A figure's `draw`, for a struct scatter_chart with at least one dot. */
void scatter_draw(struct canvas *canvas, const void *data);

#endif
