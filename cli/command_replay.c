#include <math.h>
#include <string.h>

#include "cli/findings.h"
#include "cli/log_options.h"
#include "cli/options.h"
#include "cli/table_text.h"
#include "cli/terminal.h"
#include "lab/figures/notation.h"
#include "lab/import/log_reader.h"
#include "lab/import/replay.h"
#include "lab/import/replay_csv.h"
#include "lab/spec/breaker_keys.h"
#include "plots/replay_figure.h"

static void print_transitions(const struct call_log *log, const struct replay *replay,
                              const struct terminal *terminal) {
    static const enum tone tones[] = {[HALFOPEN_CLOSED] = TONE_GOOD,
                                      [HALFOPEN_OPEN] = TONE_BAD,
                                      [HALFOPEN_HALF_OPEN] = TONE_DOUBTFUL};
    terminal_say(terminal, TONE_STRONG, "%s%s\n", replay->name,
                 replay->transitions->len ? "" : " never opens");
    int width = snprintf(NULL, 0, "%.3f", time_seconds(replay_end(log)));
    for (unsigned i = 0; i < replay->transitions->len; i++) {
        const struct halfopen_transition *transition = replay_transition(replay, i);
        char text[HALFOPEN_REASON_SIZE];
        if (log->dated) {
            sim_time at = transition->at - transition->at % TIME_MILLISECOND;
            terminal_say(terminal, TONE_FAINT, "  %s", call_log_date(log, at, text));
        }
        terminal_say(terminal, TONE_PLAIN, "  %*.3f s  ", width, time_seconds(transition->at));
        terminal_say(terminal, tones[transition->to], "%-9s", halfopen_state_name(transition->to));
        terminal_say(terminal, TONE_PLAIN, "  %s\n",
                     halfopen_reason_text(&transition->reason, text, sizeof text));
    }
    terminal_say(terminal, TONE_PLAIN, "\n");
}

static void add_count(struct table *table, int count, double share, struct arena *arena) {
    const char *text = notation_value(UNIT_COUNT, count, arena);
    if (!isnan(share)) {
        text = arena_printf(arena, "%s (%s)", text, notation_value(UNIT_SHARE, share, arena));
    }
    table_cell(table, TONE_STRONG, text);
}

static void print_totals(const struct replay *replays, int count, const struct terminal *terminal,
                         struct arena *arena) {
    bool cut_short = replays_cut_short(replays, count);
    struct table *table = table_create(arena, "Breaker", NULL);
    table_figures(table, "Failures", "spared");
    table_figures(table, "Failures", "waiting spared");
    table_figures(table, "Successes", "refused");
    if (cut_short) {
        table_figures(table, "Successes", "cut short");
    }
    table_figures(table, "Circuit", "opens");
    table_figures(table, "Circuit", "not closed");
    table_figures(table, "Circuit", "probes");
    for (const struct replay *replay = replays; replay < replays + count; replay++) {
        table_cell(table, TONE_PLAIN, replay->name);
        add_count(table, replay->totals[FATE_FAILURE_SPARED], replay_share_spared(replay), arena);
        table_value(table, UNIT_SECONDS, replay->seconds_spared);
        add_count(table, replay->totals[FATE_SUCCESS_REFUSED], replay_share_refused(replay), arena);
        if (cut_short) {
            table_value(table, UNIT_COUNT, replay->totals[FATE_SUCCESS_CUT_SHORT]);
        }
        table_value(table, UNIT_COUNT, replay->opens);
        table_value(table, UNIT_SECONDS, time_seconds(replay->open_time));
        table_value(table, UNIT_COUNT, replay->probes->len);
    }
    table_print(table, terminal);
}

/* Each breaker's transitions, and last, where the eye rests, their totals side by side. */
static void replay_print_summary(const struct call_log *log, const struct replay *replays,
                                 int count, const struct terminal *terminal) {
    LOCAL_ARENA(arena);
    for (int i = 0; i < count; i++) {
        print_transitions(log, &replays[i], terminal);
    }
    int failures = replays->totals[FATE_FAILURE_SPARED] + replays->totals[FATE_FAILURE_ALLOWED];
    terminal_say(
        terminal, TONE_STRONG, "%s in %s, of which %s failed\n",
        notation_counted(log->count, "call", &arena),
        notation_value(UNIT_SECONDS, time_seconds(replay_end(log) - log->calls[0].start), &arena),
        notation_value(UNIT_COUNT, failures, &arena));
    print_totals(replays, count, terminal, &arena);
    terminal_heading(
        terminal, TONE_FAINT,
        "Each call keeps its logged outcome. In life, refused calls would have changed "
        "the load.");
}

