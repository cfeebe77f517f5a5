#include "plots/scatter.h"

#include "experiments/study/notation.h"
#include "plots/panel.h"

enum { MOST_FRONTIER_LABELS = 5, LONGEST_DIRECT_LABEL = 150 };

struct layout {
    struct panel panel;
    const struct scatter_chart *chart;
    const struct dot **listed; /* in the key below, numbered from 1 */
    int listed_count;
};

static int compare_dots(const void *first, const void *second) {
    const struct dot *a = *(const struct dot *const *)first,
                     *b = *(const struct dot *const *)second;
    if (a->cost.value != b->cost.value) {
        return a->cost.value < b->cost.value ? -1 : 1;
    }
    if (a->benefit.value != b->benefit.value) {
        return a->benefit.value > b->benefit.value ? -1 : 1;
    }
    return (a > b) - (a < b);
}

int scatter_frontier(const struct scatter_chart *chart, struct arena *arena,
                     const struct dot ***frontier) {
    const struct dot **dots = ARENA_NEW(arena, const struct dot *, chart->dot_count);
    for (int i = 0; i < chart->dot_count; i++) {
        dots[i] = &chart->dots[i];
    }
    qsort(dots, chart->dot_count, sizeof(const struct dot *), compare_dots);
    int count = 0;
    for (int i = 0; i < chart->dot_count; i++) {
        if (count == 0 || dots[i]->benefit.value > dots[count - 1]->benefit.value) {
            dots[count++] = dots[i];
        }
    }
    *frontier = dots;
    return count;
}

static struct spot dot_spot(const struct panel *panel, const struct dot *dot) {
    return panel_spot(panel, dot->cost.value, dot->benefit.value);
}

static void draw_named(const struct panel *panel, const struct dot *dot) {
    struct pen pen = {dot->look.colour, 1, DASH_NONE};
    struct interval x = dot->cost, y = dot->benefit;
    if (!isnan(x.low + x.high)) {
        canvas_rule(panel->canvas, panel_spot(panel, x.low, y.value),
                    panel_spot(panel, x.high, y.value), pen);
    }
    if (!isnan(y.low + y.high)) {
        canvas_rule(panel->canvas, panel_spot(panel, x.value, y.low),
                    panel_spot(panel, x.value, y.high), pen);
    }
    canvas_badge(panel->canvas, dot->look.symbol, dot_spot(panel, dot), 5, dot->look.colour);
}

static void draw_dots(const struct panel *panel, const struct scatter_chart *chart) {
    double radius = chart->dot_count > 300 ? 1.8 : 3;
    for (int i = 0; i < chart->dot_count; i++) {
        const struct dot *dot = &chart->dots[i];
        if (!dot->named) {
            canvas_symbol(panel->canvas, dot->failing ? SYMBOL_CROSS : SYMBOL_CIRCLE,
                          dot_spot(panel, dot), radius, dot->failing ? COLOUR_FAINT : COLOUR_DATA);
        }
    }
    for (int i = chart->dot_count - 1; i >= 0; i--) {
        if (chart->dots[i].named) {
            draw_named(panel, &chart->dots[i]);
        }
    }
    for (int i = 0; i < chart->dot_count; i++) {
        if (chart->dots[i].best) {
            canvas_badge(panel->canvas, SYMBOL_STAR, dot_spot(panel, &chart->dots[i]), 5,
                         COLOUR_INK);
        }
    }
}

/* How bad a place this is for a label; infinite if it is none at all. */
static double clutter(const struct layout *layout, struct box box) {
    struct box area = layout->panel.box;
    if (box.left < area.left - 2 || box.top < area.top - 22 || box.bottom > area.bottom ||
        !canvas_has_room(layout->panel.canvas, box_grown(box, 2))) {
        return INFINITY;
    }
    double cost = 0;
    for (int i = 0; i < layout->chart->dot_count; i++) {
        const struct dot *dot = &layout->chart->dots[i];
        bool marked = dot->named || dot->best;
        if (boxes_overlap(box, box_around(dot_spot(&layout->panel, dot), marked ? 7 : 3))) {
            cost += marked ? INFINITY : 14;
        }
    }
    return cost;
}

/* Tries ever wider rings around the dot. False if there is no room. */
static bool place_label(const struct layout *layout, const struct dot *dot, const char *text) {
    static const double turns[] = {0.375, 0.25, 0, 0.125, 0.5, 0.875, 0.75, 0.625};
    struct canvas *canvas = layout->panel.canvas;
    struct spot spot = dot_spot(&layout->panel, dot), best = {0}, best_anchor = {0};
    double half = canvas_text_width(canvas, text, STYLE_STRONG) / 2, least = INFINITY;
    for (int reach = 9; reach <= 75; reach += 11) {
        for (size_t i = 0; i < G_N_ELEMENTS(turns); i++) {
            struct spot way = {cos(2 * M_PI * turns[i]), -sin(2 * M_PI * turns[i])};
            struct spot anchor = {spot.x + way.x * reach, spot.y + way.y * reach};
            struct spot at = {anchor.x + round(way.x) * (half + 1), anchor.y + round(way.y) * 7.5};
            double cost = reach + clutter(layout, canvas_text_box(canvas, text, STYLE_STRONG, at,
                                                                  ALIGN_CENTRE));
            if (cost < least) {
                least = cost;
                best = at;
                best_anchor = anchor;
            }
        }
    }
    if (isinf(least)) {
        return false;
    }
    double reach = hypot(best_anchor.x - spot.x, best_anchor.y - spot.y);
    struct spot start = {spot.x + (best_anchor.x - spot.x) * 4 / reach,
                         spot.y + (best_anchor.y - spot.y) * 4 / reach};
    if (reach > 10 || !dot->named) {
        canvas_rule(canvas, start, best_anchor, (struct pen){COLOUR_MUTED, 0.7, DASH_NONE});
    }
    canvas_text(canvas, text, STYLE_STRONG, best, ALIGN_CENTRE);
    return true;
}

