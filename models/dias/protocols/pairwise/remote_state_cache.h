/* A disseminator's cache of which of its states each aggregator stores, in Bloom filters or in
 * exact memory.
 *
 * Exact memory is an entry of one byte for each aggregator: in a hash table or, if no host has a
 * second ID, in the peer table, which is indexed by host.
 *
 * Beside Bloom filters, the peer table only saves time. It records what was inserted into the
 * filters, which is enough to skip most lookups whose result must be positive. Every other lookup
 * reads the filters, so their false positives and their consequences remain. Removing a pair that
 * was only a false positive can cause false negatives in its line of the counting filter, so that
 * line is marked as unreliable, and the table no longer answers for its pairs. */
#ifndef EBB_DIAS_REMOTE_STATE_CACHE_H
#define EBB_DIAS_REMOTE_STATE_CACHE_H

#include "protocols/pairwise/pairwise.h"

/* An entry is a code and two flags. */
constexpr uint8_t CODE_UNKNOWN = 0;
constexpr uint8_t CODE_NO_STATE = 1;
constexpr uint8_t CODE_MASK = 0x3f;
constexpr uint8_t ENTRY_UNVERIFIED = 0x40; /* the pair's line may be unreliable */
constexpr uint8_t ENTRY_WAITING = 0x80;    /* the peer is in a session queue */

static inline uint8_t encode_state(uint8_t state) {
    return (uint8_t)(state + CODE_NO_STATE + 1);
}

struct remote_state {
    bool bloom;
    struct disseminator *self;
    const struct pairwise_layout *layout;
    uint64_t hash;
    struct bloom_line *known;
    struct bloom_line *states;
    uint8_t *entry; /* NULL if there is none */
};

static inline uint8_t *get_peer_table(struct disseminator *self,
                                      const struct pairwise_layout *layout) {
    return (uint8_t *)self + layout->table_offset;
}

static inline struct remote_state cache_get_entry(struct disseminator *self,
                                                  const struct pairwise_layout *layout,
                                                  struct ebb_contact aggregator) {
    struct remote_state remote = {.bloom = layout->bloom, .self = self, .layout = layout};
    if (layout->table_offset != 0) {
        remote.entry = aggregator.id != 0 ? &get_peer_table(self, layout)[aggregator.peer] : NULL;
    } else if (!layout->bloom) {
        struct contact_entry *entry = contacts_find(&self->exact, aggregator);
        remote.entry = entry != NULL ? &entry->value : NULL;
    }
    if (remote.bloom) {
        struct bloom_line *lines = (void *)self;
        remote.hash = hash_aggregator(self, aggregator);
        remote.known = &lines[get_known_line(&layout->disseminator, remote.hash)];
        remote.states = &lines[get_state_line(&layout->disseminator, remote.hash)];
    }
    return remote;
}

/* Prefetches the memory for `cache_is_known` (`needs_known`) and for state queries
 * (`needs_states`), apart from the peer table. */
static inline void cache_prefetch(const struct disseminator *self,
                                  const struct pairwise_layout *layout,
                                  struct ebb_contact aggregator, bool needs_known,
                                  bool needs_states) {
    if (!layout->bloom) {
        if (layout->table_offset == 0) {
            contacts_prefetch(&self->exact, aggregator.peer);
        }
        return;
    }
    const struct bloom_line *lines = (const void *)self;
    const uint64_t hash = hash_aggregator(self, aggregator);
    if (needs_known) {
        ebb_prefetch(&lines[get_known_line(&layout->disseminator, hash)]);
    }
    if (needs_states) {
        ebb_prefetch(&lines[get_state_line(&layout->disseminator, hash)]);
    }
}

static inline uint8_t get_code(const struct remote_state *remote) {
    return remote->entry != NULL ? *remote->entry & CODE_MASK : CODE_UNKNOWN;
}

/* `code` may include ENTRY_UNVERIFIED. */
static inline void set_code(const struct remote_state *remote, uint8_t code) {
    if (remote->entry != NULL) {
        *remote->entry = (*remote->entry & ENTRY_WAITING) | code;
    }
}

