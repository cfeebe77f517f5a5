#include "lab/spec/include.h"

#include <errno.h>
#include <glib.h>
#include <string.h>

#include "lab/spec/caps.h"
#include "lab/spec/file_bytes.h"
#include "lab/spec/yaml_tree.h"

#define MARK "\n--- # This file was included: "

/* A file that is being read. */
struct inclusion {
    const char *name; /* relative to the folder of the experiment */
    const struct inclusion *by;
    int depth;
};

struct includer {
    struct reader *reader;
    struct included_files *files;
    const char *names[MAX_INCLUDES]; /* of those files, tidied */
    GString *read;                   /* the marks and texts so far; null if they are `stored` */
    const char *stored;
    size_t bytes, values;
};

static const char *beside(const char *file, const char *name, struct arena *arena) {
    const char *slash = strrchr(file, '/');
    return !slash || g_path_is_absolute(name)
               ? name
               : arena_printf(arena, "%.*s/%s", (int)(slash - file), file, name);
}

/* Without "." and "folder/..". It goes by the text alone, for stored files have no folders. */
static const char *tidied(const char *name, struct arena *arena) {
    g_auto(GStrv) parts = g_strsplit(name, "/", -1);
    const char **kept = ARENA_NEW(arena, const char *, g_strv_length(parts) + 1);
    int count = 0;
    for (char **part = parts; *part; part++) {
        if (!strcmp(*part, "..") && count > 0 && strcmp(kept[count - 1], "..") != 0) {
            kept[--count] = NULL;
        } else if (**part && strcmp(*part, ".") != 0) {
            kept[count++] = *part;
        }
    }
    g_autofree char *joined = g_strjoinv("/", (char **)kept);
    return arena_printf(arena, "%s%s", *name == '/' ? "/" : "", joined);
}

enum key_role { ROLE_OTHER, ROLE_POLICY, ROLE_POLICY_FILE };

static enum key_role role_under(enum key_role above, const char *key) {
    if (!key) {
        return above;
    }
    if (above == ROLE_POLICY_FILE || g_str_has_suffix(key, ".policy.file") ||
        (above == ROLE_POLICY && !strcmp(key, "file"))) {
        return ROLE_POLICY_FILE;
    }
    if (!strcmp(key, "policy") || g_str_has_suffix(key, ".policy")) {
        return ROLE_POLICY;
    }
    return strcmp(key, "env") ? above : ROLE_OTHER;
}

/* The latest file's tree, with lines that tell the file, and the files of its policies relative to
 * the experiment. */
static const struct node *adopt(struct includer *includer, const struct node *node,
                                const char *name, enum key_role role) {
    struct arena *arena = includer->reader->arena;
    includer->values++;
    if (node->kind == NODE_SCALAR) {
        bool is_file = role == ROLE_POLICY_FILE && !node_is_nothing(node);
        return is_file ? node_scalar(arena, beside(name, node->text, arena)) : node;
    }
    struct entry *entries = ARENA_NEW(arena, struct entry, node->count);
    for (int i = 0; i < node->count; i++) {
        entries[i] = node->entries[i];
        entries[i].origin.line += includer->files->count * LINES_PER_FILE;
        entries[i].value =
            adopt(includer, entries[i].value, name, role_under(role, entries[i].key));
    }
    return node_of(arena, node->kind, entries, node->count);
}

/* The keys at the top under which each entry is a question of its own. */
static bool lists_questions(const char *key) {
    return !strcmp(key, "sweep") || !strcmp(key, "variants") || !strcmp(key, "conditions");
}

/* How many levels of mappings under a key are merged, where at most `levels` may be. */
static int levels_under(const char *key, bool at_top, int levels) {
    if (at_top && !strcmp(key, "tune")) {
        return 0;
    }
    if (at_top && lists_questions(key)) {
        return strcmp(key, "sweep") ? 2 : 1;
    }
    return levels - 1;
}

