#include "csv/cell_parser.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

constexpr int MAX_DIGITS = 400; /* exceeds the 309 integer digits of DBL_MAX */
constexpr int MAX_EXACT_DIGITS = 15;

static const struct ebb_parsed_number not_a_number = {
    .value = {.kind = EBB_CSV_TEXT, .number = NAN}};

bool ebb_is_missing_value(const char *text) {
    static const char *const markers[] = {
        "na",  "n/a",     "#n/a",        "<na>", "nan", "nat",    "none",   "null",
        "\\n", "unknown", "unavailable", "-",    "--",  "\u2013", "\u2014", "?"};
    text += strspn(text, " ");
    for (size_t i = 0; !is_digit(text[0]) && i < EBB_COUNT(markers); i++) {
        if (strcasecmp(text, markers[i]) == 0) {
            return true;
        }
    }
    return text[0] == '\0';
}

/* The digits of a number, without its decimal and grouping marks. */
struct digits {
    char text[MAX_DIGITS + 2];
    size_t count;
    bool negative;
    size_t group_count; /* digit groups separated by marks */
    size_t first_group_length;
    size_t last_group_length;
    char first_mark; /* '.', ',' or ' ' for any mark that can only group thousands */
    char last_mark;
    bool has_regular_groups; /* all marks before the last are equal and delimit groups of 3 */
};

/* The length of the mark at `text`, or 0. */
static size_t get_mark_length(const char *text) {
    static const char *const grouping[] = {" ", "'", "\u2019"};
    if (text[0] == '.' || text[0] == ',') {
        return 1;
    }
    for (size_t i = 0; text[0] != '\0' && i < EBB_COUNT(grouping); i++) {
        const size_t length = strlen(grouping[i]);
        if (strncmp(text, grouping[i], length) == 0 && is_digit(text[length])) {
            return length;
        }
    }
    return 0;
}

/* Returns a pointer past the digits and marks. */
static const char *scan_digits(const char *text, struct digits *digits) {
    digits->count = digits->group_count = digits->first_group_length = 0;
    digits->first_mark = digits->last_mark = 0;
    digits->has_regular_groups = true;
    for (;;) {
        const size_t group_start = digits->count;
        while (is_digit(*text) && digits->count < MAX_DIGITS) {
            digits->text[digits->count++] = *text++;
        }
        digits->last_group_length = digits->count - group_start;
        digits->first_group_length =
            digits->group_count++ == 0 ? digits->last_group_length : digits->first_group_length;
        const size_t length = *text != '\0' ? get_mark_length(text) : 0;
        if (length == 0) {
            return text;
        }
        if (digits->group_count > 1) {
            digits->has_regular_groups &=
                digits->last_group_length == 3 && digits->last_mark == digits->first_mark;
        }
        digits->last_mark = (char)(*text == '.' || *text == ',' ? *text : ' ');
        digits->first_mark =
            (char)(digits->group_count == 1 ? digits->last_mark : digits->first_mark);
        text += length;
    }
}

static int64_t convert_small_integer(const struct digits *digits) {
    int64_t value = 0;
    for (size_t i = 0; i < digits->count; i++) {
        value = value * 10 + (digits->text[i] - '0');
    }
    return digits->negative ? -value : value;
}

