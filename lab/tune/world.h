/* A point under every condition with one fact moved. The points that its checks compare with live
 * in the same world, so the fact moves for them too. */
#ifndef LAB_TUNE_WORLD_H
#define LAB_TUNE_WORLD_H

#include <glib.h>

#include "lab/figures/check.h"
#include "lab/study/runner.h"

struct world {
    /* After world_run: */
    struct estimate objective;
    const struct estimate *objectives; /* under each condition */
    double success;                    /* beside an objective that is a latency; else NaN */
    double requests;                   /* of users, in one simulation under the busiest condition */
    int check_count;
    const struct check_result *checks; /* the point's, each under each of its conditions */

    /* The rest is private. */
    const struct experiment *experiment;
    int64_t point;
    const char *fact;
    const bool *conditions;
    struct world *written;
    int stage_count;
    struct world_stage *stages;
    struct arena arena;
};

/* Whether the check is the point's under the condition. Base's checks are every point's. */
bool world_has_check(const struct check *check, int64_t point, int condition);

/* How many scenarios a world of base has. */
int world_size(const struct experiment *experiment);

/* The world as written. */
struct world *world_create(const struct experiment *experiment, int64_t point);

/* `fact` is a label or a path. It moves under the conditions that are marked, or for null under
 * all. What the move leaves alone is shared with `written`, which must outlive it. Null if the move
 * changes nothing for the point, or makes no sense. */
struct world *world_move(struct world *written, const char *fact, double factor,
                         const bool *conditions);

/* Runs the file's replications. The checks' texts go into `arena`. False if a run did not complete.
 */
bool world_run(struct world *world, struct runner *runner, struct arena *arena,
               struct diagnostics *diagnostics);

/* Runs only what one check needs, until it has at least so many replications; then sets
 * `replications` to how many it has. False if a run did not complete. */
bool world_judge(struct world *world, const struct check *check, int condition, int *replications,
                 struct runner *runner, struct check_result *result);

/* Accepts null. */
void world_free(struct world *world);

#endif
