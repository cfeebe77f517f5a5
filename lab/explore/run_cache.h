/* The replications of recently asked scenarios, and runs that can be called off. Not thread-safe.
 */
#ifndef LAB_EXPLORE_RUN_CACHE_H
#define LAB_EXPLORE_RUN_CACHE_H

#include "lab/study/runner.h"

/* Beyond these, nobody would wait at a slider. */
enum { EXPLORE_MOST_REPLICATIONS = 1000, EXPLORE_RUN_CPU_SECONDS = 10 };

/* Whoever waits for the work. Several threads ask it at once. */
struct asker {
    bool (*has_left)(void *context);
    void *context;
};

struct cached_runs {
    int count; /* the first so many replications */
    struct measurements *measurements;
};

struct run_cache;

struct run_cache *run_cache_create(int jobs);
void run_cache_destroy(struct run_cache *cache);
int run_cache_jobs(const struct run_cache *cache);

/* Valid until the next run_cache_trim. Setups with the same settings in force share theirs. */
struct cached_runs *run_cache_find(struct run_cache *cache, const struct setup *setup);

/* Begins a question. Keeps all that the last one found, and of earlier ones as many as fit. */
void run_cache_trim(struct run_cache *cache);

/* One scenario to run, and where to complain of it. */
struct run_order {
    const char *file;
    const struct setup *setup;
    struct asker asker;
    struct diagnostics *diagnostics;
};

/* Brings the runs up to `count`. Both give false if the asker left, or after a complaint. */
bool run_cache_extend(struct run_cache *cache, struct cached_runs *runs, int count,
                      struct run_order order);
bool run_observed(int replication, struct observer observer, struct run_order order);

#endif
