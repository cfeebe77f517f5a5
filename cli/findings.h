/* What the commands other than `run` share: lists of names, and a folder with COMMAND.json and one
 * chart. */
#ifndef CLI_FINDINGS_H
#define CLI_FINDINGS_H

#include "cli/publish.h"
#include "lab/spec/facts.h"
#include "plots/figure.h"

/* Every value of an option that may be repeated; with `divided`, also each between commas. */
struct name_list findings_names(struct invocation *invocation, const char *option, bool divided);

/* Whether the JSON and the chart of that name could be written, asked before the long work. */
bool findings_check(struct invocation *invocation, const char *folder, const char *chart);

/* Whole or not at all, and beside whatever else the folder holds. `json` may be null. */
bool findings_write(struct invocation *invocation, const char *folder, const GString *json,
                    struct figure chart);

/* Also prints the JSON if that is wanted. True if the caller is to print its summary. */
bool findings_publish(struct invocation *invocation, const char *folder, const GString *json,
                      struct figure chart);

void findings_whereabouts(struct invocation *invocation, const char *folder, const char *chart);

#endif
