#include "lab/tune/space.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#include "lab/spec/arrays.h"
#include "lab/spec/node_text.h"
#include "lab/spec/path.h"
#include "lab/spec/policy.h"
#include "sim/random.h"

static int compare_values(const void *a, const void *b, void *context) {
    const struct axis *axis = context;
    struct quantity one = axis->values[*(const int *)a].position;
    struct quantity other = axis->values[*(const int *)b].position;
    if (!one.kind || !other.kind) {
        return !one.kind - !other.kind;
    }
    return (one.number > other.number) - (one.number < other.number);
}

struct dimension dimension_of(const struct axis *axis, struct arena *arena) {
    int *choice_at = ARENA_NEW(arena, int, axis->count + 1);
    int *place_of = ARENA_NEW(arena, int, axis->count + 1);
    struct dimension dimension = {axis->count,
                                  0,
                                  choice_at,
                                  place_of,
                                  axis->base_index < 0 ? axis->count : axis->base_index,
                                  .gate = NO_GATE};
    choice_at[axis->count] = place_of[axis->count] = axis->count;
    for (int i = 0; i < axis->count; i++) {
        choice_at[i] = i;
        dimension.ranked += axis->values[i].position.kind != QUANTITY_NONE;
    }
    g_qsort_with_data(choice_at, axis->count, sizeof(int), compare_values, (void *)axis);
    for (int place = 0; place < axis->count; place++) {
        place_of[choice_at[place]] = place;
    }
    dimension.high = dimension.ranked - 1;
    return dimension;
}

static int nearest_to_base(const struct axis *axis, const struct dimension *dimension) {
    if (axis->base_index >= 0) {
        return axis->base_index;
    }
    int nearest = dimension->choice_at[dimension->count / 2];
    double least = INFINITY;
    for (int place = 0; axis->base.position.kind && place < dimension->ranked; place++) {
        int choice = dimension->choice_at[place];
        double distance = fabs(axis->values[choice].position.number - axis->base.position.number);
        if (distance < least) {
            least = distance;
            nearest = choice;
        }
    }
    return nearest;
}

/* What base lacks has no value to set. */
static struct axis with_base(const struct experiment *experiment, struct axis axis,
                             struct arena *arena) {
    struct axis_value *values = ARENA_NEW(arena, struct axis_value, axis.count + 1);
    memcpy(values, axis.values, axis.count * sizeof *values);
    values[axis.count] = axis.base;
    if (!path_get(experiment->base.in_force, axis.path, NULL)) {
        values[axis.count].set.path = NULL;
    }
    axis.values = values;
    return axis;
}

struct space space_begin(const struct experiment *experiment, const struct axis *axes,
                         struct arena *arena) {
    return (struct space){experiment, .axes = axes,
                          .dimensions = ARENA_NEW(arena, struct dimension, SPACE_MOST_AXES),
                          .key = random_key_named(experiment->base.scenario->seed, "tune")};
}

struct space space_of_sweep(const struct experiment *experiment, struct arena *arena) {
    struct axis *axes = ARENA_NEW(arena, struct axis, experiment->axis_count);
    struct space space = space_begin(experiment, axes, arena);
    space.count = experiment->axis_count;
    space.size = experiment->sweep_count;
    for (int i = 0; i < space.count; i++) {
        axes[i] = with_base(experiment, experiment->axes[i], arena);
        space.dimensions[i] = dimension_of(&axes[i], arena);
        space.near_base.choices[i] = (uint16_t)nearest_to_base(&axes[i], &space.dimensions[i]);
    }
    return space;
}

bool space_is_open(const struct space *space, const struct position *position, int axis) {
    const struct dimension *dimension = &space->dimensions[axis];
    return dimension->gate == NO_GATE ||
           dimension->opened_by >> position->choices[dimension->gate] & 1;
}

struct position space_normal(const struct space *space, struct position position) {
    for (int i = 0; i < space->count; i++) {
        if (!space_is_open(space, &position, i)) {
            position.choices[i] = (uint16_t)space->dimensions[i].base;
        }
    }
    return position;
}

bool space_holds(const struct space *space, const struct position *position) {
    for (int i = 0; space->size && i < space->count; i++) {
        if (position->choices[i] >= space->dimensions[i].count) {
            return false;
        }
    }
    return true;
}

