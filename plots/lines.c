#include "plots/lines.h"

enum { COLUMN_GAP = 18 };

/* The settings that stand side by side. */
struct band {
    const struct lines_chart *chart;
    int first, count, across;
    double label_width;
    const struct scale *scales; /* one for each measure */
    double panel_height;
    bool titles_in_each_row;
};

static struct scale measure_scale(struct arena *arena, const struct lines_chart *chart,
                                  const struct line_measure *measure) {
    struct extent extent = EXTENT_EMPTY;
    extent_add(&extent, measure->base);
    for (int i = 0; i < chart->setting_count; i++) {
        for (int j = 0; j < chart->settings[i].axis.count; j++) {
            extent_add_interval(&extent, measure->values[i][j]);
            if (chart->settings[i].contrast) {
                extent_add_interval(&extent, measure->values[chart->settings[i].contrast][j]);
            }
        }
    }
    enum scale_rule rule = measure->unit == UNIT_SHARE ? SCALE_TIGHT : SCALE_FROM_ZERO;
    return scale_fit(arena, extent, measure->unit, rule, 4);
}

static void draw_points(const struct panel *panel, const struct line_setting *setting,
                        const double *x, const struct interval *values, struct look look) {
    struct canvas *canvas = panel->canvas;
    double room = (panel->box.right - panel->box.left) / setting->axis.count;
    for (int i = 0; i < setting->axis.count; i++) {
        struct spot spot = panel_spot(panel, x[i], values[i].value);
        if (isnan(spot.y)) {
            continue;
        }
        if (!setting->axis.numbers && !isnan(values[i].low + values[i].high)) {
            canvas_upright(canvas, spot.x, scale_place(&panel->y, values[i].low),
                           scale_place(&panel->y, values[i].high),
                           solid(palette_mix(look.colour, COLOUR_PAPER, 0.7), 5));
        }
        if (setting->failing[i]) {
            canvas_symbol(canvas, SYMBOL_CROSS, spot, CLAMP(room / 3, 1.5, 3.8), COLOUR_BAD);
        } else if (room > 8 || !setting->axis.numbers) {
            canvas_symbol(canvas, look.symbol, spot, 2.8, look.colour);
        }
    }
    if (setting->best >= 0 && !isnan(values[setting->best].value)) {
        canvas_badge(canvas, SYMBOL_STAR,
                     panel_spot(panel, x[setting->best], values[setting->best].value), 5,
                     COLOUR_INK);
    }
}

static void draw_series(const struct panel *panel, const struct line_setting *setting,
                        const struct setting_layout *layout, const struct interval *values,
                        double base, struct look own, int lines) {
    int count = setting->axis.count;
    double *middle = ARENA_NEW(&panel->canvas->arena, double, 3 * count);
    double *low = middle + count, *high = low + count;
    for (int i = 0; i < count; i++) {
        middle[i] = values[i].value;
        low[i] = values[i].low;
        high[i] = values[i].high;
    }
    struct look look = palette_look(0);
    if (!isnan(base)) {
        panel_level(panel, base, (struct pen){look.colour, 1, DASH_LONG});
    }
    if (setting->axis.numbers) {
        panel_band(panel, layout->x, low, high, count, own.colour, lines > 3 ? 0.07 : 0.16);
    }
    /* Among several, only its line tells whose a cross is. */
    if (setting->axis.numbers || lines > 1) {
        panel_line(panel, layout->x, middle, count, (struct pen){own.colour, 1.8, own.dash});
    }
    if (!isnan(base + layout->base_x)) {
        struct spot at = panel_spot(panel, layout->base_x, base);
        struct spot best = setting->best < 0
                               ? (struct spot){NAN, NAN}
                               : panel_spot(panel, layout->x[setting->best], middle[setting->best]);
        bool hidden = hypot(best.x - at.x, best.y - at.y) < 5; /* so it grows to ring the star */
        canvas_badge(panel->canvas, look.symbol, at, hidden ? 9.5 : 4.2, look.colour);
    }
    draw_points(panel, setting, layout->x, values, own);
}

