#include "lab/traces/system_yaml.h"

#include <string.h>

#include "lab/figures/notation.h"
#include "lab/import/log_reader.h"
#include "lab/spec/quantity.h"
#include "lab/traces/doubts.h"
#include "lab/traces/incidents.h"
#include "lab/traces/steps_yaml.h"

enum { WIDTH = 100 };

struct system_writer {
    GString *text;
    const struct system *system;
    struct arena *arena;
};

static void add_entry(const struct system_writer *writer, int indent, const char *key,
                      const char *value, const char *comment) {
    yaml_line(writer->text, indent,
              arena_printf(writer->arena, "%s:%s%s", key, *value ? " " : "", value), comment);
}

/* A span's words could end a comment with any of Unicode's line breaks. */
static const char *harmless(const char *text, struct arena *arena) {
    g_autoptr(GString) kept = g_string_new(NULL);
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar letter = g_utf8_get_char(text);
        g_string_append_unichar(
            kept, g_unichar_isgraph(letter) && !g_unichar_isspace(letter) ? letter : ' ');
    }
    return arena_string(arena, kept->str);
}

static void add_sentences(const struct system_writer *writer, const char *title,
                          const char **sentences) {
    g_string_append_printf(writer->text, "%s%s%s", *sentences ? "#\n# " : "",
                           *sentences ? title : "", *sentences ? "\n" : "");
    for (; *sentences; sentences++) {
        g_auto(GStrv) words = g_strsplit(harmless(*sentences, writer->arena), " ", -1);
        size_t line = writer->text->len;
        g_string_append(writer->text, "# -");
        for (char **word = words; *word; word++) {
            if (writer->text->len - line + strlen(*word) >= WIDTH) {
                line = writer->text->len + 1;
                g_string_append(writer->text, "\n#  ");
            }
            g_string_append_printf(writer->text, " %s", *word);
        }
        g_string_append_c(writer->text, '\n');
    }
}

static void add_head(const struct system_writer *writer) {
    const struct system *system = writer->system;
    struct arena *arena = writer->arena;
    char date[LOG_DATE_SIZE];
    const struct call_log dates = {.dated = true};
    g_string_append_printf(
        writer->text, "# Fitted by halfopen to %s%s. Times count from %s.\n",
        notation_counted(system->recording->trace_count, "trace", arena),
        system->sampled < 1 ? arena_printf(arena, ", %s of all", yaml_share(system->sampled, arena))
                            : "",
        call_log_date(&dates, system->recording->zero, date));
    add_sentences(writer, "These are guesses:", doubts_guesses(system, arena));
    add_sentences(writer, "Some traces were broken:", doubts_flaws(system, arena));
    g_string_append_printf(writer->text, "name: %s and what it calls, as traced\n",
                           system->services[0].name);
    add_entry(writer, 0, "duration", format_time(system->duration, arena),
              system->too_brief ? "a guess" : NULL);
}

static void add_faults(const struct system_writer *writer, struct fitted_faults faults) {
    struct arena *arena = writer->arena;
    g_string_append(writer->text, faults.count ? "    faults:\n" : "");
    for (int i = 0; i < faults.count; i++) {
        const struct fitted_fault shifted = fault_shifted(faults.items[i], faults.items[i].shift);
        const struct fitted_fault *fault = &shifted;
        add_entry(writer, 6, "- name", doubts_fault_name(i, arena),
                  arena_printf(arena, "from %s%s", notation_counted(fault->calls, "call", arena),
                               fault->shift != 0 ? ", and how the requests fared" : ""));
        add_entry(writer, 8, "at", format_time(fault->at, arena), NULL);
        add_entry(writer, 8, "lasts", format_time(fault->lasts, arena), NULL);
        if (fault->effects & FAULT_LATENCY) {
            add_entry(writer, 8, "latency", yaml_law(&fault->behaviour.latency, arena), NULL);
        }
        if (fault->effects & FAULT_HANG) {
            add_entry(writer, 8, "hang", yaml_share(fault->behaviour.hang, arena), NULL);
        }
        if (fault->effects & FAULT_ERRORS) {
            add_entry(writer, 8, "errors", yaml_share(fault->behaviour.errors, arena), NULL);
        }
        if (fault->effects & FAULT_SLOW) {
            add_entry(writer, 8, "slow", arena_printf(arena, "%g", fault->slow), NULL);
        }
    }
}

