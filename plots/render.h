/* A canvas as SVG, as PNG, or on any cairo surface. The same canvas gives the same bytes. */
#ifndef PLOTS_RENDER_H
#define PLOTS_RENDER_H

#include "plots/canvas.h"

/* Appends an <svg> element with real text and no ids, so that a page can hold many. `description`
 * is what a screen reader says. Returns `out`. */
GString *render_svg(const struct canvas *canvas, const char *description, GString *out);

/* A new PNG file with two pixels to each of the canvas's. */
GString *render_png(const struct canvas *canvas);

void render_cairo(const struct canvas *canvas, cairo_t *cairo);

/* Appends users' text so that it stays text in XML and HTML, in an attribute too. */
void render_escaped(const char *text, GString *out);

#endif
