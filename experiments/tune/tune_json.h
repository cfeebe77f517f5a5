/* What `tune` found, for programs and for pasting. */
#ifndef EXPERIMENTS_TUNE_TUNE_JSON_H
#define EXPERIMENTS_TUNE_TUNE_JSON_H

#include "experiments/tune/tune.h"

void tuning_append_json(GString *text, const struct tuning *tuning);

/* The keys of the file that the finalist changes, each whole and in its place, as YAML. */
const char *tuning_yaml(const struct tuning *tuning, struct arena *arena);

#endif
