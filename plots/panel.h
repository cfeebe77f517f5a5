/* A rectangle of a canvas with two scales, and what can be drawn in it. NaN leaves a gap. */
#ifndef PLOTS_PANEL_H
#define PLOTS_PANEL_H

#include "plots/canvas.h"
#include "plots/scale.h"

struct panel {
    struct canvas *canvas;
    struct box box;
    struct scale x, y;
};

/* Below a panel, for the labels of its x axis. */
enum { PANEL_AXIS_HEIGHT = 22 };

struct panel panel_make(struct canvas *canvas, struct box box, struct scale x, struct scale y);
struct spot panel_spot(const struct panel *panel, double x, double y);

/* What the labels of a y scale need to the left of a panel. */
double panel_label_width(struct canvas *canvas, const struct scale *y);

/* A level line at each tick of y. The labels reach 7 above and below the panel. */
void panel_grid(const struct panel *panel, bool labelled);

/* An upright line at each tick of x. */
void panel_uprights(const struct panel *panel);

/* The base line, and as many evenly chosen labels as fit between `left` and `right`; at least both
 * ends, where those can fit. */
void panel_x_axis(const struct panel *panel, double left, double right);

/* A value between two gaps is drawn as a dot. */
void panel_line(const struct panel *panel, const double *x, const double *y, int count,
                struct pen pen);
void panel_band(const struct panel *panel, const double *x, const double *low, const double *high,
                int count, unsigned colour, double opacity);

/* A level line across the whole panel. */
void panel_level(const struct panel *panel, double y, struct pen pen);

/* Fills the panel's height from one x to another, visibly however short that is. */
void panel_span(const struct panel *panel, double from, double to, unsigned colour);

/* Says in the middle why there is nothing to draw. */
void panel_remark(const struct panel *panel, const char *text);

#endif
