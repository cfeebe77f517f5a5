#include "plots/report/sweep.h"

#include <string.h>

#include "lab/spec/arrays.h"
#include "lab/spec/caps.h"
#include "plots/lines.h"

enum { MOST_LINES = 8 };

struct interval view_figure(const struct sweep_view *view, const struct point_result *point,
                            int metric) {
    return cell_figure(&point->cells[view->condition], view->shown.metrics[metric]);
}

const char *view_title(const struct sweep_view *view, int metric) {
    const struct scene *scene = focus_scene(&view->draft->focus, view->condition);
    return metric_words(view->shown.metrics[metric], scene->members[0].setup.scenario,
                        view->draft->arena);
}

const char *view_condition(const struct sweep_view *view) {
    const struct results *results = view->draft->results;
    return results->condition_count > 1 ? results->conditions[view->condition] : NULL;
}

const char *view_anchor(const struct sweep_view *view) {
    return view->draft->focus.best < 0 ? "the first point" : "the best point";
}

const char *view_note(const struct sweep_view *view, const char *note) {
    const struct report_draft *draft = view->draft;
    if (draft->focus.best < 0) {
        return note;
    }
    return arena_printf(draft->arena, "%s Points are ranked %sby %s.", note,
                        draft->results->check_count ? "by the checks, and then " : "",
                        objective_words(draft));
}

static void add_cross(struct legend *legend, const struct sweep_view *view, unsigned cross_colour) {
    const struct results *results = view->draft->results;
    bool failing = false;
    for (int i = view->draft->focus.named_count; i < results->point_count; i++) {
        failing = failing || results->points[i].verdict != VERDICT_PASSED;
    }
    if (failing) {
        legend_add_symbol(legend, view->draft->arena,
                          view_condition(view) ? "would not pass every check under every condition"
                                               : "would not pass every check",
                          SYMBOL_CROSS, cross_colour);
    }
}

struct legend view_legend(const struct sweep_view *view, bool base_is_line, unsigned cross_colour) {
    struct arena *arena = view->draft->arena;
    struct legend legend = {0};
    APPEND(arena, legend.entries, legend.count,
           {"base",
            base_is_line ? SWATCH_LINE : SWATCH_SYMBOL,
            {palette_look(0).colour, DASH_LONG, SYMBOL_CIRCLE}});
    if (view->draft->focus.best >= 0) {
        legend_add_symbol(&legend, arena, "best point", SYMBOL_STAR, COLOUR_INK);
    }
    add_cross(&legend, view, cross_colour);
    return legend;
}

static const char *setting_label(const struct experiment *experiment, const char *list, int axis,
                                 const char *value, struct arena *arena) {
    const char *pair = arena_printf(arena, "%s\u00a0%s", grid_short_path(experiment, axis), value);
    return phrase_add(list, ", ", pair, arena);
}

const char *view_settings(const struct sweep_view *view, const int *place, const bool *omitted) {
    const char *text = NULL;
    for (int i = 0; i < view->grid->setting_count; i++) {
        if (!omitted[i]) {
            text = setting_label(view->draft->results->experiment, text, i,
                                 view->grid->settings[i].axis.labels[place[i]], view->draft->arena);
        }
    }
    return text;
}

const char *sweep_point_label(const struct report_draft *draft, int index) {
    if (!draft->focus.has_sweep) {
        return draft->results->points[index].point.name;
    }
    const struct experiment *experiment = draft->results->experiment;
    int64_t number = experiment->point_count - (draft->results->point_count - index);
    struct point point = experiment_point(experiment, number, draft->arena);
    const char *text = NULL;
    for (int i = 0; i < experiment->axis_count; i++) {
        text = setting_label(experiment, text, i,
                             experiment->axes[i].values[point.choices[i]].shown, draft->arena);
    }
    return text;
}

