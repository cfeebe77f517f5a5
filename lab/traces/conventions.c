#include "lab/traces/conventions.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lab/import/route.h"

/* For each fact, the best source comes first. */
static const struct attribute {
    const char *key;
    enum span_fact fact;
} attributes[] = {
    {"span.kind", FACT_KIND},
    {"service.name", FACT_SERVICE},
    {"service.instance.id", FACT_INSTANCE},
    {"k8s.pod.name", FACT_INSTANCE},
    {"container.id", FACT_INSTANCE},
    {"host.name", FACT_INSTANCE},
    {"hostname", FACT_INSTANCE},
    {"ip", FACT_INSTANCE},
    {"process.pid", FACT_PROCESS},
    {"http.request.method", FACT_METHOD},
    {"http.method", FACT_METHOD},
    {"http.route", FACT_ROUTE},
    {"url.template", FACT_ROUTE},
    {"url.full", FACT_URL},
    {"http.url", FACT_URL},
    {"url.path", FACT_URL},
    {"http.target", FACT_URL},
    {"http.path", FACT_URL},
    {"http.response.status_code", FACT_STATUS},
    {"http.status_code", FACT_STATUS},
    {"rpc.grpc.status_code", FACT_RPC_STATUS},
    {"rpc.response.status_code", FACT_RPC_STATUS},
    {"grpc.status_code", FACT_RPC_STATUS},
    {"rpc.service", FACT_RPC_SERVICE},
    {"rpc.method", FACT_RPC_METHOD},
    {"server.address", FACT_HOST},
    {"net.peer.name", FACT_HOST},
    {"http.host", FACT_HOST},
    {"peer.hostname", FACT_HOST},
    {"network.peer.address", FACT_HOST},
    {"net.peer.ip", FACT_HOST},
    {"net.sock.peer.addr", FACT_HOST},
    {"peer.service", FACT_PEER},
    {"db.system.name", FACT_PEER},
    {"db.system", FACT_PEER},
    {"db.type", FACT_PEER},
    {"messaging.system", FACT_PEER},
    {"db.operation.name", FACT_DB_OPERATION},
    {"db.operation", FACT_DB_OPERATION},
    {"db.query.text", FACT_STATEMENT},
    {"db.statement", FACT_STATEMENT},
    {"sql.query", FACT_STATEMENT},
    {"error", FACT_ERROR},
    {"error.type", FACT_ERROR},
    {"otel.status_code", FACT_SPAN_STATUS},
    {"sampler.type", FACT_SAMPLER},
    {"sampler.param", FACT_SAMPLER_PARAMETER},
    {"w3c.tracestate", FACT_TRACE_STATE},
};

GHashTable *conventions_create(void) {
    GHashTable *table = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < G_N_ELEMENTS(attributes); i++) {
        g_hash_table_insert(table, (void *)attributes[i].key, (void *)&attributes[i]);
    }
    return table;
}

void facts_note(struct facts *facts, GHashTable *conventions, const char *key, const char *value) {
    const struct attribute *attribute = key && value ? g_hash_table_lookup(conventions, key) : NULL;
    /* Zipkin marks a failure by the tag alone. */
    if (!attribute || (!*value && attribute->fact != FACT_ERROR)) {
        return;
    }
    int rank = (int)(attributes + G_N_ELEMENTS(attributes) - attribute);
    if (rank >= facts->ranks[attribute->fact]) {
        facts->ranks[attribute->fact] = rank;
        facts->texts[attribute->fact] = value;
    }
}

/* The place of a word or of its number in a list: 0 for none, and -1 for one that is not there. */
static int code_of(const char *text, const char *prefix, const char *const *words, int count) {
    if (!text || !*text) {
        return 0;
    }
    if (g_ascii_isdigit(*text)) {
        long number = strtol(text, NULL, 10);
        return number < count ? (int)number : -1;
    }
    text += g_str_has_prefix(text, prefix) ? strlen(prefix) : 0;
    while (--count >= 0 && g_ascii_strcasecmp(text, words[count]) != 0) {
    }
    return count;
}

