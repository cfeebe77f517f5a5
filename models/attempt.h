/* One attempt on its way to a provider or a flow, until the answer or the timeout. */
#ifndef MODELS_ATTEMPT_H
#define MODELS_ATTEMPT_H

#include "models/task.h"

struct attempt {
    /* Set by the sender. */
    struct actor *target;
    uint64_t key;
    sim_time timeout;
    bool keyed;
    bool to_store;

    bool in_flight;
    enum outcome outcome; /* OUTCOME_TIMED_OUT until an answer comes */
    sim_time sent_at;
    struct meter *meter;
    struct task *callee; /* or null */
};

/* Sends task->call->attempt. At its answer or timeout the task's event fires `ended`, which must
 * begin with attempt_settle. */
void attempt_send(struct run *run, struct task *task, event_handler *ended);

/* Records the attempt, and returns why it failed; 0 if it did not. */
unsigned attempt_settle(struct run *run, struct task *task);

/* From the callee, which must not touch `caller` again. */
void attempt_answer(struct run *run, struct task *caller, enum outcome outcome);

/* At the end of the run, for an attempt in flight. */
void attempt_write_off(const struct run *run, const struct task *task);

void attempt_record_sent(struct run *run, struct actor *target, struct meter *meter);

/* `failure` is 0 for a good answer that came too late for the user. */
void attempt_record_waste(struct meter *meter, unsigned failure, sim_time length);

#endif
