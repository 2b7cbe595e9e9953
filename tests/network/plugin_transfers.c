/* Reliable messages from sender i to receiver i modulo their count. A message's kind is its index,
 * which determines its size and content. A message that differs from them fails the run.
 * deliveries.csv and failures.csv have a row for each call of `message` and of `send_failed`. */
#include <ebbsim/model.h>

typedef EBB_VECTOR(double) size_list;

struct settings {
    const char *senders;
    const char *receivers;
    int64_t count;
    size_list sizes;
    size_list encoded_sizes;
    double period;
    double stagger;
};

enum outcome : uint8_t {
    DELIVERED,
    FAILED,
    OUTCOME_COUNT
};

struct transfers_model {
    const struct settings *settings;
    struct ebb_tier senders;
    struct ebb_tier receivers;
    struct ebb_table *tables[OUTCOME_COUNT];
};

struct message_id {
    uint32_t sender; /* its index within the tier */
    uint32_t index;
};

static size_t get_size(size_list sizes, uint64_t index) {
    return (size_t)sizes.items[index % sizes.count];
}

static uint8_t get_payload_byte(struct message_id id, size_t offset) {
    const uint64_t key = offset + ((uint64_t)id.index << 32) + ((uint64_t)id.sender << 40);
    return (uint8_t)(key * UINT64_C(0x9e3779b97f4a7c15) >> 56);
}

/* After a fresh restart, the messages whose time has passed are skipped. */
static void start_node(struct ebb_node *node) {
    const struct transfers_model *model = node->shared;
    const struct settings *settings = model->settings;
    const uint32_t sender = node->index - model->senders.first;
    for (int64_t i = 0; sender < model->senders.count && i < settings->count; i++) {
        const double time = sender * settings->stagger + (double)i * settings->period;
        if (time >= node->now) {
            ebb_set_timer(node, time - node->now, (uint64_t)i);
        }
    }
}

static void send_message(struct ebb_node *node, uint64_t index) {
    const struct transfers_model *model = node->shared;
    const struct message_id id = {node->index - model->senders.first, (uint32_t)index};
    const uint32_t host = model->receivers.first + id.sender % model->receivers.count;
    const size_t size = get_size(model->settings->sizes, index);
    const size_list encoded_sizes = model->settings->encoded_sizes;
    uint8_t *payload =
        ebb_compose_reliable(node, node->group.first + host, (uint8_t)index, size,
                             encoded_sizes.count > 0 ? get_size(encoded_sizes, index) : size);
    for (size_t offset = 0; offset < size; offset++) {
        payload[offset] = get_payload_byte(id, offset);
    }
}

static void verify_message(struct ebb_node *node, const struct ebb_message *message,
                           enum outcome outcome) {
    const struct transfers_model *model = node->shared;
    const struct message_id id = {ebb_index_of(message->from) - model->senders.first,
                                  message->kind};
    const uint8_t *payload = message->data;
    const size_t expected_size = get_size(model->settings->sizes, id.index);
    size_t offset = 0;
    while (offset < message->size && payload[offset] == get_payload_byte(id, offset)) {
        offset++;
    }
    if (message->size != expected_size || offset != expected_size) {
        ebb_abort(node, "message %u has %u bytes, of which the first %zu are correct; expected %zu",
                  id.index, message->size, offset, expected_size);
    }
    ebb_note(node, outcome, &id, sizeof id);
}

static void handle_message(struct ebb_node *node, const struct ebb_message *message) {
    verify_message(node, message, DELIVERED);
}

static void handle_failure(struct ebb_node *node, uint32_t, const struct ebb_message *message) {
    verify_message(node, message, FAILED);
}

static bool prepare_model(struct ebb_run *run, void *state, const void *settings,
                          struct ebb_error *error) {
    static const struct ebb_role role = {"node", .start = start_node, .timer = send_message,
                                         .message = handle_message, .send_failed = handle_failure};
    struct transfers_model *model = state;
    struct ebb_tier hosts;
    model->settings = settings;
    if (!ebb_tier_find(run, NULL, &hosts, error) ||
        !ebb_tier_find(run, model->settings->senders, &model->senders, error) ||
        !ebb_tier_find(run, model->settings->receivers, &model->receivers, error)) {
        return false;
    }
    ebb_add_nodes(run, &role, hosts, hosts.count, model);
    return true;
}

static bool open_tables(struct ebb_run *run, void *state, struct ebb_error *) {
    static const char *const columns[] = {"time", "sender", "index", NULL};
    struct transfers_model *model = state;
    model->tables[DELIVERED] = ebb_table_open(run, "deliveries", columns);
    model->tables[FAILED] = ebb_table_open(run, "failures", columns);
    return true;
}

static void write_row(struct ebb_run *run, void *state, const struct ebb_note *note) {
    const struct transfers_model *model = state;
    const struct message_id *id = note->data;
    ebb_table_numbers(model->tables[note->kind],
                      (const double[]){ebb_run_now(run), id->sender, id->index}, 3);
}

static const struct ebb_key keys[] = {
    {EBB_KEY(struct settings, senders, EBB_TEXT), .help = "Tier that sends; by default all hosts"},
    {EBB_KEY(struct settings, receivers, EBB_TEXT),
     .help = "Tier that receives; by default all hosts"},
    {EBB_KEY(struct settings, count, EBB_INTEGER), .required = true, .range = "[1, 256]",
     .help = "Messages of each sender"},
    {EBB_KEY(struct settings, sizes, EBB_NUMBER), .shape = EBB_LIST, .required = true,
     .help = "Payload bytes of successive messages, repeated cyclically"},
    {EBB_KEY(struct settings, encoded_sizes, EBB_NUMBER), .shape = EBB_LIST,
     .help = "Bytes charged for successive messages, repeated cyclically; by default sizes"},
    {EBB_KEY(struct settings, period, EBB_DURATION), .fallback = "0s",
     .help = "Time between the messages of a sender"},
    {EBB_KEY(struct settings, stagger, EBB_DURATION), .fallback = "0s",
     .help = "Time between the first messages of successive senders"},
    {}};

static const struct ebb_model transfers = {
    .name = "transfers",
    .help = "Reliable messages with verified content",
    .keys = &(const struct ebb_keys){sizeof(struct settings), .keys = keys},
    .metrics = (const struct ebb_metric[]){{}},
    .state_size = sizeof(struct transfers_model),
    .prepare = prepare_model,
    .start = open_tables,
    .note = write_row,
};

EBB_PLUGIN(.models = EBB_MODELS(&transfers));
