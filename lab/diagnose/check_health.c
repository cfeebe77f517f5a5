/* Harm that a setting did, and that no fault or spike accounts for. */
#include "lab/diagnose/checks.h"

/* Of the attempts, or of the requests or jobs. A timeout at the 99th percentile is usual. */
#define HARMFUL_SHARE 0.025

/* The details of NOTE_CALM_CALLS. */
enum { CALM_CALLS, CALM_ATTEMPTS, CALM_EJECTIONS };

static bool is_overloaded(struct review *review, cause_id cause) {
    int thing = cause_thing(cause);
    return thing < review->thing_count &&
           review_has_warned(review, "overloaded", say_name(review, thing));
}

/* A hang is the provider's doing, and a timeout further down has a warning of its own. */
static void check_timeouts(struct review *review, int thing) {
    struct note_list timeouts = notes_about(review->notes, NOTE_CALM_TIMEOUT, thing);
    double attempts = notes_sum(review->notes, NOTE_CALM_CALLS, thing, CALM_ATTEMPTS).count;
    struct note_sum cut = {0};
    FOR_EACH_NOTE(timeouts) {
        cause_id cause = note->key.cause;
        bool is_below = cause_kind(cause) > CAUSE_RESERVED && cause_thing(cause) != thing;
        if (cause_kind(cause) != CAUSE_HANG && !is_below && !is_overloaded(review, cause)) {
            note_sum_add(&cut, note);
        }
    }
    if (cut.count < ENOUGH_CASES || cut.count < HARMFUL_SHARE * attempts) {
        return;
    }
    struct note_key key = cut.commonest->key;
    cause_id call = cause_of(CAUSE_TIMEOUT, thing, 0, 0) | (cause_id)key.number << 24;
    const struct site *site = site_of_cause(review, call);
    struct explanation why = cause_explain(review, key);
    if (site && site_calls(site, thing)) {
        review_warn(review, "times-out-when-healthy", site_timeout_path(review, site),
                    "with no fault in force, %s of the attempts at %s time out%s",
                    say_share(review, MIN(cut.count / attempts, 1)), say_name(review, thing),
                    cause_kind(key.cause) == CAUSE_TIMEOUT
                        ? "; raise the timeout above its healthy latency"
                        : SAY(review,
                              ", most of them %s; raise the timeout above that wait, or see to %s",
                              why.what, why.setting));
    }
}

/* By enum harm. Some are harm only in the calm, since a fault may call for them. */
static const struct {
    enum note_kind among;
    const char *code, *advice;
} harms[] = {
    [HARM_SHED] = {NOTE_CALM_MISS, "refuses-when-healthy",
                   "make room for the usual traffic, unless it is meant to be shed"},
    [HARM_KILLED] = {NOTE_CALM_MISS, "times-out-when-healthy",
                     "raise the timeout above its healthy runs, or give its calls a shorter one"},
    [HARM_LEFT_LOCK] = {NOTE_MISS, "lock-outlives-holder",
                        "a job that is killed at its timeout cannot free its lock, so lower "
                        "expires to just above the longest hold"},
    [HARM_ALL_OUT] =
        {NOTE_MISS, "all-servers-out",
         "the balancer had taken out servers that could still answer, so lower max_out, "
         "set panic, or make the health check shallower"},
};

static void check_miss(struct review *review, int thing, const struct miss *miss, double all) {
    struct note_key key = miss->note->key;
    struct explanation why = miss->why;
    const char *name = say_name(review, thing),
               *share = say_share(review, MIN(miss->count / all, 1));
    bool is_job = review->things[thing].kind == THING_JOB, is_calm = key.kind == NOTE_CALM_MISS;
    if (is_calm && is_job && key.detail == MISS_UNRUN) {
        bool timed = review->things[thing].job.retry_until != TIME_NEVER;
        if ((why.harm == HARM_SHED || cause_kind(key.cause) < CAUSE_TIMEOUT) &&
            !review_has_warned(review, "too-few-tries", name) &&
            !review_has_warned(review, "outlives-retry-after", "")) {
            review_warn(review, "fails-unrun", why.setting,
                        "with no fault in force, %s of the jobs fail without running, their %s "
                        "used up %s%s; %s",
                        share, timed ? "time" : "tries", why.harm ? "by being " : "", why.what,
                        timed ? "lengthen retry_until" : "use retry_until instead of tries");
        }
        return;
    }
    if (!why.harm || harms[why.harm].among != key.kind || is_overloaded(review, key.cause) ||
        review_has_warned(review, harms[why.harm].code, why.setting)) {
        return;
    }
    review_warn(review, harms[why.harm].code, why.setting, "%s%s of the %s of %s %s%s; %s",
                is_calm ? "with no fault in force, " : "", share, is_job ? "jobs" : "requests",
                name, why.harm == HARM_ALL_OUT ? "" : "are ", why.what, harms[why.harm].advice);
}

static void check_misses(struct review *review, int thing, enum note_kind kind, double all) {
    g_autoptr(GArray) misses = misses_explain(review, kind, thing);
    for (guint i = 0; i < misses->len; i++) {
        const struct miss *miss = &g_array_index(misses, struct miss, i);
        if (miss->count >= ENOUGH_CASES && miss->count >= HARMFUL_SHARE * all) {
            check_miss(review, thing, miss, all);
        }
    }
}

void check_health(struct review *review) {
    for (int i = 0; i < review->thing_count; i++) {
        check_timeouts(review, i);
        check_misses(review, i, NOTE_CALM_MISS,
                     notes_sum(review->notes, NOTE_CALM_CALLS, i, CALM_CALLS).count);
        check_misses(review, i, NOTE_MISS, review_arrivals(review, i));
        double ejections = notes_sum(review->notes, NOTE_CALM_CALLS, i, CALM_EJECTIONS).count /
                           review->scenario->replications;
        if (ejections >= 0.5) {
            review_warn(review, "ejects-when-healthy", review_path(review, i, "eject"),
                        "with no fault in force, ordinary failures get a server ejected %s a run, "
                        "which leaves its load to the others; raise the threshold",
                        say_count(review, ejections, "time"));
        }
    }
}
