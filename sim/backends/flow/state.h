/* The state of the flow back end. Each host is a SimGrid actor that dispatches its own events, and
 * each message a SimGrid transfer. Actors run one at a time, so they share one worker. */
#ifndef EBB_BACKENDS_FLOW_STATE_H
#define EBB_BACKENDS_FLOW_STATE_H

#include "kernel/event_heap.h"
#include "kernel/kernel.h"

/* An actor that can sleep until it is woken or until a deadline. */
struct ebb_sleeper {
    struct ebb_simgrid_semaphore *semaphore;
    int64_t deadline;
    bool is_asleep;
};

struct ebb_host_actor {
    struct ebb_flow_state *flow;
    struct ebb_sleeper sleeper; /* without a semaphore until the actor is started */
    struct ebb_event_heap events;
    bool is_listed; /* in `runnable_hosts` */
};

struct ebb_flow_state {
    struct ebb_worker worker;
    struct ebb_host_actor *hosts;
    struct ebb_sleeper coordinator;
    /* Hosts with an event that their actor is not waiting for, or that waits for the barrier. */
    EBB_VECTOR(struct ebb_host_actor *) runnable_hosts;
    int64_t now;     /* SimGrid's clock, in ticks */
    int64_t barrier; /* no event at or after it is dispatched */
    size_t event_count;
    size_t pending_bytes;
    uint64_t dispatched_count;
    size_t actor_count;
    bool is_stopping;

    EBB_VECTOR(struct ebb_transfer *) unstarted_transfers;
    EBB_VECTOR(struct ebb_transfer *) active_transfers;
    struct ebb_link_statistics *links;
    uint32_t *link_transfer_counts;
    uint32_t congested_link; /* the first with too many transfers, or EBB_NO_LINK */
    bool has_warned;
};

/* Adds an event to a host's queue. ebb_wake_runnable_hosts wakes its actor. */
void ebb_queue_host_event(struct ebb_flow_state *flow, uint32_t host, struct ebb_event *event);

/* Adds the host to `runnable_hosts`. */
void ebb_list_runnable_host(struct ebb_host_actor *actor);

/* Brings `now` up to SimGrid's clock, and returns it. */
int64_t ebb_sync_clock(struct ebb_flow_state *flow);

/* Returns when the sleeper is woken or `now` reaches `deadline`, which may be EBB_NEVER. */
void ebb_sleep_until(struct ebb_flow_state *flow, struct ebb_sleeper *sleeper, int64_t deadline);
void ebb_wake_sleeper(struct ebb_sleeper *sleeper);

#endif
