/* A job's life under Laravel's rules: tries, exceptions, releases, timeouts and second runs. */
#ifndef MODELS_JOB_H
#define MODELS_JOB_H

#include "models/task.h"

/* It outlives its attempts, and lasts for as long as it is in its queue or one of them runs. */
struct queued_job {
    struct event timer; /* while it is delayed */
    struct link link;
    struct actor *actor; /* null once the job is gone */
    struct visit *visit;
    struct meter *meter;
    struct task *holder;              /* the attempt that may delete it or put it back, if any */
    struct reservations *reserved_in; /* or null */
    uint64_t key;
    sim_time dispatched;
    sim_time due; /* when its delay ends, or its reservation */
    sim_time waiting_since;
    int attempts;
    int exceptions;
    int running;
    bool keyed;
    bool ended; /* done or failed; a copy may still run */
    bool deleted;
    bool expired; /* but no worker has noticed yet */
};

/* For OP_ENQUEUE. */
void job_dispatch(struct run *run, struct task *parent, const struct op *op);

/* Starts an attempt at a job that the worker has just taken from its queue. */
void job_pick_up(struct run *run, struct queued_job *job, struct server *server,
                 struct worker *worker);

/* Ends an attempt whose steps are over; `setback` is null if they went well. */
void job_finish(struct run *run, struct task *task, const struct setback *setback);

/* Ends an attempt whose time is up, whatever it was waiting for. */
event_handler job_kill;

/* Records the jobs that have not ended when the run does. */
void jobs_write_off(struct run *run);

#endif
