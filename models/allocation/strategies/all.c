#include "strategies.h"

static bool should_engage(const struct ebb_allocation_context *, const void *,
                          struct ebb_range_query) {
    return true;
}

const struct ebb_strategy ebb_allocation_all = {
    .kind = EBB_ALLOCATION_KIND,
    .version = EBB_ALLOCATION_VERSION,
    .name = "all",
    .help = "Every node gets every query: the paper's baseline",
    .methods = &(const struct ebb_allocation_methods){.engage = should_engage},
};
