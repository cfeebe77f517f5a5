/* A single file that the user names, as for --junit, outside any result folder. */
#ifndef CLI_DOCUMENT_H
#define CLI_DOCUMENT_H

#include <glib.h>
#include <stdbool.h>

/* Whether it could be written, asked before the long work. True for a null. */
bool document_check(const char *file, GError **error);

/* Replaces a plain file whole. A link, a pipe or a device, such as /dev/stdout, is written to. */
bool document_write(const char *file, const GString *text, GError **error);

#endif
