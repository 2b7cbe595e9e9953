/* The composition strategy "@NAME@": hill climbing from random plans.
 *
 * A choice maps each leaf of the request to the offer that covers it. The fittest complete choice
 * passed to ebb_plan_consider becomes the plan. See ebbsim/composition.h. */
#include <ebbsim/composition.h>
#include <ebbsim/model.h>

struct settings {
    int64_t restarts;
};

/* Selects the fittest service for the part that starts at `leaf`. Returns the new fitness. */
static double optimize_part(struct ebb_plan_search *search, const struct ebb_offer **choice,
                            uint32_t leaf, double fitness) {
    const struct ebb_offers offers = search->starting[leaf];
    const struct ebb_offer *best = choice[leaf];
    for (const struct ebb_offer *offer = offers.items; offer < offers.items + offers.count;
         offer++) {
        if (offer->part == best->part) {
            ebb_choice_take(choice, offer);
            const double offer_fitness = ebb_plan_consider(search, choice);
            best = offer_fitness > fitness ? offer : best;
            fitness = fmax(fitness, offer_fitness);
        }
    }
    ebb_choice_take(choice, best);
    return fitness;
}

static void compose(struct ebb_plan_search *search, const void *parameters) {
    const struct settings *settings = parameters;
    for (int64_t restart = 0; restart < settings->restarts; restart++) {
        const struct ebb_offer **choice = ebb_choice_create(search);
        if (!ebb_choice_complete(search, choice)) {
            return;
        }
        double previous_fitness = -INFINITY;
        double fitness = ebb_plan_consider(search, choice);
        while (fitness > previous_fitness) {
            previous_fitness = fitness;
            for (uint32_t leaf = 0; leaf < search->leaf_count; leaf++) {
                fitness = optimize_part(search, choice, leaf, fitness);
            }
        }
    }
}

static const struct ebb_key keys[] = {
    {EBB_KEY(struct settings, restarts, EBB_INTEGER), .fallback = "5", .range = "[1, 100000]",
     .help = "Number of random initial plans"},
    {},
};

static const struct ebb_strategy strategy = {
    .kind = "composition",
    .version = EBB_COMPOSITION_VERSION,
    .name = "@NAME@",
    .help = "Hill climbing from random plans",
    .keys = &(const struct ebb_keys){.size = sizeof(struct settings), .keys = keys},
    .methods = &(const struct ebb_composition_methods){.compose = compose},
};

EBB_PLUGIN(.strategies = EBB_STRATEGIES(&strategy));