static const struct node *without_nones(const struct node *map, struct arena *arena) {
    struct entry *entries = ARENA_NEW(arena, struct entry, map->count);
    int count = 0;
    for (int i = 0; i < map->count; i++) {
        entries[count] = map->entries[i];
        count += !node_is(map->entries[i].value, "none");
    }
    return node_of(arena, NODE_MAP, entries, count);
}

static const struct node *lay_over(const struct node *under, const struct node *over, int levels,
                                   bool at_top, struct arena *arena) {
    const char *library = node_get_text(over, "library");
    if (!under || under->kind != NODE_MAP || over->kind != NODE_MAP || levels == 0 ||
        (library && !node_is(node_get(under, "library"), library))) {
        return over;
    }
    struct entry *entries = ARENA_NEW(arena, struct entry, under->count + over->count);
    g_autoptr(GTree) by_key = g_tree_new((GCompareFunc)g_strcmp0);
    int count = 0;
    for (; count < under->count; count++) {
        entries[count] = under->entries[count];
        g_tree_insert(by_key, (void *)entries[count].key, &entries[count]);
    }
    for (int i = 0; i < over->count; i++) {
        struct entry entry = over->entries[i];
        struct entry *slot = g_tree_lookup(by_key, entry.key);
        if (slot) {
            entry.value = lay_over(slot->value, entry.value,
                                   levels_under(entry.key, at_top, levels), false, arena);
            if (at_top && lists_questions(entry.key) && entry.value->kind == NODE_MAP) {
                entry.value = without_nones(entry.value, arena);
            }
        }
        *(slot ? slot : &entries[count++]) = entry;
    }
    return node_of(arena, NODE_MAP, entries, count);
}

static const char *stored_text(const struct includer *includer, const struct place *place,
                               const char *name, size_t *length) {
    const char *mark = arena_printf(place->reader->arena, MARK "%s\n", name);
    const char *text = strstr(includer->stored, mark);
    if (!text) {
        place_fail(place, "%s was not stored with the experiment", name);
        return NULL;
    }
    text += strlen(mark);
    const char *end = strstr(text, MARK);
    *length = end ? (size_t)(end - text) : strlen(text);
    return text;
}

static const char *disk_text(struct includer *includer, const struct place *place, const char *name,
                             const char *path, size_t *length) {
    /* A pipe might never open. */
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        place_fail(place, "%s is not a plain file; name a YAML file", path);
        return NULL;
    }
    const char *text = file_bytes(path, length, place->reader->arena);
    if (!text) {
        place_fail(place, "%s cannot be read: %s; name it relative to the file that includes it",
                   path, g_strerror(errno));
    } else if (g_strstr_len(text, (gssize)*length, MARK)) {
        place_fail(place, "%s is a copy from a report; give each part a file of its own", path);
    } else {
        g_string_append_printf(includer->read, MARK "%s\n", name);
        g_string_append_len(includer->read, text, (gssize)*length);
        return text;
    }
    return NULL;
}

/* False after a complaint, and for a file that is there already: were it laid down again, it would
 * undo what has been laid over it. */
static bool is_new(const struct includer *includer, const struct place *place,
                   const struct inclusion *file) {
    struct arena *arena = place->reader->arena;
    const char *name = tidied(file->name, arena);
    const char *chain = name;
    for (const struct inclusion *by = file->by; by; by = by->by) {
        chain = arena_printf(arena, "%s -> %s", tidied(by->name, arena), chain);
        if (!strcmp(tidied(by->name, arena), name)) {
            place_fail(place, "makes a cycle, %s; remove one of these includes", chain);
            return false;
        }
    }
    for (int i = 0; i < includer->files->count; i++) {
        if (!g_strcmp0(includer->names[i], name)) {
            return false;
        }
    }
    if (file->depth > MAX_INCLUDE_DEPTH || includer->files->count == MAX_INCLUDES) {
        place_fail(place, "includes too much; the limit is %d files, %d deep", MAX_INCLUDES,
                   MAX_INCLUDE_DEPTH);
        return false;
    }
    return true;
}

