#include "execution/exact_sum.h"
#include "execution/functions.h"

#include <ebbsim/memory.h>

#include <stdint.h>
#include <string.h>

/* A partial sum that fits neither an int64_t nor a double is encoded as a blob: the double-double
 * value followed by one tag byte. */
constexpr unsigned char PARTIAL_TAG_INTEGER = 0xf1;
constexpr unsigned char PARTIAL_TAG_REAL = 0xf2;
constexpr int PARTIAL_SIZE = sizeof(struct double_double) + 1;

struct sum {
    struct exact_sum total;
    int64_t count;
    int64_t reals;
};

struct double_double ebb_double_double_read(sqlite3_value *value, bool *integer) {
    const int type = sqlite3_value_numeric_type(value);
    *integer = type == SQLITE_INTEGER;
    if (*integer) {
        const int64_t number = sqlite3_value_int64(value);
        const int64_t small = number % 4096;
        return ebb_two_sum((double)(number - small), (double)small);
    }
    if (type == SQLITE_BLOB && sqlite3_value_bytes(value) == PARTIAL_SIZE) {
        const unsigned char *bytes = sqlite3_value_blob(value);
        struct double_double partial;
        memcpy(&partial, bytes, sizeof partial);
        *integer = bytes[sizeof partial] == PARTIAL_TAG_INTEGER;
        if (*integer || bytes[sizeof partial] == PARTIAL_TAG_REAL) {
            return partial;
        }
    }
    return (struct double_double){sqlite3_value_double(value), 0};
}

static bool set_integer_result(sqlite3_context *context, struct double_double sum) {
    const __int128_t exact = fabs(sum.high) < 0x1p100 ? (__int128_t)sum.high + (int64_t)sum.low
                                                      : (__int128_t)INT64_MAX + 1;
    const bool fits = exact >= INT64_MIN && exact <= INT64_MAX;
    if (fits) {
        sqlite3_result_int64(context, (int64_t)exact);
    }
    return fits;
}

void ebb_set_partial_sum_result(sqlite3_context *context, struct double_double sum, bool integer) {
    if (!integer && sum.low == 0 && !isnan(sum.high)) {
        sqlite3_result_double(context, sum.high);
    } else if (!integer || !set_integer_result(context, sum)) {
        unsigned char bytes[PARTIAL_SIZE];
        memcpy(bytes, &sum, sizeof sum);
        bytes[sizeof sum] = integer ? PARTIAL_TAG_INTEGER : PARTIAL_TAG_REAL;
        sqlite3_result_blob(context, bytes, sizeof bytes, SQLITE_TRANSIENT);
    }
}

static struct sum *get_sum(sqlite3_context *context) {
    return sqlite3_aggregate_context(context, sizeof(struct sum));
}

static void accumulate_term(sqlite3_context *context, struct double_double term, bool integer,
                            int sign) {
    struct sum *sum = get_sum(context);
    ebb_exact_sum_update(&sum->total, term, sign);
    sum->count += sign;
    sum->reals += integer ? 0 : sign;
    if (sum->count == 0) {
        sum->total = (struct exact_sum){};
    }
}

static void accumulate_value(sqlite3_context *context, sqlite3_value *value, int sign) {
    if (sqlite3_value_type(value) != SQLITE_NULL) {
        bool integer = false;
        const struct double_double term = ebb_double_double_read(value, &integer);
        accumulate_term(context, term, integer, sign);
    }
}

static void add_value(sqlite3_context *context, int count, sqlite3_value **args) {
    accumulate_value(context, args[count - 1], 1);
}

static void remove_value(sqlite3_context *context, int count, sqlite3_value **args) {
    accumulate_value(context, args[count - 1], -1);
}

static void add_powers(sqlite3_context *context, int count, sqlite3_value **args) {
    struct double_double term = {1, 0};
    bool integers = true;
    for (int i = 0; i < count / 2; i++) {
        bool integer = false;
        if (sqlite3_value_type(args[i]) == SQLITE_NULL) {
            return;
        }
        const struct double_double factor = ebb_double_double_read(args[i], &integer);
        for (int power = sqlite3_value_int(args[i + count / 2]); power > 0; power--) {
            term = ebb_double_double_multiply(term, factor);
            integers = integers && integer;
        }
    }
    accumulate_term(context, term, integers, 1);
}

static void finalize_sum(sqlite3_context *context) {
    const struct sum *sum = get_sum(context);
    if (sum->reals > 0) {
        sqlite3_result_double(context, ebb_exact_sum_round(&sum->total).high);
    } else if (sum->count > 0 && !set_integer_result(context, ebb_exact_sum_round(&sum->total))) {
        sqlite3_result_error(context, "integer overflow", -1);
    }
}

static void finalize_total(sqlite3_context *context) {
    sqlite3_result_double(context, ebb_exact_sum_round(&get_sum(context)->total).high);
}

static void finalize_average(sqlite3_context *context) {
    const struct sum *sum = get_sum(context);
    if (sum->count > 0) {
        sqlite3_result_double(context, ebb_exact_sum_round(&sum->total).high / (double)sum->count);
    }
}

static void finalize_partial_sum(sqlite3_context *context) {
    const struct sum *sum = get_sum(context);
    if (sum->count > 0) {
        ebb_set_partial_sum_result(context, ebb_exact_sum_round(&sum->total), sum->reals == 0);
    }
}

/* For every() and bool_or(), `reals` counts the false values. */
static void accumulate_boolean(sqlite3_context *context, sqlite3_value *value, int sign) {
    if (sqlite3_value_type(value) != SQLITE_NULL) {
        accumulate_term(context, (struct double_double){}, sqlite3_value_double(value) != 0, sign);
    }
}

static void add_boolean(sqlite3_context *context, int count, sqlite3_value **args) {
    accumulate_boolean(context, args[count - 1], 1);
}

static void remove_boolean(sqlite3_context *context, int count, sqlite3_value **args) {
    accumulate_boolean(context, args[count - 1], -1);
}

static void finalize_every(sqlite3_context *context) {
    const struct sum *sum = get_sum(context);
    if (sum->count > 0) {
        sqlite3_result_int(context, sum->reals == 0);
    }
}

static void finalize_any(sqlite3_context *context) {
    const struct sum *sum = get_sum(context);
    if (sum->count > 0) {
        sqlite3_result_int(context, sum->reals < sum->count);
    }
}

void ebb_register_sums(sqlite3 *database) {
    static const struct {
        const char *name;
        int arguments;
        void (*add_value)(sqlite3_context *, int, sqlite3_value **);
        void (*remove_value)(sqlite3_context *, int, sqlite3_value **);
        void (*set_result)(sqlite3_context *);
    } functions[] = {
        {"sum", 1, add_value, remove_value, finalize_sum},
        {"total", 1, add_value, remove_value, finalize_total},
        {"avg", 1, add_value, remove_value, finalize_average},
        {"wide_sum", 1, add_value, NULL, finalize_partial_sum},
        {"power_sum", 4, add_powers, NULL, finalize_partial_sum},
        {"every", 1, add_boolean, remove_boolean, finalize_every},
        {"bool_or", 1, add_boolean, remove_boolean, finalize_any},
    };
    for (size_t i = 0; i < EBB_COUNT(functions); i++) {
        sqlite3_create_window_function(
            database, functions[i].name, functions[i].arguments, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
            NULL, functions[i].add_value, functions[i].set_result,
            functions[i].remove_value != NULL ? functions[i].set_result : NULL,
            functions[i].remove_value, NULL);
    }
}
