#include "plots/heat.h"

#include "lab/figures/notation.h"

enum { MAP_GAP = 12, KEY_STEPS = 30, ROW_LABEL_WIDTH = 110, NUMBERED_HEIGHT = 21 };

/* The maps of one measure. */
struct heat_block {
    struct canvas *canvas;
    const struct heat_chart *chart;
    const struct heat_measure *measure;
    struct scale shades; /* from 0 to 1 */
    struct setting_layout columns;
    double label_width, map_width, cell_width, cell_height;
    int across;
    bool numbered; /* whether cells have room for their figures */
};

static int map_size(const struct heat_chart *chart) {
    return chart->rows.count * chart->columns.count;
}

static double draw_key(struct heat_block *block, double top) {
    struct canvas *canvas = block->canvas;
    struct extent extent = EXTENT_EMPTY;
    for (int i = 0; i < block->chart->map_count * map_size(block->chart); i++) {
        extent_add(&extent, block->measure->values[i]);
    }
    extent_add(&extent, block->measure->base);
    block->shades = scale_fit(&canvas->arena, extent, block->measure->unit, SCALE_TIGHT, 4);
    block->shades.to = 1;
    if (extent.low > extent.high) {
        return top + canvas_paragraph(canvas, "no data", STYLE_SMALL, (struct spot){0, top},
                                      canvas->width);
    }
    struct box box = {5, top + 2, 235, top + 9};
    struct panel key = panel_make(canvas, box, block->shades, block->shades);
    for (int i = 0; i < KEY_STEPS; i++) {
        box.left = key.box.left + (key.box.right - key.box.left) * i / KEY_STEPS;
        canvas_rect(canvas, box, palette_ramp((i + 0.5) / KEY_STEPS));
    }
    panel_x_axis(&key, 0, box.right + 20);
    if (!isnan(block->measure->base)) {
        struct spot base = {scale_place(&key.x, block->measure->base), top + 5.5};
        canvas_badge(canvas, SYMBOL_CIRCLE, base, 3.6, palette_look(0).colour);
    }
    return box.bottom + PANEL_AXIS_HEIGHT;
}

static const char *cell_text(const struct heat_block *block, int cell) {
    const struct heat_measure *measure = block->measure;
    struct arena *arena = &block->canvas->arena;
    const char *text = notation_value(measure->unit, measure->values[cell], arena);
    return measure->at_least && measure->at_least[cell] ? arena_printf(arena, "≥%s", text) : text;
}

static void fit_maps(struct heat_block *block) {
    const struct heat_chart *chart = block->chart;
    struct canvas *canvas = block->canvas;
    for (int i = 0; i < chart->rows.count; i++) {
        double width = canvas_text_width(canvas, chart->rows.labels[i], STYLE_SMALL);
        block->label_width = fmax(block->label_width, fmin(ceil(width), ROW_LABEL_WIDTH) + 7);
    }
    double room = canvas->width - block->label_width + MAP_GAP;
    double wanted = chart->map_count <= 4 ? chart->columns.count * 44
                                          : CLAMP(chart->columns.count * 11, 105, 300);
    block->across = CLAMP((int)(room / (wanted + MAP_GAP)), 1, chart->map_count);
    if (block->across > chart->maps_in_a_run) {
        block->across -= block->across % chart->maps_in_a_run;
    }
    block->map_width = room / block->across - MAP_GAP;
    block->cell_width = block->map_width / chart->columns.count;
    block->columns = setting_axis_lay_out(canvas, &chart->columns, block->map_width, true);

    block->numbered = block->cell_width > 30 && chart->rows.count * chart->map_count <= 60;
    for (int i = 0; block->numbered && i < chart->map_count * map_size(chart); i++) {
        const char *text = cell_text(block, i);
        block->numbered = isnan(block->measure->values[i]) ||
                          canvas_text_width(canvas, text, STYLE_SMALL) + 5 < block->cell_width;
    }
    block->cell_height = block->numbered ? NUMBERED_HEIGHT + 5
                                         : fmin(CLAMP(block->cell_width * 0.8, 7, NUMBERED_HEIGHT),
                                                260.0 / chart->rows.count);
    for (int i = 0; !chart->rows.numbers && i < chart->rows.count; i++) {
        block->cell_height =
            fmax(block->cell_height, canvas_paragraph_height(canvas, chart->rows.labels[i],
                                                             STYLE_SMALL, block->label_width - 7));
    }
}

static struct box cell_box(const struct heat_block *block, struct spot corner, double column,
                           double row) {
    double left = corner.x + column * block->cell_width, top = corner.y + row * block->cell_height;
    return (struct box){left, top, left + block->cell_width, top + block->cell_height};
}

static void draw_cell(const struct heat_block *block, int cell, struct box box) {
    struct canvas *canvas = block->canvas;
    double value = block->measure->values[cell];
    double side = fmin(block->cell_width, block->cell_height);
    unsigned colour = COLOUR_PAPER;
    if (!isnan(value)) {
        colour = palette_ramp(scale_place(&block->shades, value));
        canvas_rect(canvas, box_grown(box, side > 6 ? -0.4 : 0), colour);
    }
    unsigned ink = palette_text_on(colour);
    struct spot middle = box_middle(box);
    if (block->numbered) {
        canvas_text(canvas, isnan(value) ? "–" : cell_text(block, cell),
                    (struct text_style){11, FACE_REGULAR, ink},
                    (struct spot){middle.x, middle.y + 1.5}, ALIGN_CENTRE);
    }
    if (block->chart->failing[cell]) {
        struct spot at = block->numbered ? (struct spot){box.right - 5, box.top + 5} : middle;
        canvas_symbol(canvas, SYMBOL_CROSS, at, fmin(2.4, side / 5),
                      palette_mix(ink, colour, 0.25));
    }
}

