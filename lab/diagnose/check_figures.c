/* Figures that mislead, or that should be 0. */
#include "lab/diagnose/checks.h"

/* Of the requests or jobs. */
#define UNFINISHED_SHARE 0.001

/* The message counts the noun, and goes on with the rest. */
static const struct mishap {
    const char *metric, *code, *key, *noun, *rest;
    const char *explained_by; /* a code */
} mishaps[] = {
    {"overlaps", "lock-expires-in-use", "expires", "time",
     "the lock expired under its holder and got a second one; raise expires above the longest "
     "hold, or shorten the timeouts inside it",
     ""},
    {"given_up", "workers-given-up", "start_retries", "worker",
     "exited at every start while the store was down, and did not come back with it; set "
     "Supervisor's startsecs to 0, which is unlimited here",
     ""},
    {"duplicates", "charged-twice", "idempotency_key", "charge",
     "went beyond the first of a user request; give every call that can reach it a key",
     "retry-without-key"},
};

/* A pool may be busy with the backlog of a fault, or with users who wait their turn. It is
 * overloaded only if arrivals that wait for nothing bring more work than it can do. */
static void check_pool(struct review *review, int pool) {
    const struct capacity *capacity = &review->things[pool].capacity;
    double workers = (double)capacity->workers * capacity->servers;
    double busy = review_figure(review, pool, "busy");
    bool is_crowded = busy >= 0.95 || (busy >= 0.7 && capacity->backlog != UNLIMITED) ||
                      (busy >= 0.25 && review_figure(review, pool, "peak_backlog") > 10 * workers);
    if (!is_crowded || capacity->workers == UNLIMITED || capacity->autoscale) {
        return;
    }
    double demand = rehearse_demand(review, pool);
    if (demand >= (busy >= 0.995 ? 0.97 : 1.05) * workers) {
        review_warn(
            review, "overloaded", review_path(review, pool, "workers"),
            "with no fault, the traffic needs about %s but there %s %.0f, busy %s of the time, so "
            "the figures show overload more than any policy; add workers or lower the rates",
            say_count(review, demand, "worker"), workers == 1 ? "is" : "are", workers,
            say_share(review, busy));
    }
}

static void check_unfinished(struct review *review, int thing) {
    struct note_sum unfinished = notes_sum(review->notes, NOTE_MISS, thing, OUTCOME_UNFINISHED);
    /* No drain would help where the workers are given up. */
    if (!unfinished.commonest ||
        unfinished.count < UNFINISHED_SHARE * review_arrivals(review, thing) ||
        (review->things[thing].kind == THING_JOB &&
         review_has_warned(review, "workers-given-up", ""))) {
        return;
    }
    struct note_key key = unfinished.commonest->key;
    const char *hang = say_hung_holders(review, key.cause);
    review_warn(review, "unfinished-work", say_name(review, thing),
                "%s a run had not ended when the drain of %s was over, most of them %s%s, so their "
                "latency is a lower bound; %s",
                say_count(review, unfinished.count / review->scenario->replications,
                          review->things[thing].kind == THING_JOB ? "job" : "request"),
                say_time(review, review->scenario->drain), cause_explain(review, key).what, hang,
                *hang || cause_kind(key.cause) == CAUSE_HANG
                    ? "set a timeout"
                    : "lengthen drain, or bound the wait with a timeout or a backlog");
}

void check_figures(struct review *review, bool is_deadlocked) {
    const struct scenario *scenario = review->scenario;
    for (int i = 0; i < scenario->thing_count; i++) {
        for (const struct mishap *each = mishaps; each < mishaps + G_N_ELEMENTS(mishaps); each++) {
            const char *path = review_path(review, i, each->key);
            double count = review_figure(review, i, each->metric);
            if (count > 0 && !review_has_warned(review, each->explained_by, "")) {
                review_warn(review, each->code, path, "%s a run %s",
                            say_count(review, count, each->noun), each->rest);
            }
        }
        if (!is_deadlocked && review->things[i].kind <= THING_PROVIDER) {
            check_pool(review, i);
        } else if (!is_deadlocked) {
            check_unfinished(review, i);
        }
    }
    const struct figures *figures = review->figures;
    if (figures->calm_fault && figures->calm_fault_touched < scenario->replications) {
        review_warn(review, "fault-missed", figures->calm_fault,
                    "this fault touched the counted time, from %s to %s, in %d of %s, so the "
                    "figures say nothing about it; move it there, or lengthen duration",
                    say_time(review, scenario->warmup), say_time(review, scenario->duration),
                    figures->calm_fault_touched,
                    say_count(review, scenario->replications, "replication"));
    }
}
