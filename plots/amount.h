/* Figures as a reader says them: 390 ms, 7.1 s, 91.2%, 1,130, 12.4/s. */
#ifndef PLOTS_AMOUNT_H
#define PLOTS_AMOUNT_H

#include "experiments/spec/metrics.h"
#include "sim/arena.h"

/* About three digits. NaN is "no data", and no share short of the whole is rounded to 100%. */
const char *amount_text(struct arena *arena, double value, enum metric_unit unit);

/* With a sign; a difference of shares is in points. */
const char *amount_change(struct arena *arena, double change, enum metric_unit unit);

/* With thousands set apart and no trailing zeros. */
const char *amount_number(struct arena *arena, double value, int decimals);

/* The unit in which a time of this size is best said. */
struct time_unit {
    double seconds;
    const char *name;
};

struct time_unit amount_time_unit(double seconds);

#endif
