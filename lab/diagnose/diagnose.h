/* Says why requests missed, and finds settings that are legal but probably not what was meant. No
 * figure depends on any of it. */
#ifndef LAB_DIAGNOSE_DIAGNOSE_H
#define LAB_DIAGNOSE_DIAGNOSE_H

#include "lab/figures/figures.h"
#include "lab/results/causes.h"

/* At most so many for each flow and job, the last of which may sum up the rest. */
struct cause_list causes_explain(const struct setup *setup, const struct figures *figures, int most,
                                 struct arena *arena);

/* Those of one point under one condition. With `figures`, also what its runs revealed. */
struct warning_list warnings_find(const struct setup *setup, const struct figures *figures,
                                  struct arena *arena);

/* Those of the first so many points under every condition, without figures and without repeats.
 * The points must have been checked. */
struct warning_list warnings_survey(const struct experiment *experiment, int64_t point_count,
                                    struct arena *arena);

/* Gathers the warnings of many points and conditions in the arena, so that each is shown once. */
struct warning_log {
    struct arena *arena;
    struct logged_warning *items;
    int count;
};

/* Add base first, and all conditions of a point together. A point shows a code and path once,
 * whatever the condition; a sweep point shows none that base or an earlier sweep point has. */
void warning_log_add(struct warning_log *log, const struct point *point, const char *condition,
                     struct warning_list found);

/* Each message says for how many more points of the sweep it stands. */
struct warning_list warning_log_close(struct warning_log *log);

#endif
