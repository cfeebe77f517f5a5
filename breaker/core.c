/* The public functions: they keep time, run timers and hand the rest to a library's machine. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "machine.h"

/* A few settings can be added to any time up to this without overflow. */
#define LATEST (HALFOPEN_NEVER - 4 * HALFOPEN_LONGEST)

static const struct machine *const machines[HALFOPEN_LIBRARIES] = {
    [HALFOPEN_OWN] = &halfopen_machine_own,
    [HALFOPEN_RESILIENCE4J] = &halfopen_machine_resilience4j,
    [HALFOPEN_POLLY] = &halfopen_machine_polly,
    [HALFOPEN_GOBREAKER] = &halfopen_machine_gobreaker,
    [HALFOPEN_SEMIAN] = &halfopen_machine_semian,
    [HALFOPEN_GANESHA] = &halfopen_machine_ganesha,
    [HALFOPEN_LARAVEL] = &halfopen_machine_laravel,
    [HALFOPEN_OPOSSUM] = &halfopen_machine_opossum,
    [HALFOPEN_COCKATIEL] = &halfopen_machine_cockatiel,
};

static const struct machine *machine_for(enum halfopen_library library) {
    assert((unsigned)library < HALFOPEN_LIBRARIES);
    return machines[library];
}

const char *halfopen_library_name(enum halfopen_library library) {
    return machine_for(library)->name;
}

struct halfopen_config halfopen_defaults(enum halfopen_library library) {
    struct halfopen_config config = machine_for(library)->defaults;
    config.library = library;
    return config;
}

struct halfopen_problem halfopen_check(const struct halfopen_config *config) {
    if ((unsigned)config->library >= HALFOPEN_LIBRARIES) {
        return (struct halfopen_problem){"library", "is none of its choices"};
    }
    return machine_for(config->library)->check(config);
}

halfopen_time halfopen_window_time(const struct halfopen_config *config) {
    return machine_for(config->library)->window_time(config);
}

size_t halfopen_size(const struct halfopen_config *config) {
    return machine_for(config->library)->size(config);
}

static halfopen_time steady(const struct halfopen_breaker *breaker, halfopen_time now) {
    return now < breaker->now ? breaker->now : machine_shorter(now, LATEST);
}

struct halfopen_breaker *halfopen_init(void *memory, const struct halfopen_config *config,
                                       halfopen_time now) {
    assert(!halfopen_check(config).key);
    struct halfopen_breaker *breaker = memset(memory, 0, halfopen_size(config));
    breaker->config = *config;
    breaker->now = breaker->entered_at = steady(breaker, now);
    breaker->next_change = HALFOPEN_NEVER;
    breaker->generation = GENERATION_BYPASSED + 1;
    if (machine_for(config->library)->init) {
        machine_for(config->library)->init(breaker);
    }
    return breaker;
}

struct halfopen_breaker *halfopen_create(const struct halfopen_config *config, halfopen_time now) {
    void *memory = halfopen_check(config).key ? NULL : malloc(halfopen_size(config));
    return memory ? halfopen_init(memory, config, now) : NULL;
}

void halfopen_destroy(struct halfopen_breaker *breaker) {
    free(breaker);
}

/* There are only three states, so a full list holds a round trip. This removes the latest. */
static void drop_round_trip(struct halfopen_changes *changes) {
    struct halfopen_transition *list = changes->transitions;
    for (int last = changes->count - 1; last > 0; last--) {
        for (int first = last - 1; first >= 0; first--) {
            if (list[first].from == list[last].to) {
                memmove(&list[first], &list[last + 1], (changes->count - last - 1) * sizeof *list);
                changes->count -= last - first + 1;
                return;
            }
        }
    }
}

