/* The tornado chart: for each fact, what moving it down and up does to the objective. */
#ifndef PLOTS_TORNADO_H
#define PLOTS_TORNADO_H

#include "lab/tune/sensitivity.h"
#include "plots/figure.h"

/* It refers to the sensitivity. */
struct figure tornado_figure(const struct sensitivity *sensitivity, struct arena *arena);

#endif