static const char *const kinds[] = {"unspecified", "internal", "server",
                                    "client",      "producer", "consumer"};
static const char *const statuses[] = {"unset", "ok", "error"};

static int kind_of(const struct facts *facts) {
    return code_of(facts->texts[FACT_KIND], "SPAN_KIND_", kinds, G_N_ELEMENTS(kinds));
}

static int status_of(const struct facts *facts) {
    return code_of(facts->texts[FACT_SPAN_STATUS], "STATUS_CODE_", statuses,
                   G_N_ELEMENTS(statuses));
}

static bool is_marked_failed(const struct facts *facts) {
    const char *error = facts->texts[FACT_ERROR];
    return status_of(facts) == 2 || (error && g_ascii_strcasecmp(error, "false") != 0);
}

static enum call_outcome outcome_of(const struct facts *facts, bool is_client) {
    struct ending ending;
    const char *status = facts->texts[FACT_STATUS];
    const char *code = facts->texts[FACT_RPC_STATUS];
    if (code && outcome_read(code, CODES_GRPC, &ending)) {
        return ending.outcome;
    }
    if (status && outcome_read(status, CODES_HTTP, &ending)) {
        /* A proxy beside the caller answers 504 when its timeout fires. */
        if (is_client && ending.status == 504) {
            return CALL_TIMEOUT;
        }
        /* Clients mark a 404 as failed too, but it shows that the callee works. */
        if (ending.outcome != CALL_OK || ending.status >= 400) {
            return ending.outcome;
        }
    }
    if (!is_marked_failed(facts)) {
        return CALL_OK;
    }
    return is_client ? CALL_TIMEOUT : CALL_ERROR;
}

/* A client's operation is never a query, which may hold anything: only its first word. */
static void append_operation(GString *text, const struct facts *facts, bool is_client) {
    const char *const *known = facts->texts;
    const char *path = known[FACT_ROUTE] ? known[FACT_ROUTE] : known[FACT_URL];
    const char *name = known[FACT_NAME] ? known[FACT_NAME] : "";
    if (known[FACT_RPC_METHOD]) {
        const char *service = known[FACT_RPC_SERVICE] ? known[FACT_RPC_SERVICE] : "";
        const char *dot = strrchr(service, '.');
        g_string_printf(text, "%s%s%s", dot ? dot + 1 : service, *service ? "/" : "",
                        known[FACT_RPC_METHOD]);
    } else if (known[FACT_METHOD] && path && (*path == '/' || strstr(path, "://"))) {
        g_string_printf(text, "%s ", known[FACT_METHOD]);
        route_append(text, path);
    } else if (known[FACT_METHOD] && known[FACT_ROUTE]) {
        g_string_printf(text, "%s /%s", known[FACT_METHOD], known[FACT_ROUTE]);
    } else if (is_client && (known[FACT_DB_OPERATION] || known[FACT_STATEMENT])) {
        const char *verb = known[known[FACT_DB_OPERATION] ? FACT_DB_OPERATION : FACT_STATEMENT];
        g_string_append_len(text, verb, (gssize)strspn(verb, G_CSET_a_2_z G_CSET_A_2_Z));
    } else {
        const char *slash = strstr(name, " /");
        g_string_append_len(text, name, slash ? slash + 1 - name : 0);
        route_append(text, slash ? slash + 1 : name);
    }
}

static void append_host(GString *text, const char *address) {
    const char *scheme = strstr(address, "://");
    const char *host = scheme ? scheme + 3 : address;
    g_string_append_len(text, host, (gssize)strcspn(host, "/?#"));
    const char *user = strrchr(text->str, '@');
    g_string_erase(text, 0, user ? user + 1 - text->str : 0);
    const char *port = strrchr(text->str, ':');
    if (port && (port == strchr(text->str, ':') || port[-1] == ']')) {
        g_string_truncate(text, (gsize)(port - text->str));
    }
}

