#include "repository/table.h"

#include "quality/estimate.h"
#include "repository/query_text.h"

#include <string.h>
#include <strings.h>

/* The columns of the quality dimensions come first, in the order of `enum ebb_dimension`. */
enum column {
    FREQUENCY = EBB_DIMENSIONS,
    NAME,
    PROVIDES,
    PATTERN,
    WINDOW,
    SELECTION,
    COLUMN_COUNT
};

struct table {
    struct ebb_catalog *catalog;
    struct ebb_csv *csv;
    const char *path;
    size_t columns[COLUMN_COUNT]; /* EBB_ABSENT if the file lacks it */
};

static const char *get_column_name(size_t column) {
    static const char *const names[] = {"frequency", "name",   "provides",
                                        "pattern",   "window", "selection"};
    return column < FREQUENCY ? ebb_dimension_names[column] : names[column - FREQUENCY];
}

/* A column whose name resembles an absent one, such as "latency (ms)", is an error: ignoring it
 * would make that quality ideal. */
[[nodiscard]] static bool check_unknown_column(const struct table *table, const char *name) {
    struct ebb_nearest nearest = {.wanted = name};
    for (size_t c = 0; c < COLUMN_COUNT; c++) {
        const char *known = get_column_name(c);
        if (table->columns[c] != EBB_ABSENT) {
            continue;
        }
        if (strncasecmp(name, known, strlen(known)) == 0) {
            return ebb_bad_input(
                table->catalog->error,
                "%s: rename the column '%.100s' to '%s', with any unit in its cells", table->path,
                name, known);
        }
        ebb_nearest_offer(&nearest, known);
    }
    if (nearest.best != NULL && nearest.distance == 1) {
        return ebb_bad_input(table->catalog->error, "%s: unknown column '%.100s'%s", table->path,
                             name, ebb_did_you_mean(&nearest).text);
    }
    return (strcasecmp(name, "select") != 0 && strcasecmp(name, "having") != 0 &&
            strcasecmp(name, "where") != 0) ||
           ebb_bad_input(table->catalog->error,
                         "%s: '%s' cannot be a column; it is a key of the scenario's entry",
                         table->path, name);
}

[[nodiscard]] static bool find_columns(struct table *table) {
    struct ebb_catalog *catalog = table->catalog;
    bool *is_known = EBB_NEW(catalog->arena, bool, ebb_csv_width(table->csv));
    for (size_t c = 0; c < COLUMN_COUNT; c++) {
        table->columns[c] = EBB_ABSENT;
        if (c == NAME || ebb_csv_has(table->csv, get_column_name(c))) {
            if (!ebb_csv_find(table->csv, get_column_name(c), &table->columns[c], catalog->error)) {
                return false;
            }
            is_known[table->columns[c]] = true;
        }
    }
    struct ebb_text ignored = {.arena = catalog->arena};
    for (size_t i = 0; i < ebb_csv_width(table->csv); i++) {
        const char *name = ebb_csv_name(table->csv, i);
        if (!is_known[i] && *name != '\0') {
            if (!check_unknown_column(table, name)) {
                return false;
            }
            ebb_text_add(&ignored, "%s%s", ignored.bytes.count > 0 ? ", " : "", name);
        }
    }
    if (ignored.bytes.count > 0) {
        EBB_PUSH(catalog->arena, catalog->warnings,
                 ebb_format(catalog->arena, "%s: ignoring the columns %.200s", table->path,
                            ebb_text_string(&ignored)));
    }
    return true;
}

/* Returns a copy of the cell, or NULL if it is missing. */
static char *get_cell(const struct table *table, size_t column) {
    const size_t index = table->columns[column];
    return index == EBB_ABSENT || ebb_csv_missing(table->csv, index)
               ? NULL
               : ebb_format(table->catalog->arena, "%s", ebb_csv_text(table->csv, index));
}

[[nodiscard]] static bool locate_error(const struct table *table, size_t column) {
    ebb_csv_locate(table->csv, table->columns[column], table->catalog->error);
    return false;
}

/* A plain number follows the file's decimal separator and is in seconds or hertz. Other text is a
 * quantity as in a scenario, such as 40ms or 95%. */
