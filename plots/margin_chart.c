#include "plots/margin_chart.h"

#include <string.h>

#include "plots/legend.h"
#include "plots/panel.h"

enum { NAME_WIDTH = 220, GAP = 12, BAR_HEIGHT = 12, LABEL_HEIGHT = 16, MOST_MARGINS = 40 };

#define COLOUR_HOLDS 0x9cc7b4

static const struct tick ticks[] = {{1 / 16.0, "÷16"}, {1 / 8.0, "÷8"},   {1 / 4.0, "÷4"},
                                    {1 / 2.0, "÷2"},   {1, "as written"}, {2, "×2"},
                                    {4, "×4"},         {8, "×8"},         {16, "×16"}};

/* One check of one margin; or, without boundaries, all its checks that did not break. */
struct margin_row {
    const char *label;
    const struct boundary *boundaries[DIRECTION_COUNT];
};

static void fill(const struct panel *panel, double from, double to, double y, unsigned colour) {
    double one = scale_place(&panel->x, from);
    double other = scale_place(&panel->x, to);
    if (one != other) {
        canvas_rect(panel->canvas,
                    (struct box){fmin(one, other), y, fmax(one, other), y + BAR_HEIGHT}, colour);
    }
}

/* The label stands on the outer side of its place, as far as the panel lets it. */
static void label_level(const struct panel *panel, struct level level, enum direction direction,
                        struct text_style style, double y) {
    struct canvas *canvas = panel->canvas;
    double width = canvas_text_width(canvas, level.value, style);
    double middle = scale_place(&panel->x, 1);
    double x = scale_place(&panel->x, level.factor) - width / 2;
    x = direction == DIRECTION_UP ? fmin(fmax(x, middle + 3), panel->box.right - width)
                                  : fmax(fmin(x, middle - 3 - width), panel->box.left);
    if (width < (panel->box.right - panel->box.left) / 2 - 3) {
        canvas_text(canvas, level.value, style,
                    (struct spot){x, y + BAR_HEIGHT + LABEL_HEIGHT / 2.0 + 1}, ALIGN_LEFT);
    }
}

static void draw_side(const struct panel *panel, const struct margin *margin,
                      const struct boundary *boundary, enum direction direction, double y) {
    struct level end = margin->boundaries[direction].tried_to;
    if (!boundary && end.value) {
        fill(panel, 1, end.factor, y, COLOUR_HOLDS);
        label_level(panel, end, direction, STYLE_SMALL, y);
    } else if (boundary) {
        double fails = boundary->fails_at.factor;
        double beyond = direction == DIRECTION_UP ? fmax(end.factor, fails * 1.1)
                                                  : fmin(end.factor, fails / 1.1);
        fill(panel, 1, boundary->holds_to.factor, y, COLOUR_HOLDS);
        fill(panel, boundary->holds_to.factor, fails, y, COLOUR_PARTLY);
        fill(panel, fails, beyond, y, COLOUR_BAD);
        label_level(panel, boundary->holds_to, direction, STYLE_STRONG, y);
    }
}

/* Returns the top of the next. A null margin does not pass even as written. */
static double draw_row(const struct panel *panel, const struct margin *margin,
                       struct margin_row row, double top) {
    struct canvas *canvas = panel->canvas;
    bool above = canvas_is_narrow(canvas);
    double height = canvas_paragraph(canvas, row.label, STYLE_LABEL, (struct spot){0, top},
                                     above ? canvas->width : NAME_WIDTH);
    double y = above ? top + height + 2 : top + 2;
    fill(panel, panel->x.low, panel->x.high, y, COLOUR_WASH);
    for (int direction = 0; margin && direction < DIRECTION_COUNT; direction++) {
        draw_side(panel, margin, row.boundaries[direction], direction, y);
    }
    double middle = scale_place(&panel->x, 1);
    canvas_upright(canvas, middle, y - 2, y + BAR_HEIGHT + 2, solid(COLOUR_INK, 1.5));
    if (!margin) {
        canvas_badge(canvas, SYMBOL_CROSS, (struct spot){middle, y + BAR_HEIGHT / 2.0}, 5,
                     COLOUR_BAD);
    }
    return fmax(top + height, y + BAR_HEIGHT + LABEL_HEIGHT) + 4;
}

