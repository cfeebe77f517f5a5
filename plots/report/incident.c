#include <math.h>

#include "lab/spec/arrays.h"
#include "plots/report/incident_capacity.h"
#include "plots/report/sections.h"
#include "plots/report/track_builder.h"

enum { SHADES = 8 };

static void add_subject(struct tracks_builder *builder, const char *name) {
    struct track_cell *cells =
        add_line_track(builder, arena_printf(builder->arena, "%s p95 latency", name), UNIT_SECONDS);
    for (int i = 0; i < builder->chart.column_count; i++) {
        cells[i] =
            one_layer(builder, series_of(builder, i, name, TIMELINE_P95), palette_look(i).colour);
    }
    bool has_data = !cells[0].absent;
    if (!add_stack(builder, arena_printf(builder->arena, "%s outcomes", name), name,
                   parts_of_ending(scene_thing(builder->scene, name)), UNIT_SHARE)) {
        drop_track(builder, has_data ? ", with 100% success throughout" : "");
    }
}

/* That pool or provider, or without one the pool that runs the lead subject, which a variant may
 * have moved. */
static const struct thing *lead_pool(const struct tracks_builder *builder, int column,
                                     const char *named) {
    const struct scenario *scenario = builder->scene->members[column].setup.scenario;
    if (named) {
        return thing_named(scenario, named);
    }
    const struct thing *lead = thing_named(scenario, builder->scene->subjects.names[0]);
    return lead ? pool_of(scenario, lead) : NULL;
}

/* Its busy workers, and its queue if anything waited. Returns whether it did. */
static bool add_pool(struct tracks_builder *builder, const char *named) {
    const struct thing *first = NULL;
    for (int i = 0; !first && i < builder->chart.column_count; i++) {
        first = lead_pool(builder, i, named);
    }
    if (!first) {
        return false;
    }
    bool limited = true;
    const char *name =
        first->kind == THING_POOL ? arena_printf(builder->arena, "pool %s", first->name) : named;
    for (int i = 0; i < builder->chart.column_count; i++) {
        const struct thing *pool = lead_pool(builder, i, named);
        limited = limited && pool && pool->capacity.workers != UNLIMITED;
        if (pool && g_strcmp0(pool->name, first->name) != 0) {
            name = arena_printf(builder->arena, "the pool that runs %s",
                                builder->scene->subjects.names[0]);
        }
    }
    struct track_cell *busy =
        add_line_track(builder, arena_printf(builder->arena, "Workers busy in %s", name),
                       limited ? UNIT_SHARE : UNIT_COUNT);
    struct track_cell *waiting =
        add_line_track(builder, arena_printf(builder->arena, "Peak queue in %s", name), UNIT_COUNT);
    bool any_waited = false;
    for (int i = 0; i < builder->chart.column_count; i++) {
        const struct thing *pool = lead_pool(builder, i, named);
        unsigned colour = palette_look(i).colour;
        const double *workers = pool ? series_of(builder, i, pool->name, TIMELINE_BUSY) : NULL;
        if (workers && limited) {
            workers = share_of_servers(builder, i, pool, workers, pool->capacity.workers);
        }
        busy[i] = one_layer(builder, workers, colour);
        waiting[i] = one_layer(
            builder, pool ? series_of(builder, i, pool->name, TIMELINE_BACKLOG) : NULL, colour);
        for (int bin = 0; !waiting[i].absent && bin < builder->chart.bin_count; bin++) {
            any_waited = any_waited || waiting[i].layers->values[bin] > 0;
        }
    }
    if (!any_waited) {
        drop_track(builder, ", with nothing waiting");
    }
    return any_waited;
}

static bool is_under_fault(const struct tracks_chart *chart, int column, int bin) {
    double at = bin_time(chart, bin + 0.5);
    struct span_list shaded = chart->columns[column].shaded;
    for (int i = 0; i < shaded.count; i++) {
        if (shaded.spans[i].colour == COLOUR_FAULT && shaded.spans[i].from <= at &&
            at < shaded.spans[i].to) {
            return true;
        }
    }
    return false;
}

/* How far a queue rose above its usual length, since some always hold what came between two polls.
 * A rise under a fault counts threefold: afterwards the same backlog only moves on to other queues.
 */
