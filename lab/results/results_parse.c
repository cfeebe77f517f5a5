#include "lab/results/results_parse.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#include "lab/results/json_stream.h"
#include "lab/results/results_json.h"
#include "lab/results/results_write.h"
#include "lab/spec/arrays.h"
#include "lab/spec/load.h"
#include "sim/memory.h"

/* One element of "points". */
struct stored_cell {
    struct point_result result;
    const char *condition;
    struct cell cell;
};

struct parser {
    struct json_stream stream;
    struct results *results;
    struct arena *arena; /* the results' */
    GArray *cells;
};

static double real_of(struct parser *parser, const json_t *json) {
    if (!json_is_number(json) && !json_is_null(json)) {
        json_stream_fail(&parser->stream, "a number or null expected");
    }
    return json_is_number(json) ? json_number_value(json) : NAN;
}

static json_t *member(struct parser *parser, const json_t *object, const char *key) {
    json_t *json = json_object_get(object, key);
    if (!json) {
        json_stream_fail(&parser->stream, "\"%s\" is missing", key);
    }
    return json;
}

static json_t *member_of_type(struct parser *parser, const json_t *object, const char *key,
                              json_type type) {
    json_t *json = member(parser, object, key);
    if (json && json_typeof(json) != type) {
        json_stream_fail(&parser->stream, "\"%s\" is of the wrong type", key);
    }
    return parser->stream.failed ? NULL : json;
}

static const char *text_at(struct parser *parser, const json_t *object, const char *key) {
    const json_t *json = member_of_type(parser, object, key, JSON_STRING);
    return arena_string(parser->arena, json ? json_string_value(json) : "");
}

/* A null stays one. */
static const char *optional_text_at(struct parser *parser, const json_t *object, const char *key) {
    const json_t *json = member(parser, object, key);
    if (!json_is_string(json) && !json_is_null(json)) {
        json_stream_fail(&parser->stream, "a text or null expected");
    }
    return json_is_string(json) ? arena_string(parser->arena, json_string_value(json)) : NULL;
}

static double real_at(struct parser *parser, const json_t *object, const char *key) {
    return real_of(parser, member(parser, object, key));
}

/* A null is 0. */
static int whole_of(struct parser *parser, const json_t *json, int lowest, int highest) {
    double number = json_is_null(json) ? 0 : real_of(parser, json);
    if (number >= lowest && number <= highest && number == floor(number)) {
        return (int)number;
    }
    json_stream_fail(&parser->stream, "a whole number from %d to %d expected", lowest, highest);
    return lowest;
}

static int word_at(struct parser *parser, const json_t *object, const char *key,
                   const char *const *words, int count) {
    const char *word = text_at(parser, object, key);
    int index = index_of_text(words, count, word);
    return index >= 0 ? index : json_stream_fail(&parser->stream, "\"%s\" is no %s", word, key);
}

static struct interval interval_of(struct parser *parser, const json_t *json) {
    if (json_is_null(json)) {
        return (struct interval){NAN, NAN, NAN, false};
    }
    struct interval interval;
    interval.value = real_at(parser, json, "value");
    interval.low = real_at(parser, json, "low");
    interval.high = real_at(parser, json, "high");
    interval.at_least = json_is_true(json_object_get(json, "at_least"));
    return interval;
}

static struct override_list overrides_at(struct parser *parser, const json_t *object) {
    const json_t *pairs = member_of_type(parser, object, "set_as_yaml", JSON_ARRAY);
    struct override_list list = {0};
    for (size_t i = 0; i < json_array_size(pairs); i++) {
        const char *path = "";
        const char *value = "";
        json_stream_unpack(&parser->stream, json_array_get(pairs, i), "[s, s]", &path, &value);
        APPEND(parser->arena, list.items, list.count,
               {.path = arena_string(parser->arena, path),
                .value = arena_string(parser->arena, value)});
    }
    return list;
}

