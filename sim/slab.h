/* Objects of one size that come and go by the million. They never move. */
#ifndef SIM_SLAB_H
#define SIM_SLAB_H

#include <stddef.h>

/* A zeroed struct is ready for slab_reset. */
struct slab {
    void *free; /* chained through each object's first bytes */
    size_t live;
    size_t used; /* places ever handed out since the reset */
    size_t object_size;
    size_t chunk_count;
    char **chunks;
};

/* Forgets every object but keeps the memory. The size must be the same each time. */
void slab_reset(struct slab *slab, size_t object_size);
void slab_release(struct slab *slab);

/* The object at a place below `used`. It may have been given back, which leaves all but its first
 * pointer's worth of bytes as they were: its owner tells by a field that it clears. */
void *slab_at(const struct slab *slab, size_t place);

/* One that was given back. There must be one. */
static inline void *slab_take_again(struct slab *slab) {
    void *object = slab->free;
    slab->free = *(void **)object;
    slab->live++;
    return object;
}

/* Neither of these is zeroed. */
void *slab_take_new(struct slab *slab);

static inline void *slab_take(struct slab *slab) {
    return slab->free ? slab_take_again(slab) : slab_take_new(slab);
}

static inline void slab_give(struct slab *slab, void *object) {
    *(void **)object = slab->free;
    slab->free = object;
    slab->live--;
}

#endif
