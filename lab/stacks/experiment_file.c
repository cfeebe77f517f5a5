#include "lab/stacks/experiment_file.h"

#include <string.h>

#include "lab/spec/suggest.h"
#include "lab/stacks/config.h"

static void fail_name(const struct place *place, const struct config *config,
                      const struct policy_request *request) {
    struct arena *arena = place->reader->arena;
    struct suggestion suggestion = {.word = request->name};
    bool known = false;
    for (int i = 0; i < config->name_count; i++) {
        known |= !strcmp(config->names[i].name, request->name);
        if (!config->names[i].route) {
            suggestion_offer(&suggestion, config->names[i].name);
        }
    }
    struct place at =
        place_of_entry(place, node_find(place->node, known && request->route ? "route" : "name"));
    if (known && request->route) {
        place_fail(&at, "no route %s leads to %s; halfopen policies lists those that do",
                   request->route, request->name);
    } else {
        place_fail(&at, "%s has no %s named %s; %s", request->files[0], config->stack->names,
                   request->name, suggestion_hint(&suggestion, "it has none at all", arena));
    }
}

/* A key that means nothing to the stack must not seem to have chosen something. */
static bool keys_fit(const struct place *place, const struct stack *stack) {
    static const char *const keys[] = {"profile", "version", "env", "route", "port"};
    bool fit = true;
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        if (!node_is_nothing(node_get(place->node, keys[i])) && !strstr(stack->options, keys[i])) {
            struct place at = place_of_entry(place, node_find(place->node, keys[i]));
            place_fail(&at, "means nothing to %s; delete it", stack->title);
            fit = false;
        }
    }
    return fit;
}

static const struct node *read_policy(const struct place *place,
                                      const struct policy_request *request) {
    LOCAL_ARENA(scratch);
    const struct node *record = NULL;
    struct config config = config_open(place, request, &scratch);
    if (config.stack && keys_fit(place, config.stack)) {
        struct stack_reading reading;
        bool found = config_read(&config, request, &reading, &scratch);
        record = config_record(place, &reading, &scratch);
        if (record && !found) {
            fail_name(place, &config, request);
        }
        record = record && found ? node_copy(record, place->reader->arena) : NULL;
    }
    return record;
}

struct experiment *experiment_load(const char *file, struct override_list overrides,
                                   struct diagnostics *diagnostics) {
    return experiment_read_file(file, overrides, read_policy, diagnostics);
}
