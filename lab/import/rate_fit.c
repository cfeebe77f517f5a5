#include "lab/import/rate_fit.h"

#include "lab/import/change_points.h"
#include "lab/import/durations.h"
#include "lab/import/stretches.h"
#include "lab/spec/arrays.h"

#define SHORTEST_PERIOD (5 * TIME_MINUTE)

enum { MOST_PERIODS = 24 }; /* besides those that surges add */

/* Some calls, and the time in which they started. */
struct traffic {
    sim_time length;
    int calls;
};

struct rater {
    const struct logged_call *calls;
    const struct fit *fit;
};

static int calls_before(const struct rater *rater, sim_time time) {
    int low = 0;
    for (int high = rater->fit->calls; low < high;) {
        int middle = (low + high) / 2;
        if (rater->calls[middle].start < time) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static struct traffic traffic_between(const struct rater *rater, sim_time from, sim_time to) {
    from = CLAMP(from, 0, rater->fit->duration);
    to = CLAMP(to, from, rater->fit->duration);
    return (struct traffic){to - from, calls_before(rater, to) - calls_before(rater, from)};
}

static struct traffic traffic_add(struct traffic a, struct traffic b) {
    return (struct traffic){a.length + b.length, a.calls + b.calls};
}

static double rate_of(struct traffic traffic) {
    return traffic.calls / time_seconds(traffic.length);
}

static double likelihood_of(struct traffic traffic) {
    return weighted_log(traffic.calls, time_seconds(traffic.length));
}

static bool is_busier(struct traffic a, struct traffic b, double factor, double evidence) {
    return a.length > 0 && b.length > 0 && rate_of(a) >= factor * rate_of(b) &&
           likelihood_of(a) + likelihood_of(b) - likelihood_of(traffic_add(a, b)) >= evidence;
}

static bool is_far_busier(const struct rater *rater, struct traffic a, struct traffic b) {
    return is_busier(a, b, MATERIAL_FACTOR, change_penalty(rater->fit->calls));
}

/* Whether a fault has far more calls than the time around it, as from retries or a rush. */
static bool surges(const struct rater *rater, const struct regime *fault) {
    sim_time end = fault->at + fault->lasts;
    struct traffic around = traffic_add(traffic_between(rater, fault->at - fault->lasts, fault->at),
                                        traffic_between(rater, end, end + fault->lasts));
    return is_far_busier(rater, traffic_between(rater, fault->at, end), around);
}

/* Callers that are stuck in a fault make fewer calls, and are given as long again to catch up. */
static sim_time settled_at(const struct regime *fault) {
    return fault->at + 2 * fault->lasts;
}

/* A surge is a period of its own. A dip is not demand changing, and to copy it would make the fault
 * look mild: so a period takes in any other fault that begins in it, until that has settled. */
static sim_time period_end(const struct rater *rater, sim_time from) {
    const struct fit *fit = rater->fit;
    sim_time length =
        time_max(SHORTEST_PERIOD, (fit->duration / MOST_PERIODS / TIME_MINUTE + 1) * TIME_MINUTE);
    sim_time end = fit->duration - from < 2 * length ? fit->duration : from + length;
    for (int i = 0; i < fit->fault_count && fit->faults[i].at < end; i++) {
        const struct regime *fault = &fit->faults[i];
        if (fault->at >= from && surges(rater, fault)) {
            return fault->at > from ? fault->at : time_min(from + fault->lasts, fit->duration);
        }
        if (fault->at >= from && fault->at < from + length) {
            end = time_max(end, (settled_at(fault) / TIME_MINUTE + 1) * TIME_MINUTE);
        }
    }
    return fit->duration - end < length ? fit->duration : end;
}

/* All of a period's traffic, unless the calls that its faults held back never came, as behind an
 * open breaker. Then only the undisturbed time shows the demand. */
static struct traffic demand_between(const struct rater *rater, sim_time from, sim_time to) {
    const struct fit *fit = rater->fit;
    struct traffic calm = {0};
    sim_time settled = from;
    for (int i = 0; i < fit->fault_count && fit->faults[i].at < to; i++) {
        if (fit->faults[i].at >= from) {
            calm = traffic_add(calm, traffic_between(rater, settled, fit->faults[i].at));
            settled = time_max(settled, settled_at(&fit->faults[i]));
        }
    }
    calm = traffic_add(calm, traffic_between(rater, settled, to));
    struct traffic all = traffic_between(rater, from, to);
    struct traffic disturbed = {all.length - calm.length, all.calls - calm.calls};
    return is_busier(calm, disturbed, 1, EVIDENCE_CLEAR) ? calm : all;
}

void rate_fit(const struct logged_call *calls, struct fit *fit, struct arena *arena) {
    const struct rater rater = {calls, fit};
    struct traffic current = {0};
    for (sim_time from = 0, to; from < fit->duration; from = to) {
        to = period_end(&rater, from);
        struct traffic next = demand_between(&rater, from, to);
        if (from == 0 || is_far_busier(&rater, next, current) ||
            is_far_busier(&rater, current, next)) {
            APPEND(arena, fit->rates, fit->rate_count, {from, 0});
            current = (struct traffic){0};
        }
        current = traffic_add(current, next);
        fit->rates[fit->rate_count - 1].rate = round_significant(rate_of(current), 3);
    }
}

double rate_expected_calls(const struct fit *fit, sim_time from, sim_time to) {
    double calls = 0;
    for (int i = 0; i < fit->rate_count; i++) {
        sim_time until = i + 1 < fit->rate_count ? fit->rates[i + 1].from : TIME_NEVER;
        sim_time overlap = time_min(to, until) - time_max(from, fit->rates[i].from);
        calls += fit->rates[i].rate * time_seconds(time_max(0, overlap));
    }
    return calls;
}
