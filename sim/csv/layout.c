#include "csv/layout.h"

#include "csv/cell_parser.h"
#include "csv/columns.h"
#include "csv/records.h"

#include <string.h>

constexpr int MAX_SAMPLED_ROWS = 200;
constexpr int MAX_SAMPLED_BYTES = 1 << 20;

struct row {
    size_t line;
    size_t cell_count;
    size_t used_count;
    size_t nonempty_count;
    size_t number_count; /* cells that are numbers */
    size_t value_count;  /* cells that are missing or start with a digit, such as dates */
    bool follows_blank_line;
    bool is_comment;
    bool has_header_column;
    bool starts_with_quote;
    bool starts_with_integer;
    bool may_have_decimal_comma; /* two adjacent cells after the first are integers */
    bool is_prose;               /* has commas, each followed by a space */
};

/* The first rows of the file, parsed with one candidate separator. */
struct sample {
    struct row rows[MAX_SAMPLED_ROWS];
    size_t count;
};

static bool is_prose(const struct ebb_records *records) {
    bool has_comma = false;
    for (size_t i = 0; records->separator == ',' && i + 1 < records->raw_size; i++) {
        if (records->raw[i] == ',' && records->raw[i + 1] != ' ') {
            return false;
        }
        has_comma |= records->raw[i] == ',';
    }
    return has_comma;
}

static struct row describe_row(const struct ebb_records *records, const char *header_column) {
    struct row row = {.line = records->line,
                      .cell_count = records->cell_count,
                      .used_count = records->used_count};
    bool follows_integer = false;
    for (size_t i = 0; i < records->used_count; i++) {
        const char *cell = ebb_records_get_cell(records, i);
        const char first = cell[strspn(cell, "+-. ")];
        const enum ebb_csv_kind kind = ebb_parse_number_cell(cell).value.kind;
        row.nonempty_count += cell[0] != '\0';
        row.number_count += kind != EBB_CSV_TEXT;
        row.has_header_column |= header_column != NULL && ebb_csv_name_matches(cell, header_column);
        row.starts_with_integer |= i == 0 && kind == EBB_CSV_INTEGER;
        row.may_have_decimal_comma |=
            records->separator == ',' && follows_integer && kind == EBB_CSV_INTEGER;
        follows_integer = i > 0 && kind == EBB_CSV_INTEGER;
        row.value_count += (first >= '0' && first <= '9') || ebb_is_missing_value(cell);
    }
    row.is_comment = records->used_count > 0 && ebb_records_get_cell(records, 0)[0] == '#';
    row.starts_with_quote = records->raw_size > 0 && records->raw[0] == '"';
    row.is_prose = is_prose(records);
    return row;
}

static void read_sample(int file, char separator, const struct ebb_layout_hints *hints,
                        struct sample *sample) {
    struct ebb_records records;
    struct ebb_error error;
    ebb_records_open(&records, file, separator);
    off_t start_offset = 0;
    sample->count = 0;
    while (sample->count < MAX_SAMPLED_ROWS &&
           (sample->count < 4 || records.offset - start_offset < MAX_SAMPLED_BYTES)) {
        const size_t next_line = records.lines_read + 1;
        struct row *row = &sample->rows[sample->count];
        if (ebb_records_next(&records, &error)) {
            *row = describe_row(&records, hints->header_column);
        } else if (records.has_quote_error) {
            *row = (struct row){.line = records.line};
        } else {
            break;
        }
        row->follows_blank_line = row->line > next_line;
        if (row->line < hints->header_line) {
            start_offset = records.offset;
        } else {
            sample->count++;
        }
    }
    ebb_records_close(&records);
}

static size_t count_rows_of_width(const struct sample *sample, size_t cell_count) {
    size_t row_count = 0;
    for (size_t i = 0; i < sample->count; i++) {
        row_count += sample->rows[i].cell_count == cell_count;
    }
    return row_count;
}

/* Returns the most frequent cell count greater than 1, or 1 if there is none. */
static size_t find_modal_width(const struct sample *sample) {
    size_t best = 1;
    size_t best_row_count = 0;
    for (size_t i = 0; i < sample->count; i++) {
        const size_t cell_count = sample->rows[i].cell_count;
        const size_t row_count =
            cell_count > 1 && cell_count != best ? count_rows_of_width(sample, cell_count) : 0;
        if (row_count > best_row_count ||
            (row_count > 0 && row_count == best_row_count && cell_count > best)) {
            best = cell_count;
            best_row_count = row_count;
        }
    }
    return best;
}

/* Skips title rows that are as wide as the table. A title is recognized by a following blank
 * line, a leading '#', prose commas, or the empty cells of multi-column headings. It must be
 * followed by a text-only row and then by data. */
static size_t skip_wide_title(const struct sample *sample, size_t first, size_t width) {
    for (size_t i = first + 1; i + 1 < sample->count; i++) {
        const struct row *row = &sample->rows[i];
        const bool follows_comment = row[-1].is_comment || (row[-1].is_prose && !row->is_prose);
        if (row[-1].number_count > 0 && !follows_comment) {
            break;
        }
        const bool follows_group_headings = 2 * row[-1].nonempty_count <= row[-1].used_count &&
                                            row->nonempty_count == row->used_count &&
                                            row[-1].nonempty_count + 1 < row[-1].used_count;
        if ((row->follows_blank_line || follows_comment || follows_group_headings) &&
            !row->is_comment && row->used_count >= width && row->value_count == 0 &&
            row[1].value_count > 0) {
            return i;
        }
    }
    return first;
}

