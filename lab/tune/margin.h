/* How far the world can move from what the file says before the checks stop passing. */
#ifndef LAB_TUNE_MARGIN_H
#define LAB_TUNE_MARGIN_H

#include "lab/tune/boundary.h"

/* Of one point along one path. */
struct margin {
    const char *point, *path;
    const char *value;     /* as written */
    const char *condition; /* the first of those under which it moves, unless that is `default` */
    /* The first of the point's checks that does not pass even as written, or null. */
    const struct check_result *missed;
    struct boundaries boundaries[DIRECTION_COUNT];
};

struct margins {
    const struct experiment *experiment;
    int point_count;
    int count;
    struct margin *items; /* by path, then by point */
    int miss_count;
    struct check_result *misses; /* all checks that do not pass as written */
    struct arena arena;
};

/* Without points it takes base. Without paths it takes the load, and each fault's length and
 * severity. The experiment outlives the answer. Null after a complaint. */
struct margins *margins_find(const struct experiment *experiment, struct name_list points,
                             struct name_list paths, struct runner *runner,
                             struct diagnostics *diagnostics);

/* Accepts null. */
void margins_free(struct margins *margins);

/* "traffic", or "payment.faults.0.hang under outage". */
const char *margin_label(const struct margin *margin, struct arena *arena);

/* The check, and its condition if there are several. */
const char *margin_check_label(const struct margins *margins, const struct boundary *boundary,
                               struct arena *arena);

void margins_append_json(GString *text, const struct margins *margins);

#endif
