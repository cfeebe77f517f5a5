/* Fits a provider and its traffic to a log. */
#ifndef LAB_IMPORT_FITTER_H
#define LAB_IMPORT_FITTER_H

#include "lab/import/fit.h"

/* Each returns null, or else why the log will not do and a hint. All is in the arena. */

const char *fit_refusal(const struct call_log *log, struct arena *arena);

/* Fits some of the calls, at least one and in order, of a log that is not refused, and over all of
 * its time. They are changed. */
const char *fit_calls(const struct call_log *log, struct logged_call *calls, int count,
                      struct fit *fit, struct arena *arena);

/* The same, where the calls from one place up to another are known to be its only fault. */
const char *fit_calls_around(const struct call_log *log, struct logged_call *calls, int count,
                             int from, int to, struct fit *fit, struct arena *arena);

#endif
