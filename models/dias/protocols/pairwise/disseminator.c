/* A disseminator invalidates an aggregator's cached state when it sends a report, and caches a
 * new one only from an answer that cannot be stale. After any lost or delayed message the
 * aggregator is therefore classified as outdated, and the next report lists all possible states
 * as candidates. */
#include "protocols/pairwise/disseminator.h"

#include "protocols/pairwise/queues.h"
#include "protocols/pairwise/remote_state_cache.h"

/* `state_values` has the values of the supplier's possible states. */
static inline void send_report(struct ebb_node *node, uint32_t peer, struct report report,
                               const double *state_values) {
    const size_t value_count =
        (report.selected != NO_STATE) + (size_t)__builtin_popcount(report.candidates);
    struct report_message *message =
        ebb_compose(node, ebb_dias_address(node, peer), PAIRWISE_REPORT,
                    sizeof *message + value_count * sizeof(double),
                    REPORT_BYTES + value_count * STATE_BYTES +
                        (report.selected == NO_STATE ? SUPPLIER_BYTES : 0));
    message->report = report;
    double *value = message->values;
    for (uint32_t states = report.candidates; states != 0; states &= states - 1) {
        *value++ = state_values[get_lowest_state(states)];
    }
    if (report.selected != NO_STATE) {
        *value = state_values[report.selected];
    }
}

/* Returns false, and sends nothing, if the aggregator became up to date while it was queued. */
static inline bool open_session(struct ebb_node *node, struct ebb_contact aggregator,
                                enum contact_class contact_class, const double *state_values) {
    const struct ebb_dias_host *host = ebb_dias_host(node);
    struct disseminator *self = ebb_dias_state(node);
    const struct remote_state remote = cache_get_entry(self, get_pairwise_layout(node), aggregator);
    struct report report = {.aggregator_id = aggregator.id,
                            .supplier = node->index,
                            .epoch = (uint16_t)host->epoch,
                            .selected = host->selected};
    const bool is_known = cache_confirm_known(&remote, contact_class == CONTACT_OUTDATED);
    if (is_known) {
        report.candidates = cache_get_states(&remote, host->states);
    }
    if (report.candidates >> host->selected & 1) {
        return false;
    }
    if (report.candidates == 0 && (is_known || self->has_cleared_filters)) {
        report.candidates = make_state_mask(host->states);
        report.complete = true;
    } else if (is_known && !has_multiple_states(report.candidates)) {
        /* With several candidates, removal is deferred until the answer identifies the one that
         * was not a false positive. */
        cache_remove_state(&remote, get_lowest_state(report.candidates));
    }
    send_report(node, aggregator.peer, report, state_values);
    return true;
}

static enum contact_class select_queue(struct ebb_node *node, uint32_t new_count,
                                       uint32_t outdated_count) {
    switch (ebb_dias_of(node)->sessions.priority) {
    case EBB_PRIORITY_EXPLOITATION:
        return new_count > 0 ? CONTACT_NEW : CONTACT_OUTDATED;
    case EBB_PRIORITY_UPDATE:
        return outdated_count > 0 ? CONTACT_OUTDATED : CONTACT_NEW;
    default:
        return ebb_random_below(node->random, new_count + outdated_count) < new_count
                   ? CONTACT_NEW
                   : CONTACT_OUTDATED;
    }
}

EBB_VECTORISED static void open_sessions(struct ebb_node *node) {
    const struct pairwise_layout *layout = get_pairwise_layout(node);
    struct disseminator *self = ebb_dias_state(node);

    double state_values[MAX_STATES];
    copy_own_states(node, state_values);
    uint32_t served[CONTACT_UP_TO_DATE] = {};
    int64_t session_budget = ebb_dias_of(node)->sessions.sessions;
    for (uint32_t remaining = self->waiting[CONTACT_NEW] + self->waiting[CONTACT_OUTDATED];
         remaining > 0 && session_budget > 0; remaining--) {
        const uint32_t new_count = self->waiting[CONTACT_NEW] - served[CONTACT_NEW];
        const enum contact_class contact_class =
            select_queue(node, new_count, remaining - new_count);
        session_budget -=
            open_session(node, get_queue(self, layout, contact_class)[served[contact_class]++],
                         contact_class, state_values);
    }
    ebb_queues_remove_served(self, layout, served);
}

/* The IDs of restarted aggregators cannot be removed from a Bloom filter, so filters that exceed
 * their capacity are cleared. From then on an unknown aggregator may store any state. */
static void clear_full_filters(struct disseminator *self, const struct pairwise_layout *layout) {
    if (self->known_count > layout->known_capacity) {
        ebb_cache_clear(self, layout, false);
        self->known_count = 0;
        self->has_cleared_filters = true;
    }
}

void ebb_disseminator_begin_epoch(struct ebb_node *node) {
    const struct ebb_dias_host *host = ebb_dias_host(node);
    struct disseminator *self = ebb_dias_state(node);
    ebb_queues_flush_pending(node);
    clear_full_filters(self, get_pairwise_layout(node));
    const bool must_restore =
        ebb_monitoring_begin_epoch(node, &self->monitoring, self->has_reported);
    if (must_restore) {
        /* Any aggregator may have rolled this supplier back. */
        ebb_cache_clear(self, get_pairwise_layout(node), true);
    }
    if (must_restore || host->changed) {
        self->min_valid_epoch = host->epoch;
    }
    self->rollbacks = 0;
    if (self->waiting[CONTACT_NEW] + self->waiting[CONTACT_OUTDATED] > 0) {
        self->has_reported = true;
        open_sessions(node);
    }
}

