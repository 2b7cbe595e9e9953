/* SQLite callbacks of the statistical aggregates. A NaN result becomes NULL. */
#include "execution/functions.h"

#include "execution/exact_sum.h"
#include "sql/statistics.h"

/* Returns sum(ab) - sum(a) sum(b) / n. A difference within the rounding error of the sums is
 * returned as 0, so a constant column has zero variance. */
static double compute_centred_sum(struct double_double n, struct double_double a,
                                  struct double_double b, struct double_double ab) {
    const struct double_double products = ebb_double_double_multiply(n, ab);
    const double difference =
        ebb_double_double_add(products, ebb_double_double_negate(ebb_double_double_multiply(a, b)))
            .high;
    return fabs(difference) <= fabs(products.high) * n.high * 1e-31 ? 0 : difference / n.high;
}

static void set_result(sqlite3_context *context, const struct statistic *statistic,
                       const struct double_double sums[MOMENT_COUNT]) {
    const struct double_double n = sums[MOMENT_N];
    const struct double_double y = sums[MOMENT_Y];
    const struct double_double x = sums[MOMENT_X];
    if (n.high > 0) {
        const struct central_moments central_moments = {
            n.high,
            y.high / n.high,
            x.high / n.high,
            compute_centred_sum(n, y, y, sums[MOMENT_YY]),
            compute_centred_sum(n, x, x, sums[MOMENT_XX]),
            compute_centred_sum(n, x, y, sums[MOMENT_XY])};
        sqlite3_result_double(context, statistic->value(&central_moments));
    }
}

static struct exact_sum *get_sums(sqlite3_context *context) {
    return sqlite3_aggregate_context(context, MOMENT_COUNT * sizeof(struct exact_sum));
}

static void accumulate_moments(sqlite3_context *context, sqlite3_value *first, sqlite3_value *last,
                               int sign) {
    if (sqlite3_value_type(first) == SQLITE_NULL || sqlite3_value_type(last) == SQLITE_NULL) {
        return;
    }
    bool integer = false;
    const struct double_double y = ebb_double_double_read(first, &integer);
    const struct double_double x = ebb_double_double_read(last, &integer);
    const struct double_double terms[MOMENT_COUNT] = {{1, 0},
                                                      y,
                                                      x,
                                                      ebb_double_double_multiply(y, y),
                                                      ebb_double_double_multiply(x, x),
                                                      ebb_double_double_multiply(y, x)};
    const struct statistic *statistic = sqlite3_user_data(context);
    struct exact_sum *sums = get_sums(context);
    for (size_t i = 0; i < MOMENT_COUNT; i++) {
        if (statistic->moments >> i & 1) {
            ebb_exact_sum_update(&sums[i], terms[i], sign);
        }
    }
}

static void add_value(sqlite3_context *context, int count, sqlite3_value **args) {
    accumulate_moments(context, args[0], args[count - 1], 1);
}

static void remove_value(sqlite3_context *context, int count, sqlite3_value **args) {
    accumulate_moments(context, args[0], args[count - 1], -1);
}

static void finalize_statistic(sqlite3_context *context) {
    struct double_double sums[MOMENT_COUNT];
    for (size_t i = 0; i < MOMENT_COUNT; i++) {
        sums[i] = ebb_exact_sum_round(&get_sums(context)[i]);
    }
    set_result(context, sqlite3_user_data(context), sums);
}

static void compute_from_sums(sqlite3_context *context, int count, sqlite3_value **args) {
    struct double_double sums[MOMENT_COUNT] = {};
    for (int i = 1; i < count; i++) {
        bool integer = false;
        sums[i - 1] = ebb_double_double_read(args[i], &integer);
    }
    set_result(context, ebb_find_statistic((const char *)sqlite3_value_text(args[0])), sums);
}

void ebb_register_statistics(sqlite3 *database) {
    const int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC;
    for (size_t i = 0; i < ebb_statistic_count; i++) {
        sqlite3_create_window_function(database, ebb_statistics[i].name,
                                       ebb_statistics[i].arguments, flags,
                                       ebb_make_user_data(&ebb_statistics[i]), add_value,
                                       finalize_statistic, finalize_statistic, remove_value, NULL);
    }
    sqlite3_create_function(database, "from_sums", 1 + MOMENT_COUNT, flags, NULL, compute_from_sums,
                            NULL, NULL);
}