/* By name where that is short and has room; else by a number, which the key explains. */
static void label_dot(struct layout *layout, const struct dot *dot) {
    struct canvas *canvas = layout->panel.canvas;
    if (dot->named && canvas_text_width(canvas, dot->label, STYLE_STRONG) <= LONGEST_DIRECT_LABEL &&
        place_label(layout, dot, dot->label)) {
        return;
    }
    const char *number = arena_printf(&canvas->arena, "%d", layout->listed_count + 1);
    place_label(layout, dot, number);
    layout->listed[layout->listed_count++] = dot;
}

static void label_dots(struct layout *layout, const struct dot **frontier, int frontier_count) {
    const struct scatter_chart *chart = layout->chart;
    for (int i = 0; i < chart->dot_count; i++) {
        if (chart->dots[i].named) {
            label_dot(layout, &chart->dots[i]);
        }
    }
    bool best_is_labelled = false;
    int count = MIN(frontier_count, MOST_FRONTIER_LABELS);
    for (int i = 0; i < count; i++) {
        const struct dot *dot = frontier[i * (frontier_count - 1) / MAX(count - 1, 1)];
        if (!dot->named) {
            label_dot(layout, dot);
            best_is_labelled = best_is_labelled || dot->best;
        }
    }
    for (int i = 0; !best_is_labelled && i < chart->dot_count; i++) {
        if (chart->dots[i].best && !chart->dots[i].named) {
            label_dot(layout, &chart->dots[i]);
        }
    }
}

static void draw_key(const struct layout *layout, double top) {
    struct canvas *canvas = layout->panel.canvas;
    struct arena *arena = &canvas->arena;
    for (int i = 0; i < layout->listed_count; i++) {
        const struct dot *dot = layout->listed[i];
        canvas_text(canvas, arena_printf(arena, "%d", i + 1), STYLE_STRONG,
                    (struct spot){16, top + 8.4}, ALIGN_RIGHT);
        const char *text =
            arena_printf(arena, "%s%s: %s for %s", dot->label, dot->best ? " (the best)" : "",
                         notation_value(layout->chart->benefit_unit, dot->benefit.value, arena),
                         notation_value(layout->chart->cost_unit, dot->cost.value, arena));
        top += 2 + canvas_paragraph(canvas, text, STYLE_LABEL, (struct spot){24, top},
                                    canvas->width - 24, ALIGN_LEFT);
    }
}

void scatter_draw(struct canvas *canvas, const void *data) {
    const struct scatter_chart *chart = data;
    struct arena *arena = &canvas->arena;
    bool narrow = canvas_is_narrow(canvas);
    struct extent costs = EXTENT_EMPTY, benefits = EXTENT_EMPTY;
    for (int i = 0; i < chart->dot_count; i++) {
        extent_add_interval(&costs, chart->dots[i].cost);
        extent_add_interval(&benefits, chart->dots[i].benefit);
    }
    struct scale x = scale_fit(arena, costs, chart->cost_unit, SCALE_FROM_ZERO, narrow ? 4 : 8);
    struct scale y = scale_fit(arena, benefits, chart->benefit_unit, SCALE_TIGHT, 6);
    double top = legend_draw(canvas, NULL, chart->legend, 0) + 12;
    top += legend_draw(canvas, chart->benefit_title, (struct legend){0}, top) + 22;
    struct box box = {panel_label_width(canvas, &y) + 4, top, canvas->width - 10,
                      top + (narrow ? 260 : 320)};
    struct layout layout = {.panel = panel_make(canvas, box, x, y),
                            .chart = chart,
                            .listed = ARENA_NEW(arena, const struct dot *, chart->dot_count)};
    panel_uprights(&layout.panel);
    panel_grid(&layout.panel, true);
    panel_x_axis(&layout.panel, box.left - 4, canvas->width);
    top = box.bottom + PANEL_AXIS_HEIGHT + 4;
    top += canvas_paragraph(canvas, chart->cost_title, STYLE_STRONG, (struct spot){box.right, top},
                            box.right, ALIGN_RIGHT);

    const struct dot **frontier = NULL;
    int count = scatter_frontier(chart, arena, &frontier);
    struct spot *spots = ARENA_NEW(arena, struct spot, count);
    for (int i = 0; i < count; i++) {
        spots[i] = dot_spot(&layout.panel, frontier[i]);
    }
    if (count > 1) {
        canvas_line(canvas, spots, count, (struct pen){COLOUR_GOOD, 4, DASH_NONE});
    }
    draw_dots(&layout.panel, chart);
    label_dots(&layout, frontier, count);
    draw_key(&layout, top + 10);
}
