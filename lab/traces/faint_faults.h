/* A small sample has too few calls to pay for a search for any number of faults. It may still show
 * one, above all where an access log says when. */
#ifndef LAB_TRACES_FAINT_FAULTS_H
#define LAB_TRACES_FAINT_FAULTS_H

#include "lab/traces/system.h"

/* Places among some calls, or times. It is empty if `to` is not past `from`. */
struct spell {
    int64_t from, to;
};

/* The times of the longest spell in which an access log's users fared worse. */
struct spell faint_trouble_logged(const struct system *system);

/* The places of the calls in that trouble, if they were clearly worse than the others; or else of
 * those that fail more than any run of them would by chance. */
struct spell faint_fault_find(const struct call_log *log, struct spell trouble);

#endif
