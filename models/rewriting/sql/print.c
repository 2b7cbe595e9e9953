#include "sql/print.h"

#include <ebbsim/text.h>

#include <string.h>
#include <strings.h>

struct alias {
    const struct source *source;
    const char *name;
};

struct printer {
    struct ebb_arena *arena;
    struct ebb_text text;
    struct statement statement;
    EBB_VECTOR(struct alias) aliases;
    struct sources leaves; /* of the select being printed */
    bool needs_indexes;    /* the statement has a join or a correlated subquery */
    bool omit_qualifiers;  /* for ebb_print_expr */
    bool force_qualifiers; /* in ORDER BY, where an output name could shadow a column */
    bool pending_plus;     /* prefix the next expression, or a subquery's first output, with "+" */
};

static void print_select(struct printer *printer, const struct select *select,
                         const struct source *names);

static void append_bytes(struct printer *printer, const char *text, size_t size) {
    EBB_RESERVE(printer->arena, printer->text.bytes, printer->text.bytes.count + size + 1);
    *(char *)mempcpy(printer->text.bytes.items + printer->text.bytes.count, text, size) = '\0';
    printer->text.bytes.count += size;
}

static void append_text(struct printer *printer, const char *text) {
    append_bytes(printer, text, strlen(text));
}

static void append_identifier(struct printer *printer, const char *name) {
    append_text(printer, ebb_sql_quote_identifier(printer->arena, name));
}

/* Aliases are unique within a statement, so none shadows another. */
static const char *get_alias(struct printer *printer, const struct source *source) {
    const char *name = source->name;
    for (size_t i = 0; i < printer->aliases.count; i++) {
        if (printer->aliases.items[i].source == source) {
            return printer->aliases.items[i].name;
        }
    }
    for (size_t i = 0, n = printer->aliases.count; i < printer->aliases.count; i++) {
        if (strcasecmp(printer->aliases.items[i].name, name) == 0) {
            name = ebb_format(printer->arena, "%s_%zu", source->name, ++n);
            i = SIZE_MAX;
        }
    }
    EBB_PUSH(printer->arena, printer->aliases, (struct alias){source, name});
    return name;
}

static void print_column(struct printer *printer, const struct attribute *column) {
    const bool is_local = ebb_sources_contain(printer->leaves, column->source);
    printer->needs_indexes |= !is_local;
    if (!printer->omit_qualifiers &&
        (!is_local || printer->leaves.count > 1 || printer->force_qualifiers)) {
        append_identifier(printer, get_alias(printer, column->source));
        append_text(printer, ".");
    }
    append_identifier(printer, column->name);
}

/* SQLite applies text affinity to an expression compared with a text column, but not to a stored
 * column that holds the expression's value. A unary plus restores the expression semantics. */
static bool needs_plus(const struct expr *parent, size_t index) {
    if (parent->precedence != PRECEDENCE_COMPARISON || parent->args.count != 2) {
        return false;
    }
    const struct attribute *column = ebb_expr_find_origin(parent->args.items[index])->column;
    return column != NULL && column->affinity == TYPE_NONE &&
           column->source->kind == SOURCE_TABLE &&
           ebb_expr_get_affinity(ebb_expr_find_origin(parent->args.items[1 - index])) == TYPE_TEXT;
}

static bool needs_parentheses(const struct expr *parent, size_t index) {
    const struct expr *arg = parent->args.items[index];
    const bool chain = index == 0 && parent->args.count == 2 &&
                       parent->precedence == PRECEDENCE_ARITHMETIC &&
                       strcmp(arg->form, parent->form) == 0;
    return parent->precedence != PRECEDENCE_ATOM && !chain &&
           (arg->precedence >= parent->precedence ||
            (parent->precedence == PRECEDENCE_NOT && arg->precedence != PRECEDENCE_ATOM));
}

