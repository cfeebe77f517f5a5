#include "models/client/upstream.h"

__attribute__((noinline)) struct upstream *upstream_open(struct run *run) {
    struct upstream *upstream = ARENA_NEW(&run->arena, struct upstream, 1);
    list_append(&run->upstreams, &upstream->link);
    return upstream;
}

struct upstream *upstream_of(struct run *run, struct host *caller, const struct component *callee) {
    if (!caller->upstreams) {
        caller->upstreams = ARENA_NEW(&run->arena, struct upstream *, run->scenario->thing_count);
    }
    struct upstream **upstream = &caller->upstreams[callee->stats->index];
    if (!*upstream) {
        *upstream = upstream_open(run);
    }
    return *upstream;
}

void upstreams_forget(struct run *run, struct host *caller) {
    for (int i = 0; caller->upstreams && i < run->scenario->thing_count; i++) {
        if (caller->upstreams[i] && caller->upstreams[i]->balancer.backend_set) {
            backend_set_close(run, caller->upstreams[i]->balancer.backend_set);
        }
        caller->upstreams[i] = NULL;
    }
}
