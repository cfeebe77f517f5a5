/* What is kept of the spans in trace files: a few numbers each, and no id or attribute as text. */
#ifndef LAB_TRACES_SPANS_H
#define LAB_TRACES_SPANS_H

#include <glib.h>

#include "lab/import/call_log.h"

enum { SPANS_MOST_KEPT = 2000000, SPANS_MAX_TEXTS = 200000, SPANS_LONGEST_TEXT = 120 };

/* As OTLP numbers them. */
enum span_kind {
    SPAN_UNSAID,
    SPAN_INTERNAL,
    SPAN_SERVER,
    SPAN_CLIENT,
    SPAN_PRODUCER,
    SPAN_CONSUMER
};

struct recorded_span {
    uint64_t trace, id, parent; /* hashes; 0 for none */
    sim_time start, duration;   /* since the epoch, in whole microseconds; negative if missing */
    /* These four are texts. */
    int32_t service, instance;
    int32_t operation; /* "GET /products/:id" */
    int32_t peer;      /* what a client calls, or 0 */
    uint32_t detail;   /* a hash of the URL or statement, by which a retry is known */
    uint8_t kind;      /* enum span_kind */
    uint8_t outcome;   /* enum call_outcome: CALL_TIMEOUT is any failure without an answer */
    bool misspelled;   /* its kind or its status is no known word */
};

struct spans {
    GArray *all;      /* of struct recorded_span */
    GPtrArray *texts; /* valid UTF-8; the first is empty */
    GHashTable *numbers;
    int64_t read;          /* spans, whether or not they are kept */
    int most;              /* that are kept */
    double kept;           /* the share of the traces that are */
    int misspelling;       /* a text: the first */
    int64_t sampled_count; /* traces or spans that state the odds with which they were kept */
    double sampled_weight; /* the sum of the inverses of those odds */
};

struct spans spans_create(void);
void spans_release(struct spans *spans);

/* Keeps the span if its trace is among those that are kept. Whenever the spans come to the most,
 * that share is lowered and whole traces are forgotten. `mark` is a place among the spans, which
 * moves with them. False if a few traces hold most of the spans, so that no share would be fair. */
bool spans_add(struct spans *spans, const struct recorded_span *span, guint *mark);

/* The number of a text, which is cut short and made valid. Null, and any new text beyond the limit,
 * is 0. */
int spans_intern(struct spans *spans, const char *text);

static inline const char *spans_text(const struct spans *spans, int number) {
    return g_ptr_array_index(spans->texts, number);
}

#endif
