/* State shared by the parts that compile one query's clauses. A function that returns NULL or false
 * has set `catalog->error`. */
#ifndef EBB_EVENTS_CLAUSES_COMPILER_H
#define EBB_EVENTS_CLAUSES_COMPILER_H

#include "clauses/clauses.h"
#include "repository/catalog.h"

/* The aggregate whose argument is being compiled. */
struct ebb_aggregate_scope {
    const char *label; /* of its first attribute, whose events it ranges over; NULL for all */
    const struct ebb_attribute_source *sources;
    struct ebb_table_join *scan; /* a table that it names and that is not joined */
};

struct ebb_clause_compiler {
    struct ebb_catalog *catalog;
    struct ebb_query_clauses *clauses;
    EBB_VECTOR(struct ebb_table_join *) joins;
    EBB_VECTOR(const struct ebb_background_table *) stream_tables;
    struct ebb_aggregate_scope *aggregate; /* NULL outside one */
    bool is_in_where;
    bool can_read_outputs;
    bool has_aggregate;
};

/* `qualifier` is a label, a member's name or a table, or NULL. */
struct ebb_qualified_name {
    const char *qualifier;
    const char *name;
    bool is_quoted; /* so it is never `now`, `time`, `stream` or an output */
};

enum ebb_item_suffix {
    EBB_NO_SUFFIX,
    EBB_NAME_SUFFIX,
    EBB_DIRECTION_SUFFIX,
};

/* Parses "EXPRESSION [as NAME] [asc | desc]". `suffix` selects the suffix that is allowed. */
[[nodiscard]] bool ebb_compile_item(struct ebb_clause_compiler *compiler, const char *text,
                                    enum ebb_item_suffix suffix, struct ebb_clause_item *item);

/* Copies `node` to the arena, and derives its height and dependencies from its operands. */
const struct ebb_expression *ebb_create_expression(const struct ebb_clause_compiler *compiler,
                                                   struct ebb_expression node);

[[nodiscard]] const struct ebb_expression *ebb_compile_name(struct ebb_clause_compiler *compiler,
                                                            struct ebb_qualified_name name);

/* Compiles the aggregate of the scope `compiler->aggregate`. An aggregate over a table that is not
 * joined is folded to a constant. */
[[nodiscard]] const struct ebb_expression *
ebb_compile_aggregate(struct ebb_clause_compiler *compiler, enum ebb_event_function function,
                      const struct ebb_expression *argument);

/* Returns the clauses of the complex service at `leaf`, or NULL. */
static inline const struct ebb_query_clauses *
ebb_get_service_clauses(const struct ebb_repository *repository, const struct ebb_pattern *leaf) {
    return ebb_is_complex_leaf(leaf) ? repository->services.items[leaf->service].query.clauses
                                     : NULL;
}

/* Returns a join with all rows of `table`. */
struct ebb_table_join *ebb_create_table_join(struct ebb_arena *arena,
                                             const struct ebb_background_table *table,
                                             const char *alias);

/* Evaluates an expression that reads only constants and tables. */
double ebb_evaluate_static(const struct ebb_expression *expression, uint32_t combination);

#endif
