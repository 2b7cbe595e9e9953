#include "protocols/pairwise/remote_state_cache.h"

#include <string.h>

void ebb_cache_mark_unreliable(struct disseminator *self, const struct pairwise_layout *layout,
                               uint64_t hash) {
    const size_t line = bloom_get_line_index(hash, layout->disseminator.state_lines);
    uint8_t *bitmap = (uint8_t *)self + layout->unreliable_lines_offset;
    bitmap[line / 8] |= (uint8_t)(1 << line % 8);
    self->has_unreliable_lines = true;
    uint8_t *table = get_peer_table(self, layout);
    const size_t size = layout->table_size;
#pragma omp simd
    for (size_t peer = 0; peer < size; peer++) {
        table[peer] |= ENTRY_UNVERIFIED;
    }
}

void ebb_cache_clear(struct disseminator *self, const struct pairwise_layout *layout,
                     bool keeps_known) {
    const struct filters *filters = &layout->disseminator;
    struct bloom_line *lines = (void *)self;
    memset(lines + filters->states, 0, filters->state_lines * sizeof *lines);
    if (!keeps_known) {
        memset(lines + filters->known, 0, filters->known_lines * sizeof *lines);
    }
    if (self->has_unreliable_lines) {
        memset((uint8_t *)self + layout->unreliable_lines_offset, 0,
               (filters->state_lines + 7) / 8);
        self->has_unreliable_lines = false;
    }
    for (uint32_t i = 0; i < self->exact.capacity; i++) {
        self->exact.entries[i].value = CODE_NO_STATE;
    }
    uint8_t *table = get_peer_table(self, layout);
    const uint8_t max_code = keeps_known ? CODE_NO_STATE : CODE_UNKNOWN;
    const size_t size = layout->table_size;
#pragma omp simd
    for (size_t peer = 0; peer < size; peer++) {
        const uint8_t code = table[peer] & CODE_MASK;
        table[peer] = (table[peer] & ENTRY_WAITING) | EBB_MIN(code, max_code);
    }
}
