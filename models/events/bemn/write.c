/* Writes models in the form that read.c accepts. Each `and` and `or` has a split and a join node.
 */
#include "bemn/bemn.h"
#include "bemn/graph.h"
#include "bemn/xml.h"
#include "patterns/pool.h"
#include "repository/query_text.h"

#include <string.h>

struct writer {
    xmlTextWriter *xml;
    struct ebb_arena *arena;
    size_t node_count;
    size_t grouping_count;
    size_t variable_count;
};

/* Whether an operator has filters or options, which only a grouping can hold. */
static bool has_options(const struct ebb_pattern_ast *pattern) {
    return pattern->filters.count > 0 || pattern->is_negated || pattern->label != NULL ||
           pattern->window.seconds > 0 || pattern->has_selection || pattern->payloads.count > 0;
}

static const char *format_id(const struct writer *writer, char prefix, size_t number) {
    return ebb_format(writer->arena, "%c%zu", prefix, number);
}

static const char *write_variable(struct writer *writer, const char *payload) {
    const char *id = format_id(writer, 'v', ++writer->variable_count);
    EBB_XML_START(writer->xml, "var", "id", id, "varType", "payload");
    EBB_XML_ELEMENT(writer->xml, "varPattern", payload);
    ebb_xml_end_element(writer->xml, NULL);
    return id;
}

static void write_filter(const struct writer *writer, const char *reference, const char *id,
                         const struct ebb_filter_ast *filter) {
    EBB_XML_START(writer->xml, "filter", "op", ebb_bemn_comparisons[filter->comparison]);
    EBB_XML_START(writer->xml, "left");
    EBB_XML_ELEMENT(writer->xml, reference, id);
    ebb_xml_end_element(writer->xml, NULL);
    EBB_XML_START(writer->xml, "right");
    EBB_XML_ELEMENT(writer->xml, "value", ebb_digits(filter->value).text);
    ebb_xml_end_element(writer->xml, NULL);
    ebb_xml_end_element(writer->xml, NULL);
}

/* Writes the filters on the variables that the last `write_variables` declared. */
static void write_filters(const struct writer *writer, const struct ebb_pattern_ast *pattern) {
    for (size_t i = 0; i < pattern->filters.count; i++) {
        write_filter(
            writer, "varID",
            format_id(writer, 'v', writer->variable_count - pattern->filters.count + i + 1),
            &pattern->filters.items[i]);
    }
}

static void write_variables(struct writer *writer, const struct ebb_pattern_ast *pattern) {
    for (size_t i = 0; i < pattern->filters.count; i++) {
        write_variable(writer, pattern->filters.items[i].payload);
    }
    for (size_t i = 0; i < pattern->payloads.count; i++) {
        EBB_XML_ELEMENT(writer->xml, "payload", pattern->payloads.items[i]);
    }
}

#define OPTION_ATTRIBUTES(writer, pattern)                                                         \
    "timeWindow",                                                                                  \
        (pattern)->window.seconds > 0 ? ebb_format_window((pattern)->window, (writer)->arena)      \
                                      : NULL,                                                      \
        "policy", (pattern)->has_selection ? ebb_policy_names[(pattern)->selection] : NULL,        \
        "alias", (pattern)->label, "negated", (pattern)->is_negated ? "true" : NULL

/* Opens the next node, and returns its number. */
static size_t start_node(struct writer *writer, enum ebb_bemn_node_type type) {
    EBB_XML_START(writer->xml, "node", "id", format_id(writer, 'n', ++writer->node_count),
                  "nodeType", ebb_bemn_node_types[type]);
    return writer->node_count;
}

static size_t write_node(struct writer *writer, enum ebb_bemn_node_type type) {
    const size_t node = start_node(writer, type);
    ebb_xml_end_element(writer->xml, NULL);
    return node;
}

static void write_arc(const struct writer *writer, size_t source, size_t target) {
    EBB_XML_ELEMENT(writer->xml, "arc", NULL, "from", format_id(writer, 'n', source), "to",
                    format_id(writer, 'n', target));
}

static size_t write_event(struct writer *writer, const struct ebb_pattern_ast *leaf) {
    const size_t node = start_node(writer, EBB_BEMN_EVENT);
    const char *separator = leaf->type != NULL ? strchr(leaf->type, '@') : NULL;
    const bool has_feature = separator != NULL && separator != leaf->type && separator[1] != '\0';
    const char *property =
        has_feature ? ebb_format(writer->arena, "%.*s", (int)(separator - leaf->type), leaf->type)
                    : leaf->type;
    EBB_XML_START(writer->xml, "event", "eventType", leaf->name, "observedProperty", property,
                  "featureOfInterest", has_feature ? separator + 1 : NULL, "eventSource",
                  leaf->service, OPTION_ATTRIBUTES(writer, leaf));
    write_variables(writer, leaf);
    for (size_t i = 0; i < leaf->additional_types.count; i++) {
        EBB_XML_ELEMENT(writer->xml, "alsoProvides", leaf->additional_types.items[i]);
    }
    ebb_xml_end_element(writer->xml, NULL);
    ebb_xml_end_element(writer->xml, NULL);
    return node;
}

