#include "lab/import/fit_yaml.h"

#include <string.h>

#include "lab/figures/notation.h"
#include "lab/import/log_reader.h"
#include "lab/import/route.h"
#include "lab/spec/caps.h"
#include "lab/spec/experiment.h"
#include "lab/spec/load.h"

enum { COMMENT_COLUMN = 32 };

struct writer {
    GString *text;
    const struct fit *fit;
    const struct call_log *log;
    struct arena *arena;
};

static void add_line(struct writer *writer, const char *key, const char *value,
                     const char *comment) {
    const char *line = arena_printf(writer->arena, "%s: %s", key, value);
    if (comment) {
        g_string_append_printf(writer->text, "%-*s # %s\n", COMMENT_COLUMN, line, comment);
    } else {
        g_string_append_printf(writer->text, "%s\n", line);
    }
}

static const char *quantity_text(struct writer *writer, enum quantity_kind kind, double number) {
    return format_quantity((struct quantity){kind, number}, 4, writer->arena);
}

static const char *latency_text(struct writer *writer, const struct random_time *latency) {
    if (latency->kind == RANDOM_CONSTANT) {
        return format_time(latency->time, writer->arena);
    }
    const char *text = "";
    for (int i = 0; i < latency->percentile_count; i++) {
        const struct percentile *percentile = &latency->percentiles[i];
        text = arena_printf(writer->arena, "%s%sp%g: %s", text, i ? ", " : "",
                            100 * percentile->share, format_time(percentile->time, writer->arena));
    }
    return arena_printf(writer->arena, "{%s}", text);
}

static void add_latency(struct writer *writer, int indent, const struct random_time *latency) {
    if (latency->percentile_count > 0 &&
        latency->percentiles[latency->percentile_count - 1].time == writer->fit->timeout.time) {
        g_string_append_printf(writer->text,
                               "%*s# Answers crowd up to the timeout. What lies beyond it is a "
                               "guess: the curve, continued.\n",
                               indent, "");
    }
    g_string_append_printf(writer->text, "%*slatency: %s\n", indent, "",
                           latency_text(writer, latency));
}

static void add_timeout(struct writer *writer) {
    const struct apparent_timeout *timeout = &writer->fit->timeout;
    const char *typical =
        notation_value(UNIT_SECONDS, time_seconds(timeout->typical), writer->arena);
    const char *comment = "a guess: no call timed out";
    if (timeout->basis == TIMEOUT_SEEN) {
        comment = arena_printf(writer->arena, "calls timed out after about %s", typical);
    } else if (timeout->basis == TIMEOUT_VARIES) {
        comment = arena_printf(writer->arena,
                               "a guess: calls timed out after about %s, but others answered later",
                               typical);
    }
    add_line(writer, "    timeout", format_time(timeout->time, writer->arena), comment);
}

static void add_fault(struct writer *writer, const struct regime *fault) {
    struct arena *arena = writer->arena;
    char date[LOG_DATE_SIZE];
    const char *began = NULL;
    if (fault->at == 0) {
        began = "under way when the log begins";
    } else if (writer->log->dated) {
        began = call_log_date(writer->log, writer->log->calls[0].start + fault->at, date);
    }
    add_line(writer, "      - at", format_time(fault->at, arena), began);
    bool unfinished = fault->at + fault->lasts >= writer->fit->duration;
    add_line(writer, "        lasts", format_time(fault->lasts, arena),
             arena_printf(arena, "%s calls%s", notation_value(UNIT_COUNT, fault->calls, arena),
                          unfinished ? "; not over when the log ends" : ""));
    if (fault->effects & FAULT_LATENCY) {
        add_latency(writer, 8, &fault->behaviour.latency);
    }
    if (fault->effects & FAULT_HANG) {
        add_line(writer, "        hang",
                 quantity_text(writer, QUANTITY_SHARE, fault->behaviour.hang), NULL);
    }
    if (fault->effects & FAULT_ERRORS) {
        add_line(writer, "        errors",
                 quantity_text(writer, QUANTITY_SHARE, fault->behaviour.errors), NULL);
    }
}

static void add_provider(struct writer *writer, const char *name, bool first) {
    const struct fit *fit = writer->fit;
    const struct behaviour *healthy = &fit->healthy.behaviour;
    g_string_append_printf(writer->text, "  %s:\n    # From %s calls in healthy time.\n", name,
                           notation_value(UNIT_COUNT, fit->healthy.calls, writer->arena));
    add_latency(writer, 4, &healthy->latency);
    add_line(writer, "    hang", quantity_text(writer, QUANTITY_SHARE, healthy->hang),
             "calls that never answer");
    add_line(writer, "    errors", quantity_text(writer, QUANTITY_SHARE, healthy->errors),
             "of the other calls");
    if (fit->fault_count || first) {
        g_string_append(writer->text,
                        fit->fault_count
                            ? "    faults:\n"
                            : "    # The log shows no fault. To imagine one, add `faults`.\n");
    }
    for (int i = 0; i < fit->fault_count; i++) {
        add_fault(writer, &fit->faults[i]);
    }
    add_timeout(writer);
    if (!first) {
        return;
    }
    g_string_append(writer->text,
                    "    # A log does not show these. Fill in what you have, or want to try:\n"
                    "    # retry: {attempts: 2, backoff: 100ms, jitter: full}\n"
                    "    # breaker: {failure_rate: 50%, window: 10s, cooldown: 10s}\n"
                    "    # moves_money: true\n");
}

