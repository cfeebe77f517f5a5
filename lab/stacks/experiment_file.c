#include "lab/stacks/experiment_file.h"

#include <string.h>

#include "lab/spec/arrays.h"
#include "lab/spec/node_text.h"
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

struct open_config {
    const char *key; /* its source, as text */
    struct config config;
};

/* Many things may take their policies from the same files, which are read once. */
struct open_configs {
    int count;
    struct open_config *items;
    struct arena *arena; /* also for the readings, since they add to a config's tree */
};

/* What config_open needs of it. The config may point into that, and outlives the request. */
static struct policy_request source_of(const struct policy_request *request, struct arena *arena) {
    const char **files = ARENA_NEW(arena, const char *, g_strv_length((char **)request->files) + 1);
    for (int i = 0; request->files[i]; i++) {
        files[i] = arena_string(arena, request->files[i]);
    }
    return (struct policy_request){
        arena_string(arena, request->folder), files, .stack = request->stack,
        .profile = request->profile ? arena_string(arena, request->profile) : NULL,
        .env = request->env ? node_copy(request->env, arena) : NULL};
}

static struct config find_config(struct open_configs *configs, const struct place *place,
                                 const struct policy_request *request) {
    struct policy_request source = source_of(request, configs->arena);
    g_autofree char *files = g_strjoinv("\n", (char **)source.files);
    const char *key =
        arena_printf(configs->arena, "%s\n%s\n%s\n%s\n%s", source.folder, files,
                     source.stack ? source.stack : "", source.profile ? source.profile : "",
                     source.env ? node_to_line(source.env, configs->arena) : "");
    const struct open_config *known = FIND_NAMED(configs->items, configs->count, key, key);
    struct config config = known ? known->config : config_open(place, &source, configs->arena);
    if (!known && config.stack) {
        APPEND(configs->arena, configs->items, configs->count, {key, config});
    }
    return config;
}

static const struct node *read_policy(void *context, const struct place *place,
                                      const struct policy_request *request) {
    struct open_configs *configs = context;
    const struct node *record = NULL;
    struct config config = find_config(configs, place, request);
    if (config.stack && keys_fit(place, config.stack)) {
        struct stack_reading reading;
        bool found = config_read(&config, request, &reading, configs->arena);
        record = config_record(place, &reading, configs->arena);
        if (record && !found) {
            fail_name(place, &config, request);
        }
        record = record && found ? node_copy(record, place->reader->arena) : NULL;
    }
    return record;
}

struct experiment *experiment_load(const char *file, struct override_list overrides,
                                   struct diagnostics *diagnostics) {
    LOCAL_ARENA(arena);
    struct open_configs configs = {.arena = &arena};
    return experiment_read_file(file, overrides, &(struct policy_reader){read_policy, &configs},
                                diagnostics);
}
