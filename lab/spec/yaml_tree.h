/* YAML text to a tree, with aliases and merge keys resolved, within the caps. */
#ifndef LAB_SPEC_YAML_TREE_H
#define LAB_SPEC_YAML_TREE_H

#include <stddef.h>

#include "lab/spec/node.h"
#include "lab/spec/reader.h"

/* The place at the top of a file's text. Its node is null after a complaint. */
struct place yaml_tree_of_file(struct reader *reader, const char *text, size_t length);

/* A list of the documents in another program's file, or null. Tags are passed over, and scalars are
 * tamed. `language` is what messages call the text. */
const struct node *yaml_tree_of_documents(struct reader *reader, const char *text,
                                          const char *language);

/* Cuts UTF-8 text to a length that any tree takes, and blanks its control characters. */
char *yaml_tree_tame(char *text);

/* A value from the command line, all of which counts as written at `place`; or null. */
const struct node *yaml_tree_of_value(const struct place *place, const char *text);

#endif
