#include "lab/traces/self_test.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lab/spec/load.h"
#include "lab/traces/incidents.h"
#include "lab/traces/system_yaml.h"

#define MOST_COST 3e7

enum { FEWEST_JUDGED = 10, REQUESTS_PER_BIN = 25 };

/* What matters: a share of the requests served, and a factor of latency. */
#define MATERIAL_SERVED 0.02
#define MATERIAL_LATENCY 1.15
#define COLLAPSED_SERVED 0.1
#define COLLAPSED_LATENCY 3

/* No model is exact, so it is held no closer than this to a mean's logarithm, and to a share. */
#define LEAST_ERROR 0.08
#define LEAST_SERVED 0.005

/* One figure over the replications. */
struct scatter {
    int count;
    double sum, squares, most;
};

struct gathering {
    double requests, served;
    struct histogram lengths;
};

/* The shares that one replication is judged by. */
enum { SHARE_SERVED, SHARE_WITHIN_P50, SHARE_WITHIN_P95, SHARE_COUNT };

struct period_watch {
    struct gathering all;
    double requests, seconds, squares, hits[SHARE_COUNT]; /* of this replication */
    double recorded_mean, recorded_error; /* of the latency; the error is relative */
    struct scatter shares[SHARE_COUNT], log_means;
};

struct endpoint_watch {
    struct period_watch periods[PERIOD_COUNT];
    struct gathering *bins;
};

struct pool_watch {
    double requests, wait; /* of this replication */
    struct scatter waits, log_waits;
};

struct tester {
    const struct system *system;
    struct self_test test;
    struct endpoint_watch *endpoints;
    struct pool_watch *pools;
    int *numbers; /* for each of the scenario's things: its endpoint or service, or NOWHERE */
    struct arena *arena;
};

static void scatter_add(struct scatter *scatter, double value) {
    scatter->most = scatter->count++ ? fmax(scatter->most, value) : value;
    scatter->sum += value;
    scatter->squares += value * value;
}

static double scatter_mean(struct scatter scatter) {
    return scatter.sum / MAX(scatter.count, 1);
}

static double scatter_variance(struct scatter scatter) {
    return fmax(0, scatter.squares - scatter.sum * scatter_mean(scatter)) /
           MAX(scatter.count - 1, 1);
}

static void gather(struct gathering *gathering, sim_time length, bool served) {
    gathering->requests++;
    gathering->served += served;
    histogram_add(&gathering->lengths, length);
}

static void note_request(struct tester *tester, int endpoint, sim_time start, sim_time length,
                         bool served) {
    const struct self_test *test = &tester->test;
    if (start >= test->duration) {
        return;
    }
    enum period period =
        incidents_cover(tester->system, start, 1) ? PERIOD_INCIDENT : PERIOD_HEALTHY;
    struct period_watch *watch = &tester->endpoints[endpoint].periods[period];
    const struct experience *recorded =
        &test->endpoints[endpoint].periods[period].sides[SIDE_RECORDED];
    gather(&watch->all, length, served);
    watch->requests++;
    watch->seconds += time_seconds(length);
    watch->squares += time_seconds(length) * time_seconds(length);
    watch->hits[SHARE_SERVED] += served;
    watch->hits[SHARE_WITHIN_P50] += time_seconds(length) <= recorded->p50;
    watch->hits[SHARE_WITHIN_P95] += time_seconds(length) <= recorded->p95;
    if (tester->endpoints[endpoint].bins) {
        int bin = (int)((double)start / (double)test->duration * test->bin_count);
        gather(&tester->endpoints[endpoint].bins[MIN(bin, test->bin_count - 1)], length, served);
    }
}

static void notify(void *context, const struct notice *notice) {
    struct tester *tester = context;
    if (notice->kind == NOTICE_WORKER_TAKEN && notice->counted) {
        tester->pools[tester->numbers[notice->thing]].requests++;
        tester->pools[tester->numbers[notice->thing]].wait += (double)notice->length;
    } else if (notice->kind == NOTICE_REQUEST_ENDED && notice->counted &&
               notice->request.flow == notice->thing) {
        note_request(tester, tester->numbers[notice->thing], notice->at - notice->length,
                     notice->length, notice->outcome <= OUTCOME_DEGRADED);
    }
}

