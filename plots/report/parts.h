/* The ways that requests, jobs and calls end, each with the colour that it keeps in all figures. */
#ifndef PLOTS_REPORT_PARTS_H
#define PLOTS_REPORT_PARTS_H

#include "experiments/study/timeline.h"
#include "models/observer.h"
#include "plots/legend.h"

struct part {
    const char *label;
    const char *metric;
    enum timeline_series series;
    unsigned colour;
    const char *meaning; /* a sentence; null if the label says it all */
};

/* At most OUTCOME_COUNT, the best first. */
struct parts {
    int count;
    const struct part *parts;
};

/* The first part's metric counts all that were sent, the wasted too. */
extern const struct parts parts_of_calls;

struct parts parts_of_ending(const struct thing *flow_or_job);
struct legend parts_legend(struct parts parts, const bool *occurs, struct arena *arena);

#endif
