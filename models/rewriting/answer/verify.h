/* Compares a distributed answer with the reference answer, computed on the unpartitioned tables. */
#ifndef EBB_REWRITING_VERIFY_H
#define EBB_REWRITING_VERIFY_H

#include "plan/plan.h"

enum verdict {
    VERDICT_CORRECT,
    /* The answer differs, but the reference answer itself depends on the order of input rows. */
    VERDICT_INDETERMINATE,
    VERDICT_INCORRECT,
};

/* Decodes `rows` into a copy. Without ORDER BY the result is sorted, to make it canonical. */
struct grid ebb_answer_read(struct ebb_arena *arena, const struct plan *plan,
                            const struct rows *rows);

/* `tables` holds the unpartitioned rows of each table, indexed by relation id. */
[[nodiscard]] bool ebb_compute_reference_answer(struct ebb_arena *arena, const struct plan *plan,
                                                const struct rows *tables, struct grid *expected,
                                                struct ebb_error *error);
[[nodiscard]] bool ebb_classify_answer(const struct plan *plan, const struct rows *tables,
                                       struct grid expected, struct grid answer,
                                       enum verdict *verdict, struct ebb_error *error);

/* Compares row by row, with a relative tolerance for reals. */
bool ebb_grids_match(struct grid a, struct grid b);
/* Returns the size of the multiset intersection of `a` and `b`. */
size_t ebb_count_common_rows(struct grid a, struct grid b);

#endif
