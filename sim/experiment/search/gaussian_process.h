/* Gaussian process regression over the unit cube of a design, with a Matérn 5/2 kernel and one
 * length scale per axis (Rasmussen and Williams, Gaussian Processes for Machine Learning). */
#ifndef EBB_EXPERIMENT_SEARCH_GAUSSIAN_PROCESS_H
#define EBB_EXPERIMENT_SEARCH_GAUSSIAN_PROCESS_H

#include "scenario/sweep/design.h"

struct ebb_observation {
    size_t site;
    double value;
    double noise_variance;
};

typedef EBB_VECTOR(struct ebb_observation) ebb_observations;

/* The snapped coordinates at which a process is observed or predicted. */
typedef EBB_VECTOR(const double *) ebb_sites;

struct ebb_gaussian_process;

struct ebb_prediction {
    double mean;
    double variance;       /* of the underlying function */
    double noise_variance; /* that a typical observation adds */
};

/* Fits the hyperparameters to `observations`, which must not be empty, and computes the posterior
 * at every site. `extra_count` bounds the later calls of `ebb_assume_prediction`. */
struct ebb_gaussian_process *ebb_fit_gaussian_process(struct ebb_arena *arena,
                                                      const struct ebb_design *design,
                                                      const ebb_sites *sites,
                                                      const ebb_observations *observations,
                                                      size_t extra_count);

struct ebb_prediction ebb_predict(const struct ebb_gaussian_process *process, size_t site);

/* Conditions on the predicted mean at `site` as if it had been observed. This reduces the variance
 * near the site and changes no mean. */
void ebb_assume_prediction(struct ebb_gaussian_process *process, size_t site);

#endif
