#include "models/traffic/users.h"

#include "models/client/call.h"

enum user_draw { DRAW_THINK, DRAW_NEXT_REQUEST };

struct user {
    struct scope scope;
    struct context context;
    struct users *users;
    bool thinking; /* which is not counted, and so keeps no run going */
};

void users_init(struct users *users, struct component *flow) {
    *users = (struct users){
        .host = {.pool = NO_THING, .worker = -1, .workers = 1},
        .call = {.key = ~flow->key,
                 .target = flow,
                 .cause = cause_of(CAUSE_ANSWER, flow->stats->index, NO_THING, 0),
                 .breaker = flow->thing->policy.breaker,
                 .options = flow->thing->policy.options},
    };
    users->call.is_ungated = call_is_ungated(&users->call);
}

static void release(struct run *run, struct scope *scope, enum cancellation why) {
    (void)why;
    if (!SCOPE_AS(struct user, scope)->thinking) {
        origin_end(&run->recorder, &scope->context->origin);
    }
}

static struct user *open_user(struct run *run, struct users *users, uint64_t key) {
    static const struct scope_kind kind = {sizeof(struct user), .release = release};
    struct user *user = scope_open_root(run, &kind);
    context_init(&user->context, key, false);
    user->scope.context = &user->context;
    user->context.host = &users->host;
    user->users = users;
    return user;
}

static void send(struct run *run, struct user *user, scope_handler *answered) {
    const struct users *users = user->users;
    user->thinking = false;
    origin_begin(&run->recorder, &user->context.origin, users->call.target->stats, users->requests);
    user->context.origin.user_attempt = ORIGIN_IS_USER;
    call_start(run, &user->scope, &users->call, user->context.user_key, answered);
}

static void leave(struct run *run, struct scope *scope, const struct result *result) {
    (void)result;
    origin_end(&run->recorder, &scope->context->origin);
    scope_close(scope);
}

__attribute__((noinline)) void users_send_one(struct run *run, struct users *users, uint64_t key) {
    send(run, open_user(run, users, key), leave);
}

static event_handler send_again;

static void think(struct run *run, struct user *user) {
    sim_time length = distribution_draw(&user->users->think, user->context.user_key, DRAW_THINK);
    user->thinking = true;
    user->context.origin = (struct origin){.at = user->users->call.target->stats};
    scope_wait(run, &user->scope, time_max(length, 1), send_again);
}

static void think_again(struct run *run, struct scope *scope, const struct result *result) {
    (void)result;
    struct user *user = SCOPE_AS(struct user, scope);
    origin_end(&run->recorder, &user->context.origin);
    user->context.user_key = random_bits(user->context.user_key, DRAW_NEXT_REQUEST);
    think(run, user);
}

static void send_again(struct run *run, struct event *event) {
    struct user *user = SCOPE_AS(struct user, event);
    user->users->requests++;
    send(run, user, think_again);
}

void users_start(struct run *run, struct users *users) {
    const struct component *flow = users->call.target;
    users->think = run_distribution(run, &flow->thing->flow.think);
    for (int i = 0; i < flow->thing->flow.users; i++) {
        think(run, open_user(run, users, random_bits(flow->key, (uint64_t)i)));
    }
}
