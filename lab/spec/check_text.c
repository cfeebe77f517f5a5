/* The text of a check, and the names of metrics. */
#include <glib.h>
#include <string.h>

#include "lab/spec/metrics.h"
#include "lab/spec/questions.h"
#include "lab/spec/scenario_keys.h"
#include "lab/spec/suggest.h"
#include "models/suffix.h"

static char *slice(const char *from, const char *to, struct arena *arena) {
    return g_strstrip(arena_printf(arena, "%.*s", (int)(to - from), from));
}

/* "checkout.p95@payment" in its parts. */
struct metric_name {
    const char *thing, *metric;
    const char *suffix; /* or null */
};

static const char *explain_metric(const struct thing *thing, const char *name,
                                  struct arena *arena) {
    struct suggestion suggestion = {.word = name};
    const struct metric *of_another = NULL;
    for (int i = 0; i < metric_table_count; i++) {
        const struct metric *metric = &metric_table[i];
        for (int kind = 0; kind < metric_count(metric, thing); kind++) {
            suggestion_offer(&suggestion, metric_label(metric, thing, kind, arena));
        }
        if (!of_another && !metric_applies(metric, thing) && !strcmp(metric->name, name)) {
            of_another = metric;
        }
    }
    const char *hint = suggestion_hint(&suggestion, "it has none at all", arena);
    if (of_another) {
        return arena_printf(arena, "%s is a metric of %s, which %s is not; %s", name,
                            metric_subject_names[of_another->subject], thing->name, hint);
    }
    return arena_printf(arena, "the %s %s has no metric %s; %s", thing_kind_name(thing->kind),
                        thing->name, name, hint);
}

static const char *explain_suffix(const struct scenario *scenario, const struct metric *metric,
                                  const char *suffix, struct arena *arena) {
    if (metric->bare_only) {
        return arena_printf(arena, "%s takes no suffix; delete @%s", metric->name, suffix);
    }
    struct suffix_list suffixes = suffixes_of(scenario, arena);
    struct suggestion suggestion = {.word = suffix};
    for (int i = 1; i < suffixes.count; i++) {
        suggestion_offer(&suggestion, suffixes.suffixes[i].name);
    }
    return arena_printf(arena, "@%s is neither a phase nor something that has faults; %s", suffix,
                        suggestion_hint(&suggestion, "there are no faults and no phases", arena));
}

static const struct thing *find_thing(const struct scenario *scenario, const char *name,
                                      const char **problem, struct arena *arena) {
    struct suggestion suggestion = {.word = name};
    for (int i = 0; i < scenario->thing_count; i++) {
        if (!strcmp(scenario->things[i].name, name)) {
            return &scenario->things[i];
        }
        suggestion_offer(&suggestion, scenario->things[i].name);
    }
    *problem = arena_printf(arena, "nothing is named %s; %s", name,
                            suggestion_hint(&suggestion, "declare it", arena));
    return NULL;
}

/* Null if the scenario has the metric; else why not. */
static const char *explain(const struct scenario *scenario, const char *text,
                           struct metric_name name, struct arena *arena) {
    struct metric_address address;
    if (metric_locate(scenario, suffixes_of(scenario, arena), text, &address)) {
        return NULL;
    }
    const char *problem = NULL;
    const struct thing *thing = find_thing(scenario, name.thing, &problem, arena);
    if (!thing) {
        return problem;
    }
    const struct metric *metric = metric_find(thing, name.metric);
    return metric ? explain_suffix(scenario, metric, name.suffix ? name.suffix : "", arena)
                  : explain_metric(thing, name.metric, arena);
}

/* What can still be said when the file has other errors, and only its things' names are known. */
static const char *explain_roughly(const struct experiment *experiment, const char *text,
                                   struct metric_name name, struct arena *arena) {
    const char *problem = NULL;
    const struct thing *thing = find_thing(experiment->base.scenario, name.thing, &problem, arena);
    return thing && !metric_of_path(text) ? explain_metric(thing, name.metric, arena) : problem;
}

/* A --set that takes away a breaker or the faults leaves a check undecided, not misspelled. */
static bool file_has_metric(const struct experiment *experiment, const char *text,
                            struct metric_name name, struct arena *arena) {
    struct reader quiet = {arena, .file = experiment->source.file,
                           .policies = experiment->policies};
    struct setup file = scenario_read(&(struct place){&quiet, .node = experiment->file_tree});
    return file.in_force && !explain(file.scenario, text, name, arena);
}

static const char *explain_at(const struct experiment *experiment, const char *text,
                              struct metric_name name, int64_t point, int condition,
                              struct arena *arena) {
    if (!experiment->base.in_force) {
        const char *problem = explain_roughly(experiment, text, name, arena);
        return point == BASE_POINT || !metric_of_path(text) ? problem : NULL;
    }
    const char *problem = NULL;
    for (int i = 0; i < experiment->condition_count; i++) {
        if (condition != EVERY_CONDITION && condition != i) {
            continue;
        }
        LOCAL_ARENA(scratch);
        const struct scenario *scenario = point == BASE_POINT && i == DEFAULT_CONDITION
                                              ? experiment->base.scenario
                                              : experiment_scenario(experiment, point, i, &scratch);
        const char *here = scenario ? explain(scenario, text, name, &scratch) : NULL;
        problem = problem || !here ? problem : arena_string(arena, here);
        if (!here) {
            return NULL;
        }
    }
    return experiment->source.overrides.count && file_has_metric(experiment, text, name, arena)
               ? NULL
               : problem;
}

