/* A service's workers, from traces that hold only some requests. Each count of workers gives each
 * sampled request odds of having waited. The likeliest count is the one under which the leads, less
 * such waits, are most alike: in health and in a fault, in company and alone. */
#ifndef LAB_TRACES_SAMPLED_WORKERS_H
#define LAB_TRACES_SAMPLED_WORKERS_H

#include "lab/traces/system.h"

/* Sets the load, and the fewest workers that the leads allow. If some count explains them better
 * than plenty does, it sets that too, with the basis BASIS_ESTIMATED and a wait for each request.
 * The rates and faults must have been found. */
void sampled_workers_estimate(const struct system *system, struct fitted_service *service);

#endif
