/* Requests at flows. */
#ifndef MODELS_REQUEST_H
#define MODELS_REQUEST_H

#include "models/task.h"

/* Each takes a new task to its flow's pool. */
void request_start_unguarded(struct run *run, struct task *task);
event_handler request_start;

/* Frees the worker, answers whoever waits, and destroys the task. Returns the request that
 * now has the worker, for the caller to start; or null. */
struct task *request_finish(struct run *run, struct task *task, enum outcome outcome);

/* Records an unguarded request, with the one attempt that it stands for. */
void request_record_unguarded(struct run *run, struct task *task, enum outcome outcome);

/* Records a whole call to `flow`, made by `task`, as one of the flow's requests. */
void request_record(struct run *run, struct task *task, const struct actor *flow,
                    struct meter *meter, enum outcome outcome, sim_time latency);

#endif
