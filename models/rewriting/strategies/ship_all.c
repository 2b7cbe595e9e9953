#include "strategies/strategies.h"

static bool accept(const void *, const struct ebb_rewriting_offer *) {
    return false;
}

const struct ebb_strategy ebb_rewriting_ship_all = {
    .kind = EBB_REWRITING_KIND,
    .version = EBB_REWRITING_VERSION,
    .name = "ship-all",
    .help = "Sends everything to the top",
    .methods = &(const struct ebb_rewriting_methods){.accept = accept},
};
