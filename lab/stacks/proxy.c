#include "lab/stacks/proxy.h"

#include <math.h>
#include <string.h>

#include "lab/spec/spelling.h"

#define GATEWAY_ERRORS "timeout down overloaded unavailable 502 503 504"

/* The words of retry_on, the widest first. A timeout is that of one attempt. */
static const char *const conditions[][2] = {
    {"5xx", "timeout 5xx"},
    {"gateway-error", GATEWAY_ERRORS},
    {"reset", "timeout down"},
    {"connect-failure", "down"},
    {"reset-before-request", "down"},
    {"envoy-ratelimited", "throttled"},
    {"retriable-4xx", "409 conflict"},
    {"unavailable", "unavailable"},
    {"cancelled", "cancelled"},
    {"deadline-exceeded", "deadline_exceeded"},
    {"internal", "internal"},
    {"resource-exhausted", "resource_exhausted throttled overloaded"},
    {"refused-stream", ""},
    {"http3-post-connect-failure", ""},
    {"retriable-status-codes", ""},
    {"retriable-headers", ""},
};

static bool is_status(const char *word) {
    return strlen(word) == 3 && strspn(word, "0123456789") == 3;
}

static void append_status(GString *kinds, const char *status) {
    g_string_append_printf(kinds, "%s %s ", status,
                           !strcmp(status, "503")   ? "overloaded unavailable"
                           : !strcmp(status, "429") ? "throttled"
                                                    : "");
}

static const char *retried_kinds(struct stack_reading *reading, struct proxy_route route) {
    const struct value *retry_on = &route.values[ROUTE_RETRY_ON];
    g_autoptr(GString) kinds = g_string_new(NULL);
    for (const char *const *word = retry_on->words; *word; word++) {
        size_t i = 0;
        while (i < G_N_ELEMENTS(conditions) && strcmp(*word, conditions[i][0]) != 0) {
            i++;
        }
        if (i < G_N_ELEMENTS(conditions)) {
            g_string_append_printf(kinds, "%s ", conditions[i][1]);
        } else if (!route.status_codes && is_status(*word)) {
            append_status(kinds, *word);
        } else {
            reading_find(reading, FINDING_TRAP, retry_on->item, NULL,
                         "%s knows no condition %s, and retries nothing for it",
                         reading->stack->title, *word);
        }
    }
    const char *const *status = route.status_codes;
    if (status && g_strv_contains(retry_on->words, "retriable-status-codes")) {
        for (; *status; status++) {
            append_status(kinds, is_status(*status) ? *status : "");
        }
    } else if (status && *status) {
        reading_find(reading, FINDING_TRAP, value_place(retry_on), NULL,
                     "lacks retriable-status-codes, so the listed codes are not retried");
    }
    return arena_string(reading->arena, kinds->str);
}

static void give_retry(struct stack_reading *reading, struct proxy_route route, const char *kinds) {
    const struct value *backoff = &route.values[ROUTE_BACKOFF];
    reading_give(reading, "hedge", "none", NULL);
    reading_give_value(reading, "retry.attempts", &route.values[ROUTE_RETRIES]);
    if (!route.retries) {
        reading_give(reading, "retry.attempts", "1", NULL);
    }
    reading_give_value(reading, "retry.backoff", backoff);
    reading_give(reading, "retry.multiplier", "2", NULL);
    reading_give(reading, "retry.max_backoff",
                 format_time(llround(fmin(backoff->number, 1e6) * 1e10), reading->arena), NULL);
    if (route.max_backoff && route.max_backoff->item) {
        reading_give_value(reading, "retry.max_backoff", route.max_backoff);
    }
    reading_give(reading, "retry.jitter", "full", NULL);
    reading_give_list(reading, "retry.when", kinds, &route.values[ROUTE_RETRY_ON]);
    reading_give(reading, "retry.elsewhere", route.elsewhere ? "true" : "false", NULL);
}

