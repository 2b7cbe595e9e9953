/* Double-double arithmetic: the unevaluated sum of two doubles, about 32 significant digits. */
#ifndef EBB_REWRITING_DOUBLE_DOUBLE_H
#define EBB_REWRITING_DOUBLE_DOUBLE_H

#include <math.h>
#include <sqlite3.h>

struct double_double {
    double high; /* the nearest double */
    double low;
};

static inline struct double_double ebb_two_sum(double a, double b) {
    const double sum = a + b;
    const double from_b = sum - a;
    return (struct double_double){sum, isfinite(sum) ? (a - (sum - from_b)) + (b - from_b) : 0};
}

static inline struct double_double ebb_double_double_add(struct double_double a,
                                                         struct double_double b) {
    const struct double_double sum = ebb_two_sum(a.high, b.high);
    return ebb_two_sum(sum.high, sum.low + (a.low + b.low));
}

static inline struct double_double ebb_double_double_negate(struct double_double a) {
    return (struct double_double){-a.high, -a.low};
}

static inline struct double_double ebb_double_double_multiply(struct double_double a,
                                                              struct double_double b) {
    const double product = a.high * b.high;
    const double rest = fma(a.high, b.high, -product) + (a.high * b.low + a.low * b.high);
    return ebb_two_sum(product, isfinite(product) ? rest : 0);
}

/* Reads a number or an encoded partial sum. Sets `*integer` if all its terms are integers. */
struct double_double ebb_double_double_read(sqlite3_value *value, bool *integer);

/* Sets the function result to `sum` in its smallest lossless encoding. */
void ebb_set_partial_sum_result(sqlite3_context *context, struct double_double sum, bool integer);

#endif
