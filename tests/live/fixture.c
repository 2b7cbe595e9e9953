#include "live/fixture.h"

#include "kernel/node_table.h"

#include <stdlib.h>

struct ebb_live_config *create_fixture(struct ebb_arena *arena) {
    struct ebb_platform *platform = EBB_NEW(arena, struct ebb_platform, 1);
    platform->host_count = 4;
    struct ebb_live_config *config = EBB_NEW(arena, struct ebb_live_config, 1);
    config->kernel = EBB_NEW(arena, struct ebb_kernel, 1);
    config->process_count = FIXTURE_PROCESS_COUNT;
    ebb_init_kernel(config->kernel, arena, platform);
    struct ebb_node_group *group =
        ebb_add_node_group(config->kernel, EBB_NEW(arena, struct ebb_node_owner, 1),
                           &(struct ebb_role){.state_size = 8}, platform->host_count, NULL);
    ebb_allocate_node_states(config->kernel, group);
    EBB_PUSH(arena, config->mirrors,
             {.group = group, .size = 8, .stride = group->stride, .values = group->states});
    if (!ebb_generate_run_key(&config->key)) {
        abort();
    }
    return config;
}
