/* Reads CESO patterns, with their filters, selections and window. */
#include "ceso/ceso.h"
#include "repository/query_text.h"

#include <ebbsim/numbers.h>

#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct leaf {
    struct ebb_pattern_ast *ast;
    const struct ebb_rdf_term *node;
    const struct ebb_rdf_term *service;
    EBB_VECTOR(const struct ebb_rdf_term *) properties; /* that are selected from it */
};

struct reader {
    struct ebb_catalog *catalog;
    struct ebb_query_ast *query;
    EBB_VECTOR(struct leaf) leaves;
};

static bool is_named(const struct leaf *leaf, const struct ebb_rdf_term *name) {
    const struct ebb_rdf_term *id = ebb_rdf_get_object(leaf->node, "hasNodeId");
    return name == leaf->node || strcmp(name->text, leaf->service->text) == 0 ||
           (id != NULL && strcmp(name->text, id->text) == 0);
}

static bool observes_any_property(const struct ebb_rdf_term *service) {
    return ebb_rdf_next_property(service, &(struct ebb_rdf_property_cursor){}) != NULL;
}

static bool is_subclass(const struct ebb_rdf_term *class, const char *name, int depth) {
    bool found = strcmp(class->local, name) == 0;
    const struct ebb_rdf_term *superclass = ebb_rdf_get_object(class, "subClassOf");
    return found || (superclass != NULL && depth < EBB_MAX_PATTERN_DEPTH &&
                     is_subclass(superclass, name, depth + 1));
}

/* Whether the leaf's service observes `target`, which is a property or a class of properties. */
static bool observes_property(const struct leaf *leaf, const struct ebb_rdf_term *target) {
    struct ebb_rdf_property_cursor cursor = {};
    bool found = false;
    for (const struct ebb_rdf_term *property;
         !found && (property = ebb_rdf_next_property(leaf->service, &cursor)) != NULL;) {
        found = strcmp(property->text, target->text) == 0;
        size_t next = 0;
        for (const struct ebb_rdf_term *class;
             !found && (class = ebb_rdf_next_object(property, "type", &next)) != NULL;) {
            found = is_subclass(class, target->local, 0);
        }
    }
    return found;
}

static const struct ebb_rdf_term *get_filtered_property(const struct ebb_rdf_term *filter) {
    static const char *const predicates[] = {"onPayload", "onProperty", "onParameter"};
    const struct ebb_rdf_term *property = NULL;
    for (size_t i = 0; property == NULL && i < EBB_COUNT(predicates); i++) {
        property = ebb_rdf_get_object(filter, predicates[i]);
    }
    return property;
}

[[nodiscard]] static bool read_aggregate(struct reader *reader, const struct ebb_rdf_term *term,
                                         struct ebb_filter_ast filter) {
    const struct ebb_rdf_term *function = ebb_rdf_get_object(term, "function");
    for (filter.function = 0; function != NULL && filter.function <= EBB_EVENT_MAX;
         filter.function++) {
        if (strcasecmp(function->local, ebb_event_function_names[filter.function]) == 0) {
            EBB_PUSH(reader->catalog->arena, reader->query->aggregates, filter);
            return true;
        }
    }
    return ebb_ceso_fail(reader->catalog, term,
                         "an aggregation needs a function: count, sum, avg, min or max");
}

/* Attaches the filter to the leaves, from index `first`, that its onEvent names; without onEvent,
 * to `owner` or, for a FunctionalConstraint, to the leaves that observe its property. */
[[nodiscard]] static bool read_filter(struct reader *reader, const struct ebb_rdf_term *term,
                                      struct ebb_pattern_ast *owner, size_t first) {
    struct ebb_catalog *catalog = reader->catalog;
    const struct ebb_rdf_term *payload = get_filtered_property(term);
    const struct ebb_rdf_term *event = ebb_rdf_get_object(term, "onEvent");
    struct ebb_filter_ast filter = {};
    bool found = false;
    if (!ebb_ceso_read_comparison(catalog, term, &found, &filter)) {
        return false;
    }
    if (payload == NULL || !found) {
        return ebb_ceso_fail(catalog, term, "a filter needs onPayload and a comparison");
    }
    filter.payload = ebb_ceso_get_class_name(catalog, payload);
    if (ebb_rdf_has_type(term, "Aggregation")) {
        return owner == reader->query->pattern
                   ? read_aggregate(reader, term, filter)
                   : ebb_ceso_fail(catalog, term,
                                   "an aggregation is allowed only on the root pattern");
    }
    if (event == NULL && !ebb_rdf_has_type(term, "FunctionalConstraint")) {
        EBB_PUSH(catalog->arena, owner->filters, filter);
        return true;
    }
    found = false;
    for (size_t i = first; i < reader->leaves.count; i++) {
        if (event != NULL ? is_named(&reader->leaves.items[i], event)
                          : observes_property(&reader->leaves.items[i], payload)) {
            EBB_PUSH(catalog->arena, reader->leaves.items[i].ast->filters, filter);
            found = true;
        }
    }
    return found ||
           ebb_ceso_fail(catalog, term,
                         event != NULL
                             ? "the filter is on '%.100s', which is not in its pattern"
                             : "no member of the pattern observes '%.100s'; name one with onEvent",
                         (event != NULL ? event : payload)->local);
}

