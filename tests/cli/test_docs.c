/* Follows each page of the manual in a fresh folder that holds experiments/ and logs/.
 *
 * A block fenced as sh is run and must succeed. One fenced as yaml that begins with "# NAME.yaml"
 * is saved under that name, and validated if it has a duration. All others are only shown.
 * Relative links must lead to a file, and to a heading if they name one. */
#include <glib.h>
#include <glob.h>
#include <string.h>

#include "tests/support/shell.h"

#define FENCED_BLOCK "^( *)```(\\S*)\\n(.*?)^\\1```$"

/* Any failing command fails the block, also inside a pipe, unless a `head` cut it short. */
#define STRICTLY                                                                                   \
    "set -o pipefail; trap '(($? == 141)) || { echo \"at $BASH_COMMAND\" >&2; exit 1; }' ERR\n"

struct page {
    const char *path;
    void *shell;
};

static char *read_page(const char *path) {
    char *text = NULL;
    assert_true(g_file_get_contents(path, &text, NULL, NULL));
    return text;
}

static char *without(const char *pattern, const char *text) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_DOTALL, 0, NULL);
    return g_regex_replace_literal(regex, text, -1, 0, "", 0, NULL);
}

static void run_block(const struct page *page, const char *commands) {
    struct shell_result result = shell_run(page->shell, STRICTLY "%s", commands);
    if (result.status != 0 && result.status != 141) {
        print_error("%s\n%s%s", commands, result.out, result.err);
        fail_msg("%s: those commands failed", page->path);
    }
}

static void save_block(const struct page *page, const char *yaml) {
    if (!g_regex_match_simple("^# \\S+\\.yaml\\n", yaml, 0, 0)) {
        return;
    }
    g_autofree char *name = g_strndup(yaml + 2, strcspn(yaml + 2, "\n"));
    shell_write(page->shell, name, yaml);
    if (strstr(yaml, "\nduration:")) {
        g_autofree char *command = g_strconcat("halfopen validate ", name, NULL);
        run_block(page, command);
    }
}

static void follow_blocks(const struct page *page, const char *text) {
    g_autoptr(GRegex) fence =
        g_regex_new(FENCED_BLOCK, G_REGEX_MULTILINE | G_REGEX_DOTALL, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(fence, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_auto(GStrv) parts = g_match_info_fetch_all(match);
        g_autofree char *indentation = g_strconcat("^", parts[1], NULL);
        g_autofree char *body = without(indentation, parts[3]);
        if (strcmp(parts[2], "sh") == 0) {
            run_block(page, body);
        } else if (strcmp(parts[2], "yaml") == 0) {
            save_block(page, body);
        }
    }
}

/* A heading's anchor is its words in lower case, joined by hyphens, without punctuation. */
static bool has_heading(const char *path, const char *anchor) {
    g_autofree char *text = read_page(path);
    g_autofree char *prose = without(FENCED_BLOCK, text);
    g_auto(GStrv) lines = g_strsplit(prose, "\n", -1);
    for (char **line = lines; *line; line++) {
        if (**line == '#') {
            g_autofree char *words = without("^#+ |[^\\w -]", *line);
            if (g_ascii_strcasecmp(g_strdelimit(words, " ", '-'), anchor) == 0) {
                return true;
            }
        }
    }
    return false;
}

static bool resolves(const char *page, const char *link) {
    g_auto(GStrv) parts = g_strsplit(link, "#", 2);
    g_autofree char *folder = g_path_get_dirname(page);
    g_autofree char *target = *parts[0] ? g_build_filename(folder, parts[0], NULL) : g_strdup(page);
    return g_file_test(target, G_FILE_TEST_EXISTS) && (!parts[1] || has_heading(target, parts[1]));
}

static int count_broken_links(const char *page, const char *text) {
    g_autofree char *prose = without(FENCED_BLOCK "|`[^`]*`", text);
    g_autoptr(GRegex) links = g_regex_new("(?:\\]\\(|src=\"|href=\")\\K[^\\s)\"]+", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int broken = 0;
    for (g_regex_match(links, prose, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *link = g_match_info_fetch(match, 0);
        if (!g_uri_peek_scheme(link) && !resolves(page, link)) {
            print_error("%s: %s leads nowhere\n", page, link);
            broken++;
        }
    }
    return broken;
}

static void the_page_is_true(void **state) {
    const struct page *page = *state;
    g_autofree char *text = read_page(page->path);
    run_block(page, "cp -r \"$ROOT\"/experiments \"$ROOT\"/tests/logs .");
    follow_blocks(page, text);
    assert_int_equal(count_broken_links(page->path, text), 0);
}

static int open_page(void **state) {
    return shell_setup(&((struct page *)*state)->shell);
}

static int close_page(void **state) {
    return shell_teardown(&((struct page *)*state)->shell);
}

int main(void) {
    glob_t files;
    if (glob("docs/*.md", 0, NULL, &files) != 0 || glob("*.md", GLOB_APPEND, NULL, &files) != 0) {
        print_error("The manual is missing. Run this from the root of the checkout.\n");
        return 1;
    }
    g_autofree struct page *pages = g_new0(struct page, files.gl_pathc);
    g_autofree struct CMUnitTest *tests = g_new0(struct CMUnitTest, files.gl_pathc);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        pages[i].path = files.gl_pathv[i];
        tests[i] =
            (struct CMUnitTest){pages[i].path, the_page_is_true, open_page, close_page, &pages[i]};
    }
    int failed = _cmocka_run_group_tests("manual", tests, files.gl_pathc, NULL, NULL);
    globfree(&files);
    return failed;
}
