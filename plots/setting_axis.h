/* A swept setting as the horizontal axis of a chart. */
#ifndef PLOTS_SETTING_AXIS_H
#define PLOTS_SETTING_AXIS_H

#include "plots/panel.h"

struct setting_axis {
    const char *title;
    int count;
    const char *const *labels;
    const double *numbers; /* rising; null if the values are only alternatives */
    enum metric_unit unit;
    double base; /* the index of base's value: fractional between two, NaN if it has no place */
};

struct setting_layout {
    struct scale scale;
    const double *x;   /* of each value, on that scale */
    double base_x;     /* or NaN */
    const char *title; /* with a key, if the labels did not fit and became numbers */
};

/* With `in_slots`, or without numbers, the values are evenly spaced and the nth stands at n. */
struct setting_layout setting_axis_lay_out(struct canvas *canvas, const struct setting_axis *axis,
                                           double width, bool in_slots);

#endif
