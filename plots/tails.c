#include "plots/tails.h"

#include "lab/figures/notation.h"
#include "plots/legend.h"
#include "plots/panel.h"

enum { LABEL_WIDTH = 230, LEADER_WIDTH = 24, PANEL_HEIGHT = 170 };

/* A label at the right, and the end of the line that it names. */
struct tag {
    const struct tail *tail;
    struct spot end;
    double top, height;
};

static double nines(double share) {
    return -log10(1 - share);
}

static struct scale percentile_scale(struct arena *arena, double furthest) {
    static const struct tick marks[] = {{0.5, "p50"},  {0.9, "p90"},     {0.95, "p95"},
                                        {0.99, "p99"}, {0.999, "p99.9"}, {0.9999, "p99.99"}};
    struct scale scale = {.high = fmax(nines(furthest), 1)};
    struct tick *ticks = ARENA_NEW(arena, struct tick, G_N_ELEMENTS(marks));
    for (size_t i = 0; i < G_N_ELEMENTS(marks) && nines(marks[i].value) < scale.high + 1e-6; i++) {
        ticks[scale.tick_count++] = (struct tick){nines(marks[i].value), marks[i].label};
    }
    scale.ticks = ticks;
    return scale;
}

static struct spot draw_tail(const struct panel *panel, const struct tail *tail) {
    double *x = ARENA_NEW(&panel->canvas->arena, double, tail->count);
    struct spot end = {NAN, panel->box.bottom};
    for (int i = 0; i < tail->count; i++) {
        x[i] = nines(tail->shares[i]);
        end = isnan(tail->seconds[i]) ? end : panel_spot(panel, x[i], tail->seconds[i]);
    }
    panel_line(
        panel, x, tail->seconds, tail->count,
        (struct pen){tail->look.colour, tail->look.dash == DASH_DOTS ? 2.6 : 2, tail->look.dash});
    return end;
}

static int compare_tags(const void *first, const void *second) {
    const struct tag *a = first, *b = second;
    if (a->end.y != b->end.y) {
        return a->end.y < b->end.y ? -1 : 1;
    }
    return (a->tail > b->tail) - (a->tail < b->tail);
}

/* Each as near to its line's end as the others allow. Together they fit the panel's height. */
static void draw_tags(const struct panel *panel, struct tag *tags, int count, double width) {
    qsort(tags, count, sizeof *tags, compare_tags);
    double limit = panel->box.top - 8;
    for (int i = 0; i < count; i++) {
        tags[i].top = fmax(tags[i].end.y - 8, limit);
        limit = tags[i].top + tags[i].height;
    }
    limit = panel->box.bottom + 6;
    for (int i = count - 1; i >= 0; i--) {
        limit = tags[i].top = fmin(tags[i].top, limit - tags[i].height);
    }
    for (int i = 0; i < count; i++) {
        const struct tail *tail = tags[i].tail;
        struct spot at = {panel->box.right + LEADER_WIDTH + 10, tags[i].top};
        struct spot symbol = {at.x - 9, at.y + 8.5};
        if (!isnan(tags[i].end.x)) {
            canvas_line(panel->canvas,
                        (struct spot[]){tags[i].end, {panel->box.right + 3, tags[i].end.y}, symbol},
                        3, solid(COLOUR_FAINT, 0.7));
            canvas_symbol(panel->canvas, tail->look.symbol, tags[i].end, 2.6, tail->look.colour);
        }
        canvas_symbol(panel->canvas, tail->look.symbol, symbol, 3.6, tail->look.colour);
        at.y += canvas_paragraph(panel->canvas, tail->label, STYLE_STRONG, at, width);
        canvas_paragraph(panel->canvas, tail->success, STYLE_SMALL, at, width);
    }
}

static double draw_heading(struct canvas *canvas, const struct tail_panel *data,
                           const struct scale *y, bool with_key) {
    struct legend target = {0}, legend = {0};
    if (data->target <= y->high && data->target >= y->low) {
        const char *time = notation_value(UNIT_SECONDS, data->target, &canvas->arena);
        legend_add_line(&target, &canvas->arena, arena_printf(&canvas->arena, "target of %s", time),
                        (struct look){.colour = COLOUR_FAINT});
    }
    double top = legend_draw(canvas, data->title, target, 0);
    for (int i = 0; with_key && i < data->tail_count; i++) {
        const struct tail *tail = &data->tails[i];
        legend_add_line(&legend, &canvas->arena,
                        arena_printf(&canvas->arena, "%s: %s", tail->label, tail->success),
                        tail->look);
    }
    return top + legend_draw(canvas, NULL, legend, top + 3) + 18;
}

static void draw_panel(struct canvas *canvas, const void *context, int index) {
    const struct tail_panel *data = &((const struct tails_chart *)context)->panels[index];
    bool tagged = !canvas_is_narrow(canvas);
    struct tag *tags = ARENA_NEW(&canvas->arena, struct tag, data->tail_count);
    struct extent extent = EXTENT_EMPTY;
    double furthest = 0, width = 0, tags_height = 0;
    for (int i = 0; i < data->tail_count; i++) {
        const struct tail *tail = tags[i].tail = &data->tails[i];
        for (int j = 0; j < tail->count; j++) {
            extent_add(&extent, tail->seconds[j]);
            furthest = isnan(tail->seconds[j]) ? furthest : fmax(furthest, tail->shares[j]);
        }
        width = CLAMP(canvas_text_width(canvas, tail->label, STYLE_STRONG) + 1, fmax(width, 110),
                      LABEL_WIDTH);
    }
    for (int i = 0; tagged && i < data->tail_count; i++) {
        tags[i].height = canvas_paragraph_height(canvas, tags[i].tail->label, STYLE_STRONG, width) +
                         canvas_paragraph_height(canvas, tags[i].tail->success, STYLE_SMALL, width);
        tags_height += tags[i].height += 2;
    }
    bool empty = extent.low > extent.high;
    extent_reach(&extent, data->target < extent.high * 3 ? data->target : NAN);
    struct scale y = scale_fit(&canvas->arena, extent, UNIT_SECONDS, SCALE_FROM_ZERO, 6);
    double top = draw_heading(canvas, data, &y, !tagged);
    struct box box = {panel_label_width(canvas, &y), top,
                      canvas->width - (tagged ? width + LEADER_WIDTH + 10 : 2),
                      top + fmax(PANEL_HEIGHT, tags_height)};
    struct panel panel = panel_make(canvas, box, percentile_scale(&canvas->arena, furthest), y);
    if (empty) {
        panel_remark(&panel, "no data");
    } else {
        panel_uprights(&panel);
        panel_grid(&panel, true);
        if (data->target <= y.high && data->target >= y.low) {
            panel_level(&panel, data->target, solid(COLOUR_FAINT, 2));
        }
    }
    panel_x_axis(&panel, box.left, box.right + (tagged ? 16 : 0));
    for (int i = data->tail_count - 1; i >= 0; i--) {
        tags[i].end = draw_tail(&panel, &data->tails[i]);
    }
    if (tagged) {
        draw_tags(&panel, tags, data->tail_count, width);
    }
}

void tails_draw(struct canvas *canvas, const void *data) {
    const struct tails_chart *chart = data;
    canvas_tile(canvas, 0, chart->panel_count, 1, draw_panel, chart);
}
