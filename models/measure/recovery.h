/* How long each flow takes, after a fault or a spike, to be on time as often as it was before. */
#ifndef MODELS_MEASURE_RECOVERY_H
#define MODELS_MEASURE_RECOVERY_H

#include "models/cause.h"
#include "models/scenario.h"
#include "sim/arena.h"

enum { ARRIVAL_BINS = 512, TAIL_BINS = ARRIVAL_BINS / TAIL_PARTS };

/* A flow's requests that arrived in one of the equal parts of `duration`. */
struct arrival_bin {
    uint32_t arrived, missed;
    sim_time last_missed; /* when it arrived */
};

/* A fault or a spike. Those that overlap count as one. */
struct disturbance {
    sim_time from, to;
    struct disturbance *next; /* by their beginnings */
};

struct disturbances {
    struct disturbance *first, *latest; /* the one that was added last */
    sim_time first_rise; /* of a rate by half, whether or not it falls back; or TIME_NEVER */
    sim_time bin_width;
    bool are_possible;
};

/* With the spikes: times from a rise of some flow's rate by half until it has fallen back. */
struct disturbances disturbances_of(const struct scenario *scenario, struct arena *arena);
void disturbances_add(struct disturbances *all, sim_time from, sim_time to, struct arena *arena);

struct recoveries {
    int count, cut; /* cut: by the next disturbance, or by `duration` */
    sim_time total;
    bool stays_down; /* after the last, through all of the tail (TAIL_PARTS) and more */
};

struct recoveries recoveries_of(const struct disturbances *all, const struct arrival_bin *bins,
                                const struct scenario *scenario);

#endif
