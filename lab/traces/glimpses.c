#include "lab/traces/glimpses.h"

#include <math.h>
#include <stdlib.h>

#include "lab/spec/caps.h"
#include "lab/traces/crowd.h"
#include "lab/traces/incidents.h"
#include "lab/traces/law.h"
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

/* How likely a visit's lead is for each bin that it may have had without a wait. */
struct explanation {
    int route, bins;
    float odds[LEAD_BINS];
};

/* Under one supposition about where the requests wait. */
struct glimpse {
    const struct system *system;
    const struct fitted_service *service;
    bool outside;
    struct visits visits;
    struct crowd *crowd;
    struct bare_leads *bare; /* by route */
    double *holds;           /* by visit */
    struct wait_odds *odds;  /* likewise */
    int stride;              /* between the visits that are witnesses */
    struct explanation *witnesses;
    double company; /* the visits that meet the same queue, and so say the same */

    double load;
    int count, best;
    int workers[MOST_COUNTS]; /* that were tried, the most first */
    double evidence[MOST_COUNTS], mean_waits[MOST_COUNTS];
};

/* Work that was slow by itself looks like a wait. */
static bool is_judged(const struct glimpse *glimpse, const struct seen_visit *visit) {
    return !faults_at(glimpse->service->faults, visit->arrival, 1);
}