/* Where cells hold figures, the symbols keep to their corners and borders. */
static void mark_points(const struct heat_block *block, int map, struct spot corner) {
    const struct heat_chart *chart = block->chart;
    double column = chart->columns.base, row = chart->rows.base;
    if (map == chart->base_map && !isnan(column + row)) {
        bool on_grid = column == floor(column) && row == floor(row);
        struct box box = cell_box(block, corner, (floor(column) + ceil(column)) / 2,
                                  (floor(row) + ceil(row)) / 2);
        struct spot at = block->numbered && on_grid ? (struct spot){box.left + 5, box.bottom - 4}
                                                    : box_middle(box);
        canvas_badge(block->canvas, SYMBOL_CIRCLE, at, 3.6, palette_look(0).colour);
    }
    if (chart->best >= 0 && chart->best / map_size(chart) == map) {
        int best_row = chart->best % map_size(chart) / chart->columns.count;
        struct box box = cell_box(block, corner, chart->best % chart->columns.count, best_row);
        struct spot at = box_middle(box);
        if (block->numbered) {
            canvas_outline(block->canvas, box_grown(box, -1.8), solid(COLOUR_PAPER, 1.4));
            canvas_outline(block->canvas, box_grown(box, -0.5), solid(COLOUR_INK, 1.4));
            at = (struct spot){(box.left + box.right) / 2, box.top - 1};
        }
        at.x = fmin(at.x, block->canvas->width - 10);
        canvas_badge(block->canvas, SYMBOL_STAR, at, 4.6, COLOUR_INK);
    }
}

static void draw_row_labels(const struct heat_block *block, double top) {
    const struct setting_axis *rows = &block->chart->rows;
    double width = block->label_width - 7, free_from = -INFINITY;
    for (int i = 0; i < rows->count; i++) {
        double height = canvas_paragraph_height(block->canvas, rows->labels[i], STYLE_SMALL, width);
        double y = top + (i + 0.5) * block->cell_height - height / 2;
        if (y >= free_from - 2) {
            canvas_aligned(block->canvas, rows->labels[i], STYLE_SMALL, (struct spot){width, y},
                           width, ALIGN_RIGHT);
            free_from = y + height;
        }
    }
}

static double draw_maps(const struct heat_block *block, int first, double top) {
    const struct heat_chart *chart = block->chart;
    int count = MIN(block->across, chart->map_count - first);
    double pitch = block->map_width + MAP_GAP, titles = 0;
    for (int i = 0; chart->map_titles && i < count; i++) {
        struct spot at = {block->label_width + i * pitch, top};
        titles =
            fmax(titles, 5 + canvas_paragraph(block->canvas, chart->map_titles[first + i],
                                              (struct text_style){11, FACE_REGULAR, COLOUR_INK}, at,
                                              block->map_width));
    }
    top += titles;
    double bottom = top + chart->rows.count * block->cell_height;
    draw_row_labels(block, top);
    for (int i = 0; i < count; i++) {
        struct spot corner = {block->label_width + i * pitch, top};
        for (int cell = 0; cell < map_size(chart); cell++) {
            int row = cell / chart->columns.count;
            draw_cell(block, (first + i) * map_size(chart) + cell,
                      cell_box(block, corner, cell % chart->columns.count, row));
        }
        mark_points(block, first + i, corner);
        if (first + block->across >= chart->map_count) {
            struct box box = {corner.x, top, corner.x + block->map_width, bottom};
            struct panel panel =
                panel_make(block->canvas, box, block->columns.scale, block->shades);
            panel_x_axis(&panel, box.left, box.right);
        }
    }
    return bottom + 9;
}

static void draw_block(struct canvas *canvas, const void *context, int index) {
    const struct heat_chart *chart = context;
    struct heat_block block = {
        .canvas = canvas, .chart = chart, .measure = &chart->measures[index]};
    struct text_style title = {11, FACE_BOLD, COLOUR_MUTED};
    double top = legend_draw(canvas, block.measure->title, (struct legend){0}, 0);
    top = draw_key(&block, top + 4) + 4;
    fit_maps(&block);
    top += canvas_paragraph(canvas, arena_printf(&canvas->arena, "↓ %s", chart->rows.title), title,
                            (struct spot){0, top}, canvas->width) +
           6;
    for (int first = 0; first < chart->map_count; first += block.across) {
        top = draw_maps(&block, first, top);
    }
    canvas_aligned(canvas, block.columns.title, title,
                   (struct spot){(block.label_width + canvas->width) / 2, top + 14},
                   canvas->width - block.label_width, ALIGN_CENTRE);
}

void heat_draw(struct canvas *canvas, const void *data) {
    const struct heat_chart *chart = data;
    double top = legend_draw(canvas, NULL, chart->legend, 0) + 14;
    bool paired = !canvas_is_narrow(canvas) && chart->map_count <= 4 && chart->measure_count > 1;
    canvas_tile(canvas, top, chart->measure_count, paired ? 2 : 1, draw_block, chart);
}
