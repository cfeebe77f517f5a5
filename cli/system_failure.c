#include "cli/system_failure.h"

#include <errno.h>
#include <glib.h>
#include <jansson.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "sim/memory.h"

enum { NULL_PAGE_BYTES = 4096 };

static bool watching;
static struct sigaction earlier_crash_action;

/* OpenMP exits with 1 when it cannot start a thread. Registered first, this runs last. */
static void correct_exit_status(void) {
    if (watching) {
        _Exit(EXIT_SYSTEM_FAILED);
    }
}

static void *allocate_for_jansson(size_t size) {
    return memory_resize(NULL, 1, size);
}

static void handle_glib_error(const char *domain, GLogLevelFlags level, const char *message,
                              void *unused) {
    if (strstr(message, "allocat") || strstr(message, "creating thread")) {
        memory_exhausted();
    }
    g_log_default_handler(domain, level, message, unused);
}

/* Fontconfig uses what malloc returns without looking. It takes both signs of that, a failed
 * allocation as this thread's last error and a null pointer; any other crash is a bug, and stays
 * one. */
static void handle_crash(int number, siginfo_t *details, void *unused) {
    (void)unused;
    if (errno == ENOMEM && details->si_code == SEGV_MAPERR &&
        (uintptr_t)details->si_addr < NULL_PAGE_BYTES) {
        memory_exhausted();
    }
    sigaction(number, &earlier_crash_action, NULL);
    raise(number);
}

void system_failure_watch(void) {
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = handle_crash, .sa_flags = SA_SIGINFO},
              &earlier_crash_action);
    watching = atexit(correct_exit_status) == 0;
    json_set_alloc_funcs(allocate_for_jansson, free);
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL | G_LOG_FLAG_RECURSION,
                      handle_glib_error, NULL);
}

void system_failure_unwatch(void) {
    watching = false;
}
