#include "lab/traces/incidents.h"

#include <math.h>
#include <stdlib.h>

#include "lab/import/durations.h"
#include "lab/import/fitter.h"
#include "lab/import/stretches.h"
#include "lab/spec/caps.h"
#include "lab/traces/faint_faults.h"
#include "lab/traces/law.h"
#include "lab/traces/traffic.h"
#include "sim/memory.h"

/* A slowdown by less is the machine's noise, however large a share of a fast call it is. */
#define NOTICEABLE (10 * TIME_MILLISECOND)

/* What a route's usual own work is scaled to, so that all routes can be judged together. */
#define USUAL_WORK (100 * TIME_MILLISECOND)

static bool is_noticeable(const struct regime *fault, const struct regime *healthy) {
    return (fault->effects & ~(unsigned)FAULT_LATENCY) ||
           fault->logged.p50 - healthy->logged.p50 >= NOTICEABLE ||
           fault->logged.p95 - healthy->logged.p95 >= 5 * NOTICEABLE;
}

static struct behaviour simplified(struct behaviour behaviour, const struct fit *fit, int calls,
                                   sim_time slowest) {
    const struct random_time *law = &behaviour.latency;
    bool crowds = law->percentile_count > 0 &&
                  law->percentiles[law->percentile_count - 1].time == fit->timeout.time;
    behaviour.latency = law_simplify(law, calls, crowds ? TIME_NEVER : slowest);
    return behaviour;
}

static void take_fit(const struct system *system, struct target *provider, const struct fit *fit,
                     sim_time first, sim_time slowest) {
    provider->behaviour = simplified(fit->healthy.behaviour, fit, fit->healthy.calls, slowest);
    provider->faults.items = ARENA_NEW(system->arena, struct fitted_fault, fit->fault_count);
    for (int i = 0; i < fit->fault_count; i++) {
        const struct regime *fault = &fit->faults[i];
        if (is_noticeable(fault, &fit->healthy)) {
            sim_time grain = TIME_SECOND / 10;
            sim_time at = fault->at ? (first + fault->at + grain / 2) / grain * grain : 0;
            provider->faults.items[provider->faults.count++] = (struct fitted_fault){
                time_max(at, 0),
                fault->lasts + (fault->at ? 0 : time_max(first, 0) / grain * grain), fault->calls,
                fault->effects,
                .behaviour = simplified(fault->behaviour, fit, fault->calls, slowest)};
        }
    }
}

/* For calls that are too few to tell health from faults. */
static void take_as_one(struct target *provider, const struct call_log *log) {
    struct lengths answers = {0};
    int errors = 0;
    for (int i = 0; i < log->count; i++) {
        errors += log->calls[i].outcome == CALL_ERROR;
        if (log->calls[i].outcome != CALL_TIMEOUT) {
            lengths_add(&answers, log->calls[i].duration);
        }
    }
    provider->behaviour = (struct behaviour){
        .latency = law_fit(&answers, 1),
        .hang = round_significant((double)(log->count - answers.count) / MAX(log->count, 1), 3),
        .errors = round_significant((double)errors / MAX(answers.count, 1), 3),
    };
    lengths_release(&answers);
}

/* With `trouble`, it is a second look for one faint fault. */
static bool fit_provider(const struct system *system, struct target *provider,
                         const struct spell *trouble) {
    struct call_log log = {.calls = memory_alloc((size_t)provider->seen.count, sizeof *log.calls)};
    sim_time slowest = 0;
    for (int i = 0; i < provider->seen.count; i++) {
        const struct seen_attempt *attempt = system_attempt(system, provider->seen.items[i]);
        if (!attempt->cancelled) {
            log.calls[log.count++] = (struct logged_call){.start = attempt->start,
                                                          .duration = attempt_length(attempt),
                                                          .outcome = attempt->outcome};
            slowest = attempt->outcome == CALL_TIMEOUT ? slowest
                                                       : time_max(slowest, attempt_length(attempt));
        }
    }
    LOCAL_ARENA(arena);
    struct fit fit;
    struct logged_call *copy = arena_copy(&arena, log.calls, (size_t)log.count, sizeof *copy);
    bool fitted = true;
    struct spell spell = trouble ? faint_fault_find(&log, *trouble) : (struct spell){0};
    if (trouble && spell.to <= spell.from) {
        /* The first look stands. */
    } else if (system->too_brief || fit_refusal(&log, &arena)) {
        take_as_one(provider, &log);
    } else if (fit_calls_around(&log, copy, log.count, (int)spell.from, (int)spell.to, &fit,
                                &arena)) {
        fitted = false;
    } else {
        take_fit(system, provider, &fit, log.calls[0].start, slowest);
    }
    free(log.calls);
    return fitted;
}

