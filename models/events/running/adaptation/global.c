#include "running/adaptation/strategies.h"

static void adapt(struct ebb_adaptation *adaptation, const void *) {
    ebb_adaptation_recompose(adaptation, NULL);
}

const struct ebb_strategy ebb_adaptation_global = {
    .kind = "adaptation",
    .version = EBB_ADAPTATION_VERSION,
    .name = "global",
    .help = "Recomposes the whole request",
    .methods = &(const struct ebb_adaptation_methods){.adapt = adapt},
};
