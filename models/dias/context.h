/* Inputs that are independent of the protocol: each supplier's readings and each consumer's
 * transitions. A node reads only its own host's entries, and only up to its current epoch. */
#ifndef EBB_DIAS_CONTEXT_H
#define EBB_DIAS_CONTEXT_H

#include "settings.h"

#include <ebbsim/text.h>

struct dias_context {
    struct ebb_dias dias; /* must be first: protocols cast `node->shared` to it */
    const struct dias_settings *settings;
    const struct ebb_protocol *protocol;
    struct ebb_protocol_plan plan;
    struct readings readings;
    struct states states;
    struct ebb_demand_plan demand;
    const struct ebb_demand_turns *transitions; /* by node index */
    EBB_VECTOR(uint32_t) consumer_hosts; /* indices of the nodes whose consumer is ever online */
    struct epoch_window window;          /* with the defaults applied */
    ebb_names protocol_metric_names;
    struct ebb_tier tier;
    struct ebb_group nodes;
};

static inline uint32_t get_reading_index(const struct dias_context *context, int64_t epoch) {
    const int64_t reading =
        (epoch - context->settings->start) / context->settings->data.epochs_per_reading;
    return (uint32_t)EBB_MIN(EBB_MAX(reading, 0), context->readings.length - 1);
}

static inline double get_raw_reading(const struct dias_context *context, uint32_t reading,
                                     uint32_t supplier) {
    return context->readings.values[(size_t)supplier * context->readings.length + reading];
}

static inline bool is_quantised(const struct dias_context *context) {
    return context->settings->data.states != NO_QUANTISATION;
}

/* Returns the index among the supplier's possible states. */
static inline uint32_t get_selected_state(const struct dias_context *context, uint32_t reading,
                                          uint32_t supplier) {
    return is_quantised(context)
               ? context->states.selected[(size_t)reading * context->dias.hosts + supplier]
               : reading;
}

static inline uint32_t get_state_id(const struct dias_context *context, uint32_t reading,
                                    uint32_t supplier) {
    return ebb_state_id(&context->dias.catalogue, supplier,
                        get_selected_state(context, reading, supplier));
}

/* Returns the first epoch after the last reading. */
static inline int64_t get_readings_end_epoch(const struct dias_context *context) {
    return context->settings->start +
           context->readings.length * context->settings->data.epochs_per_reading;
}

static inline size_t round_up_to_cache_line(size_t bytes) {
    return (bytes + 63) / 64 * 64;
}

#endif
