/* Principal component analysis (section IV-B of the paper). */
#ifndef EBB_ALLOCATION_COMPONENTS_H
#define EBB_ALLOCATION_COMPONENTS_H

#include <ebbsim/allocation.h>

/* Computes the eigenvalues (descending) and unit eigenvectors (row-major) of the rows'
 * second-moment matrix about `origin`. If `origin` is their mean, that is the covariance matrix. */
void ebb_compute_principal_components(struct ebb_readings rows, const double *origin,
                                      double *values, double *vectors);

/* Returns the minimum number of components that explain `variance_fraction` of the variance. */
uint32_t ebb_count_components(const double *values, uint32_t column_count,
                              double variance_fraction);

#endif
