/* Chooses the columns and indexes of the tables into which a statement's inputs are copied. SQLite
 * indexes joins automatically, but plans a correlated subquery as if it ran once. */
#include "sql/print.h"

#include <ebbsim/text.h>

#include <string.h>

/* Returns NULL unless `column` belongs to an input of the statement. */
static struct stored_input *find_input(const struct statement *statement,
                                       const struct attribute *column) {
    for (size_t i = 0; column != NULL && i < statement->inputs.count; i++) {
        if (column->source->kind == SOURCE_TABLE &&
            column->source->relation == statement->inputs.items[i]) {
            return &statement->stored_inputs[i];
        }
    }
    return NULL;
}

/* Whether `expr` reads columns, all of them from queries that enclose the one with `leaves`. */
static bool is_outer_reference(struct ebb_arena *arena, struct expr *expr, struct sources leaves) {
    return ebb_expr_has(expr, EXPR_COLUMN) &&
           ebb_find_uncovered_columns(arena, EXPRS(expr), leaves, (struct exprs){}).count == 0;
}

static void add_name(struct ebb_arena *arena, ebb_names *names, const char *name) {
    if (!ebb_names_have(names, name)) {
        EBB_PUSH(arena, *names, name);
    }
}

/* Indexes the columns of `leaf` that `conjuncts` equate with outer references, followed by one
 * column that they bound by an outer reference. */
static void add_index(struct ebb_arena *arena, const struct statement *statement,
                      const struct source *leaf, struct sources leaves, struct exprs conjuncts) {
    struct stored_input *indexed = NULL;
    struct ebb_text key = {.arena = arena};
    const char *range_column = NULL;
    for (size_t i = 0; i < 2 * conjuncts.count; i++) {
        const struct expr *condition = conjuncts.items[i / 2];
        if (!ebb_is_comparison(condition->op) || condition->op == OP_NOT_EQUAL) {
            continue;
        }
        const struct expr *side = condition->args.items[i % 2];
        const struct attribute *column = ebb_expr_find_origin(side)->column;
        struct stored_input *input = find_input(statement, column);
        if (side->column == NULL || side->column->source != leaf || input == NULL ||
            (indexed != NULL && input != indexed) ||
            !is_outer_reference(arena, condition->args.items[1 - i % 2], leaves)) {
            continue;
        }
        const char *name = ebb_sql_quote_identifier(arena, column->name);
        indexed = input;
        if (condition->op == OP_EQUAL) {
            ebb_text_add(&key, ", %s", name);
        } else {
            range_column = name;
        }
    }
    if (range_column != NULL) {
        ebb_text_add(&key, ", %s", range_column);
    }
    if (indexed != NULL) {
        add_name(arena, &indexed->index_keys, ebb_text_string(&key) + strlen(", "));
    }
}

static void add_block(struct ebb_arena *arena, const struct statement *statement,
                      const struct select *block) {
    const struct sources leaves = ebb_select_get_leaves(arena, block);
    const struct sources joins = ebb_select_get_joins(arena, block);
    struct exprs conjuncts = {};
    ebb_exprs_extend(arena, &conjuncts, block->where);
    for (size_t i = 0; i < joins.count; i++) {
        ebb_exprs_extend(arena, &conjuncts, joins.items[i]->on);
    }
    for (size_t i = 0; i < leaves.count; i++) {
        add_index(arena, statement, leaves.items[i], leaves, conjuncts);
    }
}

struct column_search {
    struct ebb_arena *arena;
    const struct statement *statement;
};

static bool mark_used_column(struct expr *expr, void *context) {
    const struct column_search *search = context;
    struct stored_input *input = find_input(search->statement, expr->column);
    if (input != NULL) {
        add_name(search->arena, &input->used_columns, expr->column->name);
    }
    return true;
}

void ebb_choose_stored_inputs(struct ebb_arena *arena, struct select select,
                              struct statement *statement) {
    const struct selects blocks = ebb_select_get_blocks(arena, &select);
    statement->stored_inputs = EBB_NEW(arena, struct stored_input, statement->inputs.count);
    for (size_t i = 0; i < blocks.count; i++) {
        add_block(arena, statement, blocks.items[i]);
    }
    ebb_select_walk(&select, mark_used_column, &(struct column_search){arena, statement});
}
