/* Looks at a run from time to time, and changes nothing in it: how many requests have arrived, and
 * who holds what others wait for. */
#ifndef MODELS_ENGINE_INSPECTOR_H
#define MODELS_ENGINE_INSPECTOR_H

#include "models/core/run.h"

void inspector_start(struct run *run);

/* Before everything is cancelled: takes the last census. */
void inspector_finish(struct run *run);

#endif
