/* Extracts the operators that a fragment uses from its PostgreSQL syntax tree. */
#include "plan/plan.h"
#include "sql/syntax.h"

#include <string.h>

struct audit {
    uint32_t operators;
    bool aggregates; /* the current select has an aggregate */
};

static bool has_member(const json_t *node, const char *member) {
    return json_object_get(node, member) != NULL;
}

static uint32_t get_select_operators(const json_t *select, bool aggregates) {
    const json_t *targets = ebb_syntax_get_member(select, "targetList");
    const json_t *first = ebb_syntax_get_member(
        ebb_syntax_get_member(json_array_get(targets, 0), "ResTarget"), "val");
    const json_t *field = json_array_get(
        ebb_syntax_get_member(ebb_syntax_get_member(first, "ColumnRef"), "fields"), 0);
    const bool star = json_array_size(targets) == 1 && has_member(field, "A_Star");
    return (star || aggregates || has_member(select, "groupClause") ? 0 : OP(PROJECT)) |
           (has_member(select, "distinctClause") ? OP(DISTINCT) : 0) |
           (json_array_size(ebb_syntax_get_member(select, "fromClause")) > 1 ? OP(JOIN) : 0) |
           (has_member(select, "groupClause") ? OP(GROUP) : 0) |
           (has_member(select, "sortClause") ? OP(ORDER) : 0) |
           (has_member(select, "limitCount") || has_member(select, "limitOffset") ? OP(LIMIT) : 0) |
           (has_member(select, "larg") || has_member(select, "withClause") ? OP(OTHER) : 0);
}

static uint32_t get_infix_operators(const json_t *node) {
    const char *symbol = ebb_syntax_get_identifier(ebb_syntax_get_member(node, "name"), 0);
    if (ebb_syntax_member_equals(node, "kind", "AEXPR_IN")) {
        return OP(IN) | (strcmp(symbol, "=") == 0 ? 0 : OP(NOT));
    }
    if (ebb_syntax_member_equals(node, "kind", "AEXPR_LIKE")) {
        return OP(LIKE) | (symbol[0] == '!' ? OP(NOT) : 0);
    }
    if (!has_member(node, "lexpr") && strcmp(symbol, "+") == 0) {
        return 0; /* unary plus is a no-op */
    }
    return ebb_syntax_member_equals(node, "kind", "AEXPR_OP")
               ? UINT32_C(1) << ebb_sql_parse_operator(symbol)
               : OP(OTHER);
}

static uint32_t get_call_operators(struct audit *audit, const json_t *call) {
    const char *name = ebb_syntax_get_identifier(ebb_syntax_get_member(call, "funcname"), 0);
    const uint32_t aggregate =
        ebb_get_aggregate_operators(name, json_array_size(ebb_syntax_get_member(call, "args")));
    const uint32_t modifiers = (has_member(call, "agg_distinct") ? OP(DISTINCT) : 0) |
                               (has_member(call, "agg_filter") ? OP(OTHER) : 0);
    if (has_member(call, "over")) {
        return OP(WINDOW) | aggregate | modifiers;
    }
    audit->aggregates |= aggregate != 0;
    return aggregate != 0                     ? aggregate | modifiers
           : strcmp(name, "like_escape") == 0 ? 0
                                              : OP(OTHER);
}

static uint32_t get_node_operators(struct audit *audit, const char *type, const json_t *node) {
    static const char *const operator_free_types[] = {
        "ResTarget", "ColumnRef",      "String", "A_Star", "A_Const",
        "RangeVar",  "RangeSubselect", "SortBy", "List",   "RowExpr"};
    if (strcmp(type, "A_Expr") == 0) {
        return get_infix_operators(node);
    }
    if (strcmp(type, "FuncCall") == 0) {
        return get_call_operators(audit, node);
    }
    if (strcmp(type, "BoolExpr") == 0) {
        return ebb_syntax_member_equals(node, "boolop", "AND_EXPR")  ? OP(AND)
               : ebb_syntax_member_equals(node, "boolop", "OR_EXPR") ? OP(OR)
                                                                     : OP(NOT);
    }
    if (strcmp(type, "SubLink") == 0) {
        return ebb_syntax_member_equals(node, "subLinkType", "ANY_SUBLINK") ? OP(IN) : OP(OTHER);
    }
    for (size_t i = 0; i < EBB_COUNT(operator_free_types); i++) {
        if (strcmp(type, operator_free_types[i]) == 0) {
            return 0;
        }
    }
    return strcmp(type, "NullTest") == 0   ? OP(NULL)
           : strcmp(type, "JoinExpr") == 0 ? OP(JOIN)
                                           : OP(OTHER);
}

/* A member whose name starts with an uppercase letter is a node of that type. */
static void read_member(struct audit *audit, const char *name, json_t *value) {
    const bool select = has_member(value, "limitOption");
    const bool outer = audit->aggregates;
    const char *key = NULL;
    json_t *member = NULL;
    if (select) {
        audit->aggregates = false;
    } else if (name[0] >= 'A' && name[0] <= 'Z') {
        audit->operators |= get_node_operators(audit, name, value);
    }
    for (size_t i = 0; i < json_array_size(value); i++) {
        read_member(audit, "", json_array_get(value, i));
    }
    json_object_foreach(value, key, member) {
        read_member(audit, key, member);
    }
    if (select) {
        audit->operators |= get_select_operators(value, audit->aggregates);
        audit->aggregates = outer;
    }
}

bool ebb_find_used_operators(const char *sql, uint32_t *operators, struct ebb_error *error) {
    json_t *syntax = ebb_syntax_parse(sql, error);
    struct audit audit = {};
    if (syntax == NULL) {
        return ebb_within(error, "in the fragment `%.300s`, ", sql);
    }
    read_member(&audit, "SelectStmt", syntax);
    json_decref(syntax);
    *operators = audit.operators;
    return true;
}
