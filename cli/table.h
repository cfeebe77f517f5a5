/* Rows of text, shown as aligned columns or as Markdown. */
#ifndef CLI_TABLE_H
#define CLI_TABLE_H

#include <glib.h>

#include "cli/terminal.h"

enum alignment { FLUSH_LEFT, FLUSH_RIGHT };

struct table;

struct table *table_create(void);
void table_free(struct table *table);

/* Columns come first. `group`, unless null, stands once above neighbours that share it. A table
 * whose headings are all empty shows none. */
void table_column(struct table *table, const char *group, const char *heading,
                  enum alignment alignment);

/* Fills the next place, row after row. */
void table_cell(struct table *table, enum tone tone, const char *text);

/* On the terminal, a line beneath the row just completed: broken between words, unless it is a
 * command to copy. */
void table_note(struct table *table, const char *text, bool is_command);

int table_width(const struct table *table);
void table_print(const struct table *table, const struct terminal *terminal);
void table_append_markdown(const struct table *table, GString *markdown);

/* Appends text that stays text wherever in a line it stands. */
void markdown_append_text(GString *markdown, const char *text);

#endif
