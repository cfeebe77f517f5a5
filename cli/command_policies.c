#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <string.h>

#include "cli/command.h"
#include "cli/table_text.h"
#include "cli/terminal.h"
#include "lab/spec/caps.h"
#include "lab/spec/node_text.h"
#include "lab/stacks/config.h"
#include "lab/stacks/reading.h"
#include "lab/stacks/schedule.h"

enum { LONGEST_REPEATED = 32 };

static const char *const severity_names[] = {"note", "trap", "not simulated", "error"};

/* The settings, and then the values that no key of an experiment takes as they are. */
static GArray *rows_of(const struct stack_reading *reading) {
    GArray *rows = g_array_new(false, false, sizeof(struct setting));
    g_array_append_vals(rows, reading->settings, reading->setting_count);
    for (int i = 0; i < reading->value_count; i++) {
        const struct value *value = reading->values[i];
        bool shown = false;
        for (int j = 0; j < reading->setting_count; j++) {
            const struct value *from = reading->settings[j].from;
            shown |= from && from->home == value->home;
        }
        if (!shown && value->text && (value->item || value->field->flags & FIELD_LISTED)) {
            g_array_append_val(rows, ((struct setting){.from = value}));
        }
    }
    return rows;
}

static const char *own_name(const struct value *value) {
    const struct item *item = value->item ? value->item : value->home;
    return strcmp(item->key, "value") != 0 ? item->key : item->parent->key;
}

static const char *value_text(const struct node *node, struct arena *arena) {
    return node->text ? node->text : node_to_line(node, arena);
}

/* The stack's own value is repeated only where it reads differently, and is short. */
static const char *source_text(const struct setting *row, struct arena *arena) {
    const struct value *from = row->from;
    if (!from) {
        return "";
    }
    enum form form = from->field->form;
    bool differs = row->key && from->text && strlen(from->text) <= LONGEST_REPEATED &&
                   form != FORM_TIME && form != FORM_PERCENT && !node_is(row->node, from->text);
    const char *where = from->item
                            ? arena_printf(arena, "%s:%d", from->item->file->name, from->item->line)
                            : "default";
    bool renamed = row->key && !g_str_has_suffix(row->key, from->field->name) &&
                   !g_str_has_prefix(row->key, "breaker.");
    return arena_printf(arena, "%s%s%s%s%s", where, renamed || differs ? " " : "",
                        renamed || differs ? own_name(from) : "", differs ? ": " : "",
                        differs ? from->text : "");
}

static void print_values(const struct stack_reading *reading, const struct terminal *terminal) {
    struct arena *arena = reading->arena;
    struct table *table = table_create(arena, "", "", NULL);
    g_autoptr(GArray) rows = rows_of(reading);
    bool retries = schedule_of(reading).attempts != 1;
    for (unsigned i = 0; i < rows->len; i++) {
        const struct setting *row = &g_array_index(rows, struct setting, i);
        const struct value *from = row->from;
        if (row->key && !retries && g_str_has_prefix(row->key, "retry.") &&
            strcmp(row->key, "retry.attempts") != 0) {
            continue;
        }
        enum tone tone = from && from->item ? TONE_PLAIN : TONE_FAINT;
        table_cell(table, tone,
                   row->key ? arena_printf(arena, "%s: %s", row->key, value_text(row->node, arena))
                   : from   ? arena_printf(arena, "(%s: %s)", own_name(from), from->text)
                            : "");
        table_cell(table, tone, source_text(row, arena));
    }
    table_print(table, terminal);
}

static const char *time_text(double seconds, struct arena *arena) {
    return format_quantity((struct quantity){QUANTITY_TIME, seconds}, 4, arena);
}

static const char *waits_text(const struct schedule *schedule, struct arena *arena) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < schedule->listed; i++) {
        g_string_append_printf(text, "%s%s", i ? ", then " : "",
                               time_text(schedule->shortest[i], arena));
        if (schedule->longest[i] > schedule->shortest[i]) {
            g_string_append_printf(text, " to %s", time_text(schedule->longest[i], arena));
        }
    }
    bool more = schedule->attempts != schedule->listed + 1;
    return arena_printf(arena, "%s%s", text->str, more ? ", and so on" : "");
}