enum { MAX_BREAKERS = 12 };

struct breaker_files {
    int count;
    const char *paths[MAX_BREAKERS];
    struct breaker breakers[MAX_BREAKERS];
};

static void load_breakers(struct invocation *invocation, struct breaker_files *files) {
    for (int i = 0; i < invocation->option_count; i++) {
        if (strcmp(invocation->options[i].name, "breaker") != 0) {
            continue;
        }
        if (files->count == MAX_BREAKERS) {
            command_misused(invocation, "at most %d breakers can be compared", MAX_BREAKERS);
            return;
        }
        const char *path = files->paths[files->count] = invocation->options[i].value;
        breaker_load(path, &files->breakers[files->count++], &invocation->arena,
                     &invocation->diagnostics);
    }
    if (files->count == 0) {
        command_misused(invocation, "name a breaker's file with --breaker");
    }
}

/* A file's stem, and its place on the command line if another has the same. */
static const char *breaker_name(const struct breaker_files *files, int index, struct arena *arena) {
    const char *stem = file_stem(files->paths[index], arena);
    for (int i = 0; i < files->count; i++) {
        if (i != index && strcmp(stem, file_stem(files->paths[i], arena)) == 0) {
            return arena_printf(arena, "%s#%d", stem, index + 1);
        }
    }
    return stem;
}

static void present(struct invocation *invocation, const struct call_log *log,
                    const struct replay *replays, int count) {
    bool csv = option_given(invocation, "csv");
    if (csv) {
        replay_write_csv(log, replays, count, stdout);
    } else {
        replay_print_summary(log, replays, count, &invocation->terminal);
    }
    if (option_given(invocation, "no-plots") || (csv && !option_given(invocation, "out"))) {
        return;
    }
    bool piped = strcmp(invocation->arguments[0], "-") == 0;
    g_autofree char *name = g_path_get_basename(piped ? "the log" : invocation->arguments[0]);
    const char *folder = options_folder(invocation, piped ? "log" : name, "");
    struct figure figure = replay_figure(name, log, replays, count, &invocation->arena);
    if (*folder && findings_write(invocation, folder, NULL, figure) && !csv) {
        terminal_say(&invocation->terminal, TONE_PLAIN, "Timeline: %s/replay.png and replay.svg\n",
                     folder);
    }
}

static bool run(struct invocation *invocation) {
    struct log_format format = log_options_format(invocation);
    format.keep_others = option_given(invocation, "csv");
    struct breaker_files files = {0};
    load_breakers(invocation, &files);
    struct call_log log;
    if (command_failed(invocation) ||
        !call_log_read(invocation->arguments[0], &format, &log, &invocation->diagnostics)) {
        return false;
    }
    struct replay replays[MAX_BREAKERS] = {0};
    int count = 0;
    for (; count < files.count && !command_failed(invocation); count++) {
        if (!replay_run(&log, &files.breakers[count].config, files.breakers[count].counts,
                        &replays[count])) {
            diagnostics_say(&invocation->diagnostics, files.paths[count], 1, NULL,
                            "the breaker changes state more than %d times; lengthen its waits, or "
                            "replay a shorter log",
                            REPLAY_MAX_TRANSITIONS);
        }
        replays[count].name = breaker_name(&files, count, &invocation->arena);
    }
    if (!command_failed(invocation)) {
        present(invocation, &log, replays, count);
    }
    for (int i = 0; i < count; i++) {
        replay_release(&replays[i]);
    }
    call_log_release(&log);
    return true;
}

const struct command command_replay = {
    .name = "replay",
    .summary = "Show what a breaker would have done to the calls in a log",
    .help =
        "Usage: halfopen replay LOG --breaker FILE.yaml [OPTION]...\n\n"
        "Prints the breaker's transitions, the failures that it would have spared and the\n"
        "successes that it would have refused, and draws the timeline.\n\n"
        "Options:\n"
        "  --breaker FILE        A breaker's keys. Repeat it to compare several\n"
        "  --csv                 Print only each call, in file order, with its decision.\n"
        "                        Draws nothing unless --out is given\n"
        "  --out DIR             For replay.png and replay.svg (default: out/ and the log's stem)\n"
        "  --no-plots            Write no files\n\n" LOG_OPTIONS_HELP "\n"
        "Example:\n"
        "  echo '{failures: 5, window: 10s, cooldown: 30s}' > five.yaml\n"
        "  halfopen replay calls.csv --breaker five.yaml\n",
    .fewest_arguments = 1,
    .most_arguments = 1,
    .arguments_hint = "name one log of calls",
    .run = run,
};
