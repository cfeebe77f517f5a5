#include <cairo-pdf.h>
#include <math.h>

#include "plots/document.h"
#include "plots/render.h"

/* A4, with a figure's width between the margins. */
enum { MARGIN = 56, PAGE_WIDTH = FIGURE_WIDTH + 2 * MARGIN, PAGE_HEIGHT = 1233 };
enum { PAGE_END = PAGE_HEIGHT - 72, CELL_GAP = 12 };
static const double A4_WIDTH = 595.276, A4_HEIGHT = 841.89;

/* A figure shrinks this far, rather than leave a page half empty; and the summary's further, to
 * stay on the first page. */
static const double LEAST_SCALE = 0.84, LEAST_SUMMARY_SCALE = 0.6;

#define STYLE_BODY ((struct text_style){14, FACE_REGULAR, COLOUR_INK})
#define STYLE_CODE ((struct text_style){11, FACE_CODE, COLOUR_INK})

struct printer {
    struct typesetter *typesetter;
    GPtrArray *pages;
    double y;           /* on the last page */
    unsigned part_page; /* where what was last printed begins, from 1 */
    double least_scale;
    struct canvas *held; /* what must stay with the next block */
    double heading_from,
        heading_to; /* the part of that to repeat on each page: a table's headings */
};

static struct canvas *last_page(const struct printer *printer) {
    return g_ptr_array_index(printer->pages, printer->pages->len - 1);
}

static void turn_page(struct printer *printer) {
    g_ptr_array_add(printer->pages, canvas_create(printer->typesetter, PAGE_WIDTH));
    printer->y = MARGIN;
}

/* Like a paragraph, but keeps the text's own line breaks. */
static double draw_lines(struct canvas *canvas, const char *text, struct text_style style,
                         struct spot at, double width) {
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    double height = 0;
    for (char **line = lines; *line; line++) {
        height += canvas_paragraph(canvas, *line, style, (struct spot){at.x, at.y + height}, width);
    }
    return height;
}

/* Adds lines beneath all that the canvas holds, and a space after them. */
static void append_text(struct canvas *canvas, const char *text, struct text_style style,
                        double space) {
    double top = canvas->height;
    double height = draw_lines(canvas, text, style, (struct spot){0, top}, canvas->width);
    canvas->height = top + height + space;
}

static void append_rule(struct canvas *canvas, unsigned colour, double width, double space) {
    canvas_rect(canvas, (struct box){0, canvas->height, canvas->width, canvas->height + width},
                colour);
    canvas->height += space;
}

static double draw_cell(struct canvas *canvas, const struct table_cell *cell, struct spot at,
                        double width) {
    struct text_style style = {12.5, FACE_REGULAR, COLOUR_INK};
    struct text_style detail = STYLE_SMALL;
    if (cell->tone != TONE_PLAIN && cell->detail) {
        detail.colour = tone_colour(cell->tone);
    } else if (cell->tone != TONE_PLAIN) {
        style = (struct text_style){style.size, FACE_BOLD, tone_colour(cell->tone)};
    }
    at.y += cell->code ? 1.5 : 0;
    at.y += draw_lines(canvas, cell->text, cell->code ? STYLE_CODE : style, at, width);
    if (cell->detail) {
        at.y += canvas_paragraph(canvas, cell->detail, detail, at, width);
    }
    return at.y;
}

static void append_table(struct printer *printer, const char *title, const struct table *table) {
    struct canvas *canvas = printer->held;
    append_text(canvas, title, (struct text_style){14, FACE_BOLD, COLOUR_INK}, 5);
    printer->heading_from = canvas->height;
    for (int row = -1; row < table->cell_count / table->column_count; row++) {
        struct spot at = {0, canvas->height};
        double bottom = at.y;
        for (int i = 0; i < table->column_count; i++) {
            double width = canvas->width * table->columns[i].width / table->width - CELL_GAP;
            struct text_style heading = {11.5, FACE_BOLD, COLOUR_MUTED};
            double end =
                row < 0
                    ? at.y + canvas_paragraph(canvas, table->columns[i].title, heading, at, width)
                    : draw_cell(canvas, &table->cells[row * table->column_count + i], at, width);
            bottom = fmax(bottom, end);
            at.x += width + CELL_GAP;
        }
        canvas->height = bottom + 4;
        append_rule(canvas, row < 0 ? COLOUR_MUTED : COLOUR_GRID, 0.8, 5);
        printer->heading_to = row < 0 ? canvas->height : printer->heading_to;
    }
}

