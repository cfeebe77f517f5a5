/* How results leave the program: their folders, JUnit, Markdown and the standard output. */
#ifndef CLI_PUBLISH_H
#define CLI_PUBLISH_H

#include "cli/options.h"
#include "cli/terminal.h"
#include "lab/results/folder_swap.h"
#include "lab/results/results.h"

/* The options that are read here, but for --json. */
#define DOCUMENTS_HELP                                                                             \
    "  --junit FILE       Write a JUnit test case for each check and condition\n"                  \
    "  --markdown FILE    Append a summary for a pull request\n"
#define SKIPPED_HELP                                                                               \
    "  --allow-skipped    Let the exit status ignore the checks that were skipped\n"
#define PUBLISH_HELP JOBS_HELP "  --no-plots         Draw no charts and no report\n" DOCUMENTS_HELP

/* The report alone, of a result folder. */
extern const struct file_set publish_report;

/* Whether it all could be written, asked before the long work. `extra` names one more file for
 * each folder, or is null. */
bool publish_check(struct invocation *invocation, const char *const *folders, int count,
                   const char *extra);

/* Writes what --junit and --markdown ask for. */
bool publish_documents(struct invocation *invocation, const struct results *const *results,
                       int count);

/* Writes each folder and the files that the options ask for; all are made before any folder
 * changes. `tuning` is the text of tune.json, or null. */
bool publish_files(struct invocation *invocation, const struct results *const *results,
                   const char *const *folders, int count, const GString *tuning);

/* That for the invocation's results, and then the summary or the JSON. True if every check passed,
 * which a skipped one has not, unless --allow-skipped is given. */
bool publish_run(struct invocation *invocation, const char *const *folders);

/* A last line, such as "Report: out/shop/report.html", with the remark after it. */
void publish_whereabouts(const struct terminal *terminal, const char *what, const char *folder,
                         const char *name, const char *remark);

#endif
