#include "plots/document.h"

#include <string.h>

#include "sim/memory.h"

struct document *document_create(void) {
    struct document *document = memory_alloc(1, sizeof *document);
    document->blocks = g_array_new(FALSE, FALSE, sizeof(struct block));
    return document;
}

void document_destroy(struct document *document) {
    g_array_free(document->blocks, TRUE);
    arena_release(&document->arena);
    free(document);
}

void document_add(struct document *document, struct block block) {
    g_array_append_val(document->blocks, block);
}

void document_say(struct document *document, enum block_kind kind, const char *text) {
    document_add(document, (struct block){.kind = kind, .text = text});
}

void document_paragraph(struct document *document, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    document_say(document, BLOCK_PARAGRAPH, arena_string(&document->arena, text));
}

struct table *document_add_table(struct document *document, const char *title, ...) {
    struct table *table = table_create(&document->arena, NULL);
    va_list columns;
    va_start(columns, title);
    for (const char *heading; (heading = va_arg(columns, const char *));) {
        table_column(table, (struct table_column){heading, .width = va_arg(columns, int)});
    }
    va_end(columns);
    document_add(document, (struct block){.kind = BLOCK_TABLE, .text = title, .table = table});
    return table;
}

static bool has_figure(const struct document *document, const char *name) {
    for (unsigned i = 0; i < document->blocks->len; i++) {
        const struct block *block = document_block(document, i);
        if (block->kind == BLOCK_FIGURE && strcmp(block->figure.name, name) == 0) {
            return true;
        }
    }
    return false;
}

void document_add_figure(struct document *document, struct figure figure) {
    const char *stem = figure.name = figure_name(&document->arena, figure.name);
    for (int number = 2; has_figure(document, figure.name); number++) {
        figure.name = arena_printf(&document->arena, "%s-%d", stem, number);
    }
    document_add(document, (struct block){.kind = BLOCK_FIGURE, .figure = figure});
}

unsigned document_next_section(const struct document *document, unsigned index) {
    do {
        index++;
    } while (index < document->blocks->len &&
             document_block(document, index)->kind != BLOCK_SECTION);
    return index;
}

unsigned tone_colour(enum tone tone) {
    static const unsigned colours[] = {COLOUR_INK, COLOUR_PASSED, COLOUR_UNDECIDED,
                                       COLOUR_BAD, COLOUR_INK,    COLOUR_MUTED};
    return colours[tone];
}
