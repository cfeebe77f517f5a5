#include "plots/fit_figure.h"

#include "lab/figures/notation.h"
#include "lab/traces/incidents.h"
#include "plots/tracks.h"

enum measure { MEASURE_RATE, MEASURE_SERVED, MEASURE_P50, MEASURE_P95, MEASURE_COUNT };

static unsigned side_colour(enum side side) {
    return side == SIDE_RECORDED ? COLOUR_INK : palette_look(1).colour;
}

static struct track track_of(const struct self_test *test, int columns, enum measure measure,
                             struct arena *arena) {
    static const char *const titles[] = {"Requests", "Served", "Median latency", "p95 latency"};
    static const enum metric_unit units[] = {UNIT_PER_SECOND, UNIT_SHARE, UNIT_SECONDS,
                                             UNIT_SECONDS};
    struct track_cell *cells = ARENA_NEW(arena, struct track_cell, columns);
    for (int column = 0; column < columns; column++) {
        struct layer *layers = ARENA_NEW(arena, struct layer, SIDE_COUNT);
        for (enum side side = 0; side < SIDE_COUNT; side++) {
            double *values = ARENA_NEW(arena, double, test->bin_count);
            for (int bin = 0; bin < test->bin_count; bin++) {
                const struct experience *it = &test->endpoints[column].bins[bin][side];
                values[bin] = (const double[]){it->rate, it->served, it->p50, it->p95}[measure];
            }
            layers[side] = (struct layer){values, side_colour(side)};
        }
        cells[column] = (struct track_cell){.layer_count = SIDE_COUNT, .layers = layers};
    }
    return (struct track){TRACK_LINES, titles[measure], .unit = units[measure], .cells = cells};
}

static struct span_list fault_spans(const struct system *system, sim_time duration,
                                    struct arena *arena) {
    struct shaded_span *spans = ARENA_NEW(arena, struct shaded_span, incidents_count(system));
    int count = 0;
    for (int i = 0; i < system->target_count + system->service_count; i++) {
        struct fitted_faults faults = i < system->target_count
                                          ? system->targets[i].faults
                                          : system->services[i - system->target_count].faults;
        for (int j = 0; j < faults.count && faults.items[j].at < duration; j++) {
            sim_time end = time_min(faults.items[j].at + faults.items[j].lasts, duration);
            spans[count++] = (struct shaded_span){time_seconds(faults.items[j].at),
                                                  time_seconds(end), COLOUR_FAULT};
        }
    }
    return (struct span_list){count, spans};
}

struct figure fit_figure(const struct system *system, const struct self_test *test,
                         struct arena *arena) {
    int count = MIN(test->endpoint_count, TEST_MOST_CHARTED);
    struct span_list shaded = fault_spans(system, test->duration, arena);
    struct track_column *columns = ARENA_NEW(arena, struct track_column, count);
    for (int i = 0; i < count; i++) {
        columns[i] = (struct track_column){system->targets[test->endpoints[i].route].label,
                                           COLOUR_DATA, shaded};
    }
    struct track *tracks = ARENA_NEW(arena, struct track, MEASURE_COUNT);
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
        tracks[measure] = track_of(test, count, measure, arena);
    }
    struct tracks_chart *chart = ARENA_NEW(arena, struct tracks_chart, 1);
    *chart = (struct tracks_chart){
        .to = time_seconds(test->duration),
        .bin_count = test->bin_count,
        .column_count = count,
        .columns = columns,
        .track_count = MEASURE_COUNT,
        .tracks = tracks,
        .axis_title = "Time since the first request",
    };
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        legend_add_line(&chart->legend, arena, side == SIDE_RECORDED ? "recording" : "model",
                        (struct look){.colour = side_colour(side)});
    }
    if (shaded.count > 0) {
        legend_add_fill(&chart->legend, arena, "incident", COLOUR_FAULT);
    }
    return (struct figure){
        .name = "fit",
        .title = test->differs ? "The model differs from the recording by more than chance"
                               : "The model behaves as the recording did",
        .subtitle = count < test->endpoint_count
                        ? "The busiest endpoints, by when their requests were sent"
                        : "Each endpoint, by when its requests were sent",
        .note = arena_printf(arena,
                             "The recording is one run, and the model's line pools %s, so it is "
                             "smoother. Latencies cover all requests, however they ended.",
                             notation_counted(test->replications, "run", arena)),
        .draw = tracks_draw,
        .chart = chart,
    };
}
