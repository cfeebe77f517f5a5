/* The endpoints that a log's rows name, each kept once. */
#ifndef LAB_IMPORT_ENDPOINTS_H
#define LAB_IMPORT_ENDPOINTS_H

#include "lab/import/call_log.h"

struct endpoints {
    GString *method, *route; /* of the latest row */
    GString *key;
    GHashTable *indexes;
    struct call_log *log; /* which gets them */
};

void endpoints_open(struct endpoints *endpoints, struct call_log *log);

/* Sets the method and the route from a row's cells. `target` is a URL, a path, a label, or a
 * request line such as "GET /cart HTTP/1.1". */
void endpoints_parse(struct endpoints *endpoints, const char *method, const char *target);

/* Counts a call to that endpoint, and returns its index. */
int endpoints_count(struct endpoints *endpoints);

void endpoints_close(struct endpoints *endpoints);

#endif
