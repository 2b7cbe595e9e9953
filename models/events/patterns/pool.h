/* Hash-consed patterns: a pool stores each structure once, so equal patterns are equal pointers. */
#ifndef EBB_EVENTS_POOL_H
#define EBB_EVENTS_POOL_H

#include <ebbsim/events.h>
#include <ebbsim/map.h>

struct ebb_patterns {
    const struct ebb_pattern **items;
    size_t count;
    size_t capacity;
};

struct ebb_filters {
    const struct ebb_filter *items;
    size_t count;
};

/* Initialize with `{.index_by_key.arena = arena}`. */
struct ebb_pattern_pool {
    struct ebb_map index_by_key;
    struct ebb_patterns patterns;  /* indexed by id - 1 */
    struct ebb_patterns canonical; /* indexed by id - 1; NULL until reduced */
    EBB_VECTOR(uint64_t) key;
};

extern const char *const ebb_operator_names[EBB_REP_OVERLAP + 1];
extern const char *const ebb_comparison_names[EBB_GREATER + 1];
extern const char *const ebb_policy_names[EBB_CUMULATIVE + 2]; /* NULL-terminated */
extern const char *const ebb_event_function_names[EBB_EVENT_MAX + 1];

/* Sets `leaf_count`, `height` and `length` from the children. */
void ebb_pattern_compute_size(struct ebb_pattern *pattern);

/* The filters are sorted, and those that another implies are dropped. */
const struct ebb_pattern *ebb_pool_intern_leaf(struct ebb_pattern_pool *pool, uint32_t type,
                                               uint32_t service, struct ebb_filters filters);

const struct ebb_pattern *ebb_pool_intern_operator(struct ebb_pattern_pool *pool,
                                                   enum ebb_operator op, uint32_t count,
                                                   const struct ebb_pattern *const *children,
                                                   size_t child_count);

/* Returns the irreducible form (section 6.1.3) of a pattern of the pool. `pattern->length` must fit
 * in uint32_t. */
const struct ebb_pattern *ebb_pool_reduce(struct ebb_pattern_pool *pool,
                                          const struct ebb_pattern *pattern);

static inline struct ebb_filters ebb_get_leaf_filters(const struct ebb_pattern *leaf) {
    return (struct ebb_filters){leaf->filters, leaf->filter_count};
}

static inline bool ebb_is_complex_leaf(const struct ebb_pattern *pattern) {
    return pattern->op == EBB_LEAF && pattern->type == EBB_NO_INDEX;
}

static inline bool ebb_is_parallel(const struct ebb_pattern *pattern) {
    return pattern->op == EBB_AND || pattern->op == EBB_OR;
}

static inline bool ebb_is_repetition(enum ebb_operator op) {
    return op == EBB_REP || op == EBB_REP_OVERLAP;
}

/* Whether `general` passes every value that `specific` passes. */
bool ebb_filter_covers(const struct ebb_filter *general, const struct ebb_filter *specific);
bool ebb_filters_cover(struct ebb_filters general, struct ebb_filters specific);

#endif
