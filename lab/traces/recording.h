/* Traces as the requests that services served and the attempts that those made. The fitting fills
 * in the later fields of both. */
#ifndef LAB_TRACES_RECORDING_H
#define LAB_TRACES_RECORDING_H

#include "lab/traces/pairs.h"
#include "lab/traces/spans.h"

enum { NOWHERE = -1 }; /* for any index */

/* For comparing functions. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* Many tracers cut start times to whole milliseconds. */
#define SPAN_PRECISION (1200 * TIME_MICROSECOND)

struct seen_request {
    sim_time start, end;              /* from the recording's first span */
    int service, instance, operation; /* texts */
    int caller;                       /* an attempt, or NOWHERE */
    int first_attempt, attempt_count; /* in order of their starts */
    uint8_t outcome;                  /* enum call_outcome */
    bool orphan;                      /* its parent is missing */
    bool from_user;
    bool cut;      /* its span ended when its caller left, and its work went on */
    bool nested;   /* it lies within a call that closes a cycle */
    int route;     /* a target */
    sim_time wait; /* for a worker */
};

struct seen_attempt {
    sim_time start, end;
    int request, callee; /* requests; the callee may be NOWHERE */
    int peer, operation; /* texts */
    uint32_t detail;
    uint8_t outcome; /* enum call_outcome */
    bool cancelled;  /* by its own request, so it says nothing of the callee */
    bool is_retry;
    int retry; /* the attempt that follows it, or NOWHERE */
    int edge;  /* or NOWHERE */
};

enum flaw {
    FLAW_NO_TIME,
    FLAW_MISSPELLED,
    FLAW_NO_PARENT,
    FLAW_NO_CALLEE,
    FLAW_REPEATED,
    FLAW_SHARED_ID,
    FLAW_PARENT_LOOP,
    FLAW_SKEW,
    FLAW_CYCLE,
    FLAW_STRAY,
    FLAW_COUNT,
};

struct recording {
    const struct spans *spans; /* for the texts */
    int span_count, trace_count;
    sim_time zero; /* the first span's start, since the epoch */
    int request_count, attempt_count;
    struct seen_request *requests;
    struct seen_attempt *attempts;
    struct pairs services; /* (service, 0), counting spans */
    struct pairs links;    /* (service, service or peer), counting the spans that lead there */
    struct pairs flaws;    /* (enum flaw, service), counting spans */
};

/* Uses up the spans, but for their texts. */
struct recording recording_of(struct spans *spans);
void recording_release(struct recording *recording);

static inline sim_time attempt_length(const struct seen_attempt *attempt) {
    return attempt->end - attempt->start;
}

static inline sim_time request_length(const struct seen_request *request) {
    return request->end - request->start;
}

static inline struct seen_attempt *request_attempts(const struct recording *recording,
                                                    const struct seen_request *request) {
    return recording->attempts + request->first_attempt;
}

#endif
