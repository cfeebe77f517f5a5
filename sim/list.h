/* A doubly linked list through links that its members embed. A zeroed struct is empty. */
#ifndef SIM_LIST_H
#define SIM_LIST_H

#include <stdbool.h>
#include <stddef.h>

struct link {
    struct link *next, *previous;
};

struct list {
    struct link *first, *last;
};

#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

/* A null `before` puts it first. */
static inline void list_insert_after(struct list *list, struct link *before, struct link *link) {
    struct link **from_before = before ? &before->next : &list->first;
    struct link *after = *from_before;
    *link = (struct link){after, before};
    *from_before = link;
    *(after ? &after->previous : &list->last) = link;
}

static inline void list_append(struct list *list, struct link *link) {
    *link = (struct link){NULL, list->last};
    *(list->last ? &list->last->next : &list->first) = link;
    list->last = link;
}

static inline void list_remove(struct list *list, const struct link *link) {
    *(link->previous ? &link->previous->next : &list->first) = link->next;
    *(link->next ? &link->next->previous : &list->last) = link->previous;
}

/* Null if the list is empty. */
static inline struct link *list_take_first(struct list *list) {
    struct link *first = list->first;
    if (first) {
        list->first = first->next;
        *(first->next ? &first->next->previous : &list->last) = NULL;
    }
    return first;
}

/* A ring is a list whose own link stands between its last member and its first. It cannot start
 * zeroed, but a member joins and leaves it without a test. */
static inline void ring_init(struct link *ring) {
    *ring = (struct link){ring, ring};
}

static inline bool ring_is_empty(const struct link *ring) {
    return ring->next == ring;
}

static inline void ring_insert_before(struct link *after, struct link *link) {
    struct link *before = after->previous;
    link->next = after;
    link->previous = before;
    before->next = after->previous = link;
}

static inline void ring_remove(const struct link *link) {
    struct link *before = link->previous;
    struct link *after = link->next;
    before->next = after;
    after->previous = before;
}

#endif
