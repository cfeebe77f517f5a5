#include "lab/traces/recording.h"

#include <stdlib.h>

#include "sim/memory.h"

/* A span's place in its trace. */
struct branch {
    int parent, first_child, next_sibling;
    int request; /* that its children work for */
    int attempt; /* that its children stand under */
    bool repeated, reached;
};

/* One trace at a time. */
struct linker {
    struct recording *recording;
    const struct recorded_span *spans;
    int count;
    struct branch *branches;
    int *queue;
    GArray *requests, *attempts;
};

/* Where a client and its server share an id, as Zipkin's do, the server comes last. */
static int compare_spans(const void *left, const void *right) {
    const struct recorded_span *a = left;
    const struct recorded_span *b = right;
    int order = a->trace != b->trace ? ORDER(a->trace, b->trace) : ORDER(a->id, b->id);
    order = order ? order : ORDER(a->duration >= 0, b->duration >= 0);
    order = order ? order : ORDER(a->kind == SPAN_SERVER, b->kind == SPAN_SERVER);
    return order ? order : ORDER(a->start, b->start);
}

static void note_flaw(const struct linker *linker, enum flaw flaw, int place) {
    pairs_add(&linker->recording->flaws, flaw, linker->spans[place].service);
}

/* The last span with that id, or NOWHERE. */
static int find_span(const struct linker *linker, uint64_t id) {
    int low = 0;
    for (int high = linker->count; low < high;) {
        int middle = (low + high) / 2;
        if (linker->spans[middle].id <= id) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return id && low > 0 && linker->spans[low - 1].id == id ? low - 1 : NOWHERE;
}

static void find_parents(const struct linker *linker) {
    for (int i = 0; i < linker->count; i++) {
        linker->branches[i] = (struct branch){NOWHERE, NOWHERE, NOWHERE, NOWHERE, NOWHERE, 0, 0};
    }
    int client = NOWHERE; /* with the present id */
    for (int i = 0; i < linker->count; i++) {
        const struct recorded_span *span = &linker->spans[i];
        const struct recorded_span *next = i + 1 < linker->count ? span + 1 : NULL;
        struct branch *branch = &linker->branches[i];
        bool shares = next && next->id == span->id;
        if (shares && next->start == span->start && next->kind == span->kind &&
            next->service == span->service) {
            branch->repeated = true;
            note_flaw(linker, FLAW_REPEATED, i);
            continue;
        }
        if (span->misspelled) {
            note_flaw(linker, FLAW_MISSPELLED, i);
        }
        bool serves = span->kind == SPAN_SERVER && client != NOWHERE;
        branch->parent = serves ? client : find_span(linker, span->parent);
        if (shares && next->kind == SPAN_SERVER && span->kind == SPAN_CLIENT) {
            client = i;
        } else if (shares) {
            note_flaw(linker, FLAW_SHARED_ID, i);
        } else {
            client = NOWHERE;
        }
        if (branch->parent != NOWHERE) {
            branch->next_sibling = linker->branches[branch->parent].first_child;
            linker->branches[branch->parent].first_child = i;
        }
        pairs_add(&linker->recording->services, span->service, 0);
    }
}

static struct seen_attempt *attempt_at(const struct linker *linker, int index) {
    return &g_array_index(linker->attempts, struct seen_attempt, index);
}

static struct seen_request *request_at(const struct linker *linker, int index) {
    return &g_array_index(linker->requests, struct seen_request, index);
}

static int add_attempt(const struct linker *linker, const struct recorded_span *span, int request) {
    struct seen_attempt attempt = {
        .start = span->start,
        .end = span->start + span->duration,
        .request = request,
        .callee = NOWHERE,
        .peer = span->peer,
        .operation = span->operation,
        .detail = span->detail,
        .outcome = span->outcome,
        .retry = NOWHERE,
        .edge = NOWHERE,
    };
    /* Some tracers file a client's span under what it calls. */
    if (!attempt.peer && span->service != request_at(linker, request)->service) {
        attempt.peer = span->service;
    }
    g_array_append_val(linker->attempts, attempt);
    return (int)linker->attempts->len - 1;
}

static int add_request(const struct linker *linker, const struct recorded_span *span) {
    struct seen_request request = {
        .start = span->start,
        .end = span->start + span->duration,
        .service = span->service,
        .instance = span->instance,
        .operation = span->operation,
        .caller = NOWHERE,
        .outcome = span->outcome,
        .route = NOWHERE,
    };
    g_array_append_val(linker->requests, request);
    return (int)linker->requests->len - 1;
}

/* A server whose caller has no span for the call, or only one for several, stands in for it. */
static void serve(const struct linker *linker, const struct recorded_span *span,
                  struct branch *branch) {
    int request = add_request(linker, span);
    int attempt = branch->attempt;
    if (span->kind != SPAN_CONSUMER && branch->request != NOWHERE) {
        if (attempt != NOWHERE && attempt_at(linker, attempt)->callee != NOWHERE) {
            struct seen_attempt *shared = attempt_at(linker, attempt);
            const struct seen_request *first = request_at(linker, shared->callee);
            shared->start = first->start;
            shared->end = first->end;
            shared->outcome = first->outcome;
            shared->detail = 0;
            attempt = NOWHERE;
        }
        attempt = attempt == NOWHERE ? add_attempt(linker, span, branch->request) : attempt;
        attempt_at(linker, attempt)->callee = request;
    } else {
        request_at(linker, request)->orphan = span->kind != SPAN_CONSUMER && span->parent != 0;
    }
    branch->request = request;
    branch->attempt = NOWHERE;
}

/* A client within a client is the real attempt, unless it is a proxy's. */
static void send(const struct linker *linker, const struct recorded_span *span,
                 struct branch *branch) {
    if (branch->request == NOWHERE && span->parent == 0) {
        branch->request = add_request(linker, span);
    }
    if (branch->request == NOWHERE) {
        return;
    }
    if (branch->attempt != NOWHERE) {
        if (span->service != request_at(linker, branch->request)->service) {
            return;
        }
        attempt_at(linker, branch->attempt)->request = NOWHERE;
    }
    branch->attempt = add_attempt(linker, span, branch->request);
}

static void inbound(const struct linker *linker, int place) {
    const struct recorded_span *span = &linker->spans[place];
    struct branch *branch = &linker->branches[place];
    bool crosses = true;
    if (branch->parent != NOWHERE) {
        const struct branch *above = &linker->branches[branch->parent];
        int service = linker->spans[branch->parent].service;
        branch->request = above->request;
        branch->attempt = above->attempt;
        crosses = service != span->service;
        if (crosses) {
            pairs_add(&linker->recording->links, service, span->service);
        }
    } else if (span->parent != 0) {
        note_flaw(linker, FLAW_NO_PARENT, place);
    }
    if (span->peer && branch->first_child == NOWHERE && span->peer != span->service) {
        pairs_add(&linker->recording->links, span->service, span->peer);
    }
    bool is_client = span->kind == SPAN_CLIENT || span->kind == SPAN_PRODUCER;
    bool at_home =
        branch->request != NOWHERE && request_at(linker, branch->request)->service == span->service;
    bool is_server = span->kind == SPAN_CONSUMER ||
                     (span->kind == SPAN_SERVER && (!at_home || branch->attempt != NOWHERE));
    if (span->duration < 0) {
        note_flaw(linker, FLAW_NO_TIME, place);
        branch->request = is_server ? NOWHERE : branch->request;
    } else if (is_client) {
        send(linker, span, branch);
    } else if (is_server || (crosses && !at_home && (branch->parent != NOWHERE || !span->parent))) {
        serve(linker, span, branch);
    }
}

static void link_trace(const struct linker *linker) {
    find_parents(linker);
    int queued = 0;
    for (int i = 0; i < linker->count; i++) {
        if (linker->branches[i].parent == NOWHERE && !linker->branches[i].repeated) {
            linker->queue[queued++] = i;
        }
    }
    for (int done = 0; done < queued; done++) {
        struct branch *branch = &linker->branches[linker->queue[done]];
        branch->reached = true;
        inbound(linker, linker->queue[done]);
        for (int i = branch->first_child; i != NOWHERE; i = linker->branches[i].next_sibling) {
            linker->queue[queued++] = i;
        }
    }
    for (int i = 0; i < linker->count; i++) {
        if (!linker->branches[i].reached && !linker->branches[i].repeated) {
            note_flaw(linker, FLAW_PARENT_LOOP, i);
        }
    }
}

static int compare_attempts(const void *left, const void *right) {
    const struct seen_attempt *a = left;
    const struct seen_attempt *b = right;
    int order =
        a->request != b->request ? ORDER(a->request, b->request) : ORDER(a->start, b->start);
    return order ? order : ORDER(a->end, b->end);
}

/* Puts each request's attempts together, without those that only wrapped others. */
static void settle(struct recording *recording) {
    int kept = 0;
    for (int i = 0; i < recording->attempt_count; i++) {
        if (recording->attempts[i].request != NOWHERE) {
            recording->attempts[kept++] = recording->attempts[i];
        }
    }
    recording->attempt_count = kept;
    if (kept > 0) {
        qsort(recording->attempts, (size_t)kept, sizeof *recording->attempts, compare_attempts);
    }
    for (int i = kept - 1; i >= 0; i--) {
        const struct seen_attempt *attempt = &recording->attempts[i];
        recording->requests[attempt->request].first_attempt = i;
        recording->requests[attempt->request].attempt_count++;
        if (attempt->callee != NOWHERE) {
            recording->requests[attempt->callee].caller = i;
        }
    }
}

struct recording recording_of(struct spans *spans) {
    struct recording recording = {spans, (int)spans->all->len, .services = pairs_create(),
                                  .links = pairs_create(), .flaws = pairs_create()};
    g_array_sort(spans->all, compare_spans);
    struct linker linker = {
        .recording = &recording,
        .requests = g_array_sized_new(false, false, sizeof(struct seen_request), 1),
        .attempts = g_array_sized_new(false, false, sizeof(struct seen_attempt), 1),
    };
    for (int first = 0, room = 0; first < recording.span_count; first += linker.count) {
        linker.spans = &g_array_index(spans->all, struct recorded_span, first);
        linker.count = 1;
        while (first + linker.count < recording.span_count &&
               linker.spans[linker.count].trace == linker.spans[0].trace) {
            linker.count++;
        }
        if (linker.count > room) {
            room = linker.count;
            linker.branches = memory_resize(linker.branches, (size_t)room, sizeof *linker.branches);
            linker.queue = memory_resize(linker.queue, (size_t)room, sizeof *linker.queue);
        }
        link_trace(&linker);
        recording.trace_count++;
    }
    free(linker.branches);
    free(linker.queue);
    g_clear_pointer(&spans->all, g_array_unref);
    recording.request_count = (int)linker.requests->len;
    recording.attempt_count = (int)linker.attempts->len;
    recording.requests = (void *)g_array_free(linker.requests, false);
    recording.attempts = (void *)g_array_free(linker.attempts, false);
    settle(&recording);
    return recording;
}

void recording_release(struct recording *recording) {
    g_free(recording->requests);
    g_free(recording->attempts);
    pairs_release(&recording->services);
    pairs_release(&recording->links);
    pairs_release(&recording->flaws);
}
