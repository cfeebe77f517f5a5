#include <math.h>
#include <string.h>

#include "plots/bars.h"
#include "plots/report/parts.h"
#include "plots/report/sections.h"

/* Names and explains the parts that occur, and closes up the values of the others. */
static struct stack_group group_of(const struct scene *scene, struct parts parts, double *values,
                                   const char **note, struct arena *arena) {
    bool occurs[MOST_PARTS] = {true};
    for (int i = 0; i < scene->member_count * parts.count; i++) {
        occurs[i % parts.count] = occurs[i % parts.count] || values[i] > 0;
    }
    for (int i = 0, kept = 0; i < scene->member_count * parts.count; i++) {
        if (occurs[i % parts.count]) {
            values[kept++] = values[i];
        }
    }
    for (int i = 0; i < parts.count; i++) {
        const char *meaning = parts.parts[i].meaning;
        if (occurs[i] && meaning && !(*note && strstr(*note, meaning))) {
            *note = phrase_add(*note, " ", meaning, arena);
        }
    }
    return (struct stack_group){.parts = parts_legend(parts, occurs, arena),
                                .row_count = scene->member_count,
                                .rows = scene_rows(scene, arena),
                                .values = values};
}

static struct stack_group request_group(const struct report_draft *draft, const struct scene *scene,
                                        const char *name, const char **note) {
    struct parts parts = parts_of_ending(scene_thing(scene, name));
    bool is_job = scene_thing(scene, name)->kind == THING_JOB;
    double *values = ARENA_NEW(draft->arena, double, (scene->member_count * parts.count));
    for (int i = 0; i < scene->member_count; i++) {
        const struct member *member = &scene->members[i];
        double all =
            cell_value(member->cell, name, is_job ? "dispatched" : "requests", scene->suffix);
        double *row = &values[i * parts.count];
        for (int j = 0; j < parts.count; j++) {
            row[j] =
                all > 0 ? cell_value(member->cell, name, parts.parts[j].metric, scene->suffix) / all
                        : NAN;
        }
        /* That metric is the share on time, and is missing without a target. */
        double on_time = cell_value(member->cell, name, parts.parts[1].metric, scene->suffix);
        row[1] = row[0] - on_time > 1e-9 ? row[0] - on_time : 0;
        row[0] = row[1] > 0 ? on_time : row[0];
    }
    struct stack_group group = group_of(scene, parts, values, note, draft->arena);
    group.title = arena_printf(draft->arena, "%s %s", name, is_job ? "jobs" : "requests");
    group.unit = UNIT_SHARE;
    return group;
}

static struct stack_group call_group(const struct report_draft *draft, const struct scene *scene,
                                     const char *name, const char **note) {
    double *values = ARENA_NEW(draft->arena, double, (scene->member_count * parts_of_calls.count));
    /* Another provider's faults say little about one that has its own. */
    bool has_own = scene_thing(scene, name)->fault_count && g_strcmp0(name, scene->faulty) != 0 &&
                   *scene->suffix && g_strcmp0(scene->suffix + 1, scene->faulty) == 0;
    const char *suffix = has_own ? arena_printf(draft->arena, "@%s", name) : scene->suffix;
    for (int i = 0; i < scene->member_count; i++) {
        double *row = &values[i * parts_of_calls.count];
        for (int j = 0; j < parts_of_calls.count; j++) {
            row[j] =
                cell_value(scene->members[i].cell, name, parts_of_calls.parts[j].metric, suffix);
        }
        row[0] -= row[1]; /* the useful ones are those sent, less the wasted */
    }
    struct stack_group group = group_of(scene, parts_of_calls, values, note, draft->arena);
    group.title = arena_printf(draft->arena, "Calls to %s per run%s", name,
                               has_own ? ", during its own faults" : "");
    group.unit = UNIT_COUNT;
    return group;
}

static bool is_loss(const struct stack_group *group, int part) {
    return part > 0 && strcmp(group->parts.entries[part].label, "degraded") != 0;
}

