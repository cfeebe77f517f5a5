/* The rate at which users call each route: one, or a schedule where it clearly changes. */
#ifndef LAB_TRACES_TRAFFIC_H
#define LAB_TRACES_TRAFFIC_H

#include "lab/traces/law.h"
#include "lab/traces/system.h"

void traffic_fit(struct system *system);

/* Whether some route then has far more traffic than at its quietest. */
bool traffic_surges(const struct system *system, sim_time from, sim_time to);

/* The times, from 0 to the duration, between which no rate and no fault changes. In the arena. */
struct lengths traffic_cuts(const struct system *system, struct arena *arena);
int traffic_stretch_at(const struct lengths *cuts, sim_time time);

/* Until the next traffic_fit(), the rates are just those that an access log has in each such
 * stretch. A few percent more by chance make a queue that would pass for a worker fewer. */
void traffic_follow_log(struct system *system);

#endif
