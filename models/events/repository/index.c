#include "repository/index.h"

#include "clauses/clauses.h"

#include <stdlib.h>

/* The trie's root states. Repetitions use SEQUENCE_ROOT. */
enum root_state {
    AND_ROOT,
    OR_ROOT,
    SEQUENCE_ROOT,
    TYPE_ROOT,
    SERVICE_ROOT,
    ROOT_COUNT
};

struct ebb_reuse_index ebb_index_create(const struct ebb_repository *repository,
                                        struct ebb_pattern_pool *pool) {
    struct ebb_arena *arena = pool->index_by_key.arena;
    struct ebb_reuse_index index = {.repository = repository,
                                    .pool = pool,
                                    .transitions.arena = arena,
                                    .index_by_key.arena = arena};
    for (size_t i = 0; i < ROOT_COUNT; i++) {
        EBB_PUSH(arena, index.states, EBB_NO_INDEX);
    }
    return index;
}

struct transition {
    uint32_t state;
    uint32_t label;
};

static struct transition get_leaf_transition(const struct ebb_pattern *leaf) {
    return leaf->service != EBB_NO_INDEX ? (struct transition){SERVICE_ROOT, leaf->service}
                                         : (struct transition){TYPE_ROOT, leaf->type};
}

static uint32_t find_next_state(const struct ebb_reuse_index *index, struct transition transition) {
    const size_t next = ebb_map_get(&index->transitions, &transition, sizeof transition);
    return next == EBB_ABSENT ? EBB_NO_INDEX : (uint32_t)next;
}

static uint32_t add_transition(struct ebb_reuse_index *index, struct transition transition) {
    size_t *next = ebb_map_at(&index->transitions, &transition, sizeof transition);
    if (*next == EBB_ABSENT) {
        *next = index->states.count;
        EBB_PUSH(index->transitions.arena, index->states, EBB_NO_INDEX);
    }
    return (uint32_t)*next;
}

uint32_t ebb_index_start(const struct ebb_reuse_index *index, const struct ebb_pattern *pattern) {
    switch (pattern->op) {
    case EBB_LEAF:
        return find_next_state(index, get_leaf_transition(pattern));
    case EBB_AND:
        return AND_ROOT;
    case EBB_OR:
        return OR_ROOT;
    default:
        return SEQUENCE_ROOT;
    }
}

uint32_t ebb_index_advance(const struct ebb_reuse_index *index, uint32_t state,
                           const struct ebb_pattern *child) {
    return child != NULL ? find_next_state(index, (struct transition){state, child->id})
                         : EBB_NO_INDEX;
}

static size_t *find_entry_slot(struct ebb_reuse_index *index, const struct ebb_pattern *pattern,
                               const struct ebb_event_query *query) {
    EBB_VECTOR(double) key = {};
    const double fields[] = {pattern->id,          query->window.seconds,
                             query->window.events, query->selection,
                             query->payload_count, (double)ebb_get_clauses_id(query)};
    for (size_t i = 0; i < EBB_COUNT(fields); i++) {
        EBB_PUSH(NULL, key, fields[i]);
    }
    for (uint32_t i = 0; i < query->payload_count; i++) {
        EBB_PUSH(NULL, key, query->payloads[i]);
    }
    for (uint32_t i = 0; i < query->aggregate_count; i++) {
        EBB_PUSH(NULL, key, query->aggregates[i].function);
        EBB_PUSH(NULL, key, query->aggregates[i].filter.payload);
        EBB_PUSH(NULL, key, query->aggregates[i].filter.comparison);
        EBB_PUSH(NULL, key, query->aggregates[i].filter.value);
    }
    size_t *slot = ebb_map_at(&index->index_by_key, key.items, key.count * sizeof *key.items);
    free(key.items);
    return slot;
}

static void index_pattern(struct ebb_reuse_index *index, const struct ebb_pattern *pattern,
                          uint32_t service) {
    struct ebb_arena *arena = index->transitions.arena;
    size_t *entry =
        find_entry_slot(index, pattern, &index->repository->services.items[service].query);
    if (*entry == EBB_ABSENT) {
        uint32_t state = pattern->op == EBB_LEAF
                             ? add_transition(index, get_leaf_transition(pattern))
                             : ebb_index_start(index, pattern);
        for (uint32_t i = 0; i < pattern->child_count; i++) {
            state = add_transition(index, (struct transition){state, pattern->children[i]->id});
        }
        *entry = index->entries.count;
        EBB_PUSH(arena, index->entries,
                 (struct ebb_reuse_entry){.pattern = pattern, .next = index->states.items[state]});
        index->states.items[state] = (uint32_t)*entry;
    }
    EBB_PUSH(arena, index->entries.items[*entry].services, service);
}

void ebb_index_add(struct ebb_reuse_index *index, uint32_t service) {
    const struct ebb_service *added = &index->repository->services.items[service];
    index_pattern(index, added->canonical, service);
    if (added->literal != added->canonical) {
        index_pattern(index, added->literal, service);
    }
}

bool ebb_delivers_payload(const struct ebb_service *service, uint32_t payload) {
    bool found = service->query.payload_count == 0;
    for (uint32_t i = 0; !found && i < service->query.payload_count; i++) {
        found = service->query.payloads[i] == payload;
    }
    return found;
}

static bool delivers_payloads(const struct ebb_service *service,
                              const struct ebb_event_query *query) {
    bool delivers = service->query.payload_count == 0 || query->payload_count > 0;
    for (uint32_t i = 0; delivers && i < query->payload_count; i++) {
        delivers = ebb_delivers_payload(service, query->payloads[i]);
    }
    for (uint32_t i = 0; delivers && i < query->aggregate_count; i++) {
        delivers = ebb_delivers_payload(service, query->aggregates[i].filter.payload);
    }
    return delivers;
}

static bool is_compatible(const struct ebb_service *service, const struct ebb_event_query *query) {
    const struct ebb_event_query *service_value = &service->query;
    /* The window and the policy do not affect a pattern that matches single events. */
    const bool has_same_semantics = service->canonical->length == 1 ||
                                    (service_value->window.seconds == query->window.seconds &&
                                     service_value->window.events == query->window.events &&
                                     service_value->selection == query->selection);
    return has_same_semantics && delivers_payloads(service, query);
}

bool ebb_is_reusable_as_subpattern(const struct ebb_service *service,
                                   const struct ebb_event_query *query) {
    return service->query.clauses == NULL && query->clauses == NULL &&
           service->query.aggregate_count == 0 && query->window.events == 0 &&
           is_compatible(service, query);
}

bool ebb_is_reusable_as_root(const struct ebb_service *service,
                             const struct ebb_event_query *query) {
    bool fits = ebb_get_clauses_id(&service->query) == ebb_get_clauses_id(query) &&
                is_compatible(service, query);
    for (uint32_t i = 0; fits && i < service->query.aggregate_count; i++) {
        const struct ebb_aggregate_filter *service_value = &service->query.aggregates[i];
        fits = false;
        for (uint32_t j = 0; !fits && j < query->aggregate_count; j++) {
            fits = service_value->function == query->aggregates[j].function &&
                   ebb_filter_covers(&service_value->filter, &query->aggregates[j].filter);
        }
    }
    return fits;
}
