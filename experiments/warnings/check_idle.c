/* Settings that change nothing, though they look as if they did. */
#include "experiments/spec/path.h"
#include "experiments/warnings/checks.h"

static void warn_if_dropped(struct review *review, int thing, const char *keys, const char *why) {
    const char *path = review_path(review, thing, keys);
    if (review_written(review, path) && !path_get(review->setup->in_force, path, NULL)) {
        review_warn(review, "no-effect", path, "this has no effect, since %s; remove it", why);
    }
}

static void check_phase(struct review *review, const struct phase *phase) {
    const struct scenario *scenario = review->scenario;
    if (phase->to <= scenario->warmup || phase->from >= scenario->duration) {
        review_warn(review, "empty-phase", arena_printf(&review->arena, "phases.%s", phase->name),
                    "%s to %s lies outside the counted time, %s to %s, so its counts are all 0 "
                    "whatever happens; move it, or change warmup or duration",
                    say_time(review, phase->from), say_time(review, phase->to),
                    say_time(review, scenario->warmup), say_time(review, scenario->duration));
    }
}

void check_idle(struct review *review) {
    for (int i = 0; i < review->scenario->thing_count; i++) {
        const struct call_policy *policy = &review->scenario->things[i].policy;
        if (policy->breaker && policy->breaker->config.library == HALFOPEN_OWN) {
            warn_if_dropped(review, i, "breaker.window", "failures in a row have no window");
            warn_if_dropped(review, i, "breaker.min_calls", "only failure_rate needs a minimum");
        }
        if (policy->options.retry) {
            warn_if_dropped(review, i, "retry.multiplier", "a list gives every backoff");
        }
    }
    for (int i = 0; i < review->scenario->phase_count; i++) {
        check_phase(review, &review->scenario->phases[i]);
    }
}