[[nodiscard]] static bool read_selection(struct reader *reader, const struct ebb_rdf_term *term,
                                         size_t first) {
    const struct ebb_rdf_term *property = ebb_rdf_get_object(term, "selectedProperty");
    const struct ebb_rdf_term *id = ebb_rdf_get_object(term, "hasNodeId");
    if (property == NULL) {
        return ebb_ceso_fail(reader->catalog, term, "a selection needs a selectedProperty");
    }
    /* A property without statements has no class, so it is ignored. */
    if (property->statements.count == 0 && !property->is_literal) {
        return true;
    }
    EBB_PUSH(reader->catalog->arena, reader->query->payloads,
             ebb_ceso_get_class_name(reader->catalog, property));
    for (size_t i = first; id != NULL && i < reader->leaves.count; i++) {
        struct leaf *leaf = &reader->leaves.items[i];
        if (is_named(leaf, id)) {
            EBB_PUSH(reader->catalog->arena, leaf->properties, property);
        }
    }
    return true;
}

[[nodiscard]] static bool read_attachments(struct reader *reader, const struct ebb_rdf_term *term,
                                           struct ebb_pattern_ast *owner, size_t first) {
    bool read = true;
    for (size_t i = 0; read && i < term->statements.count; i++) {
        const struct ebb_rdf_statement *statement = &term->statements.items[i];
        if (strcmp(statement->predicate, "hasSelection") == 0) {
            read = read_selection(reader, statement->object, first);
        } else if (ebb_rdf_get_object(statement->object, "onPayload") != NULL ||
                   ebb_rdf_has_type(statement->object, "FunctionalConstraint") ||
                   strcmp(statement->predicate, "hasFilter") == 0) {
            read = read_filter(reader, statement->object, owner, first);
        } else if (strcmp(statement->predicate, "hasWindow") == 0 &&
                   owner != reader->query->pattern) {
            read = ebb_ceso_fail(reader->catalog, statement->object,
                                 "hasWindow is allowed only on the root pattern");
        }
    }
    return read;
}

[[nodiscard]] static bool read_count(struct ebb_catalog *catalog,
                                     const struct ebb_rdf_term *literal, const char *label,
                                     uint32_t *count) {
    double value = 0;
    if (!ebb_ceso_read_number(catalog, literal, &value)) {
        return false;
    }
    if (value < 1 || value > EBB_MAX_REPEAT_COUNT || value != floor(value)) {
        return ebb_ceso_fail(catalog, literal, "%s must be an integer from 1 to %d, not %g", label,
                             EBB_MAX_REPEAT_COUNT, value);
    }
    *count = (uint32_t)value;
    return true;
}

static bool is_true(const struct ebb_rdf_term *literal) {
    return literal != NULL &&
           (strcmp(literal->text, "true") == 0 || strcmp(literal->text, "1") == 0);
}

[[nodiscard]] static bool read_pattern(struct reader *reader, const struct ebb_rdf_term *term,
                                       int depth, struct ebb_pattern_ast **result);

struct member {
    unsigned long position;
    const struct ebb_rdf_term *term;
};

static int compare_members(const void *left, const void *right) {
    return EBB_ORDER(((const struct member *)left)->position,
                     ((const struct member *)right)->position);
}

