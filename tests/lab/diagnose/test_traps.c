/* Each experiment beside this file is one trap, in several shapes and with its sound twins. Its
 * checks show the harm, or that there is none, and its comments list every warning as "# warns:
 * POINT CODE PATH", or as "# reveals: ..." if it takes a run. */
#include <glib.h>
#include <string.h>

#include "lab/diagnose/diagnose.h"
#include "lab/stacks/experiment_file.h"
#include "lab/study/study.h"
#include "tests/support/test.h"

static const char folder[] = "tests/lab/diagnose";

static gint by_text(gconstpointer a, gconstpointer b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static char *sorted_and_freed(GPtrArray *lines) {
    g_ptr_array_sort(lines, by_text);
    g_ptr_array_add(lines, NULL);
    char *text = g_strjoinv("\n", (char **)lines->pdata);
    g_ptr_array_free(lines, true);
    return text;
}

static char *expected_in(const struct experiment *experiment, bool after_run) {
    GPtrArray *expected = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) lines = g_strsplit(experiment->source.text, "\n", -1);
    for (char **line = lines; *line; line++) {
        if (g_str_has_prefix(*line, "# warns: ") ||
            (after_run && g_str_has_prefix(*line, "# reveals: "))) {
            g_ptr_array_add(expected, g_strdup(strchr(*line, ':') + 2));
        }
    }
    assert_true(expected->len > 0 || !after_run);
    return sorted_and_freed(expected);
}

static void assert_warnings(const struct experiment *experiment, struct warning_list list,
                            bool after_run) {
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < list.count; i++) {
        const struct warning *warning = &list.items[i];
        g_ptr_array_add(lines, g_strjoin(" ", warning->point, warning->code, warning->path, NULL));
        assert_true(warning->line > 1);
        assert_contains(warning->message, "; ");
        assert_lacks(warning->message, "(null)");
    }
    g_autofree char *found = sorted_and_freed(lines);
    g_autofree char *expected = expected_in(experiment, after_run);
    assert_string_equal(found, expected);
}

static void trap_harms_and_warns(void **state) {
    struct arena arena = {0};
    struct diagnostics diagnostics = {0};
    struct experiment *experiment =
        experiment_load(*state, (struct override_list){0}, &diagnostics);
    assert_string_equal(diagnostics_text(&diagnostics), "");
    assert_warnings(experiment, warnings_survey(experiment, experiment->point_count, &arena),
                    false);

    struct runner *runner = runner_create(1, (struct run_listener){0});
    struct results *results = study_plan(experiment);
    assert_true(study_run(results, runner, &diagnostics));
    assert_warnings(experiment, (struct warning_list){results->warning_count, results->warnings},
                    true);
    assert_true(results->check_count >= 2);
    for (int i = 0; i < results->check_count; i++) {
        if (results->checks[i].verdict != VERDICT_PASSED) {
            fail_msg("%s at %s", experiment->checks[i].text, results->checks[i].point);
        }
    }
    results_free(results);
    runner_destroy(runner);
    experiment_free(experiment);
    diagnostics_release(&diagnostics);
    arena_release(&arena);
}

int main(void) {
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) directory = g_dir_open(folder, 0, NULL);
    for (const char *name; directory && (name = g_dir_read_name(directory));) {
        if (g_str_has_suffix(name, ".yaml")) {
            g_ptr_array_add(files, g_build_filename(folder, name, NULL));
        }
    }
    g_ptr_array_sort(files, by_text);
    g_autofree struct CMUnitTest *tests = g_new0(struct CMUnitTest, files->len);
    for (guint i = 0; i < files->len; i++) {
        tests[i] = (struct CMUnitTest){.name = files->pdata[i],
                                       .test_func = trap_harms_and_warns,
                                       .initial_state = files->pdata[i]};
    }
    return files->len == 0 || _cmocka_run_group_tests("traps", tests, files->len, NULL, NULL);
}
