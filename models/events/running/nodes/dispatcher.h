/* The composer's engine management (section 9.3.2): tracks engine load, calls the scheduler to
 * place requests, and retransmits unacknowledged deploy commands. */
#ifndef EBB_EVENTS_RUNNING_NODES_DISPATCHER_H
#define EBB_EVENTS_RUNNING_NODES_DISPATCHER_H

#include "running/nodes/protocol.h"
#include "running/plans/monitor.h"

#include <ebbsim/adaptation.h>

struct ebb_remote_engine {
    uint32_t queries;
    bool down;
    double last_contact_time;
    double started;       /* NAN before the first load report */
    double query_latency; /* latency / queries; NAN until measured */
};

struct ebb_request_placement {
    struct ebb_deploy_command command;
    uint32_t engine; /* EBB_NO_INDEX if it has none */
    bool is_acknowledged;
};

struct ebb_dispatcher {
    const struct ebb_quality_monitor *monitor; /* owns the plans */
    double incarnation;
    double version;
    struct ebb_remote_engine *engines;
    struct ebb_engine_load *loads;
    struct ebb_request_placement *placements;             /* by request */
    EBB_VECTOR(struct ebb_request_placement) withdrawals; /* not yet acknowledged */
};

void ebb_dispatcher_init(const struct ebb_node *node, struct ebb_dispatcher *dispatcher,
                         const struct ebb_quality_monitor *monitor);
void ebb_dispatcher_free(struct ebb_dispatcher *dispatcher);

/* Sends the request's plan to its engine, choosing one if it has none. */
void ebb_dispatch(struct ebb_node *node, struct ebb_dispatcher *dispatcher, uint32_t request,
                  uint32_t transition);
void ebb_dispatcher_withdraw(struct ebb_node *node, struct ebb_dispatcher *dispatcher,
                             uint32_t request);

/* Handles deploy acknowledgements and load reports. */
void ebb_dispatcher_receive(struct ebb_node *node, struct ebb_dispatcher *dispatcher,
                            const struct ebb_message *message);

/* Reassigns the requests of engines that have timed out, and retransmits unacknowledged
 * commands. */
void ebb_dispatcher_handle_heartbeat(struct ebb_node *node, struct ebb_dispatcher *dispatcher);

/* Resets the engines' timeouts after the composer's own downtime. */
void ebb_dispatcher_recover(const struct ebb_node *node, struct ebb_dispatcher *dispatcher);

#endif
