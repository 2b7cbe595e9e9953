/* The queues of aggregators that wait for a session. An epoch's contacts are classified in one
 * batch, which gives the same queues as classifying each view on arrival but loads the filters
 * into the CPU cache only once. */
#include "protocols/pairwise/queues.h"

#include "protocols/pairwise/remote_state_cache.h"

#include <string.h>

constexpr size_t BATCH_SIZE = 64; /* the bits of a mask */

/* Beyond the free slots of a queue, for contacts that turn out to be up to date or waiting. */
constexpr size_t SPARE_LOOKUPS = 3;

static uint32_t *get_waiting_set(struct disseminator *self, const struct pairwise_layout *layout) {
    return (void *)((char *)self + layout->waiting_set_offset);
}

/* Returns false if the peer is waiting already. */
static inline bool mark_waiting(struct disseminator *self, const struct pairwise_layout *layout,
                                uint32_t peer) {
    if (layout->table_offset != 0) {
        uint8_t *entry = &get_peer_table(self, layout)[peer];
        const bool is_absent = (*entry & ENTRY_WAITING) == 0;
        *entry |= ENTRY_WAITING;
        return is_absent;
    }
    uint32_t *set = get_waiting_set(self, layout);
    const uint32_t mask = layout->waiting_set_capacity - 1;
    uint32_t slot = peer * UINT32_C(0x9e3779b1) >> 12 & mask;
    while (set[slot] != 0 && set[slot] != peer + 1) {
        slot = (slot + 1) & mask;
    }
    const bool is_absent = set[slot] == 0;
    set[slot] = peer + 1;
    return is_absent;
}

static struct ebb_contact *get_pending_contacts(struct disseminator *self,
                                                const struct pairwise_layout *layout) {
    return (void *)((char *)self + layout->pending_offset);
}

/* A queue that is being filled. */
struct queue_cursor {
    struct ebb_contact *next;
    const struct ebb_contact *end;
};

struct classifier {
    struct disseminator *self;
    const struct pairwise_layout *layout;
    uint8_t state;
    struct queue_cursor new_queue;
    struct queue_cursor outdated_queue;
};

static inline bool is_queue_full(struct queue_cursor queue) {
    return queue.next == queue.end;
}

/* `count` is from 1 to 64. */
static inline uint64_t get_low_bits(size_t count) {
    return UINT64_MAX >> (64 - count);
}

/* Returns a bit for each of the 64 bytes, which is set if `byte & mask` is `value`. */
static inline uint64_t match_bytes(const uint8_t bytes[static 64], uint8_t mask, uint8_t value) {
    uint8_t matches[64];
    for (size_t i = 0; i < 64; i++) {
        matches[i] = (bytes[i] & mask) == value;
    }
    uint64_t bits = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < 64; i += 8) {
        uint64_t word = 0;
        memcpy(&word, &matches[i], sizeof word);
        bits |= word * UINT64_C(0x0102040810204080) >> 56 << i; /* gathers bit 0 of each byte */
    }
    return bits;
}

/* The contacts of a batch that may need a session, with a bit for each. */
struct contact_masks {
    uint64_t known; /* by `cache_is_known` */
    uint64_t unknown;
    /* A peer may occur with two IDs. It is enqueued only once, so the order of the classes matters.
     */
    bool needs_order;
};

/* Leaves out the contacts that the peer table shows to be up to date. Those that it does not know
 * may still be in a Bloom filter. */
static inline struct contact_masks classify_by_table(const struct classifier *classifier,
                                                     const struct ebb_contact *contacts,
                                                     size_t count) {
    const uint8_t *table = get_peer_table(classifier->self, classifier->layout);
    uint8_t entries[BATCH_SIZE] = {};
    uint32_t min_id = UINT32_MAX;
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        entries[i] = table[contacts[i].peer];
        min_id = EBB_MIN(min_id, contacts[i].id);
    }
    for (size_t i = 0; min_id == 0 && i < count; i++) {
        entries[i] = contacts[i].id != 0 ? entries[i] : CODE_UNKNOWN;
    }
    const uint64_t unknown = match_bytes(entries, CODE_MASK, CODE_UNKNOWN);
    const uint64_t up_to_date = match_bytes(entries, UINT8_MAX, encode_state(classifier->state));
    return (struct contact_masks){~(unknown | up_to_date), unknown & get_low_bits(count),
                                  min_id == 0};
}

