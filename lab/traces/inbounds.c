#include "lab/traces/inbounds.h"

#include <math.h>
#include <stdlib.h>

#include "lab/traces/law.h"
#include "sim/memory.h"

void time_heap_push(struct time_heap *heap, sim_time time) {
    if (heap->count == heap->room) {
        heap->room = MAX(16, 2 * heap->room);
        heap->times = memory_resize(heap->times, (size_t)heap->room, sizeof time);
    }
    int place = heap->count++;
    for (; place > 0 && heap->times[(place - 1) / 2] > time; place = (place - 1) / 2) {
        heap->times[place] = heap->times[(place - 1) / 2];
    }
    heap->times[place] = time;
}

void time_heap_pop(struct time_heap *heap) {
    sim_time last = heap->times[--heap->count];
    int place = 0;
    for (int child = 1; child < heap->count; place = child, child = 2 * place + 1) {
        child += child + 1 < heap->count && heap->times[child + 1] < heap->times[child];
        if (heap->times[child] >= last) {
            break;
        }
        heap->times[place] = heap->times[child];
    }
    heap->times[place] = last;
}

int lead_bin(sim_time lead) {
    int bin = (int)((float)log(1 + (double)time_max(0, lead) / LEAD_NOISE) / LEAD_BIN_WIDTH);
    return MIN(bin, LEAD_BINS - 1);
}

double lead_at(double bin) {
    return LEAD_NOISE * ((float)exp(bin * LEAD_BIN_WIDTH) - 1.0);
}

/* Of the calls that it waits for; null if there is none. */
static const struct seen_attempt *last_to_end(const struct system *system,
                                              const struct seen_request *request) {
    const struct seen_attempt *attempts = request_attempts(system->recording, request);
    const struct seen_attempt *last = NULL;
    for (int i = 0; i < request->attempt_count; i++) {
        if (!system->edges[attempts[i].edge].detached && (!last || attempts[i].end > last->end)) {
            last = &attempts[i];
        }
    }
    return last;
}

/* A request whose span was cut is supposed to go on as the others of its route do. `tails` has
 * their times from their last call, or their start, to their end. */
static sim_time release_of(const struct system *system, const struct seen_request *request,
                           struct lengths *tails) {
    const struct seen_attempt *last = last_to_end(system, request);
    if (!request->cut) {
        return request->end;
    }
    bool fails = last && last->outcome != CALL_OK && !system->edges[last->edge].optional;
    sim_time tail = fails ? 0 : lengths_quantile(tails, 0.5);
    return time_max(request->end + tail / 3, (last ? last->end : request->start) + tail);
}

static struct seen_inbound inbound_of(const struct system *system, struct seen_request *request,
                                      bool outside) {
    struct seen_inbound inbound = {request->start, .route = request->route, .request = request,
                                   .server = request->instance};
    if (!outside) {
        bool calls = request->attempt_count > 0;
        inbound.lead =
            (calls ? request_attempts(system->recording, request)->start : request->end) -
            request->start;
        inbound.lead_known = calls || !request->cut;
    } else if (request->caller != NOWHERE) {
        /* Lengths need no common clock. */
        const struct seen_attempt *caller = system_attempt(system, request->caller);
        inbound.lead = caller->outcome == CALL_TIMEOUT
                           ? request->start - caller->start
                           : attempt_length(caller) - request_length(request);
        inbound.lead_known = true;
    }
    inbound.lead = time_max(0, inbound.lead);
    inbound.arrival -= outside ? inbound.lead : 0;
    return inbound;
}

static int compare_inbounds(const void *left, const void *right) {
    const struct seen_inbound *a = left;
    const struct seen_inbound *b = right;
    int order =
        a->server != b->server ? ORDER(a->server, b->server) : ORDER(a->arrival, b->arrival);
    order = order ? order : ORDER(a->lead, b->lead);
    return order ? order : ORDER(a->request, b->request);
}

static void count_others(struct inbounds inbounds) {
    struct time_heap releases = {0};
    for (int i = 0; i < inbounds.count; i++) {
        struct seen_inbound *inbound = &inbounds.items[i];
        releases.count = i > 0 && inbound->server == inbound[-1].server ? releases.count : 0;
        while (releases.count > 0 && releases.times[0] <= inbound->arrival + SPAN_PRECISION) {
            time_heap_pop(&releases);
        }
        inbound->found = releases.count;
        time_heap_push(&releases, inbound->release);
    }
    free(releases.times);
}

struct inbounds inbounds_of(const struct system *system, const struct fitted_service *service,
                            bool outside) {
    struct inbounds inbounds = {
        service->requests.count,
        memory_alloc((size_t)service->requests.count, sizeof *inbounds.items)};
    struct lengths *tails = memory_alloc((size_t)system->target_count, sizeof *tails);
    for (int i = 0; i < inbounds.count; i++) {
        const struct seen_request *request = system_request(system, service->requests.items[i]);
        const struct seen_attempt *last = last_to_end(system, request);
        if (!request->cut && request->outcome == CALL_OK) {
            lengths_add(&tails[request->route],
                        time_max(0, request->end - (last ? last->end : request->start)));
        }
    }
    for (int i = 0; i < inbounds.count; i++) {
        struct seen_request *request = system_request(system, service->requests.items[i]);
        inbounds.items[i] = inbound_of(system, request, outside);
        inbounds.items[i].release = release_of(system, request, &tails[request->route]);
    }
    for (int i = 0; i < system->target_count; i++) {
        lengths_release(&tails[i]);
    }
    free(tails);
    qsort(inbounds.items, (size_t)inbounds.count, sizeof *inbounds.items, compare_inbounds);
    count_others(inbounds);
    return inbounds;
}

void inbounds_release(struct inbounds *inbounds) {
    free(inbounds->items);
}

int inbounds_servers(struct inbounds inbounds) {
    struct lengths firsts = {0};
    struct lengths lasts = {0};
    for (int i = 0; i < inbounds.count; i++) {
        const struct seen_inbound *inbound = &inbounds.items[i];
        if (i == 0 || inbound->server != inbound[-1].server) {
            lengths_add(&firsts, inbound->arrival);
        }
        if (i + 1 == inbounds.count || inbound->server != inbound[1].server) {
            lengths_add(&lasts, inbound->arrival);
        }
    }
    lengths_sort(&firsts);
    lengths_sort(&lasts);
    int most = 1;
    for (int begun = 0, ended = 0; begun < firsts.count; begun++) {
        while (lasts.items[ended].time < firsts.items[begun].time) {
            ended++;
        }
        most = MAX(most, begun + 1 - ended);
    }
    lengths_release(&firsts);
    lengths_release(&lasts);
    return most;
}
