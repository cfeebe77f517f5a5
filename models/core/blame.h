/* Follows what a scope waits for down through the requests that it has caused. */
#ifndef MODELS_CORE_BLAME_H
#define MODELS_CORE_BLAME_H

#include "models/core/scope.h"

/* What the deepest of them waits for now. */
cause_id scope_awaits(const struct scope *scope);

/* What its present wait comes down to, where each request below answers with where most of its
 * time has gone. Their trails and its own learn that too. */
cause_id scope_blame(struct scope *scope, sim_time now);

/* The same for every request, user and run of a job in this tree. */
void scope_blame_all(struct scope *scope, sim_time now);

/* The flow whose caller has stopped waiting for this scope, however far above; or NO_THING. */
int scope_abandoned_at(const struct scope *scope);

#endif
