#include "lab/results/results_json.h"

#include <math.h>

#include "lab/figures/decimal.h"
#include "sim/memory.h"

const char *const point_kind_names[POINT_SWEEP + 1] = {"base", "variant", "sweep"};

static int append_to_text(const char *bytes, size_t count, void *text) {
    g_string_append_len(text, bytes, (gssize)count);
    return 0;
}

void append_json(GString *text, json_t *json, size_t flags) {
    if (!json || json_dump_callback(json, append_to_text, text, flags | JSON_REAL_PRECISION(15))) {
        memory_exhausted();
    }
    json_decref(json);
}

json_t *real_or_null(double number) {
    if (!isfinite(number)) {
        return json_null();
    }
    bool whole = fabs(number) < 1e15 && number == floor(number);
    return whole ? json_integer((json_int_t)number) : json_real(number);
}

static json_t *positive_or_null(int number) {
    return number > 0 ? json_integer(number) : json_null();
}

static json_t *reals_json(const double *numbers, int count) {
    json_t *array = json_array();
    for (int i = 0; i < count; i++) {
        json_array_append_new(array, real_or_null(numbers[i]));
    }
    return array;
}

json_t *interval_json(struct interval interval) {
    if (!isfinite(interval.value)) {
        return json_null();
    }
    return json_pack("{s:o, s:o, s:o, s:o*}", "value", real_or_null(interval.value), "low",
                     real_or_null(interval.low), "high", real_or_null(interval.high), "at_least",
                     interval.at_least ? json_true() : NULL);
}

/* Nearly all of the file, so not built as a tree. */
static void append_metrics(GString *text, const struct figures *figures) {
    static const char *const openings[] = {
        "{\"value\": ", ", \"low\": ", ", \"high\": ", ", \"min\": ", ", \"max\": "};
    g_string_append(text, ", \"metrics\": {");
    for (int i = 0; i < figures->count; i++) {
        const struct estimate *own = &figures->estimates[i];
        g_string_append(text, i ? ", " : "");
        append_json(text, json_string(own->metric), JSON_ENCODE_ANY);
        g_string_append(text, ": ");
        if (isnan(own->value)) {
            g_string_append(text, "null");
            continue;
        }
        const double numbers[] = {own->value, own->low, own->high, own->min, own->max};
        for (size_t which = 0; which < G_N_ELEMENTS(numbers); which++) {
            g_string_append(text, openings[which]);
            decimal_append(text, numbers[which], "null");
        }
        g_string_append(text, own->at_least ? ", \"at_least\": true}" : "}");
    }
    g_string_append_c(text, '}');
}

static void append_if_present(GString *text, const char *key, json_t *json) {
    if (json) {
        g_string_append_printf(text, ", \"%s\": ", key);
        append_json(text, json, 0);
    }
}

static json_t *differences_json(const struct cell *cell) {
    json_t *json = cell->differences ? json_object() : NULL;
    for (int i = 0; json && i < cell->figures.count; i++) {
        json_object_set_new(json, cell->figures.estimates[i].metric,
                            interval_json(cell->differences[i]));
    }
    return json;
}

static json_t *latencies_json(const struct cell *cell) {
    json_t *json = cell->grid_count ? json_object() : NULL;
    for (int i = 0; i < cell->grid_count; i++) {
        const struct latency_grid *grid = &cell->grids[i];
        json_object_set_new(json, grid->name,
                            json_pack("{s:o, s:o}", "samples", real_or_null(grid->samples),
                                      "seconds", reals_json(grid->seconds, LATENCY_GRID_SIZE)));
    }
    return json;
}

static json_t *causes_json(struct cause_list causes) {
    json_t *json = causes.count ? json_array() : NULL;
    for (int i = 0; i < causes.count; i++) {
        const struct cause *cause = &causes.items[i];
        json_array_append_new(
            json, json_pack("{s:s, s:s?, s:s, s:s?, s:s?, s:o, s:o, s:o, s:s?}", "of", cause->of,
                            "ending", cause->ending, "what", cause->what, "step", cause->step,
                            "setting", cause->setting, "count", real_or_null(cause->count), "share",
                            real_or_null(cause->share), "replication",
                            positive_or_null(cause->replication), "request", cause->request));
    }
    return json;
}

static json_t *assignments_json(struct override_list list) {
    json_t *json = json_array();
    for (int i = 0; i < list.count; i++) {
        json_array_append_new(json, json_pack("[s, s]", list.items[i].path, list.items[i].value));
    }
    return json;
}

static json_t *choices_json(const struct results *results, const struct point *point) {
    json_t *json = point->kind == POINT_SWEEP ? json_array() : NULL;
    for (int i = 0; json && i < results->experiment->axis_count; i++) {
        json_array_append_new(json, json_integer(point->choices[i]));
    }
    return json;
}

