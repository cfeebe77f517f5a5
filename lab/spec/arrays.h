/* Arrays that grow in an arena. */
#ifndef LAB_SPEC_ARRAYS_H
#define LAB_SPEC_ARRAYS_H

#include <string.h>

#include "sim/arena.h"

/* Adds an item, given as a value or in braces, to an array that has only ever grown this way. */
#define APPEND(arena, items, count, ...)                                                           \
    ((items) =                                                                                     \
         appended(arena, items, &(count), (__typeof__(*(items))[]){__VA_ARGS__}, sizeof *(items)))

/* The room doubles whenever the count reaches a power of two. */
static inline void *appended(struct arena *arena, const void *items, int *count, const void *item,
                             size_t size) {
    char *room = (char *)items;
    if ((*count & (*count - 1)) == 0) {
        room = arena_alloc(arena, *count ? 2 * (size_t)*count : 1, size);
        room = *count ? memcpy(room, items, *count * size) : room;
    }
    memcpy(room + (*count)++ * size, item, size);
    return room;
}

#endif
