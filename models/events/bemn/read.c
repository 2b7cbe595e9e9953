/* Reads the nodes, arcs and groupings of each model. The schema has checked which elements and
 * attributes are present, and their enumerations. */
#include "bemn/bemn.h"
#include "bemn/reader.h"
#include "patterns/pool.h"
#include "quality/estimate.h"

#include <stdlib.h>
#include <string.h>

static const unsigned char schema_bytes[] = {
#embed "bemn.xsd" suffix(, 0)
};

const char *const ebb_bemn_schema = (const char *)schema_bytes;
const char *const ebb_bemn_node_types[] = {"start", "event", "and", "or", "end", NULL};

static const char *get_attribute(const struct ebb_bemn_reader *reader, const xmlNode *element,
                                 const char *name) {
    return ebb_xml_get_attribute(element, name, reader->graph.arena);
}

static struct ebb_bemn_source get_source(const struct ebb_bemn_reader *reader,
                                         const xmlNode *element) {
    return (struct ebb_bemn_source){get_attribute(reader, element, "id"), xmlGetLineNo(element)};
}

size_t ebb_bemn_find_name(const char *const *names, const char *name) {
    size_t index = 0;
    while (names[index] != NULL && strcmp(names[index], name) != 0) {
        index++;
    }
    return index;
}

bool ebb_bemn_declare_id(struct ebb_bemn_reader *reader, const xmlNode *element, size_t index) {
    const struct ebb_bemn_source source = get_source(reader, element);
    size_t *slot = ebb_map_at(&reader->declaration_by_id, source.id, strlen(source.id));
    if (*slot != EBB_ABSENT) {
        return ebb_bemn_fail(&reader->graph, source.line, "another element has the id '%.100s'",
                             source.id);
    }
    *slot = reader->declarations.count;
    EBB_PUSH(reader->graph.arena, reader->declarations,
             (struct ebb_bemn_declaration){(const char *)element->name, index});
    return reader->graph.nodes.count + reader->graph.groupings.count < EBB_MAX_BEMN_OBJECTS ||
           ebb_bemn_fail(&reader->graph, source.line,
                         "a model must have fewer than %d nodes and groupings",
                         EBB_MAX_BEMN_OBJECTS);
}

bool ebb_bemn_resolve_id(const struct ebb_bemn_reader *reader, const xmlNode *referrer,
                         const char *kind, const char *id, size_t *index) {
    const size_t slot = ebb_map_get(&reader->declaration_by_id, id, strlen(id));
    if (slot == EBB_ABSENT || strcmp(reader->declarations.items[slot].kind, kind) != 0) {
        return ebb_bemn_fail(&reader->graph, xmlGetLineNo(referrer), "no %s has the id '%.100s'",
                             kind, id);
    }
    *index = reader->declarations.items[slot].index;
    return true;
}

const char *ebb_bemn_get_local_name(const xmlNode *element, const char *term) {
    const size_t prefix_length = strcspn(term, ":");
    const char *local = term;
    if (strchr(term, '#') != NULL || strstr(term, "://") != NULL) {
        local = strrchr(term, strchr(term, '#') != NULL ? '#' : '/') + 1;
    }
    for (; local == term && term[prefix_length] == ':' && element->type == XML_ELEMENT_NODE;
         element = element->parent) {
        for (const xmlNs *ns = element->nsDef; ns != NULL; ns = ns->next) {
            if ((size_t)xmlStrlen(ns->prefix) == prefix_length &&
                xmlStrncmp(ns->prefix, (const xmlChar *)term, (int)prefix_length) == 0) {
                local = term + prefix_length + 1;
            }
        }
    }
    return *local != '\0' ? local : term;
}

/* Returns the name that a pattern uses for `term`, or NULL if `term` is. */
static const char *convert_name(const struct ebb_bemn_reader *reader, const xmlNode *element,
                                const char *term) {
    return term != NULL ? ebb_sanitize_pattern_name(ebb_bemn_get_local_name(element, term),
                                                    reader->graph.arena)
                        : NULL;
}

static const char *get_name(const struct ebb_bemn_reader *reader, const xmlNode *element,
                            const char *attribute) {
    return convert_name(reader, element, get_attribute(reader, element, attribute));
}

[[nodiscard]] static bool locate_error(const struct ebb_bemn_reader *reader,
                                       const xmlNode *element) {
    return ebb_within(reader->graph.error, "%s:%ld: ", reader->graph.path, xmlGetLineNo(element));
}

[[nodiscard]] static bool read_window(const struct ebb_bemn_reader *reader, const xmlNode *element,
                                      struct ebb_event_window *window) {
    const char *text = get_attribute(reader, element, "timeWindow");
    return text == NULL || ebb_parse_window(text, window, reader->graph.error) ||
           locate_error(reader, element);
}

/* Returns -1 if the element states no policy. */
static int read_policy(const struct ebb_bemn_reader *reader, const xmlNode *element) {
    const char *policy = get_attribute(reader, element, "policy");
    return policy != NULL ? (int)ebb_bemn_find_name(ebb_policy_names, policy) : -1;
}

