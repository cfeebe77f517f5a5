/* When each request of a service came, and how long it was before it could be seen to have a
 * worker. */
#ifndef LAB_TRACES_INBOUNDS_H
#define LAB_TRACES_INBOUNDS_H

#include "lab/traces/system.h"

enum { LEAD_BINS = 160 };

/* Leads that differ by less are alike. */
#define LEAD_NOISE (3 * TIME_MILLISECOND)
#define LEAD_BIN_WIDTH 0.1

struct seen_inbound {
    sim_time arrival, release;
    /* From its arrival to its span's start if it waits outside that; else to its first call, or to
     * its end. That is the wait and something more, which is as long whether it waited or not. */
    sim_time lead;
    bool lead_known;
    int server, route;
    int found; /* the others that were at its server when it came */
    struct seen_request *request;
};

struct inbounds {
    int count;
    struct seen_inbound *items; /* by server, then by arrival */
};

/* Under one or the other supposition about where the service's requests wait. */
struct inbounds inbounds_of(const struct system *system, const struct fitted_service *service,
                            bool outside);
void inbounds_release(struct inbounds *inbounds);

/* Leads are binned by their logarithms. lead_at() gives where a bin begins, in nanoseconds. */
int lead_bin(sim_time lead);
double lead_at(double bin);

/* The most servers that were in use at one time. */
int inbounds_servers(struct inbounds inbounds);

/* A zeroed struct is empty. Release `times` with free(). */
struct time_heap {
    int count, room;
    sim_time *times; /* the earliest first */
};

void time_heap_push(struct time_heap *heap, sim_time time);
void time_heap_pop(struct time_heap *heap);

#endif
