/* Conservation laws, asserted at the end of every run. */
#ifndef MODELS_AUDIT_H
#define MODELS_AUDIT_H

#include "models/run.h"

/* Every worker, lock and bulkhead slot that is taken has a live holder. */
void audit_holdings(const struct run *run);

/* Every counted request and job has ended exactly once. */
void audit_endings(const struct scenario *scenario, const struct measurements *measurements);

#endif
