#include "lab/spec/node.h"

#include <assert.h>
#include <glib.h>
#include <string.h>

#include "lab/spec/arrays.h"

const struct node empty_map = {.kind = NODE_MAP}, empty_list = {.kind = NODE_LIST};

const struct node *node_scalar(struct arena *arena, const char *text) {
    return node_quantity(arena, text, (struct quantity){QUANTITY_NONE, 0});
}

const struct node *node_quantity(struct arena *arena, const char *text, struct quantity quantity) {
    struct node *node = ARENA_NEW(arena, struct node, 1);
    *node = (struct node){.kind = NODE_SCALAR, .text = text, .quantity = quantity};
    return node;
}

const struct node *node_of(struct arena *arena, enum node_kind kind, const struct entry *entries,
                           int count) {
    struct node *node = ARENA_NEW(arena, struct node, 1);
    *node = (struct node){.kind = kind, .count = count, .entries = entries};
    return node;
}

const struct node *node_with(struct arena *arena, const struct node *node, int index,
                             struct entry entry) {
    assert(index <= node->count);
    index = index < 0 ? node->count : index;
    int count = MAX(node->count, index + 1);
    struct entry *entries = ARENA_NEW(arena, struct entry, count);
    for (int i = 0; i < count; i++) {
        entries[i] = i == index ? entry : node->entries[i];
    }
    return node_of(arena, node->kind, entries, count);
}

const struct node *node_put(struct arena *arena, const struct node *node, const char *key,
                            const struct node *value) {
    return node_with(arena, node, key ? node_find(node, key) : -1,
                     (struct entry){key, .value = value});
}

const struct node *node_without(struct arena *arena, const struct node *node, int index) {
    struct entry *entries = arena_copy(arena, node->entries, node->count, sizeof *entries);
    memmove(entries + index, entries + index + 1, (node->count - index - 1) * sizeof *entries);
    return node_of(arena, node->kind, entries, node->count - 1);
}

const struct node *node_copy(const struct node *node, struct arena *arena) {
    if (node->kind == NODE_SCALAR) {
        return node_scalar(arena, arena_string(arena, node->text));
    }
    struct entry *entries = ARENA_NEW(arena, struct entry, node->count);
    for (int i = 0; i < node->count; i++) {
        entries[i].key = node->entries[i].key ? arena_string(arena, node->entries[i].key) : NULL;
        entries[i].value = node_copy(node->entries[i].value, arena);
    }
    return node_of(arena, node->kind, entries, node->count);
}

int node_find(const struct node *map, const char *key) {
    return map && map->kind == NODE_MAP ? INDEX_NAMED(map->entries, map->count, key, key) : -1;
}

static const char *past_separators(const char *text) {
    while (*text == '-' || *text == '_') {
        text++;
    }
    return text;
}

bool names_match_loosely(const char *a, const char *b) {
    for (;; a++, b++) {
        a = past_separators(a);
        b = past_separators(b);
        if (!*a || (*a != *b && g_ascii_tolower(*a) != g_ascii_tolower(*b))) {
            return !*a && !*b;
        }
    }
}

int node_find_loosely(const struct node *map, const char *key) {
    for (int i = 0; map && map->kind == NODE_MAP && i < map->count; i++) {
        if (names_match_loosely(map->entries[i].key, key)) {
            return i;
        }
    }
    return -1;
}

const struct node *node_get(const struct node *map, const char *key) {
    int index = node_find(map, key);
    return index < 0 ? NULL : map->entries[index].value;
}

const char *node_get_text(const struct node *map, const char *key) {
    const struct node *value = node_get(map, key);
    return value ? value->text : NULL;
}

bool node_is(const struct node *node, const char *word) {
    return node && node->kind == NODE_SCALAR && !g_ascii_strcasecmp(node->text, word);
}

bool text_means_null(const char *text) {
    return !strcmp(text, "~") || !g_ascii_strcasecmp(text, "null");
}