[[nodiscard]] static bool read_members(struct reader *reader, const struct ebb_rdf_term *term,
                                       int depth, struct ebb_pattern_ast *ast) {
    struct ebb_catalog *catalog = reader->catalog;
    struct member *members = EBB_NEW(catalog->arena, struct member, term->statements.count);
    size_t count = 0;
    for (size_t i = 0; i < term->statements.count; i++) {
        const struct ebb_rdf_statement *statement = &term->statements.items[i];
        if (statement->predicate[0] == '_') {
            members[count++] =
                (struct member){strtoul(statement->predicate + 1, NULL, 10), statement->object};
        }
    }
    qsort(members, count, sizeof *members, compare_members);
    for (size_t i = 0; i < count; i++) {
        struct ebb_pattern_ast *child = NULL;
        if (i > 0 && members[i].position == members[i - 1].position) {
            return ebb_ceso_fail(catalog, term, "two members are rdf:_%lu", members[i].position);
        }
        if (!read_pattern(reader, members[i].term, depth + 1, &child)) {
            return false;
        }
        EBB_PUSH(catalog->arena, ast->children, child);
    }
    return count > 0 || ebb_ceso_fail(catalog, term, "the pattern has no members rdf:_1, rdf:_2");
}

[[nodiscard]] static bool read_leaf(struct reader *reader, const struct ebb_rdf_term *term,
                                    struct ebb_pattern_ast *ast) {
    const struct ebb_rdf_term *service = ebb_rdf_get_object(term, "hasService");
    service = service != NULL ? service : term;
    if (!service->is_iri && !observes_any_property(service)) {
        return ebb_ceso_fail(reader->catalog, term,
                             "expected an And, Or, Sequence or Repetition, or a service");
    }
    EBB_PUSH(reader->catalog->arena, reader->leaves, (struct leaf){ast, term, service, {}});
    return reader->leaves.count <= EBB_MAX_PATTERN_LEAVES ||
           ebb_ceso_fail(reader->catalog, term, "the pattern has more than %d leaves",
                         EBB_MAX_PATTERN_LEAVES);
}

[[nodiscard]] static bool read_pattern(struct reader *reader, const struct ebb_rdf_term *term,
                                       int depth, struct ebb_pattern_ast **result) {
    struct ebb_catalog *catalog = reader->catalog;
    struct ebb_pattern_ast *ast = *result = ebb_pattern_ast_create(catalog->arena, EBB_LEAF, 1);
    const size_t first = reader->leaves.count;
    for (enum ebb_operator op = EBB_AND; op <= EBB_REP; op++) {
        ast->op = ebb_rdf_has_type(term, ebb_ceso_operators[op]) ? op : ast->op;
    }
    if (ast->op == EBB_LEAF) {
        return read_leaf(reader, term, ast) && read_attachments(reader, term, ast, first);
    }
    if (depth == EBB_MAX_PATTERN_DEPTH) {
        return ebb_ceso_fail(catalog, term,
                             "patterns are nested more than %d deep, or form a cycle",
                             EBB_MAX_PATTERN_DEPTH);
    }
    if (ast->op == EBB_REP) {
        const struct ebb_rdf_term *count = ebb_rdf_get_object(term, "hasCardinality");
        if (count == NULL) {
            return ebb_ceso_fail(catalog, term, "a repetition needs hasCardinality");
        }
        if (!read_count(catalog, count, "a repetition count", &ast->count)) {
            return false;
        }
        ast->op = is_true(ebb_rdf_get_object(term, "isOverlapping")) ? EBB_REP_OVERLAP : EBB_REP;
    }
    return read_members(reader, term, depth, ast) && read_attachments(reader, term, ast, first);
}

[[nodiscard]] static bool read_window(struct ebb_catalog *catalog, const struct ebb_rdf_term *term,
                                      struct ebb_event_window *window) {
    static const struct {
        const char *singular;
        const char *plural;
        double seconds;
    } units[] = {{"second", "seconds", 1},
                 {"minute", "minutes", 60},
                 {"hour", "hours", 3600},
                 {"day", "days", 86400},
                 {"week", "weeks", 604800}};
    if (ebb_rdf_get_object(term, "events") != NULL) {
        window->seconds = INFINITY;
        return read_count(catalog, ebb_rdf_get_object(term, "events"), "a window's size",
                          &window->events);
    }
    const struct ebb_rdf_term *duration = ebb_rdf_get_object(term, "hasDurationDescription");
    for (size_t i = 0; i < 2 * EBB_COUNT(units); i++) {
        const struct ebb_rdf_term *part =
            ebb_rdf_get_object(duration, i % 2 == 0 ? units[i / 2].singular : units[i / 2].plural);
        double value = 0;
        if (part != NULL && !ebb_ceso_read_number(catalog, part, &value)) {
            return false;
        }
        window->seconds += value * units[i / 2].seconds;
    }
    return (window->seconds > 0 && isfinite(window->seconds)) ||
           ebb_ceso_fail(catalog, term, "a window needs a hasDurationDescription above zero");
}

