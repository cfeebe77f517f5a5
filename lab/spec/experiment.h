/* An experiment file, read and checked: a system, and the questions asked of it. It never changes,
 * so any number of threads may use it, each with an arena of its own. */
#ifndef LAB_SPEC_EXPERIMENT_H
#define LAB_SPEC_EXPERIMENT_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "lab/spec/diagnostics.h"
#include "lab/spec/node.h"
#include "lab/spec/quantity.h"
#include "lab/spec/reader.h"
#include "models/scenario.h"
#include "sim/arena.h"

/* Points are numbered: base, the variants, then the sweep with its last axis varying fastest. */
enum { BASE_POINT = 0, NO_POINT = -1 };
enum { DEFAULT_CONDITION = 0, EVERY_CONDITION = -1, NO_CONDITION = -2 };
enum { NO_AXIS = -1 };

/* The swept path whose values are base and the variants. */
#define VARIANT_AXIS "variant"

/* Among the overrides of a source, these paths choose what to run. */
#define SELECT_POINT "--point"
#define SELECT_CONDITION "--condition"

/* A value for a path. */
struct override {
    const char *path;
    const char *value;        /* YAML on one line, as --set takes it */
    const struct node *node;  /* the same, parsed; leave it null in one that you make */
    struct written_at origin; /* leave it zero in one that you make */
};

struct override_list {
    int count;
    const struct override *items;
};

enum point_kind { POINT_BASE, POINT_VARIANT, POINT_SWEEP };

struct point {
    enum point_kind kind;
    const char *name;
    struct override_list set;
    const int *choices; /* POINT_SWEEP: for each axis, an index into its values */
};

struct condition {
    const char *name;
    struct override_list set;
    double weight; /* in the objective; see experiment_condition_share */
};

struct axis_value {
    const char *label; /* as in a point's name: the value, or the name of the choice */
    struct override set;
    struct quantity position; /* of kind QUANTITY_NONE for `none`, a word or a mapping */
    const char *shown;        /* the label itself, or the value as its library takes it */
};

/* One swept setting. */
struct axis {
    const char *path;
    int line;
    int count;
    const struct axis_value *values; /* as written, so not always rising */
    bool ordered;                    /* every value has a position of the same kind */
    enum quantity_kind kind;         /* that kind, if ordered */
    struct axis_value base;          /* what is in force at `base`; "none" if nothing is */
    int base_index;                  /* of the value that equals it, or -1 */
    bool of_world;                   /* it is nobody's choice, so none of its values is the best */
};

enum comparison { COMPARE_LESS, COMPARE_AT_MOST, COMPARE_MORE, COMPARE_AT_LEAST };

/* metric_locate finds the metric of a check, an objective or a plot somewhere in the experiment,
 * but perhaps not at each point and condition: one may lack the breaker or the faults. */
struct check {
    const char *text;   /* as written */
    const char *metric; /* "checkout.p95@payment" */
    enum comparison comparison;
    int condition; /* or EVERY_CONDITION */
    double value;  /* in the metric's unit; or, with `other`, the factor */
    int64_t other; /* the point to compare with, or NO_POINT */
    int64_t point;
    int line;
    bool worst;
};

static inline bool check_wants_less(const struct check *check) {
    return check->comparison == COMPARE_LESS || check->comparison == COMPARE_AT_MOST;
}

/* A check that a selection leaves unjudged under one condition. */
struct skipped_check {
    const char *text, *point, *condition;
    int line;
};

struct objective {
    const char *metric; /* null without `tune` */
    bool maximize;
    int line;
};

struct plot_request {
    const char *metric; /* or null, for the most telling ones */
    int axis;
    int by;            /* the axis with a line for each value, or NO_AXIS */
    const char *title; /* or null */
    int condition;     /* or EVERY_CONDITION */
};

/* All that it takes to load an experiment again. */
struct experiment_source {
    const char *file; /* for messages; its stem is the default name */
    /* In a loaded experiment, UTF-8 that ends with its only NUL. The files that it includes follow
     * it, and then what its policies took from other files. */
    const char *text;
    size_t length;
    struct override_list overrides; /* from --set, --seed, --replications and a selection */
};

