/* Istio's VirtualServices and DestinationRules, as the sidecar of a caller gets them. */
#include <string.h>

#include "lab/spec/arrays.h"
#include "lab/stacks/proxy.h"

#define UNSET_AT_0 .flags = (FIELD_ZERO_IS_UNSET | FIELD_LISTED)

enum { OTHER_HOSTS = ROUTE_ROWS };

static const struct stack_key route_fields[] = {
    {"timeout", FORM_TIME, NULL, "total_timeout", .flags = FIELD_ZERO_IS_UNSET},
    {"retries.attempts", FORM_RETRIES, .fallback = "2"},
    {"retries.perTryTimeout", FORM_TIME, NULL, "timeout", .lowest = 0.001},
    {"retries.retryOn", FORM_WORDS,
     .fallback = "connect-failure,refused-stream,unavailable,cancelled,retriable-status-codes"},
    {"retries.backoff", FORM_TIME, "25ms", "retry.backoff", .lowest = 0.001},
    {"retries.retryIgnorePreviousHosts", FORM_BOOL, "true", .key = "retry.elsewhere"},
    {"retries.retryRemoteLocalities", FORM_UNSUPPORTED, "false", .why = "localities"},
    {"fault", FORM_UNSUPPORTED, .why = "injected faults; write them as faults"},
    {"name match route redirect directResponse delegate rewrite mirror mirrors mirrorPercent "
     "mirrorPercentage corsPolicy headers",
     .form = FORM_OTHER},
    {0},
};

enum { UPGRADE = POOL_RETRIES + 1 };

static const struct stack_key pool_fields[] = {
    {"http.http2MaxRequests", FORM_COUNT, UNSET_AT_0},
    {"tcp.maxConnections", FORM_COUNT, UNSET_AT_0},
    {"http.http1MaxPendingRequests", FORM_COUNT, UNSET_AT_0},
    {"http.maxRetries", FORM_COUNT, .flags = FIELD_ZERO_IS_UNSET},
    {"http.h2UpgradePolicy", FORM_CHOICE, "DEFAULT",
     .choices = (const char *const[]){"DEFAULT", "DO_NOT_UPGRADE", "UPGRADE", NULL}},
    {"tcp.connectTimeout", FORM_NOTED,
     .why = "is left out, as making a connection takes no time here"},
    {"tcp.tcpKeepalive tcp.maxConnectionDuration tcp.idleTimeout http.maxRequestsPerConnection "
     "http.idleTimeout http.useClientProtocol http.maxConcurrentStreams http.http2KeepAlive",
     .form = FORM_OTHER},
    {0},
};

static const struct stack_key budget_fields[] = {
    {"percent", FORM_PERCENT, .fallback = "20"},
    {"minRetryConcurrency", FORM_COUNT, "3", .flags = FIELD_ZERO_IS_UNSET},
    {"budgetInterval", FORM_UNSUPPORTED, "0s", .why = "a budget over an interval"},
    {0},
};

enum { OLD_ERRORS = EJECT_ROWS };

static const struct stack_key outlier_fields[] = {
    {"maxEjectionPercent", FORM_PERCENT, "10", "eject.max_out",
     .flags = FIELD_ZERO_IS_UNSET | FIELD_WHOLE},
    {"baseEjectionTime", FORM_TIME, "30s", "eject.for", .lowest = 0.001},
    {"consecutive5xxErrors", FORM_COUNT, .fallback = "5"},
    {"consecutiveGatewayErrors", FORM_COUNT, .fallback = "0"},
    {"splitExternalLocalOriginErrors", FORM_BOOL, .fallback = "false"},
    {"consecutiveLocalOriginFailures", FORM_COUNT, "5", .flags = FIELD_ZERO_IS_UNSET},
    {"consecutiveErrors", .form = FORM_COUNT},
    {"interval", FORM_TIME, "10s", "eject.every", .lowest = 0.001},
    {"minHealthPercent", FORM_PERCENT, "0", "panic", .flags = FIELD_ZERO_IS_NONE | FIELD_WHOLE},
    {"outlierDetectionHttpErrorCodes", FORM_UNSUPPORTED,
     .why = "a list of codes; write eject: {counts: ...} beside policy"},
    {0},
};

static const char *const balancers[] = {"two_choices", "two_choices", "random",
                                        NULL,          "round_robin", "two_choices"};

