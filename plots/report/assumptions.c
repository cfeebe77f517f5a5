#include <inttypes.h>
#include <string.h>

#include "plots/report/evidence.h"

const char *run_command(const struct report_draft *draft) {
    struct arena *arena = draft->arena;
    struct override_list given = draft->results->experiment->source.overrides;
    const char *command = arena_printf(arena, "halfopen run %s%s",
                                       notation_shell_file(draft->results->file_name, arena),
                                       settings_options(given, arena));
    for (int i = 0; i < given.count; i++) {
        if (override_selects(&given.items[i])) {
            command = arena_printf(arena, "%s %s %s", command, given.items[i].path,
                                   notation_shell_word(given.items[i].value, arena));
        }
    }
    return command;
}

/* After tuning too it is a plain run: the figures are those of the confirmation, whatever the
 * search's budget was. */
static void add_commands(const struct report_draft *draft) {
    const struct results *results = draft->results;
    struct arena *arena = draft->arena;
    const char *command = run_command(draft);
    document_say(draft->document, BLOCK_CODE, command);
    if (draft->focus.winner) {
        const struct point *winner = &results->points[draft->focus.winner].point;
        document_paragraph(draft->document,
                           "And this one gives those of “%s”, as base:", winner->name);
        document_say(draft->document, BLOCK_CODE,
                     phrase_add(command, "", settings_options(winner->set, arena), arena));
    }
}

void section_assumptions(const struct report_draft *draft) {
    const struct results *results = draft->results;
    const struct scenario *scenario = results->experiment->base.scenario;
    struct arena *arena = draft->arena;
    document_say(draft->document, BLOCK_SECTION, "Assumptions");
    evidence_add(draft);
    document_paragraph(
        draft->document,
        "These figures come from a simulation, and are as good as the experiment below. "
        "Each point ran %s with seed %" PRIu64 ", meeting the same users and the same "
        "faults as every other, and counted the requests that arrived from %s to %s. "
        "Intervals show how much chance moves a figure; they do not cover a wrong "
        "assumption. With halfopen %s, this command gives the same figures:",
        notation_counted(results->replications, "time", arena), results->seed,
        format_time(scenario->warmup, arena), format_time(scenario->duration, arena),
        results->version);
    add_commands(draft);
    document_paragraph(draft->document, "This is %s as it was run:", results->file_name);
    document_say(draft->document, BLOCK_CODE,
                 g_strchomp(arena_string(arena, results->experiment->source.text)));
}
