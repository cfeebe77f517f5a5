#include "lab/traces/system_fit.h"

#include <stdlib.h>
#include <string.h>

#include "lab/import/fit_yaml.h"
#include "lab/spec/suggest.h"
#include "lab/traces/breakers.h"
#include "lab/traces/calibration.h"
#include "lab/traces/clocks.h"
#include "lab/traces/fault_edges.h"
#include "lab/traces/graph.h"
#include "lab/traces/incidents.h"
#include "lab/traces/retries.h"
#include "lab/traces/sampled_workers.h"
#include "lab/traces/steps.h"
#include "lab/traces/system_yaml.h"
#include "lab/traces/timeouts.h"
#include "lab/traces/traffic.h"
#include "lab/traces/users.h"
#include "lab/traces/workers.h"

static struct fitted_service *service_named(const struct system *system, const char *name) {
    for (int i = 0; i < system->service_count; i++) {
        struct fitted_service *service = &system->services[i];
        if (strcmp(name, service->name) == 0 ||
            strcmp(name, spans_text(system->recording->spans, service->text)) == 0) {
            return service;
        }
    }
    return NULL;
}

static const char *unknown_name(const struct system *system, const char *option, const char *name,
                                bool targets_too) {
    struct suggestion suggestion = {.word = name};
    for (int i = 0; i < system->service_count; i++) {
        suggestion_offer(&suggestion, system->services[i].name);
    }
    for (int i = 0; i < system->target_count && targets_too; i++) {
        suggestion_offer(&suggestion, system->targets[i].name);
    }
    return arena_printf(system->arena, "%s names %s, which the traces do not have; %s", option,
                        name, suggestion_hint(&suggestion, "", system->arena));
}

static const char *check_hints(const struct system *system) {
    const struct hints *hints = system->hints;
    for (int i = 0; i < hints->workers_count; i++) {
        if (!service_named(system, hints->workers[i].name)) {
            return unknown_name(system, "--workers", hints->workers[i].name, false);
        }
    }
    for (int i = 0; i < hints->timeout_count; i++) {
        bool found = false;
        for (int j = 0; j < system->target_count; j++) {
            found |= timeouts_name_fits(system, hints->timeouts[i].name, &system->targets[j]);
        }
        if (!found) {
            return unknown_name(system, "--timeout", hints->timeouts[i].name, true);
        }
    }
    return NULL;
}

/* Those that are called come first, so that a fault is blamed on where it began. */
static void fit_services(struct system *system) {
    for (int i = system->service_count - 1; i >= 0; i--) {
        workers_count(system, &system->services[i]);
        incidents_fit_service(system, &system->services[i]);
    }
    traffic_follow_log(system);
    for (int i = 0; i < system->service_count && !system->too_brief; i++) {
        if (system->services[i].basis != BASIS_SEEN) {
            sampled_workers_estimate(system, &system->services[i]);
        }
    }
    traffic_fit(system);
    for (int i = 0; i < system->hints->workers_count; i++) {
        struct fitted_service *service = service_named(system, system->hints->workers[i].name);
        service->workers = (int)system->hints->workers[i].value;
        service->basis = BASIS_GIVEN;
    }
}

static const char *check_extent(const struct recording *recording) {
    int roots = 0;
    for (int i = 0; i < recording->request_count; i++) {
        roots += recording->requests[i].caller == NOWHERE;
        if (llabs(recording->requests[i].start) > LOG_MAX_SPAN_DAYS * 24 * TIME_HOUR) {
            return "the spans are spread over more than 400 days; export a shorter stretch, and "
                   "check the servers' clocks";
        }
    }
    return roots ? NULL
                 : "no span is a request with a start and a duration; export whole traces, with "
                   "their servers' spans";
}

const char *system_infer(struct recording *recording, const struct hints *hints,
                         struct system *system, struct arena *arena) {
    *system = (struct system){arena, recording, .hints = hints};
    clocks_align(system->recording);
    const char *problem = check_extent(system->recording);
    if (problem) {
        return problem;
    }
    if (!graph_find(system)) {
        return "the traces have more than 200 services; export those of the endpoints in question";
    }
    problem = check_hints(system);
    problem = problem ? problem : users_count(system);
    if (problem) {
        return problem;
    }
    timeouts_find(system);
    retries_find(system);
    users_from_traces(system);
    traffic_fit(system);
    if (!incidents_fit_providers(system)) {
        return "a provider has more than 1,000 faults; export a shorter stretch of time";
    }
    fault_edges_sharpen(system);
    fit_services(system);
    breakers_suspect(system);
    for (int i = 0; i < system->target_count; i++) {
        if (system->targets[i].service != NOWHERE) {
            steps_fit(system, i);
        }
    }
    return NULL;
}

const char *system_fit(struct recording *recording, const struct hints *hints,
                       struct system *system, struct self_test *test, struct arena *arena) {
    *test = (struct self_test){0};
    const char *problem = system_infer(recording, hints, system, arena);
    if (problem) {
        return problem;
    }
    problem = fit_yaml_problem(system_yaml(system, arena), arena);
    if (problem) {
        return arena_printf(arena, "the model is past what an experiment can hold: %s", problem);
    }
    if (!system->too_brief) {
        *test = calibration_run(system);
        system->flatters = test->flatters;
    }
    if (!test->collapses) {
        return NULL;
    }
    return hints->workers_count || hints->sampled > 0
               ? "the model collapses where the recording did not, so none is printed; check "
                 "--workers, which counts one server's, and --sampled"
               : "the model collapses where the recording did not, so none is printed; the traces "
                 "must be an even sample, which does not favour slow or failed requests";
}
