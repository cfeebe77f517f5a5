#include "lab/stacks/rewrite.h"

#include <string.h>

#include "lab/spec/node_text.h"
#include "lab/spec/path.h"
#include "lab/stacks/config.h"
#include "lab/stacks/writing.h"

struct rewriting {
    struct setup from, to; /* with only the experiment's own settings changed, and with all */
    struct policy_imports reread;
    GArray *edits;
    struct diagnostics problems;
    struct arena *arena;
};

static struct setup setup_with(const struct experiment *experiment, struct override_list set,
                               struct arena *arena) {
    return experiment_setup(experiment, &(struct point){.kind = POINT_BASE}, DEFAULT_CONDITION, set,
                            arena, NULL);
}

static const struct node *thing_of(const struct setup *setup, const struct policy_use *use) {
    return node_get(node_get(setup->in_force, use->section), use->thing);
}

static const struct node *with_key(const struct node *map, const char *key, const struct node *from,
                                   struct arena *arena) {
    return node_put(arena, map, key,
                    node_get(from, key) ? node_get(from, key) : node_scalar(arena, "none"));
}

/* Gathers the policy's keys from all the things that it sets them on. */
static struct aim aim_of(const struct rewriting *work, const struct policy_import *policy) {
    struct arena *arena = work->arena;
    struct aim aim = {&empty_map, &empty_map};
    for (const struct policy_use *use = work->to.uses; use; use = use->next) {
        const struct node *from = thing_of(&work->from, use);
        const struct node *to = thing_of(&work->to, use);
        for (int i = 0; use->policy == policy && from && i < from->count + to->count; i++) {
            const char *key = (i < to->count ? to->entries[i] : from->entries[i - to->count]).key;
            bool changes = settings_difference(node_get(from, key), node_get(to, key), arena);
            if (policy_use_covers(use, key) && (changes || node_find(aim.to, key) < 0)) {
                aim.from = with_key(aim.from, key, from, arena);
                aim.to = with_key(aim.to, key, to, arena);
            }
        }
    }
    return aim;
}

static bool share_files(const struct policy_import *one, const struct policy_import *other) {
    return !strcmp(one->request.folder, other->request.folder) &&
           g_strv_equal(one->request.files, other->request.files) &&
           !g_strcmp0(one->request.profile, other->request.profile);
}

/* Changes one tree for all the policies that come from these files, since one change may reach
 * several of them, and then reads each again. */
static void rewrite_files(struct rewriting *work, GPtrArray *policies) {
    struct arena *arena = work->arena;
    const struct policy_import *first = policies->pdata[0];
    struct reader reader = {arena, &work->problems, .file = first->request.files[0]};
    struct place place = {&reader, .origin.line = 1, .node = first->written};
    struct policy_request request = first->request;
    request.stack = node_get_text(first->record, "stack");
    struct config config = config_open(&place, &request, arena);
    for (unsigned i = 0; config.stack && i < 2 * policies->len; i++) {
        const struct policy_import *policy =
            policies->pdata[i < policies->len ? i : i - policies->len];
        struct aim aim = aim_of(work, policy);
        struct stack_reading reading;
        if (!config_read(&config, &policy->request, &reading, arena)) {
            place_fail(&place, "no longer has %s", policy->request.name);
        } else if (i >= policies->len) {
            struct policy_import *again = arena_copy(arena, policy, 1, sizeof *policy);
            again->record = config_record(&place, &reading, arena);
            again->next = work->reread.first;
            work->reread.first = again;
        } else if (settings_difference(aim.from, aim.to, arena)) {
            writing_apply(&reading, aim);
        }
    }
    if (config.stack) {
        edits_collect(config.stack, config.root, work->edits, arena);
    }
}

static void rewrite_all(struct rewriting *work) {
    g_autoptr(GPtrArray) left = g_ptr_array_new();
    for (const struct policy_use *use = work->to.uses; use; use = use->next) {
        if (!g_ptr_array_find(left, use->policy, NULL)) {
            g_ptr_array_insert(left, 0, (void *)use->policy);
        }
    }
    while (left->len) {
        g_autoptr(GPtrArray) group = g_ptr_array_new();
        const struct policy_import *first = left->pdata[0];
        bool changes = false;
        for (unsigned i = 0; i < left->len;) {
            if (share_files(first, left->pdata[i])) {
                struct aim aim = aim_of(work, left->pdata[i]);
                changes |= settings_difference(aim.from, aim.to, work->arena) != NULL;
                g_ptr_array_add(group, g_ptr_array_remove_index(left, i));
            } else {
                i++;
            }
        }
        if (changes) {
            rewrite_files(work, group);
        }
    }
}

static const char *value_text(const struct setup *setup, const char *path, struct arena *arena) {
    const struct node *node = path_get(setup->in_force, path, NULL);
    return node ? node_to_line(node, arena) : "none";
}

/* Of the stack that sets the thing at a path from the top of the file. */
static const char *title_at(const struct rewriting *work, const char *path) {
    for (const struct policy_use *use = work->to.uses; use; use = use->next) {
        const char *stack = node_get_text(use->policy->record, "stack");
        const struct stack *found =
            stack ? stack_named(stack, &(const char *){0}, work->arena) : NULL;
        if (found &&
            g_str_has_prefix(path, arena_printf(work->arena, "%s.%s.", use->section, use->thing))) {
            return found->title;
        }
    }
    return "the configuration";
}

