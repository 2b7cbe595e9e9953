/* Generates SQLite SQL from the relational plan. */
#ifndef EBB_REWRITING_PRINT_H
#define EBB_REWRITING_PRINT_H

#include "sql/tree.h"

#include <ebbsim/text.h>

/* The copy of an input in a SQLite table. */
struct stored_input {
    ebb_names used_columns;
    ebb_names index_keys; /* each a list of quoted column names */
};

struct statement {
    const char *sql;
    EBB_VECTOR(const struct relation *) inputs;
    size_t width;
    /* One per input if the statement has a join or a correlated subquery, otherwise NULL. */
    struct stored_input *stored_inputs;
    bool is_passthrough; /* returns its single input unchanged */
};

/* If `names` is not NULL, its columns provide the output names. */
struct statement ebb_print_select(struct ebb_arena *arena, const struct select *select,
                                  const struct source *names);

/* Sets `statement->stored_inputs` for the statement printed from `select` (indexes.c). */
void ebb_choose_stored_inputs(struct ebb_arena *arena, struct select select,
                              struct statement *statement);

/* Formats `expr` for display, without table qualifiers. */
const char *ebb_print_expr(struct ebb_arena *arena, const struct expr *expr);

/* Identifiers and literals in SQL syntax (quote.c). */
const char *ebb_sql_quote_identifier(struct ebb_arena *arena, const char *name);
const char *ebb_sql_format_literal(struct ebb_arena *arena, struct value value);

#endif
