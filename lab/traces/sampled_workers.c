#include "lab/traces/sampled_workers.h"

#include <math.h>
#include <stdlib.h>

#include "lab/spec/caps.h"
#include "lab/traces/incidents.h"
#include "lab/traces/law.h"
#include "lab/traces/population.h"
#include "lab/traces/traffic.h"
#include "lab/traces/workers.h"
#include "sim/random.h"

enum { MOST_WITNESSES = 5000, ROUNDS = 10, MOST_COUNTS = 400 };

/* Logarithms of likelihood ratios. From the first, a queue is likelier than none, as few of the
 * counts that a service might have would show one. Where every request is traced it takes the
 * second, as a queue would have been found exactly. */
#define LIKELIER 2.0
#define PLAIN_TO_SEE 8.0

/* Likewise: between the likeliest count and a plausible one, and one below which none is tried. */
#define PLAUSIBLE 3.0
#define HOPELESS 10.0

/* No queue is just as imagined, so no wait is certain. */
#define SUREST 0.97

/* What a route's leads are without their waits. */
struct bare_leads {
    double shares[LEAD_BINS], counts[LEAD_BINS];
    double usual, longest; /* in calm times */
};

/* How likely a request's lead is for each bin that it may have had without a wait. */
struct explanation {
    int route, bins;
    float odds[LEAD_BINS];
};

/* Under one supposition about where the requests wait. */
struct observed {
    const struct system *system;
    const struct fitted_service *service;
    bool outside;
    struct inbounds inbounds;
    struct population *population;
    struct bare_leads *bare; /* by route */
    double *holds;           /* by request */
    struct wait_odds *odds;  /* likewise */
    int stride;              /* between the requests that are witnesses */
    struct explanation *witnesses;
    double company; /* the requests that meet the same queue, and so say the same */

    double load;
    int count, best;
    int workers[MOST_COUNTS]; /* that were tried, the most first */
    double evidence[MOST_COUNTS], mean_waits[MOST_COUNTS];
};

/* Work that was slow by itself looks like a wait. */
static bool is_judged(const struct observed *observed, const struct seen_inbound *inbound) {
    return !faults_at(observed->service->faults, inbound->arrival, 1);
}

/* A wait is taken to be exponential, which needs only its mean to be right. */
static void explain(const struct observed *observed, int place, struct explanation *explanation) {
    const struct seen_inbound *inbound = &observed->inbounds.items[place];
    struct wait_odds odds = observed->odds[place];
    double chance = fmin(odds.chance, SUREST);
    bool judged = is_judged(observed, inbound);
    bool known = judged && inbound->lead_known;
    int own = judged ? lead_bin(inbound->lead) : 0;
    explanation->route = inbound->route;
    explanation->bins = known ? own + 1 : LEAD_BINS;
    for (int bin = 0; bin < explanation->bins; bin++) {
        double reached[2] = {bin >= own, 0}; /* the lead's bin, and the next */
        for (int i = 0; i <= known && chance > 1e-4; i++) {
            reached[i] = (float)exp(fmin(0, lead_at(bin + 0.5) - lead_at(own + i)) / odds.mean);
        }
        explanation->odds[bin] =
            (float)((1 - chance) * (bin >= own) + chance * (reached[0] - reached[1]));
    }
}

static double likelihood_of(const struct observed *observed,
                            const struct explanation *explanation) {
    double sum = 0;
    for (int bin = 0; bin < explanation->bins; bin++) {
        sum += observed->bare[explanation->route].shares[bin] * explanation->odds[bin];
    }
    return sum;
}

/* A count is spread the wider, the fewer there are near it. */
static void smooth(struct bare_leads *bare) {
    double all = 0;
    for (int bin = 0; bin < LEAD_BINS; bin++) {
        bare->shares[bin] = 0.5 / LEAD_BINS;
        all += bare->counts[bin] + bare->shares[bin];
    }
    for (int bin = 0; bin < LEAD_BINS; bin++) {
        double near = bare->counts[MAX(bin - 1, 0)] + bare->counts[bin] +
                      bare->counts[MIN(bin + 1, LEAD_BINS - 1)];
        double width = 1.5 + 12 / (1 + near);
        double sum = 0;
        for (int pass = 0; pass < 2 && bare->counts[bin] > 0; pass++) {
            for (int i = MAX(0, bin - (int)width); i <= MIN(LEAD_BINS - 1, bin + (int)width); i++) {
                if (pass == 0) {
                    sum += width - abs(i - bin);
                } else {
                    bare->shares[i] += bare->counts[bin] * (width - abs(i - bin)) / sum;
                }
            }
        }
    }
    for (int bin = 0; bin < LEAD_BINS; bin++) {
        bare->shares[bin] /= all;
        bare->counts[bin] = 0;
    }
}

