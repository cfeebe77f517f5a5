#include "plots/trail.h"

#include "plots/legend.h"

enum { PANEL_HEIGHT = 220 };

static double draw_key(struct canvas *canvas, const struct trail_chart *chart) {
    struct arena *arena = &canvas->arena;
    struct legend legend = {0};
    bool failing = false;
    bool chosen = false;
    for (int i = 0; i < chart->count; i++) {
        failing |= chart->footprints[i].failing;
        chosen |= chart->footprints[i].chosen;
    }
    legend_add_symbol(&legend, arena, "a first look", SYMBOL_CIRCLE, COLOUR_FAINT);
    legend_add_symbol(&legend, arena, "raced further", SYMBOL_CIRCLE, COLOUR_DATA);
    if (failing) {
        legend_add_symbol(&legend, arena, "would not pass a check", SYMBOL_CROSS, COLOUR_BAD);
    }
    if (chosen) {
        legend_add_symbol(&legend, arena, "chosen", SYMBOL_STAR, COLOUR_INK);
    }
    legend_add_line(&legend, arena, "base",
                    (struct look){palette_look(0).colour, DASH_LONG, SYMBOL_CIRCLE});
    return legend_draw(canvas, NULL, legend, 0);
}

void trail_draw(struct canvas *canvas, const void *data) {
    const struct trail_chart *chart = data;
    struct extent numbers = EXTENT_EMPTY;
    struct extent values = EXTENT_EMPTY;
    extent_add(&values, chart->base);
    for (int i = 0; i < chart->count; i++) {
        extent_add(&numbers, chart->footprints[i].number);
        extent_add(&values, chart->footprints[i].value);
    }
    struct scale x = scale_fit(&canvas->arena, numbers, UNIT_COUNT, SCALE_LINEAR,
                               canvas_is_narrow(canvas) ? 4 : 8);
    struct scale y = scale_fit(&canvas->arena, values, chart->unit, SCALE_TIGHT, 5);
    double top = draw_key(canvas, chart) + 16;
    struct box box = {panel_label_width(canvas, &y), top, canvas->width - 16, top + PANEL_HEIGHT};
    struct panel panel = panel_make(canvas, box, x, y);
    panel_grid(&panel, true);
    panel_x_axis(&panel, 0, canvas->width);
    /* The more telling lie on top. */
    for (int layer = 0; layer < 3; layer++) {
        for (int i = 0; i < chart->count; i++) {
            const struct footprint *print = &chart->footprints[i];
            struct spot at = panel_spot(&panel, print->number, print->value);
            if (layer == 2 && print->chosen) {
                canvas_badge(canvas, SYMBOL_STAR, at, 6, COLOUR_INK);
            } else if (layer == 0 && print->failing) {
                canvas_symbol(canvas, SYMBOL_CROSS, at, 2,
                              palette_mix(COLOUR_BAD, COLOUR_PAPER, 0.35));
            } else if (layer == print->thorough && !print->failing) {
                canvas_symbol(canvas, SYMBOL_CIRCLE, at, 2.2,
                              print->thorough ? COLOUR_DATA : COLOUR_FAINT);
            }
        }
    }
    if (!isnan(chart->base)) {
        panel_level(&panel, chart->base, (struct pen){palette_look(0).colour, 1.2, DASH_LONG});
    }
    canvas_aligned(canvas, "candidates, in the order tried", STYLE_SMALL,
                   (struct spot){(box.left + box.right) / 2, box.bottom + PANEL_AXIS_HEIGHT},
                   box.right - box.left, ALIGN_CENTRE);
}
