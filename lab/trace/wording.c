#include "lab/trace/wording.h"

#include <glib.h>
#include <inttypes.h>

#include "lab/figures/phrases.h"
#include "lab/spec/quantity.h"

const struct refusal_words refusal_words[] = {
    [REFUSED_BY_OPEN_CIRCUIT] = {"open-circuit", "the circuit is open"},
    [REFUSED_BY_HALF_OPEN_CIRCUIT] = {"half-open-circuit",
                                      "the circuit is half-open and admits no more probes"},
    [REFUSED_BY_STORE_DOWN] = {"store-down", "the breaker's store failed"},
    [REFUSED_BY_BULKHEAD] = {"bulkhead", "the bulkhead is full"},
    [REFUSED_BY_BACKLOG] = {"backlog", "the backlog is full"},
    [REFUSED_BY_BACKLOG_WAIT] = {"backlog-wait", "its wait in the backlog ran out"},
    [REFUSED_BY_LIMIT] = {"limit", "no token is left"},
    [REFUSED_BY_LOCK] = {"lock", "the lock stayed taken"},
};

static const char *const outcomes[OUTCOME_COUNT] = {"ok",       "degraded",  "failed",
                                                    "rejected", "timed_out", "unfinished"};

/* A notice on its way to a line. */
struct notice_words {
    const struct scenario *scenario;
    const struct notice *notice;
    const struct circuit_story *story;
    struct arena *arena;
    struct trace_line line;
};

const char *word_instant(sim_time at, struct arena *arena) {
    return arena_printf(arena, "%" PRId64 ".%03" PRId64 "s", at / TIME_SECOND,
                        at % TIME_SECOND / TIME_MILLISECOND);
}

const char *word_length(sim_time length, struct arena *arena) {
    sim_time grain = length < TIME_MILLISECOND ? TIME_MICROSECOND : TIME_MILLISECOND;
    return format_time((length + grain / 2) / grain * grain, arena);
}

const char *word_request(const struct scenario *scenario, struct request_id request,
                         struct arena *arena) {
    return request.flow == NO_THING
               ? NULL
               : arena_printf(arena, "%s#%" PRId64, scenario->things[request.flow].name,
                              request.number);
}

static const char *word_circuit(const struct scenario *scenario, struct circuit_id id,
                                struct arena *arena) {
    if (id.serial == 0 || (id.pool == NO_THING && !id.stand_in && id.worker < 0)) {
        return NULL;
    }
    const char *server =
        id.pool == NO_THING
            ? "own"
            : arena_printf(arena, "%s server %d", scenario->things[id.pool].name, id.server + 1);
    return id.worker >= 0 ? arena_printf(arena, "%s worker %d", server, id.worker + 1)
                          : arena_printf(arena, "%s%s", server, id.stand_in ? " stand-in" : "");
}

struct trace_line word_subject(const struct scenario *scenario, sim_time at, int thing,
                               struct circuit_id circuit, struct arena *arena) {
    return (struct trace_line){.at = at,
                               .weight = TRACE_NEWS,
                               .thing = thing == NO_THING ? NULL : scenario->things[thing].name,
                               .circuit = word_circuit(scenario, circuit, arena),
                               .facts = json_object()};
}

__attribute__((format(printf, 3, 4))) static void say(struct notice_words *wording,
                                                      const char *event, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    wording->line.event = event;
    wording->line.text = arena_string(wording->arena, text);
}

/* Each of these notes a fact, and gives it back for the text. */

static const char *word_fact(struct notice_words *wording, const char *key, const char *word) {
    json_object_set_new(wording->line.facts, key, json_string(word));
    return word;
}

static int number_fact(struct notice_words *wording, const char *key, int number) {
    json_object_set_new(wording->line.facts, key, json_integer(number));
    return number;
}

static const char *length_fact(struct notice_words *wording, const char *key, sim_time length) {
    json_object_set_new(wording->line.facts, key, json_real(time_seconds(length)));
    return word_length(length, wording->arena);
}

