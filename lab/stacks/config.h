/* A team's configuration: some files of one stack, and the policies that they hold. */
#ifndef LAB_STACKS_CONFIG_H
#define LAB_STACKS_CONFIG_H

#include "lab/stacks/reading.h"

struct config {
    const struct stack *stack;
    struct item *root;
    int finding_count;
    const struct stack_finding *findings; /* about the files as a whole */
    int name_count;                       /* it stops at one past MAX_POLICY_NAMES */
    const struct policy_name *names;
    struct word_index index;
};

/* Null, and in `hint` the names to use. */
const struct stack *stack_named(const char *name, const char **hint, struct arena *arena);

/* Without a `stack`, that whose names the files hold. The config's stack is null if none does. */
struct config config_of_files(const struct config_file *const *files, int count,
                              const struct stack *stack, const struct policy_request *request,
                              struct arena *arena);

/* The same for the request's own files. The stack is null after a complaint at `place`. */
struct config config_open(const struct place *place, const struct policy_request *request,
                          struct arena *arena);

/* Reads the request's name. False if the files lack it. */
bool config_read(const struct config *config, const struct policy_request *request,
                 struct stack_reading *reading, struct arena *arena);

/* What policy.h calls a record; or null, after complaining of the findings that forbid one. */
const struct node *config_record(const struct place *place, const struct stack_reading *reading,
                                 struct arena *arena);

/* "application.yml:14", or "resilience4j's default". */
const char *setting_source(const struct stack_reading *reading, const struct setting *setting);

/* With the settings and lines of all the findings that say the same; null for all but the first. */
const char *finding_text(const struct stack_reading *reading, int index);

/* What is wrong if no stack has a name in the files. */
extern const char config_holds_nothing[];

#endif
