/* Executes statements on SQLite. Independent of the simulator. */
#ifndef EBB_REWRITING_EXECUTOR_H
#define EBB_REWRITING_EXECUTOR_H

#include "sql/print.h"

struct work {
    uint64_t rows;  /* read and written */
    uint64_t steps; /* of SQLite's virtual machine */
};

/* A prepared statement. Thread-safe, and stateless between executions. */
struct executor;

struct executor *ebb_executor_create(const struct statement *statement);
void ebb_executor_destroy(struct executor *executor);

/* `relations` is indexed by relation id. Appends rows to `result` and adds the cost to `work`. */
[[nodiscard]] bool ebb_execute(struct executor *executor, const struct rows *relations,
                               struct rows *result, struct work *work, struct ebb_error *error);
[[nodiscard]] bool ebb_execute_once(const struct statement *statement, const struct rows *relations,
                                    struct rows *result, struct ebb_error *error);

/* Whether SQLite accepts the statement. */
[[nodiscard]] bool ebb_statement_check(const struct statement *statement, struct ebb_error *error);

#endif
