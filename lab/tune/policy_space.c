#include "lab/tune/policy_space.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#include "lab/spec/node_text.h"
#include "lab/spec/path.h"
#include "lab/spec/questions.h"
#include "lab/spec/spelling.h"
#include "lab/stacks/rewrite.h"
#include "lab/study/cell.h"
#include "lab/tune/policies.h"

enum { LEAST_RANGE = 3 };

/* So that an end which lies on a rung stays there, despite rounding. */
#define NEARLY 1.001

struct space_builder {
    const struct experiment *experiment;
    struct space *space;
    struct axis *axes;
    const struct tuned_thing *target;
    const char *holder; /* the path of the thing or step that is being given axes */
    int first;          /* of those axes */
    bool overflowed;
    struct arena *arena;
};

static const struct node *in_force_at(const struct space_builder *builder, const char *key) {
    const char *path = arena_printf(builder->arena, "%s.%s", builder->holder, key);
    return path_get(builder->experiment->base.in_force, path, NULL);
}

static struct axis_value value_of(const struct space_builder *builder, const char *path,
                                  const char *label, const char *yaml) {
    struct reader reader = {.arena = builder->arena};
    struct override set = override_parse(&reader, builder->experiment->base.written,
                                         (struct override){.path = path, .value = yaml});
    return (struct axis_value){label, set, {QUANTITY_NONE, 0}, label};
}

static bool lists(const char *words, const char *word) {
    g_auto(GStrv) listed = g_strsplit(words, " ", 0);
    return g_strv_contains((const char *const *)listed, word);
}

/* False if the row's gate is no axis here, or can never open. */
static bool find_gate(const struct space_builder *builder, const struct policy *policy,
                      struct dimension *dimension) {
    for (int i = builder->first; policy->gate && i < builder->space->count; i++) {
        const struct axis *axis = &builder->axes[i];
        if (strcmp(builder->space->dimensions[i].policy->key, policy->gate) == 0) {
            dimension->gate = i;
            for (int choice = 0; choice < axis->count; choice++) {
                dimension->opened_by |=
                    (unsigned)lists(policy->opened_by, axis->values[choice].label) << choice;
            }
        }
    }
    return !policy->gate || dimension->opened_by;
}

/* What base has for the row; null if nothing. */
static const struct node *base_value(const struct space_builder *builder,
                                     const struct policy *policy) {
    if (!policy->edits[0]) {
        return in_force_at(builder, policy->key);
    }
    const char *word = policy->words[0];
    for (int i = POLICY_MOST_WORDS - 1; i >= 0; i--) {
        const char *own = policy->words[i];
        const char *key = own && policy->within
                              ? arena_printf(builder->arena, "%s.%s", policy->within, own)
                              : own;
        word = key && !node_is_nothing(in_force_at(builder, key)) ? own : word;
    }
    return node_scalar(builder->arena, word);
}

static double number_of(const struct node *node, const struct ladder *ladder) {
    enum quantity_kind kind = node ? node->quantity.kind : QUANTITY_NONE;
    bool fits = ladder && kind && (kind == ladder->kind || kind == QUANTITY_NUMBER);
    return fits ? node->quantity.number : NAN;
}

static bool repeats_at_base(const struct space_builder *builder) {
    return !node_is_nothing(in_force_at(builder, "retry")) ||
           !node_is_nothing(in_force_at(builder, "hedge"));
}

static bool is_safe_number(const struct space_builder *builder, const struct policy *policy,
                           double number, double base) {
    if (!builder->target->may_charge_twice) {
        return true;
    }
    if (policy->flags & POLICY_IMPATIENT && repeats_at_base(builder)) {
        return number >= base;
    }
    return !(policy->flags & POLICY_REPEATS) || number <= base;
}

