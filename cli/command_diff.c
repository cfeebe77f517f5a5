#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "cli/command.h"
#include "cli/summary_tables.h"
#include "cli/terminal.h"
#include "lab/figures/notation.h"
#include "lab/results/diff.h"
#include "lab/results/regression.h"
#include "lab/results/results_read.h"

enum { MOST_SHOWN = 20 };

struct diff_page {
    const struct diff *diff;
    bool all;
    const struct terminal *terminal;
    struct arena *arena;
};

static unsigned shown_of(const struct diff_page *page, const GArray *list) {
    return page->all ? list->len : MIN(list->len, MOST_SHOWN);
}

static void print_section(const struct diff_page *page, const char *heading, const GArray *list,
                          struct table *table) {
    if (list->len > 0) {
        terminal_heading(page->terminal, TONE_STRONG, heading);
        table_print(table, page->terminal);
    }
    if (list->len > shown_of(page, list)) {
        terminal_say(page->terminal, TONE_FAINT, "  and %s more; --all lists them\n",
                     notation_value(UNIT_COUNT, list->len - shown_of(page, list), page->arena));
    }
}

static const char *cell_name(const struct diff_page *page, const char *point,
                             const char *condition) {
    bool several = page->diff->new->condition_count > 1;
    return several ? arena_printf(page->arena, "%s, %s", point, condition) : point;
}

static const char *marked(const struct diff_page *page, const char *text, bool worse) {
    return worse ? arena_printf(page->arena, "%s (worse)", text) : text;
}

static void print_verdicts(const struct diff_page *page) {
    const struct diff *diff = page->diff;
    struct table *table = table_create(page->arena, "old", "new", "check", "where", NULL);
    for (unsigned i = 0; i < shown_of(page, diff->verdicts); i++) {
        struct verdict_change change = g_array_index(diff->verdicts, struct verdict_change, i);
        table_verdict(table, change.old->verdict);
        table_verdict(table, change.new->verdict);
        table_cell(table, TONE_PLAIN, marked(page, change.new->text, change.worse));
        table_cell(table, TONE_FAINT, cell_name(page, change.new->point, change.new->condition));
        struct check_result old = *change.old;
        struct check_result new = *change.new;
        old.reason = new.reason = NULL;
        table_note(table,
                   arena_printf(page->arena, "was %s; is %s%s",
                                summary_check_figure(diff->old, &old, page->arena),
                                summary_check_figure(diff->new, &new, page->arena),
                                change.within_noise ? "; noise can explain that" : ""),
                   false);
    }
    print_section(page, "Checks that changed verdict", diff->verdicts, table);
}

static const char *value_text(const struct diff_page *page, const struct cell *cell,
                              const struct estimate *estimate) {
    const char *value =
        notation_figure(notation_unit(estimate->metric), estimate_interval(estimate), page->arena);
    const char *success = notation_success_beside(estimate->metric, page->arena);
    if (!success || isnan(estimate->value)) {
        return value;
    }
    return notation_with_success(value, cell_estimate(cell, success)->value, page->arena);
}

static void print_metrics(const struct diff_page *page) {
    static const enum tone tones[] = {TONE_BAD, TONE_PLAIN, TONE_GOOD};
    const GArray *changes = page->diff->metrics;
    struct table *table =
        table_create(page->arena, "metric", "old", "new", "change (95% interval)", "where", NULL);
    for (unsigned i = 0; i < shown_of(page, changes); i++) {
        const struct metric_change *change = &g_array_index(changes, struct metric_change, i);
        table_cell(table, TONE_PLAIN, marked(page, change->old->metric, change->worse));
        table_cell(table, TONE_PLAIN, value_text(page, change->old_cell, change->old));
        table_cell(table, TONE_PLAIN, value_text(page, change->new_cell, change->new));
        table_cell(table, tones[1 + metric_change_merit(change)],
                   notation_difference(notation_unit(change->old->metric), change->difference,
                                       page->arena));
        table_cell(table, TONE_FAINT, cell_name(page, change->point, change->condition));
    }
    print_section(page, "Figures that changed beyond noise", changes, table);
}

static void print_extras(const struct diff_page *page) {
    const GArray *extras = page->diff->extras;
    struct table *table = table_create(page->arena, "", "", "", NULL);
    for (unsigned i = 0; i < shown_of(page, extras); i++) {
        struct extra extra = g_array_index(extras, struct extra, i);
        table_cell(table, TONE_PLAIN, extra.added ? "added" : "removed");
        table_cell(table, TONE_FAINT, extra.kind);
        table_cell(table, TONE_PLAIN, extra.name);
    }
    print_section(page, "In only one of the two", extras, table);
}

