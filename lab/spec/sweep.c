/* The axes of a sweep. */
#include <glib.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "lab/spec/caps.h"
#include "lab/spec/facts.h"
#include "lab/spec/node_text.h"
#include "lab/spec/path.h"
#include "lab/spec/policy.h"
#include "lab/spec/questions.h"
#include "lab/spec/spelling.h"

enum {
    RANGE_DIGITS = 6,
    TRIED_AFTER_ERRORS = 100, /* values of an axis: a bad file should be refused at once */
};

struct sweep_range {
    const char *from, *to;
    int count;
};

static const struct key range_rows[] = {
    {"from", &type_text, offsetof(struct sweep_range, from), NULL, "The first value",
     .flags = KEY_REQUIRED},
    {"to", &type_text, offsetof(struct sweep_range, to), NULL, "The last value",
     .flags = KEY_REQUIRED},
    {"count", &type_count, offsetof(struct sweep_range, count), NULL,
     "How many values there are, including both ends", .flags = KEY_REQUIRED, .lowest = 2,
     .highest = MAX_SWEPT_VALUES},
    {0},
};

const struct key_table range_keys = {"swept_range", "a swept range",
                                     "A range gives evenly spaced values. If both ends are whole "
                                     "numbers, the values are rounded and none repeats.",
                                     .keys = range_rows};

static const struct key choices_rows[] = {
    {"choices", &type_ignored, 0, NULL, "Values by name, as in {never: none, once: {attempts: 2}}",
     .flags = KEY_REQUIRED | KEY_UNSTORED},
    {0},
};

const struct key_table choices_keys = {
    "swept_choices", "a set of choices",
    "Choices give short names to long values, for use in the names of points.",
    .keys = choices_rows};

/* The ends of a range as numbers on one scale. */
struct sweep_scale {
    double from, to;
    enum quantity_kind kind;
    const char *unit; /* that both are written in, such as " calls"; or null */
    double step;      /* the finest time that can be held, in seconds; or 0 */
};

/* What follows the number, with its spaces; null unless the text is one number and one unit. */
static const char *unit_of(const char *text, double *number) {
    const char *unit = quantity_split(text, number);
    if (!unit || strpbrk(unit, "0123456789") || !isfinite(*number)) {
        return NULL;
    }
    return unit - (unit[-1] == ' ');
}

static bool find_scale(struct sweep_range range, struct sweep_scale *scale, struct arena *arena) {
    const char *from_unit = unit_of(range.from, &scale->from);
    const char *to_unit = unit_of(range.to, &scale->to);
    if (from_unit && to_unit) {
        from_unit = !*from_unit && scale->from == 0 ? to_unit : from_unit;
        to_unit = !*to_unit && scale->to == 0 ? from_unit : to_unit;
        bool is_time = *to_unit && !parse_time(range.to, 0, &(sim_time){0}, arena);
        if (!strcmp(from_unit, to_unit) && !(is_time && scale->step > 0)) {
            bool whole = !strpbrk(range.from, ".") && !strpbrk(range.to, ".") &&
                         scale->from == floor(scale->from) && scale->to == floor(scale->to);
            bool counts = !*to_unit || strstr(to_unit, "call");
            scale->kind = whole && counts ? QUANTITY_COUNT : QUANTITY_NUMBER;
            scale->unit = to_unit;
            return true;
        }
    }
    sim_time from = 0;
    sim_time to = 0;
    if ((parse_clock_time(range.from, &from) || !parse_time(range.from, 0, &from, arena)) &&
        (parse_clock_time(range.to, &to) || !parse_time(range.to, 0, &to, arena))) {
        *scale = (struct sweep_scale){time_seconds(from), time_seconds(to), QUANTITY_TIME, NULL,
                                      scale->step};
        return true;
    }
    scale->kind = QUANTITY_RATE;
    if (!parse_rate(range.from, &scale->from, arena) && !parse_rate(range.to, &scale->to, arena)) {
        return true;
    }
    scale->kind = QUANTITY_SHARE;
    return !parse_share(range.from, &scale->from, arena) &&
           !parse_share(range.to, &scale->to, arena);
}

