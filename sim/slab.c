#include "sim/slab.h"

#include <assert.h>
#include <stdlib.h>

#include "sim/memory.h"

/* Pages that are never touched cost nothing, so a chunk can be large. */
enum { CHUNK_OBJECTS = 1 << 15 };

void slab_reset(struct slab *slab, size_t object_size) {
    assert(object_size >= sizeof(void *));
    assert(slab->chunk_count == 0 || slab->object_size == object_size);
    slab->object_size = object_size;
    slab->free = NULL;
    slab->live = 0;
    slab->used = 0;
}

void slab_release(struct slab *slab) {
    for (size_t i = 0; i < slab->chunk_count; i++) {
        free(slab->chunks[i]);
    }
    free(slab->chunks);
    *slab = (struct slab){0};
}

void *slab_at(const struct slab *slab, size_t place) {
    return slab->chunks[place / CHUNK_OBJECTS] + place % CHUNK_OBJECTS * slab->object_size;
}

__attribute__((noinline)) void *slab_take_new(struct slab *slab) {
    slab->live++;
    if (slab->used == slab->chunk_count * CHUNK_OBJECTS) {
        slab->chunks = memory_resize(slab->chunks, slab->chunk_count + 1, sizeof *slab->chunks);
        char *chunk = memory_resize(NULL, CHUNK_OBJECTS, slab->object_size);
        if (slab->chunk_count > 0) {
            memory_prefer_huge_pages(chunk, CHUNK_OBJECTS * slab->object_size);
        }
        slab->chunks[slab->chunk_count++] = chunk;
    }
    return slab_at(slab, slab->used++);
}