static const char *reason_text(struct notice_words *wording, const struct halfopen_reason *reason) {
    return halfopen_reason_text(reason, ARENA_NEW(wording->arena, char, HALFOPEN_REASON_SIZE),
                                HALFOPEN_REASON_SIZE);
}

static void append_share(GString *text, const char *key, double share, struct arena *arena) {
    g_string_append_printf(text, ", %s %s", key,
                           format_quantity((struct quantity){QUANTITY_SHARE, share}, 4, arena));
}

static const char *fault_effects(const struct fault *fault, struct arena *arena) {
    g_autoptr(GString) text = g_string_new(NULL);
    if (fault->effects & FAULT_HANG) {
        append_share(text, "hang", fault->behaviour.hang, arena);
    }
    if (fault->effects & FAULT_ERRORS) {
        append_share(text, "errors", fault->behaviour.errors, arena);
    }
    if (fault->effects & FAULT_ERROR_LATENCY) {
        sim_time median =
            time_round((float)random_time_quantile(&fault->behaviour.error_latency, 0.5));
        g_string_append_printf(text, ", median error_latency %s", word_length(median, arena));
    }
    if (fault->effects & FAULT_RETRY_AFTER) {
        struct retry_after after = fault->behaviour.retry_after;
        g_string_append_printf(text, ", retry_after %s",
                               !after.is_sent               ? "none"
                               : after.length == TIME_NEVER ? "never"
                                                            : word_length(after.length, arena));
    }
    if (fault->effects & FAULT_REPEAT_FAILURES) {
        append_share(text, "repeat_failures", fault->behaviour.repeat_failures, arena);
    }
    if (fault->effects & FAULT_LATENCY) {
        sim_time median = time_round((float)random_time_quantile(&fault->behaviour.latency, 0.5));
        g_string_append_printf(text, ", median latency %s", word_length(median, arena));
    }
    if (fault->effects & FAULT_WORKERS) {
        g_string_append_printf(
            text, ", workers %s",
            fault->workers == UNLIMITED ? "unlimited" : arena_printf(arena, "%d", fault->workers));
    }
    g_string_append(text, fault->effects & FAULT_FLUSH ? ", flush" : "");
    if (fault->effects & FAULT_SLOW) {
        g_string_append_printf(text, ", slow %g", fault->slow);
    }
    if (fault->effects & FAULT_DOWN) {
        g_string_append(text, fault->down ? ", down" : ", not down");
    }
    if (text->len && fault->servers != UNLIMITED && fault->servers > 0) {
        g_string_append_printf(text, ", on %d server%s", fault->servers,
                               fault->servers == 1 ? "" : "s");
    }
    return arena_string(arena, text->len ? text->str + 2 : "no change");
}

static void word_fault(struct notice_words *wording) {
    const struct notice *notice = wording->notice;
    const struct fault *fault = &wording->scenario->things[notice->thing].faults[notice->number];
    const char *name =
        word_fact(wording, "fault",
                  fault->name ? fault->name : arena_printf(wording->arena, "%d", notice->number));
    if (notice->kind == NOTICE_FAULT_ENDED) {
        say(wording, "fault-ended", "fault %s ends", name);
        return;
    }
    const char *effects = word_fact(wording, "effects", fault_effects(fault, wording->arena));
    say(wording, "fault-began", "fault %s begins, for %s: %s", name,
        length_fact(wording, "lasts", notice->length), effects);
}

static void word_standing(struct notice_words *wording) {
    static const char *const words[][2] = {
        [STANDING_IN] = {"server-returned", "is put back"},
        [STANDING_EJECTED] = {"server-ejected", "is ejected"},
        [STANDING_UNHEALTHY] = {"server-unhealthy", "is taken out by its health checks"}};
    const struct notice *notice = wording->notice;
    struct balancer_id id = notice->balancer;
    const char *whose = "";
    if (id.caller != NO_THING) {
        const char *name = wording->scenario->things[id.caller].name;
        name = id.server < 0 ? name
                             : arena_printf(wording->arena, "%s server %d", name, id.server + 1);
        whose = arena_printf(wording->arena, ", for %s", word_fact(wording, "caller", name));
    }
    say(wording, words[notice->standing][0], "server %d %s%s",
        number_fact(wording, "server", notice->number + 1), words[notice->standing][1], whose);
}