static void add_rate(struct writer *writer) {
    const struct fit *fit = writer->fit;
    if (fit->rate_count == 1) {
        add_line(writer, "    rate", quantity_text(writer, QUANTITY_RATE, fit->rates[0].rate),
                 "the demand in the log, retries included");
        return;
    }
    add_line(writer, "    rate", "", "as it changed in the log, retries included");
    for (int i = 0; i < fit->rate_count; i++) {
        add_line(
            writer,
            arena_printf(writer->arena, "      %s", format_time(fit->rates[i].from, writer->arena)),
            quantity_text(writer, QUANTITY_RATE, fit->rates[i].rate), NULL);
    }
}

static void add_flow(struct writer *writer, const char *name, const char *title,
                     const char *provider, bool first) {
    if (title) {
        add_line(writer, arena_printf(writer->arena, "  %s", name), "", title);
    } else {
        g_string_append_printf(writer->text, "  %s:\n", name);
    }
    add_rate(writer);
    g_string_append_printf(
        writer->text, "%s    steps:\n      - call: %s\n",
        first ? "    # target: 1s                 # the latency that users are promised\n" : "",
        provider);
}

/* Such as `duration` and `healthy`, which a load test's label may well be. */
static bool is_reserved(const char *name, struct arena *arena) {
    return fit_yaml_problem(
        arena_printf(arena, "duration: 1s\nflows:\n  %s: {rate: 1/s, steps: []}\n", name), arena);
}

/* Adds it to the names that are taken, with a number if it is among them or reserved. */
static const char *take_name(GHashTable *taken, const char *wanted, struct arena *arena) {
    char *name = arena_string(arena, wanted);
    for (int number = 2;
         g_hash_table_contains(taken, name) || (number == 2 && is_reserved(name, arena));
         number++) {
        name = arena_printf(arena, "%s_%d", wanted, number);
    }
    g_hash_table_add(taken, name);
    return name;
}

struct fitted_names {
    const char *pool;
    const char *flows[FIT_MOST_ENDPOINTS + 1], *providers[FIT_MOST_ENDPOINTS + 1];
};

static struct fitted_names choose_names(const struct log_fit *fits, const char *name,
                                        struct arena *arena) {
    struct fitted_names names = {strcmp(name, "web") == 0 ? "app" : "web",
                                 {strcmp(name, "caller") == 0 ? "client" : "caller"},
                                 {name}};
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    take_name(taken, names.pool, arena);
    for (int i = 0; i < fits->count && fits->count > 1; i++) {
        const struct logged_endpoint *endpoint = fits->parts[i].endpoint;
        const char *flow =
            endpoint ? route_flow_name(NULL, endpoint->method, endpoint->route, arena) : "other";
        names.flows[i] = take_name(taken, *flow ? flow : "unnamed", arena);
        names.providers[i] =
            take_name(taken, arena_printf(arena, "%s_%s", name, names.flows[i]), arena);
    }
    return names;
}

static void add_top(struct writer *writer, const struct log_fit *fits, const char *name,
                    const char *pool) {
    struct arena *arena = writer->arena;
    double workers = 0;
    for (const struct endpoint_fit *part = fits->parts; part < fits->parts + fits->count; part++) {
        workers += part->fit.workers;
    }
    g_string_append_printf(
        writer->text, "# Fitted by halfopen to a log of %s calls. Times count from the first.\n",
        notation_value(UNIT_COUNT, writer->log->count, arena));
    if (fits->count > 1) {
        g_string_append(writer->text,
                        "# Each endpoint is a flow that calls a provider of its own.\n");
    }
    g_string_append_printf(writer->text,
                           "name: Calls to %s, as logged\nduration: %s\n\npools:\n  %s:\n", name,
                           format_time(fits->parts->fit.duration, arena), pool);
    add_line(writer, "    workers", arena_printf(arena, "%d", (int)MIN(workers, MAX_WORKERS)),
             "a guess: so many that no call waits; put in your own");
}

const char *fit_yaml(const struct log_fit *fits, const struct call_log *log, const char *name,
                     struct arena *arena) {
    g_autoptr(GString) text = g_string_new(NULL);
    struct writer writer = {text, NULL, log, arena};
    struct fitted_names names = choose_names(fits, name, arena);
    add_top(&writer, fits, name, names.pool);
    g_string_append(writer.text, "\nproviders:\n");
    for (int i = 0; i < fits->count; i++) {
        writer.fit = &fits->parts[i].fit;
        add_provider(&writer, names.providers[i], i == 0);
    }
    g_string_append(writer.text, "\nflows:\n");
    for (int i = 0; i < fits->count; i++) {
        writer.fit = &fits->parts[i].fit;
        add_flow(&writer, names.flows[i], fits->count > 1 ? fits->parts[i].title : NULL,
                 names.providers[i], i == 0);
    }
    g_string_append(writer.text,
                    "  # Add the other flows that share these workers, for they suffer too:\n"
                    "  # other_pages: {rate: 10/s, steps: [work: 60ms]}\n");
    return arena_string(arena, text->str);
}

bool fit_yaml_is_word(const char *name) {
    return g_utf8_validate(name, -1, NULL) &&
           g_regex_match_simple("^[\\pL\\pN_][\\pL\\pM\\pN_-]*\\z", name, 0, 0);
}

const char *fit_yaml_problem(const char *text, struct arena *arena) {
    struct diagnostics diagnostics = {0};
    struct experiment_source source = {.file = "fit", .text = text, .length = strlen(text)};
    struct experiment *experiment = experiment_parse(source, &diagnostics);
    const char *problem = experiment ? NULL : arena_string(arena, diagnostics.items[0].message);
    experiment_free(experiment);
    diagnostics_release(&diagnostics);
    return problem;
}
