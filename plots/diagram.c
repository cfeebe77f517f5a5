#include "plots/diagram.h"

#include <math.h>

#include "plots/call_tree.h"

enum { PADDING = 8, CARD_GAP = 8, POOL_GAP = 14, CURVE_STEPS = 16 };
enum { MOST_CARDS = 24, MOST_LINES = 24, MOST_LANES = 8, MOST_ARRIVALS = 5 };

/* An arrow to a caller, which runs along a lane in the margin. */
struct detour {
    int card, line;
    int top, bottom; /* its ends, in the order of cards and lines */
    int lane;        /* from the cards outwards */
};

struct placed {
    struct box box;
    double *line_y; /* the middle of each line's first row */
    int arrivals;   /* arrows that end here */
    int drawn;      /* of those, so far */
    double wanted_y;
};

struct diagram_layout {
    struct canvas *canvas;
    const struct diagram *diagram;
    struct placed *placed;
    double left, right; /* of the pools */
    double provider_left;
};

/* Draws a card's words on a canvas of their own, since their height decides where it goes. */
static struct canvas *card_words(const struct diagram_layout *layout, int index, double width) {
    const struct card *card = &layout->diagram->cards[index];
    struct canvas *words = canvas_create(layout->canvas->typesetter, width);
    bool narrow = canvas_is_narrow(layout->canvas);
    struct text_style title = {narrow ? 12 : 13, FACE_BOLD, COLOUR_INK};
    double y = canvas_paragraph(words, card->title, title, (struct spot){0, 0}, width);
    double used = canvas_text_width(words, card->title, title) + 8;
    if (used + canvas_text_width(words, card->subtitle, STYLE_SMALL) <= width) {
        canvas_text(words, card->subtitle, STYLE_SMALL, (struct spot){used, y / 2 + 0.7},
                    ALIGN_LEFT);
    } else {
        y += canvas_paragraph(words, card->subtitle, STYLE_SMALL, (struct spot){0, y}, width);
    }
    double *line_y = ARENA_NEW(&layout->canvas->arena, double, card->line_count);
    for (int i = 0; i < card->line_count; i++) {
        const struct card_line *line = &card->lines[i];
        struct text_style style = {narrow ? 11 : 11.5, FACE_REGULAR,
                                   line->tone == LINE_ASIDE ? COLOUR_MUTED : COLOUR_INK};
        if (line->tone == LINE_TROUBLE) {
            style = (struct text_style){style.size, FACE_BOLD, COLOUR_BAD};
        }
        double indent = MIN(line->depth, 4) * (narrow ? 6 : 12);
        double height = canvas_paragraph_height(words, line->text, style, width - indent);
        if (line->tone == LINE_FAULT) {
            y += 2;
            canvas_rect(words, (struct box){-4, y - 1, width + 4, y + height + 1}, COLOUR_FAULT);
        }
        canvas_paragraph(words, line->text, style, (struct spot){indent, y}, width - indent);
        line_y[i] = y + text_leading(style) / 2;
        y += height + (line->tone == LINE_FAULT ? 2 : 0);
    }
    words->height = y;
    layout->placed[index].line_y = line_y;
    return words;
}

static double draw_card(const struct diagram_layout *layout, int index, struct box box) {
    const struct card *card = &layout->diagram->cards[index];
    struct placed *placed = &layout->placed[index];
    struct canvas *words = card_words(layout, index, box.right - box.left - 2 * PADDING);
    box.bottom = box.top + words->height + 2 * (PADDING - 2);
    if (card->kind != CARD_POOL) {
        canvas_card(layout->canvas, box, COLOUR_PAPER,
                    card->kind == CARD_PROVIDER ? COLOUR_DATA : COLOUR_FAINT);
    }
    canvas_place(layout->canvas, words, (struct spot){box.left + PADDING, box.top + PADDING - 2},
                 1);
    canvas_destroy(words);
    placed->box = box;
    for (int i = 0; i < card->line_count; i++) {
        placed->line_y[i] += box.top + PADDING - 2;
        if (card->lines[i].target >= 0) {
            layout->placed[card->lines[i].target].wanted_y += placed->line_y[i];
            layout->placed[card->lines[i].target].arrivals++;
        }
    }
    return box.bottom;
}

static double card_height(const struct diagram_layout *layout, int index, double width) {
    struct canvas *words = card_words(layout, index, width - 2 * PADDING);
    double height = words->height + 2 * (PADDING - 2);
    canvas_destroy(words);
    return height;
}