static double queue_rise(const struct tracks_builder *builder, int column, const char *name) {
    const double *waiting = series_of(builder, column, name, TIMELINE_BACKLOG);
    double least = INFINITY, most = 0;
    for (int bin = 0; waiting && bin < builder->chart.bin_count; bin++) {
        least = fmin(least, waiting[bin]);
    }
    /* Not all of its lowest is usual, for one that was long from the start has filled too. */
    double usual = 0.75 * least;
    for (int bin = 0; waiting && bin < builder->chart.bin_count; bin++) {
        most = fmax(most, (waiting[bin] - usual) *
                              (is_under_fault(&builder->chart, column, bin) ? 3 : 1));
    }
    return most;
}

/* Of the pools and providers that the lead subject comes to use, the one whose queue filled most
 * in any column. Null if that is its own pool, or if nothing waited. A queue that it does not
 * wait for, such as a job's, counts `aside` times its rise. */
static const char *fullest_queue(const struct tracks_builder *builder, double aside) {
    const char *fullest = NULL;
    double most = 0;
    for (int column = 0; column < builder->chart.column_count; column++) {
        const struct scenario *scenario = builder->scene->members[column].setup.scenario;
        const struct thing *lead = thing_in(builder, column, builder->scene->subjects.names[0]);
        const bool *used = things_reached(scenario, lead, LINKS_OF_USE, builder->arena);
        const bool *awaited =
            things_reached(scenario, lead, LINK_WAITS | LINK_RUNS_ON, builder->arena);
        for (int i = 0; i < scenario->thing_count; i++) {
            const struct thing *thing = &scenario->things[i];
            double rise = used[i] ? queue_rise(builder, column, thing->name) : 0;
            rise *= awaited[i] ? 1 : aside;
            if (rise > most) {
                most = rise;
                fullest = thing == lead_pool(builder, column, NULL) ? NULL : thing->name;
            }
        }
    }
    return fullest;
}

static double fine_time(const struct tracks_builder *builder, double bin) {
    const struct tracks_chart *chart = &builder->chart;
    return chart->from + (chart->to - chart->from) * bin / TIMELINE_FINE_BINS;
}

/* Runs of one colour; `ground` needs none. */
static struct span_list spans_of(const struct tracks_builder *builder, const unsigned *colours,
                                 unsigned ground) {
    struct span_list list = {0};
    for (int first = 0, end = 1; end <= TIMELINE_FINE_BINS; end++) {
        if (end < TIMELINE_FINE_BINS && colours[end] == colours[first]) {
            continue;
        }
        if (colours[first] != ground) {
            APPEND(builder->arena, list.spans, list.count,
                   {fine_time(builder, first), fine_time(builder, end), colours[first]});
        }
        first = end;
    }
    return list;
}

static const double *store_faults(const struct tracks_builder *builder, int column,
                                  const char *name) {
    const struct scenario *scenario = builder->scene->members[column].setup.scenario;
    const struct thing *thing = thing_named(scenario, name);
    int store = thing && thing->policy.breaker ? thing->policy.breaker->store : NO_THING;
    return store == NO_THING
               ? NULL
               : series_of(builder, column, scenario->things[store].name, TIMELINE_FAULT);
}

static struct track_cell strip_of(struct tracks_builder *builder, int column, const char *name) {
    const double *open = series_of(builder, column, name, TIMELINE_OPEN);
    const double *half = series_of(builder, column, name, TIMELINE_HALF_OPEN);
    const double *probes = series_of(builder, column, name, TIMELINE_PROBES);
    if (!open || !half || !probes) {
        return (struct track_cell){.absent = "no breaker"};
    }
    const double *stand_ins = series_of(builder, column, name, TIMELINE_STAND_INS_OPEN);
    const double *store_down = store_faults(builder, column, name);
    unsigned colours[TIMELINE_FINE_BINS];
    struct track_cell cell = {0};
    for (int bin = 0; bin < TIMELINE_FINE_BINS; bin++) {
        /* A stand-in is asked only while the store is down, and keeps its state until the next
         * time. */
        bool stands_in = stand_ins && store_down && store_down[bin] > 0 && stand_ins[bin] > 0;
        builder->has_stand_ins |= stands_in;
        double share = stands_in ? stand_ins[bin] : open[bin] + half[bin];
        share = fmin(1, fmax(0, ceil(share * SHADES - 1e-3) / SHADES));
        colours[bin] =
            palette_mix(COLOUR_GRID, half[bin] > open[bin] ? COLOUR_PARTLY : COLOUR_DATA, share);
        if (probes[bin] > 0) {
            APPEND(builder->arena, cell.events, cell.event_count, fine_time(builder, bin + 0.5));
        }
    }
    cell.states = spans_of(builder, colours, COLOUR_GRID);
    return cell;
}

