/* Looks up columns by name. */
#include "csv/columns.h"

#include "csv/state.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

constexpr int MAX_LISTED_COLUMNS = 12;

size_t ebb_csv_width(const struct ebb_csv *csv) {
    return csv->width;
}

const char *ebb_csv_name(const struct ebb_csv *csv, size_t column) {
    return csv->names[column];
}

/* Like strcasecmp, with "Invoice Id" equal to "invoice_id" and "InvoiceId". NumPy writes "# "
 * before a header. */
static int compare_normalized(const char *left, const char *right) {
    left += strncmp(left, "# ", 2) == 0;
    right += strncmp(right, "# ", 2) == 0;
    for (;; left++, right++) {
        left += strspn(left, " _");
        right += strspn(right, " _");
        const int difference = tolower((unsigned char)*left) - tolower((unsigned char)*right);
        if (difference != 0 || *left == '\0') {
            return difference;
        }
    }
}

bool ebb_csv_name_matches(const char *name, const char *pattern) {
    return compare_normalized(name, pattern) == 0 || fnmatch(pattern, name, FNM_CASEFOLD) == 0;
}

/* Stores the first two columns that equal `name` under `compare`, and returns their count. */
static size_t count_matching_columns(const struct ebb_csv *csv, const char *name,
                                     int (*compare)(const char *, const char *), size_t found[2]) {
    size_t count = 0;
    for (size_t i = 0; i < csv->width && count < 2; i++) {
        if (compare(csv->names[i], name) == 0) {
            found[count++] = i;
        }
    }
    return count;
}

bool ebb_csv_has(const struct ebb_csv *csv, const char *name) {
    size_t found[2];
    return count_matching_columns(csv, name, compare_normalized, found) > 0;
}

[[nodiscard]] static bool reject_unknown_column(const struct ebb_csv *csv, const char *name,
                                                struct ebb_error *error) {
    struct ebb_nearest nearest = {.wanted = name};
    struct ebb_text list = {.arena = csv->arena};
    for (size_t i = 0; i < csv->width; i++) {
        ebb_nearest_offer(&nearest, csv->names[i]);
        if (i < MAX_LISTED_COLUMNS) {
            ebb_text_add(&list, "%s%.60s", i > 0 ? ", " : "", csv->names[i]);
        }
    }
    const struct ebb_hint hint = ebb_did_you_mean(&nearest);
    return ebb_bad_input(error, "%s:%zu: no column '%s'%s The header has %s%s", csv->path,
                         csv->layout.line, name, hint.text[0] != '\0' ? hint.text : ".",
                         ebb_text_string(&list), csv->width > MAX_LISTED_COLUMNS ? ", ..." : "");
}

bool ebb_csv_find(const struct ebb_csv *csv, const char *name, size_t *column,
                  struct ebb_error *error) {
    size_t found[2] = {};
    size_t count = count_matching_columns(csv, name, strcmp, found);
    if (count == 0) {
        count = count_matching_columns(csv, name, compare_normalized, found);
    }
    if (count > 1) {
        return ebb_bad_input(error, "%s:%zu: columns %zu and %zu are both named '%s'; rename one",
                             csv->path, csv->layout.line, found[0] + 1, found[1] + 1, name);
    }
    *column = found[0];
    return count == 1 || reject_unknown_column(csv, name, error);
}

bool ebb_csv_find_time(struct ebb_csv *csv, const ebb_names *names, const char *default_name,
                       size_t *column, struct ebb_error *error) {
    if (names->count > EBB_MAX_TIME_COLUMNS) {
        return ebb_bad_input(error, "`time` names %zu columns; the maximum is %zu", names->count,
                             EBB_MAX_TIME_COLUMNS);
    }
    csv->time_column_count = EBB_MAX(names->count, 1);
    for (size_t i = 0; i < csv->time_column_count; i++) {
        if (!ebb_csv_find(csv, names->count > 0 ? names->items[i] : default_name,
                          &csv->time_columns[i], error)) {
            return false;
        }
    }
    *column = csv->time_columns[0];
    return true;
}

void ebb_csv_set_series_column(struct ebb_csv *csv, size_t column) {
    csv->series_column = column;
}

bool ebb_csv_match(const struct ebb_csv *csv, const char *pattern, struct ebb_arena *arena,
                   ebb_csv_columns *columns, struct ebb_error *error) {
    if (ebb_csv_has(csv, pattern)) {
        size_t column = 0;
        if (!ebb_csv_find(csv, pattern, &column, error)) {
            return false;
        }
        EBB_PUSH(arena, *columns, column);
        return true;
    }
    const size_t initial_count = columns->count;
    for (size_t i = 0; i < csv->width; i++) {
        if (fnmatch(pattern, csv->names[i], FNM_CASEFOLD) == 0) {
            EBB_PUSH(arena, *columns, i);
        }
    }
    return columns->count > initial_count || reject_unknown_column(csv, pattern, error);
}
