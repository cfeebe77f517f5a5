#include "cli/command.h"

#include <getopt.h>
#include <inttypes.h>
#include <string.h>

#include "lab/results/results.h"
#include "lab/spec/load.h"

enum { FIRST_OPTION = 256 };

bool command_misused(struct invocation *invocation, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *complaint = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    diagnostics_say(&invocation->diagnostics,
                    arena_printf(&invocation->arena, "halfopen %s", invocation->command->name), 0,
                    NULL, "%s", complaint);
    invocation->misused = true;
    return false;
}

static const struct option *options_in(const char *help, struct arena *arena) {
    g_auto(GStrv) lines = g_strsplit(help, "\n  --", -1);
    struct option *options = ARENA_NEW(arena, struct option, g_strv_length(lines));
    for (int i = 0; lines[i + 1]; i++) {
        const char *line = lines[i + 1];
        int length = (int)strcspn(line, " ");
        options[i] = (struct option){arena_printf(arena, "%.*s", length, line),
                                     line[length + 1] == ' ' ? no_argument : required_argument,
                                     NULL, FIRST_OPTION + i};
    }
    return options;
}

static bool read_command_line(struct invocation *invocation, int argc, char **argv) {
    const struct command *command = invocation->command;
    const struct option *known = options_in(command->help, &invocation->arena);
    invocation->options = ARENA_NEW(&invocation->arena, struct given_option, argc);
    for (int found; (found = getopt_long(argc, argv, ":", known, NULL)) != -1;) {
        const char *word = argv[optind - 1];
        if (found == ':') {
            return command_misused(invocation, "%s needs a value", word);
        }
        if (found < FIRST_OPTION) {
            return optopt && !g_str_has_prefix(word, "--")
                       ? command_misused(invocation, "unknown option -%c", optopt)
                       : command_misused(invocation, "unknown option %s", word);
        }
        invocation->options[invocation->option_count++] =
            (struct given_option){known[found - FIRST_OPTION].name, optarg ? optarg : ""};
    }
    invocation->arguments = argv + optind;
    int count = invocation->argument_count = argc - optind;
    return (count >= command->fewest_arguments && count <= command->most_arguments) ||
           command_misused(invocation, "%s", command->arguments_hint);
}

enum exit_status command_invoke(const struct command *command, int argc, char **argv) {
    struct invocation invocation = {
        command, .experiments = g_ptr_array_new_with_free_func((GDestroyNotify)experiment_free),
        .results = g_ptr_array_new_with_free_func((GDestroyNotify)results_free),
        .terminal = terminal_of(stdout)};
    bool passed = read_command_line(&invocation, argc, argv) && command->run(&invocation);
    enum exit_status status = invocation.diagnostics.system_failed ? EXIT_SYSTEM_FAILED
                              : command_failed(&invocation)        ? EXIT_BAD_INPUT
                              : passed                             ? EXIT_PASSED
                                                                   : EXIT_CHECK_MISSED;
    diagnostics_flush(&invocation.diagnostics, stderr);
    if (invocation.misused) {
        fprintf(stderr, "See `halfopen %s --help`.\n", command->name);
    }
    g_ptr_array_unref(invocation.results);
    g_ptr_array_unref(invocation.experiments);
    arena_release(&invocation.arena);
    return status;
}

struct results *command_keep(struct invocation *invocation, struct results *results) {
    g_ptr_array_add(invocation->results, results);
    return results;
}

const char *option_text(const struct invocation *invocation, const char *name,
                        const char *fallback) {
    for (int i = invocation->option_count; i-- > 0;) {
        if (strcmp(invocation->options[i].name, name) == 0) {
            return invocation->options[i].value;
        }
    }
    return fallback;
}

bool option_given(const struct invocation *invocation, const char *name) {
    return option_text(invocation, name, NULL) != NULL;
}

int64_t option_number(struct invocation *invocation, const char *name, int64_t lowest,
                      int64_t highest, int64_t fallback) {
    const char *text = option_text(invocation, name, NULL);
    gint64 number = fallback;
    if (text && !g_ascii_string_to_signed(text, 10, lowest, highest, &number, NULL)) {
        command_misused(invocation,
                        "--%s takes a whole number from %" PRId64 " to %" PRId64 ", not '%s'", name,
                        lowest, highest, text);
    }
    return number;
}
