#include "lab/diagnose/explain.h"

#include "lab/diagnose/trip_rule.h"

/* A cause, taken apart. */
struct clue {
    struct review *review;
    int index;
    const struct thing *thing;
    const struct site *site;   /* or null */
    const struct fault *fault; /* of the thing or its pool, if the miss met one */
    const char *fault_path;
};

const char *fault_path(struct review *review, int thing, int fault) {
    const char *name = review->scenario->things[thing].faults[fault].name;
    return review_path(review, thing,
                       name ? arena_printf(&review->arena, "faults.%s", name)
                            : arena_printf(&review->arena, "faults.%d", fault));
}

static struct explanation says(const struct clue *clue, const char *before, const char *after,
                               const char *key) {
    return (struct explanation){
        arena_printf(&clue->review->arena, "%s%s%s", before, clue->thing->name, after),
        .setting = key ? review_path(clue->review, clue->index, key) : clue->thing->name};
}

/* The fault has decided it instead, if it has one of these effects. */
static struct explanation or_fault(const struct clue *clue, unsigned effects,
                                   struct explanation usual) {
    usual.setting =
        clue->fault && (clue->fault->effects & effects) ? clue->fault_path : usual.setting;
    return usual;
}

static struct explanation set_at(const char *setting, struct explanation explanation) {
    explanation.setting = setting ? setting : explanation.setting;
    return explanation;
}

static const char *first_pool_path(const struct clue *clue, const char *key) {
    for (int i = 0; i < clue->review->scenario->thing_count; i++) {
        if (pool_runs(clue->review->scenario, i, clue->index)) {
            return review_path(clue->review, i, key);
        }
    }
    return NULL;
}

static struct explanation of_queue(const struct clue *clue) {
    const struct call_policy *policy = &clue->thing->policy;
    if (clue->thing->kind == THING_LOCK) {
        return says(clue, "waiting for the lock ", "", "wait");
    }
    if (clue->thing->kind == THING_LIMIT) {
        return says(clue, "waiting for the limit ", "", clue->thing->limit.per ? "max" : "rate");
    }
    if (clue->thing->kind == THING_CACHE) {
        return says(clue, "waiting for another to fill ", "", "coalesce");
    }
    return policy->bulkhead.wait > 0 || !policy->breaker
               ? says(clue, "waiting for a slot of ", "'s bulkhead", "bulkhead")
               : says(clue, "waiting for the probes of ", "'s circuit", "breaker");
}

static struct explanation of_circuit(const struct clue *clue, bool is_probing) {
    const struct breaker *breaker = clue->thing->policy.breaker;
    const char *key = breaker ? trip_rule_of(&breaker->config).needed_key : NULL;
    if (breaker && trip_rule_of(&breaker->config).kind == TRIP_RATE) {
        key = trip_rule_of(&breaker->config).share_key;
    }
    return says(clue, "refused by ", is_probing ? "'s half-open circuit" : "'s circuit",
                key && !is_probing ? arena_printf(&clue->review->arena, "breaker.%s", key)
                                   : "breaker");
}

static struct explanation of_refusal(const struct clue *clue, enum refusal by) {
    switch (by) {
    case REFUSED_BY_OPEN_CIRCUIT:
    case REFUSED_BY_HALF_OPEN_CIRCUIT:
        return of_circuit(clue, by == REFUSED_BY_HALF_OPEN_CIRCUIT);
    case REFUSED_BY_STORE_DOWN:
        return says(clue, "refused by ", "'s breaker, whose store was down", "store_down");
    case REFUSED_BY_BULKHEAD:
        return says(clue, "refused by ", "'s bulkhead", "bulkhead");
    case REFUSED_BY_BACKLOG:
        return says(clue, "turned away by ", "'s full backlog", "backlog");
    case REFUSED_BY_BACKLOG_WAIT:
        return says(clue, "turned away after waiting in ", "'s backlog", "backlog_wait");
    case REFUSED_BY_LIMIT:
        if (clue->thing->kind != THING_LIMIT) {
            return says(clue, "refused by ", "'s rate limit", "rate_limit.max");
        }
        return says(clue, "refused by the limit ", "", clue->thing->limit.per ? "max" : "rate");
    case REFUSED_BY_LOCK:
        return says(clue, "refused by the lock ", "", "wait");
    default:
        return says(clue, "refused at ", "", NULL);
    }
}

/* `number` is that of its kind, from 1; or 0. */
static struct explanation of_error(const struct clue *clue, int number) {
    const struct thing *thing = clue->thing;
    unsigned kind = number ? 1U << (ERROR_KIND_SHIFT + number - 1) : 0;
    bool is_provider = thing->kind == THING_PROVIDER;
    if (is_provider && kind == FAILURE_OVERLOADED &&
        (thing->capacity.backlog != UNLIMITED || thing->capacity.has_backlog_wait)) {
        return of_refusal(clue, thing->capacity.backlog != UNLIMITED ? REFUSED_BY_BACKLOG
                                                                     : REFUSED_BY_BACKLOG_WAIT);
    }
    if (is_provider && kind == FAILURE_THROTTLED && thing->provider.has_limit) {
        return says(clue, "throttled by ", "", "limit");
    }
    if (kind == FAILURE_DOWN) {
        const char *key = is_provider && thing->capacity.ejection ? "eject" : NULL;
        return or_fault(clue, ~0U, says(clue, "failed as no server of ", " was available", key));
    }
    const struct error_kinds *kinds = thing->error_kinds;
    const char *named = number && kinds && number <= kinds->count
                            ? arena_printf(&clue->review->arena, " (%s)", kinds->names[number - 1])
                            : "";
    return or_fault(clue, FAULT_ERRORS,
                    says(clue, "failed by an error from ", named, is_provider ? "errors" : NULL));
}

