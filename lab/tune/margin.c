#include "lab/tune/margin.h"

#include <stdlib.h>
#include <string.h>

#include "lab/results/results_json.h"
#include "lab/spec/node_text.h"
#include "lab/spec/suggest.h"
#include "sim/memory.h"

enum { MARGIN_FORMAT = 1 };

/* A point, as written. */
struct examinee {
    const char *name;
    struct world *world;
    struct setup *setups; /* one for each condition */
    const struct check_result *missed;
};

static void add_path(GPtrArray *paths, const char *path) {
    if (!g_ptr_array_find_with_equal_func(paths, path, g_str_equal, NULL)) {
        g_ptr_array_add(paths, (char *)path);
    }
}

static void add_usual_paths(GPtrArray *paths, const struct setup *setup, struct arena *arena) {
    for (int i = 0; i < setup->scenario->thing_count; i++) {
        const struct thing *thing = &setup->scenario->things[i];
        if (thing->kind == THING_FLOW && thing->flow.rate_count > 0) {
            add_path(paths, "traffic");
        }
    }
    g_autoptr(GArray) facts = facts_find(setup, arena);
    for (unsigned i = 0; i < facts->len; i++) {
        const char *label = g_array_index(facts, struct fact, i).label;
        if (g_str_has_suffix(label, ".users") ||
            (strstr(label, ".faults.") && !g_str_has_suffix(label, ".between"))) {
            add_path(paths, label);
        }
    }
}

/* A random time and a schedule are made of numbers alone. A thing or a policy is not. */
static bool is_one_value(const struct node *value) {
    bool numbers = true;
    for (int i = 0; value->kind != NODE_SCALAR && i < value->count; i++) {
        numbers = numbers && value->entries[i].value->quantity.kind;
    }
    return numbers;
}

/* Its value is null if there is none that can move. */
static struct fact find_fact(const struct setup *setup, const char *path, struct arena *arena) {
    g_autoptr(GArray) facts = facts_named(setup, path, arena);
    struct fact fact = facts->len ? g_array_index(facts, struct fact, 0) : (struct fact){0};
    bool moves = fact.value && is_one_value(fact.value) &&
                 (fact_scaled(&fact, 2, arena) || fact_scaled(&fact, 0.5, arena));
    return moves ? fact : (struct fact){0};
}

static void explain_path(const struct margins *margins, const struct examinee *subject,
                         const char *path, struct diagnostics *diagnostics) {
    LOCAL_ARENA(arena);
    struct suggestion suggestion = {.word = path};
    g_autoptr(GArray) there = facts_named(subject->setups, path, &arena);
    g_autoptr(GArray) facts = facts_find(subject->setups, &arena);
    suggestion_offer(&suggestion, "traffic");
    for (unsigned i = 0; i < facts->len; i++) {
        suggestion_offer(&suggestion, g_array_index(facts, struct fact, i).label);
    }
    diagnostics_say(diagnostics, margins->experiment->source.file, 1, "--vary",
                    there->len ? "%s is not one value above 0 that could move; %s"
                               : "nothing is at %s; %s",
                    path,
                    there->len ? "name a part of it, or give it one with --set"
                               : suggestion_hint(&suggestion, "", &arena));
}

static bool open_subject(struct margins *margins, struct examinee *subject, const char *name,
                         struct diagnostics *diagnostics) {
    const struct experiment *experiment = margins->experiment;
    struct arena *arena = &margins->arena;
    const char *hint = NULL;
    int64_t number = experiment_find_point(experiment, name, &hint, arena);
    if (number == NO_POINT) {
        diagnostics_say(diagnostics, experiment->source.file, 1, "--point",
                        "no point is named %s; %s", name, hint);
        return false;
    }
    struct point point = experiment_point(experiment, number, arena);
    *subject = (struct examinee){
        point.name, .setups = ARENA_NEW(arena, struct setup, experiment->condition_count)};
    bool checked = false;
    for (int i = 0; i < experiment->condition_count; i++) {
        subject->setups[i] =
            experiment_setup(experiment, &point, i, (struct override_list){0}, arena, diagnostics);
        if (!subject->setups[i].scenario) {
            return false;
        }
        for (int check = 0; check < experiment->check_count; check++) {
            checked |= world_has_check(&experiment->checks[check], number, i);
        }
    }
    if (!checked) {
        diagnostics_say(
            diagnostics, experiment->source.file, 1, "checks",
            "%s has no check that could break; add one, as in checks: [checkout.on_time > 99%%]",
            name);
        return false;
    }
    subject->world = world_create(experiment, number);
    return subject->world != NULL;
}

