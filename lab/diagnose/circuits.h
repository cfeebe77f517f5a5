/* What a breaker does, in the same terms for every library. Times are seconds. */
#ifndef LAB_DIAGNOSE_CIRCUITS_H
#define LAB_DIAGNOSE_CIRCUITS_H

#include "lab/diagnose/review.h"

/* Paths, by the library's names, or null. There is a `share` only if it trips on a rate. */
struct circuit_settings {
    const char *needed, *share, *window, *cooldown;
};

/* All null for a thing whose breaker is missing or switched off. */
struct circuit_settings circuit_settings_of(struct review *review, int thing);

/* One caller's way through health and then an outage, which is fed to the real breaker. */
struct drill {
    double health, healthy_rate;
    double outage, failing_rate, failure_length;
};

struct drilled {
    double delay;                       /* until it opened; a lower bound, if that is very long */
    double probe, all_probes, cooldown; /* in the mean round after that; NaN without probes */
    bool waits_for_probe;               /* one that never reports keeps it half-open */
};

struct drilled circuit_drill(struct review *review, int thing, struct drill drill);

/* Never so long that sums of a few overflow. */
static inline sim_time time_of_seconds(double seconds) {
    return time_round(fmin(seconds * (double)TIME_SECOND, (double)TIME_LONGEST / 4));
}

#endif
