/* `policy:` on a thing, which takes settings from a team's own configuration. They lie beneath what
 * the experiment writes, as defaults do. Reading those files is left to a function from above, and
 * what it found is kept as text, so that results load again without them. */
#ifndef LAB_SPEC_POLICY_H
#define LAB_SPEC_POLICY_H

#include "lab/spec/keys.h"

struct policy_request {
    const char *folder; /* that the files are relative to; null to look for no others */
    const char *const *files, *const *ignore; /* each ends with a null */
    const char *name;
    const char *stack, *profile, *version, *route, *port; /* each may be null */
    const struct node *env;                               /* a mapping, or null */
};

/* Returns a record in the place's arena, or null after a complaint. A record is a mapping:
 *   settings  from a key such as retry.attempts to [its value, where that came from]
 *   notes     a list of [the key that it is about or "policy", a message]
 *   step      the finest time that the stack can hold
 *   jobs      true, if it is for a pool of job workers
 *   outside   a key among the settings that the files have no place for */
struct policy_reader {
    const struct node *(*read)(void *context, const struct place *place,
                               const struct policy_request *request);
    void *context;
};

struct policy_import {
    const char *owner; /* the thing that it stands on */
    const struct node *written;
    struct policy_request request;
    const struct node *record; /* null if it could not be read */
    const struct policy_import *next;
};

struct policy_imports {
    const struct policy_reader *read; /* null once the experiment is loaded */
    struct arena *arena;
    const struct policy_import *first;
};

/* A flow's balancing goes to its pool, and a supervisor's tries to its jobs. */
enum policy_part { POLICY_ALL, POLICY_CALLS, POLICY_SERVERS, POLICY_WORKERS, POLICY_JOBS };

struct policy_use {
    const struct policy_import *policy;
    const char *section, *thing;
    enum policy_part part;
    const struct policy_use *next;
};

extern const struct key_table policy_file_keys;
extern const struct key_type type_policy; /* none: it has been applied before things are read */

/* The tree at `top` with every policy's settings filled in, whose origins are `imported`. Their
 * notes become idle settings of the reader. */
const struct node *policies_apply(const struct place *top, const struct policy_use **uses);

/* Whether that key of the thing is the policy's to set. */
bool policy_use_covers(const struct policy_use *use, const char *key);

/* The policy whose files decide what is at the path, or null. `own` and `filled` are the trees
 * before and after policies_apply. */
const struct policy_import *policy_at_path(const struct policy_use *uses, const struct node *own,
                                           const struct node *filled, const char *path);

/* A mapping less the entries that a policy filled in. */
const struct node *policy_own_part(const struct node *node, struct arena *arena);

/* The finest time that its stack can hold. */
sim_time policy_time_step(const struct policy_import *policy);

/* What follows an experiment's text to keep its records; empty if it has none. */
const char *policies_to_text(const struct policy_imports *policies, struct arena *arena);

/* Takes back the records that follow the text, and returns the length of what precedes them. */
size_t policies_from_text(struct reader *reader, const char *text, size_t length);

#endif
