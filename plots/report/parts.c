#include "plots/report/parts.h"

static const struct stack_part request_parts[] = {
    {"ok", "ok", TIMELINE_OK, COLOUR_GOOD, NULL},
    {"late", "on_time", TIMELINE_LATE, COLOUR_LATE, "Late ones succeeded, but after their target."},
    {"degraded", "degraded", TIMELINE_DEGRADED, COLOUR_PARTLY,
     "Degraded requests were served by a fallback."},
    {"rejected", "rejected", TIMELINE_REJECTED, COLOUR_REFUSED,
     "Rejected requests were turned away by a circuit, bulkhead, limit, lock or backlog."},
    {"failed", "failed", TIMELINE_FAILED, COLOUR_BAD, NULL},
    {"timed out", "timed_out", TIMELINE_TIMED_OUT, COLOUR_WORST,
     "A request timed out if its caller left."},
    {"unfinished", "unfinished", TIMELINE_UNFINISHED, COLOUR_UNFINISHED,
     "Unfinished requests were still under way when the run ended."},
};

static const struct stack_part job_parts[] = {
    {"done", "done", TIMELINE_OK, COLOUR_GOOD, NULL},
    {"late", "on_time", TIMELINE_LATE, COLOUR_LATE, "Late ones succeeded, but after their target."},
    {"failed", "failed", TIMELINE_FAILED, COLOUR_BAD, NULL},
    {"unfinished", "unfinished", TIMELINE_UNFINISHED, COLOUR_UNFINISHED,
     "Unfinished jobs were still waiting or running when the run ended."},
};

static const struct stack_part call_parts[] = {
    {"useful", "calls", TIMELINE_USEFUL, COLOUR_GOOD, NULL},
    {"wasted", "wasted", TIMELINE_WASTED, COLOUR_BAD,
     "A wasted call timed out, erred, or was answered after the user had left."},
    {"refused", "refused", TIMELINE_REFUSED, COLOUR_REFUSED, "A refused call was never sent."},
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
            legend_add_fill(&legend, arena, parts.parts[i].label, parts.parts[i].colour);
        }
    }
    return legend;
}
