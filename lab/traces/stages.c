#include "lab/traces/stages.h"

#include "lab/traces/incidents.h"

enum { MOST_PASSAGES = 20000, REACH = 32 /* calls back, among which an overlap is looked for */ };

struct stager {
    const struct system *system;
    const struct fitted_service *service;
    struct stages *stages;
    struct arena *arena;
    int first_edge;
    int *numbers; /* for the route's edges from the first: their own numbers, or NOWHERE */
    int groups[STAGE_EDGES]; /* of edges that run together: the lowest of them, or NOWHERE */
};

struct call_row {
    const struct seen_request *request;
    int count;
    struct whole_call *calls;
};

static void number_edges(struct stager *stager, int route) {
    const struct system *system = stager->system;
    int first = 0;
    while (first < system->edge_count && system->edges[first].from != route) {
        first++;
    }
    int count = 0;
    while (first + count < system->edge_count && system->edges[first + count].from == route) {
        count++;
    }
    stager->first_edge = first;
    stager->numbers = ARENA_NEW(stager->arena, int, count);
    const struct edge *edges = system->edges + first;
    for (int i = 0; i < count; i++) {
        int rank = 0;
        for (int j = 0; j < count; j++) {
            int more = edges[j].attempts.count - edges[i].attempts.count;
            rank += more > 0 || (more == 0 && j < i);
        }
        stager->numbers[i] = rank < STAGE_EDGES ? rank : NOWHERE;
        if (rank < STAGE_EDGES) {
            stager->stages->edges[rank] = first + i;
        }
    }
    stager->stages->edge_count = MIN(count, STAGE_EDGES);
}

/* The time of an attempt that was neither at its callee nor waiting for it: the way there and
 * back. A flow has no network, so this counts as the caller's work. */
static sim_time way_of(const struct system *system, const struct seen_attempt *attempt) {
    const struct target *target = &system->targets[system->edges[attempt->edge].to];
    if (attempt->callee == NOWHERE || attempt->outcome == CALL_TIMEOUT ||
        target->service == NOWHERE) {
        return 0;
    }
    const struct seen_request *callee = system_request(system, attempt->callee);
    sim_time wait = system->services[target->service].waits_outside ? callee->wait : 0;
    return time_max(-2 * SPAN_PRECISION, attempt_length(attempt) - request_length(callee) - wait);
}

static struct call_row calls_of(const struct stager *stager, const struct seen_request *request) {
    const struct system *system = stager->system;
    struct call_row row = {request, 0,
                           ARENA_NEW(stager->arena, struct whole_call, request->attempt_count)};
    for (int i = 0; i < request->attempt_count; i++) {
        const struct seen_attempt *first = &request_attempts(system->recording, request)[i];
        int number = stager->numbers[first->edge - stager->first_edge];
        if (number == NOWHERE) {
            pairs_add(&system->recording->flaws, FLAW_STRAY, request->service);
        }
        if (first->is_retry || number == NOWHERE) {
            continue;
        }
        const struct seen_attempt *last = first;
        while (last->retry != NOWHERE) {
            last = system_attempt(system, last->retry);
        }
        bool detached = system->edges[first->edge].detached;
        row.calls[row.count++] = (struct whole_call){
            first->start, detached ? first->start : last->end - way_of(system, last), number,
            last->outcome != CALL_OK && !detached};
    }
    return row;
}

/* `a` began first. Calls in a row can seem to overlap a little. */
static bool overlap(const struct whole_call *a, const struct whole_call *b) {
    sim_time shorter = time_min(a->end - a->start, b->end - b->start);
    return time_min(a->end, b->end) - b->start > time_max(SPAN_PRECISION, shorter / 10) ||
           (a->end - b->start > 4 * SPAN_PRECISION && a->end > b->end && shorter > 0);
}

static void relate(struct stages *stages, struct call_row row) {
    uint64_t together[STAGE_EDGES] = {0};
    uint64_t overlapping[STAGE_EDGES] = {0};
    for (int i = 0; i < row.count; i++) {
        const struct whole_call *b = &row.calls[i];
        for (int j = i - 1; j >= MAX(0, i - REACH); j--) {
            const struct whole_call *a = &row.calls[j];
            uint64_t bit = UINT64_C(1) << MAX(a->edge, b->edge);
            int low = MIN(a->edge, b->edge);
            if (!(together[low] & bit) && !overlap(a, b)) {
                stages->relations[a->edge][b->edge].after++;
                stages->relations[a->edge][b->edge].gap += (double)(b->start - a->end);
            }
            together[low] |= bit;
            overlapping[low] |= overlap(a, b) ? bit : 0;
        }
    }
    for (int a = 0; a < stages->edge_count; a++) {
        for (int b = a; b < stages->edge_count && together[a]; b++) {
            stages->relations[a][b].together += (int)(together[a] >> b & 1);
            stages->relations[a][b].overlapping += (int)(overlapping[a] >> b & 1);
        }
    }
}

bool stages_run_together(const struct stages *stages, int a, int b) {
    const struct relation *relation = &stages->relations[MIN(a, b)][MAX(a, b)];
    return relation->overlapping > 0 && 5 * relation->overlapping >= relation->together;
}

