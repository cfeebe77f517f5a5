/* One user request, shared by every attempt and job that stems from it. When the last of them is
 * gone, it settles the figures that look at the whole: duplicates, orphans and `completed`. */
#ifndef MODELS_VISIT_H
#define MODELS_VISIT_H

#include "models/task.h"

/* What the visit did at one called flow, or at one provider that moves money. */
struct visit_entry {
    struct visit_entry *next;
    struct meter *meter;
    int served;
    int commits;
    bool key_used;
    bool success_seen;
};

struct visit {
    struct visit_entry *entries;
    struct actor *flow; /* null once the visit is over */
    struct situation *situation;
    sim_time arrived;
    uint64_t key;
    int64_t number;
    int sharers;
    int attempts_ended; /* of the user's */
    bool counted;
    bool served;
    bool let_down; /* by a job that failed, or was late */
};

/* The task's visit, made now if this is a user or an unguarded request that has none yet. */
struct visit *visit_of(struct run *run, struct task *task);
struct visit *visit_share(struct visit *visit);
void visit_leave(struct run *run, struct visit *visit);

/* The key of the draws that stay the same for all of a user request. */
uint64_t visit_key(const struct task *task);

/* Which of a lock's or a limit's keys the user request uses. */
uint32_t visit_pick(const struct task *task, const struct actor *actor, int keys);
bool visit_user_has_left(const struct task *task);

/* A flow that was called for this visit has served a request, recorded in `meter`. */
void visit_note_served(struct run *run, struct visit *visit, struct meter *meter);
void visit_note_commit(struct run *run, struct visit *visit, const struct actor *provider,
                       bool keyed);
void visit_note_success(struct run *run, struct visit *visit, const struct actor *provider);

/* When the oldest counted user request that is still going arrived; now, if there is none. */
sim_time visits_oldest(const struct run *run);

/* Settles the visits that are still going when the run ends. */
void visits_close(struct run *run);

#endif
