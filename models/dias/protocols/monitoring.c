#include "protocols/monitoring.h"

#include <stdlib.h>

constexpr uint32_t HEARTBEAT_EPOCHS = 2;
constexpr uint32_t CONFIRMATION_TIMEOUT_EPOCHS = 4; /* for a monitor that has never replied */
constexpr uint32_t RESTORE_DELAY_EPOCHS = 2;        /* for rollbacks in flight to arrive */
constexpr size_t STATUS_BYTES = 2;

struct monitoring_status {
    bool rolled_back; /* from a monitor: reports a rollback; from a supplier: acknowledges it */
    uint8_t states;   /* state count of the agent that is sent or stored; 0 for no agent */
};

struct monitoring_message {
    struct monitoring_status status;
    double values[]; /* the agent of a heartbeat: `status.states` possible states */
};

static void send_status(struct ebb_node *node, uint32_t peer, enum monitoring_kind kind,
                        struct monitoring_status status) {
    const size_t agent_bytes = kind == MONITORING_HEARTBEAT ? sizeof(double) * status.states : 0;
    struct monitoring_message *message =
        ebb_compose(node, ebb_dias_address(node, peer), (uint8_t)kind,
                    sizeof *message + agent_bytes, STATUS_BYTES + agent_bytes);
    message->status = status;
    if (agent_bytes > 0) {
        copy_own_states(node, message->values);
    }
}

/* Supplier side */

/* Heartbeats carry the agent (the possible states) until the monitor confirms it. */
static void send_heartbeat(struct ebb_node *node, const struct monitor *monitor,
                           bool acks_rollback) {
    const uint8_t states = monitor->is_confirmed ? 0 : ebb_dias_host(node)->states;
    send_status(node, monitor->peer, MONITORING_HEARTBEAT,
                (struct monitoring_status){acks_rollback, states});
}

static struct monitor *find_monitor(struct monitoring *monitoring, uint32_t peer) {
    for (uint32_t i = 0; i < monitoring->monitor_count; i++) {
        if (monitoring->monitors[i].peer == peer) {
            return &monitoring->monitors[i];
        }
    }
    return NULL;
}

static void schedule_restore(const struct ebb_node *node, struct monitoring *monitoring) {
    monitoring->restore_epoch = ebb_dias_host(node)->epoch + RESTORE_DELAY_EPOCHS;
}

static void select_monitors(struct ebb_node *node, struct monitoring *monitoring) {
    const struct ebb_view view = ebb_dias_view(node);
    for (uint32_t i = monitoring->monitor_count; i < ebb_dias_of(node)->guardians && view.count > 0;
         i++) {
        const uint32_t peer = view.peers[ebb_random_below(node->random, view.count)];
        if (find_monitor(monitoring, peer) == NULL) {
            monitoring->monitors[monitoring->monitor_count] = (struct monitor){.peer = peer};
            send_heartbeat(node, &monitoring->monitors[monitoring->monitor_count++], false);
        }
    }
}

static void maintain_monitors(struct ebb_node *node, struct monitoring *monitoring) {
    for (uint32_t i = monitoring->monitor_count; i-- > 0;) {
        struct monitor *monitor = &monitoring->monitors[i];
        monitor->epochs_since_message++;
        if (monitor->epochs_since_message >=
            (monitor->is_confirmed ? ebb_dias_of(node)->timeout : CONFIRMATION_TIMEOUT_EPOCHS)) {
            /* The monitor may have rolled this supplier back and failed before reporting it. */
            if (monitor->is_confirmed) {
                schedule_restore(node, monitoring);
            }
            *monitor = monitoring->monitors[--monitoring->monitor_count];
        } else if (monitor->epochs_since_message >= HEARTBEAT_EPOCHS || !monitor->is_confirmed) {
            send_heartbeat(node, monitor, false);
        }
    }
    select_monitors(node, monitoring);
}

static void handle_monitor_message(struct ebb_node *node, struct monitoring *monitoring,
                                   uint32_t peer, bool is_probe, struct monitoring_status status) {
    struct monitor *monitor = find_monitor(monitoring, peer);
    if (status.rolled_back) {
        schedule_restore(node, monitoring);
    }
    if (monitor == NULL) {
        send_status(node, peer, MONITORING_UNREGISTER,
                    (struct monitoring_status){status.rolled_back, 0});
        return;
    }
    monitor->epochs_since_message = 0;
    monitor->is_confirmed = status.states > 0;
    if (is_probe || status.rolled_back || !monitor->is_confirmed) {
        send_heartbeat(node, monitor, status.rolled_back);
    }
}

