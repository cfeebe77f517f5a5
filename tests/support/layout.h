/* Checks that hold for any drawing. */
#ifndef TESTS_SUPPORT_LAYOUT_H
#define TESTS_SUPPORT_LAYOUT_H

#include "plots/figure.h"

/* Null if no two labels overlap and every mark lies inside; else the first fault, in words. */
const char *layout_fault(struct canvas *canvas);

/* Fails the test unless that holds at both widths, with the figure's words. */
void assert_laid_out(const struct figure *figure, struct typesetter *typesetter);

/* The first text mark that reads exactly so, or null. */
const struct mark *find_text(const struct canvas *canvas, const char *text);

#endif