static double draw_pool(const struct diagram_layout *layout, int pool, double top) {
    const struct diagram *diagram = layout->diagram;
    double inset = canvas_is_narrow(layout->canvas) ? 4 : PADDING;
    struct box outer = {layout->left, top, layout->right, top};
    struct box inner = box_grown(outer, -inset);
    outer.bottom += card_height(layout, pool, outer.right - outer.left);
    int end = pool + 1;
    for (; end < diagram->card_count && diagram->cards[end].kind == CARD_CALLER; end++) {
        outer.bottom += card_height(layout, end, inner.right - inner.left) + CARD_GAP;
    }
    canvas_card(layout->canvas, outer, COLOUR_WASH, COLOUR_GRID);
    inner.top = draw_card(layout, pool, outer);
    for (int i = pool + 1; i < end; i++) {
        inner.top = draw_card(layout, i, inner) + CARD_GAP;
    }
    return outer.bottom;
}

/* In the order of their callers, each as near to them as the others allow. */
static void draw_providers(const struct diagram_layout *layout, double bottom) {
    const struct diagram *diagram = layout->diagram;
    struct arena *arena = &layout->canvas->arena;
    int *order = ARENA_NEW(arena, int, diagram->card_count);
    int count = 0;
    for (int i = 0; i < diagram->card_count; i++) {
        struct placed *placed = &layout->placed[i];
        if (diagram->cards[i].kind == CARD_PROVIDER) {
            placed->wanted_y = placed->arrivals ? placed->wanted_y / placed->arrivals : bottom;
            int place = count++;
            for (; place > 0 && layout->placed[order[place - 1]].wanted_y > placed->wanted_y;
                 place--) {
                order[place] = order[place - 1];
            }
            order[place] = i;
        }
    }
    double *tops = ARENA_NEW(arena, double, count);
    for (int i = count - 1; i >= 0; i--) {
        double height =
            card_height(layout, order[i], layout->canvas->width - layout->provider_left);
        tops[i] = fmin(layout->placed[order[i]].wanted_y - height / 2, bottom - height);
        bottom = tops[i] - POOL_GAP;
    }
    double free_from = 0;
    for (int i = 0; i < count; i++) {
        struct box box = {layout->provider_left, fmax(tops[i], free_from), layout->canvas->width,
                          0};
        free_from = draw_card(layout, order[i], box) + POOL_GAP;
    }
}

/* It arrives above the first arrow that leaves on that side. */
static void draw_detour(const struct diagram_layout *layout, const struct detour *detour,
                        double lane_width) {
    const struct card *cards = layout->diagram->cards;
    const struct card_line *line = &cards[detour->card].lines[detour->line];
    struct placed *source = &layout->placed[detour->card], *target = &layout->placed[line->target];
    double bottom = fmin(target->box.bottom, target->box.top + 22 + 8 * target->arrivals);
    for (int i = 0; i < cards[line->target].line_count; i++) {
        int onward = cards[line->target].lines[i].target;
        if (onward >= 0 && cards[onward].kind != CARD_PROVIDER) {
            bottom = fmin(bottom, target->line_y[i]);
        }
    }
    double share = (++target->drawn) / (target->arrivals + 1.0);
    double end = target->box.top + share * (bottom - target->box.top);
    double x = layout->left - 6 - detour->lane * lane_width, y = source->line_y[detour->line];
    arrow_draw(layout->canvas,
               (struct spot[]){{source->box.left, y}, {x, y}, {x, end}, {target->box.left, end}}, 4,
               line->dashed);
}

/* To a provider it curves across the gutter. */
static void draw_link(const struct diagram_layout *layout, int from, int line_index) {
    const struct card_line *line = &layout->diagram->cards[from].lines[line_index];
    struct placed *source = &layout->placed[from], *target = &layout->placed[line->target];
    double y = source->line_y[line_index];
    double share = (++target->drawn) / (target->arrivals + 1.0);
    double end = target->box.top + share * (target->box.bottom - target->box.top);
    struct spot spots[CURVE_STEPS + 3] = {{source->box.right, y}};
    for (int i = 0; i <= CURVE_STEPS; i++) {
        double t = (double)i / CURVE_STEPS, eased = t * t * (3 - 2 * t);
        double along =
            1.5 * t * (1 - t) + t * t * t; /* a Bezier curve that starts and ends level */
        spots[i + 1] = (struct spot){layout->right + along * (target->box.left - 8 - layout->right),
                                     y + eased * (end - y)};
    }
    spots[CURVE_STEPS + 2] = (struct spot){target->box.left, end};
    arrow_draw(layout->canvas, spots, CURVE_STEPS + 3, line->dashed);
}