static void print_expr(struct printer *printer, const struct expr *expr) {
    if (printer->pending_plus && expr->kind != EXPR_SUBQUERY) {
        append_text(printer, "+");
        printer->pending_plus = false;
    }
    if (expr->kind == EXPR_LITERAL) {
        append_text(printer, ebb_sql_format_literal(printer->arena, expr->value));
    } else if (expr->kind == EXPR_COLUMN) {
        print_column(printer, expr->column);
    } else if (expr->kind == EXPR_SUBQUERY) {
        append_text(printer, "(");
        print_select(printer, expr->select, NULL);
        append_text(printer, ")");
    }
    const char *form = expr->form;
    for (size_t i = 0; i < expr->args.count; i++) {
        const size_t length = strcspn(form, "$");
        const bool wrap = needs_parentheses(expr, i);
        append_bytes(printer, form, length);
        printer->pending_plus = needs_plus(expr, i);
        append_text(printer, wrap ? "(" : "");
        print_expr(printer, expr->args.items[i]);
        append_text(printer, wrap ? ")" : "");
        form += length + 1;
    }
    append_text(printer, form);
}

static void print_conjuncts(struct printer *printer, const char *keyword, struct exprs conjuncts) {
    if (conjuncts.count > 0) {
        append_text(printer, keyword);
        print_expr(printer, ebb_expr_connective(printer->arena, OP_AND, conjuncts));
    }
}

static void print_names(struct printer *printer, const struct source *source) {
    for (size_t i = 0; i < source->columns.count; i++) {
        append_text(printer, i > 0 ? ", " : "");
        append_identifier(printer, source->columns.items[i]->name);
    }
}

static const char *get_recursion_name(struct printer *printer, const struct source *recursion) {
    return ebb_format(printer->arena, "recursive %s", get_alias(printer, recursion));
}

static void print_recursion(struct printer *printer, const struct source *source) {
    append_text(printer, "(WITH RECURSIVE ");
    append_identifier(printer, get_recursion_name(printer, source));
    append_text(printer, "(");
    print_names(printer, source);
    append_text(printer, ") AS (");
    print_select(printer, source->select, NULL);
    append_text(printer, ") SELECT * FROM ");
    append_identifier(printer, get_recursion_name(printer, source));
    append_text(printer, ")");
}

static void print_table(struct printer *printer, const struct relation *relation) {
    size_t i = 0;
    while (i < printer->statement.inputs.count && printer->statement.inputs.items[i] != relation) {
        i++;
    }
    if (i == printer->statement.inputs.count) {
        EBB_PUSH(printer->arena, printer->statement.inputs, relation);
    }
    append_identifier(printer, relation->name);
}

static void print_source(struct printer *printer, const struct source *source, bool first);

static void print_join(struct printer *printer, const struct source *join, bool first) {
    static const char *const keywords[] = {" JOIN ", " LEFT JOIN ", " RIGHT JOIN ", " FULL JOIN "};
    append_text(printer, first ? "" : "(");
    print_source(printer, join->left, true);
    append_text(printer, keywords[join->join]);
    print_source(printer, join->right, false);
    print_conjuncts(printer, " ON ", join->on);
    append_text(printer, first ? "" : ")");
}

static void print_source(struct printer *printer, const struct source *source, bool first) {
    switch (source->kind) {
    case SOURCE_JOIN:
        print_join(printer, source, first);
        return;
    case SOURCE_TABLE:
        print_table(printer, source->relation);
        if (strcmp(get_alias(printer, source), source->relation->name) == 0) {
            return;
        }
        break;
    case SOURCE_SUBQUERY:
        append_text(printer, "(");
        print_select(printer, source->select, source);
        append_text(printer, ")");
        break;
    case SOURCE_VALUES:
        for (size_t i = 0; i < source->on.count; i++) {
            append_text(printer, i > 0 ? ", " : "(VALUES ");
            print_expr(printer, source->on.items[i]);
        }
        append_text(printer, ")");
        break;
    case SOURCE_RECURSION:
        print_recursion(printer, source);
        break;
    case SOURCE_SELF:
        append_identifier(printer, get_recursion_name(printer, source->recursion));
        break;
    }
    append_text(printer, " AS ");
    append_identifier(printer, get_alias(printer, source));
}