const char *sweep_finding(const struct report_draft *draft) {
    const struct results *results = draft->results;
    struct arena *arena = draft->arena;
    if (draft->focus.best < 0) {
        return NULL;
    }
    int count = results->point_count - draft->focus.named_count, passing = 0, ties = -1;
    const struct point_result *best = &results->points[draft->focus.best];
    for (int i = draft->focus.named_count; i < results->point_count; i++) {
        passing += results->points[i].verdict == VERDICT_PASSED;
        ties += results->points[i].verdict == best->verdict &&
                results->points[i].objective == best->objective;
    }

    const char *tally = "";
    if (results->check_count) {
        tally = arena_printf(arena, ", and %s would pass the checks on base",
                             passing ? notation_value(UNIT_COUNT, passing, arena) : "none");
    }
    return arena_printf(
        arena, "The sweep tried %s%s. The best%s sets %s%s. %s",
        notation_counted(count, "point", arena), tally,
        passing && passing < count ? " of those" : "", sweep_point_label(draft, draft->focus.best),
        ties > 0 ? arena_printf(arena, ", level with %s", notation_counted(ties, "other", arena))
                 : "",
        objective_finding(draft, draft->focus.best));
}

/* Along one setting, with the others as in `through`. Fills in `values[metric][column]`. */
static struct line_setting slice(const struct sweep_view *view, const int *through, int setting,
                                 const struct interval ***values, int column) {
    const struct grid *grid = view->grid;
    struct arena *arena = view->draft->arena;
    int count = grid->settings[setting].axis.count;
    int *place = arena_copy(arena, through, grid->setting_count, sizeof *place);
    bool *failing = ARENA_NEW(arena, bool, count);
    for (int metric = 0; metric < view->shown.count; metric++) {
        struct interval *line = ARENA_NEW(arena, struct interval, count);
        for (place[setting] = 0; place[setting] < count; place[setting]++) {
            const struct point_result *point = grid_point(grid, place, arena);
            line[place[setting]] = view_figure(view, point, metric);
            failing[place[setting]] = point->verdict != VERDICT_PASSED;
        }
        values[metric][column] = line;
    }
    return (struct line_setting){.axis = grid->settings[setting].axis,
                                 .failing = failing,
                                 .best = view->draft->focus.best < 0 ? -1 : grid->anchor[setting]};
}

/* How far the setting moves a metric, with the others as in `through`; 0 unless it clearly does. */
static double effect_of(const struct sweep_view *view, const int *through, int setting,
                        int metric) {
    LOCAL_ARENA(arena);
    const struct grid *grid = view->grid;
    int *place = arena_copy(&arena, through, grid->setting_count, sizeof *place);
    enum metric_unit unit = notation_unit(view->shown.metrics[metric]);
    struct extremes found = NO_EXTREMES;
    for (place[setting] = 0; place[setting] < grid->settings[setting].axis.count;
         place[setting]++) {
        extremes_add(&found, view_figure(view, grid_point(grid, place, &arena), metric), unit,
                     NULL);
    }
    return found.differ ? found.high.value - found.low.value : 0;
}

/* The metrics by how much they tell: first what counts as the lead subject's
 * success, since plain success can hold while every request is late; then the rest in order. */
static int metric_of_rank(const struct sweep_view *view, int rank) {
    const struct scene *scene = focus_scene(&view->draft->focus, view->condition);
    int lead = 0;
    for (int i = view->shown.count - 1; scene->subjects.count && i >= 0; i--) {
        const char *benefit =
            metric_path(scene->subjects.names[0], scene->benefit,
                        metric_suffix(view->shown.metrics[i]), view->draft->arena);
        lead = strcmp(view->shown.metrics[i], benefit) == 0 ? i : lead;
    }
    return rank == 0 ? lead : rank - (rank <= lead);
}

/* Steps through the combinations of all settings but one. False after the last. */
static bool next_place(const struct grid *grid, int *place, int except) {
    for (int i = 0; i < grid->setting_count; i++) {
        if (i != except && ++place[i] < grid->settings[i].axis.count) {
            return true;
        }
        place[i] = 0;
    }
    return false;
}

/* The other settings under which this one does most to the first metric that it moves at all.
 * Null unless that is half as much again as it does at the anchor. */
