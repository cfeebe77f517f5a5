/* Simulates what the drill did, and prints the simulator's figures beside the real ones. Nothing is
 * asserted of them: the real ones depend on the machine. */
#include <jansson.h>
#include <stdio.h>

#include "tests/drill/drill.h"

struct tally {
    int count[EVENT_END + 1];
    halfopen_time open_time; /* of the shared circuit */
    halfopen_time duration;
};

static struct tally add_up(const GArray *journal, halfopen_time start) {
    struct tally tally = {0};
    halfopen_time opened_at = 0;
    for (guint i = 0; i < journal->len && !tally.duration; i++) {
        const struct event *event = &g_array_index(journal, struct event, i);
        tally.count[event->kind]++;
        if (event->kind == EVENT_OPENED && !event->local) {
            opened_at = event->at;
        } else if (event->kind == EVENT_CLOSED && !event->local) {
            tally.open_time += event->at - opened_at;
        } else if (event->kind == EVENT_END) {
            tally.duration = event->at - start;
        }
    }
    return tally;
}

static void append_faults(GString *yaml, const GArray *journal, halfopen_time start,
                          enum event_kind begins, enum event_kind ends, const char *effect) {
    halfopen_time began = start;
    for (guint i = 0; i < journal->len; i++) {
        const struct event *event = &g_array_index(journal, struct event, i);
        if (event->kind == begins) {
            began = event->at;
        } else if (event->kind == ends) {
            g_string_append_printf(yaml, "      - {at: %.3fs, lasts: %.3fs, %s}\n",
                                   drill_seconds(began - start), drill_seconds(event->at - began),
                                   effect);
        }
    }
}

static char *describe(const GArray *journal, halfopen_time start, halfopen_time duration) {
    GString *yaml = g_string_new(NULL);
    g_string_printf(yaml,
                    "duration: %.3fs\n"
                    "replications: 100\n"
                    "pools:\n"
                    "  clients: {servers: %d, workers: unlimited}\n"
                    "flows:\n"
                    "  pay: {users: %d, think: %dms..%dms, steps: [{call: payment}]}\n"
                    "providers:\n"
                    "  payment:\n"
                    "    latency: %dms\n"
                    "    timeout: %dms\n"
                    "    store_down: local\n"
                    "    breaker: {failures: %d, window: %dms, cooldown: %dms,\n"
                    "              probe_timeout: %dms, scope: shared, store: redis}\n"
                    "    faults:\n",
                    drill_seconds(duration), CLIENTS, CLIENTS, THINK_LEAST_MS, THINK_MOST_MS,
                    LATENCY_MS, TIMEOUT_MS, FAILURES, WINDOW_MS, COOLDOWN_MS, PROBE_TIMEOUT_MS);
    append_faults(yaml, journal, start, EVENT_HANG, EVENT_RECOVER, "hang: 100%");
    g_string_append(yaml, "  redis:\n"
                          "    latency: 0.2ms\n"
                          "    faults:\n");
    append_faults(yaml, journal, start, EVENT_REDIS_STOP, EVENT_REDIS_START, "errors: 100%");
    return g_string_free(yaml, FALSE);
}

static json_t *simulate(const char *yaml, const char *program, const char *folder) {
    char *path = g_build_filename(folder, "drill.yaml", NULL);
    const char *words[] = {program, "run", path, "--out", folder, "--json", "--no-plots", NULL};
    char *output = NULL;
    GError *error = NULL;
    if (!g_file_set_contents(path, yaml, -1, &error) ||
        !g_spawn_sync(NULL, (char **)words, NULL, 0, NULL, NULL, &output, NULL, NULL, &error)) {
        fprintf(stderr, "%s\n", error->message);
        g_error_free(error);
    }
    json_t *results = output ? json_loads(output, 0, NULL) : NULL;
    g_free(output);
    g_free(path);
    return results;
}

static bool print_row(json_t *metrics, const char *name, int decimals, double real) {
    double value, least, most;
    if (json_unpack(metrics, "{s:{s:F, s:F, s:F}}", name, "value", &value, "min", &least, "max",
                    &most) != 0) {
        printf("FAILED the simulation gave no %s\n", name);
        return false;
    }
    printf("%-20s %8.*f %10.*f   %.*f to %.*f\n", name, decimals, real, decimals ? decimals : 1,
           value, decimals, least, decimals, most);
    return true;
}

bool prediction_compare(const GArray *journal, halfopen_time start, const char *program,
                        const char *folder) {
    struct tally tally = add_up(journal, start);
    char *yaml = describe(journal, start, tally.duration);
    printf("\nThe same scenario as an experiment:\n\n%s\n", yaml);
    json_t *results = simulate(yaml, program, folder);
    json_t *metrics =
        json_object_get(json_array_get(json_object_get(results, "points"), 0), "metrics");

    const int *count = tally.count;
    double calls = count[EVENT_ADMITTED] + count[EVENT_PROBE];
    double requests = calls + count[EVENT_REFUSED];
    printf("%-20s %8s %10s   %s\n", "", "real", "predicted", "over the replications");
    bool ok = print_row(metrics, "pay.requests", 0, requests) &&
              print_row(metrics, "pay.success", 3, count[EVENT_SUCCEEDED] / requests) &&
              print_row(metrics, "payment.calls", 0, calls) &&
              print_row(metrics, "payment.timeouts", 0, count[EVENT_FAILED] + count[EVENT_KILL]) &&
              print_row(metrics, "payment.refused", 0, count[EVENT_REFUSED]) &&
              print_row(metrics, "payment.opens", 0, count[EVENT_OPENED]) &&
              print_row(metrics, "payment.probes", 0, count[EVENT_PROBE]) &&
              print_row(metrics, "payment.open_time", 2, drill_seconds(tally.open_time));
    json_decref(results);
    g_free(yaml);
    return ok;
}
