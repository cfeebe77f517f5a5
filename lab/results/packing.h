/* The binary files, which are the same on every machine: a title line, a format number, the
 * contents, and a SHA-256 of all that. Numbers take seven bits a byte, lowest first. */
#ifndef LAB_RESULTS_PACKING_H
#define LAB_RESULTS_PACKING_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "lab/results/output.h"
#include "sim/arena.h"
#include "sim/histogram.h"

#define MOST_SAMPLES (UINT64_C(1) << 40)

void pack_number(GString *bytes, uint64_t number);
void pack_real(GString *bytes, double real);
void pack_floats(GString *bytes, const float *floats, int count);
void pack_text(GString *bytes, const char *text);
void pack_histogram(GString *bytes, const struct frozen_histogram *samples);

/* Once damaged, it gives only zeros and empty texts, so a reader may check at the end. */
struct unpacker {
    const uint8_t *next, *end;
    bool damaged;
};

uint64_t unpack_number(struct unpacker *unpacker, uint64_t highest);

/* Of things that each take at least a byte of what is left. */
int unpack_count(struct unpacker *unpacker);

double unpack_real(struct unpacker *unpacker);
const float *unpack_floats(struct unpacker *unpacker, int count, struct arena *arena);
struct frozen_histogram unpack_histogram(struct unpacker *unpacker, struct arena *arena);

/* Valid UTF-8. */
const char *unpack_text(struct unpacker *unpacker, struct arena *arena);

/* What pack_number(length) and then that many bytes wrote. */
struct unpacker unpack_part(struct unpacker *unpacker);

/* Marks it damaged unless that holds. */
void unpack_require(struct unpacker *unpacker, bool sound);

/* Whether all was read, and all was sound. */
bool unpack_finished(const struct unpacker *unpacker);

struct packed_kind {
    const char *title; /* with its newline */
    int format;
};

struct packed_output {
    struct output output;
    GChecksum *checksum;
};

struct packed_output packed_open(const char *folder, const char *name, struct packed_kind kind);

/* Empties `bytes`. */
void packed_write(struct packed_output *file, GString *bytes);
bool packed_close(struct packed_output *file, struct diagnostics *diagnostics);

/* Finds the contents of a file. Returns null, or else what is wrong with it. */
const char *packed_contents(const void *bytes, size_t length, struct packed_kind kind,
                            struct unpacker *contents);

#endif
