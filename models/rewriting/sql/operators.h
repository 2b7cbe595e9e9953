/* The operators that a tier can have. */
#ifndef EBB_REWRITING_OPERATORS_H
#define EBB_REWRITING_OPERATORS_H

#include <ebbsim/error.h>
#include <ebbsim/memory.h>

#include <stdint.h>

enum op {
    OP_PROJECT,
    OP_EQUAL,
    OP_NOT_EQUAL,
    OP_LESS,
    OP_LESS_EQUAL,
    OP_GREATER,
    OP_GREATER_EQUAL,
    OP_AND,
    OP_OR,
    OP_NOT,
    OP_PLUS,
    OP_MINUS,
    OP_TIMES,
    OP_DIVIDE,
    OP_LIKE,
    OP_IN,
    OP_NULL,
    OP_DISTINCT,
    OP_JOIN,
    OP_GROUP,
    OP_COUNT,
    OP_SUM,
    OP_AVG,
    OP_MIN,
    OP_MAX,
    OP_FORALL,
    OP_ORDER,
    OP_LIMIT,
    OP_WINDOW,
    OP_OTHER, /* functions, CASE, etc.; requires a tier without a capability list */
};

/* Sets of operators are masks. */
#define OP(name) (UINT32_C(1) << OP_##name)
constexpr uint32_t ALL_OPERATORS = UINT32_MAX;

/* Indexed by `enum op`; the entry for OP_OTHER is NULL. */
extern const char *const ebb_capability_names[];

enum op ebb_sql_parse_operator(const char *name);
const char *ebb_format_operators(struct ebb_arena *arena, uint32_t operators,
                                 const char *separator);

static inline bool ebb_is_comparison(enum op op) {
    return op >= OP_EQUAL && op <= OP_GREATER_EQUAL;
}

/* Return the comparison with swapped operands, and the negated comparison. */
enum op ebb_mirror_comparison(enum op op);
enum op ebb_negate_comparison(enum op op);

/* Whether `op` holds for values whose three-way comparison returned `order`. */
bool ebb_comparison_holds(enum op op, int order);

/* Returns the operators that the aggregate `name` requires, or 0 if it is not an aggregate. */
uint32_t ebb_get_aggregate_operators(const char *name, size_t arguments);

#endif