/* The host, unless that is a mere address and something else names what is there. */
static int peer_of(const struct facts *facts, struct spans *spans, GString *text) {
    const char *url = facts->texts[FACT_URL];
    g_string_truncate(text, 0);
    if (facts->texts[FACT_HOST]) {
        append_host(text, facts->texts[FACT_HOST]);
    }
    if ((text->len == 0 || g_hostname_is_ip_address(text->str)) && url && strstr(url, "://")) {
        g_string_truncate(text, 0);
        append_host(text, url);
    }
    bool nameless = text->len == 0 || text->str[0] == '[' || strcmp(text->str, "localhost") == 0 ||
                    g_hostname_is_ip_address(text->str);
    return spans_intern(spans,
                        nameless && facts->texts[FACT_PEER] ? facts->texts[FACT_PEER] : text->str);
}

/* Jaeger's sampler states its odds, and OpenTelemetry's the threshold below which it drops. */
static void note_sampling(const struct facts *facts, struct spans *spans) {
    const char *state = facts->texts[FACT_TRACE_STATE];
    const char *own = state ? strstr(state, "ot=") : NULL;
    const char *threshold = own ? strstr(own, "th:") : NULL;
    double odds = 0;
    if (threshold) {
        odds = 1;
        for (int i = 0; i < 14 && g_ascii_isxdigit(threshold[3 + i]); i++) {
            odds -= ldexp(g_ascii_xdigit_value(threshold[3 + i]), -4 * (i + 1));
        }
    } else if (g_strcmp0(facts->texts[FACT_SAMPLER], "probabilistic") == 0 &&
               facts->texts[FACT_SAMPLER_PARAMETER]) {
        odds = g_ascii_strtod(facts->texts[FACT_SAMPLER_PARAMETER], NULL);
    }
    if (odds >= 1e-6 && odds <= 1) {
        spans->sampled_count++;
        spans->sampled_weight += 1 / odds;
    }
}

void facts_describe_span(const struct facts *facts, struct spans *spans,
                         struct recorded_span *span) {
    int kind = kind_of(facts);
    span->kind = (uint8_t)MAX(kind, SPAN_UNSAID);
    span->misspelled = kind < 0 || status_of(facts) < 0;
    if (span->misspelled && !spans->misspelling) {
        spans->misspelling =
            spans_intern(spans, facts->texts[kind < 0 ? FACT_KIND : FACT_SPAN_STATUS]);
    }
    bool is_client = span->kind == SPAN_CLIENT || span->kind == SPAN_PRODUCER;
    span->outcome = (uint8_t)outcome_of(facts, is_client);
    g_autoptr(GString) text = g_string_sized_new(SPANS_LONGEST_TEXT);
    /* Inner spans may have any names, which only use up the texts. */
    if (span->kind != SPAN_INTERNAL || span->parent == 0) {
        append_operation(text, facts, is_client);
        span->operation = spans_intern(spans, text->str);
    }
    if (is_client) {
        const char *detail = facts->texts[facts->texts[FACT_URL] ? FACT_URL : FACT_STATEMENT];
        const char *scheme = detail ? strstr(detail, "://") : NULL;
        /* A retry may go to another server. */
        span->detail = g_str_hash(scheme ? scheme + 3 + strcspn(scheme + 3, "/")
                                         : (detail ? detail : text->str));
        span->peer = peer_of(facts, spans, text);
    }
    note_sampling(facts, spans);
}

void facts_describe_process(const struct facts *facts, struct spans *spans,
                            struct recorded_span *span) {
    const char *const *known = facts->texts;
    char instance[SPANS_LONGEST_TEXT];
    g_snprintf(instance, sizeof instance, "%s %s", known[FACT_PROCESS] ? known[FACT_PROCESS] : "",
               known[FACT_INSTANCE] ? known[FACT_INSTANCE] : "");
    span->service = spans_intern(spans, known[FACT_SERVICE] ? known[FACT_SERVICE] : "unknown");
    span->instance = spans_intern(spans, instance);
}
