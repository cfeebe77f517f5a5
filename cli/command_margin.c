#include <inttypes.h>

#include "cli/findings.h"
#include "cli/progress.h"
#include "cli/summary_tables.h"
#include "lab/figures/notation.h"
#include "plots/margin_chart.h"

/* About how many replications of the file one path takes, for the progress bar. */
enum { ROUNDS_FOR_A_PATH = 10, USUAL_PATHS = 3 };

struct margin_page {
    const struct margins *margins;
    struct table *table;
    struct arena *arena;
};

static void add_row(struct margin_page *page, enum tone tone, const char *holds, const char *fails,
                    const char *check) {
    table_cell(page->table, tone, holds);
    table_cell(page->table, TONE_PLAIN, fails);
    table_cell(page->table, tone == TONE_FAINT ? tone : TONE_PLAIN, check);
}

static void add_direction(struct margin_page *page, const struct margin *margin,
                          enum direction direction) {
    const struct boundaries *boundaries = &margin->boundaries[direction];
    const char *way = direction == DIRECTION_UP ? "up" : "down";
    for (int i = 0; i < boundaries->count; i++) {
        const struct boundary *boundary = &boundaries->items[i];
        add_row(page, i == 0 && !margin->missed ? TONE_STRONG : TONE_PLAIN,
                arena_printf(page->arena, "passes %s to %s", way, boundary->holds_to.value),
                arena_printf(page->arena, "not at %s", boundary->fails_at.value),
                margin_check_label(page->margins, boundary, page->arena));
    }
    if (boundaries->count == 0 && boundaries->tried_to.value && !margin->missed) {
        add_row(page, TONE_FAINT,
                arena_printf(page->arena, "passes %s to %s", way, boundaries->tried_to.value), "",
                "the farthest that was tried");
    }
}

static void print_margin(const struct margins *margins, const struct margin *margin,
                         const struct terminal *terminal, struct arena *arena) {
    struct margin_page page = {margins, table_create(arena, "", "", "", NULL), arena};
    if (margin->missed) {
        add_row(&page, TONE_BAD, "no margin", "not passed as written", margin->missed->text);
    }
    add_direction(&page, margin, DIRECTION_DOWN);
    add_direction(&page, margin, DIRECTION_UP);
    terminal_heading(terminal, TONE_STRONG,
                     arena_printf(arena, "%s, from %s%s%s", margin_label(margin, arena),
                                  margin->value, margins->point_count > 1 ? ", at " : "",
                                  margins->point_count > 1 ? margin->point : ""));
    table_print(page.table, terminal);
}

static void print_summary(const struct margins *margins, const struct terminal *terminal,
                          struct arena *arena) {
    const struct scenario *base = margins->experiment->base.scenario;
    terminal_wrap(terminal, TONE_STRONG, 0, base->name);
    terminal_wrap(
        terminal, TONE_FAINT, 0,
        arena_printf(arena, "One value at a time, on %s or more for a close call, seed %" PRIu64,
                     notation_counted(base->replications, "replication", arena), base->seed));
    for (int i = 0; i < margins->count; i++) {
        print_margin(margins, &margins->items[i], terminal, arena);
    }
    if (margins->miss_count > 0) {
        terminal_heading(terminal, TONE_STRONG,
                         "Without any margin, since they do not pass as written");
    }
    for (int i = 0; i < margins->miss_count; i++) {
        const struct check_result *miss = &margins->misses[i];
        terminal_wrap(terminal, verdict_tone(miss->verdict), 2,
                      arena_printf(arena, "%s at %s under %s: %s; %s", verdict_names[miss->verdict],
                                   miss->point, miss->condition, miss->text, miss->reason));
    }
}

static void publish(struct invocation *invocation, const struct margins *margins,
                    const char *folder) {
    g_autoptr(GString) json = g_string_new(NULL);
    margins_append_json(json, margins);
    if (findings_publish(invocation, folder, json, margin_figure(margins, &invocation->arena))) {
        print_summary(margins, &invocation->terminal, &invocation->arena);
        findings_whereabouts(invocation, folder, "margin");
    }
}

static bool run(struct invocation *invocation) {
    const char *file = invocation->arguments[0];
    int jobs = options_jobs(invocation);
    const char *folder = options_folder(invocation, file, "-margin");
    struct name_list points = findings_names(invocation, "point", false);
    struct name_list paths = findings_names(invocation, "vary", true);
    const struct experiment *experiment = options_experiment(invocation, file);
    if (!experiment || !findings_check(invocation, folder, "margin")) {
        return false;
    }
    int64_t rounds = (int64_t)ROUNDS_FOR_A_PATH * MAX(points.count, 1) *
                     (paths.count ? paths.count : USUAL_PATHS);
    struct progress progress;
    progress_start(&progress, file, jobs,
                   rounds * world_size(experiment) * experiment->base.scenario->replications);
    struct margins *margins =
        margins_find(experiment, points, paths, progress.runner, &invocation->diagnostics);
    progress_end(&progress);
    bool passed = margins && margins->miss_count == 0;
    if (margins) {
        publish(invocation, margins, folder);
    }
    margins_free(margins);
    return passed;
}

const struct command command_margin = {
    .name = "margin",
    .summary = "Find at what load, or how bad a fault, the checks stop passing",
    .help =
        "Usage: halfopen margin FILE [OPTION]...\n\n"
        "Moves the traffic, and each fault's length and severity, down and up until the checks\n"
        "stop passing. Says where that is, and draws it.\n\n"
        "Options:\n"
        "  --vary PATH        Move this value instead; may be repeated\n"
        "  --point NAME       Hold this variant or sweep point to base's checks and its own\n"
        "                     (default: base); repeat it to compare policies\n"
        "  --out DIR          Where to write (default: out/STEM-margin)\n" SET_HELP JOBS_HELP
        "  --json             Print margin.json in place of the table\n"
        "  --no-plots         Draw no chart\n\n"
        "Exit status: 0 the checks pass as written, 1 one does not, 2 bad input,\n"
        "3 the system failed.\n\n"
        "Example:\n"
        "  halfopen margin experiments/marketplace.yaml --vary traffic\n",
    .fewest_arguments = 1,
    .most_arguments = 1,
    .arguments_hint = "name one experiment file",
    .run = run,
};
