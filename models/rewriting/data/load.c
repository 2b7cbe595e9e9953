/* Tables from CSV files. */
#include "data/table.h"

#include "sql/datetime.h"

#include <ebbsim/text.h>

#include <math.h>
#include <string.h>
#include <strings.h>

constexpr int MAX_COLUMNS = 2000; /* SQLite's limit */
constexpr int MAX_TEXT_SURPLUS = 100;

/* Counts numeric and text cells in a column that has no declared type. */
struct column_counts {
    int64_t numeric_surplus; /* numeric minus text cells; counted down to -MAX_TEXT_SURPLUS */
    const char *first_text;  /* the first non-numeric cell */
    size_t line;             /* of `first_text` */
    const char *first_leading_zero; /* the first number with a leading zero, and its line */
};

struct date_state {
    bool decided; /* set at the first non-missing cell */
    char cell[DATETIME_TEXT_SIZE];
};

struct loader {
    struct date_state *dates;
    struct column_counts *column_counts;
    struct sharded_table *table;
    struct ebb_csv *csv;
    const ebb_names *missing; /* markers that are NULL in text columns too */
    const enum declared_type *declared;
    struct value *row;
    bool *converted;   /* per column: a cell was parsed instead of stored as text */
    bool needs_reload; /* a converted column was later inferred as text or as timestamp */
};

[[nodiscard]] static bool add_columns(struct sharded_table *table, const struct ebb_csv *csv,
                                      const char *path, struct ebb_error *error) {
    if (ebb_csv_width(csv) > MAX_COLUMNS) {
        return ebb_bad_input(error, "%s has more than %d columns", path, MAX_COLUMNS);
    }
    for (size_t i = 0; i < ebb_csv_width(csv); i++) {
        const char *name = ebb_csv_name(csv, i);
        name = name[0] != '\0' ? name : ebb_format(table->arena, "column%zu", i + 1);
        for (size_t j = 0; j < i; j++) {
            if (strcasecmp(name, table->relation.columns.items[j].name) == 0) {
                return ebb_bad_input(error, "%s: columns %zu and %zu are both named %s", path,
                                     j + 1, i + 1, name);
            }
        }
        ebb_sharded_table_add_column(table, name, TYPE_NONE);
    }
    return true;
}

bool ebb_sharded_table_read_header(struct sharded_table *table, struct table_file file,
                                   struct ebb_error *error) {
    struct ebb_csv *csv = ebb_csv_open_input(NULL, file.path, file.options, NULL, error);
    if (csv == NULL) {
        return false;
    }
    const bool ok = add_columns(table, csv, file.path, error);
    ebb_csv_close(csv);
    return ok;
}

[[nodiscard]] static bool read_declared(struct loader *loader, size_t index,
                                        struct ebb_csv_value cell, struct ebb_error *error) {
    const bool integer = loader->declared[index] == DECLARED_INTEGER;
    if (integer && cell.kind == EBB_CSV_REAL && cell.number == floor(cell.number) &&
        fabs(cell.number) < 0x1p53) {
        loader->row[index] = ebb_integer_value((int64_t)cell.number);
    } else if (cell.kind == EBB_CSV_TEXT || (integer && cell.kind == EBB_CSV_REAL)) {
        return ebb_csv_reject(loader->csv, index, error, "expected %s, as declared, not '%.60s'",
                              integer ? "an integer" : "a number",
                              ebb_csv_text(loader->csv, index));
    }
    return true;
}

/* Matches currency amounts and percentages ($12.50, 7 %), which SQL would sum as 0. */
static bool is_amount(const char *text) {
    return text[strspn(text, "0123456789.,+- $%€£¥")] == '\0' &&
           strpbrk(text, "0123456789") != NULL && text[strspn(text, "0123456789.,+- ")] != '\0';
}

static void count_cell(struct loader *loader, size_t index, struct ebb_csv_value cell) {
    const char *text = ebb_csv_text(loader->csv, index);
    struct ebb_arena *arena = loader->table->arena;
    struct column_counts *counts = &loader->column_counts[index];
    counts->numeric_surplus +=
        cell.kind == EBB_CSV_TEXT && !is_amount(text) ? -1 : cell.kind != EBB_CSV_MISSING;
    if (cell.kind == EBB_CSV_TEXT && counts->first_text == NULL) {
        counts->first_text = ebb_format(arena, "%.40s", text);
        counts->line = ebb_csv_line(loader->csv);
    } else if (cell.kind != EBB_CSV_TEXT && cell.leading_zero &&
               counts->first_leading_zero == NULL) {
        counts->first_leading_zero =
            ebb_format(arena, "'%.40s' on line %zu", text, ebb_csv_line(loader->csv));
    }
}

