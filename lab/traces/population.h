/* All the requests of a service, imagined from a sample of them, and how they would wait for some
 * number of workers. This is one queue alone, so it takes a moment where the model takes seconds.
 */
#ifndef LAB_TRACES_POPULATION_H
#define LAB_TRACES_POPULATION_H

#include "lab/traces/inbounds.h"

struct wait_odds {
    double chance;
    double mean; /* of those that do wait, in nanoseconds */
};

struct population;

/* In the arena. The sample is in order of arrival, and the rates and faults have been found. */
struct population *population_of(const struct system *system, const struct fitted_service *service,
                                 struct inbounds inbounds, struct arena *arena);

/* The mean of a server's busy workers by Little's law, in the busiest stretch of time. `holds` has
 * the time for which each sampled request holds one. */
double population_load(const struct population *population, const double *holds);

/* Sets each sampled one's odds: those of a request that comes in the same stretch of time, and
 * finds as many of the sample at its server. The holds are multiplied by `scale`. */
void population_queue(const struct population *population, const double *holds, double scale,
                      int workers, struct wait_odds *odds);

#endif
