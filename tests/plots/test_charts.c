
#include "plots/bars.h"
#include "plots/heat.h"
#include "plots/lines.h"
#include "plots/render.h"
#include "plots/scatter.h"
#include "plots/tracks.h"
#include "tests/support/layout.h"
#include "tests/support/test.h"

enum { RED = 0xff0000, GREEN = 0x00ff00 };

struct bench {
    struct typesetter *typesetter;
    struct canvas *canvas;
};

static int open_bench(void **state) {
    struct bench *bench = *state = g_new0(struct bench, 1);
    bench->typesetter = typesetter_create();
    return 0;
}

static int close_bench(void **state) {
    struct bench *bench = *state;
    g_clear_pointer(&bench->canvas, canvas_destroy);
    typesetter_destroy(bench->typesetter);
    g_free(bench);
    return 0;
}

static struct canvas *fresh_canvas(void **state) {
    struct bench *bench = *state;
    g_clear_pointer(&bench->canvas, canvas_destroy);
    return bench->canvas = canvas_create(bench->typesetter, FIGURE_WIDTH);
}

/* The nth mark of that kind and colour, from 0; or null. */
static const struct mark *find_mark(const struct canvas *canvas, enum mark_kind kind,
                                    unsigned colour, int nth) {
    for (unsigned i = 0; i < canvas->marks->len; i++) {
        const struct mark *mark = canvas_mark(canvas, i);
        if (mark->kind == kind && mark->pen.colour == colour && nth-- == 0) {
            return mark;
        }
    }
    return NULL;
}

static struct spot centre(const struct mark *mark) {
    if (!mark) {
        fail_msg("a mark is missing");
        return (struct spot){NAN, NAN};
    }
    return box_middle(mark->box);
}

static struct spot label(const struct canvas *canvas, const char *text) {
    return centre(find_text(canvas, text));
}

static void assert_ticks(struct extent data, enum metric_unit unit, enum scale_rule rule, int steps,
                         const char *expected) {
    struct arena arena = {0};
    struct scale scale = scale_fit(&arena, data, unit, rule, steps);
    const char *labels = "";
    for (int i = 0; i < scale.tick_count; i++) {
        labels = arena_printf(&arena, "%s%s%s", labels, i ? "|" : "", scale.ticks[i].label);
    }
    assert_string_equal(labels, expected);
    arena_release(&arena);
}

TEST(ticks_are_round_and_have_units) {
    assert_ticks((struct extent){0.1, 0.37, 0.1}, UNIT_SECONDS, SCALE_FROM_ZERO, 4,
                 "0|100 ms|200 ms|300 ms|400 ms");
    assert_ticks((struct extent){0.9962, 1.002, 0.997}, UNIT_SHARE, SCALE_TIGHT, 4,
                 "99.6%|99.7%|99.8%|99.9%|100%");
    assert_ticks((struct extent){200, 2900, 200}, UNIT_COUNT, SCALE_FROM_ZERO, 3,
                 "0|1,000|2,000|3,000");
    assert_ticks((struct extent){0, 0, INFINITY}, UNIT_PER_SECOND, SCALE_FROM_ZERO, 2,
                 "0|0.5/s|1/s");
    assert_ticks(EXTENT_EMPTY, UNIT_SHARE, SCALE_TIGHT, 2, "0%|50%|100%");
}

TEST(wide_data_gets_a_logarithmic_scale_that_keeps_its_zero) {
    assert_ticks((struct extent){0.001, 600, 0.001}, UNIT_SECONDS, SCALE_FROM_ZERO, 6,
                 "1 ms|10 ms|100 ms|1 s|10 s|1 min|10 min");
    assert_ticks((struct extent){0, 9000, 10}, UNIT_COUNT, SCALE_FROM_ZERO, 4,
                 "0|10|100|1,000|10,000");
    struct arena arena = {0};
    struct scale scale = scale_fit(&arena, (struct extent){1, 1e4, 1}, UNIT_COUNT, SCALE_TIGHT, 4);
    scale.to = 400;
    assert_near(scale_place(&scale, 10), 100, 1e-9);
    assert_true(isnan(scale_place(&scale, NAN)));
    arena_release(&arena);
}

