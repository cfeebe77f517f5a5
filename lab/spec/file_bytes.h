/* The bytes of an input file, cut just past MAX_FILE_BYTES. */
#ifndef LAB_SPEC_FILE_BYTES_H
#define LAB_SPEC_FILE_BYTES_H

#include "lab/spec/reader.h"

/* A null path is the standard input. Null, with errno, if it cannot be read. */
const char *file_bytes(const char *path, size_t *length, struct arena *arena);

/* The same, but null comes with a complaint about the reader's file. */
const char *file_bytes_or_fail(struct reader *reader, const char *path, size_t *length);

#endif
