/* Gossip averaging, the standard example of PeerSim's event engine. Each cycle a node
 * sends its value to one of its fixed neighbours, which replies with its own, and both take the
 * mean. */
#include <ebbsim/model.h>

constexpr int NEIGHBOUR_COUNT = 20;

enum message_kind : uint8_t {
    REQUEST,
    REPLY
};

struct settings {
    double cycle;
    bool reply;
};

struct averager {
    uint32_t neighbours[NEIGHBOUR_COUNT];
    double value;
};

static void start_node(struct ebb_node *node) {
    const struct settings *settings = node->shared;
    struct averager *self = node->state;
    self->value = (double)node->index / node->group.count;
    for (int i = 0; i < NEIGHBOUR_COUNT; i++) {
        const uint32_t offset = 1 + ebb_random_below(node->random, node->group.count - 1);
        self->neighbours[i] = node->group.first + (node->index + offset) % node->group.count;
    }
    ebb_set_timer(node, settings->cycle * ebb_random_uniform(node->random), 0);
}

static void send_request(struct ebb_node *node, uint64_t tag) {
    const struct settings *settings = node->shared;
    const struct averager *self = node->state;
    const uint32_t peer = self->neighbours[ebb_random_below(node->random, NEIGHBOUR_COUNT)];
    ebb_send(node, peer, settings->reply ? REQUEST : REPLY, &self->value, sizeof self->value);
    ebb_set_timer(node, settings->cycle, tag);
}

static void handle_message(struct ebb_node *node, const struct ebb_message *message) {
    struct averager *self = node->state;
    if (message->kind == REQUEST) {
        ebb_send(node, message->from, REPLY, &self->value, sizeof self->value);
    }
    self->value = (self->value + *(const double *)message->data) / 2;
}

static bool prepare_model(struct ebb_run *run, void *state, const void *settings,
                          struct ebb_error *error) {
    static const struct ebb_role role = {"node", sizeof(struct averager), start_node, send_request,
                                         .message = handle_message};
    struct ebb_tier hosts;
    if (!ebb_tier_find(run, NULL, &hosts, error)) {
        return false;
    }
    *(struct ebb_group *)state = ebb_add_nodes(run, &role, hosts, hosts.count, settings);
    return true;
}

static bool record_spread(struct ebb_run *run, void *state, struct ebb_error *) {
    const struct ebb_group *group = state;
    double min_value = INFINITY;
    double max_value = -INFINITY;
    for (uint32_t i = 0; i < group->count; i++) {
        const struct averager *node = ebb_state_of(run, group->first + i);
        min_value = fmin(min_value, node->value);
        max_value = fmax(max_value, node->value);
    }
    ebb_record(run, "spread", max_value - min_value);
    return true;
}

static const struct ebb_key keys[] = {{EBB_KEY(struct settings, cycle, EBB_DURATION),
                                       .fallback = "1s", .range = "(0, inf)",
                                       .help = "Time between a node's requests"},
                                      {EBB_KEY(struct settings, reply, EBB_BOOL),
                                       .fallback = "true", .help = "Whether requests are answered"},
                                      {}};

static const struct ebb_metric metrics[] = {
    {"spread", "Spread", .total = true, .help = "Maximum minus minimum value"}, {}};

static const struct ebb_model model = {
    .name = "averaging",
    .help = "Averaging by gossip",
    .keys = &(const struct ebb_keys){sizeof(struct settings), .keys = keys},
    .metrics = metrics,
    .state_size = sizeof(struct ebb_group),
    .prepare = prepare_model,
    .finish = record_spread,
};

EBB_PLUGIN(.models = EBB_MODELS(&model));
