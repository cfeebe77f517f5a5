#include <math.h>

#include "cli/fit_traces.h"
#include "cli/log_options.h"
#include "cli/table_text.h"
#include "cli/terminal.h"
#include "lab/figures/notation.h"
#include "lab/import/fit_endpoints.h"
#include "lab/import/fit_yaml.h"
#include "lab/import/log_reader.h"
#include "lab/spec/quantity.h"

enum { FAULTS_SHOWN = 10 };

/* More failures than this in the best of times are worth a remark. */
#define SUSPICIOUS_SHARE 0.1

static void add_symptoms(struct table *table, const char *label, const char *source,
                         const struct symptoms *symptoms) {
    table_cell(table, TONE_PLAIN, label);
    table_cell(table, TONE_FAINT, source);
    table_value(table, UNIT_PER_SECOND, symptoms->rate);
    table_value(table, UNIT_SHARE, symptoms->timeouts);
    table_value(table, UNIT_SHARE, symptoms->errors);
    const sim_time times[] = {symptoms->p50, symptoms->p95, symptoms->p99};
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++) {
        double seconds = times[i] == TIME_NEVER ? NAN : time_seconds(times[i]);
        table_value(table, UNIT_SECONDS, seconds);
    }
}

static void add_regime(struct table *table, const char *label, const struct regime *regime,
                       struct arena *arena) {
    /* In whole calls, as the log's share is. */
    struct symptoms modelled = regime->modelled;
    modelled.timeouts = round(modelled.timeouts * regime->calls) / regime->calls;
    add_symptoms(table, label, "log", &regime->logged);
    add_symptoms(table, arena_printf(arena, "  %s", notation_counted(regime->calls, "call", arena)),
                 "model", &modelled);
}

static bool is_among_longest(const struct fit *fit, int fault) {
    int longer = 0;
    for (int i = 0; i < fit->fault_count; i++) {
        sim_time excess = fit->faults[i].lasts - fit->faults[fault].lasts;
        longer += excess > 0 || (excess == 0 && i < fault);
    }
    return longer < FAULTS_SHOWN;
}

static void print_comparison(const struct fit *fit, const struct terminal *terminal,
                             struct arena *arena) {
    struct table *table = table_create(arena, "", "", NULL);
    static const char *const headings[] = {"rate", "timeouts", "errors", "p50", "p95", "p99"};
    for (size_t i = 0; i < G_N_ELEMENTS(headings); i++) {
        table_figures(table, i < 3 ? "Calls" : "Answers", headings[i]);
    }
    add_regime(table, "Healthy", &fit->healthy, arena);
    for (int i = 0; i < fit->fault_count; i++) {
        const struct regime *fault = &fit->faults[i];
        if (is_among_longest(fit, i)) {
            add_regime(table,
                       arena_printf(arena, "Fault at %s for %s", format_time(fault->at, arena),
                                    format_time(fault->lasts, arena)),
                       fault, arena);
        }
    }
    table_print(table, terminal);
}

static bool rate_dips(const struct fit *fit) {
    for (int i = 0; i < fit->fault_count; i++) {
        const struct regime *fault = &fit->faults[i];
        double expected = fault->modelled.rate * time_seconds(fault->lasts);
        if (fault->calls < fmin(0.75 * expected, expected - 4 * sqrt(expected))) {
            return true;
        }
    }
    return false;
}

static void print_part(const struct fit *fit, const char *title, const struct terminal *terminal,
                       struct arena *arena) {
    const char *calls = notation_counted(fit->calls, "call", arena);
    if (title) {
        terminal_say(terminal, TONE_PLAIN, "\n");
    }
    terminal_say(terminal, TONE_STRONG, "%s, with %s%s\n",
                 title ? arena_printf(arena, "%s: %s", title, calls)
                       : arena_printf(arena, "%s in %s", calls, format_time(fit->duration, arena)),
                 fit->fault_count ? notation_counted(fit->fault_count, "fault", arena) : "no fault",
                 fit->fault_count > FAULTS_SHOWN ? "; these are the longest" : "");
    print_comparison(fit, terminal, arena);
    if (rate_dips(fit)) {
        terminal_wrap(terminal, TONE_DOUBTFUL, 0,
                      "The log has fewer calls during a fault, as when workers are stuck or a "
                      "breaker is open. The model keeps up the demand.");
    }
    if (fit->healthy.logged.timeouts + fit->healthy.logged.errors > SUSPICIOUS_SHARE) {
        terminal_wrap(terminal, TONE_DOUBTFUL, 0,
                      "Many calls fail even at the log's best. If all of it is an incident, add "
                      "some time before or after.");
    }
}

