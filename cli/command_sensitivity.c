
#include "cli/findings.h"
#include "cli/progress.h"
#include "cli/summary_tables.h"
#include "cli/terminal.h"
#include "lab/figures/notation.h"
#include "lab/tune/sensitivity.h"
#include "plots/tornado.h"

static const char *check_text(const struct sensitivity *sensitivity,
                              const struct check_result *check, struct arena *arena) {
    bool several = sensitivity->experiment->condition_count > 1;
    return arena_printf(arena, "%s%s%s: %s", verdict_names[check->verdict],
                        several ? " under " : "", several ? check->condition : "", check->text);
}

static void add_effect(struct table *table, const struct sensitivity *sensitivity,
                       const char *label, bool uneven, const struct effect *effect,
                       struct arena *arena) {
    table_cell(table, TONE_PLAIN, label);
    table_cell(table, TONE_PLAIN, uneven ? "on average" : effect->value);
    table_cell(table, effect_is_clear(effect) ? TONE_PLAIN : TONE_FAINT,
               notation_with_success(notation_difference(sensitivity->unit, effect->change, arena),
                                     effect->success, arena));
    for (int i = 0; uneven && i < sensitivity->experiment->condition_count; i++) {
        const struct move *move = &effect->moves[i];
        if (move->from) {
            const char *moved =
                move->to == move->from
                    ? arena_printf(arena, "stays %s", move->from)
                    : arena_printf(arena, "from %s to %s, %s", move->from, move->to,
                                   notation_change(sensitivity->unit, move->change.value, arena));
            table_note(table,
                       arena_printf(arena, "under %s: %s",
                                    sensitivity->experiment->conditions[i].name, moved),
                       false);
        }
    }
    for (int i = 0; i < effect->broken_count; i++) {
        table_note(table,
                   arena_printf(arena, "breaks a check, %s",
                                check_text(sensitivity, &effect->broken[i], arena)),
                   false);
    }
}

static void print_influences(const struct sensitivity *sensitivity, const struct terminal *terminal,
                             struct arena *arena) {
    struct table *table = table_create(arena, "fact", "moved to", "change (95% interval)", NULL);
    g_autoptr(GString) idle = g_string_new(NULL);
    int shown = 0;
    for (int i = 0; i < sensitivity->count; i++) {
        const struct influence *influence = &sensitivity->influences[i];
        if (!influence->matters) {
            g_string_append_printf(idle, "%s%s", idle->len ? ", " : "", influence->fact);
            continue;
        }
        const char *label = influence_label(influence, arena);
        for (int direction = 0; direction < DIRECTION_COUNT; direction++) {
            if (influence->effects[direction].value) {
                add_effect(table, sensitivity, label, influence->uneven,
                           &influence->effects[direction], arena);
                label = "";
                shown++;
            }
        }
    }
    if (shown > 0) {
        terminal_say(terminal, TONE_PLAIN, "\n");
        table_print(table, terminal);
    }
    if (idle->len > 0) {
        terminal_heading(terminal, TONE_FAINT,
                         arena_printf(arena, "The rest move it by %s or less: %s",
                                      notation_gap(sensitivity->unit, sensitivity->trifle, arena),
                                      idle->str));
    }
}

static void sensitivity_summary_print(const struct sensitivity *sensitivity,
                                      const struct terminal *terminal) {
    LOCAL_ARENA(arena);
    const struct experiment *experiment = sensitivity->experiment;
    const struct effect *written = &sensitivity->written;
    terminal_wrap(terminal, TONE_STRONG, 0, experiment->base.scenario->name);
    terminal_wrap(terminal, TONE_FAINT, 0, sensitivity_extent(sensitivity, &arena));
    terminal_say(terminal, TONE_PLAIN, "\n");
    const char *figure =
        notation_interval(sensitivity->unit, written->objective, NOTATION_DIGITS, &arena);
    terminal_wrap(
        terminal, TONE_STRONG, 0,
        arena_printf(&arena, "As written, %s%s: %s", sensitivity->objective,
                     experiment->condition_count > 1 ? " averaged over the conditions" : "",
                     notation_with_success(figure, written->success, &arena)));
    for (int i = 0; i < written->broken_count; i++) {
        terminal_wrap(terminal, verdict_tone(written->broken[i].verdict), 2,
                      arena_printf(&arena, "already %s",
                                   check_text(sensitivity, &written->broken[i], &arena)));
    }
    print_influences(sensitivity, terminal, &arena);
    int breaking = 0;
    for (int i = 0; i < sensitivity->count; i++) {
        breaking += influence_breaks(&sensitivity->influences[i]);
    }
    if (breaking > 0) {
        terminal_say(terminal, TONE_BAD, "%s would break a check.\n",
                     notation_counted(breaking, "fact", &arena));
    } else if (experiment->check_count > 0) {
        terminal_say(terminal, TONE_GOOD, "No move makes a check's verdict worse.\n");
    }
}

static void publish(struct invocation *invocation, const struct sensitivity *sensitivity,
                    const char *folder) {
    g_autoptr(GString) json = g_string_new(NULL);
    sensitivity_append_json(json, sensitivity);
    if (findings_publish(invocation, folder, json,
                         tornado_figure(sensitivity, &invocation->arena))) {
        sensitivity_summary_print(sensitivity, &invocation->terminal);
        findings_whereabouts(invocation, folder, "tornado");
    }
}

static bool run(struct invocation *invocation) {
    const char *file = invocation->arguments[0];
    const char *share = option_text(invocation, "by", "25%");
    double by = 0;
    if (parse_share(share, &by, &invocation->arena) || by < 0.01 || by > 0.99) {
        command_misused(invocation, "--by takes a share from 1%% to 99%%, such as 25%%, not '%s'",
                        share);
    }
    int jobs = options_jobs(invocation);
    const char *folder = options_folder(invocation, file, "-sensitivity");
    const struct experiment *experiment = options_experiment(invocation, file);
    if (!experiment || !findings_check(invocation, folder, "tornado")) {
        return false;
    }
    struct sensitivity *sensitivity = sensitivity_plan(experiment, by);
    struct progress progress;
    progress_start(&progress, file, jobs, sensitivity->simulations);
    bool completed = sensitivity_run(sensitivity, progress.runner, &invocation->diagnostics);
    progress_end(&progress);
    if (completed) {
        publish(invocation, sensitivity, folder);
    }
    sensitivity_free(sensitivity);
    return true;
}

const struct command command_sensitivity = {
    .name = "sensitivity",
    .summary = "Show which guesses about the world matter most",
    .help =
        "Usage: halfopen sensitivity FILE [OPTION]...\n\n"
        "Moves each fact about the world (rates, users, latencies, work, faults, workers) down\n"
        "and up, and shows what that does to base's objective and which checks it breaks. Without\n"
        "a `tune` key, the objective is the share of users' requests that are ok and on time.\n\n"
        "Options:\n"
        "  --by SHARE         How far to move each fact (default: 25%)\n"
        "  --out DIR          Where to write (default: out/STEM-sensitivity)\n" SET_HELP JOBS_HELP
        "  --json             Print sensitivity.json in place of the table\n"
        "  --no-plots         Draw no chart\n\n"
        "Exit status: 0 whatever it finds, 2 bad input, 3 the system failed.\n\n"
        "Example:\n"
        "  halfopen sensitivity experiments/marketplace.yaml --by 50%\n",
    .fewest_arguments = 1,
    .most_arguments = 1,
    .arguments_hint = "name one experiment file",
    .run = run,
};