bool incidents_fit_providers(struct system *system) {
    for (int i = 0; i < system->target_count; i++) {
        if (system->targets[i].service == NOWHERE &&
            !fit_provider(system, &system->targets[i], NULL)) {
            return false;
        }
    }
    if (incidents_count(system) == 0 && !system->too_brief) {
        struct spell trouble = faint_trouble_logged(system);
        for (int i = 0; i < system->target_count; i++) {
            if (system->targets[i].service == NOWHERE && system->targets[i].seen.count > 0) {
                fit_provider(system, &system->targets[i], &trouble);
            }
        }
    }
    return true;
}

/* The time in which it had a worker and no call, nor a pause between attempts. */
static sim_time own_work(const struct system *system, const struct fitted_service *service,
                         const struct seen_request *request) {
    sim_time work = service->waits_outside ? 0 : -request->wait;
    sim_time free_from = request->start;
    const struct seen_attempt *attempts = request_attempts(system->recording, request);
    for (int i = 0; i < request->attempt_count; i++) {
        work += attempts[i].is_retry ? 0 : time_max(0, attempts[i].start - free_from);
        free_from = time_max(free_from, attempts[i].end);
    }
    return time_max(0, work + time_max(0, request->end - free_from));
}

static bool fails_by_itself(const struct system *system, const struct seen_request *request) {
    const struct seen_attempt *attempts = request_attempts(system->recording, request);
    for (int i = 0; i < request->attempt_count; i++) {
        if (attempts[i].outcome != CALL_OK) {
            return false;
        }
    }
    return request->outcome == CALL_ERROR && !request->cut;
}

/* The service's requests as a log of its own work and errors. `status` marks work that was not
 * seen to its end. Gives the usual own work. */
static double log_own_work(const struct system *system, const struct fitted_service *service,
                           struct logged_call *calls) {
    struct lengths *works = memory_alloc((size_t)system->target_count, sizeof *works);
    for (int i = 0; i < service->requests.count; i++) {
        const struct seen_request *request = system_request(system, service->requests.items[i]);
        calls[i] = (struct logged_call){
            .start = request->start,
            .duration = own_work(system, service, request),
            .status = request->cut,
            .outcome = fails_by_itself(system, request) ? CALL_ERROR : CALL_OK,
        };
        lengths_add(&works[request->route], calls[i].duration);
    }
    double sum = 0;
    for (int i = 0; i < service->requests.count; i++) {
        int route = system_request(system, service->requests.items[i])->route;
        double usual = (double)time_max(TIME_MILLISECOND, lengths_quantile(&works[route], 0.25));
        calls[i].duration = time_round((double)calls[i].duration / usual * USUAL_WORK);
        sum += usual;
    }
    for (int i = 0; i < system->target_count; i++) {
        lengths_release(&works[i]);
    }
    free(works);
    return sum / service->requests.count;
}

struct own_figures {
    double median, errors;
    int calls;
};

/* Of one stretch, or of all the healthy ones for null. */
static struct own_figures figures_of(const struct logged_call *calls, const GArray *stretches,
                                     const struct stretch *only) {
    struct lengths works = {0};
    struct own_figures figures = {0};
    for (guint s = 0; s < stretches->len; s++) {
        const struct stretch *stretch = &g_array_index(stretches, struct stretch, s);
        for (int i = stretch->from; i < stretch->to && (only ? stretch == only : !stretch->faulty);
             i++) {
            figures.calls++;
            if (calls[i].outcome == CALL_OK) {
                (calls[i].status ? lengths_add_at_least : lengths_add)(&works, calls[i].duration);
            }
        }
    }
    struct random_time law = law_fit(&works, 1);
    figures.median = (float)random_time_quantile(&law, 0.5);
    figures.errors = 1 - (double)works.count / MAX(figures.calls, 1);
    lengths_release(&works);
    return figures;
}

/* Whether the service's trouble may only be the echo of another's. */
static bool has_other_cause(const struct system *system, sim_time from, sim_time to) {
    return incidents_cover(system, from + (to - from) / 2, 2) || traffic_surges(system, from, to);
}

