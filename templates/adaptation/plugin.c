/* The adaptation strategy "@NAME@". It replaces the critical service with an equivalent one, and
 * recomposes the whole request if that fails or the utility is below `enough`. */
#include <ebbsim/adaptation.h>
#include <ebbsim/model.h>

struct settings {
    double enough;
};

static const struct ebb_keys keys = {
    .size = sizeof(struct settings),
    .keys =
        (const struct ebb_key[]){
            {EBB_KEY(struct settings, enough, EBB_SHARE), .fallback = "0.7",
             .help = "Minimum utility of a local repair"},
            {},
        },
};

/* Of the feasible plans that the calls find, the best is deployed. */
static void adapt(struct ebb_adaptation *adaptation, const void *parameters) {
    const struct settings *settings = parameters;
    if (!ebb_adaptation_substitute(adaptation) || adaptation->plan.utility < settings->enough) {
        ebb_adaptation_recompose(adaptation, NULL);
    }
}

static const struct ebb_strategy strategy = {
    .kind = "adaptation",
    .version = EBB_ADAPTATION_VERSION,
    .name = "@NAME@",
    .help = "Repairs locally if the utility suffices, and otherwise globally",
    .keys = &keys,
    .methods = &(const struct ebb_adaptation_methods){.adapt = adapt},
};

EBB_PLUGIN(.strategies = EBB_STRATEGIES(&strategy));
