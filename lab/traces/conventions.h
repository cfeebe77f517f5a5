/* What a span's attributes mean, under OpenTelemetry's old and stable conventions, OpenTracing's
 * and Zipkin's. */
#ifndef LAB_TRACES_CONVENTIONS_H
#define LAB_TRACES_CONVENTIONS_H

#include "lab/traces/spans.h"

enum span_fact {
    FACT_NAME,
    FACT_KIND,
    FACT_SERVICE,
    FACT_INSTANCE,
    FACT_PROCESS,
    FACT_METHOD,
    FACT_ROUTE,
    FACT_URL,
    FACT_STATUS,
    FACT_RPC_STATUS,
    FACT_RPC_SERVICE,
    FACT_RPC_METHOD,
    FACT_HOST,
    FACT_PEER,
    FACT_DB_OPERATION,
    FACT_STATEMENT,
    FACT_ERROR,
    FACT_SPAN_STATUS,
    FACT_SAMPLER,
    FACT_SAMPLER_PARAMETER,
    FACT_TRACE_STATE,
    FACT_COUNT,
};

/* A zeroed struct knows nothing. It borrows the texts. */
struct facts {
    const char *texts[FACT_COUNT];
    int ranks[FACT_COUNT]; /* of the attributes that they came from */
};

/* A new table from attributes' keys to their meanings. */
GHashTable *conventions_create(void);

/* Notes an attribute, unless it means nothing or a better one has been noted. Accepts nulls. */
void facts_note(struct facts *facts, GHashTable *conventions, const char *key, const char *value);

/* Sets the span's kind, operation, peer, detail and outcome, and notes its odds of being sampled.
 */
void facts_describe_span(const struct facts *facts, struct spans *spans,
                         struct recorded_span *span);

/* Sets the span's service and instance. */
void facts_describe_process(const struct facts *facts, struct spans *spans,
                            struct recorded_span *span);

#endif
