#include <inttypes.h>
#include <string.h>

#include "cli/findings.h"
#include "cli/progress.h"
#include "cli/summary_tables.h"
#include "cli/terminal.h"
#include "lab/figures/notation.h"
#include "lab/figures/tolerance.h"
#include "lab/results/results_write.h"
#include "lab/stacks/rewrite.h"
#include "lab/tune/tune.h"
#include "lab/tune/tune_json.h"

struct tune_page {
    const struct tuning *tuning;
    const struct results *results;
    enum metric_unit unit;
    const struct terminal *terminal;
    struct arena *arena;
};

static const char *count_text(const struct tune_page *page, int64_t count) {
    return notation_value(UNIT_COUNT, (double)count, page->arena);
}

static void print_extent(const struct tune_page *page) {
    const struct tuning *tuning = page->tuning;
    const char *skipped = arena_printf(page->arena, ", and skipped %s that make no sense",
                                       count_text(page, tuning->invalid));
    terminal_wrap(page->terminal, TONE_STRONG, 0, page->results->name);
    const char *tried = notation_counted((double)tuning->tried, "candidate", page->arena);
    if (tuning->space.size) {
        tried =
            arena_printf(page->arena, "%s of %s", count_text(page, tuning->tried),
                         notation_counted((double)tuning->space.size, "candidate", page->arena));
    }
    terminal_wrap(page->terminal, TONE_FAINT, 0,
                  arena_printf(page->arena, "Tried %s in %s (budget %s)%s", tried,
                               notation_counted((double)tuning->runs, "run", page->arena),
                               count_text(page, tuning->budget),
                               tuning->invalid && tuning->space.size ? skipped : ""));
}

static const char *leeway_text(const struct tune_page *page, const struct axis *axis,
                               const struct leeway *leeway) {
    g_autoptr(GString) text = g_string_new(NULL);
    if (leeway->lowest >= 0) {
        g_string_append(text, axis->values[leeway->lowest].shown);
    }
    if (leeway->highest != leeway->lowest) {
        g_string_append_printf(text, " to %s", axis->values[leeway->highest].shown);
    }
    for (int i = 0; i < leeway->word_count; i++) {
        g_string_append_printf(text, "%s%s", text->len ? ", " : "",
                               axis->values[leeway->words[i]].shown);
    }
    bool alone =
        leeway->highest == leeway->lowest && (leeway->lowest >= 0) + leeway->word_count < 2;
    const char *remark = leeway->cut_short    ? " at least"
                         : leeway->everywhere ? " (all that were tried)"
                         : alone              ? " only"
                                              : "";
    return arena_printf(page->arena, "%s%s", text->str, remark);
}

static const char *edge_text(enum range_end edge, struct quantity value) {
    if (edge == EDGE_HIGHEST) {
        return "at the high end of its range: a higher value may be better still";
    }
    bool least_possible = value.number == (value.kind == QUANTITY_COUNT);
    return least_possible ? "at the low end of its range"
                          : "at the low end of its range: a lower value may be better still";
}

static void print_settings(const struct tune_page *page) {
    struct table *table =
        table_create(page->arena, "setting", "base", page->tuning->finalist->point.name,
                     arena_printf(page->arena, "about as good (within %s)",
                                  notation_gap(page->unit, page->tuning->tolerance, page->arena)),
                     NULL);
    for (int i = 0; i < page->tuning->space.count; i++) {
        const struct axis *axis = &page->tuning->space.axes[i];
        const struct leeway *leeway = &page->tuning->leeways[i];
        if (!leeway->open) {
            continue;
        }
        table_cell(table, TONE_PLAIN, axis->path);
        bool named = axis->base_index >= 0 && !axis->values[axis->base_index].position.kind;
        table_cell(table, TONE_PLAIN,
                   named ? axis->values[axis->base_index].shown : axis->base.shown);
        table_cell(table, TONE_STRONG, axis->values[leeway->choice].shown);
        table_cell(table, TONE_PLAIN, leeway_text(page, axis, leeway));
        if (leeway->edge != EDGE_NONE && page->tuning->space.size) {
            table_note(table, edge_text(leeway->edge, axis->values[leeway->choice].position),
                       false);
        }
    }
    table_print(table, page->terminal);
}