bool metric_name_check(const struct place *place, const struct experiment *experiment,
                       const char *metric, int64_t point, int condition) {
    struct arena *arena = place->reader->arena;
    const char *dot = strchr(metric, '.');
    if (!dot || dot == metric) {
        place_fail(place,
                   "'%s' is not a metric; write one like checkout.p95 or checkout.p95@payment",
                   metric);
        return false;
    }
    const char *at = dot + strcspn(dot, "@");
    struct metric_name name = {arena_printf(arena, "%.*s", (int)(dot - metric), metric),
                               arena_printf(arena, "%.*s", (int)(at - dot - 1), dot + 1),
                               *at ? at + 1 : NULL};
    LOCAL_ARENA(scratch);
    const char *problem = explain_at(experiment, metric, name, point, condition, &scratch);
    if (problem && point != BASE_POINT) {
        place_fail(place, "at the point %s, %s", experiment_point(experiment, point, &scratch).name,
                   problem);
    } else if (problem) {
        place_fail(place, "%s", problem);
    }
    return !problem;
}

static const char *parse_bound(const char *text, enum metric_unit unit, double *value,
                               struct arena *arena) {
    if (unit == UNIT_SECONDS) {
        sim_time time = 0;
        const char *problem = parse_time(text, 0, &time, arena);
        *value = time_seconds(time);
        return problem;
    }
    if (unit == UNIT_SHARE) {
        return parse_share(text, value, arena);
    }
    return unit == UNIT_PER_SECOND && strchr(text, '/') ? parse_rate(text, value, arena)
                                                        : parse_number(text, value, arena);
}

/* VALUE, POINT or FACTOR * POINT. */
static bool parse_right_side(const struct place *place, const struct experiment *experiment,
                             const char *text, struct check *check) {
    struct arena *arena = place->reader->arena;
    const struct metric *metric = metric_of_path(check->metric);
    const char *problem =
        parse_bound(text, metric ? metric->unit : UNIT_COUNT, &check->value, arena);
    if (!problem) {
        /* No interval shows that a mean count is 0, but every replication's can be. */
        check->worst |= metric && metric->unit == UNIT_COUNT &&
                        check->comparison == COMPARE_AT_MOST && check->value == 0;
        return true;
    }
    double factor = 1;
    const char *rest = quantity_split(text, &factor);
    const char *hint = NULL;
    const char *name = text;
    check->value = 1;
    check->other = experiment_find_point(experiment, name, &hint, arena);
    if (check->other == NO_POINT && rest && *rest == '*' && factor >= 0 && factor <= G_MAXINT) {
        name = slice(rest + 1, rest + strlen(rest), arena);
        check->value = factor;
        check->other = experiment_find_point(experiment, name, &hint, arena);
    } else if (check->other == NO_POINT && strchr(text, '*')) {
        place_fail(place, "'%s' is not a multiple of a point; write it like 0.5 * today", text);
        return false;
    } else if (check->other == NO_POINT && (rest || !*text)) {
        place_fail(place, "%s", problem);
        return false;
    }
    if (check->other == NO_POINT) {
        place_fail(place, "no point is named %s; %s", name, hint);
    } else if (check->other == check->point) {
        place_fail(place, "compares %s with itself; name another point, or add `point`", name);
    } else {
        return metric_name_check(place, experiment, check->metric, check->other, check->condition);
    }
    return false;
}

bool check_parse(const struct place *place, const struct experiment *experiment,
                 struct check *check) {
    struct arena *arena = place->reader->arena;
    const char *text = check->text;
    /* A thing's name ends at the first dot, and may hold anything before it. */
    const char *sign = strpbrk(text + strcspn(text, "."), "<>");
    sign = sign ? sign : strpbrk(text, "<>");
    if (!sign) {
        place_fail(place,
                   "'%s' is not a check; compare with <, <=, > or >=, as in checkout.p95 < 1s",
                   text);
        return false;
    }
    bool or_equal = sign[1] == '=';
    check->comparison = *sign == '<' ? (or_equal ? COMPARE_AT_MOST : COMPARE_LESS)
                                     : (or_equal ? COMPARE_AT_LEAST : COMPARE_MORE);
    char *left = slice(text, sign, arena);
    const char *bracket = g_str_has_prefix(left, "worst") ? left + 5 + strspn(left + 5, " ") : "";
    check->worst = *bracket == '(' && g_str_has_suffix(left, ")");
    check->metric = check->worst ? slice(bracket + 1, left + strlen(left) - 1, arena) : left;
    check->other = NO_POINT;
    return metric_name_check(place, experiment, check->metric, check->point, check->condition) &&
           parse_right_side(place, experiment,
                            slice(sign + 1 + or_equal, text + strlen(text), arena), check);
}