static void group_edges(struct stager *stager) {
    int count = stager->stages->edge_count;
    int *groups = stager->groups;
    for (int i = 0; i < count; i++) {
        groups[i] = NOWHERE;
    }
    for (int a = 0; a < count; a++) {
        for (int b = a; b < count; b++) {
            if (!stages_run_together(stager->stages, a, b)) {
                continue;
            }
            groups[a] = groups[a] == NOWHERE ? a : groups[a];
            groups[b] = groups[b] == NOWHERE ? b : groups[b];
            int low = MIN(groups[a], groups[b]);
            int high = MAX(groups[a], groups[b]);
            for (int i = 0; i < count; i++) {
                groups[i] = groups[i] == high ? low : groups[i];
            }
        }
    }
}

/* A call that is too quick to overlap the others of its group, or that follows one of them in a
 * branch, belongs with them too. */
static bool joins(const struct stager *stager, const struct call_stage *stage,
                  const struct whole_call *call) {
    int group = stager->groups[call->edge];
    if (group == NOWHERE || stager->groups[stage->calls[0].edge] != group) {
        return false;
    }
    bool is_new = true;
    bool has_partner = false;
    for (int i = stage->call_count - 1; i >= 0 && (is_new || i >= stage->call_count - REACH); i--) {
        if (overlap(&stage->calls[i], call)) {
            return true;
        }
        is_new &= stage->calls[i].edge != call->edge;
        has_partner |= stages_run_together(stager->stages, stage->calls[i].edge, call->edge);
    }
    return is_new && has_partner;
}

/* A lone call of a group stands for the group, unless its edge runs with others elsewhere in the
 * request. */
static void set_kinds(const struct stager *stager, struct call_stage *stages, int count) {
    uint64_t accompanied = 0;
    for (int i = 0; i < count; i++) {
        for (int j = 0; j < stages[i].call_count && stages[i].call_count > 1; j++) {
            accompanied |= UINT64_C(1) << stages[i].calls[j].edge;
        }
    }
    for (int i = 0; i < count; i++) {
        int edge = stages[i].calls[0].edge;
        bool alone = stager->groups[edge] == NOWHERE ||
                     (stages[i].call_count == 1 && accompanied >> edge & 1);
        stages[i].kind = alone ? edge : KIND_PARALLEL + stager->groups[edge];
    }
}

static struct seen_passage passage_of(const struct stager *stager, struct call_row row) {
    const struct seen_request *request = row.request;
    struct call_stage *stages = ARENA_NEW(stager->arena, struct call_stage, row.count + 1);
    int count = 0;
    bool fatal = false; /* whether the last stage had a failure that ends a request */
    for (int i = 0; i < row.count; i++) {
        const struct whole_call *call = &row.calls[i];
        if (count == 0 || !joins(stager, &stages[count - 1], call)) {
            stages[count++] = (struct call_stage){call->start, call->end, .calls = call};
            fatal = false;
        }
        struct call_stage *stage = &stages[count - 1];
        stage->call_count++;
        stage->end = time_max(stage->end, call->end);
        stage->failed |= call->failed;
        stage->left = !request->cut && stage->end > request->end + 2 * SPAN_PRECISION;
        fatal |= call->failed && !stager->system->edges[stager->stages->edges[call->edge]].optional;
    }
    set_kinds(stager, stages, count);
    bool failed = request->outcome == CALL_ERROR && !request->cut;
    if (failed && !fatal) {
        stages[count++] = (struct call_stage){request->end, request->end, .kind = KIND_FAILURE};
    }
    return (struct seen_passage){
        .start = request->start + (stager->service->waits_outside ? 0 : request->wait),
        .end = request->end,
        .stage_count = count,
        .stages = stages,
        .died = failed || (fatal && (request->cut || request->outcome != CALL_OK)),
        .end_unknown = request->cut,
    };
}

/* Whether it shows the route as it is in health, and not as a fault or a breaker bends it. */
static bool is_typical(const struct stager *stager, const struct seen_request *request) {
    const struct system *system = stager->system;
    for (int i = 0; i < stager->stages->edge_count; i++) {
        const struct target *callee = &system->targets[system->edges[stager->stages->edges[i]].to];
        if (callee->cooldown &&
            (incidents_cover(system, request->end, 1) ||
             incidents_cover(system, request->start - 2 * callee->cooldown, 1))) {
            return false;
        }
    }
    return !request->nested && !faults_at(stager->service->faults, request->start, 1);
}

struct stages *stages_of(const struct system *system, int route, struct arena *arena) {
    const struct target *target = &system->targets[route];
    struct stages *stages = ARENA_NEW(arena, struct stages, 1);
    struct stager stager = {system, &system->services[target->service], stages, .arena = arena};
    number_edges(&stager, route);
    int stride = target->seen.count / MOST_PASSAGES + 1;
    struct call_row *rows = ARENA_NEW(arena, struct call_row, target->seen.count / stride + 1);
    for (int pass = 0; pass < 2 && stages->passage_count == 0; pass++) {
        for (int i = 0; i < target->seen.count; i += stride) {
            const struct seen_request *request = system_request(system, target->seen.items[i]);
            if (pass == 1 || is_typical(&stager, request)) {
                rows[stages->passage_count] = calls_of(&stager, request);
                relate(stages, rows[stages->passage_count++]);
            }
        }
    }
    group_edges(&stager);
    stages->passages = ARENA_NEW(arena, struct seen_passage, stages->passage_count);
    for (int i = 0; i < stages->passage_count; i++) {
        stages->passages[i] = passage_of(&stager, rows[i]);
    }
    return stages;
}
