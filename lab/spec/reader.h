/* The place in a file that is being read, and how to complain about it. */
#ifndef LAB_SPEC_READER_H
#define LAB_SPEC_READER_H

#include <stdarg.h>

#include "lab/spec/diagnostics.h"
#include "lab/spec/node.h"
#include "sim/arena.h"

struct reader {
    struct arena *arena;
    struct diagnostics *diagnostics; /* or null, to count errors only */
    const char *file;
    const char *context; /* "in variant today"; or null */
    int errors;
    int copied;                            /* entries, by path_set */
    struct draft *draft;                   /* the scenario being built; null for anything else */
    const struct node *file_tree;          /* before any override; or null */
    const struct error_kinds *file_kinds;  /* all in that tree; null if it is */
    const struct error_kinds *error_kinds; /* of the scenario being built */
    const struct idle_setting *idle;
    struct policy_imports *policies;       /* or null */
    const struct included_files *included; /* or null */
};

/* Places live on the stack, so a path is spelled out only for an error. */
struct place {
    struct reader *reader;
    const struct place *parent; /* null where the path begins */
    const char *key;            /* null for the top of the file and in a list */
    int index;                  /* in a list */
    struct written_at origin;
    const struct node *node;
    const struct key_table *table; /* that holds the key; or null */
};

/* Of an entry of the list or mapping at `parent`. */
struct place place_of_entry(const struct place *parent, int index);
struct place place_of_key(const struct place *map, const char *key); /* or, without it, the map's */

/* Where a list is wanted, a single value stands for a list of one. */
struct place place_as_list(const struct place *place);

/* Another line, for a complaint at this place: "line 7", or "line 7 of shop.yaml". */
const char *place_other_line(const struct place *place, int line);

/* False if a complaint would only be counted, so that a costly hint can be left out. */
bool place_is_heard(const struct place *place);

/* Both return null, for a reading function to return. */
const struct node *place_fail(const struct place *place, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
const struct node *place_vfail(const struct place *place, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

/* No error: adds the place to the reader's idle settings, which become warnings. */
void place_note(const struct place *place, const char *code, const char *message);
void place_note_idle(const struct place *place, const char *message);

/* The scalar's text; or null, after complaining that it should be `wanted`, such as "a time". */
const char *place_text(const struct place *place, const char *wanted);

/* Complains in the same way unless the node is of that kind. */
bool place_expect(const struct place *place, enum node_kind kind, const char *wanted);

/* Complains if the list or mapping has more than `most` entries, called `things`. */
bool place_at_most(const struct place *place, int most, const char *things);

#endif
