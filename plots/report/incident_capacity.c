#include "plots/report/incident_capacity.h"

#include <math.h>

#include "lab/spec/links.h"
#include "plots/report/sections.h"

static const double *started_servers(const struct tracks_builder *builder, int column,
                                     const struct thing *owner) {
    const double *started = series_of(builder, column, owner->name, TIMELINE_STARTED);
    double *fixed = ARENA_NEW(builder->arena, double, builder->chart.bin_count);
    for (int bin = 0; bin < builder->chart.bin_count; bin++) {
        fixed[bin] = owner->capacity.servers;
    }
    return started ? started : fixed;
}

const double *share_of_servers(const struct tracks_builder *builder, int column,
                               const struct thing *owner, const double *in_use, int each) {
    const double *started = started_servers(builder, column, owner);
    double *shares = ARENA_NEW(builder->arena, double, builder->chart.bin_count);
    for (int bin = 0; bin < builder->chart.bin_count; bin++) {
        shares[bin] = in_use[bin] / (each * started[bin]);
    }
    return shares;
}

/* How far the series moves, as a share of its highest value; NaN if there is none. */
static double swing_of(const struct tracks_builder *builder, const double *values) {
    double least = INFINITY, most = 0;
    for (int bin = 0; values && bin < builder->chart.bin_count; bin++) {
        least = fmin(least, values[bin]);
        most = fmax(most, values[bin]);
    }
    return most > 0 ? (most - least) / most : NAN;
}

/* Of those with the series that the lead subject uses: the faulty one, or else the one in which it
 * moves most. Null if there is none. */
static const char *choose_thing(const struct tracks_builder *builder, enum timeline_series series) {
    const struct scene *scene = builder->scene;
    const char *chosen = NULL;
    double best = -1;
    for (int column = 0; column < builder->chart.column_count; column++) {
        const struct scenario *scenario = scene->members[column].setup.scenario;
        const struct thing *lead = thing_in(builder, column, scene->subjects.names[0]);
        const bool *used = things_reached(scenario, lead, LINK_WAITS | LINK_ENQUEUES | LINK_RUNS_ON,
                                          builder->arena);
        for (int i = 0; i < scenario->thing_count; i++) {
            const char *name = scenario->things[i].name;
            double score = swing_of(builder, series_of(builder, column, name, series)) +
                           (g_strcmp0(name, scene->faulty) == 0);
            if (used[i] && score > best) {
                chosen = name;
                best = score;
            }
        }
    }
    return chosen;
}

static void add_lines(struct tracks_builder *builder, const char *title, const char *name,
                      enum timeline_series series, const char *without) {
    struct track_cell *cells = add_line_track(builder, phrase_add(title, " ", name, builder->arena),
                                              series == TIMELINE_CORES ? UNIT_SHARE : UNIT_COUNT);
    for (int i = 0; i < builder->chart.column_count; i++) {
        const struct thing *thing = thing_in(builder, i, name);
        const double *values = thing ? series_of(builder, i, name, series) : NULL;
        if (values && series == TIMELINE_CORES) {
            values = share_of_servers(builder, i, thing, values, thing->capacity.cores);
        }
        cells[i] = values ? one_layer(builder, values, palette_look(i).colour)
                          : (struct track_cell){.absent = without};
    }
}

static void add_servers(struct tracks_builder *builder, const char *name) {
    static const struct legend_entry states[] = {
        {"started", SWATCH_FILL, {.colour = COLOUR_GOOD}},
        {"starting", SWATCH_FILL, {.colour = COLOUR_PARTLY}}};
    struct track_cell *cells =
        add_track(builder, TRACK_STACK, arena_printf(builder->arena, "Servers of %s", name),
                  UNIT_COUNT, (struct legend){G_N_ELEMENTS(states), states});
    for (int i = 0; i < builder->chart.column_count; i++) {
        const struct thing *owner = thing_in(builder, i, name);
        struct layer *layers = ARENA_NEW(builder->arena, struct layer, 2);
        layers[0] = (struct layer){owner ? started_servers(builder, i, owner) : NULL, COLOUR_GOOD};
        layers[1] = (struct layer){series_of(builder, i, name, TIMELINE_STARTING), COLOUR_PARTLY};
        cells[i] = (struct track_cell){.absent = owner ? NULL : "no data",
                                       .layer_count = layers[1].values ? 2 : owner != NULL,
                                       .layers = layers};
    }
}

static const unsigned server_colours[TIMELINE_NAMED_SERVERS + 1] = {
    COLOUR_LATE, COLOUR_PARTLY, COLOUR_REFUSED, COLOUR_BAD, COLOUR_FAINT};

