/* A service's workers, from traces that hold every request. With W workers, a request gets one when
 * all but W - 1 of those that came before it have left. So each W implies a wait for each request,
 * and the right one leaves the same lead to those that waited as to the others. */
#ifndef LAB_TRACES_WORKERS_H
#define LAB_TRACES_WORKERS_H

#include "lab/traces/system.h"

/* Among so few, one more or less is a large step. */
enum { FEW_WORKERS = 8 };

/* Sets the servers, and a guess at the workers. If one count explains the waits, it sets that
 * instead, with the basis BASIS_SEEN and each request's wait. */
void workers_count(const struct system *system, struct fitted_service *service);

/* Sets a generous guess, where only the fewest are known. */
void workers_guess(struct fitted_service *service, int fewest);

/* That an experiment allows each of its servers. */
int workers_most(const struct fitted_service *service);

/* Whether most of its requests have no traced caller. */
bool workers_face_users(const struct system *system, const struct fitted_service *service);

#endif
