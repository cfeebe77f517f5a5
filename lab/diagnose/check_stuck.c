/* Work that waits for other work: in a circle, behind another flow, or long after a fault. */
#include "lab/diagnose/checks.h"

/* Of the holders of something that others wait for. */
#define NEARLY_ALL 0.8
#define HARDLY_ANY 0.1

/* Of a flow's requests. */
#define STARVED_SHARE 0.05

/* Work without a target cannot be late, but waits of so many seconds are harm all the same. */
enum { LONG_WAIT = 5, LONG_WAIT_OF_A_JOB = 30 };

/* A thing's workers, and what else of it can be taken, are different resources: twice its index,
 * and one more. -1 if the cause is no wait for either. */
static int resource_awaited(const struct review *review, cause_id cause) {
    enum cause_kind kind = cause_kind(cause);
    bool is_queue = kind == CAUSE_QUEUE || kind == CAUSE_REFUSED + REFUSED_BY_LOCK ||
                    kind == CAUSE_REFUSED + REFUSED_BY_BULKHEAD;
    bool is_known = cause_thing(cause) < review->thing_count;
    return is_known && (is_queue || kind == CAUSE_WORKER) ? 2 * cause_thing(cause) + is_queue : -1;
}

static const char *say_resource(struct review *review, int resource) {
    const struct thing *thing = &review->things[resource / 2];
    const char *part = thing->kind == THING_CACHE ? "the filling of"
                       : resource % 2             ? "a slot of"
                                                  : "a worker of";
    return SAY(review, "%s %s", thing->kind == THING_LOCK ? "the lock" : part, thing->name);
}

/* The share of a flow's or job's arrivals that missed by waiting for the resource. */
static double share_missed(struct review *review, int thing, int resource) {
    double count = 0;
    FOR_EACH_NOTE(review->notes, NOTE_MISS, thing) {
        count += resource_awaited(review, note->key.cause) == resource ? (double)note->count : 0;
    }
    return count > 0 ? count / review_arrivals(review, thing) : 0;
}

/* The commonest wait of its holders; null unless nearly all wait for some resource. */
static const struct note *blocking_wait(struct review *review, int resource, bool at_end) {
    int detail = (resource % 2 ? HOLDS_NO_WORKER : 0) | (at_end ? HOLDS_AT_END : 0);
    struct note_sum blocked = {0};
    FOR_EACH_NOTE(review->notes, NOTE_HOLDING, resource / 2) {
        if (note->key.detail == detail && resource_awaited(review, note->key.cause) >= 0) {
            note_sum_add(&blocked, note);
        }
    }
    double all = notes_sum(review->notes, NOTE_HOLDING, resource / 2, detail).count;
    return blocked.count >= NEARLY_ALL * all ? blocked.commonest : NULL;
}

/* Follows the waits from a resource. It warns once, if they lead back to it and that does harm. */
static void check_circle(struct review *review, int first, bool at_end) {
    const char *circle = "";
    const struct note *wait = NULL;
    double harm = 0;
    for (int resource = first, links = 0; links == 0 || resource != first; links++) {
        wait = blocking_wait(review, resource, at_end);
        if (!wait || links > review->thing_count) {
            return;
        }
        int next = resource_awaited(review, wait->key.cause);
        circle =
            SAY(review, "%s%s%s holds %s and waits for %s", circle, links ? ", while " : "",
                say_name(review, wait->key.number), say_resource(review, resource),
                next != resource                              ? say_resource(review, next)
                : review->things[next / 2].kind == THING_LOCK ? "that lock, which it already holds"
                                                              : "another, as do the other holders");
        for (int i = 0; i < review->thing_count; i++) {
            harm = fmax(harm, share_missed(review, i, resource));
        }
        resource = next;
    }
    struct explanation why = cause_explain(review, wait->key);
    if (harm > (at_end ? 0 : STARVED_SHARE / 5) && !review_has_warned(review, "deadlock", "")) {
        review_warn(review, "deadlock", why.step ? why.step : why.setting,
                    "deadlock in %d of %s: %s. %s; take them in one order and only once, or give "
                    "the inner one a pool of its own",
                    wait->replications,
                    say_count(review, review->scenario->replications, "replication"), circle,
                    at_end ? "No drain can end that" : "Only giving up ends that");
    }
}

void check_deadlock(struct review *review) {
    for (int at_end = 1; at_end >= 0; at_end--) {
        for (int resource = 2 * review->thing_count - 1; resource >= 0; resource--) {
            check_circle(review, resource, at_end);
        }
    }
}

/* The share of what was short that the commonest holder took, or that waited as it did. 0 unless
 * the victim holds hardly any, and has no part in that. */
static double share_hogged(struct review *review, int victim, struct note_sum held) {
    const bool *uses = review_reach(review, victim, LINK_WAITS, LINKS_FORWARD);
    struct note_key worst = held.commonest->key;
    double own = 0, hogged = 0;
    FOR_EACH_NOTE(review->notes, NOTE_HOLDING, worst.subject) {
        double count = note->key.detail == worst.detail ? (double)note->count : 0;
        bool waits_alike = cause_thing(note->key.cause) == cause_thing(worst.cause);
        own += uses[note->key.number] ? count : 0;
        hogged += note->key.number == worst.number || waits_alike ? count : 0;
    }
    bool has_part =
        cause_thing(worst.cause) < review->thing_count && uses[cause_thing(worst.cause)];
    return own < HARDLY_ANY * held.count && !has_part ? hogged / held.count : 0;
}

