/* From the text of an experiment file to a checked experiment. */
#ifndef LAB_SPEC_LOAD_H
#define LAB_SPEC_LOAD_H

#include "lab/spec/experiment.h"
#include "lab/spec/policy.h"

/* Both return null if the input is bad, and copy what they need of their arguments. They check
 * every point under every condition; of a sweep that is large or has `tune`, only each value of
 * each axis, and on a long axis only its ends under the other conditions. */
struct experiment *experiment_read_file(const char *file, struct override_list overrides,
                                        const struct policy_reader *read_policy,
                                        struct diagnostics *diagnostics);
struct experiment *experiment_parse(struct experiment_source source,
                                    struct diagnostics *diagnostics);

/* Accepts null. */
void experiment_free(struct experiment *experiment);

#endif
