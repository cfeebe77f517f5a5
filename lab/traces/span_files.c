#include "lab/traces/span_files.h"

#include <string.h>

#include "lab/import/source.h"
#include "lab/traces/conventions.h"
#include "lab/traces/json_feed.h"
#include "sim/random.h"

enum { PIECE_BYTES = 1 << 18, GLANCE_BYTES = 1 << 16 };

/* The year 2200, so that sums and differences of times cannot overflow. */
#define LATEST_MICROSECOND INT64_C(7258118400000000)
#define LONGEST_SPAN (LOG_MAX_CALL_DAYS * 24 * TIME_HOUR)

struct span_reader {
    struct spans *spans;
    GHashTable *conventions;
    struct json_feed *feed;
    int64_t before; /* the spans of earlier files */
    guint unowned;  /* from here on they wait for their process, which may follow them */
    const char *problem;
};

/* Ids may lack their leading zeros, and one of zeros alone is none. */
static uint64_t hash_id(const char *id) {
    uint64_t hash = 0;
    for (id = id ? id + strspn(id, "0") : ""; *id; id++) {
        hash = random_bits(hash, (unsigned char)g_ascii_tolower(*id));
    }
    return hash;
}

/* A count of units, so many of which make a microsecond, as nanoseconds; or -1. */
static sim_time time_of(const char *text, int per_microsecond) {
    if (!text || !g_ascii_isdigit(*text)) {
        return -1;
    }
    char *end = NULL;
    uint64_t count = g_ascii_strtoull(text, &end, 10);
    if (*end) {
        count = (uint64_t)MIN(g_ascii_strtod(text, &end), 1e19);
    }
    if (*end || count / per_microsecond > LATEST_MICROSECOND) {
        return -1;
    }
    return (sim_time)((count + per_microsecond / 2) / per_microsecond) * TIME_MICROSECOND;
}

/* A list of keys with values, or an object. OTLP wraps each value in its type. */
static void note_attributes(const struct span_reader *reader, const struct fed_value *list,
                            struct facts *facts) {
    for (const struct fed_value *item = list ? list->last : NULL; item; item = item->previous) {
        const struct fed_value *value = list->is_array ? fed_member(item, "value") : item;
        if (value) {
            facts_note(facts, reader->conventions,
                       list->is_array ? fed_text(item, "key") : item->key,
                       value->last ? value->last->text : value->text);
        }
    }
}

static void add_span(struct span_reader *reader, const struct facts *facts,
                     struct recorded_span *span) {
    if (span->start <= 0 || span->duration > LONGEST_SPAN) {
        span->duration = -1;
    }
    facts_describe_span(facts, reader->spans, span);
    if (!spans_add(reader->spans, span, &reader->unowned)) {
        reader->problem = "a few trace ids hold most of 2,000,000 spans; leave those traces out";
    }
}

/* Protobuf's JSON allows both spellings. */
static const char *either_text(const struct fed_value *object, const char *key, const char *other) {
    const char *text = fed_text(object, key);
    return text ? text : fed_text(object, other);
}

static void take_otlp_span(struct span_reader *reader, const struct fed_value *object) {
    struct facts facts = {.texts = {
                              [FACT_NAME] = fed_text(object, "name"),
                              [FACT_KIND] = fed_text(object, "kind"),
                              [FACT_SPAN_STATUS] = fed_text(fed_member(object, "status"), "code"),
                              [FACT_TRACE_STATE] = either_text(object, "traceState", "trace_state"),
                          }};
    note_attributes(reader, fed_member(object, "attributes"), &facts);
    struct recorded_span span = {
        .trace = hash_id(either_text(object, "traceId", "trace_id")),
        .id = hash_id(either_text(object, "spanId", "span_id")),
        .parent = hash_id(either_text(object, "parentSpanId", "parent_span_id")),
        .start = time_of(either_text(object, "startTimeUnixNano", "start_time_unix_nano"), 1000),
    };
    span.duration =
        time_of(either_text(object, "endTimeUnixNano", "end_time_unix_nano"), 1000) - span.start;
    add_span(reader, &facts, &span);
}

