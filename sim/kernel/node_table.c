#include "kernel/node_table.h"

#include <ebbsim/text.h>

#include <string.h>

static size_t round_up(size_t size, size_t alignment) {
    return (size + alignment - 1) / alignment * alignment;
}

struct ebb_node_group *ebb_add_node_group(struct ebb_kernel *kernel, struct ebb_node_owner *owner,
                                          const struct ebb_role *role, uint32_t count,
                                          const void *shared) {
    if (kernel->group_count == EBB_MAX_NODE_GROUPS || count >> EBB_INDEX_BITS != 0) {
        return NULL;
    }
    const size_t alignment = role->state_size > 0 && role->state_size % 64 == 0 ? 64 : 16;
    const size_t context_offset = round_up(role->state_size, 8);
    struct ebb_node_group *group = &kernel->groups[kernel->group_count];
    *group = (struct ebb_node_group){
        .stride = round_up(context_offset + sizeof(struct ebb_node_context), alignment),
        .context_offset = context_offset,
        .shared = shared,
        .addresses = {(uint32_t)kernel->group_count++ << EBB_INDEX_BITS, count},
        .role = *role,
        .owner = owner,
    };
    group->role.name = role->name != NULL ? role->name : "node";
    return group;
}

void ebb_allocate_node_states(const struct ebb_kernel *kernel, struct ebb_node_group *group) {
    group->states = ebb_allocate(kernel->arena, group->addresses.count, group->stride);
}

/* Streams are keyed by model and role name; earlier groups with both the same offset the index. */
static void seed_group(const struct ebb_kernel *kernel, struct ebb_node_group *group,
                       uint64_t seed) {
    const char *purpose = ebb_format(kernel->arena, "%s.%s", group->owner->name, group->role.name);
    uint64_t duplicate_count = 0;
    for (const struct ebb_node_group *other = kernel->groups; other < group; other++) {
        duplicate_count +=
            other->owner == group->owner && strcmp(other->role.name, group->role.name) == 0;
    }
    group->fault_salt = ebb_random_stream(seed, purpose, duplicate_count << 32 | UINT32_MAX).state;
    for (uint32_t i = 0; i < group->addresses.count; i++) {
        ebb_get_node_context(group, i)->random =
            ebb_random_stream(seed, purpose, duplicate_count << 32 | i);
    }
}

/* A counting sort of the addresses by host. */
static void index_nodes_by_host(struct ebb_kernel *kernel) {
    const uint32_t host_count = kernel->platform->host_count;
    const struct ebb_node_group *const groups_end = kernel->groups + kernel->group_count;
    uint32_t *offsets = EBB_NEW(kernel->arena, uint32_t, (size_t)host_count + 2);
    for (const struct ebb_node_group *group = kernel->groups; group < groups_end; group++) {
        for (uint32_t i = 0; i < group->addresses.count; i++) {
            offsets[ebb_get_group_host(group, i) + 2]++;
        }
    }
    for (uint32_t host = 0; host < host_count; host++) {
        offsets[host + 2] += offsets[host + 1];
    }
    kernel->host_nodes = EBB_NEW(kernel->arena, uint32_t, offsets[host_count + 1]);
    for (const struct ebb_node_group *group = kernel->groups; group < groups_end; group++) {
        for (uint32_t i = 0; i < group->addresses.count; i++) {
            kernel->host_nodes[offsets[ebb_get_group_host(group, i) + 1]++] =
                group->addresses.first + i;
        }
    }
    kernel->host_node_offsets = offsets;
}

void ebb_finalize_node_table(struct ebb_kernel *kernel, uint64_t seed) {
    for (size_t i = 0; i < kernel->group_count; i++) {
        seed_group(kernel, &kernel->groups[i], seed);
    }
    index_nodes_by_host(kernel);
}
