/* Where a flow's requests come from: a rate, or users who think. */
#ifndef MODELS_TRAFFIC_ARRIVALS_H
#define MODELS_TRAFFIC_ARRIVALS_H

#include "models/core/run.h"

/* Does nothing for a flow that only others call. */
void arrivals_start(struct run *run, struct component *flow);

/* The handler of a random arrival. */
event_handler arrival_due;

#endif
