/* The most that an experiment may ask for. docs/experiments.md states these. */
#ifndef LAB_SPEC_CAPS_H
#define LAB_SPEC_CAPS_H

#include <stdint.h>

enum {
    MAX_FILE_BYTES = 8 << 20, /* also of all text once aliases are expanded */
    MAX_FILE_VALUES = 500000, /* once aliases are expanded */
    MAX_VALUE_BYTES = 10000,
    MAX_NESTING = 64,
    MAX_INCLUDES = 100, /* files in all */
    MAX_INCLUDE_DEPTH = 10,

    MAX_THINGS = 1000,
    MAX_STEPS = 10000,    /* in all */
    MAX_TIMES = 100000,   /* of one step */
    MAX_BRANCHES = 10000, /* of one parallel step */
    MAX_HEDGES = 50,      /* attempts of one hedged call */
    MAX_FAULTS = 1000,    /* of one thing */
    MAX_FAULT_REPEATS = 1000000,
    MAX_PHASES = 100,
    MAX_QUEUES = 100, /* of one pool */
    MAX_SERVERS = 100000,
    MAX_WORKERS = 1000000, /* of one server, and of a whole pool of job workers */
    MAX_POOL_WORKERS = 10000000,
    MAX_BACKENDS = 1000000, /* the servers of one thing, times its balancers */
    MAX_USERS = 1000000,
    MAX_KEYS = 10000000,    /* of all locks and limits */
    MAX_COUNT = 1000000000, /* any other count or number */
    MAX_RATE = 10000000,    /* per second */
    MAX_REPLICATIONS = 100000,

    MAX_POLICY_FILES = 100,  /* of one policy, and as many entries under its ignore */
    MAX_POLICY_NAMES = 1000, /* names and routes that halfopen policies lists */

    MAX_VARIANTS = 1000,
    MAX_CONDITIONS = 100,
    MAX_OVERRIDES = 1000, /* of one variant or condition */
    MAX_CHECKS = 1000,
    MAX_PLOTS = 100,
    MAX_AXES = 40,
    MAX_SWEPT_VALUES = 10000,   /* of all axes; each is built once as the file is read */
    MAX_LISTED_POINTS = 100000, /* of a sweep that is run whole */
};

#define MAX_SEARCHED_POINTS INT64_C(1000000000000) /* of a sweep that `tune` searches */
#define MAX_REQUESTS INT64_C(10000000000)          /* of one flow in one replication */

#endif
