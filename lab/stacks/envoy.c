/* Envoy's routes and clusters, wherever in its files they stand: in a bootstrap, in xDS resources,
 * in a config dump, or in a Kubernetes resource that carries them. */
#include <math.h>
#include <string.h>

#include "lab/spec/arrays.h"
#include "lab/spec/spelling.h"
#include "lab/stacks/proxy.h"

#define LEFT_OUT_CONNECTING "is left out, as making a connection takes no time here"

static const struct stack_key action_fields[] = {
    {"timeout", FORM_TIME, "15s", "total_timeout", .flags = FIELD_ZERO_IS_NONE},
    {"idle_timeout", FORM_UNSUPPORTED, "0s", .why = "a timeout on silence"},
    {"max_stream_duration max_grpc_timeout", FORM_UNSUPPORTED, "0s",
     .why = "a limit on a stream's length"},
    {"rate_limits", FORM_UNSUPPORTED, .why = "a rate limit service"},
    {"retry_policy_typed_config", FORM_UNSUPPORTED, .why = "a retry extension"},
    {"*", .form = FORM_OTHER},
    {0},
};

enum { MAX_INTERVAL = ROUTE_ROWS - 1, STATUS_CODES };

/* After the action's timeout, these are the rows of a route. */
static const struct stack_key retry_fields[] = {
    {"num_retries", FORM_RETRIES, .fallback = "1"},
    {"per_try_timeout", FORM_TIME, .key = "timeout"},
    {"retry_on", .form = FORM_WORDS},
    {"retry_back_off.base_interval", FORM_TIME, "0.025s", "retry.backoff", .lowest = 0.001},
    {"retry_back_off.max_interval", FORM_TIME, NULL, "retry.max_backoff", .lowest = 0.001},
    {"retriable_status_codes", .form = FORM_WORDS},
    {"per_try_idle_timeout", FORM_UNSUPPORTED, "0s", .why = "a timeout on silence"},
    {"retry_priority", FORM_UNSUPPORTED, .why = "retries across priorities"},
    {"retriable_headers retriable_request_headers retry_options_predicates", FORM_NOTED,
     .key = "retry.when", .why = "headers cannot be judged from a file, so this is left out"},
    {"rate_limited_retry_back_off", FORM_NOTED, .key = "retry.obey_retry_after",
     .why = "is taken to wait exactly as long as the answer asks"},
    {"retry_host_predicate host_selection_retry_max_attempts", .form = FORM_OTHER},
    {0},
};

static const struct stack_key hedge_fields[] = {
    {"hedge_on_per_try_timeout", FORM_BOOL, .fallback = "false"},
    {"initial_requests additional_request_chance", FORM_NOTED,
     .why = "Envoy does not implement this"},
    {0},
};

enum { BUDGET = POOL_RETRIES + 1 };

static const struct stack_key threshold_fields[] = {
    {"max_requests", FORM_COUNT, "1024", .flags = FIELD_LISTED},
    {"max_connections", FORM_COUNT, "1024", .flags = FIELD_LISTED},
    {"max_pending_requests", FORM_COUNT, "1024", .flags = FIELD_LISTED},
    {"max_retries", FORM_COUNT, .fallback = "3"},
    {"retry_budget.budget_percent.value", FORM_PERCENT, .fallback = "20"},
    {"retry_budget.min_retry_concurrency", FORM_COUNT, .fallback = "3"},
    {"priority track_remaining max_connection_pools", .form = FORM_OTHER},
    {0},
};

/* What enforces each run stands EJECT_ENFORCING rows after it. */
enum { ENFORCING_5XX = EJECT_ROWS, ENFORCING_GATEWAY, ALWAYS_ONE, ENFORCING_LOCAL, MAX_TIME };
enum { EJECT_ENFORCING = ENFORCING_5XX - EJECT_5XX };
enum { BY_DEVIATION = MAX_TIME + 1, BY_RATE = BY_DEVIATION + 4 };
enum { RULE_ENFORCING, RULE_THRESHOLD, RULE_CALLS, RULE_HOSTS };

