#include "data/column_order.h"

#include <ebbsim/numbers.h>

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static size_t get_prefix_length(const char *name) {
    size_t length = strlen(name);
    while (length > 0 && isdigit((unsigned char)name[length - 1])) {
        length--;
    }
    return length;
}

static int compare_numeric_suffixes(const void *left, const void *right, void *csv) {
    const char *a = ebb_csv_name(csv, *(const size_t *)left);
    const char *b = ebb_csv_name(csv, *(const size_t *)right);
    const double x = strtod(a + get_prefix_length(a), NULL);
    const double y = strtod(b + get_prefix_length(b), NULL);
    return EBB_ORDER(x, y);
}

enum column_order ebb_dias_order_columns(struct ebb_csv *csv, size_t *columns, size_t count) {
    const char *first = ebb_csv_name(csv, columns[0]);
    const size_t prefix_length = get_prefix_length(first);
    for (size_t i = 0; i < count; i++) {
        const char *name = ebb_csv_name(csv, columns[i]);
        if (get_prefix_length(name) != prefix_length || strncmp(name, first, prefix_length) != 0 ||
            name[prefix_length] == '\0') {
            return COLUMNS_IN_ORDER;
        }
    }
    size_t descent_count = 0;
    for (size_t i = 1; i < count; i++) {
        descent_count += compare_numeric_suffixes(&columns[i], &columns[i - 1], csv) < 0;
    }
    if (descent_count == 0) {
        return COLUMNS_IN_ORDER;
    }
    if (descent_count == 1 && count > 2 &&
        compare_numeric_suffixes(&columns[count - 1], &columns[0], csv) <= 0) {
        return COLUMNS_WRAP_AROUND;
    }
    qsort_r(columns, count, sizeof *columns, compare_numeric_suffixes, csv);
    return COLUMNS_SORTED;
}
