#include "support/testing.h"

#include "query/aggregate.h"
#include "strategies/signature/components.h"
#include "strategies/signature/outliers.h"

/* Two-sided critical values, as tabulated by Grubbs and Beck (1972) to three decimals. */
TEST(grubbs_thresholds_match_the_tables) {
    assert_near(ebb_compute_grubbs_threshold(3, 0.05), 1.155, 1e-3);
    assert_near(ebb_compute_grubbs_threshold(10, 0.05), 2.290, 1e-3);
    assert_near(ebb_compute_grubbs_threshold(20, 0.05), 2.709, 1e-3);
    assert_near(ebb_compute_grubbs_threshold(40, 0.05), 3.036, 1e-3);
    assert_near(ebb_compute_grubbs_threshold(10, 0.01), 2.482, 1e-3);
    assert_true(isinf(ebb_compute_grubbs_threshold(2, 0.05)));
}

/* Counts the inliers among 20 rows within 0.01 of `level` and one at level + outlier_offset. */
static uint32_t count_inliers(double level, double outlier_offset) {
    double values[21];
    double inliers[21];
    for (int i = 0; i < 20; i++) {
        values[i] = level + (i % 2 == 0 ? 0.01 : -0.01);
    }
    values[20] = level + outlier_offset;
    return ebb_remove_outliers((struct ebb_readings){values, 21, 1}, 0.05, inliers).count;
}

TEST(outlier_must_fail_both_tests) {
    assert_int_equal(count_inliers(100, 50), 20);
    assert_int_equal(count_inliers(100, 5), 21); /* Grubbs alone: chi-square is 0.23 */
    const double wide[] = {-30, -10, 11, 33};    /* chi-square alone */
    double inliers[4];
    assert_int_equal(ebb_remove_outliers((struct ebb_readings){wide, 4, 1}, 0.05, inliers).count,
                     4);
}

TEST(outliers_are_found_around_a_zero_or_negative_mean) {
    assert_int_equal(count_inliers(-100, -50), 20);
    assert_int_equal(count_inliers(-100, -5), 21);
    double values[40] = {[0] = 8, [1] = -8};
    double inliers[40];
    assert_int_equal(ebb_remove_outliers((struct ebb_readings){values, 40, 1}, 0.05, inliers).count,
                     38);
}

/* Rows at +-9, +-6 and +-3 along the orthonormal axes (1,2,2)/3, (2,1,-2)/3 and (2,-2,1)/3. */
TEST(eigenvectors_match_known_axes) {
    const double axes[3][3] = {{1, 2, 2}, {2, 1, -2}, {2, -2, 1}};
    const double mean[3] = {10, -20, 0};
    double rows[18];
    for (int i = 0; i < 18; i++) {
        const int axis = i / 6;
        rows[i] = mean[i % 3] + (i % 6 < 3 ? 1 : -1) * (3 - axis) * axes[axis][i % 3];
    }
    double values[3];
    double vectors[9];
    ebb_compute_principal_components((struct ebb_readings){rows, 6, 3}, mean, values, vectors);
    const double expected[3] = {27, 12, 3};
    for (int k = 0; k < 3; k++) {
        assert_near(values[k], expected[k], 1e-12);
        for (int c = 0; c < 3; c++) {
            assert_near(vectors[3 * k + c] * copysign(3, vectors[3 * k]), axes[k][c], 1e-12);
        }
    }
    assert_int_equal(ebb_count_components(values, 3, 0.6), 1);
    assert_int_equal(ebb_count_components(values, 3, 0.9), 2);
    assert_int_equal(ebb_count_components(values, 3, 1), 3);
}

/* Anscombe's first data set, with a large offset, split in two at every index. */
TEST(merged_partials_equal_full_aggregate) {
    const double x[] = {10, 8, 13, 9, 11, 14, 6, 4, 12, 7, 5};
    const double y[] = {8.04, 6.95, 7.58, 8.81, 8.33, 9.96, 7.24, 4.26, 10.84, 4.82, 5.68};
    const double offset = 1e9;
    for (int split_index = 0; split_index <= 11; split_index++) {
        struct ebb_partial parts[2] = {};
        for (int i = 0; i < 11; i++) {
            ebb_partial_add(&parts[i >= split_index], offset + x[i], y[i], EBB_RANGE_CORRELATION);
        }
        ebb_partial_merge(&parts[0], &parts[1], EBB_RANGE_CORRELATION);
        assert_near(ebb_partial_evaluate(parts, EBB_RANGE_COUNT), 11, 0);
        assert_near(ebb_partial_evaluate(parts, EBB_RANGE_SUM), 11 * offset + 99, 1e-4);
        assert_near(ebb_partial_evaluate(parts, EBB_RANGE_MEAN), offset + 9, 1e-5);
        assert_near(ebb_partial_evaluate(parts, EBB_RANGE_VARIANCE), 10, 1e-5);
        assert_near(ebb_partial_evaluate(parts, EBB_RANGE_MIN), offset + 4, 0);
        assert_near(ebb_partial_evaluate(parts, EBB_RANGE_MAX), offset + 14, 0);
        assert_near(ebb_partial_evaluate(parts, EBB_RANGE_CORRELATION), 0.81642, 1e-5);
    }
}

TEST(aggregates_of_too_few_rows_are_undefined) {
    struct ebb_partial partial = {};
    assert_near(ebb_partial_evaluate(&partial, EBB_RANGE_SUM), 0, 0);
    assert_true(isnan(ebb_partial_evaluate(&partial, EBB_RANGE_MEAN)));
    assert_true(isnan(ebb_partial_evaluate(&partial, EBB_RANGE_MAX)));
    ebb_partial_add(&partial, 0.1, 1, EBB_RANGE_CORRELATION);
    ebb_partial_add(&partial, 0.1, 2, EBB_RANGE_CORRELATION);
    assert_near(ebb_partial_evaluate(&partial, EBB_RANGE_VARIANCE), 0, 0);
    assert_true(isnan(ebb_partial_evaluate(&partial, EBB_RANGE_CORRELATION)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(grubbs_thresholds_match_the_tables),
        cmocka_unit_test(outlier_must_fail_both_tests),
        cmocka_unit_test(outliers_are_found_around_a_zero_or_negative_mean),
        cmocka_unit_test(eigenvectors_match_known_axes),
        cmocka_unit_test(merged_partials_equal_full_aggregate),
        cmocka_unit_test(aggregates_of_too_few_rows_are_undefined),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