static void the_layout_check_sees_overlaps_and_cuts(void **state) {
    struct canvas *canvas = fresh_canvas(state);
    struct box first = canvas_text(canvas, "first", STYLE_LABEL, (struct spot){0, 10}, ALIGN_LEFT);
    canvas_text(canvas, "clear", STYLE_LABEL, (struct spot){first.right, 10}, ALIGN_LEFT);
    assert_null(layout_fault(canvas));
    canvas_text(canvas, "x", STYLE_LABEL, (struct spot){5, 20}, ALIGN_LEFT);
    assert_contains(layout_fault(canvas), "'x' overlaps 'first'");
    canvas = fresh_canvas(state);
    canvas_text(canvas, "cut", STYLE_LABEL, (struct spot){FIGURE_WIDTH - 5, 10}, ALIGN_LEFT);
    assert_contains(layout_fault(canvas), "'cut' at");
}

static void text_breaks_between_words_and_then_within_names(void **state) {
    struct canvas *canvas = fresh_canvas(state);
    double width = canvas_text_width(canvas, "payment.breaker.cool", STYLE_LABEL);
    canvas_paragraph(canvas, "set payment.breaker.cooldown", STYLE_LABEL, (struct spot){0, 0},
                     width);
    assert_int_equal(canvas->marks->len, 3);
    assert_string_equal(canvas_mark(canvas, 0)->text, "set");
    assert_string_equal(canvas_mark(canvas, 1)->text, "payment.breaker.");
    assert_string_equal(canvas_mark(canvas, 2)->text, "cooldown");
}

static void nepali_is_shaped(void **state) {
    struct canvas *canvas = fresh_canvas(state);
    /* Three letters make one conjunct, and a font without them would draw three boxes. */
    double apart =
        canvas_text_width(canvas, "क", STYLE_LABEL) + canvas_text_width(canvas, "ष", STYLE_LABEL);
    assert_true(canvas_text_width(canvas, "क्ष", STYLE_LABEL) < 0.75 * apart);
}

static void text_stays_text_in_svg_and_in_file_names(void **state) {
    struct canvas *canvas = fresh_canvas(state);
    canvas_text(canvas, "<b>a & \"b\"\x1b\xff", STYLE_LABEL, (struct spot){0, 10}, ALIGN_LEFT);
    GString *svg = g_string_new(NULL);
    render_svg(canvas, "\"><script>", svg);
    assert_contains(svg->str, ">&lt;b&gt;a &amp; &quot;b&quot; \uFFFD</text>");
    assert_contains(svg->str, "aria-label=\"&quot;&gt;&lt;script&gt;\"");
    g_string_free(svg, TRUE);
    assert_string_equal(figure_name(&canvas->arena, "../Sweep/नेपाल: A.png"), "sweep-a-png");
}

static void a_line_passes_through_its_values_and_breaks_at_a_gap(void **state) {
    struct canvas *canvas = fresh_canvas(state);
    const struct interval values[] = {{10, 8, 12, false},
                                      {30, 20, 40, false},
                                      {NAN, NAN, NAN, false},
                                      {20, NAN, NAN, false},
                                      {40, NAN, NAN, false}};
    struct line_setting setting = {{"setting", 5, (const char *[]){"a", "b", "c", "d", "e"},
                                    (double[]){1, 2, 3, 4, 7}, UNIT_COUNT, 0.5},
                                   (bool[]){false, false, false, true, false},
                                   4,
                                   0,
                                   NULL};
    struct line_measure measure = {"measure", UNIT_COUNT, (const struct interval *[]){values}, 30};
    lines_draw(canvas, &(struct lines_chart){{0}, 1, &setting, 1, &measure, NULL});
    assert_null(layout_fault(canvas));

    const struct mark *before = find_mark(canvas, MARK_LINE, COLOUR_DATA, 0);
    const struct mark *after = find_mark(canvas, MARK_LINE, COLOUR_DATA, 1);
    assert_int_equal(before->spot_count, 2);
    assert_near(before->spots[1].x, label(canvas, "b").x, 1e-6);
    assert_near(before->spots[1].y, label(canvas, "30").y, 1e-6);
    assert_near(after->spots[0].x, label(canvas, "d").x, 1e-6);
    assert_near(after->spots[1].x - after->spots[0].x,
                3 * (before->spots[1].x - before->spots[0].x), 1e-6);

    const struct mark *band = find_mark(canvas, MARK_AREA, COLOUR_DATA, 0);
    assert_near(band->box.top, label(canvas, "40").y, 1e-6);
    assert_near(band->box.right, label(canvas, "b").x, 1e-6);
    assert_near(centre(find_mark(canvas, MARK_LINE, COLOUR_BAD, 0)).x, label(canvas, "d").x, 1e-6);
    assert_near(centre(find_mark(canvas, MARK_AREA, COLOUR_INK, 0)).x, label(canvas, "e").x, 1e-6);
    struct spot base = centre(find_mark(canvas, MARK_DISC, palette_look(0).colour, 0));
    assert_near(base.x, (label(canvas, "a").x + label(canvas, "b").x) / 2, 1e-6);
    assert_near(base.y, label(canvas, "30").y, 1e-6);
}