static const char *workers_comment(const struct system *system,
                                   const struct fitted_service *service, struct arena *arena) {
    if (service->raised) {
        return "a guess: with fewer, the model collapsed where the recording did not";
    }
    switch (service->basis) {
    case BASIS_GIVEN:
        return "as given";
    case BASIS_SEEN:
        return arena_printf(arena, "%s waited for one",
                            notation_counted(service->waited, "request", arena));
    case BASIS_ESTIMATED:
        if (service->faint) {
            return arena_printf(arena,
                                "a guess: the sample hints at a queue, and allows %d or more",
                                service->fewest);
        }
        if (service->fewest == service->most) {
            return "a guess: with so many, requests wait as they did";
        }
        return arena_printf(arena, "a guess: with %d to %d, requests wait as they did",
                            service->fewest, service->most);
    case BASIS_GUESSED:
        break;
    }
    return arena_printf(arena,
                        system->sampled < 1
                            ? "a guess: the sample shows no queue, but allows as few as %d"
                            : "a guess: no request was seen to wait, with up to %d at once",
                        service->fewest);
}

static void add_pool(const struct system_writer *writer, const struct fitted_service *service) {
    add_entry(writer, 2, service->name, "", NULL);
    if (service->servers > 1) {
        add_entry(writer, 4, "servers", arena_printf(writer->arena, "%d", service->servers), NULL);
    }
    add_entry(writer, 4, "workers", arena_printf(writer->arena, "%d", service->workers),
              workers_comment(writer->system, service, writer->arena));
    add_faults(writer, service->faults);
}

static void add_policy(const struct system_writer *writer, const struct target *target) {
    struct arena *arena = writer->arena;
    const struct fitted_policy *policy = &target->policy;
    if (policy->timeout) {
        add_entry(writer, 4, "timeout", format_time(policy->timeout, arena),
                  yaml_timeout_comment(policy, arena));
    }
    if (policy->retry.attempts > 1) {
        add_entry(writer, 4, "retry", yaml_retry(&policy->retry, arena),
                  arena_printf(arena, "from %s%s",
                               notation_counted(policy->retry.retries, "call", arena),
                               policy->retry.exhausted ? "" : "; the attempts are a guess"));
    }
    if (target->cooldown) {
        add_entry(writer, 4, "breaker",
                  arena_printf(arena, "{failure_rate: %s, min_calls: 10, cooldown: %s}",
                               yaml_share(target->trips_at, arena),
                               format_time(target->cooldown, arena)),
                  "a guess");
    }
}

static void add_rates(const struct system_writer *writer, const struct target *route) {
    struct arena *arena = writer->arena;
    if (route->rate_count > 1) {
        add_entry(writer, 4, "rate", "", NULL);
    }
    for (int i = 0; i < route->rate_count; i++) {
        const char *rate =
            format_quantity((struct quantity){QUANTITY_RATE, route->rates[i].rate}, 3, arena);
        if (route->rate_count == 1) {
            add_entry(writer, 4, "rate", rate, writer->system->too_brief ? "a guess" : NULL);
        } else {
            add_entry(writer, 6, format_time(route->rates[i].from, arena), rate, NULL);
        }
    }
}

static void add_target(const struct system_writer *writer, const struct target *target) {
    struct arena *arena = writer->arena;
    bool is_route = target->service != NOWHERE;
    add_entry(
        writer, 2, target->name, "",
        arena_printf(arena, "%s, from %s", harmless(target->label, arena),
                     notation_counted(target->seen.count, is_route ? "request" : "call", arena)));
    if (is_route) {
        add_entry(writer, 4, "pool", writer->system->services[target->service].name, NULL);
        add_rates(writer, target);
        add_policy(writer, target);
        add_entry(writer, 4, "steps", "", NULL);
        yaml_steps(writer->text, 6, target->steps, writer->system, arena);
        return;
    }
    add_entry(writer, 4, "latency", yaml_law(&target->behaviour.latency, arena), NULL);
    if (target->behaviour.hang > 0) {
        add_entry(writer, 4, "hang", yaml_share(target->behaviour.hang, arena), NULL);
    }
    if (target->behaviour.errors > 0) {
        add_entry(writer, 4, "errors", yaml_share(target->behaviour.errors, arena), NULL);
    }
    add_faults(writer, target->faults);
    add_policy(writer, target);
}

const char *system_yaml(const struct system *system, struct arena *arena) {
    g_autoptr(GString) text = g_string_new(NULL);
    const struct system_writer writer = {text, system, arena};
    add_head(&writer);
    g_string_append(text, "\npools:\n");
    for (int i = 0; i < system->service_count; i++) {
        add_pool(&writer, &system->services[i]);
    }
    for (int i = 0, written = 0; i < system->target_count; i++) {
        if (system->targets[i].service == NOWHERE) {
            g_string_append(text, written++ ? "" : "\nproviders:\n");
            add_target(&writer, &system->targets[i]);
        }
    }
    g_string_append(text, "\nflows:\n");
    for (int service = 0; service < system->service_count; service++) {
        for (int i = 0; i < system->target_count; i++) {
            if (system->targets[i].service == service) {
                add_target(&writer, &system->targets[i]);
            }
        }
    }
    doubts_append_conditions(text, system, arena);
    return arena_string(arena, text->str);
}
