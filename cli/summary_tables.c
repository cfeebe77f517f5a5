#include "cli/summary_tables.h"

#include <math.h>
#include <string.h>

#include "cli/headline.h"
#include "lab/figures/phrases.h"
#include "lab/results/breaks.h"
#include "lab/tune/gain.h"

enum { BEST_SHOWN = 3 };

const char *summary_extent(const struct results *results, struct arena *arena) {
    if (results->most_replications > 0) {
        bool grew = results->most_replications > results->replications;
        return arena_printf(arena, "%s%s, seed %" G_GUINT64_FORMAT,
                            grew ? arena_printf(arena, "%d to ", results->replications) : "",
                            notation_counted(results->most_replications, "replication", arena),
                            results->seed);
    }
    const char *conditions = notation_counted(results->condition_count, "condition", arena);
    bool chosen = results->condition_count == 1 && strcmp(results->conditions[0], "default") != 0;
    return arena_printf(
        arena, "%s × %s%s%s%s%s, seed %" G_GUINT64_FORMAT,
        notation_counted(results->point_count, "point", arena),
        results->condition_count > 1 ? conditions : "", results->condition_count > 1 ? " × " : "",
        notation_counted(results->replications, "replication", arena), chosen ? " under " : "",
        chosen ? results->conditions[0] : "", results->seed);
}

const char *summary_tally(const struct results *const *results, int count, struct arena *arena) {
    int tally[VERDICT_COUNT] = {0};
    int skipped = 0;
    for (int i = 0; i < count; i++) {
        skipped += results[i]->experiment->skipped_count;
        for (int number = 0; number < results[i]->check_count; number++) {
            tally[results[i]->checks[number].verdict]++;
        }
    }
    const char *text = NULL;
    for (int verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        if (tally[verdict] > 0) {
            text = phrase_add(text, ", ",
                              arena_printf(arena, "%d %s", tally[verdict], verdict_names[verdict]),
                              arena);
        }
    }
    if (skipped > 0) {
        text = phrase_add(text, ", ", arena_printf(arena, "%d skipped", skipped), arena);
    }
    return text ? text : "no checks";
}

static void add_variant_row(struct table *table, const struct results *results, int point,
                            int condition, const struct headline *headlines, int count,
                            bool judged) {
    struct arena *arena = table->arena;
    if (results->condition_count > 1) {
        table_cell(table, TONE_FAINT, results->conditions[condition]);
    }
    table_cell(table, TONE_PLAIN, results->points[point].point.name);
    const struct cell *cell = &results->points[point].cells[condition];
    if (judged) {
        bool checked = results_check_base(results, condition);
        table_cell(table, verdict_tone(cell->verdict), checked ? verdict_names[cell->verdict] : "");
    }
    for (int i = 0; i < count; i++) {
        for (int column = 0; column < headlines[i].count; column++) {
            const char *metric = metric_path(headlines[i].thing, headlines[i].metrics[column],
                                             headlines[i].suffix, arena);
            table_cell(table, TONE_PLAIN,
                       notation_brief(notation_unit(metric), cell_figure(cell, metric), arena));
        }
    }
}

static struct table *variants_with(const struct results *results, const struct headline *headlines,
                                   int count, bool judged, struct arena *arena) {
    struct table *table = results->condition_count > 1 ? table_create(arena, "under", "point", NULL)
                                                       : table_create(arena, "point", NULL);
    if (judged) {
        table_column(table, (struct table_column){.title = "checks", .group = "base's"});
    }
    for (int i = 0; i < count; i++) {
        const char *group = arena_printf(arena, "%s%s", headlines[i].thing, headlines[i].suffix);
        for (int column = 0; column < headlines[i].count; column++) {
            table_column(table, (struct table_column){.title = headlines[i].metrics[column],
                                                      .group = group});
        }
    }
    for (int condition = 0; condition < results->condition_count; condition++) {
        for (int i = 0; i < results->point_count && results->points[i].point.kind != POINT_SWEEP;
             i++) {
            add_variant_row(table, results, i, condition, headlines, count, judged);
        }
    }
    return table;
}

