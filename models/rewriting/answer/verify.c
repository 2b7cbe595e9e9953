#include "answer/verify.h"

#include "execution/executor.h"

#include <ebbsim/random.h>

#include <math.h>
#include <stdlib.h>

constexpr int SHUFFLE_COUNT = 12;

constexpr double RELATIVE_TOLERANCE = 1e-9;

static bool rows_match(const struct value *a, const struct value *b, size_t width) {
    bool matches = true;
    for (size_t i = 0; matches && i < width; i++) {
        const bool reals = a[i].type == TYPE_REAL && b[i].type == TYPE_REAL;
        matches = ebb_value_compare(a[i], b[i]) == 0 ||
                  (reals && fabs(a[i].real - b[i].real) <=
                                RELATIVE_TOLERANCE * fmin(fabs(a[i].real), fabs(b[i].real)));
    }
    return matches;
}

bool ebb_grids_match(struct grid a, struct grid b) {
    return a.rows == b.rows && a.width == b.width && rows_match(a.cells, b.cells, a.rows * a.width);
}

static struct grid copy_sorted(struct grid grid) {
    grid.cells = ebb_copy(NULL, grid.cells, grid.rows * grid.width * sizeof *grid.cells);
    ebb_grid_sort(&grid);
    return grid;
}

size_t ebb_count_common_rows(struct grid a, struct grid b) {
    size_t common = 0;
    a = copy_sorted(a);
    b = copy_sorted(b);
    for (size_t i = 0, j = 0; i < a.rows && j < b.rows;) {
        const struct value *x = a.cells + i * a.width;
        const struct value *y = b.cells + j * b.width;
        const int order = rows_match(x, y, a.width) ? 0 : ebb_row_compare(x, y, a.width);
        common += order == 0;
        i += order <= 0;
        j += order >= 0;
    }
    free(a.cells);
    free(b.cells);
    return common;
}

struct grid ebb_answer_read(struct ebb_arena *arena, const struct plan *plan,
                            const struct rows *rows) {
    struct rows kept = *rows;
    kept.bytes.items = ebb_copy(arena, rows->bytes.items, rows->bytes.count);
    struct grid grid = ebb_rows_decode(arena, &kept, plan->unpartitioned.width);
    if (plan->query.select->order.count == 0) {
        ebb_grid_sort(&grid);
    }
    return grid;
}

[[nodiscard]] static bool evaluate_statement(struct ebb_arena *arena, const struct plan *plan,
                                             const struct statement *statement,
                                             const struct rows *tables, struct grid *grid,
                                             struct ebb_error *error) {
    struct rows rows = {};
    const bool ok = ebb_execute_once(statement, tables, &rows, error);
    *grid = ebb_answer_read(arena, plan, ok ? &rows : &(struct rows){});
    ebb_rows_free(&rows);
    return ok;
}

bool ebb_compute_reference_answer(struct ebb_arena *arena, const struct plan *plan,
                                  const struct rows *tables, struct grid *expected,
                                  struct ebb_error *error) {
    return evaluate_statement(arena, plan, &plan->unpartitioned, tables, expected, error);
}

static struct rows shuffle_rows(const struct rows *rows, size_t width, struct ebb_random *random) {
    const struct grid grid = ebb_rows_decode(NULL, rows, width);
    size_t *order = EBB_NEW(NULL, size_t, grid.rows);
    struct rows result = {};
    for (size_t i = 0; i < grid.rows; i++) {
        const size_t other = ebb_random_below(random, (uint32_t)i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    for (size_t i = 0; i < grid.rows; i++) {
        ebb_rows_add(&result, grid.cells + order[i] * width, width);
    }
    free(order);
    free(grid.cells);
    return result;
}

/* Computes the reference answer with the rows of each table shuffled. */
[[nodiscard]] static bool compute_shuffled_reference(struct ebb_arena *arena,
                                                     const struct plan *plan,
                                                     const struct rows *tables, uint64_t attempt,
                                                     struct grid *expected,
                                                     struct ebb_error *error) {
    struct ebb_random random = ebb_random_stream(0, "rewriting.order", attempt);
    struct rows *reordered = EBB_NEW(arena, struct rows, plan->relation_count);
    for (size_t i = 0; i < plan->unpartitioned.inputs.count; i++) {
        const struct relation *table = plan->unpartitioned.inputs.items[i];
        reordered[table->id] = shuffle_rows(&tables[table->id], table->columns.count, &random);
    }
    const bool ok = ebb_compute_reference_answer(arena, plan, reordered, expected, error);
    for (size_t i = 0; i < plan->relation_count; i++) {
        ebb_rows_free(&reordered[i]);
    }
    return ok;
}

[[nodiscard]] static bool classify_difference(struct ebb_arena *arena, const struct plan *plan,
                                              const struct rows *tables, struct grid expected,
                                              struct grid answer, enum verdict *verdict,
                                              struct ebb_error *error) {
    struct grid other = {};
    if (plan->unlimited.sql != NULL) {
        if (!evaluate_statement(arena, plan, &plan->unlimited, tables, &other, error)) {
            return false;
        }
        if (answer.rows == expected.rows && ebb_count_common_rows(answer, other) == answer.rows) {
            *verdict = VERDICT_CORRECT;
        }
        if (!plan->query.order_matters) {
            return true;
        }
    }
    for (uint64_t attempt = 0; *verdict == VERDICT_INCORRECT && attempt < SHUFFLE_COUNT;
         attempt++) {
        if (!compute_shuffled_reference(arena, plan, tables, attempt, &other, error)) {
            return false;
        }
        *verdict = ebb_grids_match(answer, other)     ? VERDICT_CORRECT
                   : ebb_grids_match(expected, other) ? VERDICT_INCORRECT
                                                      : VERDICT_INDETERMINATE;
    }
    return true;
}

bool ebb_classify_answer(const struct plan *plan, const struct rows *tables, struct grid expected,
                         struct grid answer, enum verdict *verdict, struct ebb_error *error) {
    *verdict = ebb_grids_match(expected, answer) ? VERDICT_CORRECT : VERDICT_INCORRECT;
    if (*verdict == VERDICT_CORRECT) {
        return true;
    }
    struct ebb_arena *arena = ebb_arena_create();
    const bool ok = classify_difference(arena, plan, tables, expected, answer, verdict, error);
    ebb_arena_destroy(arena);
    return ok;
}
