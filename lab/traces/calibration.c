#include "lab/traces/calibration.h"

#include <math.h>
#include <stdlib.h>

#include "lab/import/durations.h"
#include "lab/traces/traffic.h"
#include "lab/traces/workers.h"

enum { MOST_TRIES = 120, MOST_RAISES = 30, TEST_REPLICATIONS = 20, TRY_REPLICATIONS = 8 };

/* Requests and calls to simulate: for one try, for all tries, and for the test that is shown. */
#define TRY_COST 6e5
#define SEARCH_COST 4e7
#define TEST_COST 6e6

/* Shares of a setting. */
#define LONG_STEP 0.1
#define SHORT_STEP 0.03

/* One recording waits more or less than the next, so no estimate of workers is surer than this. */
#define LEAST_DOUBT 0.06

/* In standard errors. A fault that had to move further would only hide what else is wrong. */
#define FURTHEST_SHIFT 3.0

/* The fall in the misfit from which a queue that no trace shows is likelier than not. */
#define CONVINCING 4.0

/* Shares of a count of workers: how far a rounder one is looked for. */
#define ROUNDING_REACH 0.15

struct calibrator {
    struct system *system;
    struct simulator *simulator;
    int replications, tries_left;
    double best;
    bool prefers_round;
    struct fitted_fault *fault; /* the one that an access log may correct, or null */
    GHashTable *tried;          /* from settings, as text, to their misfits */
};

/* The leads are a witness too, and keep the search near it. */
static double measure_misfit(const struct calibrator *calibrator) {
    const struct system *system = calibrator->system;
    LOCAL_ARENA(arena);
    struct self_test test =
        self_test_run(system, calibrator->simulator, calibrator->replications, &arena);
    double misfit = test.problem ? INFINITY : test.misfit;
    const struct fitted_fault *fault = calibrator->fault;
    misfit += fault ? fault->shift * fault->shift : 0;
    /* They were judged under the sample's load, which a corrected fault moves. */
    double moves = fault ? fabs(fault->shift) / sqrt(fault->calls) : 0;
    for (int i = 0; i < system->service_count; i++) {
        const struct fitted_service *service = &system->services[i];
        if (service->basis == BASIS_ESTIMATED && service->waited) {
            double spread =
                fmax(LEAST_DOUBT * service->glimpsed, (service->most - service->fewest + 1) / 5.0);
            double off =
                (service->workers - service->glimpsed) / (spread + moves * service->glimpsed);
            misfit += off * off;
        }
    }
    return misfit;
}

static double misfit_of(struct calibrator *calibrator) {
    const struct system *system = calibrator->system;
    g_autoptr(GString) settings = g_string_new(NULL);
    for (int i = 0; i < system->target_count; i++) {
        g_string_append_printf(settings, "%d %" G_GINT64_FORMAT " ",
                               i < system->service_count ? system->services[i].workers : 0,
                               system->targets[i].cooldown);
    }
    g_string_append_printf(settings, "%.2f", calibrator->fault ? calibrator->fault->shift : 0);
    double *misfit = g_hash_table_lookup(calibrator->tried, settings->str);
    if (!misfit && calibrator->tries_left > 0) {
        calibrator->tries_left--;
        misfit = ARENA_NEW(system->arena, double, 1);
        *misfit = measure_misfit(calibrator);
        g_hash_table_insert(calibrator->tried, arena_string(system->arena, settings->str), misfit);
    }
    return misfit ? *misfit : INFINITY;
}

/* People set round numbers: 20 and 32 more often than 24, and that more often than 19. As a misfit.
 * Among a few workers, any count is as likely as the next. */
static double oddness(int workers) {
    int rest = workers <= FEW_WORKERS ? 1 : workers;
    while (rest % 2 == 0 || rest % 5 == 0) {
        rest /= rest % 2 == 0 ? 2 : 5;
    }
    return 1.5 * (float)log(MIN(rest, 19));
}

