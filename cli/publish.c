#include "cli/publish.h"

#include <errno.h>
#include <glib.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/summary.h"
#include "lab/results/input.h"
#include "lab/results/output.h"
#include "lab/results/replications_file.h"
#include "lab/results/results_write.h"
#include "lab/results/staging.h"
#include "lab/spec/diagnostics.h"
#include "lab/study/incidents.h"
#include "plots/report/report.h"

#define JUNIT_OPENING "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"halfopen\""

/* A folder loses its hidden list in many a copy, and in the artifacts of a CI job. */
static bool is_of_results(const char *folder, const char *name) {
    return input_opens_with(folder, RESULTS_REPLICATIONS_FILE, replications_kind.title) &&
           (g_strv_contains(results_files, name) ||
            input_opens_with(folder, RESULTS_TIMELINES_FILE, "{\"format\":"));
}

static const struct file_set publish_results = {".halfopen-results", NULL, is_of_results};
const struct file_set publish_report = {".halfopen-results", results_files, is_of_results};

/* Opening /dev/stdout anew would write over what the shell has sent to the same file. */
static FILE *standard_stream(const char *file) {
    FILE *streams[] = {stdout, stderr};
    for (size_t i = 0; i < G_N_ELEMENTS(streams); i++) {
        struct stat named, open;
        if (stat(file, &named) == 0 && fstat(fileno(streams[i]), &open) == 0 &&
            named.st_dev == open.st_dev && named.st_ino == open.st_ino) {
            return streams[i];
        }
    }
    return NULL;
}