static void parse_metrics(struct parser *parser, const json_t *json, struct cell *cell) {
    json_t *metrics = member_of_type(parser, json, "metrics", JSON_OBJECT);
    const json_t *stored_differences = json_object_get(json, "differences");
    size_t count = json_object_size(metrics);
    cell->figures.estimates = ARENA_NEW(&cell->arena, struct estimate, count);
    struct interval *differences =
        stored_differences ? ARENA_NEW(&cell->arena, struct interval, count) : NULL;
    cell->differences = differences;
    const char *name;
    json_t *metric;
    json_object_foreach(metrics, name, metric) {
        struct interval interval = interval_of(parser, metric);
        struct estimate estimate = {arena_string(&cell->arena, name),
                                    interval.value,
                                    interval.low,
                                    interval.high,
                                    .min = NAN,
                                    .max = NAN,
                                    .at_least = interval.at_least};
        if (!json_is_null(metric)) {
            estimate.min = real_at(parser, metric, "min");
            estimate.max = real_at(parser, metric, "max");
        }
        cell->figures.estimates[cell->figures.count++] = estimate;
        if (differences) {
            *differences++ = interval_of(parser, member(parser, stored_differences, name));
        }
    }
    figures_index(&cell->figures, &cell->arena);
}

static void parse_grids(struct parser *parser, json_t *latencies, struct cell *cell) {
    struct latency_grid *grids =
        ARENA_NEW(&cell->arena, struct latency_grid, json_object_size(latencies));
    cell->grids = grids;
    const char *name;
    json_t *json;
    json_object_foreach(latencies, name, json) {
        struct latency_grid *grid = &grids[cell->grid_count++];
        grid->name = arena_string(&cell->arena, name);
        grid->samples = real_at(parser, json, "samples");
        const json_t *seconds = member_of_type(parser, json, "seconds", JSON_ARRAY);
        for (int i = 0; i < LATENCY_GRID_SIZE; i++) {
            grid->seconds[i] = real_of(parser, json_array_get(seconds, i));
        }
    }
}

static struct cause_list causes_in(struct parser *parser, const json_t *stored) {
    struct cause *causes = ARENA_NEW(parser->arena, struct cause, json_array_size(stored));
    for (size_t i = 0; i < json_array_size(stored); i++) {
        const json_t *json = json_array_get(stored, i);
        causes[i].of = text_at(parser, json, "of");
        causes[i].ending = optional_text_at(parser, json, "ending");
        causes[i].what = text_at(parser, json, "what");
        causes[i].step = optional_text_at(parser, json, "step");
        causes[i].setting = optional_text_at(parser, json, "setting");
        causes[i].count = real_at(parser, json, "count");
        causes[i].share = real_at(parser, json, "share");
        causes[i].replication = whole_of(parser, member(parser, json, "replication"), 0, INT_MAX);
        causes[i].request = optional_text_at(parser, json, "request");
        if (!(causes[i].share >= 0 && causes[i].share <= 1)) {
            json_stream_fail(&parser->stream, "a share from 0 to 1 expected");
        }
    }
    return (struct cause_list){(int)json_array_size(stored), causes};
}

static void parse_cell(struct parser *parser, const json_t *json) {
    struct stored_cell stored = {0};
    struct point *point = &stored.result.point;
    point->name = text_at(parser, json, "name");
    stored.condition = text_at(parser, json, "condition");
    point->kind = word_at(parser, json, "kind", point_kind_names, POINT_SWEEP + 1);
    point->set = overrides_at(parser, json);
    if (point->kind == POINT_SWEEP) {
        const json_t *stored_choices = member_of_type(parser, json, "choices", JSON_ARRAY);
        size_t count = json_array_size(stored_choices);
        int *choices = ARENA_NEW(parser->arena, int, count + 1);
        for (size_t i = 0; i < count; i++) {
            choices[i] = whole_of(parser, json_array_get(stored_choices, i), 0, INT_MAX);
        }
        choices[count] = -1;
        point->choices = choices;
    }
    const json_t *overall = member(parser, json, "overall");
    stored.result.objective = real_at(parser, overall, "objective");
    stored.result.verdict = word_at(parser, overall, "verdict", verdict_names, VERDICT_COUNT);
    stored.result.stopped_by = optional_text_at(parser, overall, "stopped_by");
    parse_metrics(parser, json, &stored.cell);
    parse_grids(parser, json_object_get(json, "latencies"), &stored.cell);
    stored.cell.causes = causes_in(parser, json_object_get(json, "causes"));
    g_array_append_val(parser->cells, stored);
}

static void require_format(struct parser *parser, const json_t *json) {
    if (real_at(parser, json, "format") != RESULTS_FORMAT) {
        json_stream_fail(
            &parser->stream,
            "this halfopen reads format %d, and they have another, perhaps a later one",
            RESULTS_FORMAT);
    }
}