static const int *where_it_matters(const struct sweep_view *view, int setting) {
    const struct grid *grid = view->grid;
    struct arena *arena = view->draft->arena;
    int *place = ARENA_NEW(arena, int, grid->setting_count);
    for (int rank = 0; rank < view->shown.count; rank++) {
        int metric = metric_of_rank(view, rank);
        const int *found = NULL;
        double most = 1.5 * effect_of(view, grid->anchor, setting, metric);
        do {
            double effect = effect_of(view, place, setting, metric);
            if (effect > most) {
                most = effect;
                found = arena_copy(arena, place, grid->setting_count, sizeof *place);
            }
        } while (next_place(grid, place, setting));
        if (most > 0) {
            return found;
        }
    }
    return NULL;
}

/* Gives a column a second line, if the first hides what its setting can do. */
static bool add_contrast(const struct sweep_view *view, int setting, struct line_setting *settings,
                         const struct interval ***values, int column) {
    const struct grid *grid = view->grid;
    struct arena *arena = view->draft->arena;
    const int *place = where_it_matters(view, setting);
    if (!place) {
        return false;
    }
    int contrast = settings[column].contrast = grid->setting_count + column;
    settings[contrast] = slice(view, place, setting, values, contrast);
    settings[contrast].best = -1;
    bool *omitted = ARENA_NEW(arena, bool, grid->setting_count);
    for (int i = 0; i < grid->setting_count; i++) {
        omitted[i] = i == setting || place[i] == grid->anchor[i];
    }
    settings[column].contrast_label =
        phrase_add("matters most with", " ", view_settings(view, place, omitted), arena);
    return true;
}

/* Without settings so far, but with room for so many lines. `values` is for slice to fill in. */
static struct lines_chart begin_chart(const struct sweep_view *view, int lines, bool with_base,
                                      const struct interval ***values) {
    struct arena *arena = view->draft->arena;
    struct lines_chart chart = {0};
    for (int i = 0; i < view->shown.count; i++) {
        values[i] = ARENA_NEW(arena, const struct interval *, lines);
        double base = with_base ? view_figure(view, view->draft->results->points, i).value : NAN;
        APPEND(arena, chart.measures, chart.measure_count,
               {capitalised(view_title(view, i), arena), notation_unit(view->shown.metrics[i]),
                values[i], base});
    }
    return chart;
}

static struct lines_chart lines_of(const struct sweep_view *view, const bool *drawn) {
    struct arena *arena = view->draft->arena;
    int most = view->grid->setting_count;
    struct line_setting *settings = ARENA_NEW(arena, struct line_setting, 2 * most);
    const struct interval **values[MOST_SWEEP_METRICS];
    struct lines_chart chart = begin_chart(view, 2 * most, true, values);
    chart.legend = view_legend(view, true, COLOUR_BAD);
    chart.settings = settings;
    bool has_contrast = false;
    for (int i = 0; i < most; i++) {
        if (drawn[i]) {
            settings[chart.setting_count] =
                slice(view, view->grid->anchor, i, values, chart.setting_count);
            has_contrast |= add_contrast(view, i, settings, values, chart.setting_count++);
        }
    }
    if (has_contrast) {
        legend_add_line(&chart.legend, arena, "where the setting matters most", LOOK_CONTRAST);
    }
    return chart;
}

/* Names the setting that moves the first measure that any of them clearly moves. */
static const char *lines_title(const struct sweep_view *view, const struct lines_chart *chart) {
    struct arena *arena = view->draft->arena;
    for (int rank = 0; rank < chart->measure_count; rank++) {
        int i = metric_of_rank(view, rank);
        struct interval low = {0}, high = {0};
        int mover = -1;
        for (int j = 0; j < chart->setting_count; j++) {
            struct extremes found = NO_EXTREMES;
            int line = chart->settings[j].contrast ? chart->settings[j].contrast : j;
            for (int k = 0; k < chart->settings[j].axis.count; k++) {
                extremes_add(&found, chart->measures[i].values[line][k], chart->measures[i].unit,
                             NULL);
            }
            if (found.differ && found.high.value - found.low.value > high.value - low.value) {
                mover = j;
                low = found.low;
                high = found.high;
            }
        }
        if (mover >= 0) {
            return arena_printf(
                arena, "%s %s %s between %s and %s", chart->settings[mover].axis.title,
                chart->settings[mover].contrast ? "can move" : "moves", view_title(view, i),
                metric_figure(view->shown.metrics[i], low, arena),
                metric_figure(view->shown.metrics[i], high, arena));
        }
    }
    return arena_printf(arena, "What does %s change?",
                        chart->setting_count > 1 ? "each setting" : chart->settings[0].axis.title);
}

