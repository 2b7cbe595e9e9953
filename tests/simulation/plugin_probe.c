/* A model for testing the simulator. Its nodes follow a script, and can also send random traffic.
 * Their events are written to events.csv. */
#include <ebbsim/model.h>

#include <string.h>

struct step {
    double at;
    int64_t node;
    int64_t to;
    int64_t count;
    double bytes;
    double flops;
    double off;
    double delay;
};

struct settings {
    EBB_VECTOR(struct step) script;
    double random_period;
    int64_t nodes;
    int64_t max_received;
    bool ends;
    bool energy;
    bool reliable;
    bool needs_routes;
    bool switches;
};

struct probe {
    struct settings settings;
    struct ebb_group group;
    struct ebb_table *table;
    double last_note_time;
    uint64_t digest;
};

struct state {
    int64_t received;
    double last;
};

enum probe_event {
    STARTED,
    RECOVERED,
    RECEIVED,
    COMPUTED,
    STEPPED,
    SENT_RANDOM_TRAFFIC
};

struct record {
    double clock;
    int64_t received;
    uint64_t detail;
    double readings[5]; /* battery energy and level, CPU and uplink backlog, latitude */
};

constexpr uint64_t RANDOM_TRAFFIC_TAG = UINT64_MAX;
constexpr uint64_t COMPUTATION_TAG = UINT64_MAX - 1;

static void report_event(struct ebb_node *node, enum probe_event probe_event, uint64_t detail) {
    struct state *state = node->state;
    if (node->now < state->last) {
        ebb_abort(node, "time went back from %.9f to %.9f", state->last, node->now);
    }
    state->last = node->now;
    const struct record record = {node->now,
                                  state->received,
                                  detail,
                                  {ebb_get_battery_energy(node), ebb_get_battery_level(node),
                                   ebb_get_cpu_backlog(node), ebb_get_uplink_backlog(node),
                                   ebb_get_position(node).latitude}};
    ebb_note(node, (uint8_t)probe_event, &record, sizeof record);
}

static void start(struct ebb_node *node) {
    const struct settings *settings = node->shared;
    report_event(node, STARTED, 0);
    for (size_t i = 0; i < settings->script.count; i++) {
        const struct step *step = &settings->script.items[i];
        if (step->node == node->index && step->at >= node->now) {
            ebb_set_timer(node, step->at - node->now, i);
        }
    }
    if (settings->random_period > 0) {
        ebb_set_timer(node, 0, RANDOM_TRAFFIC_TAG);
    }
}

/* Messages of all sizes to any node, computations, and timers from zero to very long. */
static void send_random_traffic(struct ebb_node *node, const struct settings *settings) {
    const uint64_t bits = ebb_random_bits(node->random);
    const size_t size = sizeof bits << ebb_random_below(node->random, 10);
    const uint32_t to = node->group.first + ebb_random_below(node->random, node->group.count);
    const bool is_reliable = settings->reliable && bits % 2 == 0;
    memcpy((is_reliable ? ebb_compose_reliable : ebb_compose)(node, to, 0, size, size), &bits,
           sizeof bits);
    if (bits % 13 == 0) {
        ebb_send_delayed(node, settings->random_period * (double)(bits % 5), to, 0, &bits,
                         sizeof bits);
    }
    if (bits % 7 == 0) {
        ebb_compute(node, (double)(bits % 1000) * 1e4, COMPUTATION_TAG);
    }
    if (bits % 11 == 0) {
        ebb_set_timer(node, settings->random_period * (double)(bits % 3) * 200, COMPUTATION_TAG);
    }
    ebb_set_timer(node, settings->random_period * ebb_random_below(node->random, 3),
                  RANDOM_TRAFFIC_TAG);
    if (settings->switches && bits % 31 == 0) {
        ebb_switch_host_off(node, settings->random_period * (1e-3 + ebb_get_battery_level(node)));
    }
    report_event(node, SENT_RANDOM_TRAFFIC, bits);
}

