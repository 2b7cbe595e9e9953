/* The state of a processor: its subscriptions, queries and CPU jobs. */
#ifndef EBB_EVENTS_RUNNING_NODES_PROCESSOR_STATE_H
#define EBB_EVENTS_RUNNING_NODES_PROCESSOR_STATE_H

#include "running/matching/matcher.h"
#include "running/nodes/protocol.h"

/* The processor's timer kinds. The owning node numbers its own from EBB_OWNER_TIMERS. */
enum ebb_processor_timer {
    EBB_QUERY_MATCH,
    EBB_QUERY_END,
    EBB_WORK_DONE,
    EBB_OWNER_TIMERS,
};

/* Maximum number of superseded plans running per request. Beyond it, the oldest is removed. */
constexpr int EBB_MAX_OLD_PLANS = 64;

constexpr uint32_t EBB_ANNOUNCED_TIMERS = 16;

struct ebb_continuous_query;

struct ebb_feed_query_input {
    struct ebb_continuous_query *query;
    struct ebb_matcher *matcher; /* cached `query->matcher` */
    uint32_t input;
    uint32_t prefetch_size; /* of `matcher` */
};

/* A subscription. */
struct ebb_feed {
    uint32_t service;
    double since;  /* INFINITY until the subscription is acknowledged */
    double delay;  /* decaying maximum of arrival time - event end */
    double latest; /* maximum event end so far; in the future if the publisher's clock is ahead */
    double period; /* of the subscription */
    EBB_VECTOR(struct ebb_feed_query_input) query_inputs;
};

struct ebb_feed_key {
    uint32_t service;
    uint32_t index; /* into `feeds` */
};

/* The members from `matcher` on are those that each event accesses. */
struct ebb_continuous_query {
    struct ebb_event_query *plan;
    const char *name;
    double added; /* upper bound on the ends of events received before it was added */
    struct ebb_plan_readiness readiness; /* set by the owning node */
    struct ebb_matcher *matcher;
    double timer_time;  /* of the pending match timer; INFINITY if none */
    double since;       /* INFINITY until every subscription is acknowledged */
    double until;       /* events that end later are ignored */
    double extra_delay; /* seconds added to the reorder delay */
    /* The request's previous and next plan. An older plan has a longer reorder delay, so the newer
     * one delivers first. */
    struct ebb_continuous_query *older;
    struct ebb_continuous_query *newer;
    uint32_t slot;
    uint32_t generation;
    uint32_t uncharged_events; /* events buffered since the last CPU job */
    uint32_t feed_count;
    bool has_sampling;
    bool has_client;          /* its input events count in `consumed` */
    struct ebb_feed *feeds[]; /* by input */
};

struct ebb_query_slot {
    struct ebb_continuous_query *query;
    struct ebb_matcher *matcher;
    uint32_t generation;
    uint32_t prefetch_size; /* of `matcher` */
};

/* A queued CPU job. */
struct ebb_cpu_job {
    double queued;
    double flops;
    uint32_t request;
    uint32_t result_count;
};

struct ebb_processor_hooks {
    void (*ready)(struct ebb_node *node, struct ebb_continuous_query *query);
    void (*deliver)(struct ebb_node *node, uint32_t request, struct ebb_event_notification *result);
};

struct ebb_processor {
    const struct ebb_processor_hooks *hooks;
    struct ebb_arena *arena;
    struct ebb_match_scratch *scratch;
    EBB_VECTOR(struct ebb_feed *) feeds;       /* in the order of creation */
    EBB_VECTOR(struct ebb_feed_key) feed_keys; /* sorted by service */
    EBB_VECTOR(struct ebb_query_slot) slots;
    EBB_VECTOR(uint32_t) free_slots;

    /* Jobs, each followed by its results, in 8-byte words. Jobs before `queue_head` are
     * finished. */
    EBB_VECTOR(double) job_queue;
    size_t queue_head;
    double backlog; /* flops of the unfinished jobs */

    /* The slots of the latest timers that ebb_processor_prefetch_timer has announced. */
    uint32_t announced_slots[EBB_ANNOUNCED_TIMERS];
    uint32_t announced_count;

    /* Statistics that the owning node reads and resets. */
    uint64_t consumed;
    uint64_t jobs;
    double job_seconds;
};

#endif