/* Base's own number goes among the rungs. */
static void add_numbers(const struct space_builder *builder, const struct policy *policy,
                        struct axis *axis, struct axis_value *values) {
    double base = axis->base.position.kind ? axis->base.position.number : NAN;
    for (int i = 0; policy->ladder && i <= policy->ladder->count; i++) {
        struct quantity rung = {policy->ladder->kind,
                                i < policy->ladder->count ? policy->ladder->rungs[i] : INFINITY};
        if (axis->base_index < 0 && base <= rung.number * (1 + 1e-9)) {
            axis->base_index = axis->count;
            values[axis->count++] = axis->base;
        }
        if (isfinite(rung.number) && !(fabs(rung.number - base) <= 1e-9 * base) &&
            is_safe_number(builder, policy, rung.number, base)) {
            const char *text = format_quantity(rung, 3, builder->arena);
            values[axis->count] = value_of(builder, axis->path, text, text);
            values[axis->count++].position = rung;
        }
    }
}

/* Whether a configuration file that gives the key could say this instead. Numbers are judged later,
 * as one may need another to change with it. */
static bool stack_can_hold(const struct space_builder *builder, const struct policy *policy,
                           const struct override *choice) {
    LOCAL_ARENA(scratch);
    struct override_list set = {policy->edits[0] ? 0 : 1, choice};
    for (int i = 0; policy->edits[0] && i < choice->node->count; i++) {
        const struct entry *edit = &choice->node->entries[i];
        overrides_add(&set, arena_printf(&scratch, "%s.%s", builder->holder, edit->key),
                      node_to_line(edit->value, &scratch), &scratch);
    }
    return !rewrite_settings(builder->experiment, set, &scratch).refusal;
}

static void add_words(const struct space_builder *builder, const struct policy *policy,
                      struct axis *axis, struct axis_value *values) {
    for (int i = 0; i < POLICY_MOST_WORDS && policy->words[i]; i++) {
        const char *word = policy->words[i];
        bool as_base = strcmp(word, axis->base.label) == 0;
        /* No repeats are safe, but no budget is not. */
        bool safe =
            !builder->target->may_charge_twice || !(policy->flags & POLICY_REPEATS) || as_base ||
            (policy->edits[0] ? strcmp(word, "none") == 0 : strcmp(axis->base.label, "none") == 0);
        /* A choice between keys offers only those that --vary names. */
        bool wanted = !policy->edits[0] || policy->within || !builder->target->only || as_base ||
                      strcmp(word, "none") == 0 || strcmp(word, builder->target->only) == 0;
        struct axis_value value =
            value_of(builder, axis->path, word, policy->edits[i] ? policy->edits[i] : word);
        if (safe && wanted && (as_base || stack_can_hold(builder, policy, &value.set))) {
            axis->base_index = as_base && axis->base.set.path ? axis->count : axis->base_index;
            values[axis->count++] = value;
        }
    }
}

static void set_range(const struct space_builder *builder, const struct axis *axis,
                      struct dimension *dimension) {
    const struct policy *policy = dimension->policy;
    double unit = builder->target->yardsticks[policy->yardstick];
    int last = dimension->ranked - 1;
    int low = 0;
    int high = last;
    while (low < last && axis->values[low + 1].position.number <= policy->from * unit * NEARLY) {
        low++;
    }
    while (high > low && axis->values[high - 1].position.number * NEARLY >= policy->to * unit) {
        high--;
    }
    dimension->high = MIN(MAX(high, low + LEAST_RANGE - 1), last);
    dimension->low = MAX(MIN(low, dimension->high - LEAST_RANGE + 1), 0);
}

static struct axis_value base_of(const struct space_builder *builder, const struct policy *policy,
                                 const char *path, const struct node *base) {
    if (!base) {
        return (struct axis_value){.label = "", .shown = ""};
    }
    const struct node *written = path_get(builder->experiment->base.written, path, NULL);
    const char *text =
        base->text ? base->text : node_to_line(written ? written : base, builder->arena);
    double number = number_of(base, policy->ladder);
    struct quantity position = {
        policy->ladder && !isnan(number) ? policy->ladder->kind : QUANTITY_NONE, number};
    return (struct axis_value){text, {path, text, base, {0}}, position, text};
}

