#include "lab/traces/graph.h"

#include <stdlib.h>
#include <string.h>

#include "lab/import/route.h"
#include "lab/spec/scenario_keys.h"
#include "lab/traces/routes.h"
#include "sim/memory.h"

/* Fewer of a route's requests without a parent are broken traces; more are traffic from something
 * that is not traced, such as a load balancer. */
#define ORPHANS_ARE_USERS 0.05

enum { MOST_CYCLES = 50 }; /* that get a provider of their own */

enum progress_mark { UNSEEN, ON_PATH, FINISHED };

struct grapher {
    struct system *system;
    struct recording *recording;
    GArray *places;     /* of struct place_called */
    struct pairs calls; /* (place, place); the value is where it leads in the end */
    int *marks;
    GArray *finished; /* places, those that are called first */
    int cycles;
    GHashTable *names;
};

static struct place_called *place_at(const struct grapher *grapher, int place) {
    return &g_array_index(grapher->places, struct place_called, place);
}

static void find_users(const struct grapher *grapher, int *users) {
    const struct recording *recording = grapher->recording;
    int *orphans = memory_alloc(grapher->places->len, sizeof *orphans);
    for (int i = 0; i < recording->request_count; i++) {
        orphans[recording->requests[i].route] += recording->requests[i].orphan;
    }
    for (int i = 0; i < recording->request_count; i++) {
        struct seen_request *request = &recording->requests[i];
        int all = place_at(grapher, request->route)->count;
        request->from_user =
            request->caller == NOWHERE &&
            (!request->orphan || orphans[request->route] >= ORPHANS_ARE_USERS * all);
        users[request->route] += request->from_user;
    }
    free(orphans);
}

/* No flow may lead back to itself, so a call that would do so goes to a provider instead. */
static int stand_in_for(struct grapher *grapher, int route) {
    for (guint i = 0; i < grapher->places->len; i++) {
        int again = place_at(grapher, (int)i)->again;
        if (again == route || (again != NOWHERE && grapher->cycles == MOST_CYCLES)) {
            return (int)i;
        }
    }
    struct place_called place = *place_at(grapher, route);
    place.is_route = false;
    place.again = route;
    g_array_append_val(grapher->places, place);
    grapher->cycles++;
    return (int)grapher->places->len - 1;
}

static void walk(struct grapher *grapher, int from) {
    grapher->marks[from] = ON_PATH;
    for (int to = (int)grapher->places->len - 1; to >= 0; to--) {
        struct pair *call = pairs_find(&grapher->calls, from, to);
        if (call) {
            call->value = grapher->marks[to] == ON_PATH ? stand_in_for(grapher, to) : to;
            if (grapher->marks[call->value] == UNSEEN) {
                walk(grapher, call->value);
            }
        }
    }
    grapher->marks[from] = FINISHED;
    g_array_append_val(grapher->finished, from);
}

/* From the routes that users call most, so that a cycle is cut at its far end. */
static void walk_all(struct grapher *grapher) {
    int count = (int)grapher->places->len;
    int *users = memory_alloc((size_t)count, sizeof *users);
    find_users(grapher, users);
    grapher->marks = memory_alloc((size_t)count + MOST_CYCLES, sizeof *grapher->marks);
    for (int best = 0; best != NOWHERE;) {
        best = NOWHERE;
        for (int i = 0; i < count; i++) {
            if (grapher->marks[i] == UNSEEN && (best == NOWHERE || users[i] > users[best])) {
                best = i;
            }
        }
        if (best != NOWHERE) {
            walk(grapher, best);
        }
    }
    free(grapher->marks);
    free(users);
}

static const char *free_name(const struct grapher *grapher, const char *wish, const char *kind) {
    static const char *const taken[] = {"base", "none", "healthy", "any_fault",
                                        "null", "true", "false",   NULL};
    struct arena *arena = grapher->system->arena;
    g_autofree char *lower = g_ascii_strdown(wish, -1);
    if (!*wish) {
        wish = kind;
    } else if (!g_unichar_isalpha(g_utf8_get_char(wish))) {
        wish = arena_printf(arena, "%s_%s", kind, wish);
    } else if (g_strv_contains(taken, lower) || key_find(&run_keys, wish) ||
               key_find(&section_keys, wish) || key_find(&question_keys, wish) ||
               g_hash_table_contains(grapher->names, wish)) {
        wish = arena_printf(arena, "%s_%s", wish, kind);
    }
    const char *name = wish;
    for (int i = 2; g_hash_table_contains(grapher->names, name); i++) {
        name = arena_printf(arena, "%s_%d", wish, i);
    }
    g_hash_table_add(grapher->names, (void *)name);
    return name;
}

static int service_of(const struct grapher *grapher, int text) {
    struct system *system = grapher->system;
    for (int i = 0; i < system->service_count; i++) {
        if (system->services[i].text == text) {
            return i;
        }
    }
    g_autoptr(GString) name = g_string_new(NULL);
    for (const char *at = spans_text(grapher->recording->spans, text); *at;
         at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);
        g_string_append_unichar(name, g_unichar_isalnum(letter) || letter == '-' ? letter : '_');
    }
    system->services[system->service_count] = (struct fitted_service){
        .name = free_name(grapher, arena_string(system->arena, name->str), "pool"), .text = text};
    return system->service_count++;
}

