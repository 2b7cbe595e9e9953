#include "sql/numbers.h"

#include <ebbsim/text.h>

#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdckdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The value `significand` * 10^`exponent`. */
struct decimal {
    __int128_t significand;
    int exponent;
};

static struct value parse_without_underscores(const char *text) {
    const char *digits = text + (*text == '-' || *text == '+');
    const int prefix = digits[0] == '0' ? tolower((unsigned char)digits[1]) : 0;
    const int base = prefix == 'x' ? 16 : prefix == 'o' ? 8 : prefix == 'b' ? 2 : 10;
    char *end = NULL;
    errno = 0;
    const int64_t integer = strtoll(base == 10 ? text : digits + 2, &end, base);
    if (*end == '\0' && errno == 0 && isxdigit((unsigned char)digits[base == 10 ? 0 : 2])) {
        return ebb_integer_value(base != 10 && *text == '-' ? -integer : integer);
    }
    const double real = strtod(text, &end);
    return end > text && *end == '\0' && text[strspn(text, "+-.0123456789eE")] == '\0'
               ? ebb_real_value(real)
               : (struct value){};
}

struct value ebb_parse_sql_number(const char *text) {
    char *digits = ebb_format(NULL, "%s", text);
    size_t length = 0;
    for (; *text != '\0'; text++) {
        digits[length] = *text;
        length += *text != '_';
    }
    digits[length] = '\0';
    const struct value number = parse_without_underscores(digits);
    free(digits);
    return number;
}

/* Recovers the decimal that `number` was written as. Fails for a real that needs more than DBL_DIG
 * digits, such as a rounded quotient. */
[[nodiscard]] static bool to_decimal(struct value number, struct decimal *decimal) {
    if (number.type == TYPE_INTEGER) {
        *decimal = (struct decimal){number.integer, 0};
        return true;
    }
    char text[32];
    snprintf(text, sizeof text, "%+.*e", DBL_DIG - 1, number.real);
    if (!isfinite(number.real) || strtod(text, NULL) != number.real) {
        return false;
    }
    /* Overwrite the decimal point: "+1.25e+00" is read from "+125e+00". */
    text[2] = text[1];
    text[1] = text[0];
    char *end = NULL;
    decimal->significand = strtoll(text + 1, &end, 10);
    decimal->exponent = (int)strtol(end + 1, NULL, 10) - (DBL_DIG - 1);
    for (; decimal->significand % 10 == 0 && decimal->exponent < 0; decimal->exponent++) {
        decimal->significand /= 10;
    }
    return true;
}

[[nodiscard]] static bool lower_exponent(struct decimal *decimal, int exponent) {
    for (; decimal->exponent > exponent; decimal->exponent--) {
        if (ckd_mul(&decimal->significand, decimal->significand, 10)) {
            return false;
        }
    }
    return true;
}

/* Converts through decimal text, so that the result is rounded only once. */
static double to_double(struct decimal decimal) {
    const __int128_t split = INT64_C(1000000000000000000);
    const __int128_t magnitude =
        decimal.significand < 0 ? -decimal.significand : decimal.significand;
    char text[96];
    snprintf(text, sizeof text, "%s%d%018" PRId64 "%018" PRId64 "e%d",
             decimal.significand < 0 ? "-" : "", (int)(magnitude / split / split),
             (int64_t)(magnitude / split % split), (int64_t)(magnitude % split), decimal.exponent);
    return strtod(text, NULL);
}

bool ebb_compute_decimal(enum op op, struct value a, struct value b, double *result) {
    struct decimal x;
    struct decimal y;
    if (!to_decimal(a, &x) || !to_decimal(b, &y)) {
        return false;
    }
    if (op == OP_TIMES) {
        *result =
            to_double((struct decimal){x.significand * y.significand, x.exponent + y.exponent});
        return true;
    }
    if (!lower_exponent(&x, y.exponent) || !lower_exponent(&y, x.exponent)) {
        return false;
    }
    if (op == OP_DIVIDE) {
        *result = y.significand != 0 ? (double)x.significand / (double)y.significand : NAN;
        return true;
    }
    if (ckd_add(&x.significand, x.significand, op == OP_PLUS ? y.significand : -y.significand)) {
        return false;
    }
    *result = to_double(x);
    return true;
}
