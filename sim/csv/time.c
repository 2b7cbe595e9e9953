/* Parses dates and times of day. */
#include "csv/cell_parser.h"
#include "csv/time_zone.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

constexpr int SECONDS_PER_MINUTE = 60;

/* A numeric field of a date or time. */
struct field {
    int value;
    int digit_count; /* 0 for a month's name */
};

static void skip_characters(const char **text, const char *characters) {
    while (**text != '\0' && strchr(characters, **text) != NULL) {
        ++*text;
    }
}

static bool consume_token(const char **text, const char *token) {
    const size_t length = strlen(token);
    const bool found = (**text | ' ') == (token[0] | ' ') && strncasecmp(*text, token, length) == 0;
    *text += found ? length : 0;
    return found;
}

static struct field parse_digits(const char **text, int max_digits) {
    struct field field = {};
    for (; field.digit_count < max_digits && is_digit(**text); field.digit_count++) {
        field.value = field.value * 10 + (*(*text)++ - '0');
    }
    return field;
}

/* Consumes a name or a prefix of at least 3 letters. Returns its one-based index, or 0 if none
 * matches. */
static int parse_name(const char **text, const char *const *names, int count) {
    size_t length = 0;
    while (isalpha((unsigned char)(*text)[length])) {
        length++;
    }
    for (int i = 0; length >= 3 && i < count; i++) {
        if ((**text | ' ') == (names[i][0] | ' ') && strncasecmp(*text, names[i], length) == 0) {
            *text += length;
            return i + 1;
        }
    }
    return 0;
}

static bool parse_date_field(const char **text, struct field *field) {
    static const char *const months[] = {"january",   "february", "march",    "april",
                                         "may",       "june",     "july",     "august",
                                         "september", "october",  "november", "december"};
    *field = parse_digits(text, 4);
    if (field->digit_count == 0) {
        field->value = parse_name(text, months, 12);
        return field->value > 0;
    }
    (void)(consume_token(text, "st") || consume_token(text, "nd") || consume_token(text, "rd") ||
           consume_token(text, "th"));
    return true;
}

/* Returns the Unix time of the start of the day, or NAN if the date is invalid. */
static double convert_date_to_seconds(struct field year_field, struct field month,
                                      struct field day) {
    static const int days_before_month[] = {0,   31,  59,  90,  120, 151, 181,
                                            212, 243, 273, 304, 334, 365};
    int year = year_field.value;
    if (year_field.digit_count == 2) {
        year += year < 69 ? 2000 : 1900; /* POSIX pivot year */
    } else if (year_field.digit_count != 4 || year == 0) {
        return NAN;
    }
    if (month.value < 1 || month.value > 12 || day.digit_count == 0) {
        return NAN;
    }
    const bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    const int length = days_before_month[month.value] - days_before_month[month.value - 1] +
                       (leap && month.value == 2);
    if (day.value < 1 || day.value > length) {
        return NAN;
    }
    const int elapsed_years = year - 1;
    const int days = elapsed_years * 365 + elapsed_years / 4 - elapsed_years / 100 +
                     elapsed_years / 400 + days_before_month[month.value - 1] +
                     (leap && month.value > 2) + day.value - 1;
    return (double)(days - 719162) * EBB_SECONDS_PER_DAY;
}

double ebb_get_date_seconds(int year, int month, int day) {
    return convert_date_to_seconds((struct field){year, 4}, (struct field){month, 2},
                                   (struct field){day, 2});
}

/* Resolves a numeric date that ends with the year. Dot-separated dates are always day-first. */
static void resolve_date_order(const struct field *fields, bool dotted,
                               struct ebb_parsed_time *time) {
    const double day_first = convert_date_to_seconds(fields[2], fields[1], fields[0]);
    const double month_first =
        dotted ? NAN : convert_date_to_seconds(fields[2], fields[0], fields[1]);
    time->seconds = isnan(day_first) ? month_first : day_first;
    if (isnan(day_first) != isnan(month_first)) {
        time->format_flags = isnan(day_first) ? EBB_MONTH_FIRST : EBB_DAY_FIRST;
    } else if (day_first != month_first) {
        time->month_first = month_first;
    }
}

static void parse_date(const char **text, struct ebb_parsed_time *time) {
    static const char *const weekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                           "friday", "saturday", "sunday"};
    struct field fields[3];
    const size_t digit_count = strspn(*text, "0123456789");
    if (digit_count == 8 || digit_count == 12 || digit_count == 14) {
        for (int i = 0; i < 3; i++) {
            fields[i] = parse_digits(text, i == 0 ? 4 : 2);
        }
        time->is_compact = (*text)[digit_count - 8] == '\0';
        if (fields[0].value >= 1900 && fields[0].value < 2200) {
            time->seconds = convert_date_to_seconds(fields[0], fields[1], fields[2]);
        }
        return;
    }
    if (parse_name(text, weekdays, 7) > 0) {
        skip_characters(text, "., ");
    }
    bool dotted = false;
    for (int i = 0; i < 3; i++) {
        if (!parse_date_field(text, &fields[i])) {
            return;
        }
        const char *end = *text;
        if (i < 2) {
            dotted = **text == '.';
            skip_characters(text, "-/., ");
            if (*text == end && fields[i].digit_count > 0 && is_digit(*end)) {
                return;
            }
        }
    }
    if (fields[0].digit_count == 4) {
        time->seconds = convert_date_to_seconds(fields[0], fields[1], fields[2]);
    } else if (fields[0].digit_count == 0) {
        time->seconds = convert_date_to_seconds(fields[2], fields[0], fields[1]);
    } else if (fields[1].digit_count == 0) {
        time->seconds = convert_date_to_seconds(fields[2], fields[1], fields[0]);
    } else {
        resolve_date_order(fields, dotted, time);
    }
}