/* Fits the bare leads to the odds, by expectation and maximisation. Gives the log-likelihood. */
static double fit_bare_leads(struct observed *observed) {
    int count = 0;
    for (int i = 0; i < observed->inbounds.count; i += observed->stride) {
        explain(observed, i, &observed->witnesses[count++]);
    }
    double sum = 0;
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < count; i++) {
            const struct explanation *witness = &observed->witnesses[i];
            struct bare_leads *bare = &observed->bare[witness->route];
            double likelihood = likelihood_of(observed, witness);
            sum += round + 1 == ROUNDS ? (float)log(likelihood) : 0;
            for (int bin = 0; bin < witness->bins; bin++) {
                bare->counts[bin] += bare->shares[bin] * witness->odds[bin] * (1 / likelihood);
            }
        }
        for (int route = 0; route < observed->system->target_count; route++) {
            if (observed->bare[route].longest > 0) {
                smooth(&observed->bare[route]);
            }
        }
    }
    return sum / observed->company;
}

/* A lead beyond the calm ones is mostly a wait, and any other holds the wait to be expected. */
static void set_holds(struct observed *observed) {
    for (int i = 0; i < observed->inbounds.count; i++) {
        const struct seen_inbound *inbound = &observed->inbounds.items[i];
        const struct bare_leads *bare = &observed->bare[inbound->route];
        double lead = (double)inbound->lead;
        double expected = observed->odds[i].chance * observed->odds[i].mean;
        double wait = lead > bare->longest ? lead - bare->usual
                                           : lead * expected / (expected + bare->usual + 1);
        wait = observed->outside ? lead : wait * is_judged(observed, inbound);
        observed->holds[i] = fmax(0, (double)(inbound->release - inbound->arrival) - wait);
    }
}

/* The odds follow from the holds and the holds from the odds, so each try brings both closer. */
static double try_capacity(struct observed *observed, int workers, double more) {
    population_queue(observed->population, observed->holds, workers / (workers + more), workers,
                     observed->odds);
    double likelihood = fit_bare_leads(observed);
    set_holds(observed);
    return likelihood;
}

/* Next to a few workers, the sample's load is never quite right. So such a count also stands for a
 * capacity a third of the way to the next. */
static double try_count(struct observed *observed, int workers) {
    double between = workers <= FEW_WORKERS ? try_capacity(observed, workers, 1.0 / 3) : -INFINITY;
    return fmax(between, try_capacity(observed, workers, 0));
}

static void survey_route(struct observed *observed, int route) {
    struct lengths calm = {0};
    for (int pass = 0; pass < 2 && calm.count == 0; pass++) {
        for (int i = 0; i < observed->inbounds.count; i++) {
            const struct seen_inbound *inbound = &observed->inbounds.items[i];
            if (inbound->route == route &&
                (pass == 1 ||
                 !(incidents_cover(observed->system, inbound->arrival, 2) ||
                   traffic_surges(observed->system, inbound->arrival, inbound->release)))) {
                lengths_add(&calm, inbound->lead);
            }
        }
    }
    observed->bare[route].usual = lengths_mean(&calm);
    observed->bare[route].longest = (double)lengths_quantile(&calm, 0.995) + 1;
    smooth(&observed->bare[route]);
    lengths_release(&calm);
}

static int compare_arrivals(const void *left, const void *right) {
    const struct seen_inbound *a = left;
    const struct seen_inbound *b = right;
    return a->arrival != b->arrival ? ORDER(a->arrival, b->arrival) : ORDER(a->request, b->request);
}

static struct observed *observed_of(const struct system *system,
                                    const struct fitted_service *service, bool outside,
                                    struct arena *arena) {
    struct observed *observed = ARENA_NEW(arena, struct observed, 1);
    struct inbounds inbounds = inbounds_of(system, service, outside);
    qsort(inbounds.items, (size_t)inbounds.count, sizeof *inbounds.items, compare_arrivals);
    *observed = (struct observed){
        system,
        service,
        outside,
        inbounds,
        population_of(system, service, inbounds, arena),
        ARENA_NEW(arena, struct bare_leads, system->target_count),
        ARENA_NEW(arena, double, inbounds.count),
        ARENA_NEW(arena, struct wait_odds, inbounds.count),
        inbounds.count / MOST_WITNESSES + 1,
        .witnesses = ARENA_NEW(arena, struct explanation, MIN(inbounds.count, MOST_WITNESSES)),
    };
    for (int route = 0; route < system->target_count; route++) {
        if (system->targets[route].service == service - system->services) {
            survey_route(observed, route);
        }
    }
    double found = 1;
    double squares = 1;
    for (int i = 0; i < inbounds.count; i++) {
        found += inbounds.items[i].found;
        squares += (double)inbounds.items[i].found * inbounds.items[i].found;
    }
    observed->company = 1 + (squares / found - 1) / observed->stride;
    return observed;
}

