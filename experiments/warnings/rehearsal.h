/* Settles a doubt that mean rates cannot: bursts of retries, workers that time out in step, and
 * each library's own way of counting. */
#ifndef EXPERIMENTS_WARNINGS_REHEARSAL_H
#define EXPERIMENTS_WARNINGS_REHEARSAL_H

#include "experiments/warnings/circuits.h"

enum rehearsal { REHEARSAL_OPENED, REHEARSAL_STAYED_CLOSED, REHEARSAL_TOO_COSTLY };

/* Simulates a few windows in which every call fails from the start. The verdict is the same for
 * every seed. */
enum rehearsal rehearse(struct review *review, const struct guarded *guarded,
                        const struct trouble *trouble, const struct circuit_group *busiest);

#endif