/* Without `all`, a long list is cut to its most telling entries. */
static void diff_summary_print(const struct diff *diff, bool all, const struct terminal *terminal) {
    LOCAL_ARENA(arena);
    struct diff_page page = {diff, all, terminal, &arena};
    const char *figures = notation_counted((double)diff->compared, "figure", &arena);
    if (diff->worse > 0) {
        terminal_say(terminal, TONE_BAD, "Worse: %s, marked below\n",
                     notation_counted(diff->worse, "change", &arena));
    } else if (diff->gated) {
        terminal_say(terminal, TONE_GOOD,
                     "No worse in the objective, the checks' metrics or the users' flows\n");
    }
    if (diff_found_change(diff)) {
        terminal_say(terminal, TONE_STRONG, "Changed: %s of %s, and %s\n",
                     notation_value(UNIT_COUNT, diff->metrics->len, &arena), figures,
                     notation_counted(diff->verdicts->len, "verdict", &arena));
    } else {
        terminal_say(terminal, diff->unjudged ? TONE_DOUBTFUL : TONE_GOOD,
                     "No change beyond noise in %s\n", figures);
    }
    if (diff->paired) {
        terminal_say(terminal, TONE_FAINT,
                     "Both have seed %" PRIu64 ", so replications are paired\n", diff->old->seed);
    } else {
        terminal_say(terminal, TONE_FAINT,
                     "Seeds %" PRIu64 " and %" PRIu64
                     "; the same seed would show smaller changes\n",
                     diff->old->seed, diff->new->seed);
    }
    if (diff->unjudged > 0) {
        terminal_say(terminal, TONE_DOUBTFUL,
                     "%s differed, but one replication cannot tell change from noise\n",
                     notation_counted((double)diff->unjudged, "figure", &arena));
    } else if (diff->paired && diff->unequal > 0 && diff->metrics->len == 0) {
        terminal_say(terminal, TONE_DOUBTFUL,
                     "%s differed; more replications would tell whether that is noise\n",
                     notation_counted((double)diff->unequal, "figure", &arena));
    }
    print_verdicts(&page);
    print_metrics(&page);
    print_extras(&page);
}

static bool compare(struct invocation *invocation, const struct results *old,
                    const struct results *new, bool gated) {
    struct diff diff = diff_make(old, new);
    const char *obstacle = gated ? regressions_mark(&diff) : NULL;
    if (obstacle) {
        diagnostics_say(&invocation->diagnostics, invocation->arguments[1], 0, NULL, "%s",
                        obstacle);
    } else if (option_given(invocation, "json")) {
        g_autoptr(GString) text = g_string_new(NULL);
        diff_append_json(text, &diff);
        fputs(text->str, stdout);
    } else {
        diff_summary_print(&diff, option_given(invocation, "all"), &invocation->terminal);
    }
    bool failed = gated ? diff.worse > 0 : diff_found_change(&diff);
    diff_release(&diff);
    return !failed;
}

static bool run(struct invocation *invocation) {
    struct diagnostics *diagnostics = &invocation->diagnostics;
    const char *fail_on = option_text(invocation, "fail-on", "change");
    bool gated = strcmp(fail_on, "worse") == 0;
    if (!gated && strcmp(fail_on, "change") != 0) {
        return command_misused(invocation, "--fail-on takes change or worse, not '%s'", fail_on);
    }
    char *const *folders = invocation->arguments;
    unsigned parts = RESULTS_REPLICATIONS | (gated ? RESULTS_EXPERIMENT : 0);
    struct results *old = command_keep(invocation, results_read(folders[0], parts, diagnostics));
    struct results *new = command_keep(invocation, results_read(folders[1], parts, diagnostics));
    return old && new &&compare(invocation, old, new, gated);
}

const struct command command_diff = {
    .name = "diff",
    .summary = "Show what changed between two result folders, beyond noise",
    .help = "Usage: halfopen diff OLD NEW [OPTION]...\n\n"
            "Compares two result folders: the checks that changed verdict, the metrics that moved\n"
            "by more than noise explains, and what only one of them has. With the same seed the\n"
            "replications are paired, which shows much smaller changes.\n\n"
            "Options:\n"
            "  --fail-on WHAT     change (the default), or worse: fail only if the objective, a\n"
            "                     check's metric or a flow that users call got worse\n"
            "  --all              List every change, not only the most telling\n"
            "  --json             Print them all as JSON\n\n"
            "Exit status: 0 nothing changed beyond noise, 1 something did, as --fail-on says,\n"
            "2 a folder is missing or damaged, or the two cannot show that nothing is worse.\n\n"
            "Example:\n"
            "  halfopen diff out/main out/branch\n",
    .fewest_arguments = 2,
    .most_arguments = 2,
    .arguments_hint = "name two result folders, the old one first",
    .run = run,
};
