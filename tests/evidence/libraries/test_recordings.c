/* Replays what eight real libraries were given, and demands every decision that they made. */
#include <glob.h>
#include <string.h>

#include "tests/support/shell.h"

enum { RECORDINGS = 36 };

static void the_replay_agrees_with_every_recorded_decision(void **state) {
    glob_t files;
    assert_int_equal(glob("tests/evidence/libraries/*.yaml", 0, NULL, &files), 0);
    assert_int_equal(files.gl_pathc, RECORDINGS);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        const char *path = files.gl_pathv[i];
        /* The replay is not shown the last column, and must add the same one. */
        struct shell_result result =
            shell_run(*state,
                      "case=\"$ROOT\"/%.*s; cut -d, -f1-3 \"$case.csv\" >calls.csv && "
                      "halfopen replay calls.csv --breaker \"$case.yaml\" --csv >decided.csv && "
                      "sed 1s/expect/decision/ \"$case.csv\" | diff - decided.csv",
                      (int)(strlen(path) - strlen(".yaml")), path);
        if (result.status != 0) {
            fail_msg("%s: %s%.200s", path, result.err, result.out);
        }
    }
    globfree(&files);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        shell_test(the_replay_agrees_with_every_recorded_decision),
    };
    return cmocka_run_group_tests_name("libraries' recordings", tests, NULL, NULL);
}
