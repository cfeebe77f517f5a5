#include "lab/stacks/edits.h"

#include <string.h>

#include "lab/stacks/reading.h"

const char *const edit_action_names[] = {"change", "add", "remove"};

struct edit_printer {
    const struct stack *stack;
    const struct config_file *file;
    bool hyphens; /* the file writes max-attempts, not maxAttempts */
    bool within_line;
    GString *text;
    struct arena *arena;
};

static bool has_hyphenated_setting(const struct item *item) {
    bool found = item->text && item->written && item->key && strchr(item->key, '-');
    for (const struct item *child = item->first; child && !found; child = child->next) {
        found = has_hyphenated_setting(child);
    }
    return found;
}

static const char *key_of(const struct edit_printer *printer, const struct item *item) {
    g_autoptr(GString) key = g_string_new(NULL);
    for (const char *at = item->key; *at; at++) {
        bool parts = printer->hyphens && !item->written && item->text && g_ascii_isupper(*at);
        g_string_append_printf(key, "%s%c", parts ? "-" : "", parts ? g_ascii_tolower(*at) : *at);
    }
    return arena_string(printer->arena, key->str);
}

/* On one line. Nothing that halfopen writes needs an escape. */
static void append_value(const struct edit_printer *printer, const struct item *item,
                         bool in_brackets, GString *text) {
    bool json = printer->file->syntax == CONFIG_JSON;
    if (item->text) {
        bool bare = !strcmp(item->text, "true") || !strcmp(item->text, "false") ||
                    strspn(item->text, "0123456789.") == strlen(item->text);
        bool quoted = json ? !bare
                           : printer->file->syntax == CONFIG_YAML && in_brackets &&
                                 strpbrk(item->text, ",:{");
        g_string_append_printf(text, quoted ? "\"%s\"" : "%s", item->text);
        return;
    }
    g_string_append(text, item->is_list ? "[" : "{");
    ITEM_EACH(child, item) {
        if (child->key) {
            g_string_append_printf(text, json ? "\"%s\": " : "%s: ", key_of(printer, child));
        }
        append_value(printer, child, true, text);
        g_string_append(text, item_next(child) ? ", " : "");
    }
    g_string_append(text, item->is_list ? "]" : "}");
}

static void append_setting(const struct edit_printer *printer, const struct item *item,
                           const char *key, const char *indent) {
    GString *text = printer->text;
    enum config_syntax syntax = printer->file->syntax;
    if (syntax == CONFIG_YAML && key && !item->text && !item->is_list && item_first(item)) {
        g_string_append_printf(text, "%s%s:", indent, key);
        const char *deeper = arena_printf(printer->arena, "%*s", (int)strlen(indent) + 2, "");
        ITEM_EACH(child, item) {
            g_string_append_c(text, '\n');
            append_setting(printer, child, key_of(printer, child), deeper);
        }
        return;
    }
    g_string_append(text, indent);
    if (key) {
        g_string_append_printf(text,
                               syntax == CONFIG_JSON   ? "\"%s\": "
                               : syntax == CONFIG_YAML ? "%s: "
                                                       : "%s=",
                               key);
    } else if (syntax == CONFIG_YAML) {
        g_string_append(text, "- ");
    }
    append_value(printer, item, printer->within_line, text);
}

static const char *line_at(const struct edit_printer *printer, int number) {
    return config_file_line(printer->file, number, printer->arena);
}

static const char *indent_of(const struct edit_printer *printer, const char *line,
                             const char *signs) {
    return arena_printf(printer->arena, "%.*s", (int)strspn(line, signs), line);
}

static bool is_blank(const char *line) {
    line += strspn(line, " \t");
    return !*line || *line == '#' || g_str_has_prefix(line, "//");
}

enum { FARTHEST_LINE = 500 };

static int next_filled_line(const struct edit_printer *printer, int number) {
    int next = number + 1;
    while (next < number + FARTHEST_LINE && is_blank(line_at(printer, next))) {
        next++;
    }
    return next;
}

static bool line_matches(const char *pattern, const char *line) {
    return g_regex_match_simple(pattern, line, 0, 0);
}

static void print_change(struct edit_printer *printer, const struct item *item, struct edit *edit) {
    const char *line = line_at(printer, item->line);
    const char *indent = indent_of(printer, line, " \t-");
    const char *rest = line + strlen(indent);
    bool json = printer->file->syntax == CONFIG_JSON;
    const char *one_value =
        json ? "^\"[^\"]*\"\\s*:\\s*(\"[^\"]*\"|[^\"\\[{,}]+|\\[[^][{]*\\])\\s*,?\\s*(/[/*].*)?$"
             : "^[^{:]*:\\s*[^\\s#]";
    printer->within_line =
        !g_str_has_prefix(rest + (*rest == '"'), item->written) ||
        (printer->file->syntax != CONFIG_PROPERTIES && !line_matches(one_value, rest));
    if (edit->action == EDIT_CHANGE) {
        append_setting(printer, item, item->written, printer->within_line ? "" : indent);
        bool comma = json && !printer->within_line && line_matches(",\\s*(/[/*].*)?$", line);
        g_string_append(printer->text, comma ? "," : "");
    }
}

