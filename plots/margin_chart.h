/* The chart of margins: for each path, the stretch over which each check passes. */
#ifndef PLOTS_MARGIN_CHART_H
#define PLOTS_MARGIN_CHART_H

#include "lab/tune/margin.h"
#include "plots/figure.h"

/* It refers to the margins. */
struct figure margin_figure(const struct margins *margins, struct arena *arena);

#endif
