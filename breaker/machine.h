/* What a library's state machine provides to the core, and what all of them share. Files in this
 * folder include one another by bare name, so that it builds on its own. */
#ifndef BREAKER_MACHINE_H
#define BREAKER_MACHINE_H

#include "halfopen.h"
#include "window.h"

/* The first member of each machine's own struct. */
struct halfopen_breaker {
    enum halfopen_state state;
    halfopen_time now;         /* never goes back, and leaves room to add a few settings */
    halfopen_time next_change; /* when to call `wake` */
    uint64_t generation;       /* from 1, and new with each transition */
    halfopen_time entered_at;  /* the time of the latest transition, or of creation */
    halfopen_time cooldown;    /* of the latest opening */
    halfopen_time cooled_at;   /* the first instant at which an open circuit admits a call */
    int64_t probes;            /* admitted since the latest transition */
    struct counts trials;      /* results that count towards this half-open period's verdict */
    struct halfopen_config config;
};

/* The generation of a permit that bypassed a circuit that was not closed. */
enum { GENERATION_BYPASSED = 0 };

struct call_result {
    const struct halfopen_permit *permit;
    enum halfopen_outcome outcome;
    halfopen_time duration;
};

/* Each function finds the time in `breaker->now`, with everything due before it already done. */
struct machine {
    const char *name;
    struct halfopen_config defaults;
    struct halfopen_problem (*check)(const struct halfopen_config *config);
    halfopen_time (*window_time)(const struct halfopen_config *config);
    size_t (*size)(const struct halfopen_config *config);
    bool (*ask)(struct halfopen_breaker *breaker, struct halfopen_permit *permit,
                struct halfopen_changes *changes);
    void (*report)(struct halfopen_breaker *breaker, const struct call_result *result,
                   struct halfopen_changes *changes);

    /* The rest may be null. */
    void (*init)(struct halfopen_breaker *breaker); /* the machine's own bytes start as 0 */
    /* Only for a machine that counts calls as they start. The others' closed circuits admit a call
     * without `ask`. */
    void (*bypass)(struct halfopen_breaker *breaker, struct halfopen_permit *permit);
    /* `next_change` has come, on the way to `until`. */
    void (*wake)(struct halfopen_breaker *breaker, halfopen_time until,
                 struct halfopen_changes *changes);
    halfopen_time (*retry_at)(const struct halfopen_breaker *breaker);
    /* Only where `report` takes an ignored call for a success. */
    void (*cancel)(struct halfopen_breaker *breaker, const struct halfopen_permit *permit);
};

/* Not exported from the shared library; the prefix keeps them apart in a static link. */
#pragma GCC visibility push(hidden)

extern const struct machine halfopen_machine_own, halfopen_machine_resilience4j,
    halfopen_machine_polly, halfopen_machine_gobreaker, halfopen_machine_semian,
    halfopen_machine_ganesha, halfopen_machine_laravel, halfopen_machine_opossum,
    halfopen_machine_cockatiel;

/* The only place where the state changes. Cancels the timer and empties `probes` and `trials`. */
void halfopen_machine_move(struct halfopen_breaker *breaker, enum halfopen_state to,
                           struct halfopen_reason reason, struct halfopen_changes *changes);

#pragma GCC visibility pop

static inline halfopen_time machine_shorter(halfopen_time a, halfopen_time b) {
    return a < b ? a : b;
}

static inline halfopen_time machine_whole_second(halfopen_time time) {
    return time - time % HALFOPEN_SECOND;
}

static inline halfopen_time machine_scale(halfopen_time length, double factor) {
    double scaled = (double)length * factor + 0.5;
    return scaled < (double)HALFOPEN_LONGEST ? (halfopen_time)scaled : HALFOPEN_LONGEST;
}

/* The cool-down for an opening now: `first`, or after a half-open period the last one grown. */
static inline halfopen_time machine_next_cooldown(const struct halfopen_breaker *breaker,
                                                  halfopen_time first, double multiplier,
                                                  halfopen_time cap) {
    bool again = breaker->state == HALFOPEN_HALF_OPEN;
    return machine_shorter(again ? machine_scale(breaker->cooldown, multiplier) : first, cap);
}

static inline void machine_open(struct halfopen_breaker *breaker, halfopen_time cooldown,
                                struct halfopen_reason reason, struct halfopen_changes *changes) {
    halfopen_machine_move(breaker, HALFOPEN_OPEN, reason, changes);
    breaker->cooldown = cooldown;
    breaker->cooled_at = breaker->now + cooldown;
}

static inline void machine_half_open(struct halfopen_breaker *breaker,
                                     struct halfopen_changes *changes) {
    struct halfopen_reason reason = {.cause = HALFOPEN_CAUSE_COOLED, .time = breaker->cooldown};
    halfopen_machine_move(breaker, HALFOPEN_HALF_OPEN, reason, changes);
}

/* The usual admission: all while closed, none while cooling, then `places` probes. */
static inline bool machine_admit(struct halfopen_breaker *breaker, int64_t places,
                                 struct halfopen_permit *permit, struct halfopen_changes *changes) {
    if (breaker->state == HALFOPEN_CLOSED) {
        return true;
    }
    if (breaker->state == HALFOPEN_OPEN) {
        if (breaker->now < breaker->cooled_at) {
            return false;
        }
        machine_half_open(breaker, changes);
    }
    permit->probe = breaker->probes < places;
    breaker->probes += permit->probe;
    return permit->probe;
}

static inline void machine_give_back(struct halfopen_breaker *breaker,
                                     const struct halfopen_permit *permit) {
    breaker->probes -= permit->probe && permit->generation == breaker->generation;
}

/* True if the call was admitted before the latest transition. */
static inline bool machine_late(const struct halfopen_breaker *breaker,
                                const struct call_result *result) {
    return result->permit->generation != breaker->generation;
}

/* The reason, when a single result ends a half-open period. */
static inline struct halfopen_reason machine_verdict(const struct halfopen_breaker *breaker,
                                                     const struct call_result *result,
                                                     bool failed) {
    bool late = machine_late(breaker, result);
    if (failed) {
        return (struct halfopen_reason){.cause = late ? HALFOPEN_CAUSE_LATE_FAILURE
                                                      : HALFOPEN_CAUSE_PROBE_FAILED};
    }
    return late ? (struct halfopen_reason){.cause = HALFOPEN_CAUSE_LATE_SUCCESS}
                : (struct halfopen_reason){HALFOPEN_CAUSE_PROBES_PASSED, 1, 1, 0};
}

static inline struct halfopen_reason machine_probes_passed(const struct halfopen_breaker *breaker) {
    struct counts trials = breaker->trials;
    return (struct halfopen_reason){HALFOPEN_CAUSE_PROBES_PASSED, trials.calls - trials.failures,
                                    trials.calls, 0};
}

static inline struct halfopen_reason machine_failure_rate(struct counts counts,
                                                          halfopen_time time) {
    return (struct halfopen_reason){HALFOPEN_CAUSE_FAILURE_RATE, counts.failures, counts.calls,
                                    time};
}

/* Dividing, unlike multiplying the share, keeps an exact tie such as 3 of 10 at 0.3 a tie. */
static inline double machine_failure_share(struct counts counts) {
    return (double)counts.failures / (double)counts.calls;
}

#endif
