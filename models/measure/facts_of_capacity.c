#include "models/measure/facts.h"

#include "models/measure/notify.h"

void record_cache_use(const struct recorder *recorder, const struct origin *origin,
                      const struct stats *cache, enum cache_use use, int key) {
    double *totals = cache->present[origin->counted]->totals;
    totals[TOTAL_LOOKUPS] += use == CACHE_HITS || use == CACHE_MISSES;
    totals[TOTAL_HITS] += use == CACHE_HITS;
    totals[TOTAL_FILLS] += use == CACHE_FILLS;
    totals[TOTAL_STALE_SERVED] += use == CACHE_SERVES_STALE;
    NOTIFY(recorder, origin, NOTICE_CACHE_USED, .thing = cache->index, .cache_use = use,
           .number = key);
}

void record_cores_in_use(const struct recorder *recorder, struct stats *stats, int change) {
    gauge_move(&stats->computing, change, recorder_now(recorder));
    if (!recorder->is_closing) {
        NOTIFY(recorder, NULL, NOTICE_CORES_CHANGED, .thing = stats->index,
               .busy = stats->computing.level);
    }
}

void record_limit_moved(struct recorder *recorder, const struct origin *origin,
                        struct stats *target, int from, int to) {
    recorder_book_limits(recorder, target);
    target->limits += to - from;
    gauge_move(&target->limited, (to > 0) - (from > 0), recorder_now(recorder));
    int servers = target->limited.level;
    NOTIFY(recorder, origin, NOTICE_LIMIT_MOVED, .thing = target->index, .number = to,
           .limit_before = from,
           .mean_limit = servers ? (int)((target->limits + servers / 2) / servers) : 0);
}

void record_scaling(struct recorder *recorder, struct stats *stats, int servers, int starting) {
    sim_time now = recorder_now(recorder);
    meters_raise_peak(&recorder->meters, stats->index, TOTAL_PEAK_SERVERS, stats->servers.level);
    gauge_move(&stats->servers, servers - stats->servers.level, now);
    gauge_move(&stats->started, servers - starting - stats->started.level, now);
    NOTIFY(recorder, NULL, NOTICE_SCALED, .thing = stats->index, .number = servers,
           .starting = starting);
}
