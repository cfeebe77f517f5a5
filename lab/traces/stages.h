/* Each request of a route as a row of stages: a call with all its attempts, or several calls that
 * ran side by side. Own work is what lies between them. */
#ifndef LAB_TRACES_STAGES_H
#define LAB_TRACES_STAGES_H

#include "lab/traces/system.h"

/* A route's edges are numbered from 0, the commonest first. A stage's kind is such a number, or
 * KIND_FAILURE, or KIND_PARALLEL plus the number of one edge of those that run together. */
enum {
    STAGE_EDGES = 63,
    KIND_FAILURE = STAGE_EDGES,
    KIND_PARALLEL,
    KIND_COUNT = 2 * KIND_PARALLEL
};

struct whole_call {
    sim_time start, end;
    int edge; /* the route's number for it */
    bool failed;
};

struct call_stage {
    sim_time start, end;
    int kind;
    bool failed;
    bool left; /* the request ended before all of it had */
    int call_count;
    const struct whole_call *calls;
};

/* A request, or one turn of a loop in it. */
struct seen_passage {
    sim_time start, end;
    int stage_count;
    const struct call_stage *stages;
    bool died;        /* at its last stage */
    bool first_turn;  /* the work before it is not the loop's */
    bool end_unknown; /* it went on after `end` */
};

/* How the calls on two edges lie to each other, in the requests that have both. */
struct relation {
    int together, overlapping;
    int after;  /* the second began once the first had ended */
    double gap; /* and by how much, summed */
};

struct stages {
    int edge_count;
    int edges[STAGE_EDGES]; /* the system's */
    struct relation relations[STAGE_EDGES][STAGE_EDGES];
    int passage_count;
    struct seen_passage *passages;
};

/* In the arena. Of a busy route it takes an even sample. */
struct stages *stages_of(const struct system *system, int route, struct arena *arena);

bool stages_run_together(const struct stages *stages, int a, int b);

#endif
