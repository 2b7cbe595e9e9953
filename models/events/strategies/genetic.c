/* The genetic algorithm of section 7.2, with the selection and termination rules of its
 * implementation in ACEIS. An individual is a choice (an array from leaves to `ebb_offer`), and
 * each element is a gene. */
#include "planning/search.h"
#include "strategies/strategies.h"

#include <math.h>
#include <string.h>

/* The search stops when at most this many individuals remain. */
static constexpr size_t MIN_POPULATION = 6;

/* In the order of the choices of the key `size`. */
enum population_size {
    SHRINKING_SIZE,
    FIXED_SIZE
};

struct genetic_settings {
    int64_t population;
    double crossover;
    double mutation;
    int size;
    int64_t generations;
    double convergence;
};

struct population {
    const struct ebb_offer **genes; /* `count` consecutive choices */
    double *fitness;
    size_t count;
};

struct evolution {
    struct ebb_plan_search *search;
    const struct genetic_settings *settings;
    size_t *order; /* indices of the selected individuals */
    uint32_t *region;
    bool *in_region;
};

static struct population create_population(const struct ebb_plan_search *search, size_t size) {
    return (struct population){
        EBB_NEW(search->arena, const struct ebb_offer *, size * search->leaf_count),
        EBB_NEW(search->arena, double, size), 0};
}

static const struct ebb_offer **get_individual(const struct evolution *evolution,
                                               const struct population *population, size_t index) {
    return population->genes + index * evolution->search->leaf_count;
}

static void add_individual(const struct evolution *evolution, struct population *population,
                           const struct ebb_offer *const *choice, double fitness) {
    memcpy(get_individual(evolution, population, population->count), choice,
           evolution->search->leaf_count * sizeof(void *));
    population->fitness[population->count++] = fitness;
}

/* Returns utility / best utility, where an infeasible plan has utility 0. While no plan is
 * feasible, returns minimum violation / violation. */
static double get_survival_probability(double fitness, double best_fitness) {
    if (fitness >= best_fitness) {
        return 1;
    }
    return best_fitness < 0 ? best_fitness / fitness : fitness > 0 ? fitness / best_fitness : 0;
}

static bool draw_survival(const struct evolution *evolution, double fitness) {
    return ebb_random_uniform(evolution->search->random) <
           get_survival_probability(fitness, evolution->search->best_fitness);
}

/* Fills `next` with the elite, then with the survivors of `old` in random order, so that adjacent
 * individuals are random pairs. FIXED_SIZE replaces the others by copies of random survivors. */
static void select_parents(struct evolution *evolution, const struct population *old,
                           struct population *next) {
    struct ebb_plan_search *search = evolution->search;
    size_t *order = evolution->order;
    size_t count = 0;
    for (size_t i = 0; i < old->count; i++) {
        if (draw_survival(evolution, old->fitness[i])) {
            order[count++] = i;
        }
    }
    const size_t survivor_count = count;
    while (evolution->settings->size == FIXED_SIZE && count < old->count) {
        order[count++] = order[ebb_random_below(search->random, (uint32_t)survivor_count)];
    }
    next->count = 0;
    add_individual(evolution, next, search->best, search->best_fitness);
    for (; count > 0 && next->count < old->count; count--) {
        size_t *selected = &order[ebb_random_below(search->random, (uint32_t)count)];
        add_individual(evolution, next, get_individual(evolution, old, *selected),
                       old->fitness[*selected]);
        *selected = order[count - 1];
    }
}

/* Draws a leaf at which `a` and `b` differ, and swaps the smallest set of leaves that contains it
 * and splits no offer of either. */
static void apply_crossover(struct evolution *evolution, const struct ebb_offer **a,
                            const struct ebb_offer **b) {
    uint32_t *region = evolution->region;
    uint32_t differing_count = 0;
    for (uint32_t leaf = 0; leaf < evolution->search->leaf_count; leaf++) {
        if (a[leaf] != b[leaf]) {
            region[differing_count++] = leaf;
        }
    }
    if (differing_count == 0) {
        return;
    }
    size_t count = 1;
    region[0] = region[ebb_random_below(evolution->search->random, differing_count)];
    evolution->in_region[region[0]] = true;
    for (size_t i = 0; i < 2 * count; i++) {
        const struct ebb_indices leaves = (i % 2 == 0 ? a : b)[region[i / 2]]->part->leaves;
        for (size_t j = 0; j < leaves.count; j++) {
            if (!evolution->in_region[leaves.items[j]]) {
                evolution->in_region[leaves.items[j]] = true;
                region[count++] = leaves.items[j];
            }
        }
    }
    for (size_t i = 0; i < count; i++) {
        const struct ebb_offer *gene = a[region[i]];
        a[region[i]] = b[region[i]];
        b[region[i]] = gene;
        evolution->in_region[region[i]] = false;
    }
}