static void add_objective_row(const struct tune_page *page, struct table *table,
                              const struct point_result *point, struct interval objective) {
    const char *success = notation_success_beside(page->results->objective_metric, page->arena);
    const char *text = notation_interval(page->unit, objective, NOTATION_DIGITS, page->arena);
    if (success) {
        double share = gain_mean(page->results, point, success, page->arena).value;
        text = notation_with_success(text, share, page->arena);
    }
    table_cell(table, TONE_PLAIN, point->point.name);
    table_cell(table, TONE_PLAIN, text);
    table_cell(table, verdict_tone(point->verdict),
               point->stopped_by ? arena_printf(page->arena, "%s: %s",
                                                verdict_names[point->verdict], point->stopped_by)
                                 : "");
}

static void print_objective(const struct tune_page *page) {
    const struct tuning *tuning = page->tuning;
    const struct results *results = page->results;
    terminal_heading(
        page->terminal, TONE_STRONG,
        arena_printf(page->arena, "%s%s, on %d fresh replications (seed %" PRIu64 ")",
                     results_objective_name(results),
                     results->condition_count > 1 ? " averaged over the conditions" : "",
                     results->replications, results->seed));
    struct table *table = table_create(page->arena, "", "", "", NULL);
    add_objective_row(page, table, tuning->finalist, tuning->gain.objective);
    add_objective_row(page, table, &results->points[BASE_POINT], tuning->gain.base_objective);
    table_cell(table, TONE_PLAIN, results->maximize ? "gain" : "change");
    table_cell(table, TONE_STRONG,
               notation_difference(page->unit, tuning->gain.change, page->arena));
    table_cell(table, TONE_FAINT, "paired; intervals are 95%");
    table_print(table, page->terminal);
}

static void print_checks(const struct tune_page *page) {
    const struct tuning *tuning = page->tuning;
    if (tuning->check_count == 0) {
        return;
    }
    terminal_heading(page->terminal, TONE_STRONG, "Its checks, on the same replications");
    struct table *table =
        table_create(page->arena, "", "", "", page->results->condition_count > 1 ? "" : NULL, NULL);
    for (int i = 0; i < tuning->check_count; i++) {
        struct check_result check = tuning->checks[i];
        check.reason = NULL;
        table_verdict(table, check.verdict);
        table_cell(table, TONE_PLAIN, check.text);
        if (page->results->condition_count > 1) {
            table_cell(table, TONE_FAINT, check.condition);
        }
        table_cell(table, TONE_PLAIN, summary_check_figure(page->results, &check, page->arena));
    }
    table_print(table, page->terminal);
    if (page->results->replications > tuning->replications_asked) {
        terminal_wrap(
            page->terminal, TONE_DOUBTFUL, 2,
            arena_printf(page->arena,
                         "With only %s a check may stay undecided; set `replications: %d`.",
                         notation_counted(tuning->replications_asked, "replication", page->arena),
                         page->results->replications));
    }
}

static void add_pair(const struct tune_page *page, struct table *table, const struct estimate *base,
                     const struct estimate *own) {
    table_cell(table, TONE_PLAIN, notation_brief(UNIT_SHARE, estimate_interval(base), page->arena));
    table_cell(table,
               own->value < base->value - WIDEST_SHARE_TOLERANCE ? TONE_DOUBTFUL : TONE_PLAIN,
               notation_brief(UNIT_SHARE, estimate_interval(own), page->arena));
}

