/* A subcommand of halfopen. Each lives in cli/command_NAME.c and is listed in main.c. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "cli/terminal.h"
#include "lab/spec/diagnostics.h"

enum exit_status { EXIT_PASSED, EXIT_CHECK_MISSED, EXIT_BAD_INPUT, EXIT_SYSTEM_FAILED };

struct given_option {
    const char *name;  /* without its dashes */
    const char *value; /* empty for a switch */
};

/* One use of a command. */
struct invocation {
    const struct command *command;
    int argument_count, option_count;
    char *const *arguments;
    struct given_option *options; /* in the order given */
    /* Every error goes here. main prints them, and they decide the exit status. */
    struct diagnostics diagnostics;
    bool misused;
    struct terminal terminal;         /* the standard output */
    GPtrArray *experiments, *results; /* these and the arena last until the command has ended */
    struct arena arena;
};

struct command {
    const char *name;
    const char *summary; /* one line, for `halfopen --help` */
    /* Usage, options and an example. It is also the table of options: each line that begins
     * "  --name" declares one, which takes a value if a single space and a word follow. */
    const char *help;
    int fewest_arguments, most_arguments;
    const char *arguments_hint; /* the complaint about any other number */
    /* False if a check was missed. After an error, what it returns does not matter. */
    bool (*run)(struct invocation *invocation);
};

/* Reads the command line, of which argv[0] is the command's name, and runs the command. */
enum exit_status command_invoke(const struct command *command, int argc, char **argv);

static inline bool command_failed(const struct invocation *invocation) {
    return invocation->diagnostics.failed;
}

/* Adds them, which may be null, to the invocation's, and returns them. */
struct results *command_keep(struct invocation *invocation, struct results *results);

/* Adds an error that points to the help. Returns false. */
bool command_misused(struct invocation *invocation, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The last value that the option was given, or else the fallback. */
const char *option_text(const struct invocation *invocation, const char *name,
                        const char *fallback);
bool option_given(const struct invocation *invocation, const char *name);

/* The fallback too after a complaint about anything but a whole number in that range. */
int64_t option_number(struct invocation *invocation, const char *name, int64_t lowest,
                      int64_t highest, int64_t fallback);

#endif
