#include "plots/panel.h"

enum { LABEL_GAP = 7, LABEL_SPACING = 6 };

struct panel panel_make(struct canvas *canvas, struct box box, struct scale x, struct scale y) {
    x.from = box.left;
    x.to = box.right;
    y.from = box.bottom;
    y.to = box.top;
    return (struct panel){canvas, box, x, y};
}

struct spot panel_spot(const struct panel *panel, double x, double y) {
    return (struct spot){scale_place(&panel->x, x), scale_place(&panel->y, y)};
}

double panel_label_width(struct canvas *canvas, const struct scale *y) {
    double width = 0;
    for (int i = 0; i < y->tick_count; i++) {
        width = fmax(width, canvas_text_width(canvas, y->ticks[i].label, STYLE_SMALL));
    }
    return ceil(width) + LABEL_GAP;
}

void panel_level(const struct panel *panel, double y, struct pen pen) {
    canvas_level(panel->canvas, panel->box.left, panel->box.right, scale_place(&panel->y, y), pen);
}

void panel_grid(const struct panel *panel, bool labelled) {
    double last_label = INFINITY;
    for (int i = 0; i < panel->y.tick_count; i++) {
        struct tick tick = panel->y.ticks[i];
        double y = scale_place(&panel->y, tick.value);
        panel_level(panel, tick.value, solid(COLOUR_GRID, 1));
        if (labelled && last_label - y >= 13.5) {
            canvas_text(panel->canvas, tick.label, STYLE_SMALL,
                        (struct spot){panel->box.left - LABEL_GAP, y}, ALIGN_RIGHT);
            last_label = y;
        }
    }
}

void panel_uprights(const struct panel *panel) {
    for (int i = 0; i < panel->x.tick_count; i++) {
        double x = scale_place(&panel->x, panel->x.ticks[i].value);
        canvas_upright(panel->canvas, x, panel->box.top, panel->box.bottom, solid(COLOUR_GRID, 1));
    }
}

/* Under its tick, or as near as the bounds allow. */
static struct box label_box(const struct panel *panel, int index, double left, double right) {
    struct tick tick = panel->x.ticks[index];
    struct spot at = {scale_place(&panel->x, tick.value), panel->box.bottom + 14};
    struct box box = canvas_text_box(panel->canvas, tick.label, STYLE_SMALL, at, ALIGN_CENTRE);
    double shift = fmax(0, left - box.left) - fmax(0, box.right - right);
    return (struct box){box.left + shift, box.top, box.right + shift, box.bottom};
}

static bool labels_fit(const struct panel *panel, int stride, double left, double right) {
    for (int i = stride; i < panel->x.tick_count; i += stride) {
        if (label_box(panel, i, left, right).left <
            label_box(panel, i - stride, left, right).right + LABEL_SPACING) {
            return false;
        }
    }
    return true;
}

static void draw_tick(const struct panel *panel, int index, struct box label) {
    double x = scale_place(&panel->x, panel->x.ticks[index].value), y = panel->box.bottom;
    canvas_upright(panel->canvas, x, y, y + 4, solid(COLOUR_FAINT, 1));
    canvas_text(panel->canvas, panel->x.ticks[index].label, STYLE_SMALL,
                (struct spot){(label.left + label.right) / 2, y + 14}, ALIGN_CENTRE);
}

void panel_x_axis(const struct panel *panel, double left, double right) {
    canvas_level(panel->canvas, panel->box.left, panel->box.right, panel->box.bottom,
                 solid(COLOUR_FAINT, 1));
    int stride = 1, last = panel->x.tick_count - 1;
    while (!labels_fit(panel, stride, left, right)) {
        stride++;
    }
    /* One label gives no scale, so the first would rather make room for the last. */
    if (last > 0 && stride > last) {
        struct box end = label_box(panel, last, left, right);
        struct box start = label_box(panel, 0, left, end.left - LABEL_SPACING);
        if (start.left >= left) {
            draw_tick(panel, 0, start);
            draw_tick(panel, last, end);
            return;
        }
    }
    for (int i = 0; i <= last; i += stride) {
        draw_tick(panel, i, label_box(panel, i, left, right));
    }
}

void panel_line(const struct panel *panel, const double *x, const double *y, int count,
                struct pen pen) {
    struct spot *spots = ARENA_NEW(&panel->canvas->arena, struct spot, count);
    int length = 0;
    for (int i = 0; i <= count; i++) {
        if (i < count && !isnan(y[i])) {
            spots[length++] = panel_spot(panel, x[i], y[i]);
            continue;
        }
        if (length == 1) {
            canvas_symbol(panel->canvas, SYMBOL_CIRCLE, spots[0], pen.width, pen.colour);
        } else if (length > 1) {
            canvas_line(panel->canvas, spots, length, pen);
        }
        length = 0;
    }
}

void panel_band(const struct panel *panel, const double *x, const double *low, const double *high,
                int count, unsigned colour, double opacity) {
    struct spot *spots = ARENA_NEW(&panel->canvas->arena, struct spot, 2 * count);
    for (int first = 0, end = 0; first < count; first = ++end) {
        while (end < count && !isnan(low[end] + high[end])) {
            end++;
        }
        int length = end - first;
        for (int i = 0; i < length; i++) {
            spots[i] = panel_spot(panel, x[first + i], high[first + i]);
            spots[2 * length - 1 - i] = panel_spot(panel, x[first + i], low[first + i]);
        }
        if (length > 1) {
            canvas_area(panel->canvas, spots, 2 * length, colour, opacity);
        }
    }
}

void panel_span(const struct panel *panel, double from, double to, unsigned colour) {
    if (to < panel->x.low || from > panel->x.high) {
        return;
    }
    struct box box = panel->box;
    box.left = fmin(scale_place(&panel->x, from), box.right - 0.6);
    box.right = fmax(scale_place(&panel->x, to), box.left + 0.6);
    canvas_rect(panel->canvas, box, colour);
}

void panel_remark(const struct panel *panel, const char *text) {
    struct spot middle = box_middle(panel->box);
    canvas_rect(
        panel->canvas,
        box_grown(canvas_text_box(panel->canvas, text, STYLE_SMALL, middle, ALIGN_CENTRE), 2),
        COLOUR_PAPER);
    canvas_text(panel->canvas, text, STYLE_SMALL, middle, ALIGN_CENTRE);
}
