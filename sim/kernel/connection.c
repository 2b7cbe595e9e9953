#include "kernel/connection.h"

#include <stdlib.h>

struct slot {
    uint64_t key;                      /* a node's address above its peer's */
    struct ebb_connection *connection; /* NULL in a free slot */
};

/* Open addressing with linear probing. Most hosts have few connections, so it starts small. */
struct ebb_connection_table {
    size_t count;
    size_t capacity; /* a power of two */
    struct slot slots[];
};

constexpr size_t INITIAL_CAPACITY = 4;

static uint64_t make_key(uint32_t address, uint32_t peer) {
    return (uint64_t)address << 32 | peer;
}

/* Returns the slot of `key`, or else the free one in which it belongs. */
static struct slot *find_slot(struct ebb_connection_table *table, uint64_t key) {
    for (size_t i = ebb_mix(key);; i++) {
        struct slot *slot = &table->slots[i & (table->capacity - 1)];
        if (slot->connection == NULL || slot->key == key) {
            return slot;
        }
    }
}

/* Frees `old`, which may be NULL. */
static struct ebb_connection_table *grow_table(struct ebb_connection_table *old) {
    const size_t capacity = old != NULL ? 2 * old->capacity : INITIAL_CAPACITY;
    struct ebb_connection_table *table =
        ebb_allocate(NULL, 1, sizeof *table + capacity * sizeof table->slots[0]);
    table->capacity = capacity;
    for (size_t i = 0; old != NULL && i < old->capacity; i++) {
        if (old->slots[i].connection != NULL) {
            *find_slot(table, old->slots[i].key) = old->slots[i];
            table->count++;
        }
    }
    free(old);
    return table;
}

struct ebb_connection *ebb_find_connection(const struct ebb_worker *worker, uint32_t address,
                                           uint32_t peer) {
    struct ebb_connection_table *table = worker->kernel->host_details[worker->host].connections;
    return table != NULL ? find_slot(table, make_key(address, peer))->connection : NULL;
}

uint32_t ebb_allocate_connection_id(const struct ebb_worker *worker) {
    return ++worker->kernel->host_details[worker->host].connection_count;
}

struct ebb_connection *ebb_open_connection(struct ebb_worker *worker, uint32_t peer) {
    struct ebb_connection *connection = ebb_find_connection(worker, worker->node.address, peer);
    if (connection != NULL) {
        return connection;
    }
    struct ebb_connection_table **table = &worker->kernel->host_details[worker->host].connections;
    if (*table == NULL || (*table)->count >= (*table)->capacity / 4 * 3) {
        *table = grow_table(*table);
    }
    connection = EBB_NEW(NULL, struct ebb_connection, 1);
    connection->peer = peer;
    connection->id = ebb_allocate_connection_id(worker);
    const uint64_t key = make_key(worker->node.address, peer);
    *find_slot(*table, key) = (struct slot){key, connection};
    (*table)->count++;
    return connection;
}

void ebb_free_outgoing_message(struct ebb_worker *worker, struct ebb_outgoing_message *message) {
    worker->buffered_bytes -= (int64_t)(sizeof *message + message->size);
    free(message);
}

void ebb_clear_receiver_state(struct ebb_receiver_state *receiver) {
    for (size_t i = 0; i < receiver->reorder_buffer.count; i++) {
        free(EBB_RING_AT(receiver->reorder_buffer, i));
    }
    free(receiver->reorder_buffer.items);
    free(receiver->message.items);
    *receiver = (struct ebb_receiver_state){};
}

static void destroy_connection(struct ebb_worker *worker, struct ebb_connection *connection) {
    struct ebb_sender_state *sender = &connection->sender;
    for (size_t i = 0; i < sender->messages.count; i++) {
        ebb_free_outgoing_message(worker, EBB_RING_AT(sender->messages, i));
    }
    free(sender->messages.items);
    free(sender->segments.items);
    free(sender->transmissions.items);
    free(sender->lost_sequences.items);
    ebb_clear_receiver_state(&connection->receiver);
    free(connection);
}

void ebb_destroy_connections(struct ebb_worker *worker) {
    struct ebb_connection_table **table = &worker->kernel->host_details[worker->host].connections;
    for (size_t i = 0; *table != NULL && i < (*table)->capacity; i++) {
        if ((*table)->slots[i].connection != NULL) {
            destroy_connection(worker, (*table)->slots[i].connection);
        }
    }
    free(*table);
    *table = NULL;
}
