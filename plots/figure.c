#include "plots/figure.h"

#include "lab/results/output.h"
#include "plots/render.h"

enum { LONGEST_NAME = 60 };

const char *figure_name(struct arena *arena, const char *text) {
    char *name = arena_alloc(arena, LONGEST_NAME + 2, 1);
    int length = 0;
    bool apart = false;
    for (; *text && length < LONGEST_NAME; text++) {
        if (!g_ascii_isalnum(*text)) {
            apart = length > 0;
            continue;
        }
        if (apart) {
            name[length++] = '-';
        }
        name[length++] = g_ascii_tolower(*text);
        apart = false;
    }
    return name;
}

const char *figure_description(const struct figure *figure, struct arena *arena) {
    const char *stop = g_str_has_suffix(figure->title, "?") ? "" : ".";
    return arena_printf(arena, "%s%s %s", figure->title, stop, figure->subtitle);
}

struct canvas *figure_chart(const struct figure *figure, struct typesetter *typesetter,
                            double width) {
    struct canvas *canvas = canvas_create(typesetter, width);
    figure->draw(canvas, figure->chart);
    return canvas;
}

/* Narrower than `width` where that evens out the lines, so that no word is left alone. */
static double balanced_width(struct canvas *canvas, const char *text, struct text_style style,
                             double width) {
    double height = canvas_paragraph_height(canvas, text, style, width);
    double even = 1.15 * canvas_text_width(canvas, text, style) * text_leading(style) / height;
    bool helps = height > text_leading(style) && even < width &&
                 canvas_paragraph_height(canvas, text, style, even) <= height;
    return helps ? even : width;
}

struct canvas *figure_with_words(const struct figure *figure, struct typesetter *typesetter,
                                 double width, double margin) {
    struct canvas *chart = figure_chart(figure, typesetter, width);
    struct canvas *canvas = canvas_create(typesetter, width + 2 * margin);
    struct text_style title = {18, FACE_BOLD, COLOUR_INK};
    struct text_style subtitle = {13, FACE_REGULAR, COLOUR_MUTED};
    struct spot at = {margin, margin * 0.8};
    double even = balanced_width(canvas, figure->title, title, width);
    at.y += canvas_paragraph(canvas, figure->title, title, at, even) + 2;
    at.y += canvas_paragraph(canvas, figure->subtitle, subtitle, at, width) + 16;
    canvas_place(canvas, chart, at, 1);
    at.y += chart->height;
    canvas_destroy(chart);
    if (figure->note) {
        at.y += 14;
        at.y += canvas_paragraph(canvas, figure->note, STYLE_SMALL, at, width);
    }
    canvas->height = at.y + margin;
    return canvas;
}

bool figure_save(const char *folder, const char *name, GString *bytes,
                 struct diagnostics *diagnostics) {
    bool saved = output_save(folder, name, bytes, diagnostics);
    g_string_free(bytes, TRUE);
    return saved;
}

bool figure_write(const struct figure *figure, struct typesetter *typesetter, const char *folder,
                  struct diagnostics *diagnostics) {
    struct canvas *whole = figure_with_words(figure, typesetter, FIGURE_WIDTH, FIGURE_FILE_MARGIN);
    const char *name = figure->name;
    struct arena *arena = &whole->arena;
    bool saved =
        figure_save(folder, arena_printf(arena, "%s.svg", name),
                    render_svg(whole, figure_description(figure, arena), g_string_new(NULL)),
                    diagnostics) &&
        figure_save(folder, arena_printf(arena, "%s.png", name), render_png(whole), diagnostics);
    canvas_destroy(whole);
    return saved;
}