/* Parses the points as they come, and gathers all else in `rest`. */
static void parse_members(struct parser *parser, json_t *rest) {
    struct json_stream *stream = &parser->stream;
    json_stream_take(stream, '{');
    while (json_stream_more(stream, '}')) {
        json_auto_t *key_json = json_stream_value(stream);
        const char *key = "";
        json_stream_unpack(stream, key_json, "s", &key);
        json_stream_take(stream, ':');
        if (json_object_get(rest, key)) {
            json_stream_fail(stream, "\"%s\" comes twice", key);
        } else if (strcmp(key, "points") == 0) {
            json_object_set_new(rest, key, json_null());
            json_stream_take(stream, '[');
            while (json_stream_more(stream, ']')) {
                json_auto_t *json = json_stream_value(stream);
                parse_cell(parser, json);
            }
        } else if (json_object_set_new(rest, key, json_stream_value(stream)) == 0 &&
                   strcmp(key, "format") == 0) {
            require_format(parser, rest);
        }
    }
    json_stream_end(stream);
}

/* Moves the cells into the results, if every point has one for each condition. */
static void arrange_points(struct parser *parser, int point_count) {
    struct results *results = parser->results;
    struct stored_cell *stored = (void *)parser->cells->data;
    int count = (int)parser->cells->len;
    int conditions = count / point_count;
    bool whole = count > 0 && count % point_count == 0 && stored->result.point.kind == POINT_BASE;
    for (int i = 0; whole && i < count; i++) {
        whole =
            strcmp(stored[i].condition, stored[i % conditions].condition) == 0 &&
            strcmp(stored[i].result.point.name, stored[i - i % conditions].result.point.name) == 0;
    }
    if (!whole || parser->stream.failed) {
        json_stream_fail(&parser->stream, "some points are missing or out of order");
        return;
    }
    const char **names = ARENA_NEW(parser->arena, const char *, conditions);
    struct cell *cells = ARENA_NEW(parser->arena, struct cell, count);
    results->points = ARENA_NEW(parser->arena, struct point_result, point_count);
    for (int i = 0; i < count; i++) {
        cells[i] = stored[i].cell;
        for (int number = 0; number < cells[i].figures.count; number++) {
            cells[i].figures.estimates[number].replications = results->replications;
        }
        names[i % conditions] = stored[i].condition;
        if (i % conditions == 0) {
            stored[i].result.cells = &cells[i];
            results->points[results->point_count++] = stored[i].result;
        }
    }
    results->conditions = names;
    results->condition_count = conditions;
    g_array_set_size(parser->cells, 0);
}

static int known_point(struct parser *parser, const char *name) {
    int index = name ? results_find_point(parser->results, name) : -1;
    if (index < 0) {
        json_stream_fail(&parser->stream, "they name a point that they lack");
    }
    return index;
}

static struct check_result parse_check(struct parser *parser, const json_t *json) {
    struct check_result check = {.text = text_at(parser, json, "check")};
    check.point = text_at(parser, json, "point");
    known_point(parser, check.point);
    const struct results *results = parser->results;
    check.condition = results->conditions[word_at(parser, json, "condition", results->conditions,
                                                  results->condition_count)];
    check.verdict = word_at(parser, json, "verdict", verdict_names, VERDICT_COUNT);
    check.metric = text_at(parser, json, "metric");
    check.worst = json_is_true(member(parser, json, "worst"));
    check.other = optional_text_at(parser, json, "against");
    if (check.other) {
        known_point(parser, check.other);
    }
    check.figure = interval_of(parser, json);
    check.bound = real_at(parser, json, "bound");
    check.margin = interval_of(parser, member(parser, json, "margin"));
    check.reason = optional_text_at(parser, json, "reason");
    check.worst_replication =
        whole_of(parser, member(parser, json, "worst_replication"), 0, results->replications);
    check.replications_needed =
        whole_of(parser, member(parser, json, "replications_needed"), 0, INT_MAX);
    return check;
}

static struct warning parse_warning(struct parser *parser, const json_t *json) {
    struct warning warning = {.code = text_at(parser, json, "code")};
    warning.point = text_at(parser, json, "point");
    warning.condition = text_at(parser, json, "condition");
    warning.path = text_at(parser, json, "path");
    warning.message = text_at(parser, json, "message");
    return warning;
}

