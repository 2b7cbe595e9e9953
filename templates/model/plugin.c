/* @NAME@: a complete model, with its own keys, metrics and figures. In this push gossip, each
 * informed host sends a rumour to `fanout` random peers per `period`. Host 0 starts informed. */
#include <ebbsim/model.h>

/* The scenario's section. */
struct settings {
    int64_t fanout;
    double period;
    double size;
};

static const struct ebb_keys keys = {
    .size = sizeof(struct settings),
    .keys =
        (const struct ebb_key[]){
            {EBB_KEY(struct settings, fanout, EBB_INTEGER), .fallback = "2", .range = "[1, 1000]",
             .help = "Peers to which a host sends the rumour per period"},
            {EBB_KEY(struct settings, period, EBB_DURATION), .fallback = "1s",
             .range = "[0.001, inf)", .help = "Time between a host's rounds"},
            {EBB_KEY(struct settings, size, EBB_BYTES), .fallback = "100B", .range = "[0, 1e9]",
             .help = "Payload size of a message"},
            {},
        },
};

/* Nodes. Each can access only its own state, its messages and the shared settings. */

struct gossiper {
    bool is_informed;
};

enum message_kind {
    RUMOUR
};

static void mark_informed(struct ebb_node *node) {
    struct gossiper *self = node->state;
    const struct settings *settings = node->shared;
    if (!self->is_informed) {
        self->is_informed = true;
        ebb_set_timer(node, settings->period * ebb_random_uniform(node->random), 0);
    }
}

static void handle_start(struct ebb_node *node) {
    if (node->index == 0) {
        ebb_log(node, "starts the rumour");
        mark_informed(node);
    }
}

static void handle_timer(struct ebb_node *node, uint64_t tag) {
    const struct settings *settings = node->shared;
    for (int64_t i = 0; i < settings->fanout; i++) {
        uint32_t peer = ebb_random_below(node->random, node->group.count - 1);
        peer += peer >= node->index;
        /* No bytes are copied, but the network carries and counts `size` of them. */
        ebb_compose(node, node->group.first + peer, RUMOUR, 0, (size_t)settings->size);
    }
    ebb_set_timer(node, settings->period, tag);
}

static void handle_message(struct ebb_node *node, const struct ebb_message *message) {
    if (message->kind == RUMOUR) {
        mark_informed(node);
    }
}

static const struct ebb_role role = {
    .name = "gossiper",
    .state_size = sizeof(struct gossiper),
    .start = handle_start,
    .timer = handle_timer,
    .message = handle_message,
    .kinds = (const char *const[]){"rumour", NULL},
};

/* The observer. It has read-only access to every node, and records the metrics. */

struct observer {
    const struct settings *settings;
    struct ebb_group nodes;
    double all_informed_at;
};

static bool prepare(struct ebb_run *run, void *state, const void *section,
                    struct ebb_error *error) {
    const struct settings *settings = section;
    struct ebb_tier hosts;
    if (!ebb_tier_find(run, NULL, &hosts, error)) {
        return false;
    }
    if (hosts.count < 2) {
        return ebb_reject(run, *settings, error, "expected at least 2 hosts, found %u",
                          hosts.count);
    }
    *(struct observer *)state = (struct observer){
        .settings = settings,
        .nodes = ebb_add_nodes(run, &role, hosts, hosts.count, settings),
        .all_informed_at = NAN,
    };
    ebb_observe_at(run, 0, 0);
    return true;
}

static uint32_t count_informed(const struct ebb_run *run, const struct observer *observer) {
    uint32_t informed_count = 0;
    for (uint32_t i = 0; i < observer->nodes.count; i++) {
        const struct gossiper *node = ebb_state_of(run, observer->nodes.first + i);
        informed_count += node->is_informed;
    }
    return informed_count;
}

static double get_informed_fraction(const struct ebb_run *run, const struct observer *observer) {
    return (double)count_informed(run, observer) / observer->nodes.count;
}

static bool observe(struct ebb_run *run, void *state, uint64_t round, struct ebb_error *) {
    struct observer *observer = state;
    const double fraction = get_informed_fraction(run, observer);
    ebb_record_series(run, "informed", fraction);
    if (fraction == 1 && isnan(observer->all_informed_at)) {
        observer->all_informed_at = ebb_run_now(run);
    }
    ebb_observe_at(run, (double)(round + 1) * observer->settings->period / 4, round + 1);
    return true;
}

/* Called at the end of the run, and at the period of the scenario key `invariants`. */
[[nodiscard]] static bool check_invariant(const struct ebb_run *run, const void *state,
                                          struct ebb_error *error) {
    const uint32_t informed_count = count_informed(run, state);
    const double message_count = (double)ebb_model_traffic(run).messages;
    return informed_count <= message_count + 1 ||
           ebb_fail(error, "%u hosts are informed after only %.0f messages", informed_count,
                    message_count);
}

static bool finish(struct ebb_run *run, void *state, struct ebb_error *) {
    const struct observer *observer = state;
    ebb_record(run, "informed", get_informed_fraction(run, observer));
    ebb_record(run, "spread_time", observer->all_informed_at);
    return true;
}

static const struct ebb_metric metrics[] = {
    {.name = "informed",
     .label = "Fraction of hosts informed",
     .help = "Fraction of the hosts that have the rumour",
     .series = true,
     .total = true,
     .headline = true},
    {.name = "spread_time",
     .label = "Time to inform all hosts",
     .unit = "s",
     .help = "Time of the first observation at which all hosts are informed",
     .total = true,
     .headline = true,
     .accuracy = true},
    {.name = "messages",
     .label = "Messages",
     .help = "Messages sent",
     .total = true,
     .headline = true},
    {.name = "bytes",
     .label = "Traffic",
     .unit = "bytes",
     .help = "Bytes sent, with headers",
     .total = true},
    {},
};

static const struct ebb_model model = {
    .name = "@NAME@",
    .help = "A rumour spread by push gossip",
    .keys = &keys,
    .metrics = metrics,
    .figures = "spread: {title: How the rumour spreads, from: series, y: @NAME@.informed}",
    .state_size = sizeof(struct observer),
    .prepare = prepare,
    .observe = observe,
    .invariant = check_invariant,
    .finish = finish,
};

EBB_PLUGIN(.models = EBB_MODELS(&model));
