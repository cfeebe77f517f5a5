/* What the terminal and the report show when nobody has said: who is compared, and on which things.
 */
#ifndef LAB_RESULTS_FOCUS_H
#define LAB_RESULTS_FOCUS_H

#include "lab/results/results.h"
#include "lab/spec/links.h"

/* By which a thing runs in another, or through any steps comes to use it. */
#define LINKS_OF_USE (~(unsigned)LINK_CROWDS)

enum { MOST_SCENES = 6, MOST_NAMES = 3 };

/* A named point under a condition. */
struct member {
    const char *label;
    int point, condition;
    const struct cell *cell;
    struct setup setup;
};

/* The most telling first. */
struct names {
    int count;
    const char *names[MOST_NAMES];
};

/* Base and the variants under one condition; or, without variants, base under each condition. */
struct scene {
    const char *condition; /* null unless there are other scenes to tell it from */
    bool of_conditions;
    int member_count;
    const struct member *members;
    struct names subjects; /* flows and jobs */
    struct names callees;  /* providers, or else flows */
    const char *benefit;   /* what counts as success for the first subject: "success", "on_time" */
    const char *faulty;    /* the thing whose faults matter most, or null */
    const char *suffix;    /* the time that matters most: "@payment", or empty */
};

struct focus {
    int named_count; /* base and the variants, which lead the results' points */
    int winner;      /* the named point that tuning found; 0 if there was no tuning */
    bool has_sweep;  /* all of its points follow the named ones */
    int best;        /* its best point; -1 if it is over the world, or has no objective */
    int scene_count;
    const struct scene *scenes;
};

struct focus focus_choose(const struct results *results, struct arena *arena);

/* Fills in the rest of a scene that has its members. Until the results are final, an undecided
 * check is no sign of trouble, since it may only lack replications. */
void scene_choose_things(struct scene *scene, const struct results *results, bool is_final,
                         struct arena *arena);

const struct scene *focus_scene(const struct focus *focus, int condition);

/* That of its first member with a thing of that name, or null. */
const struct thing *scene_thing(const struct scene *scene, const char *name);

/* Whether the check was judged for one of the scene's members. */
bool scene_has_check(const struct scene *scene, const struct results *results,
                     const struct check_result *check);

/* The pool that runs a flow or a job, or null. */
const struct thing *pool_of(const struct scenario *scenario, const struct thing *thing);

/* For each thing, whether links of those kinds lead to it from `from`, which may be null. */
const bool *things_reached(const struct scenario *scenario, const struct thing *from,
                           unsigned kinds, struct arena *arena);

#endif
