/* Rewrites a query so that no aggregate over fewer than k rows reaches its answer. The outermost
 * select gets additional outputs with the row counts, by which the postprocessor suppresses rows. A
 * nested select filters its own rows, and a window aggregate becomes NULL. */
#include "plan/planner.h"
#include "plan/source_rows.h"
#include "sql/statistics.h"

#include <ebbsim/text.h>

#include <string.h>

struct guard {
    struct ebb_arena *arena;
    int64_t k;
    bool has_subquery_argument;
    bool has_uncountable_rows;
};

/* Returns a count of `counted` with the FILTER and OVER clauses of `call`. */
static struct expr *make_count(struct ebb_arena *arena, const struct expr *call,
                               size_t argument_count, struct exprs counted, bool is_distinct) {
    const char *clauses = strchr(call->form, ')') + 1;
    struct expr *count = ebb_expr_call(arena, "count", counted);
    if (is_distinct) {
        count->distinct = true;
        count->required_operators |= OP(DISTINCT);
        count->form = "count(DISTINCT $)";
    }
    if (*clauses != '\0') {
        for (size_t i = argument_count; i < call->args.count; i++) {
            EBB_PUSH(arena, count->args, call->args.items[i]);
        }
        count->kind = call->kind;
        count->name = NULL;
        count->form = ebb_format(arena, "%s%s", count->form, clauses);
        count->required_operators |= call->required_operators & (OP(WINDOW) | OP(OTHER));
        count->first_partition =
            call->kind == EXPR_WINDOW ? call->first_partition + counted.count - argument_count : 0;
        count->partitions = call->partitions;
    }
    return ebb_expr_clone(arena, count);
}

/* Returns NULL unless `call` aggregates. Otherwise returns a count of the rows whose arguments are
 * not NULL. Under a join, it counts the distinct rows of the source that contributes the most. */
static struct expr *make_row_count(struct guard *guard, const struct select *block,
                                   const struct expr *call) {
    struct ebb_arena *arena = guard->arena;
    const char *name = ebb_format(arena, "%.*s", (int)strcspn(call->form, "("), call->form);
    const char *clauses = strchr(call->form, ')') + 1;
    size_t argument_count = 0;
    for (const char *next = call->form; next < clauses; next++) {
        argument_count += *next == '$';
    }
    if (ebb_get_aggregate_operators(name, argument_count) == 0) {
        return NULL;
    }
    guard->has_subquery_argument |= ebb_expr_has(call, EXPR_SUBQUERY);
    struct expr **args = call->args.items;
    struct exprs counted = {};
    if (argument_count == 2 && ebb_find_statistic(name) != NULL) {
        EBB_PUSH(arena, counted, ebb_expr_binary(arena, OP_TIMES, args[0], args[1]));
    } else if (argument_count > 0 && (args[0]->column == NULL || !args[0]->column->not_null ||
                                      args[0]->column->source->nullable)) {
        EBB_PUSH(arena, counted, args[0]);
    }
    struct exprs keys = {};
    const bool may_repeat = ebb_find_source_row_keys(
        arena, block, (struct exprs){.items = args, .count = argument_count}, &keys);
    const bool is_countable = keys.count > 0 && call->kind == EXPR_AGGREGATE;
    guard->has_uncountable_rows |= may_repeat && !is_countable;
    if (!is_countable) {
        return make_count(arena, call, argument_count, counted, false);
    }
    struct expr *largest = NULL;
    for (size_t i = 0; i < keys.count; i++) {
        struct expr *key = keys.items[i];
        if (counted.count > 0) {
            key = ebb_expr_from_template(arena, OP_OTHER, PRECEDENCE_ATOM,
                                         "CASE WHEN ($) IS NOT NULL THEN $ END",
                                         EXPRS(counted.items[0], key));
        }
        struct expr *count = make_count(arena, call, argument_count, EXPRS(key), true);
        largest = i == 0 ? count : ebb_expr_call(arena, "max", EXPRS(largest, count));
    }
    return largest;
}

static struct expr *make_size_test(const struct guard *guard, struct expr *row_count) {
    return ebb_expr_binary(guard->arena, OP_GREATER_EQUAL, row_count,
                           ebb_expr_literal(guard->arena, ebb_integer_value(guard->k)));
}

static void filter_output(struct guard *guard, struct select *select, size_t index);

static void add_row_count(struct guard *guard, struct exprs *row_counts, struct expr *row_count) {
    if (row_count != NULL && ebb_exprs_find(*row_counts, row_count) == row_counts->count) {
        EBB_PUSH(guard->arena, *row_counts, row_count);
    }
}

