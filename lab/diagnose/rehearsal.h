/* Short runs of the real simulator, which show what the file's own runs may not: how the system
 * meets an outage, and how it does without one. They have a seed of their own, only the traffic
 * that leads to the thing in question, and none of the file's faults. Times are seconds. */
#ifndef LAB_DIAGNOSE_REHEARSAL_H
#define LAB_DIAGNOSE_REHEARSAL_H

#include "lab/diagnose/circuits.h"

/* A way in which the file lets a provider or a flow fail. */
struct failure_mode {
    int thing;
    double share;       /* of the calls that fail so in the file; 0 if it declares no failure */
    sim_time from, to;  /* when it can be in force */
    double lasts;       /* 0 unless it is a fault */
    struct fault fault; /* that makes every call fail that way */
};

enum { MOST_OUTAGES = 8 };

struct failure_modes {
    int count;
    struct failure_mode items[MOST_OUTAGES];
};

/* Faults come first. What never fails in the file is taken to answer with errors, and to hang too
 * if it is a provider whose timeout is written. In outages.c, as is the next. */
struct failure_modes outages_of(struct review *review, int index);

/* In single precision, which drops the digits in which machines differ. */
double mean_seconds(const struct random_time *time);

/* The attempts at one thing. */
struct sighting {
    double seconds; /* for which they were watched */
    double sent, failures, timeouts, failure_length;
    double kills;          /* of any job */
    bool opened;           /* a circuit did, which ended the rehearsal */
    double circuits, rate; /* that took part, and the rate of results at each */
    int pool;              /* that one of them belongs to, or NO_THING */
};

/* From the outage's beginning, after so much health, for at most so long. */
struct sighting rehearse_outage(struct review *review, const struct failure_mode *outage,
                                double health, double seconds);

/* At the highest rates of the counted time, for long enough to tell the rate. */
struct sighting rehearse_health(struct review *review, int thing);

/* Whether a circuit opens in each of two replications with the rates as written, as far as there
 * is time for them. */
bool rehearse_false_opens(struct review *review, int thing);

/* A few dozen requests that lead to the thing, each followed to its end, and none waiting for a
 * pool's worker. `outage` may be null. The caller releases the arena; without tallies, that was
 * too much work. */
struct measurements rehearse_few(struct review *review, int thing,
                                 const struct failure_mode *outage);

/* The workers that a pool or provider would keep busy if it had plenty, at the rates that are
 * reached for a quarter of the counted time. Leaves out flows with `users`. */
double rehearse_demand(struct review *review, int thing);

#endif
