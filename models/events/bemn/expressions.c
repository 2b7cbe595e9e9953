/* Reads the variables, aggregates, filters and outputs of a model. What the pattern and the query's
 * payloads and aggregates cannot express becomes a clause. */
#include "bemn/bemn.h"
#include "bemn/reader.h"
#include "patterns/pool.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

const char *const ebb_bemn_comparisons[] = {"lt", "le", "eq", "ge", "gt", NULL};

bool ebb_bemn_read_variables(struct ebb_bemn_reader *reader, const xmlNode *element,
                             struct ebb_pattern_ast *owner, const char *owner_id) {
    struct ebb_arena *arena = reader->graph.arena;
    for (const xmlNode *var = NULL; ebb_xml_next_child(element, "var", &var);) {
        struct ebb_bemn_variable variable = {.owner = owner, .owner_id = owner_id};
        if (strcmp(ebb_xml_get_attribute(var, "varType", arena), "payload") == 0) {
            const char *name = ebb_xml_get_text(ebb_xml_get_child(var, "varPattern"), arena);
            variable.payload = name != NULL ? ebb_bemn_get_local_name(var, name)
                                            : ebb_xml_get_attribute(var, "id", arena);
        }
        if (!ebb_bemn_declare_id(reader, var, reader->variables.count)) {
            return false;
        }
        EBB_PUSH(arena, reader->variables, variable);
    }
    return true;
}

/* `kind` is "var" or "aggregate". Returns NULL on error. */
static struct ebb_bemn_variable *find_variable(const struct ebb_bemn_reader *reader,
                                               const xmlNode *referrer, const char *kind,
                                               const char *id) {
    size_t index = 0;
    return ebb_bemn_resolve_id(reader, referrer, kind, id, &index) &&
                   (reader->variables.items[index].payload != NULL ||
                    ebb_bemn_fail(
                        &reader->graph, xmlGetLineNo(referrer),
                        "the var '%.100s' cannot be used: only the varType payload has a value",
                        id))
               ? &reader->variables.items[index]
               : NULL;
}

/* `reference` is a varID or an aggID element. */
static struct ebb_bemn_variable *read_reference(const struct ebb_bemn_reader *reader,
                                                const xmlNode *reference) {
    return find_variable(reader, reference,
                         strcmp((const char *)reference->name, "aggID") == 0 ? "aggregate" : "var",
                         ebb_xml_get_text(reference, reader->graph.arena));
}

/* Whether the variable ranges over every event of a match. */
static bool is_global(const struct ebb_bemn_reader *reader,
                      const struct ebb_bemn_variable *variable) {
    return variable->owner == NULL || variable->owner == reader->query.pattern ||
           reader->event_count == 1;
}

static const char *quote_name(const char *name, struct ebb_arena *arena) {
    bool is_identifier = !isdigit((unsigned char)*name);
    for (const char *c = name; *c != '\0'; c++) {
        is_identifier &= isalnum((unsigned char)*c) || *c == '_';
    }
    return is_identifier ? name : ebb_format(arena, "\"%s\"", name);
}

/* Labels the variable's owner with its id, unless it has an alias. */
static const char *format_variable(const struct ebb_bemn_reader *reader,
                                   const struct ebb_bemn_variable *variable) {
    struct ebb_arena *arena = reader->graph.arena;
    const char *value = quote_name(variable->payload, arena);
    if (!is_global(reader, variable)) {
        struct ebb_pattern_ast *owner = variable->owner;
        owner->label = owner->label != NULL ? owner->label : variable->owner_id;
        value = ebb_format(arena, "%s.%s", quote_name(owner->label, arena), value);
    }
    return variable->function != NULL ? ebb_format(arena, "%s(%s)", variable->function, value)
                                      : value;
}

static void add_clause(struct ebb_bemn_reader *reader, const char *key, const char *value) {
    EBB_PUSH(reader->graph.arena, reader->clauses, (struct ebb_clause_text){key, value});
}

static void add_comparison(struct ebb_bemn_reader *reader, const struct ebb_bemn_variable *left,
                           enum ebb_comparison comparison, const char *right) {
    add_clause(reader, left->function != NULL ? "having" : "where",
               ebb_format(reader->graph.arena, "%s %s %s", format_variable(reader, left),
                          ebb_comparison_names[comparison], right));
}

static void add_constant_filter(struct ebb_bemn_reader *reader,
                                const struct ebb_bemn_variable *left,
                                struct ebb_filter_ast filter) {
    struct ebb_arena *arena = reader->graph.arena;
    if (left->function == NULL) {
        struct ebb_pattern_ast *owner = left->owner != NULL ? left->owner : reader->query.pattern;
        EBB_PUSH(arena, owner->filters, filter);
    } else if (is_global(reader, left)) {
        while (strcmp(ebb_event_function_names[filter.function], left->function) != 0) {
            filter.function++;
        }
        EBB_PUSH(arena, reader->query.aggregates, filter);
    } else {
        add_comparison(reader, left, filter.comparison, ebb_digits(filter.value).text);
    }
}

