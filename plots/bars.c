#include "plots/bars.h"

#include "lab/figures/notation.h"
#include "plots/panel.h"

enum { BAR_HEIGHT = 14, ROW_PADDING = 7, LABEL_GAP = 12, PANEL_GAP = 18 };

static double widest_label(struct canvas *canvas, const struct bar_row *rows, int count) {
    double width = 0;
    for (int i = 0; i < count; i++) {
        width = fmax(width, ceil(canvas_text_width(canvas, rows[i].label, STYLE_LABEL)));
    }
    return width;
}

/* Where the rows' names go: in a column at the left, or if that would leave too little room, each
 * on a line above its bars. */
struct row_labels {
    double width;
    double left; /* of the bars; 0 if the names are above */
};

static struct row_labels fit_names(const struct canvas *canvas, double widest) {
    if (canvas_is_narrow(canvas) && widest > 76) {
        return (struct row_labels){canvas->width, 0};
    }
    double width = fmin(widest, 230);
    return (struct row_labels){width, width + LABEL_GAP};
}

/* Draws the name and moves `top` below the row. Returns the height of the bar's middle. */
static double draw_name(struct canvas *canvas, struct row_labels names, const char *name,
                        double *top) {
    double height =
        canvas_paragraph(canvas, name, STYLE_LABEL, (struct spot){0, *top}, names.width);
    double middle = *top + (names.left > 0 ? height / 2 : height + BAR_HEIGHT / 2.0 + 1);
    *top = fmax(*top + height, middle + BAR_HEIGHT / 2.0) + ROW_PADDING;
    return middle;
}

static void draw_interval(const struct panel *panel, struct interval value, double y) {
    double low = scale_place(&panel->x, value.low), high = scale_place(&panel->x, value.high);
    if (high - low >= 2) {
        struct spot spots[] = {{low, y - 3}, {low, y + 3},  {low, y},
                               {high, y},    {high, y - 3}, {high, y + 3}};
        canvas_line(panel->canvas, spots, G_N_ELEMENTS(spots), solid(COLOUR_PAPER, 2.6));
        canvas_line(panel->canvas, spots, G_N_ELEMENTS(spots), solid(COLOUR_INK, 1));
    }
}

static struct scale bar_scale(struct canvas *canvas, const struct bar_panel *bars, int count) {
    struct extent extent = EXTENT_EMPTY;
    for (int i = 0; i < count; i++) {
        extent_add(&extent, bars->values[i].value);
    }
    /* Each bar has its figure beside it, so one that is too short to see still says enough. */
    bool logarithmic = bars->unit == UNIT_SECONDS && extent.high > 300 * extent.least_positive;
    for (int i = 0; i < count; i++) {
        extent_reach(&extent, bars->values[i].high);
        extent_reach(&extent, bars->bounds ? bars->bounds[i] : NAN);
    }
    extent.high = fmax(extent.high, bars->reach);
    if (logarithmic) {
        return scale_fit(&canvas->arena, extent, bars->unit, SCALE_FROM_ZERO, 2);
    }
    return (struct scale){.high = bars->unit == UNIT_SHARE ? 1 : extent.high > 0 ? extent.high : 1};
}

