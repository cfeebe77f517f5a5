/* What a figure's interval does not tell, and a verdict must know: whether anything was there to
 * see, how many went unserved, and whether the backlogs behind it had settled. */
#ifndef LAB_STUDY_CAVEATS_H
#define LAB_STUDY_CAVEATS_H

#include "lab/figures/estimate.h"

/* Gathers those from the replications of one scenario. The arena owns it. */
struct caveat_log;

struct caveat_log *caveat_log_open(const struct scenario *scenario, struct arena *arena);

/* Names a figure that will be read, before any replication is added. */
void caveat_log_watch(struct caveat_log *log, struct metric_address address);
void caveat_log_add(struct caveat_log *log, const struct measurements *measurements);

/* Sets all of them but those that series_estimate does. `arena` gets the text. */
void caveat_log_read(const struct caveat_log *log, struct metric_address address,
                     struct caveats *caveats, struct arena *arena);

#endif
