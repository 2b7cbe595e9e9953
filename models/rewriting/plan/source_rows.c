#include "plan/source_rows.h"

#include <ebbsim/text.h>

#include <string.h>

static struct sources collect_nested_leaves(struct ebb_arena *arena, struct select *select) {
    const struct selects blocks = ebb_select_get_blocks(arena, select);
    struct sources all = {};
    for (size_t i = 0; i < blocks.count; i++) {
        const struct sources leaves = ebb_select_get_leaves(arena, blocks.items[i]);
        for (size_t j = 0; j < leaves.count; j++) {
            EBB_PUSH(arena, all, leaves.items[j]);
        }
    }
    return all;
}

static bool operands_share_table(struct ebb_arena *arena, const struct select *compound) {
    const struct sources left = collect_nested_leaves(arena, compound->left);
    const struct sources right = collect_nested_leaves(arena, compound->right);
    for (size_t i = 0; i < left.count; i++) {
        for (size_t j = 0; left.items[i]->kind == SOURCE_TABLE && j < right.count; j++) {
            if (left.items[i]->relation == right.items[j]->relation) {
                return true;
            }
        }
    }
    return false;
}

/* Returns whether `expr` can copy one row's value into many rows. */
static bool copies_value(const struct expr *expr) {
    bool copies = expr->kind == EXPR_SUBQUERY ||
                  (expr->kind == EXPR_WINDOW && strstr(expr->form, "()") == NULL &&
                   strncmp(expr->form, "lag(", strlen("lag(")) != 0 &&
                   strncmp(expr->form, "lead(", strlen("lead(")) != 0);
    for (size_t i = 0; !copies && i < expr->args.count; i++) {
        copies = copies_value(expr->args.items[i]);
    }
    return copies;
}

static bool source_repeats_rows(struct ebb_arena *arena, const struct source *source);

static bool select_repeats_rows(struct ebb_arena *arena, const struct select *select) {
    if (select->compound == COMPOUND_UNION) {
        return select_repeats_rows(arena, select->left) ||
               select_repeats_rows(arena, select->right) || operands_share_table(arena, select);
    }
    if (select->compound != COMPOUND_NONE) {
        return select_repeats_rows(arena, select->left);
    }
    const struct sources leaves = ebb_select_get_leaves(arena, select);
    bool repeats = leaves.count > 1 || select->sets.count > 0 ||
                   (leaves.count == 1 && source_repeats_rows(arena, leaves.items[0]));
    for (size_t i = 0; !repeats && i < select->outputs.count; i++) {
        repeats = copies_value(select->outputs.items[i]);
    }
    return repeats;
}

/* Returns whether several rows of `source` may derive from one table row. */
static bool source_repeats_rows(struct ebb_arena *arena, const struct source *source) {
    return source->kind == SOURCE_SUBQUERY
               ? select_repeats_rows(arena, source->select)
               : source->kind == SOURCE_RECURSION || source->kind == SOURCE_SELF;
}

/* Returns a unique column of `source`, or else the text of its whole row. Both are NULL in a row
 * that an outer join padded. */
static struct expr *make_row_key(struct ebb_arena *arena, const struct source *source) {
    struct exprs columns = {};
    struct ebb_text form = {.arena = arena};
    struct ebb_text padding = {.arena = arena};
    for (size_t i = 0; i < source->columns.count; i++) {
        struct attribute *column = source->columns.items[i];
        if (source->kind == SOURCE_TABLE && column->unique) {
            return ebb_expr_column(arena, column);
        }
        EBB_PUSH(arena, columns, ebb_expr_column(arena, column));
        ebb_text_add(&form, "%squote($)", i > 0 ? " || ',' || " : "");
        ebb_text_add(&padding, "%sNULL", i > 0 ? "," : "");
    }
    return ebb_expr_from_template(
        arena, OP_OTHER, PRECEDENCE_ATOM,
        ebb_format(arena, "nullif(%s, '%s')", ebb_text_string(&form), ebb_text_string(&padding)),
        columns);
}

bool ebb_find_source_row_keys(struct ebb_arena *arena, const struct select *block,
                              struct exprs arguments, struct exprs *keys) {
    const struct sources leaves = ebb_select_get_leaves(arena, block);
    const struct exprs columns = ebb_collect_columns(arena, arguments);
    for (size_t i = 0; i < leaves.count; i++) {
        const struct source *leaf = leaves.items[i];
        bool is_read = columns.count == 0;
        for (size_t j = 0; j < columns.count; j++) {
            is_read |= columns.items[j]->column->source == leaf;
        }
        if (is_read && !source_repeats_rows(arena, leaf)) {
            if (leaves.count == 1) {
                return false;
            }
            EBB_PUSH(arena, *keys, make_row_key(arena, leaf));
        }
    }
    return leaves.count > 0;
}