static void add_own_fault(const struct system *system, struct fitted_service *service,
                          struct fitted_fault fault, struct own_figures own,
                          struct own_figures healthy, double usual) {
    double slow = own.median / healthy.median;
    /* Where the waits are not known, a queue looks just like slow work. */
    bool echo = has_other_cause(system, fault.at, fault.at + fault.lasts);
    if (slow >= MATERIAL_FACTOR && (slow - 1) * usual >= NOTICEABLE &&
        (!echo || service->basis == BASIS_SEEN)) {
        fault.effects |= FAULT_SLOW;
        fault.slow = round_significant(slow, 2);
    }
    if (!echo && own.errors >= MATERIAL_FACTOR * healthy.errors + 0.01 &&
        evidence_of_shares((int)(own.errors * own.calls), own.calls,
                           (int)(healthy.errors * healthy.calls),
                           healthy.calls) >= EVIDENCE_CLEAR) {
        fault.effects |= FAULT_ERRORS;
        fault.behaviour.errors =
            round_significant((own.errors - healthy.errors) / (1 - healthy.errors), 3);
    }
    if (fault.effects && service->faults.count < MAX_FAULTS) {
        service->faults.items[service->faults.count++] = fault;
    }
}

void incidents_fit_service(const struct system *system, struct fitted_service *service) {
    int count = service->requests.count;
    if (system->too_brief || count < 2 * FIT_FEWEST_SUCCESSES) {
        return;
    }
    struct logged_call *calls = memory_alloc((size_t)count, sizeof *calls);
    double usual = log_own_work(system, service, calls);
    g_autoptr(GArray) stretches = stretches_find(calls, count);
    struct own_figures healthy = figures_of(calls, stretches, NULL);
    struct fitted_service found = *service;
    found.faults.items = ARENA_NEW(system->arena, struct fitted_fault, stretches->len);
    for (guint i = 0; i < stretches->len; i++) {
        const struct stretch *stretch = &g_array_index(stretches, struct stretch, i);
        if (stretch->faulty && stretch->sums.calls >= FIT_FEWEST_SUCCESSES) {
            sim_time grain = TIME_SECOND / 10;
            sim_time from =
                stretch->from ? time_max(0, calls[stretch->from].start) / grain * grain : 0;
            sim_time to = time_max(from, calls[stretch->to - 1].start) / grain * grain + grain;
            struct fitted_fault fault = {from, to - from, .calls = stretch->sums.calls};
            add_own_fault(system, &found, fault, figures_of(calls, stretches, stretch), healthy,
                          usual);
        }
    }
    service->faults = found.faults;
    free(calls);
}

const struct fitted_fault *faults_at(struct fitted_faults faults, sim_time time, int stretch) {
    int begun = 0;
    for (int high = faults.count; begun < high;) {
        int middle = (begun + high) / 2;
        if (faults.items[middle].at <= time) {
            begun = middle + 1;
        } else {
            high = middle;
        }
    }
    const struct fitted_fault *last = begun ? &faults.items[begun - 1] : NULL;
    return last && time - last->at < stretch * last->lasts ? last : NULL;
}

bool incidents_cover(const struct system *system, sim_time time, int stretch) {
    for (int i = 0; i < system->target_count; i++) {
        if (faults_at(system->targets[i].faults, time, stretch) ||
            (i < system->service_count && faults_at(system->services[i].faults, time, stretch))) {
            return true;
        }
    }
    return false;
}

/* As the ends of Wilson's interval are. */
static double share_shifted(double share, double count, double errors) {
    double pull = errors * errors / fmax(count, 1);
    double reach = copysign(sqrt(pull * share * (1 - share) + pull * pull / 4), errors);
    double shifted = (share + pull / 2 + reach) / (1 + pull);
    return round(1000 * CLAMP(shifted, 0, 1)) / 1000;
}

/* The factor for the median of draws whose logarithms have that spread. */
static double median_shifted(double spread, int count, double errors) {
    return (float)exp(errors * 1.25 * spread / sqrt(MAX(count, 1)));
}

struct fitted_fault fault_shifted(struct fitted_fault fault, double errors) {
    if (errors == 0) {
        return fault;
    }
    struct behaviour *behaviour = &fault.behaviour;
    struct random_time *law = &behaviour->latency;
    double spread =
        log(fmax(1, random_time_quantile(law, 0.5)) / fmax(1, random_time_quantile(law, 0.16)));
    double factor = median_shifted(fmin((float)spread, 1), fault.calls, errors);
    for (int i = 0; i < law->percentile_count; i++) {
        law->percentiles[i].time =
            time_round(round_significant(factor * (double)law->percentiles[i].time, 3));
    }
    behaviour->errors =
        share_shifted(behaviour->errors, fault.calls * (1 - behaviour->hang), errors);
    behaviour->hang = share_shifted(behaviour->hang, fault.calls, errors);
    fault.slow = round_significant(fault.slow * median_shifted(0.5, fault.calls, errors), 3);
    return fault;
}

int incidents_count(const struct system *system) {
    int count = 0;
    for (int i = 0; i < system->target_count; i++) {
        count += system->targets[i].faults.count;
        count += i < system->service_count ? system->services[i].faults.count : 0;
    }
    return count;
}
