/* An update log lists suppliers in the order in which their updates arrived. Only a supplier's
 * last entry is valid; the others are removed when the log is full. */
#include "protocols/relay/update_log.h"

#include <ebbsim/numbers.h>

/* In updates. The CPU drops prefetches that exceed its outstanding cache misses. */
constexpr uint32_t PREFETCH_DISTANCE = 32;

struct update_log {
    struct relay_aggregator *header;
    struct log_entry *entries;
    struct value_set *values;
};

static struct update_log get_log(const struct ebb_node *node) {
    const struct relay_layout *layout = get_relay_layout(node);
    char *memory = ebb_dias_host(node)->aggregator;
    return (struct update_log){(void *)memory, (void *)(memory + layout->entries_offset),
                               (void *)(memory + VALUES_OFFSET)};
}

void ebb_update_log_prefetch(const void *aggregator, const struct update *updates, size_t count) {
    const struct value_set *values = (const void *)((const char *)aggregator + VALUES_OFFSET);
    ebb_prefetch(aggregator);
    ebb_prefetch(values);
    for (size_t i = 0; i < EBB_MIN(count, PREFETCH_DISTANCE); i++) {
        ebb_prefetch(&values->slots[updates[i].supplier]);
    }
}

static void compact_log(const struct update_log *log) {
    const uint32_t count = log->header->entries;
    uint32_t kept_count = 0;
    for (uint32_t first = 0; first < count; first += 64) {
        uint64_t is_valid = 0; /* read before any store, so that the cache misses overlap */
        for (uint32_t i = first; i < EBB_MIN(first + 64, count); i++) {
            const struct log_entry entry = log->entries[i];
            is_valid |= (uint64_t)(log->values->slots[entry.supplier].position == entry.position)
                        << i % 64;
        }
        for (; is_valid != 0; is_valid &= is_valid - 1) {
            log->entries[kept_count++] = log->entries[first + (uint32_t)__builtin_ctzll(is_valid)];
        }
    }
    log->header->entries = kept_count;
}

/* Binary search. Positions are strictly increasing, which gives the initial lower bound. */
static uint32_t find_first_after(const struct update_log *log, uint32_t cursor) {
    uint32_t high = log->header->entries;
    uint32_t low = high - EBB_MIN(high, log->header->position - cursor);
    if (low == high || log->entries[low].position > cursor) {
        return low;
    }
    while (low < high) {
        const uint32_t middle = (low + high) / 2;
        if (log->entries[middle].position <= cursor) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* Returns the sign of `update` minus the stored update. A supplier that restarted without its state
 * may reuse a version, so the value breaks ties. */
static int compare_with_stored(const struct update_log *log, struct update update) {
    const uint32_t version = log->values->slots[update.supplier].version;
    return update.version != version
               ? EBB_ORDER(update.version, version)
               : EBB_ORDER(update.value, value_set_get(log->values, update.supplier));
}

void ebb_update_log_merge(struct ebb_node *node, const struct update *updates, size_t count,
                          bool is_from_parent) {
    const uint32_t supplier_count = ebb_dias_of(node)->hosts;
    const struct update_log log = get_log(node);
    const uint32_t capacity = get_relay_layout(node)->entries;
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_DISTANCE < count) {
            ebb_prefetch(&log.values->slots[updates[i + PREFETCH_DISTANCE].supplier]);
        }
        const struct update update = updates[i];
        struct value_slot *slot = &log.values->slots[update.supplier];
        const int order = compare_with_stored(&log, update);
        if (order == 0 && is_from_parent) {
            log.entries[find_first_after(&log, slot->position - 1)].is_from_parent = true;
        }
        if (order <= 0) {
            continue;
        }
        value_set_put(log.values, supplier_count, update.supplier, update.value);
        if (log.header->entries == capacity) {
            compact_log(&log);
        }
        const uint32_t position = ++log.header->position;
        slot->version = update.version;
        slot->position = position;
        struct log_entry *entry = &log.entries[log.header->entries++];
        ebb_prefetch(entry + 16);
        *entry = (struct log_entry){position, update.supplier & INT32_MAX, is_from_parent};
    }
}

void ebb_update_log_forget_parent(struct ebb_node *node) {
    const struct update_log log = get_log(node);
    for (uint32_t i = 0; i < log.header->entries; i++) {
        log.entries[i].is_from_parent = false;
    }
}

void ebb_update_log_expire(struct ebb_node *node, uint32_t position) {
    const struct update_log log = get_log(node);
    for (uint32_t supplier = 0; supplier < ebb_dias_of(node)->hosts; supplier++) {
        const struct value_slot slot = log.values->slots[supplier];
        if (slot.version != 0 && slot.position <= position) {
            ebb_update_log_merge(node, &(struct update){supplier, slot.version | FAILED_BIT, NAN},
                                 1, false);
        }
    }
}

struct update ebb_update_log_find(const struct ebb_node *node, uint32_t supplier) {
    const struct update_log log = get_log(node);
    return (struct update){supplier, log.values->slots[supplier].version,
                           value_set_get(log.values, supplier)};
}

uint16_t ebb_update_log_read(const struct ebb_node *node, uint32_t *cursor, bool is_for_parent,
                             struct update *updates) {
    const struct update_log log = get_log(node);
    const size_t batch = get_relay_layout(node)->batch;
    const struct log_entry *const end = log.entries + log.header->entries;
    const struct log_entry *entry = log.entries + find_first_after(&log, *cursor);
    size_t count = 0;
    for (size_t i = 0; !is_for_parent && i < EBB_MIN((size_t)(end - entry), batch); i++) {
        ebb_prefetch(&log.values->slots[entry[i].supplier]);
    }
    for (; entry < end && count < batch; entry++) {
        const struct value_slot *slot = &log.values->slots[entry->supplier];
        if (!(is_for_parent && entry->is_from_parent) && slot->position == entry->position) {
            updates[count++] = (struct update){entry->supplier, slot->version,
                                               value_set_get(log.values, entry->supplier)};
        }
    }
    *cursor = entry < end ? entry->position - 1 : log.header->position;
    return (uint16_t)count;
}
