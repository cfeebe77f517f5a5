#include "lab/spec/load.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

#include "lab/spec/error_keys.h"
#include "lab/spec/file_bytes.h"
#include "lab/spec/include.h"
#include "lab/spec/node_text.h"
#include "lab/spec/policy.h"
#include "lab/spec/questions.h"
#include "lab/spec/scenario_keys.h"
#include "lab/spec/yaml_tree.h"
#include "sim/memory.h"

static void read_question(const struct place *top, const char *key, struct experiment *experiment,
                          void (*read)(const struct place *, struct experiment *)) {
    int index = node_find(top->node, key);
    if (index >= 0 && !node_is_nothing(top->node->entries[index].value)) {
        struct place place = place_of_entry(top, index);
        read(&place, experiment);
    }
}

static void check_point_names(const struct place *top, const struct experiment *experiment) {
    for (int i = 0; i < experiment->variant_count; i++) {
        const char *name = experiment->variants[i].name;
        if (sweep_find_point(experiment, name) != NO_POINT) {
            struct place variants = place_of_key(top, "variants");
            struct place place = place_of_key(&variants, name);
            place_fail(&place, "a point of the sweep has this name too; choose another");
        }
    }
}

static void read_points(const struct place *top, struct experiment *experiment) {
    static const struct condition only_default = {.name = "default", .weight = 1};
    struct reader *reader = top->reader;
    experiment->conditions = &only_default;
    experiment->condition_count = 1;
    read_question(top, "variants", experiment, variants_read);
    read_question(top, "conditions", experiment, conditions_read);
    int64_t named_count = experiment->point_count = 1 + experiment->variant_count;
    read_question(top, "sweep", experiment, sweep_read);
    experiment->point_count += experiment->sweep_count;

    check_point_names(top, experiment);
    sweep_check_overlaps(reader, experiment);
    points_check(reader, experiment, BASE_POINT, named_count);
    sweep_place_values(reader, experiment);
    if (!sweep_is_searched(experiment) &&
        experiment->sweep_count * experiment->condition_count <= FEW_SCENARIOS) {
        points_check(reader, experiment, named_count, experiment->point_count);
        experiment->every_point_checked = true;
    }
}

static const char *fingerprint_of(struct experiment *experiment) {
    LOCAL_ARENA(scratch);
    g_autoptr(GString) text = g_string_new(node_to_yaml(experiment->base.in_force, &scratch));
    for (const struct key *key = question_keys.keys; key->name; key++) {
        const struct node *question = node_get(experiment->base.written, key->name);
        if (!node_is_nothing(question)) {
            g_string_append_printf(text, "%s: %s\n", key->name, node_to_line(question, &scratch));
        }
    }
    for (int i = 0; i < experiment->source.overrides.count; i++) {
        const struct override *given = &experiment->source.overrides.items[i];
        if (override_selects(given)) {
            g_string_append_printf(text, "%s %s\n", given->path, given->value);
        }
    }
    g_string_append(text, policies_to_text(experiment->policies, &scratch));
    g_autofree char *checksum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1);
    return arena_string(&experiment->arena, checksum);
}

/* Keeps the overrides, parsed, and returns the tree with them applied. */
static const struct node *adopt_overrides(struct reader *reader, const struct node *root,
                                          struct override_list *list) {
    struct override *items = ARENA_NEW(reader->arena, struct override, list->count);
    for (int i = 0; i < list->count; i++) {
        struct override copy = {.path = arena_string(reader->arena, list->items[i].path),
                                .value = arena_string(reader->arena, list->items[i].value)};
        items[i] = override_selects(&copy) ? copy : override_parse(reader, root, copy);
        if (items[i].node) {
            root = overrides_apply(reader, root, (struct override_list){1, &items[i]});
        }
    }
    list->items = items;
    return root;
}

static void refuse_include(const struct place *place, struct experiment *experiment) {
    (void)experiment;
    place_fail(place, "cannot be set from the command line; write it in the file");
}

static void read_experiment(struct reader *reader, struct experiment *experiment) {
    struct experiment_source *source = &experiment->source;
    size_t length = reader->policies->read
                        ? source->length
                        : policies_from_text(reader, source->text, source->length);
    const char *kept = NULL;
    struct place top =
        include_tree_of_file(reader, source->text, length, reader->policies->read ? &kept : NULL);
    if (kept) {
        source->text = arena_printf(reader->arena, "%s%s", source->text, kept);
        source->length = strlen(source->text);
    }
    if (node_is(top.node, "")) {
        place_fail(&top, "the file is empty; halfopen init prints one to start from");
        return;
    }
    if (!top.node ||
        !place_expect(&top, NODE_MAP, "an experiment, with keys such as duration and flows")) {
        return;
    }
    experiment->file_kinds = reader->file_kinds = error_kinds_gather(reader, top.node);
    experiment->file_tree = reader->file_tree = top.node;
    experiment->top = top.origin;
    top.node = adopt_overrides(reader, top.node, &source->overrides);
    read_question(&top, "include", experiment, refuse_include);
    experiment->base = scenario_read(&top);
    read_points(&top, experiment);
    read_question(&top, "checks", experiment, checks_read);
    read_question(&top, "tune", experiment, tune_read);
    read_question(&top, "plots", experiment, plots_read);
    if (!reader->errors) {
        selection_apply(reader, experiment);
    }
}

static struct experiment *parse(struct experiment_source source,
                                const struct policy_reader *read_policy,
                                struct diagnostics *diagnostics) {
    struct experiment *experiment = memory_alloc(1, sizeof *experiment);
    struct arena *arena = &experiment->arena;
    experiment->source = source;
    experiment->source.file = arena_string(arena, source.file);
    experiment->source.text =
        memcpy(arena_alloc(arena, source.length + 1, 1), source.text, source.length);
    experiment->policies = ARENA_NEW(arena, struct policy_imports, 1);
    *experiment->policies = (struct policy_imports){read_policy, arena, NULL};
    struct reader reader = {arena, diagnostics, experiment->source.file,
                            .policies = experiment->policies};
    read_experiment(&reader, experiment);
    if (reader.errors) {
        experiment_free(experiment);
        return NULL;
    }
    if (read_policy && experiment->policies->first) {
        experiment->source.text = arena_printf(arena, "%s%s", experiment->source.text,
                                               policies_to_text(experiment->policies, arena));
        experiment->source.length = strlen(experiment->source.text);
    }
    experiment->policies->read = NULL;
    experiment->fingerprint = fingerprint_of(experiment);
    return experiment;
}

struct experiment *experiment_parse(struct experiment_source source,
                                    struct diagnostics *diagnostics) {
    return parse(source, NULL, diagnostics);
}

struct experiment *experiment_read_file(const char *file, struct override_list overrides,
                                        const struct policy_reader *read_policy,
                                        struct diagnostics *diagnostics) {
    LOCAL_ARENA(scratch);
    struct reader reader = {&scratch, diagnostics, .file = file};
    struct experiment_source source = {.file = file, .overrides = overrides};
    source.text = file_bytes_or_fail(&reader, strcmp(file, "-") ? file : NULL, &source.length);
    return source.text ? parse(source, read_policy, diagnostics) : NULL;
}

void experiment_free(struct experiment *experiment) {
    if (experiment) {
        arena_release(&experiment->arena);
        free(experiment);
    }
}
