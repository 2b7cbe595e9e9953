/* Internal interface of the binder, which resolves the syntax tree into the relational plan. The
 * bind_*.c files are mutually recursive, like the SQL grammar. The first error sets `failed`; later
 * calls return placeholders, so callers need not check each result. */
#ifndef EBB_REWRITING_BINDER_H
#define EBB_REWRITING_BINDER_H

#include "sql/syntax.h"
#include "sql/tree.h"

/* A column that is visible in a scope. */
struct visible_column {
    const char *table; /* NULL for the merged column of USING */
    const char *name;
    const struct expr *expr;
    bool hidden; /* merged by USING; visible only when qualified */
};

struct scope {
    const struct scope *outer;
    EBB_VECTOR(struct visible_column) columns;
    const struct select *select;
    const json_t *targets; /* select list; set once the outputs are bound */
    const json_t *windows;
};

/* A common table expression (WITH query), bound separately at each use. */
struct cte {
    const struct cte *earlier;
    const json_t *definition;
    const struct scope *scope;
    bool recursive;
    struct source *recursion; /* set while the recursive term is being bound */
};

struct binder {
    struct ebb_arena *arena;
    const struct catalog *catalog;
    const char *sql;
    size_t start; /* offset of the user's text in `sql` */
    struct query *query;
    const struct cte *with;
    struct ebb_error *error;
    bool failed;
    size_t depth;
    size_t nodes;
    size_t tables;
    int location; /* offset of the last node that has a location */
};

struct names {
    const char **items;
    size_t count;
    size_t capacity;
};

/* Records an error at `node`, or at `binder->location` if `node` has no location. Returns a
 * placeholder expression. */
struct expr *ebb_bind_fail(struct binder *binder, const json_t *node, const char *format, ...)
    EBB_PRINTF(3, 4);
/* Checks the depth and node limits. On success, the caller must decrement `depth` afterwards. */
[[nodiscard]] bool ebb_bind_enter(struct binder *binder, const json_t *node);

/* Returns the source text of a select-list item's alias, or of the item if it has no alias
 * (source_text.c). */
const char *ebb_get_target_text(const struct binder *binder, const json_t *target);
/* Returns the first unsigned integer in `text` outside comments. */
int64_t ebb_parse_first_integer(const char *text);

/* Whether `name` is in `list`, in which each name is between spaces. */
bool ebb_is_listed(struct binder *binder, const char *list, const char *name);

/* Types (bind_types.c). Functions that take a list of operands convert them in place. */

const char *ebb_describe_type(const struct expr *expr);
/* Returns a call of the scalar function `name`, or its value if `args` are literals. */
struct expr *ebb_bind_scalar_call(struct binder *binder, const char *name,
                                  enum logical_type logical, struct exprs args);
/* Returns `microseconds`, typed as an interval, if `months` is the literal 0. */
struct expr *ebb_make_month_interval(struct ebb_arena *arena, struct expr *months,
                                     struct expr *microseconds);
void ebb_reject_month_interval(struct binder *binder, const struct expr *expr);
/* Applies the implicit conversion to `target`. */
struct expr *ebb_convert_type(struct binder *binder, struct expr *operand,
                              enum logical_type target);
/* Returns operands of other types unchanged. */
struct expr *ebb_convert_interval_to_text(struct binder *binder, struct expr *operand);
enum logical_type ebb_get_common_type(struct binder *binder, struct exprs operands);
/* Converts alternative values of one result to their common type, and returns it. */
enum logical_type ebb_unify_types(struct binder *binder, struct exprs operands);
/* Unifies each output across the operands of `select`, and with its entry in `values` if any. */
void ebb_unify_outputs(struct binder *binder, const struct select *select, struct exprs values);
struct expr *ebb_bind_cast(struct binder *binder, const struct scope *scope, const json_t *node);

/* Overloads (bind_operators.c) */

void ebb_make_comparable(struct binder *binder, struct exprs operands);
/* `op` is a comparison or an arithmetic operator. */
struct expr *ebb_bind_binary(struct binder *binder, enum op op, struct expr *left,
                             struct expr *right);
struct expr *ebb_negate_interval(struct binder *binder, struct expr *interval);
struct expr *ebb_reject_operands(struct binder *binder, const char *symbol, const struct expr *left,
                                 const struct expr *right);
struct expr *ebb_bind_function(struct binder *binder, const char *name, struct exprs args);

/* Expressions and selects */

struct expr *ebb_bind_number(struct binder *binder, const char *text);
struct expr *ebb_bind_expr(struct binder *binder, const struct scope *scope, const json_t *node);
struct exprs ebb_bind_list(struct binder *binder, const struct scope *scope, const json_t *list);
struct expr *ebb_bind_column(struct binder *binder, const struct scope *scope, const json_t *node);
struct expr *ebb_bind_call(struct binder *binder, const struct scope *scope, const json_t *node);
struct expr *ebb_bind_sublink(struct binder *binder, const struct scope *scope, const json_t *node);
const char *ebb_bind_direction(struct binder *binder, const json_t *sort);

struct select *ebb_bind_select(struct binder *binder, const struct scope *outer, const json_t *node,
                               struct names *names);
void ebb_bind_from(struct binder *binder, struct scope *scope, struct select *select,
                   const json_t *list);
struct source *ebb_bind_derived(struct binder *binder, struct select *select, struct names names);
void ebb_scope_add(struct binder *binder, struct scope *scope, const struct source *source,
                   struct names names);
/* Returns the select-list item with the alias `name`, or NULL. */
const json_t *ebb_scope_find_alias(const struct scope *scope, const char *name);
void ebb_bind_groups(struct binder *binder, const struct scope *scope, struct select *select,
                     const json_t *node);
/* Returns the output index for an ordinal such as `ORDER BY 2`, or SIZE_MAX for other nodes. */
size_t ebb_bind_position(struct binder *binder, const struct select *select, const json_t *node);
/* Returns the name if `node` is an unqualified column reference, otherwise NULL. */
const char *ebb_get_unqualified_name(const json_t *node);

#endif