static const char *refusal_of(struct rewriting *work, const struct experiment *experiment,
                              struct override_list rest) {
    struct arena *arena = work->arena;
    if (work->problems.count) {
        const struct diagnostic *problem = &work->problems.items[0];
        return arena_printf(arena, "%s:%d: %s: %s", problem->file, problem->line, problem->path,
                            problem->message);
    }
    struct experiment changed = *experiment;
    changed.policies = &work->reread;
    struct setup held = setup_with(&changed, rest, arena);
    const char *path =
        held.scenario ? settings_difference(work->to.in_force, held.in_force, arena) : "";
    if (!path || !strchr(path, '.')) {
        return path ? arena_printf(arena, "%s cannot hold these settings", title_at(work, path))
                    : NULL;
    }
    return arena_printf(arena,
                        "%s cannot hold these settings, as %s would be %s and not %s; if it is set "
                        "elsewhere, write it beside policy",
                        title_at(work, path), strchr(path, '.') + 1, value_text(&held, path, arena),
                        value_text(&work->to, path, arena));
}

/* So that making one edit moves the line of no later one. */
static int last_line_first(const void *a, const void *b) {
    const struct edit *one = a;
    const struct edit *other = b;
    int by_file = strcmp(one->file, other->file);
    int by_line = other->line - one->line;
    return by_file   ? by_file
           : by_line ? by_line
                     : (other->action == EDIT_ADD) - (one->action == EDIT_ADD);
}

/* Adds the setting to `rest`, less what a policy's files decide. False if they decide none of it.
 */
static bool set_apart(const struct setup *base, struct override setting, GArray *rest,
                      struct arena *arena) {
    if (policy_at_path(base->uses, base->own, base->written, setting.path)) {
        return true;
    }
    const struct node *own = path_get(base->own, setting.path, NULL);
    bool merges = setting.node && setting.node->kind == NODE_MAP && own && own->kind == NODE_MAP &&
                  own != path_get(base->written, setting.path, NULL);
    unsigned before = rest->len;
    bool any = false;
    for (int i = 0; merges && i < setting.node->count; i++) {
        const struct entry *entry = &setting.node->entries[i];
        struct override part = {arena_printf(arena, "%s.%s", setting.path, entry->key),
                                node_to_line(entry->value, arena), entry->value, setting.origin};
        any |= set_apart(base, part, rest, arena);
    }
    if (!any) {
        g_array_append_val(g_array_set_size(rest, before), setting);
    }
    return any;
}

struct rewrite rewrite_settings(const struct experiment *experiment, struct override_list set,
                                struct arena *arena) {
    const struct setup *base = &experiment->base;
    g_autoptr(GArray) rest = g_array_new(false, false, sizeof(struct override));
    bool any = false;
    for (int i = 0; base->uses && i < set.count; i++) {
        any |= set_apart(base, set.items[i], rest, arena);
    }
    if (!any) {
        return (struct rewrite){.rest = set};
    }
    struct rewrite rewrite = {.rest = {(int)rest->len, arena_copy(arena, rest->data, rest->len,
                                                                  sizeof(struct override))}};
    g_autoptr(GArray) edits = g_array_new(false, false, sizeof(struct edit));
    struct rewriting work = {setup_with(experiment, rewrite.rest, arena),
                             setup_with(experiment, set, arena), *experiment->policies, edits,
                             .arena = arena};
    if (!work.to.scenario) {
        return (struct rewrite){.refusal = "the settings make no sense"};
    }
    work.from = work.from.scenario ? work.from : *base;
    rewrite_all(&work);
    rewrite.refusal = refusal_of(&work, experiment, rewrite.rest);
    diagnostics_release(&work.problems);
    g_array_sort(edits, last_line_first);
    rewrite.count = rewrite.refusal ? 0 : (int)edits->len;
    rewrite.edits = arena_copy(arena, edits->data, edits->len, sizeof(struct edit));
    return rewrite;
}

const char *rewrite_to_text(const struct rewrite *rewrite, struct arena *arena) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < rewrite->count; i++) {
        const struct edit *edit = &rewrite->edits[i];
        g_string_append_printf(text, "# %s\n", edit_heading(edit, arena));
        if (edit->original) {
            g_string_append_printf(text, "# %s\n", edit->original);
        }
        g_string_append_printf(text, "%s%s", edit->text, *edit->text ? "\n" : "");
    }
    return arena_string(arena, text->str);
}

json_t *rewrite_to_json(const struct rewrite *rewrite) {
    json_t *list = json_array();
    for (int i = 0; i < rewrite->count; i++) {
        const struct edit *edit = &rewrite->edits[i];
        json_array_append_new(list, json_pack("{s:s, s:i, s:s, s:b, s:s, s:s, s:s*}", "file",
                                              edit->file, "line", edit->line, "action",
                                              edit_action_names[edit->action], "within_line",
                                              edit->within_line, "setting", edit->setting, "text",
                                              edit->text, "original", edit->original));
    }
    return list;
}