/* Rejects a mostly numeric column with text cells, since inferring it as text would silently change
 * comparisons and sort order. */
[[nodiscard]] static bool check_numeric_columns(const struct loader *loader, const char *path,
                                                struct ebb_error *error) {
    for (size_t i = 0; i < loader->table->relation.columns.count; i++) {
        const struct column_counts *counts = &loader->column_counts[i];
        if (counts->numeric_surplus > 0 && counts->first_text != NULL &&
            counts->first_leading_zero == NULL) {
            const char *name = loader->table->relation.columns.items[i].name;
            return ebb_bad_input(
                error,
                "%s:%zu: column '%.60s' is mostly numeric, but contains '%s'; delete the row if it "
                "is not data, use unformatted numbers, or declare `types: {%.60s: text}`",
                path, counts->line, name, counts->first_text, name);
        }
    }
    return true;
}

static bool has_dates(struct loader *loader, size_t index) {
    struct attribute *column = &loader->table->relation.columns.items[index];
    struct date_state *dates = &loader->dates[index];
    if (!dates->decided && !ebb_csv_missing(loader->csv, index)) {
        dates->decided = true;
        if (loader->declared[index] == DECLARED_NONE && ebb_csv_is_date(loader->csv, index)) {
            column->logical = EBB_MAX(column->logical, LOGICAL_DATE);
            column->type = TYPE_TEXT;
        }
    }
    return column->logical != LOGICAL_NONE;
}

[[nodiscard]] static bool read_timestamp(struct loader *loader, size_t index, int64_t *timestamp,
                                         struct ebb_error *error) {
    const char *text = ebb_csv_text(loader->csv, index);
    const bool is_date = ebb_csv_is_date(loader->csv, index);
    double seconds = 0;
    if (is_date || (loader->declared[index] == DECLARED_TIMESTAMP && strchr(text, ':') == NULL)) {
        if (!ebb_csv_time(loader->csv, index, &seconds, error)) {
            return false;
        }
        const double microseconds = seconds * (double)MICROSECONDS_PER_SECOND;
        if (microseconds >= (double)MIN_TIMESTAMP && microseconds < (double)MAX_TIMESTAMP) {
            *timestamp = (int64_t)floor(seconds) * MICROSECONDS_PER_SECOND +
                         llround((seconds - floor(seconds)) * (double)MICROSECONDS_PER_SECOND);
            return true;
        }
    }
    return ebb_csv_reject(loader->csv, index, error, "expected a date, found '%.60s'", text);
}

/* Stores the canonical text. The first cell with a time of day makes the column a timestamp. */
[[nodiscard]] static bool read_date(struct loader *loader, size_t index, struct ebb_error *error) {
    struct attribute *column = &loader->table->relation.columns.items[index];
    const struct value text = ebb_text_value(ebb_csv_text(loader->csv, index));
    struct datetime datetime = {};
    if (text.size <= DATE_LENGTH && ebb_parse_datetime(text, &datetime)) {
        if (column->logical == LOGICAL_DATE && text.size == DATE_LENGTH && text.bytes[4] == '-' &&
            text.bytes[7] == '-') {
            loader->row[index] = text;
            return true;
        }
    } else if (ebb_csv_missing(loader->csv, index)) {
        return true;
    } else if (!read_timestamp(loader, index, &datetime.local, error)) {
        return ebb_bad_input(error, "%s, or declare `types: {%.60s: text}`",
                             ebb_format(loader->table->arena, "%s", error->message), column->name);
    }
    if (column->logical == LOGICAL_DATE && loader->declared[index] == DECLARED_NONE &&
        (strchr(text.bytes, ':') != NULL || datetime.local % MICROSECONDS_PER_DAY != 0)) {
        column->logical = LOGICAL_TIMESTAMP;
        loader->needs_reload |= loader->table->rows > 0;
    }
    loader->row[index] = ebb_format_timestamp(datetime.local, loader->dates[index].cell);
    if (column->logical == LOGICAL_DATE) {
        loader->row[index].size = DATE_LENGTH;
    }
    return true;
}

