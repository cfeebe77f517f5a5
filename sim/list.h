/* A doubly linked list through links that its members embed. A zeroed struct is empty. */
#ifndef SIM_LIST_H
#define SIM_LIST_H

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

#endif
