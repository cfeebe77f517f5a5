/* Values for paths: from the command line, and from variants and conditions. */
#include <glib.h>
#include <string.h>

#include "lab/spec/arrays.h"
#include "lab/spec/caps.h"
#include "lab/spec/node_text.h"
#include "lab/spec/path.h"
#include "lab/spec/questions.h"
#include "lab/spec/scenario_keys.h"
#include "lab/spec/yaml_tree.h"

void overrides_add(struct override_list *list, const char *path, const char *value,
                   struct arena *arena) {
    struct override *items = ARENA_NEW(arena, struct override, list->count + 1);
    for (int i = 0; i < list->count; i++) {
        items[i] = list->items[i];
    }
    items[list->count++] =
        (struct override){.path = arena_string(arena, path), .value = arena_string(arena, value)};
    list->items = items;
}

bool overrides_add_assignment(struct override_list *list, const char *assignment,
                              struct arena *arena) {
    const char *sign = strchr(assignment, '=');
    if (!sign || sign == assignment ||
        g_str_has_prefix(assignment + strspn(assignment, " "), "--")) {
        return false;
    }
    char *path = arena_printf(arena, "%.*s", (int)(sign - assignment), assignment);
    overrides_add(list, g_strstrip(path), sign + 1, arena);
    return true;
}

json_t *overrides_to_json(struct override_list list) {
    json_t *object = json_object();
    for (int i = 0; i < list.count; i++) {
        json_object_set_new(object, list.items[i].path, node_to_json(list.items[i].node));
    }
    return object;
}

struct override override_parse(struct reader *reader, const struct node *root,
                               struct override override) {
    if (!override.node) {
        path_get(root, override.path, &override.origin.line);
        override.origin.option =
            arena_printf(reader->arena, "from --set %s=%s", override.path, override.value);
        override.node = yaml_tree_of_value(
            &(struct place){reader, .key = override.path, .origin = override.origin},
            override.value);
    }
    return override;
}

const struct node *overrides_apply(struct reader *reader, const struct node *root,
                                   struct override_list list) {
    for (int i = 0; i < list.count; i++) {
        struct override override = override_parse(reader, root, list.items[i]);
        const struct node *changed =
            override.node ? path_set(reader, root,
                                     (struct entry){override.path, override.origin, override.node})
                          : NULL;
        root = changed ? changed : root;
    }
    return root;
}

struct override override_of(const struct place *place, const char *path) {
    return (struct override){path, node_to_line(place->node, place->reader->arena), place->node,
                             place->origin};
}

bool override_is_allowed(const struct place *place, const struct experiment *experiment) {
    const char *path = place->key;
    const char *first = arena_printf(place->reader->arena, "%.*s", (int)strcspn(path, "."), path);
    if (!strcmp(first, "seed") || !strcmp(first, "replications")) {
        place_fail(place,
                   "must be the same for every point, so that all meet the same users and outages; "
                   "set it at the top of the file, or with --%s",
                   first);
    } else if (!strcmp(first, "name") || (key_find(&question_keys, first) &&
                                          !path_names_thing(experiment->base.written, path))) {
        place_fail(place, "belongs to the whole experiment; set it at the top of the file");
    } else {
        return true;
    }
    return false;
}

static const struct key weight_key = {"weight", .type = &type_number};

/* `weight` is null for a variant. */
static struct override_list read_overrides(const struct place *place,
                                           const struct experiment *experiment, double *weight) {
    if (!place_expect(place, NODE_MAP, "paths and values, such as {payment.timeout: 2s}") ||
        !place_at_most(place, MAX_OVERRIDES, "paths")) {
        return (struct override_list){0};
    }
    struct override *items = ARENA_NEW(place->reader->arena, struct override, place->node->count);
    int count = 0;
    for (int i = 0; i < place->node->count; i++) {
        struct place entry = place_of_entry(place, i);
        if (weight && !strcmp(entry.key, weight_key.name) &&
            !path_names_thing(experiment->base.written, entry.key)) {
            type_number.read(&entry, &weight_key, weight);
        } else if (override_is_allowed(&entry, experiment)) {
            items[count++] = override_of(&entry, entry.key);
        }
    }
    return (struct override_list){count, items};
}

static bool title_is_free(const struct place *place, const char *taken) {
    if (!*place->key || strpbrk(place->key, "\n\t")) {
        place_fail(place, "needs a name of one line, in quotes if it is null");
    } else if (!strcmp(place->key, taken)) {
        place_fail(place, "the name is taken by the file as written; choose another");
    } else {
        return true;
    }
    return false;
}

void variants_read(const struct place *place, struct experiment *experiment) {
    if (!place_expect(place, NODE_MAP, "a mapping, such as {today: {payment.breaker: none}}") ||
        !place_at_most(place, MAX_VARIANTS, "variants")) {
        return;
    }
    for (int i = 0; i < place->node->count; i++) {
        struct place entry = place_of_entry(place, i);
        if (title_is_free(&entry, "base")) {
            APPEND(&experiment->arena, experiment->variants, experiment->variant_count,
                   {POINT_VARIANT, entry.key, read_overrides(&entry, experiment, NULL), NULL});
        }
    }
}

void conditions_read(const struct place *place, struct experiment *experiment) {
    if (!place_expect(place, NODE_MAP, "a mapping, such as {sale: {traffic: 3}}") ||
        !place_at_most(place, MAX_CONDITIONS, "conditions")) {
        return;
    }
    struct condition *conditions =
        ARENA_NEW(&experiment->arena, struct condition, 1 + place->node->count);
    conditions[DEFAULT_CONDITION] = experiment->conditions[DEFAULT_CONDITION];
    for (int i = 0; i < place->node->count; i++) {
        struct place entry = place_of_entry(place, i);
        struct condition *usual = &conditions[DEFAULT_CONDITION];
        if (!strcmp(entry.key, usual->name)) {
            if (read_overrides(&entry, experiment, &usual->weight).count > 0 ||
                (entry.node->kind == NODE_MAP && entry.node->count == 0)) {
                place_fail(&entry, "the name is taken by the file as written; choose another, or "
                                   "give it only a weight");
            }
        } else if (title_is_free(&entry, usual->name)) {
            struct condition *condition = &conditions[experiment->condition_count++];
            *condition = (struct condition){entry.key, .weight = 1};
            condition->set = read_overrides(&entry, experiment, &condition->weight);
        }
    }
    bool weighed = false;
    for (int i = 0; i < experiment->condition_count; i++) {
        weighed |= conditions[i].weight > 0;
    }
    if (!weighed) {
        place_fail(place, "every weight is 0, which leaves no objective; raise one");
    }
    experiment->conditions = conditions;
}
