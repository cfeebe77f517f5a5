/* From the measurements of one point under one condition to its part of the results. */
#ifndef LAB_STUDY_CELL_H
#define LAB_STUDY_CELL_H

#include "lab/results/results.h"
#include "lab/study/digest.h"

/* The replications of one cell, as they come. */
struct pooling;

/* The scenario must outlive it. If its replications together take more than `budget` bytes, it
 * keeps a digest of them. */
struct pooling *pooling_open(const struct experiment *experiment, enum point_kind kind,
                             const struct scenario *scenario, size_t budget);

/* Accepts null. */
void pooling_free(struct pooling *pooling);

/* Adds the next replication. Unless that leaves the measurements zeroed, they stay the caller's,
 * and their arena must outlive pooling_measure. */
void pooling_add(struct pooling *pooling, struct measurements *measurements);

/* Estimates every metric that applies, once all are added. Idle threads of an OpenMP team join
 * in. */
void pooling_measure(struct pooling *pooling, struct recall recall, struct cell *cell);

/* All of that, for replications that are at hand. */
void cell_measure(struct cell *cell, const struct experiment *experiment, enum point_kind kind,
                  const struct scenario *scenario, const struct measurements *measurements);

/* Adds what follows from the figures and the settings together. Several threads call it at once,
 * also for cells that come from shards. */
void cell_assess(struct cell *cell, const struct experiment *experiment, enum point_kind kind,
                 const struct setup *setup);

/* Without `tune`, the objective is the mean of this share of each flow, weighted by its requests. A
 * refused request counts against it, so failing fast earns nothing. "on_time" or "success"; null
 * for a thing that users do not call. */
const char *default_objective_share(const struct thing *thing);

#endif