[[nodiscard]] static bool read_options(struct ebb_bemn_reader *reader, const xmlNode *element,
                                       struct ebb_pattern_ast *pattern, const char *id) {
    struct ebb_arena *arena = reader->graph.arena;
    const char *negated = get_attribute(reader, element, "negated");
    const int policy = read_policy(reader, element);
    pattern->is_negated =
        negated != NULL && (strcmp(negated, "true") == 0 || strcmp(negated, "1") == 0);
    pattern->label = get_name(reader, element, "alias");
    pattern->has_selection = policy >= 0;
    pattern->selection = policy == EBB_CUMULATIVE ? EBB_CUMULATIVE : EBB_LAST;
    for (const xmlNode *payload = NULL; ebb_xml_next_child(element, "payload", &payload);) {
        EBB_PUSH(arena, pattern->payloads,
                 convert_name(reader, payload, ebb_xml_get_text(payload, arena)));
    }
    return read_window(reader, element, &pattern->window) &&
           ebb_bemn_read_variables(reader, element, pattern, id);
}

[[nodiscard]] static bool read_event(struct ebb_bemn_reader *reader, const xmlNode *event,
                                     struct ebb_bemn_node *node) {
    struct ebb_arena *arena = reader->graph.arena;
    struct ebb_pattern_ast *leaf = node->leaf = ebb_pattern_ast_create(arena, EBB_LEAF, 1);
    const char *property = get_name(reader, event, "observedProperty");
    const char *feature = get_name(reader, event, "featureOfInterest");
    leaf->service = get_name(reader, event, "eventSource");
    leaf->type = property != NULL && feature != NULL ? ebb_format(arena, "%s@%s", property, feature)
                                                     : property;
    leaf->name =
        property == NULL && leaf->service == NULL ? get_name(reader, event, "eventType") : NULL;
    if (ebb_get_leaf_ast_name(leaf) == NULL || (feature != NULL && property == NULL)) {
        return ebb_bemn_fail(
            &reader->graph, node->source.line, "the event '%.100s' needs %s", node->source.id,
            feature != NULL ? "an observedProperty for its featureOfInterest"
                            : "an eventType, an observedProperty or an eventSource");
    }
    for (const xmlNode *type = NULL; ebb_xml_next_child(event, "alsoProvides", &type);) {
        EBB_PUSH(arena, leaf->additional_types,
                 convert_name(reader, type, ebb_xml_get_text(type, arena)));
    }
    if (++reader->event_count > EBB_MAX_PATTERN_LEAVES) {
        return ebb_bemn_fail(&reader->graph, node->source.line, "the model has more than %d events",
                             EBB_MAX_PATTERN_LEAVES);
    }
    return read_options(reader, event, leaf, node->source.id);
}

[[nodiscard]] static bool read_node(struct ebb_bemn_reader *reader, const xmlNode *element) {
    struct ebb_bemn_graph *graph = &reader->graph;
    const xmlNode *event = ebb_xml_get_child(element, "event");
    struct ebb_bemn_node node = {
        .source = get_source(reader, element),
        .type = (enum ebb_bemn_node_type)ebb_bemn_find_name(
            ebb_bemn_node_types, get_attribute(reader, element, "nodeType"))};
    if ((event != NULL) != (node.type == EBB_BEMN_EVENT)) {
        return ebb_bemn_fail(graph, node.source.line, "the %s node '%.100s' %s an event element",
                             ebb_bemn_node_types[node.type], node.source.id,
                             event != NULL ? "cannot have" : "needs");
    }
    if (!ebb_bemn_declare_id(reader, element, graph->nodes.count) ||
        (event != NULL && !read_event(reader, event, &node))) {
        return false;
    }
    EBB_PUSH(graph->arena, graph->nodes, node);
    return true;
}

[[nodiscard]] static bool read_arc(struct ebb_bemn_reader *reader, const xmlNode *element) {
    struct ebb_bemn_graph *graph = &reader->graph;
    size_t source = 0;
    size_t target = 0;
    if (!ebb_bemn_resolve_id(reader, element, "node", get_attribute(reader, element, "from"),
                             &source) ||
        !ebb_bemn_resolve_id(reader, element, "node", get_attribute(reader, element, "to"),
                             &target)) {
        return false;
    }
    EBB_PUSH(graph->arena, graph->nodes.items[source].successors, (uint32_t)target);
    EBB_PUSH(graph->arena, graph->nodes.items[target].predecessors, (uint32_t)source);
    return true;
}

