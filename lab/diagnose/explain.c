#include "lab/diagnose/explain.h"

#include "lab/diagnose/circuits.h"

enum {
    OVERLOADED = CAUSE_ERROR + 1,
    THROTTLED,
    DOWN,
    /* The run does not tell these apart from others; `refine` does. */
    AWAITS_PROBES = -1,
    OVER_LIMIT = -2,
    ALL_OUT = -3,
    ANY = -1,
};

#define BY(refusal) (CAUSE_REFUSED + REFUSED_BY_##refusal)

/* The first that fits counts. The last is for every error. */
static const struct wording {
    int kind, thing_kind;
    const char *before, *after; /* the thing's name */
    const char *keys;           /* the first that the thing has, or else the pool that runs it */
    unsigned effects;           /* a fault that has one of these has decided it instead */
    enum harm harm;
} wordings[] = {
    {CAUSE_WORK, ANY, "working in ", "", "", .effects = FAULT_SLOW},
    {CAUSE_ANSWER, ANY, "waiting for ", "'s answer", "latency",
     .effects = FAULT_LATENCY | FAULT_SLOW},
    {CAUSE_HANG, ANY, "waiting for a hung call to ", "", "hang",
     .effects = ~(FAULT_ERRORS | FAULT_LATENCY)},
    {CAUSE_WORKER, THING_JOB, "waiting for a worker to pick up ", "", .keys = "workers"},
    {CAUSE_WORKER, ANY, "waiting for a worker of ", "", "workers", .effects = FAULT_WORKERS},
    {CAUSE_QUEUE, THING_LOCK, "waiting for the lock ", "", .keys = "wait"},
    {CAUSE_QUEUE, THING_LIMIT, "waiting for the limit ", "", .keys = "max rate"},
    {CAUSE_QUEUE, THING_CACHE, "waiting for another to fill ", "", .keys = "coalesce"},
    {CAUSE_QUEUE, ANY, "waiting for a slot of ", "'s bulkhead", .keys = "bulkhead"},
    {AWAITS_PROBES, ANY, "waiting for the probes of ", "'s circuit", .keys = "breaker"},
    {CAUSE_CORES, ANY, "computing on the crowded cores of ", "", .keys = "cores"},
    {CAUSE_BACKOFF, ANY, "waiting to retry ", "", .keys = "retry"},
    {CAUSE_RESERVED, ANY, "waiting for the killed ", " to be handed out again",
     .keys = "retry_after"},
    {CAUSE_TIMEOUT, ANY, "timed out at ", "", .keys = "timeout"},
    {CAUSE_DEADLINE, ANY, "out of time for all attempts at ", "", .keys = "total_timeout"},
    {CAUSE_END, ANY, "ended by a step of ", "", .keys = ""},
    {CAUSE_KILLED, ANY, "killed at the timeout of ", "", "timeout", .harm = HARM_KILLED},
    {CAUSE_RERUN, ANY, "handed out again while ", " still ran", .keys = "retry_after"},
    {CAUSE_LEFT_LOCK, ANY, "kept out of the lock ", ", which its holder had left locked", "expires",
     .harm = HARM_LEFT_LOCK},
    {BY(OPEN_CIRCUIT), ANY, "refused by ", "'s circuit", .keys = "breaker"},
    {BY(HALF_OPEN_CIRCUIT), ANY, "refused by ", "'s half-open circuit", .keys = "breaker"},
    {BY(STORE_DOWN), ANY, "refused by ", "'s breaker, whose store was down", .keys = "store_down"},
    {BY(BULKHEAD), ANY, "refused by ", "'s bulkhead", "bulkhead", .harm = HARM_SHED},
    {BY(BACKLOG), ANY, "turned away by ", "'s full backlog", "backlog", .harm = HARM_SHED},
    {BY(BACKLOG_WAIT), ANY, "turned away after waiting in ", "'s backlog", "backlog_wait",
     .harm = HARM_SHED},
    {BY(LIMIT), THING_LIMIT, "refused by the limit ", "", "max rate", .harm = HARM_SHED},
    {BY(LIMIT), ANY, "refused by ", "'s rate limit", "rate_limit", .harm = HARM_SHED},
    {BY(LOCK), ANY, "refused by the lock ", "", "wait", .harm = HARM_SHED},
    {OVER_LIMIT, ANY, "throttled by ", "", "limit", .harm = HARM_SHED},
    {ALL_OUT, ANY, "failed as no server of ", " was available", "eject health_check",
     .harm = HARM_ALL_OUT},
    {DOWN, ANY, "failed as no server of ", " was available", "", .effects = ~0U},
    {CAUSE_ERROR, ANY, "failed by an error from ", "", "errors", .effects = FAULT_ERRORS},
};

const char *fault_path(struct review *review, int thing, int fault) {
    const char *name = review->things[thing].faults[fault].name;
    return review_path(review, thing,
                       name ? SAY(review, "faults.%s", name) : SAY(review, "faults.%d", fault));
}

/* Whether the servers that it strikes serve nobody. */
static bool fails_all(const struct fault *fault) {
    return fault->down || fault->behaviour.errors == 1 || fault->behaviour.hang == 1;
}

