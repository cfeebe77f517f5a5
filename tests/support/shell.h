/* Runs the program as a user does: from a shell, in a scratch folder. */
#ifndef TESTS_SUPPORT_SHELL_H
#define TESTS_SUPPORT_SHELL_H

#include "sim/arena.h"
#include "tests/support/test.h"

struct shell {
    struct arena arena; /* owns every text that the functions below return */
    const char *folder;
};

struct shell_result {
    int status; /* 128 plus the signal, if one ended it */
    const char *out, *err;
};

/* Lists a test whose `*state` is a struct shell with a fresh folder. */
#define shell_test(name) cmocka_unit_test_setup_teardown(name, shell_setup, shell_teardown)
int shell_setup(void **state);
int shell_teardown(void **state);

/* Runs a bash command in the folder. `halfopen` is the program under test, and $ROOT the checkout.
 */
struct shell_result shell_run(struct shell *shell, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

const char *shell_path(struct shell *shell, const char *name);
void shell_write(struct shell *shell, const char *name, const char *text);

/* Null if there is no such file. */
const char *shell_read(struct shell *shell, const char *name);

#endif
