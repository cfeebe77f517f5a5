#include "plots/tornado.h"

#include "lab/figures/notation.h"
#include "plots/legend.h"
#include "plots/panel.h"

enum { MOST_ROWS = 14, BAR_HEIGHT = 14, BAR_PITCH = 16, ROW_GAP = 10, NAME_WIDTH = 210, GAP = 10 };

/* Light for down and dark for up, so that they differ in grey too. */
static const unsigned colours[DIRECTION_COUNT] = {COLOUR_GOOD, 0x5b7590};

struct tornado {
    const struct sensitivity *sensitivity;
    int count;
    const struct influence **rows;
};

static const char *figure_text(const struct tornado *tornado, const struct effect *effect,
                               struct arena *arena) {
    if (!effect->value) {
        return "at its limit";
    }
    const char *change = notation_change(tornado->sensitivity->unit, effect->change.value, arena);
    return notation_with_success(change, effect->success, arena);
}

static double draw_legend(struct canvas *canvas, const struct tornado *tornado) {
    static const char *const directions[DIRECTION_COUNT] = {"down", "up"};
    struct arena *arena = &canvas->arena;
    struct legend legend = {0};
    bool seen[VERDICT_COUNT] = {0};
    for (int direction = 0; direction < DIRECTION_COUNT; direction++) {
        legend_add_fill(
            &legend, arena,
            arena_printf(arena, "%s %g%%", directions[direction], 100 * tornado->sensitivity->by),
            colours[direction]);
        for (int i = 0; i < tornado->count; i++) {
            seen[effect_verdict(&tornado->rows[i]->effects[direction])] = true;
        }
    }
    if (seen[VERDICT_FAILED]) {
        legend_add_symbol(&legend, arena, "a check fails", SYMBOL_CROSS, COLOUR_BAD);
    }
    if (seen[VERDICT_UNDECIDED]) {
        legend_add_symbol(&legend, arena, "a check becomes undecided", SYMBOL_DIAMOND,
                          COLOUR_UNDECIDED);
    }
    return legend_draw(canvas, NULL, legend, 0);
}

/* Its ticks are changes, so they carry a sign, and a share's are in points. */
static struct scale change_scale(const struct tornado *tornado, int steps, struct arena *arena) {
    struct extent extent = EXTENT_EMPTY;
    for (int i = 0; i < tornado->count * DIRECTION_COUNT; i++) {
        const struct effect *effect =
            &tornado->rows[i / DIRECTION_COUNT]->effects[i % DIRECTION_COUNT];
        extent_add(&extent, effect->change.value);
        extent_add(&extent, effect->change.low);
        extent_add(&extent, effect->change.high);
    }
    enum metric_unit unit = tornado->sensitivity->unit;
    struct scale scale = scale_fit(arena, extent, UNIT_COUNT, SCALE_LINEAR, steps);
    struct tick *ticks = arena_copy(arena, scale.ticks, scale.tick_count, sizeof *ticks);
    for (int i = 0; i < scale.tick_count; i++) {
        const char *name = unit == UNIT_SHARE ? " pts" : unit == UNIT_SECONDS ? " s" : "";
        double number = ticks[i].value * (unit == UNIT_SHARE ? 100 : 1);
        ticks[i].label = number == 0 ? "0" : arena_printf(arena, "%+g%s", number, name);
    }
    scale.ticks = ticks;
    return scale;
}

static void draw_bar(const struct panel *panel, const struct tornado *tornado,
                     const struct effect *effect, unsigned colour, double y) {
    struct canvas *canvas = panel->canvas;
    canvas_text(canvas, figure_text(tornado, effect, &canvas->arena),
                effect_is_clear(effect) ? STYLE_LABEL : STYLE_SMALL,
                (struct spot){canvas->width - BAR_PITCH, y}, ALIGN_RIGHT);
    if (effect->broken_count > 0) {
        bool fails = effect_verdict(effect) == VERDICT_FAILED;
        canvas_symbol(canvas, fails ? SYMBOL_CROSS : SYMBOL_DIAMOND,
                      (struct spot){canvas->width - 7, y}, 4.5,
                      fails ? COLOUR_BAD : COLOUR_UNDECIDED);
    }
    if (!effect->value || isnan(effect->change.value)) {
        return;
    }
    double zero = scale_place(&panel->x, 0);
    double end = scale_place(&panel->x, effect->change.value);
    canvas_rect(
        canvas,
        (struct box){fmin(zero, end), y - BAR_HEIGHT / 2.0, fmax(zero, end), y + BAR_HEIGHT / 2.0},
        colour);
    double low = scale_place(&panel->x, effect->change.low);
    double high = scale_place(&panel->x, effect->change.high);
    if (high - low >= 1) {
        canvas_level(canvas, low, high, y, solid(COLOUR_INK, 1.2));
    }
}

