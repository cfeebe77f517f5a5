/* Whether and when a failed attempt is tried again. */
#ifndef MODELS_RETRY_H
#define MODELS_RETRY_H

#include "models/call.h"

/* Adds to the caller's budget, if the call has one that is earned in this way. */
void retry_earn(struct run *run, struct task *task, enum budget_income income);

/* The wait before the next attempt, paid for from the budget; TIME_NEVER if there is to be none.
 * The call must have a retry policy. */
sim_time retry_decide(struct run *run, struct task *task, uint64_t jitter_bits);

/* Entry `number`, from 1; the last one repeats. */
static inline sim_time time_list_entry(struct time_list list, int number) {
    return list.times[(number < list.count ? number : list.count) - 1];
}

#endif
