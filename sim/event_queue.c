#include "sim/event_queue.h"

#include <assert.h>
#include <stdlib.h>

#include "sim/list.h"
#include "sim/memory.h"

enum {
    FEWEST_SLOTS = 1 << 10,
    MOST_SLOTS = 1 << 21,
    FIRST_SLOT_SHIFT = 20, /* about a millisecond */
    SLOTS_PER_GAP = 2,     /* at least so many between two events, on average */
    SLOTS_PER_EVENT = 32,  /* so that the wheel reaches a few times the usual delay */
    WIDEST_SHIFT = 40,     /* so that the reach cannot overflow */
    CROWDED = 6,
    CACHED_SLOTS = 1 << 15, /* up to this size, the wheel's events stay in the cache */
    CACHE_LINE = 64,
    PREFETCHED_LINES = 4,
    RANK_SHIFT = 62,
};

static inline uint64_t slot_of(const struct event_queue *queue, sim_time time) {
    return (uint64_t)time >> queue->slot_shift & queue->slot_mask;
}

static void make_wheel(struct event_queue *queue, size_t slot_count, int slot_shift) {
    queue->slots = memory_alloc(slot_count, sizeof(struct event *));
    memory_prefer_huge_pages(queue->slots, slot_count * sizeof(struct event *));
    queue->occupied = memory_alloc(slot_count / 64, sizeof *queue->occupied);
    queue->slot_mask = slot_count - 1;
    queue->slot_shift = slot_shift;
    queue->reach = (sim_time)(slot_count - 65) << slot_shift;
    queue->on_wheel = 0;
}

void event_queue_release(struct event_queue *queue) {
    free(queue->slots);
    free(queue->occupied);
    free(queue->heap.entries);
    free(queue->lanes);
    *queue = (struct event_queue){0};
}

void event_queue_reset(struct event_queue *queue) {
    event_queue_release(queue);
    queue->after_ready = &queue->first_ready;
    queue->sequence = queue->tuned_sequence = (uint64_t)RANK_ORDINARY << RANK_SHIFT;
    queue->heap_earliest = TIME_NEVER;
    queue->recurring_at = queue->front_at = TIME_NEVER;
    queue->lanes = memory_alloc(1 << EVENT_LANE_BITS, sizeof *queue->lanes);
    make_wheel(queue, FEWEST_SLOTS, FIRST_SLOT_SHIFT);
}

__attribute__((noinline)) static void put_in_heap(struct event_queue *queue, struct event *event) {
    event_heap_add(&queue->heap, event);
    queue->heap_earliest = queue->heap.entries[0].at;
}

static void take_from_heap(struct event_queue *queue, struct event *event) {
    event_heap_remove(&queue->heap, event);
    queue->heap_earliest = queue->heap.count ? queue->heap.entries[0].at : TIME_NEVER;
}

__attribute__((noinline)) static void share_slot(struct event_queue *queue, struct event **slot,
                                                 struct event *event) {
    struct event **place = slot;
    int neighbours = 0;
    for (struct event *other = *slot; other; other = other->next) {
        place = event_precedes(other, event) ? &other->next : place;
        neighbours++;
    }
    if (neighbours >= CROWDED) {
        put_in_heap(queue, event);
        return;
    }
    event->next = *place;
    *place = event;
    queue->on_wheel++;
}

static inline void put_behind_front(struct event_queue *queue, struct event *event, sim_time at) {
    uint64_t slot = slot_of(queue, at);
    if (RARELY(at - queue->now >= queue->reach)) {
        put_in_heap(queue, event);
    } else if (RARELY(queue->slots[slot])) {
        share_slot(queue, &queue->slots[slot], event);
    } else {
        event->next = NULL;
        queue->slots[slot] = event;
        queue->occupied[slot / 64] |= UINT64_C(1) << (slot % 64);
        queue->on_wheel++;
    }
}

