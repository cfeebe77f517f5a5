/* What a server, or one worker, keeps for each thing that it calls. */
#ifndef MODELS_CALLER_H
#define MODELS_CALLER_H

#include "models/run.h"
#include "sim/list.h"

/* From one caller to one target. */
struct line {
    int slots_taken; /* of the bulkhead */
    struct list waiters;
    struct budget *budgets;
    struct circuit *circuit; /* its own, or its stand-in for a shared one */
    struct line *older;
};

struct caller {
    struct line **lines; /* by target, made at first use */
    int pool;            /* NO_THING for a flow's users */
    int server;
    int worker; /* -1 for a whole server */
};

struct line *caller_line(struct run *run, struct caller *caller, const struct actor *target);

#endif
