/* The things whose policies are searched, and what base shows of them. */
#ifndef LAB_TUNE_TARGETS_H
#define LAB_TUNE_TARGETS_H

#include "lab/spec/facts.h"
#include "lab/tune/policies.h"

struct tuned_thing {
    int thing;        /* in base's scenario */
    const char *only; /* the one policy to search, such as "breaker"; or null */
    /* Under some condition it is, or leads to, a call that moves money without a key. */
    bool may_charge_twice;
    double yardsticks[YARDSTICK_COUNT];
};

struct target_list {
    int count;
    struct tuned_thing *items;
    double calls; /* to everything, in one run: a measure of its cost that no machine changes */
};

/* Each name is a thing, or a policy of one, as "payment.breaker". Without any, it takes the
 * providers that have a fault under some condition. Runs base once. Empty after a complaint. */
struct target_list targets_find(const struct experiment *experiment, struct name_list vary,
                                struct arena *arena, struct diagnostics *diagnostics);

#endif
