#include "plots/tracks.h"

#include "plots/panel.h"

enum { COLUMN_GAP = 16, TRACK_HEIGHT = 62, STRIP_HEIGHT = 12, EVENT_HEIGHT = 7 };

struct tracks_layout {
    struct canvas *canvas;
    const struct tracks_chart *chart;
    struct scale time;
    struct scale *scales; /* one for each track */
    int across;           /* columns side by side */
    double left, column_width;
};

const struct legend circuit_legend = {
    4, (const struct legend_entry[]){{"closed", SWATCH_FILL, {.colour = COLOUR_GRID}},
                                     {"open", SWATCH_FILL, {.colour = COLOUR_DATA}},
                                     {"half-open", SWATCH_FILL, {.colour = COLOUR_PARTLY}},
                                     {"probe", SWATCH_TICK, {.colour = COLOUR_INK}}}};

static struct scale track_scale(struct arena *arena, const struct tracks_chart *chart,
                                const struct track *track) {
    struct extent extent = EXTENT_EMPTY;
    bool stacked = track->kind == TRACK_STACK;
    for (int column = 0; column < chart->column_count; column++) {
        const struct track_cell *cell = &track->cells[column];
        for (int bin = 0; bin < chart->bin_count; bin++) {
            double sum = 0;
            for (int i = 0; i < cell->layer_count; i++) {
                sum += cell->layers[i].values[bin];
                extent_add(&extent, stacked ? sum : cell->layers[i].values[bin]);
            }
        }
    }
    if (track->unit == UNIT_SHARE || track->unit == UNIT_COUNT) {
        extent_reach(&extent, track->unit == UNIT_SHARE ? 1 : 3);
    }
    bool may_be_log = !stacked && track->unit == UNIT_SECONDS;
    return scale_fit(arena, extent, track->unit, may_be_log ? SCALE_FROM_ZERO : SCALE_LINEAR, 3);
}

double bin_time(const struct tracks_chart *chart, double bin) {
    return chart->from + (chart->to - chart->from) * bin / chart->bin_count;
}

/* Each layer is filled from zero and the highest first, which leaves no seams between them. */
static void draw_stack(const struct panel *panel, const struct tracks_chart *chart,
                       const struct track_cell *cell) {
    struct arena *arena = &panel->canvas->arena;
    double *x = ARENA_NEW(arena, double, 2 * chart->bin_count);
    double *top = ARENA_NEW(arena, double, 2 * chart->bin_count);
    const double *zeros = ARENA_NEW(arena, double, 2 * chart->bin_count);
    for (int layer = cell->layer_count - 1; layer >= 0; layer--) {
        int count = 0;

        for (int bin = 0; bin < chart->bin_count; bin++) {
            double sum = 0;
            for (int i = 0; i <= layer; i++) {
                sum += cell->layers[i].values[bin];
            }
            sum = cell->layers[layer].values[bin] > 0 ? sum : NAN; /* or its edge would show */
            if (count == 0 || !(fabs(top[count - 1] - sum) < 1e-12)) {
                x[count] = bin_time(chart, bin);
                top[count] = top[count + 1] = sum;
                count += 2;
            }
            x[count - 1] = bin_time(chart, bin + 1);
        }
        panel_band(panel, x, zeros, top, count, cell->layers[layer].colour, 1);
    }
}

static void draw_lines(const struct panel *panel, const struct tracks_chart *chart,
                       const struct track_cell *cell) {
    double *x = ARENA_NEW(&panel->canvas->arena, double, chart->bin_count);
    for (int bin = 0; bin < chart->bin_count; bin++) {
        x[bin] = bin_time(chart, bin + 0.5);
    }
    for (int i = 0; i < cell->layer_count; i++) {
        panel_line(panel, x, cell->layers[i].values, chart->bin_count,
                   solid(cell->layers[i].colour, 1.6));
    }
}

static void draw_spans(const struct panel *panel, struct span_list list) {
    for (int i = 0; i < list.count; i++) {
        panel_span(panel, list.spans[i].from, list.spans[i].to, list.spans[i].colour);
    }
}

static void draw_strip(struct panel panel, const struct track_cell *cell) {
    panel.box.bottom = panel.box.top + STRIP_HEIGHT;
    canvas_rect(panel.canvas, panel.box, COLOUR_GRID);
    draw_spans(&panel, cell->states);
    double last = NAN;
    for (int i = 0; i < cell->event_count; i++) {
        double x = scale_place(&panel.x, cell->events[i]);
        if (!(fabs(x - last) < 1)) {
            canvas_upright(panel.canvas, x, panel.box.bottom + 2, panel.box.bottom + EVENT_HEIGHT,
                           solid(COLOUR_INK, 1));
            last = x;
        }
    }
}

