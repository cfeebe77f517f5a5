/* The candidates met so far, and the runs spent on them. All of them run the same replications in
 * the same order, so any two can be compared on those that both have had. */
#ifndef LAB_TUNE_FIELD_H
#define LAB_TUNE_FIELD_H

#include <glib.h>

#include "lab/diagnose/diagnose.h"
#include "lab/figures/check.h"
#include "lab/study/trial.h"
#include "lab/tune/space.h"

/* How a candidate compares with the leader and with the checks: see standing.h. */
struct standing {
    double gain, error; /* over the leader, positive if better; and its standard error */
    bool feasible;      /* a confirmation would probably pass every check */
    double chance;      /* that this is so, allowing for the replications it has yet to run */
    double shortfall;   /* unless feasible, how far it is from that, without a unit */
    int stopper;        /* unless feasible, the constraint that it is farthest from */
    double clearance;   /* the least margin to a bound, in standard deviations of a replication */
    double promise;     /* what running it further is worth; 0 for a loser */
};

/* A candidate's figure for one constraint. */
struct reading {
    const struct estimate *estimate;
    double worst_miss; /* of worst(): how far a replication missed; NaN if none did */
    bool doubted;      /* the figure is clear, yet more replications would not pass it */
};

struct candidate {
    int64_t number; /* in the experiment; NO_POINT for one that has a position */
    struct position position;
    int done;    /* replications so far */
    int wanted;  /* see field_run */
    bool vetoed; /* by a confirmation that it did not pass */
    bool reviewed;
    int warnings; /* see field_count_warnings */
    struct estimate objective;
    struct reading *readings;
    struct standing standing;

    /* One for each condition. A scenario is large, so it is built anew each time it is run. */
    struct trial **trials;
    struct scenario *scenarios;
};

/* One of base's checks, or a safeguard, under one condition. */
struct constraint {
    const struct check *check;
    int condition;
    struct candidate *other; /* the point that it compares with, or null */
    bool safeguard;
};

struct field {
    const struct experiment *experiment;
    struct runner *runner;
    struct diagnostics *diagnostics;
    struct space space;
    int first; /* the number of everyone's first replication */

    int constraint_count;
    struct constraint *constraints;
    GPtrArray *metrics;
    GPtrArray *others; /* the points that constraints compare with */
    GPtrArray *candidates;
    GHashTable *met; /* from a position to its candidate, or to null if it makes no sense */

    const struct warning_list *base_warnings; /* once asked for */

    struct candidate *leader;
    int depth;       /* replications of the leader and of `others`; nobody has more */
    double caution;  /* the clearance that makes a candidate feasible */
    int confirmable; /* the most replications that a confirmation may take */

    int64_t runs;
    int64_t limit; /* that `runs` may not pass for now */
    bool broken;   /* a run did not complete, and `diagnostics` says so; nothing more is run */
    struct arena arena;
};

struct field *field_create(const struct experiment *experiment, struct space space,
                           struct runner *runner, struct diagnostics *diagnostics);
void field_destroy(struct field *field);

int64_t field_runs_left(const struct field *field);

/* Spends so many runs of base on choosing a telling replication to begin with, since most
 * candidates will get only that one. Call it before any other run. */
void field_scout(struct field *field, int replications);

bool field_has_met(const struct field *field, const struct position *position);

/* The candidate there, with no runs if it is new. Null if the settings make no sense together. */
struct candidate *field_meet(struct field *field, const struct position *position);

/* Sets aside the runs that bring it to so many replications, `depth` at most. False if it has
 * them already, or they are beyond the limit. */
bool field_book(struct field *field, struct candidate *candidate, int replications);

/* Raises `depth`, and books the leader and the others for it. False if that is beyond the limit. */
bool field_deepen(struct field *field, int depth);

/* Makes the runs that were booked. */
void field_run(struct field *field);

struct point field_point(const struct field *field, const struct candidate *candidate,
                         struct arena *arena);

/* How many warnings its settings draw under the default condition, of kinds that base's do not. */
int field_count_warnings(struct field *field, struct candidate *candidate);

/* As check_judge. */
struct check_result constraint_judge(const struct experiment *experiment,
                                     const struct constraint *constraint, const struct figures *own,
                                     const struct figures *other, struct arena *arena);

/* Leaves `point` null. */
struct check_result field_judge(const struct field *field, const struct candidate *candidate,
                                int constraint, struct arena *arena);

#endif