/* Returns digits * 10^(exponent - decimals). */
static double convert_real(const struct digits *digits, size_t decimals, long exponent) {
    static const double powers_of_ten[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                           1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    if (digits->count <= MAX_EXACT_DIGITS && exponent == 0) {
        /* Both operands are exact, so the quotient is rounded once, as by strtod. */
        return (double)convert_small_integer(digits) / powers_of_ten[decimals];
    }
    char text[MAX_DIGITS + 32];
    snprintf(text, sizeof text, "%s%.*se%ld", digits->negative ? "-" : "", (int)digits->count,
             digits->text, exponent - (long)decimals);
    return strtod(text, NULL);
}

static bool convert_integer(struct digits *digits, int64_t *value) {
    if (digits->count <= MAX_EXACT_DIGITS) {
        *value = convert_small_integer(digits);
        return true;
    }
    digits->text[digits->count] = '\0';
    errno = 0;
    const uint64_t magnitude = strtoull(digits->text, NULL, 10);
    *value = (int64_t)(digits->negative ? -magnitude : magnitude);
    return errno == 0 && magnitude <= (uint64_t)INT64_MAX + digits->negative;
}

/* Classifies the marks as decimal or grouping. Returns false if they do not form a valid
 * number. */
static bool classify_marks(const struct digits *digits, bool *has_decimals,
                           struct ebb_parsed_number *parsed) {
    const char last = digits->last_mark;
    const bool starts_group = digits->first_group_length >= 1 && digits->first_group_length <= 3 &&
                              digits->text[0] != '0';
    if (digits->group_count == 1) {
        return true;
    }
    *has_decimals = last != ' ' && (digits->group_count == 2 || last != digits->first_mark);
    if (*has_decimals && digits->group_count == 2 && starts_group &&
        digits->last_group_length == 3) {
        parsed->ambiguous_mark = last;
        parsed->grouped_value = convert_small_integer(digits);
    } else if (last != ' ') {
        parsed->format_flags =
            (last == '.') == *has_decimals ? EBB_DECIMAL_POINT : EBB_DECIMAL_COMMA;
    }
    if (*has_decimals) {
        return digits->group_count == 2 || (starts_group && digits->has_regular_groups);
    }
    return starts_group && digits->has_regular_groups && digits->last_group_length == 3 &&
           last == digits->first_mark;
}

static const char *skip_spaces(const char *text) {
    while (*text == ' ') {
        text++;
    }
    return text;
}

static const char *scan_sign(const char *text, bool *negative) {
    const bool is_unicode_minus = text[0] == '\xE2' && strncmp(text, "\xE2\x88\x92", 3) == 0;
    *negative = is_unicode_minus || text[0] == '-';
    return text + (is_unicode_minus ? 3 : text[0] == '-' || text[0] == '+');
}

/* Returns a pointer past the exponent, or `text` if there is none. */
static const char *scan_exponent(const char *text, long *exponent) {
    if ((text[0] != 'e' && text[0] != 'E') ||
        !is_digit(text[1 + (text[1] == '-' || text[1] == '+')])) {
        return text;
    }
    char *end = NULL;
    const long parsed_exponent = strtol(text + 1, &end, 10);
    *exponent = EBB_MAX(EBB_MIN(parsed_exponent, 99999), -99999);
    return end;
}

/* Returns whether the digits are a long integer followed by ".0", which `number` rounds. */
static bool is_rounded_integer(const struct digits *digits, double number) {
    if (digits->first_group_length <= MAX_EXACT_DIGITS || digits->group_count != 2 ||
        digits->last_group_length != 1 || digits->text[digits->count - 1] != '0') {
        return false;
    }
    char text[MAX_DIGITS];
    snprintf(text, sizeof text, "%.0f", fabs(number));
    return strncmp(text, digits->text, digits->first_group_length) != 0;
}

struct ebb_parsed_number ebb_parse_number_cell(const char *text) {
    struct digits digits;
    const char *after_digits = scan_digits(scan_sign(skip_spaces(text), &digits.negative), &digits);
    long exponent = 0;
    const char *end = scan_exponent(after_digits, &exponent);
    struct ebb_parsed_number parsed = not_a_number;
    bool has_decimals = false;
    if (digits.count == 0 || *skip_spaces(end) != '\0' ||
        !classify_marks(&digits, &has_decimals, &parsed)) {
        return not_a_number;
    }
    struct ebb_csv_value *value = &parsed.value;
    value->leading_zero = digits.first_group_length > 1 && digits.text[0] == '0';
    if (!has_decimals && end == after_digits && convert_integer(&digits, &value->integer)) {
        value->kind = EBB_CSV_INTEGER;
        value->number = (double)value->integer;
        return parsed;
    }
    value->leading_zero |= !has_decimals && end == after_digits && digits.group_count == 1;
    if (end != after_digits) {
        parsed.ambiguous_mark = 0;
    }
    value->kind = EBB_CSV_REAL;
    value->number = convert_real(&digits, has_decimals ? digits.last_group_length : 0, exponent);
    value->leading_zero |= end == after_digits && is_rounded_integer(&digits, value->number);
    return isfinite(value->number) ? parsed : not_a_number;
}
