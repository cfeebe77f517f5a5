/* Steps, compiled to operations that point at their successors, so that a task needs no stack. */
#ifndef MODELS_PROGRAM_H
#define MODELS_PROGRAM_H

#include "models/run.h"

enum op_kind {
    OP_END,
    OP_WORK,
    OP_CALL,
    OP_REQUIRE_CLOSED,
    OP_ENQUEUE,
    OP_LIMIT,
    OP_LOCK,
    OP_UNLOCK,
    OP_CHANCE,
};

struct op {
    enum op_kind kind;
    enum outcome outcome;       /* OP_END */
    const struct op *next;      /* for OP_LOCK, the first step inside */
    const struct op *otherwise; /* the fallback, or where OP_CHANCE skips to */
    unsigned when;              /* the failures that lead to `otherwise` */
    const struct op *held;      /* the OP_LOCK of the innermost lock held here, or null */
    uint64_t key;               /* joins a task's key for this step's draws */
    struct actor *target;
    union {
        struct distribution work;
        struct call_options options;
        double chance;
    };
};

/* The steps of a flow or a job. */
const struct op *program_compile(struct run *run, const struct actor *actor);

/* What a flow's user does: one call. */
const struct op *program_for_users(struct run *run, struct actor *flow);

#endif
