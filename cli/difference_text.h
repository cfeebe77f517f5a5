/* A difference between two figures, as the terminal shows it. */
#ifndef CLI_DIFFERENCE_TEXT_H
#define CLI_DIFFERENCE_TEXT_H

#include "experiments/study/estimate.h"

/* "+1.20 pts (+0.910 pts to +1.49 pts)"; only the value if there is no interval. */
const char *difference_text(enum metric_unit unit, struct interval difference, struct arena *arena);

#endif