/* Returns the middles of the rows' first bars, and moves `top` below the last row. */
static const double *draw_names(struct canvas *canvas, const struct tornado *tornado, double *top) {
    bool above = canvas_is_narrow(canvas);
    double width = above ? canvas->width : NAME_WIDTH;
    double *middles = ARENA_NEW(&canvas->arena, double, tornado->count);
    for (int i = 0; i < tornado->count; i++) {
        const struct influence *row = tornado->rows[i];
        struct spot at = {0, *top};
        at.y +=
            canvas_paragraph(canvas, influence_label(row, &canvas->arena), STYLE_STRONG, at, width);
        at.y +=
            canvas_paragraph(canvas, influence_values(tornado->sensitivity, row, &canvas->arena),
                             STYLE_SMALL, at, width);
        middles[i] = (above ? at.y : *top) + BAR_PITCH / 2.0;
        *top = fmax(at.y, middles[i] + 1.5 * BAR_PITCH) + ROW_GAP;
    }
    return middles;
}

static void draw_tornado(struct canvas *canvas, const void *chart) {
    const struct tornado *tornado = chart;
    bool narrow = canvas_is_narrow(canvas);
    double top = draw_legend(canvas, tornado) + GAP;
    double bottom = top;
    const double *middles = draw_names(canvas, tornado, &bottom);
    double figures = 0;
    for (int i = 0; i < tornado->count * DIRECTION_COUNT; i++) {
        const struct effect *effect =
            &tornado->rows[i / DIRECTION_COUNT]->effects[i % DIRECTION_COUNT];
        const char *text = figure_text(tornado, effect, &canvas->arena);
        figures = fmax(figures, canvas_text_width(canvas, text, STYLE_LABEL));
    }
    struct box box = {narrow ? 2 * GAP : NAME_WIDTH + GAP, top,
                      canvas->width - BAR_PITCH - figures - GAP, bottom - ROW_GAP / 2.0};
    struct scale scale = change_scale(tornado, narrow ? 4 : 6, &canvas->arena);
    struct panel panel = panel_make(canvas, box, scale, scale);
    if (!narrow) {
        panel_uprights(&panel);
    }
    double zero = scale_place(&panel.x, 0);
    for (int i = 0; i < tornado->count; i++) {
        for (int direction = 0; direction < DIRECTION_COUNT; direction++) {
            draw_bar(&panel, tornado, &tornado->rows[i]->effects[direction], colours[direction],
                     middles[i] + direction * BAR_PITCH);
        }
        canvas_upright(canvas, zero, middles[i] - BAR_PITCH / 2.0, middles[i] + 1.5 * BAR_PITCH,
                       solid(COLOUR_INK, 1));
    }
    panel_x_axis(&panel, 0, canvas->width);
}

/* The widest swings that matter, and any further down that break a check. */
static const struct tornado *choose_rows(const struct sensitivity *sensitivity,
                                         struct arena *arena) {
    struct tornado *tornado = ARENA_NEW(arena, struct tornado, 1);
    tornado->sensitivity = sensitivity;
    tornado->rows = ARENA_NEW(arena, const struct influence *, sensitivity->count);
    for (int i = 0; i < sensitivity->count && tornado->count < 3 * MOST_ROWS; i++) {
        const struct influence *influence = &sensitivity->influences[i];
        if ((influence->matters && i < MOST_ROWS) || influence_breaks(influence)) {
            tornado->rows[tornado->count++] = influence;
        }
    }
    return tornado;
}

struct figure tornado_figure(const struct sensitivity *sensitivity, struct arena *arena) {
    const struct tornado *tornado = choose_rows(sensitivity, arena);
    const struct influence *first = tornado->count > 0 ? tornado->rows[0] : NULL;
    bool moves = first && (effect_is_clear(&first->effects[DIRECTION_DOWN]) ||
                           effect_is_clear(&first->effects[DIRECTION_UP]));
    const struct effect *written = &sensitivity->written;
    const char *origin = notation_with_success(
        notation_figure(sensitivity->unit, written->objective, arena), written->success, arena);
    int left_out = sensitivity->count - tornado->count;
    return (struct figure){
        .name = "tornado",
        .title = moves ? arena_printf(arena, "The guess that matters most is %s", first->fact)
                       : "Which guesses matter?",
        .subtitle = arena_printf(
            arena, "Change in %s%s, from %s as written", sensitivity->objective,
            sensitivity->experiment->condition_count > 1 ? ", averaged over the conditions" : "",
            origin),
        .note = arena_printf(
            arena, "%s. Lines are 95%% intervals of the paired change.%s",
            sensitivity_extent(sensitivity, arena),
            left_out ? arena_printf(arena, " Left out: %d with a smaller effect.", left_out) : ""),
        .draw = draw_tornado,
        .chart = tornado,
    };
}