void proxy_give_route(struct stack_reading *reading, struct proxy_route route) {
    const struct value *total = &route.values[ROUTE_TIMEOUT];
    const struct value *per_try = &route.values[ROUTE_PER_TRY];
    /* While nothing is retried, a sweep of the attempts starts from the commonest condition. */
    const char *kinds =
        *route.values[ROUTE_RETRY_ON].words ? retried_kinds(reading, route) : conditions[0][1];
    bool per_try_acts = per_try->on && (!total->on || per_try->number < total->number);
    reading_give_value(reading, "total_timeout", total);
    reading_give_value(reading, "timeout", per_try);
    if (per_try->on && !per_try_acts) {
        reading_give(reading, "timeout", "none", per_try);
        reading_find(reading, FINDING_TRAP, per_try->item, "timeout",
                     "is ignored, as it is not below the route's timeout of %s", total->text);
    }
    if (route.hedges && route.retries && per_try_acts) {
        reading_give(reading, "timeout", "none", NULL);
        reading_give(reading, "retry", "none", NULL);
        reading_give_value(reading, "hedge.after", per_try);
        reading_give_value(reading, "hedge.attempts", &route.values[ROUTE_RETRIES]);
        reading_give_list(reading, "hedge.when", kinds, &route.values[ROUTE_RETRY_ON]);
        reading_give(reading, "hedge.elsewhere", route.elsewhere ? "true" : "false", NULL);
        return;
    }
    give_retry(reading, route, kinds);
    if (route.retries && per_try_acts && !strstr(kinds, "timeout")) {
        reading_find(reading, FINDING_TRAP, per_try->item, "retry.when",
                     "an attempt that runs into this is not retried, unless %s has 5xx, "
                     "gateway-error or reset",
                     route.values[ROUTE_RETRY_ON].home->key);
    }
}

/* Over HTTP/1.1 a call needs a connection to itself, and waits for one. */
static bool connections_bind(const struct value *pool) {
    return pool[POOL_CONNECTIONS].text &&
           (!pool[POOL_REQUESTS].text ||
            pool[POOL_CONNECTIONS].number < pool[POOL_REQUESTS].number);
}

void proxy_give_limits(struct stack_reading *reading, const struct value *pool,
                       const struct value *budget, bool multiplexed) {
    struct arena *arena = reading->arena;
    reading_give_value(reading, "bulkhead.max", &pool[POOL_REQUESTS]);
    if (!multiplexed && connections_bind(pool)) {
        reading_give_value(reading, "bulkhead.max", &pool[POOL_CONNECTIONS]);
        reading_give(reading, "bulkhead.wait", "none", NULL);
        reading_give_value(reading, "bulkhead.queue", &pool[POOL_PENDING]);
        reading_find(reading, FINDING_NOTE, value_place(&pool[POOL_CONNECTIONS]), "bulkhead",
                     "is taken to limit the calls at once, as it does over HTTP/1.1");
    } else if (pool[POOL_PENDING].item && pool[POOL_PENDING].number != pool[POOL_REQUESTS].number) {
        reading_find(reading, FINDING_NOTE, pool[POOL_PENDING].item, "bulkhead",
                     "is left out, as calls wait only while a connection is made, which takes no "
                     "time here");
    }
    const char *in_flight =
        reading_given(reading, "hedge.after") ? "hedge.budget.in_flight" : "retry.budget.in_flight";
    const char *share = arena_printf(arena, "%s.share", in_flight);
    const char *least = arena_printf(arena, "%s.min", in_flight);
    if (budget) {
        reading_give_value(reading, share, &budget[0]);
        reading_give_value(reading, least, &budget[1]);
    } else if (pool[POOL_RETRIES].text) {
        reading_give(reading, share, "0%", NULL);
        reading_give_value(reading, least, &pool[POOL_RETRIES]);
    }
}

