/* docs/reference.md. */
#include <glib.h>
#include <string.h>

#include "lab/spec/catalog.h"
#include "lab/spec/error_keys.h"
#include "lab/spec/metrics.h"

static const char introduction[] =
    "# Keys and metrics\n\n"
    "This page lists every key of an experiment file and every metric of its results.\n"
    "[The experiment file](experiments.md) says how values are written and how the parts fit "
    "together.\n\n"
    "The page is the output of `halfopen schema --markdown`. To change it, edit the tables in\n"
    "`lab/spec/` and run `make docs-output`.\n";

/* A table's name, as its heading and anchor have it. */
static void append_title(GString *page, const struct key_table *table, char space) {
    for (const char *at = table->name; *at; at++) {
        g_string_append_c(page, *at == '_' ? space : space == '-' ? g_ascii_tolower(*at) : *at);
    }
}

static void append_link(GString *page, const struct key_table *table) {
    g_string_append_c(page, '[');
    append_title(page, table, ' ');
    g_string_append(page, "](#");
    append_title(page, table, '-');
    g_string_append_c(page, ')');
}

static void append_type(GString *page, const struct key *key) {
    if (key->type == &type_choice || key->type == &type_failures) {
        g_string_append(page, key->type == &type_choice ? "" : "list of ");
        for (const char *const *choice = key->choices; *choice; choice++) {
            g_string_append_printf(page, "%s`%s`", choice == key->choices ? "" : ", ", *choice);
        }
        return;
    }
    g_string_append(page, key->type->name);
    if (key->table) {
        g_string_append(page, ": ");
        append_link(page, key->table);
    }
    if (key->highest != 0) {
        g_string_append_printf(page, " from %.15g to %.15g", key->lowest, key->highest);
    } else if (key->lowest != 0) {
        g_string_append_printf(page, " from %.15g", key->lowest);
    } else if (key->flags & KEY_POSITIVE) {
        g_string_append(page, " above 0");
    }
    if (key->flags & KEY_OR_NONE && key->type != &type_text) {
        g_string_append(page, key->type == &type_count && g_strcmp0(key->fallback, "none")
                                  ? ", or `unlimited`"
                                  : ", or `none`");
    }
}

/* Help is written with or without its full stop. */
static void append_help(GString *page, const char *help) {
    g_string_append_printf(page, " | %.*s |\n", (int)strlen(help) - g_str_has_suffix(help, "."),
                           help);
}

static bool does_nothing(const struct key *key) {
    return key->type == &type_ignored && !(key->flags & KEY_REQUIRED);
}

static void append_keys(GString *page, const struct key_table *table) {
    g_string_append(page, "\n\n| Key | Value | Default | Meaning |\n|---|---|---|---|\n");
    for (const struct key *key = table->keys; key->name; key++) {
        if (does_nothing(key)) {
            continue;
        }
        g_string_append_printf(page, "| `%s` | ", key->name);
        append_type(page, key);
        g_string_append(page, key->flags & KEY_REQUIRED ? " | required" : " |");
        if (key->fallback) {
            g_string_append_printf(page, " `%s`", key->fallback);
        }
        append_help(page, key->help);
    }
    int ignored = 0;
    for (const struct key *key = table->keys; key->name; key++) {
        if (does_nothing(key)) {
            g_string_append_printf(page, "%s`%s`",
                                   ignored++ ? ", " : "\nAccepted, with no effect: ", key->name);
        }
    }
    g_string_append(page, ignored ? ".\n" : "");
}

static void append_table(GString *page, const struct key_table *table) {
    g_string_append(page, "\n### ");
    append_title(page, table, ' ');
    g_string_append_printf(page, "\n\n%s", table->help);
    for (int i = 0; i < KEY_TABLE_MAX_SHARED && table->shared[i]; i++) {
        g_string_append(page, i ? " and " : " It also takes the keys under ");
        append_link(page, table->shared[i]);
    }
    g_string_append(page, table->shared[0] ? "." : "");
    append_keys(page, table);
}

static void append_metrics(GString *page, enum metric_subject subject) {
    const char *name = metric_subject_names[subject];
    g_string_append_printf(page, "\n### %c%s", g_ascii_toupper(*name), name + 1);
    g_string_append(page, "\n\n| Metric | Unit | Suffix | Meaning |\n|---|---|---|---|\n");
    for (int i = 0; i < metric_table_count; i++) {
        const struct metric *metric = &metric_table[i];
        if (metric->subject == subject) {
            g_autofree char *unit =
                g_strdelimit(g_strdup(metric_unit_names[metric->unit]), "_", ' ');
            g_string_append_printf(page, "| `%s` | %s | %s", metric->name, unit,
                                   metric->bare_only ? "no" : "yes");
            append_help(page, metric->help);
        }
    }
}

const char *catalog_reference(struct arena *arena) {
    g_autoptr(GString) page = g_string_new(introduction);
    for (const struct catalog_entry *entry = catalog_list(arena); entry->table; entry++) {
        if (entry->chapter) {
            g_string_append_printf(page, "\n## %s\n", entry->chapter);
        }
        append_table(page, entry->table);
    }
    g_string_append(
        page, "\n## Metrics\n\nA metric is written `THING.METRIC`, as in `checkout.p95`. Where the "
              "Suffix column says yes, you can\nlimit it to part of the time, as in "
              "`checkout.p95@payment`. [Checks](experiments.md#checks) lists the suffixes.\n");
    for (int subject = 0; subject < SUBJECT_COUNT; subject++) {
        append_metrics(page, (enum metric_subject)subject);
    }
    return arena_string(arena, page->str);
}
