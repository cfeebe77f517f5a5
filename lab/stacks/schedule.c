#include "lab/stacks/schedule.h"

#include <math.h>
#include <string.h>

#include "models/client/backoff.h"

enum { MOST_SUMMED = 100000 };

static double seconds_of(const struct node *node, double absent, struct arena *arena) {
    sim_time time = 0;
    return !node ? absent : parse_time(node->text, 0, &time, arena) ? INFINITY : time_seconds(time);
}

static double seconds(const struct stack_reading *reading, const char *key, double absent) {
    return seconds_of(reading_given(reading, key), absent, reading->arena);
}

static double number(const struct stack_reading *reading, const char *key, double absent) {
    const struct node *node = reading_given(reading, key);
    return node_is_nothing(node) ? absent : g_ascii_strtod(node->text, NULL);
}

struct wait_rule {
    const struct node *list;
    double first, multiplier, cap, share;
    bool linear, full, polly, capped_last;
};

/* Before retry `n`, from 1. */
static void wait_of(const struct wait_rule *backoff, int64_t n, double *low, double *high,
                    struct arena *arena) {
    double wait =
        backoff->first *
        (backoff->linear ? (double)n : fmin(pow(backoff->multiplier, (double)n - 1), 1e18));
    if (backoff->list) {
        wait = seconds_of(backoff->list->entries[MIN(n, backoff->list->count) - 1].value, 0, arena);
    }
    wait = backoff->capped_last ? wait : fmin(wait, backoff->cap);
    *low = backoff->full || backoff->polly ? 0 : wait * (1 - backoff->share);
    *high =
        backoff->polly
            ? backoff->first * (backoff_polly_curve((double)n) - backoff_polly_curve((double)n - 2))
            : wait * (1 + backoff->share);
    if (backoff->capped_last) {
        *low = fmin(*low, backoff->cap);
        *high = fmin(*high, backoff->cap);
    }
}

static struct wait_rule backoff_of(const struct stack_reading *reading, const char *key) {
    const struct node *written = reading_given(reading, key);
    const struct node *jitter = reading_given(reading, "retry.jitter");
    bool is_list = written && written->count;
    return (struct wait_rule){.list = is_list ? written : NULL,
                              .first = is_list ? 0 : seconds(reading, key, 0),
                              .multiplier = number(reading, "retry.multiplier", 1),
                              .cap = seconds(reading, "retry.max_backoff", INFINITY),
                              .share = number(reading, "retry.jitter", 0) / 100,
                              .linear = reading_given(reading, "retry.growth"),
                              .full = node_is(jitter, "full"),
                              .polly = node_is(jitter, "polly"),
                              .capped_last = reading_given(reading, "retry.capped")};
}

struct schedule schedule_of(const struct stack_reading *reading) {
    bool jobs = reading_given(reading, "queues");
    bool hedged = reading_given(reading, "hedge.after");
    const char *count = jobs ? "tries" : hedged ? "hedge.attempts" : "retry.attempts";
    struct schedule schedule = {(int64_t)fmin(number(reading, count, jobs ? -1 : 1), 1e15), hedged,
                                .timeout = seconds(reading, "timeout", INFINITY), .reached = 1};
    struct wait_rule backoff = backoff_of(reading, jobs     ? "backoff"
                                                   : hedged ? "hedge.after"
                                                            : "retry.backoff");
    double total = seconds(reading, "total_timeout", INFINITY);
    double queued =
        number(reading, "bulkhead.queue", 1) > 0 ? seconds(reading, "bulkhead.wait", 0) : 0;
    double each = schedule.timeout + queued + seconds(reading, "rate_limit.wait", 0);
    int64_t last = schedule.attempts ? MIN(schedule.attempts, MOST_SUMMED) : SCHEDULE_LISTED + 1;
    double soonest = 0;
    double waits = 0;
    for (int64_t n = 1; n < last; n++) {
        double low = 0;
        double high = 0;
        wait_of(&backoff, n, &low, &high, reading->arena);
        if (n <= SCHEDULE_LISTED) {
            schedule.shortest[schedule.listed] = low;
            schedule.longest[schedule.listed++] = high;
        }
        waits += high;
        soonest += low + (hedged ? 0 : schedule.timeout);
        schedule.reached += soonest < total || isinf(total);
    }
    /* Polly's waits are the gaps between points on one curve, so they cannot all be long. */
    if (backoff.polly) {
        waits = fmin(waits, backoff.first * backoff_polly_curve((double)last - 1));
    }
    double attempts = hedged ? each : each * (double)last;
    schedule.longest_in_all = last == schedule.attempts ? fmin(waits + attempts, total) : total;
    schedule.reached = schedule.reached == last ? schedule.attempts : schedule.reached;
    return schedule;
}
