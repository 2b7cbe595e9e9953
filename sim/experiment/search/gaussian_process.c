#include "experiment/search/gaussian_process.h"

#include "base/statistics.h"

#include <gsl/gsl_multimin.h>

/* The cost is cubic in the observations, so larger sets are subsampled. */
constexpr size_t MAX_FIT_OBSERVATIONS = 80;
constexpr size_t MAX_POSTERIOR_OBSERVATIONS = 320;
constexpr size_t MAX_FIT_ITERATIONS = 400;

/* The hyperparameters are logarithms: these two, then the length scale of each axis. */
enum hyperparameter {
    SIGNAL_VARIANCE,
    NUGGET_VARIANCE,
    FIRST_LENGTH_SCALE,
};

struct ebb_gaussian_process {
    const struct ebb_design *design;
    ebb_sites sites;
    double prior_mean;
    double data_variance;
    double mean_noise_variance;
    double signal_variance;
    double nugget_variance;
    double *inverse_length_scales;
    /* The posterior covariance of sites i and j is the kernel minus the dot product of rows i and j
     * of `factors`. Each observation appends a column, as in a Cholesky factorization. */
    double *factors;
    size_t column_count;
    size_t column_capacity;
    double *means;
    double *variances;
};

static double evaluate_kernel(const struct ebb_gaussian_process *process, const double *a,
                              const double *b) {
    double squared_distance = 0;
    for (size_t axis = 0; axis < process->design->dimensions.count; axis++) {
        const double difference = process->design->dimensions.items[axis].is_categorical
                                      ? a[axis] != b[axis]
                                      : a[axis] - b[axis];
        const double scaled = difference * process->inverse_length_scales[axis];
        squared_distance += scaled * scaled;
    }
    const double distance = sqrt(5 * squared_distance);
    return process->signal_variance * (1 + distance + distance * distance / 3) * exp(-distance);
}

/* Updates the sites from `first_site` on. Returns the negative log density of the observation,
 * given the earlier ones. */
static double condition_on(struct ebb_gaussian_process *process, struct ebb_observation observation,
                           size_t first_site) {
    const double deviation = sqrt(process->variances[observation.site] +
                                  observation.noise_variance + process->nugget_variance);
    const double innovation = (observation.value - process->means[observation.site]) / deviation;
    const double *observed_row = process->factors + observation.site * process->column_capacity;
    for (size_t site = first_site; site < process->sites.count; site++) {
        double *row = process->factors + site * process->column_capacity;
        const double covariance = evaluate_kernel(process, process->sites.items[site],
                                                  process->sites.items[observation.site]) -
                                  ebb_dot_product(row, observed_row, process->column_count);
        const double factor = covariance / deviation;
        row[process->column_count] = factor;
        process->means[site] += factor * innovation;
        process->variances[site] = fmax(process->variances[site] - factor * factor, 0);
    }
    process->column_count++;
    return innovation * innovation / 2 + log(deviation);
}

static void reset_to_prior(struct ebb_gaussian_process *process, const gsl_vector *parameters) {
    constexpr double MIN_RELATIVE_NUGGET = 1e-8; /* keeps the factorization stable */
    process->signal_variance =
        process->data_variance * exp(gsl_vector_get(parameters, SIGNAL_VARIANCE));
    process->nugget_variance =
        process->data_variance * exp(gsl_vector_get(parameters, NUGGET_VARIANCE)) +
        MIN_RELATIVE_NUGGET * process->signal_variance;
    for (size_t axis = 0; axis < process->design->dimensions.count; axis++) {
        process->inverse_length_scales[axis] =
            exp(-gsl_vector_get(parameters, FIRST_LENGTH_SCALE + axis));
    }
    process->column_count = 0;
    for (size_t site = 0; site < process->sites.count; site++) {
        process->means[site] = process->prior_mean;
        process->variances[site] = process->signal_variance;
    }
}

struct normal_prior {
    double mean;
    double deviation;
};

/* Distances in the cube grow with the root of `axis_count`, so the expected length scale does. */
static struct normal_prior get_prior(size_t parameter, size_t axis_count) {
    switch (parameter) {
    case SIGNAL_VARIANCE:
        return (struct normal_prior){0.5, 1.5};
    case NUGGET_VARIANCE:
        return (struct normal_prior){-6, 3};
    default:
        return (struct normal_prior){log(0.5 * sqrt((double)axis_count)), 1};
    }
}

/* Observation i is at site i of `process`. */
struct fit_problem {
    struct ebb_gaussian_process *process;
    ebb_observations observations;
};

static double compute_negative_log_posterior(const gsl_vector *parameters, void *context) {
    const struct fit_problem *problem = context;
    reset_to_prior(problem->process, parameters);
    double sum = 0;
    for (size_t i = 0; i < parameters->size; i++) {
        const struct normal_prior prior = get_prior(i, problem->process->design->dimensions.count);
        sum += pow((gsl_vector_get(parameters, i) - prior.mean) / prior.deviation, 2) / 2;
    }
    for (size_t i = 0; i < problem->observations.count; i++) {
        sum += condition_on(problem->process, problem->observations.items[i], i + 1);
    }
    return isfinite(sum) ? sum : GSL_FLT_MAX;
}