/* The paper's reasoning 1: has there been a session with this aggregator? */
static inline bool cache_is_known(const struct remote_state *remote) {
    if (get_code(remote) != CODE_UNKNOWN) {
        return true;
    }
    const bool is_known = remote->bloom && bloom_has_key(remote->known, remote->hash);
    if (is_known) {
        set_code(remote, CODE_NO_STATE);
    }
    return is_known;
}

/* Until a Bloom filter is first cleared, `was_known` makes the lookup unnecessary. */
static inline bool cache_confirm_known(const struct remote_state *remote, bool was_known) {
    return (was_known && remote->bloom && !remote->self->has_cleared_filters) ||
           cache_is_known(remote);
}

/* Requires an aggregator that is not known yet. */
static inline void cache_mark_known(struct remote_state *remote, uint32_t host_count,
                                    struct ebb_contact aggregator) {
    struct disseminator *self = remote->self;
    if (remote->bloom) {
        bloom_add_key(remote->known, remote->hash);
        self->known_count++;
    } else if (remote->entry == NULL) {
        contacts_put(&self->exact, host_count, aggregator, CODE_UNKNOWN);
        remote->entry = &contacts_find_slot(&self->exact, aggregator.peer)->value;
    }
    set_code(remote, CODE_NO_STATE);
}

/* The paper's reasoning 2: does the aggregator store `state`? This function and those below
 * require a known aggregator. */
static inline bool cache_has_state(const struct remote_state *remote, uint8_t state) {
    return remote->bloom ? counting_has_pair(remote->states, remote->hash, state)
                         : get_code(remote) == encode_state(state);
}

static inline uint32_t cache_get_states(const struct remote_state *remote, uint8_t count) {
    if (!remote->bloom) {
        return (uint32_t)(UINT64_C(1) << get_code(remote) >> encode_state(0));
    }
    uint32_t states = 0;
    for (uint8_t state = 0; state < count; state++) {
        states |= (uint32_t)counting_has_pair(remote->states, remote->hash, state) << state;
    }
    return states;
}

/* Requires Bloom memory and a peer table. */
static inline bool is_line_reliable(const struct remote_state *remote) {
    const size_t line =
        bloom_get_line_index(remote->hash, remote->layout->disseminator.state_lines);
    const uint8_t *bitmap = (const uint8_t *)remote->self + remote->layout->unreliable_lines_offset;
    return !remote->self->has_unreliable_lines || (bitmap[line / 8] >> line % 8 & 1) == 0;
}

/* After a positive lookup of `state`: lets the peer table answer the next one, if it can. */
static inline void cache_verify_state(const struct remote_state *remote, uint8_t state) {
    if (remote->bloom && get_code(remote) == encode_state(state) && is_line_reliable(remote)) {
        set_code(remote, encode_state(state));
    }
}

static inline void cache_add_state(const struct remote_state *remote, uint8_t state) {
    if (!remote->bloom) {
        set_code(remote, encode_state(state));
    } else if (!cache_has_state(remote, state)) {
        counting_update_pair(remote->states, remote->hash, state, 1);
        if (get_code(remote) != CODE_UNKNOWN) {
            set_code(remote,
                     encode_state(state) | (is_line_reliable(remote) ? 0 : ENTRY_UNVERIFIED));
        }
    }
}

/* Marks the counting filter's line for `hash`. The table does not say which entries belong to that
 * line, so all become unverified. */
void ebb_cache_mark_unreliable(struct disseminator *self, const struct pairwise_layout *layout,
                               uint64_t hash);

/* Requires `cache_has_state(remote, state)`. */
static inline void cache_remove_state(const struct remote_state *remote, uint8_t state) {
    if (!remote->bloom) {
        set_code(remote, CODE_NO_STATE);
        return;
    }
    counting_update_pair(remote->states, remote->hash, state, -1);
    if (get_code(remote) == encode_state(state)) {
        set_code(remote, CODE_NO_STATE);
    } else if (remote->layout->table_offset != 0 && is_line_reliable(remote)) {
        ebb_cache_mark_unreliable(remote->self, remote->layout, remote->hash);
    }
}

/* Forgets which states the aggregators store and, unless `keeps_known`, which are known. The latter
 * requires Bloom memory. */
void ebb_cache_clear(struct disseminator *self, const struct pairwise_layout *layout,
                     bool keeps_known);

#endif