/* The mapping with the value at a key, or at a key of a key; without it, for a null value. */
static const struct node *with_value(const struct node *map, const char *key,
                                     const struct node *value, struct arena *arena) {
    const char *dot = strchr(key, '.');
    struct entry entry = {arena_printf(arena, "%.*s", (int)strcspn(key, "."), key), .value = value};
    int index = node_find_loosely(map, entry.key);
    if (!value && (index < 0 || node_is_nothing(map->entries[index].value))) {
        return map;
    }
    map = map && map->kind == NODE_MAP ? map : node_of(arena, NODE_MAP, NULL, 0);
    entry.key = index < 0 ? entry.key : map->entries[index].key;
    if (dot) {
        entry.value =
            with_value(index < 0 ? NULL : map->entries[index].value, dot + 1, value, arena);
    }
    if (!entry.value && map->entries[index].origin.imported) {
        entry.value = node_scalar(arena, "none"); /* or its policy would fill it in again */
    }
    if (entry.value) {
        bool same = index >= 0 && entry.value == map->entries[index].value;
        return same ? map : node_with(arena, map, index, entry);
    }
    return node_without(arena, map, index);
}

/* What an open axis does to its holder's mapping. */
static const struct node *with_choice(const struct node *map, const struct policy *policy,
                                      const struct node *value, struct arena *arena) {
    if (!policy->edits[0]) {
        bool idle = node_is(value, "none") && strchr(policy->key, '.');
        return with_value(map, policy->key, idle ? NULL : value, arena);
    }
    for (int i = 0; i < value->count; i++) {
        const struct entry *edit = &value->entries[i];
        if (node_is_nothing(node_get(map, edit->key)) != node_is(edit->value, "none")) {
            map = with_value(map, edit->key, edit->value, arena);
        }
    }
    return map;
}

/* Of the axes from `first` up to `end`, which have one holder. */
static void set_holder(const struct space *space, const struct position *position, int first,
                       int end, struct override_list *set, struct arena *arena) {
    const char *holder = space->dimensions[first].holder;
    const struct node *written = path_get(space->experiment->base.written, holder, NULL);
    const struct node *map = written;
    for (int i = first; i < end; i++) {
        if (space->axes[i].base.set.path && !space_is_open(space, position, i)) {
            map = with_value(map, space->dimensions[i].policy->key, NULL, arena);
        }
    }
    for (int i = first; i < end; i++) {
        const struct axis *axis = &space->axes[i];
        bool as_base = axis->base.set.path && position->choices[i] == space->dimensions[i].base;
        if (!as_base && space_is_open(space, position, i)) {
            map = with_choice(map, space->dimensions[i].policy,
                              axis->values[position->choices[i]].set.node, arena);
        }
    }
    for (int i = 0; map && i < map->count; i++) {
        const struct entry *entry = &map->entries[i];
        if (entry->value != node_get(written, entry->key)) {
            const struct node *value = policy_own_part(entry->value, arena);
            struct override change = {arena_printf(arena, "%s.%s", holder, entry->key),
                                      node_to_line(value, arena),
                                      value,
                                      {0}};
            APPEND(arena, set->items, set->count, change);
        }
    }
}

struct point space_point(const struct space *space, const struct position *position,
                         struct arena *arena) {
    struct override_list set = {0};
    g_autoptr(GString) name = g_string_new(NULL);
    for (int i = 0; space->size && i < space->count; i++) {
        const struct axis_value *value = &space->axes[i].values[position->choices[i]];
        if (value->set.path) {
            g_string_append_printf(name, "%s%s=%s", name->len ? " " : "", value->set.path,
                                   value->label);
            APPEND(arena, set.items, set.count, value->set);
        }
    }
    for (int first = 0, end = 1; !space->size && end <= space->count; end++) {
        if (end == space->count ||
            space->dimensions[end].holder != space->dimensions[first].holder) {
            set_holder(space, position, first, end, &set, arena);
            first = end;
        }
    }
    for (int i = 0; !space->size && i < set.count; i++) {
        g_string_append_printf(name, "%s%s=%s", i ? " " : "", set.items[i].path,
                               set.items[i].value);
    }
    return (struct point){POINT_SWEEP, arena_string(arena, set.count ? name->str : "base"), set,
                          NULL};
}

