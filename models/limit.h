/* Rate limits, as token buckets. */
#ifndef MODELS_LIMIT_H
#define MODELS_LIMIT_H

#include "models/task.h"

/* Sums of fractions fall just short: a token counts as whole within this much. */
#define TOKEN_SLACK 1e-9

void limit_open(struct run *run, struct actor *limit);

/* False if the task's bucket has no token. */
bool limit_take(const struct run *run, const struct task *task, struct actor *limit);

#endif
