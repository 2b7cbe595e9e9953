/* The thesis's comparisons of syntax trees, and the reusability forest that algorithm 4 builds from
 * them. Only the strategies `substitution` and `index` use these; the others use the trie of
 * repository/index.h. Every function adds the pairs of tree nodes that it compares to `*work`. */
#ifndef EBB_EVENTS_HIERARCHY_H
#define EBB_EVENTS_HIERARCHY_H

#include <ebbsim/error.h>
#include <ebbsim/events.h>

/* Construction time is quadratic in the number of distinct patterns. */
static constexpr int EBB_MAX_HIERARCHY_PATTERNS = 20000;

/* Definition 6.17. Both patterns must be canonical, which fixes the order of their children. */
bool ebb_are_isomorphic(const struct ebb_pattern *first, const struct ebb_pattern *second,
                        uint64_t *work);

/* Whether a leaf of `pattern` names a service. Only a service's `literal` can match such a leaf. */
bool ebb_names_service(const struct ebb_pattern *pattern);

typedef EBB_VECTOR(uint32_t) ebb_hierarchy_nodes;

/* Edges lead from a pattern to those that reuse it. They ignore windows, policies and payloads. */
struct ebb_hierarchy_node {
    const struct ebb_pattern *pattern;
    ebb_hierarchy_nodes parents;
    ebb_hierarchy_nodes children;
};

struct ebb_hierarchy {
    EBB_VECTOR(struct ebb_hierarchy_node) nodes;
    uint64_t work; /* of the construction */
};

/* Where a pattern belongs in the forest, without redundant edges. */
struct ebb_hierarchy_position {
    uint32_t isomorphic; /* if not EBB_NO_INDEX, the node to merge with; the lists are then empty */
    ebb_hierarchy_nodes parents;
    ebb_hierarchy_nodes children;
};

/* Algorithm 4, without modifying `hierarchy`. The lists are allocated in `arena`. */
struct ebb_hierarchy_position ebb_hierarchy_locate(const struct ebb_hierarchy *hierarchy,
                                                   const struct ebb_pattern *pattern,
                                                   struct ebb_arena *arena, uint64_t *work);

/* Inserts the patterns of the complex services, and sets `repository->hierarchy`. */
[[nodiscard]] bool ebb_hierarchy_build(struct ebb_repository *repository, struct ebb_arena *arena,
                                       struct ebb_error *error);

#endif
