#include "strategies/strategies.h"

static bool accept(const void *, const struct ebb_rewriting_offer *offer) {
    return offer->step != EBB_STEP_RULE;
}

const struct ebb_strategy ebb_rewriting_pushdown = {
    .kind = EBB_REWRITING_KIND,
    .version = EBB_REWRITING_VERSION,
    .name = "pushdown",
    .help = "Pushes down only operators that a tier has, splitting aggregates into partial ones",
    .methods = &(const struct ebb_rewriting_methods){.accept = accept},
};