[[nodiscard]] static bool read_cell(struct loader *loader, size_t index, struct ebb_error *error) {
    struct attribute *column = &loader->table->relation.columns.items[index];
    const size_t length = ebb_csv_length(loader->csv, index);
    const bool was_text = column->type == TYPE_TEXT;
    struct ebb_csv_value cell;
    struct ebb_error ignored;
    loader->row[index] = (struct value){};
    if (has_dates(loader, index)) {
        return read_date(loader, index, error);
    }
    if (length > 0 && !was_text) {
        if (!ebb_csv_value(loader->csv, index, &cell, error)) {
            return false;
        }
        if (cell.kind == EBB_CSV_INTEGER || cell.kind == EBB_CSV_REAL) {
            loader->row[index] = cell.kind == EBB_CSV_INTEGER ? ebb_integer_value(cell.integer)
                                                              : ebb_real_value(cell.number);
        }
        if (loader->declared[index] != DECLARED_NONE) {
            return read_declared(loader, index, cell, error);
        }
        count_cell(loader, index, cell);
        const bool text =
            cell.kind == EBB_CSV_TEXT || (cell.kind != EBB_CSV_MISSING && cell.leading_zero);
        column->type = text ? TYPE_TEXT : EBB_MAX(column->type, loader->row[index].type);
        loader->needs_reload |= text && loader->converted[index];
        loader->converted[index] = true;
    } else if (length > 0 && loader->column_counts[index].first_text != NULL &&
               loader->column_counts[index].numeric_surplus > -MAX_TEXT_SURPLUS &&
               ebb_csv_value(loader->csv, index, &cell, &ignored)) {
        count_cell(loader, index, cell);
    }
    if (length > 0 && column->type == TYPE_TEXT &&
        (loader->missing->count == 0 ||
         !ebb_names_have(loader->missing, ebb_csv_text(loader->csv, index)))) {
        loader->row[index] = (struct value){
            .type = TYPE_TEXT, .size = (uint32_t)length, .bytes = ebb_csv_text(loader->csv, index)};
    }
    return true;
}

[[nodiscard]] static bool read_rows(struct loader *loader, size_t max_count,
                                    struct ebb_error *error) {
    const size_t width = loader->table->relation.columns.count;
    ebb_sharded_table_reset(loader->table);
    loader->needs_reload = false;
    error->status = EBB_OK;
    for (size_t rows = 0; rows < max_count && ebb_csv_next(loader->csv, error); rows++) {
        for (size_t i = 0; i < width; i++) {
            if (!read_cell(loader, i, error)) {
                return false;
            }
        }
        if (!loader->needs_reload) {
            ebb_sharded_table_insert(loader->table, loader->row);
        }
    }
    return error->status == EBB_OK;
}

bool ebb_sharded_table_read(struct sharded_table *table, struct table_file file,
                            const enum declared_type *declared, size_t max_count,
                            struct ebb_error *error) {
    const size_t width = table->relation.columns.count;
    struct attribute *columns = table->relation.columns.items;
    struct loader loader = {EBB_NEW(table->arena, struct date_state, width),
                            EBB_NEW(table->arena, struct column_counts, width),
                            table,
                            ebb_csv_open_input(file.run, file.path, file.options, NULL, error),
                            &file.options->missing,
                            declared,
                            EBB_NEW(table->arena, struct value, width),
                            EBB_NEW(table->arena, bool, width),
                            false};
    if (loader.csv == NULL) {
        return false;
    }
    for (size_t i = 0; i < width; i++) {
        if (declared[i] != DECLARED_NONE) {
            columns[i].type = declared[i] == DECLARED_INTEGER ? TYPE_INTEGER
                              : declared[i] == DECLARED_REAL  ? TYPE_REAL
                                                              : TYPE_TEXT;
            columns[i].logical = declared[i] == DECLARED_DATE        ? LOGICAL_DATE
                                 : declared[i] == DECLARED_TIMESTAMP ? LOGICAL_TIMESTAMP
                                                                     : LOGICAL_NONE;
        }
    }
    bool ok = (ebb_csv_width(loader.csv) == width ||
               ebb_fail(error, "%s: the column count changed while the file was being read",
                        file.path)) &&
              read_rows(&loader, max_count, error) &&
              check_numeric_columns(&loader, file.path, error);
    if (ok && loader.needs_reload) {
        ebb_csv_rewind(loader.csv);
        ok = read_rows(&loader, max_count, error);
    }
    ebb_csv_close(loader.csv);
    table->leading_zero_cells = table->leading_zero_cells != NULL
                                    ? table->leading_zero_cells
                                    : EBB_NEW(table->arena, const char *, width);
    for (size_t i = 0; i < width; i++) {
        if (loader.column_counts[i].first_leading_zero != NULL &&
            loader.column_counts[i].first_text == NULL) {
            table->leading_zero_cells[i] = loader.column_counts[i].first_leading_zero;
        }
        columns[i].type = columns[i].affinity = EBB_MAX(columns[i].type, TYPE_INTEGER);
    }
    return ok;
}