/* `host` has the thing's servers. */
static int refine(int kind, const struct thing *thing, const struct thing *host, bool is_down) {
    const struct capacity *capacity = &host->capacity;
    if (kind == CAUSE_QUEUE && thing->policy.breaker && thing->policy.bulkhead.wait == 0) {
        return AWAITS_PROBES;
    }
    if (kind == OVERLOADED && thing->kind == THING_PROVIDER) {
        return capacity->backlog != UNLIMITED ? BY(BACKLOG)
               : capacity->has_backlog_wait   ? BY(BACKLOG_WAIT)
                                              : kind;
    }
    if (kind == THROTTLED && thing->kind == THING_PROVIDER && thing->provider.has_limit) {
        return OVER_LIMIT;
    }
    return kind == DOWN && !is_down && (capacity->ejection || capacity->health_check) ? ALL_OUT
                                                                                      : kind;
}

static const char *setting_of(struct review *review, const struct wording *wording, int thing,
                              const struct site *site) {
    bool is_call = site && site->step->kind == STEP_CALL;
    if (site && (wording->kind == CAUSE_WORK || wording->kind == CAUSE_END)) {
        return site->path;
    }
    if (is_call && (wording->kind == CAUSE_TIMEOUT || wording->kind == CAUSE_BACKOFF)) {
        return (wording->kind == CAUSE_TIMEOUT ? site_timeout_path : site_retry_path)(review, site);
    }
    if (wording->kind == BY(OPEN_CIRCUIT) && circuit_settings_of(review, thing).needed) {
        struct circuit_settings settings = circuit_settings_of(review, thing);
        return settings.share ? settings.share : settings.needed;
    }
    const char *path = review_first_key(review, say_name(review, thing), wording->keys);
    for (int pool = 0; !path && pool < review->thing_count; pool++) {
        if (pool_runs(review->scenario, pool, thing)) {
            path = review_first_key(review, say_name(review, pool), wording->keys);
        }
    }
    return path ? path : say_name(review, thing);
}

struct explanation cause_explain(struct review *review, struct note_key key) {
    int index = cause_thing(key.cause) < review->thing_count ? cause_thing(key.cause) : key.subject;
    const struct thing *thing = &review->things[index];
    int host = thing->kind == THING_FLOW && thing->flow.pool != NO_THING ? thing->flow.pool : index;
    bool met_fault = key.kind == NOTE_MISS && key.number > 0 &&
                     key.number <= (uint32_t)review->things[host].fault_count;
    const struct fault *fault = met_fault ? &review->things[host].faults[key.number - 1] : NULL;
    int kind =
        refine(cause_kind(key.cause), thing, &review->things[host], fault && fails_all(fault));

    const struct wording *wording = wordings;
    while (wording->kind != CAUSE_ERROR &&
           (wording->kind != kind ||
            (wording->thing_kind != ANY && wording->thing_kind != (int)thing->kind))) {
        wording++;
    }
    const struct error_kinds *errors = wording->kind == CAUSE_ERROR ? thing->error_kinds : NULL;
    const char *after = errors && kind > CAUSE_ERROR && kind - CAUSE_ERROR <= errors->count
                            ? SAY(review, " (%s)", errors->names[kind - CAUSE_ERROR - 1])
                            : wording->after;
    const struct site *site = site_of_cause(review, key.cause);
    return (struct explanation){SAY(review, "%s%s%s", wording->before, thing->name, after),
                                site && site->owner != NO_THING ? site->path : NULL,
                                fault && (fault->effects & wording->effects)
                                    ? fault_path(review, host, (int)key.number - 1)
                                    : setting_of(review, wording, index, site),
                                wording->harm};
}

static gint commonest_first(gconstpointer first, gconstpointer second) {
    const struct miss *a = first, *b = second;
    return (a->count < b->count) - (a->count > b->count);
}

GArray *misses_explain(struct review *review, enum note_kind kind, int thing) {
    struct note_list notes = notes_about(review->notes, kind, thing);
    /* With room for all, so that none moves. */
    GArray *misses = g_array_sized_new(false, false, sizeof(struct miss), notes.count);
    g_autoptr(GHashTable) by_text = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH_NOTE(notes) {
        struct explanation why = cause_explain(review, note->key);
        /* A job that is merely put back fails only because it may not be for ever. */
        if (note->key.detail == MISS_UNRUN && review->things[thing].kind == THING_JOB &&
            cause_kind(note->key.cause) != CAUSE_RERUN && why.harm != HARM_LEFT_LOCK) {
            why.setting = job_limit_path(review, thing);
        }
        char *text = SAY(review, "%d\n%s\n%s\n%s", note->key.detail, why.what, why.setting,
                         why.step ? why.step : "");
        if (!g_hash_table_contains(by_text, text)) {
            g_array_append_vals(misses, &(struct miss){why, note, 0}, 1);
            g_hash_table_insert(by_text, text,
                                &g_array_index(misses, struct miss, misses->len - 1));
        }
        ((struct miss *)g_hash_table_lookup(by_text, text))->count += (double)note->count;
    }
    g_array_sort(misses, commonest_first);
    return misses;
}

const char *say_hung_holders(struct review *review, cause_id cause) {
    const struct note *holding =
        notes_sum(review->notes, NOTE_HOLDING, cause_thing(cause), HOLDS_AT_END).commonest;
    return holding && cause_kind(holding->key.cause) == CAUSE_HANG
               ? SAY(review, ", whose workers are %s", cause_explain(review, holding->key).what)
               : "";
}