static const struct stack_key outlier_fields[] = {
    {"max_ejection_percent", FORM_PERCENT, "10", "eject.max_out", .flags = FIELD_WHOLE},
    {"base_ejection_time", FORM_TIME, "30s", "eject.for", .flags = FIELD_POSITIVE},
    {"consecutive_5xx", FORM_COUNT, .fallback = "5"},
    {"consecutive_gateway_failure", FORM_COUNT, .fallback = "5"},
    {"split_external_local_origin_errors", FORM_BOOL, .fallback = "false"},
    {"consecutive_local_origin_failure", FORM_COUNT, .fallback = "5"},
    {"enforcing_consecutive_5xx", FORM_PERCENT, .fallback = "100"},
    {"enforcing_consecutive_gateway_failure", FORM_PERCENT, .fallback = "0"},
    {"always_eject_one_host", FORM_BOOL, .fallback = "false"},
    {"enforcing_consecutive_local_origin_failure", FORM_PERCENT, .fallback = "100"},
    {"max_ejection_time", FORM_TIME, "300s", "eject.max_for", .flags = FIELD_POSITIVE},
    {"enforcing_success_rate", FORM_PERCENT, .fallback = "100"},
    {"success_rate_stdev_factor", FORM_COUNT, .fallback = "1900"},
    {"success_rate_request_volume", FORM_COUNT, .fallback = "100"},
    {"success_rate_minimum_hosts", FORM_COUNT, .fallback = "5"},
    {"enforcing_failure_percentage", FORM_PERCENT, .fallback = "0"},
    {"failure_percentage_threshold", FORM_PERCENT, .fallback = "85"},
    {"failure_percentage_request_volume", FORM_COUNT, .fallback = "50"},
    {"failure_percentage_minimum_hosts", FORM_COUNT, .fallback = "5"},
    {"interval", FORM_TIME, "10s", "eject.every", .flags = FIELD_POSITIVE},
    {"enforcing_local_origin_success_rate enforcing_failure_percentage_local_origin",
     FORM_UNSUPPORTED, "0", .why = "rates of local failures apart from the rest"},
    {"max_ejection_time_jitter", FORM_UNSUPPORTED, "0s", .why = "a random time out"},
    {"monitors", FORM_UNSUPPORTED, .why = "an ejection extension"},
    {"successful_active_health_check_uneject_host", FORM_NOTED, "false",
     .why = "is left out: a health check does not end an ejection here"},
    {0},
};

#define NEEDED .flags = (FIELD_REQUIRED | FIELD_POSITIVE)

static const struct stack_key health_fields[] = {
    {"interval", FORM_TIME, NULL, "health_check.every", NEEDED},
    {"timeout", FORM_TIME, NULL, "health_check.timeout", NEEDED},
    {"unhealthy_threshold", FORM_COUNT, NULL, "health_check.fall", NEEDED},
    {"healthy_threshold", FORM_COUNT, NULL, "health_check.rise", NEEDED},
    {"unhealthy_interval unhealthy_edge_interval healthy_edge_interval", FORM_UNSUPPORTED,
     .why = "checks whose pace changes"},
    {"interval_jitter interval_jitter_percent", FORM_NOTED,
     .why = "is left out: checks come at an even pace here"},
    {"*", .form = FORM_OTHER},
    {0},
};

static const char *const balancers[] = {"round_robin", "two_choices", NULL, "random",
                                        NULL,          NULL,          NULL};

static const struct stack_key cluster_fields[] = {
    {"lb_policy", FORM_CHOICE, "ROUND_ROBIN",
     .choices =
         (const char *const[]){"ROUND_ROBIN", "LEAST_REQUEST", "RING_HASH", "RANDOM", "MAGLEV",
                               "CLUSTER_PROVIDED", "LOAD_BALANCING_POLICY_CONFIG", NULL}},
    {"common_lb_config.healthy_panic_threshold.value", FORM_PERCENT, "50", "panic",
     .flags = FIELD_ZERO_IS_NONE},
    {"connect_timeout", FORM_NOTED, .why = LEFT_OUT_CONNECTING},
    {"least_request_lb_config.choice_count", FORM_UNSUPPORTED, "2", .why = "more than two choices"},
    {"least_request_lb_config.slow_start_config", FORM_UNSUPPORTED, .why = "a slow start"},
    {"round_robin_lb_config.slow_start_config", FORM_UNSUPPORTED, .why = "a slow start"},
    {"lb_subset_config", FORM_UNSUPPORTED, .why = "subsets of hosts"},
    {"circuit_breakers.per_host_thresholds", FORM_UNSUPPORTED, .why = "limits for each host"},
    {"*", .form = FORM_OTHER},
    {0},
};

