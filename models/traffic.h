/* Where user requests come from: Poisson arrivals, or a fixed number of users who think. */
#ifndef MODELS_TRAFFIC_H
#define MODELS_TRAFFIC_H

#include "models/task.h"

/* Does nothing for a flow that is only called by others. */
void traffic_start(struct run *run, struct actor *flow);

/* The user's call has ended. */
void traffic_user_done(struct run *run, struct task *user);

#endif
