#include "lab/traces/population.h"

#include <math.h>
#include <stdlib.h>

#include "lab/import/rate_fit.h"
#include "lab/traces/traffic.h"
#include "sim/random.h"

enum { LEVELS = 100, MOST_RUNS = 60 };

/* Requests to imagine, for one service and for all. */
#define ONE_CROWD 1.5e5
#define ALL_CROWDS 1.5e6

/* The requests that a level borrows from the one below, in case it has none of its own. */
#define BORROWED 3.0

struct imagined {
    sim_time gap; /* since the one before; negative at the start of a run */
    int like;     /* a sampled one */
    int stretch;
    bool sampled;
};

struct population {
    struct inbounds inbounds;
    int servers;
    struct lengths cuts;
    int *firsts;    /* each stretch's first sampled request, and then their count */
    double *before; /* the requests that the sampled ones before each stand for */
    int count;
    struct imagined *items;
};

struct queue_tally {
    double requests, waiters, wait;
};

static double length_of(const struct population *population, int stretch) {
    return (double)(population->cuts.items[stretch + 1].time -
                    population->cuts.items[stretch].time);
}

/* A sample has too many or too few of a route's users in any stretch. They are weighted to the
 * fitted rate, so that the load here is the model's. */
static void weigh_inbounds(const struct system *system, struct population *population,
                           struct arena *arena) {
    int *users =
        ARENA_NEW(arena, int, (size_t)population->cuts.count *(size_t)system->target_count);
    for (int i = 0; i < system->recording->request_count; i++) {
        const struct seen_request *request = system_request(system, i);
        users[request->route * population->cuts.count +
              traffic_stretch_at(&population->cuts, request->start)] += request->from_user;
    }
    for (int i = 0; i < population->inbounds.count; i++) {
        const struct seen_request *root = population->inbounds.items[i].request;
        while (root->caller != NOWHERE) {
            root = system_request(system, system_attempt(system, root->caller)->request);
        }
        const struct target *route = &system->targets[root->route];
        int stretch = traffic_stretch_at(&population->cuts, root->start);
        double expected = rate_expected_calls(
            &(struct fit){.rate_count = route->rate_count, .rates = route->rates},
            population->cuts.items[stretch].time, population->cuts.items[stretch + 1].time);
        population->before[i + 1] =
            population->before[i] +
            (root->from_user ? expected / users[root->route * population->cuts.count + stretch]
                             : 1 / system->sampled);
        population
            ->firsts[traffic_stretch_at(&population->cuts, population->inbounds.items[i].arrival) +
                     1]++;
    }
    for (int i = 1; i < population->cuts.count; i++) {
        population->firsts[i] += population->firsts[i - 1];
    }
}