static void word_transition(struct notice_words *wording) {
    const struct halfopen_transition *transition = &wording->notice->transition;
    const char *from = word_fact(wording, "from", halfopen_state_name(transition->from));
    const char *to = word_fact(wording, "to", halfopen_state_name(transition->to));
    const char *reason = word_fact(wording, "reason", reason_text(wording, &transition->reason));
    if (transition->to == HALFOPEN_CLOSED) {
        say(wording, "transition", "%s -> %s: %s, %s after it opened", from, to, reason,
            length_fact(wording, "open_for", wording->notice->at - wording->story->opened_at));
    } else {
        say(wording, "transition", "%s -> %s: %s", from, to, reason);
    }
}

/* Since when the circuit has been as the call found it, and why. */
static const char *since(struct notice_words *wording) {
    const struct circuit_story *story = wording->story;
    if (!story || !story->has_moved || story->latest.at == wording->notice->at) {
        return "";
    }
    json_object_set_new(wording->line.facts, "since", json_real(time_seconds(story->latest.at)));
    return arena_printf(wording->arena, " (since %s: %s)",
                        word_instant(story->latest.at, wording->arena),
                        word_fact(wording, "reason", reason_text(wording, &story->latest.reason)));
}

/* A user's first try at a flow without a breaker is the request itself. */
static bool is_the_request(const struct notice *notice) {
    return notice->thing == notice->request.flow && notice->number == 1 &&
           notice->circuit.serial == 0 && notice->branch == 0;
}

static void word_sending(struct notice_words *wording) {
    const struct notice *notice = wording->notice;
    if (notice->to_store || is_the_request(notice)) {
        return;
    }
    int attempt = number_fact(wording, "attempt", notice->number);
    const char *how = notice->hedge ? " as a hedge" : "";
    if (notice->probe) {
        say(wording, "probe-sent", "attempt %d goes as a probe, as the circuit is half-open%s",
            attempt, since(wording));
    } else if (wording->story) {
        const char *state =
            word_fact(wording, "state", halfopen_state_name(wording->story->latest.to));
        say(wording, "attempt-sent", "attempt %d goes%s; the circuit is %s%s", attempt, how, state,
            since(wording));
    } else {
        say(wording, "attempt-sent", "attempt %d goes%s", attempt, how);
    }
}

static const char *failure_word(unsigned failure) {
    return !failure                    ? "ok"
           : failure & FAILURE_REFUSED ? "refused"
           : failure & FAILURE_TIMEOUT ? "timeout"
                                       : "error";
}

/* " (throttled, retry after 2s)", or as much of that as the answer has. */
static const char *error_details(struct notice_words *wording) {
    const struct notice *notice = wording->notice;
    const struct error_kinds *kinds = wording->scenario->things[notice->thing].error_kinds;
    const char *details = NULL;
    if (failure_kind(notice->failure)) {
        details = word_fact(wording, "kind",
                            kinds->names[__builtin_ctz(notice->failure >> ERROR_KIND_SHIFT)]);
    }
    /* A user without a policy is told nothing that it could use. */
    if ((notice->failure & FAILURE_RETRY_AFTER) && notice->retry_after > 0) {
        const char *wait = notice->retry_after == TIME_NEVER
                               ? word_fact(wording, "retry_after", "never")
                               : length_fact(wording, "retry_after", notice->retry_after);
        details = phrase_add(details, ", ", phrase_add("Retry-After", " ", wait, wording->arena),
                             wording->arena);
    }
    return details ? arena_printf(wording->arena, " (%s)", details) : "";
}