static void print_nearby(const struct tune_page *page) {
    const struct tuning *tuning = page->tuning;
    terminal_heading(
        page->terminal, TONE_STRONG,
        arena_printf(page->arena, "In nearby worlds, on %s",
                     notation_counted(tuning->outlook->done, "fresh replication", page->arena)));
    struct table *table = table_create(page->arena, "world", NULL);
    for (int i = 0; i <= tuning->nearby.everyone; i++) {
        const char *group =
            i == 0 && tuning->nearby.metric ? tuning->nearby.metric : "all requests ok and on time";
        table_column(table, (struct table_column){.group = group, .title = "base"});
        table_column(table,
                     (struct table_column){.group = group, .title = tuning->finalist->point.name});
    }
    for (int i = 0; i < tuning->nearby.count; i++) {
        table_cell(table, TONE_PLAIN, tuning->nearby.worlds[i].name);
        add_pair(page, table, &tuning->base_outlook->scores[i], &tuning->outlook->scores[i]);
        if (tuning->nearby.everyone) {
            add_pair(page, table, &tuning->base_outlook->everyone[i],
                     &tuning->outlook->everyone[i]);
        }
    }
    table_print(table, page->terminal);
}

static void print_warnings(const struct tune_page *page) {
    for (int i = 0; i < page->results->warning_count; i++) {
        const struct warning *warning = &page->results->warnings[i];
        if (strcmp(warning->point, page->tuning->finalist->point.name) == 0) {
            terminal_heading(
                page->terminal, TONE_DOUBTFUL,
                arena_printf(page->arena, "warning: %s", summary_warning(warning, page->arena)));
        }
    }
}

static void print_lines(const struct tune_page *page, const char *heading, const char *text) {
    terminal_heading(page->terminal, TONE_STRONG, heading);
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    for (char **line = lines; *line && **line; line++) {
        terminal_say(page->terminal, TONE_PLAIN, "%s\n", *line);
    }
}

static void print_paste(const struct tune_page *page) {
    struct override_list set = page->tuning->finalist->point.set;
    struct rewrite rewrite = rewrite_settings(page->tuning->experiment, set, page->arena);
    const char *yaml = tuning_yaml(page->tuning, page->arena);
    if (rewrite.count) {
        print_lines(page, "To change in your configuration, in this order",
                    rewrite_to_text(&rewrite, page->arena));
    }
    if (*yaml) {
        print_lines(page, "To paste, in place of the same keys", yaml);
    }
}

static void print_recommendation(const struct tune_page *page) {
    const struct tuning *tuning = page->tuning;
    const char *heading = "Recommended settings";
    if (tuning->keeps_base) {
        heading = gain_remark(&tuning->gain, page->unit, page->arena);
    } else if (tuning->gain.base_rank != BASE_WORSE) {
        heading =
            "Recommended settings: about as good as base in the file's worlds, and better nearby";
    }
    terminal_heading(page->terminal, TONE_GOOD, heading);
    print_settings(page);
    print_objective(page);
    print_checks(page);
    if (tuning->outlook) {
        print_nearby(page);
    }
    if (!tuning->keeps_base) {
        print_warnings(page);
        print_paste(page);
    }
}

static void print_near_miss(const struct tune_page *page, const struct near_miss *miss) {
    const struct check_result *check = &miss->check;
    const char *under = page->results->condition_count > 1
                            ? arena_printf(page->arena, " under %s", check->condition)
                            : "";
    terminal_wrap(page->terminal, TONE_STRONG, 2, miss->point.name);
    terminal_wrap(
        page->terminal, verdict_tone(check->verdict), 4,
        arena_printf(page->arena, "%s%s: %s", verdict_names[check->verdict], under, check->text));
    const char *figure =
        notation_with_success(check_figure_text(check, page->arena), miss->success, page->arena);
    terminal_wrap(page->terminal, TONE_PLAIN, 4,
                  arena_printf(page->arena, "%s; %s", figure, check->reason));
}

static void print_failure(const struct tune_page *page) {
    terminal_heading(page->terminal, TONE_BAD,
                     "No settings were found that pass the checks. The nearest:");
    for (int i = 0; i < page->tuning->near_count; i++) {
        print_near_miss(page, &page->tuning->nearest[i]);
    }
    const char *advice = page->tuning->space.size
                             ? "Widen the sweep, sweep another setting, or relax the check."
                             : "Name more things with --vary, raise --budget, or relax the check.";
    terminal_heading(page->terminal, TONE_PLAIN,
                     page->results->points[BASE_POINT].verdict == VERDICT_PASSED
                         ? "base itself passes them, so keep it."
                         : advice);
}

