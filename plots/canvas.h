/* A drawing kept as a list of measured marks, so that it can be rendered to any format, placed in
 * another, and examined by a test. Lengths are CSS pixels, and y grows downwards. */
#ifndef PLOTS_CANVAS_H
#define PLOTS_CANVAS_H

#include <glib.h>

#include "plots/palette.h"
#include "plots/typesetter.h"

struct spot {
    double x, y;
};

struct box {
    double left, top, right, bottom;
};

struct pen {
    unsigned colour;
    double width;
    enum dash dash;
};

static inline struct pen solid(unsigned colour, double width) {
    return (struct pen){colour, width, DASH_NONE};
}

/* Which part of a text stands at its x. */
enum align { ALIGN_LEFT, ALIGN_CENTRE, ALIGN_RIGHT };

enum mark_kind { MARK_TEXT, MARK_LINE, MARK_AREA, MARK_RECT, MARK_DISC };

struct mark {
    enum mark_kind kind;
    struct box box; /* what it covers, without the width of a pen */
    struct pen pen; /* a line's; only the colour for an area, a rectangle or a disc */
    double opacity;
    double corner; /* a rectangle's radius */
    int spot_count;
    const struct spot *spots;
    const char *text;
    struct text_style style;
    enum align align;
};

struct canvas {
    struct typesetter *typesetter;
    struct arena arena; /* owns the marks' texts and spots; lend it for anything as long-lived */
    double width;
    double height; /* grows to hold each mark; raise it to leave a space */
    GArray *marks; /* of struct mark, the lowest first */
};

#define STYLE_LABEL ((struct text_style){12, FACE_REGULAR, COLOUR_INK})
#define STYLE_STRONG ((struct text_style){12, FACE_BOLD, COLOUR_INK})
#define STYLE_SMALL ((struct text_style){11, FACE_REGULAR, COLOUR_MUTED})

struct canvas *canvas_create(struct typesetter *typesetter, double width);
void canvas_destroy(struct canvas *canvas);

/* Whether there is only a phone's width to draw in. */
bool canvas_is_narrow(const struct canvas *canvas);

static inline const struct mark *canvas_mark(const struct canvas *canvas, unsigned index) {
    return &g_array_index(canvas->marks, struct mark, index);
}

/* From one line of a paragraph to the next. */
double text_leading(struct text_style style);

double canvas_text_width(struct canvas *canvas, const char *text, struct text_style style);

/* One line whose middle is at `at.y`. canvas_text_box says where it would stand. */
struct box canvas_text(struct canvas *canvas, const char *text, struct text_style style,
                       struct spot at, enum align align);
struct box canvas_text_box(struct canvas *canvas, const char *text, struct text_style style,
                           struct spot at, enum align align);

/* Lines of at most `width`, from `at.y` down. All return the height. */
double canvas_paragraph(struct canvas *canvas, const char *text, struct text_style style,
                        struct spot at, double width);
double canvas_aligned(struct canvas *canvas, const char *text, struct text_style style,
                      struct spot at, double width, enum align align);
double canvas_paragraph_height(struct canvas *canvas, const char *text, struct text_style style,
                               double width);

/* Whether the box lies within the canvas's width and touches no text. */
bool canvas_has_room(const struct canvas *canvas, struct box box);

void canvas_line(struct canvas *canvas, const struct spot *spots, int count, struct pen pen);
void canvas_level(struct canvas *canvas, double left, double right, double y, struct pen pen);
void canvas_upright(struct canvas *canvas, double x, double top, double bottom, struct pen pen);
void canvas_outline(struct canvas *canvas, struct box box, struct pen pen);
void canvas_area(struct canvas *canvas, const struct spot *spots, int count, unsigned colour,
                 double opacity);
void canvas_rect(struct canvas *canvas, struct box box, unsigned colour);

/* A rectangle with round corners and a thin border. */
void canvas_card(struct canvas *canvas, struct box box, unsigned colour, unsigned border);

void canvas_symbol(struct canvas *canvas, enum symbol symbol, struct spot centre, double radius,
                   unsigned colour);

/* The same with a rim of paper, which sets it off from whatever lies beneath. */
void canvas_badge(struct canvas *canvas, enum symbol symbol, struct spot centre, double radius,
                  unsigned colour);

/* Copies all of `part`, scaled, with its top left corner at `at`. */
void canvas_place(struct canvas *canvas, const struct canvas *part, struct spot at, double scale);

/* Draws `count` parts of equal width, `across` in a row, from `top` down. Returns their bottom. */
double canvas_tile(struct canvas *canvas, double top, int count, int across,
                   void (*draw)(struct canvas *part, const void *context, int index),
                   const void *context);

bool boxes_overlap(struct box a, struct box b);
struct box box_grown(struct box box, double margin);
struct spot box_middle(struct box box);
struct box box_around(struct spot centre, double radius);

#endif
