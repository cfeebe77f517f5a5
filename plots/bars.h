/* Rows with a name at the left, and their figures as bars. */
#ifndef PLOTS_BARS_H
#define PLOTS_BARS_H

#include "plots/legend.h"
#include "plots/scale.h"

struct bar_row {
    const char *label;
    struct look look;
};

/* One measure, for every row. */
struct bar_panel {
    const char *title, *subtitle;
    enum metric_unit unit;
    const struct interval *values;
    const double *bounds; /* for each row, a broken line or NaN; or null */
    const char *rule;     /* a line about those; or null */
    double reach;         /* the scale goes at least so far, to match another panel's */
};

/* Panels side by side, in rows that break only after an even number, so pairs stay together. */
struct bars_chart {
    int row_count;
    const struct bar_row *rows;
    int panel_count;
    const struct bar_panel *panels;
    int run; /* if above 2, so many panels belong together and share a row where there is room */
};

/* A figure's `draw`, for a struct bars_chart. */
void bars_draw(struct canvas *canvas, const void *data);

/* Rows of one scale, each a sum of the legend's parts. */
struct stack_group {
    const char *title;
    struct legend parts;
    enum metric_unit unit; /* of the values; shares fill the width */
    int row_count;
    const struct bar_row *rows;
    const double *values; /* a row's parts together; NaN for a row without data */
};

struct stacks_chart {
    int group_count;
    const struct stack_group *groups;
};

/* A figure's `draw`, for a struct stacks_chart. */
void stacks_draw(struct canvas *canvas, const void *data);

#endif