/* Moves the contacts that the filter or hash table has from `unknown` to `known`. */
static inline void look_up_unknown(const struct classifier *classifier,
                                   const struct ebb_contact *contacts,
                                   struct contact_masks *masks) {
    uint64_t found = 0;
    for (uint64_t rest = masks->unknown; rest != 0; rest &= rest - 1) {
        cache_prefetch(classifier->self, classifier->layout, contacts[__builtin_ctzll(rest)], true,
                       false);
    }
    for (uint64_t rest = masks->unknown; rest != 0; rest &= rest - 1) {
        const struct remote_state remote =
            cache_get_entry(classifier->self, classifier->layout, contacts[__builtin_ctzll(rest)]);
        found |= (uint64_t)cache_is_known(&remote) << __builtin_ctzll(rest);
    }
    masks->known |= found;
    masks->unknown &= ~found;
}

/* Returns those of the `known` contacts that do not have the selected state. The counting filter is
 * much larger than the cache, so it looks up only as many as the queue may need, and removes them
 * from `*known`. */
static inline uint64_t find_outdated(const struct classifier *classifier,
                                     const struct ebb_contact *contacts, uint64_t *known) {
    struct disseminator *self = classifier->self;
    const struct pairwise_layout *layout = classifier->layout;
    uint64_t selected = *known;
    *known = 0;
    if (layout->bloom) {
        uint64_t rest = selected;
        for (size_t i = (size_t)(classifier->outdated_queue.end - classifier->outdated_queue.next) +
                        SPARE_LOOKUPS;
             i > 0 && rest != 0; i--, rest &= rest - 1) {
            cache_prefetch(self, layout, contacts[__builtin_ctzll(rest)], false, true);
        }
        selected &= ~rest;
        *known = rest;
    } else if (layout->table_offset != 0) {
        return selected; /* one that is up to date but waiting is not enqueued anyway */
    }
    uint64_t outdated = selected;
    for (; selected != 0; selected &= selected - 1) {
        const struct remote_state remote =
            cache_get_entry(self, layout, contacts[__builtin_ctzll(selected)]);
        if (cache_has_state(&remote, classifier->state)) {
            cache_verify_state(&remote, classifier->state);
            outdated &= ~(selected & -selected);
        }
    }
    return outdated;
}

static inline void enqueue_masked(const struct classifier *classifier, struct queue_cursor *queue,
                                  const struct ebb_contact *contacts, uint64_t mask) {
    for (; mask != 0 && !is_queue_full(*queue); mask &= mask - 1) {
        const struct ebb_contact contact = contacts[__builtin_ctzll(mask)];
        if (mark_waiting(classifier->self, classifier->layout, contact.peer)) {
            *queue->next++ = contact;
        }
    }
}

/* Enqueues up to BATCH_SIZE `contacts` in order. */
static inline void enqueue_batch(struct classifier *classifier, const struct ebb_contact *contacts,
                                 size_t count) {
    const struct pairwise_layout *layout = classifier->layout;
    struct contact_masks masks = {.unknown = get_low_bits(count), .needs_order = true};
    if (layout->table_offset != 0) {
        masks = classify_by_table(classifier, contacts, count);
    }
    if (layout->bloom || layout->table_offset == 0) {
        look_up_unknown(classifier, contacts, &masks);
    }
    while (masks.known != 0 && !is_queue_full(classifier->outdated_queue)) {
        for (uint64_t outdated = find_outdated(classifier, contacts, &masks.known);
             outdated != 0;) {
            const uint64_t earlier_new =
                masks.needs_order ? masks.unknown & (outdated ^ (outdated - 1)) : 0;
            enqueue_masked(classifier, &classifier->new_queue, contacts, earlier_new);
            masks.unknown &= ~earlier_new;
            const uint64_t next = masks.needs_order ? outdated & -outdated : outdated;
            enqueue_masked(classifier, &classifier->outdated_queue, contacts, next);
            outdated &= ~next;
        }
    }
    enqueue_masked(classifier, &classifier->new_queue, contacts, masks.unknown);
}

static inline struct queue_cursor get_queue_cursor(struct disseminator *self,
                                                   const struct pairwise_layout *layout,
                                                   enum contact_class contact_class) {
    struct ebb_contact *queue = get_queue(self, layout, contact_class);
    return (struct queue_cursor){queue + self->waiting[contact_class],
                                 queue + layout->queue_capacity};
}

