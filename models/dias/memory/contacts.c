#include "memory/contacts.h"

#include <stdlib.h>

constexpr uint32_t INITIAL_CAPACITY = 16;

static uint32_t get_next_capacity(uint32_t capacity, uint32_t hosts) {
    return EBB_MIN(EBB_MAX(2 * capacity, INITIAL_CAPACITY), hosts);
}

double ebb_contacts_estimate_size(uint32_t count, uint32_t hosts) {
    uint32_t capacity = 0;
    while (capacity < hosts && capacity < 2 * (uint64_t)count) {
        capacity = get_next_capacity(capacity, hosts);
    }
    return (double)capacity * sizeof(struct contact_entry);
}

void ebb_contacts_grow(struct contact_table *table, uint32_t hosts) {
    const struct contact_table old = *table;
    table->capacity = get_next_capacity(old.capacity, hosts);
    table->multiplier = table->capacity == hosts ? 0 : UINT32_C(0x9e3779b1);
    table->entries = EBB_NEW(NULL, struct contact_entry, table->capacity);
    for (uint32_t i = 0; i < old.capacity; i++) {
        if (old.entries[i].id != 0) {
            *contacts_find_slot(table, old.entries[i].peer) = old.entries[i];
        }
    }
    free(old.entries);
}