static void handle_timer(struct ebb_node *node, uint64_t tag) {
    const struct settings *settings = node->shared;
    if (tag == RANDOM_TRAFFIC_TAG) {
        send_random_traffic(node, settings);
        return;
    }
    report_event(node, tag == COMPUTATION_TAG ? COMPUTED : STEPPED, tag);
    for (uint64_t i = 0; tag != COMPUTATION_TAG && i < (uint64_t)settings->script.items[tag].count;
         i++) {
        const struct step *step = &settings->script.items[tag];
        if (!isnan(step->delay)) {
            static const uint64_t ZEROS[1000] = {};
            ebb_send_delayed(node, step->delay, node->group.first + (uint32_t)step->to, 0, ZEROS,
                             EBB_MIN((size_t)step->bytes - EBB_HEADER_BYTES, sizeof ZEROS));
        } else if (step->to != EBB_UNSET) {
            memcpy(ebb_compose(node, node->group.first + (uint32_t)step->to, 0, sizeof i,
                               (size_t)step->bytes - EBB_HEADER_BYTES),
                   &i, sizeof i);
        } else if (!isnan(step->flops)) {
            ebb_compute(node, step->flops, COMPUTATION_TAG);
        } else if (!isnan(step->off)) {
            ebb_switch_host_off(node, step->off);
        } else {
            ebb_log(node, "hello at %g", node->now);
        }
    }
}

static void handle_message(struct ebb_node *node, const struct ebb_message *message) {
    ((struct state *)node->state)->received++;
    report_event(node, RECEIVED, *(const uint64_t *)message->data);
}

static void handle_recover(struct ebb_node *node) {
    report_event(node, RECOVERED, 0);
}

static bool prepare(struct ebb_run *run, void *state, const void *settings,
                    struct ebb_error *error) {
    struct probe *probe = state;
    probe->settings = *(const struct settings *)settings;
    struct ebb_tier hosts;
    if (!ebb_tier_find(run, NULL, &hosts, error)) {
        return false;
    }
    static const char *const kinds[] = {"ping", NULL};
    const struct ebb_role role = {"node",
                                  sizeof(struct state),
                                  start,
                                  handle_timer,
                                  handle_message,
                                  handle_recover,
                                  .kinds = kinds,
                                  .computes = probe->settings.needs_routes,
                                  .switches_host_off = probe->settings.switches};
    probe->group = ebb_add_nodes(run, &role, hosts, hosts.count * (uint32_t)probe->settings.nodes,
                                 &probe->settings);
    if (probe->settings.energy) {
        ebb_measure_energy(run);
    }
    if (probe->settings.ends) {
        ebb_workload_ends(run, INFINITY);
    }
    return !probe->settings.needs_routes || ebb_require_routes(run, hosts, hosts, error);
}

static bool open_table(struct ebb_run *run, void *state, struct ebb_error *) {
    ((struct probe *)state)->table = ebb_table_open(
        run, "events",
        (const char *const[]){"time", "node", "event", "clock", "received", "energy", "level",
                              "cpu_backlog", "uplink_backlog", "latitude", NULL});
    return true;
}

static void note(struct ebb_run *run, void *state, const struct ebb_note *note) {
    static const char *const names[] = {"start", "recover", "receive", "computed", "step"};
    struct probe *probe = state;
    const struct record *record = note->data;
    probe->last_note_time = ebb_run_now(run) >= probe->last_note_time ? ebb_run_now(run) : NAN;
    /* A sum, so that it does not depend on the order of different hosts within an instant. */
    probe->digest += ebb_mix(ebb_mix(record->detail + note->from) + (uint64_t)record->received +
                             (uint64_t)(record->clock * 1e9) * 977);
    if (probe->settings.random_period == 0) {
        ebb_table_number(probe->table, ebb_run_now(run));
        ebb_table_integer(probe->table, ebb_index_of(note->from));
        ebb_table_text(probe->table, names[note->kind]);
        ebb_table_number(probe->table, record->clock);
        ebb_table_integer(probe->table, record->received);
        ebb_table_numbers(probe->table, record->readings, EBB_COUNT(record->readings));
    }
    if (note->kind == RECEIVED) {
        ebb_workload_done(run);
    }
}

