#include "support/program.h"

#include "allocation/queries.h"
#include "query/window.h"
#include "strategies/strategies.h"

constexpr int MAX_COLUMNS = 12;

static struct ebb_directory create_directory(const struct ebb_strategy *strategy,
                                             const char *settings, uint32_t columns,
                                             uint32_t nodes) {
    const struct ebb_allocation_context context = {
        .settings = strategy->keys != NULL ? decode_settings(strategy->keys, settings) : NULL,
        .columns = columns,
    };
    return ebb_directory_create(strategy->methods, context, nodes);
}

/* Returns the signature's size. Only that many bytes are copied to the controller. */
static size_t publish_signature(struct ebb_directory *directory, uint32_t node,
                                struct ebb_readings rows) {
    const struct ebb_signature signature = directory->methods->summarise(&directory->context, rows);
    void *sent = ebb_copy(NULL, signature.bytes, signature.size);
    ebb_directory_store(directory, node, sent, signature.size);
    free(sent);
    free(signature.bytes);
    return signature.size;
}

static bool is_engaged(struct ebb_directory *directory, const double *point) {
    struct ebb_predicate predicates[MAX_COLUMNS];
    for (uint32_t c = 0; c < directory->context.columns; c++) {
        predicates[c] = (struct ebb_predicate){point[c], point[c], c};
    }
    const struct ebb_range_query query = {predicates, directory->context.columns};
    return select_nodes(directory, &query, 0, 1).count == 1;
}

static bool is_engaged_by_signature(const char *settings, struct ebb_readings rows, double x,
                                    double y) {
    struct ebb_directory directory = create_directory(
        &ebb_allocation_signature, ebb_format(get_test_arena(), "{outliers: false, %s}", settings),
        rows.columns, 1);
    publish_signature(&directory, 0, rows);
    const bool engaged = is_engaged(&directory, (double[]){x, y});
    ebb_directory_destroy(&directory);
    return engaged;
}

/* The rows lie along (3, 4) through (0, 10), a line that passes the origin at a distance of 6. */
TEST(engagement_follows_equation_5) {
    const struct ebb_readings rows = {(double[]){-3, 6, 0, 10, 3, 14}, 3, 2};
    assert_true(is_engaged_by_signature("tolerance: 6.01", rows, 0, 10));
    assert_false(is_engaged_by_signature("tolerance: 5.99", rows, 0, 10));
    assert_true(is_engaged_by_signature("tolerance: 0.01", rows, 300, 400));
    assert_true(is_engaged_by_signature("tolerance: 0.01, centred: true", rows, 30, 50));
    assert_false(is_engaged_by_signature("tolerance: 5.99, centred: true", rows, 0, 0));
    assert_true(is_engaged_by_signature("tolerance: 0, components: 2", rows, -77, 1000));
    /* The standard deviations are 2.45 and 3.27. */
    assert_true(is_engaged_by_signature("min_degree: 2", rows, 2.4, 13.2));
    assert_false(is_engaged_by_signature("min_degree: 2", rows, 2.5, 13.2));
    assert_true(is_engaged_by_signature("min_degree: 1.5", rows, 2.5, 13.2));
    assert_false(is_engaged_by_signature("min_degree: 1.5", rows, 2.5, 13.3));
}

TEST(signature_excludes_outliers) {
    double values[20] = {[0] = 50, [1] = 1, [2] = -1};
    struct ebb_directory directory =
        create_directory(&ebb_allocation_signature, "min_degree: 2", 1, 1);
    publish_signature(&directory, 0, (struct ebb_readings){values, 20, 1});
    assert_true(is_engaged(&directory, (double[]){0.3}));
    assert_false(is_engaged(&directory, (double[]){0.4}));
    publish_signature(&directory, 0, (struct ebb_readings){values, 1, 1});
    assert_true(is_engaged(&directory, (double[]){50}));
    ebb_directory_destroy(&directory);
}

TEST(signature_handles_degenerate_batches) {
    const double equal[] = {-3, 4, -3, 4, -3, 4};
    for (uint32_t count = 1; count <= 3; count++) {
        const struct ebb_readings rows = {equal, count, 2};
        assert_true(is_engaged_by_signature("tolerance: 0.001, min_degree: 2", rows, -3, 4));
        assert_false(is_engaged_by_signature("tolerance: 4.9", rows, 4, 3));
        assert_true(is_engaged_by_signature("tolerance: 0, centred: true", rows, -3, 4));
        assert_false(is_engaged_by_signature("tolerance: 4.9, centred: true", rows, -6, 8));
    }
    assert_true(
        is_engaged_by_signature("tolerance: 0", (struct ebb_readings){(double[6]){}, 3, 2}, 0, 0));
    assert_true(is_engaged_by_signature("tolerance: 0", (struct ebb_readings){equal, 6, 1}, 99, 0));
}

