/* The objective as one estimate, whose replications can be paired with another point's. */
#ifndef LAB_TUNE_OBJECTIVE_H
#define LAB_TUNE_OBJECTIVE_H

#include <glib.h>

#include "lab/figures/figures.h"
#include "lab/figures/tolerance.h"
#include "lab/spec/experiment.h"

/* How far the replication pulls the value, out of all replications: 0 if it had no sample. */
double objective_pull(const struct estimate *estimate, int replication);

/* Never null: without the metric, all its numbers are missing. */
const struct estimate *objective_find(const struct figures *figures, const char *metric);

/* Below, a null metric is the default objective: the share of users' requests that are ok and on
 * time. */

/* Adds the names of the metrics that it takes, unless they are listed. */
void objective_track(const char *metric, const struct scenario *scenario, GPtrArray *metrics,
                     struct arena *arena);

struct estimate objective_of(const char *metric, const struct scenario *scenario,
                             const struct figures *figures, struct arena *arena);

/* From one part for each condition. */
struct estimate objective_mean(const struct experiment *experiment, const struct estimate *parts,
                               struct arena *arena);

enum metric_unit objective_unit(const struct experiment *experiment);

/* 1 if more is better, else -1. */
int objective_sign(const struct experiment *experiment);

#endif
