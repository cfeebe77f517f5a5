#include "lab/traces/workers.h"

#include <math.h>
#include <stdlib.h>

#include "lab/spec/caps.h"
#include "lab/traces/inbounds.h"
#include "lab/traces/law.h"
#include "sim/memory.h"

enum { FEWEST_CALM = 20, MOST_CANDIDATES = 40 };

/* Logarithms of likelihood ratios: the most that one request may count, and what all must bring. */
#define ONE_VOICE 5.0
#define CONVINCING 20.0

/* Of the requests that a count makes wait, the share that may have gone ahead all the same. */
#define JUMPERS 0.1

/* How likely each lead is for a route's requests that do not wait. */
struct lead_odds {
    float logs[LEAD_BINS];
    sim_time usual;
};

struct judge {
    struct inbounds inbounds;
    struct lead_odds *odds; /* by route */
};

struct verdict_on_count {
    int workers;
    double evidence;
    int waited, jumped;
    double wait, excess; /* sums: as implied, and as far as the leads are beyond all usual ones */
};

/* A smoothed histogram, with a floor for what a sample has not met. */
static struct lead_odds odds_of(struct lengths *calm) {
    int counts[LEAD_BINS] = {0};
    for (int i = 0; i < calm->count; i++) {
        counts[lead_bin(calm->items[i].time)]++;
    }
    struct lead_odds odds = {.usual = lengths_quantile(calm, 0.5)};
    for (int bin = 0; bin < LEAD_BINS; bin++) {
        double share = 0.02 / LEAD_BINS;
        for (int near = MAX(0, bin - 3); near <= MIN(LEAD_BINS - 1, bin + 3); near++) {
            share += counts[near] * (4 - abs(near - bin)) / 16.0 / MAX(calm->count, 1);
        }
        odds.logs[bin] = (float)(log(share) - LEAD_BIN_WIDTH * bin);
    }
    return odds;
}

/* Those that found the fewest others there are taken not to have waited. */
static struct judge judge_of(const struct system *system, const struct fitted_service *service,
                             bool outside) {
    struct judge judge = {inbounds_of(system, service, outside),
                          memory_alloc((size_t)system->target_count, sizeof *judge.odds)};
    for (int route = 0; route < system->target_count; route++) {
        if (system->targets[route].service != service - system->services) {
            continue;
        }
        struct lengths found = {0};
        struct lengths calm = {0};
        for (int pass = 0; pass < 2; pass++) {
            double share = fmax(0.25, (double)FEWEST_CALM / MAX(found.count, 1));
            sim_time few = lengths_quantile(&found, share);
            for (int i = 0; i < judge.inbounds.count; i++) {
                const struct seen_inbound *inbound = &judge.inbounds.items[i];
                if (inbound->route == route && inbound->lead_known &&
                    (pass == 0 || inbound->found <= few)) {
                    lengths_add(pass ? &calm : &found, pass ? inbound->lead : inbound->found);
                }
            }
        }
        judge.odds[route] = odds_of(&calm);
        lengths_release(&found);
        lengths_release(&calm);
    }
    return judge;
}

static void weigh(const struct judge *judge, const struct seen_inbound *inbound, sim_time wait,
                  struct verdict_on_count *verdict) {
    const struct lead_odds *odds = &judge->odds[inbound->route];
    if (inbound->lead > 4 * odds->usual + 10 * LEAD_NOISE) {
        verdict->excess += (double)(inbound->lead - odds->usual);
    }
    if (wait <= SPAN_PRECISION) {
        return;
    }
    bool jumped = inbound->lead < wait - LEAD_NOISE - wait / 50;
    double gain = odds->logs[lead_bin(inbound->lead - wait)] - odds->logs[lead_bin(inbound->lead)];
    verdict->evidence += jumped ? -ONE_VOICE : CLAMP(gain, -ONE_VOICE, ONE_VOICE);
    verdict->waited++;
    verdict->jumped += jumped;
    verdict->wait += (double)time_min(wait, inbound->lead);
}

