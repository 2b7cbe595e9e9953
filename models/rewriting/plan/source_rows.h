/* Identifies the table rows behind an aggregate, which a join can repeat. */
#ifndef EBB_REWRITING_SOURCE_ROWS_H
#define EBB_REWRITING_SOURCE_ROWS_H

#include "sql/tree.h"

/* Returns whether the rows that an aggregate of `block` reads for its `arguments` may be copies of
 * fewer table rows. If so, `keys` gets an expression for each source in FROM whose distinct values
 * are a lower bound on the number of those table rows. It stays empty if no source has such an
 * expression. */
bool ebb_find_source_row_keys(struct ebb_arena *arena, const struct select *block,
                              struct exprs arguments, struct exprs *keys);

#endif