static bool invariant(const struct ebb_run *run, const void *state, struct ebb_error *error) {
    const struct probe *probe = state;
    for (uint32_t i = 0; i < probe->group.count; i++) {
        const struct state *node = ebb_state_of(run, probe->group.first + i);
        if (node->received > probe->settings.max_received) {
            return ebb_fail(error, "node %u has exceeded max_received", i);
        }
    }
    return !isnan(probe->last_note_time) || ebb_fail(error, "notes came out of order");
}

static bool finish(struct ebb_run *run, void *state, struct ebb_error *) {
    struct ebb_energy total = {};
    double up = 0;
    for (uint32_t host = 0; host < ebb_host_count(run); host++) {
        total.computation += ebb_host_energy(run, host).computation;
        total.transmission += ebb_host_energy(run, host).transmission;
        up += ebb_host_is_up(run, host);
    }
    ebb_record(run, "digest", (double)(((struct probe *)state)->digest >> 16));
    ebb_record(run, "computation", total.computation);
    ebb_record(run, "transmission", total.transmission);
    ebb_record(run, "up", up);
    ebb_record(run, "end", ebb_run_now(run));
    return true;
}

static const struct ebb_key step_keys[] = {
    {EBB_KEY(struct step, at, EBB_DURATION), .fallback = "0s", .help = "On the node's clock"},
    {EBB_KEY(struct step, node, EBB_INTEGER), .fallback = "0", .help = "The node that acts"},
    {EBB_KEY(struct step, to, EBB_INTEGER), .help = "Send to this node"},
    {EBB_KEY(struct step, count, EBB_INTEGER), .fallback = "1", .help = "Repetitions of the step"},
    {EBB_KEY(struct step, bytes, EBB_NUMBER), .fallback = "1000", .help = "With the header"},
    {EBB_KEY(struct step, delay, EBB_NUMBER), .help = "Seconds, for ebb_send_delayed"},
    {EBB_KEY(struct step, flops, EBB_FLOPS), .help = "Operations to compute"},
    {EBB_KEY(struct step, off, EBB_DURATION), .help = "Switch the host off for this long"},
    {}};

static const struct ebb_key keys[] = {
    {EBB_KEY(struct settings, script, EBB_GROUP), .shape = EBB_LIST, .help = "The steps",
     .keys = &(const struct ebb_keys){sizeof(struct step), .keys = step_keys}},
    {EBB_KEY(struct settings, random_period, EBB_DURATION), .fallback = "0s",
     .help = "Mean period of random traffic"},
    {EBB_KEY(struct settings, nodes, EBB_INTEGER), .fallback = "1", .help = "On each host"},
    {EBB_KEY(struct settings, max_received, EBB_INTEGER), .fallback = "1000000000",
     .help = "Invariant: messages that a node may receive"},
    {EBB_KEY(struct settings, energy, EBB_BOOL), .fallback = "false", .help = "Measure energy"},
    {EBB_KEY(struct settings, reliable, EBB_BOOL), .fallback = "false",
     .help = "Send half of the random traffic reliably"},
    {EBB_KEY(struct settings, needs_routes, EBB_BOOL), .fallback = "false",
     .help = "Require all routes and a speed above 0"},
    {EBB_KEY(struct settings, switches, EBB_BOOL), .fallback = "false",
     .help = "Declare that hosts are switched off, and do so in random traffic"},
    {EBB_KEY(struct settings, ends, EBB_BOOL), .fallback = "false",
     .help = "End at the first delivery"},
    {}};

static const struct ebb_model model = {
    .name = "probe",
    .help = "Tests the simulator",
    .keys = &(const struct ebb_keys){sizeof(struct settings), .keys = keys},
    .metrics = (const struct ebb_metric[]){{"*", "*", .total = true, .help = "Any"}, {}},
    .state_size = sizeof(struct probe),
    .prepare = prepare,
    .start = open_table,
    .note = note,
    .invariant = invariant,
    .finish = finish,
};

EBB_PLUGIN(.models = EBB_MODELS(&model));
