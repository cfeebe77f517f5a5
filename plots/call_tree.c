#include "plots/call_tree.h"

#include <math.h>

#include "lab/figures/phrases.h"

enum { PADDING = 6, ROW_GAP = 5, TREE_GAP = 10, LANE = 6, MOST_BRANCHES = 12, ARROW_LENGTH = 18 };

struct tree_node {
    int pool;      /* the card of the pool that runs it, or -1 */
    int callers;   /* lines that lead here */
    bool is_taken; /* it has its place, or has been promised one */
};

struct call_tree {
    struct canvas *canvas;
    const struct card *cards;
    struct tree_node *nodes;
    double right; /* of the names. On a wide canvas, the remarks stand beyond it. */
    double y;     /* of the next row */
};

static bool has_tone(const struct card *card, unsigned tone) {
    for (int i = 0; i < card->line_count; i++) {
        if (card->lines[i].tone == tone) {
            return true;
        }
    }
    return false;
}

static struct text_style name_style(const struct card *card) {
    return (struct text_style){11.5, card->kind == CARD_CALLER ? FACE_BOLD : FACE_REGULAR,
                               COLOUR_INK};
}

static double name_width(const struct call_tree *tree, int index) {
    const struct card *card = &tree->cards[index];
    return canvas_text_width(tree->canvas, card->title, name_style(card)) + 2 * PADDING + 1;
}

static struct box draw_name(const struct call_tree *tree, int index, double left, double least) {
    const struct card *card = &tree->cards[index];
    int pool = tree->nodes[index].pool;
    double width = fmin(fmax(name_width(tree, index), least), tree->right - left);
    struct text_style style = name_style(card);
    double height = canvas_paragraph_height(tree->canvas, card->title, style, width - 2 * PADDING);
    struct box box = {left, tree->y, left + width, tree->y + height + 3};
    bool faulty =
        has_tone(card, LINE_FAULT) || (pool >= 0 && has_tone(&tree->cards[pool], LINE_FAULT));
    canvas_card(tree->canvas, box,
                faulty                      ? COLOUR_FAULT
                : card->kind == CARD_CALLER ? COLOUR_WASH
                                            : COLOUR_PAPER,
                card->kind == CARD_PROVIDER ? COLOUR_DATA : COLOUR_FAINT);
    canvas_paragraph(tree->canvas, card->title, style, (struct spot){left + PADDING, box.top + 1.5},
                     width - 2 * PADDING);
    return box;
}

/* What a row leads to, each once. */
struct tree_branches {
    const struct card_line *beside; /* a provider of its own, on the same row; or null */
    int count;
    const struct card_line *below[MOST_BRANCHES];
    const char *elsewhere; /* the names of the rest, or null */
};

static bool is_first_to_target(const struct card *card, int line) {
    for (int i = 0; i < line; i++) {
        if (card->lines[i].target == card->lines[line].target) {
            return false;
        }
    }
    return card->lines[line].target >= 0;
}

static struct tree_branches take_branches(struct call_tree *tree, int index, double left) {
    const struct card *card = &tree->cards[index];
    struct tree_branches branches = {0};
    for (int i = 0; i < card->line_count; i++) {
        if (!is_first_to_target(card, i)) {
            continue;
        }
        const struct card_line *line = &card->lines[i];
        struct tree_node *node = &tree->nodes[line->target];
        double own = fmax(name_width(tree, index), (MOST_BRANCHES + 1) * LANE);
        if (!node->is_taken && !branches.beside && node->callers == 1 &&
            tree->cards[line->target].kind == CARD_PROVIDER &&
            left + own + ARROW_LENGTH + name_width(tree, line->target) <= tree->right) {
            branches.beside = line;
            node->is_taken = true;
        } else if (!node->is_taken && branches.count < MOST_BRANCHES &&
                   left + (branches.count + 1) * LANE + ARROW_LENGTH < tree->right * 0.6) {
            branches.below[branches.count++] = line;
            node->is_taken = true;
        } else {
            branches.elsewhere = phrase_add(branches.elsewhere, ", ",
                                            tree->cards[line->target].title, &tree->canvas->arena);
        }
    }
    return branches;
}

static void remark(const struct call_tree *tree, const char *text, struct text_style style,
                   struct spot *at) {
    at->y += canvas_paragraph(tree->canvas, text, style, *at, tree->canvas->width - at->x);
}