static void add_breaker(struct tracks_builder *builder, const char *name) {
    struct track_cell *cells =
        add_track(builder, TRACK_STRIP, arena_printf(builder->arena, "%s breaker", name),
                  UNIT_COUNT, circuit_legend);
    bool any = false;
    for (int i = 0; i < builder->chart.column_count; i++) {
        cells[i] = strip_of(builder, i, name);
        any = any || !cells[i].absent;
        const struct thing *thing = thing_in(builder, i, name);
        builder->has_many_circuits |=
            thing && thing->policy.breaker && thing->policy.breaker->scope != SCOPE_SHARED;
    }
    builder->chart.track_count -= !any;
}

/* `seen` notes whether any fault of the scene's own, and any other, was shaded. */
static struct span_list faults_of(const struct tracks_builder *builder, int column, bool seen[2]) {
    const struct scenario *scenario = builder->scene->members[column].setup.scenario;
    unsigned colours[TIMELINE_FINE_BINS] = {0};
    for (int i = 0; i < scenario->thing_count; i++) {
        const char *name = scenario->things[i].name;
        const double *shares = series_of(builder, column, name, TIMELINE_FAULT);
        bool other = g_strcmp0(name, builder->scene->faulty) != 0;
        for (int bin = 0; shares && bin < TIMELINE_FINE_BINS; bin++) {
            if (shares[bin] > 0 && colours[bin] != COLOUR_FAULT) {
                colours[bin] = other ? COLOUR_OTHER_FAULT : COLOUR_FAULT;
            }
        }
    }
    for (int bin = 0; bin < TIMELINE_FINE_BINS; bin++) {
        seen[0] = seen[0] || colours[bin] == COLOUR_FAULT;
        seen[1] = seen[1] || colours[bin] == COLOUR_OTHER_FAULT;
    }
    return spans_of(builder, colours, 0);
}

/* Returns whether the scene's own fault is in view. */
static bool add_columns(struct tracks_builder *builder) {
    const struct scene *scene = builder->scene;
    struct track_column *columns =
        ARENA_NEW(builder->arena, struct track_column, scene->member_count);
    bool seen[2] = {false};
    for (int i = 0; i < scene->member_count; i++) {
        columns[i] = (struct track_column){scene->member_count > 1 ? scene->members[i].label : NULL,
                                           palette_look(i).colour, faults_of(builder, i, seen)};
    }
    builder->chart.columns = columns;
    builder->chart.column_count = scene->member_count;
    if (seen[0]) {
        legend_add_fill(&builder->chart.legend, builder->arena,
                        arena_printf(builder->arena, "fault in %s", scene->faulty), COLOUR_FAULT);
    }
    if (seen[1]) {
        legend_add_fill(&builder->chart.legend, builder->arena, "fault elsewhere",
                        COLOUR_OTHER_FAULT);
    }
    return seen[0];
}

static bool is_checked(const struct report_draft *draft, const struct scene *scene,
                       const char *name) {
    bool checked = false;
    for (int i = 0; i < draft->results->check_count; i++) {
        const struct check_result *check = &draft->results->checks[i];
        checked = checked || (scene_has_check(scene, draft->results, check) &&
                              g_strcmp0(metric_thing(check->metric, draft->arena), name) == 0);
    }
    return checked;
}

static void add_tracks(const struct report_draft *draft, struct tracks_builder *builder) {
    const struct scene *scene = builder->scene;
    for (int i = 0; i < MIN(scene->subjects.count, 2); i++) {
        if (i == 0 || is_checked(draft, scene, scene->subjects.names[i])) {
            add_subject(builder, scene->subjects.names[i]);
        }
    }
    const char *fullest = fullest_queue(builder, 1);
    int before = builder->chart.track_count;
    if (!add_pool(builder, NULL) && fullest) {
        builder->chart.track_count = before;
    }
    if (fullest) {
        add_pool(builder, fullest);
    }
    add_capacity_tracks(builder);
    for (int i = 0; i < MIN(scene->callees.count, 2); i++) {
        const char *name = scene->callees.names[i];
        if (i == 0 ||
            (scene_thing(scene, name)->kind == THING_PROVIDER && is_checked(draft, scene, name))) {
            add_stack(builder, arena_printf(builder->arena, "Calls to %s", name), name,
                      parts_of_calls, UNIT_PER_SECOND);
            add_breaker(builder, name);
            if (scene_thing(scene, name)->kind == THING_PROVIDER && g_strcmp0(name, fullest) != 0 &&
                series_of(builder, 0, name, TIMELINE_BUSY)) {
                add_pool(builder, name);
            }
        }
    }
}