/* Empties the gathering. `seconds` is the time in which it would see every request. */
static struct experience experience_of(struct gathering *gathering, double seconds) {
    struct experience experience = {gathering->requests, gathering->requests / seconds, NAN, NAN,
                                    NAN};
    LOCAL_ARENA(arena);
    struct frozen_histogram lengths = histogram_freeze(&gathering->lengths, &arena);
    if (gathering->requests > 0) {
        experience.served = gathering->served / gathering->requests;
        experience.p50 = time_seconds(frozen_percentile(&lengths, 0.5));
        experience.p95 = time_seconds(frozen_percentile(&lengths, 0.95));
    }
    histogram_release(&gathering->lengths);
    *gathering = (struct gathering){0};
    return experience;
}

static void conclude_side(struct tester *tester, enum side side) {
    enum { LOOKS = 2000 };
    struct self_test *test = &tester->test;
    double seconds[PERIOD_COUNT] = {0};
    for (int i = 0; i < LOOKS; i++) {
        sim_time time = test->duration / LOOKS * i + test->duration / LOOKS / 2;
        seconds[incidents_cover(tester->system, time, 1)] += time_seconds(test->duration) / LOOKS;
    }
    for (int i = 0; i < test->endpoint_count; i++) {
        struct endpoint_test *endpoint = &test->endpoints[i];
        double seen = tester->system->targets[endpoint->route].logged ? 1 : tester->system->sampled;
        seen = side == SIDE_RECORDED ? seen : test->replications;
        for (int period = 0; period < PERIOD_COUNT; period++) {
            endpoint->periods[period].sides[side] = experience_of(
                &tester->endpoints[i].periods[period].all, seen * fmax(seconds[period], 1e-3));
        }
        for (int bin = 0; endpoint->bins && bin < test->bin_count; bin++) {
            endpoint->bins[bin][side] =
                experience_of(&tester->endpoints[i].bins[bin],
                              seen * time_seconds(test->duration) / test->bin_count);
        }
    }
}

/* Waits that are a small part of the time at work are all alike. */
static double log_wait(const struct fitted_service *service, double wait) {
    return (float)log(fmax(0, wait) + 0.03 * service->mean_hold + TIME_MILLISECOND);
}

static void conclude_run(struct tester *tester, enum side side) {
    for (int i = 0; i < tester->test.endpoint_count * PERIOD_COUNT; i++) {
        struct period_watch *watch = &tester->endpoints[i / PERIOD_COUNT].periods[i % PERIOD_COUNT];
        double mean = watch->seconds / fmax(1, watch->requests) + 0.001;
        if (side == SIDE_RECORDED) {
            watch->recorded_mean = mean;
            watch->recorded_error =
                sqrt(fmax(0, watch->squares / fmax(1, watch->requests) - mean * mean) /
                     fmax(1, watch->requests)) /
                mean;
        } else if (watch->requests > 0) {
            scatter_add(&watch->log_means, (float)log(mean));
            for (int share = 0; share < SHARE_COUNT; share++) {
                scatter_add(&watch->shares[share], watch->hits[share] / watch->requests);
            }
        }
        watch->requests = watch->seconds = watch->squares = 0;
        memset(watch->hits, 0, sizeof watch->hits);
    }
    for (int i = 0; i < tester->system->service_count && side == SIDE_MODELLED; i++) {
        struct pool_watch *pool = &tester->pools[i];
        double wait = pool->wait / fmax(1, pool->requests);
        scatter_add(&pool->waits, wait);
        scatter_add(&pool->log_waits, log_wait(&tester->system->services[i], wait));
        pool->requests = pool->wait = 0;
    }
}

/* In standard errors, of the recording's sample and of one run against another. */
static double surprise(struct scatter modelled, double recorded, double count) {
    double share = (scatter_mean(modelled) + recorded) / 2;
    return fabs(scatter_mean(modelled) - recorded) /
           sqrt(scatter_variance(modelled) + share * (1 - share) / count + 1e-9);
}

static bool is_off(double a, double b) {
    return fmax(a, b) > MATERIAL_LATENCY * fmin(a, b) + 0.002;
}