void check_starvation(struct review *review, int thing) {
    bool is_lock = review->things[thing].kind == THING_LOCK;
    struct note_sum held =
        notes_sum(review->notes, NOTE_HOLDING, thing, is_lock ? HOLDS_NO_WORKER : 0);
    const char *name = say_name(review, thing);
    for (int victim = 0; held.commonest && victim < review->thing_count; victim++) {
        bool is_job = review->things[victim].kind == THING_JOB;
        bool runs_there = pool_runs(review->scenario, thing, victim);
        double missed =
            share_missed(review, victim, is_job && runs_there ? 2 * victim : 2 * thing + is_lock);
        double p95 = runs_there ? review_figure(review, victim, "p95") : 0;
        bool waits_long = p95 >= (is_job ? LONG_WAIT_OF_A_JOB : LONG_WAIT) &&
                          !thing_has_target(&review->things[victim]) &&
                          review_figure(review, thing, "wait_p95") >= 0.8 * p95;
        if ((missed >= STARVED_SHARE || waits_long) &&
            !review_has_warned(review, "overloaded", name) &&
            share_hogged(review, victim, held) >= 0.5) {
            review_warn(
                review, "starved", is_lock ? name : review_path(review, thing, "workers"),
                "%s %s only because %s of those who hold %s that it waits for are %s, %s; bound "
                "that with a timeout or a bulkhead that refuses, or keep the two apart",
                say_name(review, victim),
                waits_long ? SAY(review, "has a p95 of %s", say_seconds(review, p95))
                           : SAY(review, "misses %s of the time", say_share(review, missed)),
                say_share(review, (double)held.commonest->count / held.count),
                say_resource(review, 2 * thing + is_lock),
                say_name(review, (int)held.commonest->key.number),
                cause_explain(review, held.commonest->key).what);
        }
    }
}

/* The call on the flow's way to the crowded thing whose retries added most to its load; or null. */
static const struct site *amplifier(struct review *review, int flow, int crowded) {
    const bool *below = review_reach(review, flow, LINK_USES, LINKS_FORWARD);
    const bool *above = review_reach(review, crowded, LINK_WAITS | LINK_RUNS_ON, LINKS_BACKWARD);
    const struct site *worst = NULL;
    double most = 1.1;
    FOR_EACH_SITE(review->sites) {
        int target = site->step->thing;
        if (site->step->kind == STEP_CALL && site->step->options.retry && below[target] &&
            above[target] && review_figure(review, target, "amplification") > most) {
            worst = site;
            most = review_figure(review, target, "amplification");
        }
    }
    return worst;
}

void check_recovery(struct review *review, int flow) {
    struct note_sum downs = notes_sum(review->notes, NOTE_STAYS_DOWN, flow, -1);
    if (!downs.commonest || !thing_has_users(&review->things[flow])) {
        return;
    }
    cause_id cause = downs.commonest->key.cause;
    double load[2] = {0, 0};
    FOR_EACH_NOTE(review->notes, NOTE_TAIL_LOAD, flow) {
        load[note->key.detail != 0] += note->key.cause == cause ? (double)note->count : 0;
    }
    struct explanation why = cause_explain(review, downs.commonest->key);
    const char *path = why.setting, *hang = say_hung_holders(review, cause);
    const char *loop = SAY(review, "%s; %s", hang, *hang ? "set a timeout" : "see to that setting");
    double tail = time_seconds(review->scenario->duration) / TAIL_PARTS;
    if (cause_kind(cause) == CAUSE_REFUSED + REFUSED_BY_OPEN_CIRCUIT) {
        path = review_path(review, cause_thing(cause), "breaker");
        loop = "; shorten its cool-down, or see why its probes do not close it";
    }
    if (load[0] > 0 && !*hang) {
        const struct site *site = amplifier(review, flow, cause_thing(cause));
        double seconds = tail * (double)downs.commonest->count;
        path = site ? site_retry_path(review, site) : path;
        loop = SAY(review, ", which is sent %s and serves %s. %s",
                   say_rate(review, load[0] / seconds), say_rate(review, load[1] / seconds),
                   site ? "The wait makes attempts fail, and their retries sustain the wait; add a "
                          "retry budget or a breaker, or shorten the backlog"
                        : "It has no room to catch up; add workers, or shorten the backlog");
    }
    /* One that is catching up will recover, only not within the run. */
    if (load[1] <= 1.05 * load[0] && !review_has_warned(review, "overloaded", path)) {
        review_warn(review, "no-recovery", path,
                    "%s stays down after the last fault or spike has ended, in %.0f of %s. At the "
                    "end its requests are still %s%s",
                    say_name(review, flow), downs.count,
                    say_count(review, review->scenario->replications, "replication"), why.what,
                    loop);
    }
}