/* The figures stand in a column of their own, where no bar, interval or bound can cross them. */
static void draw_panel(struct canvas *canvas, const struct bars_chart *chart,
                       const struct bar_panel *bars, struct box box, const double *middles) {
    const char **texts = ARENA_NEW(&canvas->arena, const char *, chart->row_count);
    double widest = 0;
    for (int i = 0; i < chart->row_count; i++) {
        texts[i] = notation_figure(bars->unit, bars->values[i], &canvas->arena);
        widest = fmax(widest, canvas_text_width(canvas, texts[i], STYLE_LABEL));
    }
    box.left += widest + 7;
    box.right = fmax(box.right - 4, box.left + 1);
    struct scale scale = bar_scale(canvas, bars, chart->row_count);
    struct panel panel = panel_make(canvas, box, scale, scale);
    for (int i = 0; i < chart->row_count; i++) {
        struct interval value = bars->values[i];
        struct look look = chart->rows[i].look;
        double y = middles[i], x = scale_place(&panel.x, value.value);
        struct box bar = {box.left, y - BAR_HEIGHT / 2.0, box.right, y + BAR_HEIGHT / 2.0};
        canvas_text(canvas, texts[i], STYLE_LABEL, (struct spot){box.left - 7, y}, ALIGN_RIGHT);
        if (isnan(x)) {
            continue;
        }
        if (bars->unit == UNIT_SHARE || scale.log_from > 0) {
            canvas_rect(canvas, bar, COLOUR_WASH);
        }
        bar.right = fmax(x, box.left + 0.8);
        if (scale.log_from > 0) {
            canvas_symbol(canvas, SYMBOL_CIRCLE, (struct spot){x, y}, 4, look.colour);
        } else if (value.value > 0) {
            canvas_rect(canvas, bar, look.colour);
        }
        draw_interval(&panel, value, y);
        double bound = bars->bounds ? scale_place(&panel.x, bars->bounds[i]) : NAN;
        if (!isnan(bound)) {
            canvas_upright(canvas, bound, bar.top, bar.bottom, solid(COLOUR_PAPER, 2.2));
            canvas_upright(canvas, bound, bar.top - 3, bar.bottom + 3,
                           (struct pen){COLOUR_INK, 1, DASH_LONG});
        }
    }
    if (scale.log_from > 0) {
        panel_x_axis(&panel, box.left - widest, box.right);
    }
}

/* A lone bar compares with nothing, so a single row is set as large figures. */
static void draw_figure(struct canvas *canvas, const struct bar_panel *bars, struct spot at,
                        double width) {
    struct arena *arena = &canvas->arena;
    struct interval value = bars->values[0];
    at.y += canvas_paragraph(canvas, notation_figure(bars->unit, value, arena),
                             (struct text_style){22, FACE_BOLD, palette_look(0).colour}, at, width);
    if (!isnan(value.low + value.high) && !value.at_least) {
        const char *range =
            arena_printf(arena, "%s to %s", notation_value(bars->unit, value.low, arena),
                         notation_value(bars->unit, value.high, arena));
        canvas_paragraph(canvas, range, STYLE_SMALL, at, width);
    }
}

static double draw_band(struct canvas *canvas, const struct bars_chart *chart,
                        struct row_labels names, int first, int across, double top) {
    double pitch = (canvas->width - names.left + PANEL_GAP) / across;
    int count = MIN(across, chart->panel_count - first);
    double bottom = top;
    for (int i = 0; i < count; i++) {
        const struct bar_panel *bars = &chart->panels[first + i];
        struct spot at = {names.left + i * pitch, top};
        double width = pitch - PANEL_GAP;
        canvas_level(canvas, at.x, at.x + width, top, solid(COLOUR_FAINT, 1));
        at.y += 5;
        at.y += canvas_paragraph(canvas, bars->title, STYLE_STRONG, at, width);
        at.y += canvas_paragraph(canvas, bars->subtitle, STYLE_SMALL, at, width);
        if (bars->rule) {
            at.y += canvas_paragraph(canvas, bars->rule, STYLE_SMALL, at, width);
        }
        bottom = fmax(bottom, at.y + 8);
    }
    top = bottom;
    if (chart->row_count == 1) {
        for (int i = 0; i < count; i++) {
            draw_figure(canvas, &chart->panels[first + i], (struct spot){i * pitch, top - 6},
                        pitch - PANEL_GAP);
        }
        return canvas->height;
    }
    double *middles = ARENA_NEW(&canvas->arena, double, chart->row_count);
    for (int i = 0; i < chart->row_count; i++) {
        middles[i] = draw_name(canvas, names, chart->rows[i].label, &bottom);
    }
    for (int i = 0; i < count; i++) {
        double left = names.left + i * pitch;
        draw_panel(canvas, chart, &chart->panels[first + i],
                   (struct box){left, top, left + pitch - PANEL_GAP, bottom - 3}, middles);
    }
    return canvas->height;
}

