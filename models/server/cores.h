/* The cores of one server, which all who compute there share equally. */
#ifndef MODELS_SERVER_CORES_H
#define MODELS_SERVER_CORES_H

#include "models/core/scope.h"

/* All who compute get on at the same pace, so one figure, `progress`, tells how far each has come.
 * Each ends at a progress that is known when it begins, and only the first of them has a timer. */
struct cores {
    struct event timer;
    struct event_heap computing; /* by the progress at which each ends */
    double progress;             /* nanoseconds of one core; 0 whenever they are idle */
    sim_time as_of;
    uint64_t begun; /* breaks ties */
    int count;
    struct stats *stats;
};

/* Null if they are unlimited. */
struct cores *cores_create(const struct capacity *capacity, struct stats *stats,
                           struct arena *arena);

/* Opens a child of `parent` that finishes once it has had `length` of one core's time. */
void cores_compute(struct run *run, struct cores *cores, sim_time length, struct scope *parent,
                   scope_handler *done);

#endif
