#include "experiment/search/search.h"

#include "experiment/search/responses.h"

#include <ebbsim/numbers.h>
#include <ebbsim/random.h>

#include <float.h>
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>
#include <gsl/gsl_sf_erf.h>

/* A round has this fraction of `design.points`, so about 12 follow the first quarter. */
constexpr size_t ROUNDS_PER_BUDGET = 16;
constexpr size_t GLOBAL_CANDIDATE_COUNT = 1500;
constexpr size_t LOCAL_CANDIDATE_COUNT = 1500;
constexpr size_t MAX_ASSUMED_FAILURES = 64;
/* Ends a search whose new samples keep coinciding with earlier points. */
constexpr size_t MAX_SAMPLES_PER_POINT = 4;

struct round {
    struct ebb_arena *arena;
    const struct ebb_scenario *scenario;
    const struct ebb_design *design;
    struct ebb_random random;
    ebb_sites sites; /* the design's samples, then the candidates */
    struct ebb_map known_cells;
    struct ebb_gaussian_process *objective; /* NULL if no sample has one */
    EBB_VECTOR(struct ebb_gaussian_process *) constraints;
    double incumbent; /* the best objective at a feasible site, or INFINITY */
};

/* Snaps the coordinates. A candidate is dropped if it is excluded, or shares a cell with an earlier
 * site: a run there would only resample the noise. */
static void add_site(struct round *round, const double *coordinates, bool is_candidate) {
    constexpr double CELLS_PER_REAL_AXIS = 500;
    const size_t axis_count = round->design->dimensions.count;
    double *site = EBB_NEW(round->arena, double, axis_count);
    double *cell = EBB_NEW(round->arena, double, axis_count);
    for (size_t axis = 0; axis < axis_count; axis++) {
        const struct ebb_sweep_dimension *dimension = &round->design->dimensions.items[axis];
        site[axis] = ebb_snap_coordinate(dimension, coordinates[axis]);
        cell[axis] = dimension->is_integer ? site[axis] : floor(site[axis] * CELLS_PER_REAL_AXIS);
    }
    size_t *index = ebb_map_at(&round->known_cells, cell, axis_count * sizeof *cell);
    if (!is_candidate ||
        (*index == EBB_ABSENT && !ebb_scenario_excludes(round->scenario, site, round->arena))) {
        EBB_PUSH(round->arena, round->sites, site);
    }
    *index = 0;
}

/* The samples in rank order: feasible ones by their objective, then the others by their largest
 * violation. */
struct ranked_sample {
    double violation;
    double objective;
    size_t site;
};

static int compare_ranked_samples(const void *first, const void *second) {
    const struct ranked_sample *a = first;
    const struct ranked_sample *b = second;
    if (a->violation != b->violation) {
        return EBB_ORDER(a->violation, b->violation);
    }
    return a->objective != b->objective ? EBB_ORDER(a->objective, b->objective)
                                        : EBB_ORDER(a->site, b->site);
}

static const struct ranked_sample *rank_samples(const struct round *round,
                                                const ebb_observations *objective,
                                                const ebb_observations *constraints,
                                                size_t constraint_count) {
    const size_t count = round->design->samples.count;
    struct ranked_sample *ranking = EBB_NEW(round->arena, struct ranked_sample, count);
    for (size_t site = 0; site < count; site++) {
        ranking[site] = (struct ranked_sample){0, INFINITY, site};
    }
    for (size_t i = 0; i < objective->count; i++) {
        ranking[objective->items[i].site].objective = objective->items[i].value;
    }
    for (const ebb_observations *list = constraints; list < constraints + constraint_count;
         list++) {
        for (size_t i = 0; i < list->count; i++) {
            double *violation = &ranking[list->items[i].site].violation;
            *violation = fmax(*violation, list->items[i].value);
        }
    }
    qsort(ranking, count, sizeof *ranking, compare_ranked_samples);
    return ranking;
}

