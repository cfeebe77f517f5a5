#include "models/limit.h"

#include <math.h>

#include "models/visit.h"

struct token_bucket {
    double missing; /* so that a zeroed bucket is full */
    sim_time as_of;
};

void limit_open(struct run *run, struct actor *limit) {
    limit->buckets = ARENA_NEW(&run->arena, struct token_bucket, limit->thing->limit.keys);
}

bool limit_take(const struct run *run, const struct task *task, struct actor *limit) {
    const struct limit *settings = &limit->thing->limit;
    if (isinf(settings->rate)) {
        return true;
    }
    struct token_bucket *bucket = &limit->buckets[visit_pick(task, limit, settings->keys)];
    double missing = bucket->missing - settings->rate * time_seconds(run_now(run) - bucket->as_of);
    missing = missing > 0 ? missing : 0;
    if (settings->burst - missing < 1 - TOKEN_SLACK) {
        return false;
    }
    *bucket = (struct token_bucket){missing + 1, run_now(run)};
    return true;
}