/* The header is the first row that reaches the table's last column. */
static size_t find_header(const struct sample *sample, size_t cell_count) {
    size_t width = 1;
    for (size_t i = 0; i < sample->count; i++) {
        if (sample->rows[i].cell_count == cell_count) {
            width = EBB_MAX(width, sample->rows[i].used_count);
        }
    }
    size_t first = 0;
    while (first + 1 < sample->count && (sample->rows[first].used_count < width ||
                                         (sample->rows[first].used_count > cell_count &&
                                          sample->rows[first + 1].value_count == 0))) {
        first++;
    }
    /* A text row directly above numbers is a header with a missing name, not a title. */
    const struct row *row = &sample->rows[first];
    if (first > 0 && row->number_count > 0 && !row->follows_blank_line &&
        row[-1].number_count == 0 && row[-1].used_count > 1 && 2 * row[-1].used_count >= width) {
        return first - 1;
    }
    return skip_wide_title(sample, first, width);
}

/* If the detected `header` lacks the expected column, returns the next full-width row without
 * numbers that has it. */
static size_t find_header_with_column(const struct sample *sample, size_t header) {
    const struct row *rows = sample->rows;
    for (size_t i = header; i < sample->count; i++) {
        if (rows[i].has_header_column && rows[i].value_count < rows[i].used_count &&
            (i == header ||
             (rows[i].used_count >= rows[header].used_count && rows[i].number_count == 0))) {
            return i;
        }
    }
    return header;
}

/* R quotes its row names and writes no header cell for them. */
static bool has_row_names(const struct sample *sample, size_t header) {
    const size_t width = sample->rows[header].used_count + 1;
    bool has_full_row = false;
    bool has_integer_names = true;
    bool may_have_decimal_comma = true;
    for (size_t i = header + 1; i < sample->count; i++) {
        const struct row *row = &sample->rows[i];
        if (row->cell_count != width || !row->starts_with_quote) {
            return false;
        }
        has_full_row |= row->used_count == width;
        has_integer_names &= row->starts_with_integer;
        may_have_decimal_comma &= row->may_have_decimal_comma;
    }
    return has_full_row && (has_integer_names || !may_have_decimal_comma);
}

/* The score functions return the number of rows consistent with the separator, and store the
 * index of the header or first data row in `*first`. */

static size_t score_with_header(const struct sample *sample, char separator, bool is_line_known,
                                size_t *first) {
    const size_t cell_count = find_modal_width(sample);
    *first = is_line_known ? 0 : find_header_with_column(sample, find_header(sample, cell_count));
    const struct row *header = &sample->rows[*first];
    const size_t row_count = sample->count - *first;
    const size_t matching_row_count = count_rows_of_width(sample, cell_count);
    const bool resembles_data =
        header->value_count == header->used_count || (row_count == 1 && header->value_count > 0);
    if (cell_count == 1 ||
        (*first > 0 && (2 * matching_row_count <= row_count || resembles_data))) {
        return 0;
    }
    /* Spaces also occur in text, so accept ' ' only if the first data row has a number. */
    if (separator == ' ' &&
        (row_count < 2 || header[1].number_count == 0 || 2 * matching_row_count <= row_count)) {
        return 0;
    }
    return matching_row_count + (header->cell_count != cell_count);
}

/* Returns whether a row of a file without a header is data rather than a title. */
static bool is_data_row(const struct row *row, size_t width) {
    const size_t empty_count = row->used_count - row->nonempty_count;
    if (row->is_comment) {
        return false;
    }
    return row->used_count >= width ? row->value_count > empty_count
                                    : 2 * row->number_count > row->used_count;
}

static size_t score_without_header(const struct sample *sample, size_t width, size_t *first) {
    *first = 0;
    while (*first < sample->count && !is_data_row(&sample->rows[*first], width)) {
        ++*first;
    }
    *first = *first < sample->count ? *first : 0;
    return count_rows_of_width(sample, width) + count_rows_of_width(sample, width + 1) / 2;
}

struct ebb_csv_layout ebb_detect_csv_layout(int file, const struct ebb_layout_hints *hints) {
    /* Ties select the earlier separator, which is less likely to occur inside cells. */
    static const char separators[] = {'\t', ';', '|', ',', ' '};
    const size_t width = hints->width;
    const bool is_line_known = hints->header_line > 0;
    struct ebb_csv_layout layout = {.separator = width > 1 ? ' ' : EBB_NO_SEPARATOR,
                                    .line = EBB_MAX(hints->header_line, 1)};
    struct sample sample;
    size_t best = 0;
    for (size_t i = 0; i < EBB_COUNT(separators); i++) {
        if (separators[i] == ' ' && best > 0 && width == 0) {
            break;
        }
        read_sample(file, separators[i], hints, &sample);
        if (sample.count == 0) {
            return layout;
        }
        size_t first = 0;
        const size_t score = width > 0
                                 ? score_without_header(&sample, width, &first)
                                 : score_with_header(&sample, separators[i], is_line_known, &first);
        if (score > best) {
            best = score;
            layout = (struct ebb_csv_layout){separators[i], sample.rows[first].line,
                                             width == 0 && has_row_names(&sample, first)};
        }
    }
    if (best == 0 && width == 0 && !is_line_known) {
        read_sample(file, EBB_NO_SEPARATOR, hints, &sample);
        layout.line = sample.count > 0 ? sample.rows[skip_wide_title(&sample, 0, 1)].line : 1;
    }
    return layout;
}
