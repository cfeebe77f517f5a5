/* A request whose whole course is known when it takes a worker needs no scope and no event. Its
 * server only books the worker until the request's end, and looks through its bookings when it
 * seems to be full. */
#ifndef MODELS_SERVER_BOOKINGS_H
#define MODELS_SERVER_BOOKINGS_H

#include "sim/event_queue.h"

/* Looking through more would cost more than their events do. */
enum { MOST_BOOKINGS = 64 };

struct bookings {
    int count;
    struct event_turn *ends; /* in the order of their making, and some of them past */
    sim_time crowded_until;  /* they were too many, and are not looked through again before then */
    struct event first_end;  /* set only while somebody may be waiting for it */
};

/* Returns how many had ended. */
static inline int bookings_drop_ended(struct bookings *bookings, const struct event_queue *queue) {
    int before = bookings->count;
    int kept = 0;
    for (int i = 0; i < before; i++) {
        struct event_turn end = bookings->ends[i];
        bookings->ends[kept] = end;
        kept += event_turn_is_ahead(queue, end);
    }
    bookings->count = kept;
    return before - kept;
}

/* There must be one, and none that has ended. */
static inline void bookings_await_first(struct bookings *bookings, struct event_queue *queue) {
    struct event_turn first = bookings->ends[0];
    for (int i = 1; i < bookings->count; i++) {
        first = bookings->ends[i].at < first.at ? bookings->ends[i] : first;
    }
    event_queue_set_for_turn(queue, &bookings->first_end, first);
}

#endif
