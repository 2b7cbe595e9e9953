/* Parses and binds SQL into the relational plan. */
#ifndef EBB_REWRITING_PARSE_H
#define EBB_REWRITING_PARSE_H

#include "sql/tree.h"

/* Appends tie-breaking terms to the ORDER BY, so the answer is independent of the partitioning. */
[[nodiscard]] bool ebb_sql_parse(struct ebb_arena *arena, const struct catalog *catalog,
                                 const char *sql, struct query *query, struct ebb_error *error);

/* Parses `text` as an expression over the columns of `source`. Returns NULL on error. */
[[nodiscard]] struct expr *ebb_sql_parse_expr(struct ebb_arena *arena, struct source *source,
                                              const char *text, struct ebb_error *error);

#endif
