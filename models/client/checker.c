#include "models/client/checker.h"

#include "models/server/flow.h"

/* A check that takes time: it hangs, or it is a request. */
struct pending_check {
    struct scope scope; /* its timer is the timeout */
    struct context context;
    struct checker *checker; /* null once nobody wants the result */
    bool passed;
};

static const struct health_check *settings_of(const struct checker *checker) {
    return checker->server->cluster->capacity.health_check;
}

static void conclude(struct run *run, struct checker *checker, bool passed) {
    checker->check = NULL;
    event_queue_set(&run->queue, &checker->next_check, run_now(run) + settings_of(checker)->every);
    if (health_note(&checker->health, settings_of(checker), passed)) {
        checker->changed(run, checker);
    }
}

/* Every check ends by being cancelled, as one that hangs is by its server going down. */
static void release(struct run *run, struct scope *scope, enum cancellation why) {
    struct pending_check *check = SCOPE_AS(struct pending_check, scope);
    origin_end(&run->recorder, &check->context.origin);
    if (check->checker && why != CANCEL_RUN_END) {
        conclude(run, check->checker, check->passed);
    }
}

static void end_check(struct run *run, struct event *event) {
    scope_cancel(run, SCOPE_AS(struct scope, event), CANCEL_TIMEOUT);
}

static void take_answer(struct run *run, struct scope *scope, const struct result *answer) {
    SCOPE_AS(struct pending_check, scope)->passed = !answer->failure;
    event_queue_cancel(&run->queue, &scope->event);
    scope_soon(run, scope, end_check);
}

static struct pending_check *open_check(struct run *run, struct checker *checker, struct stats *at,
                                        uint64_t key) {
    static const struct scope_kind kind = {sizeof(struct pending_check), .release = release};
    struct pending_check *check = scope_open_root(run, &kind);
    context_init(&check->context, key, false);
    origin_begin_uncounted(&run->recorder, &check->context.origin, at);
    check->scope.context = &check->context;
    check->checker = checker;
    check->passed = false;
    checker->check = check;
    scope_wait(run, &check->scope, settings_of(checker)->timeout, end_check);
    return check;
}

static void ask(struct run *run, struct event *event) {
    struct checker *checker = CONTAINER_OF(event, struct checker, next_check);
    struct server *server = checker->server;
    uint64_t key = random_bits(checker->key, checker->draws++);
    if (settings_of(checker)->calls_flow) {
        struct component *flow = &run->components[settings_of(checker)->flow];
        struct pending_check *check = open_check(run, checker, flow->stats, key);
        struct message message = {flow, key, false};
        flow_request_arrive(run, flow_request_open(run, &check->scope, take_answer, &message),
                            server);
        return;
    }
    unsigned failure = server_draw_failure(server, key);
    if (failure == FAILURE_TIMEOUT) {
        open_check(run, checker, server->cluster->stats, key)->context.host = &server->host;
    } else {
        conclude(run, checker, !failure);
    }
}

void checker_start(struct run *run, struct checker *checker) {
    double phase = random_unit(random_bits(checker->key, checker->draws++));
    checker->next_check.fire = ask;
    event_queue_set(&run->queue, &checker->next_check,
                    run_now(run) + time_round(phase * (double)settings_of(checker)->every));
}

void checker_stop(struct run *run, struct checker *checker) {
    if (checker->check) {
        checker->check->checker = NULL;
        checker->check = NULL;
    }
    event_queue_cancel(&run->queue, &checker->next_check);
    checker->health = (struct health){0};
}
