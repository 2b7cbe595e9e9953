#include "repository/index.h"

#include <ebbsim/numbers.h>

#include <stdlib.h>

/* Adds an edge from `service` to every service that it can reuse. `edge_indices` maps a parent to
 * its index in the node's `parents`. */
[[nodiscard]] static bool link_reusable(struct ebb_reuse_index *index,
                                        struct ebb_forest_node *forest, uint32_t service,
                                        size_t *edge_indices, struct ebb_arena *arena,
                                        struct ebb_error *error) {
    const struct ebb_service *services = index->repository->services.items;
    struct ebb_forest_node *node = &forest[service];
    struct ebb_arena *scratch = ebb_arena_create();
    struct ebb_plan_space space = {};
    const bool found = ebb_index_build_plan_space(
        index, &services[service].query, services[service].canonical, scratch, &space, error);
    for (size_t p = 0; found && p < space.parts.count; p++) {
        const struct ebb_part *part = &space.parts.items[p];
        const uint32_t parent = forest[part->services.items[0]].representative;
        if (parent == service || services[parent].canonical == NULL) {
            continue;
        }
        if (edge_indices[parent] >= node->parents.count ||
            node->parents.items[edge_indices[parent]].parent != parent) {
            edge_indices[parent] = node->parents.count;
            EBB_PUSH(arena, node->parents, (struct ebb_forest_edge){parent, false});
        }
        node->parents.items[edge_indices[parent]].direct |= ebb_part_is_direct(&space, part);
    }
    ebb_arena_destroy(scratch);
    return found || ebb_within(error, "service '%s': ", services[service].name);
}

static int compare_parent_counts(const void *left, const void *right) {
    const struct ebb_forest_node *a = *(const struct ebb_forest_node *const *)left;
    const struct ebb_forest_node *b = *(const struct ebb_forest_node *const *)right;
    if (a->parents.count != b->parents.count) {
        return a->parents.count > b->parents.count ? -1 : 1;
    }
    return EBB_ORDER(a, b);
}

/* Transitive reduction: keeps the parents that no other parent reuses. Parents with more ancestors
 * are visited first, so an already marked parent can be skipped. */
static struct ebb_forest_node find_nearest_parents(const struct ebb_forest_node *all,
                                                   uint32_t service, uint32_t *marks,
                                                   struct ebb_arena *arena) {
    const struct ebb_forest_node *node = &all[service];
    const struct ebb_forest_node **order = ebb_allocate(NULL, node->parents.count, sizeof(void *));
    for (size_t i = 0; i < node->parents.count; i++) {
        order[i] = &all[node->parents.items[i].parent];
    }
    qsort(order, node->parents.count, sizeof(void *), compare_parent_counts);
    for (size_t i = 0; i < node->parents.count; i++) {
        for (size_t j = 0; marks[order[i] - all] != service + 1 && j < order[i]->parents.count;
             j++) {
            marks[order[i]->parents.items[j].parent] = service + 1;
        }
    }
    free(order);
    struct ebb_forest_node nearest = {.representative = node->representative};
    for (size_t i = 0; i < node->parents.count; i++) {
        if (marks[node->parents.items[i].parent] != service + 1) {
            EBB_PUSH(arena, nearest.parents, node->parents.items[i]);
        }
    }
    return nearest;
}

const struct ebb_forest_node *ebb_forest_build(struct ebb_reuse_index *index,
                                               struct ebb_arena *arena, struct ebb_error *error) {
    const struct ebb_service *services = index->repository->services.items;
    const size_t count = index->repository->services.count;
    struct ebb_forest_node *all = EBB_NEW(arena, struct ebb_forest_node, count);
    for (uint32_t s = 0; s < count; s++) {
        all[s].representative = s;
    }
    for (size_t e = 0; e < index->entries.count; e++) {
        const struct ebb_reuse_entry *entry = &index->entries.items[e];
        for (size_t i = 0; i < entry->services.count; i++) {
            if (services[entry->services.items[i]].canonical == entry->pattern) {
                all[entry->services.items[i]].representative = entry->services.items[0];
            }
        }
    }
    size_t *edge_indices = EBB_NEW(arena, size_t, count);
    for (uint32_t s = 0; s < count; s++) {
        if (services[s].canonical != NULL && all[s].representative == s &&
            !link_reusable(index, all, s, edge_indices, arena, error)) {
            return NULL;
        }
    }
    struct ebb_forest_node *forest = EBB_NEW(arena, struct ebb_forest_node, count);
    uint32_t *marks = EBB_NEW(arena, uint32_t, count);
    for (uint32_t s = 0; s < count; s++) {
        forest[s] = find_nearest_parents(all, s, marks, arena);
    }
    return forest;
}