/* A wait is taken to be exponential, which needs only its mean to be right. */
static void explain(const struct glimpse *glimpse, int place, struct explanation *explanation) {
    const struct seen_visit *visit = &glimpse->visits.items[place];
    struct wait_odds odds = glimpse->odds[place];
    double chance = fmin(odds.chance, SUREST);
    bool judged = is_judged(glimpse, visit);
    bool known = judged && visit->lead_known;
    int own = judged ? lead_bin(visit->lead) : 0;
    explanation->route = visit->route;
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

static double likelihood_of(const struct glimpse *glimpse, const struct explanation *explanation) {
    double sum = 0;
    for (int bin = 0; bin < explanation->bins; bin++) {
        sum += glimpse->bare[explanation->route].shares[bin] * explanation->odds[bin];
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
static double fit_bare_leads(struct glimpse *glimpse) {
    int count = 0;
    for (int i = 0; i < glimpse->visits.count; i += glimpse->stride) {
        explain(glimpse, i, &glimpse->witnesses[count++]);
    }
    double sum = 0;
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < count; i++) {
            const struct explanation *witness = &glimpse->witnesses[i];
            struct bare_leads *bare = &glimpse->bare[witness->route];
            double likelihood = likelihood_of(glimpse, witness);
            sum += round + 1 == ROUNDS ? (float)log(likelihood) : 0;
            for (int bin = 0; bin < witness->bins; bin++) {
                bare->counts[bin] += bare->shares[bin] * witness->odds[bin] * (1 / likelihood);
            }
        }
        for (int route = 0; route < glimpse->system->target_count; route++) {
            if (glimpse->bare[route].longest > 0) {
                smooth(&glimpse->bare[route]);
            }
        }
    }
    return sum / glimpse->company;
}

/* A lead beyond the calm ones is mostly a wait, and any other holds the wait to be expected. */
static void set_holds(struct glimpse *glimpse) {
    for (int i = 0; i < glimpse->visits.count; i++) {
        const struct seen_visit *visit = &glimpse->visits.items[i];
        const struct bare_leads *bare = &glimpse->bare[visit->route];
        double lead = (double)visit->lead;
        double expected = glimpse->odds[i].chance * glimpse->odds[i].mean;
        double wait = lead > bare->longest ? lead - bare->usual
                                           : lead * expected / (expected + bare->usual + 1);
        wait = glimpse->outside ? lead : wait * is_judged(glimpse, visit);
        glimpse->holds[i] = fmax(0, (double)(visit->release - visit->arrival) - wait);
    }
}

/* The odds follow from the holds and the holds from the odds, so each try brings both closer. */
static double try_capacity(struct glimpse *glimpse, int workers, double more) {
    crowd_queue(glimpse->crowd, glimpse->holds, workers / (workers + more), workers, glimpse->odds);
    double likelihood = fit_bare_leads(glimpse);
    set_holds(glimpse);
    return likelihood;
}

/* Next to a few workers, the sample's load is never quite right. So such a count also stands for a
 * capacity a third of the way to the next. */
static double try_count(struct glimpse *glimpse, int workers) {
    double between = workers <= FEW_WORKERS ? try_capacity(glimpse, workers, 1.0 / 3) : -INFINITY;
    return fmax(between, try_capacity(glimpse, workers, 0));
}

static void survey_route(struct glimpse *glimpse, int route) {
    struct lengths calm = {0};
    for (int pass = 0; pass < 2 && calm.count == 0; pass++) {
        for (int i = 0; i < glimpse->visits.count; i++) {
            const struct seen_visit *visit = &glimpse->visits.items[i];
            if (visit->route == route &&
                (pass == 1 || !(incidents_cover(glimpse->system, visit->arrival, 2) ||
                                traffic_surges(glimpse->system, visit->arrival, visit->release)))) {
                lengths_add(&calm, visit->lead);
            }
        }
    }
    glimpse->bare[route].usual = lengths_mean(&calm);
    glimpse->bare[route].longest = (double)lengths_quantile(&calm, 0.995) + 1;
    smooth(&glimpse->bare[route]);
    lengths_release(&calm);
}

static int compare_arrivals(const void *left, const void *right) {
    const struct seen_visit *a = left;
    const struct seen_visit *b = right;
    return a->arrival != b->arrival ? ORDER(a->arrival, b->arrival) : ORDER(a->request, b->request);
}

static struct glimpse *glimpse_of(const struct system *system, const struct fitted_service *service,
                                  bool outside, struct arena *arena) {
    struct glimpse *glimpse = ARENA_NEW(arena, struct glimpse, 1);
    struct visits visits = visits_of(system, service, outside);
    qsort(visits.items, (size_t)visits.count, sizeof *visits.items, compare_arrivals);
    *glimpse = (struct glimpse){
        system,
        service,
        outside,
        visits,
        crowd_of(system, service, visits, arena),
        ARENA_NEW(arena, struct bare_leads, system->target_count),
        ARENA_NEW(arena, double, visits.count),
        ARENA_NEW(arena, struct wait_odds, visits.count),
        visits.count / MOST_WITNESSES + 1,
        .witnesses = ARENA_NEW(arena, struct explanation, MIN(visits.count, MOST_WITNESSES)),
    };
    for (int route = 0; route < system->target_count; route++) {
        if (system->targets[route].service == service - system->services) {
            survey_route(glimpse, route);
        }
    }
    double found = 1;
    double squares = 1;
    for (int i = 0; i < visits.count; i++) {
        found += visits.items[i].found;
        squares += (double)visits.items[i].found * visits.items[i].found;
    }
    glimpse->company = 1 + (squares / found - 1) / glimpse->stride;
    return glimpse;
}

/* From so many workers that next to nobody waits, down to where the leads rule them out. */
static void try_counts(struct glimpse *glimpse) {
    set_holds(glimpse);
    glimpse->load = crowd_load(glimpse->crowd, glimpse->holds);
    double without_waits = fit_bare_leads(glimpse);
    int workers =
        (int)fmin(glimpse->load + 3.5 * sqrt(glimpse->load) + 2, workers_most(glimpse->service));
    for (; workers > 0 && glimpse->count < MOST_COUNTS; workers -= MAX(1, workers / 30)) {
        double evidence = try_count(glimpse, workers) - without_waits;
        glimpse->workers[glimpse->count] = workers;
        glimpse->evidence[glimpse->count] = evidence;
        for (int i = 0; i < glimpse->visits.count; i++) {
            glimpse->mean_waits[glimpse->count] +=
                glimpse->odds[i].chance * glimpse->odds[i].mean / glimpse->visits.count;
        }
        glimpse->best =
            evidence > glimpse->evidence[glimpse->best] ? glimpse->count : glimpse->best;
        glimpse->count++;
        if (evidence < glimpse->evidence[glimpse->best] - HOPELESS) {
            return;
        }
    }
}

/* Each is drawn from those that its lead allows, so that what is left has the bare leads' law. */
static void draw_waits(struct glimpse *glimpse, struct fitted_service *service) {
    for (int i = 0; i < glimpse->visits.count; i++) {
        const struct seen_visit *visit = &glimpse->visits.items[i];
        struct explanation explanation;
        explain(glimpse, i, &explanation);
        double left =
            likelihood_of(glimpse, &explanation) * random_unit(random_bits(1, (uint64_t)i));
        int bin = 0;
        for (; bin + 1 < explanation.bins; bin++) {
            left -= glimpse->bare[visit->route].shares[bin] * explanation.odds[bin];
            if (left <= 0) {
                break;
            }
        }
        if (bin < lead_bin(visit->lead) && is_judged(glimpse, visit)) {
            visit->request->wait = visit->lead - time_round(lead_at(bin + 0.5));
            service->waited++;
            service->mean_wait += (double)visit->request->wait / glimpse->visits.count;
        }
    }
}

/* Too many workers fit well, as the bare leads take up the waits that they leave. Before a span,
 * though, there is little but the wait, so its mean tells a few workers from one more. */
static void match_mean_wait(struct glimpse *glimpse) {
    struct lengths leads = {0};
    for (int i = 0; i < glimpse->visits.count; i++) {
        lengths_add(&leads, glimpse->visits.items[i].lead);
    }
    double seen = lengths_mean(&leads) - (double)lengths_quantile(&leads, 0.25);
    lengths_release(&leads);
    int next = glimpse->best + 1;
    if (next < glimpse->count && glimpse->workers[next] <= FEW_WORKERS &&
        glimpse->evidence[next] > 0 &&
        seen > sqrt(glimpse->mean_waits[next - 1] * glimpse->mean_waits[next])) {
        glimpse->best = next;
    }
}

static void take_best(struct glimpse *glimpse, struct fitted_service *service) {
    if (glimpse->outside) {
        match_mean_wait(glimpse);
    }
    service->basis = BASIS_ESTIMATED;
    service->waits_outside = glimpse->outside;
    service->workers = service->glimpsed = glimpse->workers[glimpse->best];
    for (int i = 0; i < 4; i++) {
        try_capacity(glimpse, service->workers, 0);
    }
    draw_waits(glimpse, service);
}

void glimpses_estimate(const struct system *system, struct fitted_service *service) {
    LOCAL_ARENA(arena);
    struct glimpse *glimpses[] = {glimpse_of(system, service, false, &arena),
                                  glimpse_of(system, service, true, &arena)};
    /* A wait before the span shows only in the caller's. */
    int count = 1 + !workers_face_users(system, service);
    struct glimpse *best = glimpses[0];
    for (int i = 0; i < count; i++) {
        try_counts(glimpses[i]);
        if (glimpses[i]->evidence[glimpses[i]->best] > best->evidence[best->best]) {
            best = glimpses[i];
        }
    }
    double evidence = best->evidence[best->best];
    int fewest = best->workers[best->best];
    service->most = fewest;
    for (int i = 0; i < count; i++) {
        for (int j = 0; j < glimpses[i]->count; j++) {
            if (glimpses[i]->evidence[j] >= fmax(0, evidence) - PLAUSIBLE) {
                fewest = MIN(fewest, glimpses[i]->workers[j]);
                service->most = MAX(service->most, glimpses[i]->workers[j]);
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
    visits_release(&glimpses[0]->visits);
    visits_release(&glimpses[1]->visits);
}
