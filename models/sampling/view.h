/* A view and its exchange, after Jelasity et al., "Gossip-based peer sampling", figure 1. */
#ifndef EBB_SAMPLING_VIEW_H
#define EBB_SAMPLING_VIEW_H

#include <ebbsim/memory.h>
#include <ebbsim/sampling.h>

constexpr uint32_t EBB_VIEW_BLOCK = 8;

struct ebb_view_parameters {
    uint32_t capacity;
    uint32_t stride; /* a multiple of EBB_VIEW_BLOCK above `capacity`; the last slot is scratch */
    uint32_t heal;
    uint32_t swap;
};

/* Descriptors as three consecutive arrays of `stride` words: peers, fields and ages. */
struct ebb_descriptors {
    uint32_t *words;
    uint32_t stride;
    uint32_t count;
};

struct ebb_descriptor_block {
    uint32_t peers[EBB_VIEW_BLOCK];
    uint32_t fields[EBB_VIEW_BLOCK];
    uint32_t ages[EBB_VIEW_BLOCK];
};

/* A request or a reply: `count` descriptors of the sender's view, and its own, whose age is 0. */
struct ebb_view_message {
    uint32_t count;
    uint32_t sender;
    uint32_t field;
    struct ebb_descriptor_block blocks[];
};

/* The slots whose descriptors were sent, in random order. The array is padded to a multiple of
 * EBB_VIEW_BLOCK. */
struct ebb_exchange_buffer {
    uint16_t *slots;
    uint32_t count;
};

/* Returns the slot of the oldest descriptor. The view must not be empty. */
uint32_t ebb_view_find_oldest(const struct ebb_descriptors *view);

static inline uint32_t ebb_view_count_blocks(uint32_t count) {
    return (count + EBB_VIEW_BLOCK - 1) / EBB_VIEW_BLOCK;
}

/* Returns how many of a view's `count` descriptors are sent, excluding the sender's own. */
static inline uint32_t ebb_view_get_buffer_size(const struct ebb_view_parameters *parameters,
                                                uint32_t count) {
    return EBB_MIN(parameters->capacity / 2 - 1, count);
}

/* Writes a random sample of `message->count` descriptors, which must be the buffer size, to
 * `message`, and their slots to `slots`. It excludes the `heal` oldest. */
void ebb_view_fill_buffer(const struct ebb_view_parameters *parameters,
                          const struct ebb_descriptors *view, struct ebb_random *random,
                          struct ebb_view_message *message, uint16_t *slots);

/* Merges the message and trims the view to its capacity: first the oldest, then those in
 * `buffer`, then at random. Increments all ages. Dropped slots are also removed from `pending`,
 * the buffer of an unanswered request, which may be empty. */
void ebb_view_merge(const struct ebb_view_parameters *parameters, struct ebb_descriptors *view,
                    uint32_t self, const struct ebb_view_message *message,
                    struct ebb_exchange_buffer buffer, struct ebb_exchange_buffer *pending,
                    struct ebb_random *random);

void ebb_view_increment_ages(const struct ebb_descriptors *view);

#endif
