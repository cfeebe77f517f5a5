/* Figures that mislead, or that should be 0. */
#include "lab/diagnose/checks.h"

/* Of the requests or jobs. */
#define UNFINISHED_SHARE 0.001

/* The message counts the noun, and goes on with the rest. */
static const struct mishap {
    const char *metric, *code, *key, *noun, *rest;
} mishaps[] = {
    {"overlaps", "lock-expires-in-use", "expires", "time",
     "the lock expired under its holder and got a second one; raise expires above the longest "
     "hold"},
    {"given_up", "workers-given-up", "start_retries", "worker",
     "exited at every start while the store was down, and did not come back with it; set "
     "Supervisor's startsecs to 0, which is unlimited here"},
    {"duplicates", "charged-twice", "idempotency_key", "charge",
     "went beyond the first of a user request; give every call that can reach it a key"},
};

/* A pool may be busy with the backlog of a fault, or with users who wait their turn. It is
 * overloaded only if arrivals that wait for nothing bring more work than it can do. */
static void check_pool(struct review *review, int pool) {
    const struct capacity *capacity = &review->things[pool].capacity;
    bool scales = capacity->autoscale;
    double workers = capacity->workers *
                     (scales ? review_figure(review, pool, "peak_servers") : capacity->servers);
    double busy = review_figure(review, pool, "busy");
    bool is_crowded = busy >= 0.95 || (busy >= 0.7 && capacity->backlog != UNLIMITED) ||
                      (busy >= 0.25 && review_figure(review, pool, "peak_backlog") > 10 * workers);
    /* A few requests are enough to tell that it is far from overloaded. */
    is_crowded = is_crowded && rehearse_demand(review, pool, 200 + 4 * workers) >= 0.65 * workers;
    double demand = is_crowded ? rehearse_demand(review, pool, 3000) : NAN;
    if (demand >= (busy >= 0.995 ? 0.97 : 1.05) * workers) {
        review_warn(review, "overloaded",
                    review_path(review, pool, scales ? "autoscale" : "workers"),
                    "with no fault, the traffic needs about %s and has %.0f, so the figures show "
                    "overload more than any policy; %s, or lower the rates",
                    say_count(review, demand, "worker"), workers,
                    scales ? "raise its max, lower its target" : "add workers");
    }
}

static void check_unfinished(struct review *review, int thing) {
    struct note_sum unfinished = notes_sum(review->notes, NOTE_MISS, thing, OUTCOME_UNFINISHED);
    bool is_job = review->things[thing].kind == THING_JOB;
    /* No drain would help where the workers are given up. */
    if (unfinished.commonest && !(is_job && review_has_warned(review, "workers-given-up", "")) &&
        unfinished.count >= UNFINISHED_SHARE * review_arrivals(review, thing)) {
        struct note_key key = unfinished.commonest->key;
        const char *hang = say_hung_holders(review, key.cause);
        review_warn(review, "unfinished-work", say_name(review, thing),
                    "%s a run had not ended when the drain was over, most of them %s%s, so their "
                    "latency is a lower bound; %s",
                    say_count(review, review_figure(review, thing, "unfinished"),
                              is_job ? "job" : "request"),
                    cause_explain(review, key).what, hang,
                    *hang || cause_kind(key.cause) == CAUSE_HANG
                        ? "set a timeout"
                        : "lengthen drain, or bound the wait with a timeout or a backlog");
    }
}

void check_figures(struct review *review) {
    for (int i = 0; i < review->thing_count; i++) {
        for (const struct mishap *each = mishaps; each < mishaps + G_N_ELEMENTS(mishaps); each++) {
            double count = review_figure(review, i, each->metric);
            bool is_charge = review->things[i].kind == THING_PROVIDER;
            if (count > 0 && !(is_charge && review_has_warned(review, "retry-without-key", ""))) {
                review_warn(review, each->code, review_path(review, i, each->key), "%s a run %s",
                            say_count(review, count, each->noun), each->rest);
            }
        }
        if (!review_has_warned(review, "deadlock", "")) {
            (review->things[i].kind <= THING_PROVIDER ? check_pool : check_unfinished)(review, i);
        }
    }
    const struct figures *figures = review->figures;
    if (figures->calm_fault && figures->calm_fault_touched < review->scenario->replications) {
        review_warn(review, "fault-missed", figures->calm_fault,
                    "it fell between warmup and duration in %d of %s, so the figures say nothing "
                    "about it; move it there, or lengthen duration",
                    figures->calm_fault_touched,
                    say_count(review, review->scenario->replications, "replication"));
    }
}