static struct explanation of_kind(const struct clue *clue, enum cause_kind kind) {
    const struct scenario *scenario = clue->review->scenario;
    struct arena *arena = &clue->review->arena;
    const struct site *call = clue->site && clue->site->step->kind == STEP_CALL ? clue->site : NULL;
    const char *step = clue->site ? clue->site->path : NULL;
    bool is_provider = clue->thing->kind == THING_PROVIDER;
    switch (kind) {
    case CAUSE_ANSWER:
        return or_fault(clue, FAULT_LATENCY | FAULT_SLOW,
                        says(clue, "waiting for ", "'s answer", is_provider ? "latency" : NULL));
    case CAUSE_HANG:
        return or_fault(clue, ~(unsigned)(FAULT_ERRORS | FAULT_LATENCY),
                        says(clue, "waiting for a hung call to ", "", is_provider ? "hang" : NULL));
    case CAUSE_WORKER:
        return clue->thing->kind == THING_JOB
                   ? set_at(first_pool_path(clue, "workers"),
                            says(clue, "waiting for a worker to pick up ", "", "queue"))
                   : or_fault(clue, FAULT_WORKERS,
                              says(clue, "waiting for a worker of ", "", "workers"));
    case CAUSE_CORES:
        return says(clue, "computing on the crowded cores of ", "", "cores");
    case CAUSE_QUEUE:
        return of_queue(clue);
    case CAUSE_BACKOFF:
        return set_at(call ? site_retry_path(scenario, call, arena) : NULL,
                      says(clue, "waiting to retry ", "", "retry"));
    case CAUSE_RESERVED:
        return set_at(first_pool_path(clue, "retry_after"),
                      says(clue, "waiting for the killed ", " to be handed out again", "timeout"));
    case CAUSE_TIMEOUT:
        return set_at(call ? site_timeout_path(scenario, call, arena) : NULL,
                      says(clue, "timed out at ", "", "timeout"));
    case CAUSE_DEADLINE:
        return says(clue, "out of time for all attempts at ", "", "total_timeout");
    case CAUSE_END:
        return set_at(step, says(clue, "ended by a step of ", "", NULL));
    case CAUSE_RERUN:
        return set_at(first_pool_path(clue, "retry_after"),
                      says(clue, "handed out again while ", " still ran", NULL));
    case CAUSE_LEFT_LOCK:
        return says(clue, "kept out of the lock ", ", which its holder had left locked", "expires");
    case CAUSE_KILLED:
        return says(clue, "killed at the timeout of ", "", "timeout");
    default:
        return or_fault(clue, FAULT_SLOW, set_at(step, says(clue, "working in ", "", NULL)));
    }
}

struct explanation cause_explain(struct review *review, struct note_key key) {
    const struct scenario *scenario = review->scenario;
    int index =
        cause_thing(key.cause) < scenario->thing_count ? cause_thing(key.cause) : key.subject;
    struct clue clue = {review, index, &scenario->things[index],
                        .site = site_of_cause(&review->graph, key.cause)};
    int faulty = clue.thing->kind == THING_FLOW ? clue.thing->flow.pool : index;
    if (key.kind == NOTE_MISS && key.number > 0 && faulty != NO_THING &&
        key.number <= (uint32_t)scenario->things[faulty].fault_count) {
        clue.fault = &scenario->things[faulty].faults[key.number - 1];
        clue.fault_path = fault_path(review, faulty, (int)key.number - 1);
    }
    enum cause_kind kind = cause_kind(key.cause);
    struct explanation explanation =
        kind >= CAUSE_ERROR     ? of_error(&clue, MIN((int)kind - CAUSE_ERROR, MOST_ERROR_KINDS))
        : kind >= CAUSE_REFUSED ? of_refusal(&clue, (enum refusal)(kind - CAUSE_REFUSED))
                                : of_kind(&clue, kind);
    explanation.step = clue.site && clue.site->owner != NO_THING ? clue.site->path : NULL;
    return explanation;
}

const char *say_hung_holders(struct review *review, cause_id cause) {
    const struct note *holding =
        notes_commonest(notes_about(review->notes, NOTE_HOLDING, cause_thing(cause)), HOLDS_AT_END);
    return holding && cause_kind(holding->key.cause) == CAUSE_HANG
               ? arena_printf(&review->arena, ", whose workers are %s",
                              cause_explain(review, holding->key).what)
               : "";
}