static const char *const limiting_filters[] = {"ratelimit", "adaptive_concurrency",
                                               "admission_control", "fault"};

struct envoy_route {
    const char *cluster;
    int position;
    struct item *item, *host;
};

static const char *route_name(const struct envoy_route *route, struct arena *arena) {
    return arena_printf(arena, "%s/%d", item_text(route->host, "name"), route->position);
}

struct inventory {
    struct arena *arena;
    int route_count, cluster_count, filter_count;
    struct envoy_route *routes;
    struct item **clusters;
    struct item **filters; /* of connection managers that get their routes from elsewhere */
};

static void inventory_host(struct inventory *inventory, struct item *host) {
    int position = 0;
    ITEM_EACH(item, item_child(host, "routes")) {
        struct envoy_route route = {item_text(item, "route.cluster"), position++, item, host};
        APPEND(inventory->arena, inventory->routes, inventory->route_count, route);
        ITEM_EACH(weighted, item_find(item, "route.weighted_clusters.clusters")) {
            route.cluster = item_text(weighted, "name");
            APPEND(inventory->arena, inventory->routes, inventory->route_count, route);
        }
    }
}

static bool has_key(const struct item *item, const char *key) {
    return item && item->key && names_match_loosely(item->key, key);
}

static void inventory_within(struct inventory *inventory, struct item *item) {
    const struct item *list = item->parent;
    if (has_key(list, "virtual_hosts")) {
        inventory_host(inventory, item);
    } else if ((has_key(list, "clusters") && has_key(list->parent, "static_resources")) ||
               g_str_has_suffix(item_text(item, "@type"), ".Cluster")) {
        APPEND(inventory->arena, inventory->clusters, inventory->cluster_count, item);
    } else if (has_key(item, "http_filters") && !item_child(list, "route_config")) {
        APPEND(inventory->arena, inventory->filters, inventory->filter_count, item);
    } else {
        ITEM_EACH(child, item) {
            inventory_within(inventory, child);
        }
    }
}

static void list(struct stack_reading *reading) {
    struct inventory inventory = {.arena = reading->arena};
    inventory_within(&inventory, reading->root);
    for (int i = 0; i < inventory.route_count; i++) {
        const struct envoy_route *route = &inventory.routes[i];
        reading_list(reading, route->cluster, route_name(route, reading->arena));
    }
    for (int i = 0; i < inventory.cluster_count; i++) {
        reading_list(reading, item_text(inventory.clusters[i], "name"), NULL);
    }
}

static void check_filters(struct stack_reading *reading, const struct item *filters) {
    ITEM_EACH(filter, filters) {
        const char *name = filter->key ? filter->key : item_text(filter, "name");
        for (size_t i = 0; i < G_N_ELEMENTS(limiting_filters); i++) {
            if (g_str_has_suffix(name, limiting_filters[i])) {
                reading_find(reading, FINDING_UNSUPPORTED, filter, NULL,
                             "halfopen cannot simulate this filter");
            }
        }
    }
}

/* A route's policy replaces that of its virtual host whole. */
static void read_route(struct stack_reading *reading, struct item *action,
                       const struct item *host) {
    struct item *policy = item_inherit(action, host, "retry_policy", reading->arena);
    struct value *values = ARENA_NEW(reading->arena, struct value, ROUTE_ROWS);
    values[ROUTE_TIMEOUT] = *reading_take(reading, action, action_fields);
    const struct value *retry = reading_take(reading, policy, retry_fields);
    memcpy(values + 1, retry, (ROUTE_ROWS - 1) * sizeof *values);
    struct proxy_route route = {values, &retry[MAX_INTERVAL], retry[STATUS_CODES].words,
                                .retries = *values[ROUTE_RETRY_ON].words};
    struct item *hedging = item_inherit(action, host, "hedge_policy", reading->arena);
    route.hedges = reading_take(reading, hedging, hedge_fields)->on;
    ITEM_EACH(predicate, item_child(policy, "retry_host_predicate")) {
        route.elsewhere |= g_str_has_suffix(item_text(predicate, "name"), "previous_hosts");
    }
    proxy_give_route(reading, route);
    if (item_child(policy, "rate_limited_retry_back_off") && !route.hedges) {
        reading_give(reading, "retry.obey_retry_after", "true", NULL);
    }
    if (item_is_there(policy) && !route.retries &&
        (!values[ROUTE_PER_TRY].item || values[ROUTE_RETRIES].item)) {
        reading_find(reading, FINDING_TRAP, policy, "retry",
                     "without retry_on, nothing is retried");
    }
    if (retry[MAX_INTERVAL].text && retry[MAX_INTERVAL].number < values[ROUTE_BACKOFF].number) {
        reading_find(reading, FINDING_ERROR, retry[MAX_INTERVAL].item, NULL,
                     "Envoy refuses one that is less than base_interval");
    }
    if (item_child(host, "rate_limits")) {
        reading_find(reading, FINDING_UNSUPPORTED, item_child(host, "rate_limits"), NULL,
                     "halfopen cannot simulate a rate limit service");
    }
}