static void remark_trouble(const struct call_tree *tree, int index, struct spot *at) {
    for (int i = 0; index >= 0 && i < tree->cards[index].line_count; i++) {
        const struct card *card = &tree->cards[index];
        if (card->lines[i].tone == LINE_TROUBLE) {
            remark(tree, phrase_add(card->title, ": ", card->lines[i].text, &tree->canvas->arena),
                   (struct text_style){11, FACE_BOLD, COLOUR_BAD}, at);
        }
    }
}

/* Returns their bottom. A phone has no room for the subtitles. */
static double draw_remarks(const struct call_tree *tree, int index,
                           const struct tree_branches *branches, struct spot at) {
    struct arena *arena = &tree->canvas->arena;
    int pool = tree->nodes[index].pool;
    if (!canvas_is_narrow(tree->canvas)) {
        const char *text = tree->cards[index].subtitle;
        remark(tree, pool < 0 ? text : phrase_add(text, "; ", tree->cards[pool].subtitle, arena),
               STYLE_SMALL, &at);
    }
    if (branches->elsewhere) {
        remark(tree,
               phrase_add(branches->count || branches->beside ? "also uses" : "uses", " ",
                          branches->elsewhere, arena),
               (struct text_style){11, FACE_REGULAR, COLOUR_INK}, &at);
    }
    remark_trouble(tree, index, &at);
    remark_trouble(tree, pool, &at);
    remark_trouble(tree, branches->beside ? branches->beside->target : -1, &at);
    return at.y;
}

/* The row and all beneath it. Returns where an arrow to it ends. Later branches take the lanes
 * further left, so no arrow meets another. */
static struct spot draw_branch(struct call_tree *tree, int index, double left) {
    struct tree_branches branches = take_branches(tree, index, left);
    struct box box = draw_name(tree, index, left, (branches.count + 1) * LANE);
    double middle = box.top + 9.5, inner = left + branches.count * LANE + ARROW_LENGTH;
    double end_of_row = box.right;
    if (branches.beside) {
        struct box other = draw_name(tree, branches.beside->target, box.right + ARROW_LENGTH, 0);
        end_of_row = other.right;
        arrow_draw(tree->canvas, (struct spot[]){{box.right, middle}, {other.left, middle}}, 2,
                   branches.beside->dashed);
    }
    if (!canvas_is_narrow(tree->canvas) && end_of_row + 6 < tree->right) {
        canvas_level(tree->canvas, end_of_row + 6, tree->right + 4, middle, solid(COLOUR_GRID, 1));
    }
    struct spot at = canvas_is_narrow(tree->canvas) ? (struct spot){inner - 8, box.bottom}
                                                    : (struct spot){tree->right + 10, box.top + 2};
    tree->y = fmax(box.bottom, draw_remarks(tree, index, &branches, at)) + ROW_GAP;
    for (int i = 0; i < branches.count; i++) {
        double x = left + (branches.count - i) * LANE;
        struct spot end = draw_branch(tree, branches.below[i]->target, inner);
        arrow_draw(tree->canvas, (struct spot[]){{x, box.bottom}, {x, end.y}, end}, 3,
                   branches.below[i]->dashed);
    }
    return (struct spot){left, middle};
}

void call_tree_draw(struct canvas *canvas, const void *data) {
    const struct diagram *diagram = data;
    struct call_tree tree = {canvas, diagram->cards,
                             ARENA_NEW(&canvas->arena, struct tree_node, diagram->card_count),
                             canvas->width * (canvas_is_narrow(canvas) ? 1 : 0.52), 0};
    for (int i = 0, pool = -1; i < diagram->card_count; i++) {
        const struct card *card = &diagram->cards[i];
        pool = card->kind == CARD_POOL ? i : pool;
        tree.nodes[i].pool = card->kind == CARD_CALLER ? pool : -1;
        for (int j = 0; j < card->line_count; j++) {
            if (is_first_to_target(card, j)) {
                tree.nodes[card->lines[j].target].callers++;
            }
        }
    }
    /* Trees start from what nothing calls; then from callers, and providers, that found no room. */
    for (int pass = 0; pass < 3; pass++) {
        for (int i = 0; i < diagram->card_count; i++) {
            if (diagram->cards[i].kind == (pass < 2 ? CARD_CALLER : CARD_PROVIDER) &&
                !tree.nodes[i].is_taken && (pass > 0 || tree.nodes[i].callers == 0)) {
                tree.nodes[i].is_taken = true;
                double top = tree.y;
                draw_branch(&tree, i, 0);
                tree.y += tree.y - top > 30 ? TREE_GAP : 0;
            }
        }
    }
}
