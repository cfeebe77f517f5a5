/* The checks of a review. docs/warnings.md describes each code. */
#ifndef LAB_DIAGNOSE_CHECKS_H
#define LAB_DIAGNOSE_CHECKS_H

#include "lab/diagnose/explain.h"
#include "lab/diagnose/rehearsal.h"

void check_breaker(struct review *review, int thing);
void check_money(struct review *review, int provider);
void check_job(struct review *review, int index);
void check_repeats(struct review *review);
void check_idle(struct review *review);

/* These need a run. A deadlock, for which the first returns true, explains what the last three
 * would find. */
bool check_deadlock(struct review *review);
void check_figures(struct review *review, bool is_deadlocked);
void check_recovery(struct review *review);
void check_starvation(struct review *review);
void check_health(struct review *review);

/* In all runs together: fewer say nothing about what could never happen. */
enum { ENOUGH_CASES = 10 };

#endif
