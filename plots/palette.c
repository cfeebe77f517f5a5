#include "plots/palette.h"

#include <glib.h>
#include <math.h>

struct look palette_look(int index) {
    static const unsigned colours[] = {0x14568f, 0xd9661f, 0x45a892, 0x7b3a78, 0xc9a021,
                                       0x5ba7d9, 0x4d4d4d, 0xd783ab, 0x22694a, 0x8c5a2b,
                                       0x8d8fd1, 0x9bb545, 0x9c2540};
    /* The three periods share no factor, so no look repeats before the 156th. */
    return (struct look){
        .colour = colours[index % (int)G_N_ELEMENTS(colours)],
        .dash = (enum dash)(index % 3),
        .symbol = (enum symbol)(index % 4),
    };
}

static double channel(unsigned colour, int shift) {
    return (colour >> shift) & 0xff;
}

unsigned palette_mix(unsigned from, unsigned to, double share) {
    unsigned mixed = 0;
    for (int shift = 0; shift <= 16; shift += 8) {
        double value = channel(from, shift) * (1 - share) + channel(to, shift) * share;
        mixed |= (unsigned)lround(value) << shift;
    }
    return mixed;
}

unsigned palette_ramp(double share) {
    static const unsigned stops[] = {0xf3f6e9, 0xbfdfd0, 0x74b3bd, 0x35749f, 0x1b3563};
    const int last = (int)G_N_ELEMENTS(stops) - 1;
    double place = CLAMP(share, 0, 1) * last;
    int below = MIN((int)place, last - 1);
    return palette_mix(stops[below], stops[below + 1], place - below);
}

unsigned palette_text_on(unsigned background) {
    double lightness = 0.30 * channel(background, 16) + 0.59 * channel(background, 8) +
                       0.11 * channel(background, 0);
    return lightness > 138 ? COLOUR_INK : COLOUR_PAPER;
}