static const struct stack_key balancer_fields[] = {
    {"simple", FORM_CHOICE, "LEAST_REQUEST",
     .choices = (const char *const[]){"UNSPECIFIED", "LEAST_CONN", "RANDOM", "PASSTHROUGH",
                                      "ROUND_ROBIN", "LEAST_REQUEST", NULL}},
    {"consistentHash", FORM_UNSUPPORTED, .why = "hashing; write balance beside policy"},
    {"localityLbSetting zoneAwareLbSetting", FORM_UNSUPPORTED, .why = "localities"},
    {"warmup warmupDurationSecs", FORM_UNSUPPORTED, .why = "a slow start"},
    {0},
};

static const struct stack_key traffic_fields[] = {
    {"loadBalancer connectionPool outlierDetection retryBudget portLevelSettings port tls tunnel "
     "proxyProtocol",
     .form = FORM_OTHER},
    {0},
};

/* Go's durations: 1.5s, 250ms or 1m30s. */
static const char *parse_duration(const char *text, sim_time *time) {
    LOCAL_ARENA(scratch);
    bool read = g_regex_match_simple("^(0|([0-9.]+(ns|us|ms|s|m|h))+)$", text, 0, 0) &&
                !parse_time(text, 0, time, &scratch);
    return read ? NULL : "a time with its unit, such as 1.5s";
}

/* The resources of a kind, also those in a List. It ends with a null. */
static struct item **resources(const struct stack_reading *reading, const char *kind) {
    struct item **found = NULL;
    int count = 0;
    ITEM_EACH(document, reading->root) {
        if (!strcmp(item_text(document, "kind"), kind)) {
            APPEND(reading->arena, found, count, document);
        }
        ITEM_EACH(entry, item_child(document, "items")) {
            if (!strcmp(item_text(entry, "kind"), kind)) {
                APPEND(reading->arena, found, count, entry);
            }
        }
    }
    return APPEND(reading->arena, found, count, NULL);
}

/* A short name is a service in its resource's namespace, which the file may leave open. */
static const char *full_host(const char *host, const struct item *resource, struct arena *arena) {
    const char *space = strchr(host, '.') ? "" : item_text(resource, "metadata.namespace");
    const char *tail = strstr(host, ".svc");
    if (tail && (!tail[4] || tail[4] == '.')) {
        return arena_printf(arena, "%.*s", (int)(tail - host), host);
    }
    return *space && *host != '*' ? arena_printf(arena, "%s.%s", host, space) : host;
}

static bool same_host(const char *one, const char *other) {
    size_t length = strcspn(one, ".");
    bool either_short = !strchr(one, '.') || !strchr(other, '.');
    return *one && (!strcmp(one, other) || (either_short && length == strcspn(other, ".") &&
                                            !strncmp(one, other, length)));
}

struct destination {
    const char *host, *subset; /* the subset may be empty */
    const char *port;          /* or empty */
};

static const char *name_of(const char *host, const char *subset, struct arena *arena) {
    return *subset ? arena_printf(arena, "%s/%s", host, subset) : host;
}

static const char *route_name(const struct item *service, int position, struct arena *arena) {
    return arena_printf(arena, "%s/%d", item_text(service, "metadata.name"), position);
}

/* Hosts that can be the same have the same first label. All wildcards share one word. */
static const char *word_for(const char *kind, const char *host, struct arena *arena) {
    return arena_printf(arena, "%s %.*s", kind, *host == '*' ? 1 : (int)strcspn(host, "."), host);
}

static void list(struct stack_reading *reading) {
    struct arena *arena = reading->arena;
    reading_index(reading, "mesh", *resources(reading, "IstioOperator"));
    for (struct item **service = resources(reading, "VirtualService"); *service; service++) {
        int position = 0;
        ITEM_EACH(route, item_find(*service, "spec.http")) {
            const char *name = route_name(*service, position++, arena);
            ITEM_EACH(to, item_child(route, "route")) {
                const char *host = item_text(to, "destination.host");
                reading_list(reading, name_of(host, item_text(to, "destination.subset"), arena),
                             name);
                reading_index(reading, word_for("service", host, arena), *service);
            }
        }
    }
    for (struct item **rule = resources(reading, "DestinationRule"); *rule; rule++) {
        const char *host = item_text(*rule, "spec.host");
        reading_list(reading, host, NULL);
        reading_index(reading, word_for("rule", host, arena), *rule);
        ITEM_EACH(subset, item_find(*rule, "spec.subsets")) {
            reading_list(reading, name_of(host, item_text(subset, "name"), arena), NULL);
        }
    }
}

