#include "csv/table_scan.h"

#include "csv/aggregates.h"
#include "csv/cell_parser.h"
#include "csv/reader.h"
#include "csv/row_class.h"

#include <ebbsim/numbers.h>

#include <stdlib.h>
#include <string.h>

constexpr size_t MAX_FOOTER_ROWS = 10;
constexpr size_t MIN_ROWS_FOR_LABEL_INFO_MESSAGE = 10;
/* Thresholds on the probability that a match is a coincidence. */
constexpr double NEGLIGIBLE_PROBABILITY = 1e-5;
constexpr double SMALL_PROBABILITY = 0.02;

static const char SUBTOTAL_REASON[] = "is a subtotal of the rows above it";

/* A row of class EBB_ROW_LABELED. */
struct candidate {
    size_t line;
    enum ebb_cell_type label_type;
    uint64_t label_shape;
    bool has_total_label;
    bool follows_blank_line; /* the table's first */
    double *values;
};

struct scanner {
    struct ebb_table_scan *scan;
    struct ebb_arena *arena;
    size_t width;
    double *values; /* of the current row */
    size_t blank_line_count;

    /* The data rows, without `first` and `footer`, and their labels. */
    struct ebb_column_aggregates *columns;
    size_t data_count;
    size_t label_counts[EBB_CELL_TEXT + 1];
    size_t word_label_count; /* text labels that are not identifiers */
    uint64_t label_shape;    /* of the latest identifier */
    bool has_mixed_shapes;

    struct candidate first;                   /* the first row, if `first.line` is not 0 */
    struct candidate footer[MAX_FOOTER_ROWS]; /* the latest consecutive candidates */
    size_t footer_count;

    /* The rows since the last subtotal, and all rows but subtotals. */
    struct ebb_column_aggregates *group;
    struct ebb_column_aggregates *all_groups;
    EBB_VECTOR(size_t) subtotal_lines;
    size_t last_subtotal_row;
    double subtotal_probability;
};

static void add_data_row(struct scanner *scanner, const struct candidate *row) {
    ebb_aggregates_add_row(scanner->columns, row->values, scanner->width);
    scanner->data_count++;
    scanner->label_counts[row->label_type]++;
    if (row->label_shape != 0) {
        scanner->has_mixed_shapes |=
            scanner->label_shape != 0 && scanner->label_shape != row->label_shape;
        scanner->label_shape = row->label_shape;
    } else {
        scanner->word_label_count += row->label_type == EBB_CELL_TEXT;
    }
}

/* Moves the oldest `count` rows of `footer` to the data rows, and recycles their buffers. */
static void flush_footer(struct scanner *scanner, size_t count) {
    for (; count > 0; count--) {
        const struct candidate row = scanner->footer[0];
        add_data_row(scanner, &row);
        memmove(scanner->footer, scanner->footer + 1, --scanner->footer_count * sizeof row);
        scanner->footer[scanner->footer_count] = row;
    }
}

static void copy_candidate(const struct scanner *scanner, struct candidate *target,
                           const struct candidate *row) {
    double *values =
        target->values != NULL ? target->values : EBB_NEW(scanner->arena, double, scanner->width);
    *target = *row;
    target->values = memcpy(values, row->values, scanner->width * sizeof *values);
}

/* Returns whether no data row has a label of the same type, such as text below dates. An empty
 * cell among numbers is an ordinary missing value. */
static bool has_foreign_label_type(const struct scanner *scanner, const struct candidate *row) {
    return scanner->label_counts[row->label_type] == 0 &&
           (row->label_type != EBB_CELL_MISSING || scanner->label_counts[EBB_CELL_NUMBER] == 0);
}

/* Returns whether the label differs in form from those of all data rows. */
static bool has_distinct_label(const struct scanner *scanner, const struct candidate *row) {
    const bool has_known_shape =
        row->label_shape != 0 &&
        (scanner->has_mixed_shapes || row->label_shape == scanner->label_shape);
    return has_foreign_label_type(scanner, row) ||
           (row->label_type == EBB_CELL_TEXT && scanner->word_label_count == 0 && !has_known_shape);
}