static void take_otlp_resource(struct span_reader *reader, const struct fed_value *object) {
    struct facts facts = {0};
    note_attributes(reader, fed_member(fed_member(object, "resource"), "attributes"), &facts);
    struct recorded_span process;
    facts_describe_process(&facts, reader->spans, &process);
    for (GArray *all = reader->spans->all; reader->unowned < all->len; reader->unowned++) {
        struct recorded_span *span = &g_array_index(all, struct recorded_span, reader->unowned);
        span->service = process.service;
        span->instance = process.instance;
    }
}

static void describe_jaeger_process(struct span_reader *reader, const struct fed_value *process,
                                    struct recorded_span *span) {
    struct facts facts = {.texts[FACT_SERVICE] = fed_text(process, "serviceName")};
    note_attributes(reader, fed_member(process, "tags"), &facts);
    facts_describe_process(&facts, reader->spans, span);
}

static void take_jaeger_span(struct span_reader *reader, const struct fed_value *object) {
    struct facts facts = {.texts[FACT_NAME] = fed_text(object, "operationName")};
    note_attributes(reader, fed_member(object, "tags"), &facts);
    struct recorded_span span = {
        .trace = hash_id(fed_text(object, "traceID")),
        .id = hash_id(fed_text(object, "spanID")),
        .parent = hash_id(fed_text(object, "parentSpanID")),
        .start = time_of(fed_text(object, "startTime"), 1),
        .duration = time_of(fed_text(object, "duration"), 1),
        .service = spans_intern(reader->spans, fed_text(object, "processID")), /* for now */
    };
    const struct fed_value *references = fed_member(object, "references");
    for (const struct fed_value *it = references ? references->last : NULL; it; it = it->previous) {
        if (g_strcmp0(fed_text(it, "refType"), "FOLLOWS_FROM") != 0) {
            span.parent = hash_id(fed_text(it, "spanID"));
        }
    }
    const struct fed_value *process = fed_member(object, "process");
    if (process) {
        describe_jaeger_process(reader, process, &span);
    }
    add_span(reader, &facts, &span);
}

static void take_jaeger_trace(struct span_reader *reader, const struct fed_value *processes) {
    for (GArray *all = reader->spans->all; reader->unowned < all->len; reader->unowned++) {
        struct recorded_span *span = &g_array_index(all, struct recorded_span, reader->unowned);
        if (span->instance == 0) {
            const char *id = spans_text(reader->spans, span->service);
            describe_jaeger_process(reader, fed_member(processes, id), span);
        }
    }
}

static void take_zipkin_span(struct span_reader *reader, const struct fed_value *object) {
    if (fed_member(object, "binaryAnnotations")) {
        reader->problem = "this is Zipkin's first format; export it from /api/v2";
        return;
    }
    const struct fed_value *local = fed_member(object, "localEndpoint");
    const struct fed_value *remote = fed_member(object, "remoteEndpoint");
    struct facts facts = {.texts = {
                              [FACT_NAME] = fed_text(object, "name"),
                              [FACT_KIND] = fed_text(object, "kind"),
                              [FACT_SERVICE] = fed_text(local, "serviceName"),
                              [FACT_INSTANCE] = either_text(local, "ipv4", "ipv6"),
                              [FACT_PEER] = fed_text(remote, "serviceName"),
                              [FACT_HOST] = either_text(remote, "ipv4", "ipv6"),
                          }};
    note_attributes(reader, fed_member(object, "tags"), &facts);
    struct recorded_span span = {
        .trace = hash_id(fed_text(object, "traceId")),
        .id = hash_id(fed_text(object, "id")),
        .parent = hash_id(fed_text(object, "parentId")),
        .start = time_of(fed_text(object, "timestamp"), 1),
        .duration = time_of(fed_text(object, "duration"), 1),
    };
    facts_describe_process(&facts, reader->spans, &span);
    add_span(reader, &facts, &span);
    reader->unowned = reader->spans->all->len;
}