/* The first route to the target. Without `exact`, one to any subset of the host will do. */
static struct item *find_route(struct stack_reading *reading, struct destination *target,
                               bool exact) {
    const char *wanted = reading->request->route;
    const char *word = word_for("service", target->host, reading->arena);
    for (struct item **service = reading_look_up(reading, word); *service; service++) {
        int position = 0;
        ITEM_EACH(route, item_find(*service, "spec.http")) {
            const char *name = wanted ? route_name(*service, position++, reading->arena) : "";
            if (wanted && strcmp(wanted, name) != 0 &&
                strcmp(wanted, item_text(route, "name")) != 0) {
                continue;
            }
            ITEM_EACH(to, item_child(route, "route")) {
                const char *host =
                    full_host(item_text(to, "destination.host"), *service, reading->arena);
                if (same_host(host, target->host) &&
                    (!exact || !strcmp(item_text(to, "destination.subset"), target->subset))) {
                    target->port =
                        *target->port ? target->port : item_text(to, "destination.port.number");
                    return route;
                }
            }
        }
    }
    return NULL;
}

/* Of those indexed as `like`: the rule for the host itself, or else the longest wildcard's. */
static struct item *find_rule(struct stack_reading *reading, struct destination target,
                              const char *like) {
    const char *word = word_for("rule", like, reading->arena);
    struct item *best = NULL;
    size_t best_fit = 0;
    for (struct item **rule = reading_look_up(reading, word); *rule; rule++) {
        const char *written = item_text(*rule, "spec.host");
        const char *host = full_host(written, *rule, reading->arena);
        bool local = g_str_has_suffix(written, ".local") &&
                     g_str_has_suffix(".svc.cluster.local", written + 1);
        size_t fit = same_host(host, target.host) ? SIZE_MAX
                     : *host == '*' && (local || g_str_has_suffix(target.host, host + 1))
                         ? strlen(written)
                         : 0;
        if (fit == SIZE_MAX && best_fit == SIZE_MAX) {
            reading_find(reading, FINDING_TRAP, item_find(*rule, "spec.host"), NULL,
                         "a rule for this host comes earlier, and only that one is read");
        }
        best = fit > best_fit ? *rule : best;
        best_fit = MAX(fit, best_fit);
    }
    return best;
}

static struct item *for_port(struct stack_reading *reading, struct item *traffic,
                             const char *port) {
    const struct item *settings = item_child(traffic, "portLevelSettings");
    reading_take(reading, traffic, traffic_fields);
    ITEM_EACH(entry, settings) {
        if (*port && !strcmp(item_text(entry, "port.number"), port)) {
            reading_take(reading, entry, traffic_fields);
            return entry;
        }
        if (!*port && (item_child(entry, "loadBalancer") || item_child(entry, "connectionPool") ||
                       item_child(entry, "outlierDetection"))) {
            reading_find(
                reading, FINDING_UNSUPPORTED, settings, NULL,
                "which of these applies depends on the port; give it under policy, as port");
            break;
        }
    }
    return traffic;
}

static void read_route(struct stack_reading *reading, struct item *route, bool hashed) {
    struct value *values = reading_take(reading, route, route_fields);
    const struct item *block = item_child(route, "retries");
    const struct item *mesh =
        item_find(*reading_look_up(reading, "mesh"), "spec.meshConfig.defaultHttpRetryPolicy");
    if (!block && mesh) {
        reading_find(reading, FINDING_UNSUPPORTED, mesh, NULL,
                     "the mesh's default is not read; write retry beside policy");
    }
    bool retries = !block || (values[ROUTE_RETRIES].item && values[ROUTE_RETRIES].on);
    if (!retries && (values[ROUTE_PER_TRY].item || values[ROUTE_RETRY_ON].item)) {
        reading_find(reading, FINDING_ERROR, block, NULL,
                     "Istio refuses perTryTimeout and retryOn unless attempts is at least 1");
    }
    proxy_give_route(reading, (struct proxy_route){values, .retries = retries,
                                                   .elsewhere = values[OTHER_HOSTS].on && !hashed});
    if (retries && values[ROUTE_RETRIES].item && !values[ROUTE_RETRY_ON].item) {
        reading_find(reading, FINDING_TRAP, block, "retry.when",
                     "without retryOn, no 5xx answer is retried, not even a 503");
    }
}

