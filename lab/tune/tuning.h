/* What a search found. */
#ifndef LAB_TUNE_TUNING_H
#define LAB_TUNE_TUNING_H

#include "lab/tune/gain.h"
#include "lab/tune/nearby.h"
#include "lab/tune/plateau.h"

enum { TUNE_NEAREST = 3 };

/* A candidate that is not recommended, and why. */
struct near_miss {
    struct point point;
    double objective;
    struct check_result check;
    double success; /* beside a check on a latency; else NaN */
};

/* What the search made of a candidate. */
struct candidate_seen {
    struct position position;
    double objective; /* corrected for the luck of its replications */
    int replications;
    bool feasible;
};

struct tuning {
    const struct experiment *experiment;
    struct space space;
    struct nearby nearby;
    /* One replication of a point under all its conditions is one run, and so are as many
     * simulations in the nearby worlds. */
    int64_t budget, default_budget, least_budget;
    int64_t for_nearby; /* of the default */
    int64_t runs, nearby_runs;
    int64_t tried, invalid;
    int sighting_count;
    const struct candidate_seen *sightings; /* in the order of their first runs */
    int confirmations;
    int replications_asked; /* by the file; a confirmation takes more if a check is close */

    /* From the last confirmation. The finalist is a variant there, and base's checks are judged
     * once more for it. */
    struct results *results;
    const struct point_result *finalist;
    int check_count;
    const struct check_result *checks;
    struct gain gain;

    bool feasible; /* the finalist passed */
    /* If it did: */
    double tolerance; /* what is about as good */
    const struct leeway *leeways;
    struct position position;
    struct outlook *outlook, *base_outlook; /* on fresh replications; null on a small budget */
    bool holds_better;                      /* than base, by enough to matter */
    bool keeps_base;                        /* there is no reason to change it */
    /* If not, the finalist first: */
    int near_count;
    struct near_miss nearest[TUNE_NEAREST];

    struct arena arena;
};

#endif