[[nodiscard]] static bool read_grouping(struct ebb_bemn_reader *reader, const xmlNode *element) {
    struct ebb_bemn_graph *graph = &reader->graph;
    const char *type = get_attribute(reader, element, "groupingType");
    const char *cardinality = get_attribute(reader, element, "cardinality");
    const enum ebb_operator op = strcmp(type, "repetition") == 0              ? EBB_REP
                                 : strcmp(type, "overlappingRepetition") == 0 ? EBB_REP_OVERLAP
                                                                              : EBB_SEQ;
    struct ebb_bemn_grouping grouping = {
        .source = get_source(reader, element),
        .pattern = ebb_pattern_ast_create(
            graph->arena, op, cardinality != NULL ? (uint32_t)strtoul(cardinality, NULL, 10) : 1)};
    if ((cardinality != NULL) != ebb_is_repetition(op)) {
        return ebb_bemn_fail(graph, grouping.source.line,
                             "the %s grouping '%.100s' %s a cardinality", type, grouping.source.id,
                             cardinality != NULL ? "cannot have" : "needs");
    }
    for (const xmlNode *member = NULL; ebb_xml_next_child(element, "member", &member);) {
        size_t node = 0;
        if (!ebb_bemn_resolve_id(reader, member, "node", ebb_xml_get_text(member, graph->arena),
                                 &node)) {
            return false;
        }
        EBB_PUSH(graph->arena, grouping.members, (uint32_t)node);
    }
    grouping.members.count =
        ebb_sort_unique_indices(grouping.members.items, grouping.members.count);
    EBB_PUSH(graph->arena, graph->groupings, grouping);
    return ebb_bemn_declare_id(reader, element, graph->groupings.count - 1) &&
           read_options(reader, element, grouping.pattern, grouping.source.id);
}

[[nodiscard]] static bool
read_children(struct ebb_bemn_reader *reader, const xmlNode *model, const char *name,
              bool (*read_child)(struct ebb_bemn_reader *, const xmlNode *)) {
    bool is_valid = true;
    for (const xmlNode *child = NULL; is_valid && ebb_xml_next_child(model, name, &child);) {
        is_valid = read_child(reader, child);
    }
    return is_valid;
}

[[nodiscard]] static bool read_clause(struct ebb_bemn_reader *reader, const xmlNode *element) {
    EBB_PUSH(reader->graph.arena, reader->clauses,
             (struct ebb_clause_text){get_attribute(reader, element, "key"),
                                      ebb_xml_get_text(element, reader->graph.arena)});
    return true;
}

/* Appendix B has windows only on events. If the model states none and all its events state the
 * same, that becomes the query's window, which keeps the query reusable. */
static void hoist_common_window(struct ebb_bemn_reader *reader) {
    const struct ebb_bemn_node *nodes = reader->graph.nodes.items;
    const struct ebb_event_window *common = NULL;
    for (size_t n = 0; n < reader->graph.nodes.count; n++) {
        const struct ebb_pattern_ast *leaf = nodes[n].leaf;
        common = common == NULL && leaf != NULL ? &leaf->window : common;
        if (leaf != NULL &&
            (leaf->window.seconds != common->seconds || leaf->window.events != common->events)) {
            return;
        }
    }
    if (common == NULL || reader->query.window.seconds > 0) {
        return;
    }
    reader->query.window = *common;
    for (size_t n = 0; n < reader->graph.nodes.count; n++) {
        if (nodes[n].leaf != NULL) {
            nodes[n].leaf->window = (struct ebb_event_window){};
        }
    }
}

[[nodiscard]] static bool read_model(struct ebb_catalog *catalog, const xmlNode *element,
                                     const char *path, ebb_bemn_models *models) {
    struct ebb_bemn_reader reader = {
        .graph = {.path = path,
                  .source = {ebb_xml_get_attribute(element, "patternName", catalog->arena),
                             xmlGetLineNo(element)},
                  .arena = catalog->arena,
                  .error = catalog->error},
        .declaration_by_id.arena = catalog->arena};
    reader.query.selection = read_policy(&reader, element);
    if (!read_window(&reader, element, &reader.query.window) ||
        !read_children(&reader, element, "node", read_node) ||
        !read_children(&reader, element, "arc", read_arc) ||
        !read_children(&reader, element, "grouping", read_grouping) ||
        !ebb_bemn_check_constraints(&reader.graph)) {
        return false;
    }
    hoist_common_window(&reader);
    reader.query.pattern = ebb_bemn_convert_graph(&reader.graph);
    if (reader.query.pattern == NULL || !ebb_bemn_read_expressions(&reader, element) ||
        !read_children(&reader, element, "clause", read_clause)) {
        return false;
    }
    if (!ebb_parse_clauses(catalog, reader.clauses, &reader.query)) {
        return locate_error(&reader, element);
    }
    EBB_PUSH(catalog->arena, *models,
             (struct ebb_bemn_model){
                 reader.graph.source.id,
                 ebb_format(catalog->arena, "%s:%ld", path, reader.graph.source.line),
                 reader.query});
    return true;
}

bool ebb_bemn_read(struct ebb_catalog *catalog, FILE *file, const char *path,
                   ebb_bemn_models *models) {
    xmlDoc *document =
        ebb_xml_parse(file, path, EBB_MAX_BEMN_BYTES, ebb_bemn_schema, catalog->error);
    if (document == NULL) {
        return false;
    }
    const xmlNode *root = xmlDocGetRootElement(document);
    const xmlNode *parent = strcmp((const char *)root->name, "CEP") == 0 ? root->parent : root;
    bool is_valid = true;
    for (const xmlNode *element = NULL; is_valid && ebb_xml_next_child(parent, "CEP", &element);) {
        is_valid = read_model(catalog, element, path, models);
    }
    xmlFreeDoc(document);
    return is_valid;
}