GPtrArray *summary_variants(const struct results *results, int width, struct arena *arena) {
    if (results->most_replications > 0) {
        return g_ptr_array_new();
    }
    g_autoptr(GArray) chosen = headlines_choose(results, arena);
    const struct headline *rest = (const void *)chosen->data;
    int left = (int)chosen->len;
    GPtrArray *tables = g_ptr_array_new();
    do {
        bool judged = tables->len == 0 && results->experiment->variant_count > 0 &&
                      results_check_base(results, EVERY_CONDITION);
        int count = MIN(left, 1);
        for (bool fits = true; fits && count < left; count += fits) {
            struct table *wider = variants_with(results, rest, count + 1, judged, arena);
            fits = table_width(wider) <= width;
        }
        g_ptr_array_add(tables, variants_with(results, rest, count, judged, arena));
        left -= count;
        rest = left > 0 ? rest + count : NULL;
    } while (rest && rest->needed);
    return tables;
}

const char *summary_variant_miss(const struct results *results, int point, struct arena *arena) {
    const struct point_result *variant = &results->points[point];
    if (variant->point.kind != POINT_VARIANT || variant->verdict == VERDICT_PASSED) {
        return NULL;
    }
    return arena_printf(arena, "%s would %s a check on base: %s", variant->point.name,
                        variant->verdict == VERDICT_FAILED ? "fail" : "leave undecided",
                        variant->stopped_by);
}

static bool is_sweep_judged(const struct results *results) {
    bool judged = results->check_count > 0;
    for (int i = 0; i < results->point_count; i++) {
        judged |= results->points[i].verdict != VERDICT_PASSED;
    }
    return judged;
}

static void add_best_row(struct table *table, const struct results *results, int index,
                         const char *success, struct arena *arena) {
    const struct point_result *point = &results->points[index];
    struct interval objective = results_objective_of(results, point);
    enum metric_unit unit = results_objective_unit(results);
    /* The best points are close, so they get a digit more; a share near 100% has it already. */
    table_cell(table, TONE_PLAIN,
               unit == UNIT_SHARE && objective.value > 0.99
                   ? notation_figure(unit, objective, arena)
                   : notation_interval(unit, objective, NOTATION_DIGITS + 1, arena));
    if (success) {
        table_value(table, UNIT_SHARE, gain_mean(results, point, success, arena).value);
    }
    if (is_sweep_judged(results)) {
        table_verdict(table, point->verdict);
    }
    table_cell(table, TONE_PLAIN, point->point.name);
    if (point->stopped_by && index != BASE_POINT) {
        table_note(table, arena_printf(arena, "stopped by %s", point->stopped_by), false);
    }
}

struct table *summary_best(const struct results *results, struct arena *arena) {
    const char *success = notation_success_beside(results->objective_metric, arena);
    struct table *table = table_create(arena, NULL);
    table_figures(table, NULL, "value");
    if (success) {
        table_figures(table, NULL, "success");
    }
    if (is_sweep_judged(results)) {
        table_column(table, (struct table_column){.title = "checks"});
    }
    table_column(table, (struct table_column){.title = "point"});
    for (int i = 0; i < MIN(results->best_count, BEST_SHOWN); i++) {
        add_best_row(table, results, results->best[i], success, arena);
    }
    add_best_row(table, results, BASE_POINT, success, arena);
    return table;
}

const char *summary_best_spelling(const struct results *results, struct arena *arena) {
    const struct experiment *experiment = results->experiment;
    const struct point *best = &results->points[results->best[0]].point;
    const char *text = NULL;
    for (int i = 0; i < experiment->axis_count; i++) {
        const struct axis_value *value = &experiment->axes[i].values[best->choices[i]];
        if (value->shown != value->label) {
            text = phrase_add(text, ", ", phrase_add(value->set.path, ": ", value->shown, arena),
                              arena);
        }
    }
    return text ? arena_printf(arena, "The library takes the best as %s", text) : NULL;
}

const char *summary_best_title(const struct results *results, struct arena *arena) {
    const char *most = results->objective_metric ? "highest" : "most";
    return arena_printf(arena, "Best of the sweep: %s %s%s", results->maximize ? most : "lowest",
                        results_objective_name(results),
                        results->condition_count > 1 ? ", averaged over the conditions" : "");
}

struct table *summary_breaks(const struct results *results, const char **title,
                             struct arena *arena) {
    struct breaks breaks = breaks_find(results, arena);
    *title = breaks.path ? breaks_title(&breaks, arena) : NULL;
    if (breaks.count == 0) {
        return NULL;
    }
    bool several = *breaks.stretches[0].others;
    struct table *table =
        several ? table_create(arena, "with", breaks.path, "checks", "stopped by", NULL)
                : table_create(arena, breaks.path, "checks", "stopped by", NULL);
    for (int i = 0; i < breaks.count; i++) {
        const struct stretch_of_sweep *stretch = &breaks.stretches[i];
        if (several) {
            table_cell(table, TONE_PLAIN, stretch->others);
        }
        table_cell(table, TONE_PLAIN, stretch->values);
        table_verdict(table, stretch->verdict);
        table_cell(table, TONE_PLAIN, stretch->stopped_by ? stretch->stopped_by : "");
    }
    return table;
}

