/* The traffic in a log: one rate, or a schedule where it clearly changes. */
#ifndef EXPERIMENTS_LOGS_RATE_FIT_H
#define EXPERIMENTS_LOGS_RATE_FIT_H

#include "experiments/logs/fit.h"

/* Sets the rates of a fit that has its duration and faults. The calls count from 0. */
void rate_fit(const struct logged_call *calls, struct fit *fit, struct arena *arena);

/* The calls that those rates bring between two times. */
double rate_expected_calls(const struct fit *fit, sim_time from, sim_time to);

#endif
