/* Rows of text, which the terminal, Markdown, a page and a PDF each show in their way. */
#ifndef PLOTS_TABLE_H
#define PLOTS_TABLE_H

#include "lab/figures/check.h"

enum tone { TONE_PLAIN, TONE_GOOD, TONE_DOUBTFUL, TONE_BAD, TONE_STRONG, TONE_FAINT };

static inline enum tone verdict_tone(enum verdict verdict) {
    return (const enum tone[VERDICT_COUNT]){TONE_GOOD, TONE_DOUBTFUL, TONE_BAD}[verdict];
}

struct table_column {
    const char *title;
    double width;      /* on a page, in proportion to the others' */
    const char *group; /* stands once above neighbours that share it; or null */
    bool flush_right;
};

struct table_cell {
    const char *text;
    const char *detail; /* on a page: smaller, beneath; or null */
    enum tone tone;     /* of the detail, or without one of the text */
    bool code;          /* the text is as in the experiment file */
};

/* On the terminal, a line beneath a row: broken between words, unless it is a command to copy. */
struct table_note {
    int after; /* so many cells */
    const char *text;
    bool is_command;
};

/* It lives in its arena, and copies no text. */
struct table {
    struct arena *arena;
    bool folded; /* a page shows only its title until asked */
    int column_count, cell_count, note_count;
    double width; /* of all its columns */
    struct table_column *columns;
    struct table_cell *cells; /* row by row */
    struct table_note *notes;
};

/* With columns of these titles, which end with a null. If all are empty, none is shown. */
struct table *table_create(struct arena *arena, ...) __attribute__((sentinel));

/* Columns come first; cells then fill row after row. */
void table_column(struct table *table, struct table_column column);
void table_figures(struct table *table, const char *group, const char *title); /* flush right */
void table_add(struct table *table, struct table_cell cell);
void table_cell(struct table *table, enum tone tone, const char *text);
void table_code(struct table *table, const char *text); /* which may be null */
void table_verdict(struct table *table, enum verdict verdict);
void table_value(struct table *table, enum metric_unit unit, double value);

/* For the row just completed. */
void table_note(struct table *table, const char *text, bool is_command);

#endif
