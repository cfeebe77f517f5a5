#include "experiments/logs/rate_fit.h"

#include "experiments/logs/change_points.h"
#include "experiments/logs/durations.h"
#include "experiments/logs/stretches.h"

#define SHORTEST_PERIOD (5 * TIME_MINUTE)

struct period {
    sim_time from, length;
    int calls;
};

static double rate_of(struct period period) {
    return period.calls / time_seconds(period.length);
}

static bool is_busier(struct period a, struct period b, int calls) {
    double evidence = weighted_log(a.calls, time_seconds(a.length)) +
                      weighted_log(b.calls, time_seconds(b.length)) -
                      weighted_log(a.calls + b.calls, time_seconds(a.length + b.length));
    return rate_of(a) >= MATERIAL_FACTOR * rate_of(b) && evidence >= change_penalty(calls);
}

/* Callers that are stuck in a fault make fewer calls, and catch up afterwards. That is not demand
 * changing, and to copy it would make the fault look mild. So a period takes in the whole of a
 * fault that begins in it, and as long again. */
static sim_time period_end(const struct fit *fit, sim_time from) {
    sim_time length =
        time_max(SHORTEST_PERIOD, (fit->duration / FIT_MAX_RATES / TIME_MINUTE + 1) * TIME_MINUTE);
    sim_time end = from + length;
    for (int i = 0; i < fit->fault_count && fit->faults[i].at < from + length; i++) {
        sim_time settled = fit->faults[i].at + 2 * fit->faults[i].lasts;
        end = time_max(end, (settled / TIME_MINUTE + 1) * TIME_MINUTE);
    }
    return fit->duration - end < length ? fit->duration : end;
}

void rate_fit(const struct logged_call *calls, struct fit *fit) {
    struct period periods[FIT_MAX_RATES];
    int count = 0;
    int call = 0;
    for (sim_time from = 0, to; from < fit->duration; from = to) {
        to = period_end(fit, from);
        struct period next = {from, to - from, 0};
        for (; call < fit->calls && calls[call].start < to; call++) {
            next.calls++;
        }
        if (count == 0 || is_busier(next, periods[count - 1], fit->calls) ||
            is_busier(periods[count - 1], next, fit->calls)) {
            periods[count++] = next;
        } else {
            periods[count - 1].length += next.length;
            periods[count - 1].calls += next.calls;
        }
    }
    fit->rate_count = count;
    for (int i = 0; i < count; i++) {
        fit->rates[i] =
            (struct rate_change){periods[i].from, round_significant(rate_of(periods[i]), 3)};
    }
}

double rate_expected_calls(const struct fit *fit, sim_time from, sim_time to) {
    double calls = 0;
    for (int i = 0; i < fit->rate_count; i++) {
        sim_time until = i + 1 < fit->rate_count ? fit->rates[i + 1].from : TIME_NEVER;
        sim_time overlap = time_min(to, until) - time_max(from, fit->rates[i].from);
        calls += fit->rates[i].rate * time_seconds(time_max(0, overlap));
    }
    return calls;
}