static void tune_summary_print(const struct tuning *tuning, const struct terminal *terminal) {
    LOCAL_ARENA(arena);
    const struct results *results = tuning->results;
    struct tune_page page = {tuning, results, results_objective_unit(results), terminal, &arena};
    print_extent(&page);
    if (tuning->feasible) {
        print_recommendation(&page);
    } else {
        print_failure(&page);
    }
}

static bool publish(struct invocation *invocation, const struct tuning *tuning,
                    const char *folder) {
    g_autoptr(GString) json = g_string_new(NULL);
    tuning_append_json(json, tuning);
    tuning->results->tuning = arena_string(&invocation->arena, json->str);
    if (!publish_files(invocation, (const struct results *[]){tuning->results}, &folder, 1, json)) {
        return false;
    }
    bool as_json = option_given(invocation, "json");
    bool plots = !option_given(invocation, "no-plots");
    struct terminal terminal = terminal_of(as_json ? stderr : stdout);
    if (as_json) {
        fputs(json->str, stdout);
    }
    if (!as_json || !tuning->feasible) {
        tune_summary_print(tuning, &terminal);
        terminal_say(&terminal, TONE_PLAIN, "\n");
        publish_whereabouts(&terminal, plots ? "Report" : "Results", folder,
                            plots ? "report.html" : RESULTS_TUNE_FILE, "");
    }
    return tuning->feasible;
}

static bool run(struct invocation *invocation) {
    const char *file = invocation->arguments[0];
    int jobs = options_jobs(invocation);
    const char *folder = options_folder(invocation, file, "-tune");
    const struct experiment *experiment = options_experiment(invocation, file);
    struct name_list vary = findings_names(invocation, "vary", true);
    struct tuning *tuning =
        experiment ? tune_plan(experiment, vary, &invocation->diagnostics) : NULL;
    if (!tuning) {
        return false;
    }
    tuning->budget =
        option_number(invocation, "budget", tuning->least_budget, MAX_COUNT, tuning->budget);
    bool found = publish_check(invocation, &folder, 1, RESULTS_TUNE_FILE);
    if (found) {
        struct progress progress;
        progress_start(&progress, file, jobs, tuning->budget * experiment->condition_count);
        bool completed = tune_run(tuning, progress.runner, &invocation->diagnostics);
        progress_end(&progress);
        found = completed && publish(invocation, tuning, folder);
    }
    tuning_free(tuning);
    return found;
}

const struct command command_tune = {
    .name = "tune",
    .summary = "Find settings that pass the checks, and hold when the world changes",
    .help =
        "Usage: halfopen tune FILE [OPTION]...\n\n"
        "Searches for the best value of the file's `tune` objective, or else for the most "
        "requests\n"
        "ok and on time, among the settings that pass the checks on base. It searches the "
        "`sweep`,\n"
        "or without one the policies of every provider that has a fault. Of those that are about\n"
        "as good, it takes what holds best under other traffic and other faults. It confirms the\n"
        "winner on fresh replications, and writes those with tune.json and the report.\n\n"
        "Options:\n"
        "  --vary NAME        Search the policies of this provider, flow, job or pool, or one of\n"
        "                     them, as in payment.breaker; may be repeated\n"
        "  --budget N         Simulate at most so many runs; a run is one replication of a point\n"
        "                     under all its conditions (default: by the size of the search)\n"
        "  --out DIR          Where to write (default: out/STEM-tune)\n" SET_HELP JOBS_HELP
        "  --json             Print tune.json in place of the summary\n"
        "  --no-plots         Draw no charts and no report\n\n"
        "Exit status: 0 settings were found, 1 none passed the checks, 2 bad input,\n"
        "3 the system failed.\n\n"
        "Example:\n"
        "  halfopen tune experiments/marketplace.yaml --vary payment\n",
    .fewest_arguments = 1,
    .most_arguments = 1,
    .arguments_hint = "name one experiment file",
    .run = run,
};