/* With the longest cards cut short. */
static struct diagram abridged(const struct diagram *diagram, struct arena *arena) {
    struct card *cards = arena_copy(arena, diagram->cards, diagram->card_count, sizeof *cards);
    for (int i = 0; i < diagram->card_count; i++) {
        if (cards[i].line_count > MOST_LINES) {
            struct card_line *lines = arena_copy(arena, cards[i].lines, MOST_LINES, sizeof *lines);
            lines[MOST_LINES - 1] = (struct card_line){"and more", 0, LINE_ASIDE, -1, false};
            cards[i].lines = lines;
            cards[i].line_count = MOST_LINES;
        }
    }
    return (struct diagram){diagram->card_count, cards};
}

static int compare_lengths(const void *first, const void *second) {
    const struct detour *a = first, *b = second;
    return (a->bottom - a->top) - (b->bottom - b->top);
}

/* Gives each the innermost lane that is free all along it, the shortest first. */
static GArray *plan_detours(const struct diagram *diagram, int *lanes) {
    GArray *detours = g_array_new(FALSE, FALSE, sizeof(struct detour));
    for (int i = 0; i < diagram->card_count; i++) {
        for (int j = 0; j < MIN(diagram->cards[i].line_count, MOST_LINES); j++) {
            int target = diagram->cards[i].lines[j].target;
            if (target >= 0 && diagram->cards[target].kind != CARD_PROVIDER) {
                int from = i * (MOST_LINES + 1) + j + 1, to = target * (MOST_LINES + 1);
                struct detour detour = {i, j, MIN(from, to), MAX(from, to), 0};
                g_array_append_val(detours, detour);
            }
        }
    }
    g_array_sort(detours, compare_lengths);
    *lanes = 0;
    for (unsigned i = 0; i < detours->len && *lanes <= MOST_LANES; i++) {
        struct detour *own = &g_array_index(detours, struct detour, i);
        unsigned taken = 0;
        for (unsigned j = 0; j < i; j++) {
            const struct detour *other = &g_array_index(detours, struct detour, j);
            taken |= (unsigned)(other->top <= own->bottom && own->top <= other->bottom)
                     << other->lane;
        }
        own->lane = g_bit_nth_lsf(~taken, -1);
        *lanes = MAX(*lanes, own->lane + 1);
    }
    return detours;
}

bool diagram_fits(const struct diagram *diagram) {
    LOCAL_ARENA(arena);
    int *arrivals = ARENA_NEW(&arena, int, diagram->card_count);
    int things = 0, lanes = 0;
    for (int i = 0; i < diagram->card_count; i++) {
        things += diagram->cards[i].kind != CARD_POOL;
        for (int j = 0; j < diagram->cards[i].line_count; j++) {
            int target = diagram->cards[i].lines[j].target;
            if (target >= 0 && ++arrivals[target] > (diagram->cards[target].kind == CARD_PROVIDER
                                                         ? 3 * MOST_ARRIVALS
                                                         : MOST_ARRIVALS)) {
                return false;
            }
        }
    }
    g_array_unref(plan_detours(diagram, &lanes));
    return things <= MOST_CARDS && lanes <= MOST_LANES;
}

void diagram_draw(struct canvas *canvas, const void *data) {
    if (!diagram_fits(data)) {
        call_tree_draw(canvas, data);
        return;
    }
    struct diagram diagram = abridged(data, &canvas->arena);
    bool narrow = canvas_is_narrow(canvas);
    int lanes = 0;
    g_autoptr(GArray) detours = plan_detours(&diagram, &lanes);
    double lane_width = narrow ? 4 : 8;
    struct diagram_layout layout = {.canvas = canvas, .diagram = &diagram};
    layout.placed = ARENA_NEW(&canvas->arena, struct placed, diagram.card_count);
    layout.left = lanes ? 4 + lanes * lane_width : 0;
    layout.provider_left = canvas->width * (narrow ? 0.6 : 0.62);
    layout.right = layout.provider_left - (narrow ? 26 : 96);
    double top = 0;
    for (int i = 0; i < diagram.card_count; i++) {
        if (diagram.cards[i].kind == CARD_POOL) {
            top = draw_pool(&layout, i, top) + POOL_GAP;
        }
    }
    draw_providers(&layout, top - POOL_GAP);
    for (int i = 0; i < diagram.card_count; i++) {
        for (int j = 0; j < diagram.cards[i].line_count; j++) {
            int target = diagram.cards[i].lines[j].target;
            if (target >= 0 && diagram.cards[target].kind == CARD_PROVIDER) {
                draw_link(&layout, i, j);
            }
        }
    }
    for (unsigned i = 0; i < detours->len; i++) {
        draw_detour(&layout, &g_array_index(detours, struct detour, i), lane_width);
    }
}