const char *summary_check_place(const struct results *results, const struct check_result *check,
                                struct arena *arena) {
    const char *point = results_find_point(results, check->point) == BASE_POINT ? "" : check->point;
    const char *condition = results->condition_count > 1 ? check->condition : "";
    return arena_printf(arena, "%s%s%s", point, *point && *condition ? ", " : "", condition);
}

const char *summary_check_figure(const struct results *results, const struct check_result *check,
                                 struct arena *arena) {
    const char *figure = results_check_figure(results, check, arena);
    bool remark = check->verdict == VERDICT_PASSED && check->reason;
    return remark ? arena_printf(arena, "%s; %s", figure, check->reason) : figure;
}

const char *summary_trace_command(const struct results *results, const struct check_result *check,
                                  struct arena *arena) {
    if (check->verdict != VERDICT_FAILED || check->worst_replication == 0) {
        return NULL;
    }
    const struct experiment_source *source = &results->experiment->source;
    return arena_printf(arena, "halfopen trace %s --point %s --condition %s --replication %d%s",
                        notation_shell_file(source->file, arena),
                        notation_shell_word(check->point, arena),
                        notation_shell_word(check->condition, arena), check->worst_replication,
                        settings_options(source->overrides, arena));
}

struct table *summary_checks(const struct results *results, bool with_passed, struct arena *arena) {
    struct table *table = table_create(arena, "verdict", "check", NULL);
    const struct experiment *experiment = results->experiment;
    bool with_places = experiment->skipped_count > 0;
    for (int i = 0; i < results->check_count; i++) {
        with_places |= *summary_check_place(results, &results->checks[i], arena) != '\0';
    }
    if (with_places) {
        table_column(table, (struct table_column){.title = "where"});
    }
    table_column(table, (struct table_column){.title = results->most_replications > 0
                                                           ? "figure (interval)"
                                                           : "figure (95% interval)"});
    for (int i = 0; i < results->check_count; i++) {
        const struct check_result *check = &results->checks[i];
        if (check->verdict == VERDICT_PASSED && !with_passed) {
            continue;
        }
        table_verdict(table, check->verdict);
        table_cell(table, TONE_PLAIN, check->text);
        if (with_places) {
            table_cell(table, TONE_FAINT, summary_check_place(results, check, arena));
        }
        table_cell(table, TONE_PLAIN, summary_check_figure(results, check, arena));
        if (check->verdict != VERDICT_PASSED) {
            table_note(table, check->reason, false);
        }
        const char *command = summary_trace_command(results, check, arena);
        if (command) {
            table_note(table, command, true);
        }
    }
    for (int i = 0; i < experiment->skipped_count; i++) {
        const struct skipped_check *check = &experiment->skipped[i];
        table_cell(table, TONE_DOUBTFUL, "skipped");
        table_cell(table, TONE_PLAIN, check->text);
        table_cell(table, TONE_FAINT, phrase_add(check->point, ", ", check->condition, arena));
        table_cell(table, TONE_FAINT, "not run");
    }
    return table;
}

static bool says_the_same(const struct warning *a, const struct warning *b) {
    return strcmp(a->message, b->message) == 0 && strcmp(a->path, b->path) == 0 &&
           strcmp(a->condition, b->condition) == 0 && a->line == b->line;
}

struct warning_list summary_fold_warnings(const struct results *results, struct arena *arena) {
    struct warning *folded = ARENA_NEW(arena, struct warning, results->warning_count);
    int count = 0;
    for (int i = 0; i < results->warning_count; i++) {
        const struct warning *warning = &results->warnings[i];
        int same = 0;
        while (same < count && !says_the_same(&folded[same], warning)) {
            same++;
        }
        if (same == count) {
            folded[count++] = *warning;
        } else {
            folded[same].point = arena_printf(arena, "%s, %s", folded[same].point, warning->point);
        }
    }
    return (struct warning_list){count, folded};
}

const char *summary_warning(const struct warning *warning, struct arena *arena) {
    bool usual = strcmp(warning->condition, "default") == 0;
    return arena_printf(arena, "%s: %s (at %s%s%s) [%s]", warning->path, warning->message,
                        warning->point, usual ? "" : " under ", usual ? "" : warning->condition,
                        warning->code);
}
