#include "lab/stacks/item.h"

#include <string.h>

#include "lab/spec/arrays.h"
#include "lab/spec/caps.h"

enum { LONGEST_PART = 255 }; /* of a path that is looked up */

static struct item *add_child(struct item *parent, const char *key, struct arena *arena) {
    struct item *child = ARENA_NEW(arena, struct item, 1);
    *child = (struct item){key, .file = parent->file, .line = parent->line, .parent = parent};
    *(parent->last ? &parent->last->next : &parent->first) = child;
    parent->last = child;
    return child;
}

struct overlay {
    GHashTable *index;
    const struct config_file *file;
    char separator;
    struct arena *arena;
};

GHashTable *item_index_new(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

/* The first child stands for its parent in the index, so that emptying a parent forgets them all.
 */
static struct item *merged_child(const struct overlay *layer, struct item *parent,
                                 const char *key) {
    if (!parent->first) {
        parent->text = NULL;
        return add_child(parent, key, layer->arena);
    }
    if (parent->first->key && names_match_loosely(parent->first->key, key)) {
        return parent->first;
    }
    GString *name = g_string_new(NULL);
    g_string_printf(name, "%p ", (void *)parent->first);
    for (const char *at = key; *at; at++) {
        if (*at != '-' && *at != '_') {
            g_string_append_c(name, g_ascii_tolower(*at));
        }
    }
    struct item *child = g_hash_table_lookup(layer->index, name->str);
    child = child ? child : add_child(parent, key, layer->arena);
    g_hash_table_insert(layer->index, g_string_free(name, false), child);
    return child;
}

/* Spring keeps what stands in brackets together, as in instances[a.b] and exceptions[0]. */
static struct item *descend(const struct overlay *layer, struct item *item, const char *key,
                            int *depth) {
    const char ends[] = {layer->separator, layer->separator == '.' ? '[' : '\0', '\0'};
    do {
        bool bracket = *key == '[' && ends[1] && strchr(key, ']');
        size_t length =
            bracket ? strcspn(++key, "]") : (*key == '[') + strcspn(key + (*key == '['), ends);
        length = ++*depth < MAX_NESTING ? length : strlen(key);
        item = merged_child(layer, item, arena_printf(layer->arena, "%.*s", (int)length, key));
        key += length;
        key += bracket && *key;
        key += *key && *key == layer->separator;
    } while (*key);
    return item;
}

static void lay_node(const struct overlay *layer, struct item *item, const struct node *node,
                     int depth) {
    if (node->kind != NODE_MAP || item->is_list) {
        item->first = item->last = NULL;
    }
    item->text = node->text;
    item->is_list = node->kind == NODE_LIST;
    for (int i = 0; i < node->count; i++) {
        const struct entry *entry = &node->entries[i];
        int deeper = depth + !entry->key;
        struct item *child = entry->key && layer->index ? descend(layer, item, entry->key, &deeper)
                                                        : add_child(item, entry->key, layer->arena);
        child->file = layer->file;
        child->line = entry->origin.line;
        child->written = entry->key;
        child->shared = item->shared || (item->parent && child->line < item->line);
        /* An empty section, as `instances:` alone, leaves what earlier files put there. */
        if (!child->first || !node_is(entry->value, "")) {
            lay_node(layer, child, entry->value, deeper);
        }
    }
}

void item_lay_over(struct item *root, GHashTable *index, const struct config_file *file,
                   int document, char separator, struct arena *arena) {
    const struct entry *top = &file->documents->entries[document];
    if (top->value->kind == NODE_MAP || !root->first) {
        root->file = file;
        root->line = top->origin.line;
        lay_node(&(struct overlay){index, file, separator, arena}, root, top->value, 0);
    }
}

struct item *item_of_documents(const struct config_file *const *files, int count,
                               struct arena *arena) {
    struct item *root = ARENA_NEW(arena, struct item, 1);
    *root = (struct item){.is_list = true, .file = files[0], .line = 1};
    for (int i = 0; i < count; i++) {
        for (int j = 0; j < files[i]->documents->count; j++) {
            item_lay_over(add_child(root, NULL, arena), NULL, files[i], j, '\0', arena);
        }
    }
    return root;
}

bool item_is_there(const struct item *item) {
    return item && !item->absent && (!item->text || *item->text);
}

static struct item *there_from(struct item *item) {
    while (item && !item_is_there(item)) {
        item = item->next;
    }
    return item;
}

struct item *item_first(const struct item *item) {
    return item_is_there(item) ? there_from(item->first) : NULL;
}

struct item *item_next(const struct item *item) {
    return there_from(item->next);
}

static struct item *any_child(const struct item *item, const char *key) {
    struct item *child = item->first;
    while (child && !(child->key && names_match_loosely(child->key, key))) {
        child = child->next;
    }
    return child;
}

struct item *item_child(const struct item *item, const char *key) {
    struct item *child = item_is_there(item) ? any_child(item, key) : NULL;
    return item_is_there(child) ? child : NULL;
}

struct item *item_find(const struct item *item, const char *path) {
    const char *dot = strchr(path, '.');
    char first[LONGEST_PART + 1];
    if (!dot || !item) {
        return item_child(item, path);
    }
    g_strlcpy(first, path, MIN((size_t)(dot - path) + 1, sizeof first));
    return item_find(item_child(item, first), dot + 1);
}

const char *item_text(const struct item *item, const char *path) {
    const struct item *found = item_find(item, path);
    return found && found->text ? found->text : "";
}

struct item *item_reach_child(struct item *item, const char *key, struct arena *arena) {
    struct item *child = any_child(item, key);
    if (!child) {
        child = add_child(item, arena_string(arena, key), arena);
        child->absent = true;
    }
    return child;
}

struct item *item_reach(struct item *item, const char *path, struct arena *arena) {
    g_auto(GStrv) parts = g_strsplit(path, ".", 0);
    for (char **part = parts; *part; part++) {
        item = item_reach_child(item, *part, arena);
    }
    return item;
}

struct item *item_inherit(struct item *own, const struct item *outer, const char *key,
                          struct arena *arena) {
    struct item *inherited = item_child(own, key) ? NULL : item_child(outer, key);
    return inherited ? inherited : item_reach(own, key, arena);
}

struct item *item_nowhere(const struct item *near, struct arena *arena) {
    struct item *item = ARENA_NEW(arena, struct item, 1);
    *item = (struct item){.absent = true, .file = near->file, .line = near->line};
    return item;
}

struct item *item_append(struct item *list, struct arena *arena) {
    struct item *entry = add_child(list, NULL, arena);
    list->is_list |= !item_is_there(list);
    entry->absent = true;
    return entry;
}

const char *item_path(const struct item *item, char separator, struct arena *arena) {
    if (!item->parent || (!item->parent->parent && !item->key)) {
        return "";
    }
    const char *last = item->key ? item->key : item_text(item, "name");
    if (!*last) {
        int position = 0;
        for (const struct item *other = item->parent->first; other != item; other = other->next) {
            position++;
        }
        last = arena_printf(arena, "%d", position);
    }
    const char *above = item_path(item->parent, separator, arena);
    return *above ? arena_printf(arena, "%s%c%s", above, separator, last) : last;
}

const char *item_label(const struct item *item) {
    const char *name = item->key ? item->key : item_text(item, "name");
    return *name || !item->parent ? name : item_label(item->parent);
}

const char *const *item_words(const struct item *item, struct arena *arena) {
    const char **words = NULL;
    int count = 0;
    g_auto(GStrv) parts = g_strsplit(item_is_there(item) && item->text ? item->text : "", ",", 0);
    for (char **part = parts; *part; part++) {
        if (*g_strstrip(*part)) {
            APPEND(arena, words, count, arena_string(arena, *part));
        }
    }
    ITEM_EACH(entry, item) {
        APPEND(arena, words, count, arena_string(arena, entry->text ? entry->text : "?"));
    }
    return APPEND(arena, words, count, NULL);
}

void item_set(struct item *item, const char *text) {
    for (struct item *above = item->parent; above && !item_is_there(above); above = above->parent) {
        above->change = above->written ? ITEM_REPLACED : ITEM_ADDED;
        above->absent = false;
        above->text = NULL;
    }
    if (item->change == ITEM_KEPT || item->change == ITEM_REMOVED) {
        item->change = item->written ? ITEM_REPLACED : ITEM_ADDED;
    }
    item->absent = false;
    item->text = text;
    item->is_list = !text;
    item->first = item->last = NULL;
}

void item_remove(struct item *item) {
    if (item_is_there(item)) {
        item->change = item->written ? ITEM_REMOVED : ITEM_KEPT;
        item->absent = true;
    }
}
