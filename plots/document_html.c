#include "plots/document.h"
#include "plots/render.h"

static const char STYLE[] =
    "body{margin:0 auto;max-width:760px;padding:28px 16px 64px;color:var(--ink);background:#fff;"
    "font-size:16px;line-height:1.5;overflow-wrap:anywhere;-webkit-text-size-adjust:100%}\n"
    "h1{font-size:26px;line-height:1.25;font-weight:600;margin:0 0 10px;text-wrap:balance}\n"
    "h2{display:inline;font-size:18px;font-weight:600;margin:0}\n"
    "h3{font-size:18px;line-height:1.35;font-weight:600;margin:0 0 2px;text-wrap:pretty}\n"
    "p{margin:0 0 12px}header p,figcaption p{color:var(--muted);font-size:14px}\n"
    ".summary{margin:20px 0 36px}.summary figure{margin:24px 0 0}.summary section{margin:18px 0}\n"
    ".part{margin:0;border-top:1px solid var(--grid)}.part[open]{border-color:var(--ink)}\n"
    ".part>summary{padding:12px 0}.part>summary:hover h2{color:var(--link)}\n"
    ".part>div{padding:1px 0 24px}\n"
    ".gist{display:block;font-weight:400;font-size:15px;color:var(--muted)}\n"
    ".part[open] .gist{display:none}\n"
    ".headline{font-size:22px;line-height:1.3;font-weight:600}\n"
    "figure{margin:36px 0}.part>div>:first-child{margin-top:4px}"
    "svg{display:block;width:100%;height:auto}\n"
    ".narrow{display:none}.note{color:var(--muted);font-size:13px;margin:12px 0 0}\n"
    "details,section{margin:26px 0}section h3{font-size:16px}"
    "summary{font-weight:600;cursor:pointer}\n"
    "table{width:100%;border-collapse:collapse;table-layout:fixed;font-size:14px;margin-top:6px}\n"
    "th,td{text-align:left;vertical-align:top;font-weight:400;padding:6px 12px 6px 0;"
    "border-bottom:1px solid var(--grid)}\n"
    "thead th{color:var(--muted);font-size:13px;font-weight:600;border-color:var(--muted)}\n"
    "small{display:block;font-weight:400;font-size:12.5px;color:var(--muted)}b{font-weight:600}\n"
    "code,pre{font-family:var(--code);font-size:12.5px;white-space:pre-wrap}\n"
    "pre{background:var(--wash);padding:12px;margin:0 0 16px}\n"
    ".good{color:var(--good)}.doubt{color:var(--doubt)}.bad{color:var(--bad)}\n"
    "@media screen and (max-width:660px){body{padding-top:24px}h1{font-size:22px}\n"
    ".wide{display:none}.narrow{display:block;max-width:440px}\n"
    "table,tbody,tr,tbody th{display:block}thead,colgroup{display:none}\n"
    "tr{padding:8px 0;border-bottom:1px solid var(--grid)}th,td{border:0;padding:1px 0}\n"
    "tbody th{font-weight:600}td{display:flex;flex-wrap:wrap;gap:0 10px}\n"
    "td div{flex:1 1 60%;min-width:0}\n"
    "th+td:last-child{display:block}th+td:last-child::before{display:none}\n"
    "td::before{content:attr(data-title);min-width:26%;color:var(--muted);font-size:13px}}\n"
    "@media screen and (min-width:1220px){body{max-width:1170px}\n"
    ".summary{display:grid;grid-template-columns:370px 760px;gap:40px}.summary figure{margin:0}\n"
    ".summary :is(table,tbody,tr,th,td){display:block;border:0;padding:0}\n"
    ".summary :is(thead,colgroup){display:none}\n"
    ".summary tr{padding:6px 0;border-top:1px solid var(--grid)}\n"
    ".part>div{margin-left:410px}\n"
    ".part:not([open]) .gist{margin:-25px 0 0 410px}}\n"
    "@media print{figure,tr{break-inside:avoid}::details-content{content-visibility:visible}}\n";

static const char *const tone_classes[] = {
    "", " class=\"good\"", " class=\"doubt\"", " class=\"bad\"", "", ""};

static void element(GString *out, const char *tag, const char *attributes, const char *text) {
    g_string_append_printf(out, "<%s%s>", tag, attributes);
    render_escaped(text, out);
    g_string_append_printf(out, "</%s>", tag);
}

static void write_lines(GString *out, const char *tag, const char *text) {
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_string_append_printf(out, "<%s>", tag);
    for (char **line = lines; *line; line++) {
        g_string_append(out, line == lines ? "" : "\n");
        render_escaped(*line, out);
    }
    g_string_append_printf(out, "</%s>", tag);
}

static void write_cell(GString *out, const struct table_cell *cell) {
    if (cell->tone != TONE_PLAIN && !cell->detail) {
        element(out, "b", tone_classes[cell->tone], cell->text);
    } else {
        write_lines(out, cell->code ? "code" : "span", cell->text);
    }
    if (cell->detail) {
        element(out, "small", tone_classes[cell->tone], cell->detail);
    }
}

