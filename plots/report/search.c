/* What tuning tried, from tune.json. A folder of an earlier release has none of it. */
#include <math.h>
#include <string.h>

#include "plots/lines.h"
#include "plots/report/sections.h"
#include "plots/trail.h"

enum { MOST_SLICES = 24, FIRST_LOOK = 2 };

static json_t *load(const struct report_draft *draft) {
    return draft->focus.winner && draft->results->tuning
               ? json_loads(draft->results->tuning, 0, NULL)
               : NULL;
}

static double number_at(const json_t *object, const char *key) {
    const json_t *number = json_object_get(object, key);
    return json_is_number(number) ? json_number_value(number) : NAN;
}

static const char *text_at(const json_t *object, const char *key, struct arena *arena) {
    const char *text = json_string_value(json_object_get(object, key));
    return arena_string(arena, text ? text : "");
}

static bool is_set(const json_t *object, const char *key) {
    return json_is_true(json_object_get(object, key));
}

static struct interval interval_at(const json_t *object, const char *key) {
    const json_t *interval = json_object_get(object, key);
    return (struct interval){number_at(interval, "value"), number_at(interval, "low"),
                             number_at(interval, "high"), false};
}

bool search_prefers_winner(const struct report_draft *draft) {
    json_t *root = load(draft);
    bool prefers =
        is_set(json_object_get(root, "nearby"), "holds_better") &&
        strcmp(text_at(json_object_get(root, "best"), "point", draft->arena), "base") != 0;
    json_decref(root);
    return prefers;
}

/* A null `within` gives the figures of the objective. */
static const struct interval *column_of(const json_t *worlds, const char *within, const char *key,
                                        struct arena *arena) {
    struct interval *values = ARENA_NEW(arena, struct interval, json_array_size(worlds));
    for (size_t i = 0; i < json_array_size(worlds); i++) {
        const json_t *world = json_array_get(worlds, i);
        values[i] = interval_at(within ? json_object_get(world, within) : world, key);
    }
    return values;
}

static void add_nearby(const struct report_draft *draft, const json_t *nearby) {
    struct arena *arena = draft->arena;
    const json_t *worlds = json_object_get(nearby, "worlds");
    int count = (int)json_array_size(worlds);
    if (count == 0) {
        return;
    }
    const char *winner = draft->results->points[draft->focus.winner].point.name;
    const char *metric = text_at(nearby, "metric", arena);
    const char *everyone = "all requests ok and on time";
    const char *measure =
        *metric ? metric_words(metric, draft->results->experiment->base.scenario, arena) : everyone;
    const struct bar_panel panels[] = {
        {"base", measure, UNIT_SHARE, .values = column_of(worlds, NULL, "base", arena)},
        {winner, measure, UNIT_SHARE, .values = column_of(worlds, NULL, "tuned", arena)},
        {"base", everyone, UNIT_SHARE, .values = column_of(worlds, "everyone", "base", arena)},
        {winner, everyone, UNIT_SHARE, .values = column_of(worlds, "everyone", "tuned", arena)},
    };
    const struct interval *base = panels[0].values;
    const struct interval *tuned = panels[1].values;
    struct bar_row *rows = ARENA_NEW(arena, struct bar_row, count);
    int widest = 0;
    for (int i = 0; i < count; i++) {
        rows[i] = (struct bar_row){text_at(json_array_get(worlds, i), "world", arena),
                                   {.colour = COLOUR_DATA}};
        widest =
            fabs(tuned[i].value - base[i].value) > fabs(tuned[widest].value - base[widest].value)
                ? i
                : widest;
    }
    int panel_count = json_object_get(json_array_get(worlds, 0), "everyone") ? 4 : 2;
    struct bars_chart chart = {count, rows, panel_count,
                               arena_copy(arena, panels, panel_count, sizeof *panels), 0};
    struct figure figure = {
        "nearby",
        fabs(tuned[widest].value - base[widest].value) > 0.01
            ? arena_printf(arena, "They differ most at “%s”: %s with “%s”, against %s for base",
                           rows[widest].label,
                           notation_value(UNIT_SHARE, tuned[widest].value, arena), winner,
                           notation_value(UNIT_SHARE, base[widest].value, arena))
            : "Do the settings hold when the world changes?",
        "The file as written and the settings that were chosen, in worlds that the file does not "
        "describe.",
        "Each fault keeps its timing and takes another form. Whiskers are 95% intervals.",
        bars_draw,
        &chart};
    draft_add_figure(draft, NULL, figure, sizeof chart);
}