static const char *value_between(const struct sweep_scale *scale, double fraction,
                                 struct arena *arena) {
    struct quantity value = {scale->kind, scale->from * (1 - fraction) + scale->to * fraction};
    if (value.kind == QUANTITY_TIME && scale->step > 0) {
        value.number = round(value.number / scale->step) * scale->step;
    }
    return arena_printf(arena, "%s%s", format_quantity(value, RANGE_DIGITS, arena),
                        scale->unit ? scale->unit : "");
}

/* The list that a range stands for, or null. */
static const struct node *expand_range(const struct place *place, sim_time step) {
    struct arena *arena = place->reader->arena;
    struct sweep_range range = {0};
    struct sweep_scale scale = {.step = time_seconds(step)};
    if (!keys_read(place, &range_keys, &range)) {
        return NULL;
    }
    if (!find_scale(range, &scale, arena)) {
        return place_fail(place,
                          "there are no values between %s and %s; write both as numbers, times, "
                          "rates or shares, or list the values",
                          range.from, range.to);
    }
    struct entry *entries = ARENA_NEW(arena, struct entry, range.count);
    const char *last = value_between(&scale, 1, arena);
    const char *previous = value_between(&scale, 0, arena);
    int count = 0;
    entries[count++] = (struct entry){NULL, place->origin, node_scalar(arena, range.from)};
    for (int i = 1; i < range.count && strcmp(previous, last) != 0; i++) {
        const char *text = value_between(&scale, (double)i / (range.count - 1), arena);
        if (strcmp(text, previous) != 0) {
            const struct node *value = node_scalar(arena, strcmp(text, last) ? text : range.to);
            entries[count++] = (struct entry){NULL, place->origin, value};
        }
        previous = text;
    }
    return node_of(arena, NODE_LIST, entries, count);
}

/* A list of the values, or a mapping from their labels; null after a complaint. */
static const struct node *values_of(const struct place *place, sim_time step) {
    if (place->node->kind != NODE_MAP) {
        const char *wanted = "a list of values, {from: 5s, to: 60s, count: 12} or {choices: {...}}";
        return place_expect(place, NODE_LIST, wanted) ? place->node : NULL;
    }
    int index = node_find(place->node, "choices");
    if (index < 0) {
        return expand_range(place, step);
    }
    struct place choices = place_of_entry(place, index);
    return keys_read(place, &choices_keys, NULL) &&
                   place_expect(&choices, NODE_MAP, "values by name, such as {never: none}")
               ? choices.node
               : NULL;
}

static bool read_axis(struct place place, const struct setup *base, struct axis *axis) {
    const struct policy_import *policy =
        policy_at_path(base->uses, base->own, base->written, place.key);
    place.node = values_of(&place, policy ? policy_time_step(policy) : 0);
    if (!place.node || !place_at_most(&place, MAX_SWEPT_VALUES, "values")) {
        return false;
    }
    if (place.node->count == 0) {
        place_fail(&place, "has no values to try; add some, or delete it");
        return false;
    }
    struct axis_value *values =
        ARENA_NEW(place.reader->arena, struct axis_value, place.node->count);
    *axis = (struct axis){place.key, place.origin.line, .values = values};
    g_autoptr(GHashTable) labels = g_hash_table_new(g_str_hash, g_str_equal);
    for (int i = 0; i < place.node->count; i++) {
        struct place entry = place_of_entry(&place, i);
        struct override set = override_of(&entry, place.key);
        const char *label = entry.key ? entry.key : entry.node->text ? entry.node->text : set.value;
        if (g_hash_table_add(labels, (void *)label)) {
            values[axis->count++] = (struct axis_value){label, set, {QUANTITY_NONE, 0}, label};
        } else {
            place_fail(&place, "lists %s twice; keep one of them", label);
        }
    }
    return true;
}

