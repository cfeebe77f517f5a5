#include "lab/spec/keys.h"

#include <assert.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>

#include "lab/spec/suggest.h"
#include "sim/memory.h"

struct slot {
    const struct key *key;
    struct place place; /* its node is null unless the key stands in the mapping */
    const struct node *in_force;
    bool written;
    bool failed; /* or misspelled, which is complaint enough */
};

struct mapping {
    const struct place *place;
    const struct key_table *table;
    int count;
    struct slot *slots;
    void *target;
};

const struct key *key_find(const struct key_table *table, const char *name) {
    for (const struct key *key = table->keys; key->name; key++) {
        if (!strcmp(key->name, name)) {
            return key;
        }
    }
    return NULL;
}

bool key_is_off(const struct key *key, const struct node *value) {
    return (key->flags & KEY_OR_NONE && (node_is(value, "none") || node_is(value, "unlimited"))) ||
           (key->flags & KEY_OR_FALSE && node_is(value, "false"));
}

bool key_is_optional(const struct key *key) {
    return !key->fallback && !(key->flags & (KEY_REQUIRED | KEY_OR_NONE));
}

static int count_keys(const struct key_table *table) {
    int count = 0;
    while (table->keys[count].name) {
        count++;
    }
    for (int i = 0; i < KEY_TABLE_MAX_SHARED && table->shared[i]; i++) {
        count += count_keys(table->shared[i]);
    }
    return count;
}

static void add_slots(struct mapping *mapping, const struct key_table *table) {
    const struct place *parent = mapping->place;
    for (const struct key *key = table->keys; key->name; key++) {
        mapping->slots[mapping->count++] = (struct slot){
            .key = key,
            .place = {parent->reader, parent, key->name, .origin = parent->origin, .table = table}};
    }
    for (int i = 0; i < KEY_TABLE_MAX_SHARED && table->shared[i]; i++) {
        add_slots(mapping, table->shared[i]);
    }
}

static struct slot *find_slot(const struct mapping *mapping, const char *name) {
    for (int i = 0; i < mapping->count; i++) {
        const char *own = mapping->slots[i].key->name;
        if (mapping->table->foreign ? names_match_loosely(own, name)
                                    : own[0] == name[0] && !strcmp(own, name)) {
            return &mapping->slots[i];
        }
    }
    return NULL;
}

static void fail_unknown(struct mapping *mapping, const struct place *place) {
    struct suggestion suggestion = {.word = place->key};
    for (int i = 0; i < mapping->count && place_is_heard(place); i++) {
        suggestion_offer(&suggestion, mapping->slots[i].key->name);
    }
    if (suggestion.nearest) {
        find_slot(mapping, suggestion.nearest)->failed = true;
    }
    const char *hint = suggestion_hint(&suggestion, "delete it", place->reader->arena);
    if (strstr(place->key, "\u00a0")) {
        hint = NO_BREAK_SPACE_HINT;
    } else if (node_is(place->node, "") && strchr(place->key, ':')) {
        hint = "put a space after the colon";
    } else if (node_is(place->node, "") && strspn(place->key, "0123456789") > 0) {
        hint = "a comma ends a value, so write decimals with a point and thousands without a comma";
    }
    place_fail(place, "unknown key for %s; %s", mapping->table->what, hint);
}

static void match_entries(struct mapping *mapping) {
    for (int i = 0; i < mapping->place->node->count; i++) {
        struct place place = place_of_entry(mapping->place, i);
        struct slot *slot = find_slot(mapping, place.key);
        if (!slot) {
            fail_unknown(mapping, &place);
        } else if (slot->place.node) {
            place_fail(&place, "duplicate key, first written as %s on %s; keep one of them",
                       slot->place.key, place_other_line(&place, slot->place.origin.line));
        } else {
            place.table = slot->place.table;
            slot->place = place;
        }
    }
}

/* Without libyaml, which would take most of a point's time here. */
const struct node *key_default(const struct key *key, struct arena *arena) {
    if (key->fallback[0] == '{') {
        return &empty_map;
    }
    if (key->fallback[0] != '[') {
        return node_scalar(arena, key->fallback);
    }
    const struct node *list = &empty_list;
    char *rest = NULL;
    for (char *word = strtok_r(arena_string(arena, key->fallback), "[, ]", &rest); word;
         word = strtok_r(NULL, "[, ]", &rest)) {
        list = node_put(arena, list, NULL, node_scalar(arena, word));
    }
    return list;
}

static void read_slot(const struct mapping *mapping, struct slot *slot) {
    const struct key *key = slot->key;
    struct place place = slot->place;
    slot->written = place.node && !(key_is_optional(key) && node_is(place.node, "none"));
    if (!slot->written && !key->fallback) {
        if (key->flags & KEY_REQUIRED && !slot->failed) {
            place_fail(mapping->place, "%s needs the key %s: %c%s", mapping->table->what, key->name,
                       g_ascii_tolower(key->help[0]), key->help + 1);
            slot->failed = true;
        }
        return;
    }
    if (!slot->written) {
        place.node = key_default(key, place.reader->arena);
    }
    max_align_t unstored = {0};
    void *field =
        key->flags & KEY_UNSTORED ? (void *)&unstored : (char *)mapping->target + key->offset;
    bool means_none = key->flags & KEY_OR_NONE && !key_is_off(key, place.node) &&
                      (node_is(place.node, "off") || node_is(place.node, "false"));
    slot->in_force = means_none ? place_fail(&place, "'%s' does not fit here; did you mean none?",
                                             place.node->text)
                                : key->type->read(&place, key, field);
    slot->failed |= !slot->in_force;
}

