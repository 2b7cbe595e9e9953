#include "csv/row_class.h"

#include "csv/cell_parser.h"
#include "csv/reader.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>
#include <strings.h>

static bool is_repeated_header(const struct ebb_csv *csv) {
    for (size_t i = 0; i < csv->width; i++) {
        if (strcmp(ebb_csv_text(csv, i), csv->names[i]) != 0) {
            return false;
        }
    }
    return true;
}

/* Returns whether the row directly follows the header and has only cells like "[kWh]" and
 * "-". */
static bool is_unit_row(const struct ebb_csv *csv) {
    bool has_only_units =
        csv->records.line == csv->layout.line + 1 && csv->first_line > csv->layout.line;
    for (size_t i = 0; has_only_units && i < csv->width; i++) {
        const char *cell = ebb_csv_text(csv, i);
        const bool bracketed = fnmatch("[[(][!0-9]*[])]", cell, 0) == 0;
        has_only_units = bracketed || cell[0] == '\0' || strcmp(cell, "-") == 0;
    }
    return has_only_units;
}

/* "#1" and "#N/A" are data. */
static bool is_comment(const char *first_cell) {
    return first_cell[0] == '#' && !ebb_is_missing_value(first_cell) &&
           (!is_digit(first_cell[1]) || !isnan(ebb_parse_time_cell(first_cell + 1).seconds));
}

uint64_t ebb_get_identifier_shape(const char *label) {
    uint64_t shape = 0;
    unsigned previous_class = 0;
    bool has_digit = false;
    for (const char *c = label; *c != '\0'; c++) {
        const unsigned character_class = is_digit(*c) ? 1 : *c == ' ' ? 2 : 3;
        shape = character_class != previous_class ? shape * 5 + character_class : shape;
        previous_class = character_class;
        has_digit |= character_class == 1;
    }
    return has_digit || (isalpha((unsigned char)label[0]) && label[1] == '\0') ? shape : 0;
}

bool ebb_is_total_label(const char *label) {
    return (label[0] | ' ') == 't' && strncasecmp(label, "total", 5) == 0 &&
           strchr(":. ", label[5]) != NULL;
}

size_t ebb_csv_get_label_column(const struct ebb_csv *csv) {
    const char *first = ebb_csv_text(csv, 0);
    return csv->classifier.has_index_column && first[strspn(first, "0123456789")] == '\0';
}

static bool has_time_cell(struct ebb_csv *csv) {
    for (size_t i = 0; i < csv->width; i++) {
        const size_t column = (csv->classifier.time_column + i) % csv->width;
        const struct ebb_parsed_time time = ebb_parse_time_cell(ebb_csv_text(csv, column));
        if (!isnan(time.seconds) && !time.is_compact) {
            csv->classifier.time_column = column;
            return true;
        }
    }
    return false;
}

/* A row is certainly data if its label is a number or an identifier like an earlier row's, or if
 * it has a time. */
static bool may_be_summary(struct ebb_csv *csv) {
    struct ebb_row_classifier *classifier = &csv->classifier;
    const bool is_first_row = !classifier->has_started;
    if (is_first_row) {
        classifier->has_started = true;
        classifier->has_index_column =
            csv->width > 2 &&
            ebb_parse_number_cell(ebb_csv_text(csv, 0)).value.kind == EBB_CSV_INTEGER &&
            ebb_get_cell_type(ebb_csv_text(csv, 1)) == EBB_CELL_TEXT;
    }
    const char *label = ebb_csv_text(csv, ebb_csv_get_label_column(csv));
    const uint64_t shape = ebb_get_identifier_shape(label);
    const bool is_similar = shape != 0 && (is_first_row || shape == classifier->first_shape ||
                                           shape == classifier->last_shape);
    classifier->first_shape = classifier->first_shape != 0 ? classifier->first_shape : shape;
    classifier->last_shape = shape != 0 ? shape : classifier->last_shape;
    if (is_similar || ebb_parse_number_cell(label).value.kind != EBB_CSV_TEXT) {
        return false;
    }
    return ebb_is_total_label(label) || !has_time_cell(csv);
}

enum ebb_row_class ebb_csv_classify_row(struct ebb_csv *csv) {
    const char *first = ebb_csv_text(csv, 0);
    if (csv->width == 1) {
        return EBB_ROW_DATA;
    }
    if (is_repeated_header(csv)) {
        return EBB_ROW_HEADER;
    }
    if (is_unit_row(csv)) {
        return EBB_ROW_UNITS;
    }
    if (is_comment(first)) {
        return EBB_ROW_COMMENT;
    }
    if (csv->records.used_count == 1) {
        return ebb_get_cell_type(first) == EBB_CELL_TEXT ? EBB_ROW_NOTE : EBB_ROW_DATA;
    }
    return csv->options.summary_rows != EBB_CSV_SUMMARY_KEEP && may_be_summary(csv)
               ? EBB_ROW_LABELED
               : EBB_ROW_DATA;
}
