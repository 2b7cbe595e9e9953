/* Datagrams at Poisson times from each sender to a uniformly drawn receiver other than itself. */
#include <ebbsim/model.h>

#include <stdlib.h>

struct settings {
    const char *senders;
    const char *receivers;
    double rate;
    double size;
    double warm_up;
    double until;
    bool percentile;
};

struct poisson_model {
    const struct settings *settings;
    struct ebb_tier senders;
    struct ebb_tier receivers;
    struct ebb_group nodes;
    EBB_VECTOR(double) delays;
};

/* Of the messages that were sent after the warm-up. */
struct counters {
    double sent_count;
    double received_count;
    double total_delay;
};

static bool contains_host(struct ebb_tier tier, uint32_t host) {
    return host - tier.first < tier.count;
}

static void schedule_message(struct ebb_node *node) {
    const struct poisson_model *model = node->shared;
    const double delay = -log(1 - ebb_random_uniform(node->random)) / model->settings->rate;
    if (node->now + delay < model->settings->until) {
        ebb_set_timer(node, delay, 0);
    }
}

static void start_node(struct ebb_node *node) {
    const struct poisson_model *model = node->shared;
    if (contains_host(model->senders, node->index)) {
        schedule_message(node);
    }
}

static void send_message(struct ebb_node *node, uint64_t) {
    const struct poisson_model *model = node->shared;
    struct counters *counters = node->state;
    const bool is_receiver = contains_host(model->receivers, node->index);
    uint32_t host = model->receivers.first +
                    ebb_random_below(node->random, model->receivers.count - is_receiver);
    host += is_receiver && host >= node->index;
    double *send_time = ebb_compose(node, node->group.first + host, 0, sizeof *send_time,
                                    (size_t)model->settings->size);
    *send_time = node->now;
    counters->sent_count += node->now >= model->settings->warm_up;
    schedule_message(node);
}

static void handle_message(struct ebb_node *node, const struct ebb_message *message) {
    const struct poisson_model *model = node->shared;
    struct counters *counters = node->state;
    const double send_time = *(const double *)message->data;
    if (send_time >= model->settings->warm_up) {
        const double delay = node->now - send_time;
        counters->received_count++;
        counters->total_delay += delay;
        if (model->settings->percentile) {
            ebb_note(node, 0, &delay, sizeof delay);
        }
    }
}

static bool prepare_model(struct ebb_run *run, void *state, const void *settings,
                          struct ebb_error *error) {
    static const struct ebb_role role = {"node", sizeof(struct counters), start_node, send_message,
                                         .message = handle_message};
    struct poisson_model *model = state;
    struct ebb_tier hosts;
    model->settings = settings;
    if (!ebb_tier_find(run, NULL, &hosts, error) ||
        !ebb_tier_find(run, model->settings->senders, &model->senders, error) ||
        !ebb_tier_find(run, model->settings->receivers, &model->receivers, error)) {
        return false;
    }
    model->nodes = ebb_add_nodes(run, &role, hosts, hosts.count, model);
    return ebb_require_routes(run, model->senders, model->receivers, error);
}

static void store_delay(struct ebb_run *run, void *state, const struct ebb_note *note) {
    struct poisson_model *model = state;
    EBB_PUSH(ebb_run_arena(run), model->delays, *(const double *)note->data);
}

static int compare_delays(const void *left, const void *right) {
    const double difference = *(const double *)left - *(const double *)right;
    return (difference > 0) - (difference < 0);
}

static bool record_metrics(struct ebb_run *run, void *state, struct ebb_error *) {
    struct poisson_model *model = state;
    struct counters total = {};
    for (uint32_t i = 0; i < model->nodes.count; i++) {
        const struct counters *counters = ebb_state_of(run, model->nodes.first + i);
        total.sent_count += counters->sent_count;
        total.received_count += counters->received_count;
        total.total_delay += counters->total_delay;
    }
    ebb_record(run, "dropped", 1 - total.received_count / total.sent_count);
    ebb_record(run, "mean_delay", total.total_delay / total.received_count);
    if (model->delays.count > 0) {
        qsort(model->delays.items, model->delays.count, sizeof(double), compare_delays);
        ebb_record(run, "p95_delay", model->delays.items[model->delays.count * 95 / 100]);
    }
    return true;
}

static const struct ebb_key keys[] = {
    {EBB_KEY(struct settings, senders, EBB_TEXT), .help = "Tier that sends; by default all hosts"},
    {EBB_KEY(struct settings, receivers, EBB_TEXT),
     .help = "Tier that receives; by default all hosts"},
    {EBB_KEY(struct settings, rate, EBB_NUMBER), .required = true, .range = "(0, inf)",
     .help = "Messages a second of each sender"},
    {EBB_KEY(struct settings, size, EBB_BYTES), .fallback = "102B", .help = "Encoded payload"},
    {EBB_KEY(struct settings, warm_up, EBB_DURATION), .fallback = "0s",
     .help = "The metrics exclude messages sent before this time"},
    {EBB_KEY(struct settings, until, EBB_DURATION), .fallback = "1s", .help = "End of sending"},
    {EBB_KEY(struct settings, percentile, EBB_BOOL), .fallback = "false",
     .help = "Store every delay to compute p95_delay"},
    {}};

static const struct ebb_metric metrics[] = {
    {"dropped", "Dropped", .total = true, .help = "Fraction of the messages that did not arrive"},
    {"mean_delay", "Mean delay", "s", .total = true, .help = "Of the delivered messages"},
    {"p95_delay", "95th percentile", "s", .total = true, .help = "Of the delivered messages"},
    {}};

static const struct ebb_model poisson = {
    .name = "poisson",
    .help = "Datagrams at Poisson times",
    .keys = &(const struct ebb_keys){sizeof(struct settings), .keys = keys},
    .metrics = metrics,
    .state_size = sizeof(struct poisson_model),
    .prepare = prepare_model,
    .note = store_delay,
    .finish = record_metrics,
};

EBB_PLUGIN(.models = EBB_MODELS(&poisson));