static bool is_enforced(struct stack_reading *reading, const struct value *enforcing) {
    if (enforcing->on && enforcing->number != 100) {
        reading_find(reading, FINDING_UNSUPPORTED, enforcing->item, NULL,
                     "halfopen cannot simulate a rule that is enforced only at times");
    }
    return enforcing->on;
}

static bool read_rates(struct stack_reading *reading, const struct value *values) {
    const struct value *deviation = &values[BY_DEVIATION];
    const struct value *rate = &values[BY_RATE];
    bool by_deviation = is_enforced(reading, deviation);
    bool by_rate = is_enforced(reading, rate);
    if (by_deviation) {
        reading_give(reading, "eject.deviations",
                     spelling_of_number(deviation[RULE_THRESHOLD].number / 1000, reading->arena),
                     &deviation[RULE_THRESHOLD]);
    }
    if (by_rate) {
        reading_give_value(reading, "eject.failure_rate", &rate[RULE_THRESHOLD]);
    } else if (rate[RULE_THRESHOLD].item && !rate->item) {
        reading_find(reading, FINDING_TRAP, rate[RULE_THRESHOLD].item, NULL,
                     "does nothing unless enforcing_failure_percentage is raised from 0");
    }
    const struct value *rule = by_rate ? rate : deviation;
    if (by_rate || by_deviation) {
        reading_give_value(reading, "eject.min_calls", &rule[RULE_CALLS]);
        reading_give_value(reading, "eject.min_servers", &rule[RULE_HOSTS]);
    }
    if (by_rate && by_deviation &&
        (rate[RULE_CALLS].number != deviation[RULE_CALLS].number ||
         rate[RULE_HOSTS].number != deviation[RULE_HOSTS].number)) {
        reading_find(reading, FINDING_NOTE, rate->item, "eject.min_calls",
                     "its volume and hosts are taken for the rule of success rates too");
    }
    return by_rate || by_deviation;
}

static int count_hosts(const struct item *cluster) {
    int hosts = 0;
    const char *type = item_text(cluster, "type");
    ITEM_EACH(locality, item_find(cluster, "load_assignment.endpoints")) {
        ITEM_EACH(endpoint, item_child(locality, "lb_endpoints")) {
            hosts++;
        }
    }
    return names_match_loosely(type, "STRICT_DNS") ? 0 : hosts;
}

static void read_outliers(struct stack_reading *reading, struct item *cluster) {
    struct item *block = item_reach(cluster, "outlier_detection", reading->arena);
    const struct value *values = reading_take(reading, block, outlier_fields);
    unsigned runs = 0;
    for (int row = EJECT_5XX; row < EJECT_ROWS; row++) {
        bool acts = row != EJECT_SPLIT && (row != EJECT_LOCAL || values[EJECT_SPLIT].on) &&
                    is_enforced(reading, &values[row + EJECT_ENFORCING]) && values[row].on;
        runs |= (unsigned)acts << row;
        if (!acts && row != EJECT_SPLIT && values[row].item && values[row].on &&
            !values[row + EJECT_ENFORCING].item) {
            reading_find(
                reading, FINDING_TRAP, values[row].item, NULL, "does nothing without %s",
                values[row == EJECT_LOCAL ? EJECT_SPLIT : row + EJECT_ENFORCING].field->name);
        }
    }
    if (item_is_there(block) && (read_rates(reading, values) || runs)) {
        proxy_give_ejection(reading, values, runs, count_hosts(cluster), values[ALWAYS_ONE].on);
    } else {
        reading_give(reading, "eject", "none", NULL);
    }
}

