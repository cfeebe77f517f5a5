/* Attempts sent to something, second by second. A zeroed struct is ready. */
#ifndef MODELS_LOAD_H
#define MODELS_LOAD_H

#include "sim/time.h"

struct actor;
struct run;

struct load {
    sim_time second_ends;
    int64_t unbooked; /* sent in that second and in the present situation */
    struct second *by_suffix;
};

void load_count(struct run *run, struct actor *target);

/* Must be called before the situation changes. */
void load_book(struct run *run, struct actor *target);

#endif
