/* Allocation that never returns null: without memory the program ends with exit status 3. */
#ifndef SIM_MEMORY_H
#define SIM_MEMORY_H

#include <stddef.h>

/* Zeroed. Release with free(). */
void *memory_alloc(size_t count, size_t size) __attribute__((returns_nonnull));

/* Like realloc: what is added is not zeroed. */
void *memory_resize(void *block, size_t count, size_t size) __attribute__((returns_nonnull));

/* A hint for a block of megabytes that will be used all over, to be given before touching it. */
void memory_prefer_huge_pages(void *block, size_t bytes);

/* For allocations that a library reports as failed. Runs the atexit handlers. */
_Noreturn void memory_exhausted(void);

#endif