/* The members are the nodes from `first_node` to the last one written. */
static void write_grouping(struct writer *writer, const struct ebb_pattern_ast *pattern,
                           size_t first_node) {
    const char *type = pattern->op == EBB_REP           ? "repetition"
                       : pattern->op == EBB_REP_OVERLAP ? "overlappingRepetition"
                                                        : "normal";
    EBB_XML_START(writer->xml, "grouping", "id", format_id(writer, 'g', ++writer->grouping_count),
                  "groupingType", type, "cardinality",
                  ebb_is_repetition(pattern->op) ? ebb_format(writer->arena, "%u", pattern->count)
                                                 : NULL,
                  OPTION_ATTRIBUTES(writer, pattern));
    for (size_t node = first_node; node <= writer->node_count; node++) {
        EBB_XML_ELEMENT(writer->xml, "member", format_id(writer, 'n', node));
    }
    write_variables(writer, pattern);
    ebb_xml_end_element(writer->xml, NULL);
}

/* Writes `pattern` after the node `predecessor`, and returns its last node. A sequence that is a
 * step of another gets a grouping, which preserves the nesting. */
static size_t write_pattern(struct writer *writer, const struct ebb_pattern_ast *pattern,
                            size_t predecessor, bool is_step) {
    const size_t first_node = writer->node_count + 1;
    size_t last_node = predecessor;
    if (pattern->op == EBB_LEAF) {
        last_node = write_event(writer, pattern);
        write_arc(writer, predecessor, last_node);
    } else if (pattern->op == EBB_AND || pattern->op == EBB_OR) {
        const enum ebb_bemn_node_type type = pattern->op == EBB_AND ? EBB_BEMN_AND : EBB_BEMN_OR;
        write_arc(writer, predecessor, write_node(writer, type));
        size_t *branch_ends = EBB_NEW(writer->arena, size_t, pattern->children.count);
        for (size_t i = 0; i < pattern->children.count; i++) {
            branch_ends[i] = write_pattern(writer, pattern->children.items[i], first_node, false);
        }
        last_node = write_node(writer, type);
        for (size_t i = 0; i < pattern->children.count; i++) {
            write_arc(writer, branch_ends[i], last_node);
        }
    } else {
        for (size_t i = 0; i < pattern->children.count; i++) {
            last_node = write_pattern(writer, pattern->children.items[i], last_node, true);
        }
    }
    if (pattern->op != EBB_LEAF && (ebb_is_repetition(pattern->op) || has_options(pattern) ||
                                    (is_step && pattern->op == EBB_SEQ))) {
        write_grouping(writer, pattern, first_node);
    }
    write_filters(writer, pattern);
    return last_node;
}

static void write_head(struct writer *writer, const struct ebb_query_ast *query) {
    EBB_XML_START(writer->xml, "head", "headType", "select");
    for (size_t i = 0; i < query->payloads.count; i++) {
        const char *id = write_variable(writer, query->payloads.items[i]);
        EBB_XML_ELEMENT(writer->xml, "varID", id);
    }
    for (size_t i = 0; i < query->aggregates.count; i++) {
        const struct ebb_filter_ast *aggregate = &query->aggregates.items[i];
        const char *id = write_variable(writer, aggregate->payload);
        EBB_XML_ELEMENT(writer->xml, "aggregate", NULL, "id", format_id(writer, 'a', i + 1),
                        "varID", id, "aggregateOp", ebb_event_function_names[aggregate->function]);
    }
    ebb_xml_end_element(writer->xml, NULL);
}

static void write_model(xmlTextWriter *xml, const struct ebb_bemn_model *model) {
    const struct ebb_query_ast *query = &model->query;
    struct writer writer = {.xml = xml, .arena = ebb_arena_create()};
    EBB_XML_START(xml, "CEP", "patternName", model->name, "timeWindow",
                  ebb_format_window(query->window, writer.arena), "policy",
                  ebb_policy_names[query->selection]);
    write_head(&writer, query);
    const size_t last_node =
        write_pattern(&writer, query->pattern, write_node(&writer, EBB_BEMN_START), false);
    write_arc(&writer, last_node, write_node(&writer, EBB_BEMN_END));
    for (size_t i = 0; i < query->aggregates.count; i++) {
        write_filter(&writer, "aggID", format_id(&writer, 'a', i + 1), &query->aggregates.items[i]);
    }
    const ebb_clause_texts clauses = ebb_format_clauses(&query->clauses, writer.arena);
    for (size_t i = 0; i < clauses.count; i++) {
        EBB_XML_ELEMENT(xml, "clause", clauses.items[i].value, "key", clauses.items[i].key);
    }
    ebb_xml_end_element(xml, NULL);
    ebb_arena_destroy(writer.arena);
}

void ebb_bemn_write(ebb_bemn_models models, FILE *out) {
    xmlTextWriter *xml = ebb_xml_open_writer(out);
    EBB_XML_START(xml, "models");
    for (size_t i = 0; i < models.count; i++) {
        write_model(xml, &models.items[i]);
    }
    ebb_xml_close_writer(xml);
}
