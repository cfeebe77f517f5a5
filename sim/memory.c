#define _DEFAULT_SOURCE /* for madvise */
#include "sim/memory.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { EXIT_SYSTEM_FAILED = 3, HUGE_PAGE = 2 << 20 };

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

void memory_prefer_huge_pages(void *block, size_t bytes) {
    size_t skipped = (0 - (uintptr_t)block) % HUGE_PAGE;
    if (bytes >= skipped + HUGE_PAGE) {
        madvise((char *)block + skipped, (bytes - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    }
}
