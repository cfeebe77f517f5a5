/* Stacked timelines on one time axis. Alternatives stand in columns, and share each track's scale.
 * Times are seconds. */
#ifndef PLOTS_TRACKS_H
#define PLOTS_TRACKS_H

#include "lab/spec/metrics.h"
#include "plots/legend.h"

struct shaded_span {
    double from, to;
    unsigned colour;
};

struct span_list {
    int count;
    const struct shaded_span *spans;
};

struct layer {
    const double *values; /* one for each bin; NaN where there is none */
    unsigned colour;
};

/* One track of one column. */
struct track_cell {
    const char *absent; /* a word or two, drawn instead of all else; or null */
    int layer_count;    /* lines, or a stack from the bottom up */
    const struct layer *layers;
    struct span_list states; /* of a strip, drawn in order over a light ground */
    int event_count;         /* ticks beneath a strip */
    const double *events;
};

enum track_kind { TRACK_LINES, TRACK_STACK, TRACK_STRIP };

struct track {
    enum track_kind kind;
    const char *title;
    struct legend legend; /* follows the title */
    enum metric_unit unit;
    const struct track_cell *cells; /* one for each column */
};

/* For a strip that shows a circuit. */
extern const struct legend circuit_legend;

struct track_column {
    const char *title; /* or null */
    unsigned colour;
    struct span_list shaded; /* behind each track but the strips */
};

struct tracks_chart {
    double from, to;
    int bin_count; /* of equal length */
    struct legend legend;
    int column_count;
    const struct track_column *columns;
    int track_count;
    const struct track *tracks;
    const char *axis_title; /* or null */
    struct box *places;     /* if not null, drawing notes here where each column's tracks stand */
};

/* Where a bin begins; its middle is half a bin on. */
double bin_time(const struct tracks_chart *chart, double bin);

/* A figure's `draw`, for a struct tracks_chart. */
void tracks_draw(struct canvas *canvas, const void *data);

#endif
