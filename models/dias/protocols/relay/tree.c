/* Parent selection, and the exchange of updates with the parent. */
#include "protocols/relay/tree.h"

#include "protocols/relay/update_log.h"

#include <string.h>

constexpr uint32_t INITIAL_MAX_MISSED_POLLS = 2; /* for a parent that has never answered */

static uint64_t get_rank(struct ebb_contact aggregator) {
    return ebb_mix((uint64_t)aggregator.id << 32 | aggregator.peer);
}

static struct ebb_contact get_own_contact(const struct ebb_node *node) {
    return (struct ebb_contact){node->index, ebb_dias_host(node)->aggregator_id};
}

static struct relay_aggregator *get_aggregator(const struct ebb_node *node) {
    return ebb_dias_host(node)->aggregator;
}

struct ebb_contact ebb_relay_sample_aggregator(struct ebb_node *node) {
    const struct ebb_view view = ebb_dias_view(node);
    const uint32_t first = ebb_random_below(node->random, view.count);
    for (uint32_t i = 0; i < view.count; i++) {
        const uint32_t slot = (first + i) % view.count;
        if (view.fields[slot] != 0) {
            return (struct ebb_contact){view.peers[slot], view.fields[slot]};
        }
    }
    return (struct ebb_contact){};
}

static void send_exchange(struct ebb_node *node, uint32_t peer, enum relay_kind kind,
                          const struct exchange *header, const struct update *updates) {
    const size_t size = header->count * sizeof *updates;
    struct exchange *exchange =
        ebb_compose(node, ebb_dias_address(node, peer), (uint8_t)kind, sizeof *header + size,
                    EXCHANGE_BYTES + header->count * get_relay_layout(node)->update_bytes);
    *exchange = *header;
    memcpy(exchange->updates, updates, size);
}

/* Updates are sent only after the parent's log has been read, so that none is redundant. */
static void poll_parent(struct ebb_node *node) {
    struct relay_aggregator *self = get_aggregator(node);
    struct update updates[MAX_BATCH_UPDATES];
    struct exchange poll = {.parent_id = self->parent.id,
                            .parent_generation = self->parent_generation,
                            .parent_cursor = self->parent_cursor,
                            .child_cursor = self->child_cursor};
    if (self->converged) {
        poll.count = ebb_update_log_read(node, &poll.child_cursor, true, updates);
        poll.has_more = poll.child_cursor != self->position;
    }
    send_exchange(node, self->parent.peer, RELAY_POLL, &poll, updates);
}

static void answer_poll(struct ebb_node *node, uint32_t child, const struct exchange *poll) {
    if (poll->parent_id != ebb_dias_host(node)->aggregator_id) {
        return;
    }
    struct update updates[MAX_BATCH_UPDATES];
    struct exchange batch = *poll;
    batch.next_parent_cursor = poll->parent_cursor;
    batch.count = ebb_update_log_read(node, &batch.next_parent_cursor, false, updates);
    const bool is_drained = batch.next_parent_cursor == get_aggregator(node)->position;
    ebb_update_log_merge(node, poll->updates, poll->count, false);
    if (is_drained) {
        /* Skip the entries that came from this poll. */
        batch.next_parent_cursor = get_aggregator(node)->position;
    }
    batch.has_more = poll->has_more || !is_drained;
    send_exchange(node, child, RELAY_BATCH, &batch, updates);
}

static void handle_batch(struct ebb_node *node, uint32_t peer, const struct exchange *batch) {
    struct relay_aggregator *self = get_aggregator(node);
    if (peer != self->parent.peer || batch->parent_id != self->parent.id ||
        batch->parent_generation != self->parent_generation) {
        /* A late batch from a previous parent: the timeout is below the round-trip time. */
        self->extra_missed_polls++;
        return;
    }
    self->unanswered = 0;
    self->has_parent_answered = true;
    ebb_update_log_merge(node, batch->updates, batch->count, true);
    /* Of several concurrent polls, only one that advances a cursor triggers the next. */
    const bool has_progress =
        batch->next_parent_cursor > self->parent_cursor || batch->child_cursor > self->child_cursor;
    self->parent_cursor = EBB_MAX(self->parent_cursor, batch->next_parent_cursor);
    self->child_cursor = EBB_MAX(self->child_cursor, batch->child_cursor);
    self->converged |= !batch->has_more;
    if (batch->has_more && has_progress) {
        poll_parent(node);
    }
}

