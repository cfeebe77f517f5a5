/* Puts a cause into words, and finds the setting that decided it. */
#ifndef LAB_DIAGNOSE_EXPLAIN_H
#define LAB_DIAGNOSE_EXPLAIN_H

#include "lab/diagnose/review.h"

/* What a setting has done, where a cause is a setting's doing and may deserve a warning. */
enum harm { HARM_NONE, HARM_SHED, HARM_KILLED, HARM_LEFT_LOCK, HARM_ALL_OUT };

/* Its texts live in the review's arena. */
struct explanation {
    const char *what; /* "waiting for a worker of web", "refused by payment's circuit" */
    const char *step; /* or null */
    const char *setting;
    enum harm harm;
};

/* Uses the key's cause, and for a miss the fault that it met. */
struct explanation cause_explain(struct review *review, struct note_key key);

/* The notes that read alike and have one ending. */
struct miss {
    struct explanation why;
    const struct note *note; /* the first of them */
    double count;
};

/* An array of struct miss, the commonest first. `kind` is NOTE_MISS or NOTE_CALM_MISS. */
GArray *misses_explain(struct review *review, enum note_kind kind, int thing);

/* ", whose workers are ..." if hung calls hold those of the cause's thing at the end; or "". */
const char *say_hung_holders(struct review *review, cause_id cause);

/* "payment.faults.0", or by its name. */
const char *fault_path(struct review *review, int thing, int fault);

#endif
