/* A named queue, as Laravel keeps it in Redis: jobs are ready, delayed or reserved. */
#ifndef MODELS_JOB_QUEUE_H
#define MODELS_JOB_QUEUE_H

#include "models/job.h"

struct job_queue {
    const char *name;
    struct list ready;
    /* These two join the back of `ready` when a worker next looks. */
    struct list due;
    struct list expired;
    int pool_count;
    struct job_pool **pools; /* that list it */
};

/* The jobs that one pool's workers hold. They expire in the order taken, so one timer serves all,
 * and a job that ends in time never touches it. */
struct reservations {
    struct event timer; /* no later than the first expiry */
    struct list jobs;
};

static inline bool job_queue_has_work(const struct job_queue *queue) {
    return queue->ready.first || queue->due.first || queue->expired.first;
}

void job_queue_push(struct run *run, struct queued_job *job);

/* `due` may be in the past. */
void job_queue_delay(struct run *run, struct queued_job *job, sim_time due);

/* A worker's look. The queue must have work. */
struct queued_job *job_queue_take(struct run *run, struct job_queue *queue);

/* For the `retry_after` of the holder's pool. */
void job_queue_reserve(struct run *run, struct queued_job *job, struct task *holder);
void job_queue_unreserve(struct run *run, struct queued_job *job);

#endif
