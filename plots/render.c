#include "plots/render.h"

#include <math.h>
#include <png.h>

#include "sim/memory.h"

/* What cairo's image surfaces allow. */
enum { PNG_MAX_PIXELS = 32000 };

/* Lengths of the dashes and the gaps, in pen widths. Caps are round, and so lengthen a dash. */
static const double dashes[][2] = {[DASH_LONG] = {3, 2.6}, [DASH_DOTS] = {0.1, 2}};

static double baseline_of(const struct mark *text) {
    return (text->box.top + text->box.bottom) / 2 + text->style.size * 0.35;
}

void render_escaped(const char *text, GString *out) {
    LOCAL_ARENA(arena);
    g_autofree char *escaped = g_markup_escape_text(text_printable(&arena, text), -1);
    g_string_append(out, escaped);
}

static double tenths(double length) {
    return round(length * 10) / 10 + 0.0; /* the sum turns -0 into 0 */
}

static void svg_text(const struct mark *mark, GString *out) {
    static const char *const anchors[] = {"", " text-anchor=\"middle\"", " text-anchor=\"end\""};
    double width = mark->box.right - mark->box.left;
    /* textLength keeps the measured width where the reader lacks the font. */
    g_string_append_printf(out,
                           "<text x=\"%g\" y=\"%g\" font-size=\"%g\" fill=\"#%06x\" "
                           "textLength=\"%g\" lengthAdjust=\"spacingAndGlyphs\"%s%s>",
                           tenths(mark->box.left + width * (int)mark->align / 2),
                           tenths(baseline_of(mark)), tenths(mark->style.size), mark->style.colour,
                           tenths(width), anchors[mark->align],
                           mark->style.face == FACE_BOLD ? " font-weight=\"600\"" : "");
    render_escaped(mark->text, out);
    g_string_append(out, "</text>\n");
}

static void svg_path(const struct mark *mark, GString *out) {
    g_string_append(out, "<path d=\"M");
    for (int i = 0; i < mark->spot_count; i++) {
        g_string_append_printf(out, "%s%g %g", i ? " " : "", tenths(mark->spots[i].x),
                               tenths(mark->spots[i].y));
    }
    struct pen pen = mark->pen;
    if (mark->kind == MARK_AREA) {
        g_string_append_printf(out, "Z\" fill=\"#%06x\"", pen.colour);
    } else {
        g_string_append_printf(out, "\" stroke=\"#%06x\" stroke-width=\"%g\"", pen.colour,
                               tenths(pen.width));
    }
    if (pen.dash != DASH_NONE) {
        g_string_append_printf(out, " stroke-dasharray=\"%.2f %.2f\"",
                               dashes[pen.dash][0] * pen.width, dashes[pen.dash][1] * pen.width);
    }
    if (mark->opacity < 1) {
        g_string_append_printf(out, " opacity=\"%g\"", mark->opacity);
    }
    g_string_append(out, "/>\n");
}

static void svg_shape(const struct mark *mark, GString *out) {
    struct box box = mark->box;
    if (mark->kind == MARK_DISC) {
        g_string_append_printf(
            out, "<circle cx=\"%g\" cy=\"%g\" r=\"%g\"", tenths((box.left + box.right) / 2),
            tenths((box.top + box.bottom) / 2), tenths((box.right - box.left) / 2));
    } else {
        g_string_append_printf(out, "<rect x=\"%g\" y=\"%g\" width=\"%g\" height=\"%g\"",
                               tenths(box.left), tenths(box.top), tenths(box.right - box.left),
                               tenths(box.bottom - box.top));
    }
    if (mark->corner > 0) {
        g_string_append_printf(out, " rx=\"%g\"", tenths(mark->corner));
    }
    g_string_append_printf(out, " fill=\"#%06x\"/>\n", mark->pen.colour);
}

GString *render_svg(const struct canvas *canvas, const char *description, GString *out) {
    double width = ceil(canvas->width), height = ceil(canvas->height) + 1;
    g_string_append_printf(out,
                           "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%g\" height=\"%g\" "
                           "viewBox=\"0 0 %g %g\" font-family=\"%s\" fill=\"none\" "
                           "stroke-linecap=\"round\" stroke-linejoin=\"round\" role=\"img\" "
                           "aria-label=\"",
                           width, height, width, height, face_families(FACE_REGULAR));
    render_escaped(description, out);
    g_string_append(out, "\">\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n");
    for (unsigned i = 0; i < canvas->marks->len; i++) {
        const struct mark *mark = canvas_mark(canvas, i);
        if (mark->kind == MARK_TEXT) {
            svg_text(mark, out);
        } else if (mark->spots) {
            svg_path(mark, out);
        } else {
            svg_shape(mark, out);
        }
    }
    return g_string_append(out, "</svg>\n");
}