/* Columns that are constant, integer, heavy-tailed, very large, subnormal, or have a small range
 * and a large offset. */
static struct ebb_readings generate_edge_case_rows(struct ebb_random *random, uint32_t count,
                                                   uint32_t columns) {
    static const double scales[] = {0, 1, 1, 37.5, 1e-9, 1e-310, 1e90};
    static const double offsets[] = {0, 0, 0.1, -1013.25, 1.7e9, -1e99};
    double *values = EBB_NEW(get_test_arena(), double, (size_t)count *columns);
    for (uint32_t c = 0; c < columns; c++) {
        const double scale = scales[ebb_random_below(random, EBB_COUNT(scales))];
        const double offset = offsets[ebb_random_below(random, EBB_COUNT(offsets))];
        const bool is_integer = ebb_random_below(random, 2) == 0;
        for (uint32_t r = 0; r < count; r++) {
            const double value = tan(3 * ebb_random_uniform(random) - 1.5);
            values[r * columns + c] = offset + scale * (is_integer ? round(value) : value);
        }
    }
    return (struct ebb_readings){values, count, columns};
}

TEST(synopsis_covers_every_row_within_budget) {
    static const uint32_t counts[] = {1, 2, 3, 17, 40, 40, 168, 1300};
    static const size_t budgets[] = {4, 5, 9, 32, 32, 200};
    struct ebb_random random = ebb_random_stream(1, "synopsis", 0);
    for (int trial = 0; trial < 240; trial++) {
        const uint32_t column_count =
            1 + ebb_random_below(&random, trial % 3 == 0 ? 2 : MAX_COLUMNS);
        const size_t bytes = budgets[ebb_random_below(&random, EBB_COUNT(budgets))];
        const struct ebb_readings rows =
            generate_edge_case_rows(&random, counts[trial % 8], column_count);
        struct ebb_directory directory =
            create_directory(&ebb_allocation_synopsis,
                             ebb_format(get_test_arena(), "bytes: %zu", bytes), column_count, 1);
        assert_in_range(publish_signature(&directory, 0, rows), 1, bytes * column_count);
        for (uint32_t r = 0; r < rows.count; r++) {
            require_that(is_engaged(&directory, ebb_readings_get_row(rows, r)),
                         "trial %d lost row %u", trial, r);
        }
        ebb_directory_destroy(&directory);
    }
}

TEST(synopsis_excludes_empty_interior_of_bounding_box) {
    double values[2 * 3000];
    for (size_t r = 0; r < 3000; r++) {
        values[2 * r] = cos((double)r);
        values[2 * r + 1] = sin((double)r);
    }
    struct ebb_directory directory = create_directory(&ebb_allocation_synopsis, "{}", 2, 1);
    publish_signature(&directory, 0, (struct ebb_readings){values, 3000, 2});
    for (int angle = 0; angle < 50; angle++) {
        assert_false(is_engaged(&directory, (double[]){0.6 * cos(angle), 0.6 * sin(angle)}));
    }
    ebb_directory_destroy(&directory);
}

/* Integer values, so that many lie exactly on range bounds. */
static struct ebb_readings generate_integer_rows(struct ebb_random *random, uint32_t count,
                                                 double level) {
    double *values = EBB_NEW(get_test_arena(), double, 3 * count);
    const double corner = level + ebb_random_below(random, 300);
    for (uint32_t i = 0; i < 3 * count; i++) {
        values[i] = corner + ebb_random_below(random, 400);
    }
    return (struct ebb_readings){values, count, 3};
}

static struct ebb_range_query generate_integer_query(struct ebb_random *random, double level,
                                                     struct ebb_predicate *predicates) {
    uint32_t count = 0;
    for (uint32_t c = 0; c < 3; c++) {
        const double low = level + ebb_random_below(random, 800) - 50;
        const uint32_t form = ebb_random_below(random, 6);
        if (form > 0) {
            predicates[count++] = (struct ebb_predicate){
                form == 1 ? -INFINITY : low, form == 2 ? INFINITY : low + 20 * (form - 1.0), c};
        }
    }
    return (struct ebb_range_query){predicates, count};
}

static void assert_selection_matches_scan(struct ebb_directory *directory,
                                          struct ebb_range_query query,
                                          struct ebb_engagement selected) {
    uint32_t count = 0;
    for (uint32_t node = 0; node < directory->node_count; node++) {
        const void *signature = directory->signatures[node];
        if (signature != NULL &&
            (directory->methods->engage != NULL
                 ? directory->methods->engage(&directory->context, signature, query)
                 : ebb_box_intersects(signature, query))) {
            assert_true(count < selected.count && selected.nodes[count] == node);
            count++;
        }
    }
    assert_int_equal(selected.count, count);
}

