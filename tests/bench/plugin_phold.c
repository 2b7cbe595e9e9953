/* PHOLD, the standard benchmark of parallel discrete-event simulators. Each process starts with one
 * event. Handling an event schedules another after 0.1 s plus an exponential time of mean 0.9 s,
 * at a uniformly random process with probability 0.25, and otherwise at the same one.
 *
 * The platform must be a star whose links have a latency of 25 ms and negligible transmission time.
 * With WITHOUT_DELAYED_SEND the file compiles against version 0.1.0, where a remote hop is a
 * message followed by a timer. */
#include <ebbsim/model.h>

constexpr double MIN_DELAY = 0.1;
constexpr double MEAN_RANDOM_DELAY = 0.9;
constexpr double REMOTE_PROBABILITY = 0.25;
constexpr double ROUTE_LATENCY = 0.05;

struct process {
    uint64_t event_count;
};

static double draw_delay(struct ebb_node *node) {
    return MIN_DELAY - MEAN_RANDOM_DELAY * log(1 - ebb_random_uniform(node->random));
}

static void start_process(struct ebb_node *node) {
    ebb_set_timer(node, draw_delay(node), 0);
}

static void handle_event(struct ebb_node *node, uint64_t) {
    ((struct process *)node->state)->event_count++;
    const uint32_t to = ebb_random_uniform(node->random) < REMOTE_PROBABILITY
                            ? node->group.first + ebb_random_below(node->random, node->group.count)
                            : node->address;
    const double delay = draw_delay(node);
    if (to == node->address) {
        ebb_set_timer(node, delay, 0);
        return;
    }
    const double remaining_delay = delay - ROUTE_LATENCY;
#ifdef WITHOUT_DELAYED_SEND
    ebb_send(node, to, 0, &remaining_delay, sizeof remaining_delay);
#else
    ebb_send_delayed(node, remaining_delay, to, 0, NULL, 0);
#endif
}

static void handle_message(struct ebb_node *node,
                           [[maybe_unused]] const struct ebb_message *message) {
#ifdef WITHOUT_DELAYED_SEND
    ebb_set_timer(node, *(const double *)message->data, 0);
#else
    handle_event(node, 0);
#endif
}

static bool prepare_model(struct ebb_run *run, void *state, const void *, struct ebb_error *error) {
    static const struct ebb_role role = {"process", sizeof(struct process), start_process,
                                         handle_event, .message = handle_message};
    struct ebb_tier hosts;
    if (!ebb_tier_find(run, NULL, &hosts, error)) {
        return false;
    }
    *(struct ebb_group *)state = ebb_add_nodes(run, &role, hosts, hosts.count, NULL);
    return true;
}

static bool record_event_count(struct ebb_run *run, void *state, struct ebb_error *) {
    const struct ebb_group *group = state;
    uint64_t event_count = 0;
    for (uint32_t i = 0; i < group->count; i++) {
        event_count += ((const struct process *)ebb_state_of(run, group->first + i))->event_count;
    }
    ebb_record(run, "events", (double)event_count);
    return true;
}

static const struct ebb_metric metrics[] = {
    {"events", "Events", .total = true, .help = "PHOLD events that were handled"}, {}};

static const struct ebb_model model = {
    .name = "phold",
    .help = "The PHOLD benchmark",
    .keys = &(const struct ebb_keys){1, .keys = (const struct ebb_key[]){{}}},
    .metrics = metrics,
    .state_size = sizeof(struct ebb_group),
    .prepare = prepare_model,
    .finish = record_event_count,
};

EBB_PLUGIN(.models = EBB_MODELS(&model));
