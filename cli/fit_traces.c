#include "cli/fit_traces.h"

#include <string.h>
#include <sys/stat.h>

#include "cli/findings.h"
#include "cli/log_options.h"
#include "cli/options.h"
#include "cli/progress.h"
#include "cli/traces_summary.h"
#include "lab/import/log_reader.h"
#include "lab/spec/caps.h"
#include "lab/traces/span_files.h"
#include "lab/traces/system_fit.h"
#include "lab/traces/system_yaml.h"
#include "plots/fit_figure.h"

#define LEAST_SAMPLED 1e-6

struct files_read {
    struct progress progress;
    int64_t before, total; /* bytes: of the earlier files, and of all */
};

static bool holds_traces(const struct invocation *invocation, const char *file) {
    return span_file_recognise(file) ||
           (option_given(invocation, "traces") && !g_file_test(file, G_FILE_TEST_IS_REGULAR));
}

bool fit_traces_wanted(struct invocation *invocation) {
    for (int i = 0; i < invocation->argument_count; i++) {
        if (holds_traces(invocation, invocation->arguments[i])) {
            return true;
        }
    }
    static const char *const options[] = {"workers", "timeout", "sampled", "traces", "out"};
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        if (option_given(invocation, options[i])) {
            return true; /* so that it says why the file is not traces */
        }
    }
    return false;
}

static struct given read_given(struct invocation *invocation, const struct given_option *option) {
    struct arena *arena = &invocation->arena;
    const char *equals = strrchr(option->value, '=');
    struct given given = {
        arena_printf(arena, "%.*s", equals ? (int)(equals - option->value) : 0, option->value), 0};
    if (strcmp(option->name, "workers") == 0) {
        if (!*given.name ||
            !g_ascii_string_to_signed(equals + 1, 10, 1, MAX_WORKERS, &given.value, NULL)) {
            command_misused(
                invocation,
                "--workers takes a service and a count from 1 to 1000000, as in checkout=12");
        }
    } else if (!*given.name || parse_time(equals + 1, 0, &given.value, arena) || given.value == 0) {
        command_misused(invocation, "--timeout takes a name and a time above 0, as in gateway=10s");
    }
    return given;
}

static struct hints read_hints(struct invocation *invocation) {
    struct given *workers = ARENA_NEW(&invocation->arena, struct given, invocation->option_count);
    struct given *timeouts = ARENA_NEW(&invocation->arena, struct given, invocation->option_count);
    struct hints hints = {.workers = workers, .timeouts = timeouts};
    for (int i = 0; i < invocation->option_count; i++) {
        const struct given_option *option = &invocation->options[i];
        if (strcmp(option->name, "workers") == 0) {
            workers[hints.workers_count++] = read_given(invocation, option);
        } else if (strcmp(option->name, "timeout") == 0) {
            timeouts[hints.timeout_count++] = read_given(invocation, option);
        } else if (strcmp(option->name, "name") == 0 || strcmp(option->name, "one-flow") == 0) {
            command_misused(invocation, "--%s is for a log alone, and traces name their own things",
                            option->name);
        } else if (strcmp(option->name, "sampled") == 0 &&
                   (parse_share(option->value, &hints.sampled, &invocation->arena) ||
                    hints.sampled < LEAST_SAMPLED)) {
            command_misused(invocation,
                            "--sampled takes a share from 0.0001%% to 100%%, such as 10%% or 0.1");
        }
    }
    return hints;
}

static int64_t size_of(const char *file) {
    struct stat status;
    return stat(file, &status) == 0 ? status.st_size : 0;
}

static void notify(void *context, int64_t bytes) {
    struct files_read *reading = context;
    progress_show(&reading->progress, reading->before + bytes, reading->total);
}

/* Gives the one file that holds no traces, which is then an access log; or null. */
static const char *read_traces(struct invocation *invocation, struct spans *spans) {
    struct files_read reading = {0};
    bool *traced = ARENA_NEW(&invocation->arena, bool, invocation->argument_count);
    int others = 0;
    for (int i = 0; i < invocation->argument_count; i++) {
        traced[i] = holds_traces(invocation, invocation->arguments[i]);
        others += !traced[i];
        reading.total += size_of(invocation->arguments[i]);
    }
    const char *log = NULL;
    if (others > 1 && others < invocation->argument_count) {
        command_misused(invocation,
                        "%d of the files hold no traces; give one access log at most, or join the "
                        "logs with cat",
                        others);
    }
    progress_start(&reading.progress, "reading the traces", 1, 0);
    for (int i = 0; i < invocation->argument_count && !command_failed(invocation); i++) {
        const char *file = invocation->arguments[i];
        if (traced[i] || others == invocation->argument_count) {
            span_file_read(file, spans, (struct read_listener){notify, &reading},
                           &invocation->diagnostics);
        } else {
            log = file;
        }
        reading.before += size_of(file);
    }
    progress_end(&reading.progress);
    return log;
}

static void draw(struct invocation *invocation, const struct system *system,
                 const struct self_test *test, const struct terminal *terminal) {
    /* "traces.otlp.jsonl.gz" is "traces". */
    g_autofree char *name = g_path_get_basename(invocation->arguments[0]);
    name[strcspn(name, ".")] = '\0';
    const char *folder =
        options_folder(invocation, *name && *name != '-' ? name : "traces", "-fit");
    struct figure figure = fit_figure(system, test, &invocation->arena);
    if (*folder && findings_write(invocation, folder, NULL, figure)) {
        terminal_say(terminal, TONE_PLAIN, "\n");
        terminal_say(terminal, TONE_PLAIN, "Chart: %s/fit.png and fit.svg\n", folder);
    }
}

static void fit_spans(struct invocation *invocation, struct spans *spans,
                      const struct hints *hints) {
    struct recording recording = recording_of(spans);
    struct system system;
    struct self_test test;
    const char *problem = system_fit(&recording, hints, &system, &test, &invocation->arena);
    struct terminal terminal = terminal_of(stderr);
    if (!problem) {
        fputs(system_yaml(&system, &invocation->arena), stdout);
        fflush(stdout);
    }
    if (!problem || test.endpoint_count > 0) {
        traces_print_summary(&system, &test, &terminal);
    }
    if (problem) {
        diagnostics_say(&invocation->diagnostics, invocation->arguments[0], 1, NULL, "%s", problem);
    } else if (test.endpoint_count > 0 && !option_given(invocation, "no-plots")) {
        draw(invocation, &system, &test, &terminal);
    }
    recording_release(&recording);
}

bool fit_traces(struct invocation *invocation) {
    struct hints hints = read_hints(invocation);
    struct log_format format = log_options_format(invocation);
    struct spans spans = spans_create();
    const char *log_file = command_failed(invocation) ? NULL : read_traces(invocation, &spans);
    struct call_log log;
    if (log_file && !command_failed(invocation) &&
        call_log_read(log_file, &format, &log, &invocation->diagnostics)) {
        hints.access_log = &log;
    }
    if (!command_failed(invocation)) {
        fit_spans(invocation, &spans, &hints);
    }
    if (hints.access_log) {
        call_log_release(&log);
    }
    spans_release(&spans);
    return true;
}
