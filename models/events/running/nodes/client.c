/* The client of one request. It activates and cancels the request on the demand schedule, and
 * discards duplicate results from overlapping plans. */
#include "clauses/clauses.h"
#include "running/matching/result_set.h"
#include "running/nodes/protocol.h"
#include "running/nodes/roles.h"

enum timer_kind {
    TRANSITION,
    HEARTBEAT
};

struct client {
    struct ebb_event_request_state request_state;
    enum ebb_policy selection;
    struct ebb_interval lifetime; /* the request is inactive outside it */
    struct ebb_result_filter duplicates;
};

/* Returns the time of the transition after `transition`, or INFINITY. */
static double get_next_transition_time(const struct ebb_node *node, uint32_t transition) {
    const struct ebb_event_deployment *deployment = node->shared;
    const struct ebb_demand_turns *demand = &deployment->demand[node->index];
    const struct client *client = node->state;
    if (transition >= demand->epochs.count) {
        return transition % 2 == 1 ? client->lifetime.high : INFINITY;
    }
    const double time = fmax((double)demand->epochs.items[transition] * deployment->settings->epoch,
                             node->index * deployment->settings->spacing);
    return fmin(fmax(time, client->lifetime.low), client->lifetime.high);
}

/* Extends `from` and `until` by the time to deploy the request, fill its windows and deliver its
 * last result. */
static struct ebb_interval compute_lifetime(const struct ebb_query_clauses *clauses,
                                            double allowed_lateness) {
    if (clauses == NULL) {
        return (struct ebb_interval){0, INFINITY};
    }
    const struct ebb_replay_clock *clock = &clauses->background->clock;
    return (struct ebb_interval){
        fmax(ebb_to_simulated_time(clock, clauses->from) - clauses->warmup_time - allowed_lateness,
             0),
        fmax(ebb_to_simulated_time(clock, clauses->until) + allowed_lateness, 0)};
}

static void send_request_state(struct ebb_node *node) {
    const struct ebb_event_deployment *deployment = node->shared;
    const struct client *client = node->state;
    if (client->request_state.transition > 0) {
        ebb_send(node, deployment->composer, EBB_MESSAGE_REQUEST, &client->request_state,
                 sizeof client->request_state);
    }
}

static void apply_transition(struct ebb_node *node) {
    struct client *client = node->state;
    const double now =
        fmax(node->now, get_next_transition_time(node, client->request_state.transition));
    while (get_next_transition_time(node, client->request_state.transition) <= now) {
        client->request_state.transition++;
    }
    ebb_note(node, EBB_NOTE_TRANSITION, &client->request_state, sizeof client->request_state);
    send_request_state(node);
    ebb_set_timer_at(node, get_next_transition_time(node, client->request_state.transition),
                     TRANSITION);
}

static void handle_start(struct ebb_node *node) {
    const struct ebb_event_deployment *deployment = node->shared;
    struct client *client = node->state;
    const struct ebb_event_query *query =
        &deployment->repository->requests.items[node->index].query;
    client->selection = query->selection;
    client->lifetime = compute_lifetime(query->clauses, deployment->workload.allowed_lateness);
    ebb_set_timer_at(node, get_next_transition_time(node, 0), TRANSITION);
    if (deployment->has_faults) {
        ebb_start_heartbeat(node, HEARTBEAT);
    }
}

static void handle_timer(struct ebb_node *node, uint64_t tag) {
    const struct ebb_event_deployment *deployment = node->shared;
    if (tag == TRANSITION) {
        apply_transition(node);
    } else {
        send_request_state(node);
        ebb_set_timer(node, deployment->settings->heartbeat, HEARTBEAT);
    }
}

static void handle_message(struct ebb_node *node, const struct ebb_message *message) {
    const struct ebb_event_deployment *deployment = node->shared;
    struct client *client = node->state;
    if (client->request_state.transition % 2 == 0) {
        return;
    }
    if (message->kind == EBB_MESSAGE_FAILURE) {
        ebb_note(node, EBB_NOTE_FAILURE, message->data, message->size);
    } else if (ebb_result_filter_accept(&client->duplicates, message->data, client->selection,
                                        deployment->workload.allowed_lateness)) {
        ebb_note(node, EBB_NOTE_RESULT, message->data, message->size);
    }
}

static void handle_stop(struct ebb_node *node) {
    struct client *client = node->state;
    ebb_match_results_clear(&client->duplicates.results);
}

static void prefetch_filter(const void *state, const void *, const struct ebb_message *message) {
    const struct client *client = state;
    if (message->kind == EBB_MESSAGE_RESULT) {
        ebb_match_results_prefetch(
            &client->duplicates.results,
            ebb_notification_compute_identity(message->data, client->selection));
    }
}

const struct ebb_role ebb_event_client_role = {
    .name = "client",
    .state_size = sizeof(struct client),
    .start = handle_start,
    .timer = handle_timer,
    .message = handle_message,
    .stop = handle_stop,
    .prefetch = prefetch_filter,
    .kinds = ebb_event_message_names,
};
