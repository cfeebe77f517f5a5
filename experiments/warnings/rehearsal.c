#include "experiments/warnings/rehearsal.h"

#include <math.h>

/* Attempts in one run: as many as it usually gets, and the most that two windows may need. */
#define USUAL_ATTEMPTS 1e4
#define MOST_ATTEMPTS 1e6

static struct random_time constant(double seconds) {
    return (struct random_time){.time = time_round(seconds * (double)TIME_SECOND)};
}

static void make_fail(struct thing *thing, double seconds, struct arena *arena) {
    if (thing->kind == THING_PROVIDER) {
        thing->provider =
            (struct provider){.behaviour = {constant(seconds), seconds_are_endless(seconds), 1, 0}};
        thing->capacity.workers = UNLIMITED;
        return;
    }
    const struct step steps[] = {
        {.kind = STEP_WORK, .chance = 1, .thing = NO_THING, .work = constant(seconds)},
        {.kind = STEP_END, .chance = 1, .thing = NO_THING, .end = END_FAILED},
    };
    thing->steps = (struct step_list){2, arena_copy(arena, steps, 2, sizeof *steps)};
}

static struct scenario stage(struct review *review, const struct outage *outage) {
    struct scenario staged = *review->scenario;
    struct thing *things =
        arena_copy(&review->arena, staged.things, staged.thing_count, sizeof *things);
    for (int i = 0; i < staged.thing_count; i++) {
        things[i].fault_count = 0;
        if (things[i].kind == THING_FLOW && things[i].flow.rate_count > 0) {
            struct rate_change *steady = ARENA_NEW(&review->arena, struct rate_change, 1);
            steady->rate = flow_highest_rate(&things[i].flow, outage->from, outage->to);
            things[i].flow.rates = steady;
            things[i].flow.rate_count = 1;
        }
    }
    make_fail(&things[outage->thing], outage->seconds, &review->arena);
    staged.things = things;
    staged.warmup = staged.drain = 0;
    staged.phase_count = 0;
    staged.seed = 1;
    return staged;
}

/* A run that breaks down shows nothing against the breaker. */
static bool opens(struct review *review, struct scenario *staged, int thing, double seconds,
                  int replication) {
    struct measurements measurements;
    staged->duration = constant(seconds).time;
    if (simulator_run(review->simulator, staged, replication, NULL, &measurements).verdict !=
        RUN_COMPLETE) {
        return true;
    }
    bool opened = measurements_tally(&measurements, thing, 0)->totals[TOTAL_OPENS] > 0;
    arena_release(&measurements.arena);
    return opened;
}

/* How long it may take until requests reach the breaker at all. */
static double lead_time(struct review *review, const struct guarded *guarded,
                        const struct workload *load) {
    double longest = 0;
    double user_requests = 0;
    for (int i = 0; i < review->graph.site_count; i++) {
        const struct site *site = &review->graph.sites[i];
        const struct thing *target = &review->scenario->things[site->step->thing];
        if (site->owner == NO_THING && target->flow.users > 0) {
            longest = fmax(longest, timing_mean(review->timings, &target->flow.think));
        }
        if (site_calls(site, guarded->thing)) {
            double repeats = site->owner == NO_THING ? 1 : load->things[site->owner].pick_ups;
            user_requests += load->sites[i].rate / fmax(load->sites[i].attempts * repeats, 1);
            longest = fmax(longest, load->sites[i].before);
        }
    }
    return longest + fmin(3 / user_requests, time_seconds(review->scenario->duration));
}

enum rehearsal rehearse(struct review *review, const struct guarded *guarded,
                        const struct trouble *trouble, const struct circuit_group *busiest) {
    const struct trip_rule *rule = &guarded->rule;
    double attempts = 0;
    for (int i = 0; i < review->graph.site_count; i++) {
        attempts += trouble->load.sites[i].rate;
    }
    double fills = rule->window > 0 ? rule->window : rule->needed / busiest->rate;
    double round = lead_time(review, guarded, &trouble->load) + fills + busiest->failure_length;
    if (2 * round * attempts > MOST_ATTEMPTS || seconds_are_endless(8 * round)) {
        return REHEARSAL_TOO_COSTLY;
    }
    double longest =
        fmax(2 * round, fmin(fmax(trouble->outage.lasts, 5 * round), USUAL_ATTEMPTS / attempts));
    struct scenario staged = stage(review, &trouble->outage);
    if (opens(review, &staged, guarded->thing, round, 0)) {
        return REHEARSAL_OPENED;
    }
    /* Two of three, so that a stroke of luck does not decide. */
    bool first = opens(review, &staged, guarded->thing, longest, 0);
    bool second = opens(review, &staged, guarded->thing, longest, 1);
    bool verdict = first == second ? first : opens(review, &staged, guarded->thing, longest, 2);
    return verdict ? REHEARSAL_OPENED : REHEARSAL_STAYED_CLOSED;
}