static void print_schedule(const struct stack_reading *reading, const struct terminal *terminal) {
    struct arena *arena = reading->arena;
    struct schedule schedule = schedule_of(reading);
    if (schedule.attempts < 0) {
        return;
    }
    g_autoptr(GString) text = g_string_new("Attempts: ");
    g_string_append_printf(text, schedule.attempts ? "%" PRId64 : "unlimited", schedule.attempts);
    if (!isinf(schedule.timeout)) {
        g_string_append_printf(text, ", of up to %s", time_text(schedule.timeout, arena));
    }
    if (schedule.listed) {
        g_string_append_printf(
            text, schedule.hedged ? ", side by side, the next sent after %s" : ", with waits of %s",
            waits_text(&schedule, arena));
    }
    if (schedule.reached < schedule.attempts && !isinf(schedule.timeout)) {
        g_string_append_printf(
            text, ". If each takes that long, the total timeout leaves room for only %" PRId64,
            schedule.reached);
    }
    terminal_wrap(terminal, TONE_PLAIN, 2, g_string_append_c(text, '.')->str);
    terminal_wrap(terminal, TONE_STRONG, 2,
                  arena_printf(arena, "Longest wait: %s.",
                               isinf(schedule.longest_in_all)
                                   ? "no limit"
                                   : time_text(schedule.longest_in_all, arena)));
}

/* Errors are left to the caller. */
static void policy_print(const struct stack_reading *reading, const struct terminal *terminal) {
    const struct policy_request *request = reading->request;
    terminal_say(terminal, TONE_STRONG, "%s", request->name);
    terminal_say(terminal, TONE_FAINT, " (%s%s%s)\n", reading->stack->title,
                 request->route ? ", route: " : "", request->route ? request->route : "");
    print_values(reading, terminal);
    print_schedule(reading, terminal);
    for (enum severity severity = FINDING_ERROR; severity-- > 0;) {
        for (int i = 0; i < reading->finding_count; i++) {
            const struct stack_finding *finding = &reading->findings[i];
            const char *text = finding->severity == severity ? finding_text(reading, i) : NULL;
            if (text) {
                terminal_wrap(
                    terminal, severity == FINDING_NOTE ? TONE_FAINT : TONE_DOUBTFUL, 2,
                    arena_printf(reading->arena, "%s: %s", severity_names[severity], text));
            }
        }
    }
}

static json_t *seconds_json(double seconds) {
    return isinf(seconds) ? json_null() : json_real(seconds);
}

static json_t *schedule_json(const struct stack_reading *reading) {
    struct schedule schedule = schedule_of(reading);
    json_t *waits = json_array();
    for (int i = 0; i < schedule.listed; i++) {
        json_array_append_new(waits, json_pack("[o, o]", seconds_json(schedule.shortest[i]),
                                               seconds_json(schedule.longest[i])));
    }
    return json_pack("{s:o, s:o, s:o}", "attempts",
                     schedule.attempts > 0 ? json_integer(schedule.attempts) : json_null(), "waits",
                     waits, "longest_wait", seconds_json(schedule.longest_in_all));
}

static json_t *policy_to_json(const struct stack_reading *reading) {
    json_t *settings = json_object();
    json_t *own = json_object();
    json_t *findings = json_array();
    g_autoptr(GArray) rows = rows_of(reading);
    for (unsigned i = 0; i < rows->len; i++) {
        const struct setting *row = &g_array_index(rows, struct setting, i);
        json_t *value = row->key ? node_to_json(row->node) : json_string(row->from->text);
        json_object_set_new(
            row->key ? settings : own, row->key ? row->key : row->from->field->name,
            json_pack("{s:o, s:s}", "value", value, "from", setting_source(reading, row)));
    }
    for (int i = 0; i < reading->finding_count; i++) {
        const struct stack_finding *finding = &reading->findings[i];
        json_array_append_new(
            findings,
            json_pack("{s:s, s:s, s:i, s:s, s:s}", "kind", severity_names[finding->severity],
                      "file", finding->item->file->name, "line", finding->item->line, "setting",
                      item_path(finding->item, reading->stack->separator, reading->arena),
                      "message", finding->message));
    }
    return json_pack("{s:s, s:s*, s:s, s:o, s:o, s:o, s:o}", "name", reading->request->name,
                     "route", reading->request->route, "stack", reading->stack->name, "settings",
                     settings, "others", own, "schedule", schedule_json(reading), "findings",
                     findings);
}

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
        bool sound =
            config_read(config, &request, &reading, &invocation->arena) &&
            !report_errors(invocation, config->stack, reading.findings, reading.finding_count);
        if (sound && listing->json) {
            json_array_append_new(listing->json, policy_to_json(&reading));
        } else if (sound) {
            terminal_say(&invocation->terminal, TONE_PLAIN, listing->printed++ ? "\n" : "");
            policy_print(&reading, &invocation->terminal);
        }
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
    const struct node *env = &empty_map;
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
