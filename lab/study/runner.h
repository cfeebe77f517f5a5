/* Runs replications on several threads, and hands each scenario's back in order. */
#ifndef LAB_STUDY_RUNNER_H
#define LAB_STUDY_RUNNER_H

#include <stdbool.h>
#include <stdint.h>

#include "lab/spec/experiment.h"
#include "models/engine/simulator.h"

enum { RUNNER_MAX_JOBS = 1024 };

/* Some replications of one scenario: `first`, from 0, and every `stride`th after it. */
struct batch {
    int number;
    struct setup setup; /* the runner itself needs only the scenario */
    int first, stride, count;
    /* If set, the batch has the replications of the latest batch without it, and takes over each
     * run of that `first` one for which this is true. */
    bool (*can_share)(const struct scenario *first, const struct measurements *measurements,
                      const struct scenario *own);
    struct arena arena; /* for `begin`; released after `finish` */
};

struct work {
    int batch_count;
    int64_t run_count; /* of all batches, for the progress */
    void *context;
    /* Fills in the setup, `first` and a positive `count`; the stride is 1 unless it says otherwise.
     * Called in order, by one thread at a time. */
    void (*begin)(void *context, struct batch *batch);
    /* Gets the runs of each batch in order, one at a time. It may take one over by zeroing it. The
     * others stay until after `finish`, and only they can be shared. */
    void (*take)(void *context, const struct batch *batch, struct measurements *measurements);
    /* Called by several threads at once, in any order. Idle threads join in its OpenMP tasks. */
    void (*finish)(void *context, const struct batch *batch);
};

/* The first run, in the work's order, that did not complete. */
struct run_failure {
    int batch;
    int replication;
    struct run_end end;
};

/* Told after each run, by one thread at a time. */
struct run_listener {
    void (*notify)(void *context, int64_t done, int64_t total);
    void *context;
};

struct runner;

/* How many processors this process may use. */
int runner_default_jobs(void);

/* The listener may be zeroed. */
struct runner *runner_create(int jobs, struct run_listener listener);
void runner_destroy(struct runner *runner);

/* False if a run did not complete; later batches may then not have been finished. */
bool runner_run(struct runner *runner, const struct work *work, struct run_failure *failure);

/* Names the cause and the culprit. `setup` is the failed batch's, made again; `where` is as in
 * "at point today". */
void run_failure_explain(const struct run_failure *failure, const char *file,
                         const struct setup *setup, const char *where,
                         struct diagnostics *diagnostics);

#endif