/* Classifies a first or footer row against the data rows. */
static struct ebb_summary_row classify_candidate(const struct scanner *scanner,
                                                 const struct candidate *row) {
    const struct ebb_aggregate_match match = ebb_aggregates_match_row(
        scanner->columns, row->values, scanner->width, EBB_AGGREGATE_SUM | EBB_AGGREGATE_MEAN);
    const double probability = match.coincidence_probability;
    const bool is_distinct = has_distinct_label(scanner, row);
    const bool is_foreign =
        has_foreign_label_type(scanner, row) && row->label_type == EBB_CELL_TEXT;
    const bool is_full_match = match.match_count > 0 && match.mismatch_count == 0;
    struct ebb_summary_row result = {row->line, EBB_VERDICT_DATA,
                                     "is the sum or mean of the other rows"};
    if (match.match_count > 0 && (is_distinct || row->has_total_label)) {
        const bool is_certain = probability < SMALL_PROBABILITY ||
                                ((is_foreign || row->has_total_label) && match.is_exact);
        result.verdict = is_certain ? EBB_VERDICT_SUMMARY : EBB_VERDICT_AMBIGUOUS;
    } else if (match.match_count > match.mismatch_count) {
        if (probability < NEGLIGIBLE_PROBABILITY && is_full_match && scanner->data_count > 2 &&
            row != &scanner->first) {
            result.verdict = EBB_VERDICT_SUMMARY;
        } else if (probability < SMALL_PROBABILITY || row->follows_blank_line) {
            result.verdict = EBB_VERDICT_AMBIGUOUS;
        } else if (is_full_match && match.is_exact) {
            result.verdict = EBB_VERDICT_PROBABLY_DATA;
        }
    } else if (is_distinct && row != &scanner->first && scanner->data_count > 1) {
        const struct ebb_aggregate_match other = ebb_aggregates_match_row(
            scanner->columns, row->values, scanner->width, EBB_AGGREGATE_OTHER);
        if (other.match_count > 0 && other.mismatch_count == 0) {
            result.verdict = EBB_VERDICT_AMBIGUOUS;
            result.reason = "is the minimum, maximum or count of the other rows";
        } else if (row->follows_blank_line ||
                   scanner->data_count >= MIN_ROWS_FOR_LABEL_INFO_MESSAGE) {
            result.verdict =
                row->follows_blank_line ? EBB_VERDICT_AMBIGUOUS : EBB_VERDICT_PROBABLY_DATA;
            result.reason = "ends the table with a label unlike the others";
        }
    }
    return result;
}

/* Returns whether the row is the sum of the rows since the last subtotal, or of all groups. */
static bool detect_subtotal(struct scanner *scanner, const struct candidate *row) {
    const struct ebb_column_aggregates *const ranges[] = {scanner->group, scanner->all_groups};
    for (size_t i = 0; i < 1 + (scanner->subtotal_lines.count > 0); i++) {
        const struct ebb_aggregate_match match =
            ebb_aggregates_match_row(ranges[i], row->values, scanner->width, EBB_AGGREGATE_SUM);
        if (match.match_count > match.mismatch_count) {
            const bool is_marked = row->has_total_label ||
                                   (row->label_type == EBB_CELL_TEXT && scanner->data_count > 1 &&
                                    has_foreign_label_type(scanner, row));
            scanner->subtotal_probability *= is_marked ? 0 : match.coincidence_probability;
            scanner->last_subtotal_row = scanner->scan->row_count;
            EBB_PUSH(scanner->arena, scanner->subtotal_lines, row->line);
            memset(scanner->group, 0, scanner->width * sizeof *scanner->group);
            return true;
        }
    }
    return false;
}

static struct candidate read_row(const struct scanner *scanner, struct ebb_csv *csv) {
    const size_t label_column = ebb_csv_get_label_column(csv);
    const char *label = ebb_csv_text(csv, label_column);
    for (size_t i = 0; i < csv->width; i++) {
        struct ebb_csv_value cell;
        struct ebb_error ignored;
        scanner->values[i] =
            i > label_column && ebb_csv_value(csv, i, &cell, &ignored) ? cell.number : NAN;
    }
    return (struct candidate){.line = csv->records.line,
                              .label_type = ebb_get_cell_type(label),
                              .label_shape = ebb_get_identifier_shape(label),
                              .has_total_label = ebb_is_total_label(label),
                              .values = scanner->values};
}

static void scan_row(struct scanner *scanner, const struct candidate *row, bool is_labeled) {
    scanner->scan->last_row_line = row->line;
    scanner->scan->row_count++;
    if (!is_labeled || !detect_subtotal(scanner, row)) {
        ebb_aggregates_add_row(scanner->group, row->values, scanner->width);
        ebb_aggregates_add_row(scanner->all_groups, row->values, scanner->width);
    }
    if (!is_labeled) {
        flush_footer(scanner, scanner->footer_count);
        add_data_row(scanner, row);
    } else if (scanner->scan->row_count == 1) {
        copy_candidate(scanner, &scanner->first, row);
    } else {
        flush_footer(scanner, scanner->footer_count == MAX_FOOTER_ROWS);
        copy_candidate(scanner, &scanner->footer[scanner->footer_count++], row);
    }
}

static void add_result(struct scanner *scanner, struct ebb_summary_row result) {
    if (result.verdict != EBB_VERDICT_DATA) {
        EBB_PUSH(scanner->arena, scanner->scan->summary_rows, result);
    }
}

/* A total may also be the first row. It is compared with all other rows. */
static void classify_first_row(struct scanner *scanner) {
    struct scanner all_rows = *scanner;
    all_rows.columns =
        ebb_copy(scanner->arena, scanner->columns, scanner->width * sizeof *scanner->columns);
    flush_footer(&all_rows, all_rows.footer_count);
    const struct ebb_summary_row result = classify_candidate(&all_rows, &all_rows.first);
    if (result.verdict >= EBB_VERDICT_AMBIGUOUS) {
        add_result(scanner, result);
    } else {
        add_data_row(scanner, &scanner->first);
    }
}