static bool is_variant_axis(const struct experiment *experiment, const char *path) {
    return !strcmp(path, VARIANT_AXIS) && !path_names_thing(experiment->base.written, path);
}

/* The list of names that `place` has or stands for; null after a complaint. */
static const struct node *variant_names(const struct place *place,
                                        const struct experiment *experiment) {
    struct arena *arena = place->reader->arena;
    if (node_is(place->node, "all")) {
        struct entry *names = ARENA_NEW(arena, struct entry, 1 + experiment->variant_count);
        for (int i = 0; i <= experiment->variant_count; i++) {
            const char *name = experiment_point(experiment, i, arena).name;
            names[i] = (struct entry){NULL, place->origin, node_scalar(arena, name)};
        }
        return node_of(arena, NODE_LIST, names, 1 + experiment->variant_count);
    }
    bool sound = place_expect(place, NODE_LIST, "all, or a list such as [base, today]");
    for (int i = 0; sound && i < place->node->count; i++) {
        struct place entry = place_of_entry(place, i);
        const char *name = place_text(&entry, "base, or the name of a variant");
        const char *hint = NULL;
        sound = name && experiment_find_point(experiment, name, &hint, arena) != NO_POINT;
        if (name && !sound) {
            place_fail(&entry, "no variant is named %s; %s", name, hint);
        }
    }
    return sound ? place->node : NULL;
}

/* A plot by variant crosses the sweep with all of them, unless the sweep says with which. */
static const struct node *with_plotted_variants(const struct place *place,
                                                const struct experiment *experiment) {
    const struct node *plots = node_get(experiment->base.written, "plots");
    bool plotted = false;
    for (int i = 0; plots && i < plots->count; i++) {
        plotted |= !g_strcmp0(node_get_text(plots->entries[i].value, "by"), VARIANT_AXIS);
    }
    if (!plotted || node_get(place->node, VARIANT_AXIS) ||
        !is_variant_axis(experiment, VARIANT_AXIS)) {
        return place->node;
    }
    struct arena *arena = place->reader->arena;
    struct entry *entries = ARENA_NEW(arena, struct entry, place->node->count + 1);
    entries[0] = (struct entry){VARIANT_AXIS, place->origin, node_scalar(arena, "all")};
    for (int i = 0; i < place->node->count; i++) {
        entries[i + 1] = place->node->entries[i];
    }
    return node_of(arena, NODE_MAP, entries, place->node->count + 1);
}

bool sweep_is_searched(const struct experiment *experiment) {
    return !node_is_nothing(node_get(experiment->base.written, "tune"));
}

void sweep_read(const struct place *place, struct experiment *experiment) {
    if (!place_expect(place, NODE_MAP, "a mapping, such as {payment.timeout: [1s, 2s]}")) {
        return;
    }
    struct place whole = *place;
    whole.node = with_plotted_variants(place, experiment);
    if (!place_at_most(&whole, MAX_AXES, "swept settings")) {
        return;
    }
    bool searched = sweep_is_searched(experiment);
    int64_t most = searched ? MAX_SEARCHED_POINTS : MAX_LISTED_POINTS;
    struct axis *axes = ARENA_NEW(&experiment->arena, struct axis, whole.node->count);
    int count = 0;
    int values = 0;
    int64_t points = 1;
    for (int i = 0; i < whole.node->count; i++) {
        struct place entry = place_of_entry(&whole, i);
        if (is_variant_axis(experiment, entry.key)) {
            entry.node = variant_names(&entry, experiment);
            experiment->crossed = true;
        }
        if (entry.node && override_is_allowed(&entry, experiment) &&
            read_axis(entry, &experiment->base, &axes[count])) {
            values += axes[count].count;
            points *= axes[count++].count;
        }
        if (points > most) {
            place_fail(&whole, "has too many points; the limit is %" PRId64 "%s", most,
                       searched ? "" : ", unless it is searched with tune");
            return;
        }
        if (values > MAX_SWEPT_VALUES) {
            place_fail(&whole, "has too many values; the limit is %d for all its paths together",
                       MAX_SWEPT_VALUES);
            return;
        }
    }
    experiment->axes = axes;
    experiment->axis_count = count;
    experiment->sweep_count = count ? points : 0;
}