/* One point under one condition. */
struct setup {
    const struct scenario *scenario;
    /* Two trees for path_get. A key that is in force but not written took its default. */
    const struct node *written;  /* the file with the overrides applied, and their lines */
    const struct node *in_force; /* with defaults, units and quantities; without the questions */
    const struct idle_setting *idle;
    const struct node *own; /* `written`, less what its policies took from other files */
    const struct policy_use *uses;
    const struct included_files *included; /* for file_line_of */
};

struct experiment {
    struct experiment_source source;
    /* SHA-256 in hex, of all that decides the results: not the file's path, comments or layout. */
    const char *fingerprint;
    struct setup base; /* under `default`. Its name, seed and replications hold for every point. */

    int variant_count;
    const struct point *variants;
    int axis_count;
    bool crossed; /* one of the axes is the VARIANT_AXIS */
    const struct axis *axes;
    int64_t sweep_count; /* 0 without a sweep */
    int64_t point_count; /* may be far too many to list: see experiment_check_points */
    int condition_count;
    const struct condition *conditions; /* `default` first, unless it was not selected */

    int check_count;
    const struct check *checks;
    int skipped_count;
    const struct skipped_check *skipped;
    struct objective objective;
    int plot_count;
    const struct plot_request *plots;

    /* The rest is private. */
    const struct node *file_tree; /* without the overrides */
    const struct error_kinds *file_kinds;
    struct policy_imports *policies;
    struct written_at top;
    bool every_point_checked;
    struct arena arena;
};

/* Where a line of its trees, checks, axes or warnings is: it may be in an included file. */
struct file_line experiment_line(const struct experiment *experiment, int line);

/* Call it before running every point. False if they are too many, or one of them is bad. */
bool experiment_check_points(const struct experiment *experiment, struct diagnostics *diagnostics);

struct point experiment_point(const struct experiment *experiment, int64_t number,
                              struct arena *arena);

/* The number of the sweep point that has these values, one index for each axis. */
int64_t experiment_sweep_number(const struct experiment *experiment, const int *choices);

/* The first axis that is of the world, or NO_AXIS. */
int experiment_world_axis(const struct experiment *experiment);

/* The indexes of its values: rising if it is ordered, and else as written. */
int *axis_order(const struct axis *axis, struct arena *arena);

/* The condition's part in a mean over all of them. */
double experiment_condition_share(const struct experiment *experiment, int condition);

/* By name; else NO_POINT or NO_CONDITION, and in `hint` a "did you mean" or the names to use. */
int64_t experiment_find_point(const struct experiment *experiment, const char *name,
                              const char **hint, struct arena *arena);
int experiment_find_condition(const struct experiment *experiment, const char *name,
                              const char **hint, struct arena *arena);

/* The same, with the complaint. `place` says where the name was given. */
int64_t point_named(const struct place *place, const struct experiment *experiment,
                    const char *name);
int condition_named(const struct place *place, const struct experiment *experiment,
                    const char *name);

/* Applies the point's overrides, the condition's, then `extra`. The scenario is null if they make
 * no sense, which cannot happen to a checked point without extras; `diagnostics` may be null.
 * The scenario lives in the arena alone, while the trees also need the experiment. */
struct setup experiment_setup(const struct experiment *experiment, const struct point *point,
                              int condition, struct override_list extra, struct arena *arena,
                              struct diagnostics *diagnostics);

/* The overrides of a valid point, with the values as their libraries take them. */
struct override_list experiment_settings(const struct experiment *experiment,
                                         const struct point *point, struct arena *arena);

/* Without extras or messages; and the scenario of that, by the point's number. */
struct setup point_setup(const struct experiment *experiment, const struct point *point,
                         int condition, struct arena *arena);
const struct scenario *experiment_scenario(const struct experiment *experiment, int64_t point,
                                           int condition, struct arena *arena);

/* Whether its path is SELECT_POINT or SELECT_CONDITION. */
bool override_selects(const struct override *override);

/* Adds the argument of --set to the list. False if it is not PATH=VALUE. */
bool overrides_add_assignment(struct override_list *list, const char *assignment,
                              struct arena *arena);
void overrides_add(struct override_list *list, const char *path, const char *value,
                   struct arena *arena);

/* A new object from path to value, for the overrides of a loaded experiment or its points. */
json_t *overrides_to_json(struct override_list list);

#endif
