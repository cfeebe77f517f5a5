/* Requests at flows: each runs its flow's steps on one worker of the flow's pool. */
#ifndef MODELS_SERVER_FLOW_H
#define MODELS_SERVER_FLOW_H

#include "models/server/cluster.h"

/* After cluster_open. */
void flows_open(struct component *pool);

/* A request for `caller`, which is yet to reach a server. */
struct request *flow_request_open(struct run *run, struct scope *caller, scope_handler *answer,
                                  const struct message *message);
void flow_request_arrive(struct run *run, struct request *request, struct server *server);

/* A flow without a call policy. Its users' requests need no caller, and each records the call and
 * the one attempt that it stands for. */
struct direct_flow {
    struct stats *stats;
    sim_time longest_booked; /* see bookings.h; -1 if none of its requests can be */
    struct op first;         /* if that is work, it is drawn before the request arrives */
};

struct arrival {
    uint64_t key;
    sim_time work; /* for an OP_DRAWN_WORK */
};

void direct_flow_init(const struct run *run, struct direct_flow *self, struct component *flow);
void direct_flow_serve(struct run *run, const struct direct_flow *flow, struct server *server,
                       const struct arrival *arrival, int64_t number);

/* The handler of the commonest event of all: the end of such a flow's only step. */
event_handler direct_flow_end;

#endif
