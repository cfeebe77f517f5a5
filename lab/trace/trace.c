#include "lab/trace/trace.h"

#include <glib.h>
#include <inttypes.h>
#include <stdlib.h>

#include "sim/memory.h"

enum { REFUSAL_KINDS = REFUSED_BY_LOCK + 1 };

/* Refusals of one kind that have no lines of their own. */
struct refusal_count {
    int64_t count;
    struct request_id first, last;
    sim_time since;
};

struct thing_log {
    GPtrArray *stories; /* by a circuit's serial */
    struct refusal_count refused[REFUSAL_KINDS];
    int64_t requests_made;
};

struct alert {
    const struct circuit_story *story;
    int64_t opening; /* the story's opened_at then */
};

struct trace {
    const struct scenario *scenario;
    struct trace_options options;
    struct thing_log *things;
    bool may_have_refusals; /* counted since all were last written */
    GQueue alerts;          /* in the order in which they are due */
    struct arena arena;
};

struct trace *trace_create(const struct scenario *scenario, struct trace_options options) {
    struct trace *trace = memory_alloc(1, sizeof *trace);
    trace->scenario = scenario;
    trace->options = options;
    trace->things = ARENA_NEW(&trace->arena, struct thing_log, scenario->thing_count);
    for (int i = 0; i < scenario->thing_count; i++) {
        trace->things[i].stories = g_ptr_array_new();
    }
    return trace;
}

void trace_destroy(struct trace *trace) {
    for (int i = 0; i < trace->scenario->thing_count; i++) {
        g_ptr_array_free(trace->things[i].stories, true);
    }
    g_queue_clear_full(&trace->alerts, free);
    arena_release(&trace->arena);
    free(trace);
}

int64_t trace_requests_made(const struct trace *trace, int flow) {
    return trace->things[flow].requests_made;
}

static bool in_stretch(const struct trace *trace, sim_time at) {
    return at >= trace->options.from && at < trace->options.to;
}

static void write_line(const struct trace *trace, struct trace_line *line) {
    if (line->event) {
        trace->options.write(trace->options.context, line);
    }
    json_decref(line->facts);
}

/* ---- Counts of refusals ---- */

static void count_refusal(struct trace *trace, const struct notice *notice) {
    struct refusal_count *refused = &trace->things[notice->thing].refused[notice->refusal];
    if (refused->count++ == 0) {
        refused->first = notice->request;
        refused->since = notice->at;
    }
    refused->last = notice->request;
    trace->may_have_refusals = true;
}

static void write_refusals(struct trace *trace, int thing, sim_time at) {
    for (enum refusal refusal = 0; refusal <= REFUSED_BY_LOCK; refusal++) {
        struct refusal_count *refused = &trace->things[thing].refused[refusal];
        if (refused->count == 0) {
            continue;
        }
        LOCAL_ARENA(arena);
        struct trace_line line =
            word_subject(trace->scenario, at, thing, (struct circuit_id){0}, &arena);
        const char *first = word_request(trace->scenario, refused->first, &arena);
        const char *last = word_request(trace->scenario, refused->last, &arena);
        line.event = "refusals";
        line.weight = TRACE_DETAIL;
        const char *which =
            refused->count > 1 ? arena_printf(&arena, "first %s, last %s", first, last) : first;
        line.text = arena_printf(&arena, "%" PRId64 " refused, as %s (%s)", refused->count,
                                 refusal_words[refusal].words, which);
        json_object_update_new(
            line.facts, json_pack("{s:I, s:s, s:f, s:s, s:s}", "count", (json_int_t)refused->count,
                                  "by", refusal_words[refusal].code, "since",
                                  time_seconds(refused->since), "first", first, "last", last));
        refused->count = 0;
        write_line(trace, &line);
    }
}

static void write_all_refusals(struct trace *trace, sim_time at) {
    for (int i = 0; trace->may_have_refusals && i < trace->scenario->thing_count; i++) {
        write_refusals(trace, i, at);
    }
    trace->may_have_refusals = false;
}

/* ---- Circuits and their alerts ---- */

static struct circuit_story *story_of(struct trace *trace, const struct notice *notice) {
    if (notice->circuit.serial == 0) {
        return NULL;
    }
    GPtrArray *stories = trace->things[notice->thing].stories;
    guint serial = (guint)notice->circuit.serial;
    g_ptr_array_set_size(stories, (gint)MAX(stories->len, serial + 1));
    if (!stories->pdata[serial]) {
        struct circuit_story *story = ARENA_NEW(&trace->arena, struct circuit_story, 1);
        *story = (struct circuit_story){.id = notice->circuit, .thing = notice->thing};
        stories->pdata[serial] = story;
    }
    return stories->pdata[serial];
}

