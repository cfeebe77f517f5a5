/* The settings of one or more configuration files, laid over each other in a tree that can be
 * changed. Keys match whatever their letter case, hyphens and underscores. */
#ifndef LAB_STACKS_ITEM_H
#define LAB_STACKS_ITEM_H

#include <glib.h>

#include "lab/stacks/config_file.h"

struct item {
    const char *key;  /* null in a list, and at the top of a document */
    const char *text; /* null for a list or a mapping */
    bool is_list;
    bool absent; /* a place where a setting could stand */
    enum { ITEM_KEPT, ITEM_REPLACED, ITEM_ADDED, ITEM_REMOVED } change;

    /* The last place that wrote it; for one that is absent, that of its parent. */
    const struct config_file *file;
    int line;
    const char
        *written; /* the key on that line, dots and all; null unless it ends with this part */
    bool shared;  /* it stands under an anchor, and came here by an alias */

    struct item *parent, *first, *last, *next;
};

/* Lays a document over what `root` holds. Mappings merge, and all else is replaced. Keys are split
 * at `separator`, unless it is 0. `index` belongs to the root, and comes from item_index_new. */
void item_lay_over(struct item *root, GHashTable *index, const struct config_file *file,
                   int document, char separator, struct arena *arena);
GHashTable *item_index_new(void);

/* A list of all the documents of the files. */
struct item *item_of_documents(const struct config_file *const *files, int count,
                               struct arena *arena);

/* Paths have dots. These take null for an item, and pass over what is absent or YAML's null. */
struct item *item_find(const struct item *item, const char *path);
struct item *item_child(const struct item *item, const char *key);
struct item *item_first(const struct item *item);
struct item *item_next(const struct item *item);
const char *item_text(const struct item *item, const char *path); /* empty if there is none */

#define ITEM_EACH(child, parent)                                                                   \
    for (struct item * (child) = item_first(parent); (child); (child) = item_next(child))

bool item_is_there(const struct item *item);

/* The item at the path, which is made as an absent one if need be. */
struct item *item_reach(struct item *item, const char *path, struct arena *arena);
struct item *item_reach_child(struct item *item, const char *key, struct arena *arena);

/* The same for a block that `own` takes whole from `outer`, unless it writes one itself. */
struct item *item_inherit(struct item *own, const struct item *outer, const char *key,
                          struct arena *arena);

/* An absent item in no file, for a block that could only be written in another. It takes its line
 * from `near`, and changes to it are lost. */
struct item *item_nowhere(const struct item *near, struct arena *arena);

/* A new absent entry at the end of a list. */
struct item *item_append(struct item *list, struct arena *arena);

/* From the top of its document, with entries of lists by their name or position. */
const char *item_path(const struct item *item, char separator, struct arena *arena);

/* Its key; or in a list its name, or else the list's key. */
const char *item_label(const struct item *item);

/* A list's entries, or a scalar's parts between commas. It ends with a null. */
const char *const *item_words(const struct item *item, struct arena *arena);

/* These record the change. A null text makes an empty list. */
void item_set(struct item *item, const char *text);
void item_remove(struct item *item);

#endif
