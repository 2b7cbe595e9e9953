#include "scenario/sweep/design.h"

#include <ebbsim/random.h>

#include <gsl/gsl_qrng.h>
#include <gsl/gsl_randist.h>

constexpr int64_t MAX_SEARCH_POINTS = 2000;

bool ebb_check_design(const struct ebb_design_settings *settings, size_t axis_count,
                      struct ebb_error *error) {
    if (settings->method != EBB_DESIGN_GRID && settings->points == EBB_UNSET) {
        return ebb_bad_input(error, "the method %s needs `points`",
                             ebb_design_method_names[settings->method]);
    }
    if (settings->method == EBB_DESIGN_SOBOL && axis_count > gsl_qrng_sobol->max_dimension) {
        return ebb_bad_input(error, "sobol allows %u swept keys, not %zu; use latin-hypercube",
                             gsl_qrng_sobol->max_dimension, axis_count);
    }
    return settings->method != EBB_DESIGN_SEARCH || settings->points <= MAX_SEARCH_POINTS ||
           ebb_bad_input(error, "a search allows %d points, not %d", (int)MAX_SEARCH_POINTS,
                         (int)settings->points);
}

/* Each axis has one sample in each of `count` equal strata. */
static void fill_latin_hypercube(struct ebb_arena *arena, uint64_t seed, size_t count,
                                 size_t axis_count, double *coordinates) {
    double *column = EBB_NEW(arena, double, count);
    for (size_t axis = 0; axis < axis_count; axis++) {
        struct ebb_random random = ebb_random_stream(seed, "latin-hypercube", axis);
        const gsl_rng generator = ebb_random_gsl(&random);
        for (size_t i = 0; i < count; i++) {
            column[i] = ((double)i + ebb_random_uniform(&random)) / (double)count;
        }
        gsl_ran_shuffle(&generator, column, count, sizeof *column);
        for (size_t i = 0; i < count; i++) {
            coordinates[i * axis_count + axis] = column[i];
        }
    }
}

static void fill_sobol_sequence(size_t count, size_t axis_count, double *coordinates) {
    gsl_qrng *generator = gsl_qrng_alloc(gsl_qrng_sobol, (unsigned)axis_count);
    for (size_t i = 0; i < count; i++) {
        gsl_qrng_get(generator, coordinates + i * axis_count);
    }
    gsl_qrng_free(generator);
}

ebb_design_samples ebb_generate_samples(struct ebb_arena *arena,
                                        const struct ebb_design_settings *settings,
                                        size_t axis_count) {
    size_t count = (size_t)settings->points;
    if (settings->method == EBB_DESIGN_SEARCH) {
        count = EBB_MIN(count, EBB_MAX(count / 4, axis_count + 2));
    }
    double *coordinates = EBB_NEW(arena, double, count *axis_count);
    if (settings->method == EBB_DESIGN_SOBOL && axis_count > 0) {
        fill_sobol_sequence(count, axis_count, coordinates);
    } else {
        fill_latin_hypercube(arena, (uint64_t)settings->seed, count, axis_count, coordinates);
    }
    ebb_design_samples samples = {};
    for (size_t i = 0; i < count; i++) {
        EBB_PUSH(arena, samples, {.coordinates = coordinates + i * axis_count});
    }
    return samples;
}
