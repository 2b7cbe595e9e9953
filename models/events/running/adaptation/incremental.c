#include "running/adaptation/strategies.h"

/* Returns the smallest part that has a candidate service and both flagged and unflagged leaves, or
 * NULL. */
static const struct ebb_part *find_enclosing_part(struct ebb_adaptation *adaptation,
                                                  const bool *leaves) {
    const struct ebb_plan_space *space = adaptation->composition.request->space;
    const struct ebb_part *next = NULL;
    for (size_t p = 0; p < space->parts.count; p++) {
        const struct ebb_part *part = &space->parts.items[p];
        size_t flagged = 0;
        for (size_t i = 0; i < part->leaves.count; i++) {
            flagged += leaves[part->leaves.items[i]];
        }
        if (part->services.count > 0 && flagged > 0 && flagged < part->leaves.count &&
            (next == NULL || part->leaves.count < next->leaves.count)) {
            next = part;
        }
    }
    adaptation->work += space->parts.count;
    return next;
}

/* Algorithm 9. Recomposing a sub-pattern also considers the services equivalent to it. */
static void adapt(struct ebb_adaptation *adaptation, const void *) {
    if (ebb_adaptation_substitute(adaptation)) {
        return;
    }
    bool *leaves = ebb_adaptation_critical_leaves(adaptation);
    while (!ebb_adaptation_recompose(adaptation, leaves)) {
        const struct ebb_part *enclosing = find_enclosing_part(adaptation, leaves);
        if (enclosing == NULL) {
            ebb_adaptation_recompose(adaptation, NULL);
            return;
        }
        for (size_t i = 0; i < enclosing->leaves.count; i++) {
            leaves[enclosing->leaves.items[i]] = true;
        }
    }
}

const struct ebb_strategy ebb_adaptation_incremental = {
    .kind = "adaptation",
    .version = EBB_ADAPTATION_VERSION,
    .name = "incremental",
    .help = "Recomposes successively larger sub-patterns around the critical service",
    .methods = &(const struct ebb_adaptation_methods){.adapt = adapt},
};
