/* A chart with its words. It can be drawn at any width, so a phone gets a layout of its own. */
#ifndef PLOTS_FIGURE_H
#define PLOTS_FIGURE_H

#include "lab/spec/diagnostics.h"
#include "plots/canvas.h"

enum { FIGURE_WIDTH = 760, FIGURE_NARROW_WIDTH = 350, FIGURE_FILE_MARGIN = 24 };

struct figure {
    const char *name;     /* of its files, without the ending; see figure_name */
    const char *title;    /* the finding, or the question */
    const char *subtitle; /* what is measured */
    const char *note;     /* how to read it; may be null */
    void (*draw)(struct canvas *canvas, const void *chart); /* the chart alone, from the top */
    const void *chart;
};

/* Lower-case ASCII letters, digits and hyphens, whatever the text. */
const char *figure_name(struct arena *arena, const char *text);

/* The title and the subtitle, for a screen reader. */
const char *figure_description(const struct figure *figure, struct arena *arena);

/* The chart alone. The caller destroys this canvas and the next. */
struct canvas *figure_chart(const struct figure *figure, struct typesetter *typesetter,
                            double width);

/* The chart between its title and its note, within a margin. */
struct canvas *figure_with_words(const struct figure *figure, struct typesetter *typesetter,
                                 double width, double margin);

/* Writes NAME.svg and NAME.png into the folder, which must exist. */
bool figure_write(const struct figure *figure, struct typesetter *typesetter, const char *folder,
                  struct diagnostics *diagnostics);

/* Writes the bytes as FOLDER/NAME, whole or not at all, and frees them. */
bool figure_save(const char *folder, const char *name, GString *bytes,
                 struct diagnostics *diagnostics);

#endif
