#include "cli/publish.h"
#include "lab/study/merge.h"

static bool run(struct invocation *invocation) {
    struct results *results = merge_paths(invocation->arguments, invocation->argument_count,
                                          options_jobs(invocation), &invocation->diagnostics);
    command_keep(invocation, results);
    const char *folder = results ? options_folder(invocation, results->file_name, "") : NULL;
    return results && publish_check(invocation, &folder, 1, NULL) &&
           publish_run(invocation, &folder);
}

const struct command command_merge = {
    .name = "merge",
    .summary = "Put the shards of a run together",
    .help = "Usage: halfopen merge DIR... [OPTION]...\n\n"
            "Gives the very results, report and exit status of an unsharded run, from the shards\n"
            "that `halfopen run --shard I/N` wrote. It needs no experiment file.\n\n"
            "Options:\n"
            "  --out DIR          Where to write (default: out/ and the experiment's stem)\n"
            "  --json             Print results.json in place of the summary\n" PUBLISH_HELP
                SKIPPED_HELP "\nExample:\n"
            "  seq 3 | parallel halfopen run shop.yaml --shard {}/3 --out shards\n"
            "  halfopen merge shards --out out/shop\n",
    .fewest_arguments = 1,
    .most_arguments = INT_MAX,
    .arguments_hint = "name the folders that hold the shards",
    .run = run,
};