static int inbound_at(const struct population *population, int stretch, double weight) {
    int low = population->firsts[stretch];
    for (int high = population->firsts[stretch + 1] - 1; low < high;) {
        int middle = (low + high) / 2;
        if (population->before[middle + 1] <= weight) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* Those of one server, which gets every nth of a Poisson stream. A long stretch is cut short. */
static void imagine(struct population *population, int stretch, int most, double sampled) {
    double first = population->before[population->firsts[stretch]];
    double weight = population->before[population->firsts[stretch + 1]] - first;
    int count = (int)fmin(most, round(weight / population->servers));
    int turns = MIN(population->servers, 16);
    for (int i = 0; i < count; i++) {
        uint64_t key = random_bits(0, (uint64_t)population->count);
        double product = 1;
        for (int turn = 0; turn < turns; turn++) {
            product *= 1 - random_unit(random_bits(key, 2 + (uint64_t)turn));
        }
        double gap = -(double)(float)log(product) / turns * population->servers / weight;
        population->items[population->count++] = (struct imagined){
            time_round(gap * length_of(population, stretch)),
            inbound_at(population, stretch, first + weight * random_unit(random_bits(key, 0))),
            stretch, random_chance(random_bits(key, 1), sampled)};
    }
}

struct population *population_of(const struct system *system, const struct fitted_service *service,
                                 struct inbounds inbounds, struct arena *arena) {
    struct population *population = ARENA_NEW(arena, struct population, 1);
    *population =
        (struct population){inbounds, service->servers, .cuts = traffic_cuts(system, arena)};
    int stretches = population->cuts.count - 1;
    population->firsts = ARENA_NEW(arena, int, stretches + 1);
    population->before = ARENA_NEW(arena, double, inbounds.count + 1);
    weigh_inbounds(system, population, arena);
    int room = (int)fmin(ONE_CROWD, ALL_CROWDS / system->service_count);
    population->items = ARENA_NEW(arena, struct imagined, room + 1);
    for (int run = 0, length = 0; run < MOST_RUNS && population->count + length <= room; run++) {
        int start = population->count;
        for (int stretch = 0; stretch < stretches; stretch++) {
            imagine(population, stretch, room / stretches, system->sampled);
        }
        population->items[start].gap = -1;
        length = population->count - start;
    }
    return population;
}

double population_load(const struct population *population, const double *holds) {
    double most = 0;
    for (int stretch = 0; stretch + 1 < population->cuts.count; stretch++) {
        double work = 0;
        for (int i = population->firsts[stretch]; i < population->firsts[stretch + 1]; i++) {
            work += holds[i] * (population->before[i + 1] - population->before[i]);
        }
        most = fmax(most, work / length_of(population, stretch) / population->servers);
    }
    return most;
}

/* Counts that differ by much less than their noise share one. */
static int level_of(int found) {
    return MIN(LEVELS - 1, (int)(3 * sqrt(found)));
}

static void drop_past(struct time_heap *releases, sim_time now) {
    while (releases->count > 0 && releases->times[0] <= now) {
        time_heap_pop(releases);
    }
}

static void run_queue(const struct population *population, const double *holds, double scale,
                      int workers, struct queue_tally (*tallies)[LEVELS]) {
    struct time_heap busy = {0};
    struct time_heap sampled = {0};
    sim_time now = 0;
    for (int i = 0; i < population->count; i++) {
        const struct imagined *request = &population->items[i];
        if (request->gap < 0) {
            now = busy.count = sampled.count = 0;
        }
        now += request->gap;
        drop_past(&busy, now);
        drop_past(&sampled, now);
        sim_time begins = now;
        if (busy.count > 0 && busy.count == workers) {
            begins = time_min(busy.times[0], now + TIME_HOUR);
            time_heap_pop(&busy);
        }
        struct queue_tally *tally = &tallies[request->stretch][level_of(sampled.count)];
        tally->requests++;
        tally->waiters += begins > now;
        tally->wait += (double)(begins - now);
        sim_time release = begins + (sim_time)(scale * holds[request->like]);
        time_heap_push(&busy, release);
        if (request->sampled) {
            time_heap_push(&sampled, release);
        }
    }
    free(busy.times);
    free(sampled.times);
}

static void borrow(struct queue_tally *tally, struct queue_tally lender) {
    double share = BORROWED / fmax(1, lender.requests);
    tally->requests += BORROWED;
    tally->waiters += share * lender.waiters;
    tally->wait += share * lender.wait;
}

void population_queue(const struct population *population, const double *holds, double scale,
                      int workers, struct wait_odds *odds) {
    LOCAL_ARENA(arena);
    struct queue_tally(*tallies)[LEVELS] =
        arena_alloc(&arena, (size_t)population->cuts.count, sizeof *tallies);
    run_queue(population, holds, scale, workers, tallies);
    for (int stretch = 0; stretch + 1 < population->cuts.count; stretch++) {
        struct queue_tally *levels = tallies[stretch];
        struct queue_tally all = {0};
        for (int i = 0; i < LEVELS; i++) {
            all = (struct queue_tally){all.requests + levels[i].requests,
                                       all.waiters + levels[i].waiters, all.wait + levels[i].wait};
        }
        for (int i = 0; i < LEVELS; i++) {
            borrow(&levels[i], i ? levels[i - 1] : all);
        }
        for (int i = population->firsts[stretch]; i < population->firsts[stretch + 1]; i++) {
            struct queue_tally tally = levels[level_of(population->inbounds.items[i].found)];
            odds[i] = (struct wait_odds){tally.waiters / tally.requests,
                                         tally.wait / fmax(tally.waiters, 1e-9) + 1};
        }
    }
}