/* Adds uniform candidates, and perturbations of the best samples at several scales. */
static void add_candidates(struct round *round, const struct ranked_sample *ranking) {
    constexpr size_t MAX_CENTERS = 4;
    constexpr double MIN_STEP = 0.005;
    constexpr double MAX_STEP = 0.4;
    const size_t axis_count = round->design->dimensions.count;
    const double change_probability = fmax(0.3, fmin(2.5 / (double)axis_count, 0.8));
    const gsl_rng generator = ebb_random_gsl(&round->random);
    double *coordinates = EBB_NEW(round->arena, double, axis_count);
    for (size_t i = 0; i < GLOBAL_CANDIDATE_COUNT + LOCAL_CANDIDATE_COUNT; i++) {
        const size_t rank = EBB_MIN(i % MAX_CENTERS, round->design->samples.count - 1);
        const double *center = round->sites.items[ranking[rank].site];
        const double step = MIN_STEP * pow(MAX_STEP / MIN_STEP, ebb_random_uniform(&round->random));
        for (size_t axis = 0; axis < axis_count; axis++) {
            const bool is_changed = ebb_random_uniform(&round->random) < change_probability;
            const double offset = is_changed ? gsl_ran_gaussian(&generator, step) : 0;
            coordinates[axis] = fmin(fmax(center[axis] + offset, 0), 1);
            if (i < GLOBAL_CANDIDATE_COUNT ||
                (round->design->dimensions.items[axis].is_categorical &&
                 ebb_random_uniform(&round->random) < step)) {
                coordinates[axis] = ebb_random_uniform(&round->random);
            }
        }
        add_site(round, coordinates, true);
    }
}

/* The logarithms stay finite far into the tails, so that unlikely candidates are still ordered. */
static double compute_log_normal_cdf(double z) {
    return gsl_sf_log_erfc(-fmin(fmax(z, -1e6), 10) / M_SQRT2) - M_LN2;
}

static double compute_log_expected_improvement(struct ebb_prediction prediction, double incumbent) {
    const double deviation = sqrt(prediction.variance + DBL_MIN);
    const double z = fmax((incumbent - prediction.mean) / deviation, -1e6);
    constexpr double ASYMPTOTIC_BELOW = -6;
    return log(deviation) + (z < ASYMPTOTIC_BELOW
                                 ? -z * z / 2 - log(sqrt(2 * M_PI) * z * z)
                                 : log(z * gsl_cdf_ugaussian_P(z) + gsl_ran_ugaussian_pdf(z)));
}

static double compute_log_acquisition(const struct round *round, size_t site) {
    double sum = isfinite(round->incumbent)
                     ? compute_log_expected_improvement(ebb_predict(round->objective, site),
                                                        round->incumbent)
                     : 0;
    for (size_t i = 0; i < round->constraints.count; i++) {
        const struct ebb_prediction prediction = ebb_predict(round->constraints.items[i], site);
        sum += compute_log_normal_cdf(-prediction.mean /
                                      sqrt(prediction.variance + prediction.noise_variance));
    }
    return sum;
}

/* Uses the posterior means, so that noise between seeds does not select the incumbent.
 */
static void update_incumbent(struct round *round, size_t site) {
    bool is_feasible = round->objective != NULL;
    for (size_t i = 0; i < round->constraints.count; i++) {
        is_feasible &= ebb_predict(round->constraints.items[i], site).mean < 0;
    }
    if (is_feasible) {
        round->incumbent = fmin(round->incumbent, ebb_predict(round->objective, site).mean);
    }
}

static struct ebb_gaussian_process *
fit_process(const struct round *round, const ebb_observations *observations, size_t batch_size) {
    return observations->count > 0
               ? ebb_fit_gaussian_process(round->arena, round->design, &round->sites, observations,
                                          batch_size)
               : NULL;
}

/* A failed sample yields no objective. Its posterior variance would otherwise make every round
 * select it. */
static void assume_predictions_at_failures(const struct round *round,
                                           const ebb_observations *failures) {
    size_t count = 0;
    for (size_t i = failures->count; round->objective != NULL && i-- > 0;) {
        if (failures->items[i].value > 0 && count++ < MAX_ASSUMED_FAILURES) {
            ebb_assume_prediction(round->objective, failures->items[i].site);
        }
    }
}

