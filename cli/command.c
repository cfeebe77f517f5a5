#include "cli/command.h"

#include <getopt.h>
#include <glib.h>
#include <inttypes.h>
#include <stdio.h>

enum exit_status command_misused(const char *command, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *complaint = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fprintf(stderr, "halfopen %s: %s\nSee `halfopen %s --help`.\n", command, complaint, command);
    g_free(complaint);
    return EXIT_BAD_INPUT;
}

enum exit_status command_bad_option(int found, char **argv) {
    const char *word = argv[optind - 1];
    if (found == ':') {
        return command_misused(argv[0], "%s needs a value", word);
    }
    if (optopt && !g_str_has_prefix(word, "--")) {
        return command_misused(argv[0], "unknown option -%c", optopt);
    }
    return command_misused(argv[0], "unknown option %s", word);
}

bool command_number(const char *command, const char *option, const char *text, int64_t lowest,
                    int64_t highest, int64_t *number) {
    gint64 read = 0;
    if (!g_ascii_string_to_signed(text, 10, lowest, highest, &read, NULL)) {
        command_misused(command,
                        "%s takes a whole number from %" PRId64 " to %" PRId64 ", not '%s'", option,
                        lowest, highest, text);
        return false;
    }
    *number = read;
    return true;
}