static void add_axis(struct space_builder *builder, const struct policy *policy) {
    struct space *space = builder->space;
    struct dimension gated = {.gate = NO_GATE};
    if (!find_gate(builder, policy, &gated)) {
        return;
    }
    bool open =
        gated.gate == NO_GATE || (gated.opened_by >> space->near_base.choices[gated.gate] & 1);
    const struct node *base = open ? base_value(builder, policy) : NULL;
    if (open && (!base || (policy->ladder && base->kind == NODE_MAP))) {
        return;
    }
    builder->overflowed |= space->count == SPACE_MOST_AXES;
    const char *path = arena_printf(builder->arena, "%s%s%s", builder->holder,
                                    policy->edits[0] ? ": " : ".", policy->key);
    struct axis_value *values =
        ARENA_NEW(builder->arena, struct axis_value,
                  (policy->ladder ? policy->ladder->count : 0) + POLICY_MOST_WORDS + 2);
    struct axis axis = {path, .values = values, .base = base_of(builder, policy, path, base),
                        .base_index = -1};
    add_numbers(builder, policy, &axis, values);
    add_words(builder, policy, &axis, values);
    values[axis.count] = axis.base;
    if (builder->overflowed || axis.count == 0) {
        return;
    }
    struct dimension dimension = dimension_of(&axis, builder->arena);
    dimension.gate = gated.gate;
    dimension.opened_by = gated.opened_by;
    dimension.family = builder->target->thing;
    dimension.holder = builder->holder;
    dimension.policy = policy;
    set_range(builder, &axis, &dimension);
    if (!base) {
        dimension.base = dimension.ranked == dimension.count ? (dimension.low + dimension.high) / 2
                                                             : dimension.ranked;
    }
    builder->axes[space->count] = axis;
    space->near_base.choices[space->count] = (uint16_t)dimension.base;
    space->dimensions[space->count++] = dimension;
}

/* Whether --vary names the policy that the row belongs to. */
static bool is_wanted(const struct policy *policy, const char *only) {
    const char *key = policy->within ? policy->within : policy->key;
    size_t length = strcspn(key, ".");
    return !only || lists(key, only) || (strlen(only) == length && strncmp(key, only, length) == 0);
}

static bool fits_thing(const struct space_builder *builder, const struct policy *policy) {
    const struct thing *thing = &builder->experiment->base.scenario->things[builder->target->thing];
    const struct node *in_force = path_get(builder->experiment->base.in_force, thing->name, NULL);
    const char *library = node_get_text(node_get(in_force, "breaker"), "library");
    const struct node *servers = node_get(in_force, "servers");
    bool called = thing->kind == THING_PROVIDER || thing->kind == THING_FLOW;
    bool of_job = policy->flags & POLICY_OF_JOB;
    return (thing->kind == THING_JOB ? of_job || policy->library : !of_job) &&
           (called || !policy->edits[0]) &&
           (!policy->library || names_match_loosely(policy->library, library ? library : "none")) &&
           (!(policy->flags & POLICY_SPREADS) || (servers && servers->quantity.number > 1)) &&
           is_wanted(policy, builder->target->only);
}

static bool step_writes(const struct fact *step, const struct policy *policy) {
    bool timeout = strcmp(policy->key, "timeout") == 0;
    return policy->flags & POLICY_OF_CALL &&
           (timeout ? node_get(step->value, "timeout") != NULL
                    : node_get(step->value, "retry") || node_get(step->value, "hedge"));
}

/* Whether every call has its own value for the row, so that the thing's would do nothing. */
static bool is_overridden(const struct thing *thing, const GArray *calls,
                          const struct policy *policy) {
    bool all = calls->len > 0 && !default_objective_share(thing);
    for (unsigned i = 0; i < calls->len; i++) {
        all &= step_writes(&g_array_index(calls, struct fact, i), policy);
    }
    return all;
}

