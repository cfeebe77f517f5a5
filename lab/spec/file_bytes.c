#include "lab/spec/file_bytes.h"

#include <errno.h>
#include <glib.h>
#include <stdlib.h>

#include "sim/memory.h"

/* Not g_file_get_contents, which would never return from an endless file. */
const char *file_bytes(const char *path, size_t *length, struct arena *arena) {
    char *bytes = memory_resize(NULL, MAX_FILE_BYTES + 1, 1);
    FILE *stream = path ? fopen(path, "rb") : stdin;
    *length = stream ? fread(bytes, 1, MAX_FILE_BYTES + 1, stream) : 0;
    int failure = errno;
    const char *text = !stream || ferror(stream) ? NULL : arena_copy(arena, bytes, *length, 1);
    free(bytes);
    if (stream && path) {
        fclose(stream);
    }
    if (!text && failure == ENOMEM) {
        memory_exhausted();
    }
    errno = failure;
    return text;
}

const char *file_bytes_or_fail(struct reader *reader, const char *path, size_t *length) {
    const char *text = file_bytes(path, length, reader->arena);
    if (!text) {
        place_fail(&(struct place){reader, .origin.line = 1}, "cannot be read: %s",
                   g_strerror(errno));
    }
    return text;
}
