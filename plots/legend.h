/* Keys that say what colours and symbols mean. */
#ifndef PLOTS_LEGEND_H
#define PLOTS_LEGEND_H

#include "plots/canvas.h"

enum swatch { SWATCH_FILL, SWATCH_LINE, SWATCH_SYMBOL, SWATCH_TICK };

struct legend_entry {
    const char *label;
    enum swatch swatch;
    struct look look;
};

struct legend {
    int count;
    const struct legend_entry *entries;
};

void legend_add_line(struct legend *legend, struct arena *arena, const char *label,
                     struct look look);
void legend_add_fill(struct legend *legend, struct arena *arena, const char *label,
                     unsigned colour);
void legend_add_symbol(struct legend *legend, struct arena *arena, const char *label,
                       enum symbol symbol, unsigned colour);

/* A title in bold, which may be null, and then the entries, flowing across the canvas from `top`
 * down. Returns the height. */
double legend_draw(struct canvas *canvas, const char *title, struct legend legend, double top);

#endif
