/* The keys that ask questions, and the reading of checks, the objective and plots. */
#include <glib.h>
#include <string.h>

#include "lab/spec/arrays.h"
#include "lab/spec/caps.h"
#include "lab/spec/questions.h"
#include "lab/spec/scenario_keys.h"
#include "lab/spec/suggest.h"

/* Questions are read once, after the system, and not again with the scenario of each point. */
#define OR_NOTHING(schema) "{'anyOf': [" schema ", {'enum': [null, 'none']}]}"

static const struct key_type type_named_overrides = {
    "names to paths and values",
    OR_NOTHING("{'type': 'object', 'additionalProperties': {'type': 'object'}}"), key_read_nothing};
static const struct key_type type_sweep = {
    "paths to values",
    OR_NOTHING(
        "{'type': 'object', 'additionalProperties': {'anyOf': ["
        "{'type': 'array', 'minItems': 1}, {'const': 'all'}, {'$ref': '#/$defs/swept_range'},"
        " {'$ref': '#/$defs/swept_choices'}]}}"),
    key_read_nothing};
static const struct key_type type_checks = {
    "list",
    OR_NOTHING("{'type': 'array', 'items': {'anyOf': [{'type': 'string', 'pattern': '[<>]'},"
               " {'$ref': '#/$defs/check'}]}}"),
    key_read_nothing};
static const struct key_type type_tune = {"mapping", OR_NOTHING("{'$ref': '#/$defs/tune'}"),
                                          key_read_nothing};
static const struct key_type type_plots = {
    "list of mappings", OR_NOTHING("{'type': 'array', 'items': {'$ref': '#/$defs/plot'}}"),
    key_read_nothing};

static const struct key_type type_names = {
    "text, or a list", "{'type': ['array', 'string', 'null'], 'items': {'type': 'string'}}",
    key_read_nothing};

static const struct key question_rows[] = {
    {"include", &type_names, 0, NULL,
     .help = "Files to build on, relative to this one. Later files win, and this one wins over "
             "all, key by key"},
    {"variants", &type_named_overrides, 0, NULL,
     .help = "Other designs to compare with base, which is the file as written"},
    {"sweep", &type_sweep, 0, NULL,
     .help = "Values to try on base, in every combination. Give each path a list, a swept range or "
             "a set of choices. The path variant takes names of variants, or all"},
    {"conditions", &type_named_overrides, 0, NULL,
     .help = "States of the world, such as a sale or an outage. Every point runs under each of "
             "them, and under default. Beside its paths, each may have a weight in the objective"},
    {"checks", &type_checks, 0, NULL,
     "The bounds that the figures must keep, each written as text or as a mapping",
     .table = &check_keys},
    {"tune", &type_tune, 0, NULL, "The objective of halfopen tune, by which run also ranks a sweep",
     .table = &tune_keys},
    {"plots", &type_plots, 0, NULL, "Further charts for the report", .table = &plot_keys},
    {0},
};

static void leave_out(struct mapping *mapping, void *target) {
    (void)target;
    for (const struct key *key = question_rows; key->name; key++) {
        mapping_drop(mapping, key->name, NULL);
    }
}

const struct key_table question_keys = {"questions", "the questions",
                                        "You write these keys at the top level of the file.",
                                        question_rows, .check = leave_out};

/* What a check, the objective or a plot names, before it is looked up. */
struct question_names {
    const char *subject; /* the check's text, or the metric */
    const char *point, *condition, *against, *by, *title, *minimized;
};

#define NAMES(field) offsetof(struct question_names, field)

static const struct key check_rows[] = {
    {"check", &type_text, NAMES(subject), NULL,
     "The check itself, as in checkout.p95@payment < 1.5s", .flags = KEY_REQUIRED},
    {"point", &type_text, NAMES(point), "base", .help = "The point to which it applies"},
    {"condition", &type_names, 0, NULL,
     .help = "The condition, or the conditions, under which it applies. By default it applies "
             "under all"},
    {0},
};