/* `wins_tie` if it is to come before a front of the same time. */
static inline void put_by_time(struct event_queue *queue, struct event *event, bool wins_tie) {
    struct event *front = queue->front;
    sim_time at = event->at;
    sim_time front_at = queue->front_at;
    event->place = EVENT_ON_WHEEL;
    if (front_at == TIME_NEVER && !RARELY(at == TIME_NEVER)) {
        queue->front = event;
        queue->front_at = at;
        return;
    }
    bool is_first = __builtin_expect_with_probability(at - wins_tie < front_at, 1, 0.5);
    struct event *pair[] = {front, event};
    queue->front = pair[is_first];
    queue->front_at = time_min(at, front_at);
    put_behind_front(queue, pair[!is_first], time_max(at, front_at));
}

/* For one that was not stamped just now, or not as ordinary. */
__attribute__((noinline)) static void put(struct event_queue *queue, struct event *event) {
    put_by_time(queue, event, queue->front_at != TIME_NEVER && event->order < queue->front->order);
}

static inline void stamp(struct event_queue *queue, struct event *event, sim_time at,
                         enum event_rank rank) {
    ASSERT_HOT(at >= queue->now);
    event->at = at;
    event->order = queue->sequence++ - ((uint64_t)(RANK_ORDINARY - rank) << RANK_SHIFT);
}

void event_queue_set_ranked(struct event_queue *queue, struct event *event, sim_time at,
                            enum event_rank rank) {
    stamp(queue, event, at, rank);
    put(queue, event);
}

void event_queue_set(struct event_queue *queue, struct event *event, sim_time at) {
    stamp(queue, event, at, RANK_ORDINARY);
    put_by_time(queue, event, false);
}

void event_queue_set_for_turn(struct event_queue *queue, struct event *event,
                              struct event_turn turn) {
    event->at = turn.at;
    event->order = turn.order;
    put(queue, event);
}

void event_queue_set_imminent(struct event_queue *queue, struct event *event, sim_time at) {
    if (queue->imminent) {
        event_queue_set(queue, event, at);
    } else {
        stamp(queue, event, at, RANK_ORDINARY);
        event->place = EVENT_ASIDE;
        queue->imminent = event;
    }
}

void event_queue_set_recurring(struct event_queue *queue, struct event *event, sim_time at) {
    if (RARELY(queue->recurring_at != TIME_NEVER)) {
        event_queue_set(queue, event, at);
    } else {
        stamp(queue, event, at, RANK_ORDINARY);
        event->place = EVENT_ASIDE;
        queue->recurring = event;
        queue->recurring_at = at;
    }
}

static inline void leave_lane(struct event *event) {
    event->previous->next = event->next;
    event->next->previous = event->previous;
    event->place = EVENT_IDLE;
}

static void place_proxy(struct event_lane *lane) {
    const struct event *first = lane->ends.next;
    if (first != &lane->ends) {
        lane->proxy.at = first->at;
        lane->proxy.order = first->order;
        put(lane->queue, &lane->proxy);
    }
}

/* A cancelled timer leaves the proxy where it is, which then comes too early and moves on. */
static void fire_proxy(struct run *run, struct event *proxy) {
    struct event_lane *lane = CONTAINER_OF(proxy, struct event_lane, proxy);
    struct event *first = lane->ends.next;
    if (first == &lane->ends || first->order != proxy->order) {
        place_proxy(lane);
        return;
    }
    leave_lane(first);
    place_proxy(lane);
    first->fire(run, first);
}

static inline void join_lane(struct event_lane *lane, struct event *event) {
    event->place = EVENT_IN_LANE;
    event->next = &lane->ends;
    event->previous = lane->ends.previous;
    lane->ends.previous->next = event;
    lane->ends.previous = event;
}

/* A lane without a proxy is empty, and free for any delay. */
__attribute__((noinline)) static void open_lane(struct event_queue *queue, struct event_lane *lane,
                                                struct event *event) {
    if (event_is_pending(&lane->proxy)) {
        put(queue, event);
        return;
    }
    lane->delay = event->at - queue->now;
    lane->ends.next = lane->ends.previous = &lane->ends;
    lane->proxy.fire = fire_proxy;
    lane->queue = queue;
    join_lane(lane, event);
    place_proxy(lane);
}