static void prepare_round(struct round *round, const struct ebb_analysis *analysis,
                          const struct ebb_study_results *results, size_t batch_size) {
    struct ebb_arena *arena = round->arena;
    const size_t sample_count = round->design->samples.count;
    for (size_t i = 0; i < sample_count; i++) {
        add_site(round, round->design->samples.items[i].coordinates, false);
    }
    const ebb_observations objective = ebb_observe_objective(arena, results, &analysis->best);
    EBB_VECTOR(ebb_observations) constraints = {};
    EBB_PUSH(arena, constraints, ebb_observe_failures(arena, results, analysis));
    for (size_t i = 0; i < analysis->constraints.count; i++) {
        EBB_PUSH(arena, constraints,
                 ebb_observe_constraint(arena, results, &analysis->constraints.items[i]));
    }
    const struct ranked_sample *ranking =
        rank_samples(round, &objective, constraints.items, constraints.count);
    add_candidates(round, ranking);
    round->objective = fit_process(round, &objective, batch_size + MAX_ASSUMED_FAILURES);
    assume_predictions_at_failures(round, &constraints.items[0]);
    for (size_t i = 0; i < constraints.count; i++) {
        if (constraints.items[i].count > 0) {
            EBB_PUSH(arena, round->constraints,
                     fit_process(round, &constraints.items[i], batch_size));
        }
    }
    for (size_t i = 0; i < sample_count && ranking[i].violation == 0; i++) {
        update_incumbent(round, ranking[i].site);
    }
}

/* Returns the best candidate that is not yet selected, or EBB_ABSENT. The processes then assume
 * their predictions there, which spreads a batch out (the "kriging believer" heuristic). */
static size_t select_candidate(struct round *round, bool *is_selected) {
    size_t best_site = EBB_ABSENT;
    double best_value = -INFINITY;
    for (size_t site = round->design->samples.count; site < round->sites.count; site++) {
        const double value = is_selected[site] ? NAN : compute_log_acquisition(round, site);
        if (value > best_value) {
            best_site = site;
            best_value = value;
        }
    }
    if (best_site == EBB_ABSENT) {
        return EBB_ABSENT;
    }
    is_selected[best_site] = true;
    update_incumbent(round, best_site);
    if (round->objective != NULL) {
        ebb_assume_prediction(round->objective, best_site);
    }
    for (size_t i = 0; i < round->constraints.count; i++) {
        ebb_assume_prediction(round->constraints.items[i], best_site);
    }
    return best_site;
}

ebb_design_samples ebb_add_search_round(struct ebb_arena *arena,
                                        const struct ebb_scenario *scenario,
                                        const struct ebb_analysis *analysis,
                                        const struct ebb_study_results *results) {
    const struct ebb_design *design = &results->study->design;
    const size_t budget = (size_t)design->settings.points;
    const size_t point_count = results->study->points.count;
    ebb_design_samples samples = design->samples;
    if (point_count >= budget || samples.count >= MAX_SAMPLES_PER_POINT * budget ||
        design->dimensions.count == 0) {
        return samples;
    }
    const size_t batch_size =
        EBB_MIN((budget + ROUNDS_PER_BUDGET - 1) / ROUNDS_PER_BUDGET, budget - point_count);
    struct ebb_arena *scratch = ebb_arena_create();
    struct round round = {
        .arena = scratch,
        .scenario = scenario,
        .design = design,
        .random = ebb_random_stream((uint64_t)design->settings.seed, "search", samples.count),
        .known_cells.arena = scratch,
        .incumbent = INFINITY,
    };
    prepare_round(&round, analysis, results, batch_size);
    bool *is_selected = EBB_NEW(scratch, bool, round.sites.count);
    for (size_t i = 0; i < batch_size; i++) {
        const size_t site = select_candidate(&round, is_selected);
        if (site != EBB_ABSENT) {
            EBB_PUSH(arena, samples,
                     {.coordinates = ebb_copy(arena, round.sites.items[site],
                                              design->dimensions.count * sizeof(double))});
        }
    }
    ebb_arena_destroy(scratch);
    return samples;
}