void bars_draw(struct canvas *canvas, const void *data) {
    const struct bars_chart *chart = data;
    struct row_labels names =
        fit_names(canvas, widest_label(canvas, chart->rows, chart->row_count));
    names.left = chart->row_count == 1 ? 0 : names.left;
    int across = canvas_is_narrow(canvas) || chart->panel_count <= 2 ? 2 : 4;
    if (chart->run > 2 && !canvas_is_narrow(canvas)) {
        across = chart->run > 4 ? 3 : chart->run;
    } else if (chart->panel_count == 5 && canvas->width - names.left >= 5 * 125) {
        across = 5;
    }
    double top = 1;
    for (int first = 0; first < chart->panel_count; first += across) {
        top = draw_band(canvas, chart, names, first, across, top) + 20;
    }
}

static double row_total(const struct stack_group *group, int row) {
    double total = 0;
    for (int i = 0; i < group->parts.count; i++) {
        total += group->values[row * group->parts.count + i];
    }
    return total;
}

static void draw_stack(struct canvas *canvas, const struct stack_group *group, int row,
                       struct box whole, double full) {
    double y = (whole.top + whole.bottom) / 2;
    double total = row_total(group, row);
    if (!(total > 0)) {
        canvas_text(canvas, isnan(total) ? "no data" : "0", STYLE_SMALL,
                    (struct spot){whole.left, y}, ALIGN_LEFT);
        return;
    }
    struct box box = {whole.left, whole.top, whole.left, whole.bottom};
    int unlabelled = -1; /* the worst part that had no room for its figure */
    for (int i = 0; i < group->parts.count; i++) {
        double value = group->values[row * group->parts.count + i];
        unsigned colour = group->parts.entries[i].look.colour;
        box.left = box.right;
        box.right += value / full * (whole.right - whole.left);
        if (value > 0) {
            canvas_rect(canvas, box, colour);
            const char *text = notation_value(group->unit, value, &canvas->arena);
            struct text_style style = {11, FACE_REGULAR, palette_text_on(colour)};
            if (canvas_text_width(canvas, text, style) + 5 <= box.right - box.left) {
                canvas_text(canvas, text, style, (struct spot){(box.left + box.right) / 2, y},
                            ALIGN_CENTRE);
            } else if (i > 0) {
                unlabelled = i;
            }
        }
    }
    if (unlabelled >= 0) {
        double value = group->values[row * group->parts.count + unlabelled];
        const char *text = arena_printf(&canvas->arena, "%s %s",
                                        notation_value(group->unit, value, &canvas->arena),
                                        group->parts.entries[unlabelled].label);
        if (box.right + 6 + canvas_text_width(canvas, text, STYLE_SMALL) <= canvas->width) {
            canvas_text(canvas, text, STYLE_SMALL, (struct spot){box.right + 6, y}, ALIGN_LEFT);
        }
    }
}

void stacks_draw(struct canvas *canvas, const void *data) {
    const struct stacks_chart *chart = data;
    double widest = 0;
    for (int i = 0; i < chart->group_count; i++) {
        widest =
            fmax(widest, widest_label(canvas, chart->groups[i].rows, chart->groups[i].row_count));
    }
    struct row_labels names = fit_names(canvas, widest);
    double top = 0, right = canvas->width - (canvas_is_narrow(canvas) ? 0 : 104);
    for (int i = 0; i < chart->group_count; i++) {
        const struct stack_group *group = &chart->groups[i];
        top += legend_draw(canvas, group->title, group->parts, top) + 7;
        double full = 0;
        for (int row = 0; row < group->row_count; row++) {
            full = fmax(full, row_total(group, row));
        }
        for (int row = 0; row < group->row_count; row++) {
            double y = draw_name(canvas, names, group->rows[row].label, &top);
            draw_stack(canvas, group, row, (struct box){names.left, y - 9, right, y + 9}, full);
        }
        top += 14;
    }
}