void results_json_cell(GString *text, const struct results *results, int number) {
    const struct point_result *result = results_point_of(results, number);
    const struct point *point = &result->point;
    const struct cell *cell = results_cell(results, number);
    json_t *json = json_pack(
        "{s:s, s:s, s:s, s:o, s:o, s:o*, s:{s:o, s:s, s:s?}}", "name", point->name, "condition",
        results->conditions[number % results->condition_count], "kind",
        point_kind_names[point->kind], "set", overrides_to_json(point->set), "set_as_yaml",
        assignments_json(point->set), "choices", choices_json(results, point), "overall",
        "objective", real_or_null(result->objective), "verdict", verdict_names[result->verdict],
        "stopped_by", result->stopped_by);
    g_string_append(text, number ? ",\n  {" : "\n  {");
    append_json(text, json, JSON_EMBED);
    append_metrics(text, &cell->figures);
    append_if_present(text, "differences", differences_json(cell));
    append_if_present(text, "latencies", latencies_json(cell));
    append_if_present(text, "causes", causes_json(cell->causes));
    g_string_append_c(text, '}');
}

void results_json_head(GString *text, const struct results *results) {
    g_string_append_c(text, '{');
    append_json(text,
                json_pack("{s:i, s:s, s:I, s:i}", "format", RESULTS_FORMAT, "name", results->name,
                          "seed", (json_int_t)results->seed, "replications", results->replications),
                JSON_EMBED);
    g_string_append(text, ",\n \"points\": [");
}

json_t *check_json(const struct check_result *check) {
    json_t *json = json_pack("{s:s, s:s, s:s, s:s, s:s, s:b, s:s?}", "check", check->text, "point",
                             check->point, "condition", check->condition, "verdict",
                             verdict_names[check->verdict], "metric", check->metric, "worst",
                             check->worst, "against", check->other);
    json_object_update_new(json, json_pack("{s:o, s:o, s:o, s:o, s:o*, s:o}", "value",
                                           real_or_null(check->figure.value), "low",
                                           real_or_null(check->figure.low), "high",
                                           real_or_null(check->figure.high), "bound",
                                           real_or_null(check->bound), "at_least",
                                           check->figure.at_least ? json_true() : NULL, "margin",
                                           interval_json(check->margin)));
    json_object_update_new(
        json, json_pack("{s:s?, s:o, s:o}", "reason", check->reason, "worst_replication",
                        positive_or_null(check->worst_replication), "replications_needed",
                        positive_or_null(check->replications_needed)));
    return json;
}

static json_t *warning_json(const struct warning *warning) {
    return json_pack("{s:s, s:s, s:s, s:s, s:s}", "code", warning->code, "point", warning->point,
                     "condition", warning->condition, "path", warning->path, "message",
                     warning->message);
}

void results_json_tail(GString *text, const struct results *results) {
    g_string_append(text, "],\n \"checks\": [");
    for (int i = 0; i < results->check_count; i++) {
        g_string_append(text, i ? ",\n  " : "\n  ");
        append_json(text, check_json(&results->checks[i]), 0);
    }
    for (int i = 0; i < results->experiment->skipped_count; i++) {
        const struct skipped_check *check = &results->experiment->skipped[i];
        g_string_append(text, i ? ",\n  " : "],\n \"skipped_checks\": [\n  ");
        append_json(text,
                    json_pack("{s:s, s:s, s:s}", "check", check->text, "point", check->point,
                              "condition", check->condition),
                    0);
    }
    g_string_append(text, "],\n \"warnings\": [");
    for (int i = 0; i < results->warning_count; i++) {
        g_string_append(text, i ? ",\n  " : "\n  ");
        append_json(text, warning_json(&results->warnings[i]), 0);
    }
    json_t *best = json_array();
    for (int i = 0; i < results->best_count; i++) {
        json_array_append_new(best, json_string(results->points[results->best[i]].point.name));
    }
    g_string_append(text, "],\n ");
    append_json(text,
                json_pack("{s:{s:s?, s:b}, s:o, s:i, s:o}", "objective", "metric",
                          results->objective_metric, "maximize", results->maximize, "best_points",
                          best, "point_count", results->point_count, "latency_shares",
                          reals_json(latency_grid_shares, LATENCY_GRID_SIZE)),
                JSON_EMBED);
    g_string_append(text, "}\n");
}

void results_json_experiment(GString *text, const struct results *results) {
    const struct experiment_source *source = &results->experiment->source;
    append_json(text,
                json_pack("{s:i, s:s, s:s, s:o, s:s}", "format", RESULTS_FORMAT, "version",
                          results->version, "file", results->file_name, "set_as_yaml",
                          assignments_json(source->overrides), "text", source->text),
                JSON_INDENT(1));
    g_string_append_c(text, '\n');
}
