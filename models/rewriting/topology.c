#include "system.h"

#include <string.h>

bool ebb_system_find_level(const struct system *system, const struct ebb_run *run, const char *tier,
                           size_t *level, struct ebb_error *error) {
    struct ebb_tier found;
    *level = system->levels.count - 1;
    if (tier != NULL && !ebb_tier_find(run, tier, &found, error)) {
        return false;
    }
    while (tier != NULL && strcmp(system->levels.items[*level].tier, found.name) != 0) {
        --*level;
    }
    return true;
}

static void add_level(struct system *system, const struct ebb_run *run, struct ebb_tier tier) {
    EBB_PUSH(system->arena, system->levels,
             (struct level){tier.name, tier.count, ALL_OPERATORS, ebb_host_speed(run, tier.first)});
    for (uint32_t i = 0; i < tier.count; i++) {
        EBB_PUSH(
            system->arena, system->tree_nodes,
            (struct tree_node){tier.first + i, (uint32_t)system->levels.count - 1, .shard = i});
    }
}

[[nodiscard]] static bool link_tree_nodes(struct system *system, struct ebb_run *run,
                                          struct ebb_error *error) {
    const uint32_t extra = (uint32_t)system->tree_nodes.count - ebb_host_count(run);
    for (uint32_t i = 1; i < system->tree_nodes.count; i++) {
        struct tree_node *tree_node = &system->tree_nodes.items[i];
        const uint32_t parent = ebb_host_parent(run, tree_node->host);
        tree_node->parent = parent == EBB_NO_HOST ? 0 : parent + extra;
        struct tree_node *parent_node = &system->tree_nodes.items[tree_node->parent];
        if (parent_node->level + 1 != tree_node->level) {
            return ebb_reject(run, *system->settings, error,
                              "the host %s needs a parent in the tier directly above it",
                              ebb_host_name(run, tree_node->host));
        }
        if (tree_node->host != parent_node->host &&
            !ebb_require_routes(run, (struct ebb_tier){.first = parent_node->host, .count = 1},
                                (struct ebb_tier){.first = tree_node->host, .count = 1}, error)) {
            return false;
        }
        tree_node->sibling_index = (uint32_t)parent_node->children.count;
        EBB_PUSH(system->arena, parent_node->children, i);
    }
    return true;
}

[[nodiscard]] static bool set_capabilities(struct system *system, struct ebb_run *run,
                                           struct ebb_error *error) {
    for (size_t i = 0; i < system->settings->capabilities.count; i++) {
        const struct ebb_entry *entry = &system->settings->capabilities.items[i];
        const choice_list *operators = entry->value;
        size_t level = 0;
        if (!ebb_system_find_level(system, run, entry->name, &level, error)) {
            return ebb_blame(run, *operators, error);
        }
        system->levels.items[level].operators = ebb_make_operator_mask(operators);
    }
    return true;
}

bool ebb_system_build_tree(struct system *system, struct ebb_run *run, struct ebb_error *error) {
    if (ebb_host_count(run) == 0) {
        return ebb_reject(run, *system->settings, error, "query rewriting needs a platform");
    }
    const struct ebb_tier top = ebb_tier_at(run, 0);
    if (top.count > 1) {
        add_level(system, run, (struct ebb_tier){ebb_host_name(run, top.first), top.first, 1});
    }
    for (size_t i = 0; i < ebb_tier_count(run); i++) {
        add_level(system, run, ebb_tier_at(run, i));
    }
    return link_tree_nodes(system, run, error) && set_capabilities(system, run, error);
}
