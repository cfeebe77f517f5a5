/* One attempt at the store of a lock or a queue: under the store's timeout, and without the rest of
 * its policy. */
#ifndef MODELS_CLIENT_STORE_CALL_H
#define MODELS_CLIENT_STORE_CALL_H

#include "models/core/scope.h"

/* Starts it as a child of `parent`, which needs a context. It never finishes at once. */
void store_call_start(struct run *run, struct scope *parent, int store, uint64_t key,
                      scope_handler *done);

#endif