static int compare_tops(const void *first, const void *second) {
    const struct box *a = first, *b = second;
    return (a->top > b->top) - (a->top < b->top);
}

/* Where to end a page that begins at `from` and has `room`: in the widest space between marks that
 * is well down the page. If there is none, in the first space beyond. */
static double find_cut(struct canvas *part, double from, double room) {
    struct box *boxes = ARENA_NEW(&part->arena, struct box, part->marks->len);
    for (unsigned i = 0; i < part->marks->len; i++) {
        boxes[i] = canvas_mark(part, i)->box;
    }
    qsort(boxes, part->marks->len, sizeof *boxes, compare_tops);
    double filled = from, cut = NAN, best = 0;
    for (unsigned i = 0; i < part->marks->len; i++) {
        double space = boxes[i].top - filled, used = (filled - from) / room;
        if (space > 0 && used > 1) {
            return isnan(cut) ? boxes[i].top : cut;
        }
        if (space > 0 && used > 0.4 && space * space * used > best) {
            best = space * space * used;
            cut = boxes[i].top;
        }
        filled = fmax(filled, boxes[i].bottom);
    }
    return isnan(cut) ? part->height : cut;
}

static void place_slice(struct printer *printer, const struct canvas *part, double from,
                        double to) {
    struct canvas *slice = canvas_create(printer->typesetter, part->width);
    double bottom = from;
    for (unsigned i = 0; i < part->marks->len; i++) {
        const struct mark *mark = canvas_mark(part, i);
        if (mark->box.top >= from && mark->box.top < to) {
            g_array_append_val(slice->marks, *mark);
            bottom = fmax(bottom, mark->box.bottom);
        }
    }
    double scale = fmin(1, (PAGE_END - printer->y) / fmax(bottom - from, 1));
    canvas_place(last_page(printer), slice, (struct spot){MARGIN, printer->y - from * scale},
                 scale);
    printer->y += (bottom - from) * scale;
    canvas_destroy(slice);
}

/* Prints what is held. A figure is only cut if no page could hold it. */
static void print_held(struct printer *printer, bool is_figure, double space) {
    struct canvas *part = printer->held;
    double least = part->height * (is_figure ? printer->least_scale : 1), page = PAGE_END - MARGIN;
    bool stays_whole = least <= (is_figure ? page : page / 2);
    if (PAGE_END - printer->y < (stays_whole ? least : is_figure ? page * 0.8 : page / 5)) {
        turn_page(printer);
    }
    printer->part_page = printer->pages->len;
    double from = 0;
    while (!stays_whole && part->height - from > PAGE_END - printer->y) {
        double cut = find_cut(part, from, PAGE_END - printer->y);
        if (cut == part->height) {
            break;
        }
        place_slice(printer, part, from, cut);
        turn_page(printer);
        place_slice(printer, part, printer->heading_from, printer->heading_to);
        printer->y += 6;
        from = cut;
    }
    place_slice(printer, part, from, INFINITY);
    printer->y += space;
    canvas_destroy(part);
    printer->heading_from = printer->heading_to = 0;
    printer->held = canvas_create(printer->typesetter, FIGURE_WIDTH);
}

static void print_block(struct printer *printer, const struct block *block) {
    struct canvas *held = printer->held;
    switch (block->kind) {
    case BLOCK_SECTION:
        printer->y += 12;
        append_rule(held, COLOUR_INK, 1.6, 8);
        append_text(held, block->text, (struct text_style){21, FACE_BOLD, COLOUR_INK}, 10);
        break;
    case BLOCK_HEADLINE:
        append_text(held, block->text, (struct text_style){19, FACE_BOLD, tone_colour(block->tone)},
                    6);
        break;
    case BLOCK_PARAGRAPH:
        append_text(held, block->text, STYLE_BODY, 10);
        if (!g_str_has_suffix(block->text, ":")) {
            print_held(printer, false, 14);
        }
        break;
    case BLOCK_CODE:
        append_text(held, block->text, STYLE_CODE, 0);
        print_held(printer, false, 16);
        break;
    case BLOCK_TABLE:
        append_table(printer, block->text, block->table);
        print_held(printer, false, 26);
        break;
    case BLOCK_FIGURE: {
        struct canvas *whole = figure_with_words(&block->figure, held->typesetter, FIGURE_WIDTH, 0);
        canvas_place(held, whole, (struct spot){0, held->height}, 1);
        canvas_destroy(whole);
        print_held(printer, true, 32);
        break;
    }
    }
}

