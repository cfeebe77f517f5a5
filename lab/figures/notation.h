/* Figures and words as people read them, alike on the terminal and in the report. */
#ifndef LAB_FIGURES_NOTATION_H
#define LAB_FIGURES_NOTATION_H

#include "lab/figures/estimate.h"

enum { NOTATION_DIGITS = 3 };

/* Of "checkout.p95@payment". A metric that only a later release knows is taken as a count. */
enum metric_unit notation_unit(const char *metric);

/* "385 ms", "7.02 s", "96.1%", "1,104", "10.2/s", "1.05×", and "n/a" for NaN. A share short
 * of 100% is at most "99.99%", unless an interval supports more. */
const char *notation_value(enum metric_unit unit, double value, struct arena *arena);
const char *notation_digits(enum metric_unit unit, double value, int digits, struct arena *arena);

/* The text, behind "at least" if the figure is a lower bound. */
const char *notation_marked(const char *text, struct interval figure, struct arena *arena);

/* Its value alone, so marked. Intervals are marked too, in the functions below. */
const char *notation_figure(enum metric_unit unit, struct interval figure, struct arena *arena);

/* The size of a difference: the same, but a share's is in points, "1.20 pts". */
const char *notation_gap(enum metric_unit unit, double difference, struct arena *arena);

/* That with its sign: "+1.20 pts", "-85.0 ms". */
const char *notation_change(enum metric_unit unit, double difference, struct arena *arena);

/* "385 ms (380 ms to 391 ms)"; only the value if there is no interval. */
const char *notation_interval(enum metric_unit unit, struct interval interval, int digits,
                              struct arena *arena);

/* "+1.20 pts (+0.91 pts to +1.49 pts)", in the digits that the interval supports; only the change
 * if there is no interval. */
const char *notation_difference(enum metric_unit unit, struct interval difference,
                                struct arena *arena);

/* "385 ms ±6", by the farther end of the interval, and in the digits that it supports. A wide
 * and lopsided interval is given by its ends instead. */
const char *notation_brief(enum metric_unit unit, struct interval interval, struct arena *arena);

/* Refusing everyone is fast, so a latency is never shown alone. For a flow's or a job's, this gives
 * the success of the same requests; for any other metric, or a null, it gives null. */
const char *notation_success_beside(const char *metric, struct arena *arena);

/* "385 ms, 96.1% ok"; the text alone if the success is NaN. With no interval beside it, a success
 * short of 100% is at most "99.99%". */
const char *notation_with_success(const char *text, double success, struct arena *arena);

/* "12,500.50". */
char *notation_grouped(double number, int decimals, struct arena *arena);

/* "1 check", "2,040 runs". */
const char *notation_counted(double count, const char *noun, struct arena *arena);

/* As one word for a shell, in quotes only if it needs them. */
const char *notation_shell_word(const char *text, struct arena *arena);
const char *notation_shell_file(const char *file, struct arena *arena); /* never like an option */

#endif
