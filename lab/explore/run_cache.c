#include "lab/explore/run_cache.h"

#include <glib.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "lab/spec/node_text.h"
#include "lab/study/digest.h"
#include "sim/memory.h"

/* Of earlier questions. */
enum { SCENARIOS_KEPT = 24, BYTES_KEPT = 512 << 20 };

/* CPU seconds between two looks at the asker, and before a run's whole time is foreseen. */
static const double SLICE_SECONDS = 0.002, FORESIGHT_SECONDS = 0.5;

struct kept_runs {
    char *settings;
    struct cached_runs runs;
    int64_t trims; /* of the cache, when it was last found */
};

struct run_cache {
    int jobs;
    GQueue entries; /* the latest first */
    int64_t trims;
};

struct run_cache *run_cache_create(int jobs) {
    struct run_cache *cache = memory_alloc(1, sizeof *cache);
    *cache = (struct run_cache){jobs, G_QUEUE_INIT, 0};
    return cache;
}

int run_cache_jobs(const struct run_cache *cache) {
    return cache->jobs;
}

static void keep_at_most(struct run_cache *cache, unsigned count) {
    while (cache->entries.length > count) {
        struct kept_runs *entry = g_queue_pop_tail(&cache->entries);
        for (int i = 0; i < entry->runs.count; i++) {
            arena_release(&entry->runs.measurements[i].arena);
        }
        g_free(entry->runs.measurements);
        g_free(entry->settings);
        g_free(entry);
    }
}

void run_cache_trim(struct run_cache *cache) {
    const struct kept_runs *latest = g_queue_peek_head(&cache->entries);
    unsigned count = 0;
    size_t bytes = 0;
    for (GList *link = cache->entries.head; link; link = link->next, count++) {
        const struct kept_runs *entry = link->data;
        bytes += entry->runs.count
                     ? entry->runs.count * measurements_bytes(entry->runs.measurements)
                     : 0;
        /* The latest question is likely to be asked again, with more replications. */
        if (entry->trims != latest->trims && (count >= SCENARIOS_KEPT || bytes > BYTES_KEPT)) {
            break;
        }
    }
    keep_at_most(cache, count);
    cache->trims++;
}

void run_cache_destroy(struct run_cache *cache) {
    keep_at_most(cache, 0);
    free(cache);
}

static int compare_settings(const void *entry, const void *settings) {
    return strcmp(((const struct kept_runs *)entry)->settings, settings);
}

struct cached_runs *run_cache_find(struct run_cache *cache, const struct setup *setup) {
    LOCAL_ARENA(arena);
    const char *settings = node_to_line(setup->in_force, &arena);
    GList *link = g_queue_find_custom(&cache->entries, settings, compare_settings);
    struct kept_runs *entry = link ? link->data : g_new0(struct kept_runs, 1);
    if (link) {
        g_queue_delete_link(&cache->entries, link);
    } else {
        entry->settings = g_strdup(settings);
    }
    entry->trims = cache->trims;
    g_queue_push_head(&cache->entries, entry);
    return &entry->runs;
}

static double thread_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static bool is_too_long(const struct scenario *scenario, sim_time reached, double spent) {
    double whole = spent * time_seconds(scenario->duration) / time_seconds(reached);
    return spent > EXPLORE_RUN_CPU_SECONDS ||
           (spent > FORESIGHT_SECONDS && whole > 2 * EXPLORE_RUN_CPU_SECONDS);
}

/* It is closed early if the asker leaves, or if it takes too long. */
static struct run_end run_in_slices(struct simulator *simulator, int replication,
                                    const struct observer *observer, struct run_order order,
                                    struct measurements *measurements) {
    const struct scenario *scenario = order.setup->scenario;
    double began = thread_seconds(), latest = began;
    sim_time slice = TIME_MILLISECOND, reached = slice;
    simulator_open(simulator, scenario, replication, observer);
    while (!order.asker.has_left(order.asker.context) && simulator_advance(simulator, reached)) {
        double now = thread_seconds();
        if (is_too_long(scenario, reached, now - began)) {
            break;
        }
        slice = now - latest < SLICE_SECONDS ? 2 * slice : slice / 2;
        /* A quiet start must not hide a busy middle in one slice. */
        slice = time_max(1, time_min(slice, time_max(scenario->duration, reached) / 200));
        reached = time_after(reached, slice);
        latest = now;
    }
    return simulator_close(simulator, measurements);
}

static bool explain(struct run_failure failure, struct run_order order) {
    if (failure.end.verdict != RUN_CLOSED_EARLY) {
        run_failure_explain(&failure, order.file, order.setup, NULL, order.diagnostics);
    } else if (!order.asker.has_left(order.asker.context)) {
        diagnostics_say(order.diagnostics, order.file, 1, NULL,
                        "this is too large to explore, as one replication takes over %d s; lower "
                        "the traffic or `duration`, or use halfopen run",
                        EXPLORE_RUN_CPU_SECONDS);
    }
    return false;
}

bool run_cache_extend(struct run_cache *cache, struct cached_runs *runs, int count,
                      struct run_order order) {
    int first = runs->count;
    if (count <= first) {
        return true;
    }
    runs->measurements = g_renew(struct measurements, runs->measurements, count);
    memset(&runs->measurements[first], 0, (count - first) * sizeof *runs->measurements);
    struct run_failure failure = {.replication = count};
#pragma omp parallel num_threads(MIN(cache->jobs, count - first))
    {
        struct simulator *simulator = simulator_create();
#pragma omp for schedule(dynamic)
        for (int i = first; i < count; i++) {
            bool is_needed = false;
#pragma omp critical(run_failure)
            is_needed = i < failure.replication;
            struct run_end end =
                is_needed ? run_in_slices(simulator, i, NULL, order, &runs->measurements[i])
                          : (struct run_end){.verdict = RUN_CLOSED_EARLY};
#pragma omp critical(run_failure)
            if (end.verdict != RUN_COMPLETE && i < failure.replication) {
                failure = (struct run_failure){.replication = i, .end = end};
            }
        }
        simulator_destroy(simulator);
    }
    runs->count = failure.replication;
    for (int i = runs->count; i < count; i++) {
        arena_release(&runs->measurements[i].arena);
    }
    return runs->count == count || explain(failure, order);
}

bool run_observed(int replication, struct observer observer, struct run_order order) {
    struct simulator *simulator = simulator_create();
    struct measurements measurements = {0};
    struct run_failure run = {
        .replication = replication,
        .end = run_in_slices(simulator, replication, &observer, order, &measurements)};
    arena_release(&measurements.arena);
    simulator_destroy(simulator);
    return run.end.verdict == RUN_COMPLETE || explain(run, order);
}
