#include <string.h>

#include "plots/report/cards.h"
#include "plots/report/sections.h"

enum { MOST_NEAR = 7 };

/* The lead subject and the `count` things nearest to it along its steps, with their pools. */
static const bool *things_near(const struct report_draft *draft, const struct scenario *scenario,
                               const struct thing *lead, int count) {
    bool *shown = ARENA_NEW(draft->arena, bool, scenario->thing_count);
    struct links links = links_of(scenario, draft->arena);
    int found[MOST_NEAR + 1] = {(int)(lead - scenario->things)}, length = 1;
    shown[found[0]] = true;
    for (int i = 0; i < length; i++) {
        const struct thing *pool = pool_of(scenario, &scenario->things[found[i]]);
        if (pool) {
            shown[pool - scenario->things] = true;
        }
        for (int j = 0; j < links.count && length <= count; j++) {
            const struct thing_link *link = &links.items[j];
            if (link->from == found[i] && link->kind != LINK_RUNS_ON && !shown[link->to]) {
                shown[link->to] = true;
                found[length++] = link->to;
            }
        }
    }
    return shown;
}

static const char *title_of(const struct scenario *scenario, struct arena *arena) {
    int counts[THING_KINDS] = {0}, faulty = 0;
    const char *name = NULL;
    for (int i = 0; i < scenario->thing_count; i++) {
        const struct thing *thing = &scenario->things[i];
        counts[thing->kind]++;
        if (thing->fault_count) {
            name = ++faulty <= 2 ? phrase_add(name, " and ", thing->name, arena)
                                 : arena_printf(arena, "%d things", faulty);
        }
    }
    const char *text = notation_counted(counts[THING_FLOW], "flow", arena);
    if (counts[THING_JOB]) {
        text = phrase_add(text, counts[THING_PROVIDER] ? ", " : " and ",
                          notation_counted(counts[THING_JOB], "job", arena), arena);
    }
    if (counts[THING_PROVIDER]) {
        text = phrase_add(text, " and ",
                          notation_counted(counts[THING_PROVIDER], "provider", arena), arena);
    }
    return arena_printf(arena, "The system has %s%s%s", text, name ? ", with faults in " : "",
                        name ? name : "");
}

static void add_change(struct table *table, const char *name, struct override_list set) {
    const char *text = settings_words(set, table->arena);
    table_cell(table, TONE_PLAIN, name);
    table_add(table, (struct table_cell){.text = *text ? text : "nothing", .code = *text});
}

static void add_changes(const struct report_draft *draft) {
    const struct experiment *experiment = draft->results->experiment;
    if (draft->focus.named_count > 1) {
        struct table *table = document_add_table(
            draft->document, "How the variants differ from base", "Variant", 28, "Sets", 72, NULL);
        for (int i = 1; i < draft->focus.named_count; i++) {
            const struct point *point = &draft->results->points[i].point;
            add_change(table, point->name, point->set);
        }
    }
    int first = strcmp(experiment->conditions[0].name, "default") == 0;
    if (experiment->condition_count > first) {
        struct table *table =
            document_add_table(draft->document, "How the conditions differ from the default",
                               "Condition", 28, "Sets", 72, NULL);
        for (int i = first; i < experiment->condition_count; i++) {
            add_change(table, experiment->conditions[i].name, experiment->conditions[i].set);
        }
    }
}

static const char CARDS_NOTE[] =
    "A solid arrow is a call, made under the policy on the card that it reaches. "
    "A broken one hands over a job, reads a cache or looks at a circuit.";

static void add_detail(const struct report_draft *draft, struct setup base) {
    const struct names *subjects = &draft->focus.scenes[0].subjects;
    const struct thing *lead =
        subjects->count ? thing_named(base.scenario, subjects->names[0]) : NULL;
    for (int count = MOST_NEAR; lead && count >= 0; count--) {
        struct diagram diagram =
            cards_of(base, things_near(draft, base.scenario, lead, count), draft->arena);
        if (diagram_fits(&diagram)) {
            struct figure figure = {"system-detail",
                                    arena_printf(draft->arena, "A closer look at %s", lead->name),
                                    "Its steps, and the things nearest to it with their policies.",
                                    CARDS_NOTE,
                                    diagram_draw,
                                    &diagram};
            draft_add_figure(draft, NULL, figure, sizeof diagram);
            return;
        }
    }
}

void section_system(const struct report_draft *draft) {
    struct setup base = draft->results->experiment->base;
    struct diagram diagram = cards_of(base, NULL, draft->arena);
    bool fits = diagram_fits(&diagram);
    document_say(draft->document, BLOCK_SECTION, "System");
    struct figure figure = {
        "system",
        title_of(base.scenario, draft->arena),
        fits
            ? "As in “base”: each pool of workers with the steps that it runs, and what those call."
            : "As in “base”: each thing once, with an arrow from the first that uses it.",
        fits ? CARDS_NOTE
             : "Flows and jobs are in bold, and a tinted box has faults. A solid arrow is a call. "
               "A broken one hands over a job, reads a cache or looks at a circuit.",
        diagram_draw,
        &diagram};
    draft_add_figure(draft, NULL, figure, sizeof diagram);
    if (!fits) {
        add_detail(draft, base);
    }
    add_changes(draft);
}