static bool run_subject(struct margins *margins, struct examinee *subject, struct runner *runner,
                        struct diagnostics *diagnostics) {
    if (!world_run(subject->world, runner, &margins->arena, diagnostics)) {
        return false;
    }
    for (int i = 0; i < subject->world->check_count; i++) {
        if (subject->world->checks[i].verdict != VERDICT_PASSED) {
            struct check_result *miss = &margins->misses[margins->miss_count++];
            *miss = subject->world->checks[i];
            subject->missed = subject->missed ? subject->missed : miss;
        }
    }
    return true;
}

/* False after a complaint, if no point has it. */
static bool check_path(struct margins *margins, const struct examinee *subjects, const char *path,
                       struct diagnostics *diagnostics) {
    int conditions = margins->experiment->condition_count;
    for (int i = 0; i < margins->point_count * conditions; i++) {
        if (find_fact(&subjects[i / conditions].setups[i % conditions], path, &margins->arena)
                .value) {
            return true;
        }
    }
    explain_path(margins, subjects, path, diagnostics);
    return false;
}

/* Conditions that give the path different values have a margin each. But `traffic` is a multiplier,
 * so a sale at three times the traffic stays three times as busy. */
static void measure(struct margins *margins, const struct examinee *subject, const char *path,
                    struct runner *runner) {
    const struct experiment *experiment = margins->experiment;
    struct arena *arena = &margins->arena;
    int count = experiment->condition_count;
    bool *taken = ARENA_NEW(arena, bool, count);
    for (int first = 0; first < count; first++) {
        struct fact fact = find_fact(&subject->setups[first], path, arena);
        if (!fact.value || taken[first]) {
            continue;
        }
        struct margin *margin = &margins->items[margins->count++];
        *margin =
            (struct margin){subject->name, path, node_to_line(fact.value, arena),
                            first == DEFAULT_CONDITION ? NULL : experiment->conditions[first].name,
                            .missed = subject->missed};
        bool *moving = ARENA_NEW(arena, bool, count);
        for (int i = first; i < count; i++) {
            const struct node *value = find_fact(&subject->setups[i], path, arena).value;
            moving[i] = value && (strcmp(path, "traffic") == 0 ||
                                  strcmp(node_to_line(value, arena), margin->value) == 0);
            taken[i] |= moving[i];
        }
        for (int direction = 0; direction < DIRECTION_COUNT; direction++) {
            margin->boundaries[direction] =
                boundaries_find(subject->world, &fact, moving, direction, runner, arena);
        }
    }
}

struct margins *margins_find(const struct experiment *experiment, struct name_list points,
                             struct name_list paths, struct runner *runner,
                             struct diagnostics *diagnostics) {
    struct margins *margins = memory_alloc(1, sizeof *margins);
    struct arena *arena = &margins->arena;
    int count = MAX(points.count, 1);
    margins->experiment = experiment;
    margins->point_count = count;
    margins->misses = ARENA_NEW(arena, struct check_result,
                                count * experiment->check_count * experiment->condition_count);
    struct examinee *subjects = ARENA_NEW(arena, struct examinee, count);
    g_autoptr(GPtrArray) moved = g_ptr_array_new();
    bool sound = true;
    for (int i = 0; sound && i < count; i++) {
        sound = open_subject(margins, &subjects[i], points.count ? points.names[i] : "base",
                             diagnostics);
        for (int condition = 0;
             sound && paths.count == 0 && condition < experiment->condition_count; condition++) {
            add_usual_paths(moved, &subjects[i].setups[condition], arena);
        }
    }
    for (int i = 0; sound && i < paths.count; i++) {
        sound = check_path(margins, subjects, paths.names[i], diagnostics);
        add_path(moved, paths.names[i]);
    }
    for (int i = 0; sound && i < count; i++) {
        sound = run_subject(margins, &subjects[i], runner, diagnostics);
    }
    margins->items =
        ARENA_NEW(arena, struct margin, moved->len * count * experiment->condition_count);
    for (unsigned i = 0; sound && i < moved->len * count; i++) {
        measure(margins, &subjects[i % count], moved->pdata[i / count], runner);
    }
    for (int i = 0; i < count; i++) {
        world_free(subjects[i].world);
    }
    if (!sound) {
        g_clear_pointer(&margins, margins_free);
    }
    return margins;
}

