#include "cli/search_options.h"

enum { OPTION_OWN = PUBLISH_OPTIONS_END };

bool search_options_read(struct search_options *options, const char *own_option, int argc,
                         char **argv, struct arena *arena) {
    const struct option known[] = {
        SET_LONG_OPTIONS,
        {"out", required_argument, NULL, OPTION_OUT},
        {"jobs", required_argument, NULL, OPTION_JOBS},
        {"json", no_argument, NULL, OPTION_JSON},
        {"no-plots", no_argument, NULL, OPTION_NO_PLOTS},
        {own_option, required_argument, NULL, OPTION_OWN},
        {0},
    };
    *options = (struct search_options){.publish.jobs = runner_default_jobs()};
    for (int found; (found = getopt_long(argc, argv, ":", known, NULL)) != -1;) {
        if (found == OPTION_OWN) {
            options->own = optarg;
        } else if (is_set_option(found)
                       ? !set_take_option(&options->overrides, found, argv[0], arena)
                       : !publish_take_option(&options->publish, found, argv)) {
            return false;
        }
    }
    if (argc - optind != 1) {
        command_misused(argv[0], "name one experiment file");
        return false;
    }
    options->file = argv[optind];
    if (!options->publish.out) {
        options->publish.out =
            arena_printf(arena, "%s-%s", publish_folder("out", options->file, arena), argv[0]);
    }
    return true;
}

static void count_simulation(void *context, int64_t done, int64_t total) {
    (void)done, (void)total; /* those of one round only */
    struct search_progress *progress = context;
    progress_update(&progress->bar, ++progress->done, progress->total);
}

struct runner *search_runner(const struct search_options *options, struct search_progress *progress,
                             int64_t simulations) {
    *progress = (struct search_progress){progress_start(options->file), 0, simulations};
    return runner_create(options->publish.jobs, (struct run_listener){count_simulation, progress});
}