static bool selects_all(const struct select *select, const struct source *names) {
    if (select->from.count != 1 || select->grouped ||
        select->outputs.count != select->from.items[0]->columns.count) {
        return false;
    }
    for (size_t i = 0; i < select->outputs.count; i++) {
        const struct attribute *column = select->from.items[0]->columns.items[i];
        if (select->outputs.items[i]->column != column ||
            (names != NULL && strcmp(names->columns.items[i]->name, column->name) != 0)) {
            return false;
        }
    }
    return true;
}

/* GROUPING() sets one bit for each argument that is not in `set`. */
static int64_t compute_grouping_bits(const struct select *select, const struct expr *call,
                                     uint64_t set) {
    int64_t bits = 0;
    for (size_t i = 0; i < call->args.count; i++) {
        const size_t key = ebb_exprs_find(select->keys, call->args.items[i]);
        bits = bits * 2 + !(set >> key & 1);
    }
    return bits;
}

static bool is_in_set(const struct select *select, size_t key, uint64_t set) {
    return select->sets.count == 0 || key >= select->keys.count || (set >> key & 1);
}

static void print_outputs(struct printer *printer, const struct select *select,
                          const struct source *names, uint64_t set) {
    for (size_t i = 0; i < select->outputs.count; i++) {
        const struct expr *output = select->outputs.items[i];
        append_text(printer, i > 0 ? ", " : "");
        if (!is_in_set(select, i, set)) {
            append_text(printer, "NULL");
        } else if (ebb_expr_calls(output, "grouping")) {
            append_text(printer, ebb_sql_format_value(printer->arena,
                                                      ebb_integer_value(compute_grouping_bits(
                                                          select, output, set))));
        } else {
            print_expr(printer, output);
        }
        const char *name = names != NULL ? names->columns.items[i]->name : NULL;
        if (name != NULL && (output->column == NULL || !is_in_set(select, i, set) ||
                             strcmp(name, output->column->name) != 0)) {
            append_text(printer, " AS ");
            append_identifier(printer, name);
        }
    }
}

/* Constant keys and order terms are not printed, since SQLite would parse them as ordinals. */
static void print_keys(struct printer *printer, const struct select *select, uint64_t set) {
    const char *separator = " GROUP BY ";
    for (size_t i = 0; i < select->keys.count; i++) {
        if (is_in_set(select, i, set)) {
            append_text(printer, separator);
            separator = ", ";
            if (ebb_expr_is_constant(select->keys.items[i])) {
                append_text(printer, "NULL");
            } else {
                print_expr(printer, select->keys.items[i]);
            }
        }
    }
}

static void print_order(struct printer *printer, const struct select *select) {
    const char *separator = " ORDER BY ";
    printer->force_qualifiers = true;
    for (size_t i = 0; i < select->order.count; i++) {
        const struct order_term *term = &select->order.items[i];
        if (term->expr != NULL && ebb_expr_is_constant(term->expr)) {
            continue;
        }
        append_text(printer, separator);
        separator = ", ";
        if (term->expr != NULL) {
            print_expr(printer, term->expr);
        } else {
            ebb_text_add(&printer->text, "%zu", term->output + 1);
        }
        append_text(printer, term->direction);
    }
    if (select->limit != NULL) {
        append_text(printer, " LIMIT ");
        print_expr(printer, select->limit);
    }
    if (select->offset != NULL) {
        append_text(printer, select->limit != NULL ? " OFFSET " : " LIMIT -1 OFFSET ");
        print_expr(printer, select->offset);
    }
}

static void print_block(struct printer *printer, const struct select *select,
                        const struct source *names, uint64_t set) {
    append_text(printer, select->distinct ? "SELECT DISTINCT " : "SELECT ");
    if (selects_all(select, names) && !printer->pending_plus) {
        append_text(printer, "*");
    } else {
        print_outputs(printer, select, names, set);
    }
    for (size_t i = 0; i < select->from.count; i++) {
        append_text(printer, i > 0 ? ", " : " FROM ");
        print_source(printer, select->from.items[i], i == 0);
    }
    print_conjuncts(printer, " WHERE ", select->where);
    print_keys(printer, select, set);
    print_conjuncts(printer, " HAVING ", select->having);
    print_order(printer, select);
}

