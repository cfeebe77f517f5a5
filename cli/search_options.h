/* What `tune` and `sensitivity` share: their arguments, and a runner with one progress bar for many
 * rounds of runs. */
#ifndef CLI_SEARCH_OPTIONS_H
#define CLI_SEARCH_OPTIONS_H

#include "cli/progress.h"
#include "cli/publish.h"
#include "cli/set_options.h"

#define SEARCH_HELP                                                                                \
    SET_HELP                                                                                       \
    "  --jobs N           Threads (default: all cores). No result depends on it\n"

struct search_options {
    const char *file;
    struct override_list overrides;
    struct publish_options publish; /* `out` is always set */
    const char *own;                /* the argument of the command's own option, or null */
};

/* The default folder is named after the file and the command. False after a complaint. */
bool search_options_read(struct search_options *options, const char *own_option, int argc,
                         char **argv, struct arena *arena);

struct search_progress {
    struct progress bar;
    int64_t done, total; /* simulations */
};

/* Starts the bar, which must outlive the runner. */
struct runner *search_runner(const struct search_options *options, struct search_progress *progress,
                             int64_t simulations);

#endif