static bool has_value(const struct lines_chart *chart, const struct line_measure *measure,
                      int setting) {
    int contrast = chart->settings[setting].contrast;
    bool any = !isnan(measure->base);
    for (int i = 0; i < chart->settings[setting].axis.count; i++) {
        any |= !isnan(measure->values[setting][i].value) ||
               (contrast && !isnan(measure->values[contrast][i].value));
    }
    return any;
}

static void draw_row(struct canvas *canvas, const void *context, int index) {
    const struct band *band = context;
    const struct lines_chart *chart = band->chart;
    const struct line_measure *measure = &chart->measures[index];
    double top = legend_draw(canvas, measure->title, (struct legend){0}, 0) + 12;
    double pitch = (canvas->width - band->label_width + COLUMN_GAP) / band->across;
    double width = pitch - COLUMN_GAP;
    bool has_values = false;
    for (int i = 0; i < chart->setting_count; i++) {
        has_values |= has_value(chart, measure, i);
    }
    for (int i = 0; i < band->count; i++) {
        const struct line_setting *setting = &chart->settings[band->first + i];
        double left = band->label_width + i * pitch;
        struct setting_layout layout = setting_axis_lay_out(canvas, &setting->axis, width, false);
        struct box box = {left, top, left + width, top + band->panel_height};
        struct panel panel = panel_make(canvas, box, layout.scale, band->scales[index]);
        if (has_values) {
            panel_grid(&panel, i == 0);
        }
        panel_x_axis(&panel, left - 4, box.right);
        if (setting->contrast) {
            const struct interval *values = measure->values[setting->contrast];
            draw_series(&panel, &chart->settings[setting->contrast], &layout, values, NAN,
                        LOOK_CONTRAST, 1);
        }
        int last = chart->looks ? chart->setting_count - 1 : band->first + i;
        for (int line = band->first + i; line <= last; line++) {
            struct look look = chart->looks ? chart->looks[line]
                                            : (struct look){COLOUR_DATA, DASH_NONE, SYMBOL_CIRCLE};
            draw_series(&panel, &chart->settings[line], &layout, measure->values[line],
                        measure->base, look, chart->looks ? chart->setting_count : 1);
        }
        if (!(chart->looks ? has_values : has_value(chart, measure, band->first + i))) {
            panel_remark(&panel, "no data");
        }
        if (band->titles_in_each_row || index == 0 || index == chart->measure_count - 1) {
            struct spot at = {left + width / 2, box.bottom + PANEL_AXIS_HEIGHT + 1};
            at.y += canvas_aligned(canvas, layout.title,
                                   (struct text_style){11, FACE_BOLD, COLOUR_MUTED}, at, width,
                                   ALIGN_CENTRE);
            if (setting->contrast) {
                canvas_aligned(canvas, setting->contrast_label,
                               (struct text_style){11, FACE_REGULAR, LOOK_CONTRAST.colour}, at,
                               width, ALIGN_CENTRE);
            }
        }
    }
}

void lines_draw(struct canvas *canvas, const void *data) {
    const struct lines_chart *chart = data;
    int columns = chart->looks ? 1 : chart->setting_count;
    bool narrow = canvas_is_narrow(canvas), single = columns == 1;
    struct scale *scales = ARENA_NEW(&canvas->arena, struct scale, chart->measure_count);
    struct band band = {.chart = chart,
                        .scales = scales,
                        .panel_height = single && !narrow ? 160 : 100,
                        .titles_in_each_row = single};
    for (int i = 0; i < chart->measure_count; i++) {
        scales[i] = measure_scale(&canvas->arena, chart, &chart->measures[i]);
        band.label_width = fmax(band.label_width, panel_label_width(canvas, &scales[i]));
    }
    int most = narrow ? 3 : 4;
    int bands = (columns + most - 1) / most;
    band.across = (columns + bands - 1) / bands;
    double top = legend_draw(canvas, NULL, chart->legend, 0) + 14;
    for (; band.first < columns; band.first += band.across) {
        band.count = MIN(band.across, columns - band.first);
        int tiles = single && !narrow && chart->measure_count > 1 ? 2 : 1;
        top = canvas_tile(canvas, top, chart->measure_count, tiles, draw_row, &band) + 30;
    }
}
