/* The estimates of one scenario. */
#ifndef LAB_FIGURES_FIGURES_H
#define LAB_FIGURES_FIGURES_H

#include "lab/figures/estimate.h"

struct figures {
    int count;
    struct estimate *estimates;
    const int *by_name; /* a hash table of their numbers from 1, or null; see figures_index */
    /* The path of a fault that touched the counted time of fewer than two replications, or null;
     * and how many it did touch. Not read back from a folder. */
    const char *calm_fault;
    int calm_fault_touched;
    struct note_list notes; /* of all replications together; nor are these read back */
};

/* Makes finding quick, once every estimate has its name. */
void figures_index(struct figures *figures, struct arena *arena);

/* Null if the scenario has no such metric. */
const struct estimate *figures_find(const struct figures *figures, const char *metric);

/* The same, but without faults the bare metric answers for `@healthy`. */
const struct estimate *figures_answer(const struct figures *figures, const char *metric);

/* Adds one to `touched` for each fault that touched the replication's counted time. */
void figures_count_faults(int *touched, const struct measurements *measurements);

/* Sets `calm_fault` from those counts. */
void figures_note_faults(struct figures *figures, const struct scenario *scenario,
                         const int *touched, struct arena *arena);

#endif
