#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "cli/options.h"
#include "cli/terminal.h"
#include "lab/spec/arrays.h"
#include "lab/spec/caps.h"
#include "lab/spec/links.h"
#include "lab/spec/suggest.h"
#include "lab/study/runner.h"
#include "lab/trace/trace.h"
#include "lab/trace/wording.h"

/* Room for "#" and a request's number. */
enum { NUMBER_COLUMNS = 7 };

struct tracing {
    struct invocation *invocation;
    const char *file;
    int64_t replication;
    struct trace_options options;
    int request_columns;
};

static sim_time option_time(struct invocation *invocation, const char *name, sim_time time) {
    const char *text = option_text(invocation, name, NULL);
    const char *complaint = text ? parse_time(text, 0, &time, &invocation->arena) : NULL;
    if (complaint) {
        command_misused(invocation, "--%s: %s", name, complaint);
    }
    return time;
}

static int find_flow(struct tracing *tracing, const struct scenario *scenario, const char *option,
                     const char *name) {
    struct suggestion suggestion = {.word = name};
    for (int i = 0; i < scenario->thing_count; i++) {
        if (thing_has_users(&scenario->things[i])) {
            if (strcmp(scenario->things[i].name, name) == 0) {
                return i;
            }
            suggestion_offer(&suggestion, scenario->things[i].name);
        }
    }
    diagnostics_say(&tracing->invocation->diagnostics, tracing->file, 1, option,
                    "no flow with a rate or users is named %s; %s", name,
                    suggestion_hint(&suggestion, "", &tracing->invocation->arena));
    return NO_THING;
}

static struct request_id find_request(struct tracing *tracing, const struct scenario *scenario,
                                      const char *id) {
    char *flow = arena_string(&tracing->invocation->arena, id);
    char *mark = strrchr(flow, '#');
    gint64 number = 0;
    if (!mark || !g_ascii_string_to_signed(mark + 1, 10, 1, INT64_MAX, &number, NULL)) {
        diagnostics_say(&tracing->invocation->diagnostics, tracing->file, 1, "--request",
                        "%s is no request; write the flow and a number from 1, as in checkout#12",
                        id);
        return (struct request_id){NO_THING, 0};
    }
    *mark = '\0';
    return (struct request_id){find_flow(tracing, scenario, "--request", flow), number};
}

static void choose_requests(struct tracing *tracing, const struct scenario *scenario) {
    struct invocation *invocation = tracing->invocation;
    bool *shown = ARENA_NEW(&invocation->arena, bool, scenario->thing_count);
    for (int i = 0; i < scenario->thing_count; i++) {
        const struct thing *thing = &scenario->things[i];
        shown[i] = option_given(invocation, "requests");
        int columns = thing_has_users(thing) ? (int)strlen(thing->name) + NUMBER_COLUMNS : 0;
        tracing->request_columns = MAX(tracing->request_columns, columns);
    }
    for (int i = 0; i < invocation->option_count; i++) {
        struct given_option option = invocation->options[i];
        int flow = strcmp(option.name, "flow") == 0
                       ? find_flow(tracing, scenario, "--flow", option.value)
                       : NO_THING;
        if (flow != NO_THING) {
            shown[flow] = true;
        } else if (strcmp(option.name, "request") == 0) {
            APPEND(&invocation->arena, tracing->options.followed, tracing->options.followed_count,
                   find_request(tracing, scenario, option.value));
        }
    }
    tracing->options.flows_shown = shown;
}

static void write_text(void *context, const struct trace_line *line) {
    static const enum tone tones[] = {
        [TRACE_DETAIL] = TONE_PLAIN, [TRACE_NEWS] = TONE_STRONG, [TRACE_ALARM] = TONE_BAD};
    const struct tracing *tracing = context;
    LOCAL_ARENA(arena);
    const char *subject = !line->thing ? ""
                          : line->circuit
                              ? arena_printf(&arena, "%s (%s): ", line->thing, line->circuit)
                              : arena_printf(&arena, "%s: ", line->thing);
    const char *branch =
        line->branch ? arena_printf(&arena, "%*s[%s] ", 2 * line->depth, "", line->branch) : "";
    terminal_say(&tracing->invocation->terminal, tones[line->weight], "%10s  %-*s %s%s%s\n",
                 word_instant(line->at, &arena), tracing->request_columns,
                 line->request ? line->request : "", branch, subject, line->text);
}

