#include <errno.h>
#include <signal.h>
#include <string.h>

#include "cli/explore/site.h"
#include "cli/options.h"
#include "cli/terminal.h"

static void unblock_signals(void *signals) {
    sigprocmask(SIG_UNBLOCK, signals, NULL);
}

/* In a session of its own, so that Ctrl-C here does not close the user's browser. */
static void open_browser(const char *address, sigset_t *blocked) {
    const char *words[] = {"setsid", "xdg-open", address, NULL};
    (void)g_spawn_async(NULL, (char **)words, NULL,
                        G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL |
                            G_SPAWN_STDERR_TO_DEV_NULL,
                        unblock_signals, blocked, NULL, NULL);
}

static void serve(struct invocation *invocation, struct web_site *site, int port,
                  sigset_t *endings) {
    struct web_server *server = site_server_start(port, site_answer, site);
    if (!server) {
        diagnostics_say(&invocation->diagnostics, "halfopen", 0, NULL,
                        "cannot listen on port %d: %s; choose another with --port", port,
                        strerror(errno));
        invocation->diagnostics.system_failed = true;
        return;
    }
    terminal_say(&invocation->terminal, TONE_PLAIN, "Exploring %s until Ctrl-C, at\n",
                 site->file.name);
    terminal_say(&invocation->terminal, TONE_STRONG, "%s\n", server_address(server));
    (void)fflush(stdout);
    if (!option_given(invocation, "no-open")) {
        open_browser(server_ticket(server), endings);
    }
    sigwait(endings, &(int){0});
    site_server_stop(server);
}

static bool run(struct invocation *invocation) {
    const char *name = invocation->arguments[0];
    int port = (int)option_number(invocation, "port", 0, UINT16_MAX, 0);
    int jobs = options_jobs(invocation);
    if (g_file_test(name, G_FILE_TEST_EXISTS) && !g_file_test(name, G_FILE_TEST_IS_REGULAR)) {
        return command_misused(invocation, "%s is no plain file, so its edits cannot be followed",
                               name);
    }
    const struct experiment *experiment = options_experiment(invocation, name);
    if (!experiment || command_failed(invocation)) {
        return false;
    }
    /* Before any thread begins, so that they all leave these to sigwait. */
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &endings, NULL);
    struct web_site site = {.file = {.name = name, .overrides = experiment->source.overrides},
                            .cache = run_cache_create(jobs),
                            .typesetter = typesetter_create()};
    g_mutex_init(&site.lock);
    watched_file_refresh(&site.file);
    if (site.file.experiment) {
        serve(invocation, &site, port, &endings);
    } else {
        command_misused(invocation, "%s changed while it was read; try again", name);
    }
    g_mutex_clear(&site.lock);
    typesetter_destroy(site.typesetter);
    run_cache_destroy(site.cache);
    watched_file_release(&site.file);
    return true;
}

const struct command command_explore = {
    .name = "explore",
    .summary = "Change settings in a browser, and see the answer at once",
    .help = "Usage: halfopen explore FILE [OPTION]...\n\n"
            "Serves a page with a control for each setting, and the checks, figures and timeline\n"
            "that follow from them. It listens on loopback only, follows edits to the file, and\n"
            "never writes to it. Ctrl-C ends it.\n\n"
            "Options:\n"
            "  --port N           Listen on this port (default: the system chooses)\n"
            "  --no-open          Only print the address, and open no browser\n" SET_HELP JOBS_HELP
            "\nExample:\n"
            "  halfopen explore shop.yaml\n",
    .fewest_arguments = 1,
    .most_arguments = 1,
    .arguments_hint = "name one experiment file; `halfopen init` prints one to start from",
    .run = run,
};