/* Returns the line of the first footer row that is not data, or SIZE_MAX. */
static size_t classify_footer(struct scanner *scanner) {
    size_t first_line = SIZE_MAX;
    for (size_t i = 0; i < scanner->footer_count; i++) {
        struct ebb_summary_row result = classify_candidate(scanner, &scanner->footer[i]);
        const bool is_last = i + 1 == scanner->footer_count;
        if (first_line != SIZE_MAX && result.verdict < EBB_VERDICT_AMBIGUOUS) {
            result.verdict = EBB_VERDICT_AMBIGUOUS;
            result.reason = "follows a summary row";
        }
        /* Among word labels, each further row tested would add to the rate of false matches. */
        const bool is_weak =
            !is_last && first_line == SIZE_MAX && result.verdict < EBB_VERDICT_SUMMARY &&
            !has_distinct_label(scanner, &scanner->footer[i]) && scanner->footer_count - i > 3;
        if (result.verdict >= EBB_VERDICT_AMBIGUOUS && !is_weak) {
            first_line = EBB_MIN(first_line, result.line);
        } else {
            add_data_row(scanner, &scanner->footer[i]);
        }
        if (first_line != SIZE_MAX || is_last) {
            add_result(scanner, result);
        }
    }
    return first_line;
}

static int compare_lines(const void *left, const void *right) {
    const struct ebb_summary_row *a = left;
    const struct ebb_summary_row *b = right;
    return EBB_ORDER(a->line, b->line);
}

static void classify_rows(struct scanner *scanner) {
    const size_t subtotal_count = scanner->subtotal_lines.count;
    if (subtotal_count > 1 &&
        scanner->subtotal_probability < SMALL_PROBABILITY * SMALL_PROBABILITY) {
        for (size_t i = 0; i < subtotal_count; i++) {
            add_result(scanner, (struct ebb_summary_row){scanner->subtotal_lines.items[i],
                                                         EBB_VERDICT_AMBIGUOUS, SUBTOTAL_REASON});
        }
        return;
    }
    if (scanner->first.line != 0) {
        classify_first_row(scanner);
    }
    const size_t footer_line = classify_footer(scanner);
    if (subtotal_count == 1 && scanner->subtotal_lines.items[0] < footer_line &&
        scanner->last_subtotal_row < scanner->scan->row_count &&
        scanner->subtotal_probability < NEGLIGIBLE_PROBABILITY) {
        add_result(scanner, (struct ebb_summary_row){scanner->subtotal_lines.items[0],
                                                     EBB_VERDICT_AMBIGUOUS, SUBTOTAL_REASON});
        qsort(scanner->scan->summary_rows.items, scanner->scan->summary_rows.count,
              sizeof(struct ebb_summary_row), compare_lines);
    }
}

const struct ebb_table_scan *ebb_csv_scan_table(struct ebb_csv *csv) {
    struct ebb_arena *arena = csv->arena;
    struct ebb_table_scan *scan = EBB_NEW(arena, struct ebb_table_scan, 1);
    struct scanner scanner = {.scan = scan,
                              .arena = arena,
                              .width = csv->width,
                              .values = EBB_NEW(arena, double, csv->width),
                              .columns = EBB_NEW(arena, struct ebb_column_aggregates, csv->width),
                              .group = EBB_NEW(arena, struct ebb_column_aggregates, csv->width),
                              .all_groups =
                                  EBB_NEW(arena, struct ebb_column_aggregates, csv->width),
                              .subtotal_probability = 1};
    struct ebb_csv pass = ebb_csv_begin_pass(csv);
    struct ebb_error error;
    for (size_t next_line = SIZE_MAX; ebb_csv_next_record(&pass, &error);
         next_line = pass.records.lines_read + 1) {
        if (!ebb_csv_row_matches_width(&pass)) {
            continue;
        }
        const enum ebb_row_class row_class = ebb_csv_classify_row(&pass);
        const bool follows_blank_line = pass.records.line > next_line;
        if (row_class == EBB_ROW_DATA || row_class == EBB_ROW_LABELED) {
            struct candidate row = read_row(&scanner, &pass);
            row.follows_blank_line = follows_blank_line && scanner.blank_line_count == 0;
            scan_row(&scanner, &row, row_class == EBB_ROW_LABELED);
            scan->has_gap_before_notes = false;
        } else if (row_class == EBB_ROW_NOTE) {
            scan->first_note_line =
                scan->first_note_line != 0 ? scan->first_note_line : pass.records.line;
            scan->has_gap_before_notes |= follows_blank_line;
        }
        scan->comment_count += row_class == EBB_ROW_COMMENT;
        scanner.blank_line_count += follows_blank_line;
    }
    ebb_records_close(&pass.records);
    csv->number_formats = pass.number_formats;
    classify_rows(&scanner);
    return scan;
}
