#include "plots/replay_figure.h"

#include <math.h>

#include "lab/figures/notation.h"
#include "lab/import/log_reader.h"
#include "lab/spec/arrays.h"
#include "plots/tracks.h"

enum {
    MOST_BINS = 120,
    CALLS_PER_BIN = 12, /* with fewer, chance hides the pattern */
    STRIP_STEPS = 1500, /* finer than a pixel, so that a million transitions are not all drawn */
};

/* Blue, as it lies against red, from which not everyone can tell green. */
enum { COLOUR_SPARED = 0x3f8fd0 };

static const struct {
    const char *label;
    unsigned colour;
} fate_looks[FATE_COUNT] = {
    [FATE_FAILURE_ALLOWED] = {"failure let through", COLOUR_BAD},
    [FATE_FAILURE_SPARED] = {"failure spared", COLOUR_SPARED},
    [FATE_SUCCESS_REFUSED] = {"success refused", COLOUR_REFUSED},
    [FATE_SUCCESS_CUT_SHORT] = {"success cut short", COLOUR_WORST},
    [FATE_SUCCESS_ALLOWED] = {"success let through", COLOUR_GOOD},
};

static struct track calls_track(const struct tracks_chart *chart, const struct call_log *log,
                                const struct replay *replay, struct arena *arena) {
    double width = (chart->to - chart->from) / chart->bin_count;
    double *rates = ARENA_NEW(arena, double, FATE_COUNT * chart->bin_count);
    for (int i = 0; i < log->count; i++) {
        int bin = (int)((time_seconds(log->calls[i].start) - chart->from) / width);
        rates[replay->fates[i] * chart->bin_count + MIN(bin, chart->bin_count - 1)] += 1 / width;
    }
    struct track_cell *cell = ARENA_NEW(arena, struct track_cell, 1);
    for (int fate = 0; fate < FATE_COUNT; fate++) {
        APPEND(arena, cell->layers, cell->layer_count,
               {rates + fate * chart->bin_count, fate_looks[fate].colour});
    }
    const char *title =
        arena_printf(arena, "%s: failures spared %s, successes refused %s", replay->name,
                     notation_value(UNIT_COUNT, replay->totals[FATE_FAILURE_SPARED], arena),
                     notation_value(UNIT_COUNT, replay->totals[FATE_SUCCESS_REFUSED], arena));
    return (struct track){TRACK_STACK, title, .unit = UNIT_PER_SECOND, .cells = cell};
}

/* Spells of one state that are less than a step apart become one span. */
static void add_spans(const struct tracks_chart *chart, const struct replay *replay,
                      enum halfopen_state state, struct span_list *list, struct arena *arena) {
    double step = (chart->to - chart->from) / STRIP_STEPS;
    struct shaded_span *last = NULL;
    for (unsigned i = 0; i < replay->transitions->len; i++) {
        if (replay_transition(replay, i)->to != state) {
            continue;
        }
        double from = time_seconds(replay_transition(replay, i)->at);
        double to = i + 1 < replay->transitions->len
                        ? time_seconds(replay_transition(replay, i + 1)->at)
                        : chart->to;
        if (!last || from - last->to >= step) {
            APPEND(arena, list->spans, list->count,
                   {from, to, state == HALFOPEN_OPEN ? COLOUR_DATA : COLOUR_PARTLY});
            last = (struct shaded_span *)&list->spans[list->count - 1];
        }
        last->to = to;
    }
}

static struct track circuit_track(const struct tracks_chart *chart, const struct replay *replay,
                                  struct arena *arena) {
    struct track_cell *cell = ARENA_NEW(arena, struct track_cell, 1);
    add_spans(chart, replay, HALFOPEN_HALF_OPEN, &cell->states, arena);
    add_spans(chart, replay, HALFOPEN_OPEN, &cell->states, arena);
    double step = (chart->to - chart->from) / STRIP_STEPS;
    for (unsigned i = 0; i < replay->probes->len; i++) {
        double at = time_seconds(g_array_index(replay->probes, sim_time, i));
        if (cell->event_count == 0 || at - cell->events[cell->event_count - 1] >= step) {
            APPEND(arena, cell->events, cell->event_count, at);
        }
    }
    return (struct track){TRACK_STRIP, "Circuit", circuit_legend, .cells = cell};
}

static struct legend fate_legend(const struct replay *replays, int count, struct arena *arena) {
    struct legend legend = {0};
    for (int fate = 0; fate < FATE_COUNT; fate++) {
        if (fate != FATE_SUCCESS_CUT_SHORT || replays_cut_short(replays, count)) {
            legend_add_fill(&legend, arena, fate_looks[fate].label, fate_looks[fate].colour);
        }
    }
    return legend;
}

static const char *headline(const struct replay *replays, int count, struct arena *arena) {
    if (count > 1) {
        return arena_printf(arena, "What %d breakers would have done to the same calls", count);
    }
    double spared = replay_share_spared(replays);
    double refused = replay_share_refused(replays);
    if (replays->opens == 0) {
        return arena_printf(arena, "%s would never have opened", replays->name);
    }
    if (isnan(spared) || isnan(refused)) {
        return arena_printf(arena, "%s would have refused %s of the calls", replays->name,
                            notation_value(UNIT_SHARE, isnan(spared) ? refused : spared, arena));
    }
    return arena_printf(arena,
                        "%s would have spared %s of the failures and refused %s of the successes",
                        replays->name, notation_value(UNIT_SHARE, spared, arena),
                        notation_value(UNIT_SHARE, refused, arena));
}

struct figure replay_figure(const char *log_name, const struct call_log *log,
                            const struct replay *replays, int count, struct arena *arena) {
    struct tracks_chart *chart = ARENA_NEW(arena, struct tracks_chart, 1);
    char date[LOG_DATE_SIZE];
    *chart = (struct tracks_chart){
        .from = floor(time_seconds(log->calls[0].start)),
        .bin_count = CLAMP(log->count / CALLS_PER_BIN, CALLS_PER_BIN, MOST_BINS),
        .legend = fate_legend(replays, count, arena),
        .column_count = 1,
        .columns = ARENA_NEW(arena, struct track_column, 1),
        .axis_title = log->dated ? arena_printf(arena, "Time since %s", call_log_date(log, 0, date))
                                 : "Time in the log",
    };
    chart->to = fmax(chart->from + 1, time_seconds(replay_end(log)));
    for (int i = 0; i < count; i++) {
        APPEND(arena, chart->tracks, chart->track_count,
               calls_track(chart, log, &replays[i], arena));
        APPEND(arena, chart->tracks, chart->track_count, circuit_track(chart, &replays[i], arena));
    }
    return (struct figure){
        .name = "replay",
        .title = headline(replays, count, arena),
        .subtitle = arena_printf(arena, "The calls in %s, by when they began", log_name),
        .note = "Each call keeps its logged outcome. In life, refused calls would have changed the "
                "load on the provider and on its callers.",
        .draw = tracks_draw,
        .chart = chart,
    };
}
