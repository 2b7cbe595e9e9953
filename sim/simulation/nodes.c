/* The functions of <ebbsim/run.h> that add and observe nodes. */
#include "kernel/node_table.h"
#include "simulation/run.h"

#include <assert.h>
#include <string.h>

/* After an error this returns the kernel's empty group. */
static struct ebb_node_group *add_group(struct ebb_run *run, const struct ebb_role *role,
                                        uint32_t count, const void *shared) {
    struct ebb_node_group *group =
        ebb_add_node_group(&run->kernel, &run->current->owner, role, count, shared);
    if (group == NULL) {
        ebb_run_set_error(run, "a run has at most %zu groups of %u nodes each", EBB_MAX_NODE_GROUPS,
                          (1U << EBB_INDEX_BITS) - 1);
        return &run->kernel.groups[EBB_MAX_NODE_GROUPS];
    }
    if (run->request->mode == EBB_MODE_SIMULATE) {
        ebb_allocate_node_states(&run->kernel, group);
    }
    ebb_expect_memory(run, (double)count * (double)group->stride);
    return group;
}

static void check_host(struct ebb_run *run, const struct ebb_node_group *group, uint64_t host) {
    if (host >= run->platform.host_count) {
        ebb_run_set_error(run, "a %s node is assigned to a host that the platform does not have",
                          group->role.name);
    }
}

struct ebb_group ebb_add_nodes(struct ebb_run *run, const struct ebb_role *role,
                               struct ebb_tier hosts, uint32_t count, const void *shared) {
    struct ebb_node_group *group = add_group(run, role, count, shared);
    group->first_host = hosts.first;
    if (group->addresses.count > 0) {
        check_host(run, group,
                   hosts.count > 0 ? (uint64_t)hosts.first + hosts.count - 1 : UINT64_MAX);
    }
    if (group->addresses.count > hosts.count && hosts.count > 0) {
        uint32_t *node_hosts = EBB_NEW(run->arena, uint32_t, count);
        for (uint32_t i = 0; i < count; i++) {
            node_hosts[i] = hosts.first + i % hosts.count;
        }
        group->hosts = node_hosts;
    }
    return group->addresses;
}

struct ebb_group ebb_place_nodes(struct ebb_run *run, const struct ebb_role *role,
                                 const uint32_t *hosts, uint32_t count, const void *shared) {
    struct ebb_node_group *group = add_group(run, role, count, shared);
    group->hosts = ebb_copy(run->arena, hosts, group->addresses.count * sizeof *hosts);
    for (uint32_t i = 0; i < group->addresses.count; i++) {
        check_host(run, group, hosts[i]);
    }
    return group->addresses;
}

bool ebb_has_inspection(const struct ebb_run *run, const struct ebb_node_group *group) {
    for (size_t i = 0; i < run->inspections.count; i++) {
        if (ebb_get_node_group(&run->kernel, run->inspections.items[i].inspection.nodes.first) ==
            group) {
            return true;
        }
    }
    return false;
}

const void *ebb_state_of(const struct ebb_run *run, uint32_t address) {
    const struct ebb_node_group *group = ebb_get_node_group(&run->kernel, address);
    struct ebb_error *error = run->state_access_error;
    if (error != NULL && error->status == EBB_OK && ebb_has_inspection(run, group)) {
        ebb_error_set(error, EBB_FAILED,
                      "the observer of %s called ebb_state_of for role '%s', which has an "
                      "inspection, so a live run does not copy its states; use ebb_inspect_node",
                      run->current->model->name, group->role.name);
    }
    return ebb_get_node_state(group, address);
}

uint32_t ebb_add_inspection(struct ebb_run *run, const struct ebb_inspection *inspection) {
    const size_t stride =
        (inspection->result_size / alignof(max_align_t) + 1) * alignof(max_align_t);
    EBB_PUSH(run->arena, run->inspections,
             {*inspection, stride, ebb_allocate(run->arena, 1, stride), .remote_results = NULL});
    return (uint32_t)run->inspections.count - 1;
}

const void *ebb_evaluate_inspection(const struct ebb_run *run, uint32_t id, uint32_t index) {
    const struct ebb_registered_inspection *registered = &run->inspections.items[id];
    memset(registered->result, 0, registered->stride);
    registered->inspection.inspect(run, registered->inspection.context, index, registered->result);
    return registered->result;
}

const void *ebb_inspect_node(const struct ebb_run *run, uint32_t id, uint32_t index) {
    const struct ebb_registered_inspection *registered = &run->inspections.items[id];
    assert((registered->inspection.callbacks & run->observer_callback) != 0);
    return registered->remote_results != NULL
               ? registered->remote_results + index * registered->stride
               : ebb_evaluate_inspection(run, id, index);
}

uint32_t ebb_host_of(const struct ebb_run *run, uint32_t address) {
    return ebb_get_node_host(&run->kernel, address);
}

struct ebb_traffic ebb_model_traffic(const struct ebb_run *run) {
    const struct ebb_kernel *kernel = &run->kernel;
    struct ebb_traffic total = {};
    for (size_t group = 0; group < kernel->group_count; group++) {
        if (kernel->groups[group].owner != &run->current->owner) {
            continue;
        }
        for (size_t kind = 0; kind < EBB_COUNTED_KINDS; kind++) {
            const struct ebb_traffic traffic = ebb_get_kind_traffic(kernel, group, kind);
            total.messages += traffic.messages;
            total.bytes += traffic.bytes;
        }
    }
    return total;
}
