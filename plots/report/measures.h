/* The metrics on which a scene's members are compared. */
#ifndef PLOTS_REPORT_MEASURES_H
#define PLOTS_REPORT_MEASURES_H

#include "plots/report/sections.h"

enum { MOST_MEASURES = 16 };

/* Latencies come first, each at an odd place after its success, so that the two share a row. */
struct measures {
    int count;
    const char *metrics[MOST_MEASURES];
};

struct measures measures_choose(const struct report_draft *draft, const struct scene *scene);

/* Adds a latency after its success; and nothing that is listed, or would make more than `most`. */
void measures_add(struct measures *measures, const char *metric, int most, struct arena *arena);

/* What the checks and the objective name, then the usual measures. The caller frees the array. */
GPtrArray *measures_candidates(const struct report_draft *draft, const struct scene *scene);

/* A scenario that has the metric's thing, which base may lack. */
const struct scenario *measures_scenario(const struct scene *scene, const char *metric);

/* Tables of each variant's paired differences from base; none where the scene compares conditions.
 */
void differences_add(const struct report_draft *draft, const struct scene *scene,
                     const struct measures *measures);

#endif