static double parse_fraction(const char **text) {
    if ((**text != '.' && **text != ',') || !is_digit((*text)[1])) {
        return 0;
    }
    ++*text;
    const struct field fraction = parse_digits(text, 9);
    skip_characters(text, "0123456789");
    return fraction.value / pow(10, fraction.digit_count);
}

/* Seconds since midnight, or NAN. */
static double parse_time_of_day(const char **text) {
    struct field hours = parse_digits(text, 2);
    const char *separator = **text == '.' ? "." : ":";
    const bool has_separator = consume_token(text, separator);
    const struct field minutes = parse_digits(text, 2);
    struct field seconds = {.digit_count = 2};
    double fraction = 0;
    if (has_separator ? consume_token(text, separator) : is_digit(**text)) {
        seconds = parse_digits(text, 2);
        fraction = parse_fraction(text);
    }
    skip_characters(text, " ");
    const bool afternoon = consume_token(text, "pm") || consume_token(text, "p.m.");
    if (afternoon || consume_token(text, "am") || consume_token(text, "a.m.")) {
        if (hours.value > 12) {
            return NAN;
        }
        hours.value = hours.value % 12 + (afternoon ? 12 : 0);
    }
    const int total_seconds =
        hours.value * EBB_SECONDS_PER_HOUR + minutes.value * SECONDS_PER_MINUTE + seconds.value;
    const bool valid = hours.digit_count > 0 && minutes.digit_count == 2 &&
                       seconds.digit_count == 2 && minutes.value < 60 && seconds.value <= 60 &&
                       total_seconds <= EBB_SECONDS_PER_DAY;
    return valid ? total_seconds + fraction : NAN;
}

/* Returns the offset from UTC in seconds, or NAN if it is invalid. */
static double parse_utc_offset(const char **text) {
    static const struct {
        const char *name;
        int hours;
    } abbreviations[] = {{"wet", 0},  {"west", 1}, {"bst", 1},  {"cet", 1},  {"cest", 2},
                         {"eet", 2},  {"eest", 3}, {"edt", -4}, {"est", -5}, {"cdt", -5},
                         {"mdt", -6}, {"mst", -7}, {"pdt", -7}, {"pst", -8}};
    for (size_t i = 0; **text > 'A' && i < EBB_COUNT(abbreviations); i++) {
        if (consume_token(text, abbreviations[i].name)) {
            return abbreviations[i].hours * EBB_SECONDS_PER_HOUR;
        }
    }
    (void)(consume_token(text, "z") || consume_token(text, "utc") || consume_token(text, "gmt"));
    const bool is_negative = consume_token(text, "-");
    if (!is_negative && !consume_token(text, "+")) {
        return 0;
    }
    const struct field hours = parse_digits(text, 2);
    consume_token(text, ":");
    const struct field minutes = parse_digits(text, 2);
    if (hours.digit_count == 0 || hours.value > 14 || minutes.value >= 60) {
        return NAN;
    }
    return (is_negative ? -1 : 1) *
           (hours.value * EBB_SECONDS_PER_HOUR + minutes.value * SECONDS_PER_MINUTE);
}

static struct ebb_parsed_time parse_time(const char *text, bool is_time_of_day) {
    const struct ebb_parsed_time invalid_time = {
        .seconds = NAN, .month_first = NAN, .since_midnight = NAN};
    struct ebb_parsed_time time = invalid_time;
    if (is_time_of_day) {
        time.seconds = 0;
        time.is_time_of_day = true;
    } else {
        parse_date(&text, &time);
        skip_characters(&text, ", Tt_:");
    }
    if (*text != '\0') {
        time.since_midnight = parse_time_of_day(&text);
        skip_characters(&text, " ");
        time.has_utc_offset = *text != '\0';
        if (time.has_utc_offset) {
            time.since_midnight -= parse_utc_offset(&text);
            skip_characters(&text, " ");
        }
        time.seconds += time.since_midnight;
        time.month_first += time.since_midnight;
    }
    return *text == '\0' && !isnan(time.seconds) ? time : invalid_time;
}

struct ebb_parsed_time ebb_parse_time_cell(const char *text) {
    skip_characters(&text, " ");
    return parse_time(text, text[strspn(text, "0123456789")] == ':');
}

struct ebb_parsed_time ebb_parse_time_of_day_cell(const char *text) {
    skip_characters(&text, " ");
    return parse_time(text, true);
}

enum ebb_cell_type ebb_get_cell_type(const char *text) {
    if (ebb_parse_number_cell(text).value.kind != EBB_CSV_TEXT) {
        return EBB_CELL_NUMBER;
    }
    if (ebb_is_missing_value(text)) {
        return EBB_CELL_MISSING;
    }
    return isnan(ebb_parse_time_cell(text).seconds) ? EBB_CELL_TEXT : EBB_CELL_TIME;
}
