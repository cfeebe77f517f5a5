#include "cli/chosen_point.h"

struct setup chosen_point_setup(const struct experiment *experiment, const char *point,
                                const char *condition, struct arena *arena,
                                struct diagnostics *diagnostics) {
    const char *hint = NULL;
    int64_t number = experiment_find_point(experiment, point, &hint, arena);
    if (number == NO_POINT) {
        diagnostics_say(diagnostics, experiment->source.file, 1, "--point",
                        "no point is named %s; %s", point, hint);
        return (struct setup){0};
    }
    int world = experiment_find_condition(experiment, condition, &hint, arena);
    if (world == NO_CONDITION) {
        diagnostics_say(diagnostics, experiment->source.file, 1, "--condition",
                        "no condition is named %s; %s", condition, hint);
        return (struct setup){0};
    }
    struct point found = experiment_point(experiment, number, arena);
    return experiment_setup(experiment, &found, world, (struct override_list){0}, arena,
                            diagnostics);
}
