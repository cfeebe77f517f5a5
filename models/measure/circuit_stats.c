#include "models/measure/circuit_stats.h"

static double *bare_totals(const struct circuit_stats *stats, const struct meters *meters) {
    return meters->bare->meters[stats->thing]->totals;
}

static struct circuit_record *circuit_of(struct link *link) {
    return CONTAINER_OF(link, struct circuit_record, link);
}

void circuit_stats_open(struct circuit_stats *stats, int thing) {
    *stats = (struct circuit_stats){.thing = thing, .fault_ended = -1};
}

void circuit_stats_book(struct circuit_stats *stats, struct meters *meters, sim_time now) {
    meters_by_clock(meters, stats->thing)->totals[TOTAL_OPEN_TIME] +=
        (double)stats->open_count * (double)(now - stats->booked_until);
    stats->booked_until = now;
}

static bool is_unsettled(const struct circuit_stats *stats, const struct meters *meters) {
    return (stats->faulty && stats->fault_is_counted) || stats->recovering > 0 ||
           (stats->open.first && circuit_of(stats->open.first)->since < meters->scenario->duration);
}

bool circuit_stats_has_just_settled(struct circuit_stats *stats, const struct meters *meters) {
    bool was_followed = stats->is_followed;
    stats->is_followed = was_followed && is_unsettled(stats, meters);
    return was_followed && !stats->is_followed;
}

/* Stops the clock on the fault in force, if it is still running. */
static void end_detection(struct circuit_stats *stats, struct meters *meters, sim_time now,
                          bool detected) {
    if (stats->faulty && stats->fault_is_counted && !stats->fault_is_detected) {
        double *totals = bare_totals(stats, meters);
        totals[TOTAL_DETECTED] += detected;
        stats->fault_is_detected = detected;
        /* One that is in force at time 0 began nobody knows when. */
        if (stats->fault_began > 0) {
            totals[TOTAL_TIMED_FAULTS]++;
            totals[TOTAL_UNDETECTED] += !detected;
            totals[TOTAL_DETECT_TIME] += (double)(now - stats->fault_began);
        }
    }
}

void circuit_stats_opened(struct circuit_stats *stats, struct meters *meters, sim_time now,
                          struct circuit_record *circuit, sim_time lag) {
    const struct breaker *breaker = meters->scenario->things[stats->thing].policy.breaker;
    sim_time memory = halfopen_window_time(&breaker->config);
    bool excused =
        stats->faulty || (stats->fault_ended >= 0 && now - stats->fault_ended - lag < memory);
    double *totals = meters_by_clock(meters, stats->thing)->totals;
    meters->result.has_opened[stats->thing] = true;
    totals[TOTAL_OPENS]++;
    totals[TOTAL_FALSE_OPENS] += !excused;
    if (!circuit->id.stand_in) {
        circuit_stats_book(stats, meters, now);
        circuit->since = now;
        circuit->waiting_faults = 0;
        circuit->their_ends = 0;
        list_append(&stats->open, &circuit->link);
        stats->open_count++;
        end_detection(stats, meters, now, true);
    }
}

static void count_length(struct circuit_stats *stats, struct meters *meters, sim_time now,
                         const struct circuit_record *circuit) {
    if (circuit->since >= meters->scenario->duration) {
        return;
    }
    double length = (double)(now - time_max(circuit->since, meters->scenario->warmup));
    double *longest = &bare_totals(stats, meters)[TOTAL_LONGEST_OPEN_TIME];
    *longest = length > *longest ? length : *longest;
}

static void count_recoveries(struct circuit_stats *stats, struct meters *meters, sim_time now,
                             const struct circuit_record *circuit) {
    bare_totals(stats, meters)[TOTAL_RECOVER_TIME] +=
        circuit->waiting_faults * (double)now - circuit->their_ends;
    stats->recovering -= circuit->waiting_faults;
}

void circuit_stats_closed(struct circuit_stats *stats, struct meters *meters, sim_time now,
                          struct circuit_record *circuit) {
    circuit_stats_book(stats, meters, now);
    if (circuit->link.previous) {
        struct circuit_record *older = circuit_of(circuit->link.previous);
        older->waiting_faults += circuit->waiting_faults;
        older->their_ends += circuit->their_ends;
    } else {
        count_recoveries(stats, meters, now, circuit);
    }
    count_length(stats, meters, now, circuit);
    list_remove(&stats->open, &circuit->link);
    stats->open_count--;
}

static void begin_fault(struct circuit_stats *stats, struct meters *meters, sim_time now) {
    stats->faulty = true;
    stats->fault_began = now;
    stats->fault_is_counted = meters->counting;
    stats->fault_is_detected = false;
    bare_totals(stats, meters)[TOTAL_FAULTS] += meters->counting;
    if (stats->open_count > 0) {
        end_detection(stats, meters, now, true);
    }
}

static void end_fault(struct circuit_stats *stats, struct meters *meters, sim_time now) {
    end_detection(stats, meters, now, false);
    if (stats->fault_is_counted && stats->fault_is_detected) {
        bare_totals(stats, meters)[TOTAL_RECOVERIES]++;
        if (stats->open.last) {
            stats->recovering++;
            circuit_of(stats->open.last)->waiting_faults++;
            circuit_of(stats->open.last)->their_ends += (double)now;
        }
    }
    stats->faulty = false;
    stats->fault_ended = now;
}

void circuit_stats_faults(struct circuit_stats *stats, struct meters *meters, sim_time now,
                          bool faulty) {
    if (faulty && !stats->faulty) {
        begin_fault(stats, meters, now);
    } else if (!faulty && stats->faulty) {
        end_fault(stats, meters, now);
    }
}

bool circuit_stats_stop_counting(struct circuit_stats *stats, struct meters *meters) {
    if (stats->asked > 1) {
        meters_divide(meters, stats->thing, TOTAL_OPEN_TIME, stats->asked);
    }
    return stats->is_followed = is_unsettled(stats, meters);
}

void circuit_stats_write_off(struct circuit_stats *stats, struct meters *meters, sim_time now) {
    double *totals = bare_totals(stats, meters);
    end_detection(stats, meters, now, false);
    totals[TOTAL_CUT_RECOVERIES] += stats->recovering;
    for (struct link *link = stats->open.first; link; link = link->next) {
        totals[TOTAL_CUT_OPENINGS] += circuit_of(link)->since < meters->scenario->duration;
        count_length(stats, meters, now, circuit_of(link));
        count_recoveries(stats, meters, now, circuit_of(link));
    }
}
