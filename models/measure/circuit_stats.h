/* A breaker's figures: how often and how long its circuits were open, against its target's faults.
 */
#ifndef MODELS_MEASURE_CIRCUIT_STATS_H
#define MODELS_MEASURE_CIRCUIT_STATS_H

#include "models/measure/meters.h"
#include "models/observer.h"
#include "sim/list.h"

struct circuit_record {
    struct circuit_id id;
    bool asked;
    bool is_open; /* or half-open */

    /* While it is, unless it is a stand-in. */
    struct link link;
    sim_time since;
    int waiting_faults; /* whose recovery waits for this circuit, and for all that opened earlier */
    double their_ends;  /* summed */
};

struct circuit_stats {
    int thing;
    struct list open; /* oldest first */
    int open_count;
    int made, asked;
    sim_time booked_until;
    int recovering;   /* the open circuits' waiting_faults, summed */
    bool is_followed; /* past `duration`, and so keeps the run going */

    bool faulty;
    bool fault_is_counted;
    bool fault_is_detected;
    sim_time fault_began;
    sim_time fault_ended; /* negative before the first */
};

void circuit_stats_open(struct circuit_stats *stats, int thing);

/* `lag` is how long after a fault its failures may still arrive. */
void circuit_stats_opened(struct circuit_stats *stats, struct meters *meters, sim_time now,
                          struct circuit_record *circuit, sim_time lag);
void circuit_stats_closed(struct circuit_stats *stats, struct meters *meters, sim_time now,
                          struct circuit_record *circuit);

/* Says whether any fault that concerns the breaker is in force. */
void circuit_stats_faults(struct circuit_stats *stats, struct meters *meters, sim_time now,
                          bool faulty);

/* Must be called before the slice changes. */
void circuit_stats_book(struct circuit_stats *stats, struct meters *meters, sim_time now);

/* At `duration`, after the last booking. True if a counted fault or opening has to be followed
 * until it has settled. */
bool circuit_stats_stop_counting(struct circuit_stats *stats, struct meters *meters);
bool circuit_stats_has_just_settled(struct circuit_stats *stats, const struct meters *meters);

/* At the end of the run: cuts off whatever is still going. */
void circuit_stats_write_off(struct circuit_stats *stats, struct meters *meters, sim_time now);

#endif