static void judge(struct period_test *period, const struct period_watch *watch) {
    const struct experience *was = &period->sides[SIDE_RECORDED];
    const struct experience *is = &period->sides[SIDE_MODELLED];
    const struct scatter *shares = watch->shares;
    period->differs =
        (fabs(is->served - was->served) > MATERIAL_SERVED &&
         surprise(shares[SHARE_SERVED], was->served, was->requests) > 3) ||
        (is_off(is->p50, was->p50) && surprise(shares[SHARE_WITHIN_P50], 0.5, was->requests) > 3) ||
        (is_off(is->p95, was->p95) && surprise(shares[SHARE_WITHIN_P95], 0.95, was->requests) > 3);
    double chance = 1.5 / sqrt(was->requests); /* three standard errors of any share */
    period->collapses = (is->served < was->served - COLLAPSED_SERVED - chance &&
                         shares[SHARE_SERVED].most < was->served) ||
                        (is->p50 > COLLAPSED_LATENCY * was->p50 + 0.1 &&
                         shares[SHARE_WITHIN_P50].most < 0.5 - chance);
    period->flatters = period->differs && (is->served > was->served + MATERIAL_SERVED ||
                                           MATERIAL_LATENCY * is->p50 < was->p50 ||
                                           MATERIAL_LATENCY * is->p95 < was->p95);
    period->differs |= period->collapses;
}

/* Twice the negative log-likelihood. Without its second term, a model on the edge of collapse
 * would fit anything, as its runs differ so much. */
static double misfit_of(double off, double variance) {
    return off * off / variance + (float)log(variance);
}

static double latency_off(const struct period_watch *watch) {
    return scatter_mean(watch->log_means) - (float)log(watch->recorded_mean);
}

/* Endpoints wait in the same queues, so their latencies count as fewer witnesses than they are. An
 * incident's is judged by how it differs from the `healthy` one, which cancels errors in the work.
 */
static double period_misfit(const struct self_test *test, const struct period_test *period,
                            const struct period_watch *watch, const struct period_watch *healthy) {
    bool compared = healthy && healthy->log_means.count > 0 && healthy->recorded_error > 0;
    double floor =
        compared ? LEAST_ERROR * LEAST_ERROR / 8 + healthy->recorded_error * healthy->recorded_error
                 : LEAST_ERROR * LEAST_ERROR;
    const struct experience *was = &period->sides[SIDE_RECORDED];
    struct scatter served = watch->shares[SHARE_SERVED];
    double share = (scatter_mean(served) + was->served) / 2;
    double of_a_run =
        share * (1 - share) * test->replications / period->sides[SIDE_MODELLED].requests;
    double variance = share * (1 - share) / was->requests +
                      CLAMP(scatter_variance(served) - of_a_run, 0, share * (1 - share) / 100);
    return misfit_of(scatter_mean(served) - was->served, variance + LEAST_SERVED * LEAST_SERVED) +
           misfit_of(latency_off(watch) -
                         (compared ? CLAMP(latency_off(healthy), -LEAST_ERROR, LEAST_ERROR) : 0),
                     scatter_variance(watch->log_means) + floor +
                         watch->recorded_error * watch->recorded_error) /
               sqrt(test->endpoint_count);
}

static void judge_all(struct tester *tester) {
    const struct system *system = tester->system;
    struct self_test *test = &tester->test;
    for (int i = 0; i < test->endpoint_count * PERIOD_COUNT; i++) {
        struct period_test *period = &test->endpoints[i / PERIOD_COUNT].periods[i % PERIOD_COUNT];
        const struct period_watch *watch =
            &tester->endpoints[i / PERIOD_COUNT].periods[i % PERIOD_COUNT];
        if (period->sides[SIDE_RECORDED].requests >= FEWEST_JUDGED && watch->log_means.count > 0) {
            judge(period, watch);
            test->differs |= period->differs;
            test->collapses |= period->collapses;
            test->flatters |= period->flatters;
            test->misfit += period_misfit(test, period, watch,
                                          i % PERIOD_COUNT == PERIOD_INCIDENT ? watch - 1 : NULL);
        }
    }
    for (int i = 0; i < system->service_count; i++) {
        const struct fitted_service *service = &system->services[i];
        struct scatter logs = tester->pools[i].log_waits;
        test->waits[i] = scatter_mean(tester->pools[i].waits);
        if (service->waited) {
            test->misfit += misfit_of(scatter_mean(logs) - log_wait(service, service->mean_wait),
                                      scatter_variance(logs) + 4 * LEAST_ERROR * LEAST_ERROR +
                                          1.0 / service->waited);
        }
    }
}

static int compare_endpoints(const void *left, const void *right, void *context) {
    const struct target *targets = context;
    int a = ((const struct endpoint_test *)left)->route;
    int b = ((const struct endpoint_test *)right)->route;
    return targets[a].users != targets[b].users ? targets[b].users - targets[a].users : a - b;
}

