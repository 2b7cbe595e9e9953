/* The functions that are added to SQLite. Aggregates are independent of row order and
 * partitioning: they accumulate exactly, and transmit partial sums in double-double precision.
 *
 * In addition to sum, total, avg, the statistics and the date functions, fragments call:
 *     wide_sum(x)             a partial sum; wide_sum, sum and total also accept partial sums
 *     power_sum(y, x, i, j)   the partial sum of y^i x^j over rows in which neither is NULL
 *     from_sums(name, ...)    a statistic, computed from one power sum per `enum moment` */
#ifndef EBB_REWRITING_FUNCTIONS_H
#define EBB_REWRITING_FUNCTIONS_H

#include "sql/rows.h"

#include <sqlite3.h>

void ebb_register_sums(sqlite3 *database);
void ebb_register_statistics(sqlite3 *database);
void ebb_register_scalars(sqlite3 *database);

/* Text and blobs point into `value`; text is NUL-terminated (scalars.c). */
struct value ebb_read_sqlite_value(sqlite3_value *value);

/* Removes `const` from the user data of a function, which SQLite never writes through. */
static inline void *ebb_make_user_data(const void *constant) {
    const union {
        const void *constant;
        void *data;
    } user = {constant};
    return user.data;
}

#endif
