/* The points of an experiment, and their scenarios. */
#include <assert.h>
#include <glib.h>
#include <inttypes.h>
#include <string.h>

#include "lab/spec/caps.h"
#include "lab/spec/node_text.h"
#include "lab/spec/path.h"
#include "lab/spec/questions.h"
#include "lab/spec/scenario_keys.h"
#include "lab/spec/spelling.h"
#include "lab/spec/suggest.h"

struct file_line experiment_line(const struct experiment *experiment, int line) {
    return file_line_of(experiment->source.file, experiment->base.included, MAX(line, 1));
}

struct point experiment_point(const struct experiment *experiment, int64_t number,
                              struct arena *arena) {
    assert(number >= 0 && number < experiment->point_count);
    if (number == BASE_POINT) {
        return (struct point){.kind = POINT_BASE, .name = "base"};
    }
    if (number <= experiment->variant_count) {
        return experiment->variants[number - 1];
    }
    int count = experiment->axis_count;
    int *choices = ARENA_NEW(arena, int, count);
    struct override *set = ARENA_NEW(arena, struct override, count);
    int64_t rest = number - 1 - experiment->variant_count;
    for (int i = count - 1; i >= 0; i--) {
        choices[i] = (int)(rest % experiment->axes[i].count);
        rest /= experiment->axes[i].count;
    }
    g_autoptr(GString) name = g_string_new(NULL);
    for (int i = 0; i < count; i++) {
        const struct axis_value *value = &experiment->axes[i].values[choices[i]];
        set[i] = value->set;
        g_string_append_printf(name, "%s%s=%s", i ? " " : "", value->set.path, value->label);
    }
    return (struct point){POINT_SWEEP, arena_string(arena, name->str), {count, set}, choices};
}

int64_t experiment_sweep_number(const struct experiment *experiment, const int *choices) {
    int64_t number = 0;
    for (int i = 0; i < experiment->axis_count; i++) {
        number = number * experiment->axes[i].count + choices[i];
    }
    return 1 + experiment->variant_count + number;
}

/* Takes "path=label" from the front of the name, with the longest label that fits. */
static const char *match_axis(const struct experiment *experiment, int index, const char *name,
                              int *choice) {
    const struct axis *axis = &experiment->axes[index];
    if (!g_str_has_prefix(name, axis->path) || name[strlen(axis->path)] != '=') {
        return NULL;
    }
    name += strlen(axis->path) + 1;
    bool is_last = index == experiment->axis_count - 1;
    const char *rest = NULL;
    for (int i = 0; i < axis->count; i++) {
        const char *label = axis->values[i].label;
        const char *end = g_str_has_prefix(name, label) ? name + strlen(label) : NULL;
        if (end && *end == (is_last ? '\0' : ' ') && (!rest || end >= rest)) {
            rest = end + !is_last;
            *choice = i;
        }
    }
    return rest;
}

int64_t sweep_find_point(const struct experiment *experiment, const char *name) {
    int choices[MAX_AXES] = {0};
    for (int i = 0; name && i < experiment->axis_count; i++) {
        name = match_axis(experiment, i, name, &choices[i]);
    }
    return name && experiment->axis_count ? experiment_sweep_number(experiment, choices) : NO_POINT;
}

int64_t experiment_find_point(const struct experiment *experiment, const char *name,
                              const char **hint, struct arena *arena) {
    for (int i = 0; i <= experiment->variant_count; i++) {
        if (!strcmp(experiment_point(experiment, i, arena).name, name)) {
            return i;
        }
    }
    int64_t number = sweep_find_point(experiment, name);
    if (number != NO_POINT) {
        return number;
    }
    struct suggestion suggestion = {.word = name};
    for (int i = 0; i <= experiment->variant_count; i++) {
        suggestion_offer(&suggestion, experiment_point(experiment, i, arena).name);
    }
    *hint = suggestion_hint(&suggestion, "", arena);
    if (experiment->sweep_count && !suggestion.nearest) {
        *hint = arena_printf(arena, "%s, or a point of the sweep such as '%s'", *hint,
                             experiment_point(experiment, experiment->point_count - 1, arena).name);
    }
    return NO_POINT;
}

int experiment_find_condition(const struct experiment *experiment, const char *name,
                              const char **hint, struct arena *arena) {
    struct suggestion suggestion = {.word = name};
    for (int i = 0; i < experiment->condition_count; i++) {
        if (!strcmp(experiment->conditions[i].name, name)) {
            return i;
        }
        suggestion_offer(&suggestion, experiment->conditions[i].name);
    }
    *hint = suggestion_hint(&suggestion, "", arena);
    return NO_CONDITION;
}

int64_t point_named(const struct place *place, const struct experiment *experiment,
                    const char *name) {
    const char *hint = NULL;
    int64_t point = experiment_find_point(experiment, name, &hint, place->reader->arena);
    if (point == NO_POINT) {
        place_fail(place, "no point is named %s; %s", name, hint);
    }
    return point;
}

int condition_named(const struct place *place, const struct experiment *experiment,
                    const char *name) {
    const char *hint = NULL;
    int condition = experiment_find_condition(experiment, name, &hint, place->reader->arena);
    if (condition == NO_CONDITION) {
        place_fail(place, "no condition is named %s; %s", name, hint);
    }
    return condition;
}

