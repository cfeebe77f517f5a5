#include "lab/results/results_write.h"

#include <csv.h>
#include <errno.h>
#include <stdatomic.h>
#include <string.h>

#include "lab/figures/decimal.h"
#include "lab/figures/notation.h"
#include "lab/results/output.h"
#include "lab/results/replications_file.h"
#include "lab/results/results_json.h"
#include "lab/results/staging.h"

const char *const results_files[] = {
    RESULTS_JSON,      RESULTS_CSV, RESULTS_REPLICATIONS_FILE, RESULTS_EXPERIMENT_FILE,
    RESULTS_TUNE_FILE, NULL};

/* Quoted, and behind an apostrophe where a spreadsheet might take it for a formula. */
static void append_text_field(GString *row, const char *text) {
    char first = text[strspn(text, " \n")];
    g_autofree char *guarded =
        first && strchr("=+-@\t\r", first) ? g_strconcat("'", text, NULL) : NULL;
    const char *field = guarded ? guarded : text;
    size_t length = strlen(field);
    size_t start = row->len;
    g_string_set_size(row, start + 2 * length + 2);
    g_string_truncate(row, start + csv_write(row->str + start, 2 * length + 2, field, length));
}

static void append_number_field(GString *row, double number) {
    g_string_append_c(row, ',');
    decimal_append(row, number, "");
}

static void write_csv_header(struct output *csv, const struct experiment *experiment) {
    g_autoptr(GString) row =
        g_string_new("point,condition,metric,value,low,high,min,max,at_least,unit");
    for (int i = 0; i < experiment->axis_count; i++) {
        g_string_append_c(row, ',');
        append_text_field(row, experiment->axes[i].path);
    }
    g_string_append_c(row, '\n');
    output_bytes(csv, row->str, row->len);
}

static void append_swept_values(GString *row, const struct experiment *experiment,
                                const struct point *point) {
    for (int i = 0; i < experiment->axis_count; i++) {
        g_string_append_c(row, ',');
        if (point->kind == POINT_SWEEP) {
            append_text_field(row, experiment->axes[i].values[point->choices[i]].label);
        }
    }
    g_string_append_c(row, '\n');
}

static void append_rows(GString *rows, const struct results *results, int number) {
    g_autoptr(GString) end = g_string_new(NULL);
    append_swept_values(end, results->experiment, &results_point_of(results, number)->point);
    g_autoptr(GString) start = g_string_new(NULL);
    append_text_field(start, results_point_of(results, number)->point.name);
    g_string_append_c(start, ',');
    append_text_field(start, results->conditions[number % results->condition_count]);
    g_string_append_c(start, ',');
    const struct figures *figures = &results_cell(results, number)->figures;
    for (int i = 0; i < figures->count; i++) {
        const struct estimate *estimate = &figures->estimates[i];
        g_string_append_len(rows, start->str, (gssize)start->len);
        append_text_field(rows, estimate->metric);
        append_number_field(rows, estimate->value);
        append_number_field(rows, estimate->low);
        append_number_field(rows, estimate->high);
        append_number_field(rows, estimate->min);
        append_number_field(rows, estimate->max);
        g_string_append(rows, estimate->at_least ? ",true," : ",false,");
        g_string_append(rows, metric_unit_names[notation_unit(estimate->metric)]);
        g_string_append_len(rows, end->str, (gssize)end->len);
    }
}

static void write_cells(const struct results *results, struct output *json, struct output *csv,
                        struct packed_output *replications, int jobs) {
    atomic_bool failed = false;
#pragma omp parallel for ordered schedule(dynamic) num_threads(jobs)
    for (int i = 0; i < results_cell_count(results); i++) {
        if (failed || staging_interrupted()) {
            continue;
        }
        g_autoptr(GString) text = g_string_new(NULL);
        g_autoptr(GString) rows = g_string_new(NULL);
        g_autoptr(GString) bytes = g_string_new(NULL);
        results_json_cell(text, results, i);
        append_rows(rows, results, i);
        replications_pack(bytes, results_cell(results, i));
#pragma omp ordered
        {
            output_bytes(json, text->str, text->len);
            output_bytes(csv, rows->str, rows->len);
            packed_write(replications, bytes);
            failed = json->failure || csv->failure || replications->output.failure;
        }
    }
}

static void write_part(struct output *output, const struct results *results,
                       void (*append)(GString *text, const struct results *results)) {
    g_autoptr(GString) text = g_string_new(NULL);
    append(text, results);
    output_bytes(output, text->str, text->len);
}

bool results_write(const struct results *results, const char *folder, int jobs,
                   struct diagnostics *diagnostics) {
    struct output json = output_open(folder, RESULTS_JSON);
    struct output csv = output_open(folder, RESULTS_CSV);
    struct output experiment = output_open(folder, RESULTS_EXPERIMENT_FILE);
    struct packed_output replications =
        packed_open(folder, RESULTS_REPLICATIONS_FILE, replications_kind);
    write_part(&experiment, results, results_json_experiment);
    write_part(&json, results, results_json_head);
    write_csv_header(&csv, results->experiment);
    write_cells(results, &json, &csv, &replications, jobs);
    write_part(&json, results, results_json_tail);

    bool written = output_close(&json, diagnostics);
    written &= output_close(&csv, written ? diagnostics : NULL);
    written &= output_close(&experiment, written ? diagnostics : NULL);
    written &= packed_close(&replications, written ? diagnostics : NULL);
    return written && (!staging_interrupted() || output_fail(diagnostics, RESULTS_JSON, EINTR));
}
