/* Compiled expressions and their evaluation. A value is a double, and NAN represents a missing one,
 * which propagates like NULL in SQL. A condition is 1, 0 or NAN. */
#ifndef EBB_EVENTS_CLAUSES_EXPRESSION_H
#define EBB_EVENTS_CLAUSES_EXPRESSION_H

#include "clauses/background.h"

#include <ebbsim/events.h>

enum ebb_expression_op {
    EBB_OP_CONSTANT,
    EBB_OP_NOW,
    EBB_OP_COLUMN,
    EBB_OP_ATTRIBUTE,
    EBB_OP_AGGREGATE,
    EBB_OP_AND,
    EBB_OP_OR,
    EBB_OP_COALESCE,
    EBB_OP_IF,
    /* The remaining operations return NAN if any operand is NAN. */
    EBB_OP_ADD,
    EBB_OP_SUBTRACT,
    EBB_OP_MULTIPLY,
    EBB_OP_DIVIDE,
    EBB_OP_LESS,
    EBB_OP_AT_MOST,
    EBB_OP_EQUAL,
    EBB_OP_NOT_EQUAL,
    EBB_OP_AT_LEAST,
    EBB_OP_GREATER,
    EBB_OP_ABS,
    EBB_OP_FLOOR,
    EBB_OP_SQRT,
    EBB_OP_LEAST,
    EBB_OP_GREATEST,
    EBB_OP_DISTANCE,
};

constexpr uint32_t EBB_MAX_OPERANDS = 4;

enum ebb_attribute_kind {
    EBB_ATTRIBUTE_NONE,     /* the member is not under the attribute's label */
    EBB_ATTRIBUTE_VALUE,    /* a payload, or an output of a complex service */
    EBB_ATTRIBUTE_CONSTANT, /* the member's name, or a cell of its row in a table */
    EBB_ATTRIBUTE_TIME,
};

struct ebb_attribute_source {
    enum ebb_attribute_kind kind;
    uint32_t index; /* into `ebb_bound_event.values` */
    double constant;
};

/* The rows of all joined tables are combined into one index, in which this table's digit has the
 * weight `stride`. */
struct ebb_table_join {
    const char *alias;
    const struct ebb_background_table *table;
    EBB_VECTOR(uint32_t) rows; /* those that pass the conditions on this table alone */
    uint32_t stride;
};

struct ebb_expression {
    enum ebb_expression_op op;
    bool is_text;
    bool uses_events; /* this and the next two: of the whole subtree */
    bool uses_now;
    uint32_t join_mask;
    uint32_t height;
    uint32_t operand_count;
    const struct ebb_expression *operands[EBB_MAX_OPERANDS];
    double constant;

    const struct ebb_table_join *join; /* of a column */
    const double *cells;

    /* Of an attribute, by member. An aggregate ranges over the events of the members that have a
     * source, or with NULL over the rows. */
    const struct ebb_attribute_source *sources;
    bool is_iterated; /* the attribute reads the enclosing aggregate's current event */
    enum ebb_event_function function;
};

/* An event in a match. */
struct ebb_bound_event {
    const struct ebb_event_reading *reading;
    const double *values;
    double time;
    uint64_t identity;
    uint32_t member;
};

/* A match, oldest event first, joined with one combination of table rows. */
struct ebb_joined_row {
    const struct ebb_bound_event *events;
    uint32_t event_count;
    uint32_t combination;
};

struct ebb_expression_context {
    const struct ebb_replay_clock *clock;
    double now; /* simulated time */
    /* Aggregates range over all `rows`, and everything else reads the first. */
    const struct ebb_joined_row *rows;
    size_t row_count;
    const struct ebb_bound_event *event; /* within an aggregate */
    uint64_t *steps;                     /* incremented for each node evaluated */
};

double ebb_expression_evaluate(const struct ebb_expression *expression,
                               const struct ebb_expression_context *context);

static inline bool ebb_is_true(double condition) {
    return condition != 0 && !isnan(condition);
}

/* Computes an aggregate function. Zero-initialize all members except `function`. */
struct ebb_event_accumulator {
    enum ebb_event_function function;
    double count;
    double value;
    double rounding_error; /* of the sum in `value` */
};

/* Ignores NAN. */
void ebb_event_accumulator_add(struct ebb_event_accumulator *accumulator, double value);

/* Without values, the count is 0 and the other functions are NAN. */
double ebb_event_accumulator_get_result(const struct ebb_event_accumulator *accumulator);

#endif
