#include <string.h>

#include "cli/command.h"
#include "cli/policies_summary.h"
#include "lab/spec/caps.h"
#include "lab/stacks/config.h"

struct policy_listing {
    struct invocation *invocation;
    struct policy_request request;
    const struct stack *stack; /* or null */
    json_t *json;              /* or null */
    int printed;
};

static bool report_errors(struct invocation *invocation, const struct stack *stack,
                          const struct stack_finding *findings, int count) {
    bool any = false;
    for (int i = 0; i < count; i++) {
        const struct item *item = findings[i].item;
        if (findings[i].severity == FINDING_ERROR) {
            diagnostics_say(&invocation->diagnostics, item->file->path, MAX(item->line, 1),
                            item_path(item, stack->separator, &invocation->arena), "%s",
                            findings[i].message);
            any = true;
        }
    }
    return any;
}

static void list_config(struct policy_listing *listing, const struct config *config) {
    struct invocation *invocation = listing->invocation;
    if (report_errors(invocation, config->stack, config->findings, config->finding_count)) {
        return;
    }
    for (int i = 0; i < config->name_count; i++) {
        struct policy_request request = listing->request;
        request.name = config->names[i].name;
        request.route = config->names[i].route;
        struct stack_reading reading;
        bool sound = config_read(config, &request, &reading, &invocation->arena) &&
                     !report_errors(invocation, config->stack,
                                    (const struct stack_finding *)reading.findings->data,
                                    (int)reading.findings->len);
        if (sound && listing->json) {
            json_array_append_new(listing->json, policy_to_json(&reading));
        } else if (sound) {
            terminal_say(&invocation->terminal, TONE_PLAIN, listing->printed++ ? "\n" : "");
            policy_print(&reading, &invocation->terminal);
        }
        reading_end(&reading);
    }
}

/* As application-prod.yml does application.yml, or appsettings.Staging.json appsettings.json. */
static bool refines(const char *name, const char *first) {
    const char *dot = strrchr(first, '.');
    size_t stem = dot ? (size_t)(dot - first) : strlen(first);
    return !strncmp(name, first, stem) && (name[stem] == '-' || name[stem] == '.');
}

/* Takes the files that make one whole with files[0] out of the `count`, and lists their names. */
static void list_group(struct policy_listing *listing, const struct config_file **files,
                       const struct stack **stacks, int count) {
    struct arena *arena = &listing->invocation->arena;
    const struct config_file **group = ARENA_NEW(arena, const struct config_file *, count);
    const struct stack *stack = stacks[0];
    int size = 0;
    for (int i = 0; i < count; i++) {
        bool joins = files[i] && (i == 0 || (stack && stack->spread && stacks[i] == stack) ||
                                  (refines(files[i]->name, group[0]->name) &&
                                   (!stack || !stacks[i] || stacks[i] == stack)));
        if (joins) {
            group[size++] = files[i];
            files[i] = NULL;
        }
    }
    struct config config = config_of_files(group, size, listing->stack, &listing->request, arena);
    if (config.name_count > MAX_POLICY_NAMES) {
        diagnostics_say(&listing->invocation->diagnostics, group[0]->path, 1, NULL,
                        "there are too many names and routes to list; the limit is %d, though an "
                        "experiment can take any of them",
                        MAX_POLICY_NAMES);
    } else if (config.name_count) {
        list_config(listing, &config);
    } else {
        diagnostics_say(&listing->invocation->diagnostics, group[0]->path, 1, NULL, "%s",
                        config_holds_nothing);
    }
}

static const struct node *env_of(struct invocation *invocation) {
    struct arena *arena = &invocation->arena;
    const struct node *env = node_of(arena, NODE_MAP, NULL, 0);
    for (int i = 0; i < invocation->option_count; i++) {
        const char *text = invocation->options[i].value;
        const char *sign = strchr(text, '=');
        if (strcmp(invocation->options[i].name, "env") != 0) {
            continue;
        }
        if (!sign || !g_utf8_validate(text, -1, NULL)) {
            command_misused(invocation, "--env takes NAME=VALUE");
            break;
        }
        struct entry entry = {arena_printf(arena, "%.*s", (int)(sign - text), text),
                              .value = node_scalar(arena, sign + 1)};
        env = node_with(arena, env, -1, entry);
    }
    return env;
}

static bool run(struct invocation *invocation) {
    struct arena *arena = &invocation->arena;
    struct policy_listing listing = {invocation,
                                     {.folder = ".",
                                      .profile = option_text(invocation, "profile", NULL),
                                      .version = option_text(invocation, "version", NULL),
                                      .port = option_text(invocation, "port", NULL),
                                      .env = env_of(invocation)},
                                     .printed = 0};
    const char *hint = NULL;
    const char *stack = option_text(invocation, "stack", NULL);
    listing.stack = stack ? stack_named(stack, &hint, arena) : NULL;
    if (hint) {
        command_misused(invocation, "unknown stack '%s'; %s", stack, hint);
    }
    if (command_failed(invocation)) {
        return false;
    }
    int count = invocation->argument_count;
    const struct config_file **files = ARENA_NEW(arena, const struct config_file *, count);
    const struct stack **stacks = ARENA_NEW(arena, const struct stack *, count);
    for (int i = 0; i < count; i++) {
        files[i] = config_file_read(".", invocation->arguments[i], arena, &invocation->diagnostics);
        stacks[i] =
            files[i] ? config_of_files(&files[i], 1, listing.stack, &listing.request, arena).stack
                     : NULL;
    }
    json_auto_t *json = option_given(invocation, "json") ? json_array() : NULL;
    listing.json = json;
    for (int i = 0; i < count; i++) {
        if (files[i]) {
            list_group(&listing, files + i, stacks + i, count - i);
        }
    }
    if (json) {
        json_dumpf(json, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
        putchar('\n');
    }
    return true;
}

const struct command command_policies = {
    .name = "policies",
    .summary = "List the policies in a service's configuration, and their traps",
    .help =
        "Usage: halfopen policies FILE... [OPTION]...\n"
        "\n"
        "Lists every name that `policy` can take from the files, with its values in force, its\n"
        "attempts, its longest wait and its traps. Reads resilience4j in Spring Boot, .NET's\n"
        "standard handlers, gRPC service configs, Envoy, Istio, and Laravel's queues as JSON.\n"
        "\n"
        "Options:\n"
        "  --profile NAME     Spring's active profiles, or the environment of .NET or Horizon\n"
        "  --version NUMBER   The version of resilience4j (default: 2)\n"
        "  --env NAME=VALUE   A value for one of Spring's ${NAME} placeholders\n"
        "  --port NUMBER      The port whose portLevelSettings apply in Istio\n"
        "  --stack NAME       resilience4j, dotnet, grpc, envoy, istio or laravel (default: by\n"
        "                     the content)\n"
        "  --json             Print the same as JSON\n"
        "\n"
        "Exit status: 0 the files were read, 2 one is bad, or its stack would refuse it.\n"
        "\n"
        "Example:\n"
        "  halfopen policies src/main/resources/application.yml --profile prod\n",
    .fewest_arguments = 1,
    .most_arguments = MAX_POLICY_FILES,
    .arguments_hint = "name from 1 to 100 configuration files",
    .run = run,
};
