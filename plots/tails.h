/* Latency against percentile, on an axis that gives each further nine of the tail equal room. */
#ifndef PLOTS_TAILS_H
#define PLOTS_TAILS_H

#include "plots/canvas.h"

struct tail {
    const char *label;
    const char *success; /* stands with the label wherever that goes */
    struct look look;
    int count;
    const double *shares;  /* rising, below 1 */
    const double *seconds; /* NaN where there were too few samples */
};

struct tail_panel {
    const char *title;
    double target; /* seconds, or NaN */
    int tail_count;
    const struct tail *tails;
};

struct tails_chart {
    int panel_count;
    const struct tail_panel *panels;
};

/* A figure's `draw`, for a struct tails_chart. */
void tails_draw(struct canvas *canvas, const void *data);

#endif