void event_queue_set_timer(struct event_queue *queue, struct event *event, sim_time delay) {
    struct event_lane *lane =
        &queue->lanes[(uint64_t)delay * UINT64_C(0x9e3779b97f4a7c15) >> (64 - EVENT_LANE_BITS)];
    stamp(queue, event, queue->now + delay, RANK_ORDINARY);
    if (RARELY(lane->delay != delay || !event_is_pending(&lane->proxy))) {
        open_lane(queue, lane, event);
    } else {
        join_lane(lane, event);
    }
}

/* Returns the link that pointed at it. */
static inline struct event **unlink_event(struct event **first, struct event *event) {
    while (*first != event) {
        first = &(*first)->next;
    }
    *first = event->next;
    event->place = EVENT_IDLE;
    return first;
}

__attribute__((always_inline)) static inline void prefetch(const char *start) {
    for (int line = 0; line < PREFETCHED_LINES; line++) {
        __builtin_prefetch(start + line * CACHE_LINE);
    }
}

/* The first word of bits after this one that has an event. There must be one. */
static inline uint64_t next_word(const struct event_queue *queue, uint64_t word) {
    do {
        word = (word + 1) & queue->slot_mask / 64;
    } while (!queue->occupied[word]);
    /* With very many events pending, each has left the cache by the time that it is due. Asking for
     * a whole word's at once, with what embeds them, lets the misses overlap. */
    if (RARELY(queue->slot_mask >= CACHED_SLOTS)) {
        for (uint64_t left = queue->occupied[word]; left; left &= left - 1) {
            prefetch((const char *)queue->slots[64 * word + (unsigned)__builtin_ctzll(left)]);
        }
    }
    return word;
}

/* Nothing on the wheel is due before `from`. */
static inline void replace_front(struct event_queue *queue, sim_time from) {
    if (queue->on_wheel == 0) {
        queue->front_at = TIME_NEVER;
        return;
    }
    uint64_t word = slot_of(queue, from) / 64;
    if (RARELY(!queue->occupied[word])) {
        word = next_word(queue, word);
    }
    uint64_t bits = queue->occupied[word];
    struct event **slot = &queue->slots[64 * word + (unsigned)__builtin_ctzll(bits)];
    struct event *first = *slot;
    *slot = first->next;
    queue->occupied[word] = bits & (bits - !first->next);
    queue->on_wheel--;
    queue->front = first;
    queue->front_at = first->at;
}

__attribute__((noinline)) static void withdraw(struct event_queue *queue, struct event *event) {
    if (event->place == EVENT_READY) {
        struct event **link = unlink_event(&queue->first_ready, event);
        queue->after_ready = *link ? queue->after_ready : link;
    } else if (event == queue->imminent) {
        queue->imminent = NULL;
    } else if (event->place == EVENT_ASIDE) {
        queue->recurring_at = TIME_NEVER;
    } else if (event->place != EVENT_ON_WHEEL) {
        take_from_heap(queue, event);
    } else if (event == queue->front) {
        replace_front(queue, queue->now);
    } else {
        uint64_t slot = slot_of(queue, event->at);
        unlink_event(&queue->slots[slot], event);
        queue->occupied[slot / 64] ^= (uint64_t)!queue->slots[slot] << (slot % 64);
        queue->on_wheel--;
    }
    event->place = EVENT_IDLE;
}

void event_queue_cancel(struct event_queue *queue, struct event *event) {
    if (event->place == EVENT_IN_LANE) {
        leave_lane(event);
    } else if (event_is_pending(event)) {
        withdraw(queue, event);
    }
}

void event_queue_ready(struct event_queue *queue, struct event *event) {
    event->next = NULL;
    event->place = EVENT_READY;
    *queue->after_ready = event;
    queue->after_ready = &event->next;
}

static inline struct event *give_out(struct event_queue *queue, struct event *event, sim_time at) {
    queue->now = at;
    queue->now_order = event->order;
    event->place = EVENT_IDLE;
    return event;
}