/* From so many workers that next to nobody waits, down to where the leads rule them out. */
static void try_counts(struct observed *observed) {
    set_holds(observed);
    observed->load = population_load(observed->population, observed->holds);
    double without_waits = fit_bare_leads(observed);
    int workers =
        (int)fmin(observed->load + 3.5 * sqrt(observed->load) + 2, workers_most(observed->service));
    for (; workers > 0 && observed->count < MOST_COUNTS; workers -= MAX(1, workers / 30)) {
        double evidence = try_count(observed, workers) - without_waits;
        observed->workers[observed->count] = workers;
        observed->evidence[observed->count] = evidence;
        for (int i = 0; i < observed->inbounds.count; i++) {
            observed->mean_waits[observed->count] +=
                observed->odds[i].chance * observed->odds[i].mean / observed->inbounds.count;
        }
        observed->best =
            evidence > observed->evidence[observed->best] ? observed->count : observed->best;
        observed->count++;
        if (evidence < observed->evidence[observed->best] - HOPELESS) {
            return;
        }
    }
}

/* Each is drawn from those that its lead allows, so that what is left has the bare leads' law. */
static void draw_waits(struct observed *observed, struct fitted_service *service) {
    for (int i = 0; i < observed->inbounds.count; i++) {
        const struct seen_inbound *inbound = &observed->inbounds.items[i];
        struct explanation explanation;
        explain(observed, i, &explanation);
        double left =
            likelihood_of(observed, &explanation) * random_unit(random_bits(1, (uint64_t)i));
        int bin = 0;
        for (; bin + 1 < explanation.bins; bin++) {
            left -= observed->bare[inbound->route].shares[bin] * explanation.odds[bin];
            if (left <= 0) {
                break;
            }
        }
        if (bin < lead_bin(inbound->lead) && is_judged(observed, inbound)) {
            inbound->request->wait = inbound->lead - time_round(lead_at(bin + 0.5));
            service->waited++;
            service->mean_wait += (double)inbound->request->wait / observed->inbounds.count;
        }
    }
}

/* Too many workers fit well, as the bare leads take up the waits that they leave. Before a span,
 * though, there is little but the wait, so its mean tells a few workers from one more. */
static void match_mean_wait(struct observed *observed) {
    struct lengths leads = {0};
    for (int i = 0; i < observed->inbounds.count; i++) {
        lengths_add(&leads, observed->inbounds.items[i].lead);
    }
    double seen = lengths_mean(&leads) - (double)lengths_quantile(&leads, 0.25);
    lengths_release(&leads);
    int next = observed->best + 1;
    if (next < observed->count && observed->workers[next] <= FEW_WORKERS &&
        observed->evidence[next] > 0 &&
        seen > sqrt(observed->mean_waits[next - 1] * observed->mean_waits[next])) {
        observed->best = next;
    }
}

static void take_best(struct observed *observed, struct fitted_service *service) {
    if (observed->outside) {
        match_mean_wait(observed);
    }
    service->basis = BASIS_ESTIMATED;
    service->waits_outside = observed->outside;
    service->workers = service->glimpsed = observed->workers[observed->best];
    for (int i = 0; i < 4; i++) {
        try_capacity(observed, service->workers, 0);
    }
    draw_waits(observed, service);
}

void sampled_workers_estimate(const struct system *system, struct fitted_service *service) {
    LOCAL_ARENA(arena);
    struct observed *sampled_workers[] = {observed_of(system, service, false, &arena),
                                          observed_of(system, service, true, &arena)};
    /* A wait before the span shows only in the caller's. */
    int count = 1 + !workers_face_users(system, service);
    struct observed *best = sampled_workers[0];
    for (int i = 0; i < count; i++) {
        try_counts(sampled_workers[i]);
        if (sampled_workers[i]->evidence[sampled_workers[i]->best] > best->evidence[best->best]) {
            best = sampled_workers[i];
        }
    }
    double evidence = best->evidence[best->best];
    int fewest = best->workers[best->best];
    service->most = fewest;
    for (int i = 0; i < count; i++) {
        for (int j = 0; j < sampled_workers[i]->count; j++) {
            if (sampled_workers[i]->evidence[j] >= fmax(0, evidence) - PLAUSIBLE) {
                fewest = MIN(fewest, sampled_workers[i]->workers[j]);
                service->most = MAX(service->most, sampled_workers[i]->workers[j]);
            }
        }
    }
    service->load = best->load;
    /* A few workers were tried twice over, so chance gives them more evidence. */
    double needed = best->workers[best->best] <= FEW_WORKERS ? PLAUSIBLE : LIKELIER;
    if (evidence >= (system->sampled < 1 ? needed : PLAIN_TO_SEE)) {
        take_best(best, service);
        service->fewest = MIN(fewest, service->workers);
        service->faint = evidence < PLAUSIBLE;
    } else if (system->sampled < 1) {
        /* A crowd that was cut short may never fill a huge pool. */
        workers_guess(service, (int)fmin(fmax(fewest, service->load), workers_most(service)));
    }
    inbounds_release(&sampled_workers[0]->inbounds);
    inbounds_release(&sampled_workers[1]->inbounds);
}