static void write_json(void *context, const struct trace_line *line) {
    (void)context;
    json_auto_t *object =
        json_pack("{s:f, s:s, s:s*, s:s*, s:s*, s:s*}", "time", time_seconds(line->at), "event",
                  line->event, "thing", line->thing, "request", line->request, "circuit",
                  line->circuit, "branch", line->branch);
    json_object_update(object, line->facts);
    json_object_set_new(object, "text", json_string(line->text));
    json_dumpf(object, stdout, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
    fputc('\n', stdout);
}

static void replay(struct tracing *tracing, const struct setup *setup) {
    const struct scenario *scenario = setup->scenario;
    tracing->options.write = option_given(tracing->invocation, "json") ? write_json : write_text;
    tracing->options.context = tracing;
    struct trace *trace = trace_create(scenario, tracing->options);
    struct observer observer = trace_observer(trace);
    struct simulator *simulator = simulator_create();
    struct measurements measurements = {0};
    struct run_failure run = {.replication = (int)tracing->replication - 1};
    run.end = simulator_run(simulator, scenario, run.replication, &observer, &measurements);
    if (run.end.verdict != RUN_COMPLETE) {
        run_failure_explain(&run, tracing->file, setup,
                            arena_printf(&tracing->invocation->arena,
                                         "at point %s under condition %s",
                                         option_text(tracing->invocation, "point", "base"),
                                         option_text(tracing->invocation, "condition", "default")),
                            &tracing->invocation->diagnostics);
    }
    for (int i = 0; i < tracing->options.followed_count; i++) {
        struct request_id id = tracing->options.followed[i];
        int64_t made = trace_requests_made(trace, id.flow);
        if (id.number > made) {
            diagnostics_say(&tracing->invocation->diagnostics, tracing->file, 1, "--request",
                            "there is no %s; this replication has %" PRId64 " requests to %s",
                            word_request(scenario, id, &tracing->invocation->arena), made,
                            scenario->things[id.flow].name);
        }
    }
    arena_release(&measurements.arena);
    simulator_destroy(simulator);
    trace_destroy(trace);
}

/* The reader has seen enough, which is no failure, not even under `set -o pipefail`. */
static void leave_quietly(int signal_number) {
    (void)signal_number;
    _exit(EXIT_PASSED);
}

static bool run(struct invocation *invocation) {
    bool alerts = strcmp(option_text(invocation, "alert-after", ""), "none") != 0;
    struct tracing tracing = {
        .invocation = invocation,
        .file = invocation->arguments[0],
        .replication = option_number(invocation, "replication", 1, MAX_REPLICATIONS, 1),
    };
    tracing.options.from = option_time(invocation, "from", 0);
    tracing.options.to = option_time(invocation, "to", TIME_NEVER);
    tracing.options.alert_after =
        alerts ? option_time(invocation, "alert-after", TIME_MINUTE) : TIME_NEVER;
    if (tracing.options.from >= tracing.options.to) {
        command_misused(invocation, "--to must be later than --from");
    }
    if (option_given(invocation, "request") &&
        (option_given(invocation, "requests") || option_given(invocation, "flow"))) {
        command_misused(invocation,
                        "--request shows only that request; leave out --requests and --flow");
    }
    const struct experiment *experiment = options_experiment(invocation, tracing.file);
    struct setup setup = experiment ? options_setup(invocation, experiment) : (struct setup){0};
    if (!setup.scenario) {
        return false;
    }
    choose_requests(&tracing, setup.scenario);
    if (!command_failed(invocation)) {
        (void)signal(SIGPIPE, leave_quietly);
        replay(&tracing, &setup);
    }
    return true;
}

const struct command command_trace = {
    .name = "trace",
    .summary = "Print one replication as a timestamped log",
    .help = "Usage: halfopen trace FILE [options]\n"
            "\n"
            "Prints the faults, every breaker transition with its reason, every probe, how many\n"
            "calls were refused in between, and an alert when a circuit stays open.\n"
            "\n"
            "  --set PATH=VALUE    change a setting first; may be repeated\n"
            "  --seed N            use this seed\n"
            "  --point NAME        trace this variant or sweep point (default: base)\n"
            "  --condition NAME    under this condition (default: default)\n"
            "  --replication N     which replication, from 1 (default: 1)\n"
            "  --from TIME         leave out what is earlier, as in --from 4m10s\n"
            "  --to TIME           leave out this instant and what is later\n"
            "  --alert-after TIME  alert when a circuit is not closed for longer (default: 1m),\n"
            "                      or never with `none`\n"
            "  --requests          also show every request, with its attempts and jobs\n"
            "  --flow NAME         the same for one flow's requests; may be repeated\n"
            "  --request ID        show only this request, such as checkout#12; may be repeated\n"
            "  --json              print a JSON object on each line\n"
            "\n"
            "Example:\n"
            "  halfopen trace experiments/marketplace.yaml --condition outage --to 10m\n",
    .fewest_arguments = 1,
    .most_arguments = 1,
    .arguments_hint = "name one experiment file",
    .run = run,
};
