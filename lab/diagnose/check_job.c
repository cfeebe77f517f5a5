/* A job's settings that defeat each other, or a breaker's. */
#include "lab/diagnose/checks.h"

static bool can_be_refused(const struct review *review, const struct site *site) {
    const struct thing *target = &review->things[MAX(site->step->thing, 0)];
    switch (site->step->kind) {
    case STEP_LIMIT:
        return !isinf(target->limit.rate);
    case STEP_LOCK:
        return target->lock.wait != TIME_NEVER;
    case STEP_CALL:
        return target->policy.breaker || target->policy.bulkhead.max != UNLIMITED;
    default:
        return site->step->kind == STEP_REQUIRE_CLOSED && target->policy.breaker;
    }
}

/* A refusal that no fallback takes puts the job back, which uses up its tries or its time. */
static void check_waiting(struct review *review, int index, int refuser) {
    const struct job *job = &review->things[index].job;
    const char *name = say_name(review, refuser), *path = job_limit_path(review, index);
    double cooldown = review_value(review, circuit_settings_of(review, refuser).cooldown).number;
    /* Jobs that return as the cool-down ends are refused once more, while the probe is out. */
    double delay =
        job->release == RELEASE_AFTER_DELAY ? time_seconds(job->release_delay) : cooldown;
    bool is_short = (job_tries(job) - 1) * delay <= cooldown &&
                    !breaker_is_middleware(review->things[refuser].policy.breaker);
    if (job->release != RELEASE_NONE && (job_tries(job) == 1 || is_short)) {
        review_warn(review, "too-few-tries", path,
                    "each release uses up a try, so with tries %d a job that %s refuses%s fails "
                    "without running; use retry_until instead of tries",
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

static void check_middleware(struct review *review, int index, int target) {
    const struct job *job = &review->things[index].job;
    const struct breaker *breaker = review->things[target].policy.breaker;
    sim_time backoff = breaker->config.laravel.backoff;
    if (job_tries(job) == 1) {
        review_warn(review, "too-few-tries", review_path(review, index, "tries"),
                    "Laravel's middleware releases a job that throws, which uses up a try, so with "
                    "tries 1 it fails at its next pick-up; use retry_until instead of tries");
    }
    const char *backoff_path = review_path(review, target, "breaker.backoff");
    const struct node *written = review_written(review, backoff_path);
    const char *unit =
        written && written->text ? quantity_split(written->text, &(double){0}) : NULL;
    if (unit && !*unit && backoff > 0 && backoff >= time_min(job->retry_until, job->target)) {
        const char *key = job->retry_until <= job->target ? "retry_until" : "target";
        review_warn(review, "backoff-in-minutes", backoff_path,
                    "a bare number is minutes here, so after one failure %s waits %s, beyond its "
                    "%s; write the unit, as in %ss",
                    say_name(review, index), say_time(review, backoff),
                    say_setting(review, review_path(review, index, key)), written->text);
    }
    if (breaker->ignores || (~breaker->counts & (FAILURE_TIMEOUT | FAILURE_ERROR))) {
        return; /* some exceptions get past it */
    }
    const char *keys[] = {job->backoff.count > 1 || job->backoff.times[0] > 0 ? "backoff" : NULL,
                          job->max_exceptions != UNLIMITED ? "max_exceptions" : NULL};
    for (int i = 0; i < 2; i++) {
        if (keys[i]) {
            review_warn(
                review, "ignored-by-middleware", review_path(review, index, keys[i]),
                "Laravel's middleware catches the exceptions, so %s is ignored and a failed "
                "job waits %s; use %s, where a bare number is minutes, and tries or retry_until",
                keys[i], format_time(backoff, &review->arena), backoff_path);
        }
    }
}

/* A killed job is not put back, and so waits for retry_after instead of its backoff. */
static void check_backoff(struct review *review, int index) {
    const struct job *job = &review->things[index].job;
    const char *path = review_path(review, index, "backoff");
    if ((job->backoff.count == 1 && job->backoff.times[0] == 0) ||
        review_has_warned(review, "ignored-by-middleware", path)) {
        return;
    }
    if (job_tries(job) == 1) {
        review_warn(review, "never-acts", path,
                    "with tries 1 the job fails at its first exception, and never waits for its "
                    "backoff; raise tries, or use retry_until");
    } else if (notes_sum(review->notes, NOTE_DECISION, index, DECIDED_KILL).count >= ENOUGH_CASES &&
               notes_sum(review->notes, NOTE_DECISION, index, DECIDED_RETRY).count == 0) {
        review_warn(review, "never-acts", path,
                    "every failure of %s was a kill at its timeout of %s, and a killed job comes "
                    "back after its pool's retry_after, not after backoff; lower retry_after to "
                    "just above the timeout, or raise the timeout",
                    say_name(review, index), say_time(review, job->timeout));
    }
}

void check_job(struct review *review, int index) {
    const struct job *job = &review->things[index].job;
    const char *path = review_path(review, index, "tries");
    if (job->retry_until != TIME_NEVER && job->tries != 0 && review_written(review, path)) {
        review_warn(review, "tries-ignored", path,
                    "beside retry_until, tries has no effect: a failing job is tried for %s, not "
                    "%s; remove tries, and limit the failures with max_exceptions",
                    say_time(review, job->retry_until), say_count(review, job->tries, "time"));
    }
    FOR_EACH_SITE(review->owned[index]) {
        if (!(site->caught & FAILURE_REFUSED) && can_be_refused(review, site)) {
            check_waiting(review, index, site->step->thing);
        }
    }
    int middleware = job_middleware(review, index);
    if (middleware != NO_THING) {
        check_middleware(review, index, middleware);
    }
    check_backoff(review, index);
}