/* `next` steps through the slots in the order of add_slots. False if a key of the table failed. */
static bool run_checks(struct mapping *mapping, const struct key_table *table, int *next) {
    bool sound = true;
    for (const struct key *key = table->keys; key->name; key++) {
        sound &= !mapping->slots[(*next)++].failed;
    }
    for (int i = 0; i < KEY_TABLE_MAX_SHARED && table->shared[i]; i++) {
        sound &= run_checks(mapping, table->shared[i], next);
    }
    if (sound && table->check) {
        table->check(mapping, mapping->target);
    }
    return sound;
}

static const struct node *gather_in_force(const struct mapping *mapping) {
    struct arena *arena = mapping->place->reader->arena;
    struct entry *entries = ARENA_NEW(arena, struct entry, mapping->count);
    int count = 0;
    for (int i = 0; i < mapping->count; i++) {
        const struct slot *slot = &mapping->slots[i];
        if (slot->in_force) {
            entries[count++] = (struct entry){slot->key->name, slot->place.origin, slot->in_force};
        }
    }
    return node_of(arena, NODE_MAP, entries, count);
}

const struct node *keys_read(const struct place *place, const struct key_table *table,
                             void *target) {
    struct reader *reader = place->reader;
    if (place->node->kind != NODE_MAP) {
        place_expect(place, NODE_MAP,
                     arena_printf(reader->arena, "%s as a mapping, with keys such as %s",
                                  table->what,
                                  (table->keys->name ? table : table->shared[0])->keys->name));
        return NULL;
    }
    int errors = reader->errors;
    struct mapping mapping = {place, table, 0, memory_alloc(count_keys(table), sizeof(struct slot)),
                              target};
    add_slots(&mapping, table);
    match_entries(&mapping);
    for (int i = 0; i < mapping.count; i++) {
        read_slot(&mapping, &mapping.slots[i]);
    }
    run_checks(&mapping, table, &(int){0});
    const struct node *in_force = reader->errors == errors ? gather_in_force(&mapping) : NULL;
    free(mapping.slots);
    return in_force;
}

const struct node *keys_read_list(const struct place *place, const struct key *key,
                                  key_reader *read, size_t size, void **items) {
    struct arena *arena = place->reader->arena;
    int count = place->node->count;
    struct entry *entries = ARENA_NEW(arena, struct entry, count);
    char *fields = arena_alloc(arena, count, size);
    bool sound = true;
    for (int i = 0; i < count; i++) {
        struct place item = place_of_entry(place, i);
        entries[i] = (struct entry){item.key, item.origin, read(&item, key, fields + i * size)};
        sound &= entries[i].value != NULL;
    }
    *items = fields;
    return sound ? node_of(arena, place->node->kind, entries, count) : NULL;
}

static struct slot *slot_of(const struct mapping *mapping, const char *key) {
    struct slot *slot = find_slot(mapping, key);
    assert(slot);
    return slot;
}

bool mapping_has(const struct mapping *mapping, const char *key) {
    return slot_of(mapping, key)->written;
}

const struct node *mapping_value(const struct mapping *mapping, const char *key) {
    return slot_of(mapping, key)->in_force;
}

const struct place *mapping_place(const struct mapping *mapping, const char *key) {
    const struct slot *slot = key ? slot_of(mapping, key) : NULL;
    return slot && slot->place.node ? &slot->place : mapping->place;
}

void mapping_fail(struct mapping *mapping, const char *key, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    place_vfail(key ? &slot_of(mapping, key)->place : mapping->place, format, arguments);
    va_end(arguments);
}

void mapping_refuse(struct mapping *mapping, const char *key, const char *why) {
    struct slot *slot = slot_of(mapping, key);
    if (slot->written && !node_is(slot->place.node, "none")) {
        place_fail(&slot->place, "has no effect %s; delete it", why);
    }
    slot->in_force = NULL;
}

void mapping_drop(struct mapping *mapping, const char *key, const char *why) {
    struct slot *slot = slot_of(mapping, key);
    if (slot->written && why && !node_is(slot->place.node, "none")) {
        struct arena *arena = mapping->place->reader->arena;
        place_note_idle(&slot->place, arena_printf(arena, "this has no effect %s; remove it", why));
    }
    if (slot->written) {
        struct slot unwritten = *slot;
        unwritten.place.node = NULL;
        read_slot(mapping, &unwritten);
    }
    slot->in_force = NULL;
}

void mapping_drop_unless(struct mapping *mapping, const char *key, const char *switch_key) {
    if (!node_is(mapping_value(mapping, switch_key), "true")) {
        struct arena *arena = mapping->place->reader->arena;
        bool forgotten = mapping_has(mapping, key) && !mapping_has(mapping, switch_key);
        mapping_drop(mapping, key,
                     forgotten ? arena_printf(arena, "unless %s is true", switch_key) : NULL);
    }
}

/* A swept value keeps its position on the axis, whatever it comes to. */
void mapping_settle(struct mapping *mapping, const char *key, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    struct arena *arena = mapping->place->reader->arena;
    struct slot *slot = slot_of(mapping, key);
    if (text[0] == '[') {
        slot->in_force = key_default(&(struct key){.fallback = text}, arena);
        return;
    }
    struct quantity position = slot->written ? slot->in_force->quantity : (struct quantity){0};
    slot->in_force = node_quantity(arena, arena_string(arena, text), position);
}
