#include "protocols/pairwise/aggregator.h"

constexpr uint32_t MAX_REORDER_EPOCHS = 256; /* needed because 16-bit epochs wrap */

/* An aggregator's memory of one supplier. Exact memory uses only `holdings`. */
struct supplier_record {
    const struct ebb_catalogue *state_table;
    struct ebb_holdings *holdings;
    uint32_t supplier;
    bool bloom;
    uint64_t hash;
    struct bloom_line *known;
    struct bloom_line *states;
};

static inline bool stores_state(const struct supplier_record *record, uint8_t state) {
    const uint32_t id = ebb_state_id(record->state_table, record->supplier, state);
    return ebb_holds(record->holdings, id);
}

/* The paper's reasoning 1. With exact memory, a supplier is known only while one of its states
 * is stored. */
static inline bool is_known_supplier(const struct supplier_record *record) {
    return record->bloom
               ? bloom_has_key(record->known, record->hash)
               : ebb_holds_supplier(record->holdings, record->state_table, record->supplier);
}

/* The paper's reasoning 2. Returns the subset of `candidates` that the memory reports as stored. */
static inline uint32_t confirm_candidates(const struct supplier_record *record,
                                          uint32_t candidates) {
    uint32_t confirmed = 0;
    for (; candidates != 0; candidates &= candidates - 1) {
        const uint8_t state = get_lowest_state(candidates);
        const bool is_stored = record->bloom
                                   ? counting_has_pair(record->states, record->hash, state)
                                   : stores_state(record, state);
        confirmed |= (uint32_t)is_stored << state;
    }
    return confirmed;
}

static inline void add_state(const struct supplier_record *record, uint8_t state, double value) {
    const struct ebb_catalogue *state_table = record->state_table;
    ebb_hold_terms(record->holdings, ebb_state_id(state_table, record->supplier, state),
                   ebb_make_terms(state_table, value));
    if (record->bloom) {
        counting_update_pair(record->states, record->hash, state, 1);
    }
}

static inline void remove_state(const struct supplier_record *record, uint8_t state, double value) {
    const struct ebb_catalogue *state_table = record->state_table;
    ebb_release_terms(record->holdings, ebb_state_id(state_table, record->supplier, state),
                      ebb_make_terms(state_table, value));
    if (record->bloom) {
        counting_update_pair(record->states, record->hash, state, -1);
    }
}

/* Sets `*previous` to the supplier's stored state, or NO_STATE. Returns false if it is
 * ambiguous. */
static inline bool find_previous_state(const struct supplier_record *record,
                                       const struct report *report, uint8_t *previous) {
    const uint32_t confirmed = confirm_candidates(record, report->candidates);
    if (confirmed != 0 && !has_multiple_states(confirmed) &&
        stores_state(record, get_lowest_state(confirmed))) {
        *previous = get_lowest_state(confirmed);
        return true;
    }
    /* A state that is not in `holdings` is a false positive and must not be removed. Filters
     * have no false negatives, so the supplier is absent if it is unknown or if none of its
     * possible states is stored. */
    *previous = NO_STATE;
    return (report->complete && !has_multiple_states(confirmed)) || !is_known_supplier(record);
}

/* Returns the value that follows those of the candidates in `preceding_states`. */
static inline double get_value_after(const struct report_message *message,
                                     uint32_t preceding_states) {
    return message->values[__builtin_popcount(message->report.candidates & preceding_states)];
}

static inline enum ebb_session_outcome apply_report(const struct supplier_record *record,
                                                    const struct report_message *message,
                                                    uint8_t *previous) {
    const struct report *report = &message->report;
    if (!find_previous_state(record, report, previous)) {
        return EBB_SESSION_UNSUCCESSFUL;
    }
    if (*previous == report->selected) {
        return EBB_SESSION_DUPLICATE;
    }
    if (*previous != NO_STATE) {
        remove_state(record, *previous, get_value_after(message, make_state_mask(*previous)));
    } else if (record->bloom) {
        bloom_add_key(record->known, record->hash);
    }
    if (report->selected == NO_STATE) {
        return EBB_SESSION_ROLLBACK;
    }
    add_state(record, report->selected, get_value_after(message, UINT32_MAX));
    return *previous == NO_STATE ? EBB_SESSION_FIRST : EBB_SESSION_REPLACE;
}

static inline struct supplier_record get_record(const struct ebb_dias *dias,
                                                const struct ebb_dias_host *host, uint32_t supplier,
                                                bool has_filters) {
    const struct pairwise_layout *layout = dias->shared;
    void *aggregator = host->aggregator;
    struct supplier_record record = {.state_table = &dias->catalogue,
                                     .holdings = aggregator,
                                     .supplier = supplier,
                                     .bloom = has_filters};
    if (record.bloom) {
        struct bloom_line *lines = aggregator;
        record.hash = hash_supplier((const struct disseminator *)(host + 1), supplier);
        record.known = &lines[get_known_line(&layout->aggregator, record.hash)];
        record.states = &lines[get_state_line(&layout->aggregator, record.hash)];
    }
    return record;
}

