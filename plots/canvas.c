#include "plots/canvas.h"

#include <assert.h>
#include <math.h>

#include "sim/memory.h"

struct canvas *canvas_create(struct typesetter *typesetter, double width) {
    struct canvas *canvas = memory_alloc(1, sizeof *canvas);
    canvas->typesetter = typesetter;
    canvas->width = width;
    canvas->marks = g_array_new(FALSE, FALSE, sizeof(struct mark));
    return canvas;
}

void canvas_destroy(struct canvas *canvas) {
    g_array_free(canvas->marks, TRUE);
    arena_release(&canvas->arena);
    free(canvas);
}

bool canvas_is_narrow(const struct canvas *canvas) {
    return canvas->width < 500;
}

bool boxes_overlap(struct box a, struct box b) {
    return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
}

struct box box_grown(struct box box, double margin) {
    return (struct box){box.left - margin, box.top - margin, box.right + margin,
                        box.bottom + margin};
}

struct spot box_middle(struct box box) {
    return (struct spot){(box.left + box.right) / 2, (box.top + box.bottom) / 2};
}

struct box box_around(struct spot centre, double radius) {
    return box_grown((struct box){centre.x, centre.y, centre.x, centre.y}, radius);
}

static void add(struct canvas *canvas, struct mark mark) {
    assert(isfinite(mark.box.left + mark.box.top + mark.box.right + mark.box.bottom));
    canvas->height = fmax(canvas->height, mark.box.bottom);
    g_array_append_val(canvas->marks, mark);
}

double text_leading(struct text_style style) {
    return style.size * 1.4;
}

double canvas_text_width(struct canvas *canvas, const char *text, struct text_style style) {
    return typesetter_width(canvas->typesetter, text_printable(&canvas->arena, text), style);
}

struct box canvas_text_box(struct canvas *canvas, const char *text, struct text_style style,
                           struct spot at, enum align align) {
    double width = canvas_text_width(canvas, text, style);
    double left = at.x - width * (int)align / 2;
    return (struct box){left, at.y - style.size * 0.6, left + width, at.y + style.size * 0.6};
}

struct box canvas_text(struct canvas *canvas, const char *text, struct text_style style,
                       struct spot at, enum align align) {
    struct box box = canvas_text_box(canvas, text, style, at, align);
    if (*text) {
        add(canvas, (struct mark){.kind = MARK_TEXT,
                                  .box = box,
                                  .text = text_printable(&canvas->arena, text),
                                  .style = style,
                                  .align = align});
    }
    return box;
}

static struct text_lines wrap(struct canvas *canvas, const char *text, struct text_style style,
                              double width) {
    return typesetter_wrap(canvas->typesetter, &canvas->arena, text_printable(&canvas->arena, text),
                           style, width);
}

double canvas_aligned(struct canvas *canvas, const char *text, struct text_style style,
                      struct spot at, double width, enum align align) {
    struct text_lines wrapped = wrap(canvas, text, style, width);
    for (int i = 0; i < wrapped.count; i++) {
        struct spot middle = {at.x, at.y + (i + 0.5) * text_leading(style)};
        canvas_text(canvas, wrapped.lines[i], style, middle, align);
    }
    return wrapped.count * text_leading(style);
}

double canvas_paragraph(struct canvas *canvas, const char *text, struct text_style style,
                        struct spot at, double width) {
    return canvas_aligned(canvas, text, style, at, width, ALIGN_LEFT);
}

double canvas_paragraph_height(struct canvas *canvas, const char *text, struct text_style style,
                               double width) {
    return wrap(canvas, text, style, width).count * text_leading(style);
}

bool canvas_has_room(const struct canvas *canvas, struct box box) {
    for (unsigned i = 0; i < canvas->marks->len; i++) {
        const struct mark *mark = canvas_mark(canvas, i);
        if (mark->kind == MARK_TEXT && boxes_overlap(mark->box, box)) {
            return false;
        }
    }
    return box.left >= 0 && box.right <= canvas->width && box.top >= 0;
}

static void add_path(struct canvas *canvas, struct mark mark, const struct spot *spots, int count) {
    assert(count > 0);
    mark.spot_count = count;
    mark.spots = arena_copy(&canvas->arena, spots, count, sizeof *spots);
    mark.box = box_around(spots[0], 0);
    for (int i = 1; i < count; i++) {
        assert(isfinite(spots[i].x + spots[i].y));
        mark.box =
            (struct box){fmin(mark.box.left, spots[i].x), fmin(mark.box.top, spots[i].y),
                         fmax(mark.box.right, spots[i].x), fmax(mark.box.bottom, spots[i].y)};
    }
    add(canvas, mark);
}

void canvas_line(struct canvas *canvas, const struct spot *spots, int count, struct pen pen) {
    add_path(canvas, (struct mark){.kind = MARK_LINE, .pen = pen, .opacity = 1}, spots, count);
}

void canvas_level(struct canvas *canvas, double left, double right, double y, struct pen pen) {
    canvas_line(canvas, (struct spot[]){{left, y}, {right, y}}, 2, pen);
}

void canvas_upright(struct canvas *canvas, double x, double top, double bottom, struct pen pen) {
    canvas_line(canvas, (struct spot[]){{x, top}, {x, bottom}}, 2, pen);
}

