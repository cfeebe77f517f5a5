/* Runs an experiment's points under its conditions, and draws the conclusions. */
#ifndef LAB_STUDY_STUDY_H
#define LAB_STUDY_STUDY_H

#include "lab/results/results.h"
#include "lab/study/cell.h"
#include "lab/study/runner.h"

/* Empty results for every point, once experiment_check_points has passed. The experiment must
 * outlive them. */
struct results *study_plan(const struct experiment *experiment);

/* The same without the sweep, except for the points that checks name. */
struct results *study_plan_for_checks(const struct experiment *experiment);

/* That, with one more variant. The point must outlive the results, and make sense under every
 * condition. */
struct results *study_plan_with(const struct experiment *experiment, struct point variant);

/* Fills and concludes them. False if a run did not complete, which is bad input. */
bool study_run(struct results *results, struct runner *runner, struct diagnostics *diagnostics);

/* The steps of that, for shards. `number` is that of a cell. */
struct setup study_setup(const struct results *results, int number, struct arena *arena);
struct pooling *study_pooling(const struct results *results, int number,
                              const struct scenario *scenario);
/* Fills the cell, and frees and clears the pooling. */
void study_measure(const struct results *results, int number, const struct scenario *scenario,
                   struct pooling **pooling);
void study_explain(const struct results *results, int number, const struct run_failure *failure,
                   struct diagnostics *diagnostics);

#endif
