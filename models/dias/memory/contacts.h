/* A hash table from aggregators to one byte, with linear probing. It grows until it has a slot
 * for each host, and is then indexed directly. It stores at most one aggregator ID per host. */
#ifndef EBB_DIAS_CONTACTS_H
#define EBB_DIAS_CONTACTS_H

#include <ebbsim/dias.h>

struct contact_entry {
    uint32_t id; /* 0 if the slot is free */
    uint32_t peer : 24;
    uint8_t value;
};

/* Empty when zero-initialised. The owner frees `entries`. */
struct contact_table {
    struct contact_entry *entries;
    uint32_t capacity;
    uint32_t count;
    uint32_t multiplier; /* of the hash function; 0 once the table is indexed directly */
};

/* Returns the maximum size in bytes of a table with `count` entries. */
double ebb_contacts_estimate_size(uint32_t count, uint32_t hosts);

void ebb_contacts_grow(struct contact_table *table, uint32_t hosts);

static inline uint32_t contacts_hash_peer(const struct contact_table *table, uint32_t peer) {
    return table->multiplier == 0
               ? peer
               : (uint32_t)((uint64_t)(peer * table->multiplier) * table->capacity >> 32);
}

/* Returns the slot of `peer`, or the free slot into which it would be inserted. */
static inline struct contact_entry *contacts_find_slot(const struct contact_table *table,
                                                       uint32_t peer) {
    uint32_t slot = contacts_hash_peer(table, peer);
    while (table->multiplier != 0 && table->entries[slot].id != 0 &&
           table->entries[slot].peer != peer) {
        slot = slot + 1 < table->capacity ? slot + 1 : 0;
    }
    return &table->entries[slot];
}

static inline struct contact_entry *contacts_find(const struct contact_table *table,
                                                  struct ebb_contact contact) {
    if (table->entries == NULL || contact.id == 0) {
        return NULL;
    }
    struct contact_entry *entry = contacts_find_slot(table, contact.peer);
    return entry->id == contact.id ? entry : NULL;
}

static inline void contacts_prefetch(const struct contact_table *table, uint32_t peer) {
    if (table->entries != NULL) {
        ebb_prefetch(&table->entries[contacts_hash_peer(table, peer)]);
    }
}

static inline void contacts_put(struct contact_table *table, uint32_t hosts,
                                struct ebb_contact contact, uint8_t value) {
    if (table->capacity < hosts && 2 * table->count >= table->capacity) {
        ebb_contacts_grow(table, hosts);
    }
    struct contact_entry *entry = contacts_find_slot(table, contact.peer);
    table->count += entry->id == 0;
    *entry = (struct contact_entry){contact.id, contact.peer & 0xffffff, value};
}

#endif
