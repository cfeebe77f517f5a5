#include "plots/table.h"

#include <stdarg.h>

#include "lab/figures/notation.h"
#include "lab/spec/arrays.h"

struct table *table_create(struct arena *arena, ...) {
    struct table *table = ARENA_NEW(arena, struct table, 1);
    table->arena = arena;
    va_list titles;
    va_start(titles, arena);
    for (const char *title; (title = va_arg(titles, const char *));) {
        table_column(table, (struct table_column){.title = title});
    }
    va_end(titles);
    return table;
}

void table_column(struct table *table, struct table_column column) {
    APPEND(table->arena, table->columns, table->column_count, column);
    table->width += column.width;
}

void table_figures(struct table *table, const char *group, const char *title) {
    table_column(table, (struct table_column){title, .group = group, .flush_right = true});
}

void table_add(struct table *table, struct table_cell cell) {
    APPEND(table->arena, table->cells, table->cell_count, cell);
}

void table_cell(struct table *table, enum tone tone, const char *text) {
    table_add(table, (struct table_cell){.text = text, .tone = tone});
}

void table_code(struct table *table, const char *text) {
    table_add(table, (struct table_cell){text ? text : "", .code = true});
}

void table_verdict(struct table *table, enum verdict verdict) {
    table_cell(table, verdict_tone(verdict), verdict_names[verdict]);
}

void table_value(struct table *table, enum metric_unit unit, double value) {
    table_cell(table, TONE_PLAIN, notation_value(unit, value, table->arena));
}

void table_note(struct table *table, const char *text, bool is_command) {
    APPEND(table->arena, table->notes, table->note_count, {table->cell_count, text, is_command});
}
