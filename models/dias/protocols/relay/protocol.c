/* The strategy `relay`: memory planning, dispatch and the supplier side. */
#include "protocols/relay/tree.h"
#include "protocols/relay/update_log.h"
#include "strategies.h"

constexpr size_t VALUE_BYTES = 8;

static size_t count_bytes(uint64_t max_value) {
    size_t bytes = 1;
    while (max_value >> 8 * bytes != 0) {
        bytes++;
    }
    return bytes;
}

static void plan_protocol(const struct ebb_dias *dias, struct ebb_arena *arena,
                          struct ebb_protocol_plan *plan) {
    const struct relay_settings *settings = dias->settings;
    struct relay_layout *layout = EBB_NEW(arena, struct relay_layout, 1);
    /* An update has a 4-byte address, a version (at most 8 per epoch) and a value. */
    layout->update_bytes = 4 + count_bytes(8 * (uint64_t)dias->epochs) + VALUE_BYTES;
    const size_t payload_capacity = (size_t)settings->datagram - EBB_HEADER_BYTES - EXCHANGE_BYTES;
    layout->batch = (uint32_t)EBB_MIN(payload_capacity / layout->update_bytes, MAX_BATCH_UPDATES);
    layout->entries = 2 * dias->hosts;
    static_assert(sizeof(struct relay_aggregator) <= VALUES_OFFSET);
    layout->entries_offset = VALUES_OFFSET + value_set_get_size(dias->hosts);
    *plan = (struct ebb_protocol_plan){
        .state_size = sizeof(struct relay_supplier),
        .aggregator_size = layout->entries_offset + layout->entries * sizeof(struct log_entry),
        .shared = layout,
        .round = dias->epoch / (double)settings->polls,
    };
}

static void send_report_message(struct ebb_node *node, uint32_t peer, enum relay_kind kind,
                                struct report report) {
    *(struct report *)ebb_compose(node, ebb_dias_address(node, peer), (uint8_t)kind, sizeof report,
                                  REPORT_BYTES + get_relay_layout(node)->update_bytes) = report;
}

/* Returns the update that the aggregator stores afterwards. A report whose version is exactly
 * FAILED_BIT marks the stored version as failed. */
static struct update apply_report(struct ebb_node *node, struct update update) {
    if (update.version == FAILED_BIT) {
        update.version |= ebb_update_log_find(node, update.supplier).version;
    }
    ebb_update_log_merge(node, &update, 1, false);
    return ebb_update_log_find(node, update.supplier);
}

/* If `stored` supersedes the supplier's state, as a failure mark does, issue a higher version. */
static void handle_report_ack(struct ebb_node *node, struct update stored) {
    const struct ebb_dias_host *host = ebb_dias_host(node);
    struct relay_supplier *self = ebb_dias_state(node);
    if (stored.version == self->version && stored.value == host->value) {
        self->next_report_epoch = host->epoch + get_relay_settings(node)->refresh;
    } else if (stored.version >= self->version) {
        self->version = (stored.version | FAILED_BIT) + 1;
        self->next_report_epoch = 0;
    }
}

static void report_state(struct ebb_node *node) {
    const struct ebb_dias_host *host = ebb_dias_host(node);
    struct relay_supplier *self = ebb_dias_state(node);
    const struct update update = {node->index, self->version, host->value};
    if (host->aggregator_id != 0) {
        self->has_reported = true;
        handle_report_ack(node, apply_report(node, update));
        return;
    }
    struct ebb_contact contact = ebb_relay_sample_aggregator(node);
    if (contact.id == 0 && self->unanswered < get_relay_settings(node)->patience) {
        contact = self->contact;
        self->unanswered++;
    }
    if (contact.id != 0) {
        self->has_reported = true;
        send_report_message(node, contact.peer, RELAY_REPORT, (struct report){contact.id, update});
    }
}

/* Repeated every `refresh` epochs, since the receiver may go offline before forwarding it. */
static void report_failure(struct ebb_node *node, const struct monitored_supplier *monitored) {
    const uint32_t epochs_since_failure =
        monitored->epochs_since_message - ebb_dias_of(node)->timeout;
    if (epochs_since_failure % get_relay_settings(node)->refresh != 0) {
        return;
    }
    const struct update update = {
        .supplier = monitored->supplier, .version = FAILED_BIT, .value = NAN};
    const struct ebb_contact contact = ebb_relay_sample_aggregator(node);
    if (ebb_dias_host(node)->aggregator_id != 0) {
        apply_report(node, update);
    } else if (contact.id != 0) {
        send_report_message(node, contact.peer, RELAY_REPORT, (struct report){contact.id, update});
    }
}

/* A supplier that fails together with all its monitors is never reported. Suppliers therefore issue
 * a version at least every `renew` epochs, and one without a new version in a whole lease period of
 * 1.5 times that is marked as failed. */
static void expire_suppliers(struct ebb_node *node) {
    struct relay_aggregator *self = ebb_dias_host(node)->aggregator;
    if (++self->lease.epoch_count > get_relay_settings(node)->renew * 3 / 2) {
        ebb_update_log_expire(node, self->lease.start_position);
        self->lease = (struct lease_period){.start_position = self->position};
    }
}