static void add_lines(const struct sweep_view *view, const bool *drawn, const char *name,
                      const char *title) {
    struct arena *arena = view->draft->arena;
    struct lines_chart chart = lines_of(view, drawn);
    bool several = chart.setting_count > 1;
    const char *held =
        view_settings(view, view->grid->anchor,
                      several ? ARENA_NEW(arena, bool, view->grid->setting_count) : drawn);
    const char *subtitle =
        several ? "One setting at a time"
                : arena_printf(arena, "Each value of %s", chart.settings[0].axis.title);
    const char *note =
        view_note(view, "A dot marks base's own setting, where that lies on the axis.");
    struct figure figure = {
        name,
        title ? title : lines_title(view, &chart),
        held ? arena_printf(arena, "%s, with the others as at %s: %s.", subtitle, view_anchor(view),
                            held)
             : arena_printf(arena, "%s.", subtitle),
        phrase_add(view->draft->results->replications > 1 ? "Bands are 95% intervals." : NULL, " ",
                   note, arena),
        lines_draw,
        &chart};
    draft_add_figure(view->draft, view_condition(view), figure, sizeof chart);
}

/* Along one setting, with a line for each value of another. */
static void add_lines_by(const struct sweep_view *view, int along, int by, const char *name,
                         const char *title) {
    const struct grid *grid = view->grid;
    struct arena *arena = view->draft->arena;
    const struct setting_axis *lines = &grid->settings[by].axis;
    int count = MIN(lines->count, MOST_LINES);
    struct look *looks = ARENA_NEW(arena, struct look, count);
    const struct interval **values[MOST_SWEEP_METRICS];
    struct lines_chart chart = begin_chart(view, count, false, values);
    chart.looks = looks;
    int *place = arena_copy(arena, grid->anchor, grid->setting_count, sizeof *place);
    for (int i = 0; i < count; i++) {
        place[by] = i;
        struct line_setting line = slice(view, place, along, values, i);
        line.best = -1;
        APPEND(arena, chart.settings, chart.setting_count, line);
        /* A variant looks as it does in the other charts. */
        int named = results_find_point(view->draft->results, lines->labels[i]);
        looks[i] = palette_look(strcmp(lines->title, VARIANT_AXIS) == 0 && named >= 0 ? named : i);
        legend_add_line(&chart.legend, arena, lines->labels[i], looks[i]);
    }
    add_cross(&chart.legend, view, COLOUR_BAD);
    bool *drawn = ARENA_NEW(arena, bool, grid->setting_count);
    drawn[along] = drawn[by] = true;
    const char *held = view_settings(view, grid->anchor, drawn);
    const char *each = strcmp(lines->title, VARIANT_AXIS) == 0
                           ? lines->title
                           : arena_printf(arena, "value of %s", lines->title);
    const char *subtitle = arena_printf(
        arena, "A line for each %s%s%s.", each,
        count < lines->count ? arena_printf(arena, " (the first %d of %d)", count, lines->count)
                             : "",
        held ? arena_printf(arena, ", with the others as at %s: %s", view_anchor(view), held) : "");
    struct figure figure = {name,
                            title ? title
                                  : arena_printf(arena, "How each %s fares as %s changes", each,
                                                 chart.settings[0].axis.title),
                            subtitle,
                            view->draft->results->replications > 1 ? "Bands are 95% intervals."
                                                                   : NULL,
                            lines_draw,
                            &chart};
    draft_add_figure(view->draft, view_condition(view), figure, sizeof chart);
}

static void add_metric(struct sweep_view *view, const char *metric) {
    measures_add(&view->shown, metric, MOST_SWEEP_METRICS, view->draft->arena);
}

