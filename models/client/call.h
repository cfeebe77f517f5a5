/* A call under its policy: its retries or hedges, its total timeout, and the breaker if that wraps
 * all its attempts. */
#ifndef MODELS_CLIENT_CALL_H
#define MODELS_CLIENT_CALL_H

#include "models/core/task.h"

/* Makes the call of `op`, as a child of `caller`. It never finishes at once. */
void call_start(struct run *run, struct scope *caller, const struct op *op, uint64_t key,
                scope_handler *done);

op_performer call_step;
op_performer require_closed_step;

/* For `is_ungated`, once its target and breaker are set. */
bool call_is_ungated(const struct op *op);

#endif
