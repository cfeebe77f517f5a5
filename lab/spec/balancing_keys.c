/* How the servers of a pool or a provider are chosen, ejected and checked. */
#include <inttypes.h>
#include <string.h>

#include "lab/spec/caps.h"
#include "lab/spec/links.h"
#include "lab/spec/scenario_keys.h"

#define CAPACITY(field) offsetof(struct thing, capacity.field)
#define EJECT(field) offsetof(struct ejection, field)
#define HEALTH(field) offsetof(struct health_check, field)

static const struct node *read_server_share(const struct place *place, const struct key *key,
                                            void *field) {
    struct server_share *portion = field;
    const char *text = place->node->text;
    return text && (strchr(text, '%') || !strncmp(text, "0.", 2))
               ? type_share.read(place, key, &portion->share)
               : type_count.read(place, key, &portion->count);
}

static const struct key_type type_server_share = {
    "count or share", "{'anyOf': [{'$ref': '#/$defs/count'}, {'$ref': '#/$defs/share'}]}",
    read_server_share};

static const char *const server_failures[] = {"timeout", "error", NULL};

static const struct key second_run_rows[] = {
    {"consecutive", &type_count, offsetof(struct failure_run, consecutive), NULL,
     "A server is also ejected after this many of these failures in a row", .flags = KEY_REQUIRED,
     .lowest = 1},
    {"counts", &type_failures, offsetof(struct failure_run, counts), NULL,
     "Which failures, or kinds of error, these are", .flags = KEY_REQUIRED,
     .choices = server_failures},
    {0},
};

const struct key_table second_run_keys = {"also", "a second run of failures",
                                          "Envoy can eject sooner for some failures. One that only "
                                          "this run counts is no success to the other rules.",
                                          .keys = second_run_rows};

static const struct key eject_rows[] = {
    {"library", &type_choice, EJECT(library), NULL,
     "With nginx, it follows nginx's rule, and takes only max_fails and fail_timeout",
     .choices = (const char *const[]){"nginx", NULL}},
    {"max_fails", &type_count, EJECT(max_fails), "1",
     .help = "With library: nginx, how many failures make a server rest. With 0 none does"},
    {"fail_timeout", &type_time, EJECT(fail_timeout), "10s",
     .help = "With library: nginx, how long a server rests, and how long it must go without a "
             "failure to clear its count"},
    {"consecutive", &type_count, EJECT(consecutive), NULL,
     "A server is ejected at once after this many failures in a row", .lowest = 1},
    {"failure_rate", &type_share, EJECT(failure_rate), NULL,
     .help = "A sweep ejects a server if more than this share of its calls since the last failed"},
    {"deviations", &type_number, EJECT(deviations), NULL,
     .help = "A sweep ejects a server whose success rate is more than this many standard "
             "deviations below the mean"},
    {"min_calls", &type_count, EJECT(min_calls), "50",
     .help = "How many calls since the last sweep a server needs for its rate to be judged"},
    {"min_servers", &type_count, EJECT(min_servers), "5",
     .help = "How many servers must have that many calls for any rate to be judged"},
    {"every", &type_time, EJECT(every), "10s", "The time between sweeps", .flags = KEY_POSITIVE},
    {"for", &type_time, EJECT(base_time), "30s",
     "A server returns at the first sweep when it has been out this long, times its count of "
     "ejections",
     .flags = KEY_POSITIVE},
    {"max_for", &type_time, EJECT(max_for), "5m", "The most that repeated ejections lengthen it to",
     .flags = KEY_OR_NONE},
    {"max_out", &type_server_share, EJECT(max_out), "1",
     .help = "The most that are ejected at once: a count, or a share of the servers, rounded down"},
    {"counts", &type_failures, EJECT(counts), "[timeout, error]",
     "Which failures, or kinds of error, count. Any other answer is a success",
     .choices = server_failures},
    {"also", &type_nested, EJECT(also), NULL, "A second run of failures, of other kinds",
     .table = &second_run_keys},
    {0},
};

enum { NGINX_ROWS = 3 };

static void check_eject(struct mapping *mapping, void *target) {
    struct ejection *ejection = target;
    ejection->as_nginx = mapping_has(mapping, "library");
    for (int i = 1; eject_rows[i].name; i++) {
        if (ejection->as_nginx != (i < NGINX_ROWS)) {
            mapping_refuse(mapping, eject_rows[i].name,
                           ejection->as_nginx ? "with library: nginx" : "without library: nginx");
        }
    }
    ejection->has_failure_rate = mapping_has(mapping, "failure_rate");
    ejection->has_deviations = mapping_has(mapping, "deviations");
    if (ejection->as_nginx || ejection->has_failure_rate || ejection->has_deviations) {
        return;
    }
    mapping_drop(mapping, "min_calls", "without failure_rate or deviations");
    mapping_drop(mapping, "min_servers", "without failure_rate or deviations");
    if (!ejection->consecutive && !ejection->also.consecutive) {
        place_note_idle(mapping_place(mapping, NULL),
                        "it ejects no server; add consecutive, failure_rate or deviations");
    }
}

const struct key_table eject_keys = {
    "eject",
    "an ejection policy",
    "Ejection takes a server out of the balancer for a while, for the results of real calls.",
    eject_rows,
    .check = check_eject,
    .size = sizeof(struct ejection)};