static struct panel cell_panel(const struct tracks_layout *layout, int place, double top,
                               double height, struct scale y) {
    double left = layout->left + place * (layout->column_width + COLUMN_GAP);
    struct box box = {left, top, left + layout->column_width, top + height};
    return panel_make(layout->canvas, box, layout->time, y);
}

static double draw_track(const struct tracks_layout *layout, int index, int first, int count,
                         double top) {
    const struct tracks_chart *chart = layout->chart;
    const struct track *track = &chart->tracks[index];
    bool strip = track->kind == TRACK_STRIP;
    double height = strip ? STRIP_HEIGHT + EVENT_HEIGHT : TRACK_HEIGHT;
    top += legend_draw(layout->canvas, track->title, track->legend, top) + (strip ? 4 : 10);
    for (int i = 0; i < count; i++) {
        const struct track_cell *cell = &track->cells[first + i];
        struct panel panel = cell_panel(layout, i, top, height, layout->scales[index]);
        if (!strip) {
            struct panel shade = panel; /* taller, so that it shows around a full stack */
            shade.box.top -= 5;
            shade.box.bottom += 4;
            draw_spans(&shade, chart->columns[first + i].shaded);
            panel_grid(&panel, i == 0);
        }
        if (cell->absent) {
            panel_remark(&panel, cell->absent);
        } else if (strip) {
            draw_strip(panel, cell);
        } else {
            (track->kind == TRACK_STACK ? draw_stack : draw_lines)(&panel, chart, cell);
        }
    }
    return top + height;
}

static double draw_column_titles(const struct tracks_layout *layout, int first, int count,
                                 double top) {
    double bottom = top;
    for (int i = 0; i < count; i++) {
        const struct track_column *column = &layout->chart->columns[first + i];
        if (column->title) {
            struct box box = cell_panel(layout, i, top, 3, layout->time).box;
            canvas_rect(layout->canvas, box, column->colour);
            struct text_style style = {14, FACE_BOLD, COLOUR_INK};
            double height =
                canvas_paragraph(layout->canvas, column->title, style,
                                 (struct spot){box.left, top + 6}, layout->column_width);
            bottom = fmax(bottom, top + height + 14);
        }
    }
    return bottom;
}

static double draw_band(const struct tracks_layout *layout, int first, double top) {
    const struct tracks_chart *chart = layout->chart;
    int count = MIN(layout->across, chart->column_count - first);
    top = draw_column_titles(layout, first, count, top);
    double first_top = top;
    for (int i = 0; i < chart->track_count; i++) {
        top = draw_track(layout, i, first, count, top + (i ? 15 : 0));
    }
    top += chart->tracks[chart->track_count - 1].kind == TRACK_STRIP ? 5 : 4;
    for (int i = 0; i < count; i++) {
        struct panel panel = cell_panel(layout, i, top, 0, layout->time);
        panel_x_axis(&panel, panel.box.left - 2, panel.box.right);
        if (chart->places) {
            chart->places[first + i] = panel.box;
            chart->places[first + i].top = first_top;
        }
    }
    return top + PANEL_AXIS_HEIGHT;
}

void tracks_draw(struct canvas *canvas, const void *data) {
    const struct tracks_chart *chart = data;
    struct tracks_layout layout = {.canvas = canvas, .chart = chart};
    layout.scales = ARENA_NEW(&canvas->arena, struct scale, chart->track_count);
    for (int i = 0; i < chart->track_count; i++) {
        if (chart->tracks[i].kind != TRACK_STRIP) {
            layout.scales[i] = track_scale(&canvas->arena, chart, &chart->tracks[i]);
            layout.left = fmax(layout.left, panel_label_width(canvas, &layout.scales[i]));
        }
    }
    int most = canvas_is_narrow(canvas) ? 3 : 5;
    int bands = (chart->column_count + most - 1) / most;
    layout.across = (chart->column_count + bands - 1) / bands;
    layout.column_width = (canvas->width - layout.left + COLUMN_GAP) / layout.across - COLUMN_GAP;
    /* One label alone would not say how long anything took. */
    int fewest = MAX(4, (int)(layout.column_width / 55));
    for (int steps = fewest; steps <= 2 * fewest && layout.time.tick_count < 2; steps++) {
        layout.time = scale_clock(&canvas->arena, chart->from, chart->to, steps);
    }

    double top = chart->legend.count ? legend_draw(canvas, NULL, chart->legend, 0) + 12 : 0;
    for (int first = 0; first < chart->column_count; first += layout.across) {
        top = draw_band(&layout, first, top + (first ? 26 : 0));
    }
    if (chart->axis_title) {
        canvas_aligned(canvas, chart->axis_title, STYLE_SMALL,
                       (struct spot){(layout.left + canvas->width) / 2, top + 2},
                       canvas->width - layout.left, ALIGN_CENTRE);
    }
}
