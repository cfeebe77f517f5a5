/* YAML as an immutable tree that knows its lines. Changed trees share what did not change. */
#ifndef LAB_SPEC_NODE_H
#define LAB_SPEC_NODE_H

#include <stdbool.h>

#include "lab/spec/quantity.h"
#include "sim/arena.h"

enum node_kind { NODE_SCALAR, NODE_LIST, NODE_MAP };

/* Where something was written. */
struct written_at {
    int line;           /* for a value from the command line, that of the nearest key in the file */
    const char *option; /* "--set payment.timeout=2s"; null for the file */
    bool imported;      /* by the `policy` on that line, and `option` says from where */
};

struct entry {
    const char *key; /* null in a list */
    struct written_at origin;
    const struct node *value;
};

struct node {
    enum node_kind kind;
    int count;
    const struct entry *entries;
    const char *text;         /* of a scalar; empty for YAML's null */
    struct quantity quantity; /* only among the settings in force */
};

extern const struct node empty_map, empty_list;

/* These keep the pointers that they are given. */
const struct node *node_scalar(struct arena *arena, const char *text);
const struct node *node_quantity(struct arena *arena, const char *text, struct quantity quantity);
const struct node *node_of(struct arena *arena, enum node_kind kind, const struct entry *entries,
                           int count);

/* A copy with that entry at `index`; for -1, after the last. */
const struct node *node_with(struct arena *arena, const struct node *node, int index,
                             struct entry entry);

/* A copy with that value under the key; for a null key, after the last entry. */
const struct node *node_put(struct arena *arena, const struct node *node, const char *key,
                            const struct node *value);

const struct node *node_without(struct arena *arena, const struct node *node, int index);

/* A copy that needs nothing but the arena, without origins or quantities. */
const struct node *node_copy(const struct node *node, struct arena *arena);

/* The index of a key, or -1. Null, and a node that is no mapping, have no keys. */
int node_find(const struct node *map, const char *key);

/* The same, whatever the key's letter case, hyphens and underscores. */
int node_find_loosely(const struct node *map, const char *key);
bool names_match_loosely(const char *a, const char *b);

/* A key's value, or null. */
const struct node *node_get(const struct node *map, const char *key);

/* A key's value if that is a scalar, or null. */
const char *node_get_text(const struct node *map, const char *key);

/* In any letter case. */
bool node_is(const struct node *node, const char *word);

/* Absent, empty or `none`. */
static inline bool node_is_nothing(const struct node *node) {
    return !node || node_is(node, "") || node_is(node, "none");
}

/* Whether YAML takes this for null when it has no quotes. */
bool text_means_null(const char *text);

#endif