static void print_operand(struct printer *printer, const struct select *operand,
                          const struct source *names, bool left) {
    const bool wrap = operand->order.count > 0 || operand->limit != NULL ||
                      operand->offset != NULL || operand->sets.count > 0 ||
                      (operand->compound != COMPOUND_NONE && !left);
    append_text(printer, wrap ? "SELECT * FROM (" : "");
    print_select(printer, operand, names);
    append_text(printer, wrap ? ")" : "");
}

/* SQLite lacks INTERSECT ALL and EXCEPT ALL: numbering duplicates turns multisets into sets.
 */
static void print_bag_compound(struct printer *printer, const struct select *select,
                               const struct source *names) {
    struct source cells = {};
    for (size_t i = 0; i < ebb_select_get_first_operand(select)->outputs.count; i++) {
        ebb_source_add_column(printer->arena, &cells, "cell",
                              ebb_expr_literal(printer->arena, (struct value){}));
        append_text(printer, i > 0 ? ", " : "SELECT ");
        append_text(printer, cells.columns.items[i]->name);
        if (names != NULL && i < names->columns.count) {
            append_text(printer, " AS ");
            append_identifier(printer, names->columns.items[i]->name);
        }
    }
    const char *keyword = select->compound == COMPOUND_EXCEPT ? " EXCEPT " : " INTERSECT ";
    for (int right = 0; right < 2; right++) {
        append_text(printer, right ? keyword : " FROM (");
        append_text(printer, "SELECT *, row_number() OVER (PARTITION BY ");
        print_names(printer, &cells);
        append_text(printer, ") FROM (");
        print_select(printer, right ? select->right : select->left, &cells);
        append_text(printer, right ? "))" : ")");
    }
}

static void print_select(struct printer *printer, const struct select *select,
                         const struct source *names) {
    static const char *const keywords[] = {"", " UNION ", " INTERSECT ", " EXCEPT "};
    const struct sources outer = printer->leaves;
    const bool force_qualifiers = printer->force_qualifiers;
    printer->leaves = ebb_select_get_leaves(printer->arena, select);
    printer->force_qualifiers = false;
    printer->needs_indexes |= printer->leaves.count > 1;
    if (select->all && select->compound != COMPOUND_UNION) {
        print_bag_compound(printer, select, names);
    } else if (select->compound != COMPOUND_NONE) {
        print_operand(printer, select->left, names, true);
        append_text(printer, select->all ? " UNION ALL " : keywords[select->compound]);
        print_operand(printer, select->right, NULL, false);
    } else if (select->sets.count == 0) {
        print_block(printer, select, names, 0);
    }
    for (size_t i = 0; i < select->sets.count; i++) {
        append_text(printer, i > 0 ? " UNION ALL " : "");
        printer->force_qualifiers = false;
        print_block(printer, select, names, select->sets.items[i]);
    }
    printer->leaves = outer;
    printer->force_qualifiers = force_qualifiers;
}

struct statement ebb_print_select(struct ebb_arena *arena, const struct select *select,
                                  const struct source *names) {
    struct printer printer = {.arena = arena, .text.arena = arena};
    print_select(&printer, select, names);
    printer.statement.sql = ebb_text_string(&printer.text);
    printer.statement.width = ebb_select_get_first_operand(select)->outputs.count;
    printer.statement.is_passthrough =
        selects_all(select, NULL) && select->from.items[0]->kind == SOURCE_TABLE &&
        select->where.count == 0 && !select->distinct && select->order.count == 0 &&
        select->limit == NULL && select->offset == NULL;
    if (printer.needs_indexes) {
        ebb_choose_stored_inputs(arena, *select, &printer.statement);
    }
    return printer.statement;
}

const char *ebb_print_expr(struct ebb_arena *arena, const struct expr *expr) {
    struct printer printer = {.arena = arena, .text.arena = arena, .omit_qualifiers = true};
    print_expr(&printer, expr);
    return ebb_text_string(&printer.text);
}