static bool improves(struct calibrator *calibrator) {
    const struct system *system = calibrator->system;
    double misfit = misfit_of(calibrator);
    for (int i = 0; i < system->service_count && calibrator->prefers_round; i++) {
        misfit +=
            system->services[i].basis == BASIS_ESTIMATED ? oddness(system->services[i].workers) : 0;
    }
    bool better = misfit < calibrator->best - 0.01;
    calibrator->best = better ? misfit : calibrator->best;
    return better;
}

static int moved(const struct fitted_service *service, double step) {
    int by = (int)fmax(1, round(fabs(step) * service->workers));
    return CLAMP(service->workers + (step < 0 ? -by : by), 1, workers_most(service));
}

/* Moves one service's workers, or all that are estimated for NOWHERE. */
static bool try_workers(struct calibrator *calibrator, int which, double step) {
    struct system *system = calibrator->system;
    int before[SYSTEM_MAX_SERVICES] = {0};
    int changed = 0;
    for (int i = 0; i < system->service_count; i++) {
        struct fitted_service *service = &system->services[i];
        before[i] = service->workers;
        if (service->basis == BASIS_ESTIMATED && (which == NOWHERE || which == i)) {
            /* Together, only those move for which the step is a worker or so. */
            bool stays = which == NOWHERE && fabs(step) * service->workers < 0.5;
            service->workers = stays ? service->workers : moved(service, step);
            changed += service->workers != before[i];
        }
    }
    if (changed > 0 && improves(calibrator)) {
        return true;
    }
    for (int i = 0; i < system->service_count; i++) {
        system->services[i].workers = before[i];
    }
    return false;
}

static bool try_cooldown(struct calibrator *calibrator, struct target *target, double step) {
    sim_time before = target->cooldown;
    double factor = step < 0 ? 1 / (1 - 4 * step) : 1 + 4 * step;
    target->cooldown = time_round(round_significant((double)before * factor, 2));
    if (before && target->cooldown <= calibrator->system->duration && improves(calibrator)) {
        return true;
    }
    target->cooldown = before;
    return false;
}

/* A worse fault behind more workers waits as long, so the two are also tried together. */
static bool try_severity(struct calibrator *calibrator, double step) {
    struct fitted_fault *fault = calibrator->fault;
    if (!fault) {
        return false;
    }
    double before = fault->shift;
    fault->shift = round(100 * before + copysign(25 + 300 * fabs(step), step)) / 100;
    double along = (fault->shift - before) / sqrt(fault->calls);
    if (fabs(fault->shift) <= FURTHEST_SHIFT &&
        (try_workers(calibrator, NOWHERE, along) || try_workers(calibrator, NOWHERE, along / 2) ||
         improves(calibrator))) {
        return true;
    }
    fault->shift = before;
    return false;
}

static bool try_all(struct calibrator *calibrator, double step) {
    struct system *system = calibrator->system;
    bool any = false;
    for (int i = NOWHERE; i < system->target_count; i++) {
        bool found = false;
        for (int side = 1; side >= -1 && !found; side -= 2) {
            while ((i < system->service_count && try_workers(calibrator, i, side * step)) ||
                   (i >= 0 && try_cooldown(calibrator, &system->targets[i], side * step))) {
                any = found = true;
            }
        }
    }
    return any;
}

/* Moves a service to the roundest count on one side, alone or with a fault to match. */
static bool try_rounder(struct calibrator *calibrator, struct fitted_service *service, int side) {
    struct fitted_fault *fault = calibrator->fault;
    int before = service->workers;
    double shift = fault->shift;
    for (int by = 1; by <= ROUNDING_REACH * before && before + by <= workers_most(service); by++) {
        if (oddness(before + side * by) < oddness(service->workers)) {
            service->workers = before + side * by;
        }
    }
    double along = (double)(service->workers - before) / before * sqrt(fault->calls);
    for (int halves = 0; halves <= 2 && service->workers != before; halves++) {
        fault->shift = round(100 * shift + 50 * halves * along) / 100;
        if (fabs(fault->shift) <= FURTHEST_SHIFT && improves(calibrator)) {
            return true;
        }
    }
    service->workers = before;
    fault->shift = shift;
    return false;
}

