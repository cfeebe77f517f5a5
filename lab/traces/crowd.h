/* All the requests of a service, imagined from a sample of them, and how they would wait for some
 * number of workers. This is one queue alone, so it takes a moment where the model takes seconds.
 */
#ifndef LAB_TRACES_CROWD_H
#define LAB_TRACES_CROWD_H

#include "lab/traces/visits.h"

struct wait_odds {
    double chance;
    double mean; /* of those that do wait, in nanoseconds */
};

struct crowd;

/* In the arena. The visits are in order of arrival, and the rates and faults have been found. */
struct crowd *crowd_of(const struct system *system, const struct fitted_service *service,
                       struct visits visits, struct arena *arena);

/* The mean of a server's busy workers by Little's law, in the busiest stretch of time. `holds` has
 * the time for which each visit holds one. */
double crowd_load(const struct crowd *crowd, const double *holds);

/* Sets each visit's odds: those of a request that comes in the same stretch of time, and finds as
 * many of the sample at its server. The holds are multiplied by `scale`. */
void crowd_queue(const struct crowd *crowd, const double *holds, double scale, int workers,
                 struct wait_odds *odds);

#endif
