/* The SQL functions that the binder generates, for constant folding and for SQLite. */
#ifndef EBB_REWRITING_SCALAR_FUNCTIONS_H
#define EBB_REWRITING_SCALAR_FUNCTIONS_H

#include "sql/datetime.h"

#include <ebbsim/text.h>

constexpr int MAX_SCALAR_ARGUMENTS = 3;

struct scalar_call {
    struct value args[MAX_SCALAR_ARGUMENTS]; /* not NULL; text is NUL-terminated */
    struct value result;
    char buffer[DATETIME_TEXT_SIZE]; /* holds a text result */
};

struct scalar_function {
    const char *name;
    int argument_count;
    bool (*evaluate)(struct scalar_call *call, struct ebb_error *error);
};

/* Each table ends with {}. */
extern const struct scalar_function ebb_date_functions[];
extern const struct scalar_function ebb_number_casts[];

/* Returns NULL if there is no function `name`. */
const struct scalar_function *ebb_find_scalar_function(const char *name);

/* Sets `error` to say that `value` is not what `expected` describes, and returns false. */
[[nodiscard]] static inline bool ebb_reject_value(struct value value, const char *expected,
                                                  struct ebb_error *error) {
    return ebb_type_is_number(value.type)
               ? ebb_bad_input(error, "expected %s, not the number %s", expected,
                               ebb_digits(ebb_value_to_double(value)).text)
               : ebb_bad_input(error, "expected %s, not '%.*s'", expected,
                               (int)EBB_MIN(value.size, 60), value.bytes);
}

#endif
