#include "clauses/expression.h"

constexpr double EARTH_RADIUS_METERS = 6371000;

void ebb_event_accumulator_add(struct ebb_event_accumulator *accumulator, double value) {
    if (isnan(value)) {
        return;
    }
    const double old = accumulator->value;
    if (accumulator->count++ == 0) {
        accumulator->value = value;
    } else if (accumulator->function == EBB_EVENT_MIN) {
        accumulator->value = fmin(old, value);
    } else if (accumulator->function == EBB_EVENT_MAX) {
        accumulator->value = fmax(old, value);
    } else { /* Neumaier's summation */
        const double sum = old + value;
        accumulator->rounding_error +=
            fabs(old) >= fabs(value) ? (old - sum) + value : (value - sum) + old;
        accumulator->value = sum;
    }
}

double ebb_event_accumulator_get_result(const struct ebb_event_accumulator *accumulator) {
    if (accumulator->function == EBB_EVENT_COUNT) {
        return accumulator->count;
    }
    const double value =
        accumulator->count > 0 ? accumulator->value + accumulator->rounding_error : NAN;
    return accumulator->function == EBB_EVENT_AVG ? value / accumulator->count : value;
}

static double read_attribute(const struct ebb_expression *attribute,
                             const struct ebb_bound_event *event,
                             const struct ebb_replay_clock *clock) {
    const struct ebb_attribute_source *source = &attribute->sources[event->member];
    switch (source->kind) {
    case EBB_ATTRIBUTE_VALUE:
        return event->values[source->index];
    case EBB_ATTRIBUTE_CONSTANT:
        return source->constant;
    case EBB_ATTRIBUTE_TIME:
        return ebb_to_recorded_time(clock, event->time);
    default:
        return NAN;
    }
}

/* Outside an aggregate, an attribute is that of the latest event that has it. */
static double evaluate_attribute(const struct ebb_expression *attribute,
                                 const struct ebb_expression_context *context) {
    if (attribute->is_iterated) {
        return read_attribute(attribute, context->event, context->clock);
    }
    double value = NAN;
    for (uint32_t i = context->row_count > 0 ? context->rows->event_count : 0;
         i > 0 && isnan(value); i--) {
        value = read_attribute(attribute, &context->rows->events[i - 1], context->clock);
    }
    return value;
}

static double evaluate_column(const struct ebb_expression *column,
                              const struct ebb_expression_context *context) {
    if (context->row_count == 0) {
        return NAN;
    }
    const struct ebb_table_join *join = column->join;
    const size_t digit = context->rows->combination / join->stride % join->rows.count;
    return column->cells[join->rows.items[digit]];
}

static double evaluate_aggregate(const struct ebb_expression *aggregate,
                                 const struct ebb_expression_context *context) {
    struct ebb_event_accumulator accumulator = {.function = aggregate->function};
    struct ebb_expression_context inner = *context;
    inner.row_count = 1;
    for (size_t r = 0; r < context->row_count; r++) {
        inner.rows = &context->rows[r];
        if (aggregate->sources == NULL) {
            ebb_event_accumulator_add(&accumulator,
                                      ebb_expression_evaluate(aggregate->operands[0], &inner));
            continue;
        }
        for (uint32_t i = 0; i < inner.rows->event_count; i++) {
            inner.event = &inner.rows->events[i];
            if (aggregate->sources[inner.event->member].kind != EBB_ATTRIBUTE_NONE) {
                ebb_event_accumulator_add(&accumulator,
                                          ebb_expression_evaluate(aggregate->operands[0], &inner));
            }
        }
    }
    return ebb_event_accumulator_get_result(&accumulator);
}

/* The haversine formula. `degrees` is the latitude and longitude of each of two points. */
static double compute_distance(const double *degrees) {
    constexpr double RADIANS = M_PI / 180;
    const double north = sin((degrees[2] - degrees[0]) * RADIANS / 2);
    const double east = sin((degrees[3] - degrees[1]) * RADIANS / 2);
    const double haversine =
        north * north + cos(degrees[0] * RADIANS) * cos(degrees[2] * RADIANS) * east * east;
    return 2 * EARTH_RADIUS_METERS * asin(sqrt(fmin(haversine, 1)));
}

static double apply_operation(enum ebb_expression_op op, const double *operands) {
    const double a = operands[0];
    const double b = operands[1];
    switch (op) {
    case EBB_OP_ADD:
        return a + b;
    case EBB_OP_SUBTRACT:
        return a - b;
    case EBB_OP_MULTIPLY:
        return a * b;
    case EBB_OP_DIVIDE:
        return a / b;
    case EBB_OP_LESS:
        return a < b;
    case EBB_OP_AT_MOST:
        return a <= b;
    case EBB_OP_EQUAL:
        return a == b;
    case EBB_OP_NOT_EQUAL:
        return a != b;
    case EBB_OP_AT_LEAST:
        return a >= b;
    case EBB_OP_GREATER:
        return a > b;
    case EBB_OP_ABS:
        return fabs(a);
    case EBB_OP_FLOOR:
        return floor(a);
    case EBB_OP_SQRT:
        return sqrt(a);
    case EBB_OP_LEAST:
        return fmin(a, b);
    case EBB_OP_GREATEST:
        return fmax(a, b);
    default:
        return compute_distance(operands);
    }
}

static double evaluate_strict(const struct ebb_expression *expression,
                              const struct ebb_expression_context *context) {
    double operands[EBB_MAX_OPERANDS] = {};
    for (uint32_t i = 0; i < expression->operand_count; i++) {
        operands[i] = ebb_expression_evaluate(expression->operands[i], context);
        if (isnan(operands[i])) {
            return NAN;
        }
    }
    const double value = apply_operation(expression->op, operands);
    return isfinite(value) ? value : NAN;
}

/* Three-valued `and` and `or`. An operand equal to `dominant` decides the result. */
static double evaluate_connective(const struct ebb_expression *expression, bool dominant,
                                  const struct ebb_expression_context *context) {
    double result = !dominant;
    for (uint32_t i = 0; i < expression->operand_count; i++) {
        const double value = ebb_expression_evaluate(expression->operands[i], context);
        if (isnan(value)) {
            result = NAN;
        } else if ((value != 0) == dominant) {
            return dominant;
        }
    }
    return result;
}

double ebb_expression_evaluate(const struct ebb_expression *expression,
                               const struct ebb_expression_context *context) {
    const struct ebb_expression *const *operands = expression->operands;
    ++*context->steps;
    switch (expression->op) {
    case EBB_OP_CONSTANT:
        return expression->constant;
    case EBB_OP_NOW:
        return ebb_to_recorded_time(context->clock, context->now);
    case EBB_OP_COLUMN:
        return evaluate_column(expression, context);
    case EBB_OP_ATTRIBUTE:
        return evaluate_attribute(expression, context);
    case EBB_OP_AGGREGATE:
        return evaluate_aggregate(expression, context);
    case EBB_OP_AND:
    case EBB_OP_OR:
        return evaluate_connective(expression, expression->op == EBB_OP_OR, context);
    case EBB_OP_COALESCE: {
        const double first = ebb_expression_evaluate(operands[0], context);
        return isnan(first) ? ebb_expression_evaluate(operands[1], context) : first;
    }
    case EBB_OP_IF:
        return ebb_expression_evaluate(
            operands[ebb_is_true(ebb_expression_evaluate(operands[0], context)) ? 1 : 2], context);
    default:
        return evaluate_strict(expression, context);
    }
}
