/* A 4-ary heap of events, from which any one can be removed. A zeroed struct is empty. */
#ifndef SIM_EVENT_HEAP_H
#define SIM_EVENT_HEAP_H

#include "sim/event.h"

struct heap_entry {
    sim_time at; /* a copy, so that comparing seldom leaves the array */
    struct event *event;
};

struct event_heap {
    struct heap_entry *entries; /* the earliest is first */
    int32_t count, capacity;
};

void event_heap_add(struct event_heap *heap, struct event *event);
void event_heap_remove(struct event_heap *heap, struct event *event);

#endif
