/* The one table of metrics. It drives checks, results, charts and the reference page. */
#ifndef LAB_SPEC_METRICS_H
#define LAB_SPEC_METRICS_H

#include <stdbool.h>

#include "models/measurements.h"
#include "models/scenario.h"
#include "models/suffix.h"

enum metric_subject {
    SUBJECT_FLOW,
    SUBJECT_CALLED,  /* every provider and flow */
    SUBJECT_MONEY,   /* a provider that moves money */
    SUBJECT_BREAKER, /* a provider, flow or job with a breaker */
    SUBJECT_JOB,
    SUBJECT_POOL, /* and a provider with `workers` */
    SUBJECT_PROVIDER,
    SUBJECT_JOB_POOL,
    SUBJECT_LOCK,
    SUBJECT_SERVERS,  /* every pool and provider */
    SUBJECT_ADAPTIVE, /* a provider or flow whose bulkhead adapts */
    SUBJECT_CACHE,
    SUBJECT_BALANCED, /* a provider, or a pool without queues */
    SUBJECT_COUNT,
};

/* How replications are pooled. */
enum metric_form {
    FORM_TOTAL,      /* the mean of `total` per replication */
    FORM_RATIO,      /* all of `total` over all of `out_of` */
    FORM_PEAK,       /* the mean of `total` over the replications that have some of `out_of` */
    FORM_PERCENTILE, /* the `rank` of all `samples` together */
    FORM_MAXIMUM,    /* the mean of each replication's largest of `samples` */
};

enum metric_unit { UNIT_COUNT, UNIT_SHARE, UNIT_SECONDS, UNIT_PER_SECOND, UNIT_FACTOR };
enum metric_better { BETTER_NEITHER, BETTER_HIGHER, BETTER_LOWER };

struct metric {
    const char *name;
    const char *help;
    enum metric_subject subject;
    enum metric_unit unit;
    enum metric_better better;
    enum metric_form form;
    enum total total;
    enum total out_of;
    enum total cut; /* counts what the end of a run cut short in it; 0 if nothing can be */
    enum samples samples;
    bool bare_only; /* takes no suffix */
    bool by_kind;   /* stands for one metric for each kind of error, whose totals follow `total` */
    bool needs_target; /* null for a flow or job without a `target` */
    double rank;
};

/* By subject. Rows of different subjects may share a name, and then agree in unit and direction. */
extern const struct metric metric_table[];
extern const int metric_table_count;

/* "a flow", "a provider that moves money": for messages and headings. */
extern const char *const metric_subject_names[SUBJECT_COUNT];

/* "seconds", "per_second". */
extern const char *const metric_unit_names[UNIT_FACTOR + 1];

bool metric_applies(const struct metric *metric, const struct thing *thing);

/* Of requests, jobs or faults, and not of time. */
bool metric_is_share_of_count(const struct metric *metric);

/* A time that requests or jobs took, or waited for a worker. */
bool metric_is_latency(const struct metric *metric);

/* Of a flow or a job. */
bool thing_has_target(const struct thing *thing);

/* How many metrics the row gives the thing, and the name of each: "p95", "errors.throttled". */
int metric_count(const struct metric *metric, const struct thing *thing);
const char *metric_label(const struct metric *metric, const struct thing *thing, int kind,
                         struct arena *arena);

/* The thing's metric called `name`, up to any @; or null. Without a thing, any subject will do. */
const struct metric *metric_find(const struct thing *thing, const char *name);

/* A row for the middle part of "checkout.p95@payment", whatever the thing is; or null. */
const struct metric *metric_of_path(const char *path);

/* One figure of one scenario. */
struct metric_address {
    int thing;
    const struct metric *metric;
    int suffix; /* an index into suffixes_of(scenario) */
    int kind;   /* of error, for a metric that is by kind; else 0 */
};

/* Finds "checkout.p95@payment". False if this scenario has no such figure. Without faults,
 * `@healthy` is the whole run. */
bool metric_locate(const struct scenario *scenario, struct suffix_list suffixes, const char *path,
                   struct metric_address *address);

#endif