/* " at server 3", where a fault or the balancer makes one server unlike another. */
static const char *at_server(struct notice_words *wording, const struct thing *thing) {
    if (thing->kind == THING_FLOW && thing->flow.pool != NO_THING) {
        thing = &wording->scenario->things[thing->flow.pool];
    }
    bool differ = thing->capacity.ejection || thing->capacity.health_check;
    for (int i = 0; i < thing->fault_count; i++) {
        differ |= thing->faults[i].servers < thing->capacity.servers;
    }
    int server = wording->notice->server;
    return differ && server ? arena_printf(wording->arena, " at server %d",
                                           number_fact(wording, "server", server))
                            : "";
}

static void word_result(struct notice_words *wording) {
    const struct notice *notice = wording->notice;
    const struct thing *thing = &wording->scenario->things[notice->thing];
    if (notice->to_store
            ? !notice->failure
            : is_the_request(notice) && !(notice->failure && thing->policy.options.retry)) {
        return;
    }
    word_fact(wording, "result", notice->cancelled ? "cancelled" : failure_word(notice->failure));
    const char *verb =
        notice->cancelled  ? "is cancelled"
        : !notice->failure ? "succeeds"
        : notice->failure & FAILURE_TIMEOUT
            ? "times out"
            : phrase_add("gets an error", "", error_details(wording), wording->arena);
    verb = phrase_add(verb, "", at_server(wording, thing), wording->arena);
    const char *length = length_fact(wording, "took", notice->length);
    const char *late =
        notice->wasted && !notice->failure && !notice->cancelled ? ", but the user has left" : "";
    int attempt = number_fact(wording, "attempt", notice->number);
    if (notice->to_store) {
        say(wording, "store-failed", "the call to this store %s after %s", verb, length);
    } else if (notice->probe) {
        say(wording, "probe-ended", "the probe %s after %s%s", verb, length, late);
    } else {
        say(wording, "attempt-ended", "attempt %d %s after %s%s", attempt, verb, length, late);
    }
}

static void word_refused(struct notice_words *wording) {
    const struct notice *notice = wording->notice;
    word_fact(wording, "by", refusal_words[notice->refusal].code);
    const char *who = notice->kind == NOTICE_STEP_REFUSED
                          ? ""
                          : arena_printf(wording->arena, "attempt %d is ",
                                         number_fact(wording, "attempt", notice->number));
    const char *history = since(wording);
    const char *left = notice->length > 0
                           ? arena_printf(wording->arena, " for another %s",
                                          length_fact(wording, "cooldown_left", notice->length))
                           : "";
    say(wording, "refused", "%srefused: %s%s%s", who, refusal_words[notice->refusal].words, left,
        history);
}

static void word_job(struct notice_words *wording) {
    const struct notice *notice = wording->notice;
    bool released = notice->kind == NOTICE_JOB_RELEASED;
    if (notice->kind == NOTICE_JOB_DISPATCHED) {
        say(wording, "job-dispatched", "dispatched");
    } else if (notice->kind == NOTICE_JOB_KILLED) {
        say(wording, "job-killed", "killed by its timeout");
    } else if (notice->kind == NOTICE_JOB_PICKED_UP) {
        int attempt = number_fact(wording, "attempt", notice->number);
        say(wording, "job-picked-up", "picked up for try %d, after %s in the queue", attempt,
            length_fact(wording, "waited", notice->length));
    } else if (notice->kind == NOTICE_JOB_ENDED) {
        const char *outcome = word_fact(
            wording, "outcome", notice->outcome == OUTCOME_OK ? "done" : outcomes[notice->outcome]);
        say(wording, "job-ended", "%s, %s after its dispatch", outcome,
            length_fact(wording, "took", notice->length));
    } else {
        say(wording, released ? "job-released" : "job-threw", "%s, and %s",
            released ? "released" : "throws",
            notice->length == TIME_NEVER
                ? "is not put back"
                : arena_printf(wording->arena, "is due in %s",
                               length_fact(wording, "due_in", notice->length)));
    }
}

static void word_exit(struct notice_words *wording) {
    const struct notice *notice = wording->notice;
    int server = number_fact(wording, "server", notice->number + 1);
    if (notice->length == TIME_NEVER) {
        say(wording, "worker-given-up",
            "a worker on server %d exits, and is given up on after too many false starts", server);
    } else {
        say(wording, "worker-exited", "a worker on server %d exits, and starts again in %s", server,
            length_fact(wording, "away", notice->length));
    }
}