static void bars_are_in_proportion_and_a_missing_one_is_no_zero(void **state) {
    struct canvas *canvas = fresh_canvas(state);
    struct bar_row rows[] = {
        {"whole", {.colour = RED}}, {"quarter", {.colour = RED}}, {"none", {.colour = RED}}};
    struct bar_panel panel = {
        "title", "subtitle", UNIT_COUNT,
        (struct interval[]){{80, NAN, NAN, false}, {20, 10, 40, false}, {NAN, NAN, NAN, false}},
        .bounds = (double[]){NAN, 60, NAN}};
    bars_draw(canvas, &(struct bars_chart){3, rows, 1, &panel, 0});
    struct box whole = find_mark(canvas, MARK_RECT, RED, 0)->box;
    const struct mark *quarter = find_mark(canvas, MARK_RECT, RED, 1);
    double unit = (whole.right - whole.left) / 80;
    assert_near(quarter->box.right, whole.left + 20 * unit, 1e-6);
    assert_near(centre(quarter).y, label(canvas, "quarter").y, 1e-6);
    assert_near(find_mark(canvas, MARK_LINE, COLOUR_INK, 0)->box.left, whole.left + 10 * unit,
                1e-6);
    assert_near(find_mark(canvas, MARK_LINE, COLOUR_INK, 0)->box.right, whole.left + 40 * unit,
                1e-6);
    struct spot bound = centre(find_mark(canvas, MARK_LINE, COLOUR_INK, 1));
    assert_near(bound.x, whole.left + 60 * unit, 1e-6);
    assert_near(bound.y, label(canvas, "quarter").y, 1e-6);
    assert_null(find_mark(canvas, MARK_RECT, RED, 2));
    assert_near(label(canvas, "n/a").y, label(canvas, "none").y, 1e-6);
}

static void a_short_axis_still_has_two_labels(void **state) {
    struct canvas *canvas = fresh_canvas(state);
    struct bar_row rows[] = {{"short_timeout_only", {.colour = RED}}, {"base", {.colour = RED}}};
    struct bar_panel panels[4] = {
        {"p95", "", UNIT_SECONDS,
         .values = (struct interval[]){{0.06, NAN, NAN, false}, {349, NAN, NAN, true}}}};
    panels[1] = panels[2] = panels[3] = panels[0];
    bars_draw(canvas, &(struct bars_chart){2, rows, 4, panels, 0});
    assert_null(layout_fault(canvas));
    assert_true(label(canvas, "100 ms").x < label(canvas, "10 min").x);
}

static void timelines_share_their_scales_and_shade_at_the_right_time(void **state) {
    struct canvas *canvas = fresh_canvas(state);
    struct layer layers[] = {{(double[]){30, 30}, RED}, {(double[]){10, 10}, GREEN}};
    struct track_cell cells[] = {{.layer_count = 1, .layers = layers},
                                 {.layer_count = 1, .layers = layers + 1}};
    struct track track = {TRACK_LINES, "track", {0}, UNIT_COUNT, cells};
    struct track_column columns[] = {{.shaded = {1, &(struct shaded_span){120, 240, COLOUR_FAULT}}},
                                     {0}};
    tracks_draw(canvas, &(struct tracks_chart){0, 600, 2, {0}, 2, columns, 1, .tracks = &track});
    assert_near(centre(find_mark(canvas, MARK_LINE, RED, 0)).y, label(canvas, "30").y, 1e-6);
    assert_near(centre(find_mark(canvas, MARK_LINE, GREEN, 0)).y, label(canvas, "10").y, 1e-6);
    struct box shade = find_mark(canvas, MARK_RECT, COLOUR_FAULT, 0)->box;
    assert_near(shade.left, label(canvas, "2 min").x, 1e-6);
    assert_near(shade.right, label(canvas, "4 min").x, 1e-6);
}

