#include "lab/spec/path.h"

#include <glib.h>
#include <string.h>

#include "lab/spec/caps.h"
#include "lab/spec/scenario_keys.h"
#include "lab/spec/suggest.h"

/* A change copies each list and mapping on its way. This holds one point to about 300 MB. */
enum { MAX_COPIED_ENTRIES = 10000000 };

/* One part of a path, looked up in a node. */
struct hop {
    size_t length;    /* of the part */
    const char *rest; /* null after the last */
    int index;        /* -1 if the node has no such entry */
    int matches;      /* entries of a list that have this name */
};

static bool is_position(const char *part, size_t length) {
    return length > 0 && strspn(part, "0123456789") >= length;
}

static void find_in_list(const struct node *list, const char *part, struct hop *hop) {
    if (is_position(part, hop->length)) {
        guint64 position = g_ascii_strtoull(part, NULL, 10);
        hop->index = position < (guint64)list->count ? (int)position : -1;
        return;
    }
    for (int i = 0; i < list->count; i++) {
        if (!g_strcmp0(node_get_text(list->entries[i].value, "name"), part)) {
            hop->index = i;
            hop->matches++;
        }
    }
}

static struct hop hop_into(const struct node *node, const char *path, bool loosely) {
    struct hop hop = {strlen(path), NULL, node_find(node, path), 0};
    if (hop.index >= 0) {
        return hop; /* the key may hold dots, as p99.9 does */
    }
    hop.length = strcspn(path, ".");
    hop.rest = path[hop.length] ? path + hop.length + 1 : NULL;
    g_autofree char *part = g_strndup(path, hop.length);
    if (node && node->kind == NODE_LIST) {
        find_in_list(node, part, &hop);
    } else {
        hop.index = loosely ? node_find_loosely(node, part) : node_find(node, part);
    }
    return hop;
}

/* A library's keys have several spellings. */
static bool is_foreign(const struct node *node) {
    return node_find(node, "library") >= 0 && node_get_text(node, "library");
}

/* The entry of the root, such as `providers`, that holds the thing the path begins with; or -1. */
static int section_of(const struct node *root, const char *path) {
    for (int i = 0; root->kind == NODE_MAP && i < root->count; i++) {
        const struct entry *section = &root->entries[i];
        if (section->value->kind == NODE_MAP && key_find(&section_keys, section->key) &&
            hop_into(section->value, path, false).index >= 0) {
            return i;
        }
    }
    return -1;
}

bool path_names_thing(const struct node *root, const char *path) {
    return section_of(root, path) >= 0;
}

/* `trail`, unless null, receives a spelling that all paths to the same node share. */
static const struct node *walk(const struct node *root, const char *path, int *line,
                               GString *trail) {
    const struct node *node = root;
    int section = section_of(root, path);
    if (section >= 0) {
        node = root->entries[section].value;
    }
    if (section >= 0 && trail) {
        g_string_append_printf(trail, "#%d.", section);
    }
    bool loosely = false;
    while (path) {
        loosely |= is_foreign(node);
        struct hop hop = hop_into(node, path, loosely);
        if (!node || hop.index < 0) {
            if (trail) {
                g_string_append_printf(trail, "%s.", path);
            }
            return NULL;
        }
        if (trail) {
            g_string_append_printf(trail, "#%d.", hop.index);
        }
        *line = node->entries[hop.index].origin.line;
        node = node->entries[hop.index].value;
        path = hop.rest;
    }
    return node;
}

const struct node *path_get(const struct node *root, const char *path, int *line) {
    int nearest = 1;
    const struct node *node = root ? walk(root, path, &nearest, NULL) : NULL;
    if (line) {
        *line = nearest;
    }
    return node;
}

bool path_covers(const struct node *root, const char *outer, const char *inner) {
    g_autoptr(GString) outer_trail = g_string_new(NULL);
    g_autoptr(GString) inner_trail = g_string_new(NULL);
    walk(root, outer, &(int){0}, outer_trail);
    walk(root, inner, &(int){0}, inner_trail);
    return g_str_has_prefix(inner_trail->str, outer_trail->str);
}

/* In what follows, `change` has the whole path as its key and the new value as its node. */

static const char *path_above(const struct place *change, const char *part) {
    return arena_printf(change->reader->arena, "%.*s", (int)(part - change->key) - 1, change->key);
}

/* The value to add to a list that lacks the entry, or null after a complaint. */
static const struct node *new_list_entry(const struct place *change, const struct node *list,
                                         const char *path, struct hop hop) {
    struct arena *arena = change->reader->arena;
    const char *part = arena_printf(arena, "%.*s", (int)hop.length, path);
    if (is_position(part, hop.length)) {
        if (!hop.rest && g_ascii_strtoull(part, NULL, 10) == (guint64)list->count) {
            return change->node;
        }
        return place_fail(change,
                          "%s has no entry %s; it has %d in all, counted from 0, and a new one "
                          "must be set whole, as entry %d",
                          path_above(change, path), part, list->count, list->count);
    }
    struct suggestion suggestion = {.word = part};
    for (int i = 0; i < list->count; i++) {
        const char *name = node_get_text(list->entries[i].value, "name");
        suggestion_offer(&suggestion, name ? name : arena_printf(arena, "%d", i));
    }
    const char *own_name = node_get_text(change->node, "name");
    if (!hop.rest && own_name && !strcmp(own_name, part)) {
        return change->node;
    }
    if (!hop.rest && !own_name && !suggestion.nearest && change->node->kind == NODE_MAP) {
        struct entry name = {"name", change->origin, node_scalar(arena, part)};
        return node_with(arena, change->node, change->node->count, name);
    }
    return place_fail(change, "%s has no entry named %s; %s", path_above(change, path), part,
                      suggestion_hint(&suggestion, "set a new one whole", arena));
}