/* Keeps the last `max_count` / 2 observations, which a search places near its optimum, and evenly
 * spaced earlier ones. */
static ebb_observations subsample_observations(struct ebb_arena *arena,
                                               const ebb_observations *observations,
                                               size_t max_count) {
    const size_t count = EBB_MIN(observations->count, max_count);
    const size_t early_count = count - count / 2;
    const size_t skipped_count = observations->count - count;
    ebb_observations selected = {};
    for (size_t i = 0; i < count; i++) {
        const size_t offset = i < early_count ? i * skipped_count / early_count : skipped_count;
        EBB_PUSH(arena, selected, observations->items[i + offset]);
    }
    return selected;
}

static struct ebb_gaussian_process *
create_process(struct ebb_arena *arena, const struct ebb_design *design, const ebb_sites *sites,
               const ebb_observations *observations, size_t column_capacity) {
    struct ebb_sample values = {};
    struct ebb_sample noise = {};
    for (size_t i = 0; i < observations->count; i++) {
        ebb_sample_add(&values, observations->items[i].value);
        ebb_sample_add(&noise, observations->items[i].noise_variance);
    }
    const double variance = values.squared_deviation_sum / (double)values.count;
    const struct ebb_gaussian_process process = {
        .design = design,
        .sites = *sites,
        .prior_mean = values.mean,
        .data_variance = variance > 0 ? variance : 1,
        .mean_noise_variance = noise.mean,
        .inverse_length_scales = EBB_NEW(arena, double, design->dimensions.count),
        .factors = ebb_allocate(arena, sites->count * column_capacity, sizeof(double)),
        .column_capacity = column_capacity,
        .means = EBB_NEW(arena, double, sites->count),
        .variances = EBB_NEW(arena, double, sites->count),
    };
    return ebb_copy(arena, &process, sizeof process);
}

/* Stores the maximum a posteriori estimate in `parameters`. */
static void fit_hyperparameters(struct ebb_arena *arena, const struct ebb_design *design,
                                const ebb_sites *sites, const ebb_observations *observations,
                                gsl_vector *parameters) {
    struct fit_problem problem = {
        .observations = subsample_observations(arena, observations, MAX_FIT_OBSERVATIONS)};
    ebb_sites observed_sites = {};
    for (size_t i = 0; i < problem.observations.count; i++) {
        EBB_PUSH(arena, observed_sites, sites->items[problem.observations.items[i].site]);
        problem.observations.items[i].site = i;
    }
    problem.process =
        create_process(arena, design, &observed_sites, observations, observed_sites.count);
    gsl_vector_view steps =
        gsl_vector_view_array(EBB_NEW(arena, double, parameters->size), parameters->size);
    for (size_t i = 0; i < parameters->size; i++) {
        const struct normal_prior prior = get_prior(i, design->dimensions.count);
        gsl_vector_set(parameters, i, prior.mean);
        gsl_vector_set(&steps.vector, i, prior.deviation);
    }
    gsl_multimin_function function = {compute_negative_log_posterior, parameters->size, &problem};
    gsl_multimin_fminimizer *minimizer =
        gsl_multimin_fminimizer_alloc(gsl_multimin_fminimizer_nmsimplex2, parameters->size);
    gsl_multimin_fminimizer_set(minimizer, &function, parameters, &steps.vector);
    constexpr double TOLERANCE = 0.05;
    for (size_t i = 0;
         i < MAX_FIT_ITERATIONS && gsl_multimin_fminimizer_size(minimizer) > TOLERANCE; i++) {
        gsl_multimin_fminimizer_iterate(minimizer);
    }
    gsl_vector_memcpy(parameters, gsl_multimin_fminimizer_x(minimizer));
    gsl_multimin_fminimizer_free(minimizer);
}

struct ebb_gaussian_process *ebb_fit_gaussian_process(struct ebb_arena *arena,
                                                      const struct ebb_design *design,
                                                      const ebb_sites *sites,
                                                      const ebb_observations *observations,
                                                      size_t extra_count) {
    const size_t parameter_count = FIRST_LENGTH_SCALE + design->dimensions.count;
    gsl_vector_view parameters =
        gsl_vector_view_array(EBB_NEW(arena, double, parameter_count), parameter_count);
    fit_hyperparameters(arena, design, sites, observations, &parameters.vector);
    const ebb_observations selected =
        subsample_observations(arena, observations, MAX_POSTERIOR_OBSERVATIONS);
    struct ebb_gaussian_process *process =
        create_process(arena, design, sites, observations, selected.count + extra_count);
    reset_to_prior(process, &parameters.vector);
    for (size_t i = 0; i < selected.count; i++) {
        condition_on(process, selected.items[i], 0);
    }
    return process;
}

struct ebb_prediction ebb_predict(const struct ebb_gaussian_process *process, size_t site) {
    return (struct ebb_prediction){process->means[site], process->variances[site],
                                   process->mean_noise_variance + process->nugget_variance};
}

void ebb_assume_prediction(struct ebb_gaussian_process *process, size_t site) {
    condition_on(process,
                 (struct ebb_observation){site, process->means[site], process->mean_noise_variance},
                 0);
}