static void apply_mutation(struct ebb_plan_search *search, const struct ebb_offer **choice) {
    const struct ebb_offer *gene = choice[ebb_random_below(search->random, search->leaf_count)];
    ebb_choice_drop(choice, gene);
    if (!ebb_choice_complete(search, choice)) {
        ebb_choice_take(choice, gene);
    }
}

static double compute_mean_utility(const struct population *population) {
    double total = 0;
    for (size_t i = 0; i < population->count; i++) {
        total += fmax(population->fitness[i], 0);
    }
    return total / (double)population->count;
}

/* Individual 0, the elite, is not modified. */
static void evolve_generation(struct evolution *evolution, struct population *population) {
    struct ebb_plan_search *search = evolution->search;
    for (size_t i = 1; i + 1 < population->count; i += 2) {
        if (ebb_random_uniform(search->random) < evolution->settings->crossover) {
            apply_crossover(evolution, get_individual(evolution, population, i),
                            get_individual(evolution, population, i + 1));
        }
    }
    for (size_t i = 1; i < population->count; i++) {
        if (ebb_random_uniform(search->random) < evolution->settings->mutation) {
            apply_mutation(search, get_individual(evolution, population, i));
        }
        population->fitness[i] =
            ebb_plan_consider(search, get_individual(evolution, population, i));
    }
}

static void compose(struct ebb_plan_search *search, const void *settings) {
    const struct genetic_settings *genetic = settings;
    const size_t size = (size_t)genetic->population;
    struct evolution evolution = {search, genetic, EBB_NEW(search->arena, size_t, size),
                                  EBB_NEW(search->arena, uint32_t, search->leaf_count),
                                  EBB_NEW(search->arena, bool, search->leaf_count)};
    struct population old = create_population(search, size);
    struct population next = create_population(search, size);
    while (old.count < size &&
           ebb_choice_complete(search, get_individual(&evolution, &old, old.count))) {
        old.fitness[old.count] =
            ebb_plan_consider(search, get_individual(&evolution, &old, old.count));
        old.count++;
    }
    const double tolerance = genetic->convergence * compute_mean_utility(&old);
    for (int64_t generation = 0; generation < genetic->generations && old.count > MIN_POPULATION;
         generation++) {
        select_parents(&evolution, &old, &next);
        evolve_generation(&evolution, &next);
        if (search->best_fitness >= 0 &&
            search->best_fitness - compute_mean_utility(&next) <= tolerance) {
            break;
        }
        const struct population previous = old;
        old = next;
        next = previous;
    }
}

#define KEY(member, type) EBB_KEY(struct genetic_settings, member, type)

static const struct ebb_key keys[] = {
    {KEY(population, EBB_INTEGER), .fallback = "200", .range = "[1, 100000]",
     .help = "Plans in the first generation"},
    {KEY(crossover, EBB_SHARE), .fallback = "0.95",
     .help = "Probability that two parents swap genes"},
    {KEY(mutation, EBB_SHARE), .fallback = "0.03",
     .help = "Probability that one of a child's genes is redrawn"},
    {KEY(size, EBB_CHOICE), .fallback = "shrinking",
     .choices = (const char *const[]){"shrinking", "fixed", NULL},
     .help = "Whether the population shrinks, or copies of the selected plans keep its size"},
    {KEY(generations, EBB_INTEGER), .fallback = "200", .range = "[0, 1000000]",
     .help = "Maximum generations, if the population does not converge sooner"},
    {KEY(convergence, EBB_SHARE), .fallback = "0.05",
     .help = "The search stops when (best - mean utility) / initial mean utility is at most this"},
    {},
};

const struct ebb_strategy ebb_genetic_composition = {
    .kind = "composition",
    .version = EBB_COMPOSITION_VERSION,
    .name = "genetic",
    .help = "The thesis's genetic algorithm, with elitism",
    .keys = &(const struct ebb_keys){.size = sizeof(struct genetic_settings), .keys = keys},
    .methods = &(const struct ebb_composition_methods){compose},
};
