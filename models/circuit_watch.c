#include "models/circuit_watch.h"

static double *bare_totals(const struct run *run, const struct circuit_watch *watch) {
    return run_bare_meter(run, watch->target)->totals;
}

static struct opening *opening_of(struct link *link) {
    return CONTAINER_OF(link, struct opening, link);
}

void circuit_watch_open(struct circuit_watch *watch, const struct actor *target) {
    *watch = (struct circuit_watch){.target = target, .fault_ended = -1};
}

void circuit_watch_book(struct run *run, struct circuit_watch *watch) {
    run_meter(run, watch->target, run->counting)->totals[TOTAL_OPEN_TIME] +=
        (double)watch->open_count * (double)(run_now(run) - watch->booked_until);
    watch->booked_until = run_now(run);
}

/* Stops the clock on the fault in force, if it is still running. */
static void end_detection(struct run *run, struct circuit_watch *watch, bool detected) {
    if (watch->faulty && watch->fault_is_counted && !watch->fault_is_detected) {
        bare_totals(run, watch)[TOTAL_DETECTED] += detected;
        bare_totals(run, watch)[TOTAL_DETECT_TIME] += (double)(run_now(run) - watch->fault_began);
        watch->fault_is_detected = detected;
    }
}

void circuit_watch_opened(struct run *run, struct circuit_watch *watch, struct opening *opening,
                          sim_time lag) {
    sim_time memory = halfopen_window_time(&watch->target->thing->policy.breaker->config);
    bool excused = watch->faulty ||
                   (watch->fault_ended >= 0 && run_now(run) - watch->fault_ended - lag < memory);
    double *totals = run_meter(run, watch->target, run->counting)->totals;
    totals[TOTAL_OPENS]++;
    totals[TOTAL_FALSE_OPENS] += !excused;
    if (opening) {
        circuit_watch_book(run, watch);
        *opening = (struct opening){.since = run_now(run)};
        list_append(&watch->openings, &opening->link);
        watch->open_count++;
        end_detection(run, watch, true);
    }
}

static void record_length(struct run *run, struct circuit_watch *watch,
                          const struct opening *opening) {
    double length = (double)(run_now(run) - time_max(opening->since, run->scenario->warmup));
    double *longest = &bare_totals(run, watch)[TOTAL_LONGEST_OPEN_TIME];
    *longest = length > *longest ? length : *longest;
}

static void record_recoveries(struct run *run, struct circuit_watch *watch,
                              const struct opening *opening) {
    bare_totals(run, watch)[TOTAL_RECOVER_TIME] +=
        opening->waiting_faults * (double)run_now(run) - opening->their_ends;
}

void circuit_watch_closed(struct run *run, struct circuit_watch *watch, struct opening *opening) {
    circuit_watch_book(run, watch);
    if (opening->link.previous) {
        struct opening *older = opening_of(opening->link.previous);
        older->waiting_faults += opening->waiting_faults;
        older->their_ends += opening->their_ends;
    } else if (run->counting) {
        record_recoveries(run, watch, opening);
    }
    if (run->counting) {
        record_length(run, watch, opening);
    }
    list_remove(&watch->openings, &opening->link);
    watch->open_count--;
}

static void fault_began(struct run *run, struct circuit_watch *watch) {
    watch->faulty = true;
    watch->fault_began = run_now(run);
    watch->fault_is_counted = run->counting;
    watch->fault_is_detected = false;
    bare_totals(run, watch)[TOTAL_FAULTS] += run->counting;
    if (watch->open_count > 0) {
        end_detection(run, watch, true);
    }
}

static void fault_ended(struct run *run, struct circuit_watch *watch) {
    end_detection(run, watch, false);
    if (watch->fault_is_counted && watch->fault_is_detected) {
        bare_totals(run, watch)[TOTAL_RECOVERIES]++;
        if (watch->openings.last) {
            opening_of(watch->openings.last)->waiting_faults++;
            opening_of(watch->openings.last)->their_ends += (double)run_now(run);
        }
    }
    watch->faulty = false;
    watch->fault_ended = run_now(run);
}

void circuit_watch_faults(struct run *run, struct circuit_watch *watch, bool faulty) {
    if (faulty && !watch->faulty) {
        fault_began(run, watch);
    } else if (!faulty && watch->faulty) {
        fault_ended(run, watch);
    }
}

void circuit_watch_close(struct run *run, struct circuit_watch *watch) {
    end_detection(run, watch, false);
    watch->fault_is_counted = false;
    for (struct link *link = watch->openings.first; link; link = link->next) {
        record_length(run, watch, opening_of(link));
        record_recoveries(run, watch, opening_of(link));
    }
    if (watch->circuits_asked > 1) {
        meters_divide(&run->meters, watch->target->index, TOTAL_OPEN_TIME, watch->circuits_asked);
    }
}