static void check_overlap(struct reader *reader, const struct node *root, const struct axis *axis,
                          const struct override *later, const char *condition) {
    struct place place = {reader, .key = later->path, .origin = later->origin};
    if (condition && (path_covers(root, later->path, axis->path) ||
                      path_covers(root, axis->path, later->path))) {
        place_fail(&place,
                   "the condition %s overwrites %s, which is swept on %s; keep it in only one "
                   "of them",
                   condition, axis->path, place_other_line(&place, axis->line));
    } else if (!condition && path_covers(root, later->path, axis->path)) {
        place_fail(&place, "overwrites %s, which is swept on %s; put this line first", axis->path,
                   place_other_line(&place, axis->line));
    }
}

void sweep_check_overlaps(struct reader *reader, const struct experiment *experiment) {
    if (!experiment->sweep_count) {
        return;
    }
    struct reader quiet = {.arena = reader->arena};
    struct point first = experiment_point(experiment, 1 + experiment->variant_count, reader->arena);
    const struct node *root = overrides_apply(&quiet, experiment->base.written,
                                              point_overrides(experiment, &first, reader->arena));
    for (int i = 0; i < experiment->axis_count; i++) {
        const struct axis *axis = &experiment->axes[i];
        for (int j = i + 1; j < experiment->axis_count; j++) {
            check_overlap(reader, root, axis, &first.set.items[j], NULL);
        }
        for (int j = 0; j < experiment->condition_count; j++) {
            const struct condition *condition = &experiment->conditions[j];
            for (int k = 0; k < condition->set.count; k++) {
                check_overlap(reader, root, axis, &condition->set.items[k], condition->name);
            }
        }
    }
}

static void place_base(struct experiment *experiment, struct axis *axis) {
    struct arena *arena = &experiment->arena;
    const struct node *written = path_get(experiment->base.written, axis->path, NULL);
    const struct node *in_force = path_get(experiment->base.in_force, axis->path, NULL);
    const struct node *node = written ? written : in_force ? in_force : node_scalar(arena, "none");
    const char *text = node_to_line(node, arena);
    axis->base = (struct axis_value){node->text ? node->text : text,
                                     {axis->path, text, node, {.line = axis->line}},
                                     in_force ? in_force->quantity : node->quantity,
                                     NULL};
    axis->base.shown = spelling_at(&experiment->base, axis->path, axis->base.label, arena);
    axis->base_index = -1;
}

static bool same_in_force(const struct node *a, const struct node *b) {
    if (node_is_nothing(a) || node_is_nothing(b)) {
        return node_is_nothing(a) && node_is_nothing(b);
    }
    if (a->kind != b->kind || a->count != b->count || a->quantity.kind != b->quantity.kind) {
        return false;
    }
    if (a->kind == NODE_SCALAR) {
        return a->quantity.kind ? a->quantity.number == b->quantity.number
                                : !strcmp(a->text, b->text);
    }
    for (int i = 0; i < a->count; i++) {
        if (g_strcmp0(a->entries[i].key, b->entries[i].key) ||
            !same_in_force(a->entries[i].value, b->entries[i].value)) {
            return false;
        }
    }
    return true;
}

/* The point that has this value, with the other axes at their first or their last. */
static struct point point_with(const struct experiment *experiment, int axis, int value,
                               bool others_last, struct arena *arena) {
    int choices[MAX_AXES];
    for (int i = 0; i < experiment->axis_count; i++) {
        choices[i] = i == axis ? value : others_last ? experiment->axes[i].count - 1 : 0;
    }
    return experiment_point(experiment, experiment_sweep_number(experiment, choices), arena);
}