/* Only where the load is known. A count that goes with a sample's load also makes up for that
 * load's error, and predicts better than the true one. */
static void round_workers(struct calibrator *calibrator) {
    struct system *system = calibrator->system;
    calibrator->prefers_round = true;
    calibrator->best = INFINITY;
    improves(calibrator);
    for (int i = system->service_count - 1; i >= 0; i--) {
        for (int side = -1; side <= 1 && system->services[i].basis == BASIS_ESTIMATED; side += 2) {
            try_rounder(calibrator, &system->services[i], side);
        }
    }
    while (try_severity(calibrator, -SHORT_STEP) || try_severity(calibrator, SHORT_STEP)) {
    }
    calibrator->prefers_round = false;
}

static void search(struct calibrator *calibrator) {
    struct system *system = calibrator->system;
    calibrator->best = misfit_of(calibrator);
    /* The fault is left alone until the workers are about right, or it would stand in for them. */
    while (try_all(calibrator, LONG_STEP)) {
    }
    while (try_all(calibrator, SHORT_STEP)) {
    }
    for (int i = 0; i < 2 && calibrator->fault; i++) {
        double step = i ? SHORT_STEP : 2 * LONG_STEP;
        while (try_severity(calibrator, -step) || try_severity(calibrator, step) ||
               try_all(calibrator, SHORT_STEP)) {
        }
    }
    if (calibrator->fault && system->users_logged) {
        round_workers(calibrator);
    }
    for (int i = 0; i < system->service_count; i++) {
        struct fitted_service *service = &system->services[i];
        if (service->basis == BASIS_ESTIMATED) {
            /* The leads gave the width of the range, and the model its place. */
            int margin = (int)round(LEAST_DOUBT * service->workers);
            service->fewest = CLAMP(service->fewest * service->workers / service->glimpsed, 1,
                                    service->workers - margin);
            service->most = MAX(service->most * service->workers / service->glimpsed,
                                service->workers + margin);
            service->glimpsed = service->workers;
        }
    }
}

/* An access log shows waits that the sample missed, and those before the first span. They are
 * blamed on the guessed workers that explain them best, if any do. */
static bool blame_workers(struct calibrator *calibrator) {
    struct system *system = calibrator->system;
    struct fitted_service *blamed = NULL;
    calibrator->best = misfit_of(calibrator) - CONVINCING;
    int count = 0;
    for (int i = 0; i < system->service_count; i++) {
        struct fitted_service *service = &system->services[i];
        int guess = service->workers;
        int least =
            workers_face_users(system, service) ? (int)ceil(service->load) : service->fewest;
        int most = (int)fmin(service->load + 3 * sqrt(service->load), guess - 1);
        for (int workers = MAX(least, 1); workers <= most && service->basis == BASIS_GUESSED;
             workers += MAX(1, (most - least + 2) / 3)) {
            service->workers = workers;
            if (improves(calibrator)) {
                blamed = service;
                count = workers;
            }
        }
        service->workers = guess;
    }
    if (blamed) {
        blamed->basis = BASIS_ESTIMATED;
        blamed->workers = blamed->glimpsed = count;
        blamed->fewest = count - count / 10;
        blamed->most = count + count / 10;
    }
    return blamed != NULL;
}

/* Of those whose workers were not given, the one that waits longest beyond what it did; or null. A
 * long queue goes before any at its callers, whose workers it holds. */
static struct fitted_service *most_crowded(const struct system *system,
                                           const struct self_test *test, const int *limits) {
    struct fitted_service *worst = NULL;
    double longest = 0;
    for (int i = 0; i < system->service_count; i++) {
        struct fitted_service *service = &system->services[i];
        double excess = test->waits[i] - service->mean_wait - service->mean_hold / 50;
        if (service->basis != BASIS_GIVEN && excess > fmin(longest, service->mean_hold / 2) &&
            (!limits || service->workers < limits[i])) {
            longest = excess;
            worst = service;
        }
    }
    return worst;
}

