#include "lab/spec/reader.h"

#include <glib.h>
#include <string.h>

struct place place_of_entry(const struct place *parent, int index) {
    const struct entry *entry = &parent->node->entries[index];
    return (struct place){.reader = parent->reader,
                          .parent = parent,
                          .key = entry->key,
                          .index = index,
                          .origin = entry->origin,
                          .node = entry->value,
                          .table = parent->table};
}

struct place place_of_key(const struct place *map, const char *key) {
    int index = node_find(map->node, key);
    return index < 0 ? *map : place_of_entry(map, index);
}

struct place place_as_list(const struct place *place) {
    struct place list = *place;
    if (place->node->kind != NODE_LIST) {
        struct entry *only = ARENA_NEW(place->reader->arena, struct entry, 1);
        *only = (struct entry){NULL, place->origin, place->node};
        list.node = node_of(place->reader->arena, NODE_LIST, only, 1);
    }
    return list;
}

/* "checkout.steps.pay.call". */
static const char *place_path(const struct place *place) {
    if (!place->parent) {
        return place->key ? place->key : "";
    }
    struct arena *arena = place->reader->arena;
    const char *above = place_path(place->parent);
    const char *last = place->key ? place->key : node_get_text(place->node, "name");
    if (!last) {
        last = arena_printf(arena, "%d", place->index);
    }
    return *above ? arena_printf(arena, "%s.%s", above, last) : last;
}

const char *place_other_line(const struct place *place, int line) {
    const struct reader *reader = place->reader;
    struct file_line at = file_line_of(reader->file, reader->included, line);
    return line / LINES_PER_FILE == place->origin.line / LINES_PER_FILE
               ? arena_printf(reader->arena, "line %d", at.line)
               : arena_printf(reader->arena, "line %d of %s", at.line, at.file);
}

bool place_is_heard(const struct place *place) {
    return place->reader->diagnostics && !place->reader->diagnostics->overflowed;
}

const struct node *place_vfail(const struct place *place, const char *format, va_list arguments) {
    struct reader *reader = place->reader;
    reader->errors++;
    if (!place_is_heard(place)) {
        return NULL;
    }
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    const char *context = place->origin.option ? place->origin.option : reader->context;
    struct file_line at = file_line_of(reader->file, reader->included, place->origin.line);
    diagnostics_add(reader->diagnostics,
                    (struct diagnostic){at.file, at.line, place_path(place), message, context});
    return NULL;
}

const struct node *place_fail(const struct place *place, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    place_vfail(place, format, arguments);
    va_end(arguments);
    return NULL;
}

void place_note(const struct place *place, const char *code, const char *message) {
    struct reader *reader = place->reader;
    if (place->origin.imported) {
        return; /* a stack's files say more than one experiment needs */
    }
    struct idle_setting *idle = ARENA_NEW(reader->arena, struct idle_setting, 1);
    *idle = (struct idle_setting){code, place_path(place), message, reader->idle};
    reader->idle = idle;
}

void place_note_idle(const struct place *place, const char *message) {
    place_note(place, "no-effect", message);
}

bool place_expect(const struct place *place, enum node_kind kind, const char *wanted) {
    const struct node *node = place->node;
    if (node_is(node, "")) {
        place_fail(place, "has no value; write %s", wanted);
    } else if (node->kind == kind) {
        return true;
    } else if (node->kind == NODE_SCALAR) {
        place_fail(place, "'%s' does not fit here; write %s", node->text, wanted);
    } else {
        place_fail(place, "a %s does not fit here; write %s",
                   node->kind == NODE_LIST ? "list" : "mapping", wanted);
    }
    return false;
}

const char *place_text(const struct place *place, const char *wanted) {
    return place_expect(place, NODE_SCALAR, wanted) ? place->node->text : NULL;
}

bool place_at_most(const struct place *place, int most, const char *things) {
    if (place->node->count > most) {
        place_fail(place, "%d %s are too many; the limit is %d", place->node->count, things, most);
    }
    return place->node->count <= most;
}