static void watch_recording(struct tester *tester) {
    const struct system *system = tester->system;
    struct self_test *test = &tester->test;
    test->endpoints = ARENA_NEW(tester->arena, struct endpoint_test, system->target_count);
    for (int i = 0; i < system->target_count; i++) {
        if (system->targets[i].users) {
            test->endpoints[test->endpoint_count++].route = i;
        }
    }
    g_qsort_with_data(test->endpoints, test->endpoint_count, sizeof *test->endpoints,
                      compare_endpoints, system->targets);
    int charted = MIN(test->endpoint_count, TEST_MOST_CHARTED);
    test->bin_count =
        CLAMP(system->user_count / MAX(charted, 1) / REQUESTS_PER_BIN, 10, TEST_MOST_BINS);
    tester->endpoints = ARENA_NEW(tester->arena, struct endpoint_watch, test->endpoint_count);
    int *endpoint_of = ARENA_NEW(tester->arena, int, system->target_count);
    for (int i = 0; i < test->endpoint_count; i++) {
        endpoint_of[test->endpoints[i].route] = i;
        if (i < charted) {
            test->endpoints[i].bins = arena_alloc(tester->arena, (size_t)test->bin_count,
                                                  sizeof *test->endpoints[i].bins);
            tester->endpoints[i].bins = ARENA_NEW(tester->arena, struct gathering, test->bin_count);
        }
    }
    for (int i = 0; i < system->user_count; i++) {
        const struct seen_user *user = &system->users[i];
        note_request(tester, endpoint_of[user->route], user->start, user->length, user->served);
    }
    conclude_run(tester, SIDE_RECORDED);
    conclude_side(tester, SIDE_RECORDED);
}

static void watch_model(struct tester *tester, struct simulator *simulator,
                        struct scenario scenario) {
    const struct system *system = tester->system;
    struct self_test *test = &tester->test;
    tester->numbers = ARENA_NEW(tester->arena, int, scenario.thing_count);
    for (int thing = 0; thing < scenario.thing_count; thing++) {
        const char *name = scenario.things[thing].name;
        for (int i = 0; i < MAX(system->service_count, test->endpoint_count); i++) {
            if ((i < system->service_count && strcmp(name, system->services[i].name) == 0) ||
                (i < test->endpoint_count &&
                 strcmp(name, system->targets[test->endpoints[i].route].name) == 0)) {
                tester->numbers[thing] = i;
            }
        }
    }
    scenario.duration = test->duration;
    for (int i = 0; i < test->replications && !test->problem; i++) {
        struct measurements measurements;
        struct run_end end = simulator_run(simulator, &scenario, i,
                                           &(struct observer){notify, tester}, &measurements);
        if (end.verdict == RUN_COMPLETE) {
            arena_release(&measurements.arena);
        } else {
            test->problem = "its backlogs grow without end";
            test->collapses = true;
        }
        conclude_run(tester, SIDE_MODELLED);
    }
    conclude_side(tester, SIDE_MODELLED);
}

double self_test_cost(const struct system *system) {
    return (system->recording->request_count + system->recording->attempt_count) / system->sampled;
}

struct self_test self_test_run(const struct system *system, struct simulator *simulator,
                               int replications, struct arena *arena) {
    double share = fmin(1, MOST_COST / self_test_cost(system));
    struct tester tester = {
        .system = system,
        .test = {.replications = replications,
                 .duration = time_max(
                     TIME_SECOND, time_whole_second(time_round(share * (double)system->duration))),
                 .waits = ARENA_NEW(arena, double, system->service_count)},
        .pools = ARENA_NEW(arena, struct pool_watch, system->service_count),
        .arena = arena,
    };
    struct diagnostics diagnostics = {0};
    const char *text = system_yaml(system, arena);
    struct experiment *experiment = experiment_parse(
        (struct experiment_source){.file = "fit", .text = text, .length = strlen(text)},
        &diagnostics);
    if (experiment) {
        watch_recording(&tester);
        watch_model(&tester, simulator, *experiment->base.scenario);
        judge_all(&tester);
    } else {
        tester.test.problem = arena_string(arena, diagnostics.items[0].message);
    }
    experiment_free(experiment);
    diagnostics_release(&diagnostics);
    return tester.test;
}