static void follow_transition(struct trace *trace, struct circuit_story *story,
                              const struct notice *notice) {
    story->has_moved = true;
    story->latest = notice->transition;
    if (notice->transition.from != HALFOPEN_CLOSED) {
        return;
    }
    story->opened_at = notice->at;
    if (trace->options.alert_after != TIME_NEVER && trace->options.followed_count == 0) {
        g_queue_push_tail(&trace->alerts,
                          g_memdup2(&(struct alert){story, notice->at}, sizeof(struct alert)));
    }
}

static void write_alert(struct trace *trace, const struct circuit_story *story, sim_time at) {
    write_refusals(trace, story->thing, at);
    LOCAL_ARENA(arena);
    struct trace_line line = word_subject(trace->scenario, at, story->thing, story->id, &arena);
    line.event = "alert";
    line.weight = TRACE_ALARM;
    line.text = arena_printf(&arena, "ALERT: not closed for %s, since %s",
                             word_length(trace->options.alert_after, &arena),
                             word_instant(story->opened_at, &arena));
    json_object_set_new(line.facts, "since", json_real(time_seconds(story->opened_at)));
    write_line(trace, &line);
}

/* An alert is no event of the simulation, so the first notice after it is due writes it. */
static void raise_alerts(struct trace *trace, sim_time now) {
    for (const struct alert *alert; (alert = g_queue_peek_head(&trace->alerts));) {
        const struct circuit_story *story = alert->story;
        sim_time due = alert->opening + trace->options.alert_after;
        if (due >= now) {
            return;
        }
        if (story->latest.to != HALFOPEN_CLOSED && story->opened_at == alert->opening &&
            in_stretch(trace, due)) {
            write_alert(trace, story, due);
        }
        free(g_queue_pop_head(&trace->alerts));
    }
}

/* ---- Choosing ---- */

static bool is_followed(const struct trace *trace, struct request_id request) {
    for (int i = 0; i < trace->options.followed_count; i++) {
        struct request_id followed = trace->options.followed[i];
        if (followed.flow == request.flow && followed.number == request.number) {
            return true;
        }
    }
    return false;
}

static bool is_news(const struct notice *notice) {
    return notice->kind == NOTICE_FAULT_BEGAN || notice->kind == NOTICE_FAULT_ENDED ||
           notice->kind == NOTICE_SCALED || notice->kind == NOTICE_CIRCUIT_REMOVED ||
           notice->kind == NOTICE_TRANSITION || notice->kind == NOTICE_RUN_ENDED || notice->probe ||
           notice->kind == NOTICE_WORKER_EXITED || notice->kind == NOTICE_LOCK_EXPIRED ||
           notice->kind == NOTICE_STANDING;
}

static bool is_shown(const struct trace *trace, const struct notice *notice) {
    const struct trace_options *options = &trace->options;
    if (options->followed_count > 0) {
        return is_followed(trace, notice->request);
    }
    return is_news(notice) || (options->flows_shown && notice->request.flow != NO_THING &&
                               options->flows_shown[notice->request.flow]);
}

static void write_notice(struct trace *trace, const struct notice *notice,
                         const struct circuit_story *story) {
    if (notice->kind == NOTICE_TRANSITION || notice->probe) {
        write_refusals(trace, notice->thing, notice->at);
    } else if (is_news(notice)) {
        write_all_refusals(trace, notice->at);
    }
    LOCAL_ARENA(arena);
    struct trace_line line = word_notice(trace->scenario, notice, story, &arena);
    line.weight = is_news(notice) ? TRACE_NEWS : TRACE_DETAIL;
    write_line(trace, &line);
}

static void take_notice(void *context, const struct notice *notice) {
    struct trace *trace = context;
    raise_alerts(trace, notice->at);
    if (notice->request.flow != NO_THING) {
        int64_t *made = &trace->things[notice->request.flow].requests_made;
        *made = MAX(*made, notice->request.number);
    }
    struct circuit_story *story = story_of(trace, notice);
    bool refusal = notice->kind == NOTICE_ATTEMPT_REFUSED || notice->kind == NOTICE_STEP_REFUSED;
    if (notice->at >= trace->options.to) {
        write_all_refusals(trace, trace->options.to);
    } else if (in_stretch(trace, notice->at) && is_shown(trace, notice)) {
        write_notice(trace, notice, story);
    } else if (in_stretch(trace, notice->at) && refusal && trace->options.followed_count == 0) {
        count_refusal(trace, notice);
    }
    if (notice->kind == NOTICE_TRANSITION || notice->kind == NOTICE_CIRCUIT_REMOVED) {
        follow_transition(trace, story, notice);
    }
}

struct observer trace_observer(struct trace *trace) {
    return (struct observer){take_notice, trace};
}