static void add_usual(struct sweep_view view) {
    struct arena *arena = view.draft->arena;
    const struct scene *scene = focus_scene(&view.draft->focus, view.condition);
    if (!scene->subjects.count || !scene->callees.count) {
        return;
    }
    const char *subject = scene->subjects.names[0], *callee = scene->callees.names[0];
    const char *suffix = sweep_suffix(view.draft, view.condition);
    add_metric(&view, metric_path(subject, "p95", suffix, arena));
    add_metric(&view, metric_path(callee, "wasted", "", arena));
    add_metric(&view, metric_path(callee, "load", suffix, arena));
    sweep_add_maps(&view);
    const struct results *results = view.draft->results;
    if (results->objective_metric) {
        add_metric(&view, results->objective_metric);
    }
    for (int i = 0; !results->objective_metric && i < results->check_count; i++) {
        if (scene_has_check(scene, results, &results->checks[i])) {
            add_metric(&view, results->checks[i].metric);
        }
    }
    int world = experiment_world_axis(results->experiment);
    if (world != NO_AXIS && view.grid->setting_count == 2) {
        add_lines_by(&view, world, 1 - world, "sweep", NULL);
        return;
    }
    bool *drawn = ARENA_NEW(arena, bool, view.grid->setting_count);
    for (int i = 0; i < view.grid->setting_count; i++) {
        drawn[i] = view.grid->settings[i].axis.count > 1 ||
                   view.draft->results->experiment->sweep_count == 1;
    }
    add_lines(&view, drawn, "sweep", NULL);
}

static void add_requested(struct sweep_view view, int number) {
    const struct plot_request *request = &view.draft->results->experiment->plots[number];
    struct arena *arena = view.draft->arena;
    if (request->condition == EVERY_CONDITION ? view.condition >= MOST_SCENES
                                              : request->condition != view.condition) {
        return;
    }
    const struct scene *scene = focus_scene(&view.draft->focus, view.condition);
    if (request->metric) {
        add_metric(&view, request->metric);
    } else if (scene->subjects.count) {
        const char *suffix = sweep_suffix(view.draft, view.condition);
        add_metric(&view, metric_path(scene->subjects.names[0], "p95", suffix, arena));
        add_metric(&view, metric_path(scene->subjects.names[0], scene->benefit, suffix, arena));
    } else {
        return;
    }
    const char *name = arena_printf(arena, "plot-%d", number + 1);
    if (request->by != NO_AXIS) {
        add_lines_by(&view, request->axis, request->by, name, request->title);
        return;
    }
    bool *drawn = ARENA_NEW(arena, bool, view.grid->setting_count);
    drawn[request->axis] = true;
    add_lines(&view, drawn, name, request->title);
}

static void explain_no_charts(const struct report_draft *draft) {
    const struct experiment *experiment = draft->results->experiment;
    struct arena *arena = draft->arena;
    const char *proviso = experiment->sweep_count > MAX_LISTED_POINTS
                              ? arena_printf(arena, ", once the sweep is narrowed to %s",
                                             notation_counted(MAX_LISTED_POINTS, "point", arena))
                              : "";
    document_say(draft->document, BLOCK_SECTION, "Sweep");
    document_paragraph(
        draft->document,
        "Tuning drops poor settings early, so this report cannot show all of "
        "the sweep's %s%s. This command runs every point and draws them%s:",
        notation_counted((double)experiment->sweep_count, "point", arena),
        experiment->plot_count ? ", nor those that the file asks for under “plots”" : "", proviso);
    document_say(draft->document, BLOCK_CODE, run_command(draft));
}

void section_sweep(const struct report_draft *draft) {
    const struct results *results = draft->results;
    if (!draft->focus.has_sweep) {
        if (draft->focus.winner && results->experiment->sweep_count) {
            explain_no_charts(draft);
        }
        return;
    }
    struct grid grid =
        grid_of(results, MAX(draft->focus.best, draft->focus.named_count), draft->arena);
    document_say(draft->document, BLOCK_SECTION, "Sweep");
    struct sweep_view view = {.draft = draft, .grid = &grid};
    for (int i = 0; i < results->experiment->plot_count; i++) {
        for (view.condition = 0; view.condition < results->condition_count; view.condition++) {
            add_requested(view, i);
        }
    }
    for (view.condition = 0; view.condition < MIN(results->condition_count, MOST_SCENES);
         view.condition++) {
        add_usual(view);
    }
}