[[nodiscard]] static bool read_filter(struct ebb_bemn_reader *reader, const xmlNode *element) {
    struct ebb_arena *arena = reader->graph.arena;
    const xmlNode *left_element = ebb_xml_get_child(element, "left");
    const xmlNode *right_element = ebb_xml_get_child(element, "right");
    const xmlNode *aggregate_id = ebb_xml_get_child(left_element, "aggID");
    struct ebb_bemn_variable *left = read_reference(
        reader, aggregate_id != NULL ? aggregate_id : ebb_xml_get_child(left_element, "varID"));
    if (left == NULL) {
        return false;
    }
    left->is_filtered = true;
    struct ebb_filter_ast filter = {
        .payload = left->payload,
        .comparison = (enum ebb_comparison)ebb_bemn_find_name(
            ebb_bemn_comparisons, ebb_xml_get_attribute(element, "op", arena))};
    const char *value = ebb_xml_get_text(ebb_xml_get_child(right_element, "value"), arena);
    if (value == NULL) {
        const struct ebb_bemn_variable *right =
            read_reference(reader, ebb_xml_get_child(right_element, "varID"));
        if (right != NULL) {
            add_comparison(reader, left, filter.comparison, format_variable(reader, right));
        }
        return right != NULL;
    }
    filter.value = strtod(value, NULL);
    if (!isfinite(filter.value)) {
        return ebb_bemn_fail(&reader->graph, xmlGetLineNo(element),
                             "expected a finite value, not '%.100s'", value);
    }
    add_constant_filter(reader, left, filter);
    return true;
}

/* The aggregateOp `all` denotes the values themselves. */
[[nodiscard]] static bool read_aggregate(struct ebb_bemn_reader *reader, const xmlNode *element) {
    struct ebb_arena *arena = reader->graph.arena;
    const struct ebb_bemn_variable *argument =
        find_variable(reader, element, "var", ebb_xml_get_attribute(element, "varID", arena));
    if (argument == NULL || !ebb_bemn_declare_id(reader, element, reader->variables.count)) {
        return false;
    }
    struct ebb_bemn_variable aggregate = *argument;
    const char *function = ebb_xml_get_attribute(element, "aggregateOp", arena);
    aggregate.function = strcmp(function, "all") != 0 ? function : NULL;
    EBB_PUSH(arena, reader->variables, aggregate);
    return true;
}

static void add_output(struct ebb_bemn_reader *reader, const struct ebb_bemn_variable *variable,
                       const char *label) {
    struct ebb_arena *arena = reader->graph.arena;
    if (variable->function == NULL && label == NULL && is_global(reader, variable)) {
        EBB_PUSH(arena, reader->query.payloads, variable->payload);
        return;
    }
    const char *expression = format_variable(reader, variable);
    add_clause(reader, "select",
               label != NULL ? ebb_format(arena, "%s as %s", expression, quote_name(label, arena))
                             : expression);
}

/* The outputs are the varID elements, and the aggregates that have a label or are in no filter. */
[[nodiscard]] static bool read_outputs(struct ebb_bemn_reader *reader, const xmlNode *head) {
    struct ebb_arena *arena = reader->graph.arena;
    for (const xmlNode *element = NULL; ebb_xml_next_child(head, "varID", &element);) {
        const struct ebb_bemn_variable *variable = read_reference(reader, element);
        if (variable == NULL) {
            return false;
        }
        add_output(reader, variable, NULL);
    }
    for (const xmlNode *element = NULL; ebb_xml_next_child(head, "aggregate", &element);) {
        const struct ebb_bemn_variable *aggregate = find_variable(
            reader, element, "aggregate", ebb_xml_get_attribute(element, "id", arena));
        const char *label = ebb_xml_get_attribute(element, "label", arena);
        if (aggregate != NULL && (label != NULL || !aggregate->is_filtered)) {
            add_output(reader, aggregate, label);
        }
    }
    return true;
}

bool ebb_bemn_read_expressions(struct ebb_bemn_reader *reader, const xmlNode *model) {
    const xmlNode *head = ebb_xml_get_child(model, "head");
    bool is_valid = ebb_bemn_read_variables(reader, head, NULL, NULL);
    for (const xmlNode *element = NULL;
         is_valid && ebb_xml_next_child(head, "aggregate", &element);) {
        is_valid = read_aggregate(reader, element);
    }
    for (const xmlNode *element = NULL;
         is_valid && ebb_xml_next_child(model, "filter", &element);) {
        is_valid = read_filter(reader, element);
    }
    return is_valid && read_outputs(reader, head);
}
