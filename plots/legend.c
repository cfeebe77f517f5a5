#include "plots/legend.h"

#include <math.h>

#include "lab/spec/arrays.h"

enum { ENTRY_GAP = 14, SWATCH_GAP = 5 };

void legend_add_line(struct legend *legend, struct arena *arena, const char *label,
                     struct look look) {
    APPEND(arena, legend->entries, legend->count, {label, SWATCH_LINE, look});
}

void legend_add_fill(struct legend *legend, struct arena *arena, const char *label,
                     unsigned colour) {
    APPEND(arena, legend->entries, legend->count, {label, SWATCH_FILL, {.colour = colour}});
}

void legend_add_symbol(struct legend *legend, struct arena *arena, const char *label,
                       enum symbol symbol, unsigned colour) {
    APPEND(arena, legend->entries, legend->count,
           {label, SWATCH_SYMBOL, {colour, .symbol = symbol}});
}

static double swatch_width(enum swatch swatch) {
    return swatch == SWATCH_LINE ? 22 : swatch == SWATCH_TICK ? 3 : 12;
}

static void draw_swatch(struct canvas *canvas, const struct legend_entry *entry, struct spot left) {
    struct look look = entry->look;
    struct spot centre = {left.x + swatch_width(entry->swatch) / 2, left.y};
    switch (entry->swatch) {
    case SWATCH_FILL:
        canvas_rect(canvas, box_around(centre, 5.5), look.colour);
        break;
    case SWATCH_LINE:
        canvas_level(canvas, left.x + 1, left.x + 21, left.y,
                     (struct pen){look.colour, 2, look.dash});
        break;
    case SWATCH_SYMBOL:
        canvas_symbol(canvas, look.symbol, centre, 4, look.colour);
        break;
    case SWATCH_TICK:
        canvas_upright(canvas, centre.x, left.y - 5, left.y + 5, solid(look.colour, 1.2));
        break;
    }
}

double legend_draw(struct canvas *canvas, const char *title, struct legend legend, double top) {
    struct spot at = {0, top};
    double bottom = top;
    if (title) {
        bottom += canvas_paragraph(canvas, title, STYLE_STRONG, at, canvas->width);
        at.x = canvas_text_width(canvas, title, STYLE_STRONG) + ENTRY_GAP;
    }
    struct text_style style = {title ? 11 : 12, FACE_REGULAR, title ? COLOUR_MUTED : COLOUR_INK};
    double wanted = at.x - ENTRY_GAP;
    for (int i = 0; i < legend.count; i++) {
        const struct legend_entry *entry = &legend.entries[i];
        wanted += ENTRY_GAP + swatch_width(entry->swatch) + SWATCH_GAP +
                  canvas_text_width(canvas, entry->label, style);
    }
    at = wanted > canvas->width ? (struct spot){0, bottom} : at;
    double inset = (text_leading(STYLE_STRONG) - text_leading(style)) / 2;
    for (int i = 0; i < legend.count; i++) {
        const struct legend_entry *entry = &legend.entries[i];
        double indent = swatch_width(entry->swatch) + SWATCH_GAP;
        double width = indent + canvas_text_width(canvas, entry->label, style);
        if (at.x > 0 && at.x + width > canvas->width) {
            at = (struct spot){0, bottom + 1};
        }
        draw_swatch(canvas, entry, (struct spot){at.x, at.y + text_leading(STYLE_STRONG) / 2});
        double height =
            canvas_paragraph(canvas, entry->label, style,
                             (struct spot){at.x + indent, at.y + inset}, canvas->width - indent);
        bottom = fmax(bottom, at.y + height + 2 * inset);
        at.x += width + ENTRY_GAP;
    }
    return bottom - top;
}