static void name_target(const struct grapher *grapher, const struct place_called *place,
                        struct target *target) {
    struct arena *arena = grapher->system->arena;
    const char *owner =
        place->owner ? spans_text(grapher->recording->spans, place->owner) : "others";
    const char *operation = spans_text(grapher->recording->spans, place->operation);
    if (place->is_route) {
        target->label = *operation ? operation : "other routes";
        const char *root = g_str_has_suffix(operation, " /") ? "/" : NULL;
        target->name = free_name(
            grapher, route_flow_name(owner, *operation ? operation : "other", root, arena), "flow");
    } else {
        const char *again = place->again == NOWHERE ? NULL : "again";
        target->label = arena_printf(arena, "%s%s%s%s", owner, *operation ? " " : "", operation,
                                     again ? ", called from within itself" : "");
        target->name = free_name(grapher, route_flow_name(owner, operation, again, arena),
                                 g_hostname_is_ip_address(owner) ? "host" : "provider");
    }
}

/* Sets `numbers` from places to targets. */
static void make_targets(const struct grapher *grapher, int *numbers) {
    struct system *system = grapher->system;
    system->target_count = (int)grapher->places->len;
    system->targets = ARENA_NEW(system->arena, struct target, system->target_count);
    system->services = ARENA_NEW(system->arena, struct fitted_service, system->target_count);
    for (int i = 0; i < system->target_count; i++) {
        int place = g_array_index(grapher->finished, int, system->target_count - 1 - i);
        numbers[place] = i;
        const struct place_called *called = place_at(grapher, place);
        system->targets[i].service =
            called->is_route ? service_of(grapher, called->owner) : NOWHERE;
    }
    for (int place = 0; place < system->target_count; place++) {
        name_target(grapher, place_at(grapher, place), &system->targets[numbers[place]]);
    }
}

/* Sets each call's value to its edge. */
static void make_edges(const struct grapher *grapher, const int *numbers) {
    struct system *system = grapher->system;
    system->edges = ARENA_NEW(system->arena, struct edge, pairs_count(&grapher->calls));
    for (int from = 0; from < system->target_count; from++) {
        int place = g_array_index(grapher->finished, int, system->target_count - 1 - from);
        for (int to = 0; to < system->target_count; to++) {
            struct pair *call = pairs_find(&grapher->calls, place, to);
            if (call) {
                system->edges[system->edge_count] = (struct edge){from, .to = numbers[call->value]};
                call->value = system->edge_count++;
            }
        }
    }
}

static void renumber(const struct grapher *grapher, const int *numbers) {
    const struct system *system = grapher->system;
    struct recording *recording = grapher->recording;
    for (int i = 0; i < recording->attempt_count; i++) {
        struct seen_attempt *attempt = &recording->attempts[i];
        int from = recording->requests[attempt->request].route;
        attempt->edge = pairs_find(&grapher->calls, from, attempt->edge)->value;
    }
    /* A caller's request comes before its callee's. */
    for (int i = 0; i < recording->request_count; i++) {
        struct seen_request *request = &recording->requests[i];
        request->route = numbers[request->route];
        system->targets[request->route].users += request->from_user;
        if (request->caller != NOWHERE) {
            const struct seen_attempt *caller = &recording->attempts[request->caller];
            bool closes = system->edges[caller->edge].to != request->route;
            request->nested = closes || recording->requests[caller->request].nested;
            if (closes) {
                pairs_add(&recording->flaws, FLAW_CYCLE, request->service);
            }
        }
    }
}

struct started {
    sim_time start;
    int place;
};

static int compare_started(const void *left, const void *right) {
    const struct started *a = left;
    const struct started *b = right;
    return a->start != b->start ? ORDER(a->start, b->start) : a->place - b->place;
}

/* The first pass only counts. */
static void add_to(const struct system *system, struct places *places, int place, bool counting) {
    if (!counting && !places->items) {
        places->items = ARENA_NEW(system->arena, int, places->count);
        places->count = 0;
    }
    if (!counting) {
        places->items[places->count] = place;
    }
    places->count++;
}

static void list_places(const struct system *system, bool of_requests) {
    int count = of_requests ? system->recording->request_count : system->recording->attempt_count;
    struct started *order = memory_alloc((size_t)count, sizeof *order);
    for (int i = 0; i < count; i++) {
        order[i] = (struct started){
            of_requests ? system_request(system, i)->start : system_attempt(system, i)->start, i};
    }
    qsort(order, (size_t)count, sizeof *order, compare_started);
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < count; i++) {
            int place = order[i].place;
            if (of_requests) {
                struct target *route = &system->targets[system_request(system, place)->route];
                add_to(system, &route->seen, place, pass == 0);
                add_to(system, &system->services[route->service].requests, place, pass == 0);
                continue;
            }
            struct edge *edge = &system->edges[system_attempt(system, place)->edge];
            add_to(system, &edge->attempts, place, pass == 0);
            if (system->targets[edge->to].service == NOWHERE) {
                add_to(system, &system->targets[edge->to].seen, place, pass == 0);
            }
        }
    }
    free(order);
}

bool graph_find(struct system *system) {
    struct recording *recording = system->recording;
    if (pairs_count(&recording->services) > SYSTEM_MAX_SERVICES) {
        return false;
    }
    g_autoptr(GArray) places = routes_find(recording);
    g_autoptr(GArray) finished = g_array_new(false, false, sizeof(int));
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    struct grapher grapher = {
        system, recording, places, pairs_create(), .finished = finished, .names = names};
    for (int i = 0; i < recording->attempt_count; i++) {
        const struct seen_attempt *attempt = &recording->attempts[i];
        pairs_add(&grapher.calls, recording->requests[attempt->request].route, attempt->edge);
    }
    walk_all(&grapher);
    int *numbers = memory_alloc(places->len, sizeof *numbers);
    make_targets(&grapher, numbers);
    make_edges(&grapher, numbers);
    renumber(&grapher, numbers);
    list_places(system, true);
    list_places(system, false);
    free(numbers);
    pairs_release(&grapher.calls);
    return true;
}
