/* Keeps the tallies of many replications in little memory. It pools their histograms as they come,
 * and packs each replication with only the buckets that estimates read: around its own percentiles,
 * and around where the pooled ones are likely to end up. A replication for which that guess turns
 * out wrong is fetched again, so no figure changes. */
#ifndef LAB_STUDY_DIGEST_H
#define LAB_STUDY_DIGEST_H

#include "models/measurements.h"

struct digest;

/* Makes the measurements of one replication a second time. Several threads call it at once. */
struct recall {
    void (*fetch)(const void *context, int replication, struct measurements *measurements);
    const void *context;
};

/* About how much memory one replication takes whole. */
size_t measurements_bytes(const struct measurements *measurements);

/* Null unless `count` replications like this one would take more than `budget` bytes. */
struct digest *digest_open(const struct measurements *sample, int count, size_t budget);

/* Accepts null. */
void digest_free(struct digest *digest);

/* Takes over the next replication, and leaves `measurements` zeroed. */
void digest_add(struct digest *digest, struct measurements *measurements);

/* Once all have been added. Idle threads of an OpenMP team join in. */
void digest_complete(struct digest *digest, struct recall recall);

/* After that, on any thread: each replication's `number`th tally, counting only those that are
 * kept. */
const struct tally *digest_tallies(const struct digest *digest, int number, struct arena *arena);

#endif
