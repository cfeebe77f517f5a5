/* What a report says, apart from how a page or a PDF shows it. All texts are plain. The first
 * section is the summary, which fills the first screen or page. A page folds the others away. */
#ifndef PLOTS_DOCUMENT_H
#define PLOTS_DOCUMENT_H

#include "plots/figure.h"
#include "plots/table.h"

enum block_kind {
    BLOCK_SECTION,
    BLOCK_HEADLINE,
    BLOCK_PARAGRAPH,
    BLOCK_CODE,
    BLOCK_TABLE,
    BLOCK_FIGURE,
};

struct block {
    enum block_kind kind;
    const char *text; /* a table's title; not for a figure */
    enum tone tone;   /* of a headline */
    const struct table *table;
    struct figure figure;
};

struct document {
    const char *title, *subtitle;
    GArray *blocks;     /* of struct block */
    struct arena arena; /* for all that the blocks point to */
};

struct document *document_create(void);
void document_destroy(struct document *document);

static inline const struct block *document_block(const struct document *document, unsigned index) {
    return &g_array_index(document->blocks, struct block, index);
}

void document_add(struct document *document, struct block block);
void document_say(struct document *document, enum block_kind kind, const char *text);
void document_paragraph(struct document *document, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Adds a table for the caller to fill. Each column is a title and an int, its width; a null ends
 * them. */
struct table *document_add_table(struct document *document, const char *title, ...)
    __attribute__((sentinel));

/* Makes the figure's name safe for a file, and unlike any earlier one. */
void document_add_figure(struct document *document, struct figure figure);

/* The index of the first section's heading after that block, or the number of blocks. */
unsigned document_next_section(const struct document *document, unsigned index);

unsigned tone_colour(enum tone tone);

/* One file without scripts or links to others. The caller frees this and the next. */
GString *document_html(const struct document *document, struct typesetter *typesetter);

/* Null if cairo fails, as with a broken font. */
GString *document_pdf(const struct document *document, struct typesetter *typesetter,
                      struct diagnostics *diagnostics);

/* The PDF's pages, as canvases that the array owns. */
GPtrArray *document_pages(const struct document *document, struct typesetter *typesetter);

#endif