static bool raise_workers(const struct system *system, const struct self_test *test) {
    struct fitted_service *worst = most_crowded(system, test, NULL);
    if (worst) {
        worst->workers = moved(worst, 0.15);
        worst->basis = BASIS_GUESSED;
        worst->raised = true;
    }
    return worst != NULL;
}

/* Each service's fewest were found with plenty elsewhere. Together they must not collapse either.
 */
static void raise_fewest(const struct calibrator *calibrator) {
    struct system *system = calibrator->system;
    int chosen[SYSTEM_MAX_SERVICES] = {0};
    for (int i = 0; i < system->service_count; i++) {
        struct fitted_service *service = &system->services[i];
        chosen[i] = service->workers;
        service->workers = service->basis == BASIS_GIVEN || service->raised
                               ? service->workers
                               : MIN(service->fewest, service->workers);
    }
    double affordable = SEARCH_COST / self_test_cost(system) / calibrator->replications;
    for (int i = 1; i <= fmin(MOST_RAISES, affordable); i++) {
        LOCAL_ARENA(arena);
        struct self_test test =
            self_test_run(system, calibrator->simulator, calibrator->replications, &arena);
        struct fitted_service *worst = test.collapses ? most_crowded(system, &test, chosen) : NULL;
        if (!worst) {
            break;
        }
        worst->workers = moved(worst, 2 * SHORT_STEP);
    }
    for (int i = 0; i < system->service_count; i++) {
        system->services[i].fewest = MIN(system->services[i].workers, chosen[i]);
        system->services[i].workers = chosen[i];
    }
}

/* A log of every request says more about the longest fault than a sample of traces does, and so do
 * the waits for workers that were given. */
static struct fitted_fault *correctable_fault(const struct system *system) {
    struct fitted_fault *longest = NULL;
    bool witnessed = system->users_logged || system->hints->workers_count > 0;
    for (int i = 0; i < system->target_count && witnessed && system->sampled < 1; i++) {
        struct fitted_faults faults = system->targets[i].faults;
        for (int j = 0; j < faults.count; j++) {
            longest =
                !longest || faults.items[j].lasts > longest->lasts ? &faults.items[j] : longest;
        }
    }
    return longest;
}

static bool has_estimates(const struct system *system) {
    for (int i = 0; i < system->target_count; i++) {
        if (system->targets[i].cooldown ||
            (i < system->service_count && system->services[i].basis == BASIS_ESTIMATED)) {
            return true;
        }
    }
    return false;
}

struct self_test calibration_run(struct system *system) {
    double cost = self_test_cost(system);
    g_autoptr(GHashTable) tried = g_hash_table_new(g_str_hash, g_str_equal);
    struct calibrator calibrator = {
        system, simulator_create(), .tried = tried, .fault = correctable_fault(system),
        .replications = (int)CLAMP(TRY_COST / cost, 1, TRY_REPLICATIONS)};
    calibrator.tries_left = (int)fmin(MOST_TRIES, SEARCH_COST / cost / calibrator.replications);
    traffic_follow_log(system);
    if (calibrator.fault || has_estimates(system)) {
        search(&calibrator);
    }
    while (system->users_logged && blame_workers(&calibrator)) {
        search(&calibrator);
    }
    traffic_fit(system);
    int replications = (int)CLAMP(TEST_COST / cost, 1, TEST_REPLICATIONS);
    struct self_test test =
        self_test_run(system, calibrator.simulator, replications, system->arena);
    for (int i = 0; i < MOST_RAISES && test.collapses && raise_workers(system, &test); i++) {
        test = self_test_run(system, calibrator.simulator, replications, system->arena);
    }
    if (system->sampled < 1 && !test.collapses) {
        raise_fewest(&calibrator);
    }
    simulator_destroy(calibrator.simulator);
    return test;
}