void margins_free(struct margins *margins) {
    if (margins) {
        arena_release(&margins->arena);
        free(margins);
    }
}

const char *margin_label(const struct margin *margin, struct arena *arena) {
    return margin->condition ? arena_printf(arena, "%s under %s", margin->path, margin->condition)
                             : margin->path;
}

const char *margin_check_label(const struct margins *margins, const struct boundary *boundary,
                               struct arena *arena) {
    const struct experiment *experiment = margins->experiment;
    return experiment->condition_count > 1
               ? arena_printf(arena, "%s, under %s", boundary->check->text,
                              experiment->conditions[boundary->condition].name)
               : boundary->check->text;
}

/* A bare number is a number. */
static json_t *value_json(const char *value) {
    return value ? node_to_json(&(struct node){NODE_SCALAR, .text = value}) : json_null();
}

static json_t *boundary_json(const struct margins *margins, const struct boundary *boundary) {
    return json_pack("{s:o, s:o, s:s, s:s}", "holds_to", value_json(boundary->holds_to.value),
                     "fails_at", value_json(boundary->fails_at.value), "check",
                     boundary->check->text, "condition",
                     margins->experiment->conditions[boundary->condition].name);
}

static json_t *direction_json(const struct margins *margins, const struct margin *margin,
                              enum direction direction) {
    const struct boundaries *boundaries = &margin->boundaries[direction];
    if (!margin->missed && boundaries->count == 0) {
        return json_null();
    }
    json_t *json =
        margin->missed
            ? json_pack("{s:n, s:o, s:s, s:s}", "holds_to", "fails_at", value_json(margin->value),
                        "check", margin->missed->text, "condition", margin->missed->condition)
            : boundary_json(margins, boundaries->items);
    json_t *others = json_array();
    for (int i = !margin->missed; i < boundaries->count; i++) {
        json_array_append_new(others, boundary_json(margins, &boundaries->items[i]));
    }
    json_object_set_new(json, "others", others);
    return json;
}

void margins_append_json(GString *text, const struct margins *margins) {
    json_t *list = json_array();
    for (int i = 0; i < margins->count; i++) {
        const struct margin *margin = &margins->items[i];
        json_array_append_new(
            list,
            json_pack("{s:s, s:s, s:o, s:s?, s:o, s:o, s:{s:o, s:o}}", "point", margin->point,
                      "path", margin->path, "value", value_json(margin->value), "condition",
                      margin->condition, "down", direction_json(margins, margin, DIRECTION_DOWN),
                      "up", direction_json(margins, margin, DIRECTION_UP), "tried", "from",
                      value_json(margin->boundaries[DIRECTION_DOWN].tried_to.value), "to",
                      value_json(margin->boundaries[DIRECTION_UP].tried_to.value)));
    }
    json_t *misses = json_array();
    for (int i = 0; i < margins->miss_count; i++) {
        json_array_append_new(misses, check_json(&margins->misses[i]));
    }
    const struct scenario *base = margins->experiment->base.scenario;
    append_json(text,
                json_pack("{s:i, s:s, s:I, s:i, s:o, s:o}", "format", MARGIN_FORMAT, "name",
                          base->name, "seed", (json_int_t)base->seed, "replications",
                          base->replications, "not_passed", misses, "margins", list),
                JSON_INDENT(2));
    g_string_append_c(text, '\n');
}