[[nodiscard]] static bool read_quality(const struct table *table, size_t column, double *value) {
    struct ebb_error *error = table->catalog->error;
    const char *text = get_cell(table, column);
    struct ebb_csv_value cell = {};
    if (text == NULL) {
        return true;
    }
    if (!ebb_csv_value(table->csv, table->columns[column], &cell, error)) {
        return false;
    }
    const enum ebb_type type = column == FREQUENCY       ? EBB_FREQUENCY
                               : column == EBB_Q_LATENCY ? EBB_DURATION
                               : column >= EBB_Q_AVAILABILITY && column < EBB_Q_SECURITY
                                   ? EBB_SHARE
                                   : EBB_NUMBER;
    *value = cell.number;
    if (cell.kind == EBB_CSV_TEXT && !ebb_parse_quantity(text, type, value, error)) {
        return locate_error(table, column);
    }
    const struct ebb_interval range = ebb_get_quality_range(column);
    return (*value >= range.low && *value <= range.high) ||
           ebb_csv_reject(table->csv, table->columns[column], error,
                          "%s must be from %g to %g, not %g", get_column_name(column), range.low,
                          range.high, *value);
}

[[nodiscard]] static bool read_query(const struct table *table, struct ebb_query_ast *query) {
    struct ebb_catalog *catalog = table->catalog;
    const char *window = get_cell(table, WINDOW);
    const char *selection = get_cell(table, SELECTION);
    query->pattern = ebb_parse_pattern(get_cell(table, PATTERN), catalog->arena, catalog->error);
    if (query->pattern == NULL) {
        return locate_error(table, PATTERN);
    }
    if (window != NULL && !ebb_parse_window(window, &query->window, catalog->error)) {
        return locate_error(table, WINDOW);
    }
    if (selection == NULL) {
        return true;
    }
    query->selection = strcasecmp(selection, "last") == 0 ? EBB_LAST : EBB_CUMULATIVE;
    return strcasecmp(selection, ebb_policy_names[query->selection]) == 0 ||
           ebb_csv_reject(table->csv, table->columns[SELECTION], catalog->error,
                          "expected last or cumulative, not '%.100s'", selection);
}

[[nodiscard]] static bool read_service(const struct table *table,
                                       const struct ebb_service_definition *overrides) {
    struct ebb_catalog *catalog = table->catalog;
    struct ebb_service_definition service = {
        .name = get_cell(table, NAME),
        .origin = {overrides->origin.key,
                   ebb_format(catalog->arena, "%s:%zu", table->path, ebb_csv_line(table->csv))},
        .settings = overrides->settings,
        .stated = ebb_make_unset_quality(),
        .query.selection = -1};
    if (service.name == NULL) {
        return ebb_csv_reject(table->csv, table->columns[NAME], catalog->error,
                              "the service has no name");
    }
    for (size_t c = 0; c <= FREQUENCY; c++) {
        if (!read_quality(table, c,
                          c == FREQUENCY ? &service.stated.frequency : &service.stated.value[c])) {
            return false;
        }
    }
    service.stated = ebb_quality_merge(&overrides->stated, service.stated);
    char *types = get_cell(table, PROVIDES);
    char *remainder = NULL;
    for (const char *type; (types != NULL || remainder != NULL) &&
                           (type = strtok_r(types, " ,;", &remainder)) != NULL;
         types = NULL) {
        EBB_PUSH(catalog->arena, service.provides, type);
    }
    if (get_cell(table, PATTERN) != NULL) {
        if (!read_query(table, &service.query)) {
            return false;
        }
        ebb_override_query(&service.query, &overrides->query);
    }
    return ebb_catalog_add_service(catalog, &service);
}

bool ebb_read_service_table(struct ebb_catalog *catalog,
                            const struct ebb_service_definition *overrides) {
    const struct ebb_service_settings *settings = overrides->settings;
    struct table table = {.catalog = catalog,
                          .path = settings->file,
                          .csv = ebb_csv_open_input(catalog->run, settings->file, &settings->csv,
                                                    "name", catalog->error)};
    if (table.csv == NULL) {
        return false;
    }
    bool is_valid = find_columns(&table);
    size_t row_count = 0;
    for (; is_valid && ebb_csv_next(table.csv, catalog->error); row_count++) {
        is_valid = read_service(&table, overrides);
    }
    ebb_csv_close(table.csv);
    return is_valid && catalog->error->status == EBB_OK &&
           (row_count > 0 || ebb_bad_input(catalog->error, "%s has no service", table.path));
}
