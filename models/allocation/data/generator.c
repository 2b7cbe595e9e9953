#include "generator.h"

#include "query/statistics.h"

#include <gsl/gsl_randist.h>

constexpr int SITE_CENTRE = 50;
constexpr int MAX_SITE_OFFSET = 30;
constexpr int MAX_CLUSTER_OFFSET = 10; /* from the node's site */
constexpr int DRIFT_PERIOD_ROWS = 1000;
constexpr int OUTLIER_SPREAD = 10;

/* Uniform in [-1, 1). */
static double sample_signed_unit(struct ebb_random *random) {
    return 2 * ebb_random_uniform(random) - 1;
}

static struct ebb_random derive_stream(uint64_t stream, uint64_t index) {
    return (struct ebb_random){ebb_mix(stream + ebb_mix(index))};
}

void ebb_generate_rows(const struct ebb_row_generator_settings *settings, uint64_t seed,
                       uint32_t column_count, uint32_t node, uint64_t first, uint32_t count,
                       double *values) {
    struct ebb_random streams = ebb_random_stream(seed, "allocation.rows", node);
    const uint64_t clusters = ebb_random_bits(&streams);
    const uint64_t rows = ebb_random_bits(&streams);
    double site[EBB_ALLOCATION_MAX_COLUMNS];
    for (uint32_t c = 0; c < column_count; c++) {
        site[c] = SITE_CENTRE + MAX_SITE_OFFSET * sample_signed_unit(&streams);
    }
    for (uint64_t row = first; row < first + count; row++) {
        struct ebb_random noise = derive_stream(rows, row);
        const gsl_rng normal = ebb_random_gsl(&noise);
        struct ebb_random cluster =
            derive_stream(clusters, ebb_random_below(&noise, (uint32_t)settings->clusters));
        const double phase =
            (double)(row % DRIFT_PERIOD_ROWS) / DRIFT_PERIOD_ROWS + ebb_random_uniform(&cluster);
        const double drift = settings->drift * sin(2 * M_PI * phase);
        /* A latent factor common to all columns contributes 3/4 of the variance on average. */
        const double factor = gsl_ran_gaussian_ziggurat(&normal, 1.5 * settings->spread);
        const bool is_outlier = ebb_random_uniform(&noise) < settings->outliers;
        const double noise_deviation = settings->spread * (is_outlier ? OUTLIER_SPREAD : 0.5);
        for (uint32_t c = 0; c < column_count; c++) {
            double value = site[c] + MAX_CLUSTER_OFFSET * sample_signed_unit(&cluster);
            value += drift * sample_signed_unit(&cluster);
            value += factor * sample_signed_unit(&cluster);
            *values++ = value + gsl_ran_gaussian_ziggurat(&normal, noise_deviation);
        }
    }
}
