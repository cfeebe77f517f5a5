#include "lab/results/packing.h"

#include <math.h>
#include <string.h>

#define LATEST_SAMPLE (INT64_C(1) << 62)

enum { DIGEST_BYTES = 32 };

void pack_number(GString *bytes, uint64_t number) {
    for (; number >= 0x80; number >>= 7) {
        g_string_append_c(bytes, (char)(number | 0x80));
    }
    g_string_append_c(bytes, (char)number);
}

/* Reversed, since a round number ends in zeros. Machines differ in the NaNs that they make. */
void pack_real(GString *bytes, double real) {
    uint64_t bits;
    real = isnan(real) ? NAN : real;
    memcpy(&bits, &real, sizeof bits);
    pack_number(bytes, GUINT64_SWAP_LE_BE(bits));
}

void pack_floats(GString *bytes, const float *floats, int count) {
    for (int i = 0; i < count; i++) {
        uint32_t bits;
        memcpy(&bits, &floats[i], sizeof bits);
        bits = GUINT32_TO_LE(bits);
        g_string_append_len(bytes, (const char *)&bits, sizeof bits);
    }
}

void pack_text(GString *bytes, const char *text) {
    pack_number(bytes, strlen(text));
    g_string_append(bytes, text);
}

void unpack_require(struct unpacker *unpacker, bool sound) {
    if (!sound) {
        unpacker->damaged = true;
        unpacker->next = unpacker->end;
    }
}

bool unpack_finished(const struct unpacker *unpacker) {
    return !unpacker->damaged && unpacker->next == unpacker->end;
}

uint64_t unpack_number(struct unpacker *unpacker, uint64_t highest) {
    uint64_t number = 0;
    for (int shift = 0; shift < 64 && unpacker->next < unpacker->end; shift += 7) {
        uint8_t byte = *unpacker->next++;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            unpack_require(unpacker, number <= highest);
            return unpacker->damaged ? 0 : number;
        }
    }
    unpack_require(unpacker, false);
    return 0;
}

int unpack_count(struct unpacker *unpacker) {
    int count = (int)unpack_number(unpacker, INT_MAX);
    unpack_require(unpacker, count <= unpacker->end - unpacker->next);
    return unpacker->damaged ? 0 : count;
}

double unpack_real(struct unpacker *unpacker) {
    uint64_t reversed = unpack_number(unpacker, UINT64_MAX);
    uint64_t bits = GUINT64_SWAP_LE_BE(reversed);
    double real;
    memcpy(&real, &bits, sizeof real);
    unpack_require(unpacker, !isinf(real));
    return unpacker->damaged ? 0 : real;
}

const float *unpack_floats(struct unpacker *unpacker, int count, struct arena *arena) {
    unpack_require(unpacker, count <= (unpacker->end - unpacker->next) / 4);
    if (unpacker->damaged) {
        return NULL;
    }
    float *floats = ARENA_NEW(arena, float, count);
    for (int i = 0; i < count; i++, unpacker->next += 4) {
        uint32_t bits;
        memcpy(&bits, unpacker->next, sizeof bits);
        bits = GUINT32_FROM_LE(bits);
        memcpy(&floats[i], &bits, sizeof bits);
    }
    return floats;
}

struct unpacker unpack_part(struct unpacker *unpacker) {
    uint64_t length = unpack_number(unpacker, UINT64_MAX);
    unpack_require(unpacker, length <= (uint64_t)(unpacker->end - unpacker->next));
    struct unpacker part = *unpacker;
    if (!unpacker->damaged) {
        part.end = unpacker->next += length;
    }
    return part;
}

const char *unpack_text(struct unpacker *unpacker, struct arena *arena) {
    struct unpacker part = unpack_part(unpacker);
    size_t length = (size_t)(part.end - part.next);
    unpack_require(unpacker, g_utf8_validate_len((const char *)part.next, length, NULL));
    return unpacker->damaged ? "" : memcpy(arena_alloc(arena, length + 1, 1), part.next, length);
}

/* Each number as its step from the one before. */
void pack_histogram(GString *bytes, const struct frozen_histogram *samples) {
    pack_number(bytes, samples->bucket_count);
    struct frozen_bucket last = {0};
    for (size_t i = 0; i < samples->bucket_count; last = samples->buckets[i++]) {
        const struct frozen_bucket *bucket = &samples->buckets[i];
        pack_number(bytes, bucket->lowest - last.highest);
        pack_number(bytes, bucket->highest - bucket->lowest);
        pack_number(bytes, bucket->rank - last.rank);
    }
}

struct frozen_histogram unpack_histogram(struct unpacker *unpacker, struct arena *arena) {
    int count = unpack_count(unpacker);
    struct frozen_bucket *buckets = ARENA_NEW(arena, struct frozen_bucket, count);
    struct frozen_bucket last = {0};
    for (int i = 0; i < count; last = buckets[i++]) {
        struct frozen_bucket *bucket = &buckets[i];
        bucket->lowest =
            last.highest + (sim_time)unpack_number(unpacker, LATEST_SAMPLE - last.highest);
        bucket->highest =
            bucket->lowest + (sim_time)unpack_number(unpacker, LATEST_SAMPLE - bucket->lowest);
        bucket->rank = last.rank + unpack_number(unpacker, MOST_SAMPLES - last.rank);
        unpack_require(unpacker, bucket->rank > last.rank);
    }
    return (struct frozen_histogram){count, buckets};
}

struct packed_output packed_open(const char *folder, const char *name, struct packed_kind kind) {
    struct packed_output file = {output_open(folder, name), g_checksum_new(G_CHECKSUM_SHA256)};
    g_autoptr(GString) bytes = g_string_new(kind.title);
    pack_number(bytes, kind.format);
    packed_write(&file, bytes);
    return file;
}

void packed_write(struct packed_output *file, GString *bytes) {
    g_checksum_update(file->checksum, (const guchar *)bytes->str, (gssize)bytes->len);
    output_bytes(&file->output, bytes->str, bytes->len);
    g_string_truncate(bytes, 0);
}

bool packed_close(struct packed_output *file, struct diagnostics *diagnostics) {
    uint8_t digest[DIGEST_BYTES];
    g_checksum_get_digest(file->checksum, digest, &(gsize){sizeof digest});
    g_checksum_free(file->checksum);
    output_bytes(&file->output, digest, sizeof digest);
    return output_close(&file->output, diagnostics);
}

const char *packed_contents(const void *bytes, size_t length, struct packed_kind kind,
                            struct unpacker *contents) {
    const uint8_t *start = bytes;
    size_t title_length = strlen(kind.title);
    if (length > 0 && memcmp(start, kind.title, MIN(length, title_length)) != 0) {
        return "halfopen did not write it";
    }
    if (length <= title_length + DIGEST_BYTES) {
        return "it is truncated";
    }
    *contents = (struct unpacker){start + title_length, start + length - DIGEST_BYTES, false};
    if (unpack_number(contents, INT_MAX) != (uint64_t)kind.format) {
        return "it has another format, perhaps that of a later halfopen";
    }
    uint8_t digest[DIGEST_BYTES];
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, start, contents->end - start);
    g_checksum_get_digest(checksum, digest, &(gsize){sizeof digest});
    return memcmp(digest, contents->end, sizeof digest) == 0 ? NULL : "it is truncated or damaged";
}
