/* Which complex services are reusable where (section 6.2.3). The index is a trie over the children
 * of their canonical patterns, so look-up time depends on the matches and not on the repository's
 * size. */
#ifndef EBB_EVENTS_INDEX_H
#define EBB_EVENTS_INDEX_H

#include "patterns/pool.h"

#include <ebbsim/composition.h>

/* Services with equal patterns, windows, policies, payloads and aggregates. */
struct ebb_reuse_entry {
    const struct ebb_pattern *pattern;
    EBB_VECTOR(uint32_t) services;
    uint32_t next; /* next entry of the same state, or EBB_NO_INDEX */
};

struct ebb_reuse_index {
    const struct ebb_repository *repository;
    struct ebb_pattern_pool *pool;
    struct ebb_map transitions;  /* from a state and a child to the next state */
    struct ebb_map index_by_key; /* from a pattern and a query to their entry */
    EBB_VECTOR(uint32_t) states; /* first entry of each state, or EBB_NO_INDEX */
    EBB_VECTOR(struct ebb_reuse_entry) entries;
};

struct ebb_reuse_index ebb_index_create(const struct ebb_repository *repository,
                                        struct ebb_pattern_pool *pool);
void ebb_index_add(struct ebb_reuse_index *index, uint32_t service);

/* A look-up starts at the pattern's root state and advances once for each child. Both functions
 * return EBB_NO_INDEX if there is no such state. */
uint32_t ebb_index_start(const struct ebb_reuse_index *index, const struct ebb_pattern *pattern);
uint32_t ebb_index_advance(const struct ebb_reuse_index *index, uint32_t state,
                           const struct ebb_pattern *child);

/* Whether the results of `service` can replace its pattern at any node of `query`. */
bool ebb_is_reusable_as_subpattern(const struct ebb_service *service,
                                   const struct ebb_event_query *query);

/* Whether they can replace the entire pattern of `query`. */
bool ebb_is_reusable_as_root(const struct ebb_service *service,
                             const struct ebb_event_query *query);

bool ebb_delivers_payload(const struct ebb_service *service, uint32_t payload);

/* Fills `space` with the nodes and parts of `canonical`. Fails if a size limit is exceeded. */
[[nodiscard]] bool ebb_index_build_plan_space(struct ebb_reuse_index *index,
                                              const struct ebb_event_query *query,
                                              const struct ebb_pattern *canonical,
                                              struct ebb_arena *arena, struct ebb_plan_space *space,
                                              struct ebb_error *error);

/* Whether the part's pattern equals its node's (direct reuse, Definition 6.18). */
static inline bool ebb_part_is_direct(const struct ebb_plan_space *space,
                                      const struct ebb_part *part) {
    return part->pattern == space->nodes.items[part->node].pattern;
}

/* The reusability forest (Definition 6.22). Of equivalent services, the first is the
 * representative. */
struct ebb_forest_edge {
    uint32_t parent; /* the service that is reusable */
    bool direct;
};

struct ebb_forest_node {
    uint32_t representative; /* the first equivalent service */
    EBB_VECTOR(struct ebb_forest_edge) parents;
};

/* Returns a node for each service, or NULL on error. Primitive services have no parents. */
[[nodiscard]] const struct ebb_forest_node *
ebb_forest_build(struct ebb_reuse_index *index, struct ebb_arena *arena, struct ebb_error *error);

#endif