static const struct key health_rows[] = {
    {"every", &type_time, HEALTH(every), "2s", "The time from the end of one check to the next",
     .flags = KEY_POSITIVE},
    {"timeout", &type_time, HEALTH(timeout), "2s", "How long the balancer waits for an answer",
     .flags = KEY_POSITIVE},
    {"fall", &type_count, HEALTH(fall), "3", "How many failures in a row take a server out",
     .lowest = 1},
    {"rise", &type_count, HEALTH(rise), "2", "How many successes in a row put it back",
     .lowest = 1},
    {"call", &type_thing, HEALTH(flow), NULL, .things = 1U << THING_FLOW,
     .help = "A flow of this pool that each check runs, so that it needs a worker and fails when a "
             "dependency does"},
    {0},
};

static void check_health(struct mapping *mapping, void *target) {
    ((struct health_check *)target)->calls_flow = mapping_has(mapping, "call");
}

const struct key_table health_check_keys = {
    "health_check",
    "a health check",
    "The balancer asks each server at intervals, and sends nothing to those that keep failing.",
    health_rows,
    .check = check_health,
    .size = sizeof(struct health_check)};

static const struct key balancing_rows[] = {
    {"balance", &type_choice, CAPACITY(balance), "round_robin",
     "How the server for a request is chosen",
     .choices = (const char *const[]){"round_robin", "random", "least_busy", "least_in_flight",
                                      "two_choices", "smooth", NULL}},
    {"balanced_by", &type_choice, CAPACITY(balanced_by), "proxy",
     "Whether one balancer serves all callers, or each calling server has its own turn, counts, "
     "ejections and health checks",
     .choices = (const char *const[]){"proxy", "caller", NULL}},
    {"eject", &type_optional, CAPACITY(ejection), "none",
     "When the balancer takes out a server whose calls fail", .flags = KEY_OR_NONE,
     .table = &eject_keys},
    {"health_check", &type_optional, CAPACITY(health_check), "none",
     "How the balancer asks each server whether it is healthy", .flags = KEY_OR_NONE,
     .table = &health_check_keys},
    {"panic", &type_share, CAPACITY(panic), NULL,
     .help = "While fewer than this share of the servers are neither ejected nor unhealthy, the "
             "balancer uses them all"},
    {0},
};

const struct key_table balancing_keys = {
    "balancer", "a balancer", "You write these keys on a provider, or on a pool without `queues`.",
    .keys = balancing_rows};

/* ---- Rules that span things ---- */

/* The servers and the flows' users that call a provider, or a pool's flows. */
static int64_t count_callers(const struct scenario *scenario, int callee, struct arena *arena) {
    struct links links = links_of(scenario, arena);
    bool *calls = ARENA_NEW(arena, bool, scenario->thing_count);
    for (int i = 0; i < links.count; i++) {
        const struct thing_link *link = &links.items[i];
        const struct thing *to = &scenario->things[link->to];
        calls[link->from] |= link->kind == LINK_WAITS &&
                             (to->kind == THING_FLOW ? to->flow.pool : link->to) == callee;
    }
    bool *hosts = ARENA_NEW(arena, bool, scenario->thing_count);
    int64_t count = 0;
    for (int i = 0; i < links.count; i++) {
        const struct thing_link *link = &links.items[i];
        if (link->kind == LINK_RUNS_ON && calls[link->from] && !hosts[link->to]) {
            hosts[link->to] = true;
            count += scenario->things[link->to].capacity.servers;
        }
    }
    return count > 0 ? count : 1;
}

static void check_pace(const struct place *thing, const char *key, sim_time every, double rounds) {
    if (rounds / (double)every > (double)MAX_REQUESTS) {
        struct place place = place_of_key(thing, key);
        place_fail(&place,
                   "it would look at servers over 10^10 times in a replication; raise every");
    }
}

void check_balancing(const struct place *place, const struct scenario *scenario, int index) {
    const struct capacity *capacity = &scenario->things[index].capacity;
    const struct health_check *check = capacity->health_check;
    int64_t balancers = capacity->balanced_by == BALANCED_BY_CALLER
                            ? count_callers(scenario, index, place->reader->arena)
                            : 1;
    int64_t backends = balancers * capacity->servers;
    if (backends > MAX_BACKENDS) {
        struct place key = place_of_key(place, "balanced_by");
        place_fail(&key,
                   "%" PRId64
                   " calling servers would each follow %d servers, and the limit is %d in "
                   "all; use proxy, or fewer servers",
                   balancers, capacity->servers, MAX_BACKENDS);
    }
    double rounds = (double)backends * (double)scenario->duration;
    if (capacity->ejection && !capacity->ejection->as_nginx) {
        check_pace(place, "eject", capacity->ejection->every, rounds);
    }
    if (check) {
        check_pace(place, "health_check", check->every, rounds);
    }
    if (check && check->calls_flow && scenario->things[check->flow].flow.pool != index) {
        struct place mapping = place_of_key(place, "health_check");
        struct place call = place_of_key(&mapping, "call");
        place_fail(&call, "%s does not run on %s; name a flow that does, or remove call",
                   scenario->things[check->flow].name, scenario->things[index].name);
    }
}