static bool holds_list(const char *key) {
    return key && g_strv_contains((const char *[]){"faults", "steps", "else", "parallel", "one_of",
                                                   "miss", NULL},
                                  key);
}

/* `node`, which may be empty, is the value of `key`. Returns it with the change made at `path`. */
static const struct node *set_in(const struct place *change, const char *key,
                                 const struct node *node, const char *path, bool loosely) {
    struct arena *arena = change->reader->arena;
    if (node_is_nothing(node)) {
        node = holds_list(key) ? &empty_list : &empty_map;
    }
    if (node->kind == NODE_SCALAR) {
        return place_fail(change, "%s is %s, which has no part %s; set %s whole",
                          path_above(change, path), node->text, path, path_above(change, path));
    }
    if (change->reader->copied > MAX_COPIED_ENTRIES) {
        return place_fail(change, "too many paths lead through very long lists; set those whole");
    }
    change->reader->copied += node->count;
    loosely |= is_foreign(node);
    struct hop hop = hop_into(node, path, loosely);
    if (hop.matches > 1) {
        return place_fail(change, "%d entries of %s have that name; use a position, from 0",
                          hop.matches, path_above(change, path));
    }
    struct entry entry = {NULL, change->origin, node_scalar(arena, "")};
    if (hop.index >= 0) {
        entry = node->entries[hop.index];
    } else if (node->kind == NODE_LIST) {
        entry.value = new_list_entry(change, node, path, hop);
        return entry.value ? node_with(arena, node, node->count, entry) : NULL;
    } else {
        entry.key = arena_printf(arena, "%.*s", (int)hop.length, path);
    }
    if (!hop.rest || node_is_nothing(entry.value)) {
        entry.origin = change->origin;
    }
    entry.value =
        hop.rest ? set_in(change, entry.key, entry.value, hop.rest, loosely) : change->node;
    return entry.value ? node_with(arena, node, hop.index, entry) : NULL;
}

static bool check_shape(const struct place *change) {
    const char *path = change->key;
    int parts = 1;
    for (const char *dot = strchr(path, '.'); dot; dot = strchr(dot + 1, '.')) {
        parts++;
    }
    if (!*path || *path == '.' || g_str_has_suffix(path, ".") || strstr(path, "..") ||
        !g_utf8_validate(path, -1, NULL)) {
        place_fail(change, "is not a path; write one like payment.breaker.cooldown");
    } else if (parts > MAX_NESTING) {
        place_fail(change, "has too many parts; the limit is %d", MAX_NESTING);
    } else {
        return true;
    }
    return false;
}

static const struct node *fail_first_part(const struct place *change, const struct node *root,
                                          const char *first) {
    struct suggestion suggestion = {.word = first};
    for (int i = 0; i < root->count; i++) {
        const struct node *section = root->entries[i].value;
        bool has_things =
            key_find(&section_keys, root->entries[i].key) && section->kind == NODE_MAP;
        for (int j = 0; has_things && j < section->count; j++) {
            suggestion_offer(&suggestion, section->entries[j].key);
        }
    }
    for (const struct key *key = run_keys.keys; key->name; key++) {
        suggestion_offer(&suggestion, key->name);
    }
    struct arena *arena = change->reader->arena;
    bool may_be_new = !suggestion.nearest && !strcmp(first, change->key);
    return place_fail(
        change, "nothing is named %s; %s%s", first, suggestion_hint(&suggestion, "", arena),
        may_be_new ? arena_printf(arena, ", or add a thing under its kind, as flows.%s", first)
                   : "");
}

const struct node *path_set(struct reader *reader, const struct node *root, struct entry change) {
    struct place place = {
        .reader = reader, .key = change.key, .origin = change.origin, .node = change.value};
    if (!check_shape(&place)) {
        return NULL;
    }
    int section = section_of(root, change.key);
    if (section >= 0) {
        struct entry entry = root->entries[section];
        entry.value = set_in(&place, entry.key, entry.value, change.key, false);
        return entry.value ? node_with(reader->arena, root, section, entry) : NULL;
    }
    const char *first =
        arena_printf(reader->arena, "%.*s", (int)strcspn(change.key, "."), change.key);
    if (key_find(&run_keys, first) || key_find(&section_keys, first) ||
        key_find(&question_keys, first)) {
        return set_in(&place, NULL, root, change.key, false);
    }
    return fail_first_part(&place, root, first);
}