static const struct item *first_written(const struct item *item) {
    const struct item *found = item->written ? item : NULL;
    for (const struct item *child = item->first; child && !found; child = child->next) {
        found = first_written(child);
    }
    return found;
}

/* A mapping without a key of its own begins with its first key, so the new one follows that. */
static int end_of_first_key(const struct edit_printer *printer, int number, size_t indent) {
    for (int last = number + FARTHEST_LINE; number < last;) {
        int next = next_filled_line(printer, number);
        const char *line = line_at(printer, next);
        size_t depth = strspn(line, " ");
        if (depth < indent || (depth == indent && !g_str_has_prefix(line + depth, "- "))) {
            break;
        }
        number = next;
    }
    return number;
}

static void print_addition(struct edit_printer *printer, const struct item *item,
                           struct edit *edit) {
    const char *key = item->key ? key_of(printer, item) : NULL;
    const struct item *parent = item->parent;
    const struct item *neighbour = first_written(parent);
    bool flat = neighbour && neighbour->file->syntax == CONFIG_PROPERTIES;
    for (; key && parent->key && (flat || !parent->written); parent = parent->parent) {
        key = arena_printf(printer->arena, "%s%c%s", parent->key, printer->stack->separator, key);
    }
    printer->file = flat ? neighbour->file : parent->file;
    edit->line = flat ? neighbour->line - 1 : parent->line;
    const char *line = line_at(printer, edit->line);
    const char *indent = "";
    bool json = printer->file->syntax == CONFIG_JSON;
    if (json && line_matches(":\\s*$", line)) {
        edit->line = next_filled_line(printer, edit->line);
        line = line_at(printer, edit->line);
    }
    if (json || (!flat && parent->key)) {
        printer->within_line = !line_matches(
            json ? "^[^[{]*[[{]\\s*(/[/*].*)?$" : "^[^{]*:\\s*(&\\S+\\s*)?(#.*)?$", line);
        indent = indent_of(printer, line_at(printer, next_filled_line(printer, edit->line)), " \t");
    } else if (!flat) {
        size_t depth = strspn(line, " -");
        printer->within_line = line[depth] == '{';
        indent = arena_printf(printer->arena, "%*s", (int)depth, "");
        edit->line =
            printer->within_line ? edit->line : end_of_first_key(printer, edit->line, depth);
    }
    append_setting(printer, item, key, printer->within_line ? "" : indent);
    bool has_others = false;
    for (const struct item *other = item->parent->first; other; other = other->next) {
        has_others |= other->change != ITEM_ADDED
                          ? other->written || (!other->key && !other->absent)
                          : other == item_next(item);
    }
    g_string_append(printer->text, json && has_others ? "," : "");
}

static void collect(struct edit_printer printer, const struct item *item, GArray *edits) {
    if (item->absent && item->change != ITEM_REMOVED) {
        return;
    }
    if (item->change == ITEM_KEPT) {
        for (const struct item *child = item->first; child; child = child->next) {
            collect(printer, child, edits);
        }
        return;
    }
    /* What came by an alias is overridden here, and stays as it is for the anchor's other users. */
    bool added = item->change == ITEM_ADDED ||
                 (item->change == ITEM_REPLACED && item->shared && !item->parent->shared);
    struct edit edit = {.line = item->line,
                        .action = added          ? EDIT_ADD
                                  : item->absent ? EDIT_REMOVE
                                                 : EDIT_CHANGE,
                        .setting = item_path(item, printer.stack->separator, printer.arena)};
    g_autoptr(GString) text = g_string_new(NULL);
    printer.text = text;
    printer.file = item->file;
    if (added) {
        print_addition(&printer, item, &edit);
    } else {
        print_change(&printer, item, &edit);
    }
    edit.file = printer.file->name;
    edit.within_line = printer.within_line;
    edit.text = arena_string(printer.arena, text->str);
    if (printer.stack->original && !item->absent) {
        append_value(&printer, item, true, g_string_truncate(text, 0));
        edit.original = printer.stack->original(item, text->str, printer.arena);
    }
    g_array_append_val(edits, edit);
}

void edits_collect(const struct stack *stack, const struct item *root, GArray *edits,
                   struct arena *arena) {
    const struct item *section = item_child(root, stack->name);
    collect((struct edit_printer){stack, .hyphens = section && has_hyphenated_setting(section),
                                  .arena = arena},
            root, edits);
}

const char *edit_heading(const struct edit *edit, struct arena *arena) {
    const char *where = edit->action == EDIT_ADD && !edit->within_line     ? "after line"
                        : edit->within_line && edit->action != EDIT_REMOVE ? "within line"
                                                                           : "line";
    return arena_printf(arena, "%s, %s %d: %s %s", edit->file, where, edit->line,
                        edit_action_names[edit->action], edit->setting);
}
