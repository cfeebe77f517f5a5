/* Finds how far one fact can move in one direction before each check stops passing. */
#ifndef LAB_TUNE_BOUNDARY_H
#define LAB_TUNE_BOUNDARY_H

#include "lab/spec/facts.h"
#include "lab/tune/world.h"

/* A value of the fact. */
struct level {
    double factor;     /* of the value as written */
    const char *value; /* as --set takes it; null for no level at all */
};

/* Between the two levels, the replications could not decide. */
struct boundary {
    const struct check *check;
    int condition;
    struct level holds_to;
    struct level
        fails_at; /* where it clearly fails; or, if nowhere, where it is no longer passed */
};

struct boundaries {
    int count;
    struct boundary *items; /* the nearest first; a check has only that of its nearest condition */
    struct level tried_to;  /* the other checks pass as far as this; null if the fact cannot move */
};

/* `written` has run, and the checks that it did not pass are left out. The levels are in terms of
 * `fact`, and `conditions` are as for world_move. */
struct boundaries boundaries_find(struct world *written, const struct fact *fact,
                                  const bool *conditions, enum direction direction,
                                  struct runner *runner, struct arena *arena);

#endif
