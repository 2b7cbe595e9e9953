/* Column lineage: which outputs of a query or fragment the postprocessor must protect. */
#ifndef EBB_REWRITING_EXPOSURE_H
#define EBB_REWRITING_EXPOSURE_H

#include "answer/anonymise.h"
#include "plan/plan.h"

/* Whether the output at index `output` is named `name` or exposes a column of that name. */
bool ebb_output_reveals_column(const struct query *query, size_t output, const char *name);

/* Returns the role of each output of the fragment at `index`, or NULL if none needs protection. */
const struct column_role *ebb_find_column_roles(struct ebb_arena *arena, const struct plan *plan,
                                                size_t index, const ebb_names *quasi_identifiers);

#endif