/* The log beside the fitted model: for the healthy time, and for the longest faults. */
static void fit_print_summary(const struct log_fit *fits, const struct terminal *terminal) {
    LOCAL_ARENA(arena);
    int calls = 0;
    double timeouts = 0;
    double errors = 0;
    for (int i = 0; i < fits->count; i++) {
        calls += fits->parts[i].fit.calls;
        timeouts += fits->parts[i].fit.timeouts;
        errors += fits->parts[i].fit.errors;
    }
    if (fits->count > 1) {
        terminal_say(terminal, TONE_STRONG, "%s in %s, as %d flows (timeouts: %s, errors: %s)\n",
                     notation_counted(calls, "call", &arena),
                     format_time(fits->parts->fit.duration, &arena), fits->count,
                     notation_value(UNIT_SHARE, timeouts / calls, &arena),
                     notation_value(UNIT_SHARE, errors / calls, &arena));
    }
    for (int i = 0; i < fits->count; i++) {
        print_part(&fits->parts[i].fit, fits->count > 1 ? fits->parts[i].title : NULL, terminal,
                   &arena);
    }
}

static bool print_fit(struct invocation *invocation, const struct call_log *log, const char *name) {
    struct log_fit fit;
    const char *problem = fit_endpoints(log, &fit, &invocation->arena);
    if (problem) {
        diagnostics_say(&invocation->diagnostics, invocation->arguments[0], 1, NULL, "%s", problem);
        return false;
    }
    const char *text = fit_yaml(&fit, log, name, &invocation->arena);
    problem = fit_yaml_problem(text, &invocation->arena);
    if (problem) {
        return command_misused(invocation, "the experiment would not load with --name %s: %s", name,
                               problem);
    }
    fputs(text, stdout);
    fflush(stdout);
    struct terminal terminal = terminal_of(stderr);
    fit_print_summary(&fit, &terminal);
    return true;
}

static bool run(struct invocation *invocation) {
    if (fit_traces_wanted(invocation)) {
        return fit_traces(invocation);
    }
    if (invocation->argument_count > 1) {
        return command_misused(invocation, "name one log of calls, or traces");
    }
    const char *name = option_text(invocation, "name", "provider");
    if (!fit_yaml_is_word(name)) {
        return command_misused(invocation, "--name takes letters, digits and _, and - after the "
                                           "first; such as payment_api");
    }
    struct log_format format = log_options_format(invocation);
    format.one_endpoint = option_given(invocation, "one-flow");
    struct call_log log;
    if (command_failed(invocation) ||
        !call_log_read(invocation->arguments[0], &format, &log, &invocation->diagnostics)) {
        return false;
    }
    bool printed = print_fit(invocation, &log, name);
    call_log_release(&log);
    return printed;
}

const struct command command_fit = {
    .name = "fit",
    .summary = "Write an experiment from traces, or from a log of calls",
    .help =
        "Usage: halfopen fit TRACES... [ACCESS_LOG] [OPTION]...\n"
        "       halfopen fit LOG [OPTION]...\n\n"
        "Prints a commented experiment. From traces in OTLP, Jaeger or Zipkin JSON, it has the\n"
        "services with their routes, calls, workers, policies and incidents. From a log, it has\n"
        "the rate, latency, timeout, failures and faults, and a flow for each endpoint. The\n"
        "standard error shows the recording beside the model.\n\n" FIT_TRACES_HELP
        "\nOptions for a log alone:\n"
        "  --name NAME           What to call the provider (default: provider)\n"
        "  --one-flow            Fit all endpoints together\n\n" LOG_OPTIONS_HELP "\nExample:\n"
        "  halfopen fit traces.json.gz --timeout gateway=10s > shop.yaml && halfopen run "
        "shop.yaml\n",
    .fewest_arguments = 1,
    .most_arguments = INT_MAX,
    .arguments_hint = "name one log of calls, or traces",
    .run = run,
};
