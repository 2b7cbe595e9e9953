/* The functions into which the binder translates casts to numbers. SQLite's CAST alone truncates,
 * and converts invalid text to 0. */
#include "sql/numbers.h"
#include "sql/scalar_functions.h"

#include <ebbsim/text.h>

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

/* Returns the SQL NULL value unless `value` is a number, or the text of one with optional leading
 * and trailing whitespace. */
static struct value convert_to_number(struct value value) {
    if (value.type != TYPE_TEXT) {
        return ebb_type_is_number(value.type) ? value : (struct value){};
    }
    const char *start = value.bytes;
    const char *end = start + value.size;
    while (start < end && isspace((unsigned char)*start)) {
        start++;
    }
    while (start < end && isspace((unsigned char)end[-1])) {
        end--;
    }
    char *text = ebb_format(NULL, "%.*s", (int)(end - start), start);
    const struct value number = ebb_parse_sql_number(text);
    free(text);
    return number;
}

[[nodiscard]] static bool cast_number(struct scalar_call *call, struct ebb_error *error) {
    call->result = convert_to_number(call->args[0]);
    return call->result.type != TYPE_NONE || ebb_reject_value(call->args[0], "a number", error);
}

/* Only a real is rounded: text must be an integer, as in PostgreSQL. */
[[nodiscard]] static bool convert_to_integer(struct scalar_call *call, double (*round_real)(double),
                                             struct ebb_error *error) {
    const struct value value = call->args[0];
    call->result = convert_to_number(value);
    if (value.type == TYPE_REAL && value.real >= -0x1p63 && value.real < 0x1p63) {
        call->result = ebb_integer_value((int64_t)round_real(value.real));
    }
    return call->result.type == TYPE_INTEGER || ebb_reject_value(value, "a 64-bit integer", error);
}

[[nodiscard]] static bool cast_integer_half_even(struct scalar_call *call,
                                                 struct ebb_error *error) {
    return convert_to_integer(call, nearbyint, error);
}

[[nodiscard]] static bool cast_integer_half_away(struct scalar_call *call,
                                                 struct ebb_error *error) {
    return convert_to_integer(call, round, error);
}

const struct scalar_function ebb_number_casts[] = {
    {"cast_number", 1, cast_number},
    {"cast_integer_half_even", 1, cast_integer_half_even},
    {"cast_integer_half_away", 1, cast_integer_half_away},
    {},
};
