/* What the page shows for one question, from as many replications as it has asked for. */
#ifndef LAB_EXPLORE_VIEW_H
#define LAB_EXPLORE_VIEW_H

#include "lab/explore/choice.h"
#include "lab/explore/run_cache.h"
#include "lab/results/focus.h"

struct view_request {
    struct choice present, pinned;
    bool has_pin;
    const char *condition; /* or null */
    int replication;       /* of the timeline, from 0 */
};

struct view {
    const struct experiment *file;
    struct run_cache *cache;
    struct asker asker;
    struct diagnostics *diagnostics;

    struct view_request question;
    int condition;
    struct chosen present, pinned;
    /* The present experiment's, with figures only where the scene or a check needs them. A check
     * that has none yet has the reason VIEW_WAITING. */
    struct results *results;
    struct scene scene; /* the pinned settings, if any, and then the present ones */
    int runs, wanted;   /* the replications behind the figures, and those that `run` would take */
    bool is_final;

    struct member members[2];
    struct cell pinned_cell;
    struct arena arena;
};

extern const char VIEW_WAITING[];

/* Takes a view with its first five fields, and loads its settings. Release it even if that fails.
 * Here and below, false means that the asker left, or else that there was a complaint. */
bool view_open(struct view *view);
void view_release(struct view *view);

/* For 0, a first look: the fewest replications, and no check that needs other settings run. It is
 * never final. */
bool view_measure(struct view *view, int runs);

/* After that. Warnings take runs of their own, so there are none until the figures are final. */
void view_find_warnings(struct view *view);

/* In place of both, completes and concludes the results of every variant and condition. */
bool view_measure_all(struct view *view);

static inline const struct member *view_present(const struct view *view) {
    return &view->members[view->scene.member_count - 1];
}

struct run_order view_order(const struct view *view, const struct setup *setup);

#endif
