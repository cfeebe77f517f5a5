#include "lab/results/regression.h"

#include <string.h>

#include "lab/figures/phrases.h"
#include "lab/spec/links.h"

/* What a user feels: whether the request worked, and how long it took. One kind of failure that
 * takes the place of another is no loss. */
static bool is_felt(const struct metric *metric) {
    return metric->subject == SUBJECT_FLOW &&
           (metric->unit == UNIT_SECONDS ||
            (metric->unit == UNIT_SHARE && metric->better == BETTER_HIGHER));
}

static bool has_users(const struct results *results, const struct metric_change *change) {
    LOCAL_ARENA(arena);
    const struct scenario *scenario =
        experiment_scenario(results->experiment, BASE_POINT,
                            results_find_condition(results, change->condition), &arena);
    const struct thing *thing = thing_named(scenario, metric_thing(change->old->metric, &arena));
    return thing && thing_has_users(thing);
}

/* A check that bounds a figure from its good side, as in "today.failed > 100", describes a
 * problem, so the check gives the direction only to a metric that has none. */
static bool harms_check(const struct results *results, const struct metric_change *change) {
    LOCAL_ARENA(arena);
    const struct experiment *experiment = results->experiment;
    const struct metric *metric = metric_of_path(change->old->metric);
    for (int i = 0; i < experiment->check_count; i++) {
        const struct check *check = &experiment->checks[i];
        if (strcmp(check->metric, change->old->metric) != 0 ||
            strcmp(experiment_point(experiment, check->point, &arena).name, change->point) != 0) {
            continue;
        }
        double towards =
            check_wants_less(check) ? -change->difference.value : change->difference.value;
        if (metric->better == BETTER_NEITHER ? towards < 0 : metric_change_merit(change) < 0) {
            return true;
        }
    }
    return false;
}

static bool is_worse_for(const struct results *results, const struct metric_change *change) {
    const struct metric *metric = metric_of_path(change->old->metric);
    bool of_base = results_find_point(results, change->point) == BASE_POINT;
    double gain = results->maximize ? change->difference.value : -change->difference.value;
    if (of_base && !g_strcmp0(results->objective_metric, change->old->metric) && gain < 0) {
        return true;
    }
    return metric && (harms_check(results, change) ||
                      (of_base && is_felt(metric) && metric_change_merit(change) < 0 &&
                       has_users(results, change)));
}

static int worse_first(const void *a, const void *b) {
    return ((const struct metric_change *)b)->worse - ((const struct metric_change *)a)->worse;
}

const char *regressions_mark(struct diff *diff) {
    diff->gated = true;
    for (unsigned i = 0; i < diff->metrics->len; i++) {
        struct metric_change *change = &g_array_index(diff->metrics, struct metric_change, i);
        change->worse = is_worse_for(diff->old, change) || is_worse_for(diff->new, change);
        diff->worse += change->worse;
    }
    g_array_sort(diff->metrics, worse_first);
    for (unsigned i = 0; i < diff->verdicts->len; i++) {
        struct verdict_change *change = &g_array_index(diff->verdicts, struct verdict_change, i);
        change->worse = change->old->verdict == VERDICT_PASSED &&
                        change->new->verdict == VERDICT_FAILED && !change->within_noise;
        diff->worse += change->worse;
    }
    if (diff->unjudged > 0) {
        return "one replication cannot tell a change for the worse from noise; run both with more";
    }
    return diff->compared ? NULL
                          : "the two have no figure in common; compare runs of one experiment";
}
