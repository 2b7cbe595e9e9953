#include "sql/datetime.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr size_t MAX_UNIT_LENGTH = 16;
constexpr double MAX_INTERVAL_MICROSECONDS = 1e18;

static const struct time_unit units[] = {
    {" microsecond microseconds us ", {0, 1}},
    {" millisecond milliseconds ms ", {0, 1000}},
    {" second seconds sec secs s ", {0, MICROSECONDS_PER_SECOND}},
    {" minute minutes min mins m ", {0, MICROSECONDS_PER_MINUTE}},
    {" hour hours hr hrs h ", {0, MICROSECONDS_PER_HOUR}},
    {" day days d ", {0, MICROSECONDS_PER_DAY}},
    {" week weeks w ", {0, 7 * MICROSECONDS_PER_DAY}},
    {" month months mon mons ", {1, 0}},
    {" quarter ", {3, 0}},
    {" year years yr yrs y ", {12, 0}},
    {" decade decades ", {120, 0}},
    {" century centuries ", {1200, 0}},
    {" millennium millennia ", {12000, 0}},
};

const struct time_unit *ebb_find_time_unit(const char *name, size_t length) {
    char token[MAX_UNIT_LENGTH + 3] = " ";
    for (size_t i = 0; i < length; i++) {
        if (i == MAX_UNIT_LENGTH || !isalpha((unsigned char)name[i])) {
            return NULL;
        }
        token[i + 1] = (char)tolower((unsigned char)name[i]);
    }
    token[length + 1] = ' ';
    for (size_t i = 0; i < EBB_COUNT(units); i++) {
        if (strstr(units[i].spellings, token) != NULL) {
            return &units[i];
        }
    }
    return NULL;
}

/* Parses an unsigned decimal number and advances `*text`. Returns NAN if there is none. */
static long double scan_quantity(const char **text) {
    const size_t length = strspn(*text, "0123456789.");
    char *end = NULL;
    const long double quantity = strtold(*text, &end);
    const bool is_valid = length > 0 && end == *text + length;
    *text += length;
    return is_valid ? quantity : NAN;
}

/* Parses the ":MM[:SS]" after `hours`, and returns the total in microseconds. */
static long double scan_clock(const char **text, long double hours) {
    long double microseconds = hours == floorl(hours) ? hours * MICROSECONDS_PER_HOUR : NAN;
    for (int64_t unit = MICROSECONDS_PER_MINUTE; **text == ':' && unit >= MICROSECONDS_PER_SECOND;
         unit /= 60) {
        ++*text;
        const long double quantity = scan_quantity(text);
        const bool is_valid =
            quantity < 60 && (unit == MICROSECONDS_PER_SECOND || quantity == floorl(quantity));
        microseconds += is_valid ? quantity * unit : NAN;
    }
    return microseconds;
}

bool ebb_parse_interval(const char *text, struct interval *interval) {
    long double months = 0;
    long double microseconds = 0;
    text += strspn(text, " ");
    do {
        const int sign = *text == '-' ? -1 : 1;
        text += *text == '-' || *text == '+';
        const long double quantity = scan_quantity(&text);
        if (*text == ':') {
            microseconds += sign * scan_clock(&text, quantity);
        } else {
            text += strspn(text, " ");
            const size_t length = strcspn(text, " +-0123456789");
            const struct time_unit *unit = ebb_find_time_unit(text, length);
            if (unit == NULL) {
                return false;
            }
            /* A fraction of a month becomes days; one of a longer unit is rounded to months. */
            const long double exact_months = sign * quantity * unit->length.months;
            const bool is_month = unit->length.months == 1;
            months += is_month ? truncl(exact_months) : rintl(exact_months);
            microseconds += is_month ? fmodl(exact_months, 1) * MICROSECONDS_PER_MONTH
                                     : sign * quantity * unit->length.microseconds;
            text += length;
        }
        text += strspn(text, " ");
    } while (*text != '\0' && strcasecmp(text, "ago") != 0 && !isnan(microseconds));
    if (!(fabsl(months) * MICROSECONDS_PER_MONTH + fabsl(microseconds) <
          MAX_INTERVAL_MICROSECONDS)) {
        return false;
    }
    const int sign = *text != '\0' ? -1 : 1;
    *interval = (struct interval){sign * llrintl(months), sign * llrintl(microseconds)};
    return true;
}

struct value ebb_format_interval(int64_t microseconds, char buffer[static DATETIME_TEXT_SIZE]) {
    const int64_t days = microseconds / MICROSECONDS_PER_DAY;
    const int64_t time = microseconds % MICROSECONDS_PER_DAY;
    size_t length = 0;
    if (days != 0) {
        length = (size_t)snprintf(buffer, DATETIME_TEXT_SIZE, "%" PRId64 " day%s%s", days,
                                  days == 1 ? "" : "s", time != 0 ? " " : "");
    }
    if (days == 0 || time != 0) {
        char timestamp[DATETIME_TEXT_SIZE];
        length += (size_t)snprintf(
            buffer + length, DATETIME_TEXT_SIZE - length, "%s%.15s", time < 0 ? "-" : "",
            ebb_format_timestamp(imaxabs(time), timestamp).bytes + DATE_LENGTH + 1);
        while (time % MICROSECONDS_PER_SECOND != 0 && buffer[length - 1] == '0') {
            buffer[--length] = '\0';
        }
    }
    return ebb_text_value(buffer);
}

struct value ebb_display_interval(struct value value, char buffer[static DATETIME_TEXT_SIZE]) {
    return ebb_type_is_number(value.type)
               ? ebb_format_interval(
                     value.type == TYPE_INTEGER ? value.integer : llrint(value.real), buffer)
               : value;
}
