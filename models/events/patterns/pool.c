#include "patterns/pool.h"

#include <ebbsim/numbers.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

void ebb_pattern_compute_size(struct ebb_pattern *pattern) {
    if (pattern->op == EBB_LEAF) {
        pattern->leaf_count = 1;
        pattern->length = ebb_is_complex_leaf(pattern) ? 2 : 1;
        return;
    }
    for (uint32_t i = 0; i < pattern->child_count; i++) {
        const struct ebb_pattern *child = pattern->children[i];
        pattern->leaf_count += child->leaf_count;
        pattern->height = EBB_MAX(pattern->height, child->height + 1);
        pattern->length = pattern->op == EBB_OR ? fmax(pattern->length, child->length)
                                                : pattern->length + child->length;
    }
    pattern->length *= pattern->count;
}

static const struct ebb_pattern *intern_pattern(struct ebb_pattern_pool *pool,
                                                struct ebb_pattern node) {
    struct ebb_arena *arena = pool->index_by_key.arena;
    EBB_RESERVE(arena, pool->key, 2 + node.child_count + 2 * (size_t)node.filter_count);
    uint64_t *end = pool->key.items;
    *end++ = (uint64_t)node.op << 32 | node.count;
    *end++ = (uint64_t)node.type << 32 | node.service;
    for (uint32_t i = 0; i < node.child_count; i++) {
        *end++ = node.children[i]->id;
    }
    for (uint32_t i = 0; i < node.filter_count; i++) {
        const double value = node.filters[i].value + 0.0; /* normalizes -0 to +0 */
        *end++ = (uint64_t)node.filters[i].payload << 32 | node.filters[i].comparison;
        memcpy(end++, &value, sizeof value);
    }
    size_t *index = ebb_map_at(&pool->index_by_key, pool->key.items,
                               (size_t)(end - pool->key.items) * sizeof *end);
    if (*index == EBB_ABSENT) {
        *index = pool->patterns.count;
        node.id = (uint32_t)*index + 1;
        node.children = ebb_copy(arena, node.children, node.child_count * sizeof(void *));
        node.filters = ebb_copy(arena, node.filters, node.filter_count * sizeof *node.filters);
        ebb_pattern_compute_size(&node);
        EBB_PUSH(arena, pool->patterns, ebb_copy(arena, &node, sizeof node));
        EBB_PUSH(arena, pool->canonical, NULL);
    }
    return pool->patterns.items[*index];
}

bool ebb_filter_covers(const struct ebb_filter *general, const struct ebb_filter *specific) {
    if (general->payload != specific->payload) {
        return false;
    }
    if (specific->comparison == EBB_EQUAL) {
        return ebb_filter_passes(general, specific->value);
    }
    if (general->comparison == EBB_EQUAL ||
        (general->comparison < EBB_EQUAL) != (specific->comparison < EBB_EQUAL)) {
        return false;
    }
    return ebb_filter_passes(general, specific->value) ||
           (general->value == specific->value && general->comparison == specific->comparison);
}

bool ebb_filters_cover(struct ebb_filters general, struct ebb_filters specific) {
    for (size_t i = 0; i < general.count; i++) {
        size_t j = 0;
        while (j < specific.count && !ebb_filter_covers(&general.items[i], &specific.items[j])) {
            j++;
        }
        if (j == specific.count) {
            return false;
        }
    }
    return true;
}

static int compare_filters(const void *left, const void *right) {
    const struct ebb_filter *a = left;
    const struct ebb_filter *b = right;
    if (a->payload != b->payload) {
        return EBB_ORDER(a->payload, b->payload);
    }
    return a->comparison != b->comparison ? EBB_ORDER(a->comparison, b->comparison)
                                          : EBB_ORDER(a->value, b->value);
}

const struct ebb_pattern *ebb_pool_intern_leaf(struct ebb_pattern_pool *pool, uint32_t type,
                                               uint32_t service, struct ebb_filters filters) {
    struct ebb_filter *retained = EBB_NEW(NULL, struct ebb_filter, filters.count);
    uint32_t count = 0;
    for (size_t i = 0; i < filters.count; i++) {
        const struct ebb_filters filter = {&filters.items[i], 1};
        const struct ebb_filters later = {&filters.items[i + 1], filters.count - i - 1};
        if (!ebb_filters_cover(filter, later) &&
            !ebb_filters_cover(filter, (struct ebb_filters){retained, count})) {
            retained[count++] = filters.items[i];
        }
    }
    qsort(retained, count, sizeof *retained, compare_filters);
    const struct ebb_pattern *leaf =
        intern_pattern(pool, (struct ebb_pattern){.count = 1,
                                                  .type = type,
                                                  .service = service,
                                                  .filters = retained,
                                                  .filter_count = count});
    free(retained);
    return leaf;
}

const struct ebb_pattern *ebb_pool_intern_operator(struct ebb_pattern_pool *pool,
                                                   enum ebb_operator op, uint32_t count,
                                                   const struct ebb_pattern *const *children,
                                                   size_t child_count) {
    return intern_pattern(pool, (struct ebb_pattern){.op = op,
                                                     .count = count,
                                                     .children = children,
                                                     .child_count = (uint32_t)child_count,
                                                     .type = EBB_NO_INDEX,
                                                     .service = EBB_NO_INDEX});
}
