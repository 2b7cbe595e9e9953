#include "strategies/strategies.h"

#include <string.h>

static bool accept(const void *settings, const struct ebb_rewriting_offer *offer) {
    const struct contract_settings *contract = settings;
    bool listed = offer->step != EBB_STEP_RULE || contract->only.count == 0;
    for (size_t i = 0; i < contract->only.count && !listed; i++) {
        listed = strcmp(contract->only.items[i], offer->rule) == 0;
    }
    return listed;
}

static const struct ebb_keys keys = {
    .size = sizeof(struct contract_settings),
    .keys =
        (const struct ebb_key[]){
            {EBB_KEY(struct contract_settings, only, EBB_TEXT), .shape = EBB_LIST,
             .help = "The rules to use, by name; all of them if absent"},
            {},
        },
};

const struct ebb_strategy ebb_rewriting_contract = {
    .kind = EBB_REWRITING_KIND,
    .version = EBB_REWRITING_VERSION,
    .name = "contract",
    .help = "Pushes down, and where an operator is missing pushes a weaker filter by the rules",
    .keys = &keys,
    .methods = &(const struct ebb_rewriting_methods){.accept = accept},
};