/* Prints the sections from that block on, and lists them at the foot of the first page. */
static void print_sections(struct printer *printer, const struct document *document,
                           unsigned first) {
    struct canvas *front = g_ptr_array_index(printer->pages, 0);
    const char *contents = "Pages:", *section = NULL;
    printer->least_scale = LEAST_SCALE;
    for (unsigned i = first; i < document->blocks->len; i++) {
        const struct block *block = document_block(document, i);
        if (i == first) {
            turn_page(printer);
        }
        section = block->kind == BLOCK_SECTION ? block->text : section;
        print_block(printer, block);
        if (section && printer->held->height == 0) {
            contents = arena_printf(&front->arena, "%s%s %s\u00a0%u", contents,
                                    g_str_has_suffix(contents, ":") ? "" : "\u00a0·", section,
                                    printer->part_page);
            section = NULL;
        }
    }
    canvas_paragraph(front, contents, STYLE_SMALL, (struct spot){MARGIN, PAGE_END + 8},
                     FIGURE_WIDTH - 70);
}

GPtrArray *document_pages(const struct document *document, struct typesetter *typesetter) {
    struct printer printer = {.typesetter = typesetter,
                              .least_scale = LEAST_SUMMARY_SCALE,
                              .pages =
                                  g_ptr_array_new_with_free_func((GDestroyNotify)canvas_destroy),
                              .held = canvas_create(typesetter, FIGURE_WIDTH)};
    turn_page(&printer);
    append_text(printer.held, document->title, (struct text_style){27, FACE_BOLD, COLOUR_INK}, 6);
    append_text(printer.held, document->subtitle,
                (struct text_style){13, FACE_REGULAR, COLOUR_MUTED}, 0);
    print_held(&printer, false, 12);
    unsigned summary_end = document_next_section(document, 0);
    for (unsigned i = 1; i < summary_end; i++) {
        print_block(&printer, document_block(document, i));
    }
    print_sections(&printer, document, summary_end);
    canvas_destroy(printer.held);
    for (unsigned i = 0; i < printer.pages->len; i++) {
        struct canvas *page = g_ptr_array_index(printer.pages, i);
        canvas_text(page, arena_printf(&page->arena, "%u of %u", i + 1, printer.pages->len),
                    STYLE_SMALL, (struct spot){PAGE_WIDTH - MARGIN, PAGE_HEIGHT - 42}, ALIGN_RIGHT);
        page->height = PAGE_HEIGHT;
    }
    return printer.pages;
}

static cairo_status_t append_bytes(void *string, const unsigned char *bytes, unsigned length) {
    g_string_append_len(string, (const char *)bytes, length);
    return CAIRO_STATUS_SUCCESS;
}

GString *document_pdf(const struct document *document, struct typesetter *typesetter,
                      struct diagnostics *diagnostics) {
    GString *out = g_string_new(NULL);
    g_autoptr(GPtrArray) pages = document_pages(document, typesetter);
    LOCAL_ARENA(arena);
    cairo_surface_t *surface =
        cairo_pdf_surface_create_for_stream(append_bytes, out, A4_WIDTH, A4_HEIGHT);
    cairo_pdf_surface_set_metadata(surface, CAIRO_PDF_METADATA_TITLE,
                                   text_printable(&arena, document->title));
    cairo_pdf_surface_set_metadata(surface, CAIRO_PDF_METADATA_CREATE_DATE, "");
    cairo_t *cairo = cairo_create(surface);
    cairo_scale(cairo, A4_WIDTH / PAGE_WIDTH, A4_WIDTH / PAGE_WIDTH);
    for (unsigned i = 0; i < pages->len; i++) {
        render_cairo(g_ptr_array_index(pages, i), cairo);
        cairo_show_page(cairo);
    }
    cairo_destroy(cairo);
    cairo_surface_finish(surface);
    cairo_status_t status = cairo_surface_status(surface);
    if (status != CAIRO_STATUS_SUCCESS) {
        diagnostics_say(diagnostics, "halfopen", 0, NULL, "cannot draw the PDF: %s",
                        cairo_status_to_string(status));
        diagnostics->system_failed = true;
        g_string_free(g_steal_pointer(&out), TRUE);
    }
    cairo_surface_destroy(surface);
    return out;
}