static bool has_text(const char *file) {
    struct stat status;
    return stat(file, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0;
}

/* Given an `opening`, a file that is there already must be empty or begin so, as the sign that
 * halfopen wrote it. */
static bool can_write(const char *file, const char *option, const char *opening,
                      struct diagnostics *diagnostics) {
    if (!file || standard_stream(file)) {
        return true;
    }
    if (g_file_test(file, G_FILE_TEST_IS_DIR)) {
        return output_fail(diagnostics, file, EISDIR);
    }
    if (opening && has_text(file) && !input_opens_with("", file, opening)) {
        return output_refuse(diagnostics, file, option);
    }
    if (g_file_test(file, G_FILE_TEST_EXISTS)) {
        return access(file, W_OK) == 0 || output_fail(diagnostics, file, errno);
    }
    g_autofree char *folder = g_path_get_dirname(file);
    return staging_check(folder, NULL, NULL, diagnostics);
}

static bool write_through(const char *file, const char *mode, const char *before,
                          const GString *text, struct diagnostics *diagnostics) {
    FILE *standard = standard_stream(file);
    g_autofree char *folder = g_path_get_dirname(file);
    g_mkdir_with_parents(folder, 0777);
    FILE *stream = standard ? fdopen(dup(fileno(standard)), "wb") : fopen(file, mode);
    struct output output = {stream, file, stream ? 0 : errno};
    output_text(&output, before);
    output_bytes(&output, text->str, text->len);
    return output_close(&output, diagnostics);
}

/* A plain file is replaced whole. A pipe or a device, such as /dev/stdout, is written to. */
static bool replace_file(const char *file, const GString *text, struct diagnostics *diagnostics) {
    g_autofree char *real = realpath(file, NULL);
    g_autofree char *folder = g_path_get_dirname(real ? real : file);
    if (real && has_text(real) && !standard_stream(file) && access(folder, W_OK) == 0) {
        return g_file_set_contents(real, text->str, (gssize)text->len, NULL) ||
               output_fail(diagnostics, file, errno);
    }
    return write_through(file, "wb", "", text, diagnostics);
}

/* `--markdown *.yaml`, with the option's own file forgotten, must not spoil the first of them. */
static bool check_document(struct invocation *invocation, const char *option, const char *opening) {
    const char *file = option_text(invocation, option + strlen("--"), NULL);
    if (file && !*file) {
        return command_misused(invocation, "%s needs a path, and this one is empty", option);
    }
    if (file && g_regex_match_simple("\\.(ya?ml|[ct]sv|jsonl?|jtl|gz|bin|pdf|png)$", file,
                                     G_REGEX_CASELESS | G_REGEX_RAW, 0)) {
        return command_misused(
            invocation, "%s takes the file to write, and %s is named like an experiment or data",
            option, file);
    }
    return can_write(file, option, opening, &invocation->diagnostics);
}

bool publish_check(struct invocation *invocation, const char *const *folders, int count,
                   const char *extra) {
    const char *junit = option_text(invocation, "junit", NULL);
    const char *markdown = option_text(invocation, "markdown", NULL);
    g_autofree char *first = junit ? g_canonicalize_filename(junit, NULL) : NULL;
    g_autofree char *second = markdown ? g_canonicalize_filename(markdown, NULL) : NULL;
    if (first && g_strcmp0(first, second) == 0 && !g_str_has_prefix(first, "/dev/")) {
        return command_misused(invocation, "--junit and --markdown would both write to %s", junit);
    }
    bool sound = !command_failed(invocation) &&
                 check_document(invocation, "--junit", JUNIT_OPENING) &&
                 check_document(invocation, "--markdown", NULL);
    const char *const data[] = {
        RESULTS_JSON, RESULTS_CSV, RESULTS_REPLICATIONS_FILE, RESULTS_EXPERIMENT_FILE, extra, NULL};
    const char *const report[] = {REPORT_PAGE, REPORT_PDF, RESULTS_TIMELINES_FILE, NULL};
    for (int i = 0; sound && i < count; i++) {
        sound = staging_check(folders[i], &publish_results, data, &invocation->diagnostics) &&
                (option_given(invocation, "no-plots") ||
                 staging_check(folders[i], &publish_results, report, &invocation->diagnostics));
    }
    return sound;
}

bool publish_documents(struct invocation *invocation, const struct results *const *results,
                       int count) {
    const char *junit = option_text(invocation, "junit", NULL);
    const char *markdown = option_text(invocation, "markdown", NULL);
    g_autoptr(GString) xml = g_string_new(NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    if (junit) {
        summary_append_junit(xml, results, count);
    }
    if (markdown) {
        summary_append_markdown(text, results, count);
    }
    return (!junit || replace_file(junit, xml, &invocation->diagnostics)) &&
           (!markdown || write_through(markdown, "ab", has_text(markdown) ? "\n\n" : "", text,
                                       &invocation->diagnostics));
}

bool publish_files(struct invocation *invocation, const struct results *const *results,
                   const char *const *folders, int count, const GString *tuning) {
    struct diagnostics *diagnostics = &invocation->diagnostics;
    int jobs = options_jobs(invocation);
    char **timelines = ARENA_NEW(&invocation->arena, char *, count);
    for (int i = 0; i < count && !option_given(invocation, "no-plots"); i++) {
        timelines[i] = incidents_record(results[i], jobs);
    }
    struct staging **stagings = ARENA_NEW(&invocation->arena, struct staging *, count);
    bool sound = true;
    for (int i = 0; sound && i < count; i++) {
        stagings[i] = staging_open(folders[i], diagnostics);
        const char *path = stagings[i] ? staging_path(stagings[i]) : NULL;
        sound = path && (!tuning || output_save(path, RESULTS_TUNE_FILE, tuning, diagnostics)) &&
                results_write(results[i], path, jobs, diagnostics) &&
                (!timelines[i] || report_write(results[i], timelines[i], path, diagnostics));
        g_auto(GStrv) names = sound ? folder_files(path) : NULL;
        sound = sound && folder_has_room(folders[i], &publish_results, (const char *const *)names,
                                         diagnostics);
    }
    sound = sound && (staging_interrupted() || publish_documents(invocation, results, count));
    for (int i = 0; i < count; i++) {
        sound = sound && staging_publish(stagings[i], &publish_results, diagnostics);
        if (!sound && diagnostics->system_failed) {
            diagnostics_say(diagnostics, "halfopen", 0, NULL, "%s is as it was", folders[i]);
        }
    }
    for (int i = 0; i < count; i++) {
        staging_close(stagings[i]);
        g_free(timelines[i]);
    }
    return sound;
}

static void print_json(const char *folder, struct diagnostics *diagnostics) {
    g_autofree char *file = g_build_filename(folder, RESULTS_JSON, NULL);
    struct input input;
    diagnostics->system_failed = !input_open(&input, file, diagnostics);
    fwrite(input.bytes, 1, input.length, stdout);
    input_close(&input);
}

void publish_whereabouts(const struct terminal *terminal, const char *what, const char *folder,
                         const char *name, const char *remark) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    terminal_say(terminal, TONE_PLAIN, "%s: ", what);
    terminal_say(terminal, TONE_STRONG, "%s", path);
    terminal_say(terminal, TONE_PLAIN, "%s\n", remark);
}

bool publish_run(struct invocation *invocation, const char *const *folders) {
    const struct results *const *results = (void *)invocation->results->pdata;
    int count = (int)invocation->results->len;
    if (!publish_files(invocation, results, folders, count, NULL)) {
        return false;
    }
    struct terminal terminal = terminal_of(option_given(invocation, "json") ? stderr : stdout);
    if (option_given(invocation, "json")) {
        summary_print_trouble(results[0], &terminal);
        /* Last, so that errno still has the cause if the standard output fails. */
        print_json(folders[0], &invocation->diagnostics);
    } else {
        if (count == 1) {
            summary_print(results[0], &terminal);
        } else {
            summary_print_several(results, count, &terminal);
        }
        g_autofree char *parent = g_path_get_dirname(folders[0]);
        bool plots = !option_given(invocation, "no-plots");
        terminal_say(&terminal, TONE_PLAIN, "\n");
        publish_whereabouts(
            &terminal, plots ? "Report" : "Results",
            count > 1 ? arena_printf(&invocation->arena, "%s/*", parent) : folders[0],
            plots ? REPORT_PAGE : RESULTS_JSON,
            plots ? ", with " REPORT_PDF ", " REPORT_FIGURES "/ and " RESULTS_JSON " beside it"
                  : "");
    }
    bool passed = true, skipped = false;
    for (int i = 0; i < count; i++) {
        passed &= results_verdict(results[i]) == VERDICT_PASSED;
        skipped |= results[i]->experiment->skipped_count > 0;
    }
    if (passed && skipped && !option_given(invocation, "allow-skipped")) {
        terminal_wrap(&terminal, TONE_DOUBTFUL, 0,
                      "The exit status is 1 because checks were skipped; add --allow-skipped if "
                      "another run judges them.");
        return false;
    }
    return passed;
}
