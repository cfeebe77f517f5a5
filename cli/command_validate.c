#include "cli/options.h"
#include "cli/summary_tables.h"
#include "lab/diagnose/diagnose.h"
#include "lab/figures/notation.h"
#include "lab/spec/caps.h"
#include "lab/spec/settings_text.h"

/* A sweep that is too large to run whole is left to `tune`. */
static void print_warnings(const struct experiment *experiment, struct arena *arena) {
    struct terminal terminal = terminal_of(stderr);
    int64_t unlisted = experiment->sweep_count > MAX_LISTED_POINTS ? experiment->sweep_count : 0;
    struct warning_list found =
        warnings_survey(experiment, experiment->point_count - unlisted, arena);
    (void)fflush(stdout);
    for (int i = 0; i < found.count; i++) {
        struct file_line at = experiment_line(experiment, found.items[i].line);
        terminal_say(&terminal, TONE_DOUBTFUL, "%s:%d: warning: %s\n", at.file, at.line,
                     summary_warning(&found.items[i], arena));
    }
}

static void validate(struct invocation *invocation, const char *file) {
    struct arena *arena = &invocation->arena;
    const struct experiment *experiment = options_experiment(invocation, file);
    if (!experiment || (experiment->sweep_count <= MAX_LISTED_POINTS &&
                        !experiment_check_points(experiment, &invocation->diagnostics))) {
        return;
    }
    if (option_given(invocation, "print") || option_given(invocation, "point") ||
        option_given(invocation, "condition")) {
        struct setup setup = options_setup(invocation, experiment);
        if (!setup.scenario) {
            return;
        }
        printf("---\n%s", settings_to_yaml(&setup, arena));
    } else {
        terminal_say(&invocation->terminal, TONE_PLAIN, "%s: valid; %s, %s, %s\n", file,
                     notation_counted((double)experiment->point_count, "point", arena),
                     notation_counted(experiment->condition_count, "condition", arena),
                     notation_counted(experiment->check_count, "check", arena));
    }
    print_warnings(experiment, arena);
}

static bool run(struct invocation *invocation) {
    for (int i = 0; i < invocation->argument_count; i++) {
        validate(invocation, invocation->arguments[i]);
    }
    return true;
}

const struct command command_validate = {
    .name = "validate",
    .summary = "Check experiment files without running them",
    .help = "Usage: halfopen validate FILE... [options]\n"
            "\n"
            "Checks every point under every condition, and reports all errors at once.\n"
            "Warns of settings that are legal but will not do what they seem to.\n"
            "Exits with 0 if every file is valid, and otherwise with 2.\n"
            "\n" SET_HELP
            "  --print            Print the settings in force, with defaults and units, as YAML\n"
            "  --point NAME       Print those of this variant or sweep point (default: base)\n"
            "  --condition NAME   Print those under this condition (default: default)\n"
            "\n"
            "Example:\n"
            "  halfopen validate experiments/marketplace.yaml --point today --condition outage\n",
    .fewest_arguments = 1,
    .most_arguments = INT_MAX,
    .arguments_hint = "name an experiment file",
    .run = run,
};
