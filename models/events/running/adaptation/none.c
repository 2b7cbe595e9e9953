#include "running/adaptation/strategies.h"

static void adapt(struct ebb_adaptation *, const void *) {
}

const struct ebb_strategy ebb_adaptation_none = {
    .kind = "adaptation",
    .version = EBB_ADAPTATION_VERSION,
    .name = "none",
    .help = "Never replaces the first plan",
    .methods = &(const struct ebb_adaptation_methods){.adapt = adapt},
};
