/* A job's settings that defeat each other, or a breaker's. */
#include "lab/diagnose/checks.h"

/* A refusal that no fallback takes puts the job back, which uses up its tries or its time. */
static void check_waiting(struct review *review, int index, int refuser) {
    const struct job *job = &review->things[index].job;
    const char *name = say_name(review, refuser), *path = job_limit_path(review, index);
    double cooldown = review_value(review, circuit_settings_of(review, refuser).cooldown).number;
    /* Jobs that return as the cool-down ends are refused once more, while the probe is out. */
    double delay =
        job->release == RELEASE_AFTER_DELAY ? time_seconds(job->release_delay) : cooldown;
    bool is_middleware = breaker_is_middleware(review->things[refuser].policy.breaker);
    int tries = job_tries(job);
    bool is_short =
        tries == 1 || (tries != UNLIMITED && (tries - 1) * delay <= cooldown && !is_middleware);
    if (is_short && (job->release != RELEASE_NONE || is_middleware)) {
        review_warn(review, "too-few-tries", path,
                    "each release uses up a try, so with tries %d a job that is refused at %s%s "
                    "fails without running; use retry_until instead of tries",
                    job->tries, name,
                    cooldown > 0 ? SAY(review, " for %s at a time", say_seconds(review, cooldown))
                                 : "");
    } else if (time_seconds(job->retry_until) <= cooldown) {
        review_warn(review, "expires-while-open", path,
                    "the circuit of %s stays open for %s, so with a %s a job can fail without "
                    "another call; raise it to several cool-downs",
                    name, say_seconds(review, cooldown), say_setting(review, path));
    }
}

/* True if it catches every exception. */
static bool check_middleware(struct review *review, int index, int target) {
    const struct job *job = &review->things[index].job;
    const struct breaker *breaker = review->things[target].policy.breaker;
    check_waiting(review, index, target);
    const char *path = review_path(review, target, "breaker.backoff");
    const struct node *written = review_written(review, path);
    const char *unit =
        written && written->text ? quantity_split(written->text, &(double){0}) : NULL;
    sim_time backoff = breaker->config.laravel.backoff;
    if (unit && !*unit && backoff > 0 && backoff >= time_min(job->retry_until, job->target)) {
        review_warn(review, "backoff-in-minutes", path,
                    "a bare number is minutes here, so after one failure %s waits %s, beyond its "
                    "%s; write the unit, as in %ss",
                    say_name(review, index), say_time(review, backoff),
                    job->retry_until <= job->target ? "retry_until" : "target", written->text);
    }
    return !breaker->ignores && !(~breaker->counts & (FAILURE_TIMEOUT | FAILURE_ERROR));
}

void check_job(struct review *review, int index) {
    const struct job *job = &review->things[index].job;
    const char *name = say_name(review, index);
    bool is_refused = false;
    int middleware = review->things[index].policy.breaker ? index : NO_THING; /* the innermost */
    FOR_EACH_SITE(review->owned[index]) {
        if (site->step->kind == STEP_CALL &&
            breaker_is_middleware(review->things[site->step->thing].policy.breaker)) {
            middleware = site->step->thing;
        }
        /* A variant that takes a breaker away need not take its release away too. */
        is_refused |= site_can_be_refused(review, site) ||
                      (site->step->thing != NO_THING &&
                       review_written(review, review_path(review, site->step->thing, "breaker")));
        if (site_can_be_refused(review, site) && !(site->caught & FAILURE_REFUSED)) {
            check_waiting(review, index, site->step->thing);
        }
    }
    bool throws = middleware == NO_THING || !check_middleware(review, index, middleware);
    warn_if(review, job->retry_until != TIME_NEVER && job->tries != 0, "tries-ignored", name,
            "tries", "beside retry_until, tries has no effect; remove it, and use max_exceptions");
    warn_if(review, !throws, "ignored-by-middleware", name, "backoff max_exceptions",
            "Laravel's middleware catches the exceptions, so the job never throws; use the "
            "breaker's backoff, where a bare number is minutes, and tries or retry_until");
    IDLE_IF(throws && job_tries(job) == 1, name, "backoff",
            "with tries 1 the job fails at its first exception; raise tries, or use retry_until");
    double kills = notes_sum(review->notes, NOTE_DECISION, index, DECIDED_KILL).count;
    double others = notes_sum(review->notes, NOTE_DECISION, index, DECIDED_RETRY).count;
    IDLE_IF(throws && kills >= ENOUGH_CASES && others == 0, name, "backoff",
            "every failure was a kill at its timeout, and a killed job comes back after its pool's "
            "retry_after instead; lower retry_after to just above the timeout");
    IDLE_IF(throws && !is_refused, name, "release",
            "only a refusal releases a job, and no circuit, bulkhead, limit or lock can refuse "
            "this one; use backoff for the delay after an error");
}
