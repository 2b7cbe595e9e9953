/* The nodes' shared configuration, their messages, and their notes to the observer. Without faults,
 * each message is sent once. With faults, unacknowledged messages are retransmitted on each
 * heartbeat, and a node times out after EBB_TIMEOUT_HEARTBEATS periods without a message. */
#ifndef EBB_EVENTS_RUNNING_NODES_PROTOCOL_H
#define EBB_EVENTS_RUNNING_NODES_PROTOCOL_H

#include "running/workload/workload.h"

#include <ebbsim/adaptation.h>

constexpr double EBB_TIMEOUT_HEARTBEATS = 3.5;

/* The delay, loss and error that a complex service adds to those of its members to match its
 * advertised quality. */
struct ebb_service_injected_faults {
    double delay;
    double completeness;
    double accuracy;
};

struct ebb_event_deployment {
    const struct ebb_repository *repository;
    const struct ebb_running_settings *settings;
    struct ebb_selection composition;
    struct ebb_event_workload workload; /* only sensors read more than `allowed_lateness` */
    uint64_t seed;
    bool has_faults;
    uint32_t composer; /* an address */
    struct ebb_group engines;
    struct ebb_group clients;     /* one per request, up to the service requests */
    uint32_t *addresses;          /* by service */
    uint32_t *sensors;            /* the service of each sensor node */
    uint32_t *complex_services;   /* the service of each complex service node */
    uint32_t *published_services; /* likewise, of published requests */
    /* By request: its results go to its client only, with all payloads. Reading this is much less
     * likely to miss the cache than reading the request. */
    bool *has_default_delivery;
    struct ebb_service_injected_faults *injected_faults; /* by service */
    const struct ebb_demand_turns *demand;               /* by request, for its client only */
};

/* Whether `request` is the plan of a complex service that adapts. It is always active. */
static inline bool ebb_is_service_request(const struct ebb_event_deployment *deployment,
                                          uint32_t request) {
    return request >= deployment->clients.count;
}

enum ebb_event_message {
    EBB_MESSAGE_EVENT,      /* publisher to subscriber: struct ebb_event_notification */
    EBB_MESSAGE_RESULT,     /* engine to client: struct ebb_event_notification */
    EBB_MESSAGE_SUBSCRIBE,  /* struct ebb_subscription */
    EBB_MESSAGE_SUBSCRIBED, /* struct ebb_subscription_ack */
    EBB_MESSAGE_QUALITY,    /* service to composer: struct ebb_quality_update */
    EBB_MESSAGE_REQUEST,    /* client to composer: struct ebb_event_request_state */
    EBB_MESSAGE_DEPLOY,     /* composer to engine: struct ebb_deploy_command */
    EBB_MESSAGE_DEPLOYED,   /* struct ebb_deploy_ack */
    EBB_MESSAGE_LOAD,       /* engine to composer: struct ebb_load_report */
    EBB_MESSAGE_FAILURE, /* composer to client: uint32_t, the critical service of a failed repair */
};

extern const char *const ebb_event_message_names[];

struct ebb_subscription {
    double send_time; /* on the subscriber's clock; the latest message takes precedence */
    double period;    /* asks for only the first event of each period; 0 for all */
    bool is_subscribed;
};

struct ebb_subscription_ack {
    uint32_t service;
    double send_time; /* on the publisher's clock */
    double since;     /* every event that starts then or later will be sent */
    double delay;     /* from an event's end until it is sent */
};

struct ebb_quality_update {
    uint32_t service;
    double send_time;
    struct ebb_quality quality; /* unused in a complex service's heartbeat */
};

/* `transition` counts a client's state changes. The request is active while it is odd. */
struct ebb_event_request_state {
    uint32_t transition;
};

/* Followed by the serialized plan. A command without a plan stops the request. */
struct ebb_deploy_command {
    uint32_t request;
    uint32_t transition;
    double version;     /* increases with each command for the request */
    double incarnation; /* when the composer started */
};

struct ebb_deploy_ack {
    uint32_t request;
    double version;
};

struct ebb_load_report {
    double started;     /* the engine's start time */
    double incarnation; /* of its latest command; NAN if none */
    double latency;     /* NAN if it has matched nothing since the last report */
    uint32_t queries;
};

enum ebb_event_note {
    EBB_NOTE_RESULT,     /* from a client: struct ebb_event_notification */
    EBB_NOTE_TRANSITION, /* from a client: struct ebb_event_request_state */
    EBB_NOTE_QUALITY,    /* from a sensor: struct ebb_quality_update */
    EBB_NOTE_READY,      /* from an engine: struct ebb_plan_readiness */
    EBB_NOTE_CONSUMED,   /* from an engine: uint64_t, events consumed since its previous note */
    EBB_NOTE_CRITICAL,   /* from the composer: uint32_t, a request left unsatisfied by an update */
    EBB_NOTE_ADAPTED,    /* from the composer: struct ebb_adaptation_record */
    EBB_NOTE_FAILURE,    /* from a client: as EBB_MESSAGE_FAILURE */
};

/* All subscriptions of a plan are acknowledged. Followed by the serialized plan. */
struct ebb_plan_readiness {
    struct ebb_deploy_command command;
    double since;          /* the plan finds the matches that start at or after this time */
    double unmatched_from; /* later events were still unmatched when the command arrived */
    double ready;          /* time of this note, on the engine's clock */
    bool has_overlap;      /* the previous plan runs until this one's window is full */
};

struct ebb_adaptation_record {
    uint32_t request;
    enum ebb_repair_stage stage;
    double seconds; /* from enqueueing the request until the plan was ready */
    double work;
};

/* A timer tag has the timer kind in the low byte, and an argument in the other bytes. */
static inline uint64_t ebb_make_timer_tag(uint8_t timer_kind, uint64_t number) {
    return number << 8 | timer_kind;
}

static inline uint8_t ebb_get_timer_kind(uint64_t tag) {
    return (uint8_t)tag;
}

static inline uint64_t ebb_get_timer_argument(uint64_t tag) {
    return tag >> 8;
}

static inline void ebb_set_timer_at(struct ebb_node *node, double time, uint64_t tag) {
    if (time < INFINITY) {
        ebb_set_timer(node, EBB_MAX(time - node->now, 0), tag);
    }
}

/* Schedules the first heartbeat at a random phase. */
void ebb_start_heartbeat(struct ebb_node *node, uint64_t tag);

/* Notifies the composer that a complex service is reachable, and schedules the next heartbeat. */
void ebb_send_service_heartbeat(struct ebb_node *node, uint32_t service, uint64_t tag);

/* `query` selects the payloads; NULL selects all. */
void ebb_send_event(struct ebb_node *node, uint32_t to, uint8_t kind,
                    const struct ebb_event_notification *event,
                    const struct ebb_event_query *query);

#endif
