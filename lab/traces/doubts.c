#include "lab/traces/doubts.h"

#include "lab/figures/notation.h"
#include "lab/traces/incidents.h"
#include "lab/traces/steps_yaml.h"

enum { MOST_NAMED = 8, MOST_SENTENCES = FLAW_COUNT + 8, LONGEST_CONDITION = 10000 /* bytes */ };

enum { SMALL_SAMPLE = 1000 /* traces */ };

/* The standard errors of a 95% interval. */
#define PLAUSIBLE 1.96

/* Some names, of which only the first are spelled out. */
struct doubted_names {
    int count;
    const char *text;
};

static void add_name(struct doubted_names *names, const char *name, struct arena *arena) {
    if (++names->count <= MOST_NAMED) {
        names->text = names->text ? arena_printf(arena, "%s, %s", names->text, name) : name;
    }
}

static void say(const char ***next, struct doubted_names names, const char *before,
                const char *after, struct arena *arena) {
    if (names.count > 0) {
        const char *more = names.count > MOST_NAMED
                               ? arena_printf(arena, " and %d more", names.count - MOST_NAMED)
                               : "";
        *(*next)++ = arena_printf(arena, "%s%s%s%s", before, names.text, more, after);
    }
}

static void say_of_targets(const char ***next, const struct system *system, struct arena *arena) {
    struct doubted_names timeouts = {0};
    struct doubted_names retries = {0};
    struct doubted_names breakers = {0};
    for (int i = 0; i < system->target_count; i++) {
        const struct target *target = &system->targets[i];
        bool guessed = target->policy.timeout && target->policy.basis < BASIS_SEEN;
        for (int j = 0; j < system->edge_count; j++) {
            guessed |= system->edges[j].to == i && system->edges[j].own_timeout &&
                       system->edges[j].policy.basis < BASIS_SEEN;
        }
        if (guessed) {
            add_name(&timeouts, target->name, arena);
        }
        if (target->policy.retry.attempts > 1 && !target->policy.retry.exhausted) {
            add_name(&retries, target->name, arena);
        }
        if (target->cooldown) {
            add_name(&breakers, target->name, arena);
        }
    }
    say(next, timeouts, "The timeouts of ",
        ", which never fired. Give them with --timeout NAME=TIME.", arena);
    say(next, retries, "The attempts at ", ", as no call used them up. There may be more.", arena);
    say(next, breakers, "The breaker of ",
        ". Calls went missing during the fault, as they do behind one. Write in the real one.",
        arena);
}

static void say_of_sample(const char ***next, const struct system *system, bool hidden_waits,
                          struct arena *arena) {
    const struct recording *recording = system->recording;
    if (system->flatters) {
        *(*next)++ = "That nothing else held requests up. The model does better than the recording "
                     "did, so it lacks a limit or a fault, and its predictions are too kind.";
    }
    if (system->too_brief) {
        *(*next)++ = "The traffic, and the duration. It takes 20 requests and a second to tell a "
                     "rate, and some thousands to fit a model.";
    } else if (system->sampled_basis == BASIS_GUESSED) {
        *(*next)++ = hidden_waits && system->sampled == 1
                         ? "That every trace was kept. Requests waited behind others that the "
                           "traces do not show, so they look sampled, and the traffic and workers "
                           "too few. Give --sampled SHARE, or an access log."
                         : "That every trace was kept. If not, give --sampled SHARE, or an access "
                           "log.";
    }
    if (system->sampled < 1 && recording->trace_count < SMALL_SAMPLE && !incidents_count(system)) {
        *(*next)++ = "That there was no incident. So small a sample shows only a long or a severe "
                     "one.";
    }
    if (recording->spans->kept < 1) {
        *(*next)++ = arena_printf(
            arena,
            "That %s of the files' traces stand for them all. Their %s are too many to keep, "
            "so every count here is of that even sample.",
            notation_value(UNIT_SHARE, recording->spans->kept, arena),
            notation_counted((double)recording->spans->read, "span", arena));
    }
}

const char **doubts_guesses(const struct system *system, struct arena *arena) {
    const char **sentences = ARENA_NEW(arena, const char *, MOST_SENTENCES);
    const char **next = sentences;
    struct doubted_names never = {0};
    struct doubted_names estimated = {0};
    struct doubted_names raised = {0};
    for (int i = 0; i < system->service_count; i++) {
        const struct fitted_service *service = &system->services[i];
        if (service->basis < BASIS_SEEN) {
            struct doubted_names *unknown = service->basis == BASIS_ESTIMATED ? &estimated : &never;
            add_name(service->raised ? &raised : unknown, service->name, arena);
        }
    }
    say_of_sample(&next, system, estimated.count + raised.count > 0, arena);
    say(&next, never, "The workers of ",
        system->sampled < 1
            ? ", where the sample shows no queue. They are set high, which is too kind to more "
              "traffic; "
              "fewest_workers is the other end. Give them with --workers SERVICE=N."
            : ", where no request was seen to wait. Give them with --workers SERVICE=N.",
        arena);
    say(&next, estimated, "The workers of ",
        ", which are estimated from the waits. Give them with --workers SERVICE=N.", arena);
    say(&next, raised, "The workers of ",
        ", which were raised until the model no longer collapsed. Give them with --workers "
        "SERVICE=N.",
        arena);
    say_of_targets(&next, system, arena);
    return sentences;
}