static void word_progress(struct notice_words *wording) {
    const struct notice *notice = wording->notice;
    const struct thing *thing = &wording->scenario->things[notice->thing];
    if (notice->kind == NOTICE_REQUEST_BEGAN) {
        say(wording, "request-began", "arrives%s",
            notice->counted ? "" : ", outside the counted time");
        json_object_set_new(wording->line.facts, "counted", json_boolean(notice->counted));
    } else if (notice->kind == NOTICE_FALLBACK) {
        say(wording, "fallback", "falls back (%s)",
            word_fact(wording, "after", failure_word(notice->failure)));
    } else if (notice->kind == NOTICE_REQUEST_ENDED) {
        const char *outcome = word_fact(wording, "outcome", outcomes[notice->outcome]);
        say(wording, "request-ended", "ends %s after %s", outcome,
            length_fact(wording, "took", notice->length));
    } else if (notice->kind == NOTICE_REQUEST_CANCELLED) {
        say(wording, "request-cancelled", "is no longer needed, after %s",
            length_fact(wording, "took", notice->length));
    } else if (notice->kind == NOTICE_RETRY_WAITS) {
        int attempt = number_fact(wording, "attempt", notice->number);
        say(wording, "retry-waits", "attempt %d follows in %s", attempt,
            length_fact(wording, "wait", notice->length));
    } else if (notice->length > 0 && (thing->kind != THING_POOL || thing->pool.queue_count == 0)) {
        int server = number_fact(wording, "server", notice->number + 1);
        say(wording, "worker-taken", "gets a worker on server %d after %s in the backlog", server,
            length_fact(wording, "waited", notice->length));
    }
}

static void word_branches(struct notice_words *wording) {
    struct branch_counts branches = wording->notice->branches;
    int count = number_fact(wording, "branches", branches.count);
    if (wording->notice->kind == NOTICE_BRANCHES_BEGAN) {
        say(wording, "branches-began", "starts %d branch%s, and needs %d", count,
            count == 1 ? "" : "es", number_fact(wording, "need", branches.need));
        return;
    }
    int succeeded = number_fact(wording, "succeeded", branches.succeeded);
    int failed = number_fact(wording, "failed", branches.failed);
    const char *rest = "";
    if (succeeded + failed < count) {
        rest = arena_printf(
            wording->arena, ", %d %s", count - succeeded - failed,
            word_fact(wording, "rest", branches.rest == REST_LEAVE ? "left running" : "cancelled"));
    }
    say(wording, "branches-ended", "has %s branches: %d succeeded, %d failed%s",
        succeeded < branches.need ? "too few" : "enough", succeeded, failed, rest);
}

static void word_path(struct notice_words *wording) {
    for (branch_path path = wording->notice->branch; path; path >>= BRANCH_BITS) {
        const char *turning =
            arena_printf(wording->arena, "%s%d", path & BRANCH_IS_HEDGE ? "h" : "",
                         (int)(path % BRANCH_IS_HEDGE));
        wording->line.branch = wording->line.depth++
                                   ? phrase_add(turning, ".", wording->line.branch, wording->arena)
                                   : turning;
    }
}

static void word_cache_use(struct notice_words *wording) {
    static const char *const uses[][2] = {
        [CACHE_HITS] = {"cache-hit", "holds a fresh value"},
        [CACHE_FILLS] = {"cache-fill", "misses, and this request fills it"},
        [CACHE_WAITS] = {"cache-wait", "misses, and this request waits for the one that fills it"},
        [CACHE_SERVES_STALE] = {"cache-stale", "was not filled, so its stale value serves"}};
    const char *const *use = uses[wording->notice->cache_use];
    if (use[0]) {
        say(wording, use[0], "key %d %s", number_fact(wording, "key", wording->notice->number),
            use[1]);
    }
}

