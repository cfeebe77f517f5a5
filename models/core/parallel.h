/* A `parallel` step is a scope whose children are its branches, each a task. */
#ifndef MODELS_CORE_PARALLEL_H
#define MODELS_CORE_PARALLEL_H

#include "models/core/task.h"

op_performer parallel_step;

/* The number of its entries, if none has a chance or is repeated. Otherwise 0. */
int parallel_plain_branches(const struct step *step);

#endif
