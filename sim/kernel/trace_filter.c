#include "kernel/trace_filter.h"

#include <ebbsim/text.h>

#include <string.h>

enum field {
    FIELD_NODE,
    FIELD_HOST,
    FIELD_MODEL,
    FIELD_ROLE,
    FIELD_EVENT,
    FIELD_TIME,
    FIELD_COUNT,
};

const char *const ebb_trace_event_names[] = {"send",  "deliver", "drop",
                                             "timer", "host",    "handover"};
static const char *const field_names[] = {"node", "host", "model", "role", "event", "time"};

/* A conjunction over the fields that have terms, each a disjunction of its ranges. */
struct ebb_trace_filter {
    const struct ebb_kernel *kernel;
    EBB_VECTOR(struct ebb_interval) ranges[FIELD_COUNT];
};

[[nodiscard]] static bool add_range(struct ebb_trace_filter *filter, enum field field, char *low,
                                    struct ebb_error *error) {
    char *dots = strstr(low, "..");
    const char *high = dots != NULL ? dots + 2 : low;
    if (dots != NULL) {
        *dots = '\0';
    }
    const enum ebb_type type = field == FIELD_TIME ? EBB_DURATION : EBB_NUMBER;
    struct ebb_interval range = {0, INFINITY};
    if ((*low != '\0' && !ebb_parse_quantity(low, type, &range.low, error)) ||
        (*high != '\0' && !ebb_parse_quantity(high, type, &range.high, error))) {
        return ebb_within(error, "%s: ", field_names[field]);
    }
    EBB_PUSH(filter->kernel->arena, filter->ranges[field], range);
    return range.low <= range.high ||
           ebb_bad_input(error, "%s: the range ends before it starts", field_names[field]);
}

static void add_index(struct ebb_trace_filter *filter, enum field field, size_t index) {
    EBB_PUSH(filter->kernel->arena, filter->ranges[field],
             (struct ebb_interval){(double)index, (double)index});
}

/* Adds the index of every event type or node group with that name. */
[[nodiscard]] static bool add_name(struct ebb_trace_filter *filter, enum field field,
                                   const char *name, struct ebb_error *error) {
    const struct ebb_kernel *kernel = filter->kernel;
    const size_t initial_count = filter->ranges[field].count;
    const size_t count = field == FIELD_EVENT ? EBB_TRACE_EVENT_COUNT : kernel->group_count;
    struct ebb_nearest nearest = {.wanted = name};
    for (size_t i = 0; i < count; i++) {
        const char *candidate = field == FIELD_EVENT  ? ebb_trace_event_names[i]
                                : field == FIELD_ROLE ? kernel->groups[i].role.name
                                                      : kernel->groups[i].owner->name;
        ebb_nearest_offer(&nearest, candidate);
        if (strcmp(candidate, name) == 0) {
            add_index(filter, field, i);
        }
    }
    return filter->ranges[field].count > initial_count ||
           ebb_bad_input(error, "the run has no %s '%s'%s", field_names[field], name,
                         ebb_did_you_mean(&nearest).text);
}

[[nodiscard]] static bool add_term(struct ebb_trace_filter *filter, char *term,
                                   struct ebb_error *error) {
    char *value = term;
    const char *name = strsep(&value, "=");
    enum field field = 0;
    while (field < FIELD_COUNT && strcmp(name, field_names[field]) != 0) {
        field++;
    }
    if (field == FIELD_COUNT || value == NULL || *value == '\0') {
        return (value == NULL && strcmp(name, "all") == 0) ||
               ebb_bad_input(error,
                             "cannot parse '%s'; expected all, or terms such as node=3..7, "
                             "host=NAME, model=NAME, role=NAME, event=drop and time=10s..20s",
                             name);
    }
    if (field == FIELD_HOST) {
        ebb_indices hosts = {};
        const bool is_found = ebb_match_hosts(filter->kernel->platform, value, &hosts, error);
        for (size_t i = 0; i < hosts.count; i++) {
            add_index(filter, field, hosts.items[i]);
        }
        return is_found;
    }
    return field == FIELD_NODE || field == FIELD_TIME ? add_range(filter, field, value, error)
                                                      : add_name(filter, field, value, error);
}

const struct ebb_trace_filter *ebb_parse_trace_filter(const struct ebb_kernel *kernel,
                                                      const char *terms, struct ebb_error *error) {
    struct ebb_trace_filter *filter = EBB_NEW(kernel->arena, struct ebb_trace_filter, 1);
    filter->kernel = kernel;
    char *remaining = ebb_format(kernel->arena, "%s", terms);
    while (remaining != NULL) {
        char *term = strsep(&remaining, ", ");
        if (*term != '\0' && !add_term(filter, term, error)) {
            ebb_error_prefix(error, "--trace: ");
            return NULL;
        }
    }
    return filter;
}

static bool matches_field(const struct ebb_trace_filter *filter, enum field field, double value) {
    for (size_t i = 0; i < filter->ranges[field].count; i++) {
        const struct ebb_interval range = filter->ranges[field].items[i];
        if (range.low <= value && value <= range.high) {
            return true;
        }
    }
    return filter->ranges[field].count == 0;
}

bool ebb_matches_trace_event(const struct ebb_trace_filter *filter, enum ebb_trace_event event,
                             int64_t time) {
    return matches_field(filter, FIELD_EVENT, event) &&
           matches_field(filter, FIELD_TIME, ebb_to_seconds(time));
}

bool ebb_matches_trace_node(const struct ebb_trace_filter *filter, uint32_t address) {
    const uint32_t group = address >> EBB_INDEX_BITS;
    return matches_field(filter, FIELD_NODE, ebb_index_of(address)) &&
           matches_field(filter, FIELD_HOST, ebb_get_node_host(filter->kernel, address)) &&
           matches_field(filter, FIELD_MODEL, group) && matches_field(filter, FIELD_ROLE, group);
}

bool ebb_matches_trace_host(const struct ebb_trace_filter *filter, uint32_t host) {
    const struct ebb_kernel *kernel = filter->kernel;
    for (uint32_t i = kernel->host_node_offsets[host]; i < kernel->host_node_offsets[host + 1];
         i++) {
        if (ebb_matches_trace_node(filter, kernel->host_nodes[i])) {
            return true;
        }
    }
    const size_t node_term_count = filter->ranges[FIELD_NODE].count +
                                   filter->ranges[FIELD_MODEL].count +
                                   filter->ranges[FIELD_ROLE].count;
    return node_term_count == 0 && matches_field(filter, FIELD_HOST, host);
}