static void set_colour(cairo_t *cairo, unsigned colour, double opacity) {
    cairo_set_source_rgba(cairo, ((colour >> 16) & 0xff) / 255.0, ((colour >> 8) & 0xff) / 255.0,
                          (colour & 0xff) / 255.0, opacity);
}

static void trace(const struct mark *mark, cairo_t *cairo) {
    struct box box = mark->box;
    double corner = mark->kind == MARK_DISC ? (box.right - box.left) / 2 : mark->corner;
    cairo_new_path(cairo);
    if (mark->spots) {
        for (int i = 0; i < mark->spot_count; i++) {
            cairo_line_to(cairo, mark->spots[i].x, mark->spots[i].y);
        }
    } else if (corner > 0) {
        cairo_arc(cairo, box.right - corner, box.bottom - corner, corner, 0, M_PI / 2);
        cairo_arc(cairo, box.left + corner, box.bottom - corner, corner, M_PI / 2, M_PI);
        cairo_arc(cairo, box.left + corner, box.top + corner, corner, M_PI, 1.5 * M_PI);
        cairo_arc(cairo, box.right - corner, box.top + corner, corner, 1.5 * M_PI, 2 * M_PI);
    } else {
        cairo_rectangle(cairo, box.left, box.top, box.right - box.left, box.bottom - box.top);
    }
}

void render_cairo(const struct canvas *canvas, cairo_t *cairo) {
    cairo_set_line_cap(cairo, CAIRO_LINE_CAP_ROUND);
    cairo_set_line_join(cairo, CAIRO_LINE_JOIN_ROUND);
    for (unsigned i = 0; i < canvas->marks->len; i++) {
        const struct mark *mark = canvas_mark(canvas, i);
        if (mark->kind == MARK_TEXT) {
            set_colour(cairo, mark->style.colour, 1);
            typesetter_show(canvas->typesetter, cairo, mark->text, mark->style, mark->box.left,
                            baseline_of(mark));
            continue;
        }
        struct pen pen = mark->pen;
        set_colour(cairo, pen.colour, mark->opacity);
        trace(mark, cairo);
        if (mark->kind == MARK_LINE) {
            double pattern[] = {dashes[pen.dash][0] * pen.width, dashes[pen.dash][1] * pen.width};
            cairo_set_dash(cairo, pattern, pen.dash == DASH_NONE ? 0 : 2, 0);
            cairo_set_line_width(cairo, pen.width);
            cairo_stroke(cairo);
        } else {
            cairo_fill(cairo);
        }
    }
}

/* cairo's own writer tries every filter on every row, which takes most of a small report's time. */
static GString *encode_png(cairo_surface_t *surface) {
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = cairo_image_surface_get_width(surface),
                       .height = cairo_image_surface_get_height(surface),
                       .format =
                           G_BYTE_ORDER == G_LITTLE_ENDIAN ? PNG_FORMAT_BGRA : PNG_FORMAT_ARGB,
                       .flags = PNG_IMAGE_FLAG_FAST};
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
    char *bytes = memory_resize(NULL, size, 1);
    cairo_surface_flush(surface);
    if (!png_image_write_to_memory(&image, bytes, &size, 0, cairo_image_surface_get_data(surface),
                                   cairo_image_surface_get_stride(surface), NULL)) {
        memory_exhausted();
    }
    GString *png = g_string_new_len(bytes, (gssize)size);
    free(bytes);
    return png;
}

GString *render_png(const struct canvas *canvas) {
    double scale = fmin(2, PNG_MAX_PIXELS / canvas->height);
    cairo_surface_t *surface = cairo_image_surface_create(
        CAIRO_FORMAT_ARGB32, (int)ceil(canvas->width * scale), (int)ceil(canvas->height * scale));
    if (cairo_surface_status(surface) != CAIRO_STATUS_SUCCESS) {
        memory_exhausted();
    }
    cairo_t *cairo = cairo_create(surface);
    set_colour(cairo, COLOUR_PAPER, 1);
    cairo_paint(cairo);
    cairo_scale(cairo, scale, scale);
    render_cairo(canvas, cairo);
    cairo_destroy(cairo);
    GString *png = encode_png(surface);
    cairo_surface_destroy(surface);
    return png;
}
