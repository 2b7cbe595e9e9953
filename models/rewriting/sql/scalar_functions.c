#include "sql/scalar_functions.h"

#include <string.h>

static const struct scalar_function *find_in_table(const struct scalar_function *function,
                                                   const char *name) {
    while (function->name != NULL && strcmp(function->name, name) != 0) {
        function++;
    }
    return function->name != NULL ? function : NULL;
}

const struct scalar_function *ebb_find_scalar_function(const char *name) {
    const struct scalar_function *function = find_in_table(ebb_date_functions, name);
    return function != NULL ? function : find_in_table(ebb_number_casts, name);
}