static struct line_setting slice_of(const json_t *slice, const struct interval **line,
                                    struct arena *arena) {
    const json_t *values = json_object_get(slice, "values");
    int count = (int)json_array_size(values);
    const char **labels = ARENA_NEW(arena, const char *, count);
    double *numbers = ARENA_NEW(arena, double, count);
    bool *failing = ARENA_NEW(arena, bool, count);
    struct interval *figures = ARENA_NEW(arena, struct interval, count);
    struct line_setting setting = {
        {text_at(slice, "path", arena), count, labels, numbers, UNIT_COUNT, NAN},
        failing,
        -1,
        0,
        NULL};
    int words = 0;
    for (int i = 0; i < count; i++) {
        const json_t *value = json_array_get(values, i);
        labels[i] = text_at(value, "value", arena);
        /* Evenly spaced on a logarithmic axis, which keeps the labels as they are. */
        numbers[i] = pow(10, i / fmax(count - 1, 1));
        words += isnan(number_at(value, "number"));
        failing[i] = !is_set(value, "feasible");
        figures[i] = (struct interval){number_at(value, "objective"), NAN, NAN, false};
        setting.best = is_set(value, "chosen") ? i : setting.best;
    }
    /* A lone word, such as `none`, follows the numbers as their limit. */
    setting.axis.numbers = words > 1 ? NULL : numbers;
    *line = figures;
    return setting;
}

static void add_slices(const struct report_draft *draft, const json_t *slices) {
    struct arena *arena = draft->arena;
    struct line_setting *settings = ARENA_NEW(arena, struct line_setting, MOST_SLICES);
    const struct interval **lines = ARENA_NEW(arena, const struct interval *, MOST_SLICES);
    int count = 0;
    for (size_t i = 0; i < json_array_size(slices) && count < MOST_SLICES; i++) {
        settings[count] = slice_of(json_array_get(slices, i), &lines[count], arena);
        count += settings[count].axis.count > 1;
    }
    struct line_measure measure = {capitalised(objective_words(draft), arena),
                                   results_objective_unit(draft->results), lines, NAN};
    struct lines_chart chart = {
        {0}, count, settings, 1, arena_copy(arena, &measure, 1, sizeof measure), NULL};
    legend_add_symbol(&chart.legend, arena, "chosen", SYMBOL_STAR, COLOUR_INK);
    legend_add_symbol(&chart.legend, arena, "would not pass a check", SYMBOL_CROSS, COLOUR_BAD);
    struct figure figure = {
        "search-settings",
        "How much does each setting matter?",
        "The values that were tried, one setting at a time, with the others as chosen.",
        "These are the search's estimates, some from only one or two replications.",
        lines_draw,
        &chart};
    if (count > 0) {
        draft_add_figure(draft, NULL, figure, sizeof chart);
    }
}

static void add_trail(const struct report_draft *draft, const json_t *root, const json_t *trail) {
    struct arena *arena = draft->arena;
    struct footprint *prints = ARENA_NEW(arena, struct footprint, json_array_size(trail));
    struct trail_chart chart = {results_objective_unit(draft->results),
                                draft->results->points[BASE_POINT].objective, 0, prints};
    for (size_t i = 0; i < json_array_size(trail); i++) {
        const json_t *seen = json_array_get(trail, i);
        prints[chart.count] =
            (struct footprint){number_at(seen, "number"), number_at(seen, "objective"),
                               number_at(seen, "replications") > FIRST_LOOK,
                               !is_set(seen, "feasible"), is_set(seen, "chosen")};
        chart.count += !isnan(prints[chart.count].number + prints[chart.count].value);
    }
    struct figure figure = {
        "search",
        arena_printf(arena, "The search tried %s",
                     notation_counted(number_at(root, "tried"), "candidate", arena)),
        arena_printf(arena, "%s.", capitalised(objective_words(draft), arena)),
        "The search has replications of its own, so its figures differ a little from the confirmed "
        "ones, such as base's.",
        trail_draw,
        &chart};
    if (chart.count > 1) {
        draft_add_figure(draft, NULL, figure, sizeof chart);
    }
}

void section_search(const struct report_draft *draft) {
    json_t *root = load(draft);
    const json_t *search = json_object_get(root, "search");
    if (search) {
        document_say(draft->document, BLOCK_SECTION, "Search");
        add_nearby(draft, json_object_get(root, "nearby"));
        add_slices(draft, json_object_get(search, "slices"));
        add_trail(draft, root, json_object_get(search, "trail"));
    }
    json_decref(root);
}