static inline void classify_contacts(struct disseminator *self,
                                     const struct pairwise_layout *layout,
                                     const struct ebb_contact *contacts, size_t count) {
    struct classifier classifier = {self, layout, self->pending_state,
                                    get_queue_cursor(self, layout, CONTACT_NEW),
                                    get_queue_cursor(self, layout, CONTACT_OUTDATED)};
    for (size_t first = 0; first < count && !(is_queue_full(classifier.new_queue) &&
                                              is_queue_full(classifier.outdated_queue));
         first += BATCH_SIZE) {
        enqueue_batch(&classifier, contacts + first, EBB_MIN(BATCH_SIZE, count - first));
    }
    self->waiting[CONTACT_NEW] =
        (uint32_t)(classifier.new_queue.next - get_queue(self, layout, CONTACT_NEW));
    self->waiting[CONTACT_OUTDATED] =
        (uint32_t)(classifier.outdated_queue.next - get_queue(self, layout, CONTACT_OUTDATED));
}

EBB_VECTORISED static void enqueue_contacts(struct ebb_node *node,
                                            const struct ebb_contact *contacts, size_t count) {
    const struct pairwise_layout layout = *get_pairwise_layout(node);
    SPECIALISE_FOR_MEMORY(&layout,
                          classify_contacts(ebb_dias_state(node), &layout, contacts, count));
}

static void prefetch_range(const void *start, size_t size) {
    for (size_t offset = 0; offset < size + 63; offset += 64) {
        ebb_prefetch((const char *)start + offset);
    }
}

void ebb_queues_prefetch_round(const struct ebb_dias *dias, const struct ebb_dias_host *host) {
    const struct pairwise_layout *layout = dias->shared;
    const struct disseminator *self = (const void *)(host + 1);
    if (self->view_count > 0) {
        prefetch_range(self->view_peers, self->view_count * sizeof(uint32_t));
        prefetch_range(self->view_fields, self->view_count * sizeof(uint32_t));
        prefetch_range((const char *)self + layout->pending_offset +
                           self->pending_count * sizeof(struct ebb_contact),
                       self->view_count * sizeof(struct ebb_contact));
    }
}

void ebb_queues_prefetch_epoch(const struct ebb_dias *dias, const struct ebb_dias_host *host) {
    const struct pairwise_layout *layout = dias->shared;
    const struct disseminator *self = (const void *)(host + 1);
    prefetch_range(self, layout->pending_offset + self->pending_count * sizeof(struct ebb_contact));
    if (layout->table_size < 64 * (size_t)self->pending_count) { /* most of its lines are needed */
        prefetch_range((const char *)self + layout->table_offset, layout->table_size);
    }
}

void ebb_queues_flush_pending(struct ebb_node *node) {
    struct disseminator *self = ebb_dias_state(node);
    if (self->pending_count > 0) {
        enqueue_contacts(node, get_pending_contacts(self, get_pairwise_layout(node)),
                         self->pending_count);
        self->pending_count = 0;
    }
}

void ebb_queues_add_pending(struct ebb_node *node, const struct ebb_contact *contacts,
                            size_t count) {
    const struct pairwise_layout *layout = get_pairwise_layout(node);
    struct disseminator *self = ebb_dias_state(node);
    self->pending_state = ebb_dias_host(node)->selected;
    if (self->pending_count + count > layout->pending_capacity) {
        ebb_queues_flush_pending(node);
        enqueue_contacts(node, contacts, count);
        return;
    }
    memcpy(get_pending_contacts(self, layout) + self->pending_count, contacts,
           count * sizeof *contacts);
    self->pending_count += (uint32_t)count;
}

void ebb_queues_remove_served(struct disseminator *self, const struct pairwise_layout *layout,
                              const uint32_t served[CONTACT_UP_TO_DATE]) {
    memset(get_waiting_set(self, layout), 0, layout->waiting_set_capacity * sizeof(uint32_t));
    uint8_t *table = layout->table_offset != 0 ? get_peer_table(self, layout) : NULL;
    for (enum contact_class contact_class = CONTACT_NEW; contact_class < CONTACT_UP_TO_DATE;
         contact_class++) {
        struct ebb_contact *queue = get_queue(self, layout, contact_class);
        const uint32_t served_count = served[contact_class];
        const uint32_t remaining_count = self->waiting[contact_class] -= served_count;
        for (size_t i = 0; table != NULL && i < served_count; i++) {
            table[queue[i].peer] &= (uint8_t)~ENTRY_WAITING;
        }
        memmove(queue, queue + served_count, remaining_count * sizeof *queue);
        for (size_t i = 0; table == NULL && i < remaining_count; i++) {
            mark_waiting(self, layout, queue[i].peer);
        }
    }
}