const char **doubts_flaws(const struct system *system, struct arena *arena) {
    static const char *const words[FLAW_COUNT][2] = {
        [FLAW_NO_TIME] = {"Spans without a start or a duration", "They are left out."},
        [FLAW_MISSPELLED] = {"Spans whose kind or status is no known word",
                             "They are read as if they had none."},
        [FLAW_NO_PARENT] = {"Spans whose parent is missing",
                            "Their requests still count, and as traffic where they are many."},
        [FLAW_NO_CALLEE] = {"Answered calls whose callee's span is missing",
                            "They go where like calls went."},
        [FLAW_REPEATED] = {"Spans that came twice", "They count once."},
        [FLAW_SHARED_ID] = {"Spans that share their id with another",
                            "Their children go to the last of them."},
        [FLAW_PARENT_LOOP] = {"Spans whose parents lead round in a circle", "They are left out."},
        [FLAW_SKEW] = {"Requests by a skewed clock",
                       "A server that is steadily off is set by its callers."},
        [FLAW_CYCLE] = {"Calls that close a cycle between routes",
                        "They go to a provider whose name ends in _again."},
        [FLAW_STRAY] = {"Calls beyond the 63 commonest targets of a route",
                        "Their time counts as work."},
    };
    const struct recording *recording = system->recording;
    const char **sentences = ARENA_NEW(arena, const char *, MOST_SENTENCES);
    const char **next = sentences;
    for (int flaw = 0; flaw < FLAW_COUNT; flaw++) {
        struct doubted_names names = {0};
        for (int i = 0; i < pairs_count(&recording->flaws); i++) {
            const struct pair *found = pairs_at(&recording->flaws, i);
            if (found->first == flaw) {
                add_name(&names,
                         arena_printf(arena, "%s in %s",
                                      notation_value(UNIT_COUNT, found->count, arena),
                                      spans_text(recording->spans, found->second)),
                         arena);
            }
        }
        const char *example =
            flaw == FLAW_MISSPELLED
                ? arena_printf(arena, ", such as %s",
                               spans_text(recording->spans, recording->spans->misspelling))
                : "";
        say(&next, names, arena_printf(arena, "%s%s: ", words[flaw][0], example),
            arena_printf(arena, ". %s", words[flaw][1]), arena);
    }
    if (system->unmatched) {
        *next = arena_printf(
            arena, "Requests in the access log whose route no trace has: %s. They are left out.",
            notation_value(UNIT_COUNT, system->unmatched, arena));
    }
    return sentences;
}

const char *doubts_fault_name(int number, struct arena *arena) {
    return number ? arena_printf(arena, "incident_%d", number + 1) : "incident";
}

static void append_fault_ends(GString *text, const char *thing, struct fitted_faults faults,
                              int side, struct arena *arena) {
    for (int i = 0; i < faults.count && text->len < LONGEST_CONDITION; i++) {
        struct fitted_fault end =
            fault_shifted(fault_shifted(faults.items[i], faults.items[i].shift), side * PLAUSIBLE);
        const char *path =
            arena_printf(arena, "    %s.faults.%s", thing, doubts_fault_name(i, arena));
        if (end.effects & FAULT_HANG) {
            g_string_append_printf(text, "%s.hang: %s\n", path,
                                   yaml_share(end.behaviour.hang, arena));
        }
        if (end.effects & FAULT_ERRORS) {
            g_string_append_printf(text, "%s.errors: %s\n", path,
                                   yaml_share(end.behaviour.errors, arena));
        }
        if (end.effects & FAULT_LATENCY) {
            g_string_append_printf(text, "%s.latency: %s\n", path,
                                   yaml_law(&end.behaviour.latency, arena));
        }
        if (end.effects & FAULT_SLOW) {
            g_string_append_printf(text, "%s.slow: %g\n", path, end.slow);
        }
    }
}

static void append_condition(GString *text, const char *name, const char *comment, GString *paths) {
    if (paths->len > 0) {
        yaml_line(text, 2, name, comment);
        g_string_append(text, paths->str);
    }
    g_string_truncate(paths, 0);
}

void doubts_append_conditions(GString *text, const struct system *system, struct arena *arena) {
    g_autoptr(GString) conditions = g_string_new(NULL);
    g_autoptr(GString) paths = g_string_new(NULL);
    for (int side = -1; side <= 1; side += 2) {
        for (int i = 0; i < system->service_count; i++) {
            append_fault_ends(paths, system->services[i].name, system->services[i].faults, side,
                              arena);
        }
        for (int i = 0; i < system->target_count; i++) {
            append_fault_ends(paths, system->targets[i].name, system->targets[i].faults, side,
                              arena);
        }
        append_condition(
            conditions, side < 0 ? "milder:" : "harsher:",
            side < 0 ? "the low end of the incident's 95% interval" : "and its high end", paths);
    }
    for (int i = 0; i < system->service_count && !system->too_brief; i++) {
        const struct fitted_service *service = &system->services[i];
        bool bounded = service->basis == BASIS_ESTIMATED ||
                       (service->basis == BASIS_GUESSED && !service->raised);
        if (bounded && service->fewest < service->workers) {
            g_string_append_printf(paths, "    %s.workers: %d\n", service->name, service->fewest);
        }
    }
    append_condition(conditions,
                     "fewest_workers:", "that the traces allow; drop those that you know", paths);
    if (conditions->len > 0) {
        g_string_append_printf(
            text,
            "\n# One recording leaves these open. A check must pass under each.\nconditions:\n%s",
            conditions->str);
    }
}
