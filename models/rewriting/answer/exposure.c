#include "answer/exposure.h"

#include <strings.h>

struct quasi_identifier {
    const char *name;
    bool sums_are_anonymous; /* whether sums and averages of it may be released unchanged */
};

static bool expr_reveals(const struct expr *expr, struct quasi_identifier identifier);

static bool select_reveals(const struct select *select, size_t output,
                           struct quasi_identifier identifier) {
    return select->compound != COMPOUND_NONE
               ? select_reveals(select->left, output, identifier) ||
                     select_reveals(select->right, output, identifier)
               : expr_reveals(select->outputs.items[output], identifier);
}

/* Returns the subquery or lower fragment that computes `column`, and stores the index of its
 * output. Returns NULL for the column of a table. */
static const struct select *find_definition(const struct attribute *column, size_t *index) {
    const struct source *source = column->source;
    *index = ebb_get_column_index(column);
    return source->kind == SOURCE_TABLE ? source->relation->definition : source->select;
}

static bool column_reveals(const struct attribute *column, struct quasi_identifier identifier) {
    size_t index = 0;
    const struct select *select = find_definition(column, &index);
    return strcasecmp(column->name, identifier.name) == 0 ||
           (select != NULL && select_reveals(select, index, identifier));
}

/* Counts do not expose their input values; min, max and list aggregates do. */
static bool expr_reveals(const struct expr *expr, struct quasi_identifier identifier) {
    if (expr->kind == EXPR_COLUMN || expr->kind == EXPR_SUBQUERY) {
        return expr->kind == EXPR_COLUMN ? column_reveals(expr->column, identifier)
                                         : select_reveals(expr->select, 0, identifier);
    }
    const bool is_anonymous =
        expr->kind == EXPR_AGGREGATE && (expr->required_operators & (OP(SUM) | OP(AVG))
                                             ? identifier.sums_are_anonymous
                                             : (expr->required_operators & OP(COUNT)) != 0);
    const size_t exposed = expr->kind == EXPR_WINDOW ? expr->first_partition : expr->args.count;
    bool reveals = false;
    for (size_t i = 0; !is_anonymous && i < exposed; i++) {
        reveals = reveals || expr_reveals(expr->args.items[i], identifier);
    }
    return reveals;
}

bool ebb_output_reveals_column(const struct query *query, size_t output, const char *name) {
    const struct select *select = query->select;
    return strcasecmp(query->header.items[output], name) == 0 ||
           select_reveals(
               select, output,
               (struct quasi_identifier){name, select->grouped && select->keys.count == 0});
}

static bool is_row_count(const struct expr *expr) {
    size_t index = 0;
    if (expr->kind == EXPR_COLUMN) {
        const struct select *select = find_definition(expr->column, &index);
        return select != NULL && select->compound == COMPOUND_NONE &&
               is_row_count(select->outputs.items[index]);
    }
    return (ebb_expr_calls(expr, "count") && !expr->distinct) ||
           ((ebb_expr_calls(expr, "sum") || ebb_expr_calls(expr, "coalesce")) &&
            is_row_count(expr->args.items[0]));
}

static struct column_role *find_answer_roles(struct ebb_arena *arena, const struct plan *plan,
                                             const ebb_names *quasi_identifiers) {
    const struct exprs outputs = ebb_select_get_first_operand(plan->query.select)->outputs;
    struct column_role *roles = EBB_NEW(arena, struct column_role, outputs.count);
    for (size_t i = 0; i < outputs.count; i++) {
        roles[i].is_row_count = i >= plan->query.header.count;
        roles[i].is_interval = ebb_is_interval(outputs.items[i]->logical);
        for (size_t j = 0; !roles[i].is_row_count && j < quasi_identifiers->count; j++) {
            roles[i].is_quasi_identifier |=
                ebb_output_reveals_column(&plan->query, i, quasi_identifiers->items[j]);
        }
    }
    return roles;
}

/* Returns `quasi_identifiers` and the table columns behind the answer's quasi-identifiers, such as
 * `time` for `time / 3600 AS hour`. */
static ebb_names list_identifying_columns(struct ebb_arena *arena, const struct plan *plan,
                                          const ebb_names *quasi_identifiers) {
    const struct column_role *roles = find_answer_roles(arena, plan, quasi_identifiers);
    ebb_names names = *quasi_identifiers;
    names.items = ebb_copy(arena, names.items, names.count * sizeof *names.items);
    names.capacity = names.count;
    for (size_t output = 0; output < plan->query.header.count; output++) {
        for (size_t i = 0;
             roles[output].is_quasi_identifier && i < plan->unpartitioned.inputs.count; i++) {
            const struct relation *table = plan->unpartitioned.inputs.items[i];
            for (size_t j = 0; j < table->columns.count; j++) {
                const char *name = table->columns.items[j].name;
                if (!ebb_names_have(&names, name) &&
                    ebb_output_reveals_column(&plan->query, output, name)) {
                    EBB_PUSH(arena, names, name);
                }
            }
        }
    }
    return names;
}

static struct column_role *find_fragment_roles(struct ebb_arena *arena, const struct select *select,
                                               ebb_names names) {
    struct column_role *roles = EBB_NEW(arena, struct column_role, select->outputs.count);
    bool has_row_count = false;
    for (size_t i = 0; i < select->outputs.count; i++) {
        roles[i].is_row_count = is_row_count(select->outputs.items[i]);
        has_row_count |= roles[i].is_row_count;
    }
    for (size_t i = 0; i < select->outputs.count; i++) {
        for (size_t j = 0; !roles[i].is_row_count && j < names.count; j++) {
            roles[i].is_quasi_identifier |=
                select_reveals(select, i, (struct quasi_identifier){names.items[j], has_row_count});
        }
    }
    return roles;
}

const struct column_role *ebb_find_column_roles(struct ebb_arena *arena, const struct plan *plan,
                                                size_t index, const ebb_names *quasi_identifiers) {
    const struct fragment *fragment = &plan->fragments.items[index];
    const struct column_role *roles =
        fragment->level == 0
            ? find_answer_roles(arena, plan, quasi_identifiers)
            : find_fragment_roles(arena, fragment->output->definition,
                                  list_identifying_columns(arena, plan, quasi_identifiers));
    for (size_t i = 0; i < fragment->statement.width; i++) {
        if (roles[i].is_quasi_identifier || roles[i].is_row_count) {
            return roles;
        }
    }
    return NULL;
}