static void parse_conclusions(struct parser *parser, const json_t *json) {
    struct results *results = parser->results;
    const json_t *list = member_of_type(parser, json, "checks", JSON_ARRAY);
    for (size_t i = 0; i < json_array_size(list); i++) {
        APPEND(parser->arena, results->checks, results->check_count,
               parse_check(parser, json_array_get(list, i)));
    }

    list = member_of_type(parser, json, "warnings", JSON_ARRAY);
    for (size_t i = 0; i < json_array_size(list); i++) {
        APPEND(parser->arena, results->warnings, results->warning_count,
               parse_warning(parser, json_array_get(list, i)));
    }

    const json_t *objective = member(parser, json, "objective");
    results->objective_metric = optional_text_at(parser, objective, "metric");
    results->maximize = json_is_true(member(parser, objective, "maximize"));
    list = member_of_type(parser, json, "best_points", JSON_ARRAY);
    for (size_t i = 0; i < json_array_size(list) && i < RESULTS_BEST_KEPT; i++) {
        int index = known_point(parser, json_string_value(json_array_get(list, i)));
        if (index >= 0 && results->points[index].point.kind != POINT_SWEEP) {
            json_stream_fail(&parser->stream, "a best point is not of the sweep");
        }
        results->best[results->best_count++] = index;
    }
}

struct results *results_parse(const char *file, const char *text, size_t length,
                              struct diagnostics *diagnostics) {
    struct results *results = memory_alloc(1, sizeof *results);
    g_autoptr(GArray) cells = g_array_new(false, false, sizeof(struct stored_cell));
    struct parser parser = {json_stream_start(file, text, length, diagnostics), results,
                            &results->arena, cells};
    json_auto_t *json = json_object();
    parse_members(&parser, json);
    require_format(&parser, json);
    results->name = text_at(&parser, json, "name");
    results->seed = json_integer_value(member_of_type(&parser, json, "seed", JSON_INTEGER));
    results->replications = whole_of(&parser, member(&parser, json, "replications"), 1, INT_MAX);
    arrange_points(&parser, whole_of(&parser, member(&parser, json, "point_count"), 1, INT_MAX));
    parse_conclusions(&parser, json);
    if (!parser.stream.failed) {
        return results;
    }
    for (unsigned i = 0; i < cells->len; i++) {
        arena_release(&g_array_index(cells, struct stored_cell, i).cell.arena);
    }
    results_free(results);
    return NULL;
}

/* Stored choices end with -1. */
static bool point_fits(const struct experiment *experiment, const struct point *point) {
    if (point->kind == POINT_SWEEP) {
        int axis = 0;
        while (axis < experiment->axis_count && point->choices[axis] >= 0 &&
               point->choices[axis] < experiment->axes[axis].count) {
            axis++;
        }
        return axis > 0 && axis == experiment->axis_count && point->choices[axis] < 0;
    }
    bool fits = true;
    for (int condition = 0; fits && condition < experiment->condition_count; condition++) {
        LOCAL_ARENA(arena);
        fits = point_setup(experiment, point, condition, &arena).scenario != NULL;
    }
    return fits;
}

static bool experiment_fits(const struct experiment *experiment, const struct results *results) {
    const struct scenario *base = experiment->base.scenario;
    bool fits = strcmp(base->name, results->name) == 0 && base->seed == results->seed &&
                base->replications == results->replications &&
                experiment->condition_count == results->condition_count &&
                experiment->variant_count < results->point_count;
    for (int i = 0; fits && i < results->condition_count; i++) {
        fits = strcmp(experiment->conditions[i].name, results->conditions[i]) == 0;
    }
    for (int i = 0; fits && i < results->point_count; i++) {
        fits = point_fits(experiment, &results->points[i].point);
    }
    return fits;
}

bool results_parse_experiment(struct results *results, const char *file, const char *text,
                              size_t length, struct diagnostics *diagnostics) {
    struct parser parser = {json_stream_start(file, text, length, diagnostics), results,
                            &results->arena, NULL};
    json_auto_t *json = json_stream_value(&parser.stream);
    json_stream_end(&parser.stream);
    require_format(&parser, json);
    results->version = text_at(&parser, json, "version");
    results->file_name = text_at(&parser, json, "file");
    struct experiment_source source = {results->file_name, .text = text_at(&parser, json, "text")};
    source.length = strlen(source.text);
    source.overrides = overrides_at(&parser, json);
    if (parser.stream.failed) {
        return false;
    }
    results->experiment = results->own_experiment = experiment_parse(source, diagnostics);
    if (!results->experiment) {
        return json_stream_fail(&parser.stream, "the experiment in them does not load");
    }
    return experiment_fits(results->experiment, results) ||
           json_stream_fail(&parser.stream, "this is not the experiment of " RESULTS_JSON);
}