static bool is_multiplexed(const struct item *cluster) {
    bool found = item_child(cluster, "http2_protocol_options");
    ITEM_EACH(options, item_child(cluster, "typed_extension_protocol_options")) {
        found |= item_find(options, "explicit_http_config.http2_protocol_options") != NULL;
    }
    return found;
}

/* The newer way to choose a balancer, which wins over lb_policy. */
static void read_typed_balancer(struct stack_reading *reading, const struct item *cluster) {
    const struct item *first = item_first(item_find(cluster, "load_balancing_policy.policies"));
    const struct item *typed = item_find(first, "typed_extension_config.typed_config");
    const char *type = item_text(typed, "@type");
    const char *choices = item_text(typed, "choice_count");
    const char *balance = g_str_has_suffix(type, ".RoundRobin")     ? "round_robin"
                          : g_str_has_suffix(type, ".Random")       ? "random"
                          : g_str_has_suffix(type, ".LeastRequest") ? "two_choices"
                                                                    : NULL;
    if (balance && !item_child(typed, "slow_start_config") &&
        (!*choices || !strcmp(choices, "2"))) {
        reading_give(reading, "balance", balance, NULL);
    } else if (first) {
        reading_find(reading, FINDING_UNSUPPORTED, first->parent->parent, NULL,
                     "halfopen cannot simulate this balancer; write balance beside policy");
    }
}

static void read_cluster(struct stack_reading *reading, struct item *cluster, bool high_priority) {
    struct arena *arena = reading->arena;
    struct item *thresholds = item_reach(cluster, "circuit_breakers.thresholds", arena);
    /* Envoy's own examples write a single entry without its dash. */
    struct item *chosen = item_is_there(thresholds) && !thresholds->is_list ? thresholds : NULL;
    for (struct item *entry = item_first(thresholds); entry && !chosen; entry = item_next(entry)) {
        chosen = names_match_loosely(item_text(entry, "priority"), "HIGH") == high_priority ? entry
                                                                                            : NULL;
    }
    chosen = chosen ? chosen : item_append(thresholds, arena);
    const struct value *pool = reading_take(reading, chosen, threshold_fields);
    proxy_give_limits(reading, pool, item_child(chosen, "retry_budget") ? &pool[BUDGET] : NULL,
                      is_multiplexed(cluster));

    const struct value *values = reading_take(reading, cluster, cluster_fields);
    if (item_child(cluster, "load_balancing_policy")) {
        read_typed_balancer(reading, cluster);
    } else {
        proxy_give_balance(reading, values, balancers);
    }
    if (!values[1].item && item_is_there(values[1].home->parent)) {
        reading_give(reading, "panic", "none", NULL); /* an empty percentage is 0 */
    }
    read_outliers(reading, cluster);
    struct item *check = item_first(item_child(cluster, "health_checks"));
    reading_give(reading, "health_check", "none", NULL);
    if (check) {
        reading_take(reading, check, health_fields);
    }
    if (check && item_next(check)) {
        reading_find(reading, FINDING_UNSUPPORTED, item_next(check), NULL,
                     "halfopen cannot simulate a second health check");
    }
}

static struct envoy_route find_route(struct stack_reading *reading,
                                     const struct inventory *inventory) {
    const char *wanted = reading->request->route;
    for (int i = 0; i < inventory->route_count; i++) {
        struct envoy_route route = inventory->routes[i];
        if (!strcmp(route.cluster, reading->request->name) &&
            (!wanted || !strcmp(wanted, route_name(&route, reading->arena)) ||
             !strcmp(wanted, item_text(route.item, "name")))) {
            return route;
        }
    }
    return (struct envoy_route){0};
}

static struct item *find_cluster(struct stack_reading *reading, const struct inventory *inventory) {
    struct item *found = NULL;
    for (int i = 0; i < inventory->cluster_count; i++) {
        struct item *cluster = inventory->clusters[i];
        if (strcmp(item_text(cluster, "name"), reading->request->name) != 0) {
            continue;
        }
        if (found) {
            reading_find(reading, FINDING_TRAP, cluster, NULL,
                         "a cluster of this name comes earlier, and only that one is read");
        }
        found = found ? found : cluster;
    }
    return found;
}

