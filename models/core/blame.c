#include "models/core/blame.h"

static struct scope *oldest_child(const struct scope *scope) {
    return scope_has_children(scope) ? scope_oldest_child(scope) : NULL;
}

static cause_id either(cause_id first, cause_id second) {
    return first ? first : second;
}

static cause_id own_wait(const struct scope *scope) {
    return scope->kind->awaits ? scope->kind->awaits(scope) : 0;
}

cause_id scope_awaits(const struct scope *scope) {
    cause_id cause = scope->context->origin.trail.present;
    for (; scope; scope = oldest_child(scope)) {
        cause_id entered = scope_is_root(scope) ? scope->context->origin.trail.present : 0;
        cause = either(own_wait(scope), either(entered, cause));
    }
    return cause;
}

cause_id scope_blame(struct scope *scope, sim_time now) {
    struct trail *trail = &scope->context->origin.trail;
    struct scope *below = scope;
    for (; below && below->context == scope->context; below = oldest_child(below)) {
        trail->root = either(own_wait(below), trail->root);
    }
    if (below) {
        scope_blame(below, now);
        trail->root = either(trail_slowest(&below->context->origin.trail, now), trail->root);
    }
    return trail->root;
}

void scope_blame_all(struct scope *scope, sim_time now) {
    if (scope->context && scope_is_root(scope)) {
        scope_blame(scope, now);
    }
    for (struct link *link = scope->children.next; link != &scope->children; link = link->next) {
        scope_blame_all(CONTAINER_OF(link, struct scope, sibling), now);
    }
}

int scope_abandoned_at(const struct scope *scope) {
    while (scope->parent) {
        scope = scope->parent;
    }
    bool abandoned = scope->kind->goes_on && scope->context;
    return abandoned ? scope->context->origin.at->index : NO_THING;
}
