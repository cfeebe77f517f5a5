#include "plots/scatter.h"

#include "lab/figures/notation.h"
#include "plots/panel.h"

enum { FRONTIER_LABELS = 4 };

static const struct pen LEADER = {COLOUR_MUTED, 0.7, DASH_NONE};

struct scatter_layout {
    struct panel panel;
    const struct scatter_chart *chart;
    const struct dot **listed; /* in the key below, numbered from 1 */
    int listed_count;
    const struct spot *frontier;
    int frontier_count;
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

static double distance(struct spot a, struct spot b) {
    return hypot(a.x - b.x, a.y - b.y);
}

static struct spot dot_spot(const struct panel *panel, const struct dot *dot) {
    return panel_spot(panel, dot->cost.value, dot->benefit.value);
}

/* The ends of a dot's intervals: two of its cost, then two of its benefit. */
static void find_ends(const struct panel *panel, const struct dot *dot, struct spot ends[4]) {
    ends[0] = panel_spot(panel, dot->cost.low, dot->benefit.value);
    ends[1] = panel_spot(panel, dot->cost.high, dot->benefit.value);
    ends[2] = panel_spot(panel, dot->cost.value, dot->benefit.low);
    ends[3] = panel_spot(panel, dot->cost.value, dot->benefit.high);
}

static void draw_named(const struct panel *panel, const struct dot *dot, struct spot star) {
    struct pen pen = {palette_mix(dot->look.colour, COLOUR_PAPER, 0.4), 1, DASH_NONE};
    struct spot ends[4];
    find_ends(panel, dot, ends);
    for (int i = 0; i < 4; i += 2) {
        if (!isnan(ends[i].x + ends[i].y + ends[i + 1].x + ends[i + 1].y)) {
            canvas_line(panel->canvas, &ends[i], 2, pen);
        }
    }
    struct spot at = dot_spot(panel, dot);
    bool hidden = distance(star, at) < 4; /* so it grows to ring the star */
    canvas_badge(panel->canvas, dot->look.symbol, at, hidden ? 9.5 : 5, dot->look.colour);
}

static void draw_dots(const struct panel *panel, const struct scatter_chart *chart) {
    double radius = chart->dot_count > 300 ? 1.8 : 3;
    struct spot star = {NAN, NAN};
    for (int i = 0; i < chart->dot_count; i++) {
        const struct dot *dot = &chart->dots[i];
        star = dot->best ? dot_spot(panel, dot) : star;
        if (!dot->named) {
            canvas_symbol(panel->canvas, dot->failing ? SYMBOL_CROSS : SYMBOL_CIRCLE,
                          dot_spot(panel, dot), radius,
                          dot->failing ? COLOUR_UNFINISHED : COLOUR_DATA);
        }
    }
    for (int i = chart->dot_count - 1; i >= 0; i--) {
        if (chart->dots[i].named) {
            draw_named(panel, &chart->dots[i], star);
        }
    }
    if (!isnan(star.x)) {
        canvas_badge(panel->canvas, SYMBOL_STAR, star, 5, COLOUR_INK);
    }
}

static bool crosses(struct box box, struct spot from, struct spot to) {
    struct box bounds = {fmin(from.x, to.x), fmin(from.y, to.y), fmax(from.x, to.x),
                         fmax(from.y, to.y)};
    int left = 0; /* how many of the box's corners lie on that side of the line */
    for (int i = 0; i < 4; i++) {
        struct spot corner = {i % 2 ? box.right : box.left, i / 2 ? box.bottom : box.top};
        left += (to.x - from.x) * (corner.y - from.y) > (to.y - from.y) * (corner.x - from.x);
    }
    return left % 4 != 0 && boxes_overlap(box, bounds);
}

/* How bad a place this is for a label; infinite if it is none at all. */
static double clutter(const struct scatter_layout *layout, struct box box) {
    const struct panel *panel = &layout->panel;
    if (box.left < panel->box.left + 2 || box.top < panel->box.top - 22 ||
        box.bottom > panel->box.bottom) {
        return INFINITY;
    }
    double cost = 0;
    for (int i = 0; i < layout->chart->dot_count; i++) {
        const struct dot *dot = &layout->chart->dots[i];
        bool marked = dot->named || dot->best;
        if (boxes_overlap(box, box_around(dot_spot(panel, dot), marked ? 7 : 3))) {
            cost += marked ? INFINITY : 25;
        }
        if (dot->named) {
            struct spot ends[4];
            find_ends(panel, dot, ends);
            cost += 60 * crosses(box, ends[0], ends[1]);
            cost += 60 * crosses(box, ends[2], ends[3]);
        }
    }
    for (int i = 1; i < layout->frontier_count; i++) {
        cost += 40 * crosses(box, layout->frontier[i - 1], layout->frontier[i]);
    }
    return isinf(cost) || canvas_has_room(panel->canvas, box_grown(box, 2)) ? cost : INFINITY;
}

/* Whether the leader would cross a label, or its label an earlier leader. */
static bool is_tangled(const struct canvas *canvas, const struct spot leader[2], struct box label) {
    for (unsigned i = 0; i < canvas->marks->len; i++) {
        const struct mark *mark = canvas_mark(canvas, i);
        bool is_leader = mark->kind == MARK_LINE && mark->pen.width == LEADER.width &&
                         mark->pen.colour == LEADER.colour;
        if ((mark->kind == MARK_TEXT && crosses(box_grown(mark->box, 1), leader[0], leader[1])) ||
            (is_leader && crosses(box_grown(label, 1), mark->spots[0], mark->spots[1]))) {
            return true;
        }
    }
    return false;
}

/* Tries ever wider rings around the dot. False if every place costs more than `worth`. */
static bool place_label(const struct scatter_layout *layout, const struct dot *dot,
                        const char *text, struct text_style style, double worth) {
    static const double turns[] = {0.375, 0.25, 0, 0.125, 0.5, 0.875, 0.75, 0.625};
    struct canvas *canvas = layout->panel.canvas;
    struct spot spot = dot_spot(&layout->panel, dot), best = {NAN, NAN}, leader[2];
    double half = canvas_text_width(canvas, text, style) / 2;
    for (int reach = 10; reach < fmin(worth, 80); reach += 11) {
        for (size_t i = 0; i < G_N_ELEMENTS(turns); i++) {
            struct spot way = {cos(2 * M_PI * turns[i]), -sin(2 * M_PI * turns[i])};
            struct spot end = {spot.x + way.x * reach, spot.y + way.y * reach};
            struct spot at = {end.x + round(way.x) * (half + 1), end.y + round(way.y) * 7.5};
            struct spot start = {spot.x + way.x * 5, spot.y + way.y * 5};
            struct box box = canvas_text_box(canvas, text, style, at, ALIGN_CENTRE);
            double cost = reach + clutter(layout, box);
            if (cost < worth && !is_tangled(canvas, (struct spot[]){start, end}, box)) {
                worth = cost;
                best = at;
                leader[0] = start;
                leader[1] = end;
            }
        }
    }
    if (!isnan(best.x)) {
        canvas_line(canvas, leader, 2, LEADER);
        canvas_text(canvas, text, style, best, ALIGN_CENTRE);
    }
    return !isnan(best.x);
}

static const char *label_of(const struct dot *dot, struct arena *arena) {
    return dot->named && dot->failing ? arena_printf(arena, "%s ×", dot->label) : dot->label;
}

/* By name where that has room; else by a number, which the key explains. */
static void label_dot(struct scatter_layout *layout, const struct dot *dot) {
    struct canvas *canvas = layout->panel.canvas;
    const char *label = label_of(dot, &canvas->arena);
    struct text_style style = dot->named ? STYLE_STRONG : STYLE_SMALL;
    if (canvas_text_width(canvas, label, style) > canvas->width / 3 ||
        !place_label(layout, dot, label, style, dot->named ? 100 : 45)) {
        layout->listed[layout->listed_count++] = dot;
        place_label(layout, dot, arena_printf(&canvas->arena, "%d", layout->listed_count),
                    STYLE_STRONG, INFINITY);
    }
}

/* The named dots and the best; then both ends of the frontier, and dots evenly along it. */
static void label_dots(struct scatter_layout *layout, const struct dot **frontier) {
    const struct scatter_chart *chart = layout->chart;
    for (int i = 0; i < chart->dot_count; i++) {
        if (chart->dots[i].named || chart->dots[i].best) {
            label_dot(layout, &chart->dots[i]);
        }
    }
    const struct spot *spots = layout->frontier;
    int last = layout->frontier_count - 1, labelled = 0;
    double gap = fmax(40, distance(spots[0], spots[last]) / FRONTIER_LABELS);
    for (int i = 0; i <= last; i++) {
        bool apart = distance(spots[i], spots[labelled]) >= gap &&
                     distance(spots[i], spots[last]) >= gap / 2;
        if (i == 0 || i == last || apart) {
            labelled = i;
            if (!frontier[i]->named && !frontier[i]->best) {
                label_dot(layout, frontier[i]);
            }
        }
    }
}

static void draw_key(const struct scatter_layout *layout, double top) {
    struct canvas *canvas = layout->panel.canvas;
    struct arena *arena = &canvas->arena;
    for (int i = 0; i < layout->listed_count; i++) {
        const struct dot *dot = layout->listed[i];
        canvas_text(canvas, arena_printf(arena, "%d", i + 1), STYLE_STRONG,
                    (struct spot){16, top + 8.4}, ALIGN_RIGHT);
        const char *text =
            arena_printf(arena, "%s: %s for %s", label_of(dot, arena),
                         notation_figure(layout->chart->benefit_unit, dot->benefit, arena),
                         notation_figure(layout->chart->cost_unit, dot->cost, arena));
        top += 2 + canvas_paragraph(canvas, text, STYLE_LABEL, (struct spot){24, top},
                                    canvas->width - 24);
    }
}

void scatter_draw(struct canvas *canvas, const void *data) {
    const struct scatter_chart *chart = data;
    struct arena *arena = &canvas->arena;
    bool narrow = canvas_is_narrow(canvas);
    struct extent costs = EXTENT_EMPTY, benefits = EXTENT_EMPTY;
    for (int i = 0; i < chart->dot_count; i++) {
        const struct dot *dot = &chart->dots[i];
        if (dot->named) {
            extent_add_interval(&costs, dot->cost);
            extent_add_interval(&benefits, dot->benefit);
        }
        extent_add(&costs, dot->cost.value);
        extent_add(&benefits, dot->benefit.value);
    }
    struct scale x = scale_fit(arena, costs, chart->cost_unit, SCALE_FROM_ZERO, narrow ? 4 : 8);
    struct scale y = scale_fit(arena, benefits, chart->benefit_unit, SCALE_TIGHT, 6);
    double top = legend_draw(canvas, NULL, chart->legend, 0) + 12;
    top += legend_draw(canvas, chart->benefit_title, (struct legend){0}, top) + 22;
    struct box box = {panel_label_width(canvas, &y) + 4, top, canvas->width - 10,
                      top + (narrow ? 260 : 320)};
    struct scatter_layout layout = {.panel = panel_make(canvas, box, x, y),
                                    .chart = chart,
                                    .listed =
                                        ARENA_NEW(arena, const struct dot *, chart->dot_count)};
    layout.panel.x.from += 8; /* a mark at the very left stays clear of the labels */
    panel_uprights(&layout.panel);
    panel_grid(&layout.panel, true);
    panel_x_axis(&layout.panel, box.left - 4, canvas->width);
    top = box.bottom + PANEL_AXIS_HEIGHT + 4;
    top += canvas_aligned(canvas, chart->cost_title, STYLE_STRONG, (struct spot){box.right, top},
                          box.right, ALIGN_RIGHT);

    const struct dot **frontier = NULL;
    int count = scatter_frontier(chart, arena, &frontier);
    struct spot *spots = ARENA_NEW(arena, struct spot, count);
    for (int i = 0; i < count; i++) {
        spots[i] = dot_spot(&layout.panel, frontier[i]);
    }
    if (count > 1) {
        canvas_line(canvas, spots, count, solid(COLOUR_GOOD, 2.5));
    }
    draw_dots(&layout.panel, chart);
    layout.frontier = spots;
    layout.frontier_count = count;
    label_dots(&layout, frontier);
    draw_key(&layout, top + 10);
}
