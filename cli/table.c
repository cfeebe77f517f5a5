#include "cli/table.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "sim/memory.h"

enum { INDENT = 2, GAP = 2, NOTE_INDENT = 6 };

struct column {
    const char *group, *heading;
    enum alignment alignment;
    int width;
};

struct place {
    const char *text;
    enum tone tone;
};

struct note {
    unsigned after; /* so many places */
    const char *text;
    bool is_command;
};

struct table {
    GArray *columns, *places, *notes;
    bool has_groups, has_headings;
    struct arena arena;
};

struct table *table_create(void) {
    struct table *table = memory_alloc(1, sizeof *table);
    table->columns = g_array_new(false, false, sizeof(struct column));
    table->places = g_array_new(false, false, sizeof(struct place));
    table->notes = g_array_new(false, false, sizeof(struct note));
    return table;
}

void table_free(struct table *table) {
    g_array_unref(table->columns);
    g_array_unref(table->places);
    g_array_unref(table->notes);
    arena_release(&table->arena);
    free(table);
}

/* Of a place, counted through all the rows. */
static struct column *column_at(const struct table *table, unsigned place) {
    return &g_array_index(table->columns, struct column, place % table->columns->len);
}

void table_column(struct table *table, const char *group, const char *heading,
                  enum alignment alignment) {
    struct column column = {text_harmless(group ? group : "", &table->arena),
                            text_harmless(heading, &table->arena), alignment, 0};
    column.width = text_width(column.heading);
    table->has_groups |= *column.group != '\0';
    table->has_headings |= column.width > 0;
    g_array_append_val(table->columns, column);
}

void table_cell(struct table *table, enum tone tone, const char *text) {
    struct place place = {text_harmless(text, &table->arena), tone};
    struct column *column = column_at(table, table->places->len);
    column->width = MAX(column->width, text_width(place.text));
    g_array_append_val(table->places, place);
}

void table_note(struct table *table, const char *text, bool is_command) {
    struct note note = {table->places->len, arena_string(&table->arena, text), is_command};
    g_array_append_val(table->notes, note);
}

/* Where each column starts, and where one more would. A long group pushes the next one on. */
static int *column_starts(const struct table *table) {
    int *starts = memory_alloc(table->columns->len + 1, sizeof *starts);
    starts[0] = INDENT;
    int group_end = 0;
    for (unsigned i = 0; i < table->columns->len; i++) {
        const struct column *column = column_at(table, i);
        if (i == 0 || strcmp(column->group, column[-1].group) != 0) {
            starts[i] = MAX(starts[i], group_end + GAP);
            group_end = starts[i] + text_width(column->group);
        }
        starts[i + 1] = starts[i] + (column->width > 0 ? column->width + GAP : 0);
    }
    starts[table->columns->len] = MAX(starts[table->columns->len], group_end + GAP);
    return starts;
}

int table_width(const struct table *table) {
    g_autofree int *starts = column_starts(table);
    return starts[table->columns->len] - GAP;
}

/* Returns the new position in the line. */
static int print_at(const struct terminal *terminal, int position, int start, struct place place) {
    if (!*place.text) {
        return position;
    }
    fprintf(terminal->stream, "%*s", start - position, "");
    terminal_say(terminal, place.tone, "%s", place.text);
    return start + text_width(place.text);
}

static int aligned(const struct column *column, int start, const char *text) {
    return column->alignment == FLUSH_RIGHT ? start + column->width - text_width(text) : start;
}

static void print_headings(const struct table *table, const struct terminal *terminal,
                           const int *starts, bool groups) {
    int position = 0;
    for (unsigned i = 0; i < table->columns->len; i++) {
        const struct column *column = column_at(table, i);
        if (!groups) {
            position = print_at(terminal, position, aligned(column, starts[i], column->heading),
                                (struct place){column->heading, TONE_FAINT});
        } else if (i == 0 || strcmp(column->group, column[-1].group) != 0) {
            position =
                print_at(terminal, position, starts[i], (struct place){column->group, TONE_STRONG});
        }
    }
    fputc('\n', terminal->stream);
}

void table_print(const struct table *table, const struct terminal *terminal) {
    g_autofree int *starts = column_starts(table);
    if (table->has_groups) {
        print_headings(table, terminal, starts, true);
    }
    if (table->has_headings) {
        print_headings(table, terminal, starts, false);
    }
    const struct note *notes = (const void *)table->notes->data;
    int position = 0;
    for (unsigned i = 0, next = 0; i < table->places->len; i++) {
        struct place place = g_array_index(table->places, struct place, i);
        int start = aligned(column_at(table, i), starts[i % table->columns->len], place.text);
        position = print_at(terminal, position, start, place);
        if ((i + 1) % table->columns->len == 0) {
            fputc('\n', terminal->stream);
            position = 0;
        }
        for (; next < table->notes->len && notes[next].after == i + 1; next++) {
            if (notes[next].is_command) {
                terminal_say(terminal, TONE_FAINT, "%*s%s\n", NOTE_INDENT, "", notes[next].text);
            } else {
                terminal_wrap(terminal, TONE_PLAIN, NOTE_INDENT, notes[next].text);
            }
        }
    }
}

/* Where these cannot be markup they stay as they are, so that a check reads well unrendered too. */
static bool is_inert(const char *text, size_t index) {
    char before = (char)(index > 0 ? text[index - 1] : '\0');
    char after = text[index + 1];
    if (text[index] == '_') {
        return g_ascii_isalnum(before) && g_ascii_isalnum(after);
    }
    return strchr("<>*", text[index]) && before == ' ' &&
           (after == ' ' || (after == '=' && text[index] != '*'));
}

void markdown_append_text(GString *markdown, const char *text) {
    struct arena arena = {0};
    text = text_harmless(text, &arena);
    for (size_t i = 0; text[i]; i++) {
        if (!strchr("<>&\\`*_[]|~#$", text[i]) || is_inert(text, i)) {
            g_string_append_c(markdown, text[i]);
        } else if (strchr("<>&", text[i])) {
            g_autofree char *entity = g_markup_escape_text(&text[i], 1);
            g_string_append(markdown, entity);
        } else {
            g_string_append_printf(markdown, "\\%c", text[i]);
        }
    }
    arena_release(&arena);
}

void table_append_markdown(const struct table *table, GString *markdown) {
    unsigned count = table->columns->len;
    assert(count > 0);
    for (unsigned i = 0; i < count; i++) {
        const struct column *column = column_at(table, i);
        g_autofree char *heading =
            g_strconcat(column->group, *column->group ? " " : "", column->heading, NULL);
        g_string_append(markdown, "| ");
        markdown_append_text(markdown, heading);
        g_string_append(markdown, i + 1 < count ? " " : " |\n");
    }
    for (unsigned i = 0; i < count; i++) {
        g_string_append(markdown, column_at(table, i)->alignment == FLUSH_RIGHT ? "|--:" : "|---");
    }
    g_string_append(markdown, "|\n");
    for (unsigned i = 0; i < table->places->len; i++) {
        struct place place = g_array_index(table->places, struct place, i);
        const char *emphasis = place.tone == TONE_BAD || place.tone == TONE_DOUBTFUL ? "**" : "";
        g_string_append_printf(markdown, "| %s", emphasis);
        markdown_append_text(markdown, place.text);
        g_string_append_printf(markdown, "%s %s", emphasis, (i + 1) % count ? "" : "|\n");
    }
}
