#include "tests/support/layout.h"

#include <string.h>

#include "tests/support/test.h"

const char *layout_fault(struct canvas *canvas) {
    struct box page = box_grown((struct box){0, 0, canvas->width, canvas->height}, 0.01);
    for (unsigned i = 0; i < canvas->marks->len; i++) {
        const struct mark *mark = canvas_mark(canvas, i);
        struct box box = mark->box;
        if (box.left < page.left || box.top < page.top || box.right > page.right ||
            box.bottom > page.bottom) {
            return arena_printf(&canvas->arena, "'%s' at %g..%g, %g..%g leaves a width of %g",
                                mark->text ? mark->text : "a mark", box.left, box.right, box.top,
                                box.bottom, canvas->width);
        }
        for (unsigned j = 0; mark->kind == MARK_TEXT && j < i; j++) {
            const struct mark *other = canvas_mark(canvas, j);
            if (other->kind == MARK_TEXT && boxes_overlap(box, other->box)) {
                return arena_printf(&canvas->arena, "'%s' overlaps '%s' in a width of %g",
                                    mark->text, other->text, canvas->width);
            }
        }
    }
    return NULL;
}

void assert_laid_out(const struct figure *figure, struct typesetter *typesetter) {
    const double widths[] = {FIGURE_WIDTH, FIGURE_NARROW_WIDTH};
    for (size_t i = 0; i < G_N_ELEMENTS(widths); i++) {
        struct canvas *chart = figure_chart(figure, typesetter, widths[i]);
        struct canvas *whole = figure_with_words(figure, typesetter, widths[i], 0);
        const char *fault = layout_fault(chart);
        fault = fault ? fault : layout_fault(whole);
        if (fault) {
            fail_msg("%s: %s", figure->name, fault);
        }
        canvas_destroy(whole);
        canvas_destroy(chart);
    }
}

const struct mark *find_text(const struct canvas *canvas, const char *text) {
    for (unsigned i = 0; i < canvas->marks->len; i++) {
        const struct mark *mark = canvas_mark(canvas, i);
        if (mark->text && strcmp(mark->text, text) == 0) {
            return mark;
        }
    }
    return NULL;
}
