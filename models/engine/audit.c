#include "models/engine/audit.h"

#include <assert.h>

#include "models/client/circuit.h"
#include "models/client/upstream.h"
#include "models/server/cores.h"
#include "models/shared/cache.h"
#include "models/shared/lock.h"

static void audit_component(const struct component *component) {
    const struct stats *stats = component->stats;
    assert(stats->busy.level == 0 && stats->backlog == 0 && stats->queueing == 0);
    assert(stats->abandoned.level == 0 && stats->computing.level == 0);
    assert(component->thing->kind != THING_CACHE || component->cache->keys_held == 0);
    for (int i = 0; component->cluster && i < component->cluster->server_count; i++) {
        const struct server *server = &component->cluster->servers[i];
        assert(server->running == server->bookings.count && server->waiting == 0 &&
               server->serving == 0);
        assert(!server->cores || server->cores->computing.count == 0);
    }
    for (int i = 0; component->thing->kind == THING_LOCK && i < component->thing->lock.keys; i++) {
        assert(!component->lock_keys[i].held && component->lock_keys[i].running == 0);
    }
}

static void audit_backend_set(const struct backend_set *backend_set) {
    int out = 0;
    for (int i = 0; i < backend_set->cluster->server_count; i++) {
        const struct backend *backend = &backend_set->backends[i];
        assert(backend->in_flight == 0 && backend->in_service == backend->server->in_service);
        assert(candidates_have(&backend_set->candidates, i) == backend_is_eligible(backend));
        out += backend->is_out;
    }
    assert(out == backend_set->out);
}

void audit_holdings(const struct run *run) {
    assert(scopes_live(run) == 0 && run->recorder.user_requests.live == 0);
    for (int i = 0; i <= run->scenario->thing_count; i++) {
        audit_component(&run->components[i]);
    }
    for (const struct link *link = run->upstreams.first; link; link = link->next) {
        const struct upstream *upstream = CONTAINER_OF(link, struct upstream, link);
        assert(upstream->slots.taken == 0);
        if (upstream->balancer.backend_set) {
            audit_backend_set(upstream->balancer.backend_set);
        }
        assert(!upstream->circuit || upstream->circuit->probes_out == 0);
        for (const struct budget *budget = upstream->budgets; budget; budget = budget->next) {
            assert(budget->calls == 0 && budget->retries == 0);
        }
    }
}

void audit_endings(const struct scenario *scenario, const struct measurements *measurements) {
    for (int thing = 0; thing < scenario->thing_count; thing++) {
        const double *totals = measurements_tally(measurements, thing, SUFFIX_BARE)->totals;
        double endings = 0;
        for (int outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
            endings += totals[TOTAL_OK + outcome];
        }
        assert(endings == totals[TOTAL_REQUESTS]);
        assert(scenario->things[thing].kind != THING_FLOW ||
               endings == totals[TOTAL_CALLS_BEGUN] - totals[TOTAL_CALLS_CANCELLED]);
    }
}