static inline void prefetch_state(const struct supplier_record *record, uint8_t state) {
    const uint32_t id = ebb_state_id(record->state_table, record->supplier, state);
    ebb_prefetch(&record->holdings->bits[id / 64]);
}

void ebb_aggregator_prefetch(const struct ebb_dias *dias, const struct ebb_dias_host *host,
                             const struct report *report) {
    if (host->aggregator_id == 0 || report->selected == NO_STATE) {
        return;
    }
    const struct supplier_record record = get_record(
        dias, host, report->supplier, ((const struct pairwise_layout *)dias->shared)->bloom);
    ebb_prefetch(record.holdings);
    ebb_prefetch(host->outcomes);
    if (record.bloom) {
        ebb_prefetch(record.states);
    }
    if (dias->lossy) {
        contacts_prefetch(&((const struct disseminator *)(host + 1))->complete_report_epochs,
                          report->supplier);
    }
    prefetch_state(&record, report->selected);
    if (report->candidates != 0) {
        prefetch_state(&record, get_lowest_state(report->candidates));
    } else if (record.bloom) {
        ebb_prefetch(record.known);
    } else {
        for (uint32_t state = 0; state < dias->catalogue.states; state++) {
            prefetch_state(&record, (uint8_t)state);
        }
    }
}

/* A reordered report could overwrite a newer one, which the disseminator detects only if the
 * answer arrives. Every report after an unanswered one is `complete`, so it suffices to record
 * the epoch of each supplier's last complete report. The table's `id` field stores that epoch +
 * 1. */
[[gnu::noinline]] static bool is_stale_report(struct ebb_node *node, const struct report *report) {
    struct contact_table *complete_report_epochs =
        &((struct disseminator *)ebb_dias_state(node))->complete_report_epochs;
    const uint32_t last = complete_report_epochs->count > 0
                              ? contacts_find_slot(complete_report_epochs, report->supplier)->id
                              : 0;
    const uint16_t epoch_lag = (uint16_t)(last - 1 - report->epoch);
    if (last != 0 && epoch_lag > 0 && epoch_lag <= MAX_REORDER_EPOCHS) {
        return true;
    }
    if (report->complete) {
        contacts_put(complete_report_epochs, ebb_dias_of(node)->hosts,
                     (struct ebb_contact){report->supplier, report->epoch + 1U}, 0);
    }
    return false;
}

static inline void answer_report(struct ebb_node *node, const struct ebb_message *message,
                                 bool has_filters) {
    const struct ebb_dias_host *host = ebb_dias_host(node);
    const struct report *report = message->data;
    if (host->aggregator_id == 0 || report->supplier == node->index ||
        (report->aggregator_id != host->aggregator_id && report->aggregator_id != 0)) {
        return;
    }
    const struct supplier_record record =
        get_record(ebb_dias_of(node), host, report->supplier, has_filters);
    uint8_t previous = NO_STATE;
    const bool is_stale =
        ebb_dias_of(node)->lossy && report->selected != NO_STATE && is_stale_report(node, report);
    const enum ebb_session_outcome outcome =
        is_stale ? EBB_SESSION_UNSUCCESSFUL : apply_report(&record, message->data, &previous);
    host->outcomes[outcome]++;
    const size_t bytes = ANSWER_BYTES + (report->selected == NO_STATE ? SUPPLIER_BYTES : 0);
    struct answer *answer =
        ebb_compose(node, message->from, PAIRWISE_ANSWER, sizeof *answer, bytes);
    *answer =
        (struct answer){.aggregator_id = host->aggregator_id,
                        .supplier = report->supplier,
                        .epoch = report->epoch,
                        .selected = report->selected,
                        .previous = previous,
                        .successful = outcome != EBB_SESSION_UNSUCCESSFUL,
                        .was_known = report->candidates != 0,
                        .ambiguous = has_multiple_states(report->candidates) && !report->complete};
}

EBB_VECTORISED void ebb_aggregator_receive(struct ebb_node *node,
                                           const struct ebb_message *message) {
    if (get_pairwise_layout(node)->bloom) {
        answer_report(node, message, true);
    } else {
        answer_report(node, message, false);
    }
}

void ebb_aggregator_update_own_state(struct ebb_node *node) {
    const struct ebb_dias_host *host = ebb_dias_host(node);
    struct disseminator *self = ebb_dias_state(node);
    const bool is_counted = self->own_id == host->aggregator_id;
    if (host->aggregator_id == 0 || (is_counted && self->own_state == host->selected)) {
        return;
    }
    const struct supplier_record record =
        get_record(ebb_dias_of(node), host, node->index, get_pairwise_layout(node)->bloom);
    if (is_counted) {
        remove_state(&record, self->own_state, self->own_value);
    }
    add_state(&record, host->selected, host->value);
    self->own_value = host->value;
    self->own_state = host->selected;
    self->own_id = host->aggregator_id;
}
