#include "cli/summary_tables.h"
#include "lab/figures/notation.h"
#include "lab/spec/links.h"

/* Flows and jobs that miss less often are left to results.json, as are the rest of many. */
#define SHARE_WORTH_TELLING 0.001
enum { MOST_SUBJECTS = 10, SUBJECTS_IN_DETAIL = 3 };

struct missed_subject {
    int condition;
    struct cause_list causes;
    double share;
    bool is_inner; /* only other flows call it, whose causes include its own */
};

static gint worst_first(gconstpointer first, gconstpointer second) {
    const struct missed_subject *a = first, *b = second;
    return a->is_inner != b->is_inner ? a->is_inner - b->is_inner
                                      : (a->share < b->share) - (a->share > b->share);
}

/* Each under the condition in which it misses most. */
static GArray *subjects_of(const struct results *results) {
    const struct scenario *scenario = results->experiment->base.scenario;
    GArray *subjects = g_array_new(false, false, sizeof(struct missed_subject));
    for (const struct thing *thing = scenario->things;
         thing < scenario->things + scenario->thing_count; thing++) {
        struct missed_subject worst = {.share = 0};
        for (int i = 0; i < results->condition_count; i++) {
            struct cause_list own =
                causes_of(results->points[BASE_POINT].cells[i].causes, thing->name);
            if (causes_share(own) > worst.share) {
                worst =
                    (struct missed_subject){i, own, causes_share(own),
                                            thing->kind == THING_FLOW && !thing_has_users(thing)};
            }
        }
        if (worst.share >= SHARE_WORTH_TELLING) {
            g_array_append_val(subjects, worst);
        }
    }
    g_array_sort(subjects, worst_first);
    return subjects;
}

struct table *summary_causes(const struct results *results, struct arena *arena) {
    g_autoptr(GArray) subjects = subjects_of(results);
    struct table *table = table_create(arena, "", "", "", NULL);
    table->columns[1].flush_right = true;
    for (guint i = 0; i < MIN(subjects->len, MOST_SUBJECTS); i++) {
        const struct missed_subject *subject = &g_array_index(subjects, struct missed_subject, i);
        const char *condition = results->conditions[subject->condition];
        if (subject->is_inner && !g_array_index(subjects, struct missed_subject, 0).is_inner) {
            break;
        }
        int most = i < SUBJECTS_IN_DETAIL ? subject->causes.count : 1;
        for (int j = 0; j < most && cause_is_telling(subject->causes, j); j++) {
            const struct cause *cause = &subject->causes.items[j];
            table_cell(table, TONE_PLAIN,
                       subject->condition ? arena_printf(arena, "%s, %s", cause->of, condition)
                                          : cause->of);
            table_value(table, UNIT_SHARE, cause->share);
            table_cell(table, TONE_PLAIN,
                       arena_printf(arena, "%s (%s)", cause->what, cause->setting));
            table_note(table, cause_command(cause, results->experiment, "base", condition, arena),
                       true);
        }
    }
    return table->cell_count > 0 ? table : NULL;
}
