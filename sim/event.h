#ifndef SIM_EVENT_H
#define SIM_EVENT_H

#include <stdbool.h>
#include <stdint.h>

#include "sim/hints.h"
#include "sim/time.h"

/* Whatever owns the events. This floor only passes it on. */
struct run;
struct event;

typedef void event_handler(struct run *run, struct event *event);

enum {
    EVENT_IDLE = 0,
    EVENT_ON_WHEEL = -1,
    EVENT_READY = -2,
    EVENT_ASIDE = -3,
    EVENT_IN_LANE = -4
};

/* Embedded in whatever it concerns, and pending at most once. A zeroed struct is idle. */
struct event {
    struct event *next;
    struct event *previous; /* only in a lane */
    event_handler *fire;
    sim_time at;
    uint64_t order; /* breaks ties in time */
    int32_t place;  /* one of the above, or its position in the heap, from 1 */
};

static inline bool event_is_pending(const struct event *event) {
    return event->place != EVENT_IDLE;
}

static inline bool event_precedes(const struct event *a, const struct event *b) {
    return a->at != b->at ? a->at < b->at : a->order < b->order;
}

#endif
