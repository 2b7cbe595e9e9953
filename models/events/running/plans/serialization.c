/* Layout: the query, its aggregates and payloads, then the pattern nodes in preorder, each followed
 * by its filters and child pointers. Deserialization recomputes all pointers except `clauses`,
 * which the receiver takes from the repository. */
#include "running/plans/serialization.h"

#include "clauses/clauses.h"

#include <string.h>

constexpr size_t QUERY_BYTES = 16;
constexpr size_t NODE_BYTES = 8;
constexpr size_t FILTER_BYTES = 12;
constexpr size_t PAYLOAD_BYTES = 2;

static size_t get_aggregates_size(const struct ebb_event_query *query) {
    return query->aggregate_count * sizeof *query->aggregates;
}

static size_t get_header_size(const struct ebb_event_query *query) {
    return sizeof *query + get_aggregates_size(query) + (size_t)(query->payload_count + 1) / 2 * 8;
}

static size_t sum_pattern_size(const struct ebb_pattern *pattern, size_t node, size_t filter,
                               size_t child) {
    size_t size = node + pattern->filter_count * filter + pattern->child_count * child;
    for (uint32_t i = 0; i < pattern->child_count; i++) {
        size += sum_pattern_size(pattern->children[i], node, filter, child);
    }
    return size;
}

size_t ebb_query_get_serialized_size(const struct ebb_event_query *query) {
    return get_header_size(query) + sum_pattern_size(query->pattern, sizeof(struct ebb_pattern),
                                                     sizeof(struct ebb_filter), sizeof(void *));
}

size_t ebb_query_get_wire_size(const struct ebb_event_query *query) {
    return QUERY_BYTES + (query->clauses != NULL ? query->clauses->wire_size : 0) +
           query->aggregate_count * FILTER_BYTES + query->payload_count * PAYLOAD_BYTES +
           sum_pattern_size(query->pattern, NODE_BYTES, FILTER_BYTES, 0);
}

static char *append_bytes(char *cursor, const void *data, size_t size) {
    return size > 0 ? mempcpy(cursor, data, size) : cursor;
}

static char *serialize_pattern(const struct ebb_pattern *pattern, char *cursor) {
    cursor = append_bytes(cursor, pattern, sizeof *pattern);
    cursor =
        append_bytes(cursor, pattern->filters, pattern->filter_count * sizeof *pattern->filters);
    cursor += pattern->child_count * sizeof *pattern->children;
    for (uint32_t i = 0; i < pattern->child_count; i++) {
        cursor = serialize_pattern(pattern->children[i], cursor);
    }
    return cursor;
}

void ebb_query_serialize(const struct ebb_event_query *query, void *bytes) {
    char *cursor = append_bytes(bytes, query, sizeof *query);
    cursor = append_bytes(cursor, query->aggregates, get_aggregates_size(query));
    append_bytes(cursor, query->payloads, query->payload_count * sizeof *query->payloads);
    serialize_pattern(query->pattern, (char *)bytes + get_header_size(query));
}

/* Sets the pointers of a subtree, and returns the address after it. */
static void *link_pattern(struct ebb_pattern *pattern) {
    struct ebb_filter *filters = (struct ebb_filter *)(pattern + 1);
    const struct ebb_pattern **children = (void *)(filters + pattern->filter_count);
    pattern->filters = filters;
    pattern->children = children;
    void *next = children + pattern->child_count;
    for (uint32_t i = 0; i < pattern->child_count; i++) {
        children[i] = next;
        next = link_pattern(next);
    }
    return next;
}

static struct ebb_event_query *link_query(struct ebb_event_query *query) {
    struct ebb_pattern *pattern = (void *)((char *)query + get_header_size(query));
    query->aggregates = (const void *)(query + 1);
    query->payloads = (const void *)(query->aggregates + query->aggregate_count);
    query->pattern = pattern;
    link_pattern(pattern);
    return query;
}

struct ebb_event_query *ebb_query_deserialize(const void *bytes, size_t size) {
    return link_query(ebb_copy(NULL, bytes, size));
}

struct ebb_event_query *ebb_query_duplicate(const struct ebb_event_query *query) {
    void *bytes = ebb_allocate(NULL, 1, ebb_query_get_serialized_size(query));
    ebb_query_serialize(query, bytes);
    return link_query(bytes);
}
