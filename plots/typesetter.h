/* Measures, breaks and draws text through Pango. Text is never read as markup. */
#ifndef PLOTS_TYPESETTER_H
#define PLOTS_TYPESETTER_H

#include <cairo.h>
#include <stdbool.h>
#include <stdint.h>

#include "sim/arena.h"

enum face { FACE_REGULAR, FACE_BOLD, FACE_CODE };

struct text_style {
    double size;
    enum face face;
    unsigned colour;
};

struct text_lines {
    int count;
    const char **lines;
};

/* Holds the fonts, which are slow to find: make one and share it. Not thread-safe. */
struct typesetter;

struct typesetter *typesetter_create(void);
void typesetter_destroy(struct typesetter *typesetter);

/* A control character, one that breaks a line or reorders it, or one that XML does not allow. */
bool letter_is_unprintable(uint32_t letter);

/* Valid UTF-8 that XML allows, with spaces for control characters. The functions below take only
 * such text. */
char *text_printable(struct arena *arena, const char *text);

/* A list of families, as CSS takes it. */
const char *face_families(enum face face);

double typesetter_width(struct typesetter *typesetter, const char *text, struct text_style style);

/* Breaks between words, else after the dots and underscores of a name, else anywhere. */
struct text_lines typesetter_wrap(struct typesetter *typesetter, struct arena *arena,
                                  const char *text, struct text_style style, double width);

void typesetter_show(struct typesetter *typesetter, cairo_t *cairo, const char *text,
                     struct text_style style, double left, double baseline);

#endif
