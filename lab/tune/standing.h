/* Judges candidates from few replications. The leader has run them all, so it shows how lucky the
 * first few were, and a candidate's figures are corrected by that much. */
#ifndef LAB_TUNE_STANDING_H
#define LAB_TUNE_STANDING_H

#include "lab/tune/field.h"

/* Makes the best of those at the field's depth the leader, and gives every candidate its standing.
 * There must be a leader already. */
void standings_update(struct field *field);

/* The standard error of the true difference between a candidate that has run and the leader. */
double standings_noise(const struct field *field, const struct candidate *candidate);

/* How much worse than the leader is still about as good. */
double standings_tolerance(const struct field *field);

/* The clearance at which so many replications will probably pass a check. `spare` is what that has
 * in hand, in standard errors. */
double standings_clearance_for(int replications, double spare);

/* Whether it is feasible, and no more than that behind the leader. */
bool standing_is_within(const struct candidate *candidate, double tolerance);

/* Whether more replications are unlikely to change that answer. */
bool standing_is_clear(const struct candidate *candidate, double tolerance);

/* Negative if `a` is the better: the feasible by their gain, then the rest by their shortfall. */
int standings_compare(const struct candidate *a, const struct candidate *b);

int standings_compare_pointed(const void *a, const void *b); /* for g_ptr_array_sort */

#endif