static void guard_column(struct guard *guard, const struct attribute *column,
                         struct exprs *row_counts) {
    struct source *source = column->source;
    const size_t index = ebb_get_column_index(column);
    if (source->select == NULL) {
        return;
    }
    const struct expr *output = ebb_select_get_first_operand(source->select)->outputs.items[index];
    if (source->select->sets.count == 0 || output->kind != EXPR_AGGREGATE) {
        filter_output(guard, source->select, index);
        return;
    }
    /* The select of grouping sets has no HAVING; the enclosing one filters its rows. */
    const struct expr *row_count = make_row_count(guard, source->select, output);
    if (row_count != NULL) {
        add_row_count(guard, row_counts, ebb_source_add_output(guard->arena, source, row_count));
    }
}

/* Adds the row counts of the aggregates of `block` in `expr` to `row_counts`. */
static void guard_expr(struct guard *guard, const struct select *block, struct expr *expr,
                       struct exprs *row_counts) {
    const bool is_call = expr->kind == EXPR_AGGREGATE || expr->kind == EXPR_WINDOW;
    struct expr *row_count = is_call ? make_row_count(guard, block, expr) : NULL;
    if (expr->kind == EXPR_AGGREGATE) {
        add_row_count(guard, row_counts, row_count);
    } else if (row_count != NULL) {
        struct expr *window = ebb_copy(guard->arena, expr, sizeof *expr);
        *expr = *ebb_expr_from_template(guard->arena, OP_OTHER, PRECEDENCE_ATOM,
                                        "CASE WHEN $ THEN $ END",
                                        EXPRS(make_size_test(guard, row_count), window));
        expr->logical = window->logical;
    } else if (expr->kind == EXPR_COLUMN) {
        guard_column(guard, expr->column, row_counts);
    } else if (expr->kind == EXPR_SUBQUERY && !expr->select->ignores_duplicate_rows) {
        filter_output(guard, expr->select, 0);
    } else {
        for (size_t i = 0; i < expr->args.count; i++) {
            guard_expr(guard, block, expr->args.items[i], row_counts);
        }
    }
}

static void filter_output(struct guard *guard, struct select *select, size_t index) {
    if (select->compound != COMPOUND_NONE) {
        filter_output(guard, select->left, index);
        if (select->compound == COMPOUND_UNION) {
            filter_output(guard, select->right, index);
        }
        return;
    }
    if (select->guarded_outputs == NULL) {
        select->guarded_outputs = EBB_NEW(guard->arena, bool, select->outputs.count);
    }
    if (select->guarded_outputs[index]) {
        return;
    }
    select->guarded_outputs[index] = true;
    struct exprs row_counts = {};
    struct exprs *conjuncts = select->grouped ? &select->having : &select->where;
    guard_expr(guard, select, select->outputs.items[index], &row_counts);
    for (size_t i = 0; i < row_counts.count; i++) {
        struct expr *test = make_size_test(guard, row_counts.items[i]);
        if (ebb_exprs_find(*conjuncts, test) == conjuncts->count) {
            EBB_PUSH(guard->arena, *conjuncts, test);
        }
    }
}

bool ebb_guard_small_groups(struct ebb_arena *arena, struct select *select, int64_t k,
                            struct ebb_error *error) {
    struct guard guard = {.arena = arena, .k = k};
    struct exprs row_counts = {};
    /* Further outputs would change DISTINCT and set operations; a window can copy an aggregate into
     * another row. */
    const bool must_filter =
        select->compound != COMPOUND_NONE || select->distinct || ebb_select_has_window(select);
    for (size_t i = 0; i < ebb_select_get_first_operand(select)->outputs.count; i++) {
        if (must_filter) {
            filter_output(&guard, select, i);
        } else {
            guard_expr(&guard, select, select->outputs.items[i], &row_counts);
        }
    }
    ebb_exprs_extend(arena, &select->outputs, row_counts);
    if (guard.has_uncountable_rows) {
        return ebb_bad_input(
            error,
            "with `anonymise`, the distinct rows behind an aggregate must be countable, but its "
            "input may repeat rows; aggregate with GROUP BY in the SELECT that joins the tables");
    }
    return !guard.has_subquery_argument ||
           ebb_bad_input(error, "with `anonymise`, an aggregate in the answer cannot contain a "
                                "subquery; move the subquery into FROM");
}