/* The lead subject, the queue that filled and the breaker. */
static void add_main_tracks(struct tracks_builder *builder) {
    add_subject(builder, builder->scene->subjects.names[0]);
    int before = builder->chart.track_count;
    bool waited = add_pool(builder, fullest_queue(builder, 0.1));
    if (waited) {
        builder->tracks[before] = builder->tracks[before + 1];
    }
    builder->chart.track_count = before + waited;
    if (builder->scene->callees.count) {
        add_breaker(builder, builder->scene->callees.names[0]);
    }
}

static const char *title_of(const struct scene *scene, bool has_fault, struct arena *arena) {
    const char *name = scene->subjects.names[0];
    if (!has_fault) {
        return arena_printf(arena, "How does %s fare over a typical run?", name);
    }
    return arena_printf(arena, "What happens to %s when %s falters?", name, scene->faulty);
}

static void add_incident(const struct report_draft *draft, const struct scene *scene,
                         json_t *stored, bool in_brief) {
    struct arena *arena = draft->arena;
    struct incident incident = incident_read(stored);
    struct tracks_builder builder = {arena, scene, incident.timelines,
                                     .tracks = ARENA_NEW(arena, struct track, MOST_TRACKS)};
    builder.chart = (struct tracks_chart){
        time_seconds(incident.window.from), time_seconds(incident.window.to),
        incident.window.bin_count, .tracks = builder.tracks, .axis_title = "Time into the run"};
    sim_time bin = (incident.window.to - incident.window.from) / incident.window.bin_count;
    builder.bin_seconds = time_seconds(bin);
    bool has_fault = add_columns(&builder);
    if (in_brief) {
        add_main_tracks(&builder);
    } else {
        add_tracks(draft, &builder);
    }
    const char *scales = scene->of_conditions
                             ? ", on the same scales for each condition"
                             : ". Each variant meets the same users and faults, on the same scales";
    const char *note = arena_printf(
        arena, "%s%s%s%s", incident.rule,
        in_brief ? ""
                 : " Requests count when they arrived, and calls when they were sent or refused. "
                   "A gap means that there was nothing to measure.",
        builder.has_many_circuits ? " A paler strip means that only some of the circuits were open."
                                  : "",
        builder.has_stand_ins
            ? " While a breaker's store is down, the strip shows the servers' own."
            : "");
    struct figure figure = {in_brief ? "summary" : "incident",
                            title_of(scene, has_fault, arena),
                            arena_printf(arena, "One replication in steps of %s%s.",
                                         format_time(bin, arena),
                                         scene->member_count > 1 ? scales : ""),
                            note,
                            tracks_draw,
                            &builder.chart};
    /* The summary's file has one name, whatever its condition. */
    if (in_brief && scene->condition) {
        figure.subtitle = arena_printf(arena, "Under “%s”. %s", scene->condition, figure.subtitle);
    }
    draft_add_figure(draft, in_brief ? NULL : scene->condition, figure, sizeof builder.chart);
}

void incident_add_brief(const struct report_draft *draft, const json_t *incidents, int scene) {
    if (scene < (int)json_array_size(incidents)) {
        add_incident(draft, &draft->focus.scenes[scene], json_array_get(incidents, scene), true);
    }
}

void section_incident(const struct report_draft *draft, const json_t *incidents) {
    for (int i = 0; i < MIN(draft->focus.scene_count, (int)json_array_size(incidents)); i++) {
        const struct scene *scene = &draft->focus.scenes[i];
        if (i == 0) {
            document_say(draft->document, BLOCK_SECTION, scene->faulty ? "Incident" : "Timeline");
        }
        add_incident(draft, scene, json_array_get(incidents, i), false);
    }
}
