/* The report's colours. Those that stand side by side differ in lightness as well as in hue, so
 * they hold for colour-blind readers and in grey print. */
#ifndef PLOTS_PALETTE_H
#define PLOTS_PALETTE_H

/* A colour is 0xRRGGBB. */
enum {
    COLOUR_PAPER = 0xffffff,
    COLOUR_INK = 0x1c232b,
    COLOUR_MUTED = 0x59636e, /* the lightest that text may be */
    COLOUR_FAINT = 0xa4adb7,
    COLOUR_GRID = 0xe2e6ea,
    COLOUR_WASH = 0xf4f6f8,
    COLOUR_DATA = 0x3d4b5a,  /* of data that is no variant's */
    COLOUR_FAULT = 0xfcebd2, /* behind the time of a fault */
    COLOUR_OTHER_FAULT = 0xf0f1f3,
    COLOUR_GOOD = 0xc2d3de,
    COLOUR_LATE = 0x2f4d66,
    COLOUR_PARTLY = 0xdba521,
    COLOUR_REFUSED = 0x8872b5,
    COLOUR_BAD = 0xab3527,
    COLOUR_WORST = 0x4a1428,
    COLOUR_UNFINISHED = 0x767f89,
    COLOUR_PASSED = 0x17694f,
    COLOUR_UNDECIDED = 0x8a5a00,
};

enum dash { DASH_NONE, DASH_LONG, DASH_DOTS };

enum symbol {
    SYMBOL_CIRCLE,
    SYMBOL_SQUARE,
    SYMBOL_TRIANGLE,
    SYMBOL_DIAMOND,
    SYMBOL_CROSS,
    SYMBOL_STAR,
};

/* How one series is told from the others, with colour and without. */
struct look {
    unsigned colour;
    enum dash dash;
    enum symbol symbol;
};

/* The nth variant's, from 0. */
struct look palette_look(int index);

/* From `from` at 0 to `to` at 1. */
unsigned palette_mix(unsigned from, unsigned to, double share);

/* For heat maps: light at 0 and dark at 1. */
unsigned palette_ramp(double share);

/* Ink or paper, whichever reads better on the background. */
unsigned palette_text_on(unsigned background);

#endif