/* Monitor side */

struct monitored_supplier *ebb_monitoring_find_supplier(const struct monitoring *monitoring,
                                                        uint32_t supplier) {
    for (size_t i = 0; i < monitoring->suppliers.count; i++) {
        if (monitoring->suppliers.items[i].supplier == supplier) {
            return &monitoring->suppliers.items[i];
        }
    }
    return NULL;
}

static void check_suppliers(struct ebb_node *node, struct monitoring *monitoring) {
    const uint32_t timeout = ebb_dias_of(node)->timeout;
    monitoring->has_failed_suppliers = false;
    for (size_t i = 0; i < monitoring->suppliers.count; i++) {
        struct monitored_supplier *monitored = &monitoring->suppliers.items[i];
        if (++monitored->epochs_since_message >= timeout) {
            monitoring->has_failed_suppliers = true;
            monitored->has_failed = true;
            monitored->has_unacked_rollback = true;
        }
        if (monitored->epochs_since_message >= timeout / 2) {
            send_status(
                node, monitored->supplier, MONITORING_PROBE,
                (struct monitoring_status){monitored->has_unacked_rollback, monitored->states});
        }
    }
}

static void handle_supplier_message(struct ebb_node *node, struct monitoring *monitoring,
                                    uint32_t supplier, bool is_unregister,
                                    const struct monitoring_message *message) {
    const struct monitoring_status status = message->status;
    struct monitored_supplier *monitored = ebb_monitoring_find_supplier(monitoring, supplier);
    if (monitored == NULL && status.states == 0) {
        /* A restart lost the agent. An ack with `states` = 0 makes the supplier resend it. */
        if (!is_unregister) {
            send_status(node, supplier, MONITORING_ACK, (struct monitoring_status){});
        }
        return;
    }
    if (monitored == NULL) {
        EBB_PUSH(NULL, monitoring->suppliers,
                 {.states = status.states,
                  .values = ebb_copy(NULL, message->values, status.states * sizeof(double))});
        monitored = &monitoring->suppliers.items[monitoring->suppliers.count - 1];
    }
    free(monitored->rolled_back_at.entries);
    *monitored = (struct monitored_supplier){
        .supplier = supplier,
        .states = monitored->states,
        .values = monitored->values,
        .has_unacked_rollback = monitored->has_unacked_rollback && !status.rolled_back};
    if (is_unregister && !monitored->has_unacked_rollback) {
        free(monitored->values);
        *monitored = monitoring->suppliers.items[--monitoring->suppliers.count];
    } else {
        send_status(node, supplier, MONITORING_ACK,
                    (struct monitoring_status){monitored->has_unacked_rollback, monitored->states});
    }
}

bool ebb_monitoring_begin_epoch(struct ebb_node *node, struct monitoring *monitoring,
                                bool has_reported) {
    const struct ebb_dias *dias = ebb_dias_of(node);
    const int64_t epoch = ebb_dias_host(node)->epoch;
    if (dias->guardians == 0) {
        return false;
    }
    if (monitoring->monitor_count > 0 &&
        epoch - monitoring->last_epoch + HEARTBEAT_EPOCHS >= dias->timeout) {
        schedule_restore(node, monitoring); /* the host was down long enough to time out */
    }
    monitoring->last_epoch = epoch;
    if (has_reported) {
        maintain_monitors(node, monitoring);
    }
    check_suppliers(node, monitoring);
    const bool must_restore = monitoring->restore_epoch != 0 &&
                              epoch >= monitoring->restore_epoch + monitoring->max_round_trip;
    if (must_restore) {
        monitoring->restore_epoch = 0;
    }
    return must_restore;
}

void ebb_monitoring_handle_message(struct ebb_node *node, struct monitoring *monitoring,
                                   const struct ebb_message *message) {
    const struct monitoring_message *payload = message->data;
    const uint32_t peer = ebb_index_of(message->from);
    if (message->kind == MONITORING_HEARTBEAT || message->kind == MONITORING_UNREGISTER) {
        handle_supplier_message(node, monitoring, peer, message->kind == MONITORING_UNREGISTER,
                                payload);
    } else {
        handle_monitor_message(node, monitoring, peer, message->kind == MONITORING_PROBE,
                               payload->status);
    }
}

void ebb_monitoring_free(struct monitoring *monitoring) {
    for (size_t i = 0; i < monitoring->suppliers.count; i++) {
        free(monitoring->suppliers.items[i].rolled_back_at.entries);
        free(monitoring->suppliers.items[i].values);
    }
    free(monitoring->suppliers.items);
}
