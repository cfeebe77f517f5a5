/* Tells a slowdown from latency that drifts up and down by itself. */
#ifndef LAB_IMPORT_WANDER_H
#define LAB_IMPORT_WANDER_H

#include "lab/import/call_log.h"

struct wander {
    int successes;
    double *running; /* for each i up to `successes`: the logarithms of the first i, summed */
    double step;     /* the usual change from one block of successes to the next */
    double drift;    /* the part of it that the scatter of single calls does not explain, or 0 */
};

struct wander wander_measure(const struct logged_call *calls, int count, struct arena *arena);

/* Whether drift can account for a slow spell, given as places among the successes, whose median
 * rose to `factor` times the norm. */
bool wander_explains(const struct wander *wander, int from, int to, double factor);

#endif
