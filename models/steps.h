/* Runs a task's program. */
#ifndef MODELS_STEPS_H
#define MODELS_STEPS_H

#include "models/task.h"

/* Goes on from task->op until the task has to wait, or ends and is gone. A request that inherits
 * its worker is then run likewise. */
void steps_run(struct run *run, struct task *task);
event_handler steps_resume;

/* The step at task->op has failed: goes on with a fallback, or ends the task. */
void steps_fail(struct run *run, struct task *task, const struct setback *setback);

#endif
