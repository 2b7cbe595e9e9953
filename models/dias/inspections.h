/* What the observer learns from each node. It is computed in the node's own process. */
#ifndef EBB_DIAS_INSPECTIONS_H
#define EBB_DIAS_INSPECTIONS_H

#include "context.h"

struct aggregator_status {
    uint32_t id; /* 0 while the consumer is offline, and the other members are then unset */
    uint32_t transition_count;
    bool has_estimate;
    double estimates[EBB_FUNCTIONS];
};

struct duplicate_status {
    bool has_duplicate; /* the aggregator is online and holds two states of `supplier` */
    uint32_t supplier;
};

struct final_status {
    uint64_t outcomes[EBB_SESSION_OUTCOMES];
    /* The suppliers that are down and still in the estimates. NAN if the aggregator is offline or
     * the protocol cannot tell. */
    double dead_supplier_count;
};

/* IDs for `ebb_inspect_node`. */
struct dias_inspections {
    uint32_t aggregator; /* an aggregator_status, in `observe` */
    uint32_t duplicate;  /* a duplicate_status, in `invariant` */
    uint32_t final;      /* a final_status, in `finish` */
    uint32_t *metrics;   /* a double for each metric of the protocol, in `observe` and `finish` */
};

struct dias_inspections ebb_dias_add_inspections(struct ebb_run *run,
                                                 const struct dias_context *context);

#endif
