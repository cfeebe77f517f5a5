#include "lab/results/timelines.h"

#include <math.h>

#include "lab/results/input.h"

const char *const timeline_series_names[TIMELINE_SERIES_COUNT] = {
    "ok",      "degraded", "failed",    "rejected",       "timed_out", "unfinished",
    "late",    "p95",      "useful",    "wasted",         "refused",   "busy",
    "backlog", "started",  "starting",  "cores",          "limit",     "hits",
    "misses",  "out",      "out_1",     "out_2",          "out_3",     "out_4",
    "fault",   "open",     "half_open", "stand_ins_open", "probes"};

const double *timeline_series(const json_t *timeline, const char *thing,
                              enum timeline_series series, int bin_count, struct arena *arena) {
    const json_t *array =
        json_object_get(json_object_get(timeline, thing), timeline_series_names[series]);
    if (!array || json_array_size(array) != (size_t)bin_count) {
        return NULL;
    }
    double *values = ARENA_NEW(arena, double, bin_count);
    for (int i = 0; i < bin_count; i++) {
        const json_t *value = json_array_get(array, i);
        values[i] = json_is_number(value) ? json_number_value(value) : NAN;
    }
    return values;
}

json_t *incident_store(struct incident incident) {
    struct timeline_window window = incident.window;
    return json_pack("{si sI sI si ss so}", "replication", window.replication + 1, "from_ns",
                     (json_int_t)window.from, "to_ns", (json_int_t)window.to, "bins",
                     window.bin_count, "rule", incident.rule, "timelines", incident.timelines);
}

struct incident incident_read(json_t *stored) {
    struct incident incident = {0};
    struct timeline_window *window = &incident.window;
    json_int_t from = 0, to = 0;
    bool whole = json_unpack(stored, "{si sI sI si ss so}", "replication", &window->replication,
                             "from_ns", &from, "to_ns", &to, "bins", &window->bin_count, "rule",
                             &incident.rule, "timelines", &incident.timelines) == 0;
    if (!whole || window->replication < 1 || from < 0 || to <= from || window->bin_count < 1 ||
        window->bin_count > MIN(to - from, TIMELINE_FINE_BINS)) {
        return (struct incident){0};
    }
    window->replication--;
    window->from = from;
    window->to = to;
    return incident;
}

enum { TIMELINES_FORMAT = 1 };

/* Of the experiment as it was written: its fingerprint may change with a release's defaults. */
static const char *checksum_of(const struct experiment_source *source, struct arena *arena) {
    const char *text = source->text;
    for (int i = 0; i < source->overrides.count; i++) {
        const struct override *set = &source->overrides.items[i];
        text = arena_printf(arena, "%s\n%s=%s", text, set->path, set->value);
    }
    g_autofree char *checksum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    return arena_string(arena, checksum);
}

char *timelines_text(const struct results *results, json_t *incidents) {
    LOCAL_ARENA(arena);
    json_auto_t *root =
        json_pack("{si ss so}", "format", TIMELINES_FORMAT, "experiment",
                  checksum_of(&results->experiment->source, &arena), "incidents", incidents);
    g_autofree char *line = json_dumps(root, JSON_COMPACT | JSON_REAL_PRECISION(4));
    return g_strconcat(line, "\n", NULL);
}

static const char *fault_of(const struct results *results, const char *timelines) {
    json_t *root = json_loads(timelines, 0, NULL), *incidents = json_object_get(root, "incidents");
    json_int_t format = json_integer_value(json_object_get(root, "format"));
    bool whole = format > 0 && json_is_array(incidents);
    for (size_t i = 0; i < json_array_size(incidents); i++) {
        whole = whole && incident_read(json_array_get(incidents, i)).timelines;
    }
    LOCAL_ARENA(arena);
    bool ours = g_strcmp0(json_string_value(json_object_get(root, "experiment")),
                          checksum_of(&results->experiment->source, &arena)) == 0;
    json_decref(root);
    return format > TIMELINES_FORMAT ? "a later release of halfopen wrote it"
           : !whole                  ? "it is damaged"
           : !ours                   ? "it belongs to another experiment"
                                     : NULL;
}

char *timelines_read(const struct results *results, const char *folder,
                     struct diagnostics *diagnostics) {
    g_autofree char *path = g_build_filename(folder, RESULTS_TIMELINES_FILE, NULL);
    struct input input;
    char *text =
        input_open(&input, path, diagnostics) ? g_strndup(input.bytes, input.length) : NULL;
    input_close(&input);
    const char *fault = text ? fault_of(results, text) : NULL;
    if (fault) {
        diagnostics_say(diagnostics, path, 1, NULL, "%s; remove it, and it is made anew", fault);
        g_clear_pointer(&text, g_free);
    }
    return text;
}