static void a_cell_stands_at_its_two_settings(void **state) {
    struct canvas *canvas = fresh_canvas(state);
    struct heat_measure measure = {"measure", UNIT_COUNT, (double[]){11, 12, 13, 21, NAN, 23}, NAN,
                                   NULL};
    struct heat_chart chart = {.columns = {"x", 3, (const char *[]){"a", "b", "c"}, .base = NAN},
                               .rows = {"y", 2, (const char *[]){"p", "q"}, .base = NAN},
                               .map_count = 1,
                               .maps_in_a_run = 1,
                               .base_map = -1,
                               .failing = (bool[6]){false},
                               .best = 5,
                               .measure_count = 1,
                               .measures = &measure};
    heat_draw(canvas, &chart);
    assert_near(label(canvas, "13").x, label(canvas, "c").x, 1e-6);
    assert_near(label(canvas, "21").y, label(canvas, "q").y, 2);
    assert_near(label(canvas, "–").x, label(canvas, "b").x, 1e-6);
    struct spot outline = centre(find_mark(canvas, MARK_LINE, COLOUR_INK, 0));
    assert_near(outline.x, label(canvas, "c").x, 1e-6);
    assert_near(outline.y, label(canvas, "q").y, 1e-6);
}

static void the_frontier_holds_the_unbeaten_points(void **state) {
    struct canvas *canvas = fresh_canvas(state);
    const struct dot dots[] = {
        {"beaten",
         {300, NAN, NAN, false},
         {0.6, NAN, NAN, false},
         .named = true,
         .look.colour = RED},
        {"dear", {400, NAN, NAN, false}, {0.9, NAN, NAN, false}, .named = false},
        {"cheap", {100, NAN, NAN, false}, {0.7, NAN, NAN, false}, .named = false},
        {"as cheap but worse", {100, NAN, NAN, false}, {0.5, NAN, NAN, false}, .named = false},
    };
    struct scatter_chart chart = {{0}, "cost", "benefit", UNIT_COUNT, UNIT_SHARE, 4, dots};
    const struct dot **frontier = NULL;
    assert_int_equal(scatter_frontier(&chart, &canvas->arena, &frontier), 2);
    assert_ptr_equal(frontier[0], &dots[2]);
    assert_ptr_equal(frontier[1], &dots[1]);
    scatter_draw(canvas, &chart);
    struct spot beaten = centre(find_mark(canvas, MARK_DISC, RED, 0));
    assert_near(beaten.x, label(canvas, "300").x, 1e-6);
    assert_near(beaten.y, label(canvas, "60%").y, 1e-6);
    assert_non_null(find_text(canvas, "dear"));
    assert_null(find_text(canvas, "as cheap but worse"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ticks_are_round_and_have_units),
        cmocka_unit_test(wide_data_gets_a_logarithmic_scale_that_keeps_its_zero),
        cmocka_unit_test(the_layout_check_sees_overlaps_and_cuts),
        cmocka_unit_test(text_breaks_between_words_and_then_within_names),
        cmocka_unit_test(nepali_is_shaped),
        cmocka_unit_test(text_stays_text_in_svg_and_in_file_names),
        cmocka_unit_test(a_line_passes_through_its_values_and_breaks_at_a_gap),
        cmocka_unit_test(bars_are_in_proportion_and_a_missing_one_is_no_zero),
        cmocka_unit_test(a_short_axis_still_has_two_labels),
        cmocka_unit_test(timelines_share_their_scales_and_shade_at_the_right_time),
        cmocka_unit_test(a_cell_stands_at_its_two_settings),
        cmocka_unit_test(the_frontier_holds_the_unbeaten_points),
    };
    return cmocka_run_group_tests(tests, open_bench, close_bench);
}
