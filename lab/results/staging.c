#define _GNU_SOURCE /* for getdents64 */

#include "lab/results/staging.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lab/results/output.h"

enum { HELD_SIGNAL_COUNT = 4, REMOVAL_ATTEMPTS = 3 };

struct staging {
    struct staging *next;
    char *folder, *root;
    char *fresh; /* below the root: what is to be published */
};

static const int held_signals[HELD_SIGNAL_COUNT] = {SIGINT, SIGTERM, SIGHUP, SIGXFSZ};

/* Signals and exit belong to the whole process, so what they must clean up does too. */
static struct {
    struct staging *open;
    struct sigaction earlier_actions[HELD_SIGNAL_COUNT];
    atomic_int waiting_signal;
    bool cleans_up_at_exit;
} process;

/* Allocates nothing, unlike nftw and opendir, since memory may just have run out. Another thread
 * may then still be adding files. */
static void remove_tree(int parent, const char *name) {
    int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    if (folder < 0) {
        unlinkat(parent, name, 0);
        return;
    }
    for (int i = 0; i < REMOVAL_ATTEMPTS && unlinkat(parent, name, AT_REMOVEDIR) != 0; i++) {
        alignas(struct dirent64) char entries[4096];
        lseek(folder, 0, SEEK_SET);
        for (ssize_t size; (size = getdents64(folder, entries, sizeof entries)) > 0;) {
            for (ssize_t at = 0; at < size;) {
                const struct dirent64 *entry = (const void *)&entries[at];
                if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) {
                    remove_tree(folder, entry->d_name);
                }
                at += entry->d_reclen;
            }
        }
    }
    close(folder);
}

static void remove_every_staging(void) {
    for (const struct staging *staging = process.open; staging; staging = staging->next) {
        remove_tree(AT_FDCWD, staging->root);
    }
}

static void note_signal(int number) {
    /* Past a limit on file size, the write then fails like one to a full disk. */
    if (number != SIGXFSZ) {
        process.waiting_signal = number;
    }
}

static void hold_signals(void) {
    struct sigaction action = {.sa_handler = note_signal};
    for (int i = 0; i < HELD_SIGNAL_COUNT; i++) {
        sigaction(held_signals[i], NULL, &process.earlier_actions[i]);
        if (process.earlier_actions[i].sa_handler != SIG_IGN) {
            sigaction(held_signals[i], &action, NULL);
        }
    }
    if (!process.cleans_up_at_exit) {
        process.cleans_up_at_exit = atexit(remove_every_staging) == 0;
    }
}

static void release_signals(void) {
    for (int i = 0; i < HELD_SIGNAL_COUNT; i++) {
        sigaction(held_signals[i], &process.earlier_actions[i], NULL);
    }
    if (process.waiting_signal) {
        remove_every_staging();
        raise(process.waiting_signal);
    }
}

bool staging_interrupted(void) {
    return process.waiting_signal != 0;
}

/* The folder, or else the nearest one above it that exists. Null unless that can be written. */
static char *nearest_folder(const char *folder, struct diagnostics *diagnostics) {
    g_autofree char *path = g_strdup(folder);
    struct stat status;
    while (stat(path, &status) != 0) {
        int cause = errno;
        g_autofree char *child = path;
        path = g_path_get_dirname(child);
        bool dangles = lstat(child, &status) == 0;
        if (cause != ENOENT || dangles || !*folder || strcmp(path, child) == 0) {
            output_fail(diagnostics, folder, cause);
            return NULL;
        }
    }
    if (!S_ISDIR(status.st_mode) || access(path, W_OK | X_OK) != 0) {
        output_fail(diagnostics, folder, S_ISDIR(status.st_mode) ? errno : ENOTDIR);
        return NULL;
    }
    return g_steal_pointer(&path);
}

bool staging_check(const char *folder, const struct file_set *set, const char *const *names,
                   struct diagnostics *diagnostics) {
    g_autofree char *nearest = nearest_folder(folder, diagnostics);
    return nearest && (!set || folder_has_room(folder, set, names, diagnostics));
}

struct staging *staging_open(const char *folder, struct diagnostics *diagnostics) {
    g_autofree char *nearest = nearest_folder(folder, diagnostics);
    if (!nearest) {
        return NULL;
    }
    if (!process.open) {
        hold_signals();
    }
    struct staging *staging = g_new0(struct staging, 1);
    staging->folder = g_strdup(folder);
    staging->root = g_build_filename(nearest, ".halfopen-staging-XXXXXX", NULL);
    staging->next = process.open;
    process.open = staging;
    if (g_mkdtemp(staging->root)) {
        staging->fresh = g_build_filename(staging->root, "swap", "new", NULL);
        if (g_mkdir_with_parents(staging->fresh, 0777) == 0) {
            return staging;
        }
    }
    output_fail(diagnostics, folder, errno);
    staging_close(staging);
    return NULL;
}

const char *staging_path(const struct staging *staging) {
    return staging->fresh;
}

bool staging_publish(struct staging *staging, const struct file_set *set,
                     struct diagnostics *diagnostics) {
    if (staging_interrupted()) {
        release_signals();
    }
    return folder_swap(staging->folder, staging->root, set, diagnostics);
}

void staging_close(struct staging *staging) {
    if (!staging) {
        return;
    }
    remove_tree(AT_FDCWD, staging->root);
    struct staging **link = &process.open;
    while (*link != staging) {
        link = &(*link)->next;
    }
    *link = staging->next;
    g_free(staging->folder);
    g_free(staging->root);
    g_free(staging->fresh);
    g_free(staging);
    if (!process.open) {
        release_signals();
    }
}