/* "42% of checkout requests end up rejected or failed". A part that is a crumb of `lost` is left
 * out. */
static const char *losses_of(const struct stack_group *group, int row, double lost,
                             struct arena *arena) {
    const char *list = NULL, *last = NULL;
    double named = 0;
    for (int part = 0; part < group->parts.count; part++) {
        double share = group->values[row * group->parts.count + part];
        if (is_loss(group, part) && share > 0.02 * lost) {
            list = last ? phrase_add(list, ", ", last, arena) : NULL;
            last = group->parts.entries[part].label;
            named += share;
        }
    }
    /* Shares that are rounded apart may add up to a hair off the whole. */
    named = named > 1 - 1e-9 ? 1 : named;
    return arena_printf(arena, "%s of %s end up %s", notation_value(UNIT_SHARE, named, arena),
                        group->title, phrase_add(list, " or ", last, arena));
}

/* Names the row that loses most in all; null if the rows lose about the same. */
static const char *title_of(const struct report_draft *draft, const struct scene *scene,
                            const struct stack_group *group) {
    int count = group->parts.count, worst = 0;
    double most = 0, least = group->row_count > 1 ? 1 : 0;
    for (int row = 0; row < group->row_count; row++) {
        double lost = 0;
        for (int part = 0; part < count; part++) {
            lost += is_loss(group, part) ? group->values[row * count + part] : 0;
        }
        worst = lost > most ? row : worst;
        most = fmax(most, lost);
        least = fmin(least, lost);
    }
    if (most - least < fmax(0.001, 0.05 * most)) {
        return NULL;
    }
    struct arena *arena = draft->arena;
    const char *text = losses_of(group, worst, most, arena);
    if (scene->member_count > 1) {
        text = phrase_add(text, " ", scene_with(scene, &scene->members[worst], arena), arena);
    }
    const char *when = suffix_words(scene->suffix, scene->members->setup.scenario, arena);
    return *scene->suffix ? capitalised(phrase_add(when, ", ", text, arena), arena) : text;
}

static void add_scene(const struct report_draft *draft, const struct scene *scene) {
    struct arena *arena = draft->arena;
    struct stack_group *groups = ARENA_NEW(arena, struct stack_group, 2 * MOST_NAMES);
    struct stacks_chart chart = {0, groups};
    const char *note = NULL;
    const char *subtitle =
        arena_printf(arena, "How requests ended and what became of calls %s.",
                     suffix_words(scene->suffix, scene->members->setup.scenario, arena));
    for (int i = 0; i < scene->subjects.count; i++) {
        struct stack_group group = request_group(draft, scene, scene->subjects.names[i], &note);
        bool all_well = i > 0 && group.parts.count == 1;
        for (int row = 0; all_well && row < group.row_count; row++) {
            all_well = group.values[row] > 0;
        }
        if (all_well) {
            subtitle = arena_printf(arena, "%s All %s went well.", subtitle, group.title);
        } else {
            groups[chart.group_count++] = group;
        }
    }
    const char *title = NULL;
    for (int i = 0; !title && i < chart.group_count; i++) {
        title = title_of(draft, scene, &groups[i]);
    }
    for (int i = 0; i < scene->callees.count; i++) {
        groups[chart.group_count++] = call_group(draft, scene, scene->callees.names[i], &note);
    }
    for (int i = 0; i < chart.group_count; i++) {
        groups[i].title = capitalised(groups[i].title, arena);
    }
    struct figure figure = {"outcomes",  title ? title : "Where did requests and calls go?",
                            subtitle,    note,
                            stacks_draw, &chart};
    draft_add_figure(draft, scene->condition, figure, sizeof chart);
}

void section_outcomes(const struct report_draft *draft) {
    for (int i = 0; i < draft->focus.scene_count && draft->focus.scenes[i].subjects.count; i++) {
        if (i == 0) {
            document_say(draft->document, BLOCK_SECTION, "Requests and calls");
        }
        add_scene(draft, &draft->focus.scenes[i]);
    }
}
