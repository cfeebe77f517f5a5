#include "lab/traces/users.h"

#include <stdlib.h>
#include <string.h>

#include "lab/import/durations.h"
#include "sim/memory.h"

enum { FEWEST_USERS = 20, MOST_TEMPLATES = 1000, GATEWAY_TIMEOUT = 504 };

#define BRIEF_DURATION TIME_MINUTE

/* A log and traces are never cut at quite the same request. */
#define ALL_KEPT 0.97

static void measure_duration(struct system *system) {
    sim_time last = 0;
    int count = 0;
    for (int i = 0; i < system->recording->request_count; i++) {
        const struct seen_request *request = system_request(system, i);
        last = request->from_user ? time_max(last, request->start) : last;
        count += request->from_user;
    }
    system->too_brief = count < FEWEST_USERS || last < TIME_SECOND;
    /* The last request is given the mean gap too. */
    system->duration = system->too_brief
                           ? BRIEF_DURATION
                           : time_whole_second(last + last / (count - 1) + TIME_SECOND / 2);
}

/* How many parts of the path the template spells out; or -1 if it does not fit. */
static int template_fit(const char *template, const char *path) {
    int spelled = 0;
    while (*template == '/' && *path == '/') {
        size_t own = strcspn(++template, "/");
        size_t length = strcspn(++path, "/");
        if (*template == '*' && !template[own]) {
            return spelled;
        }
        bool same = own == length && g_ascii_strncasecmp(template, path, own) == 0;
        if (!same && (own == 0 || length == 0 || !strchr(":{<[*", *template))) {
            return -1;
        }
        spelled += same;
        template += own;
        path += length;
    }
    return *template || *path ? -1 : spelled;
}

/* `templates` pairs the users' operations with their routes. */
static int route_of(const struct system *system, const struct pairs *templates,
                    const struct logged_endpoint *endpoint) {
    const struct pair *best = NULL;
    int closest = 0;
    for (int i = 0; i < MIN(pairs_count(templates), MOST_TEMPLATES); i++) {
        const struct pair *template = pairs_at(templates, i);
        const char *operation = spans_text(system->recording->spans, template->first);
        const char *path = strchr(operation, '/');
        bool same_method = path == operation || g_ascii_strncasecmp(operation, endpoint->method,
                                                                    strlen(endpoint->method)) == 0;
        int fit = path && same_method ? template_fit(path, endpoint->route) : -1;
        if (fit > closest || (fit == closest && (!best || template->count > best->count))) {
            best = template;
            closest = fit;
        }
    }
    return best ? best->second : NOWHERE;
}

/* For each of the log's endpoints. Release with free(). */
static int *match_endpoints(const struct system *system, const struct call_log *log) {
    struct pairs templates = pairs_create();
    for (int i = 0; i < system->recording->request_count; i++) {
        const struct seen_request *request = system_request(system, i);
        if (request->from_user) {
            pairs_add(&templates, request->operation, request->route);
        }
    }
    int *routes = memory_alloc((size_t)log->endpoint_count, sizeof *routes);
    for (int i = 0; i < log->endpoint_count; i++) {
        routes[i] = route_of(system, &templates, &log->endpoints[i]);
    }
    pairs_release(&templates);
    return routes;
}

static void take_logged_users(struct system *system, const struct call_log *log) {
    int *routes = match_endpoints(system, log);
    system->users = ARENA_NEW(system->arena, struct seen_user, log->count);
    for (int i = 0; i < log->count; i++) {
        const struct logged_call *call = &log->calls[i];
        sim_time start = log->zero + call->start - system->recording->zero;
        if (start < 0 || start >= system->duration || call->duration == TIME_NEVER) {
            continue;
        }
        if (routes[call->endpoint] == NOWHERE) {
            system->unmatched++;
            continue;
        }
        system->users[system->user_count++] = (struct seen_user){
            start, call->duration, routes[call->endpoint], call->outcome == CALL_OK,
            call->outcome == CALL_TIMEOUT || call->status == GATEWAY_TIMEOUT};
    }
    free(routes);
}

static const char *compare_with_log(struct system *system, const struct call_log *log) {
    take_logged_users(system, log);
    if (system->user_count < FEWEST_USERS) {
        return system->unmatched ? "the access log has next to none of the traces' routes; give "
                                   "the log of the proxy in front of them"
                                 : "the access log is not of the traces' time; give one that is, "
                                   "with dates and their zone";
    }
    sim_time from = system->users[0].start;
    sim_time to = system->users[system->user_count - 1].start;
    for (int i = 0; i < system->user_count; i++) {
        system->targets[system->users[i].route].logged = true;
    }
    int traced = 0;
    for (int i = 0; i < system->recording->request_count; i++) {
        const struct seen_request *request = system_request(system, i);
        traced += request->from_user && system->targets[request->route].logged &&
                  request->start >= from && request->start <= to;
    }
    double share = (double)traced / system->user_count;
    if (share * ALL_KEPT > 1.1 || traced == 0) {
        return "the access log has fewer requests than the traces, or other ones; give the logs "
               "of all the front's servers, joined";
    }
    system->sampled = share > ALL_KEPT ? 1 : round_significant(share, 3);
    system->sampled_basis = BASIS_SEEN;
    /* A log of only part of the time still tells the share. */
    system->users_logged = to - from >= system->duration - system->duration / 20;
    for (int i = 0; i < system->target_count; i++) {
        system->targets[i].logged &= system->users_logged;
    }
    system->user_count *= system->users_logged;
    system->duration =
        system->users_logged ? time_whole_second(to) + TIME_SECOND : system->duration;
    return NULL;
}

const char *users_count(struct system *system) {
    const struct spans *spans = system->recording->spans;
    measure_duration(system);
    system->sampled = 1;
    if (spans->sampled_count > 0) {
        system->sampled = (double)spans->sampled_count / spans->sampled_weight;
        system->sampled_basis = BASIS_ESTIMATED;
    }
    system->sampled = round_significant(system->sampled * spans->kept, 3);
    const struct call_log *log = system->too_brief ? NULL : system->hints->access_log;
    const char *problem = log ? compare_with_log(system, log) : NULL;
    if (system->hints->sampled > 0) {
        system->sampled = system->hints->sampled * spans->kept;
        system->sampled_basis = BASIS_GIVEN;
    }
    return problem;
}

void users_from_traces(struct system *system) {
    int count = system->user_count;
    for (int route = 0; route < system->target_count; route++) {
        count += system->targets[route].users;
    }
    struct seen_user *users = ARENA_NEW(system->arena, struct seen_user, count);
    for (int i = 0; i < system->user_count; i++) {
        users[i] = system->users[i];
    }
    system->users = users;
    for (int i = 0; i < system->recording->request_count; i++) {
        const struct seen_request *request = system_request(system, i);
        const struct target *route = &system->targets[request->route];
        if (request->from_user && !route->logged) {
            bool left = request->outcome == CALL_TIMEOUT ||
                        request_length(request) >= route->policy.timeout;
            users[system->user_count++] = (struct seen_user){
                request->start, time_min(request_length(request), route->policy.timeout),
                request->route, request->outcome == CALL_OK && !left, left};
        }
    }
}
