/* The text of results.json, piece by piece, so that no tree of the whole is ever held. */
#ifndef EXPERIMENTS_STUDY_RESULTS_JSON_H
#define EXPERIMENTS_STUDY_RESULTS_JSON_H

#include <glib.h>

#include "experiments/study/results.h"

/* "base", "variant", "sweep". */
extern const char *const point_kind_names[POINT_SWEEP + 1];

/* The file is the head, then each cell, then the tail. */
void results_json_head(GString *text, const struct results *results);
void results_json_cell(GString *text, const struct results *results, int number);
void results_json_tail(GString *text, const struct results *results);

/* All of experiment.json. */
void results_json_experiment(GString *text, const struct results *results);

#endif
