/* Numeric literals, and exact arithmetic on decimal constants. */
#ifndef EBB_REWRITING_NUMBERS_H
#define EBB_REWRITING_NUMBERS_H

#include "sql/operators.h"
#include "sql/rows.h"

/* Parses a literal of PostgreSQL 16 or later, such as 1.5e3, 3_000 or 0xFF. Returns the SQL NULL
 * value unless all of `text` is one number. */
struct value ebb_parse_sql_number(const char *text);

/* Applies the arithmetic operator `op` to the decimal values of `a` and `b`, and rounds the result
 * once. Fails if an operand has more than 15 significant digits, or the result more than 38. */
[[nodiscard]] bool ebb_compute_decimal(enum op op, struct value a, struct value b, double *result);

#endif