/* For a tie, or the heap's turn. */
__attribute__((noinline)) static struct event *take_earliest(struct event_queue *queue) {
    enum { RIVALS = 3 };
    struct event *const rivals[RIVALS] = {queue->front_at != TIME_NEVER ? queue->front : NULL,
                                          queue->recurring_at != TIME_NEVER ? queue->recurring
                                                                            : NULL,
                                          queue->heap.count ? queue->heap.entries[0].event : NULL};
    struct event *first = NULL;
    for (int i = 0; i < RIVALS; i++) {
        first = rivals[i] && (!first || event_precedes(rivals[i], first)) ? rivals[i] : first;
    }
    assert(first);
    queue->now = first->at;
    withdraw(queue, first);
    return give_out(queue, first, first->at);
}

struct event *event_queue_next(struct event_queue *queue) {
    struct event *ready = queue->first_ready;
    if (RARELY(ready)) {
        queue->first_ready = ready->next;
        queue->after_ready = ready->next ? queue->after_ready : &queue->first_ready;
        ready->place = EVENT_IDLE;
        return ready;
    }
    struct event *imminent = queue->imminent;
    if (RARELY(imminent)) {
        queue->imminent = NULL;
        if (imminent->at <
            time_min(time_min(queue->front_at, queue->recurring_at), queue->heap_earliest)) {
            return give_out(queue, imminent, imminent->at);
        }
        put(queue, imminent);
    }
    if (RARELY(time_min(queue->recurring_at, queue->front_at) >= queue->heap_earliest ||
               queue->recurring_at == queue->front_at)) {
        return take_earliest(queue);
    }
    if (queue->recurring_at < queue->front_at) {
        struct event *event = give_out(queue, queue->recurring, queue->recurring_at);
        queue->recurring_at = TIME_NEVER;
        return event;
    }
    struct event *event = give_out(queue, queue->front, queue->front_at);
    replace_front(queue, queue->now);
    return event;
}

static void rebuild_wheel(struct event_queue *queue, size_t slot_count, int slot_shift) {
    struct event *displaced = NULL;
    for (uint64_t slot = 0; slot <= queue->slot_mask; slot++) {
        while (queue->slots[slot]) {
            struct event *event = queue->slots[slot];
            queue->slots[slot] = event->next;
            event->next = displaced;
            displaced = event;
        }
    }
    free(queue->slots);
    free(queue->occupied);
    make_wheel(queue, slot_count, slot_shift);
    while (displaced) {
        struct event *event = displaced;
        displaced = event->next;
        put_behind_front(queue, event, event->at);
    }
}

static size_t fitting_slot_count(const struct event_queue *queue) {
    size_t pending = queue->heap.count + queue->on_wheel;
    size_t slot_count = FEWEST_SLOTS;
    while (slot_count <= MOST_SLOTS && slot_count < SLOTS_PER_EVENT * pending) {
        slot_count *= 2;
    }
    /* A wheel that does not stay in the cache also pushes the events out, so it gets less reach. */
    return slot_count > CACHED_SLOTS ? slot_count / 2 : slot_count;
}

__attribute__((noinline)) void event_queue_tune(struct event_queue *queue) {
    /* Waiting for events in proportion to the wheel's size keeps the cost per event small. */
    uint64_t events = queue->sequence - queue->tuned_sequence;
    if (events <= queue->slot_mask / 8) {
        return;
    }
    uint64_t width = (uint64_t)(queue->now - queue->tuned_at) / events / SLOTS_PER_GAP;
    queue->tuned_at = queue->now;
    queue->tuned_sequence = queue->sequence;

    /* A near miss is left alone, or a pace at the border would rebuild the wheel every time. */
    int shift = width >> WIDEST_SHIFT ? WIDEST_SHIFT : 63 - __builtin_clzll(width | 1);
    size_t wanted = fitting_slot_count(queue);
    size_t present = queue->slot_mask + 1;
    if (shift > queue->slot_shift || shift < queue->slot_shift - 1 || wanted > present ||
        wanted < present / 4) {
        rebuild_wheel(queue, wanted, shift);
    }
}