static void give_run(struct stack_reading *reading, const char *at, const struct value *run,
                     const char *kinds) {
    reading_give_value(reading, arena_printf(reading->arena, "%s.consecutive", at), run);
    reading_give_list(reading, arena_printf(reading->arena, "%s.counts", at), kinds, NULL);
}

static void give_most_out(struct stack_reading *reading, const struct value *percent, int hosts,
                          bool always_one) {
    int needed = percent->on ? (int)ceil(100 / percent->number) : INT32_MAX;
    if (always_one && (hosts ? hosts < needed : needed >= 10)) {
        reading_give(reading, "eject.max_out", "1", percent);
    } else if (!percent->on) {
        reading_find(reading, FINDING_TRAP, value_place(percent), "eject.max_out",
                     "lets no host out");
    } else if (hosts ? hosts < needed : needed > 2) {
        reading_find(reading, FINDING_TRAP, value_place(percent), "eject.max_out",
                     "%s%%%s lets no host out while there are fewer than %d", percent->text,
                     percent->item ? "" : ", the default,", needed);
    }
}

void proxy_give_ejection(struct stack_reading *reading, const struct value *values, unsigned runs,
                         int hosts, bool always_one) {
    bool split = values[EJECT_SPLIT].on;
    bool any = runs & 1U << EJECT_5XX;
    bool local = split && runs & 1U << EJECT_LOCAL;
    /* A run of gateway errors is also one of 5xx, so it matters only if it is the shorter. */
    bool gateway = runs & 1U << EJECT_GATEWAY &&
                   (!any || values[EJECT_GATEWAY].number < values[EJECT_5XX].number);
    const char *second = any ? "eject.also" : "eject";
    reading_give_list(reading, "eject.counts", split ? "5xx" : "timeout 5xx", NULL);
    if (any) {
        reading_give_value(reading, "eject.consecutive", &values[EJECT_5XX]);
    }
    if (gateway) {
        give_run(reading, second, &values[EJECT_GATEWAY],
                 &GATEWAY_ERRORS[split ? strlen("timeout down ") : 0]);
    }
    if (local && gateway && any) {
        reading_find(reading, FINDING_UNSUPPORTED, values[EJECT_SPLIT].item, NULL,
                     "halfopen cannot simulate a third run of failures");
    } else if (local) {
        give_run(reading, gateway ? "eject.also" : second, &values[EJECT_LOCAL], "timeout down");
    }
    give_most_out(reading, &values[EJECT_PERCENT], hosts, always_one);
}

void proxy_give_balance(struct stack_reading *reading, const struct value *value,
                        const char *const *balancers) {
    const char *balance = value->text ? balancers[(int)value->number] : NULL;
    if (balance) {
        reading_give(reading, "balance", balance, value);
    } else if (value->text) {
        reading_find(reading, FINDING_UNSUPPORTED, value->item, NULL,
                     "halfopen cannot simulate %s; write balance beside policy", value->text);
    }
}

static const char *conditions_for(struct aim aim, const char *key, struct arena *arena) {
    g_autoptr(GString) words = g_string_new(NULL);
    g_autoptr(GString) covered = g_string_new(" ");
    for (size_t i = 0; i < G_N_ELEMENTS(conditions); i++) {
        /* The last kind that is always there, or the only one, stands for the condition. */
        g_auto(GStrv) kinds = g_strsplit(conditions[i][1], " ", 0);
        const char *mark = kinds[0] ? kinds[i == 0 ? 1 : i == 1 ? 2 : 0] : NULL;
        if (mark && aim_lists(aim, key, mark) && aim_lists(aim, key, kinds[0]) &&
            !strstr(covered->str, arena_printf(arena, " %s ", mark))) {
            g_string_append_printf(words, "%s%s", words->len ? "," : "", conditions[i][0]);
            g_string_append_printf(covered, "%s ", conditions[i][1]);
        }
    }
    return arena_string(arena, words->str);
}