/* Signatures change before every query at first, then ever more rarely, so that batches of every
 * size are evaluated and discarded. Some queries are skipped. A few times, enough change at once
 * for the index to be rebuilt. */
TEST(index_matches_linear_scan_under_drift) {
    const struct ebb_strategy *strategies[] = {&ebb_allocation_bounds, &ebb_allocation_synopsis};
    constexpr uint32_t QUERY_COUNT = 5000;
    constexpr uint32_t NODE_COUNT = EBB_BLOCK_NODES + 70;
    struct ebb_random random = ebb_random_stream(1, "index", 0);
    struct ebb_range_query *queries =
        EBB_NEW(get_test_arena(), struct ebb_range_query, QUERY_COUNT);
    for (uint32_t id = 0; id < QUERY_COUNT; id++) {
        queries[id] = generate_integer_query(&random, EBB_MIN(id, 1500),
                                             EBB_NEW(get_test_arena(), struct ebb_predicate, 3));
    }
    for (size_t s = 0; s < EBB_COUNT(strategies); s++) {
        struct ebb_directory directory = create_directory(strategies[s], "{}", 3, NODE_COUNT);
        for (uint32_t id = 0; id < QUERY_COUNT; id += id % 7 == 0 ? 2 : 1) {
            assert_selection_matches_scan(&directory, queries[id],
                                          select_nodes(&directory, queries, id, QUERY_COUNT));
            const bool has_update = id < 1500 || ebb_random_below(&random, (id - 1490) / 5) == 0;
            for (uint32_t i = 0; i < (id % 700 == 0 ? NODE_COUNT : has_update); i++) {
                const struct ebb_readings rows =
                    generate_integer_rows(&random, 3, EBB_MIN(id, 1500));
                publish_signature(&directory, ebb_random_below(&random, NODE_COUNT), rows);
            }
        }
        ebb_directory_destroy(&directory);
    }
}

/* Some values are just beside a range bound: in its cell, or even at its position. */
static struct ebb_readings generate_nearly_integer_rows(struct ebb_random *random, uint32_t count) {
    static const double offsets[] = {0, 1e-9, -1e-9, 0.05, -0.05};
    const struct ebb_readings rows = generate_integer_rows(random, count, 0);
    double *values = EBB_NEW(get_test_arena(), double, 3 * count);
    for (uint32_t i = 0; i < 3 * count; i++) {
        values[i] = rows.values[i] + offsets[ebb_random_below(random, EBB_COUNT(offsets))];
    }
    return (struct ebb_readings){values, count, 3};
}

TEST(window_query_matches_linear_scan) {
    struct ebb_random random = ebb_random_stream(1, "window", 0);
    void *memory = ebb_allocate(get_test_arena(), 1, ebb_row_window_get_size(3, 300));
    for (uint32_t trial = 0; trial < 6000; trial++) {
        const struct ebb_readings rows = generate_nearly_integer_rows(&random, trial / 20);
        const struct ebb_row_window window = ebb_row_window_create(memory, rows);
        struct ebb_predicate predicates[3];
        const struct ebb_range_query query = generate_integer_query(&random, 0, predicates);
        double sum = 0;
        const uint32_t first_row = trial % 3 * 20;
        for (uint32_t r = first_row; r < rows.count; r++) {
            const double *row = ebb_readings_get_row(rows, r);
            uint32_t satisfied_count = 0;
            for (uint32_t p = 0; p < query.count; p++) {
                satisfied_count += predicates[p].low <= row[predicates[p].column] &&
                                   row[predicates[p].column] <= predicates[p].high;
            }
            sum += satisfied_count == query.count ? row[2] : 0;
        }
        struct ebb_partial partial;
        ebb_row_window_execute(&window, query, &(struct ebb_range_aggregate){.x = 2}, first_row,
                               &partial);
        assert_near(ebb_partial_evaluate(&partial, EBB_RANGE_SUM), sum, 1e-6);
        if (partial.count > 0) {
            assert_int_equal(ebb_row_window_filter_queries(&window, &query, &(uint32_t){0}, 1), 1);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(engagement_follows_equation_5),
        cmocka_unit_test(signature_excludes_outliers),
        cmocka_unit_test(signature_handles_degenerate_batches),
        cmocka_unit_test(synopsis_covers_every_row_within_budget),
        cmocka_unit_test(synopsis_excludes_empty_interior_of_bounding_box),
        cmocka_unit_test(index_matches_linear_scan_under_drift),
        cmocka_unit_test(window_query_matches_linear_scan),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