/* A search skips combinations that make no sense, so there a value need only fit into one. */
static struct setup try_value(struct reader *reader, const struct experiment *experiment, int axis,
                              int value, struct arena *arena) {
    /* On a long axis, the ends stand for the rest under the other conditions. */
    int count = experiment->axes[axis].count;
    bool thorough = count * experiment->condition_count <= FEW_SCENARIOS / experiment->axis_count ||
                    value == 0 || value == count - 1;
    int conditions = thorough ? experiment->condition_count : 1;
    struct point first = point_with(experiment, axis, value, false, arena);
    if (sweep_is_searched(experiment) && experiment->axis_count > 1 &&
        !reader->diagnostics->overflowed) {
        struct point alone = {POINT_SWEEP, "", {1, &first.set.items[axis]}, NULL};
        struct point tries[] = {first, alone, point_with(experiment, axis, value, true, arena)};
        for (size_t i = 0; i < G_N_ELEMENTS(tries); i++) {
            struct reader quiet = {0};
            struct setup setup = point_check(&quiet, experiment, &tries[i], conditions, arena);
            if (!quiet.errors) {
                return setup;
            }
        }
    }
    return point_check(reader, experiment, &first, conditions, arena);
}

static void place_axis(struct reader *reader, struct experiment *experiment, int index) {
    struct axis *axis = (struct axis *)&experiment->axes[index];
    struct axis_value *values = (struct axis_value *)axis->values;
    bool named =
        node_get(node_get(node_get(experiment->base.written, "sweep"), axis->path), "choices");

    const struct node *at_base = path_get(experiment->base.in_force, axis->path, NULL);
    place_base(experiment, axis);
    axis->ordered = !named;
    for (int i = 0; i < axis->count && (!reader->errors || i < TRIED_AFTER_ERRORS); i++) {
        LOCAL_ARENA(scratch);
        struct setup setup = try_value(reader, experiment, index, i, &scratch);
        const struct node *in_force = path_get(setup.in_force, axis->path, NULL);
        if (in_force && !named) {
            values[i].position = in_force->quantity;
            values[i].shown = spelling_at(&setup, axis->path, values[i].label, &experiment->arena);
        }
        if (axis->base_index < 0 &&
            (is_variant_axis(experiment, axis->path) ? !strcmp(values[i].label, "base")
                                                     : same_in_force(in_force, at_base))) {
            axis->base_index = i;
        }
        if (setup.in_force && (i == 0 || i == axis->count - 1)) {
            axis->of_world |= facts_are_beyond_choice(&setup, axis->path, &scratch);
        }
        axis->ordered &=
            values[i].position.kind && values[i].position.kind == values[0].position.kind;
    }
    axis->kind = axis->ordered ? values[0].position.kind : QUANTITY_NONE;
}

void sweep_place_values(struct reader *reader, struct experiment *experiment) {
    for (int i = 0; i < experiment->axis_count; i++) {
        place_axis(reader, experiment, i);
    }
}

int experiment_world_axis(const struct experiment *experiment) {
    for (int i = 0; i < experiment->axis_count; i++) {
        if (experiment->axes[i].of_world && experiment->axes[i].count > 1) {
            return i;
        }
    }
    return NO_AXIS;
}

static int compare_positions(const void *first, const void *second, void *values) {
    double a = ((const struct axis_value *)values)[*(const int *)first].position.number;
    double b = ((const struct axis_value *)values)[*(const int *)second].position.number;
    return (a > b) - (a < b);
}

int *axis_order(const struct axis *axis, struct arena *arena) {
    int *order = ARENA_NEW(arena, int, axis->count);
    for (int i = 0; i < axis->count; i++) {
        order[i] = i;
    }
    if (axis->ordered) {
        g_qsort_with_data(order, axis->count, sizeof *order, compare_positions,
                          (void *)axis->values);
    }
    return order;
}
