#include "sql/datetime.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

struct scanner {
    const char *next;
    const char *end;
    bool failed;
};

int64_t ebb_make_timestamp(int64_t year, int64_t month, int64_t day) {
    /* Years start in March here, so that the leap day is last. */
    const int64_t months = year * 12 + month - 3;
    const int64_t years = months / 12;
    const int64_t leap_days = years / 4 - years / 100 + years / 400;
    const int64_t day_of_year = (153 * (months % 12) + 2) / 5 + day - 1;
    return (years * 365 + leap_days + day_of_year - 719468) * MICROSECONDS_PER_DAY;
}

struct tm ebb_split_timestamp(int64_t timestamp) {
    const time_t seconds = (timestamp - ebb_floor_modulo(timestamp, MICROSECONDS_PER_SECOND)) /
                           MICROSECONDS_PER_SECOND;
    struct tm fields;
    gmtime_r(&seconds, &fields);
    return fields;
}

/* Consumes the next byte if it is one of `bytes`. */
static bool skip_byte(struct scanner *scanner, const char *bytes) {
    const bool matches = scanner->next < scanner->end && *scanner->next != '\0' &&
                         strchr(bytes, *scanner->next) != NULL;
    scanner->next += matches;
    return matches;
}

static void skip_spaces(struct scanner *scanner) {
    while (skip_byte(scanner, " ")) {
    }
}

static bool is_at_digit(const struct scanner *scanner) {
    return scanner->next < scanner->end && isdigit((unsigned char)*scanner->next);
}

static int64_t scan_integer(struct scanner *scanner, int min_digits, int max_digits, int64_t max) {
    int64_t integer = 0;
    int digit_count = 0;
    for (; digit_count < max_digits && is_at_digit(scanner); digit_count++) {
        integer = integer * 10 + (*scanner->next++ - '0');
    }
    scanner->failed |= digit_count < min_digits || integer > max;
    return integer;
}

/* Returns the digits after a decimal point, rounded to microseconds. */
static int64_t scan_fraction(struct scanner *scanner) {
    int64_t tenths = 0;
    for (int64_t weight = MICROSECONDS_PER_SECOND; is_at_digit(scanner); weight /= 10) {
        tenths += weight * (*scanner->next++ - '0');
    }
    return (tenths + 5) / 10;
}

static int64_t scan_time_of_day(struct scanner *scanner) {
    int64_t time = scan_integer(scanner, 1, 2, 24) * MICROSECONDS_PER_HOUR;
    scanner->failed |= !skip_byte(scanner, ":");
    time += scan_integer(scanner, 1, 2, 59) * MICROSECONDS_PER_MINUTE;
    if (skip_byte(scanner, ":")) {
        time += scan_integer(scanner, 1, 2, 60) * MICROSECONDS_PER_SECOND;
        time += skip_byte(scanner, ".") ? scan_fraction(scanner) : 0;
    }
    scanner->failed |= time > MICROSECONDS_PER_DAY;
    skip_spaces(scanner);
    return time;
}

static int64_t scan_offset(struct scanner *scanner) {
    const int sign = skip_byte(scanner, "+") ? 1 : -skip_byte(scanner, "-");
    if (sign == 0) {
        if (scanner->end - scanner->next >= 3 && strncasecmp(scanner->next, "UTC", 3) == 0) {
            scanner->next += 3;
        } else {
            skip_byte(scanner, "Zz");
        }
        return 0;
    }
    const int64_t hours = scan_integer(scanner, 1, 2, 15);
    const int64_t minutes =
        skip_byte(scanner, ":") || is_at_digit(scanner) ? scan_integer(scanner, 2, 2, 59) : 0;
    return sign * (hours * 60 + minutes) * MICROSECONDS_PER_MINUTE;
}

static int64_t scan_date(struct scanner *scanner) {
    const int64_t year = scan_integer(scanner, 4, 4, 9999);
    const bool has_separators = skip_byte(scanner, "-/");
    const int64_t month = scan_integer(scanner, has_separators ? 1 : 2, 2, 12);
    scanner->failed |= skip_byte(scanner, "-/") != has_separators;
    const int64_t day = scan_integer(scanner, has_separators ? 1 : 2, 2, 31);
    const int64_t date = ebb_make_timestamp(year, month, day);
    scanner->failed |=
        year == 0 || month == 0 || day == 0 || date >= ebb_make_timestamp(year, month + 1, 1);
    return date;
}

static struct scanner start_scanning(struct value text) {
    struct scanner scanner = {text.bytes, text.bytes + text.size, false};
    skip_spaces(&scanner);
    return scanner;
}

bool ebb_parse_datetime(struct value text, struct datetime *datetime) {
    struct scanner scanner = start_scanning(text);
    *datetime = (struct datetime){.local = scan_date(&scanner)};
    const bool has_separator = skip_byte(&scanner, "Tt ");
    skip_spaces(&scanner);
    if (has_separator && scanner.next < scanner.end) {
        datetime->local += scan_time_of_day(&scanner);
        datetime->offset = scan_offset(&scanner);
        skip_spaces(&scanner);
    }
    return !scanner.failed && scanner.next == scanner.end;
}

bool ebb_parse_time_of_day(struct value text, int64_t *microseconds) {
    struct scanner scanner = start_scanning(text);
    *microseconds = scan_time_of_day(&scanner);
    return !scanner.failed && scanner.next == scanner.end && *microseconds < MICROSECONDS_PER_DAY;
}

/* Writes the last `digit_count` digits of `value` so that they end before `end`. */
static void write_digits(char *end, int digit_count, int64_t value) {
    for (; digit_count-- > 0; value /= 10) {
        *--end = (char)('0' + value % 10);
    }
}

/* The fraction has zero, three or six digits, so equal timestamps have equal text. */
struct value ebb_format_timestamp(int64_t timestamp, char buffer[static DATETIME_TEXT_SIZE]) {
    static const char layout[] = "YYYY-MM-DD hh:mm:ss.ffffff";
    const struct tm fields = ebb_split_timestamp(timestamp);
    const int64_t fraction = ebb_floor_modulo(timestamp, MICROSECONDS_PER_SECOND);
    memcpy(buffer, layout, sizeof layout);
    write_digits(buffer + 4, 4, fields.tm_year + 1900);
    write_digits(buffer + 7, 2, fields.tm_mon + 1);
    write_digits(buffer + 10, 2, fields.tm_mday);
    write_digits(buffer + 13, 2, fields.tm_hour);
    write_digits(buffer + 16, 2, fields.tm_min);
    write_digits(buffer + 19, 2, fields.tm_sec);
    write_digits(buffer + 26, 6, fraction);
    buffer[fraction == 0 ? 19 : fraction % 1000 == 0 ? 23 : 26] = '\0';
    return ebb_text_value(buffer);
}
