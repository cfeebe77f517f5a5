#include "lab/import/fit_endpoints.h"

#include "lab/figures/notation.h"
#include "lab/import/fitter.h"
#include "sim/memory.h"

/* Marks it as taken. Returns 0, the endpoint without a name, if none is busy enough. */
static int take_busiest(const struct call_log *log, bool *taken) {
    int busiest = 0;
    int most = FIT_FEWEST_ENDPOINT_CALLS - 1;
    for (int i = 1; i < log->endpoint_count; i++) {
        if (!taken[i] && log->endpoints[i].calls > most) {
            busiest = i;
            most = log->endpoints[i].calls;
        }
    }
    taken[busiest] = busiest > 0;
    return busiest;
}

/* Of one endpoint or, given 0, of all that are not taken. */
static const char *fit_part(const struct call_log *log, int endpoint, const bool *taken,
                            struct log_fit *fits, struct arena *arena) {
    g_autofree struct logged_call *calls = memory_alloc((size_t)log->count, sizeof *calls);
    int count = 0;
    for (const struct logged_call *call = log->calls; call < log->calls + log->count; call++) {
        if (endpoint ? call->endpoint == endpoint : !taken[call->endpoint]) {
            calls[count++] = *call;
        }
    }
    if (count == 0) {
        return NULL;
    }
    struct endpoint_fit *part = &fits->parts[fits->count++];
    const struct logged_endpoint *named = &log->endpoints[endpoint];
    int others = log->endpoint_count - fits->count + (log->endpoints[0].calls > 0);
    part->endpoint = endpoint ? named : NULL;
    part->title = endpoint ? arena_printf(arena, "%s%s%s", named->method, *named->method ? " " : "",
                                          named->route)
                           : notation_counted(others, "other endpoint", arena);
    return fit_calls(log, calls, count, &part->fit, arena);
}

const char *fit_endpoints(const struct call_log *log, struct log_fit *fits, struct arena *arena) {
    const char *problem = fit_refusal(log, arena);
    bool *taken = ARENA_NEW(arena, bool, log->endpoint_count);
    fits->count = 0;
    for (int endpoint;
         !problem && fits->count < FIT_MOST_ENDPOINTS && (endpoint = take_busiest(log, taken));) {
        problem = fit_part(log, endpoint, taken, fits, arena);
    }
    return problem ? problem : fit_part(log, 0, taken, fits, arena);
}
