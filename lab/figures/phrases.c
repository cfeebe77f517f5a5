#include "lab/figures/phrases.h"

#include <math.h>
#include <string.h>

#include "lab/spec/arrays.h"
#include "lab/spec/links.h"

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

/* T stands for the thing, N for its requests or jobs, and V for a value. */
static const struct phrasing {
    const char *metric, *title, *statement;
} phrasings[] = {
    {"success", "T success", "V of T N succeed"},
    {"on_time", "T success in time", "V of T N succeed in time"},
    {"served", "share of T N served", "V of T N are served"},
    {"served_on_time", "share of T N served in time", "V of T N are served in time"},
    {"completed", "share of T N completed", "V of T N are completed"},
    {"failed", "failed T N", "V T N fail"},
    {"failed_unrun", "T N that failed unrun", "V T N fail without running"},
    {"rejected", "rejected T N", "V T N are rejected"},
    {"degraded", "degraded T N", "V T N are degraded"},
    {"timed_out", "T N that timed out", "V T N time out"},
    {"unfinished", "unfinished T N", "V T N are left unfinished"},
    {"reruns", "reruns of T", "T runs again V times while still running"},
    {"calls", "calls to T", "T gets V calls"},
    {"load", "load on T", "the load on T is V"},
    {"peak_load", "peak load on T", "the load on T peaks at V"},
    {"amplification", "retry amplification at T", "retries multiply the calls to T by V"},
    {"timeouts", "timeouts at T", "V calls to T time out"},
    {"errors", "errors from T", "V calls to T err"},
    {"cancelled", "cancelled calls to T", "V calls to T are cancelled"},
    {"hedges", "hedges sent to T", "T gets V hedges"},
    {"cost", "the bill from T", "T charges V"},
    {"abandoned_time", "time that T works for nobody", "T works for nobody for V"},
    {"refused", "refused calls to T", "V calls to T are refused"},
    {"wasted", "wasted calls to T", "V calls to T are wasted"},
    {"wasted_time", "time wasted on T", "callers waste V on T"},
    {"struck", "share of calls that reach a faulty server of T",
     "V of the calls to T reach a faulty server"},
    {"ejections", "ejections at T", "servers of T are ejected V times"},
    {"out", "servers of T that are out", "V servers of T are out on average"},
    {"duplicates", "duplicate charges at T", "T makes V duplicate charges"},
    {"orphans", "orphaned charges at T", "T makes V orphaned charges"},
    {"opens", "T breaker openings", "the T breaker opens V times"},
    {"false_opens", "T breaker false openings", "the T breaker opens V times without a fault"},
    {"open_time", "T breaker open time", "the T breaker is open for V"},
    {"detected", "T faults detected", "the T breaker detects V of faults"},
    {"detect_time", "T breaker time to detect", "the T breaker takes V to detect a fault"},
    {"recovery_time", "T time to recover", "T takes V to recover after a fault or a spike"},
    {"recover_time", "T breaker time to recover", "the T breaker takes V to close after a fault"},
    {"cpu", "cores busy in T", "the cores of T are V busy"},
    {"servers", "mean servers of T", "T has V servers on average"},
    {"peak_servers", "most servers of T", "T has at most V servers"},
    {"limit", "adaptive limit on T", "the limit on calls to T averages V"},
    {"hits", "hits in T", "V of the reads of T hit"},
    {"fills", "fills of T", "T is filled V times"},
    {"stale_served", "stale values from T", "T serves V stale values"},
    {"busy", "workers busy in T", "the workers of T are V busy"},
};

static const struct phrasing *phrasing_of(const char *metric) {
    const struct metric *row = metric_of_path(metric);
    return row ? FIND_NAMED(phrasings, G_N_ELEMENTS(phrasings), metric, row->name) : NULL;
}

static const char *fill_in(const char *pattern, const char *metric, const struct scenario *scenario,
                           struct interval figure, struct arena *arena) {
    const char *name = metric_thing(metric, arena);
    const struct thing *thing = thing_named(scenario, name);
    bool is_job = thing && thing->kind == THING_JOB;
    const char *text = "";
    for (; *pattern; pattern++) {
        const char *part = *pattern == 'T'   ? name
                           : *pattern == 'V' ? metric_figure(metric, figure, arena)
                           : *pattern != 'N' ? arena_printf(arena, "%c", *pattern)
                           : is_job          ? "jobs"
                                             : "requests";
        text = phrase_add(text, "", part, arena);
    }
    return text;
}

