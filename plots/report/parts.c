#include "plots/report/parts.h"

static const struct part request_parts[] = {
    {"ok", "ok", TIMELINE_OK, COLOUR_GOOD},
    {"degraded", "degraded", TIMELINE_DEGRADED, COLOUR_PARTLY},
    {"rejected", "rejected", TIMELINE_REJECTED, COLOUR_REFUSED},
    {"failed", "failed", TIMELINE_FAILED, COLOUR_BAD},
    {"timed out", "timed_out", TIMELINE_TIMED_OUT, COLOUR_WORST},
    {"unfinished", "unfinished", TIMELINE_UNFINISHED, COLOUR_UNFINISHED},
};

static const struct part job_parts[] = {
    {"done", "done", TIMELINE_OK, COLOUR_GOOD},
    {"failed", "failed", TIMELINE_FAILED, COLOUR_BAD},
    {"unfinished", "unfinished", TIMELINE_UNFINISHED, COLOUR_UNFINISHED},
};

static const struct part call_parts[] = {
    {"useful", "calls", TIMELINE_USEFUL, COLOUR_GOOD},
    {"wasted", "wasted", TIMELINE_WASTED, COLOUR_BAD},
    {"refused", "refused", TIMELINE_REFUSED, COLOUR_REFUSED},
};

const struct parts parts_of_calls = {G_N_ELEMENTS(call_parts), call_parts};

struct parts parts_of_ending(const struct thing *flow_or_job) {
    return flow_or_job->kind == THING_JOB
               ? (struct parts){G_N_ELEMENTS(job_parts), job_parts}
               : (struct parts){G_N_ELEMENTS(request_parts), request_parts};
}

struct legend parts_legend(struct parts parts, const bool *occurs, struct arena *arena) {
    struct legend legend = {0};
    for (int i = 0; i < parts.count; i++) {
        if (occurs[i]) {
            legend_add(&legend, arena, parts.parts[i].label, SWATCH_FILL,
                       (struct look){.colour = parts.parts[i].colour});
        }
    }
    return legend;
}