static void word_resizing(struct notice_words *wording) {
    const struct notice *notice = wording->notice;
    if (notice->kind == NOTICE_SCALED) {
        int servers = number_fact(wording, "servers", notice->number);
        int starting = number_fact(wording, "starting", notice->starting);
        say(wording, "scaled", "has %d server%s%s", servers, servers == 1 ? "" : "s",
            starting ? arena_printf(wording->arena, ", %d of them starting", starting) : "");
    } else {
        int from = number_fact(wording, "from", notice->limit_before);
        say(wording, "limit-moved", "this server's limit moves from %d to %d", from,
            number_fact(wording, "to", notice->number));
    }
}

static void word_lock(struct notice_words *wording) {
    const struct notice *notice = wording->notice;
    if (notice->kind == NOTICE_LOCK_OVERLAP) {
        say(wording, "lock-overlap", "taken while an earlier holder still runs");
    } else {
        say(wording, "lock-expired", "expires %s",
            notice->request.flow == NO_THING ? "after its holder has gone" : "under its holder");
    }
}

static void word_commit(struct notice_words *wording) {
    const struct notice *notice = wording->notice;
    say(wording, "commit", "commit %d for this request%s",
        number_fact(wording, "commit", notice->number), notice->number > 1 ? ": a duplicate" : "");
}

static void word_kind(struct notice_words *wording) {
    switch (wording->notice->kind) {
    case NOTICE_FAULT_BEGAN:
    case NOTICE_FAULT_ENDED:
        word_fault(wording);
        break;
    case NOTICE_STANDING:
        word_standing(wording);
        break;
    case NOTICE_TRANSITION:
        word_transition(wording);
        break;
    case NOTICE_REQUEST_BEGAN:
    case NOTICE_REQUEST_ENDED:
    case NOTICE_REQUEST_CANCELLED:
    case NOTICE_WORKER_TAKEN:
    case NOTICE_RETRY_WAITS:
    case NOTICE_FALLBACK:
        word_progress(wording);
        break;
    case NOTICE_BRANCHES_BEGAN:
    case NOTICE_BRANCHES_ENDED:
        word_branches(wording);
        break;
    case NOTICE_ATTEMPT_SENT:
        word_sending(wording);
        break;
    case NOTICE_ATTEMPT_ENDED:
        word_result(wording);
        break;
    case NOTICE_ATTEMPT_REFUSED:
    case NOTICE_STEP_REFUSED:
        word_refused(wording);
        break;
    case NOTICE_COMMIT:
        word_commit(wording);
        break;
    case NOTICE_JOB_DISPATCHED:
    case NOTICE_JOB_KILLED:
    case NOTICE_JOB_PICKED_UP:
    case NOTICE_JOB_RELEASED:
    case NOTICE_JOB_THREW:
    case NOTICE_JOB_ENDED:
        word_job(wording);
        break;
    case NOTICE_WORKER_EXITED:
        word_exit(wording);
        break;
    case NOTICE_LOCK_EXPIRED:
    case NOTICE_LOCK_OVERLAP:
        word_lock(wording);
        break;
    case NOTICE_RUN_ENDED:
        say(wording, "run-ended", "the run ends");
        break;
    case NOTICE_CACHE_USED:
        word_cache_use(wording);
        break;
    case NOTICE_LIMIT_MOVED:
    case NOTICE_SCALED:
        word_resizing(wording);
        break;
    case NOTICE_CIRCUIT_REMOVED:
        say(wording, "circuit-removed", "the circuit goes with its server");
        break;
    case NOTICE_CORES_CHANGED:
    case NOTICE_POOL_CHANGED:
        break;
    }
}

struct trace_line word_notice(const struct scenario *scenario, const struct notice *notice,
                              const struct circuit_story *story, struct arena *arena) {
    struct notice_words wording = {
        scenario, notice, story, arena,
        word_subject(scenario, notice->at, notice->thing, notice->circuit, arena)};
    wording.line.request = word_request(scenario, notice->request, arena);
    word_path(&wording);
    word_kind(&wording);
    return wording.line;
}
