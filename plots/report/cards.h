/* A scenario's things as the cards of a diagram. */
#ifndef PLOTS_REPORT_CARDS_H
#define PLOTS_REPORT_CARDS_H

#include "lab/spec/experiment.h"
#include "plots/diagram.h"

/* `shown` says for each thing whether it gets a card; with a null, all do. */
struct diagram cards_of(struct setup setup, const bool *shown, struct arena *arena);

#endif
