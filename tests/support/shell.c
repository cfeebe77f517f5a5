#include "tests/support/shell.h"

#include <glib.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "sim/memory.h"

static const char *adopt(struct shell *shell, char *text) {
    const char *kept = text ? arena_string(&shell->arena, text) : NULL;
    g_free(text);
    return kept;
}

int shell_setup(void **state) {
    struct shell *shell = memory_alloc(1, sizeof *shell);
    shell->folder = adopt(shell, g_dir_make_tmp("halfopen-test-XXXXXX", NULL));
    *state = shell;
    return shell->folder ? 0 : -1;
}

int shell_teardown(void **state) {
    struct shell *shell = *state;
    int status = shell_run(shell, "rm -rf '%s'", shell->folder).status;
    arena_release(&shell->arena);
    free(shell);
    return status;
}

static char **environment(struct shell *shell) {
    const char *program = g_getenv("HALFOPEN");
    program = adopt(shell, g_canonicalize_filename(program ? program : "build/halfopen", NULL));
    const char *path = arena_printf(&shell->arena, "%s:%s",
                                    adopt(shell, g_path_get_dirname(program)), g_getenv("PATH"));
    char **variables = g_environ_setenv(g_get_environ(), "PATH", path, TRUE);
    return g_environ_setenv(variables, "ROOT", adopt(shell, g_get_current_dir()), TRUE);
}

struct shell_result shell_run(struct shell *shell, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *command = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    char *argv[] = {(char[]){"bash"}, (char[]){"-c"}, command, NULL};
    char **variables = environment(shell);
    char *out = NULL;
    char *err = NULL;
    int status = 0;
    assert_true(g_spawn_sync(shell->folder, argv, variables, G_SPAWN_SEARCH_PATH, NULL, NULL, &out,
                             &err, &status, NULL));
    g_strfreev(variables);
    g_free(command);
    return (struct shell_result){WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                                 adopt(shell, out), adopt(shell, err)};
}

const char *shell_path(struct shell *shell, const char *name) {
    return arena_printf(&shell->arena, "%s/%s", shell->folder, name);
}

void shell_write(struct shell *shell, const char *name, const char *text) {
    assert_true(g_file_set_contents(shell_path(shell, name), text, -1, NULL));
}

const char *shell_read(struct shell *shell, const char *name) {
    char *text = NULL;
    g_file_get_contents(shell_path(shell, name), &text, NULL, NULL);
    return adopt(shell, text);
}
