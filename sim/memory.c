#include "sim/memory.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXIT_SYSTEM_FAILED = 3 };

_Noreturn void memory_exhausted(void) {
    /* Several threads may run out together, and only one may call exit. */
#pragma omp critical(memory_exhausted)
    {
        fputs("halfopen: out of memory\n", stderr);
        exit(EXIT_SYSTEM_FAILED);
    }
}

void *memory_alloc(size_t count, size_t size) {
    void *block = calloc(count ? count : 1, size ? size : 1);
    if (!block) {
        memory_exhausted();
    }
    return block;
}

void *memory_resize(void *block, size_t count, size_t size) {
    if (size && count > SIZE_MAX / size) {
        memory_exhausted();
    }
    size_t bytes = count * size;
    void *resized = realloc(block, bytes ? bytes : 1);
    if (!resized) {
        memory_exhausted();
    }
    return resized;
}
