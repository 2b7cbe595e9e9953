/* Formats a number as the first of "%.15g", "%.16g" and "%.17g" that parses to the same value. */
#include <ebbsim/text.h>

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr int MIN_PRECISION = 15;
constexpr int MAX_PRECISION = 17;
/* The magnitudes that all three precisions write without an exponent. */
constexpr double MIN_FIXED = 1e-4;
constexpr double MAX_FIXED = 1e15;

/* Writes `significand` / 10^decimal_count, without trailing zeros after the decimal point. */
static struct ebb_digits format_decimal(bool is_negative, uint64_t significand, int decimal_count) {
    for (; decimal_count > 0 && significand % 10 == 0; decimal_count--) {
        significand /= 10;
    }
    struct ebb_digits digits = {""};
    char buffer[2 * sizeof digits.text] = "";
    char *start = buffer + sizeof digits.text;
    for (int i = 0; significand > 0 || i <= decimal_count; i++, significand /= 10) {
        if (i == decimal_count && i > 0) {
            *--start = '.';
        }
        *--start = (char)('0' + significand % 10);
    }
    if (is_negative) {
        *--start = '-';
    }
    memcpy(digits.text, start, sizeof digits.text);
    return digits;
}

/* Returns the number of decimals that gives `magnitude` MIN_PRECISION significant digits. Each of
 * the inexact powers is the smallest double above the exact one. */
static int count_decimals(double magnitude) {
    static const double powers[] = {1e14, 1e13, 1e12, 1e11, 1e10, 1e9,  1e8,  1e7,  1e6,      1e5,
                                    1e4,  1e3,  1e2,  1e1,  1e0,  1e-1, 1e-2, 1e-3, MIN_FIXED};
    int count = 0;
    while (magnitude < powers[count]) {
        count++;
    }
    return count;
}

/* For a magnitude in [MIN_FIXED, MAX_FIXED). The arithmetic is exact: magnitude * 10^decimal_count
 * is mantissa * 5^decimal_count / 2^shift, whose numerator has at most 100 bits. */
static struct ebb_digits format_fixed(double value) {
    int exponent = 0;
    const uint64_t mantissa = (uint64_t)(frexp(fabs(value), &exponent) * 0x1p53);
    int decimal_count = count_decimals(fabs(value));
    uint64_t ulp = 1; /* the distance to the next double, in units of the numerator */
    for (int i = 0; i < decimal_count; i++) {
        ulp *= 5;
    }
    for (int precision = MIN_PRECISION;; precision++, decimal_count++, ulp *= 5) {
        const int shift = DBL_MANT_DIG - exponent - decimal_count;
        const __uint128_t numerator = (__uint128_t)mantissa * ulp;
        const uint64_t half = UINT64_C(1) << (shift - 1);
        const uint64_t quotient = (uint64_t)(numerator >> shift);
        const uint64_t remainder = (uint64_t)numerator & (2 * half - 1);
        const bool rounds_up = remainder + quotient % 2 > half; /* ties go to even */
        const uint64_t error = rounds_up ? 2 * half - remainder : remainder;
        /* `ulp` is odd, so no error is exactly half of it. The smaller gap below a power of two
         * does not matter, since those in this range are exact at MIN_PRECISION. */
        if (2 * error < ulp || precision == MAX_PRECISION) {
            return format_decimal(value < 0, quotient + rounds_up, decimal_count);
        }
    }
}

struct ebb_digits ebb_digits(double value) {
    const double magnitude = fabs(value);
    if (magnitude < MAX_FIXED && magnitude == (double)(uint64_t)magnitude) {
        return format_decimal(value < 0, (uint64_t)magnitude, 0);
    }
    if (magnitude >= MIN_FIXED && magnitude < MAX_FIXED) {
        return format_fixed(value);
    }
    struct ebb_digits digits = {""};
    for (int precision = MIN_PRECISION; isfinite(value); precision++) {
        snprintf(digits.text, sizeof digits.text, "%.*g", precision, value);
        if (precision == MAX_PRECISION || strtod(digits.text, NULL) == value) {
            break;
        }
    }
    return digits;
}