static void write_table(GString *out, const char *title, const struct table *table) {
    g_string_append(out, table->folded ? "<details>" : "<section>");
    element(out, table->folded ? "summary" : "h3", "", title);
    g_string_append(out, "\n<table><colgroup>");
    for (int i = 0; i < table->column_count; i++) {
        g_string_append_printf(out, "<col style=\"width:%.1f%%\">",
                               100 * table->columns[i].width / table->width);
    }
    g_string_append(out, "</colgroup>\n<thead><tr>");
    for (int i = 0; i < table->column_count; i++) {
        element(out, "th", " scope=\"col\"", table->columns[i].title);
    }
    g_string_append(out, "</tr></thead><tbody>\n");
    for (int row = 0; row < table->cell_count / table->column_count; row++) {
        const struct table_cell *cells = &table->cells[row * table->column_count];
        g_string_append(out, "<tr><th scope=\"row\">");
        write_cell(out, &cells[0]);
        g_string_append(out, "</th>");
        for (int i = 1; i < table->column_count; i++) {
            g_string_append(out, "<td data-title=\"");
            render_escaped(table->columns[i].title, out);
            g_string_append(out, "\"><div>");
            write_cell(out, &cells[i]);
            g_string_append(out, "</div></td>");
        }
        g_string_append(out, "</tr>\n");
    }
    g_string_append_printf(out, "</tbody></table>%s", table->folded ? "</details>" : "</section>");
}

/* Both layouts are in the page, and the style sheet shows the one that fits. */
static void write_figure(GString *out, const struct figure *figure, struct typesetter *typesetter) {
    g_string_append_printf(out, "<figure id=\"%s\"><figcaption>", figure->name);
    element(out, "h3", "", figure->title);
    element(out, "p", "", figure->subtitle);
    g_string_append(out, "</figcaption>\n");
    for (int narrow = 0; narrow <= 1; narrow++) {
        struct canvas *chart =
            figure_chart(figure, typesetter, narrow ? FIGURE_NARROW_WIDTH : FIGURE_WIDTH);
        g_string_append_printf(out, "<div class=\"%s\">", narrow ? "narrow" : "wide");
        render_svg(chart, figure_description(figure, &chart->arena), out);
        g_string_append(out, "</div>\n");
        canvas_destroy(chart);
    }
    if (figure->note) {
        element(out, "p", " class=\"note\"", figure->note);
    }
    g_string_append(out, "</figure>");
}

static void write_head(GString *out, const struct document *document) {
    g_string_append(out, "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
                         "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
                         "<link rel=\"icon\" href=\"data:,\">\n");
    element(out, "title", "", document->title);
    g_string_append_printf(out,
                           "\n<style>\n:root{font-family:%s;--code:%s;--ink:#%06x;--muted:#%06x;"
                           "--grid:#%06x;--wash:#%06x;--link:#%06x;--good:#%06x;--doubt:#%06x;"
                           "--bad:#%06x}\n%s</style></head>\n<body><header>",
                           face_families(FACE_REGULAR), face_families(FACE_CODE), COLOUR_INK,
                           COLOUR_MUTED, COLOUR_GRID, COLOUR_WASH, palette_look(0).colour,
                           tone_colour(TONE_GOOD), tone_colour(TONE_DOUBTFUL),
                           tone_colour(TONE_BAD), STYLE);
    element(out, "h1", "", document->title);
    element(out, "p", "", document->subtitle);
    g_string_append(out, "</header>\n");
}

static void write_block(GString *out, const struct block *block, struct typesetter *typesetter) {
    switch (block->kind) {
    case BLOCK_SECTION:
        element(out, "h2", "", block->text);
        break;
    case BLOCK_HEADLINE:
        g_string_append(out, "<p class=\"headline\">");
        element(out, "span", tone_classes[block->tone], block->text);
        g_string_append(out, "</p>");
        break;
    case BLOCK_PARAGRAPH:
        element(out, "p", "", block->text);
        break;
    case BLOCK_CODE:
        write_lines(out, "pre", block->text);
        break;
    case BLOCK_TABLE:
        write_table(out, block->text, block->table);
        break;
    case BLOCK_FIGURE:
        write_figure(out, &block->figure, typesetter);
        break;
    }
    g_string_append_c(out, '\n');
}

/* Its words, and then its figure, which on a wide screen stands beside them. */
static void write_summary(GString *out, const struct document *document,
                          struct typesetter *typesetter) {
    g_string_append(out, "<div class=\"summary\"><div>");
    for (unsigned i = 1; i < document_next_section(document, 0); i++) {
        const struct block *block = document_block(document, i);
        g_string_append(out, block->kind == BLOCK_FIGURE ? "</div><div>" : "");
        write_block(out, block, typesetter);
    }
    g_string_append(out, "</div></div>\n");
}

/* While it is folded, the title of its first figure or table says what it holds. */
static void write_section(GString *out, const struct document *document, unsigned first,
                          struct typesetter *typesetter) {
    unsigned end = document_next_section(document, first);
    const char *gist = NULL;
    for (unsigned i = first; !gist && i < end; i++) {
        const struct block *block = document_block(document, i);
        gist = block->kind == BLOCK_TABLE ? block->text : block->figure.title;
    }
    g_string_append(out, "<details class=\"part\"><summary>");
    write_block(out, document_block(document, first), typesetter);
    if (gist) {
        element(out, "span", " class=\"gist\"", gist);
    }
    g_string_append(out, "</summary><div>\n");
    for (unsigned i = first + 1; i < end; i++) {
        write_block(out, document_block(document, i), typesetter);
    }
    g_string_append(out, "</div></details>\n");
}

GString *document_html(const struct document *document, struct typesetter *typesetter) {
    GString *out = g_string_new(NULL);
    write_head(out, document);
    write_summary(out, document, typesetter);
    for (unsigned i = document_next_section(document, 0); i < document->blocks->len;
         i = document_next_section(document, i)) {
        write_section(out, document, i, typesetter);
    }
    return g_string_append(out, "</body></html>\n");
}
