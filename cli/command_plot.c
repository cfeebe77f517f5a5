#include "cli/publish.h"
#include "lab/results/results_read.h"
#include "lab/results/staging.h"
#include "lab/study/incidents.h"
#include "plots/report/report.h"

/* A run with --no-plots stored no timelines, so their few replications are run now. Returns null
 * after a complaint. */
static char *timelines_for(struct invocation *invocation, const struct results *results,
                           const char *folder) {
    g_autofree char *path = g_build_filename(folder, RESULTS_TIMELINES_FILE, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS)
               ? timelines_read(results, folder, &invocation->diagnostics)
               : incidents_record(results, options_jobs(invocation));
}

static bool run(struct invocation *invocation) {
    const char *folder = invocation->arguments[0];
    struct diagnostics *diagnostics = &invocation->diagnostics;
    struct results *results = results_read(folder, RESULTS_EVERYTHING, diagnostics);
    g_autofree char *timelines = results ? timelines_for(invocation, results, folder) : NULL;
    struct staging *staging = timelines ? staging_open(folder, diagnostics) : NULL;
    bool drawn = staging && report_write(results, timelines, staging_path(staging), diagnostics) &&
                 staging_publish(staging, &publish_report, diagnostics);
    staging_close(staging);
    results_free(results);
    if (drawn) {
        publish_whereabouts(&invocation->terminal, "Report", folder, REPORT_PAGE,
                            ", with " REPORT_PDF " and " REPORT_FIGURES "/ beside it");
    }
    return drawn;
}

const struct command command_plot = {
    .name = "plot",
    .summary = "Draw the report of a result folder again",
    .help =
        "Usage: halfopen plot DIR\n"
        "\n"
        "Draws report.html, report.pdf and figures/ from what a run stored in DIR. It needs no\n"
        "experiment file and leaves the results as they are. After a run with --no-plots, it\n"
        "first repeats the few replications that the timelines show.\n"
        "\n"
        "Example:\n"
        "  halfopen plot out/marketplace\n",
    .fewest_arguments = 1,
    .most_arguments = 1,
    .arguments_hint = "name one result folder",
    .run = run,
};