/* Attaches to `parent` if this aggregator is a root and has a higher rank. */
static bool try_attach(struct ebb_node *node, struct ebb_contact parent) {
    struct relay_aggregator *self = get_aggregator(node);
    if (self->parent.id != 0 || parent.id == 0 || parent.peer == node->index ||
        get_rank(parent) >= get_rank(get_own_contact(node))) {
        return false;
    }
    *self = (struct relay_aggregator){.position = self->position,
                                      .entries = self->entries,
                                      .lease = self->lease,
                                      .parent = parent,
                                      .parent_generation = self->parent_generation + 1,
                                      .extra_missed_polls = self->extra_missed_polls,
                                      .unanswered = 1};
    ebb_update_log_forget_parent(node);
    poll_parent(node);
    return true;
}

/* A target of (own rank / `fanout`) gives each parent about `fanout` children, as in a d-ary
 * heap. */
static struct ebb_contact select_parent(struct ebb_node *node, struct ebb_contact previous_parent) {
    const struct ebb_view view = ebb_dias_view(node);
    const uint64_t own = get_rank(get_own_contact(node));
    const uint64_t target_rank = own / (uint64_t)get_relay_settings(node)->fanout;
    struct ebb_contact best = {};
    uint64_t min_distance = UINT64_MAX;
    for (uint32_t i = 0; i < view.count; i++) {
        const struct ebb_contact contact = {view.peers[i], view.fields[i]};
        const uint64_t rank = get_rank(contact);
        const uint64_t distance = EBB_MAX(rank, target_rank) - EBB_MIN(rank, target_rank);
        if (contact.id != 0 && rank < own && rank != get_rank(previous_parent) &&
            distance < min_distance) {
            best = contact;
            min_distance = distance;
        }
    }
    return best;
}

static void send_contact(struct ebb_node *node, uint32_t peer, enum relay_kind kind,
                         struct ebb_contact contact) {
    *(struct ebb_contact *)ebb_compose(node, ebb_dias_address(node, peer), (uint8_t)kind,
                                       sizeof contact, CONTACT_BYTES) = contact;
}

/* A root follows parent links from `other` until it reaches a lower rank, a root, or itself. */
static void seek_parent(struct ebb_node *node, struct ebb_contact other) {
    if (get_aggregator(node)->parent.id == 0 && other.id != 0 && other.peer != node->index &&
        !try_attach(node, other)) {
        send_contact(node, other.peer, RELAY_SEEK, get_own_contact(node));
    }
}

static void answer_seek(struct ebb_node *node, struct ebb_contact seeker) {
    const struct relay_aggregator *self = get_aggregator(node);
    const struct ebb_contact own = get_own_contact(node);
    if (get_rank(own) < get_rank(seeker)) {
        send_contact(node, seeker.peer, RELAY_REFERRAL, own);
    } else if (!try_attach(node, seeker) && self->has_parent_answered) {
        send_contact(node, seeker.peer, RELAY_REFERRAL, self->parent);
    }
}

void ebb_relay_maintain_parent(struct ebb_node *node) {
    struct relay_aggregator *self = get_aggregator(node);
    const struct ebb_contact parent = self->parent;
    const int64_t max_missed_polls =
        self->extra_missed_polls +
        (self->has_parent_answered ? get_relay_settings(node)->patience : INITIAL_MAX_MISSED_POLLS);
    if (parent.id != 0 && self->unanswered++ < max_missed_polls) {
        poll_parent(node);
        return;
    }
    self->parent.id = 0;
    self->has_parent_answered = false;
    if (!try_attach(node, select_parent(node, parent))) {
        seek_parent(node, ebb_relay_sample_aggregator(node));
    }
}

void ebb_relay_handle_tree_message(struct ebb_node *node, const struct ebb_message *message) {
    const uint32_t peer = ebb_index_of(message->from);
    if (message->kind == RELAY_POLL) {
        answer_poll(node, peer, message->data);
    } else if (message->kind == RELAY_BATCH) {
        handle_batch(node, peer, message->data);
    } else if (message->kind == RELAY_SEEK) {
        answer_seek(node, *(const struct ebb_contact *)message->data);
    } else {
        seek_parent(node, *(const struct ebb_contact *)message->data);
    }
}
