
#include <math.h>
#include <string.h>

#include "plots/report/sections.h"

enum { MOST_ROWS = 4 };

/* Whether its interval ends within a tenth of the bound, or within its own half-width, so that
 * another seed could unsettle it. For a share near 100%, it is a tenth of the misses allowed. */
static bool only_just_passed(const struct check_result *check) {
    struct interval margin = check->margin;
    double room = fmin(fabs(margin.value), fmin(fabs(margin.low), fabs(margin.high)));
    double size = fabs(check->bound);
    if (notation_unit(check->metric) == UNIT_SHARE) {
        size = fmin(size, 1 - size);
    }
    return room < fmax(size / 10, (margin.high - margin.low) / 2);
}

static void add_row(const struct report_draft *draft, struct table *table,
                    const struct check_result *check) {
    static const char *const marks[VERDICT_COUNT] = {"Only just passed", "Undecided", "Failed"};
    struct arena *arena = draft->arena;
    const struct results *results = draft->results;
    const char *mark = marks[check->verdict];
    if (draft->focus.named_count > 1 && !draft->focus.winner) {
        mark = arena_printf(arena, "%s with “%s”", mark, check->point);
    }
    if (results->condition_count > 1) {
        mark = arena_printf(arena, "%s under “%s”", mark, check->condition);
    }
    table_cell(table, verdict_tone(MAX(check->verdict, VERDICT_UNDECIDED)), mark);
    table_code(table, check->text);
    table_cell(table, TONE_PLAIN, results_check_figure(results, check, arena));
}

static int scene_of(const struct report_draft *draft, const struct check_result *check) {
    for (int i = 0; i < draft->focus.scene_count; i++) {
        if (scene_has_check(&draft->focus.scenes[i], draft->results, check)) {
            return i;
        }
    }
    return 0;
}

int close_calls_add(const struct report_draft *draft) {
    const struct results *results = draft->results;
    const char *winner = results->points[draft->focus.winner].point.name;
    const struct check_result *shown[MOST_ROWS];
    int count = 0;
    for (int verdict = VERDICT_FAILED; verdict >= VERDICT_PASSED; verdict--) {
        for (int i = 0; i < results->check_count; i++) {
            const struct check_result *check = &results->checks[i];
            if ((int)check->verdict == verdict &&
                (!draft->focus.winner || strcmp(check->point, winner) == 0) &&
                (verdict != VERDICT_PASSED || only_just_passed(check)) && count++ < MOST_ROWS) {
                shown[count - 1] = check;
            }
        }
    }
    if (count == 0) {
        if (results->check_count) {
            document_say(draft->document, BLOCK_PARAGRAPH,
                         draft->focus.winner
                             ? "With these settings, no check came close to failing."
                             : "No check came close to failing.");
        }
        return 0;
    }
    const char *title =
        shown[0]->verdict == VERDICT_PASSED ? "What only just passed" : "What needs a look";
    struct table *table = document_add_table(
        draft->document,
        count > MOST_ROWS ? arena_printf(draft->arena, "%s: %d of %d", title, MOST_ROWS, count)
                          : title,
        "Verdict", 32, "Check", 36, "Figure", 32, NULL);
    for (int i = 0; i < MIN(count, MOST_ROWS); i++) {
        add_row(draft, table, shown[i]);
    }
    return shown[0]->verdict == VERDICT_PASSED ? 0 : scene_of(draft, shown[0]);
}