static void begin_epoch(struct ebb_node *node) {
    const struct ebb_dias_host *host = ebb_dias_host(node);
    struct relay_supplier *self = ebb_dias_state(node);
    const bool must_restore =
        ebb_monitoring_begin_epoch(node, &self->monitoring, self->has_reported);
    const bool has_leases = ebb_dias_of(node)->guardians > 0;
    const bool must_renew =
        has_leases && host->epoch - self->version_epoch >= get_relay_settings(node)->renew;
    if (must_restore || must_renew || host->changed) {
        self->version_epoch = host->epoch;
        self->version += 2;
        self->next_report_epoch = 0;
    }
    if (has_leases && host->aggregator_id != 0) {
        expire_suppliers(node);
    }
    if (host->changed || host->aggregator_id != 0) {
        report_state(node);
    }
    for (size_t i = 0; i < self->monitoring.suppliers.count; i++) {
        if (self->monitoring.suppliers.items[i].has_failed) {
            report_failure(node, &self->monitoring.suppliers.items[i]);
        }
    }
}

static void run_round(struct ebb_node *node) {
    const struct ebb_dias_host *host = ebb_dias_host(node);
    const struct relay_supplier *self = ebb_dias_state(node);
    if (host->epoch >= self->next_report_epoch) {
        report_state(node);
    }
    if (host->aggregator_id != 0) {
        ebb_relay_maintain_parent(node);
    }
}

static void handle_message(struct ebb_node *node, const struct ebb_message *message) {
    const uint32_t own_id = ebb_dias_host(node)->aggregator_id;
    struct relay_supplier *self = ebb_dias_state(node);
    const struct report *report = message->data;
    const uint32_t peer = ebb_index_of(message->from);
    if (message->kind < MONITORING_KIND_COUNT) {
        ebb_monitoring_handle_message(node, &self->monitoring, message);
    } else if (message->kind == RELAY_REPORT_ACK) {
        self->contact = (struct ebb_contact){peer, report->aggregator_id};
        self->unanswered = 0;
        handle_report_ack(node, report->update);
    } else if (own_id != 0 && message->kind != RELAY_REPORT) {
        ebb_relay_handle_tree_message(node, message);
    } else if (own_id != 0) {
        const struct update stored = apply_report(node, report->update);
        if (stored.supplier == peer) {
            send_report_message(node, peer, RELAY_REPORT_ACK, (struct report){own_id, stored});
        }
    }
}

static void prefetch_message(const void *state, const void *, const struct ebb_message *message) {
    const struct ebb_dias_host *host = state;
    if (host->aggregator_id != 0 && (message->kind == RELAY_POLL || message->kind == RELAY_BATCH)) {
        const struct exchange *exchange = message->data;
        ebb_update_log_prefetch(host->aggregator, exchange->updates, exchange->count);
    }
}

static void prefetch_round(const struct ebb_dias *, const struct ebb_dias_host *host) {
    if (host->aggregator_id != 0) {
        ebb_update_log_prefetch(host->aggregator, NULL, 0);
    }
}

static void stop_node(struct ebb_node *node) {
    ebb_monitoring_free(&((struct relay_supplier *)ebb_dias_state(node))->monitoring);
}

static const struct value_set *get_values(const struct ebb_dias_host *host) {
    return (const void *)((const char *)host->aggregator + VALUES_OFFSET);
}

static bool compute_estimates(const struct ebb_dias *dias, const struct ebb_dias_host *host,
                              double results[EBB_FUNCTIONS]) {
    return ebb_value_set_evaluate(get_values(host), dias->hosts, dias->catalogue.top_k, results);
}

static bool is_supplier_counted(const struct ebb_dias *, const struct ebb_dias_host *host,
                                uint32_t supplier) {
    return !isnan(value_set_get(get_values(host), supplier));
}

#define KEY(member, type) EBB_KEY(struct relay_settings, member, type)

static const struct ebb_key keys[] = {
    {KEY(polls, EBB_INTEGER), .fallback = "2", .range = "[1, 1000]",
     .help = "Polls of an aggregator's parent per epoch"},
    {KEY(fanout, EBB_INTEGER), .fallback = "8", .range = "[1, 1e6]",
     .help = "Target number of children per parent"},
    {KEY(patience, EBB_INTEGER), .fallback = "6", .range = "[1, 1e6]",
     .help = "Unanswered polls after which a parent is replaced"},
    {KEY(refresh, EBB_INTEGER), .fallback = "10", .range = "[1, 1e9]",
     .help = "Epochs after which a supplier reports an unchanged state again"},
    {KEY(renew, EBB_INTEGER), .fallback = "60", .range = "[4, 1e9]",
     .help = "Under self-correction, epochs after which an unchanged state gets a new version; "
             "aggregators drop a state after 1.5 to 3 times as long without one"},
    {KEY(datagram, EBB_BYTES), .fallback = "1500B", .range = "[100, 65535]",
     .help = "Maximum message size, including the header"},
    {},
};

static const struct ebb_protocol methods = {
    .plan = plan_protocol,
    .epoch = begin_epoch,
    .round = run_round,
    .message = handle_message,
    .prefetch = prefetch_message,
    .stop = stop_node,
    .kinds = (const char *const[]){MONITORING_KIND_NAMES, "report", "receipt", "poll", "batch",
                                   "seek", "referral", NULL},
    .estimate = compute_estimates,
    .counts_supplier = is_supplier_counted,
    .prefetch_round = prefetch_round,
};

const struct ebb_strategy ebb_relay_protocol = {
    .kind = "protocol",
    .version = EBB_PROTOCOL_VERSION,
    .name = "relay",
    .help = "Aggregators form a tree and pass on batches of versioned states",
    .keys = &(const struct ebb_keys){.size = sizeof(struct relay_settings), .keys = keys},
    .methods = &methods,
};
