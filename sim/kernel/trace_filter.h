/* The filter of --trace. */
#ifndef EBB_KERNEL_TRACE_FILTER_H
#define EBB_KERNEL_TRACE_FILTER_H

#include "kernel/kernel.h"

#include <ebbsim/keys.h>

enum ebb_trace_event : uint8_t {
    EBB_TRACE_SEND,
    EBB_TRACE_DELIVER,
    EBB_TRACE_DROP,
    EBB_TRACE_TIMER,
    EBB_TRACE_HOST,
    EBB_TRACE_HANDOVER,
    EBB_TRACE_EVENT_COUNT,
};

extern const char *const ebb_trace_event_names[EBB_TRACE_EVENT_COUNT];

struct ebb_trace_filter;

/* Parses terms such as "node=3..7,event=drop". All node groups must have been added. */
[[nodiscard]] const struct ebb_trace_filter *
ebb_parse_trace_filter(const struct ebb_kernel *kernel, const char *terms, struct ebb_error *error);

bool ebb_matches_trace_event(const struct ebb_trace_filter *filter, enum ebb_trace_event event,
                             int64_t time);
bool ebb_matches_trace_node(const struct ebb_trace_filter *filter, uint32_t address);

/* A host matches if one of its nodes does, or if no term concerns nodes. */
bool ebb_matches_trace_host(const struct ebb_trace_filter *filter, uint32_t host);

#endif
