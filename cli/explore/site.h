/* What `explore` answers at each address. */
#ifndef CLI_EXPLORE_SITE_H
#define CLI_EXPLORE_SITE_H

#include "cli/explore/server.h"
#include "cli/explore/watched_file.h"
#include "plots/typesetter.h"

struct web_site {
    GMutex lock; /* over all of this: one answer has all the threads */
    struct watched_file file;
    struct run_cache *cache;
    struct typesetter *typesetter;
};

/* A web_handler for a struct web_site. */
struct web_reply site_answer(void *context, const struct web_request *request);

#endif
