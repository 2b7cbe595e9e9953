/* Iterates over data rows. Repeated headers, unit rows, comments, summaries and footnotes can have
 * the table's width too; they are skipped or rejected. */
#include "csv/info_messages.h"
#include "csv/reader.h"
#include "csv/row_class.h"
#include "csv/table_scan.h"

#include <ebbsim/numbers.h>

#include <stdlib.h>
#include <string.h>

constexpr size_t MIN_ROWS_BEFORE_FOOTNOTE = 10;

/* The filters return whether the current row is data. If it is not and error->status is EBB_OK,
 * the row is skipped. */

static bool skip_row(struct ebb_csv *csv, enum ebb_skip_reason reason) {
    ebb_csv_count_skipped_row(csv, reason);
    return false;
}

static const struct ebb_table_scan *get_table_scan(struct ebb_csv *csv) {
    if (csv->table_scan == NULL) {
        csv->table_scan = ebb_csv_scan_table(csv);
    }
    return csv->table_scan;
}

[[nodiscard]] static bool filter_comment(struct ebb_csv *csv, struct ebb_error *error) {
    const struct ebb_table_scan *scan = get_table_scan(csv);
    if (scan->comment_count >= scan->row_count) {
        return true;
    }
    if (csv->records.used_count == 1) {
        return skip_row(csv, EBB_SKIP_COMMENT);
    }
    return ebb_bad_input(error,
                         "%s:%zu: the row %s may be a comment or data; delete it or, if it is "
                         "data, put another column first",
                         csv->path, csv->records.line, ebb_csv_quote_row(csv));
}

[[nodiscard]] static bool filter_ambiguous_row(struct ebb_csv *csv, const char *reason,
                                               struct ebb_error *error) {
    if (csv->options.summary_rows == EBB_CSV_SUMMARY_SKIP) {
        return skip_row(csv, EBB_SKIP_SUMMARY);
    }
    return csv->options.summary_rows == EBB_CSV_SUMMARY_KEEP ||
           ebb_bad_input(error,
                         "%s:%zu: the row %s %s, so it may not be data; set `summary_rows` to skip "
                         "or keep",
                         csv->path, csv->records.line, ebb_csv_quote_row(csv), reason);
}

/* A row like "Ann,," may be data with missing values, especially if earlier rows have that
 * form. */
[[nodiscard]] static bool filter_note(struct ebb_csv *csv, struct ebb_error *error) {
    const struct ebb_table_scan *scan = get_table_scan(csv);
    const bool is_footnote =
        scan->row_count > 0 && csv->records.line > scan->last_row_line &&
        (scan->has_gap_before_notes ||
         (scan->first_note_line > scan->last_row_line &&
          (strpbrk(ebb_csv_text(csv, 0), " :") != NULL || scan->summary_rows.count > 0 ||
           (csv->width > 2 && scan->row_count >= MIN_ROWS_BEFORE_FOOTNOTE))));
    return !is_footnote || filter_ambiguous_row(csv, "looks like a note under the table", error);
}

static int compare_with_line(const void *line, const void *summary_row) {
    return EBB_ORDER(*(const size_t *)line, ((const struct ebb_summary_row *)summary_row)->line);
}

[[nodiscard]] static bool filter_labeled_row(struct ebb_csv *csv, struct ebb_error *error) {
    const struct ebb_table_scan *scan = get_table_scan(csv);
    const struct ebb_summary_row *row =
        scan->summary_rows.count > 0
            ? bsearch(&csv->records.line, scan->summary_rows.items, scan->summary_rows.count,
                      sizeof *row, compare_with_line)
            : NULL;
    if (row == NULL) {
        return true;
    }
    if (row->verdict == EBB_VERDICT_SUMMARY) {
        return skip_row(csv, EBB_SKIP_SUMMARY);
    }
    if (row->verdict == EBB_VERDICT_PROBABLY_DATA &&
        csv->options.summary_rows != EBB_CSV_SUMMARY_SKIP) {
        ebb_csv_add_info_message(csv, "the row %s %s, but is read as data; see `summary_rows`",
                                 ebb_csv_quote_row(csv), row->reason);
        return true;
    }
    return filter_ambiguous_row(csv, row->reason, error);
}

[[nodiscard]] static bool filter_wrong_width(struct ebb_csv *csv, struct ebb_error *error) {
    const struct ebb_records *records = &csv->records;
    if (ebb_csv_text(csv, 0)[0] == '#' && !csv->is_result) {
        return skip_row(csv, EBB_SKIP_COMMENT);
    }
    const bool may_need_quotes = records->used_count > csv->width && csv->layout.separator == ',';
    const bool may_lack_name =
        records->used_count == csv->width + 1 && records->line == csv->first_line;
    return ebb_bad_input(
        error, "%s:%zu: expected %zu cells, as %s, but the row %s has %zu%s%s", csv->path,
        records->line, csv->width,
        csv->first_line > csv->layout.line ? ebb_format(csv->arena, "on line %zu", csv->layout.line)
                                           : "in the list of column names",
        ebb_csv_quote_row(csv), records->cell_count,
        may_need_quotes ? "; a cell with a comma in it needs quotes" : "",
        may_lack_name ? "; if a column has no name, list all names in `header`" : "");
}

[[nodiscard]] static bool filter_row(struct ebb_csv *csv, struct ebb_error *error) {
    if (!ebb_csv_row_matches_width(csv)) {
        return filter_wrong_width(csv, error);
    }
    switch (csv->is_result ? EBB_ROW_DATA : ebb_csv_classify_row(csv)) {
    case EBB_ROW_HEADER:
        return skip_row(csv, EBB_SKIP_HEADER);
    case EBB_ROW_UNITS:
        return skip_row(csv, EBB_SKIP_UNITS);
    case EBB_ROW_COMMENT:
        return filter_comment(csv, error);
    case EBB_ROW_NOTE:
        return filter_note(csv, error);
    case EBB_ROW_LABELED:
        return filter_labeled_row(csv, error);
    default:
        return true;
    }
}

bool ebb_csv_next(struct ebb_csv *csv, struct ebb_error *error) {
    while (ebb_csv_next_record(csv, error)) {
        error->status = EBB_OK;
        if (filter_row(csv, error)) {
            return true;
        }
        if (error->status != EBB_OK) {
            return false;
        }
    }
    return false;
}
