/* A subcommand of halfopen. Each lives in cli/command_NAME.c and is listed in main.c. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include <stdbool.h>
#include <stdint.h>

enum exit_status { EXIT_PASSED, EXIT_CHECK_MISSED, EXIT_BAD_INPUT, EXIT_SYSTEM_FAILED };

struct command {
    const char *name;
    const char *summary; /* one line, for `halfopen --help` */
    const char *help;    /* usage, options and an example; main prints it for --help and -h */
    enum exit_status (*run)(int argc, char **argv); /* argv[0] is the command's name */
};

/* Prints the complaint and where to find help. Returns EXIT_BAD_INPUT. */
enum exit_status command_misused(const char *command, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* For getopt_long's '?' and ':', with an option string that begins with a colon. */
enum exit_status command_bad_option(int found, char **argv);

/* Reads an option's whole number from `lowest` to `highest`, or complains and returns false. */
bool command_number(const char *command, const char *option, const char *text, int64_t lowest,
                    int64_t highest, int64_t *number);

#endif