/* All failed suppliers share one budget of sessions per epoch. The first one served rotates. */
static void send_rollbacks(struct ebb_node *node, const struct ebb_contact *contacts,
                           size_t count) {
    struct disseminator *self = ebb_dias_state(node);
    const int64_t session_budget = ebb_dias_of(node)->sessions.sessions;
    const size_t supplier_count = self->monitoring.suppliers.count;
    const size_t rotation = (size_t)ebb_dias_host(node)->epoch;
    for (size_t offset = 0; offset < supplier_count; offset++) {
        const struct monitored_supplier *monitored =
            &self->monitoring.suppliers.items[(offset + rotation) % supplier_count];
        /* Index `count` is the local aggregator, which is never in the view. */
        for (size_t i = 0; monitored->has_failed && i <= count && self->rollbacks < session_budget;
             i++) {
            const struct ebb_contact contact =
                i < count ? contacts[i]
                          : (struct ebb_contact){node->index, ebb_dias_host(node)->aggregator_id};
            if (contact.id != 0 && contact.peer != monitored->supplier &&
                contacts_find(&monitored->rolled_back_at, contact) == NULL) {
                self->rollbacks++;
                send_report(node, contact.peer,
                            (struct report){.aggregator_id = contact.id,
                                            .supplier = monitored->supplier,
                                            .candidates = make_state_mask(monitored->states),
                                            .selected = NO_STATE,
                                            .complete = true},
                            monitored->values);
            }
        }
    }
}

EBB_VECTORISED void ebb_disseminator_discover(struct ebb_node *node) {
    const struct ebb_dias *dias = ebb_dias_of(node);
    const struct ebb_discovery *discovery = dias->sessions.discovery.methods;
    struct disseminator *self = ebb_dias_state(node);

    const struct ebb_view view = ebb_dias_view(node);
    self->view_peers = view.peers;
    self->view_fields = view.fields;
    self->view_count = view.count;
    struct ebb_contact contacts[EBB_MOST_CONTACTS];
    const size_t count = discovery->discover(
        node, dias->sessions.discovery.settings,
        (char *)self + get_pairwise_layout(node)->discovery_offset, view, contacts);
    uint32_t max_peer = 0;
#pragma omp simd reduction(max : max_peer)
    for (size_t i = 0; i < count; i++) {
        max_peer = EBB_MAX(max_peer, contacts[i].peer);
    }
    if (max_peer >= dias->hosts) {
        ebb_abort(node, "discovery %s returned peer %u; expected less than the host count (%u)",
                  dias->sessions.discovery.name, max_peer, dias->hosts);
        return;
    }
    ebb_queues_add_pending(node, contacts, count);
    if (dias->guardians > 0 && self->monitoring.has_failed_suppliers) {
        send_rollbacks(node, contacts, count);
    }
}

[[gnu::noinline]] static void record_rollback(struct ebb_node *node, const struct answer *answer,
                                              struct ebb_contact aggregator) {
    const struct disseminator *self = ebb_dias_state(node);
    struct monitored_supplier *monitored =
        ebb_monitoring_find_supplier(&self->monitoring, answer->supplier);
    if (monitored != NULL && monitored->has_failed && answer->successful) {
        contacts_put(&monitored->rolled_back_at, ebb_dias_of(node)->hosts, aggregator, 0);
    }
}

static void invalidate_states(const struct remote_state *remote, uint8_t count) {
    for (uint8_t state = 0; state < count; state++) {
        if (cache_has_state(remote, state)) {
            cache_remove_state(remote, state);
        }
    }
}

static inline void handle_answer(struct ebb_node *node,
                                 const struct pairwise_layout *restrict layout,
                                 const struct ebb_message *message) {
    const struct ebb_dias_host *host = ebb_dias_host(node);
    struct disseminator *self = ebb_dias_state(node);
    const struct answer *answer = message->data;
    const struct ebb_contact aggregator = {ebb_index_of(message->from), answer->aggregator_id};
    if (answer->selected == NO_STATE) {
        record_rollback(node, answer, aggregator);
        return;
    }
    const uint16_t age = (uint16_t)(host->epoch - answer->epoch);
    if (age > 1) {
        self->monitoring.max_round_trip = EBB_MAX(self->monitoring.max_round_trip, age);
    }
    struct remote_state remote = cache_get_entry(self, layout, aggregator);
    if (!cache_confirm_known(&remote, answer->was_known)) {
        cache_mark_known(&remote, ebb_dias_of(node)->hosts, aggregator);
    }
    if (!answer->successful) {
        invalidate_states(&remote, host->states);
        return;
    }
    if (answer->selected != host->selected) {
        /* The answered report may have arrived after a newer one that is still unanswered. */
        invalidate_states(&remote, host->states);
        self->min_valid_epoch = host->epoch + 1;
        return;
    }
    if (answer->ambiguous && answer->previous != NO_STATE &&
        cache_has_state(&remote, answer->previous)) {
        cache_remove_state(&remote, answer->previous);
    }
    if (host->epoch - age >= self->min_valid_epoch) {
        cache_add_state(&remote, answer->selected);
    }
}

EBB_VECTORISED void ebb_disseminator_receive(struct ebb_node *node,
                                             const struct ebb_message *message) {
    if (((const struct disseminator *)ebb_dias_state(node))->pending_count > 0) {
        ebb_queues_flush_pending(node);
    }
    const struct pairwise_layout *layout = get_pairwise_layout(node);
    SPECIALISE_FOR_MEMORY(layout, handle_answer(node, layout, message));
}