static void read_outliers(struct stack_reading *reading, struct item *block) {
    const struct value *values = reading_take(reading, block, outlier_fields);
    unsigned runs = 0;
    for (int row = EJECT_5XX; row < EJECT_ROWS; row++) {
        bool acts = row != EJECT_SPLIT && (row != EJECT_LOCAL || values[EJECT_SPLIT].on);
        runs |= (unsigned)(acts && values[row].on) << row;
    }
    if (values[OLD_ERRORS].item) {
        reading_find(
            reading, FINDING_TRAP, values[OLD_ERRORS].item, NULL,
            "Istio ignores this now, so %s errors in a row eject; write consecutive5xxErrors",
            values[EJECT_5XX].text ? values[EJECT_5XX].text : "5");
    }
    if (item_is_there(block) && runs) {
        proxy_give_ejection(reading, values, runs, 0, false);
    } else {
        reading_give(reading, "eject", "none", NULL);
    }
}

static struct item *subset_of(const struct item *rule, const char *name) {
    ITEM_EACH(subset, item_find(rule, "spec.subsets")) {
        if (*name && !strcmp(item_text(subset, "name"), name)) {
            return subset;
        }
    }
    return NULL;
}

static bool read_name(struct stack_reading *reading) {
    struct arena *arena = reading->arena;
    const char *name = reading->request->name;
    size_t length = strcspn(name, "/");
    struct destination target = {
        full_host(arena_printf(arena, "%.*s", (int)length, name), NULL, arena),
        name + length + (name[length] != '\0'),
        reading->request->port ? reading->request->port : ""};
    struct item *rule = find_rule(reading, target, target.host);
    rule = rule ? rule : find_rule(reading, target, "*");
    struct item *subset = subset_of(rule, target.subset);
    struct item *route = find_route(reading, &target, true);
    if (!route && *target.subset && !subset) {
        return false;
    }
    route = route ? route : find_route(reading, &target, false);
    if (!route && (!rule || reading->request->route)) {
        return false;
    }
    struct item *spec = rule ? item_child(rule, "spec") : item_nowhere(route, arena);
    struct item *general = for_port(reading, item_reach(spec, "trafficPolicy", arena), target.port);
    /* A subset replaces each block that it writes, whole. */
    struct item *own =
        subset ? for_port(reading, item_reach(subset, "trafficPolicy", arena), target.port)
               : general;
    struct item *balancer = item_inherit(own, general, "loadBalancer", arena);
    struct item *budget = item_inherit(own, general, "retryBudget", arena);

    read_route(reading, route ? route : item_nowhere(rule, arena),
               item_child(balancer, "consistentHash"));
    const struct value *pool =
        reading_take(reading, item_inherit(own, general, "connectionPool", arena), pool_fields);
    const struct value *shares = reading_take(reading, budget, budget_fields);
    proxy_give_limits(reading, pool, item_is_there(budget) ? shares : NULL,
                      pool[UPGRADE].number == 2);
    proxy_give_balance(reading, reading_take(reading, balancer, balancer_fields), balancers);
    reading_give(reading, "balanced_by", "caller", NULL);
    read_outliers(reading, item_inherit(own, general, "outlierDetection", arena));
    return true;
}

static void write_changes(struct stack_reading *reading, struct aim aim) {
    const struct value *route = reading_value(reading, "timeout");
    proxy_write_route(reading, aim, route);
    /* A block without attempts would switch retries off. */
    const struct value *retries = &route[ROUTE_RETRIES];
    if (retries->home->absent && retries->home->parent->change == ITEM_ADDED) {
        writing_put_text(reading, retries, retries->text);
    }
    if (aim_changes(aim, "retry.attempts") && aim_number(aim, "retry.attempts") < 2) {
        item_remove(route[ROUTE_RETRY_ON].home);
    }
    proxy_write_limits(reading, aim, reading_value(reading, pool_fields[0].name),
                       reading_value(reading, budget_fields[0].name));
    proxy_write_balance(reading, aim, reading_value(reading, "simple"), balancers);
    if (aim_changes(aim, "eject")) {
        proxy_write_runs(reading, aim, reading_value(reading, outlier_fields[0].name));
    }
}

const struct stack stack_istio = {
    .name = "istio",
    .title = "Istio",
    .names = "host or subset",
    .options = "route port",
    .separator = '.',
    .spread = true,
    .time_step = TIME_MILLISECOND,
    .unknown_key = FINDING_UNSUPPORTED,
    .list = list,
    .read = read_name,
    .parse_time = parse_duration,
    .spell_time = protobuf_spell_time,
    .write = write_changes,
};
