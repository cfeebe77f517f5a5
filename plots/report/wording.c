#include "plots/report/wording.h"

#include <string.h>

const char *metric_path(const char *thing, const char *name, const char *suffix,
                        struct arena *arena) {
    return arena_printf(arena, "%s.%s%s", thing, name, suffix);
}

const char *metric_suffix(const char *metric) {
    return metric + strcspn(metric, "@");
}

const char *metric_thing(const char *metric, struct arena *arena) {
    return arena_printf(arena, "%.*s", (int)strcspn(metric, "."), metric);
}

const char *metric_companion(const char *metric, struct arena *arena) {
    const struct metric *row = metric_of_path(metric);
    bool is_latency = row && row->unit == UNIT_SECONDS &&
                      (row->subject == SUBJECT_FLOW || row->subject == SUBJECT_JOB);
    return is_latency
               ? metric_path(metric_thing(metric, arena), "success", metric_suffix(metric), arena)
               : NULL;
}

const char *metric_title(const char *metric, struct arena *arena) {
    static const char *const clearer[][2] = {
        {"wasted", "wasted calls"},
        {"refused", "refused calls"},
        {"duplicates", "duplicate charges"},
        {"orphans", "orphaned charges"},
        {"opens", "breaker openings"},
        {"false_opens", "false openings"},
        {"busy", "workers busy"},
        {"detected", "faults detected"},
        {"detect_time", "time to detect"},
        {"recover_time", "time to recover"},
    };
    const struct metric *row = metric_of_path(metric);
    if (!row) {
        return metric;
    }
    const char *name = g_strdelimit(arena_string(arena, row->name), "_", ' ');
    for (size_t i = 0; i < G_N_ELEMENTS(clearer); i++) {
        name = strcmp(row->name, clearer[i][0]) == 0 ? clearer[i][1] : name;
    }
    return arena_printf(arena, "%s %s%s", metric_thing(metric, arena), name,
                        metric_companion(metric, arena) ? " latency" : "");
}

const char *metric_when(const char *metric, const struct scenario *scenario, struct arena *arena) {
    const struct metric *row = metric_of_path(metric);
    const char *suffix = metric_suffix(metric);
    bool total = row && row->form == FORM_TOTAL;
    if (!*suffix) {
        return total ? "per run" : "over the whole run";
    }
    const char *when = arena_printf(arena, "during %s faults", suffix + 1);
    if (strcmp(suffix, "@healthy") == 0 || strcmp(suffix, "@any_fault") == 0) {
        when = suffix[1] == 'h' ? "while healthy" : "during any fault";
    }
    for (int i = 0; i < scenario->phase_count; i++) {
        if (strcmp(scenario->phases[i].name, suffix + 1) == 0) {
            when = arena_printf(arena, "in phase “%s”", suffix + 1);
        }
    }
    return total ? arena_printf(arena, "per run %s", when) : when;
}

const char *metric_words(const char *metric, const struct scenario *scenario, struct arena *arena) {
    const char *when = metric_when(metric, scenario, arena);
    const char *title = metric_title(metric, arena);
    return g_str_has_prefix(when, "over") ? title : arena_printf(arena, "%s %s", title, when);
}

const char *metric_value(const char *metric, double value, struct arena *arena) {
    const char *text = notation_value(notation_unit(metric), value, arena);
    const char *space = strchr(text, ' ');
    return space ? arena_printf(arena, "%.*s\u00a0%s", (int)(space - text), text, space + 1) : text;
}

const char *counted(int64_t count, const char *noun, struct arena *arena) {
    return arena_printf(arena, "%s %s%s", notation_value(UNIT_COUNT, (double)count, arena), noun,
                        count == 1 ? "" : "s");
}

const char *phrase_add(const char *list, const char *separator, const char *phrase,
                       struct arena *arena) {
    return list ? arena_printf(arena, "%s%s%s", list, separator, phrase) : phrase;
}

const char *under_condition(const char *text, const char *condition, struct arena *arena) {
    return condition ? arena_printf(arena, "%s under “%s”", text, condition) : text;
}
