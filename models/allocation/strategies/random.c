#include "strategies.h"

struct settings {
    double share;
};

static const struct ebb_key keys[] = {
    {EBB_KEY(struct settings, share, EBB_SHARE), .fallback = "0.5",
     .help = "Probability that a node gets a query"},
    {},
};

static bool should_engage(const struct ebb_allocation_context *context, const void *,
                          struct ebb_range_query) {
    const struct settings *settings = context->settings;
    return ebb_random_uniform(context->random) < settings->share;
}

const struct ebb_strategy ebb_allocation_random = {
    .kind = EBB_ALLOCATION_KIND,
    .version = EBB_ALLOCATION_VERSION,
    .name = "random",
    .help = "A random fraction of the nodes, drawn independently for each query",
    .keys = &(const struct ebb_keys){.size = sizeof(struct settings), .keys = keys},
    .methods = &(const struct ebb_allocation_methods){.engage = should_engage},
};
