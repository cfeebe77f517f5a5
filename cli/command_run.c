#include <string.h>

#include "cli/progress.h"
#include "cli/publish.h"
#include "lab/results/input.h"
#include "lab/results/staging.h"
#include "lab/study/shard.h"
#include "lab/study/study.h"

/* A count of 0 without --shard. */
static struct shard_id read_shard(struct invocation *invocation) {
    const char *text = option_text(invocation, "shard", NULL);
    if (!text) {
        return (struct shard_id){0};
    }
    g_auto(GStrv) parts = g_strsplit(text, "/", -1);
    guint64 index = 0;
    guint64 count = 0;
    if (g_strv_length(parts) != 2 ||
        !g_ascii_string_to_unsigned(parts[1], 10, 1, MAX_SHARDS, &count, NULL) ||
        !g_ascii_string_to_unsigned(parts[0], 10, 1, count, &index, NULL)) {
        command_misused(invocation,
                        "--shard takes I/N, with I from 1 to N and N at most %d, not '%s'",
                        MAX_SHARDS, text);
    } else if (option_given(invocation, "json") || option_given(invocation, "junit") ||
               option_given(invocation, "markdown")) {
        command_misused(invocation, "a shard has no results yet; give --json, --junit and "
                                    "--markdown to `merge`");
    }
    return (struct shard_id){(int)index - 1, (int)count};
}

static const char **choose_folders(struct invocation *invocation) {
    char *const *files = invocation->arguments;
    const char **folders = ARENA_NEW(&invocation->arena, const char *, invocation->argument_count);
    for (int i = 0; i < invocation->argument_count; i++) {
        folders[i] = options_folder(invocation, files[i], "");
        if (invocation->argument_count > 1 && option_given(invocation, "out")) {
            g_autofree char *own =
                g_build_filename(folders[i], file_stem(files[i], &invocation->arena), NULL);
            folders[i] = arena_string(&invocation->arena, own);
        }
        for (int earlier = 0; earlier < i; earlier++) {
            if (strcmp(folders[earlier], folders[i]) == 0) {
                command_misused(invocation, "%s and %s would both write to %s; run them separately",
                                files[earlier], files[i], folders[i]);
            }
        }
    }
    return folders;
}

static bool run_studies(struct invocation *invocation, const char *const *folders, int jobs) {
    int count = invocation->argument_count;
    bool completed = publish_check(invocation, folders, count, NULL);
    for (int i = 0; completed && i < count; i++) {
        struct results *results =
            command_keep(invocation, study_plan(invocation->experiments->pdata[i]));
        struct progress progress;
        progress_start(&progress, invocation->arguments[i], jobs, 0);
        completed = study_run(results, progress.runner, &invocation->diagnostics);
        progress_end(&progress);
    }
    return completed && publish_run(invocation, folders);
}

static bool is_shard(const char *folder, const char *name) {
    return input_opens_with(folder, name, shard_kind.title);
}

static bool compute_shard(struct shard *shard, const char *file, const char *folder, int jobs,
                          struct diagnostics *diagnostics) {
    static const struct file_set set = {.recognises = is_shard};
    if (!staging_check(folder, &set, (const char *[]){shard_file_name(shard), NULL}, diagnostics)) {
        return false;
    }
    struct progress progress;
    progress_start(&progress, file, jobs, 0);
    bool completed = shard_run(shard, progress.runner, diagnostics);
    progress_end(&progress);
    struct staging *staging = completed ? staging_open(folder, diagnostics) : NULL;
    bool written = staging && shard_write(shard, staging_path(staging), diagnostics) &&
                   staging_publish(staging, &set, diagnostics);
    staging_close(staging);
    return written;
}

static bool run_shards(struct invocation *invocation, struct shard_id id,
                       const char *const *folders, int jobs) {
    for (int i = 0; !command_failed(invocation) && i < invocation->argument_count; i++) {
        struct shard *shard = shard_plan(invocation->experiments->pdata[i], id);
        bool finished_before = shard_is_finished(shard, folders[i]);
        if (finished_before || compute_shard(shard, invocation->arguments[i], folders[i], jobs,
                                             &invocation->diagnostics)) {
            g_autofree char *file = g_build_filename(folders[i], shard_file_name(shard), NULL);
            terminal_say(&invocation->terminal, TONE_PLAIN, "Shard %d/%d is %s: %s\n", id.index + 1,
                         id.count, finished_before ? "already done" : "done", file);
        }
        shard_free(shard);
    }
    return true;
}

static bool run(struct invocation *invocation) {
    int jobs = options_jobs(invocation);
    struct shard_id shard = read_shard(invocation);
    const char **folders = choose_folders(invocation);
    if (invocation->argument_count > 1 && option_given(invocation, "json")) {
        command_misused(invocation, "--json prints the results of one file, not of several");
    }
    for (int i = 0; i < invocation->argument_count; i++) {
        const struct experiment *experiment =
            options_selection(invocation, invocation->arguments[i]);
        if (experiment) {
            experiment_check_points(experiment, &invocation->diagnostics);
        }
    }
    return !command_failed(invocation) &&
           (shard.count ? run_shards(invocation, shard, folders, jobs)
                        : run_studies(invocation, folders, jobs));
}

const struct command command_run = {
    .name = "run",
    .summary = "Simulate experiments, judge their checks and draw the report",
    .help =
        "Usage: halfopen run FILE... [OPTION]...\n\n"
        "Simulates every point of each experiment under every condition, prints a summary, and\n"
        "writes results.json, results.csv and the report, whole or not at all.\n"
        "The FILE - is the standard input.\n\n"
        "Options:\n"
        "  --out DIR          Where to write (default: out/ and the file's stem). With several\n"
        "                     files, each gets a folder in DIR\n" SET_HELP
        "  --point NAME       Run only base and this point; may be repeated\n"
        "  --condition NAME   Run only under this condition; may be repeated. The checks that\n"
        "                     either leaves out are skipped, and do not count as "
        "passed\n" SKIPPED_HELP
        "  --json             Print results.json in place of the summary\n" PUBLISH_HELP
        "  --shard I/N        Do only the Ith of N shares of the work, for `halfopen merge`\n\n"
        "Exit status: 0 all checks passed, 1 one did not, 2 bad input, 3 the system failed.\n\n"
        "Example:\n"
        "  halfopen run shop.yaml --set payment.timeout=2s --junit checks.xml\n",
    .fewest_arguments = 1,
    .most_arguments = INT_MAX,
    .arguments_hint = "name an experiment file; `halfopen init` prints one to start from",
    .run = run,
};
