#include "plots/report/track_builder.h"

#include <math.h>

#include "plots/report/sections.h"

const struct thing *thing_in(const struct tracks_builder *builder, int column, const char *name) {
    return thing_named(builder->scene->members[column].setup.scenario, name);
}

const double *series_of(const struct tracks_builder *builder, int column, const char *thing,
                        enum timeline_series series) {
    const struct member *member = &builder->scene->members[column];
    int count = series >= TIMELINE_FAULT ? TIMELINE_FINE_BINS : builder->chart.bin_count;
    return timeline_series(json_object_get(builder->timelines, member->label), thing, series, count,
                           builder->arena);
}

struct track_cell *add_track(struct tracks_builder *builder, enum track_kind kind,
                             const char *title, enum metric_unit unit, struct legend legend) {
    struct track_cell *cells =
        ARENA_NEW(builder->arena, struct track_cell, builder->chart.column_count);
    builder->tracks[builder->chart.track_count++] =
        (struct track){kind, capitalised(title, builder->arena), legend, unit, cells};
    return cells;
}

struct track_cell *add_line_track(struct tracks_builder *builder, const char *title,
                                  enum metric_unit unit) {
    return add_track(builder, TRACK_LINES, title, unit, (struct legend){0});
}

void drop_track(struct tracks_builder *builder, const char *words) {
    struct track *before = &builder->tracks[--builder->chart.track_count - 1];
    before->title = phrase_add(before->title, "", words, builder->arena);
}

struct track_cell one_layer(const struct tracks_builder *builder, const double *values,
                            unsigned colour) {
    struct layer layer = {values, colour};
    bool any = false;
    for (int i = 0; values && i < builder->chart.bin_count; i++) {
        any = any || !isnan(values[i]);
    }
    return (struct track_cell){.absent = any ? NULL : "no data",
                               .layer_count = any,
                               .layers = arena_copy(builder->arena, &layer, 1, sizeof layer)};
}

/* As shares of each bin's whole, or else per second. */
static struct track_cell stack_of(const struct tracks_builder *builder, int column,
                                  const char *name, struct parts parts, const bool *occurs,
                                  bool as_shares) {
    int bins = builder->chart.bin_count;
    double *wholes = ARENA_NEW(builder->arena, double, bins);
    struct layer *layers = ARENA_NEW(builder->arena, struct layer, parts.count);
    struct track_cell cell = {.layers = layers};
    for (int i = 0; i < parts.count; i++) {
        const double *counts = series_of(builder, column, name, parts.parts[i].series);
        if (!counts) {
            return (struct track_cell){.absent = "no data"};
        }
        for (int bin = 0; bin < bins; bin++) {
            wholes[bin] += counts[bin];
        }
        if (occurs[i]) {
            layers[cell.layer_count++] = (struct layer){counts, parts.parts[i].colour};
        }
    }
    for (int i = 0; i < cell.layer_count; i++) {
        double *values = ARENA_NEW(builder->arena, double, bins);
        for (int bin = 0; bin < bins; bin++) {
            double whole = as_shares ? wholes[bin] : builder->bin_seconds;
            values[bin] = whole > 0 ? layers[i].values[bin] / whole : NAN;
        }
        layers[i].values = values;
    }
    return cell;
}

bool add_stack(struct tracks_builder *builder, const char *title, const char *name,
               struct parts parts, enum metric_unit unit) {
    bool occurs[MOST_PARTS] = {true};
    for (int column = 0; column < builder->chart.column_count; column++) {
        for (int i = 0; i < parts.count; i++) {
            const double *counts = series_of(builder, column, name, parts.parts[i].series);
            for (int bin = 0; counts && bin < builder->chart.bin_count; bin++) {
                occurs[i] = occurs[i] || counts[bin] > 0;
            }
        }
    }
    struct legend legend = parts_legend(parts, occurs, builder->arena);
    struct track_cell *cells = add_track(builder, TRACK_STACK, title, unit, legend);
    for (int column = 0; column < builder->chart.column_count; column++) {
        cells[column] = stack_of(builder, column, name, parts, occurs, unit == UNIT_SHARE);
    }
    return legend.count > 1;
}
