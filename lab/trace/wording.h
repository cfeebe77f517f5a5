/* Notices in words. */
#ifndef LAB_TRACE_WORDING_H
#define LAB_TRACE_WORDING_H

#include <jansson.h>

#include "models/observer.h"
#include "sim/arena.h"

enum trace_weight { TRACE_DETAIL, TRACE_NEWS, TRACE_ALARM };

/* Valid only while it is being written. */
struct trace_line {
    sim_time at;
    const char *event; /* such as "transition" */
    enum trace_weight weight;
    const char *thing;   /* or null */
    const char *request; /* "checkout#1234", or null */
    const char *circuit; /* "web server 2"; null unless the breaker has several */
    const char *branch;  /* "2.h1", or null */
    int depth;           /* how many parts that has */
    const char *text;
    json_t *facts; /* what the text says, as members of an object */
};

/* What a circuit has been through. Zeroed, it has always been closed. */
struct circuit_story {
    struct circuit_id id;
    int thing;
    bool has_moved;
    struct halfopen_transition latest;
    sim_time opened_at; /* when it last left the closed state */
};

/* The line for a notice, with an event of null if it is worth none. `story` is that of its
 * circuit before the notice, or null. The caller releases the facts. */
struct trace_line word_notice(const struct scenario *scenario, const struct notice *notice,
                              const struct circuit_story *story, struct arena *arena);

/* A line without words yet. */
struct trace_line word_subject(const struct scenario *scenario, sim_time at, int thing,
                               struct circuit_id circuit, struct arena *arena);

const char *word_request(const struct scenario *scenario, struct request_id request,
                         struct arena *arena);

/* By enum refusal: "open-circuit" for a program, and "the circuit is open" for a person. */
extern const struct refusal_words { const char *code, *words; } refusal_words[];

/* To the millisecond: "241.337s", "80ms". */
const char *word_instant(sim_time at, struct arena *arena);
const char *word_length(sim_time length, struct arena *arena);

#endif