static void set_leaf_names(struct ebb_catalog *catalog, struct leaf *leaf, bool is_request) {
    const struct ebb_rdf_term *type = ebb_rdf_get_object(leaf->node, "eventType");
    const bool selects = leaf->properties.count > 0;
    struct ebb_rdf_property_cursor cursor = {};
    for (const struct ebb_rdf_term *property;
         !selects && (property = ebb_rdf_next_property(leaf->service, &cursor)) != NULL;) {
        EBB_PUSH(catalog->arena, leaf->properties, property);
    }
    leaf->ast->type = type != NULL ? ebb_ceso_get_name(catalog, type) : NULL;
    for (size_t i = 0; type == NULL && i < leaf->properties.count; i++) {
        const char *name = ebb_ceso_get_type_name(catalog, leaf->properties.items[i]);
        if (i == 0) {
            leaf->ast->type = name;
        } else {
            EBB_PUSH(catalog->arena, leaf->ast->additional_types, name);
        }
    }
    if (!is_request || !observes_any_property(leaf->service) ||
        is_true(ebb_rdf_get_object(leaf->node, "pinned"))) {
        leaf->ast->service = ebb_ceso_get_name(catalog, leaf->service);
    }
}

[[nodiscard]] static bool locate_error(struct ebb_catalog *catalog,
                                       const struct ebb_rdf_term *term) {
    ebb_error_prefix(catalog->error, "%s: ", ebb_rdf_format_location(term, catalog->arena));
    return false;
}

/* CESO has no terms for clauses or the options of members, so such a query is written as text. */
[[nodiscard]] static bool read_query_text(struct ebb_catalog *catalog,
                                          const struct ebb_rdf_term *root,
                                          struct ebb_query_ast *query) {
    query->pattern = ebb_parse_pattern(ebb_rdf_get_object(root, "patternText")->text,
                                       catalog->arena, catalog->error);
    if (query->pattern == NULL) {
        return locate_error(catalog, root);
    }
    ebb_clause_texts clauses = {};
    size_t next = 0;
    for (const struct ebb_rdf_term *clause;
         (clause = ebb_rdf_next_object(root, "clause", &next)) != NULL;) {
        const struct ebb_rdf_term *key = ebb_rdf_get_object(clause, "key");
        const struct ebb_rdf_term *value = ebb_rdf_get_object(clause, "value");
        if (key == NULL || value == NULL) {
            return ebb_ceso_fail(catalog, clause, "a clause needs a key and a value");
        }
        EBB_PUSH(
            catalog->arena, clauses,
            (struct ebb_clause_text){key->text, ebb_format(catalog->arena, "%s", value->text)});
    }
    return ebb_parse_clauses(catalog, clauses, query) || locate_error(catalog, root);
}

bool ebb_ceso_read_query(struct ebb_catalog *catalog, const struct ebb_rdf_term *owner,
                         bool is_request, struct ebb_query_ast *query) {
    const struct ebb_rdf_term *profile = ebb_rdf_get_object(owner, "presents");
    const struct ebb_rdf_term *root = ebb_rdf_get_object(profile, "hasPattern");
    struct reader reader = {.catalog = catalog, .query = query};
    *query = (struct ebb_query_ast){.selection = -1};
    const bool has_pattern = ebb_rdf_get_object(root, "patternText") != NULL
                                 ? read_query_text(catalog, root, query) &&
                                       read_attachments(&reader, root, query->pattern, 0)
                                 : read_pattern(&reader, root, 0, &query->pattern);
    if (!has_pattern || !read_attachments(&reader, profile, query->pattern, 0) ||
        !read_attachments(&reader, owner, query->pattern, 0)) {
        return false;
    }
    for (size_t i = 0; i < reader.leaves.count; i++) {
        set_leaf_names(catalog, &reader.leaves.items[i], is_request);
    }
    const struct ebb_rdf_term *policy = ebb_rdf_get_object(root, "selectionPolicy");
    if (policy != NULL) {
        query->selection = strcasecmp(policy->local, "last") == 0 ? EBB_LAST : EBB_CUMULATIVE;
        if (strcasecmp(policy->local, ebb_policy_names[query->selection]) != 0) {
            return ebb_ceso_fail(catalog, policy,
                                 "selectionPolicy must be last or cumulative, not '%.100s'",
                                 policy->local);
        }
    }
    const struct ebb_rdf_term *window = ebb_rdf_get_object(root, "hasWindow");
    window = window != NULL ? window : ebb_rdf_get_object(profile, "hasWindow");
    return window == NULL || read_window(catalog, window, &query->window);
}
