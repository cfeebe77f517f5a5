/* Repeats that can charge twice. A key on a call covers all that stems from it, jobs too. Since it
 * is money, a repeat counts whether or not the file lets the provider fail. */
#include "lab/diagnose/checks.h"

/* Both go by thing, from NO_THING. */
struct exposure {
    int provider;
    bool *reached; /* it can run without a key in force */
    bool *charges; /* running it without one can send the provider an unkeyed attempt */
};

static enum idempotency key_at(const struct site *site) {
    return site->step->kind == STEP_CALL ? site->step->options.idempotency_key : KEY_NONE;
}

static bool leads_on(const struct site *site) {
    return (site->step->kind == STEP_CALL || site->step->kind == STEP_ENQUEUE) &&
           site->step->chance > 0;
}

/* A key for each call is none against repeats from above. */
static bool site_charges(const struct exposure *exposure, const struct site *site) {
    return leads_on(site) && key_at(site) != KEY_PER_REQUEST &&
           exposure->charges[site->step->thing];
}

static struct exposure exposure_of(struct review *review, int provider) {
    int count = review->thing_count + 1;
    struct exposure exposure = {provider, ARENA_NEW(&review->arena, bool, count) + 1,
                                ARENA_NEW(&review->arena, bool, count) + 1};
    exposure.reached[NO_THING] = exposure.charges[provider] = true;
    for (bool grew = true; grew;) {
        grew = false;
        FOR_EACH_SITE(review->sites) {
            if (site_charges(&exposure, site) && !exposure.charges[site->owner]) {
                exposure.charges[site->owner] = grew = true;
            }
            if (leads_on(site) && !key_at(site) && exposure.reached[site->owner] &&
                !exposure.reached[site->step->thing]) {
                exposure.reached[site->step->thing] = grew = true;
            }
        }
    }
    return exposure;
}

/* An error may follow a charge too: a proxy's 503, a broken connection, or a flow's later step.
 * Only a provider that says that it is throttled, overloaded or down has done nothing. */
static bool may_have_charged(const struct review *review, const struct exposure *exposure,
                             const struct site *site, unsigned failures) {
    bool times_out = site_timeout(review, site) != TIME_NEVER;
    unsigned harmless = site->step->thing == exposure->provider
                            ? FAILURE_OVERLOADED | FAILURE_THROTTLED | FAILURE_DOWN
                            : 0;
    return (times_out && (failures & (FAILURE_TIMEOUT | FAILURE_ANY_TIMEOUT))) ||
           (failures & FAILURE_ERROR) || failure_kind(failures & ~harmless);
}

static void warn(struct review *review, int provider, const char *path, const char *repeat) {
    const char *name = say_name(review, provider);
    enum idempotency key = review->things[provider].policy.options.idempotency_key;
    review_warn(review, "retry-without-key", path,
                "%s can reach %s, which moves money, %s, and an attempt that failed "
                "may have charged already; set %s.idempotency_key to true%s",
                repeat, name, key == KEY_PER_CALL ? "with a new key" : "without a key", name,
                key == KEY_PER_REQUEST ? " on the step that turns it off" : "");
}

static void check_call(struct review *review, const struct exposure *exposure,
                       const struct site *call) {
    const struct retry *retry = call->step->options.retry;
    bool charges = site_charges(exposure, call);
    if (charges && !key_at(call) && retry && retry->attempts > 1 &&
        (retry->hedges || may_have_charged(review, exposure, call, retry->when))) {
        warn(review, exposure->provider, site_retry_path(review, call),
             SAY(review, "each of %d attempts%s", retry->attempts,
                 call->owner == NO_THING ? " by a user" : ""));
    }
    /* A fallback that calls again is a retry by other means, and both calls need the key. */
    if (!exposure->charges[call->step->thing] || !call->step->has_fallback ||
        !may_have_charged(review, exposure, call, call->step->when)) {
        return;
    }
    const char *fallback = SAY(review, "%s.else.", call->path);
    FOR_EACH_SITE(review->owned[call->owner]) {
        if (g_str_has_prefix(site->path, fallback) &&
            (site_charges(exposure, site) || (charges && site_calls(site, exposure->provider)))) {
            warn(review, exposure->provider, site->path, "a second call, from this fallback,");
        }
    }
}

void check_money(struct review *review, int provider) {
    struct exposure exposure = exposure_of(review, provider);
    FOR_EACH_SITE(review->sites) {
        const struct job *job = &review->things[MAX(site->step->thing, 0)].job;
        if (site->step->kind == STEP_CALL && exposure.reached[site->owner]) {
            check_call(review, &exposure, site);
        } else if (site->step->kind == STEP_ENQUEUE && exposure.reached[site->owner] &&
                   site_charges(&exposure, site) && job_tries(job) > 1 &&
                   (job->max_exceptions > 1 ||
                    review_has_warned(review, "ignored-by-middleware",
                                      review_path(review, site->step->thing, "max_exceptions")))) {
            warn(review, provider, job_limit_path(review, site->step->thing),
                 "each try of the job");
        }
    }
}
