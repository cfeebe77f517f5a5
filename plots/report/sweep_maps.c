#include "plots/heat.h"
#include "plots/report/sweep.h"

/* Settings that would make more maps than this are held at the best point's values. */
enum { MOST_MAPS = 30, MAPS_FOR_ONE_FIGURE = 4 };

struct arrangement {
    int columns, rows; /* settings */
    bool *varies;      /* for each setting: along a side, or from map to map */
    bool *not_faceted;
    int map_count, maps_in_a_run;
};

/* The setting with the most values that is not yet placed, the first of equals; or -1. */
static int largest_left(const struct grid *grid, const bool *placed, int most_values) {
    int largest = -1;
    for (int i = 0; i < grid->setting_count; i++) {
        int count = grid->settings[i].axis.count;
        if (!placed[i] && count > 1 && count <= most_values &&
            (largest < 0 || count > grid->settings[largest].axis.count)) {
            largest = i;
        }
    }
    return largest;
}

static struct arrangement arrange(const struct grid *grid, struct arena *arena) {
    struct arrangement maps = {.varies = ARENA_NEW(arena, bool, grid->setting_count),
                               .not_faceted = ARENA_NEW(arena, bool, grid->setting_count),
                               .rows = -1,
                               .map_count = 1,
                               .maps_in_a_run = 1};
    maps.columns = largest_left(grid, maps.varies, INT_MAX);
    if (maps.columns >= 0) {
        maps.varies[maps.columns] = true;
        maps.rows = largest_left(grid, maps.varies, INT_MAX);
    }
    if (maps.rows < 0) {
        return maps;
    }
    maps.varies[maps.rows] = true;
    if (!grid->settings[maps.columns].axis.numbers && grid->settings[maps.rows].axis.numbers) {
        int named = maps.columns; /* names have more room beside a row than under a column */
        maps.columns = maps.rows;
        maps.rows = named;
    }
    for (int next; (next = largest_left(grid, maps.varies, MOST_MAPS / maps.map_count)) >= 0;) {
        maps.varies[next] = true;
        maps.map_count *= grid->settings[next].axis.count;
    }
    for (int i = 0; i < grid->setting_count; i++) {
        maps.not_faceted[i] = !maps.varies[i] || i == maps.columns || i == maps.rows;
        maps.maps_in_a_run =
            maps.not_faceted[i] ? maps.maps_in_a_run : grid->settings[i].axis.count;
    }
    return maps;
}

/* Sets the place's faceted settings. Returns whether base has those values too. */
static bool place_of_map(const struct grid *grid, const struct arrangement *maps, int map,
                         int *place) {
    bool has_base = true;
    for (int i = grid->setting_count - 1; i >= 0; i--) {
        const struct setting_axis *axis = &grid->settings[i].axis;
        if (!maps->not_faceted[i]) {
            place[i] = map % axis->count;
            map /= axis->count;
        }
        has_base = has_base && (i == maps->columns || i == maps->rows || axis->base == place[i]);
    }
    return has_base;
}

static struct heat_chart chart_of(const struct sweep_view *view, const struct arrangement *maps) {
    const struct grid *grid = view->grid;
    struct arena *arena = view->draft->arena;
    struct heat_chart chart = {view_legend(view, false, COLOUR_MUTED),
                               grid->settings[maps->columns].axis,
                               grid->settings[maps->rows].axis,
                               maps->map_count,
                               .maps_in_a_run = maps->maps_in_a_run,
                               .base_map = -1,
                               .best = -1};
    int size = chart.columns.count * chart.rows.count, cells = size * chart.map_count;
    const char **titles = ARENA_NEW(arena, const char *, chart.map_count);
    bool *failing = ARENA_NEW(arena, bool, cells);
    double *values = ARENA_NEW(arena, double, view->shown.count *cells);
    bool *at_least = ARENA_NEW(arena, bool, view->shown.count *cells);
    int *place = arena_copy(arena, grid->anchor, grid->setting_count, sizeof *place);
    for (int cell = 0; cell < cells; cell++) {
        int map = cell / size;
        if (cell % size == 0) {
            chart.base_map = place_of_map(grid, maps, map, place) ? map : chart.base_map;
            titles[map] = view_settings(view, place, maps->not_faceted);
        }
        place[maps->columns] = cell % chart.columns.count;
        place[maps->rows] = cell % size / chart.columns.count;
        const struct point_result *point = grid_point(grid, place, arena);
        failing[cell] = point->verdict != VERDICT_PASSED;
        chart.best = point - grid->results->points == view->draft->focus.best ? cell : chart.best;
        for (int i = 0; i < view->shown.count; i++) {
            values[i * cells + cell] = view_figure(view, point, i).value;
            at_least[i * cells + cell] = view_figure(view, point, i).at_least;
        }
    }
    struct heat_measure *measures = ARENA_NEW(arena, struct heat_measure, view->shown.count);
    for (int i = 0; i < view->shown.count; i++) {
        measures[i] = (struct heat_measure){
            capitalised(view_title(view, i), arena), notation_unit(view->shown.metrics[i]),
            &values[i * cells], view_figure(view, grid->results->points, i).value,
            &at_least[i * cells]};
    }
    chart.map_titles = chart.map_count > 1 ? titles : NULL;
    chart.failing = failing;
    chart.measures = measures;
    return chart;
}

/* The range of the first measure that the settings move. */
static const char *title_of(const struct sweep_view *view, const struct heat_chart *chart,
                            int first) {
    struct arena *arena = view->draft->arena;
    for (int i = 0; i < chart->measure_count; i++) {
        const struct heat_measure *measure = &chart->measures[i];
        struct extremes found = NO_EXTREMES;
        for (int cell = 0; cell < chart->map_count * chart->columns.count * chart->rows.count;
             cell++) {
            struct interval own = {measure->values[cell], NAN, NAN, measure->at_least[cell]};
            extremes_add(&found, own, measure->unit, NULL);
        }
        if (found.differ) {
            const char *metric = view->shown.metrics[first + i];
            return arena_printf(
                arena, "The settings put %s anywhere from %s to %s", view_title(view, first + i),
                metric_figure(metric, found.low, arena), metric_figure(metric, found.high, arena));
        }
    }
    return "Does any combination of settings stand out?";
}

void sweep_add_maps(const struct sweep_view *view) {
    struct arena *arena = view->draft->arena;
    struct arrangement maps = arrange(view->grid, arena);
    if (maps.rows < 0) {
        return;
    }
    struct heat_chart chart = chart_of(view, &maps);
    const char *held = view_settings(view, view->grid->anchor, maps.varies);
    const char *subtitle = "Each cell is one point of the sweep, and darker is more.";
    chart.measure_count = maps.map_count <= MAPS_FOR_ONE_FIGURE ? view->shown.count : 2;
    for (int first = 0; first < view->shown.count; first += chart.measure_count) {
        struct figure figure = {
            first ? "sweep-map-calls" : "sweep-map",
            title_of(view, &chart, first),
            held ? arena_printf(arena, "%s Held as at %s: %s.", subtitle, view_anchor(view), held)
                 : subtitle,
            view_note(view, "The dot on each colour key is base's figure. Where base's settings "
                            "lie on a map, they "
                            "are marked there too."),
            heat_draw,
            &chart};
        draft_add_figure(view->draft, view_condition(view), figure, sizeof chart);
        chart.measures += chart.measure_count;
    }
}
