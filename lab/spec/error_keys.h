/* Kinds of error: their names, the shares that produce them, and the lists that pick them out. */
#ifndef LAB_SPEC_ERROR_KEYS_H
#define LAB_SPEC_ERROR_KEYS_H

#include "lab/spec/keys.h"
#include "models/scenario.h"

/* Those built in, those of the reader's file, and those that anything in the tree can produce.
 * Variants and conditions count, so that every point knows the same kinds. */
const struct error_kinds *error_kinds_gather(const struct reader *reader, const struct node *tree);

extern const struct key_type type_failures;   /* unsigned: bit i for each of `choices`, and kinds */
extern const struct key_type type_error_kind; /* unsigned: its bit */
extern const struct key_type type_errors;     /* the whole struct behaviour */
extern const struct key_type type_retry_after; /* struct retry_after */

#endif
