/* Runs scenarios in virtual time. */
#ifndef MODELS_SIMULATOR_H
#define MODELS_SIMULATOR_H

#include "models/measurements.h"
#include "models/observer.h"
#include "models/scenario.h"

/* Requests, users, jobs and calls in progress that one run may hold at a time. */
enum { SIMULATOR_MAX_LIVE = 3500000 };

enum run_verdict { RUN_COMPLETE, RUN_OUTGREW_LIMIT, RUN_STOPPED_ADVANCING };

struct run_end {
    enum run_verdict verdict;
    sim_time at;
    int culprit; /* unless complete: the thing that has the most live work, or is spinning */
};

/* Memory and distribution tables that are worth keeping between runs, of any scenarios. No result
 * depends on what it ran before. Give each thread its own. */
struct simulator;

struct simulator *simulator_create(void);
void simulator_destroy(struct simulator *simulator);

/* Runs one replication, numbered from 0. `observer` may be null. `measurements` is set only when
 * the run is complete, and the caller then releases its arena. */
struct run_end simulator_run(struct simulator *simulator, const struct scenario *scenario,
                             int replication, const struct observer *observer,
                             struct measurements *measurements);

#endif