/* A layer for each of the first servers, and one for the rest. `seen` notes which were ever out. */
static struct track_cell servers_out(const struct tracks_builder *builder, int column,
                                     const char *name, bool *seen) {
    int bins = builder->chart.bin_count;
    const double *all = series_of(builder, column, name, TIMELINE_OUT);
    if (!all) {
        return (struct track_cell){.absent = "no ejection or check"};
    }
    double *rest = arena_copy(builder->arena, all, bins, sizeof *all);
    struct layer *layers = ARENA_NEW(builder->arena, struct layer, TIMELINE_NAMED_SERVERS + 1);
    struct track_cell cell = {.layers = layers};
    for (int i = 0; i <= TIMELINE_NAMED_SERVERS; i++) {
        bool is_named = i < TIMELINE_NAMED_SERVERS;
        const double *values =
            is_named ? series_of(builder, column, name, TIMELINE_FIRST_OUT + i) : rest;
        for (int bin = 0; values && bin < bins; bin++) {
            seen[i] |= values[bin] > 1e-4;
            rest[bin] -= is_named ? fmin(values[bin], rest[bin]) : 0;
        }
        if (values) {
            layers[cell.layer_count++] = (struct layer){values, server_colours[i]};
        }
    }
    return cell;
}

static void add_servers_out(struct tracks_builder *builder, const char *name) {
    struct arena *arena = builder->arena;
    struct track_cell *cells =
        add_track(builder, TRACK_STACK, arena_printf(arena, "Servers of %s taken out", name),
                  UNIT_COUNT, (struct legend){0});
    bool seen[TIMELINE_NAMED_SERVERS + 1] = {0};
    for (int i = 0; i < builder->chart.column_count; i++) {
        cells[i] = servers_out(builder, i, name, seen);
    }
    for (int i = 0; i <= TIMELINE_NAMED_SERVERS; i++) {
        if (seen[i]) {
            legend_add_fill(&builder->tracks[builder->chart.track_count - 1].legend, arena,
                            i < TIMELINE_NAMED_SERVERS ? arena_printf(arena, "server %d", i + 1)
                                                       : "others",
                            server_colours[i]);
        }
    }
}

static void add_cache(struct tracks_builder *builder, const char *name) {
    static const struct stack_part parts[] = {
        {"hit", .series = TIMELINE_HITS, .colour = COLOUR_GOOD},
        {"miss", .series = TIMELINE_MISSES, .colour = COLOUR_DATA}};
    add_stack(builder, arena_printf(builder->arena, "Reads of cache %s", name), name,
              (struct parts){G_N_ELEMENTS(parts), parts}, UNIT_SHARE);
}

/* The value that the series has in every bin of every column; NaN if there is no such value. */
static double constant_of(const struct tracks_builder *builder, const char *name,
                          enum timeline_series series) {
    double least = INFINITY, most = -INFINITY;
    for (int column = 0; column < builder->chart.column_count; column++) {
        const double *values = series_of(builder, column, name, series);
        if (!values) {
            return NAN;
        }
        for (int bin = 0; bin < builder->chart.bin_count; bin++) {
            least = fmin(least, values[bin]);
            most = fmax(most, values[bin]);
        }
    }
    return fabs(most - least) < 1e-6 ? most : NAN;
}

void add_capacity_tracks(struct tracks_builder *builder) {
    const char *name = NULL;
    if ((name = choose_thing(builder, TIMELINE_CORES))) {
        add_lines(builder, "Cores busy in", name, TIMELINE_CORES, "unlimited cores");
    }
    if ((name = choose_thing(builder, TIMELINE_STARTED))) {
        add_servers(builder, name);
        double servers = constant_of(builder, name, TIMELINE_STARTED);
        if (!isnan(servers) && constant_of(builder, name, TIMELINE_STARTING) == 0) {
            drop_track(builder, arena_printf(builder->arena, "; %s keeps its %s", name,
                                             notation_counted((int)lround(servers), "server",
                                                              builder->arena)));
        }
    }
    if ((name = choose_thing(builder, TIMELINE_OUT))) {
        add_servers_out(builder, name);
    }
    /* A limit that never moved has nothing to show. */
    if ((name = choose_thing(builder, TIMELINE_LIMIT)) &&
        isnan(constant_of(builder, name, TIMELINE_LIMIT))) {
        add_lines(builder, "Adaptive limit on calls to", name, TIMELINE_LIMIT, "none");
    }
    if ((name = choose_thing(builder, TIMELINE_MISSES))) {
        add_cache(builder, name);
    }
}
