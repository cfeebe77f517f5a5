/* Why each point's requests and jobs missed: a chart of the causes, and a table with their settings
 * and examples. */
#include <math.h>
#include <string.h>

#include "plots/report/sections.h"

enum { CAUSES_DRAWN = 5, MOST_CANDIDATES = 64 };

/* Those of one flow or job that read alike, over a scene's members. */
struct cause_sum {
    const struct cause *first;
    double share;
};

static int by_share(const void *first, const void *second) {
    const struct cause_sum *a = first, *b = second;
    return a->share != b->share ? (a->share < b->share ? 1 : -1)
                                : strcmp(a->first->what, b->first->what);
}

static int part_of(const struct cause_sum *parts, int count, const struct cause *cause) {
    int place = 0;
    while (place < count && strcmp(parts[place].first->what, cause->what) != 0) {
        place++;
    }
    return place;
}

static int choose_parts(const struct scene *scene, const char *name, struct cause_sum *parts) {
    int count = 0;
    for (int i = 0; i < scene->member_count; i++) {
        struct cause_list causes = causes_of(scene->members[i].cell->causes, name);
        for (int j = 0; j < causes.count; j++) {
            int place = part_of(parts, count, &causes.items[j]);
            if (causes.items[j].ending && place == count && count < MOST_CANDIDATES) {
                parts[count++] = (struct cause_sum){&causes.items[j], 0};
            }
            if (place < count) {
                parts[place].share += causes.items[j].share;
            }
        }
    }
    qsort(parts, count, sizeof *parts, by_share);
    count = MIN(count, CAUSES_DRAWN);
    while (count > 1 && parts[count - 1].share < 0.005 * parts[0].share) {
        count--;
    }
    return count;
}

static struct stack_group group_of(const struct scene *scene, const char *name,
                                   struct arena *arena) {
    static const unsigned colours[CAUSES_DRAWN] = {COLOUR_BAD, COLOUR_PARTLY, COLOUR_LATE,
                                                   COLOUR_REFUSED, COLOUR_WORST};
    struct cause_sum parts[MOST_CANDIDATES];
    int count = choose_parts(scene, name, parts);
    bool has_others = false;
    for (int i = 0; i < scene->member_count; i++) {
        struct cause_list causes = causes_of(scene->members[i].cell->causes, name);
        for (int j = 0; j < causes.count; j++) {
            has_others |= part_of(parts, count, &causes.items[j]) == count;
        }
    }
    double *values = ARENA_NEW(arena, double, scene->member_count *(count + 1));
    struct stack_group group = {.title = name,
                                .unit = UNIT_SHARE,
                                .row_count = scene->member_count,
                                .rows = scene_rows(scene, arena),
                                .values = values};
    for (int i = 0; i < count + has_others; i++) {
        legend_add_fill(&group.parts, arena, i < count ? parts[i].first->what : "other causes",
                        i < count ? colours[i] : COLOUR_FAINT);
    }
    for (int i = 0; i < scene->member_count; i++) {
        struct cause_list causes = causes_of(scene->members[i].cell->causes, name);
        for (int j = 0; j < causes.count; j++) {
            values[i * group.parts.count + part_of(parts, count, &causes.items[j])] +=
                causes.items[j].share;
        }
    }
    return group;
}

static void add_table(const struct report_draft *draft, const struct scene *scene) {
    const struct results *results = draft->results;
    struct table *table =
        document_add_table(draft->document, "Settings and examples", "Where", 13, "Share", 6,
                           "Cause", 26, "Setting", 19, "An example", 30, NULL);
    table->folded = true;
    for (int i = 0; i < scene->member_count * scene->subjects.count; i++) {
        const struct member *member = &scene->members[i / scene->subjects.count];
        struct cause_list causes =
            causes_of(member->cell->causes, scene->subjects.names[i % scene->subjects.count]);
        for (int j = 0; j < causes.count && cause_is_telling(causes, j); j++) {
            const struct cause *cause = &causes.items[j];
            table_add(table, (struct table_cell){cause->of, .detail = member->label});
            table_value(table, UNIT_SHARE, cause->share);
            table_add(table, (struct table_cell){cause->what, .detail = cause->step});
            table_code(table, cause->setting);
            const char *command =
                cause_command(cause, results->experiment, results->points[member->point].point.name,
                              results->conditions[member->condition], draft->arena);
            table_code(table, command);
        }
    }
}

/* On a scale of its own, one miss in a million would look as grave as the lead's. */
static bool misses_often(const struct scene *scene, const char *name) {
    bool often = false;
    for (int i = 0; i < scene->member_count; i++) {
        often = often || causes_share(causes_of(scene->members[i].cell->causes, name)) >= 0.001;
    }
    return often;
}

/* False if nobody missed. */
static bool add_scene(const struct report_draft *draft, const struct scene *scene, bool is_first) {
    struct arena *arena = draft->arena;
    struct stack_group *groups = ARENA_NEW(arena, struct stack_group, MOST_NAMES);
    struct stacks_chart chart = {0, groups};
    for (int i = 0; i < scene->subjects.count; i++) {
        const char *name = scene->subjects.names[i];
        if (chart.group_count == 0 || misses_often(scene, name)) {
            groups[chart.group_count] = group_of(scene, name, arena);
            chart.group_count += groups[chart.group_count].parts.count > 0;
        }
    }
    if (chart.group_count == 0) {
        return false;
    }
    if (is_first) {
        document_say(draft->document, BLOCK_SECTION, "Why they missed");
    }
    int worst = 0; /* the member that has most of the commonest cause */
    for (int i = 0, parts = groups[0].parts.count; i < scene->member_count; i++) {
        worst = groups[0].values[i * parts] > groups[0].values[worst * parts] ? i : worst;
    }
    const char *where =
        scene->member_count > 1 ? scene_with(scene, &scene->members[worst], arena) : "";
    struct figure figure = {
        "causes",
        arena_printf(
            arena, "%s of %s%s%s: %s",
            notation_value(UNIT_SHARE, groups[0].values[worst * groups[0].parts.count], arena),
            groups[0].title, *where ? " " : "", where, groups[0].parts.entries[0].label),
        "The share of all requests or jobs that were not ok and on time, by root cause.",
        "A slow one is put down to where most of its time went. Each group has its own scale.",
        stacks_draw,
        &chart};
    draft_add_figure(draft, scene->condition, figure, sizeof chart);
    add_table(draft, scene);
    return true;
}

void section_causes(const struct report_draft *draft) {
    bool is_first = true;
    for (int i = 0; i < draft->focus.scene_count; i++) {
        is_first &= !add_scene(draft, &draft->focus.scenes[i], is_first);
    }
}
