#include "lab/tune/objective.h"

#include <math.h>

#include "lab/figures/notation.h"
#include "lab/figures/phrases.h"
#include "lab/study/cell.h"

static const struct estimate missing = {
    .value = NAN, .low = NAN, .high = NAN, .min = NAN, .max = NAN};

double objective_pull(const struct estimate *estimate, int replication) {
    if (!estimate->deviations || isnan(estimate->deviations[replication])) {
        return 0;
    }
    return (double)estimate->deviations[replication] * estimate->replications / estimate->sampled;
}

const struct estimate *objective_find(const struct figures *figures, const char *metric) {
    const struct estimate *found = figures_find(figures, metric);
    return found ? found : &missing;
}

/* The weighted sum of estimates from the same replications. Missing if any of them is. It may share
 * memory with them. */
static struct estimate blend_of(const struct estimate *parts, const double *weights, int count,
                                struct arena *arena) {
    if (count < 2) {
        return count ? parts[0] : missing;
    }
    int replications = parts[0].replications;
    float *pulls = ARENA_NEW(arena, float, replications);
    struct estimate blend = {
        NULL, 0, 0, 0, NAN, NAN, replications, replications, .deviations = pulls};
    for (int part = 0; part < count; part++) {
        if (isnan(parts[part].value)) {
            return missing;
        }
        double weight = weights[part];
        blend.value += weight * parts[part].value;
        blend.at_least |= parts[part].at_least;
        blend.low += weight * parts[part].low;
        blend.high += weight * parts[part].high;
        for (int i = 0; i < replications; i++) {
            pulls[i] += (float)(weight * objective_pull(&parts[part], i));
        }
    }
    double squares = 0;
    for (int i = 0; i < replications; i++) {
        squares += (double)pulls[i] * pulls[i];
    }
    /* Where no replication differs, the parts' own ends keep the width of Wilson's interval. */
    if (squares > 0 && !isnan(blend.low)) {
        double reach = estimator_student(&(struct estimator){0}, replications) *
                       sqrt(squares / (replications - 1) / replications);
        blend.low = blend.value - reach;
        blend.high = blend.value + reach;
    }
    blend.value = estimate_round(blend.value);
    blend.low = estimate_round(blend.low);
    blend.high = estimate_round(blend.high);
    return blend;
}

void objective_track(const char *metric, const struct scenario *scenario, GPtrArray *metrics,
                     struct arena *arena) {
    if (metric && !g_ptr_array_find_with_equal_func(metrics, metric, g_str_equal, NULL)) {
        g_ptr_array_add(metrics, (void *)metric);
    }
    for (int i = 0; !metric && i < scenario->thing_count; i++) {
        const struct thing *thing = &scenario->things[i];
        const char *share = default_objective_share(thing);
        if (share) {
            objective_track(metric_path(thing->name, share, "", arena), scenario, metrics, arena);
            objective_track(metric_path(thing->name, "requests", "", arena), scenario, metrics,
                            arena);
        }
    }
}

/* The default has the users' flows, each weighing as much as it has requests. */
struct estimate objective_of(const char *metric, const struct scenario *scenario,
                             const struct figures *figures, struct arena *arena) {
    if (metric) {
        return *objective_find(figures, metric);
    }
    struct estimate *shares = ARENA_NEW(arena, struct estimate, scenario->thing_count);
    double *weights = ARENA_NEW(arena, double, scenario->thing_count);
    int count = 0;
    double requests = 0;
    for (int i = 0; i < scenario->thing_count; i++) {
        const struct thing *thing = &scenario->things[i];
        const char *share = default_objective_share(thing);
        weights[count] =
            share ? objective_find(figures, metric_path(thing->name, "requests", "", arena))->value
                  : 0;
        if (weights[count] > 0) {
            requests += weights[count];
            shares[count++] = *objective_find(figures, metric_path(thing->name, share, "", arena));
        }
    }
    for (int i = 0; i < count; i++) {
        weights[i] /= requests;
    }
    return blend_of(shares, weights, count, arena);
}

struct estimate objective_mean(const struct experiment *experiment, const struct estimate *parts,
                               struct arena *arena) {
    struct estimate *weighed = ARENA_NEW(arena, struct estimate, experiment->condition_count);
    double *shares = ARENA_NEW(arena, double, experiment->condition_count);
    int count = 0;
    for (int i = 0; i < experiment->condition_count; i++) {
        weighed[count] = parts[i];
        shares[count] = experiment_condition_share(experiment, i);
        count += shares[count] > 0;
    }
    return blend_of(weighed, shares, count, arena);
}

enum metric_unit objective_unit(const struct experiment *experiment) {
    return experiment->objective.metric ? notation_unit(experiment->objective.metric) : UNIT_SHARE;
}

int objective_sign(const struct experiment *experiment) {
    return !experiment->objective.metric || experiment->objective.maximize ? 1 : -1;
}
