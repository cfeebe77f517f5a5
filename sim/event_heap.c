#include "sim/event_heap.h"

#include "sim/memory.h"

enum { CHILDREN = 4 };

static bool precedes(struct heap_entry a, struct heap_entry b) {
    return a.at != b.at ? a.at < b.at : a.event->order < b.event->order;
}

static void put(struct event_heap *heap, int32_t index, struct heap_entry entry) {
    heap->entries[index] = entry;
    entry.event->place = index + 1;
}

static void rise(struct event_heap *heap, int32_t hole, struct heap_entry entry) {
    while (hole > 0) {
        int32_t parent = (hole - 1) / CHILDREN;
        if (!precedes(entry, heap->entries[parent])) {
            break;
        }
        put(heap, hole, heap->entries[parent]);
        hole = parent;
    }
    put(heap, hole, entry);
}

/* Moves a hole down until `entry` may stand in it. */
static int32_t sink(struct event_heap *heap, int32_t hole, struct heap_entry entry) {
    for (int32_t first = CHILDREN * hole + 1; first < heap->count; first = CHILDREN * hole + 1) {
        int32_t earliest = first;
        for (int32_t child = first + 1; child < first + CHILDREN && child < heap->count; child++) {
            earliest = precedes(heap->entries[child], heap->entries[earliest]) ? child : earliest;
        }
        if (precedes(entry, heap->entries[earliest])) {
            break;
        }
        put(heap, hole, heap->entries[earliest]);
        hole = earliest;
    }
    return hole;
}

void event_heap_add(struct event_heap *heap, struct event *event) {
    if (heap->count == heap->capacity) {
        heap->capacity = heap->capacity ? 2 * heap->capacity : 64;
        heap->entries = memory_resize(heap->entries, heap->capacity, sizeof *heap->entries);
    }
    rise(heap, heap->count++, (struct heap_entry){event->at, event});
}

void event_heap_remove(struct event_heap *heap, struct event *event) {
    int32_t hole = event->place - 1;
    struct heap_entry last = heap->entries[--heap->count];
    if (last.event != event) {
        rise(heap, sink(heap, hole, last), last);
    }
    event->place = EVENT_IDLE;
}