const char *metric_title(const char *metric, const struct scenario *scenario, struct arena *arena) {
    const struct metric *row = metric_of_path(metric);
    const struct phrasing *phrasing = phrasing_of(metric);
    if (phrasing || !row) {
        return phrasing ? fill_in(phrasing->title, metric, scenario, (struct interval){0}, arena)
                        : metric;
    }
    const char *name = strchr(metric, '.') + 1;
    return arena_printf(
        arena, "%s %s%s", metric_thing(metric, arena),
        g_strdelimit(arena_printf(arena, "%.*s", (int)strcspn(name, "@"), name), "_.", ' '),
        notation_success_beside(metric, arena) ? " latency" : "");
}

const char *suffix_words(const char *suffix, const struct scenario *scenario, struct arena *arena) {
    if (*suffix && FIND_NAMED(scenario->phases, scenario->phase_count, name, suffix + 1)) {
        return arena_printf(arena, "in phase “%s”", suffix + 1);
    }
    return !*suffix                          ? "over the whole run"
           : strcmp(suffix, "@healthy") == 0 ? "while healthy"
           : strcmp(suffix, "@any_fault") == 0
               ? "during any fault"
               : arena_printf(arena, "during %s faults", suffix + 1);
}

static bool is_per_run(const char *metric) {
    const struct metric *row = metric_of_path(metric);
    return row && row->form == FORM_TOTAL;
}

const char *metric_when(const char *metric, const struct scenario *scenario, struct arena *arena) {
    const char *when = suffix_words(metric_suffix(metric), scenario, arena);
    if (!is_per_run(metric)) {
        return when;
    }
    return *metric_suffix(metric) ? arena_printf(arena, "per run %s", when) : "per run";
}

const char *metric_words(const char *metric, const struct scenario *scenario, struct arena *arena) {
    const char *title = metric_title(metric, scenario, arena);
    bool says_when = *metric_suffix(metric) || is_per_run(metric);
    return says_when ? phrase_add(title, " ", metric_when(metric, scenario, arena), arena) : title;
}

const char *metric_statement(const char *metric, struct interval figure,
                             const struct scenario *scenario, struct arena *arena) {
    const struct phrasing *phrasing = phrasing_of(metric);
    const char *text = phrasing
                           ? fill_in(phrasing->statement, metric, scenario, figure, arena)
                           : arena_printf(arena, "%s is %s", metric_title(metric, scenario, arena),
                                          metric_figure(metric, figure, arena));
    const char *when =
        *metric_suffix(metric) ? suffix_words(metric_suffix(metric), scenario, arena) : NULL;
    return arena_printf(arena, "%s%s", phrase_add(when, ", ", text, arena),
                        is_per_run(metric) ? " per run" : "");
}

const char *capitalised(const char *text, struct arena *arena) {
    char *copy = arena_string(arena, text);
    size_t length = strspn(text, G_CSET_a_2_z);
    bool is_word = length > 3 || g_str_has_prefix(text, "the ") || g_str_has_prefix(text, "in ");
    if (is_word && strchr(" ,", text[length])) {
        copy[0] = g_ascii_toupper(copy[0]);
    }
    return copy;
}

const char *metric_value(const char *metric, double value, struct arena *arena) {
    return metric_figure(metric, (struct interval){value, NAN, NAN, false}, arena);
}

const char *metric_figure(const char *metric, struct interval figure, struct arena *arena) {
    const char *text = notation_figure(notation_unit(metric), figure, arena);
    const char *space = strrchr(text, ' ');
    return space ? arena_printf(arena, "%.*s\u00a0%s", (int)(space - text), text, space + 1) : text;
}

const char *settings_options(struct override_list set, struct arena *arena) {
    const char *options = "";
    for (int i = 0; i < set.count; i++) {
        const struct override *item = &set.items[i];
        if (override_selects(item)) {
            continue;
        }
        bool seed = strcmp(item->path, "seed") == 0;
        const char *word = seed ? item->value : phrase_add(item->path, "=", item->value, arena);
        options = arena_printf(arena, "%s --%s %s", options, seed ? "seed" : "set",
                               notation_shell_word(word, arena));
    }
    return options;
}

const char *settings_words(struct override_list set, struct arena *arena) {
    const char *text = NULL;
    for (int i = 0; i < set.count; i++) {
        text = phrase_add(text, "\n",
                          phrase_add(set.items[i].path, ": ", set.items[i].value, arena), arena);
    }
    return text ? text : "";
}

const char *phrase_add(const char *list, const char *separator, const char *phrase,
                       struct arena *arena) {
    return list ? arena_printf(arena, "%s%s%s", list, separator, phrase) : phrase;
}

const char *under_condition(const char *text, const char *condition, struct arena *arena) {
    return condition ? arena_printf(arena, "%s under “%s”", text, condition) : text;
}