void canvas_outline(struct canvas *canvas, struct box box, struct pen pen) {
    struct spot corners[] = {{box.left, box.top},
                             {box.right, box.top},
                             {box.right, box.bottom},
                             {box.left, box.bottom},
                             {box.left, box.top}};
    canvas_line(canvas, corners, G_N_ELEMENTS(corners), pen);
}

void canvas_area(struct canvas *canvas, const struct spot *spots, int count, unsigned colour,
                 double opacity) {
    add_path(canvas, (struct mark){.kind = MARK_AREA, .pen.colour = colour, .opacity = opacity},
             spots, count);
}

static void add_shape(struct canvas *canvas, enum mark_kind kind, struct box box, unsigned colour,
                      double corner) {
    add(canvas,
        (struct mark){
            .kind = kind, .box = box, .pen.colour = colour, .opacity = 1, .corner = corner});
}

void canvas_rect(struct canvas *canvas, struct box box, unsigned colour) {
    add_shape(canvas, MARK_RECT, box, colour, 0);
}

void canvas_card(struct canvas *canvas, struct box box, unsigned colour, unsigned border) {
    add_shape(canvas, MARK_RECT, box, border, 5);
    add_shape(canvas, MARK_RECT, box_grown(box, -1), colour, 4);
}

/* Corners at equal angles from the top, alternately at the two radii. */
static void add_polygon(struct canvas *canvas, struct spot centre, int corners, double radius,
                        double other_radius, unsigned colour) {
    struct spot spots[10];
    for (int i = 0; i < corners; i++) {
        double reach = i % 2 ? other_radius : radius;
        double angle = 2 * M_PI * i / corners;
        spots[i] = (struct spot){centre.x + reach * sin(angle), centre.y - reach * cos(angle)};
    }
    canvas_area(canvas, spots, corners, colour, 1);
}

void canvas_symbol(struct canvas *canvas, enum symbol symbol, struct spot centre, double radius,
                   unsigned colour) {
    struct box box = box_around(centre, radius * 0.88);
    struct pen pen = {colour, fmax(0.8, radius * 0.42), DASH_NONE};
    switch (symbol) {
    case SYMBOL_CIRCLE:
        add_shape(canvas, MARK_DISC, box_around(centre, radius), colour, 0);
        break;
    case SYMBOL_SQUARE:
        canvas_rect(canvas, box, colour);
        break;
    case SYMBOL_TRIANGLE:
        add_polygon(canvas, centre, 3, radius * 1.3, radius * 1.3, colour);
        break;
    case SYMBOL_DIAMOND:
        add_polygon(canvas, centre, 4, radius * 1.25, radius * 1.25, colour);
        break;
    case SYMBOL_STAR:
        add_polygon(canvas, centre, 10, radius * 1.45, radius * 0.62, colour);
        break;
    case SYMBOL_CROSS:
        canvas_line(canvas,
                    (struct spot[]){{box.left, box.top},
                                    {box.right, box.bottom},
                                    centre,
                                    {box.right, box.top},
                                    {box.left, box.bottom}},
                    5, pen);
        break;
    }
}

void canvas_badge(struct canvas *canvas, enum symbol symbol, struct spot centre, double radius,
                  unsigned colour) {
    canvas_symbol(canvas, symbol, centre, radius + (symbol == SYMBOL_STAR ? 2 : 1.3), COLOUR_PAPER);
    canvas_symbol(canvas, symbol, centre, radius, colour);
}

void canvas_place(struct canvas *canvas, const struct canvas *part, struct spot at, double scale) {
    for (unsigned i = 0; i < part->marks->len; i++) {
        struct mark mark = *canvas_mark(part, i);
        mark.box = (struct box){at.x + mark.box.left * scale, at.y + mark.box.top * scale,
                                at.x + mark.box.right * scale, at.y + mark.box.bottom * scale};
        mark.pen.width *= scale;
        mark.corner *= scale;
        mark.style.size *= scale;
        if (mark.text) {
            mark.text = arena_string(&canvas->arena, mark.text);
        }
        if (mark.spots) {
            struct spot *spots = ARENA_NEW(&canvas->arena, struct spot, mark.spot_count);
            for (int j = 0; j < mark.spot_count; j++) {
                spots[j] =
                    (struct spot){at.x + mark.spots[j].x * scale, at.y + mark.spots[j].y * scale};
            }
            mark.spots = spots;
        }
        add(canvas, mark);
    }
    canvas->height = fmax(canvas->height, at.y + part->height * scale);
}

double canvas_tile(struct canvas *canvas, double top, int count, int across,
                   void (*draw)(struct canvas *part, const void *context, int index),
                   const void *context) {
    const double gap = 28;
    double pitch = (canvas->width + gap) / across, bottom = top;
    for (int i = 0; i < count; i++) {
        top = i > 0 && i % across == 0 ? bottom + 20 : top;
        struct canvas *part = canvas_create(canvas->typesetter, pitch - gap);
        draw(part, context, i);
        canvas_place(canvas, part, (struct spot){i % across * pitch, top}, 1);
        bottom = fmax(bottom, top + part->height);
        canvas_destroy(part);
    }
    return bottom;
}