static double draw_margin(const struct panel *panel, const struct margins *margins,
                          const struct margin *margin, double top) {
    const struct experiment *experiment = margins->experiment;
    struct arena *arena = &panel->canvas->arena;
    const char *point = margins->point_count > 1 ? arena_printf(arena, "%s: ", margin->point) : "";
    if (margin->missed) {
        top = draw_row(
            panel, NULL,
            (struct margin_row){.label = arena_printf(arena, "%s%s", point, margin->missed->text)},
            top);
    }
    bool any = margin->missed != NULL;
    for (int check = 0; check < experiment->check_count; check++) {
        struct margin_row row = {
            .label = arena_printf(arena, "%s%s", point, experiment->checks[check].text)};
        for (int direction = 0; direction < DIRECTION_COUNT; direction++) {
            for (int i = 0; i < margin->boundaries[direction].count; i++) {
                const struct boundary *boundary = &margin->boundaries[direction].items[i];
                row.boundaries[direction] = boundary->check == &experiment->checks[check]
                                                ? boundary
                                                : row.boundaries[direction];
            }
        }
        if (row.boundaries[DIRECTION_DOWN] || row.boundaries[DIRECTION_UP]) {
            top = draw_row(panel, margin, row, top);
            any = true;
        }
    }
    return any ? top
               : draw_row(panel, margin,
                          (struct margin_row){.label = arena_printf(arena, "%severy check", point)},
                          top);
}

static void draw_margins(struct canvas *canvas, const void *chart) {
    const struct margins *margins = chart;
    struct arena *arena = &canvas->arena;
    struct legend legend = {0};
    legend_add_fill(&legend, arena, "passes", COLOUR_HOLDS);
    legend_add_fill(&legend, arena, "undecided", COLOUR_PARTLY);
    legend_add_fill(&legend, arena, "fails", COLOUR_BAD);
    legend_add_fill(&legend, arena, "not tried", COLOUR_WASH);
    if (margins->miss_count > 0) {
        legend_add_symbol(&legend, arena, "does not pass as written", SYMBOL_CROSS, COLOUR_BAD);
    }
    double top = legend_draw(canvas, NULL, legend, 0);
    struct scale scale = {1 / 20.0, 20, 1 / 20.0, .tick_count = G_N_ELEMENTS(ticks),
                          .ticks = ticks};
    struct box box = {canvas_is_narrow(canvas) ? 0 : NAME_WIDTH + GAP, top, canvas->width, top + 1};
    struct panel panel = panel_make(canvas, box, scale, scale);
    for (int i = 0; i < MIN(margins->count, MOST_MARGINS); i++) {
        const struct margin *margin = &margins->items[i];
        if (i == 0 || strcmp(margin->path, margin[-1].path) != 0 ||
            strcmp(margin->value, margin[-1].value) != 0) {
            const char *title =
                arena_printf(arena, "%s, from %s", margin_label(margin, arena), margin->value);
            top += GAP + 4 +
                   canvas_paragraph(canvas, title, STYLE_STRONG, (struct spot){0, top + GAP},
                                    canvas->width);
        }
        top = draw_margin(&panel, margins, margin, top);
    }
    panel.box.bottom = top + 2;
    panel_x_axis(&panel, 0, canvas->width);
}

/* Of a lone point: the boundary that is nearest to what the file says. */
static const char *title_of(const struct margins *margins, struct arena *arena) {
    const char *title = "The checks pass as far as each value was moved";
    double nearest = INFINITY;
    for (int i = 0; i < margins->count * DIRECTION_COUNT; i++) {
        const struct margin *margin = &margins->items[i / DIRECTION_COUNT];
        const struct boundaries *boundaries = &margin->boundaries[i % DIRECTION_COUNT];
        double factor = boundaries->count > 0 ? boundaries->items->holds_to.factor : INFINITY;
        if (fmax(factor, 1 / factor) < nearest) {
            nearest = fmax(factor, 1 / factor);
            title = arena_printf(arena, "The tightest margin: the checks pass with %s %s to %s",
                                 margin_label(margin, arena),
                                 i % DIRECTION_COUNT == DIRECTION_UP ? "up" : "down",
                                 boundaries->items->holds_to.value);
        }
    }
    return margins->point_count > 1 || margins->miss_count > 0
               ? "Where does each check stop passing?"
               : title;
}

struct figure margin_figure(const struct margins *margins, struct arena *arena) {
    return (struct figure){
        .name = "margin",
        .title = title_of(margins, arena),
        .subtitle = "One value moves at a time. Each row is a check that breaks.",
        .note = arena_printf(
            arena,
            "A bold value is the last at which the check was seen to pass; a grey one is the "
            "farthest that was tried.%s",
            margins->count > MOST_MARGINS ? " These are the first; margin.json has all." : ""),
        .draw = draw_margins,
        .chart = margins,
    };
}
