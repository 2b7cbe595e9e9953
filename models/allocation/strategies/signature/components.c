#include "components.h"

#include "query/statistics.h"

#include <gsl/gsl_eigen.h>
#include <stdlib.h>

void ebb_compute_principal_components(struct ebb_readings rows, const double *origin,
                                      double *values, double *vectors) {
    const size_t d = rows.columns;
    double *products = EBB_NEW(NULL, double, d *d); /* GSL reads the lower triangle only */
    for (uint32_t r = 0; r < rows.count; r++) {
        const double *row = ebb_readings_get_row(rows, r);
        for (size_t i = 0; i < d; i++) {
            const double weighted = (row[i] - origin[i]) / rows.count;
            for (size_t j = 0; j <= i; j++) {
                products[i * d + j] += weighted * (row[j] - origin[j]);
            }
        }
    }
    gsl_matrix_view matrix = gsl_matrix_view_array(products, d, d);
    gsl_matrix_view basis = gsl_matrix_view_array(vectors, d, d);
    gsl_vector_view spectrum = gsl_vector_view_array(values, d);
    gsl_eigen_symmv_workspace *workspace = gsl_eigen_symmv_alloc(d);
    gsl_eigen_symmv(&matrix.matrix, &spectrum.vector, &basis.matrix, workspace);
    gsl_eigen_symmv_sort(&spectrum.vector, &basis.matrix, GSL_EIGEN_SORT_VAL_DESC);
    gsl_matrix_transpose(&basis.matrix);
    gsl_eigen_symmv_free(workspace);
    free(products);
}

uint32_t ebb_count_components(const double *values, uint32_t column_count,
                              double variance_fraction) {
    double total = 0;
    for (uint32_t k = 0; k < column_count; k++) {
        total += values[k];
    }
    const double required_variance =
        variance_fraction * total * (1 - 1e-12); /* rounding must not add a component */
    uint32_t count = 0;
    double explained = 0;
    while (count < column_count && explained < required_variance) {
        explained += values[count++];
    }
    return count;
}
