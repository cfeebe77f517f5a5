/* A fitted system, run and set beside its recording. */
#ifndef LAB_TRACES_SELF_TEST_H
#define LAB_TRACES_SELF_TEST_H

#include "lab/traces/system.h"
#include "models/engine/simulator.h"

enum { TEST_MOST_BINS = 60, TEST_MOST_CHARTED = 4 };

/* By when a request was sent: an incident is any fault. */
enum period { PERIOD_HEALTHY, PERIOD_INCIDENT, PERIOD_COUNT };

enum side { SIDE_RECORDED, SIDE_MODELLED, SIDE_COUNT };

/* Of all the requests, however they ended. Times are seconds, and NaN if there were none. */
struct experience {
    double requests; /* in the recording, or in all replications */
    double rate, served, p50, p95;
};

struct period_test {
    struct experience sides[SIDE_COUNT];
    bool differs;   /* by more than chance, and by enough to matter */
    bool collapses; /* the model does far worse, in every replication */
    bool flatters;  /* it differs by doing better */
};

struct endpoint_test {
    int route;
    struct period_test periods[PERIOD_COUNT];
    struct experience (*bins)[SIDE_COUNT]; /* over time; null unless it is one of the busiest */
};

struct self_test {
    const char *problem; /* why the model could not be read or run; or null */
    int replications;
    sim_time duration; /* less than the system's, if that would take too long */
    int bin_count;
    int endpoint_count;
    struct endpoint_test *endpoints; /* the busiest first */
    double *waits;                   /* the model's mean for each service, in nanoseconds */
    double misfit; /* how unlikely it makes the recording's waits and endpoints, as a deviance */
    bool differs, collapses, flatters;
};

/* The requests and calls of one replication. */
double self_test_cost(const struct system *system);

/* In the arena. The system is not too brief. */
struct self_test self_test_run(const struct system *system, struct simulator *simulator,
                               int replications, struct arena *arena);

#endif
