/* Arrays: growing them in an arena, and finding their items by name. */
#ifndef LAB_SPEC_ARRAYS_H
#define LAB_SPEC_ARRAYS_H

#include <stddef.h>
#include <string.h>

#include "sim/arena.h"

/* Adds an item, given as a value or in braces, to an array that has only ever grown this way. */
#define APPEND(arena, items, count, ...)                                                           \
    ((items) = appended(arena, items, &(count), (__typeof__(*(items))[]){__VA_ARGS__},             \
                        sizeof(__typeof__(*(items)))))

/* The room doubles whenever the count reaches a power of two. */
static inline void *appended(struct arena *arena, const void *items, int *count, const void *item,
                             size_t size) {
    char *room = (char *)items;
    if ((*count & (*count - 1)) == 0) {
        room = arena_alloc(arena, *count ? 2 * (size_t)*count : 1, size);
        room = items ? memcpy(room, items, *count * size) : room;
    }
    memcpy(room + (*count)++ * size, item, size);
    return room;
}

/* The first item whose `member` is that text, or null; and its index, or -1. */
#define FIND_NAMED(items, count, member, name)                                                     \
    ((__typeof__(&*(items)))find_named(items, count, sizeof *(items),                              \
                                       offsetof(__typeof__(*(items)), member), name))
#define INDEX_NAMED(items, count, member, name)                                                    \
    index_named(items, count, sizeof *(items), offsetof(__typeof__(*(items)), member), name)

static inline int index_named(const void *items, int count, size_t size, size_t offset,
                              const char *name) {
    for (int i = 0; i < count; i++) {
        if (strcmp(*(const char *const *)((const char *)items + i * size + offset), name) == 0) {
            return i;
        }
    }
    return -1;
}

static inline const void *find_named(const void *items, int count, size_t size, size_t offset,
                                     const char *name) {
    int index = index_named(items, count, size, offset, name);
    return index < 0 ? NULL : (const char *)items + index * size;
}

static inline int index_of_text(const char *const *texts, int count, const char *text) {
    return index_named(texts, count, sizeof *texts, 0, text);
}

#endif
