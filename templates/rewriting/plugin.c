/* The rewriting strategy "@NAME@". It applies the contract rules, except that slow hosts skip the
 * aggregate rules, which require grouping and a second scan. */
#include <ebbsim/rewriting.h>

struct settings {
    double fast;
};

static const struct ebb_keys keys = {
    .size = sizeof(struct settings),
    .keys =
        (const struct ebb_key[]){
            {EBB_KEY(struct settings, fast, EBB_FLOPS), .fallback = "20Mf",
             .help = "The minimum host speed at which aggregate rules are applied"},
            {},
        },
};

/* The return value cannot change the answer: a declined step runs at a higher tier. */
static bool accept(const void *parameters, const struct ebb_rewriting_offer *offer) {
    const struct settings *settings = parameters;
    const bool on_aggregates = offer->step == EBB_STEP_RULE && offer->rule[0] == 'A';
    return !on_aggregates || offer->speed >= settings->fast;
}

static const struct ebb_strategy strategy = {
    .kind = EBB_REWRITING_KIND,
    .version = EBB_REWRITING_VERSION,
    .name = "@NAME@",
    .help = "Uses rules on aggregates only on fast hosts",
    .keys = &keys,
    .methods = &(const struct ebb_rewriting_methods){.accept = accept},
};

EBB_PLUGIN(.strategies = EBB_STRATEGIES(&strategy));