static void copy_namesake(const struct space *space, const struct position *from, int shut,
                          struct position *to, int opened) {
    const struct axis *source = &space->axes[shut];
    const struct axis *target = &space->axes[opened];
    if (strcmp(strrchr(source->path, '.'), strrchr(target->path, '.')) != 0) {
        return;
    }
    for (int i = 0; i < target->count; i++) {
        if (strcmp(target->values[i].label, source->values[from->choices[shut]].label) == 0) {
            to->choices[opened] = (uint16_t)i;
        }
    }
}

struct position space_switch(const struct space *space, struct position from, int axis,
                             int choice) {
    struct position to = from;
    to.choices[axis] = (uint16_t)choice;
    for (int opened = axis; opened < space->count; opened++) {
        if (space->dimensions[opened].gate != axis || space_is_open(space, &from, opened)) {
            continue;
        }
        for (int shut = axis; shut < space->count; shut++) {
            if (space->dimensions[shut].gate == axis && space_is_open(space, &from, shut)) {
                copy_namesake(space, &from, shut, &to, opened);
            }
        }
    }
    return to;
}

void space_grow(struct space *space, const struct position *position) {
    for (int i = 0; i < space->count; i++) {
        struct dimension *dimension = &space->dimensions[i];
        int place = dimension->place_of[position->choices[i]];
        if (place < dimension->ranked && space_is_open(space, position, i)) {
            dimension->low = CLAMP(place - 1, 0, dimension->low);
            dimension->high = CLAMP(place + 1, dimension->high, dimension->ranked - 1);
        }
    }
}

int space_draw(struct space *space, int count) {
    return (int)random_below(random_bits(space->key, space->draws++), count);
}

struct position space_position(const struct space *space, int64_t number) {
    struct position position = {0};
    for (int i = space->count - 1; i >= 0; i--) {
        position.choices[i] = (uint16_t)(number % space->dimensions[i].count);
        number /= space->dimensions[i].count;
    }
    return position;
}

/* A policy is as likely to be off as on. */
static int draw_place(struct space *space, const struct dimension *dimension) {
    int numbers = dimension->high - dimension->low + 1;
    int words = dimension->count - dimension->ranked;
    if (dimension->policy && words > 0 && space_draw(space, 2)) {
        return dimension->ranked + space_draw(space, words);
    }
    int drawn = space_draw(space, numbers + words);
    return drawn < numbers ? dimension->low + drawn : dimension->ranked + drawn - numbers;
}

static uint16_t draw_choice(struct space *space, int axis) {
    const struct dimension *dimension = &space->dimensions[axis];
    return (uint16_t)dimension->choice_at[draw_place(space, dimension)];
}

struct position space_anywhere(struct space *space, struct position from) {
    int family = space->dimensions[space_draw(space, space->count)].family;
    for (int i = 0; i < space->count; i++) {
        if (space->dimensions[i].family == family) {
            from.choices[i] = draw_choice(space, i);
        }
    }
    return from;
}

static uint16_t nudge_axis(struct space *space, const struct dimension *dimension, int choice) {
    int place = dimension->place_of[choice];
    int any = draw_place(space, dimension);
    if (place >= dimension->ranked || any >= dimension->ranked) {
        return (uint16_t)dimension->choice_at[any];
    }
    /* Each order of magnitude of the step is equally likely. */
    int most =
        1 << space_draw(space, (int)g_bit_storage((dimension->high - dimension->low + 1) / 2));
    int step = 1 + space_draw(space, most);
    place += space_draw(space, 2) ? step : -step;
    return (uint16_t)dimension->choice_at[CLAMP(place, dimension->low, dimension->high)];
}

struct position space_nudge(struct space *space, struct position from) {
    struct position to = from;
    do {
        int axis = space_draw(space, space->count);
        while (!space_is_open(space, &to, axis)) {
            axis = space_draw(space, space->count);
        }
        to.choices[axis] = nudge_axis(space, &space->dimensions[axis], to.choices[axis]);
    } while (space_draw(space, 5) < 3);
    for (int i = 0; i < space->count; i++) {
        if (!space_is_open(space, &from, i)) {
            to.choices[i] = draw_choice(space, i);
        }
    }
    return to;
}

struct position space_mix(struct space *space, struct position one, const struct position *other) {
    struct position mixed = one;
    for (int i = 0; i < space->count; i++) {
        bool first = space_is_open(space, &one, i);
        if (first == space_is_open(space, other, i) ? space_draw(space, 2) : !first) {
            mixed.choices[i] = other->choices[i];
        }
    }
    return mixed;
}
