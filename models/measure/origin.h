/* Which user request a piece of work stems from, and whether it is counted. */
#ifndef MODELS_MEASURE_ORIGIN_H
#define MODELS_MEASURE_ORIGIN_H

#include "models/measure/recorder.h"
#include "models/measure/trail.h"

/* What a user request did at one called flow, or at one provider that moves money. */
struct user_entry {
    struct user_entry *next;
    struct meter *meter;
    int served;
    int commits;
    bool key_used;
    uint32_t call_key; /* if not 0, the entry is only about this key of one call */
    bool success_seen;
};

/* Shared by every attempt and job that stems from it. When the last of them is gone, it settles
 * the figures that look at the whole: duplicates, orphans and `completed`. */
struct user_request {
    struct user_entry *entries;
    const struct stats *flow; /* null once it is over */
    struct slice *slice;
    sim_time arrived;
    int64_t number;
    int sharers;
    int attempts;     /* that the user has sent */
    uint64_t awaited; /* a bit for each of the last 64, by its number, while the user waits */
    bool counted;
    bool served;
    bool let_down; /* by a job that failed, or was late */
};

enum {
    ORIGIN_IS_USER = -1,
    ORIGIN_IS_JOB = -2,    /* or was called by one: no user waits for it */
    ORIGIN_IS_WORKER = -3, /* a job worker's look at its queues, which stems from no request */
};

struct origin {
    struct stats *at;          /* the flow, job or provider that the work is at */
    struct user_request *user; /* null until a user's own work has to share it */
    struct slice *slice;       /* as the work began */
    sim_time began;
    struct trail trail;
    branch_path trunk;  /* where the work began; these two are only kept for an observer */
    branch_path branch; /* the part of it that the next fact is about */
    int64_t number;     /* among its flow's user requests, while `user` is null */
    int user_attempt;   /* which of the user's attempts, from 0, this works for; or one of the above
                         */
    bool counted;
    bool is_unrun; /* of a job */
};

void origins_open(struct recorder *recorder);

/* Work begins with one of these three, and ends with origin_end. */
void origin_begin(struct recorder *recorder, struct origin *origin, struct stats *flow,
                  int64_t number);
void origin_begin_uncounted(struct recorder *recorder, struct origin *origin, struct stats *at);
void origin_inherit(struct recorder *recorder, struct origin *origin, struct stats *at,
                    struct origin *parent);
void origin_end(struct recorder *recorder, struct origin *origin);

/* Its user request's entry for the thing with this meter. */
struct user_entry *origin_entry(struct recorder *recorder, struct origin *origin,
                                struct meter *meter);

/* False if its user request has used this idempotency key there before. */
bool origin_use_key(struct recorder *recorder, struct origin *origin, struct meter *meter,
                    uint32_t key);
struct user_request *origin_user(struct recorder *recorder, struct origin *origin);

/* The user request that it stems from. */
struct request_id origin_request(const struct origin *origin);

/* Returns the attempt's number, from 0. */
int user_begin_attempt(struct user_request *user);
void user_end_attempt(struct user_request *user, int number);
bool origin_user_has_left(const struct origin *origin);

/* When the oldest counted user request that is shared arrived; now, if there is none. */
sim_time user_requests_oldest(const struct recorder *recorder);

#endif