static const char *describe(const struct point *point, const char *condition, struct arena *arena) {
    const char *under = condition ? arena_printf(arena, "under condition %s", condition) : NULL;
    if (point->kind == POINT_BASE) {
        return under;
    }
    return arena_printf(arena, "%s %s%s%s",
                        point->kind == POINT_VARIANT ? "in variant" : "at sweep point", point->name,
                        under ? ", " : "", under ? under : "");
}

struct override_list point_overrides(const struct experiment *experiment, const struct point *point,
                                     struct arena *arena) {
    for (int i = 0; experiment->crossed && point->kind == POINT_SWEEP && i < point->set.count;
         i++) {
        const struct override *choice = &point->set.items[i];
        if (strcmp(choice->path, VARIANT_AXIS) != 0) {
            continue;
        }
        const char *hint = NULL;
        int64_t number = experiment_find_point(experiment, choice->node->text, &hint, arena);
        struct override_list own = experiment_point(experiment, number, arena).set;
        struct override *items = ARENA_NEW(arena, struct override, own.count + point->set.count);
        int count = 0;
        for (int j = 0; j < own.count + point->set.count; j++) {
            items[count] = j < own.count ? own.items[j] : point->set.items[j - own.count];
            count += j != own.count + i;
        }
        return (struct override_list){count, items};
    }
    return point->set;
}

double experiment_condition_share(const struct experiment *experiment, int condition) {
    double total = 0;
    for (int i = 0; i < experiment->condition_count; i++) {
        total += experiment->conditions[i].weight;
    }
    /* A selection may leave only conditions without weight. */
    return total > 0 ? experiment->conditions[condition].weight / total
                     : 1.0 / experiment->condition_count;
}

struct setup experiment_setup(const struct experiment *experiment, const struct point *point,
                              int condition, struct override_list extra, struct arena *arena,
                              struct diagnostics *diagnostics) {
    assert(condition >= 0 && condition < experiment->condition_count);
    const struct condition *world = &experiment->conditions[condition];
    struct reader reader = {arena,
                            diagnostics,
                            experiment->source.file,
                            .file_tree = experiment->file_tree,
                            .file_kinds = experiment->file_kinds,
                            .policies = experiment->policies,
                            .included = experiment->base.included};
    reader.context = describe(point, strcmp(world->name, "default") ? world->name : NULL, arena);
    struct place top = {&reader, .origin = experiment->top, .node = experiment->base.own};
    top.node = overrides_apply(&reader, top.node, point_overrides(experiment, point, arena));
    top.node = overrides_apply(&reader, top.node, world->set);
    top.node = overrides_apply(&reader, top.node, extra);
    struct setup setup = scenario_read(&top);
    return reader.errors ? (struct setup){0} : setup;
}

struct setup point_setup(const struct experiment *experiment, const struct point *point,
                         int condition, struct arena *arena) {
    return experiment_setup(experiment, point, condition, (struct override_list){0}, arena, NULL);
}

struct override_list experiment_settings(const struct experiment *experiment,
                                         const struct point *point, struct arena *arena) {
    struct setup setup = point_setup(experiment, point, DEFAULT_CONDITION, arena);
    const struct node *spelled = spelling_apply(setup.own, setup.in_force, arena);
    struct override *items = arena_copy(arena, point->set.items, point->set.count, sizeof *items);
    for (int i = 0; i < point->set.count; i++) {
        const struct node *taken = path_get(spelled, items[i].path, NULL);
        items[i].node = taken ? taken : items[i].node;
        items[i].value = node_to_line(items[i].node, arena);
    }
    return (struct override_list){point->set.count, items};
}

const struct scenario *experiment_scenario(const struct experiment *experiment, int64_t point,
                                           int condition, struct arena *arena) {
    struct point found = experiment_point(experiment, point, arena);
    return point_setup(experiment, &found, condition, arena).scenario;
}

static bool has_said_enough(const struct reader *reader) {
    return reader->diagnostics && reader->diagnostics->overflowed;
}

struct setup point_check(struct reader *reader, const struct experiment *experiment,
                         const struct point *point, int conditions, struct arena *arena) {
    struct setup first = {0};
    for (int i = 0; i < conditions && !has_said_enough(reader); i++) {
        LOCAL_ARENA(scratch);
        struct setup setup = experiment_setup(experiment, point, i, (struct override_list){0},
                                              i ? &scratch : arena, reader->diagnostics);
        first = i ? first : setup;
        reader->errors += !setup.scenario;
    }
    return first;
}

void points_check(struct reader *reader, const struct experiment *experiment, int64_t from,
                  int64_t to) {
    for (int64_t i = from; i < to && !has_said_enough(reader); i++) {
        LOCAL_ARENA(scratch);
        struct point point = experiment_point(experiment, i, &scratch);
        point_check(reader, experiment, &point, experiment->condition_count, &scratch);
    }
}

bool experiment_check_points(const struct experiment *experiment, struct diagnostics *diagnostics) {
    if (experiment->sweep_count > MAX_LISTED_POINTS) {
        int line = 1;
        path_get(experiment->base.written, "sweep", &line);
        struct file_line at = experiment_line(experiment, line);
        diagnostics_say(diagnostics, at.file, at.line, "sweep",
                        "%" PRId64 " points are too many to run; the limit is %d, so search them "
                        "with halfopen tune",
                        experiment->sweep_count, MAX_LISTED_POINTS);
        return false;
    }
    struct reader reader = {.diagnostics = diagnostics};
    if (!experiment->every_point_checked) {
        points_check(&reader, experiment, 1 + experiment->variant_count, experiment->point_count);
    }
    return !reader.errors && !diagnostics->overflowed;
}