/* The file's own mapping, or null. */
static const struct node *read_file(struct includer *includer, const struct place *place,
                                    const char *name) {
    struct reader *reader = includer->reader;
    const char *path = beside(reader->file, name, reader->arena);
    size_t length = 0;
    const char *text = includer->read ? disk_text(includer, place, name, path, &length)
                                      : stored_text(includer, place, name, &length);
    if (!text) {
        return NULL;
    }
    includer->names[includer->files->count] = tidied(name, reader->arena);
    includer->files->paths[includer->files->count++] = path;
    struct reader own = {reader->arena, reader->diagnostics, .file = path};
    struct place top = yaml_tree_of_file(&own, text, length);
    if (node_is(top.node, "")) {
        place_fail(place, "%s is empty; fill it, or do not include it", path);
    } else if (top.node) {
        place_expect(&top, NODE_MAP, "a part of an experiment, with keys such as flows");
    }
    reader->errors += own.errors;
    if (reader->errors || !top.node) {
        return NULL;
    }
    const struct node *tree = adopt(includer, top.node, name, ROLE_OTHER);
    includer->bytes += length;
    if (includer->bytes > MAX_FILE_BYTES || includer->values > MAX_FILE_VALUES) {
        return place_fail(place,
                          "the included files are too large; the limit is %d values and %d "
                          "MiB in all",
                          MAX_FILE_VALUES, MAX_FILE_BYTES >> 20);
    }
    return tree;
}

/* `under`, which may be null, then the files that the tree includes, then the rest of the tree. */
static const struct node *lay_file(struct includer *includer, const struct node *under,
                                   const struct node *tree, const struct inclusion *file) {
    struct reader *reader = includer->reader;
    struct arena *arena = reader->arena;
    int index = node_find(tree, "include");
    if (index < 0) {
        return lay_over(under, tree, MAX_NESTING, true, arena);
    }
    struct place top = {reader, .node = tree};
    struct place key = place_of_entry(&top, index);
    struct place list = place_as_list(&key);
    for (int i = 0; !node_is_nothing(key.node) && !reader->errors && i < list.node->count; i++) {
        struct place place = place_of_entry(&list, i);
        place.parent = &top;
        place.key = key.key;
        const char *name = place_text(&place, "the name of a file, or a list of them");
        if (name && strchr(name, '\n')) {
            place_fail(&place, "a file's name cannot hold a line break; write a list");
        } else if (name) {
            struct inclusion inner = {beside(file->name, name, arena), file, file->depth + 1};
            const struct node *own =
                is_new(includer, &place, &inner) ? read_file(includer, &place, inner.name) : NULL;
            under = own ? lay_file(includer, under, own, &inner) : under;
        }
    }
    return lay_over(under, node_without(arena, tree, index), MAX_NESTING, true, arena);
}

struct place include_tree_of_file(struct reader *reader, const char *text, size_t length,
                                  const char **kept) {
    const char *mark = g_strstr_len(text, (gssize)length, MARK);
    size_t own_length = mark && !kept ? (size_t)(mark - text) : length;
    struct place top = yaml_tree_of_file(reader, text, own_length);
    if (node_find(top.node, "include") < 0) {
        return top;
    }
    g_autoptr(GString) read = g_string_new(NULL);
    struct includer includer = {
        reader, ARENA_NEW(reader->arena, struct included_files, 1), .read = kept ? read : NULL,
        .stored =
            arena_printf(reader->arena, "%.*s", (int)(length - own_length), text + own_length)};
    reader->included = includer.files;
    if (mark && kept) {
        place_fail(&top, "this is a copy from a report; give each part a file of its own");
    }
    const char *slash = strrchr(reader->file, '/');
    struct inclusion file = {slash ? slash + 1 : reader->file, NULL, 0};
    top.node = lay_file(&includer, NULL, top.node, &file);
    top.node = reader->errors ? NULL : top.node;
    if (kept) {
        *kept = arena_string(reader->arena, read->str);
    }
    return top;
}
