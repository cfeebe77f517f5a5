/* The instants at which the situation changes: the edges of faults and phases, `warmup`, `duration`
 * and the end of the drain. Each comes before anything else at that instant, which is why a stretch
 * of time includes its start but not its end. */
#ifndef MODELS_CALENDAR_H
#define MODELS_CALENDAR_H

#include "models/run.h"

void calendar_start(struct run *run);

#endif