const struct key_table check_keys = {
    "check", "a check",
    "Write a check as a mapping to apply it to another point, or under only some conditions.",
    .keys = check_rows};

static const struct key tune_rows[] = {
    {"maximize", &type_text, NAMES(subject), NULL, .help = "The metric to make highest"},
    {"minimize", &type_text, NAMES(minimized), NULL, .help = "The metric to make lowest"},
    {0},
};

static void check_direction(struct mapping *mapping, void *target) {
    (void)target;
    if (mapping_has(mapping, "maximize") == mapping_has(mapping, "minimize")) {
        mapping_fail(mapping, NULL,
                     "needs exactly one of maximize and minimize; put other aims under checks");
    }
}

const struct key_table tune_keys = {
    "tune", "the objective",
    "Give one metric as the objective. It is averaged over the conditions, and only settings that "
    "pass the checks on `base` are considered.",
    tune_rows, .check = check_direction};

static const struct key plot_rows[] = {
    {"metric", &type_text, NAMES(subject), NULL,
     .help = "The metric to draw. By default the chart has the most telling ones"},
    {"against", &type_text, NAMES(against), NULL, "A swept path, for the horizontal axis",
     .flags = KEY_REQUIRED},
    {"by", &type_text, NAMES(by), NULL,
     .help = "Another swept path, or variant, to draw a line for each of its values"},
    {"title", &type_text, NAMES(title), NULL, .help = "The chart's title"},
    {"condition", &type_text, NAMES(condition), NULL,
     "The one condition to draw. By default all are drawn", .flags = KEY_OR_NONE},
    {0},
};

const struct key_table plot_keys = {"plot", "a plot",
                                    "A plot is a chart of one metric against one swept setting.",
                                    .keys = plot_rows};

static int find_condition(const struct place *place, const struct experiment *experiment) {
    const char *name = place_text(place, "the name of a condition");
    return name ? condition_named(place, experiment, name) : NO_CONDITION;
}

static void add_check(const struct place *text, struct experiment *experiment, struct check check) {
    if (check.point != NO_POINT && check.condition != NO_CONDITION &&
        check_parse(text, experiment, &check)) {
        APPEND(&experiment->arena, experiment->checks, experiment->check_count, check);
    }
}

/* One that lists several conditions becomes a check for each. */
static void read_check(const struct place *place, struct experiment *experiment) {
    struct check check = {place->node->text, .line = place->origin.line, .point = BASE_POINT,
                          .condition = EVERY_CONDITION};
    if (place->node->kind != NODE_MAP) {
        if (place_text(place, "a check, such as checkout.p95 < 1s")) {
            add_check(place, experiment, check);
        }
        return;
    }
    struct question_names names = {0};
    if (!keys_read(place, &check_keys, &names)) {
        return;
    }
    struct place point = place_of_key(place, "point");
    check.text = names.subject;
    check.point = point_named(&point, experiment, names.point);
    struct place text = place_of_key(place, "check");
    const struct node *named = node_get(place->node, "condition");
    if (node_is_nothing(named) || node_is(named, "unlimited")) {
        add_check(&text, experiment, check);
        return;
    }
    struct place key = place_of_key(place, "condition");
    struct place list = place_as_list(&key);
    if (list.node->count == 0) {
        place_fail(&key, "lists no condition, so it would check nothing; name one, or delete it");
    }
    bool listed[1 + MAX_CONDITIONS] = {false};
    for (int i = 0; i < list.node->count; i++) {
        key.node = list.node->entries[i].value;
        key.origin = list.node->entries[i].origin;
        check.condition = find_condition(&key, experiment);
        if (check.condition != NO_CONDITION && listed[check.condition]) {
            place_fail(&key, "lists %s twice; keep one of them", key.node->text);
        } else if (check.condition != NO_CONDITION) {
            listed[check.condition] = true;
            add_check(&text, experiment, check);
        }
    }
}

