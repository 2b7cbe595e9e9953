/* Outlier elimination (section IV-A of the paper). */
#ifndef EBB_ALLOCATION_OUTLIERS_H
#define EBB_ALLOCATION_OUTLIERS_H

#include <ebbsim/allocation.h>

/* The right side of equation 3; infinite for fewer than three rows. */
double ebb_compute_grubbs_threshold(uint32_t count, double significance);

/* Copies to `inliers`, which must have capacity for all rows, the rows that pass the χ² test or
 * Grubbs's test. If none passes, returns all rows. */
struct ebb_readings ebb_remove_outliers(struct ebb_readings rows, double significance,
                                        double *inliers);

#endif