static bool take_object(void *context, const struct fed_value *object) {
    struct span_reader *reader = context;
    const char *list = object->parent ? object->parent->key : "";
    if (strcmp(list, "attributes") == 0 || strcmp(list, "tags") == 0 || *object->key) {
        return false;
    }
    if (strcmp(list, "spans") == 0 && either_text(object, "spanId", "span_id")) {
        take_otlp_span(reader, object);
    } else if (fed_text(object, "spanID") && fed_text(object, "operationName")) {
        take_jaeger_span(reader, object);
    } else if (fed_text(object, "traceId") && fed_text(object, "id")) {
        take_zipkin_span(reader, object);
    } else if (fed_member(object, "processes")) {
        take_jaeger_trace(reader, fed_member(object, "processes"));
    } else if (strcmp(list, "resourceSpans") == 0 || strcmp(list, "resource_spans") == 0 ||
               strcmp(list, "batches") == 0) {
        take_otlp_resource(reader, object);
    } else {
        /* Events and logs can be many, and say nothing that is needed. */
        return strcmp(list, "events") == 0 || strcmp(list, "logs") == 0 ||
               strcmp(list, "scopeSpans") == 0;
    }
    return true;
}

static void start_reading(struct span_reader *reader, struct spans *spans) {
    *reader =
        (struct span_reader){spans, conventions_create(), json_feed_create(take_object, reader),
                             .before = spans->read, .unowned = spans->all->len};
}

static void read_piece(struct span_reader *reader, const char *bytes, size_t length) {
    const char *problem = reader->problem ? NULL : json_feed_more(reader->feed, bytes, length);
    reader->problem = reader->problem ? reader->problem : problem;
}

/* Without `diagnostics` it only releases. */
static bool finish_reading(struct span_reader *reader, const char *file,
                           struct diagnostics *diagnostics) {
    read_piece(reader, "", 0);
    take_jaeger_trace(reader, NULL);
    if (!reader->problem && reader->spans->read == reader->before) {
        reader->problem = "it holds no spans; give traces as OTLP, Jaeger or Zipkin v2 JSON";
    }
    if (reader->problem && diagnostics) {
        diagnostics_say(diagnostics, file, json_feed_line(reader->feed), NULL, "%s",
                        reader->problem);
    }
    json_feed_free(reader->feed);
    g_hash_table_unref(reader->conventions);
    return !reader->problem;
}

bool span_file_read(const char *file, struct spans *spans, struct read_listener listener,
                    struct diagnostics *diagnostics) {
    gzFile source = source_open(file, diagnostics);
    if (!source) {
        return false;
    }
    struct span_reader reader;
    start_reading(&reader, spans);
    g_autofree char *piece = g_malloc(PIECE_BYTES);
    for (int length; !reader.problem && (length = gzread(source, piece, PIECE_BYTES)) > 0;) {
        read_piece(&reader, piece, (size_t)length);
        if (listener.notify) {
            listener.notify(listener.context, gzoffset(source));
        }
    }
    bool whole = source_close(source, file, diagnostics);
    return finish_reading(&reader, file, whole ? diagnostics : NULL) && whole;
}

bool span_file_parse(const char *file, const char *text, size_t length, struct spans *spans,
                     struct diagnostics *diagnostics) {
    struct span_reader reader;
    start_reading(&reader, spans);
    if (length > 0) {
        read_piece(&reader, text, length);
    }
    return finish_reading(&reader, file, diagnostics);
}

/* A JSON log may carry a trace's id too, so it takes a key that only spans have. */
bool span_file_recognise(const char *file) {
    gzFile source = g_file_test(file, G_FILE_TEST_IS_REGULAR) ? gzopen(file, "rb") : NULL;
    if (!source) {
        return false;
    }
    g_autofree char *text = g_malloc(GLANCE_BYTES + 1);
    int length = gzread(source, text, GLANCE_BYTES);
    gzclose(source);
    /* Without its NULs, UTF-16 is recognised too, and then refused for what it is. */
    int kept = 0;
    for (int i = 0; i < length; i++) {
        text[kept] = text[i];
        kept += text[i] != '\0';
    }
    text[kept] = '\0';
    return g_regex_match_simple("\"(resourceSpans|resource_spans|scopeSpans|localEndpoint|"
                                "instrumentationLibrarySpans|binaryAnnotations|processID)\"\\s*:|"
                                "\"spanID\"\\s*:[^{}]*\"operationName\"\\s*:|\"spans\"\\s*:\\s*\\[",
                                text, G_REGEX_RAW, 0);
}