void proxy_write_route(struct stack_reading *reading, struct aim aim, const struct value *values) {
    const char *kind = aim_at(aim, "hedge") ? "hedge" : "retry";
    const char *attempts = arena_printf(reading->arena, "%s.attempts", kind);
    const char *when = arena_printf(reading->arena, "%s.when", kind);
    double retries = fmax(aim_number(aim, attempts) - 1, 0);
    if (aim_changes(aim, attempts)) {
        writing_put_text(reading, &values[ROUTE_RETRIES],
                         spelling_of_number(retries, reading->arena));
    }
    if (retries > 0 && (aim_changes(aim, when) || !*values[ROUTE_RETRY_ON].words)) {
        writing_put_text(reading, &values[ROUTE_RETRY_ON],
                         conditions_for(aim, when, reading->arena));
    }
    if (aim_changes(aim, "hedge.after")) {
        writing_put(reading, &values[ROUTE_PER_TRY], aim_at(aim, "hedge.after"));
    }
}

void proxy_write_limits(struct stack_reading *reading, struct aim aim, const struct value *pool,
                        const struct value *budget) {
    const struct node *most = aim_at(aim, "bulkhead.max");
    bool waits = node_is(node_get(node_get(aim.to, "bulkhead"), "wait"), "none");
    if (aim_changes(aim, "bulkhead.max")) {
        writing_put(reading, &pool[waits ? POOL_CONNECTIONS : POOL_REQUESTS], most);
    }
    if (aim_changes(aim, "bulkhead.max") && !waits && pool[POOL_CONNECTIONS].text &&
        (!most || most->quantity.number > pool[POOL_CONNECTIONS].number)) {
        writing_put(reading, &pool[POOL_CONNECTIONS], most);
    }
    if (aim_changes(aim, "bulkhead.queue")) {
        writing_put(reading, &pool[POOL_PENDING], aim_at(aim, "bulkhead.queue"));
    }
    const char *kind = aim_at(aim, "hedge") ? "hedge" : "retry";
    const char *share = arena_printf(reading->arena, "%s.budget.in_flight.share", kind);
    const char *least = arena_printf(reading->arena, "%s.budget.in_flight.min", kind);
    if (!aim_at(aim, kind) || !(aim_changes(aim, share) || aim_changes(aim, least))) {
        return;
    }
    if (aim_number(aim, share) > 0 || item_is_there(budget[1].home->parent)) {
        writing_put(reading, &budget[0], aim_at(aim, share));
        writing_put(reading, &budget[1], aim_at(aim, least));
    } else {
        writing_put(reading, &pool[POOL_RETRIES], aim_at(aim, least));
    }
}

void proxy_write_balance(struct stack_reading *reading, struct aim aim, const struct value *value,
                         const char *const *balancers) {
    for (int i = 0; aim_changes(aim, "balance") && value->field->choices[i]; i++) {
        if (balancers[i] && node_is(aim_at(aim, "balance"), balancers[i])) {
            writing_put_text(reading, value, value->field->choices[i]);
        }
    }
}

void proxy_write_runs(struct stack_reading *reading, struct aim aim, const struct value *values) {
    if (!aim_at(aim, "eject")) {
        item_remove(values[EJECT_5XX].home->parent);
        return;
    }
    static const char *const runs[][2] = {{"eject.consecutive", "eject.counts"},
                                          {"eject.also.consecutive", "eject.also.counts"}};
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++) {
        int row = aim_lists(aim, runs[i][1], "5xx")          ? EJECT_5XX
                  : aim_lists(aim, runs[i][1], "overloaded") ? EJECT_GATEWAY
                                                             : EJECT_LOCAL;
        if (aim_at(aim, runs[i][0]) && aim_changes(aim, runs[i][0])) {
            writing_put(reading, &values[row], aim_at(aim, runs[i][0]));
        }
    }
}
