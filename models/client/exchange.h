/* One message to a provider or a flow, from its sending to the answer or the timeout. The request
 * that it causes is its child. It is the last stage of an attempt, and all of a call to a store. */
#ifndef MODELS_CLIENT_EXCHANGE_H
#define MODELS_CLIENT_EXCHANGE_H

#include "models/server/provider.h"

struct exchange {
    struct scope scope;
    struct attempt_record record; /* the sender sets what tells it from others */
    struct route *route;          /* the sender's too; null if its call has only one attempt */
    struct backend *backend;      /* of its server, if the balancer is to hear how it ends */
    struct component *target;
    sim_time timeout;
    enum outcome outcome; /* OUTCOME_TIMED_OUT until an answer comes */
    unsigned failure;
    struct serving serving; /* as in struct answer */
};

/* At the answer or the timeout the scope fires `ended`, which must begin with exchange_end. */
void exchange_send(struct run *run, struct exchange *exchange, const struct message *message,
                   sim_time timeout, event_handler *ended);
struct result exchange_end(struct run *run, struct exchange *exchange);

cause_id exchange_awaits(const struct scope *scope);

/* For one that is cancelled in flight. */
void exchange_release(struct run *run, struct scope *scope, enum cancellation why);

/* One attempt at a store: under its timeout, and without the rest of its policy. */
void exchange_with_store(struct run *run, struct exchange *exchange, struct component *store,
                         uint64_t key, event_handler *ended);

#endif
