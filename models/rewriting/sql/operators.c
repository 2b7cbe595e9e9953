#include "sql/operators.h"

#include "sql/statistics.h"

#include <ebbsim/text.h>

#include <string.h>

const char *const ebb_capability_names[] = {
    "project", "=",   "<>",  "<",   "<=",   ">",      ">=",    "and",      "or",     "not",
    "+",       "-",   "*",   "/",   "like", "in",     "null",  "distinct", "join",   "group",
    "count",   "sum", "avg", "min", "max",  "forall", "order", "limit",    "window", NULL};

enum op ebb_sql_parse_operator(const char *name) {
    enum op op = OP_PROJECT;
    while (op < OP_OTHER && strcmp(name, ebb_capability_names[op]) != 0) {
        op++;
    }
    return op;
}

const char *ebb_format_operators(struct ebb_arena *arena, uint32_t operators,
                                 const char *separator) {
    struct ebb_text text = {.arena = arena};
    for (enum op op = OP_PROJECT; op <= OP_OTHER; op++) {
        if (operators >> op & 1) {
            ebb_text_add(&text, "%s%s", text.bytes.count > 0 ? separator : "",
                         op == OP_OTHER ? "functions" : ebb_capability_names[op]);
        }
    }
    return ebb_text_string(&text);
}

enum op ebb_mirror_comparison(enum op op) {
    static const enum op mirrored[] = {OP_EQUAL,         OP_NOT_EQUAL, OP_GREATER,
                                       OP_GREATER_EQUAL, OP_LESS,      OP_LESS_EQUAL};
    return mirrored[op - OP_EQUAL];
}

enum op ebb_negate_comparison(enum op op) {
    static const enum op negated[] = {OP_NOT_EQUAL, OP_EQUAL,      OP_GREATER_EQUAL,
                                      OP_GREATER,   OP_LESS_EQUAL, OP_LESS};
    return negated[op - OP_EQUAL];
}

bool ebb_comparison_holds(enum op op, int order) {
    const bool holds[] = {order == 0, order != 0, (order < 0), order <= 0, (order > 0), order >= 0};
    return holds[op - OP_EQUAL];
}

uint32_t ebb_get_aggregate_operators(const char *name, size_t arguments) {
    static const struct {
        const char *name;
        uint32_t required_operators;
    } aggregates[] = {
        {"count", OP(COUNT)},
        {"sum", OP(SUM)},
        {"total", OP(SUM)},
        {"wide_sum", OP(SUM)},
        {"avg", OP(AVG)},
        {"min", OP(MIN)},
        {"max", OP(MAX)},
        {"every", OP(FORALL)},
        {"power_sum", OP(COUNT) | OP(SUM) | OP(TIMES)},
        {"bool_or", OP(OTHER)},
        {"group_concat", OP(OTHER)},
        {"json_group_array", OP(OTHER)},
        {"json_group_object", OP(OTHER)},
    };
    for (size_t i = 0; i < EBB_COUNT(aggregates); i++) {
        if (strcmp(name, aggregates[i].name) == 0) {
            const bool scalar =
                arguments > 1 && (aggregates[i].required_operators & (OP(MIN) | OP(MAX)));
            return scalar ? 0 : aggregates[i].required_operators;
        }
    }
    return ebb_find_statistic(name) != NULL
               ? OP(COUNT) | OP(SUM) | OP(TIMES) | OP(MINUS) | OP(DIVIDE)
               : 0;
}
