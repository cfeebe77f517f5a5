/* The clock, and the events to come: by time, then rank, then the order in which they were set.
 *
 * Near events lie on a wheel of time slots, narrow enough that most hold one event or none, so that
 * setting and taking one is a few instructions with no unpredictable branch. Events beyond the
 * wheel's reach, or in a crowded slot, lie in a heap. Where an event lies never changes the order.
 */
#ifndef SIM_EVENT_QUEUE_H
#define SIM_EVENT_QUEUE_H

#include <stddef.h>

#include "sim/event.h"
#include "sim/event_heap.h"

enum event_rank { RANK_FIRST, RANK_EARLY, RANK_ORDINARY };

enum { EVENT_LANE_BITS = 6 };

/* Timers of one length expire in the order in which they were set, so a list holds them. */
struct event_lane {
    sim_time delay;
    struct event ends;  /* of a ring */
    struct event proxy; /* stands for the first among the other events, or for an earlier first */
    struct event_queue *queue;
};

/* A zeroed struct is ready for event_queue_reset. */
struct event_queue {
    sim_time now;
    uint64_t now_order; /* of the timed event that was given out last */
    uint64_t sequence;
    struct event *first_ready, **after_ready;
    struct event *imminent;  /* held back from the wheel, in case it is the next; or null */
    struct event *recurring; /* kept beside the wheel, unless its time is TIME_NEVER */
    sim_time recurring_at;

    /* The wheel's first event is taken off it in advance, so that it is at hand when it is due. */
    struct event *front;
    sim_time front_at; /* TIME_NEVER if there is none, and the wheel is then empty */

    int slot_shift; /* a slot is 2^slot_shift ns wide */
    uint64_t slot_mask;
    struct event **slots; /* each a short list, in order */
    uint64_t *occupied;   /* a bit for each slot */
    sim_time reach;       /* from now; a word of bits short of a whole turn */
    size_t on_wheel;

    struct event_heap heap;
    sim_time heap_earliest;

    sim_time tuned_at;
    uint64_t tuned_sequence;

    struct event_lane *lanes; /* by a hash of their delay */
};

/* Back to time 0 with no events. */
void event_queue_reset(struct event_queue *queue);
void event_queue_release(struct event_queue *queue);

/* The event must be idle, and `at` not in the past. */
void event_queue_set(struct event_queue *queue, struct event *event, sim_time at);
void event_queue_set_ranked(struct event_queue *queue, struct event *event, sim_time at,
                            enum event_rank rank);

/* Like event_queue_set, but quicker where the wait is so short that the event is usually the next.
 */
void event_queue_set_imminent(struct event_queue *queue, struct event *event, sim_time at);

/* Like event_queue_set, but quicker for an event that sets itself again whenever it fires. One such
 * event at a time stays off the wheel. */
void event_queue_set_recurring(struct event_queue *queue, struct event *event, sim_time at);

/* Like event_queue_set, but quicker where many timers have this very delay, and most of them are
 * cancelled. The queue then also gives out events of its own, which must be fired like any other.
 */
void event_queue_set_timer(struct event_queue *queue, struct event *event, sim_time delay);

/* An event that nobody may need can do with a turn, and be set for it if somebody does. */
struct event_turn {
    sim_time at;
    uint64_t order;
};

static inline struct event_turn event_queue_take_turn(struct event_queue *queue, sim_time at) {
    return (struct event_turn){at, queue->sequence++};
}

static inline bool event_turn_is_ahead(const struct event_queue *queue, struct event_turn turn) {
    return turn.at + (turn.order > queue->now_order) > queue->now;
}

/* The turn must be ahead. */
void event_queue_set_for_turn(struct event_queue *queue, struct event *event,
                              struct event_turn turn);

/* However it was set. Does nothing to an idle event. */
void event_queue_cancel(struct event_queue *queue, struct event *event);

/* Fires an idle event before any timed one, as part of what is happening now. This is how one
 * handler passes control to another without recursion. */
void event_queue_ready(struct event_queue *queue, struct event *event);

/* Takes the next event and moves the clock to it. There must be one. */
struct event *event_queue_next(struct event_queue *queue);

/* Fits the wheel to the recent pace of events. Call it every few thousand events. */
void event_queue_tune(struct event_queue *queue);

#endif
