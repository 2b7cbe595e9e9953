#include "running/adaptation/strategies.h"

static void adapt(struct ebb_adaptation *adaptation, const void *) {
    ebb_adaptation_substitute(adaptation);
}

const struct ebb_strategy ebb_adaptation_local = {
    .kind = "adaptation",
    .version = EBB_ADAPTATION_VERSION,
    .name = "local",
    .help = "Replaces the critical service with its best equivalent",
    .methods = &(const struct ebb_adaptation_methods){.adapt = adapt},
};