void halfopen_machine_move(struct halfopen_breaker *breaker, enum halfopen_state to,
                           struct halfopen_reason reason, struct halfopen_changes *changes) {
    assert(to != breaker->state);
    if (changes->count == HALFOPEN_MOST_CHANGES) {
        drop_round_trip(changes);
    }
    changes->transitions[changes->count++] =
        (struct halfopen_transition){breaker->now, breaker->state, to, reason};
    breaker->state = to;
    breaker->generation++;
    breaker->entered_at = breaker->now;
    breaker->next_change = HALFOPEN_NEVER;
    breaker->probes = 0;
    breaker->trials = (struct counts){0};
}

/* Brings the breaker up to `now`, and returns its machine. */
static inline const struct machine *catch_up(struct halfopen_breaker *breaker, halfopen_time now,
                                             struct halfopen_changes *changes) {
    const struct machine *machine = machines[breaker->config.library];
    now = steady(breaker, now);
    changes->count = 0;
    while (breaker->next_change <= now) {
        breaker->now = breaker->next_change;
        machine->wake(breaker, now, changes);
    }
    breaker->now = now;
    return machine;
}

void halfopen_advance(struct halfopen_breaker *breaker, halfopen_time now,
                      struct halfopen_changes *changes) {
    catch_up(breaker, now, changes);
}

/* Out of line, so that the common case in halfopen_ask saves no registers. */
__attribute__((noinline)) static bool ask_machine(struct halfopen_breaker *breaker,
                                                  halfopen_time now, halfopen_time timeout,
                                                  struct halfopen_permit *permit,
                                                  struct halfopen_changes *changes) {
    const struct machine *machine = catch_up(breaker, now, changes);
    *permit = (struct halfopen_permit){.asked_at = breaker->now, .timeout = timeout};
    bool allowed = machine->ask(breaker, permit, changes);
    permit->generation = breaker->generation;
    return allowed;
}

bool halfopen_ask(struct halfopen_breaker *breaker, halfopen_time now, halfopen_time timeout,
                  struct halfopen_permit *permit, struct halfopen_changes *changes) {
    now = steady(breaker, now);
    if (breaker->state != HALFOPEN_CLOSED || breaker->next_change <= now ||
        machines[breaker->config.library]->bypass) {
        return ask_machine(breaker, now, timeout, permit, changes);
    }
    breaker->now = now;
    changes->count = 0;
    *permit = (struct halfopen_permit){now, timeout, breaker->generation, 0, false};
    return true;
}

void halfopen_bypass(struct halfopen_breaker *breaker, halfopen_time now, halfopen_time timeout,
                     struct halfopen_permit *permit, struct halfopen_changes *changes) {
    const struct machine *machine = catch_up(breaker, now, changes);
    *permit = (struct halfopen_permit){.asked_at = breaker->now, .timeout = timeout};
    if (machine->bypass) {
        machine->bypass(breaker, permit);
    }
    bool closed = breaker->state == HALFOPEN_CLOSED;
    permit->generation = closed ? breaker->generation : GENERATION_BYPASSED;
}

void halfopen_report(struct halfopen_breaker *breaker, halfopen_time now,
                     const struct halfopen_permit *permit, enum halfopen_outcome outcome,
                     halfopen_time duration, struct halfopen_changes *changes) {
    const struct machine *machine = catch_up(breaker, now, changes);
    if (outcome == HALFOPEN_CANCELLED && machine->cancel) {
        machine->cancel(breaker, permit);
        return;
    }
    outcome = outcome == HALFOPEN_CANCELLED ? HALFOPEN_IGNORED : outcome;
    machine->report(breaker, &(struct call_result){permit, outcome, duration}, changes);
}

struct halfopen_status halfopen_peek(const struct halfopen_breaker *breaker, halfopen_time now) {
    struct halfopen_status status = {.state = breaker->state, .next_change = breaker->next_change};
    if (breaker->state == HALFOPEN_OPEN && steady(breaker, now) < breaker->cooled_at) {
        const struct machine *machine = machines[breaker->config.library];
        status.cooling = true;
        status.cooled_at = breaker->cooled_at;
        status.retry_at = machine->retry_at ? machine->retry_at(breaker) : breaker->cooled_at;
    }
    return status;
}