void checks_read(const struct place *place, struct experiment *experiment) {
    if (!place_expect(place, NODE_LIST, "a list, such as [checkout.p95 < 1s]") ||
        !place_at_most(place, MAX_CHECKS, "checks")) {
        return;
    }
    for (int i = 0; i < place->node->count && experiment->check_count <= MAX_CHECKS; i++) {
        struct place entry = place_of_entry(place, i);
        read_check(&entry, experiment);
    }
    if (experiment->check_count > MAX_CHECKS) {
        place_fail(
            place,
            "there are too many checks; the limit is %d, and each condition in a list counts",
            MAX_CHECKS);
    }
}

/* The sweep may add a breaker that `base` lacks, or take it away at one end. */
static void check_swept_metric(const struct place *place, const struct experiment *experiment,
                               int condition) {
    struct reader quiet = {place->reader->arena, .file = place->reader->file};
    struct place unheard = {.reader = &quiet};
    const char *metric = place->node->text;
    if (!experiment->sweep_count || (!metric_name_check(&unheard, experiment, metric,
                                                        1 + experiment->variant_count, condition) &&
                                     !metric_name_check(&unheard, experiment, metric,
                                                        experiment->point_count - 1, condition))) {
        metric_name_check(place, experiment, metric, BASE_POINT, condition);
    }
}

void tune_read(const struct place *place, struct experiment *experiment) {
    struct question_names names = {0};
    if (keys_read(place, &tune_keys, &names)) {
        struct place metric = place_of_key(place, names.subject ? "maximize" : "minimize");
        experiment->objective =
            (struct objective){metric.node->text, names.subject != NULL, metric.origin.line};
        check_swept_metric(&metric, experiment, EVERY_CONDITION);
    }
}

static int find_axis(const struct place *place, const struct experiment *experiment) {
    const char *path = place->node->text;
    const struct node *sweep = node_get(experiment->base.written, "sweep");
    struct suggestion suggestion = {.word = path};
    for (int i = 0; i < experiment->axis_count; i++) {
        if (!strcmp(experiment->axes[i].path, path)) {
            return i;
        }
        suggestion_offer(&suggestion, experiment->axes[i].path);
    }
    if (node_find(sweep, path) < 0) { /* or else that axis has an error of its own */
        place_fail(place, "%s is not swept; %s", path,
                   suggestion_hint(&suggestion, "add it under sweep", place->reader->arena));
    }
    return NO_AXIS;
}

void plots_read(const struct place *place, struct experiment *experiment) {
    if (!place_expect(place, NODE_LIST, "a list, such as [{metric: ..., against: ...}]") ||
        !place_at_most(place, MAX_PLOTS, "plots")) {
        return;
    }
    struct plot_request *plots =
        ARENA_NEW(&experiment->arena, struct plot_request, place->node->count);
    for (int i = 0; i < place->node->count; i++) {
        struct place entry = place_of_entry(place, i);
        struct question_names names = {0};
        if (!keys_read(&entry, &plot_keys, &names)) {
            continue;
        }
        struct place against = place_of_key(&entry, "against");
        struct plot_request *plot = &plots[experiment->plot_count++];
        *plot = (struct plot_request){names.subject, find_axis(&against, experiment), NO_AXIS,
                                      names.title, EVERY_CONDITION};
        if (names.by) {
            struct place by = place_of_key(&entry, "by");
            plot->by = find_axis(&by, experiment);
            if (!strcmp(names.by, names.against)) {
                place_fail(&by, "is the horizontal axis already; name another path, or delete it");
            }
        }
        if (names.condition) {
            struct place condition = place_of_key(&entry, "condition");
            plot->condition = find_condition(&condition, experiment);
        }
        if (names.subject && plot->condition != NO_CONDITION) {
            struct place metric = place_of_key(&entry, "metric");
            check_swept_metric(&metric, experiment, plot->condition);
        }
    }
    experiment->plots = plots;
}