/* A null step is the thing itself. */
static void add_holder(struct space_builder *builder, const struct thing *thing,
                       const GArray *calls, const struct fact *step) {
    builder->holder = step ? step->label : thing->name;
    builder->first = builder->space->count;
    for (const struct policy *policy = policy_table; policy->key; policy++) {
        bool known = false;
        for (int i = 0; i < builder->first; i++) {
            const struct dimension *earlier = &builder->space->dimensions[i];
            known |= earlier->policy == policy && strcmp(earlier->holder, builder->holder) == 0;
        }
        if (!known && fits_thing(builder, policy) &&
            (step ? step_writes(step, policy) : !is_overridden(thing, calls, policy))) {
            add_axis(builder, policy);
        }
    }
}

static void add_target(struct space_builder *builder, const struct thing *thing) {
    const struct setup *base = &builder->experiment->base;
    g_autoptr(GArray) calls = g_array_new(false, false, sizeof(struct fact));
    for (int owner = 0; owner < base->scenario->thing_count; owner++) {
        g_autoptr(GArray) steps = facts_steps(base, &base->scenario->things[owner], builder->arena);
        for (unsigned i = 0; i < steps->len; i++) {
            const struct fact *step = &g_array_index(steps, struct fact, i);
            if (g_strcmp0(node_get_text(step->value, "call"), thing->name) == 0) {
                g_array_append_vals(calls, step, 1);
            }
        }
    }
    add_holder(builder, thing, calls, NULL);
    for (unsigned i = 0; i < calls->len; i++) {
        add_holder(builder, thing, calls, &g_array_index(calls, struct fact, i));
    }
}

/* Gives each number its library's spelling. */
static void spell_axis(const struct experiment *experiment, const struct space *space, int axis,
                       struct arena *arena) {
    const struct dimension *dimension = &space->dimensions[axis];
    struct axis_value *values = (struct axis_value *)space->axes[axis].values;
    struct position position = space->near_base;
    if (!space_is_open(space, &position, axis)) {
        position.choices[dimension->gate] = (uint16_t)g_bit_nth_lsf(dimension->opened_by, -1);
    }
    for (int i = 0; i < dimension->ranked; i++) {
        LOCAL_ARENA(scratch);
        position.choices[axis] = (uint16_t)i;
        struct point point = space_point(space, &position, &scratch);
        struct setup setup = point_setup(experiment, &point, DEFAULT_CONDITION, &scratch);
        values[i].shown = spelling_at(&setup, space->axes[axis].path, values[i].label, arena);
    }
}

struct space policy_space_make(const struct experiment *experiment, struct target_list targets,
                               struct arena *arena, struct diagnostics *diagnostics) {
    const char *file = experiment->source.file;
    struct axis *axes = ARENA_NEW(arena, struct axis, SPACE_MOST_AXES);
    struct space space = space_begin(experiment, axes, arena);
    struct space_builder builder = {experiment, &space, axes, .arena = arena};
    for (int i = 0; i < targets.count; i++) {
        int before = space.count;
        builder.target = &targets.items[i];
        const struct thing *thing = &experiment->base.scenario->things[builder.target->thing];
        add_target(&builder, thing);
        if (builder.overflowed) {
            diagnostics_say(diagnostics, file, 1, "--vary",
                            "there are more than %d settings to search; name fewer things",
                            SPACE_MOST_AXES);
            return (struct space){0};
        }
        if (space.count == before &&
            (i == 0 || builder.target->thing != builder.target[-1].thing)) {
            diagnostics_say(diagnostics, file, 1, "--vary",
                            "%s has no %s to search; name a provider, a flow or a job, or its "
                            "timeout, retry, hedge, breaker, bulkhead or eject",
                            thing->name, builder.target->only ? builder.target->only : "policies");
            return (struct space){0};
        }
    }
    for (int axis = 0; axis < space.count; axis++) {
        spell_axis(experiment, &space, axis, arena);
    }
    return space;
}
