#include "plots/typesetter.h"

#include <pango/pangocairo.h>
#include <string.h>

#include "sim/memory.h"

/* Text is shaped once, unhinted at this size, and scaled, so it is as wide in every format. */
enum { SHAPED_SIZE = 64, FACE_COUNT = FACE_CODE + 1 };

struct typesetter {
    PangoFontMap *fonts;
    PangoContext *context;
    PangoAttrList *attributes;
    PangoFontDescription *faces[FACE_COUNT];
    GHashTable *shaped[FACE_COUNT]; /* text to PangoLayout */
};

/* Fontconfig links its caches by offsets, which LeakSanitizer cannot follow. */
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void) {
    return "leak:libfontconfig\n";
}

const char *__lsan_default_options(void);
const char *__lsan_default_options(void) {
    return "print_suppressions=0";
}

const char *face_families(enum face face) {
    return face == FACE_CODE ? "DejaVu Sans Mono,Menlo,Consolas,Lohit Devanagari,monospace"
                             : "Open Sans,Segoe UI,Helvetica Neue,Arial,sans-serif";
}

struct typesetter *typesetter_create(void) {
    struct typesetter *typesetter = memory_alloc(1, sizeof *typesetter);
    typesetter->fonts = pango_cairo_font_map_new();
    typesetter->context = pango_font_map_create_context(typesetter->fonts);
    pango_context_set_language(typesetter->context, pango_language_from_string("en"));
    pango_context_set_round_glyph_positions(typesetter->context, FALSE);

    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_NONE);
    cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    pango_cairo_context_set_font_options(typesetter->context, options);
    cairo_font_options_destroy(options);

    /* A hyphen would change a name, and a ligature hides it from a search of the PDF. */
    typesetter->attributes = pango_attr_list_new();
    pango_attr_list_insert(typesetter->attributes, pango_attr_insert_hyphens_new(FALSE));
    pango_attr_list_insert(typesetter->attributes, pango_attr_font_features_new("liga=0"));

    for (enum face face = FACE_REGULAR; face <= FACE_CODE; face++) {
        PangoFontDescription *font = pango_font_description_new();
        pango_font_description_set_family(font, face_families(face));
        pango_font_description_set_weight(font, face == FACE_BOLD ? PANGO_WEIGHT_SEMIBOLD
                                                                  : PANGO_WEIGHT_NORMAL);
        pango_font_description_set_absolute_size(font, SHAPED_SIZE * PANGO_SCALE);
        typesetter->faces[face] = font;
        typesetter->shaped[face] =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_object_unref);
    }
    return typesetter;
}

void typesetter_destroy(struct typesetter *typesetter) {
    for (int face = 0; face < FACE_COUNT; face++) {
        g_hash_table_destroy(typesetter->shaped[face]);
        pango_font_description_free(typesetter->faces[face]);
    }
    pango_attr_list_unref(typesetter->attributes);
    g_object_unref(typesetter->context);
    g_object_unref(typesetter->fonts);
    free(typesetter);
}

bool letter_is_unprintable(uint32_t letter) {
    bool breaks_line = letter == 0x2028 || letter == 0x2029;
    bool overrides_direction =
        (letter >= 0x202a && letter <= 0x202e) || (letter >= 0x2066 && letter <= 0x2069);
    return g_unichar_iscntrl(letter) || breaks_line || overrides_direction || letter == 0xfffe ||
           letter == 0xffff;
}

char *text_printable(struct arena *arena, const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    char *printable = arena_alloc(arena, strlen(valid) + 1, 1);
    char *end = printable;
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);
        end += g_unichar_to_utf8(letter_is_unprintable(letter) ? ' ' : letter, end);
    }
    return printable;
}

static PangoLayout *shape(struct typesetter *typesetter, const char *text, enum face face) {
    PangoLayout *layout = g_hash_table_lookup(typesetter->shaped[face], text);
    if (!layout) {
        layout = pango_layout_new(typesetter->context);
        pango_layout_set_font_description(layout, typesetter->faces[face]);
        pango_layout_set_attributes(layout, typesetter->attributes);
        pango_layout_set_text(layout, text, -1);
        g_hash_table_insert(typesetter->shaped[face], g_strdup(text), layout);
    }
    return layout;
}

double typesetter_width(struct typesetter *typesetter, const char *text, struct text_style style) {
    int width = 0;
    pango_layout_get_size(shape(typesetter, text, style.face), &width, NULL);
    return pango_units_to_double(width) * style.size / SHAPED_SIZE;
}

/* How many bytes of `text` make its first line. */
static size_t first_line(struct typesetter *typesetter, const char *text, struct text_style style,
                         double width) {
    if (typesetter_width(typesetter, text, style) <= width) {
        return strlen(text);
    }
    PangoLayout *layout = shape(typesetter, text, style.face);
    PangoLayoutLine *line = pango_layout_get_line_readonly(layout, 0);
    const PangoLogAttr *letters = pango_layout_get_log_attrs_readonly(layout, NULL);
    size_t word = 0, part = 0, letter = 0;
    double used = 0;
    const char *at = text;
    for (int index = 1; *at; index++) {
        const char *next = g_utf8_next_char(at);
        int leading = 0, trailing = 0;
        pango_layout_line_index_to_x(line, (int)(at - text), FALSE, &leading);
        pango_layout_line_index_to_x(line, (int)(at - text), TRUE, &trailing);
        used += pango_units_to_double(abs(trailing - leading)) * style.size / SHAPED_SIZE;
        if (used > width && letter && *at != ' ') {
            break;
        }
        size_t length = (size_t)(next - text);
        word = *at == ' ' && length > strspn(text, " ") ? length : word;
        part = strchr("._@=/-,", *at) && !g_ascii_isdigit(*next) ? length : part;
        letter = letters[index].is_cursor_position ? length : letter;
        at = next;
    }
    return !*at ? strlen(text) : word ? word : part ? part : letter;
}

struct text_lines typesetter_wrap(struct typesetter *typesetter, struct arena *arena,
                                  const char *text, struct text_style style, double width) {
    struct text_lines wrapped = {.lines = ARENA_NEW(arena, const char *, strlen(text) + 1)};
    do {
        /* No line is longer, and shaping all that is left for every line would be quadratic. */
        g_autofree char *head = g_utf8_substring(text, 0, MIN(g_utf8_strlen(text, 1200), 300));
        size_t length = first_line(typesetter, head, style, width);
        head[length] = '\0';
        wrapped.lines[wrapped.count++] = arena_string(arena, g_strchomp(head));
        text += length;
    } while (*text);
    return wrapped;
}

void typesetter_show(struct typesetter *typesetter, cairo_t *cairo, const char *text,
                     struct text_style style, double left, double baseline) {
    cairo_save(cairo);
    cairo_translate(cairo, left, baseline);
    cairo_scale(cairo, style.size / SHAPED_SIZE, style.size / SHAPED_SIZE);
    cairo_move_to(cairo, 0, 0);
    PangoLayout *layout = shape(typesetter, text, style.face);
    pango_cairo_show_layout_line(cairo, pango_layout_get_line_readonly(layout, 0));
    cairo_restore(cairo);
}