static void check_route_filters(struct stack_reading *reading, const struct inventory *inventory,
                                struct envoy_route route) {
    const struct item *manager = route.host->parent->parent->parent;
    check_filters(reading, item_child(manager, "http_filters"));
    for (int i = 0; !item_child(manager, "http_filters") && i < inventory->filter_count; i++) {
        check_filters(reading, inventory->filters[i]);
    }
}

static bool read_name(struct stack_reading *reading) {
    struct inventory inventory = {.arena = reading->arena};
    inventory_within(&inventory, reading->root);
    struct envoy_route route = find_route(reading, &inventory);
    struct item *cluster = find_cluster(reading, &inventory);
    bool found = route.item || (cluster && !reading->request->route);
    if (found && route.item) {
        check_route_filters(reading, &inventory, route);
    } else if (found) {
        reading_find(reading, FINDING_NOTE, cluster, NULL,
                     "no route here leads to it, so a route's defaults apply");
    }
    if (found && !cluster) {
        reading_find(reading, FINDING_NOTE, route.item, NULL,
                     "its cluster is not in these files, so a cluster's defaults apply");
    }
    if (found) {
        struct item *action =
            item_reach(route.item ? route.item : item_nowhere(cluster, reading->arena), "route",
                       reading->arena);
        read_route(reading, action, route.host);
        read_cluster(reading, cluster ? cluster : item_nowhere(route.item, reading->arena),
                     names_match_loosely(item_text(action, "priority"), "HIGH"));
    }
    return found;
}

static void write_rates(struct stack_reading *reading, struct aim aim, const struct value *values) {
    const char *const keys[] = {"eject.deviations", "eject.failure_rate"};
    for (int i = 0; i < 2; i++) {
        const struct value *rule = &values[i ? BY_RATE : BY_DEVIATION];
        const struct node *threshold = aim_at(aim, keys[i]);
        if (aim_changes(aim, keys[i]) || !item_is_there(rule->home->parent)) {
            writing_ensure(reading, rule, threshold ? "100" : "0");
        }
        if (threshold && aim_changes(aim, keys[i])) {
            double number = round(threshold->quantity.number * (i ? 100 : 1000));
            writing_ensure(reading, &rule[RULE_THRESHOLD],
                           spelling_of_number(number, reading->arena));
        }
        for (int row = RULE_CALLS; threshold && row <= RULE_HOSTS; row++) {
            const struct node *aimed =
                aim_at(aim, row == RULE_CALLS ? "eject.min_calls" : "eject.min_servers");
            if (aimed && aimed->quantity.number != rule[row].number) {
                writing_put(reading, &rule[row], aimed);
            }
        }
    }
}

static void write_changes(struct stack_reading *reading, struct aim aim) {
    struct value route[ROUTE_ROWS] = {0};
    const struct value *retry = reading_value(reading, retry_fields[0].name);
    memcpy(route + 1, retry, (ROUTE_ROWS - 1) * sizeof *route);
    proxy_write_route(reading, aim, route);
    /* The cap follows the base unless it is written, and then needs the base beside it. */
    if (aim_at(aim, "retry") &&
        (aim_changes(aim, "retry.backoff") || aim_changes(aim, "retry.max_backoff"))) {
        writing_put(reading, &route[ROUTE_BACKOFF], aim_at(aim, "retry.backoff"));
        writing_put(reading, &retry[MAX_INTERVAL], aim_at(aim, "retry.max_backoff"));
    }
    const struct value *pool = reading_value(reading, threshold_fields[0].name);
    proxy_write_limits(reading, aim, pool, &pool[BUDGET]);
    proxy_write_balance(reading, aim, reading_value(reading, "lb_policy"), balancers);
    const struct value *outliers = reading_value(reading, outlier_fields[0].name);
    if (aim_at(aim, "eject") && aim_changes(aim, "eject")) {
        write_rates(reading, aim, outliers);
    }
    if (aim_changes(aim, "eject")) {
        proxy_write_runs(reading, aim, outliers);
    }
}

const struct stack stack_envoy = {
    .name = "envoy",
    .title = "Envoy",
    .names = "cluster",
    .options = "route",
    .separator = '.',
    .spread = true,
    .time_step = TIME_MILLISECOND,
    .unknown_key = FINDING_UNSUPPORTED,
    .list = list,
    .read = read_name,
    .parse_time = protobuf_parse_time,
    .spell_time = protobuf_spell_time,
    .write = write_changes,
};
