#include "cli/set_options.h"

#include "cli/command.h"

bool set_take_option(struct override_list *overrides, int found, const char *command,
                     struct arena *arena) {
    if (found != OPTION_SET) {
        overrides_add(overrides, found == OPTION_SEED ? "seed" : "replications", optarg, arena);
    } else if (!overrides_add_assignment(overrides, optarg, arena)) {
        command_misused(command, "--set takes PATH=VALUE, not '%s'", optarg);
        return false;
    }
    return true;
}