static struct verdict_on_count try_count(const struct judge *judge, int workers, bool set_waits) {
    struct verdict_on_count verdict = {.workers = workers};
    struct time_heap latest = {0}; /* the last so many releases of those that came before */
    for (int i = 0; i < judge->inbounds.count; i++) {
        const struct seen_inbound *inbound = &judge->inbounds.items[i];
        latest.count = i > 0 && inbound->server == inbound[-1].server ? latest.count : 0;
        bool full = latest.count > 0 && latest.count == workers;
        sim_time wait = full ? time_max(0, latest.times[0] - inbound->arrival) : 0;
        if (inbound->lead_known) {
            weigh(judge, inbound, wait, &verdict);
        }
        if (set_waits) {
            inbound->request->wait = time_min(wait, inbound->lead);
        }
        /* One that was cut while it waited was served after its span, and for a usual time. */
        bool unseen = !inbound->lead_known && inbound->request->cut && wait > 0;
        sim_time served = inbound->arrival + wait + judge->odds[inbound->route].usual;
        time_heap_push(&latest, unseen ? time_max(inbound->release, served) : inbound->release);
        if (latest.count > workers) {
            time_heap_pop(&latest);
        }
    }
    free(latest.times);
    return verdict;
}

static int peak_of(struct inbounds inbounds) {
    int peak = 0;
    for (int i = 0; i < inbounds.count; i++) {
        peak = MAX(peak, inbounds.items[i].found + 1);
    }
    return peak;
}

/* Too few workers make requests wait that were seen at work. The best count is near the first that
 * does not. */
static struct verdict_on_count best_count(const struct judge *judge) {
    int low = 1;
    int peak = peak_of(judge->inbounds);
    for (int high = peak; low < high;) {
        struct verdict_on_count verdict = try_count(judge, (low + high) / 2, false);
        if (verdict.jumped > 2 * JUMPERS * verdict.waited) {
            low = verdict.workers + 1;
        } else {
            high = verdict.workers;
        }
    }
    struct verdict_on_count best = {0};
    for (int workers = MAX(1, low - 2); workers < MIN(peak, low + MOST_CANDIDATES); workers++) {
        struct verdict_on_count verdict = try_count(judge, workers, false);
        if (verdict.evidence > best.evidence && verdict.jumped <= JUMPERS * verdict.waited &&
            verdict.wait >= verdict.excess / 3) {
            best = verdict;
        }
    }
    return best;
}

int workers_most(const struct fitted_service *service) {
    return MIN(MAX_WORKERS, MAX_POOL_WORKERS / service->servers);
}

void workers_guess(struct fitted_service *service, int fewest) {
    double plenty = 2.0 * fewest + 8;
    service->fewest = fewest;
    service->workers = (int)fmin(roundest_between(plenty, 1.5 * plenty), workers_most(service));
}

bool workers_face_users(const struct system *system, const struct fitted_service *service) {
    int users = 0;
    for (int i = 0; i < system->target_count; i++) {
        const struct target *route = &system->targets[i];
        users += route->service == service - system->services ? route->users : 0;
    }
    return 2 * users > service->requests.count;
}

static void guess(struct fitted_service *service, struct inbounds inbounds) {
    double hold = 0;
    for (int i = 0; i < inbounds.count; i++) {
        hold += (double)(inbounds.items[i].release - inbounds.items[i].arrival);
    }
    service->mean_hold = hold / inbounds.count;
    service->servers = MIN(inbounds_servers(inbounds), MAX_SERVERS);
    workers_guess(service, peak_of(inbounds));
}

void workers_count(const struct system *system, struct fitted_service *service) {
    struct judge judges[2];
    struct verdict_on_count verdicts[2] = {0};
    for (int outside = 0; outside < 2; outside++) {
        judges[outside] = judge_of(system, service, outside);
        if (system->sampled == 1) {
            verdicts[outside] = best_count(&judges[outside]);
        }
    }
    guess(service, judges[0].inbounds);
    bool outside = verdicts[1].evidence > verdicts[0].evidence;
    const struct verdict_on_count *best = &verdicts[outside];
    if (best->evidence >= CONVINCING) {
        try_count(&judges[outside], best->workers, true);
        service->workers = service->fewest = best->workers;
        service->basis = BASIS_SEEN;
        service->waits_outside = outside;
        service->waited = best->waited;
        service->mean_wait = best->wait / service->requests.count;
    }
    for (int i = 0; i < 2; i++) {
        inbounds_release(&judges[i].inbounds);
        free(judges[i].odds);
    }
}
