#include "cli/options.h"

#include <string.h>

#include "lab/stacks/experiment_file.h"
#include "lab/study/runner.h"

static const struct experiment *load(struct invocation *invocation, const char *file,
                                     bool selects) {
    struct override_list overrides = {0};
    for (int i = 0; i < invocation->option_count; i++) {
        struct given_option option = invocation->options[i];
        if (strcmp(option.name, "seed") == 0 || strcmp(option.name, "replications") == 0) {
            overrides_add(&overrides, option.name, option.value, &invocation->arena);
        } else if (selects && strcmp(option.name, "point") == 0) {
            overrides_add(&overrides, SELECT_POINT, option.value, &invocation->arena);
        } else if (selects && strcmp(option.name, "condition") == 0) {
            overrides_add(&overrides, SELECT_CONDITION, option.value, &invocation->arena);
        } else if (strcmp(option.name, "set") == 0 &&
                   !overrides_add_assignment(&overrides, option.value, &invocation->arena)) {
            command_misused(invocation, "--set takes PATH=VALUE, not '%s'", option.value);
        }
    }
    struct experiment *experiment =
        invocation->misused ? NULL : experiment_load(file, overrides, &invocation->diagnostics);
    g_ptr_array_add(invocation->experiments, experiment);
    return experiment;
}

const struct experiment *options_experiment(struct invocation *invocation, const char *file) {
    return load(invocation, file, false);
}

const struct experiment *options_selection(struct invocation *invocation, const char *file) {
    return load(invocation, file, true);
}

struct setup options_setup(struct invocation *invocation, const struct experiment *experiment) {
    struct arena *arena = &invocation->arena;
    struct reader reader = {arena, &invocation->diagnostics, .file = experiment->source.file};
    struct place place = {&reader, .key = "--point", .origin.line = 1};
    int64_t number = point_named(&place, experiment, option_text(invocation, "point", "base"));
    place.key = "--condition";
    const char *name = option_text(invocation, "condition", "default");
    int condition = number == NO_POINT ? NO_CONDITION : condition_named(&place, experiment, name);
    if (condition == NO_CONDITION) {
        return (struct setup){0};
    }
    struct point point = experiment_point(experiment, number, arena);
    return experiment_setup(experiment, &point, condition, (struct override_list){0}, arena,
                            &invocation->diagnostics);
}

int options_jobs(struct invocation *invocation) {
    return (int)option_number(invocation, "jobs", 1, RUNNER_MAX_JOBS, runner_default_jobs());
}

const char *options_folder(struct invocation *invocation, const char *file, const char *ending) {
    struct arena *arena = &invocation->arena;
    const char *folder = option_text(
        invocation, "out", arena_printf(arena, "out/%s%s", file_stem(file, arena), ending));
    if (!*folder) {
        command_misused(invocation, "--out needs a path, and this one is empty");
    }
    return folder;
}

const char *file_stem(const char *file, struct arena *arena) {
    g_autofree char *stem = g_path_get_basename(strcmp(file, "-") ? file : "stdin");
    char *extension = strrchr(stem + strspn(stem, "."), '.');
    if (extension) {
        *extension = '\0';
    }
    return arena_string(arena, stem);
}
